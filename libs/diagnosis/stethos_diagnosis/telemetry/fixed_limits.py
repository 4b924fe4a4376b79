"""Holds each reading against the user's limits and the defaults. These need no baseline."""

import functools
import math
from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.checks import Outcome
from stethos_common.clock import HOUR_US, to_iso
from stethos_common.profiles import Channel, Limit, Profile
from stethos_common.stages import AssetState
from stethos_common.units import Quantity
from stethos_common.vocabulary import Fault, Severity
from stethos_diagnosis.baselines.visits import SPARSE_US, SURE
from stethos_diagnosis.checks.rule import UNPROVEN
from stethos_diagnosis.checks.user_limits import SOURCE, held_against, subject_of
from stethos_diagnosis.checks.velocity import CYCLIC, INDICATOR, UNSTEADY, VELOCITY, velocity_over
from stethos_diagnosis.machine.grades import Grades
from stethos_diagnosis.machine.standstill import STILL_RMS
from stethos_diagnosis.machine.zones import velocity_limits
from stethos_diagnosis.results import CheckResult, Subject
from stethos_diagnosis.telemetry.gauges import TemperatureGauge, VelocityGauge, gauge_of
from stethos_diagnosis.telemetry.roles import ChannelRole, role_of, tells_of_vibration
from stethos_diagnosis.telemetry.ticks import Tick

TEMPERATURE = Subject("temperature", "Temperature was", vouches=True)
# A reading stands until the next, for this many of its channel's intervals and at least this long.
STANDS_FOR_INTERVALS, STANDS_FOR_US = 5, HOUR_US
READINGS_KEPT = 8
# No machine stays in one piece at this level, so such a channel tells how fast something travels.
FASTEST_VIBRATION_MM_S = 300.0
# So does one that runs backwards, by more than an input's offset. That is remembered for this many readings.
BACKWARDS, TRAVEL_REMEMBERED = -1.0, 100
# On a machine that works in cycles, a level is steady if its last readings lie within this ratio.
STEADY_RATIO = 1.5
NO_MOTION = "it reads next to nothing, so the machine is stopped or the sensor is dead"
NO_DEFAULT = "there is no default limit in its unit: send a velocity in mm/s or in/s, or set your own limit"
_OF_VELOCITY = (INDICATOR, VELOCITY.name)
NO_LEVEL = (
    "its readings are negative or too high for a vibration: if it is a speed of travel, declare role: speed"
)


class _RecentReadings(Struct, frozen=True, array_like=True):
    unit: str
    time_us: int
    interval_us: int | None
    values: tuple[float, ...]
    """Newest first."""
    at_rest: bool
    travels_for: int = 0
    """The readings for which it is still taken as a speed of travel."""


class _LastReadings(Struct, frozen=True, array_like=True):
    by_channel: dict[str, _RecentReadings] = {}


class _Watched(NamedTuple):
    place: int
    channel: Channel
    gauge: VelocityGauge | TemperatureGauge | None
    """None where it has no default, or the user's limit replaces that."""
    limits: tuple[Limit, ...]


