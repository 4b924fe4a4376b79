"""Machines of one build side by side. One that differs from the others deserves a look, from day one."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from msgspec import Struct

from stethos_common.assessments import Assessment
from stethos_common.profiles import Channel
from stethos_common.vocabulary import State
from stethos_diagnosis.baselines.norms import MAD_TO_SIGMA
from stethos_diagnosis.machine.zones import LEAST_RISE_MM_S
from stethos_diagnosis.telemetry.roles import ChannelRole, role_of
from stethos_diagnosis.telemetry.spellings import CELSIUS, temperature_scale

# With two, either could be the odd one.
FEWEST_MACHINES = 3
# Vibration follows speed, so only machines this close to one speed are compared.
SAME_SPEED_SHARE = 0.1
# Of the others' own scatter, in standard deviations from their median absolute deviation.
ODD_FROM_DEVIATIONS = 4.0
_BUILD = ("power_kw", "poles", "shafts")


class Oddness(NamedTuple):
    """A value is odd when it is both this many times the others' median, and this far above it."""

    times: float
    by: float = 0.0


# 6 dB is the usual least change that calls for a look.
_LEVEL, _VELOCITY = Oddness(2.0), Oddness(2.0, LEAST_RISE_MM_S)
_BY_INDICATOR = {
    "velocity_rms_mm_s": _VELOCITY,
    "order_1x_mm_s": _VELOCITY,
    "rms": _LEVEL,
    "kurtosis": _LEVEL,
    "negative_sequence_pct": Oddness(2.0, 2.0),
}
# Thermographers call 15 K over a like part under a like load a major discrepancy.
HOTTER_BY_K = 15.0


class Reading(Struct, frozen=True):
    value: float
    odd: str | None = None
    """How it differs from the others, if it does."""


class Measure(NamedTuple):
    sensor: str
    channel: str
    indicator: str
    unit: str


class Running(NamedTuple):
    """A machine's recent running."""

    rpm: float | None
    values: dict[Measure, float]


def are_sisters(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    """Of stored declarations: one kind, a sensor in common, and alike in all that both state."""
    if one.get("kind", "machine").casefold() != other.get("kind", "machine").casefold():
        return False
    if any(one.get(name) and other.get(name) and one[name] != other[name] for name in _BUILD):
        return False
    names, others = (spec.get("sensors", {}).keys() for spec in (one, other))
    return is_same_speed(one.get("rpm"), other.get("rpm")) and (
        names == others or not names.isdisjoint(others)
    )


def is_same_speed(rpm: float | None, other_rpm: float | None) -> bool:
    return not (rpm and other_rpm) or math.isclose(rpm, other_rpm, rel_tol=SAME_SPEED_SHARE)


def shows_running(assessment: Assessment) -> bool:
    return assessment.state in (State.ASSESSED, State.LEARNING)


def running(recent: Sequence[Assessment]) -> Running:
    """Medians, so that one knock makes no machine odd."""
    ran = list(filter(shows_running, recent))
    values = defaultdict(list)
    for assessment in ran:
        for channel, indicators in assessment.indicators.items():
            unit = assessment.units.get(channel, "")
            for name in indicators.keys() & {*_BY_INDICATOR, "value"}:
                own_unit = unit if name in ("rms", "value") else ""
                values[Measure(assessment.sensor, channel, name, own_unit)].append(indicators[name])
    # The fastest shaft stands for the machine, as its sensors may sit on several.
    speeds = defaultdict(list)
    for each in ran:
        if each.rpm:
            speeds[each.sensor].append(each.rpm)
    rpm = max(map(median, speeds.values()), default=None)
    return Running(rpm, {series: median(each) for series, each in values.items()})


def compare(machines: Mapping[str, Running]) -> dict[Measure, dict[str, Reading]]:
    """Each series that two machines have, with each machine held against the others at its speed."""
    by_series: defaultdict[Measure, dict[str, float]] = defaultdict(dict)
    for asset, machine in machines.items():
        for series, value in machine.values.items():
            by_series[series][asset] = value
    peers = {
        asset: {
            name for name, other in machines.items() if name != asset and is_same_speed(own.rpm, other.rpm)
        }
        for asset, own in machines.items()
    }
    return {
        series: {
            asset: Reading(
                value, _odd(series, value, [values[name] for name in peers[asset] & values.keys()])
            )
            for asset, value in values.items()
        }
        for series, values in sorted(by_series.items())
        if len(values) > 1
    }


def _odd(series: Measure, value: float, others: Sequence[float]) -> str | None:
    oddness = _oddness(series)
    if oddness is None or len(others) < FEWEST_MACHINES - 1:
        return None
    usual = median(others)
    scatter = MAD_TO_SIGMA * median(abs(other - usual) for other in others)
    if value - usual <= max(oddness.by, ODD_FROM_DEVIATIONS * scatter):
        return None
    if not oddness.times or usual <= 0:
        return f"{value - usual:.3g} {series.unit} over the others".replace("  ", " ")
    return f"{value / usual:.1f} times the others" if value >= oddness.times * usual else None


def _oddness(series: Measure) -> Oddness | None:
    """None for a tag, such as a flow or a counter, in which sound machines may differ by any amount."""
    if series.indicator != "value":
        return _BY_INDICATOR[series.indicator]
    role = role_of(Channel(series.channel, series.unit))
    if role is ChannelRole.TEMPERATURE:
        return Oddness(0, HOTTER_BY_K * (temperature_scale(series.unit) or CELSIUS).per_degree_c)
    if role is ChannelRole.VIBRATION:
        return _VELOCITY if series.unit.casefold().startswith("mm/s") else _LEVEL
    return None
