"""The public JSON of assessments, alarms and waveforms."""

from typing import Any

from msgspec.structs import asdict

from stethos_common.alarms import Alarm
from stethos_common.assessments import Assessment
from stethos_common.check_lists import checks_of, notes_of
from stethos_common.clock import to_iso
from stethos_common.windows import Window
from stethos_knowledge.records import Record


def iso_or_none(time_us: int | None) -> str | None:
    return None if time_us is None else to_iso(time_us)


def assessment_view(assessment: Assessment) -> dict[str, Any]:
    return {
        "id": assessment.id,
        "asset": assessment.asset,
        "sensor": assessment.sensor,
        "time": to_iso(assessment.time_us),
        "end": to_iso(assessment.end_us),
        "state": assessment.state,
        "severity": assessment.severity,
        "findings": assessment.findings,
        "sensor_problems": assessment.sensor_problems,
        "notes": notes_of(assessment),
        "coverage": assessment.coverage,
        "checks": [check.as_dict() for check in checks_of(assessment)],
        "indicators": assessment.indicators,
        "rpm": assessment.rpm,
        "regime": assessment.regime,
        "health": assessment.health,
        "anomaly_score": assessment.anomaly_score,
        "time_to_limit": assessment.time_to_limit,
        "prediction": assessment.prediction,
        "shadow_prediction": assessment.shadow_prediction,
        "late": assessment.late,
    }


def alarm_view(alarm: Alarm) -> dict[str, Any]:
    seen, condition = alarm.seen, alarm.seen.condition
    return {
        "id": alarm.id,
        "asset": seen.asset,
        "sensor": seen.sensor,
        "channel": condition.channel,
        "part": condition.part,
        "shaft": condition.shaft,
        "fault": condition.fault,
        "severity": condition.severity,
        "confidence": condition.confidence,
        "status": alarm.status,
        "active": alarm.active,
        "acknowledged": alarm.acknowledged,
        "evidence": condition.evidence,
        "evidence_time": to_iso(seen.time_us),
        "waveform": f"/v1/alarms/{alarm.id}/waveform" if seen.origin else None,
        "advice": alarm.advice,
        "raised": to_iso(alarm.raised_us),
        "updated": to_iso(alarm.updated_us),
        "shelved_until": iso_or_none(alarm.shelved_until_us),
        "closed": iso_or_none(alarm.closed_us),
        "feedback": alarm.feedback,
        "work_order": alarm.work_order,
        "backfill": seen.backfill,
    }


def record_view(record: Record) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(record).items() if not name.endswith("_us")}
    return fields | {
        "id": record.alarm_id,
        "alarm_id": record.alarm_id if record.alarmed else None,
        "sensor": record.sensor or None,
        "raised": to_iso(record.raised_us),
        "closed": to_iso(record.closed_us),
    }


def waveform_view(window: Window) -> dict[str, Any]:
    return {
        "asset": window.asset,
        "sensor": window.sensor,
        "start": to_iso(window.start_us),
        "sample_rate": window.sample_rate_hz,
        "rpm": window.rpm,
        "units": {channel.name: channel.unit for channel in window.channels},
        "channels": {channel.name: row for channel, row in zip(window.channels, window.samples, strict=True)},
    }
