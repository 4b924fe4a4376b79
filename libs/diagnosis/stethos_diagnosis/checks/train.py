"""Holds a window against the patterns of `patterns.py`, and gives a check for each subject and channel."""

import functools
import math

from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.combs import ACCELERATION_KINDS, FEWEST_TURNS, Comb, CombKind, CombTable
from stethos_common.features import ChannelFeatures, Features
from stethos_common.units import Quantity
from stethos_diagnosis.checks import patterns
from stethos_diagnosis.checks.needs import Candidate
from stethos_diagnosis.checks.patterns import PATTERNS, Pattern, Place
from stethos_diagnosis.checks.readings import Readings
from stethos_diagnosis.checks.rule import Learned, least_growth
from stethos_diagnosis.checks.trials import Bar, Trial, describe, finding_of
from stethos_diagnosis.checks.user_limits import upper_limits
from stethos_diagnosis.machine.grades import Grades
from stethos_diagnosis.machine.steadiness import is_steady
from stethos_diagnosis.machine.zones import LEAST_RISE_MM_S, SMALL, UNSTATED, grades_of, zones_for
from stethos_diagnosis.results import CheckResult, Subject
from stethos_signals.speed import is_speed_unknown

# The indicators that a baseline learns beside the combs. An earlier release learned these alone.
INDICATORS = (
    *(name + unit for name in ("order_1x", "order_2x", "harmonics", "half_orders") for unit in ("_mm_s", "")),
    "gear_sidebands_g",
    "gear_sidebands",
)
LOW_RATE = "the sample rate is too low"
# With no unit to hold a rise against, it must be this share of 1×: a line far under that harms nothing.
LEAST_RISE_SHARE = 0.15
# Under every limit, and under the least rise that counts.
FAINT_MM_S = 0.35
# In confidence. A recording's findings are rounded to this.
LEAD = 0.01
WEAR_NEEDS_BASELINE = (
    "Gear wear shows early only against a baseline: without one, only a harmful level counts"
)

# One line alone is held to the middle classes, where the machine's size is not known.
_MIDDLING = SMALL._replace(machines=UNSTATED.machines)

_Rows = tuple[tuple[Pattern, tuple[tuple[Comb, ...], ...]], ...]


def check(features: Features, learned: Learned) -> list[CheckResult]:
    readings = Readings(features, learned)
    if not readings.channels:
        return []
    has_speed = features.speed_source in ("stated", "refined") and not is_speed_unknown(features)
    rows = _rows(readings.table, has_speed, features.profile.duty == "cyclic")
    examination = _Examination(readings)
    for pattern, sources in rows:
        for combs in sources:
            examination.try_source(pattern, combs)
    return [
        result
        for subject, combs in _due(readings.table).items()
        for result in examination.results(subject, combs, has_speed=has_speed)
    ]


@functools.lru_cache(maxsize=4096)
def _rows(table: CombTable, has_speed: bool, is_cyclic: bool) -> _Rows:
    """Each pattern that applies, with its combs grouped by their source."""
    rows = []
    for pattern in PATTERNS:
        # Noise needs no speed, but a machine's cutting and moving would pass for it.
        if is_cyclic if pattern.subject is patterns.NOISE else not has_speed:
            continue
        by_source: dict[str, tuple[Comb, ...]] = {}
        for comb in table.of(pattern.comb):
            if pattern.place in (
                Place.ANY,
                Place.OWN_SHAFT if comb.source == table.own else Place.OTHER_SHAFT,
            ):
                by_source[comb.source.label] = (*by_source.get(comb.source.label, ()), comb)
        if by_source:
            rows.append((pattern, tuple(by_source.values())))
    return tuple(rows)


@functools.lru_cache(maxsize=4096)
def _due(table: CombTable) -> dict[Subject, list[Comb]]:
    """The subjects that the train has, each with the combs of which it needs one."""
    due: dict[Subject, list[Comb]] = {patterns.SHAFT: [table.of(CombKind.ONCE)[0]]}
    for pattern in PATTERNS:
        if pattern.subject is not patterns.SHAFT and (combs := table.of(pattern.comb)):
            due.setdefault(pattern.subject, []).extend(combs)
    return due


