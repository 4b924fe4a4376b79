"""Maintenance records, and the reliability figures that follow from them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, Literal

from msgspec import Struct

from stethos_common.alarms import Verdict
from stethos_common.clock import DAY_US, HOUR_US
from stethos_common.vocabulary import Fault


class Record(Struct, frozen=True, kw_only=True):
    alarm_id: str
    """Of a failure that raised no alarm, an identifier of its own."""
    asset: str
    sensor: str
    kind: str
    fault: str
    raised_us: int
    """When the fault showed in the data."""
    announced_us: int
    """When people could first know of the alarm as it last stood: later, for loaded history."""
    closed_us: int
    actor: str
    cause_id: str | None = None
    cause: str | None = None
    part: str | None = None
    action: str | None = None
    repair_hours: float | None = None
    note: str | None = None
    downtime_hours: float | None = None
    cost: float | None = None
    work_order: str | None = None
    outcome: Literal["noted", "examined", "repaired"] = "examined"
    """`noted` where it says nothing of what was found or done."""
    alarmed: bool = True
    feedback: Verdict | None = None

    @property
    def is_failure(self) -> bool:
        """Neither a false alarm, a broken sensor nor a remark is a failure of the machine."""
        return self.feedback != "false_alarm" and self.fault != Fault.SENSOR_FAULT and self.outcome != "noted"


def statistics(records: Sequence[Record]) -> dict[str, Any]:
    """Faults by part and by cause, MTBF, MTTR and costs, for all the records and for each asset."""
    by_asset = defaultdict(list)
    for record in sorted(records, key=lambda record: record.raised_us):
        by_asset[record.asset].append(record)
    failures = {asset: _failures(of_asset) for asset, of_asset in by_asset.items()}
    found = [record for record in records if record.feedback != "false_alarm" and record.outcome != "noted"]
    return {
        "records": len(records),
        **_reliability(failures.values()),
        **_costs(records),
        "by_part": _tally("part", (record.part for record in found)),
        "by_cause": _tally("cause", (record.cause for record in found)),
        "by_asset": [
            {"asset": asset, **_reliability([failures[asset]]), **_costs(of_asset)}
            for asset, of_asset in sorted(by_asset.items())
            if failures[asset] or any(_costs(of_asset).values())
        ],
    }


def _costs(records: Sequence[Record]) -> dict[str, float | None]:
    """A false alarm costs too. None where no record states it."""
    stated = {
        name: [value for record in records if (value := getattr(record, name)) is not None]
        for name in ("downtime_hours", "cost")
    }
    return {name: sum(values) if values else None for name, values in stated.items()}


def _failures(records: list[Record]) -> list[list[Record]]:
    """Alarms of one asset that began on the same day and were open together are one failure."""
    failures: list[list[Record]] = []
    for record in filter(lambda record: record.is_failure, records):
        first = failures[-1][0] if failures else None
        if first and record.announced_us < first.closed_us and record.raised_us - first.raised_us < DAY_US:
            failures[-1].append(record)
        else:
            failures.append([record])
    return failures


def _reliability(assets: Iterable[list[list[Record]]]) -> dict[str, Any]:
    every: list[list[Record]] = []
    between: list[float] = []
    for failures in assets:
        every += failures
        between += [
            max((later[0].raised_us - earlier[0].raised_us) / HOUR_US - (_repair_hours(earlier) or 0), 0.0)
            for earlier, later in pairwise(failures)
        ]
    repairs = [hours for failure in every if (hours := _repair_hours(failure)) is not None]
    return {
        "failures": len(every),
        "failures_without_alarm": sum(not any(record.alarmed for record in failure) for failure in every),
        "mtbf_hours": fmean(between) if between else None,
        "mttr_hours": fmean(repairs) if repairs else None,
    }


def _repair_hours(failure: list[Record]) -> float | None:
    """As stated, or else for as long as the alarm stood open."""
    stated = [record.repair_hours for record in failure if record.repair_hours is not None]
    stood = [max(each.closed_us - each.announced_us, 0) / HOUR_US for each in failure if each.alarmed]
    return max(stated or stood, default=None)


def _tally(label: str, names: Iterable[str | None]) -> list[dict[str, Any]]:
    return [{label: name, "faults": count} for name, count in Counter(names).most_common()]
