"""Overall vibration from a route: a baseline from a handful of readings, and a time to the limit."""

import functools
import math
import re
import statistics
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Finding, TimeToLimit
from stethos_common.checks import Outcome
from stethos_common.clock import HOUR_US
from stethos_common.profiles import Channel, Profile
from stethos_common.stages import AssetState
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import Severity
from stethos_diagnosis.baselines.norms import MAD_TO_SIGMA
from stethos_diagnosis.baselines.prognosis import LIMIT_DB
from stethos_diagnosis.baselines.standing import FASTER_EXPONENT, SLOWER_EXPONENT
from stethos_diagnosis.baselines.visits import (
    FIRST_VISITS,
    MOST_TRENDED,
    SPARSE_US,
    SURE,
    Visit,
    between_rounds_s,
    time_to_limit,
)
from stethos_diagnosis.machine.zones import LEAST_RISE_MM_S
from stethos_diagnosis.results import BASELINE, CheckResult, Threshold
from stethos_diagnosis.telemetry.channels import STILL_SHARE, RowComparison
from stethos_diagnosis.telemetry.fixed_limits import STANDS_FOR_INTERVALS, upper_grades
from stethos_diagnosis.telemetry.gauges import VelocityGauge, gauge_of
from stethos_diagnosis.telemetry.roles import tells_of_vibration
from stethos_diagnosis.telemetry.ticks import Tick
from stethos_diagnosis.verdict import anomaly
from stethos_files.spectrum_scales import tells_of_envelope

# Analysts count 4 dB in velocity. Acceleration and envelopes vary more with how the probe is held.
VELOCITY_GROWTH, OTHER_GROWTH = 1.6, 2.0
# A point that scatters needs this many of its spreads, up to this growth.
LEAST_SPREADS, MOST_GROWTH = 3.0, 2.5
GROWTH_SOURCE = "growth that hand-held readings do not scatter by"
# One reading may be a slipped probe, so it takes two in a row, or one this many times over its limit.
FAR_OVER = 2.0
# A change that stands holds until the level is back under this share of the limit.
RELEASE_SHARE = 0.85
# A point may be read again on the spot. A channel that sends more often than this is a stream.
MOST_PER_VISIT = 3
FEW_READINGS = f"it needs {FIRST_VISITS} readings to learn from, or a limit of your own"
STANDS_STILL = "it reads far less than usual, as when the machine stands still"


class _Overall(Struct, frozen=True, array_like=True):
    unit: str
    healthy: tuple[tuple[int, float, float | None], ...] = ()
    """The first readings, each with its time and speed. `FIRST_VISITS` of them are the baseline."""
    visits: tuple[Visit, ...] = ()
    repeats: int = 0
    """Readings since the last visit began."""
    rpm: float | None = None
    over: int = 0
    """How many visits in a row, up to the one before the last, were over the limit."""

    @property
    def is_learned(self) -> bool:
        return len(self.healthy) >= FIRST_VISITS

    def taught(self, time_us: int, value: float, rpm: float | None) -> "_Overall":
        if self.is_learned or value <= 0 or any(abs(time_us - each[0]) < SPARSE_US for each in self.healthy):
            return self
        readings = (*self.healthy, (time_us, value, rpm))
        running = STILL_SHARE * statistics.median_high(each[1] for each in readings)
        return replace(self, healthy=tuple(each for each in readings if each[1] >= running))

    def usual(self, rpm: float | None) -> float:
        return statistics.median(value * _speed_gain(own, rpm) for _, value, own in self.healthy)

    def spread(self) -> float:
        """Of the logarithms, with what the speed explains taken out."""
        logs = [math.log(value * _speed_gain(own, self.healthy[0][2])) for _, value, own in self.healthy]
        return MAD_TO_SIGMA * statistics.median(abs(each - statistics.median(logs)) for each in logs)


class _OverallsState(Struct, frozen=True, array_like=True):
    by_channel: dict[str, _Overall] = {}


def _speed_gain(learned_rpm: float | None, rpm: float | None) -> float:
    """The most by which a sound machine's level changes from one speed to another."""
    ratio = rpm / learned_rpm if rpm and learned_rpm else 1.0
    return ratio ** (FASTER_EXPONENT if ratio > 1 else SLOWER_EXPONENT)


