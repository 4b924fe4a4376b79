"""Roll-ups of a sensor's history. They hold extremes, so peaks survive and merging twice changes nothing."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec import Struct

from stethos_common.assessments import Assessment
from stethos_common.checks import Check, Coverage
from stethos_common.clock import HOUR_US, MINUTE_US
from stethos_common.vocabulary import Severity, State

FINE_SPAN_US = 10 * MINUTE_US
COARSE_SPAN_US = 6 * HOUR_US

Extremes = dict[str, tuple[float, float]]
"""Lowest and highest value by series: `health`, `severity`, `anomaly_score`, `rpm` or `channel/indicator`."""


class Rollup(Struct, frozen=True, kw_only=True):
    asset: str
    sensor: str
    start_us: int
    extremes: Extremes


class LatestTag(Struct, frozen=True, array_like=True):
    """One channel of telemetry, as the last message that held it was judged."""

    time_us: int
    state: State
    severity: Severity | None
    health: float | None
    longest_gap_us: int


class LatestHeadline(Struct, frozen=True, kw_only=True):
    """What a fleet overview shows of a sensor."""

    asset: str
    sensor: str
    time_us: int
    state: State
    severity: Severity | None
    health: float | None
    hours_to_limit: float | None
    recent_health: tuple[float, ...]
    """The lowest health in each of the last ten-minute spans that had data, oldest first."""
    coverage: Coverage | None = None
    """None in a row that was stored without its checks."""
    not_checked: tuple[str, ...] = ()
    """What is missing, in a few words each."""


class Latest(LatestHeadline, frozen=True, kw_only=True):
    """A sensor's whole latest row. Its checks take most of the time to decode."""

    checks: tuple[Check, ...] = ()
    tags: dict[str, LatestTag] = {}
    relearn_count: int = 0


_OVERALL: dict[str, Callable[[Assessment], float | None]] = {
    "health": lambda assessment: assessment.health,
    "severity": lambda assessment: assessment.severity.rank if assessment.severity else None,
    "anomaly_score": lambda assessment: assessment.anomaly_score,
    "rpm": lambda assessment: assessment.rpm,
}


def extremes_of(assessment: Assessment) -> Extremes:
    return widened({}, assessment)


def widened(extremes: Extremes, assessment: Assessment) -> Extremes:
    """With the assessment's values among them. It is `extremes` itself if they hold those already."""
    wider: Extremes = {}
    for series, value in _values(assessment):
        known = extremes.get(series)
        if known is None:
            wider[series] = (value, value)
        elif value < known[0]:
            wider[series] = (value, known[1])
        elif value > known[1]:
            wider[series] = (known[0], value)
    return extremes | wider if wider else extremes


def _values(assessment: Assessment) -> list[tuple[str, float]]:
    values: list[tuple[str, float]] = []
    for channel, indicators in assessment.indicators.items():
        values += zip(_series_of(channel, *indicators), indicators.values(), strict=True)
    return values + [
        (name, value) for name, read in _OVERALL.items() if (value := read(assessment)) is not None
    ]


@functools.lru_cache(maxsize=4096)
def _series_of(channel: str, *indicators: str) -> list[str]:
    """Every sensor's open span then shares these strings."""
    return [f"{channel}/{name}" for name in indicators]


def series_in(assessments: Sequence[Assessment]) -> set[str]:
    seen: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for assessment in assessments:
        for channel, indicators in assessment.indicators.items():
            seen[channel].update(indicators)
    overall = {name for name, read in _OVERALL.items() if any(read(each) is not None for each in assessments)}
    return overall | {f"{channel}/{name}" for channel, names in seen.items() for name in names}


def values_of(assessments: Sequence[Assessment], series: str) -> list[float | None]:
    if series in _OVERALL:
        return list(map(_OVERALL[series], assessments))
    channel, _, name = series.rpartition("/")
    return [
        each.indicators[channel].get(name) if channel in each.indicators else None for each in assessments
    ]


def merge(first: Extremes, second: Extremes) -> Extremes:
    merged = dict(first)
    for name, (low, high) in second.items():
        known = merged.get(name)
        if known is None:
            merged[name] = (low, high)
        elif low < known[0] or high > known[1]:
            merged[name] = (min(low, known[0]), max(high, known[1]))
    return merged