class _Examination:
    """The trials of one window."""

    def __init__(self, readings: Readings) -> None:
        self._readings = readings
        self._grades = {each.channel.name: _grades(each, readings.features) for each in readings.channels}
        self._faint = [
            (each, 0.0 if each.quantity is Quantity.UNCALIBRATED else FAINT_MM_S)
            for each in readings.channels
        ]
        self._named: list[tuple[Trial, Finding]] = []
        # By subject and channel, the trial that fits best, or that came nearest to its bar.
        self._best: dict[tuple[str, str], tuple[tuple[bool, float], Trial]] = {}

    def try_source(self, pattern: Pattern, combs: tuple[Comb, ...]) -> None:
        fitting = []
        # 1× stands for the shaft's check, so its other combs are not tried while they are faint.
        is_optional = pattern.subject is patterns.SHAFT and pattern.comb is not CombKind.ONCE
        for channel, faint in self._faint:
            for comb in combs:
                level = channel.levels.get(comb.name)
                if level is None or (is_optional and level <= faint):
                    continue
                if trial := self._trial(pattern, comb, channel, level):
                    key, standing = (pattern.subject.name, channel.channel.name), trial.standing
                    if key not in self._best or standing > self._best[key][0]:
                        self._best[key] = standing, trial
                    if standing[0]:
                        fitting.append(trial)
        if fitting:
            self._name(max(fitting, key=lambda trial: trial.weight))

    def _trial(self, pattern: Pattern, comb: Comb, channel: ChannelFeatures, level: float) -> Trial | None:
        """None where the comb has nothing to be held against."""
        nearest, bars = None, self._bars(pattern, comb, channel)
        for bar in bars:
            trial = Trial(pattern, comb, channel, bar, level)
            if level >= bar.level and (trial := self._examined(trial)).fits:
                return replace(trial, margin=trial.level / min(each.level for each in bars))
            if nearest is None or bar.level < nearest.bar.level:
                nearest = trial
        return nearest

    def _bars(self, pattern: Pattern, comb: Comb, channel: ChannelFeatures) -> list[Bar]:
        """The limit comes first, so that a baseline never silences or softens it."""
        grades, bars = self._grades[channel.channel.name], []
        if pattern.share and grades:
            bars.append(Bar(pattern.share * grades.start, 0.0, grades))
        if pattern.limit_g and channel.quantity is not Quantity.UNCALIBRATED:
            bars.append(Bar(pattern.limit_g, 0.0, None))
        if pattern.growth and (norm := self._readings.norm(comb, channel)):
            before = math.exp(norm.level)
            level = before * least_growth(norm, pattern.growth)
            if comb.kind in ACCELERATION_KINDS:
                bars.append(Bar(level, before, None))
            else:
                bars.append(Bar(max(level, _least_risen(before, channel)), before, grades))
        return bars

    def _examined(self, trial: Trial) -> Trial:
        """Of a comb whose level is high: whether that is its own, and has the pattern's shape."""
        pattern, comb, channel = trial.pattern, trial.comb, trial.channel
        shafts = {comb.source.shaft, *(each.shaft for each in comb.source.sidebands)}
        for named, _ in self._named:
            if named.pattern.fault in pattern.unless and named.comb.shaft in shafts:
                return replace(
                    trial, objection=f"is accounted for by {named.pattern.fault.replace('_', ' ')}"
                )
        level = self._readings.own_level(comb, channel)
        if level < trial.bar.level:
            return replace(trial, objection="is mostly noise, or lines that another source accounts for")
        candidate, shape = Candidate(self._readings, comb, channel, bool(trial.bar.before)), math.inf
        for need in pattern.needs:
            shape = min(shape, need.margin(candidate))
            if shape < 1:
                return replace(trial, objection=need.objection)
        return replace(trial, level=level, shape=shape)

    def _name(self, trial: Trial) -> None:
        readings, found = self._readings, finding_of(trial, self._readings)
        # Of two faults of one shaft, the one that shakes it more leads.
        for position, (earlier, lesser) in enumerate(self._named):
            if earlier.comb.source == trial.comb.source and earlier.level < trial.level:
                confidence = min(lesser.confidence, round(found.confidence - LEAD, 3))
                self._named[position] = earlier, replace(lesser, confidence=confidence)
        self._named.append((trial, found))
        rise = trial.level - readings.before(trial.comb, trial.channel)
        for channel in readings.alike(trial.channel):
            readings.account_for(trial.comb, channel)
            for kind, times in trial.pattern.brings.items():
                if other := readings.beside(trial.comb, kind):
                    readings.account_for(other, channel, times * trial.level, times * rise)

    def results(self, subject: Subject, combs: list[Comb], *, has_speed: bool) -> list[CheckResult]:
        channels, is_noise = self._readings.channels, subject is patterns.NOISE
        if not is_noise:
            if not has_speed:
                return [subject.not_checked("give the speed")]
            is_found = any(named.pattern.subject is subject for named, _ in self._named)
            if not is_found and not any(comb.name in each.levels for comb in combs for each in channels):
                return [subject.not_checked(self._why_unmeasured(combs))]
        results, caveat = [], self._caveat(subject, combs)
        for channel in channels:
            if best := self._best.get((subject.name, channel.channel.name)):
                results.append(self._result(best[1], caveat))
            elif not is_noise:
                # Noise is due only once a baseline holds it.
                results.append(subject.not_checked(_why_no_bar(channel), channel.channel.name))
        return results

    def _why_unmeasured(self, combs: list[Comb]) -> str:
        readings = self._readings
        seconds = readings.features.duration_s
        if readings.features.sent_spectrum:
            return "the spectrum is too coarse, or does not reach its frequency"
        if any(comb.source.hz(readings.shaft_hz) * seconds >= comb.fewest_cycles + 1 for comb in combs):
            return LOW_RATE
        if combs[0].source == readings.table.own:
            return f"the window needs {math.ceil(FEWEST_TURNS)} turns"
        return "the window is too short, so raise window_s"

    def _caveat(self, subject: Subject, combs: list[Comb]) -> str | None:
        """What a pass leaves open."""
        if subject in (patterns.SHAFT, patterns.NOISE):
            return None
        readings, channel = self._readings, self._readings.channels[0]
        measured = {comb.source.label for comb in combs if comb.name in channel.levels}
        # Another sensor is meant for what lies further off.
        missed = [comb for comb in combs if comb.source.distance <= 1 and comb.source.label not in measured]
        if missed:
            reason = self._why_unmeasured(missed[:1])
            return f"{subject.opening} not checked on shaft {missed[0].shaft}: {reason}"
        if subject is patterns.GEAR and not any(readings.norm(comb, channel) for comb in combs):
            return WEAR_NEEDS_BASELINE
        return None

    def _result(self, trial: Trial, caveat: str | None) -> CheckResult:
        subject, channel, name = trial.pattern.subject, trial.channel, trial.channel.channel.name
        if trial.fits:
            # A fault is named once, on the channel where it shows best.
            findings = [
                found
                for named, found in self._named
                if named.pattern.subject is subject and named.channel is channel
            ]
            result = subject.failed(name, *trial.shown, findings or [finding_of(trial, self._readings)])
            return result if findings else result._replace(findings=())
        if subject is patterns.SHAFT and "order_2x" not in channel.levels:
            return subject.not_checked(f"{LOW_RATE} to show more than unbalance", name)
        objection = trial.objection or "comes nearest to its limit, and is under it"
        reason = f"{describe(trial.comb, self._readings)} {objection}"
        return subject.passed(name, *trial.shown, reason, note=caveat)


