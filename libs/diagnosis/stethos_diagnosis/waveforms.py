"""One window's features, through the rules, the baseline and the models, to an assessment."""

from typing import NamedTuple

import xxhash
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Assessment, ModelInput, Resend, SensorProblem
from stethos_common.checks import Outcome
from stethos_common.clock import MINUTE_US, SECOND_US
from stethos_common.features import Features
from stethos_common.stages import AssetState, Classifier, Classifiers
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault, State
from stethos_common.windows import MIN_WINDOW_SAMPLES
from stethos_diagnosis.baselines import bank, change, prognosis, spans, standing
from stethos_diagnosis.baselines.bank import Baseline, Comparison
from stethos_diagnosis.baselines.between import Between, judge_between
from stethos_diagnosis.baselines.fingerprints import Fingerprint, fingerprint
from stethos_diagnosis.baselines.learning import learn
from stethos_diagnosis.baselines.learning_hold import hold_after
from stethos_diagnosis.baselines.regimes import Regime, Regimes
from stethos_diagnosis.checks import judge, run_rules
from stethos_diagnosis.checks.signal import note_channels, unheard_channels
from stethos_diagnosis.checks.snapshots import SnapshotTally, add_up
from stethos_diagnosis.checks.user_limits import failed_at_rest
from stethos_diagnosis.checks.velocity import VELOCITY
from stethos_diagnosis.corroboration import offer_support, supported, withdraw_support
from stethos_diagnosis.machine.standstill import (
    FAINT_DROP_DB,
    LONGEST_IDLE_US,
    MOST_KNOCKED_WINDOWS,
    NOISY_SENSOR,
    STOP_DROP_DB,
    detached,
    is_knocked,
    is_still,
    stated_running,
)
from stethos_diagnosis.resends import FROZEN, DigestRing, Repeats
from stethos_diagnosis.results import SIGNAL, CheckResult, stopped
from stethos_diagnosis.verdict import Predictions, Verdict, conclude, predict, rank
from stethos_diagnosis.watermarks import NEVER_US, Lateness, advanced, clock_problem, follow_clock

# An anomaly that has lasted this many windows holds until its score is under this.
HOLDS_AFTER = 5
RELEASE_SCORE = 0.7
# A spall's edges wear smooth and the score falls for a while, though the damage stays. So a long anomaly
# holds until the score is back among the healthy ones, or under this.
LONG_ANOMALY = 50
LONG_RELEASE_SCORE = 0.4
LONGEST_RUN_UP_US = 3 * MINUTE_US
# A stream that stops leaves a remnant. It is too short to compare, and says nothing of the sensor.
REMNANT_SHARE = 0.25
# A slowly sampled snapshot of about a second has few samples, and still shows its level.
SHORTEST_SLOW_SNAPSHOT_S = 0.9
WINDOWS_PER_BUCKET = 32


class WaveformState(Struct, frozen=True, array_like=True):
    """The small part of a sensor's state, which changes with every window.

    Channels that are sent apart each have their own.
    """

    watermark_us: int
    relearn_count: int
    length_us: int = 0
    last_us: float = 0.0
    """The last time that was not late. It may be ahead of the watermark."""
    windows: int = 0
    anomalous: int = 0
    learning_hold: int = 0
    trend: prognosis.LevelTrend = prognosis.LevelTrend()
    lateness: Lateness | None = None
    stopped_us: int | None = None
    """When the machine last stood still."""
    knocks_left: int = 0
    first_channel: str | None = None
    """By name, among those that it is for."""
    late_hold: int | None = None
    """The learning hold of late windows, once one has been learned from."""
    relearned_us: int = NEVER_US
    """The watermark when it last relearned."""
    quiet_since_us: int | None = None
    """Since when it has seemed stopped while it was said to run."""
    repeats: Repeats = Repeats()
    snapshots: SnapshotTally = SnapshotTally()

    def limit(self, baseline: Baseline) -> float:
        if self.anomalous >= LONG_ANOMALY:
            return min(max(baseline.scatter_db / baseline.limit_db, LONG_RELEASE_SCORE), RELEASE_SCORE)
        return RELEASE_SCORE if self.anomalous >= HOLDS_AFTER else 1.0


