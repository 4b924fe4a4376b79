"""Pools a recording's windows, in bounded memory. What the pooled findings mean is decided elsewhere."""

import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import msgspec
from msgspec.structs import replace

from stethos_common.advice import Advice
from stethos_common.alarms import Observation
from stethos_common.assessments import Assessment, Finding, Prediction, SensorProblem, TimeToLimit
from stethos_common.checks import Check, Coverage, Outcome, coverage_of
from stethos_common.clock import SECOND_US
from stethos_common.vocabulary import Severity, State
from stethos_common.windows import Telemetry, Window
from stethos_diagnosis.advice import advise_on_recording
from stethos_diagnosis.baselines.bank import FIRST_WINDOWS
from stethos_diagnosis.baselines.visits import SPARSE_US
from stethos_diagnosis.health import within_band
from stethos_diagnosis.pooling import LAST_WINDOWS, SMALLEST_SHARE, CheckTally
from stethos_diagnosis.results import BASELINE, RUNNING, SIGNAL
from stethos_diagnosis.verdict import identity, overall_severity, rank, unexplained
from stethos_knowledge.advisor import Advisor, starter_advisor
from stethos_models.verdicts import combine

HISTORY_KEPT = 2000
# A recording whose sensor is faulty for its last so many windows does not show how the machine is now.
BLIND_WINDOWS = 3
BASELINE_NEEDS = "it needs the same channel names, sample rate, speed, load and program, and a like unit"


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    file: str | None
    state: State
    severity: Severity | None
    """None where nothing could be judged."""
    findings: tuple[Finding, ...]
    """By falling confidence; none when normal."""
    advice: tuple[Advice, ...]
    indicators: dict[str, dict[str, float]]
    """By channel: the median over a waveform and its `highest_peak`, or the latest of slow values."""
    anomaly_score: float | None
    """How far it lies from its baseline, 1 at the limit: the median where the findings show, or of all."""
    prediction: Prediction | None
    health: float | None
    time_to_limit: TimeToLimit | None
    sensor_problems: tuple[SensorProblem, ...]
    notes: tuple[str, ...]
    """What could not be checked, and why."""
    checks: tuple[Check, ...]
    """Every check that was due, each pooled over the recording."""
    coverage: Coverage
    rpm: float | None
    windows: int
    duration_s: float
    window: Window | None = field(repr=False, compare=False)
    """The waveform that shows the first finding best, or a typical one. None for telemetry."""
    start_us: int = field(default=0, repr=False, compare=False)
    """Of the recording's first window or row."""
    finding_times_us: tuple[int | None, ...] = field(default=(), repr=False, compare=False)
    """For each finding, the start of the waveform that shows it best."""
    history: tuple[Assessment, ...] = field(repr=False, compare=False)
    """The windows' own assessments, evenly thinned for a long recording."""

    @property
    def fault(self) -> str | None:
        return self.findings[0].fault if self.findings else None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        shown["checks"] = [check.as_dict() for check in self.checks]
        optional = ("anomaly_score", "prediction", "time_to_limit")
        return msgspec.to_builtins({k: v for k, v in shown.items() if v is not None or k not in optional})


@dataclass
class _Evidence:
    """All that one sensor showed of one fault."""

    best: Finding
    window: Window | None
    weight: float = 0.0
    ranks: Counter[int] = field(default_factory=Counter)
    last_ranks: deque[int] = field(default_factory=lambda: deque(maxlen=LAST_WINDOWS))
    last_positions: deque[int] = field(default_factory=lambda: deque(maxlen=LAST_WINDOWS))
    alarmed: bool = False
    last: Finding | None = None
    windows: int = 0
    """Those that showed it, alone or together."""

    def add(self, finding: Finding, window: Window | None, position: int) -> None:
        self.last = finding
        self.windows += min(finding.windows, position - max(self.last_positions, default=0))
        self.last_positions.append(position)
        self.weight += finding.confidence
        self.ranks[finding.severity.rank] += 1
        self.last_ranks.append(finding.severity.rank)
        if (finding.confidence, finding.severity.rank) > (self.best.confidence, self.best.severity.rank):
            self.best, self.window = finding, window

    def standing(self, judged: int) -> Finding | None:
        """The finding of the last window that was judged, if that has one."""
        return self.last if self.last_positions[-1] == judged else None

    def finding(self, judged: int) -> Finding:
        usual = max(statistics.median_low(self.ranks.elements()), statistics.median_low(self.last_ranks))
        seen = self.ranks.total()
        # A fault that only some windows show is less sure, unless it has come to stay.
        at_end = sum(position > judged - LAST_WINDOWS for position in self.last_positions) / LAST_WINDOWS
        confidence = self.weight / seen * (0.5 + 0.5 * max(seen / judged, at_end))
        evidence = self.best.evidence
        if seen < judged:
            evidence = evidence.rstrip(".") + _how_often(seen, judged)
        return replace(
            self.best, severity=list(Severity)[usual], confidence=round(confidence, 2), evidence=evidence
        )


