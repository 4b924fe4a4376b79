"""What becomes of two assessments of one sensor that have the same time. Their content decides.

A row only ever gains channels, so an assessment that comes again finds the row that it went to before.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from stethos_common.assessments import Assessment, Resend, derived_id
from stethos_common.checks import Coverage, Outcome
from stethos_common.vocabulary import State

# These follow from the samples alone. The other indicators change with the declaration.
IDENTIFYING = ("value", "rms", "peak")
# The problems that leave a waveform's channel with no indicators.
BLINDING = ("flat", "clipped", "stuck", "non_finite")
NEXT_MICROSECONDS = 16
# Under a clock that stands still, the search for the next free microsecond would grow with every row.
# So further rows go where their content says, within a range that doubles until there is room.
WIDER_RANGES_US = tuple(2**power for power in range(6, 36))
_MOST_TELLING_FIRST = (State.ASSESSED, State.LEARNING, State.SENSOR_FAULT, State.STOPPED)

Item = TypeVar("Item")


def _content(assessment: Assessment) -> dict[str, object]:
    """By channel: what tells its values from others."""
    is_waveform = assessment.end_us > assessment.time_us
    blind: dict[str, object] = {
        each.channel: None
        for each in assessment.sensor_problems
        if is_waveform and each.channel and each.problem in BLINDING
    }
    return blind | {
        channel: [indicators.get(name) for name in IDENTIFYING]
        for channel, indicators in assessment.indicators.items()
    }


def places_us(assessment: Assessment) -> list[int]:
    """The times under which it may be stored, best first."""
    scatter = int(derived_id(sorted(_content(assessment).items())), 16)
    offsets_us = (*range(NEXT_MICROSECONDS), *(scatter % range_us for range_us in WIDER_RANGES_US))
    return [assessment.time_us + offset_us for offset_us in offsets_us]


def moved(assessment: Assessment, time_us: int) -> Assessment:
    return replace(assessment, time_us=time_us, end_us=assessment.end_us + time_us - assessment.time_us)


def agree(stored: Assessment, new: Assessment) -> bool:
    """Whether they can share a row, since no channel has other values in one than in the other."""
    ours, theirs = _content(stored), _content(new)
    return bool(ours) == bool(theirs) and all(ours[name] == theirs[name] for name in ours.keys() & theirs)


def is_held_already(stored: Assessment, new: Assessment) -> bool:
    """Inference knows more of a resend: a row of fast telemetry differs from the mean that holds it."""
    return (
        new.resend in (Resend.KNOWN, Resend.POSSIBLY_AVERAGED)
        and new.indicators.keys() <= stored.indicators.keys()
    )


def united(stored: Assessment, new: Assessment) -> Assessment:
    """One row for the channels of both. It is `stored` itself if `new` brings no channel."""
    if _content(new).keys() <= _content(stored).keys():
        return stored
    both = (stored, new)
    graver = max(both, key=lambda each: each.severity.rank if each.severity else -1)
    findings = _distinct(
        (*stored.findings, *new.findings), lambda each: (each.fault, each.channel, each.check)
    )
    # A check that ran in either stands for both.
    ran_first = sorted((*stored.checks, *new.checks), key=lambda each: each.outcome is Outcome.NOT_CHECKED)
    checks = _distinct(ran_first, lambda each: (each.check, each.channel))
    return replace(
        graver,
        end_us=max(stored.end_us, new.end_us),
        received_us=max(stored.received_us, new.received_us),
        state=min(stored.state, new.state, key=_MOST_TELLING_FIRST.index),
        findings=tuple(sorted(findings, key=lambda each: -each.confidence)),
        sensor_problems=_distinct(
            (*stored.sensor_problems, *new.sensor_problems), lambda each: (each.problem, each.channel)
        ),
        notes=tuple(dict.fromkeys((*stored.notes, *new.notes))),
        indicators=new.indicators | stored.indicators,
        units=new.units | stored.units,
        rpm=new.rpm if stored.rpm is None else stored.rpm,
        health=min((each.health for each in both if each.health is not None), default=None),
        anomaly_score=max(
            (each.anomaly_score for each in both if each.anomaly_score is not None), default=None
        ),
        late=stored.late and new.late,
        backfill=stored.backfill and new.backfill,
        checks=checks,
        coverage=stored.coverage if stored.coverage == new.coverage else Coverage.PARTIAL,
    )


def _distinct(items: Sequence[Item], key: Callable[[Item], Hashable]) -> tuple[Item, ...]:
    firsts: dict[Hashable, Item] = {}
    for item in items:
        firsts.setdefault(key(item), item)
    return tuple(firsts.values())