class _WindowResult(NamedTuple):
    state: State
    verdict: Verdict
    seen: Fingerprint | None = None
    regime: Regime | None = None
    baseline: Baseline | None = None
    comparison: Comparison | None = None
    predictions: Predictions = Predictions()
    between: Between | None = None
    """Where the baseline was made from those of other speeds and loads."""
    snapshots: SnapshotTally = SnapshotTally()
    knocked: bool = False
    problems: tuple[SensorProblem, ...] = ()
    is_too_quiet: bool = False
    """For the speed or load that its sender states."""

    @property
    def is_learnable(self) -> bool:
        return self.between is None or self.between.is_learnable


class _Arrival(NamedTuple):
    """Where a window stands among those before it."""

    late: bool
    resend: Resend | None = None
    number: int = 0
    problems: tuple[SensorProblem, ...] = ()


def assess_window(features: Features, state: AssetState, classifiers: Classifiers) -> Assessment:
    sensor, time_us, profile = features.sensor, features.start_us, features.profile
    track, memory = _recall(features, state)
    arrival, memory = _arrive(features, memory, state)
    late, is_new = arrival.late, arrival.resend is not Resend.KNOWN
    regimes = Regimes(state, sensor, profile.relearn_count)
    note_channels(features, state)
    # The snapshots that came after a late one say nothing of it.
    recalled = replace(memory, snapshots=SnapshotTally()) if late else memory
    result = _judge_window(features, regimes, recalled, state, classifiers)
    if FROZEN in arrival.problems:
        result = _frozen(result)
    verdict = result.verdict
    findings = verdict.findings and rank(supported(verdict.findings, state, sensor, time_us))
    problems = features.sensor_problems
    if result.seen is None and result.state is not State.SENSOR_FAULT:
        # A machine at rest may well give a level line.
        problems = tuple(each for each in problems if each.problem not in ("flat", "stuck"))
    problems += result.problems + arrival.problems
    if not late and not arrival.resend:
        memory = _advance(features, result, regimes, memory, state, track)
    elif late and is_new:
        memory = _learn_late(features, result, regimes, memory, state, arrival.resend)
    if is_new:
        state.put(f"cursor/{track}", memory)
    score = result.comparison and round(result.comparison.score, 3)
    return Assessment(
        asset=features.asset,
        sensor=sensor,
        time_us=time_us,
        end_us=features.end_us,
        received_us=features.received_us,
        state=result.state,
        severity=verdict.severity,
        findings=findings,
        sensor_problems=problems,
        notes=verdict.notes,
        indicators={each.channel.name: _rounded(each.indicators) for each in features.channels},
        units={each.channel.name: each.channel.unit for each in features.channels},
        rpm=features.rpm,
        regime=_regime_name(result),
        health=verdict.health,
        anomaly_score=score,
        time_to_limit=prognosis.time_to_limit(memory.trend, time_us) if findings and not late else None,
        prediction=result.predictions.live,
        shadow_prediction=result.predictions.shadow,
        kind=profile.kind,
        part=profile.part,
        relearn_count=profile.relearn_count,
        late=late,
        backfill=features.backfill,
        origin=features.origin,
        checks=verdict.checks,
        coverage=verdict.coverage,
        number=arrival.number,
        resend=arrival.resend,
        baseline=_baseline_name(result),
    )


def first_track(features: Features) -> str:
    """A waveform and spectra of several ranges may share a channel and a time, so each is followed apart."""
    if not features.sent_spectrum:
        return features.sensor
    return f"{features.sensor}/{features.sent_spectrum} {features.sample_rate_hz:.3g}"


def _recall(features: Features, state: AssetState) -> tuple[str, WaveformState]:
    """The name under which the window's channels are remembered, and their state."""
    track, relearn_count = first_track(features), features.profile.relearn_count
    names = [each.channel.name for each in features.channels]
    names += [each.channel for each in features.sensor_problems if each.channel]
    memory, first = state.get(f"cursor/{track}", WaveformState), min(names, default=None)
    if memory and first and memory.first_channel not in (None, *names):
        track = f"{track}/{first}"
        memory = state.get(f"cursor/{track}", WaveformState)
    memory = memory or WaveformState(NEVER_US, 0)
    if relearn_count > memory.relearn_count:
        prognosis.forget(state, track)
        withdraw_support(state)
        # History that comes first may be that of another machine, declared under this one's name.
        watermark_us = NEVER_US if features.backfill else memory.watermark_us
        memory = WaveformState(
            watermark_us, relearn_count, lateness=memory.lateness, relearned_us=watermark_us
        )
    return track, memory if memory.first_channel else replace(memory, first_channel=first)