class FixedLimits:
    def __init__(
        self, state: AssetState, sensor: str, channels: tuple[Channel, ...], profile: Profile, *, moves: bool
    ) -> None:
        """A machine that `moves` has a cycle counter or joints."""
        self._state, self._key = state, f"readings/{sensor}"
        self._velocity, self._moves = velocity_limits(profile), moves and not profile.duty
        self._watched, self._unlimited = [], {}
        numbers: defaultdict[str, list[int]] = defaultdict(list)
        for number, limit in enumerate(profile.limits):
            numbers[limit.of].append(number)
        for place, channel in enumerate(channels):
            own = sorted([number for name in _names_of(channel) for number in numbers.get(name, ())])
            limits = tuple([profile.limits[number] for number in own])
            gauge = None if any(each.above for each in limits) else gauge_of(channel)
            if limits or gauge:
                self._watched.append(_Watched(place, channel, gauge, limits))
            is_limited = gauge or any(each.above for each in limits)
            if self._velocity and not moves and not is_limited and tells_of_vibration(channel):
                self._unlimited[place] = VELOCITY.not_checked(NO_DEFAULT, channel.name)
        self._velocities = {each.name for each in channels if isinstance(gauge_of(each), VelocityGauge)}
        self._subjects = list(map(subject_of, profile.limits))
        self._places = {each.place for each in self._watched}

    def watches(self, place: int) -> bool:
        return place in self._places

    def forget(self) -> None:
        """The last readings are those of a machine that has been repaired or replaced."""
        self._state.put(self._key, None)

    def check(self, tick: Tick, *, at_rest: bool) -> list[CheckResult]:
        """A late row is judged on its own, and changes nothing."""
        stored = self._state.get(self._key, _LastReadings) or _LastReadings()
        last: dict[str, _RecentReadings] = {}
        results: list[CheckResult] = []
        for watched in self._watched:
            before = stored.by_channel.get(watched.channel.name)
            if readings := (_alone if tick.late else _after)(before, watched, tick, at_rest):
                last[watched.channel.name] = readings
                results += self._check_channel(watched, readings, tick)
        if last and not tick.late:
            self._state.put(self._key, _LastReadings(last))
        if self._unlimited and self._velocities.isdisjoint([*last, *stored.by_channel]):
            results += [each for place, each in self._unlimited.items() if not math.isnan(tick.values[place])]
        if tick.late:
            return results
        placed = {each.check.check for each in results}
        unplaced = (subject for subject in self._subjects if subject.name not in placed)
        return results + [each.not_checked("no channel of that name has sent a value") for each in unplaced]

    def _check_channel(self, watched: _Watched, readings: _RecentReadings, tick: Tick) -> list[CheckResult]:
        if not readings.values:
            return _unread(watched, "it has no valid reading")
        age_us = tick.time_us - readings.time_us
        if readings.interval_us and age_us > max(STANDS_FOR_INTERVALS * readings.interval_us, STANDS_FOR_US):
            return _unread(watched, f"it has sent nothing since {to_iso(readings.time_us)}")
        results = self._judge(watched, readings, readings.values[0])
        for index, result in enumerate(results):
            if not result.findings:
                continue
            if _is_enough(readings, result.findings[0]):
                results[index] = result._replace(findings=(replace(result.findings[0], confidence=SURE),))
            elif math.isnan(tick.values[watched.place]) and not self._failed_before(watched, readings, index):
                # The other channels' rows must not make one odd reading look like many.
                results[index] = result._replace(findings=())
        return results

    def _failed_before(self, watched: _Watched, readings: _RecentReadings, index: int) -> bool:
        before = readings.values[1:2]
        return any(
            self._judge(watched, readings, each)[index].check.outcome is Outcome.FAILED for each in before
        )

    def _judge(self, watched: _Watched, readings: _RecentReadings, value: float) -> list[CheckResult]:
        channel, gauge = watched.channel, watched.gauge
        results = [_users(limit, value, channel, at_rest=readings.at_rest) for limit in watched.limits]
        if isinstance(gauge, VelocityGauge):
            results.append(self._default_velocity(gauge, value, readings, channel))
        elif gauge:
            results.append(_default_temperature(gauge, value, channel))
        return results

    def _default_velocity(
        self, gauge: VelocityGauge, value: float, readings: _RecentReadings, channel: Channel
    ) -> CheckResult:
        grades, name, factor = self._velocity, channel.name, gauge.to_mm_s_rms
        if grades is None:
            return VELOCITY.not_checked(CYCLIC, name)
        if factor is None:
            return VELOCITY.not_checked("give its unit, such as mm/s", name)
        rms_mm_s, recent = factor * value, readings.values
        if value <= BACKWARDS or (readings.travels_for and not channel.role):
            return VELOCITY.not_checked(NO_LEVEL, name)
        too_fast = [factor * each > FASTEST_VIBRATION_MM_S for each in recent]
        if not channel.role and (too_fast[0] or sum(too_fast) > 1):
            return VELOCITY.not_checked(NO_LEVEL, name, rms_mm_s, grades.threshold)
        if rms_mm_s < STILL_RMS[Quantity.VELOCITY]:
            return VELOCITY.not_checked(NO_MOTION, name)
        if rms_mm_s < grades.start:
            return VELOCITY.passed(name, rms_mm_s, grades.threshold)
        if self._moves and (len(recent) < READINGS_KEPT or max(recent) > STEADY_RATIO * min(recent)):
            return VELOCITY.not_checked(UNSTEADY, name, rms_mm_s, grades.threshold)
        return velocity_over(grades, rms_mm_s, channel)