_Pooled = dict[tuple[tuple[str, str | None], str | None], tuple[Finding, Window | None]]
"""By fault and part: the finding of the sensor that showed it most, and its best window."""


class RecordingSummary:
    def __init__(self, *, has_baseline: bool) -> None:
        self._has_baseline = has_baseline
        self._states: Counter[State] = Counter()
        self._seen: Counter[str] = Counter()
        self._judged: Counter[str] = Counter()
        self._evidence: dict[tuple[str, tuple[str, str | None]], _Evidence] = {}
        self._checked: Counter[str] = Counter()
        self._checks: defaultdict[tuple[str, str, str | None], CheckTally] = defaultdict(CheckTally)
        self._unjudged_checks: tuple[Check, ...] = ()
        self._slow_sensors: set[str] = set()
        self._latest_values: dict[str, dict[str, float]] = {}
        self._start_us: int | None = None
        self._highest_peaks: dict[str, float] = {}
        self._problems: dict[tuple[str, str, str | None], tuple[SensorProblem, int]] = {}
        self._history: defaultdict[str, list[Assessment]] = defaultdict(list)
        self._stride: defaultdict[str, int] = defaultdict(lambda: 1)
        self._last: deque[Assessment] = deque(maxlen=LAST_WINDOWS)
        self._typical: Window | None = None

    def add(
        self,
        source: Window | Telemetry,
        assessments: Iterable[Assessment],
        observations: Iterable[Observation],
    ) -> None:
        if self._start_us is None:
            self._start_us = source.start_us
        for assessment in assessments:
            self._add(source, assessment)
        for seen in observations:
            if evidence := self._evidence.get((seen.sensor, identity(seen.condition))):
                evidence.alarmed = True

    def coverage(self) -> str:
        """No alarm means little where nothing could be judged."""
        return f"{self._judged.total():,} of {self._seen.total():,} windows could be judged."

    def baseline_caveat(self) -> str | None:
        """A recording that its baseline does not fit learns from its own start instead."""
        if self._has_baseline and self._states[State.LEARNING] >= min(FIRST_WINDOWS, self._seen.total()):
            return f"The baseline does not fit some or all of this recording: {BASELINE_NEEDS}."
        return None

    def _add(self, source: Window | Telemetry, assessment: Assessment) -> None:
        sensor = assessment.sensor
        window = source if isinstance(source, Window) else None
        self._remember(assessment)
        self._states[assessment.state] += 1
        self._add_checks(assessment)
        if window is None:
            self._slow_sensors.add(sensor)
            self._latest_values |= assessment.indicators
        for channel, indicators in assessment.indicators.items():
            if "peak" in indicators:
                self._highest_peaks[channel] = max(self._highest_peaks.get(channel, 0), indicators["peak"])
        if self._typical is None or (assessment.severity and not self._judged):
            self._typical = window or self._typical
        if assessment.severity:
            self._judged[sensor] += 1
            self._last.append(assessment)
        for finding in assessment.findings:
            shown = self._evidence.setdefault((sensor, identity(finding)), _Evidence(finding, window))
            shown.add(finding, window, self._judged[sensor])
        for problem in assessment.sensor_problems:
            key = (sensor, problem.problem, problem.channel)
            first, count = self._problems.get(key, (problem, 0))
            self._problems[key] = (first, count + 1)

    def _add_checks(self, assessment: Assessment) -> None:
        """A stop, or a remnant at the end, takes nothing from what was checked while the machine ran."""
        sensor, checks = assessment.sensor, assessment.checks
        if all(each.check in (RUNNING.name, SIGNAL.name) and each.channel is None for each in checks):
            self._unjudged_checks = checks
            return
        self._checked[sensor] += 1
        for check in checks:
            if check.check != RUNNING.name:
                self._checks[sensor, check.check, check.channel].add(check, self._checked[sensor])

    def _remember(self, assessment: Assessment) -> None:
        sensor = assessment.sensor
        if self._seen[sensor] % self._stride[sensor] == 0:
            self._history[sensor].append(assessment)
            if len(self._history[sensor]) > HISTORY_KEPT:
                del self._history[sensor][1::2]
                self._stride[sensor] *= 2
        self._seen[sensor] += 1

    def diagnosis(self, file: str | None, advisor: Callable[[], Advisor] = starter_advisor) -> Diagnosis:
        history = sorted((a for kept in self._history.values() for a in kept), key=lambda a: a.time_us)
        judged = [assessment for assessment in history if assessment.severity] or history
        pooled, past = self._pooled(
            is_sparse=self._duration_s(history) * SECOND_US >= SPARSE_US * (self._seen.total() - 1)
        )
        findings = rank(unexplained([finding for finding, _ in pooled.values()]))
        best_windows = [pooled[identity(finding), finding.part][1] for finding in findings]
        showing = [assessment for assessment in judged if assessment.findings] if findings else []
        state = self._state()
        checks = self._pooled_checks([finding for finding, _ in pooled.values()])
        ends_blind = all(each.sensor_problems and not each.severity for each in history[-BLIND_WINDOWS:])
        vouched = bool(self._judged) and state is not State.SENSOR_FAULT and not ends_blind
        severity = overall_severity(findings, checks, vouched=vouched)
        problems = tuple(
            replace(problem, evidence=problem.evidence + _how_often(count, self._seen[sensor]))
            for (sensor, *_), (problem, count) in self._problems.items()
        )
        predictions = [assessment.prediction for assessment in history if assessment.prediction]
        health = _median(assessment.health for assessment in self._last)
        return Diagnosis(
            file=file,
            state=state,
            severity=severity,
            findings=findings,
            advice=advise_on_recording(findings, problems, history[-1], advisor) if history else (),
            indicators=_indicators(judged, self._highest_peaks) | self._latest_values,
            anomaly_score=_median(assessment.anomaly_score for assessment in showing or judged),
            prediction=combine(predictions) if predictions else None,
            health=None if severity is None or health is None else within_band(health, severity),
            time_to_limit=self._last[-1].time_to_limit if self._last else None,
            sensor_problems=problems,
            notes=(*_notes(history, checks), *past, *self._baseline_notes(state)),
            checks=checks,
            coverage=coverage_of(checks),
            rpm=_median(assessment.rpm for assessment in judged),
            windows=self._seen.total(),
            duration_s=self._duration_s(history),
            window=next(iter(best_windows), None) or self._typical,
            start_us=self._start_us or 0,
            finding_times_us=tuple(each.start_us if each else None for each in best_windows),
            history=tuple(history),
        )

    def _baseline_notes(self, state: State) -> list[str]:
        if self._has_baseline and state is State.LEARNING:
            return [f"The baseline was not used: {BASELINE_NEEDS}"]
        # A long recording that its baseline does not fit goes on to learn from itself.
        if self._has_baseline and self._states[State.LEARNING] >= FIRST_WINDOWS:
            return [
                "The baseline does not fit some or all of this recording, which was compared with its own "
                f"start instead: {BASELINE_NEEDS}"
            ]
        return []

    def _duration_s(self, history: list[Assessment]) -> float:
        ends_us = [assessment.end_us for assessment in (*history, *self._last)]
        return (max(ends_us) - history[0].time_us) / SECOND_US if history else 0.0

    def _pooled(self, *, is_sparse: bool) -> tuple[_Pooled, list[str]]:
        """The findings, and notes on the limits that a route's readings have since come back within.

        A finding counts when it would have raised an alarm, or shows in enough of the windows. A slow
        value's limit is judged by its latest reading, and what a route's latest reading shows always counts.
        """
        pooled: _Pooled = {}
        past = []
        for (sensor, key), evidence in sorted(self._evidence.items(), key=lambda item: -item[1].weight):
            judged = self._judged[sensor]
            is_limit = sensor in self._slow_sensors and evidence.best.basis == "rule"
            is_route = is_sparse and (
                sensor in self._slow_sensors or bool(evidence.window and evidence.window.spectrum)
            )
            finding = evidence.standing(judged) if is_limit or is_route else None
            if not finding and is_limit and is_sparse:
                past.append(f"Earlier, but not in the latest reading: {evidence.finding(judged).evidence}")
            elif finding or evidence.alarmed or evidence.windows >= SMALLEST_SHARE * judged:
                finding = finding or evidence.finding(judged)
                pooled.setdefault((key, finding.part), (finding, evidence.window))
        return pooled, past

    def _pooled_checks(self, findings: Sequence[Finding]) -> tuple[Check, ...]:
        named = {
            (each.check, channel)
            for each in findings
            for channel in (None, each.channel, *(each.channel or "").split("+"))
        }
        pooled = (
            tally.pooled(
                self._checked[sensor],
                is_reported=(check, channel) in named,
                has_findings=bool(findings),
                latest=sensor in self._slow_sensors,
            )
            for (sensor, check, channel), tally in self._checks.items()
        )
        checks = tuple(filter(None, pooled)) or self._unjudged_checks
        if self._checks and self.baseline_caveat():
            # Where it learned from its own start instead, that comparison stays in the list.
            kept = (
                each
                for each in checks
                if each.check != BASELINE.name or each.outcome is not Outcome.NOT_CHECKED
            )
            return (
                *kept,
                BASELINE.not_checked(f"the one that was given does not fit: {BASELINE_NEEDS}").check,
            )
        return checks

    def _state(self) -> State:
        states = self._states
        running = states[State.ASSESSED] + states[State.LEARNING]
        if states[State.SENSOR_FAULT] > running:
            return State.SENSOR_FAULT
        if states[State.STOPPED] and not running:
            return State.STOPPED
        # The rules alone assess a file. It is left learning when its baseline does not fit, or no rule does.
        done = states[State.ASSESSED] if self._has_baseline else self._judged.total()
        return State.ASSESSED if done else State.LEARNING