def _is_envelope(channel: Channel) -> bool:
    # `env` alone also stands for the environment.
    return tells_of_envelope(channel.unit) or bool(
        re.search(r"envelop|demod|peak.?vue|(?<![a-z])(gse|hfd)(?![a-z])|_ge$", channel.name.casefold())
    )


@functools.lru_cache(maxsize=4096)
def _is_overall(channel: Channel) -> bool:
    """Decibels are no amplitude, so their ratio means nothing."""
    is_vibration = tells_of_vibration(channel) or (not channel.role and _is_envelope(channel))
    return is_vibration and "db" not in channel.unit.casefold()


class Overalls:
    """One message's view of a sensor's overall values. A reading stands until its channel's next."""

    def __init__(
        self, state: AssetState, sensor: str, channels: tuple[Channel, ...], profile: Profile, *, afresh: bool
    ) -> None:
        self._state, self._key, self._profile = state, f"overalls/{sensor}", profile
        self._channels = {place: each for place, each in enumerate(channels) if _is_overall(each)}
        stored = state.get(self._key, _OverallsState)
        self._stored = stored.by_channel if stored else {}
        self._known = {
            each.name: known
            for each in self._channels.values()
            if not afresh and (known := self._stored.get(each.name)) and known.unit == each.unit
        }
        self._times: dict[str, TimeToLimit | None] = {}

    def save(self) -> None:
        if self._known != self._stored:
            self._state.put(self._key, _OverallsState(self._known))

    @property
    def has_learned(self) -> bool:
        return any(each.is_learned for each in self._known.values())

    def learn_reference(self, tick: Tick) -> None:
        for place, channel in self._channels.items():
            if not math.isnan(value := float(tick.values[place])):
                known = self._known.get(channel.name) or _Overall(channel.unit)
                self._known[channel.name] = known.taught(tick.time_us, value, tick.context.rpm)

    def is_seldom(self, name: str) -> bool:
        known = self._known.get(name)
        return known is not None and len(known.visits) > 1

    def between_rounds_s(self) -> float:
        """That of the channel that is read most often."""
        rounds_us = ([visit.time_us for visit in each.visits] for each in self._known.values())
        return min(map(between_rounds_s, rounds_us), default=0.0)

    def compare(self, tick: Tick, past_limits: Collection[str | None], *, may_teach: bool) -> RowComparison:
        """A late reading is judged on its own, and can only help to make a first baseline."""
        results = []
        for place, channel in self._channels.items():
            value, known = float(tick.values[place]), self._known.get(channel.name)
            is_new = not math.isnan(value)
            if is_new:
                known = known or _Overall(channel.unit)
                judged = known if tick.late else self._visited(known, channel, tick, value)
                is_sound = may_teach and channel.name not in past_limits and judged.repeats <= MOST_PER_VISIT
                known = judged.taught(tick.time_us, value, tick.context.rpm) if is_sound else judged
                self._known[channel.name] = known
                if tick.late:
                    known = replace(known, visits=(Visit(tick.time_us, value),), rpm=tick.context.rpm, over=0)
            if known and known.is_learned and known.visits and (is_new or _stands(known, tick)):
                results.append(_judged(known, channel, is_new=is_new))
        scores = [
            each.check.value / each.check.limit for each in results if each.check.value and each.check.limit
        ]
        return RowComparison(max(scores, default=None), tuple(results))

    def _visited(self, known: _Overall, channel: Channel, tick: Tick, value: float) -> _Overall:
        self._times.pop(channel.name, None)
        visits, rpm = known.visits, tick.context.rpm
        if visits and tick.time_us - visits[-1].time_us < SPARSE_US:
            if known.repeats >= MOST_PER_VISIT:
                return _Overall(
                    channel.unit, visits=(Visit(tick.time_us, value),), repeats=MOST_PER_VISIT + 1
                )
            visits = (*visits[:-1], Visit(visits[-1].time_us, value))
            return replace(known, visits=visits, repeats=known.repeats + 1, rpm=rpm)
        over = known.over
        if known.is_learned and visits and (result := _judged(known, channel, is_new=True)).check.value:
            over = over + 1 if result.check.outcome is Outcome.FAILED else 0
        visits = (*visits, Visit(tick.time_us, value))[-MOST_TRENDED:]
        return replace(known, visits=visits, repeats=0, rpm=rpm, over=over)

    def time_to_limit(self, tick: Tick) -> TimeToLimit | None:
        """The soonest of any channel, counted from its last reading."""
        times = []
        for channel in () if tick.late else self._channels.values():
            if self.is_seldom(channel.name) and _stands(known := self._known[channel.name], tick):
                if channel.name not in self._times:
                    self._times[channel.name] = self._time_of(known, channel)
                found = self._times[channel.name]
                if found and tick.time_us - known.visits[-1].time_us < found.high_hours * HOUR_US:
                    times.append(found)
        return min(times, key=lambda each: each.hours, default=None)

    def _time_of(self, known: _Overall, channel: Channel) -> TimeToLimit | None:
        grades, multiple = upper_grades(channel, self._profile), round(10 ** (LIMIT_DB / 20))
        if grades and (limit := grades.next_step(known.visits[-1].value)):
            return time_to_limit(known.visits, limit, f"{channel.name} at {limit:.3g} {channel.unit}".strip())
        if grades or not known.is_learned:
            return None
        limit = multiple * known.usual(known.rpm)
        return time_to_limit(known.visits, limit, f"{channel.name} at {multiple} × its baseline")


