"""Prometheus metrics. No label takes an asset's or a sensor's name, so the number of series is bounded."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

SAMPLES = Counter("stethos_samples", "Samples and telemetry values acknowledged")
MESSAGES = Counter("stethos_messages", "Messages that a stage has handled", ["stage"])
STAGE_SECONDS = Counter("stethos_stage_seconds", "Time spent inside a stage", ["stage"])
DEAD_LETTERS = Counter("stethos_dead_letters", "Messages set aside with their cause", ["stage"])
LOST_MESSAGES = Counter(
    "stethos_lost_messages", "Messages that Kafka deleted before they were read", ["stage"]
)
LAG = Gauge("stethos_lag_messages", "Messages that wait for this worker", ["stage"])
BACKLOG = Gauge("stethos_backlog_ratio", "The worst backlog, as a share of the one at which ingest refuses")
TROUBLE = Gauge("stethos_trouble", "1 while a full disk or a stopped stage halts the monitoring", ["cause"])
LATE = Counter("stethos_late_windows", "Windows that were resent or came after a newer one")
ASSESSMENT_LATENCY = Histogram(
    "stethos_assessment_latency_seconds",
    "From receipt of a window to its stored assessment",
    buckets=_SECONDS,
)
ALARM_LATENCY = Histogram(
    "stethos_alarm_latency_seconds", "From receipt of a window to the alarm that it raised", buckets=_SECONDS
)
ALARM_EVENTS = Counter("stethos_alarm_events", "Alarm changes that reasoning made", ["type"])
SILENT_SENSORS = Gauge("stethos_silent_sensors", "Sensors that have stopped sending")
OUTPUT_BACKLOG = Gauge("stethos_output_backlog_events", "Fault events not yet delivered", ["output"])
EVIDENCE_LOST = Counter("stethos_evidence_lost", "Waveforms that Kafka deleted before they were fetched")
HISTORY_BYTES = Gauge("stethos_history_bytes", "What the packed assessments take")
HISTORY_CAP = Gauge("stethos_history_cap_ratio", "The same, as a share of STETHOS_HISTORY_GB")
HISTORY_WHOLE_DAYS = Gauge("stethos_history_whole_days", "How long every assessment is kept at today's rate")
HISTORY_THINNED = Counter("stethos_history_thinned", "Normal assessments deleted to stay under the cap")
HTTP_SECONDS = Histogram(
    "stethos_http_request_seconds", "HTTP requests", ["method", "route", "status"], buckets=_SECONDS
)
STREAM_CLIENTS = Gauge("stethos_stream_clients", "Open WebSocket streams")
JOB_RESTARTS = Counter("stethos_job_restarts", "Background jobs restarted after an error", ["job"])