def _notes(history: Sequence[Assessment], checks: Sequence[Check]) -> list[str]:
    """Those on the pooled checks that did not run, and the caveats of any that did."""
    left_out = {(each.reason, each.channel) for each in checks if each.outcome is Outcome.NOT_CHECKED}
    notes: dict[str, None] = {}
    for assessment in history:
        past = [
            each.reason or ""
            for each in assessment.checks
            if each.outcome is Outcome.NOT_CHECKED and (each.reason, each.channel) not in left_out
        ]
        notes |= dict.fromkeys(note for note in assessment.notes if not note.endswith(tuple(past)))
    return list(notes)


def _how_often(count: int, windows: int) -> str:
    return "" if count == windows else f" (in {count} of {windows} windows)"


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(f"{statistics.median(known):.6g}") if known else None


def _indicators(
    assessments: Sequence[Assessment], highest_peaks: dict[str, float]
) -> dict[str, dict[str, float]]:
    """A median says nothing of one knock, so the highest peak stands beside it."""
    values: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for assessment in assessments:
        for channel, indicators in assessment.indicators.items():
            for name, value in indicators.items():
                values[channel][name].append(value)
    for channel in values.keys() & highest_peaks.keys():
        values[channel]["highest_peak"] = [highest_peaks[channel]]
    return {
        channel: {name: _median(each) or 0.0 for name, each in series.items()}
        for channel, series in values.items()
    }
