"""One pattern held against one comb on one channel, and the finding that it makes where it fits."""

import math

from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.combs import ACCELERATION_KINDS, NOISE_BANDS_HZ, Comb, CombKind
from stethos_common.features import ChannelFeatures
from stethos_common.forcing import SourceKind
from stethos_common.symptoms import Symptom
from stethos_common.units import Quantity
from stethos_common.vocabulary import Fault, Severity
from stethos_diagnosis.checks.needs import Candidate
from stethos_diagnosis.checks.patterns import Pattern
from stethos_diagnosis.checks.readings import Readings, is_axial
from stethos_diagnosis.checks.rule import finding, grade
from stethos_diagnosis.machine.grades import Grades
from stethos_diagnosis.results import Threshold

GROWTH_SOURCE = "growth that load and chance do not give"
BLOW_SOURCE = "sound gears knock more softly"
# Blows of this many times their limit are major.
MAJOR_BLOWS = 2.0
# A finding lists another comb of its source as a symptom from this share of its own level.
SYMPTOM_SHARE = 0.25
_SYMPTOMS = {
    CombKind.TWICE: Symptom.TWICE_PER_TURN,
    CombKind.THRICE: Symptom.THRICE_PER_TURN,
    CombKind.HALF_ORDERS: Symptom.HALF_ORDERS,
}
_ALSO_SHOWS = {
    Fault.MISALIGNMENT: (CombKind.TWICE, CombKind.THRICE),
    Fault.LOOSENESS: (CombKind.HALF_ORDERS,),
}
_PARTS = {
    SourceKind.BELT: "belt",
    SourceKind.VANE_PASS: "impeller",
    SourceKind.BLADE_PASS: "impeller",
    SourceKind.TWICE_SUPPLY: "stator",
    SourceKind.MESH: "gear",
    SourceKind.PIN_MESH: "gear",
    SourceKind.TOOTH: "gear",
    SourceKind.WAVE_GENERATOR: "gear",
}


class Bar(Struct, frozen=True):
    """What a level must reach."""

    level: float
    before: float
    """The baseline's level. 0 for a limit."""
    grades: Grades | None
    """The machine's limits on velocity, where they apply."""


class Trial(Struct, frozen=True):
    pattern: Pattern
    comb: Comb
    channel: ChannelFeatures
    bar: Bar
    level: float
    margin: float = 0.0
    """Of one that fits: the level over the lowest of its bars."""
    shape: float = 0.0
    """The least margin of the pattern's needs, once they are all met."""
    objection: str | None = None
    """Why a level over the bar is not this fault."""

    @property
    def fits(self) -> bool:
        return self.shape >= 1

    @property
    def standing(self) -> tuple[bool, float]:
        return self.shape >= 1, self.level / self.bar.level

    @property
    def weight(self) -> tuple[bool, float]:
        """Ranks those of one source that fit: by the level over a limit, or else by the rise."""
        return not self.bar.before, self.level - self.bar.before

    @property
    def unit(self) -> str | None:
        if self.channel.quantity is Quantity.UNCALIBRATED:
            return None
        return "g" if self.comb.kind in ACCELERATION_KINDS else "mm/s"

    @property
    def shown(self) -> tuple[float, Threshold]:
        """As a check's value and threshold. A level that was rejected on other grounds has no limit."""
        level, before, grades = self.bar.level, self.bar.before, self.bar.grades
        limit = math.nan if self.objection else round(level / (before or 1), 2)
        if before:
            return self.level / before, Threshold(limit, "× baseline", GROWTH_SOURCE)
        return self.level, Threshold(limit, self.unit, grades.source if grades else BLOW_SOURCE)


def describe(comb: Comb, readings: Readings) -> str:
    """The subject of a sentence, such as "Vibration at 1 × speed of shaft fan"."""
    if comb.kind in NOISE_BANDS_HZ:
        return f"The noise at {comb.kind}"
    is_named = readings.features.profile.shafts or comb.shaft != readings.table.own.shaft
    if comb.kind is CombKind.BLOWS:
        member = comb.source.part if comb.source.part in ("sun", "planet", "ring") else "gear"
        return f"The blow for a tooth of the {member}" + (f" on shaft {comb.shaft}" if is_named else "")
    if comb.spacing:
        return f"Vibration in {comb.kind}" + (f" that shaft {comb.shaft} spaces" if is_named else "")
    return f"Vibration at {comb.kind}" + (f" of shaft {comb.shaft}" if is_named else "")


