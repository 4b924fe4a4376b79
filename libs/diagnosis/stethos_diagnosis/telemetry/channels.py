"""Compares each plain channel of a telemetry sensor with its healthy range, and learns that range."""

import functools
import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Finding, SensorProblem
from stethos_common.clock import HOUR_US
from stethos_common.profiles import Channel
from stethos_common.stages import AssetState
from stethos_common.vocabulary import Severity
from stethos_diagnosis.checks.thresholds import BASELINE_SCORE
from stethos_diagnosis.machine.zones import LEAST_RISE_MM_S
from stethos_diagnosis.results import BASELINE, SIGNAL, CheckResult
from stethos_diagnosis.telemetry import ranges
from stethos_diagnosis.telemetry.gauges import VelocityGauge, gauge_of
from stethos_diagnosis.telemetry.ranges import HIGH, JITTERS, LOW, USUAL, WARM_UP, Ranges, Recent, widened
from stethos_diagnosis.telemetry.roles import ChannelRole, Roles
from stethos_diagnosis.verdict import anomaly

# Margins beyond the range add up, row by row, and make a finding at this sum: a large step in a few rows,
# a marginal one in half a minute. The sum drains once the channel is back inside this share of a margin.
RAISED_AT = 30.0
RELEASE_MARGINS = 0.5
DRAINED_PER_ROW = 1.5
# A mean this far out, while the middle reading is in its range, is the work of a few wild readings.
GLITCH_MARGINS = 2.0
# A drive that draws under this share of its usual current or power is off.
OFF_SHARE = 0.05
# Where no current is sent, vibration tells: 15 dB under its usual level, as for waveforms.
STILL_SHARE = 0.18
# Late rows are smoothed together while they follow each other this closely.
LATE_RUN_US = HOUR_US


class _Values(Struct, frozen=True, array_like=True):
    first_us: int
    values: np.ndarray


class _ChannelSamples(Struct, frozen=True, array_like=True):
    by_channel: dict[int, _Values] = {}
    """The channels that are still learning."""
    finished: frozenset[int] = frozenset()
    from_late: frozenset[int] = frozenset()
    """Those whose first range comes from late rows, which may then go on to finish it."""


class _RangeState(Struct, frozen=True, array_like=True):
    time_us: int
    recent: Recent
    excess: float = 0.0
    raised: Finding | None = None


class _Restarts(Struct, frozen=True, array_like=True):
    by_place: dict[int, int] = {}


class RowComparison(NamedTuple):
    score: float | None = None
    """None where nothing could be compared."""
    results: tuple[CheckResult, ...] = ()
    problems: tuple[SensorProblem, ...] = ()