def _arrive(features: Features, memory: WaveformState, state: AssetState) -> tuple[_Arrival, WaveformState]:
    time_us, received_us = features.start_us, features.received_us
    ring = DigestRing(
        state,
        features.sensor,
        per_bucket=WINDOWS_PER_BUCKET,
        relearn_count=features.profile.relearn_count,
        watermark_us=memory.watermark_us,
    )
    content = _content(features)
    digest = xxhash.xxh3_64_digest(content + f"{time_us} {features.end_us}".encode())
    resend = ring.resend(digest, time_us)
    if resend is Resend.KNOWN:
        if features.backfill or not ring.is_frozen_after(time_us, received_us):
            return _Arrival(True, resend), memory
        # It is no longer old news: it is all that the sensor has to say now.
        return _Arrival(False, resend, ring.next_number(), (FROZEN,)), memory
    ring.add(digest, time_us, time_us)
    late = (
        time_us <= memory.watermark_us
        or time_us == memory.last_us != 0
        or bool(resend and time_us > received_us)
    )
    problems: tuple[SensorProblem, ...] = ()
    if not features.backfill:
        lateness = follow_clock(memory.lateness, time_us, received_us, memory.watermark_us)
        if lateness is not memory.lateness:
            memory = replace(memory, lateness=lateness)
        if lateness and lateness.is_clock_wrong:
            late, problems = False, (clock_problem(time_us, received_us),)
    if not late and features.channels:
        memory = replace(memory, repeats=memory.repeats.after(content, time_us))
        problems += (FROZEN,) if memory.repeats.is_frozen(time_us) else ()
    return _Arrival(late, resend if late else None, ring.next_number(), problems), memory


def _content(features: Features) -> bytes:
    """A digest of what follows from the samples alone."""
    digest = xxhash.xxh3_64()
    for each in features.channels:
        digest.update(each.channel.name.encode() + each.band_levels_db.tobytes())
    for problem in features.sensor_problems:
        digest.update(f"{problem.channel} {problem.evidence}".encode())
    return digest.digest()


def _frozen(result: _WindowResult) -> _WindowResult:
    """A fault in the buffer was there once, and nothing says that it has gone. Good health lapses."""
    failed = [
        CheckResult(check, tuple(each for each in result.verdict.findings if each.check == check.check))
        for check in result.verdict.checks
        if check.outcome is Outcome.FAILED
    ]
    unseen = SIGNAL.not_checked("the same samples keep coming")
    return _WindowResult(State.SENSOR_FAULT, conclude([unseen, *failed]))


