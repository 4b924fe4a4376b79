"""What needs work, in which order, and by when."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from stethos_alarms.asset_condition import AssetCondition, SensorCondition
from stethos_common.alarms import Alarm, Status
from stethos_common.assets import CRITICALITIES
from stethos_common.clock import DAY_US, HOUR_US, to_datetime, to_us
from stethos_common.vocabulary import Fault, Severity
from stethos_knowledge.advisor import LEAST_URGENCY
from stethos_knowledge.ontology import URGENCIES

# From when people could know. The next planned stop has no date that Stethos knows.
ALLOWED_US = {"now": 0, "within days": 7 * DAY_US}
# The time to a limit is a median, so half of all machines get there sooner.
SHARE_OF_TIME_TO_LIMIT = 0.5
# A line through a year of readings says little of what is further off than this.
FURTHEST_LIMIT_HOURS = 180 * 24


class WorkItem(Struct, frozen=True, kw_only=True):
    asset: str
    name: str
    site: str | None
    line: str | None
    criticality: str
    sensor: str
    severity: Severity
    urgency: str
    due: datetime | None
    hours_to_limit: float | None
    """From now."""
    alarm_id: str | None = None
    """None for a level that is on its way to a limit, and has raised no alarm yet."""
    status: str | None = None
    raised: datetime | None = None
    fault: str | None = None
    shaft: str | None = None
    part: str | None = None
    evidence: str = "Its level is rising towards a limit"
    cause: str | None = None
    confidence: float | None = None
    """In the cause."""
    check: str | None = None
    action: str | None = None
    work_order: str | None = None


def work_list(assets: Sequence[AssetCondition], open_alarms: Iterable[Alarm], now_us: int) -> list[WorkItem]:
    """By severity, then criticality, then time to limit."""
    by_asset = defaultdict(list)
    for alarm in open_alarms:
        # A fault that has gone needs no work, unless someone has planned it.
        if alarm.status is not Status.CLEARED or alarm.work_order:
            by_asset[alarm.seen.asset].append(alarm)
    return sorted(
        (item for asset in assets for item in _items(asset, by_asset[asset.id], now_us)), key=priority
    )


def may_need_work(asset: AssetCondition) -> bool:
    return bool(asset.alarms) or asset.hours_to_limit is not None


def priority(item: WorkItem) -> tuple[object, ...]:
    return (
        -item.severity.rank,
        -CRITICALITIES.index(item.criticality),
        float("inf") if item.hours_to_limit is None else item.hours_to_limit,
        -URGENCIES.index(item.urgency),
        item.raised.timestamp() if item.raised else 0,
    )


def _items(asset: AssetCondition, alarms: Sequence[Alarm], now_us: int) -> Iterator[WorkItem]:
    rising = {each.id: each for each in asset.sensors if each.hours_to_limit is not None}
    alarmed = set()
    for alarm in alarms:
        shown_by = {alarm.seen.sensor, *dict(alarm.witnesses)}
        if alarm.seen.condition.fault == Fault.SENSOR_FAULT:
            shown_by = set()
        alarmed |= shown_by
        yield _of_alarm(asset, alarm, [rising[name] for name in shown_by & rising.keys()], now_us)
    for name, sensor in rising.items():
        due_us, hours = _forecast([sensor], now_us)
        if name not in alarmed and hours is not None and hours <= FURTHEST_LIMIT_HOURS:
            yield WorkItem(
                **_place(asset),
                sensor=name,
                severity=sensor.severity or Severity.NORMAL,
                urgency=_urgency(URGENCIES[0], due_us, now_us),
                due=_moment(due_us),
                hours_to_limit=hours,
            )


def _of_alarm(
    asset: AssetCondition, alarm: Alarm, rising: Sequence[SensorCondition], now_us: int
) -> WorkItem:
    seen, condition = alarm.seen, alarm.seen.condition
    advice = alarm.advice[0] if alarm.advice else None
    urgency = (advice and advice.urgency) or LEAST_URGENCY.get(condition.severity, URGENCIES[0])
    forecast_us, hours = _forecast(rising, now_us)
    allowed_us = seen.received_us + ALLOWED_US[urgency] if urgency in ALLOWED_US else None
    return WorkItem(
        **_place(asset),
        sensor=seen.sensor,
        severity=condition.severity,
        urgency=_urgency(urgency, forecast_us, now_us),
        due=_moment(min((each for each in (forecast_us, allowed_us) if each is not None), default=None)),
        hours_to_limit=hours,
        alarm_id=alarm.id,
        status=alarm.status,
        raised=to_datetime(alarm.raised_us),
        fault=condition.fault,
        shaft=condition.shaft,
        part=condition.part,
        evidence=condition.evidence,
        cause=(advice.fault or advice.cause) if advice else None,
        confidence=advice.confidence if advice else None,
        check=advice.check if advice else None,
        action=advice.action if advice else None,
        work_order=alarm.work_order,
    )


def _place(asset: AssetCondition) -> dict[str, Any]:
    shared = {name: getattr(asset, name) for name in ("name", "site", "line", "criticality")}
    return shared | {"asset": asset.id}


def _forecast(rising: Sequence[SensorCondition], now_us: int) -> tuple[int | None, float | None]:
    """When work is due, and the hours that are left from now. A forecast counts from its own reading."""
    ahead = [
        (to_us(datetime.fromisoformat(each.time)), each.hours_to_limit * HOUR_US)
        for each in rising
        if each.time and each.hours_to_limit is not None
    ]
    if not ahead:
        return None, None
    read_us, left_us = min(ahead, key=sum)
    hours = max(read_us + left_us - now_us, 0) / HOUR_US
    return read_us + round(SHARE_OF_TIME_TO_LIMIT * left_us), round(hours, 1)


def _urgency(advised: str, forecast_us: int | None, now_us: int) -> str:
    """A near limit is more urgent than its fault usually is."""
    near = [name for name, span_us in ALLOWED_US.items() if forecast_us and forecast_us - now_us <= span_us]
    return max([advised, *near], key=URGENCIES.index)


def _moment(time_us: int | None) -> datetime | None:
    return None if time_us is None else to_datetime(time_us)
