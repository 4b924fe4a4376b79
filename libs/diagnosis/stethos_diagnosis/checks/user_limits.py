"""The user's own limits, on a channel, an indicator or a band."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.features import ChannelFeatures, Features
from stethos_common.profiles import Band, Channel, Limit
from stethos_common.units import UNIT_SUFFIXES, UNITS, Quantity
from stethos_common.vocabulary import Fault
from stethos_diagnosis.checks import velocity as default_velocity
from stethos_diagnosis.checks.rule import UNPROVEN, Learned
from stethos_diagnosis.checks.velocity import INDICATOR, VELOCITY, velocity_of, why_band_is_short
from stethos_diagnosis.machine.grades import Grades
from stethos_diagnosis.results import CheckResult, Subject

SOURCE = "your limit"
# An upper limit on one of these indicators takes the place of that check.
REPLACED_CHECKS = {
    INDICATOR: VELOCITY.name,
    "negative_sequence_pct": "winding",
    "rotor_sideband_pct": "rotor_bar",
}
_LEVELS = (INDICATOR, "rms", "peak")


class _Target(NamedTuple):
    """What a limit is on, in one channel."""

    row: int
    indicator: str
    unit: str | None


class _LimitPlan(NamedTuple):
    """How a sensor's limits apply to a set of channels. It holds from window to window."""

    targets: tuple[tuple[Limit, tuple[_Target, ...]], ...]
    upper: dict[str, dict[str, Grades]]
    """By channel and indicator."""
    replaced: frozenset[tuple[str, str | None]]


def subject_of(limit: Limit, *, vouches: bool = False) -> Subject:
    return Subject(f"limit:{limit.of}", f"Your limit on {limit.of} was", vouches)


def held_against(
    limit: Limit, value: float, unit: str | None, channel: Channel, *, vouches: bool
) -> CheckResult:
    """With limits on both sides, the check shows the nearer."""
    is_lower = not limit.above or (
        bool(limit.below) and value - limit.below[0][1] < limit.above[0][1] - value
    )
    grades = Grades(limit.below if is_lower else limit.above, unit, SOURCE, is_lower)
    subject = subject_of(limit, vouches=vouches)
    if not (reached := grades.reached(value)):
        return subject.passed(channel.name, value, grades.threshold)
    severity, step = reached
    what = (
        limit.of
        if channel.name in (limit.of, limit.of.rpartition("/")[0])
        else f"{limit.of} on {channel.name}"
    )
    suffix, side = f" {unit}" if unit else "", "under" if grades.is_lower else "over"
    found = Finding(
        fault=Fault.OVER_LIMIT,
        severity=severity,
        confidence=UNPROVEN,
        channel=channel.name,
        evidence=f"{what} is {value:.4g}{suffix}, {side} your {severity} limit of {step:g}{suffix}",
        part=channel.part,
    )
    return subject.failed(channel.name, value, grades.threshold, [found])


def check(features: Features, learned: Learned) -> Iterator[CheckResult]:
    for limit, targets in _plan(features).targets:
        results = []
        for row, indicator, unit in targets:
            channel = features.channels[row]
            if (value := _value(channel, indicator)) is not None:
                is_level = bool(limit.above) and indicator in _LEVELS
                result = held_against(limit, value, unit, channel.channel, vouches=is_level)
                velocity = velocity_of(channel) if indicator == INDICATOR and not result.findings else None
                if velocity and (reason := why_band_is_short(velocity, features)):
                    result = subject_of(limit).not_checked(reason, channel.channel.name)
                results.append(result)
        yield from results or [subject_of(limit).not_checked(_why_absent(limit, features))]


def failed_at_rest(features: Features) -> list[CheckResult]:
    """The upper limits that fail though the stated speed is zero, as it is when a tachometer dies."""
    upper = tuple(replace(each, below=()) for each in features.profile.limits if each.above)
    features = replace(features, profile=replace(features.profile, limits=upper))
    replaced = replaced_checks(features)
    results = (*default_velocity.check(features, {}), *check(features, {}))
    return [
        each for each in results if each.findings and (each.check.check, each.check.channel) not in replaced
    ]


def upper_limits(channel: ChannelFeatures, features: Features) -> dict[str, Grades]:
    """By indicator, those on this channel. The RMS of a channel in velocity counts as its velocity too."""
    return _plan(features).upper[channel.channel.name]


def replaced_checks(features: Features) -> frozenset[tuple[str, str | None]]:
    """The names and channels of the default checks that the user's limits cover."""
    return _plan(features).replaced


def _plan(features: Features) -> _LimitPlan:
    profile = features.profile
    return _planned(profile.limits, profile.bands, tuple([each.channel for each in features.channels]))


@functools.lru_cache(maxsize=4096)
def _planned(limits: tuple[Limit, ...], bands: tuple[Band, ...], channels: tuple[Channel, ...]) -> _LimitPlan:
    rows = {channel.name: row for row, channel in enumerate(channels)}
    by_name = {band.name: band for band in bands}
    targets = tuple((limit, tuple(_targets(limit, channels, rows, by_name))) for limit in limits)
    upper: dict[str, dict[str, Grades]] = {name: {} for name in rows}
    for limit, own in targets:
        for row, indicator, unit in own if limit.above else ():
            found, channel_unit = upper[channels[row].name], UNITS[channels[row].unit]
            found[indicator] = Grades(limit.above, unit, SOURCE)
            if indicator == "rms" and channel_unit.quantity is Quantity.VELOCITY:
                steps = tuple((severity, step * channel_unit.to_base) for severity, step in limit.above)
                found[INDICATOR] = Grades(steps, "mm/s", SOURCE)
    replaced = frozenset(
        (REPLACED_CHECKS[indicator], name)
        for name in upper
        for indicator in upper[name].keys() & REPLACED_CHECKS
    )
    return _LimitPlan(targets, upper, replaced)


def _targets(
    limit: Limit, channels: tuple[Channel, ...], rows: dict[str, int], bands: dict[str, Band]
) -> Iterator[_Target]:
    """A channel's own name stands for its RMS."""
    owner, _, indicator = (limit.of, "", "rms") if limit.of in rows else limit.of.rpartition("/")
    if indicator == VELOCITY.name and indicator not in bands:
        indicator = INDICATOR
    for row, channel in enumerate(channels):
        if owner in ("", channel.name):
            yield _Target(row, indicator, _unit(indicator, channel, bands.get(indicator)))


def _value(channel: ChannelFeatures, indicator: str) -> float | None:
    if indicator == INDICATOR and (velocity := velocity_of(channel)):
        return velocity.rms_mm_s
    return channel.indicators.get(indicator)


def _unit(indicator: str, channel: Channel, band: Band | None) -> str | None:
    if indicator in ("rms", "peak"):
        return channel.unit
    if band:
        return band.unit or channel.unit
    return next((unit for suffix, unit in UNIT_SUFFIXES.items() if indicator.endswith(suffix)), None)


def _why_absent(limit: Limit, features: Features) -> str:
    owner, _, indicator = limit.of.rpartition("/")
    if any(problem.channel in (limit.of, owner) for problem in features.sensor_problems):
        return "its channel's signal cannot be trusted"
    if band := next((each for each in features.profile.bands if each.name == indicator), None):
        if band.orders and not features.stated_rpm:
            return "give the speed, since the band is in orders"
        return "the band is beyond what the channel's unit, sample rate or window shows"
    return "no channel, indicator or band of that name was measured"
