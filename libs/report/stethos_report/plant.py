"""The plant's report: what needs work, what got worse, what was repaired, and what nobody is watching."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from statistics import median
from typing import Any, NamedTuple

import sqlalchemy as sa

from stethos_alarms.asset_condition import NO_DATA, SILENT, STALE, AssetCondition, SensorCondition
from stethos_common.alarms import Status
from stethos_common.checks import Coverage
from stethos_common.clock import DAY_US, HOUR_US, now_us, to_datetime, to_us
from stethos_common.errors import BadInput
from stethos_common.vocabulary import Fault, Severity, State
from stethos_knowledge.records import statistics
from stethos_report.page import render_page
from stethos_store import alarms, fleet, maintenance, period

WEEK_US = 7 * DAY_US
LONGEST_PERIOD_YEARS = 10
# Enough for a bad week of a large plant, in a file that a mail server takes.
MOST_ROWS = 300
MOST_BARS = 31
# Most of a severity's share of the scale, which a steady machine's wander never is.
SMALLEST_HEALTH_LOSS = 15
FULL_HEALTH = 100
_UNWATCHED: dict[str, str] = {
    NO_DATA: "has never sent",
    SILENT: "has stopped sending",
    STALE: "has sent nothing recent",
    State.SENSOR_FAULT: "is faulty",
}


@dataclass(frozen=True)
class Period:
    start_us: int
    end_us: int
    zone: tzinfo = UTC

    @classmethod
    def between(cls, start: datetime | None, end: datetime | None, zone: tzinfo = UTC) -> "Period":
        """It ends now, and lasts a week, unless told otherwise."""
        end_us = to_us(end) if end else now_us()
        start_us = to_us(start) if start else end_us - WEEK_US
        if start_us >= end_us:
            raise BadInput("the report must start before it ends")
        if end_us - start_us > LONGEST_PERIOD_YEARS * 366 * DAY_US:
            raise BadInput(f"a report covers {LONGEST_PERIOD_YEARS} years at most")
        return cls(start_us, end_us, zone)

    def local(self, time: int | datetime | str) -> datetime:
        moment = datetime.fromisoformat(time) if isinstance(time, str) else time
        return (to_datetime(moment) if isinstance(moment, int) else moment).astimezone(self.zone)

    def day(self, time: int | datetime | str) -> str:
        return "{0.day} {0:%b %Y}".format(self.local(time))

    def minute(self, time: int | datetime | str) -> str:
        return f"{self.day(time)}, {self.local(time):%H:%M}"

    @property
    def file_name(self) -> str:
        return f"stethos-report-{self.local(self.end_us - 1):%Y-%m-%d}.html"


class PlantReport(NamedTuple):
    title: str
    summary: str
    html: str


class Gap(NamedTuple):
    """Something that would keep a fault from being heard of."""

    asset: str
    why: str
    last_heard: str | None = None


def plant_report(
    connection: sa.Connection,
    span: Period,
    *,
    only: Collection[str] | None = None,
    site: str | None = None,
    url: str | None = None,
) -> PlantReport:
    """The work and the gaps are today's, whatever the period. `url` is the dashboard's, to link to."""
    now, times = now_us(), (span.start_us, span.end_us)
    assets = fleet.conditions(connection, only, now)
    if site is not None:
        only = fleet.at_site({each.id: each.site for each in assets}, site)
        assets = [each for each in assets if each.id in only]
    work = fleet.work(connection, assets, now)
    raised = period.raised(connection, only, *times)
    worse = _real_faults([*raised, *period.worsened(connection, only, *times)])
    all_records = maintenance.page(connection, assets=only, end_us=span.end_us)
    records = [each for each in all_records if each.closed_us >= span.start_us]
    repairs = [each for each in records if each.outcome == "repaired" and each.feedback != "false_alarm"]
    alarmed = {each.asset for each in (*raised, *worse) if each.fault != Fault.SENSOR_FAULT}
    losses = _health_losses(connection, assets, span, but=alarmed)
    gaps = [*_gaps(assets), *_mutes(connection, only, span)]

    headline = {
        "Jobs": len(work),
        "Due now": sum(bool(item.due and to_us(item.due) <= now) for item in work),
        "Machines that got worse": len({each.asset for each in worse} | {asset for asset, *_ in losses}),
        "Repairs": len(repairs),
        "Machines not fully watched": len({gap.asset for gap in gaps}),
    }
    title = f"{site or 'Plant'} report, {span.day(span.start_us)} to {span.day(span.end_us - 1)}"
    html = render_page(
        "plant.html",
        title=title,
        span=span,
        url=url,
        now=to_datetime(now),
        most_rows=MOST_ROWS,
        assets=assets,
        names={asset.id: asset.name for asset in assets},
        conditions=_conditions(assets),
        headline=headline,
        work=work,
        worse=worse,
        losses=losses,
        repairs=repairs,
        missed=[each for each in records if not each.alarmed],
        gaps=gaps,
        partly=_partly_checked(assets),
        alarms=_alarm_figures(raised, period.first_actions(connection, only, *times)),
        bars=_bars(raised, span),
        figures=statistics(records),
        # Within a short period, only the shortest times between two failures would fit.
        mtbf_hours=statistics(all_records)["mtbf_hours"],
    )
    return PlantReport(title, "\n".join(f"{name}: {count}" for name, count in headline.items()), html)


def _real_faults(changes: Sequence[period.AlarmChange]) -> list[period.AlarmChange]:
    real = [each for each in changes if each.fault != Fault.SENSOR_FAULT and each.feedback != "false_alarm"]
    return sorted(real, key=lambda each: (-each.severity.rank, each.time_us))


def _conditions(assets: Sequence[AssetCondition]) -> dict[str, int]:
    def condition(asset: AssetCondition) -> str:
        if asset.severity is Severity.NORMAL and asset.coverage is Coverage.PARTIAL:
            return "partly_checked"
        return asset.severity or ("stopped" if asset.state == State.STOPPED else "not_judged")

    counts = Counter(map(condition, assets))
    order = [*reversed(Severity), "partly_checked", "stopped", "not_judged"]
    return {name: counts[name] for name in order if counts[name]}


def _health_losses(
    connection: sa.Connection, assets: Sequence[AssetCondition], span: Period, *, but: Collection[str]
) -> list[tuple[str, str, float, float]]:
    sensors = [
        (asset.id, sensor.id)
        for asset in assets
        for sensor in asset.sensors
        if asset.id not in but and sensor.time and not _gives_too_little(sensor)
    ]
    after = period.health_at(connection, sensors, min(span.end_us, now_us()))
    low = [sensor for sensor, health in after.items() if health <= FULL_HEALTH - SMALLEST_HEALTH_LOSS]
    before = period.health_at(connection, low, span.start_us)
    losses = [
        (asset, sensor, was, health)
        for (asset, sensor), health in after.items()
        if (was := before.get((asset, sensor), 0)) - health >= SMALLEST_HEALTH_LOSS
    ]
    return sorted(losses, key=lambda loss: loss[3] - loss[2])


def _gives_too_little(sensor: SensorCondition) -> bool:
    """It is heard, the machine runs, and yet there is no verdict."""
    return sensor.severity is None and sensor.state != State.STOPPED and sensor.state not in _UNWATCHED


def _gaps(assets: Sequence[AssetCondition]) -> Iterator[Gap]:
    for asset in assets:
        if asset.out_of_service:
            yield Gap(asset.id, "It is out of service, so it raises no alarm")
            continue
        if not asset.sensors:
            yield Gap(asset.id, "It has no sensor")
        doubted = {
            each.sensor for each in asset.alarms if each.fault == Fault.SENSOR_FAULT and each.is_active
        }
        for sensor in asset.sensors:
            why = _UNWATCHED.get(sensor.state) or (sensor.id in doubted and _UNWATCHED[State.SENSOR_FAULT])
            if not why and _gives_too_little(sensor):
                why = "gives too little to judge by"
            if why:
                yield Gap(asset.id, f"Sensor {sensor.id} {why}", sensor.time)


def _mutes(connection: sa.Connection, only: Collection[str] | None, span: Period) -> Iterator[Gap]:
    for alarm in alarms.muted(connection, only):
        how, until_us = {
            Status.SHELVED: ("shelved", alarm.shelved_until_us),
            Status.OUT_OF_SERVICE: ("out of service", alarm.out_of_service_until_us),
        }.get(alarm.status, ("muted as a false alarm", alarm.muted_until_us))
        until = f" until {span.minute(until_us)}" if until_us else ""
        fault = alarm.seen.condition.fault.replace("_", " ")
        yield Gap(alarm.seen.asset, f"Its alarm for {fault} is {how}{until}")


def _partly_checked(assets: Sequence[AssetCondition]) -> list[tuple[str, list[str]]]:
    """By what is missing, since one gap in the declarations is often that of a hundred machines."""
    by_check: dict[str, list[str]] = {}
    for asset in assets:
        for missing in {name for sensor in asset.sensors if sensor.severity for name in sensor.not_checked}:
            by_check.setdefault(missing, []).append(asset.id)
    return sorted(by_check.items(), key=lambda pair: (-len(pair[1]), pair[0]))


def _alarm_figures(raised: Sequence[period.AlarmChange], actions: Sequence[dict[str, int]]) -> dict[str, Any]:
    # From the announcement, which for loaded history is later than the fault.
    waits_us = [
        each["acknowledged"] - each["raised"] for each in actions if {"raised", "acknowledged"} <= each.keys()
    ]
    return {
        "raised": len(raised),
        "of_sensors": sum(each.fault == Fault.SENSOR_FAULT for each in raised),
        "false": sum(each.feedback == "false_alarm" for each in raised),
        "unacknowledged": sum(each.status == Status.UNACKNOWLEDGED for each in raised),
        "hours_to_acknowledge": median(waits_us) / HOUR_US if waits_us else None,
        "by_fault": Counter(each.fault for each in raised).most_common(),
    }


def _bars(raised: Sequence[period.AlarmChange], span: Period) -> list[tuple[str, int]]:
    """Alarms in each day, or in each few days of a long period."""
    first, last = span.local(span.start_us).date(), span.local(span.end_us - 1).date()
    days_each = (last - first).days // MOST_BARS + 1
    counts = Counter((span.local(each.raised_us).date() - first).days // days_each for each in raised)
    starts = [first + timedelta(days) for days in range(0, (last - first).days + 1, days_each)]
    return [(f"{start.day} {start:%b}", counts[place]) for place, start in enumerate(starts)]