def _least_risen(before: float, channel: ChannelFeatures) -> float:
    """A line's rise counts once it is as large as the standards ask, or doubles the line to that size."""
    if channel.quantity is Quantity.UNCALIBRATED:
        return before + LEAST_RISE_SHARE * channel.levels.get("order_1x", 0.0)
    return min(before + LEAST_RISE_MM_S, max(patterns.DOUBLING * before, LEAST_RISE_MM_S))


def _why_no_bar(channel: ChannelFeatures) -> str:
    if channel.quantity is Quantity.UNCALIBRATED:
        return "give the unit, or a baseline"
    return "that needs a baseline on a machine that does not run steadily"


def _grades(channel: ChannelFeatures, features: Features) -> Grades | None:
    """The limits on one line's velocity. None where only growth can tell."""
    zones = zones_for(features.profile)
    if zones is None or channel.quantity is Quantity.UNCALIBRATED:
        return None
    grades = grades_of(_MIDDLING if zones is UNSTATED else zones)
    allowed = [
        each
        for indicator, each in upper_limits(channel, features).items()
        if indicator in ("velocity_rms_mm_s", "order_1x_mm_s")
    ]
    # The user's limit raises its own finding. Here it only spares a machine that is allowed more.
    grades = max([grades, *allowed], key=lambda each: each.start)
    is_high = channel.velocity and channel.velocity.rms_mm_s >= patterns.OUT_OF_STEP * grades.start
    return None if is_high and not is_steady(channel, features) else grades
