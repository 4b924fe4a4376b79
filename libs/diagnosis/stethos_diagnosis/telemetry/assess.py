"""Rows of telemetry, through the limits, the ranges, the joints' dynamics and the models, to assessments."""

import math
from typing import NamedTuple

import numpy as np
import xxhash
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Assessment, Resend, SensorProblem
from stethos_common.checks import Outcome
from stethos_common.stages import AssetState, Classifiers, no_classifiers
from stethos_common.vocabulary import State
from stethos_common.windows import Context, Telemetry
from stethos_diagnosis.baselines.learning_hold import hold_after
from stethos_diagnosis.baselines.regimes import Regime, Regimes, Setting
from stethos_diagnosis.checks.signal import never_sent
from stethos_diagnosis.checks.velocity import VELOCITY
from stethos_diagnosis.machine.standstill import detached, stated_running
from stethos_diagnosis.resends import FROZEN, Repeats
from stethos_diagnosis.results import BASELINE, SIGNAL, CheckResult, stopped
from stethos_diagnosis.telemetry.arms import Arm
from stethos_diagnosis.telemetry.channels import Channels, RowComparison
from stethos_diagnosis.telemetry.fixed_limits import FixedLimits
from stethos_diagnosis.telemetry.impossible import problem_of
from stethos_diagnosis.telemetry.layouts import align, known_layout
from stethos_diagnosis.telemetry.model_rows import rows_up_to, with_history
from stethos_diagnosis.telemetry.overalls import FEW_READINGS, Overalls, one_for_each_channel
from stethos_diagnosis.telemetry.partners import Partners
from stethos_diagnosis.telemetry.ranges import FIRST_VALUES, HIGH, is_judged, widened
from stethos_diagnosis.telemetry.rhythms import Rhythms
from stethos_diagnosis.telemetry.robots import Robot
from stethos_diagnosis.telemetry.roles import ChannelRole, roles_of
from stethos_diagnosis.telemetry.ticks import Tick, Ticks
from stethos_diagnosis.verdict import Predictions, conclude, predict

STILL_LEARNING = f"it needs {FIRST_VALUES} values to learn from, or a limit of your own"
NOTHING_TO_JUDGE = "the channels are speeds, set points, counters, flags, or too slow a waveform's samples"
SAME_ROWS = "the same rows keep coming"
_UNREAD = {"missing": "it has stopped sending values", "detached": "its sensor may have fallen off"}
# Steady, coarse readings may well repeat. A batch with this many different ones of a channel does not.
FEWEST_VALUES_OF_A_BUFFER = 5
NO_SIGN_OF_WORK = "it does not move, or draws or shakes far less than when it runs"


class _TelemetryState(Struct, frozen=True, array_like=True):
    epoch: tuple[int, int]
    """The count of relearning and the layout's revision."""
    hottest: np.ndarray
    learning_hold: int = 0
    spare: tuple[object, object] = (0, 0)
    also_spare: object = None
    """Stored states have values in these two places."""
    late_hold: int = 0
    relearned_us: int | None = None
    """The first time that was sent after relearning."""


class _TickResult(NamedTuple):
    state: State
    results: list[CheckResult]
    regime: str | None = None
    score: float | None = None
    problems: tuple[SensorProblem, ...] = ()
    baseline: str | None = None
    indicators: dict[str, dict[str, float]] | None = None
    """Besides each channel's value."""


