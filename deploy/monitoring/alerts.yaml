# docs/reference/alerts.md says what each alert means and what to do.
groups:
  - name: stethos
    rules:
      - alert: StethosServiceDown
        # A stopped container may vanish from service discovery, and then has no `up` at all.
        expr: >-
          max by (job) (up{job=~"stethos-.*"}) == 0
          or absent(up{job="stethos-ingest"}) or absent(up{job="stethos-features"})
          or absent(up{job="stethos-inference"}) or absent(up{job="stethos-reasoning"})
          or absent(up{job="stethos-recorder"}) or absent(up{job="stethos-api"})
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.job }} is running."}

      - alert: StethosJobFailing
        expr: sum by (job, exported_job) (rate(stethos_job_restarts_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.job }} keeps restarting its {{ $labels.exported_job }} job."}

      - alert: StethosInTrouble
        expr: max by (cause) (stethos_trouble) > 0
        labels: {severity: critical}
        annotations: {summary: "No machine is being watched: {{ $labels.cause }}."}

      - alert: StethosFallingBehind
        expr: max(stethos_backlog_ratio) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The backlog is at {{ $value | humanizePercentage }} of its limit."}

      - alert: StethosRefusingSamples
        expr: sum(rate(stethos_http_request_seconds_count{job="stethos-ingest", status=~"429|503"}[2m])) > 0 or max(stethos_backlog_ratio) >= 1
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "Ingest is turning samples away. Senders that cannot buffer lose them."}

      - alert: StethosSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(stethos_assessment_latency_seconds_bucket[10m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One window in ten takes over a minute to be assessed."}

      - alert: StethosDeadLetters
        # increase() cannot see the first value of a new series.
        expr: >-
          sum by (stage) (increase(stethos_dead_letters_total[15m]) > 0
          or (stethos_dead_letters_total > 0 unless stethos_dead_letters_total offset 15m))
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.stage }} set messages aside."}

      - alert: StethosMessagesLost
        # Also what a worker counted as it started, before its first scrape.
        expr: >-
          sum by (stage) (increase(stethos_lost_messages_total[1h]) > 0
          or (stethos_lost_messages_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600))
        labels: {severity: critical}
        annotations: {summary: "Kafka deleted messages before {{ $labels.stage }} read them."}

      - alert: StethosEvidenceLost
        expr: sum(increase(stethos_evidence_lost_total[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: "Kafka deleted waveforms before they were kept."}

      - alert: StethosHistoryOverCap
        expr: max(stethos_history_cap_ratio) > 1.05
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The history that is never thinned exceeds STETHOS_HISTORY_GB."}

      - alert: StethosOutputStuck
        expr: max by (output) (stethos_output_backlog_events) > 0
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Fault events are not reaching {{ $labels.output }}."}

      - alert: StethosSourceDown
        # By the most, since a replica that stands by shows 0.
        expr: max by (source) (stethos_source_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Ingest is not connected to {{ $labels.source }}."}

      - alert: StethosSensorsSilent
        expr: max(stethos_silent_sensors) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} sensors have stopped sending."}

      - alert: StethosServerErrors
        expr: sum by (job) (rate(stethos_http_request_seconds_count{status="500"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.job }} answers some requests with 500."}