class Channels:
    """The plain channels of one sensor in one regime."""

    def __init__(self, state: AssetState, key: str, channels: tuple[Channel, ...], roles: Roles) -> None:
        self._state, self._key, self._channels, self._roles = state, key, channels, roles
        self._state_key, self._samples_key = f"{key}/watch", f"{key}/lessons"
        joints = {joint.effort for joint in roles.joints}
        self._plain = [index for index in range(len(channels)) if index not in joints]
        self._temperatures = [index for index in self._plain if roles.each[index] is ChannelRole.TEMPERATURE]
        self._least_margins = _least_margins(channels)

    @property
    def limits(self) -> np.ndarray:
        stored = self._state.get(self._key, Ranges) or ranges.no_ranges(len(self._channels))
        return widened(stored.limits, len(self._channels))

    def restart(self, restarts: dict[int, int]) -> None:
        """Forgets the channels that have taken another unit since this regime last ran."""
        key = f"{self._key}/restarts"
        done = (self._state.get(key, _Restarts) or _Restarts()).by_place
        if done == restarts:
            return
        places = [place for place, count in restarts.items() if done.get(place) != count]
        limits, samples = self.limits.copy(), self._samples()
        limits[:, places] = math.nan
        self._state.put(self._key, Ranges(limits))
        self._state.put(self._samples_key, _without(samples, places))
        if live := self._state.get(self._state_key, _RangeState):
            values = widened(live.recent.values, len(self._channels)).copy()
            values[:, places] = math.nan
            self._state.put(self._state_key, replace(live, recent=replace(live.recent, values=values)))
        self._state.put(f"{self._state_key}/late", None)
        self._state.put(key, _Restarts(restarts))

    def is_off(self, row: np.ndarray) -> bool:
        efforts = self._roles.efforts
        signs, share = (efforts, OFF_SHARE) if efforts else (self._roles.vibrations, STILL_SHARE)
        if not signs:
            return False
        values, usuals = row.tolist(), self.limits[USUAL].tolist()
        levels = [(abs(values[index]), abs(usuals[index])) for index in signs]
        known = [now == 0 or now < share * usual for now, usual in levels if not math.isnan(now)]
        return bool(known) and all(known)

    def was_off(self, row: np.ndarray) -> bool:
        """Whether what was learned so far is the machine at rest."""
        if not self._roles.efforts:
            return False
        samples, limits, has_any = self._samples(), self.limits, False
        for index in self._roles.efforts:
            learning = samples.by_channel.get(index)
            if learning:
                most = np.abs(learning.values).max()
            else:
                most = max(abs(limits[LOW, index]), abs(limits[HIGH, index]))
            if not math.isnan(most + row[index]):
                if most >= OFF_SHARE * abs(row[index]):
                    return False
                has_any = True
        return has_any

    def compare_late(
        self, row: np.ndarray, time_us: int, hottest: np.ndarray, past_limits: Collection[str | None]
    ) -> RowComparison:
        """Among the late rows before it, or else on its own. It changes no range."""
        key = f"{self._state_key}/late"
        before = self._state.get(key, _RangeState)
        if before is None or not 0 <= time_us - before.time_us <= LATE_RUN_US:
            before = _RangeState(time_us, ranges.NO_RECENT)
        # What an earlier backlog showed must not speak through a row that is back in its range.
        is_inside = ~(ranges.beyond(self.limits, row, self._least_margins) > 0)
        smoothed, after, _ = self._smoothed(
            before, row, time_us, hottest, np.flatnonzero(np.isnan(row)).tolist(), past_limits
        )
        self._state.put(key, after)
        names = [channel.name for channel in self._channels]
        if after.raised and not is_inside[names.index(after.raised.channel or "")]:
            return smoothed
        cooled = np.where(row <= hottest, np.fmin(row, self.limits[HIGH]), row)
        return self._single(cooled, past_limits)._replace(problems=smoothed.problems)

    def learn_late(self, row: np.ndarray, time_us: int, past_limits: Collection[str | None]) -> None:
        """For the channels that have no range yet."""
        samples = self._samples()
        first = np.flatnonzero(np.isnan(self.limits[USUAL]) & ~np.isnan(row)).tolist()
        if new := [place for place in first if place not in samples.from_late | samples.finished]:
            # The few live values so far may show the very change that the history was loaded to reveal.
            samples = replace(_without(samples, new), from_late=samples.from_late.union(new))
            self._state.put(self._samples_key, samples)
        fit = [
            place in samples.from_late and channel.name not in past_limits
            for place, channel in enumerate(self._channels)
        ]
        self._learn(np.where(fit, row, math.nan), time_us)

    def _single(self, row: np.ndarray, past_limits: Collection[str | None]) -> RowComparison:
        limits = self.limits
        margins = ranges.beyond(limits, row, self._least_margins, single_row=True)
        if np.isnan(margins).all():
            return RowComparison()
        index = self._lead(margins, past_limits)
        score = self._score(index, margins[index])
        found = self._finding(index, row[index], limits, score) if score >= 1 else None
        return RowComparison(score, self._results(margins, found))

    def learning(self, row: np.ndarray) -> list[str]:
        """The channels that have sent a value and will have a range, but have none yet."""
        samples = self._samples()
        if len(samples.finished) >= len(self._plain):
            return []
        usual = self.limits[USUAL].tolist()
        return [
            self._channels[index].name
            for index in self._plain
            if ranges.is_judged(self._roles.each[index]) and math.isnan(usual[index])
            if index not in samples.finished and not _has_enough(samples.by_channel.get(index))
            if index in samples.by_channel or not math.isnan(row[index])
        ]

    def compare(
        self,
        row: np.ndarray,
        time_us: int,
        hottest: np.ndarray,
        *,
        trusted: bool,
        past_limits: Collection[str | None],
        unseen: list[int],
    ) -> RowComparison:
        """`hottest` holds the highest healthy temperatures of any regime, since heat outlasts a change.

        The channels that are `past_limits` are not learned from, and what the `unseen` last read has lapsed.
        """
        before = self._state.get(self._state_key, _RangeState) or _RangeState(time_us, ranges.NO_RECENT)
        comparison, after, inside = self._smoothed(before, row, time_us, hottest, unseen, past_limits)
        if inside is not None:
            elapsed_us = max(time_us - before.time_us, 0)
            self._state.put(
                self._key, ranges.creep(self.limits, inside, elapsed_us, drifting=not after.raised)
            )
        self._state.put(self._state_key, after)
        if trusted and not after.raised and not after.excess:
            if past_limits:
                row = np.where([channel.name in past_limits for channel in self._channels], math.nan, row)
            self._learn(row, time_us)
        return comparison

    def _smoothed(
        self,
        before: _RangeState,
        row: np.ndarray,
        time_us: int,
        hottest: np.ndarray,
        unseen: list[int],
        past_limits: Collection[str | None] = (),
    ) -> tuple[RowComparison, _RangeState, np.ndarray | None]:
        """Also gives the levels that the ranges may creep towards, if they are to."""
        recent = ranges.remember(before.recent, row)
        limits = self.limits
        levels = ranges.smoothed(recent.values)
        repeating = (
            place for place, count in enumerate(recent.repeats.tolist()) if count >= ranges.STUCK_ROWS
        )
        stuck = [place for place in repeating if limits[JITTERS, place] == 1 and place not in unseen]
        margins = ranges.beyond(limits, levels, self._least_margins)
        if (margins >= GLITCH_MARGINS).any():
            # A few wild readings move a mean, but not the middle one.
            middles = ranges.beyond(
                limits, np.sort(recent.values, axis=0)[ranges.SMOOTHED_ROWS // 2], self._least_margins
            )
            margins = np.where((margins >= GLITCH_MARGINS) & (middles < RELEASE_MARGINS), middles, margins)
        margins = np.where(levels <= hottest, 0 * margins, margins)
        if stuck or unseen:
            margins[stuck + unseen] = math.nan
        index = self._lead(margins, past_limits)
        most = float(margins[index])
        score = raised = inside = None
        excess = before.excess
        if not math.isnan(most):
            score = self._score(index, most)
            over = most >= (RELEASE_MARGINS if before.raised else 1)
            excess = min(excess + most, RAISED_AT) if over else max(excess - DRAINED_PER_ROW, 0)
            if over and (before.raised or excess >= RAISED_AT):
                raised = self._finding(index, levels[index], limits, score)
            elif excess:
                raised = before.raised
            if most > 0 or (limits[WARM_UP] > 0).any():
                inside = np.where(margins < 1, levels, math.nan)
        problems = tuple(self._stuck(index, recent) for index in stuck)
        blind = (SIGNAL.not_checked("its value is stuck", problem.channel) for problem in problems)
        comparison = RowComparison(score, (*self._results(margins, raised), *blind), problems)
        return comparison, _RangeState(time_us, recent, excess, raised), inside

    def _lead(self, margins: np.ndarray, past_limits: Collection[str | None]) -> int:
        """The channel that is furthest out. One that its limit already reports hides no clear change."""
        known = np.fmax(margins, -1)
        if past_limits:
            others = np.where([channel.name in past_limits for channel in self._channels], -1, known)
            known = others if others.max() >= GLITCH_MARGINS else known
        return int(known.argmax())

    def learn_reference(self, rows: np.ndarray, span_us: int) -> bool:
        """From healthy rows, shape (rows, channels). False if they are too few."""
        limits = self.limits.copy()
        for index in self._plain:
            values = rows[:, index][~np.isnan(rows[:, index])]
            if len(values) >= ranges.FEWEST_REFERENCE_VALUES:
                limits[:, index] = self._limits(index, values, span_us, provisional=False)
        if np.isnan(limits).all():
            return False
        self._state.put(self._key, Ranges(limits))
        self._state.put(self._samples_key, _ChannelSamples(finished=frozenset(self._plain)))
        return True

    def _samples(self) -> _ChannelSamples:
        """A temperature with no range is learned anew: it may have been taken for a set point, or read 0."""
        samples = self._state.get(self._samples_key, _ChannelSamples) or _ChannelSamples()
        if not (samples.finished and self._temperatures):
            return samples
        usual = self.limits[USUAL].tolist()
        unlearned = {index for index in self._temperatures if math.isnan(usual[index])}
        return replace(samples, finished=samples.finished - unlearned) if unlearned else samples

    def _learn(self, row: np.ndarray, time_us: int) -> None:
        samples = self._samples()
        if len(samples.finished) >= len(self._plain):
            return
        learning = [
            index for index in self._plain if index not in samples.finished and not math.isnan(row[index])
        ]
        by_channel, finished = dict(samples.by_channel), set(samples.finished)
        for index in learning:
            before = by_channel.get(index) or _Values(time_us, np.empty(0))
            values = np.concatenate((before.values, row[index : index + 1]))
            by_channel[index] = _Values(before.first_us, values)
            if len(values) % ranges.FIRST_VALUES == 0:
                limits = self.limits.copy()
                limits[:, index] = self._limits(
                    index, values, abs(time_us - before.first_us), provisional=True
                )
                self._state.put(self._key, Ranges(limits))
            if len(values) == ranges.ALL_VALUES:
                del by_channel[index]
                finished.add(index)
        if learning:
            self._state.put(
                self._samples_key, _ChannelSamples(by_channel, frozenset(finished), samples.from_late)
            )

    def _limits(self, index: int, values: np.ndarray, span_us: int, *, provisional: bool) -> np.ndarray:
        return ranges.limits_from(
            values, span_us, self._channels[index], self._roles.each[index], provisional=provisional
        )

    def _score(self, index: int, margins: float) -> float:
        # Other margins are a few per cent of the level, and several of them are not yet a severe change.
        return float(margins) if self._roles.each[index] is ChannelRole.TEMPERATURE else math.sqrt(margins)

    def _results(self, margins: np.ndarray, raised: Finding | None) -> tuple[CheckResult, ...]:
        results = []
        for index, margin in enumerate(margins.tolist()):
            name = self._channels[index].name
            if not (margin or raised):
                results.append(_within_range(name))
                continue
            score = None if math.isnan(margin) else self._score(index, margin)
            if raised and raised.channel == name:
                results.append(BASELINE.failed(name, score, BASELINE_SCORE, [raised]))
            elif raised and margin >= 1:
                results.append(BASELINE.failed(name, score, BASELINE_SCORE, ()))
            elif score is not None:
                reason = "The change has not lasted long enough" if margin >= 1 else None
                results.append(BASELINE.passed(name, score, BASELINE_SCORE, reason))
        return tuple(results)

    def _finding(self, index: int, level: float, limits: np.ndarray, score: float) -> Finding:
        channel, usual = self._channels[index], limits[USUAL, index]
        unit = f" {channel.unit}" if channel.unit else ""
        if self._roles.each[index] is ChannelRole.TEMPERATURE:
            change = f"{level - limits[HIGH, index]:.0f} degrees over the highest temperature in its baseline"
        else:
            share = f"{abs(level / usual - 1):.0%} " if abs(usual) > limits[HIGH, index] - usual else ""
            change = f"{share}{'over' if level > usual else 'under'} its usual {usual:.4g}{unit}"
        # How bad a vibration is, is for its limits to say.
        is_vibration = self._roles.each[index] is ChannelRole.VIBRATION
        gravest = Severity.MAJOR if is_vibration else Severity.CRITICAL
        if self._least_margins[index]:
            gravest = Severity.MODERATE
        return anomaly(score, channel, f"{channel.name} is {level:.4g}{unit}, {change}", gravest=gravest)

    def _stuck(self, index: int, recent: Recent) -> SensorProblem:
        name = self._channels[index].name
        evidence = (
            f"{name} is stuck at {recent.values[0, index]:.6g}, though it used to change with every row"
        )
        return SensorProblem(problem="stuck", channel=name, evidence=evidence)


@functools.lru_cache(maxsize=4096)
def _within_range(channel: str) -> CheckResult:
    """Nearly every result is this one."""
    return BASELINE.passed(channel, 0.0, BASELINE_SCORE)


def _without(samples: _ChannelSamples, places: Collection[int]) -> _ChannelSamples:
    kept = {place: values for place, values in samples.by_channel.items() if place not in places}
    return replace(samples, by_channel=kept, finished=samples.finished.difference(places))


@functools.lru_cache(maxsize=1024)
def _least_margins(channels: tuple[Channel, ...]) -> np.ndarray:
    return np.array([_least_margin(channel) for channel in channels])


def _least_margin(channel: Channel) -> float:
    """A smooth machine's velocity may rise by a third and harm nothing."""
    gauge = gauge_of(channel)
    return (
        LEAST_RISE_MM_S / gauge.to_mm_s_rms if isinstance(gauge, VelocityGauge) and gauge.to_mm_s_rms else 0.0
    )


def _has_enough(learning: _Values | None) -> bool:
    """With this many values and still no range, a channel is a flag or a counter."""
    return learning is not None and len(learning.values) >= ranges.FIRST_VALUES