def _judge_window(
    features: Features, regimes: Regimes, memory: WaveformState, state: AssetState, classifiers: Classifiers
) -> _WindowResult:
    """What the window shows. It changes no state."""
    profile = features.profile
    if regimes.is_at_rest(features.stated_rpm):
        verdict = conclude([stopped("its speed is zero"), *failed_at_rest(features)])
        return _WindowResult(State.STOPPED, verdict)
    if _is_remnant(features, memory):
        return _WindowResult(
            State.LEARNING, conclude([SIGNAL.not_checked("the window is too short to judge")])
        )
    if not features.channels:
        return _WindowResult(State.SENSOR_FAULT, judge(features))
    seen = fingerprint(features)
    regime = regimes.find(seen.setting)
    baseline = comparison = learned = between = None
    if regime and regime.ready and (baseline := state.get(regime.key, Baseline)):
        baseline = bank.for_channels(baseline, regime.setting, seen.setting)
        comparison = bank.compare(baseline, seen)
    elif between := judge_between(seen, regimes, state):
        baseline, comparison = between.baseline, between.comparison
    if baseline and comparison:
        learned = bank.norms(baseline, seen, comparison)
        if comparison.rise_db < -STOP_DROP_DB:
            return _quiet(
                f"the signal is {-comparison.rise_db:.0f} dB quieter than when it runs", features, memory
            )
        if baseline.standstill and comparison.rise_db > STOP_DROP_DB:
            baseline = comparison = learned = None
    results, snapshots = add_up(run_rules(features, learned), features, memory.snapshots)
    results = results + unheard_channels(features, state)
    faults = {finding.fault for each in results for finding in each.findings}
    is_faint = is_still(features) and (not baseline or bank.greatest_fall_db(baseline, seen) >= FAINT_DROP_DB)
    if is_faint and faults <= {Fault.OVER_LIMIT}:
        return _quiet("the signal is too faint for a running machine", features, memory)
    if (
        memory.knocks_left
        and not features.context.rpm
        and is_knocked(features)
        and (comparison is None or comparison.score >= RELEASE_SCORE)
        and faults <= {*UNNAMED_FAULTS, Fault.OVER_LIMIT}
    ):
        return _stopped("only knocks since it stopped", knocked=True)

    def prepared(model: str, _: Classifier) -> ModelInput | None:
        return next((each for each in features.model_inputs if each.model == model), None)

    predictions = predict(profile, classifiers, prepared) if features.model_inputs else Predictions()
    if baseline and comparison:
        results = _with_baseline(results, features, between.source if between else regime)
        results += change.compared(comparison, seen, memory.limit(baseline))
    elif held := standing.held_against_the_old(seen, regimes, state):
        results += held
    else:
        results += change.not_compared(results, has_learned=regimes.has_learned)
    verdict = conclude([*results, *predictions.results], comparison and round(comparison.score, 3))
    state_now = State.ASSESSED if baseline else State.LEARNING
    return _WindowResult(
        state_now, verdict, seen, regime, baseline, comparison, predictions, between, snapshots
    )


def _baseline_name(result: _WindowResult) -> str | None:
    if result.between:
        return result.between.name
    return result.regime.key.rpartition("/")[2] if result.regime and result.baseline else None


def _regime_name(result: _WindowResult) -> str | None:
    named = result.between or result.regime or (result.seen and result.seen.setting)
    return named.name if named else None


def _is_remnant(features: Features, memory: WaveformState) -> bool:
    if features.sent_spectrum:
        return False
    fewest_us = min(MIN_WINDOW_SAMPLES / features.sample_rate_hz, SHORTEST_SLOW_SNAPSHOT_S) * SECOND_US
    is_short = features.end_us - features.start_us < max(REMNANT_SHARE * memory.length_us, fewest_us)
    return is_short or not (features.channels or features.sensor_problems)


def _with_baseline(
    results: list[CheckResult], features: Features, regime: Regime | None
) -> list[CheckResult]:
    """A cyclic machine's level is the baseline's to judge, and the baseline knows which channels are due."""
    if features.profile.duty == "cyclic":
        results = [each for each in results if each.check.check != VELOCITY.name]
    sent = {each.channel.name for each in features.channels} | {
        each.channel for each in features.sensor_problems
    }
    return results + (change.missing_channels(regime, sent) if regime else [])


def _stopped(reason: str, *, knocked: bool = False) -> _WindowResult:
    return _WindowResult(State.STOPPED, conclude([stopped(reason)]), knocked=knocked)


def _quiet(reason: str, features: Features, memory: WaveformState) -> _WindowResult:
    """A stop, unless the sender says otherwise. A declared speed is only what it would run at."""
    if not (running := stated_running(features.context)):
        return _stopped(reason)
    quiet_us = abs(features.start_us - (memory.quiet_since_us or features.start_us))
    if quiet_us < LONGEST_IDLE_US and not is_still(features, margin=NOISY_SENSOR):
        return _stopped(reason)._replace(is_too_quiet=True)
    verdict = conclude([SIGNAL.not_checked(f"{reason}, though it is said to run at {running}")])
    return _WindowResult(
        State.SENSOR_FAULT, verdict, problems=(detached(reason, running),), is_too_quiet=True
    )