def finding_of(trial: Trial, readings: Readings) -> Finding:
    pattern, comb, channel = trial.pattern, trial.comb, trial.channel
    lines = readings.lines(comb, channel)
    hz: float | None = comb.source.hz(readings.shaft_hz)
    if comb.kind in NOISE_BANDS_HZ:
        hz = None
    elif lines and comb.kind is not CombKind.HARMONICS:
        hz = max(lines, key=lambda line: line.rms).hz
    rivals = _rivals(trial, readings)
    remarks = [_level_in_words(trial, readings, hz), pattern.remark]
    if rivals:
        other = describe(rivals[0], readings)
        remarks.append(f"{other} lies there too, and this window cannot tell them apart")
    if pattern.fault is Fault.UNBALANCE and not channel.channel.direction:
        remarks.append("If this channel lies along the shaft, suspect a bent shaft or the coupling instead")
    evidence = ". ".join(filter(None, remarks))
    # The shape counts squared, since its margins are narrower than a level's.
    margin = 1.1 * min(trial.margin, trial.shape**2)
    is_declared = bool(readings.features.profile.shafts)
    found = finding(
        pattern.fault,
        channel,
        _severity(trial, readings),
        evidence,
        hz,
        margin,
        shaft=comb.shaft if is_declared else None,
        part=_part(trial) if is_declared else None,
        symptoms=_symptoms(trial, readings, rivals),
    )
    return replace(found, rotor=readings.features.profile.train.rotor(found.shaft)) if found.shaft else found


def _level_in_words(trial: Trial, readings: Readings, hz: float | None) -> str:
    comb, unit = trial.comb, f" {trial.unit}" if trial.unit else ""
    subject = describe(comb, readings)
    if is_axial(trial.channel):
        subject = subject.replace("Vibration", "Axial vibration")
    place = f" ({hz:.1f} Hz)" if hz and comb.kind is not CombKind.HARMONICS else ""
    measure = "peak" if comb.kind is CombKind.BLOWS else "RMS"
    words = f"{subject}{place} is {_two_digits(trial.level)}{unit} {measure}"
    if not trial.bar.before:
        words += f", over the limit of {trial.bar.level:.1f}{unit}"
    before = readings.before(comb, trial.channel)
    if before and trial.level >= (trial.pattern.growth or math.inf) * before:
        words += f", up from {_two_digits(before)} in the baseline"
    return words


def _two_digits(value: float) -> str:
    return f"{value:.2g}" if value < 10 else f"{value:.0f}"


def _rivals(trial: Trial, readings: Readings) -> list[Comb]:
    """The other sources that fit the comb's tallest line."""
    lines = readings.lines(trial.comb, trial.channel)
    owners = max(lines, key=lambda line: line.rms).owners if lines else ()
    return [
        each for each in owners if each.source != trial.comb.source and each.kind is not CombKind.UNJUDGED
    ]


def _severity(trial: Trial, readings: Readings) -> Severity:
    """By the harm that the level does, where a limit says so. Otherwise by its growth."""
    if trial.bar.grades:
        reached = trial.bar.grades.reached(trial.level)
        return reached[0] if reached else Severity.MINOR
    if not trial.bar.before:
        return grade(trial.standing[1], (1, MAJOR_BLOWS))
    level, before = trial.level, trial.bar.before
    if trial.comb.spacing and (mesh := readings.beside(trial.comb, CombKind.MESH)):
        # Faint sidebands can grow tenfold and add little to the teeth's load, so they count with their mesh.
        level = math.hypot(level, trial.channel.levels[mesh.name])
        before = math.hypot(before, readings.before(mesh, trial.channel))
    return grade(level / before, trial.pattern.growth_steps)


def _part(trial: Trial) -> str | None:
    source = trial.comb.source
    if trial.pattern.fault is Fault.LUBRICATION:
        return "bearing"
    if source.kind is SourceKind.WHIRL:
        return "sleeve bearing"
    if source.part in ("sun", "planet", "ring"):
        return f"{source.part} gear"
    return _PARTS.get(source.kind)


def _symptoms(trial: Trial, readings: Readings, rivals: list[Comb]) -> tuple[Symptom, ...]:
    pattern, comb, channel = trial.pattern, trial.comb, trial.channel
    symptoms = list(pattern.symptoms)
    for kind in _ALSO_SHOWS.get(pattern.fault, ()):
        other = readings.beside(comb, kind)
        if other and readings.own_level(other, channel) >= SYMPTOM_SHARE * trial.level:
            symptoms.append(_SYMPTOMS[kind])
    if pattern.fault in (Fault.MISALIGNMENT, Fault.BENT_SHAFT) and any(
        is_axial(each) and readings.own_level(comb, each) >= 2 * SYMPTOM_SHARE * trial.level
        for each in readings.alike(channel)
    ):
        symptoms.append(Symptom.AXIAL)
    if any(each.kind is CombKind.TWICE_SUPPLY for each in rivals):
        symptoms.append(Symptom.TWICE_SUPPLY)
    is_from_vanes = pattern.fault is Fault.CAVITATION and comb.source.kind is SourceKind.VANE_PASS
    if is_from_vanes and Candidate(readings, comb, channel, is_growth=True).swell:
        symptoms.append(Symptom.NOISE_AT_VANE_PASS)
    return tuple(dict.fromkeys(symptoms))