def _stands(known: _Overall, tick: Tick) -> bool:
    if tick.late:
        return False
    times_us = [each.time_us for each in known.visits[-2:]]
    return tick.time_us - times_us[-1] <= STANDS_FOR_INTERVALS * max(times_us[-1] - times_us[0], SPARSE_US)


def _judged(known: _Overall, channel: Channel, *, is_new: bool) -> CheckResult:
    value, usual, gauge = known.visits[-1].value, known.usual(known.rpm), gauge_of(channel)
    if value < STILL_SHARE * usual:
        return BASELINE.not_checked(STANDS_STILL, channel.name)
    limit = min(math.exp(LEAST_SPREADS * known.spread()), MOST_GROWTH)
    if isinstance(gauge, VelocityGauge) and gauge.to_mm_s_rms:
        limit = max(limit, VELOCITY_GROWTH, 1 + LEAST_RISE_MM_S / gauge.to_mm_s_rms / usual)
    else:
        limit = max(limit, OTHER_GROWTH)
    growth, limit = value / usual, round(RELEASE_SHARE * limit if known.over > 1 else limit, 2)
    threshold = Threshold(limit, "× baseline", GROWTH_SOURCE)
    if growth < limit:
        return BASELINE.passed(channel.name, growth, threshold)
    found = _finding(channel, value, usual, limit)
    if known.over or growth >= FAR_OVER * limit:
        return BASELINE.failed(channel.name, growth, threshold, [replace(found, confidence=SURE)])
    # The other channels' rows must not make one odd reading look like many.
    result = BASELINE.failed(channel.name, growth, threshold, [found])
    return result if is_new and not known.repeats else result._replace(findings=())


def _finding(channel: Channel, value: float, usual: float, limit: float) -> Finding:
    """How bad a velocity is, is for its limits to say. An envelope has none."""
    unit = f" {channel.unit}" if channel.unit else ""
    evidence = f"{channel.name} is {value:.3g}{unit}, {value / usual:.1f} × its usual {usual:.3g}{unit}"
    is_velocity = isinstance(gauge_of(channel), VelocityGauge)
    gravest = Severity.MODERATE if is_velocity else Severity.MAJOR
    found = anomaly(value / usual / limit, channel, evidence, gravest=gravest)
    if _is_envelope(channel):
        return replace(found, symptoms=(Symptom.HIGH_FREQUENCY_RISE,))
    return replace(found, symptoms=(Symptom.VELOCITY_HIGH,)) if is_velocity else found


def one_for_each_channel(overalls: RowComparison, others: list[RowComparison]) -> list[RowComparison]:
    """A channel that is read daily comes to have a range too. Of its two checks, a failed one counts."""
    if not overalls.results:
        return others
    failed = {
        each.check.channel for one in others for each in one.results if each.check.outcome is Outcome.FAILED
    }
    own = tuple(each for each in overalls.results if each.check.channel not in failed)
    taken = {(each.check.check, each.check.channel) for each in own}
    return [
        overalls._replace(results=own),
        *(
            one._replace(
                results=tuple(r for r in one.results if (r.check.check, r.check.channel) not in taken)
            )
            for one in others
        ),
    ]