def _learn_late(
    features: Features,
    result: _WindowResult,
    regimes: Regimes,
    memory: WaveformState,
    state: AssetState,
    resend: Resend | None,
) -> WaveformState:
    """A late window can help to make a baseline where there is none, but never changes one."""
    seen, regime = result.seen, result.regime
    # What is from before a repair shows the machine as it no longer is, unless the user loads it.
    is_outdated = bool(resend) or features.start_us <= memory.relearned_us
    if seen is None or (regime and regime.ready) or (is_outdated and not features.backfill):
        return memory
    hold = hold_after(memory.late_hold or 0, found=bool(result.verdict.findings), compared=False)
    if regime and features.backfill and memory.late_hold is None:
        # The few live windows so far may show the very change that the history was loaded to reveal.
        regimes.restart(regime)
    if not hold and result.is_learnable and (features.backfill or not memory.learning_hold):
        learn(features, seen, regime or regimes.open(seen.setting), regimes, state, starting=False)
    return replace(memory, late_hold=hold)


def _advance(
    features: Features,
    result: _WindowResult,
    regimes: Regimes,
    memory: WaveformState,
    state: AssetState,
    track: str,
) -> WaveformState:
    """Moves the sensor's state on by a window that is on time."""
    sensor, time_us = features.sensor, features.start_us
    seen, regime, baseline, comparison = result.seen, result.regime, result.baseline, result.comparison
    has_moved_on = time_us > memory.last_us
    memory = replace(
        memory,
        watermark_us=advanced(memory.watermark_us, time_us, features.received_us),
        length_us=features.end_us - time_us,
        last_us=float(time_us),
        quiet_since_us=(memory.quiet_since_us or time_us) if result.is_too_quiet else None,
    )
    if result.state is State.STOPPED:
        if not memory.knocks_left:
            spans.forget_coasting(time_us, regimes, state)
        knocks_left = memory.knocks_left - 1 if result.knocked else MOST_KNOCKED_WINDOWS
        return replace(memory, stopped_us=time_us, knocks_left=knocks_left)
    if seen is None:
        return memory
    findings = result.verdict.findings
    if findings or track == first_track(features):
        offer_support(findings, state, sensor, time_us)
    learning_hold = hold_after(memory.learning_hold, found=bool(findings), compared=bool(baseline))
    trusted = not learning_hold
    anomalous, trend = memory.anomalous, memory.trend
    if baseline and comparison:
        over = comparison.score >= memory.limit(baseline)
        standing.note_comparison(baseline, comparison, seen, regimes, state, failed=over)
        # It drains by a share, so that a repaired machine is soon back at the full limit.
        anomalous = min(anomalous + 1, 4 * LONG_ANOMALY) if over else anomalous * 9 // 10
        if memory.lateness and memory.lateness.right_under_us is not None:
            # Under a clock that went back, a rate of growth means nothing.
            trend = prognosis.LevelTrend()
        elif has_moved_on:
            trend = prognosis.follow(trend, (time_us, round(comparison.rise_db, 2)), state, track)
    if regime and regime.ready and baseline:
        regimes.touch(regime)
        samples = baseline.samples_left and memory.windows % bank.PROVISIONAL_SAMPLE_EVERY == 0
        if samples and trusted and seen.setting.channels == regime.setting.channels:
            state.put(regime.key, bank.extend(baseline, seen))
    elif regime and regime.ready:
        # What was learned was the machine standing still.
        regimes.restart(regime)
        memory = replace(memory, stopped_us=time_us)
    elif trusted and result.is_learnable:
        starting = memory.stopped_us is not None and time_us - memory.stopped_us < LONGEST_RUN_UP_US
        learn(features, seen, regime or regimes.open(seen.setting), regimes, state, starting=starting)
    return replace(
        memory,
        windows=memory.windows + 1,
        anomalous=anomalous,
        learning_hold=learning_hold,
        trend=trend,
        knocks_left=0,
        snapshots=result.snapshots,
    )


def _rounded(indicators: dict[str, float]) -> dict[str, float]:
    """To the six digits that float32 samples support. The rest would be a quarter of a stored assessment."""
    return {name: float(f"{value:.6g}") for name, value in indicators.items()}