class TelemetrySensor:
    """One message's view of a telemetry sensor."""

    def __init__(self, message: Telemetry, state: AssetState) -> None:
        # Taken before this message adds its own, so that no verdict depends on how rows were batched.
        self._heard = {channel.name for channel in known_layout(message.sensor, state).channels}
        self.message, self.layout = align(message, state)
        self.state, profile = state, message.profile
        self.roles = roles_of(
            self.layout.channels, cyclic=self.layout.has_cycles or "robot" in profile.kind.lower()
        )
        self.regimes = Regimes(state, message.sensor, profile.relearn_count)
        moves = self.layout.has_cycles or any(joint.speed is not None for joint in self.roles.joints)
        self._limits = FixedLimits(state, message.sensor, self.layout.channels, profile, moves=moves)
        self._temperatures = np.array(
            [1.0 if role is ChannelRole.TEMPERATURE else math.nan for role in self.roles.each]
        )
        self._key = f"telemetry/{message.sensor}"
        epoch = (profile.relearn_count, self.layout.revision)
        stored = state.get(self._key, _TelemetryState)
        self._has_relearned = stored is not None and stored.epoch < epoch
        if stored is None or self._has_relearned:
            stored = _TelemetryState(epoch, np.empty(0), relearned_us=message.start_us if stored else None)
        if self._has_relearned:
            self._limits.forget()
        self._memory = stored
        self._baselines: dict[tuple[str, bool], tuple[Channels, Robot | None]] = {}
        self._partners = Partners(state, f"partners/{message.sensor}", self.roles, afresh=self._has_relearned)
        self.overalls = Overalls(
            state, message.sensor, self.layout.channels, profile, afresh=self._has_relearned
        )
        self._rhythms = Rhythms(state, self.message, epoch, self._is_watched)
        self.arm = Arm.of(state, self.message, epoch)

    def _is_watched(self, place: int) -> bool:
        return is_judged(self.roles.each[place]) or self._limits.watches(place)

    @property
    def setup(self) -> str:
        return str(self.layout.revision) + ("/arm" if self.arm and self.arm.is_fast else "")

    def setting(self, tick: Tick, values: np.ndarray) -> Setting:
        if self.arm and self.arm.is_fast:
            return Setting(self.setup, (), program=tick.context.program)
        rpm = tick.context.rpm
        if rpm is None and self.roles.speed is not None and not math.isnan(values[self.roles.speed]):
            rpm = float(values[self.roles.speed])
        return Setting(self.setup, (), rpm, tick.context.load, tick.context.program)

    def baselines(self, regime: Regime, *, late: bool = False) -> tuple[Channels, Robot | None]:
        if (regime.key, late) not in self._baselines:
            channels = Channels(self.state, regime.key, self.layout.channels, self.roles)
            if self.layout.restarts:
                channels.restart(self.layout.restarts)
            robot = (
                Robot(self.state, regime.key, self.layout, self.roles, late=late)
                if self.roles.joints
                else None
            )
            self._baselines[regime.key, late] = channels, robot
        return self._baselines[regime.key, late]

    def assess(self, classifiers: Classifiers) -> list[Assessment]:
        message, profile = self.message, self.message.profile
        # History that comes first may be that of another machine, declared under this one's name.
        ticks = Ticks(message, self.layout, self.state, afresh=self._has_relearned and message.backfill)
        if ticks.is_resend:
            is_frozen = not message.backfill and ticks.ring.is_frozen_after(
                message.start_us, message.received_us
            )
            return [self._frozen(ticks.ring.next_number())] if is_frozen else []
        modelled = bool(profile.model or profile.shadow_model)
        history, before = with_history(message, self.layout, self.state) if modelled else (message, 0)
        assessments, is_frozen = [], self._repeats_one_buffer()
        for tick in ticks:
            self._hear(tick)
            if self.arm and self.arm.follow(tick):
                result = self._of_arm(self.arm, tick)
            else:
                result = self._late(tick) if tick.late else self._on_time(tick)
            if is_frozen:
                result = _without_passes(result)
            predictions = Predictions()
            if modelled and result.state is not State.STOPPED:
                rows = rows_up_to(history, before + tick.row)
                predictions = predict(profile, classifiers, lambda _, model, rows=rows: model.prepare(rows))  # type: ignore[misc]
            assessments.append(self._assessment(tick, result, predictions, ticks.ring.next_number()))
        if self.arm:
            self.arm.follow_rest()
        self._partners.save()
        self._rhythms.save()
        self.overalls.save()
        self.state.put(self._key, self._memory)
        return assessments

    def _repeats_one_buffer(self) -> bool:
        """Under fresh times. Follows the live batches."""
        message, key = self.message, f"repeats/{self.message.sensor}"
        if message.backfill or not message.received_us or len(message.times_us) < FEWEST_VALUES_OF_A_BUFFER:
            return False
        if not any(
            is_judged(role) and len(set(values[~np.isnan(values)].tolist())) >= FEWEST_VALUES_OF_A_BUFFER
            for role, values in zip(self.roles.each, message.values, strict=True)
        ):
            self.state.put(key, None)
            return False
        content = xxhash.xxh3_64_digest(message.values.tobytes())
        repeats = (self.state.get(key, Repeats) or Repeats()).after(content, message.start_us)
        self.state.put(key, repeats)
        return repeats.is_frozen(message.start_us)

    def _frozen(self, number: int) -> Assessment:
        """Stands under the last row of a message that keeps coming."""
        row, time_us = len(self.message.times_us) - 1, self.message.end_us - 1
        values = np.full(len(self.layout.channels), math.nan)
        tick = Tick(row, time_us, values, frozenset(), Context(), None, False, Resend.KNOWN, {}, (FROZEN,))
        unseen = [SIGNAL.not_checked(SAME_ROWS, each.name) for each in self.layout.channels]
        return self._assessment(tick, _TickResult(State.SENSOR_FAULT, unseen), Predictions(), number)

    def _hear(self, tick: Tick) -> None:
        if len(self._heard) < len(self.layout.channels):
            places = (*np.flatnonzero(~np.isnan(tick.values)).tolist(), *tick.impossible)
            self._heard.update(self.layout.channels[place].name for place in places)

    def _on_time(self, tick: Tick) -> _TickResult:
        before, signs = self._memory, self._partners.with_signs(tick)
        setting = self.setting(tick, signs)
        if self.regimes.is_at_rest(setting.rpm):
            return self._stopped(tick, "its speed is zero")
        regime = self.regimes.find(setting) or self.regimes.open(setting)
        channels, robot = self.baselines(regime)
        is_off = channels.is_off(signs)
        loose = self._detached(setting, regime) if is_off else {}
        if (is_off and not loose) or (robot and robot.is_idle(tick.values)):
            return self._stopped(tick, NO_SIGN_OF_WORK)
        if channels.was_off(tick.values):
            self.regimes.restart(regime)
            regime = replace(regime, ready=False)
        self._rhythms.follow(tick, is_running=True)
        missing = self._rhythms.missing()
        unseen = [*missing, *loose]
        limits = self._limits.check(tick, at_rest=False)
        hottest, trusted = widened(before.hottest, len(tick.values)), not (before.learning_hold or loose)
        comparisons = [
            channels.compare(
                tick.values,
                tick.time_us,
                hottest,
                trusted=trusted,
                past_limits=_failed(limits),
                unseen=unseen,
            )
        ]
        if robot:
            comparisons.append(robot.compare(self._partners.with_joints(tick), tick.cycle, trusted=trusted))
        overalls = self.overalls.compare(tick, _failed(limits), may_teach=not loose)
        comparisons = one_for_each_channel(overalls, comparisons)
        blind = {place: problem for place, problem in missing.items() if problem} | loose
        result = self._combined(tick, regime, limits, comparisons, blind)
        compared = self._use(regime, result)
        hottest = np.fmax(hottest, channels.limits[HIGH] * self._temperatures)
        learning_hold = hold_after(before.learning_hold, found=_has_changed(comparisons), compared=compared)
        self._memory = replace(before, hottest=hottest, learning_hold=learning_hold)
        return result

    def _late(self, tick: Tick) -> _TickResult:
        """It can help to make a baseline where there is none, but never changes one."""
        before, signs = self._memory, self._partners.with_signs(tick)
        setting = self.setting(tick, signs)
        if self.regimes.is_at_rest(setting.rpm):
            return self._stopped(tick, "its speed is zero")
        # What is from before a repair shows the machine as it no longer is, unless the user loads it.
        is_outdated = bool(tick.resend) or tick.time_us < (before.relearned_us or 0)
        may_teach = self.message.backfill or not (is_outdated or before.learning_hold)
        regime = self.regimes.find(setting) or (self.regimes.open(setting) if may_teach else None)
        if regime is None:
            return self._combined(tick, None, self._limits.check(tick, at_rest=False), [], {})
        channels, robot = self.baselines(regime, late=True)
        if robot:
            robot.resume_late(tick.time_us)
        is_off = channels.is_off(signs)
        loose = self._detached(setting, regime) if is_off else {}
        if (is_off and not loose) or (robot and robot.is_idle(tick.values)):
            return self._stopped(tick, NO_SIGN_OF_WORK)
        limits, trusted = (
            self._limits.check(tick, at_rest=False),
            may_teach and not (before.late_hold or loose),
        )
        hottest = widened(before.hottest, len(signs))
        comparisons = [channels.compare_late(tick.values, tick.time_us, hottest, _failed(limits))]
        if robot:
            comparisons.append(robot.compare(self._partners.with_joints(tick), tick.cycle, trusted=trusted))
        overalls = self.overalls.compare(tick, _failed(limits), may_teach=may_teach and not loose)
        comparisons = one_for_each_channel(overalls, comparisons)
        changed = _has_changed(comparisons)
        if trusted and not changed:
            channels.learn_late(tick.values, tick.time_us, _failed(limits))
        result = self._combined(tick, regime, limits, comparisons, loose)
        late_hold = hold_after(before.late_hold, found=changed, compared=self._use(regime, result))
        self._memory = replace(before, late_hold=late_hold)
        return result

    def _of_arm(self, arm: Arm, tick: Tick) -> _TickResult:
        """The joints are judged from every row. Limits and the other channels' ranges go by the ticks."""
        if arm.is_at_rest(tick):
            return self._stopped(tick, "no joint moves")
        setting, values, before = self.setting(tick, tick.values), arm.plain_values(tick.values), self._memory
        regime = self.regimes.find(setting) or self.regimes.open(setting)
        channels, limits = self.baselines(regime, late=tick.late)[0], self._limits.check(tick, at_rest=False)
        hottest, missing = widened(before.hottest, len(values)), {}
        if tick.late:
            plain = channels.compare_late(values, tick.time_us, hottest, _failed(limits))
        else:
            self._rhythms.follow(tick, is_running=True)
            missing = self._rhythms.missing()
            plain = channels.compare(
                values, tick.time_us, hottest, trusted=True, past_limits=_failed(limits), unseen=[*missing]
            )
            self._memory = replace(
                before, hottest=np.fmax(hottest, channels.limits[HIGH] * self._temperatures)
            )
        joints = arm.judgement()
        blind = {place: problem for place, problem in missing.items() if problem}
        comparisons = [plain, RowComparison(joints.score, joints.results)]
        result = self._combined(tick._replace(values=values), regime, limits, comparisons, blind)
        self._use(regime, result)
        if joints.score is None:
            # A temperature within its limit says nothing of a reducer.
            result = result._replace(results=[each._replace(vouches=False) for each in result.results])
        if result.state is State.LEARNING and arm.awaits_cycle:
            result = result._replace(state=State.ASSESSED)
        return result._replace(indicators=joints.indicators)

    def _use(self, regime: Regime, result: _TickResult) -> bool:
        """Whether the regime had a baseline to compare with."""
        compared = result.score is not None
        if compared and not regime.ready:
            self.regimes.mark(regime, ready=True)
        else:
            self.regimes.touch(regime)
        return compared

    def _detached(self, setting: Setting, regime: Regime) -> dict[int, SensorProblem]:
        """Where only vibration tells of a stop, a speed or load that is sent outranks it."""
        running = stated_running(Context(setting.rpm, setting.load))
        if self.roles.efforts or not (running and regime.ready):
            return {}
        names = {place: self.layout.channels[place].name for place in self.roles.vibrations}
        return {
            place: detached(f"{name} reads next to nothing", running, name) for place, name in names.items()
        }

    def _stopped(self, tick: Tick, reason: str) -> _TickResult:
        """Heat outlasts a stop, so an upper limit can still fail. One that passes vouches for nothing."""
        if not tick.late:
            self._rhythms.follow(tick, is_running=False)
        failures = [each for each in self._limits.check(tick, at_rest=True) if each.findings]
        return _TickResult(State.STOPPED, [stopped(reason), *failures])

    def _combined(
        self,
        tick: Tick,
        regime: Regime | None,
        limits: list[CheckResult],
        comparisons: list[RowComparison],
        unread: dict[int, SensorProblem],
    ) -> _TickResult:
        scores = [each.score for each in comparisons if each.score is not None]
        refused = tuple(
            problem_of(self.layout.channels[place], value) for place, value in tick.impossible.items()
        )
        problems = (
            *refused,
            *unread.values(),
            *(problem for each in comparisons for problem in each.problems),
        )
        # What a channel last read says nothing while its sensor gives no value.
        blind = {each.channel for each in (*refused, *unread.values())}
        if problems:
            untrusted = {each.channel for each in problems if each.problem != "impossible"}
            limits = [each for each in limits if not (each.vouches and each.check.channel in untrusted)]
        results = [
            result for each in comparisons for result in each.results if result.check.channel not in blind
        ]
        compared = {
            each.check.channel for each in results if each.vouches or each.check.outcome is Outcome.FAILED
        }
        if self.message.profile.duty == "cyclic":
            limits = [
                each
                for each in limits
                if each.check.check != VELOCITY.name or each.check.channel not in compared
            ]
        limited = {each.check.channel for each in limits if each.check.outcome is not Outcome.NOT_CHECKED}
        results += [SIGNAL.not_checked("its reading is impossible", each.channel) for each in refused]
        results += [SIGNAL.not_checked(_UNREAD[each.problem], each.channel) for each in unread.values()]
        learning = self.baselines(regime, late=tick.late)[0].learning(tick.values) if regime else ()
        covered = limited | {each.check.channel for each in results if each.check.check == BASELINE.name}
        results += [
            BASELINE.not_checked(FEW_READINGS if self.overalls.is_seldom(each) else STILL_LEARNING, each)
            for each in learning
            if each not in covered
        ]
        name = regime.name if regime else None
        if not (limits or results):
            results.append(BASELINE.not_checked(STILL_LEARNING if regime is None else NOTHING_TO_JUDGE))
        if declared := self.message.profile.channels:
            results += never_sent(declared, self._heard)
        if problems and not (compared or limited) and (not refused or np.isnan(tick.values).all()):
            return _TickResult(State.SENSOR_FAULT, limits + results, name, problems=problems)
        state, score = (State.ASSESSED, round(max(scores), 3)) if scores else (State.LEARNING, None)
        baseline = self._baseline_name(regime) if regime and scores else None
        return _TickResult(state, limits + results, name, score, problems, baseline)

    def _baseline_name(self, regime: Regime) -> str:
        """A channel that learns anew, in another unit, makes it another baseline."""
        number, restarts = regime.key.rpartition("/")[2], self.layout.restarts
        return f"{number}.{sum(restarts.values())}" if restarts else number

    def _assessment(
        self, tick: Tick, result: _TickResult, predictions: Predictions, number: int
    ) -> Assessment:
        message, profile = self.message, self.message.profile
        # The order in which channels first came depends on how rows were batched, and the verdict must not.
        results = sorted(result.results, key=lambda each: (each.check.channel or "", each.check.check))
        verdict = conclude([*results, *predictions.results], result.score)
        pairs = zip(self.layout.channels, tick.values.tolist(), strict=True)
        values = [(channel, value) for channel, value in pairs if value == value]
        more = result.indicators or {}
        indicators = {each.name: {"value": value, **more.get(each.name, {})} for each, value in values}
        return Assessment(
            asset=message.asset,
            sensor=message.sensor,
            time_us=tick.time_us,
            end_us=tick.time_us,
            received_us=message.received_us,
            state=result.state,
            severity=verdict.severity,
            findings=verdict.findings,
            notes=verdict.notes,
            sensor_problems=result.problems + tick.problems,
            indicators=indicators,
            units={channel.name: channel.unit for channel, _ in values if channel.unit},
            rpm=tick.context.rpm,
            regime=result.regime,
            health=verdict.health,
            anomaly_score=result.score,
            time_to_limit=self.overalls.time_to_limit(tick),
            prediction=predictions.live,
            shadow_prediction=predictions.shadow,
            kind=profile.kind,
            part=profile.part,
            relearn_count=profile.relearn_count,
            late=tick.late,
            backfill=message.backfill,
            checks=verdict.checks,
            coverage=verdict.coverage,
            number=number,
            resend=tick.resend,
            baseline=result.baseline,
            is_seldom=any(map(self.overalls.is_seldom, indicators)),
            between_rounds_s=self.overalls.between_rounds_s(),
        )


def _without_passes(result: _TickResult) -> _TickResult:
    """A fault in a repeated buffer was there once, and nothing says that it has gone. Good health lapses."""
    results = [
        SIGNAL.not_checked(SAME_ROWS, each.check.channel) if each.check.outcome is Outcome.PASSED else each
        for each in result.results
    ]
    return _TickResult(State.SENSOR_FAULT, results, result.regime, problems=(*result.problems, FROZEN))


def _failed(limits: list[CheckResult]) -> set[str | None]:
    return {each.check.channel for each in limits if each.check.outcome is Outcome.FAILED}


def _has_changed(comparisons: list[RowComparison]) -> bool:
    return any(result.findings for each in comparisons for result in each.results)


def assess_rows(
    message: Telemetry, state: AssetState, classifiers: Classifiers = no_classifiers
) -> list[Assessment]:
    return TelemetrySensor(message, state).assess(classifiers) if len(message.times_us) else []