def _after(
    before: _RecentReadings | None, watched: _Watched, tick: Tick, at_rest: bool
) -> _RecentReadings | None:
    unit, value = watched.channel.unit, float(tick.values[watched.place])
    if before and (watched.place in tick.impossible or before.unit != unit):
        before = replace(before, unit=unit, values=())
    if math.isnan(value):
        return before
    if before is None:
        return _RecentReadings(unit, tick.time_us, None, (value,), at_rest)
    values = (value, *before.values)[:READINGS_KEPT]
    # A code for "no value" may be negative too, but is always the same.
    reverses = value <= BACKWARDS and len(set(values[:2])) == 2 and values[1] <= BACKWARDS
    travels_for = TRAVEL_REMEMBERED if reverses else max(before.travels_for - 1, 0)
    return _RecentReadings(unit, tick.time_us, tick.time_us - before.time_us, values, at_rest, travels_for)


def _alone(
    newest: _RecentReadings | None, watched: _Watched, tick: Tick, at_rest: bool
) -> _RecentReadings | None:
    """A late reading, with what is known of its channel's rhythm."""
    if (readings := _after(None, watched, tick, at_rest)) is None or newest is None:
        return readings
    interval_us = newest.interval_us or abs(newest.time_us - tick.time_us)
    return replace(readings, interval_us=interval_us, travels_for=newest.travels_for)


def upper_grades(channel: Channel, profile: Profile) -> Grades | None:
    """The user's upper limit on a channel, or else the default on its velocity, in the channel's unit."""
    gauge = gauge_of(channel)
    to_mm_s = gauge.to_mm_s_rms if isinstance(gauge, VelocityGauge) else None
    grades = velocity_limits(profile) if to_mm_s else None
    for limit in (each for each in profile.limits if each.above and each.of in _names_of(channel)):
        grades = Grades(limit.above, channel.unit, SOURCE)
        if limit.of == channel.name or not limit.of.endswith(_OF_VELOCITY):
            return grades
    if not (grades and to_mm_s):
        return None
    return Grades(
        tuple((severity, step / to_mm_s) for severity, step in grades.steps), channel.unit, grades.source
    )


@functools.lru_cache(maxsize=4096)
def _names_of(channel: Channel) -> frozenset[str]:
    """What a limit on this channel may be `of`."""
    names, gauge = [channel.name, f"{channel.name}/value"], gauge_of(channel)
    if isinstance(gauge, VelocityGauge) and gauge.to_mm_s_rms is not None:
        names += [*_OF_VELOCITY, *(f"{channel.name}/{each}" for each in _OF_VELOCITY)]
    return frozenset(names)


def _users(limit: Limit, value: float, channel: Channel, *, at_rest: bool) -> CheckResult:
    if at_rest and not limit.above:
        return subject_of(limit).not_checked("its last reading is from a stop", channel.name)
    unit, is_of_velocity = channel.unit or None, limit.of != channel.name and limit.of.endswith(_OF_VELOCITY)
    if is_of_velocity and isinstance(gauge := gauge_of(channel), VelocityGauge):
        value, unit = value * (gauge.to_mm_s_rms or 1.0), "mm/s"
    # Running hours or the weather within their limits say nothing of the machine.
    vouches = role_of(channel) not in (ChannelRole.COMMANDED, ChannelRole.AMBIENT)
    return held_against(replace(limit, below=()) if at_rest else limit, value, unit, channel, vouches=vouches)


def _default_temperature(gauge: TemperatureGauge, value: float, channel: Channel) -> CheckResult:
    grades = gauge.grades
    if not gauge.has_unit:
        return TEMPERATURE.not_checked("give its unit: °C, °F or K", channel.name)
    if not (reached := grades.reached(value)):
        return TEMPERATURE.passed(channel.name, value, grades.threshold)
    severity, step = reached
    found = Finding(
        fault=Fault.OVER_LIMIT,
        severity=severity,
        confidence=UNPROVEN,
        channel=channel.name,
        evidence=f"{channel.name} is {value:.4g} {grades.unit}, over the {severity} temperature limit of "
        f"{step:g} {grades.unit} ({grades.source})",
        part=channel.part,
    )
    return TEMPERATURE.failed(channel.name, value, grades.threshold, [found])


def _is_enough(readings: _RecentReadings, finding: Finding) -> bool:
    """A channel's first reading may be its only one for weeks, so a grave one counts too."""
    if readings.interval_us is None:
        return finding.severity.rank >= Severity.MAJOR.rank
    return readings.interval_us >= SPARSE_US


def _unread(watched: _Watched, reason: str) -> list[CheckResult]:
    subjects = [subject_of(limit) for limit in watched.limits]
    if watched.gauge:
        subjects.append(VELOCITY if isinstance(watched.gauge, VelocityGauge) else TEMPERATURE)
    return [subject.not_checked(reason, watched.channel.name) for subject in subjects]
