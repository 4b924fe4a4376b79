"""Rolling bearings in a sent spectrum: a row of lines at a defect's rate that is long, tall or has grown.

Sound bearings hum at their defect frequencies too, and more so under a bent or unbalanced shaft. So a few
lines prove nothing, and one race's row must outdo the other's.
"""

import math
from typing import NamedTuple

from stethos_common.assessments import Finding
from stethos_common.features import ChannelFeatures, DefectRow, Features
from stethos_common.forcing import SourceKind
from stethos_common.units import Quantity
from stethos_diagnosis.checks.bearing import BEARING
from stethos_diagnosis.checks.rule import Learned, finding, grade
from stethos_diagnosis.machine.bearing_defects import UNNAMED, Defect
from stethos_diagnosis.machine.kinematics import Kinematics
from stethos_diagnosis.results import CheckResult, Threshold
from stethos_signals.defect_rows import ENVELOPE_HARMONICS, FEWEST_HARMONICS

LONG_ROW = Threshold(14, "harmonics", "sound bearings seldom show so many of the first 20")
LONG_ENVELOPE_ROW = Threshold(ENVELOPE_HARMONICS, "harmonics", "a sound bearing's envelope has fewer")
TALL_ROW = Threshold(1.0, "mm/s", "sound bearings' rows stay under this")
TALL_ENVELOPE_ROW = Threshold(0.1, "g", "sound bearings' rows stay under this")
GROWN_ROW = Threshold(3.0, "× baseline", "growth that load and mounting do not give")
# In a plain spectrum a tall or grown row must be this many times as tall or grown as another race's.
LEAD = 2.0
# Chance fills a ball's row in a plain spectrum more often than damage does.
FEWEST_OF_A_BALL = 6
# Where a defect is moderate, and major: by the row in a plain spectrum, and in an envelope's.
SEVERITY_MM_S, SEVERITY_ENVELOPE_G = (0.5, 2.0), (0.1, 0.5)
MODERATE_GROWTH = 3 * GROWN_ROW.value
# Looseness makes rows at half orders. A defect's rate lies this near one only by chance.
IN_STEP_ORDERS = 0.01
EARLY_DAMAGE = "A plain spectrum shows only advanced bearing damage: a waveform shows it sooner"
_NEVER_VOUCHING = BEARING._replace(vouches=False)


class _DefectLines(NamedTuple):
    channel: ChannelFeatures
    lines: DefectRow
    defect: Defect
    growth: float
    """0 without a baseline."""

    @property
    def is_of_race(self) -> bool:
        return self.defect.source.kind is not SourceKind.BALL


class _RowTrial(NamedTuple):
    row: _DefectLines
    value: float
    threshold: Threshold

    @property
    def margin(self) -> float:
        return self.value / self.threshold.value

    @property
    def weight(self) -> tuple[bool, int, float]:
        """An inner race's sideband often lies at the ball's rate, so a race comes first."""
        return self.row.is_of_race, len(self.row.lines.clear), self.row.lines.velocity_mm_s


def check(features: Features, learned: Learned, *, has_shaft_fault: bool) -> list[CheckResult]:
    profile = features.profile
    bearings = profile.train.shaft(profile.sensor_shaft).bearings
    if bearings and not any(each.is_rolling for each in bearings):
        return []
    if not any(each.defect_rows for each in features.channels):
        return [BEARING.not_checked(_blindness(features, is_known=any(each.orders for each in bearings)))]
    defects = {
        each.source.label: each for each in Kinematics.of(features).defects if each.pattern.strikes == 1
    }
    nearest, guilty = [], []
    for channel in features.channels:
        rows = [
            _DefectLines(channel, each, defects[each.source], _growth(each, channel, learned))
            for each in channel.defect_rows
        ]
        trials = [_trial(each, rows, features, has_shaft_fault) for each in rows]
        nearest.append(max(trials, key=lambda each: each.margin))
        guilty += [each for each in trials if each.margin >= 1]
    guilty.sort(key=lambda each: each.weight, reverse=True)
    results = []
    for trial in nearest:
        name = trial.row.channel.channel.name
        if trial.margin < 1:
            results.append(_passed(trial, features))
        elif guilty[0].row.channel is trial.row.channel:
            results.append(BEARING.failed(name, *guilty[0][1:], [_finding(guilty, features)]))
        else:
            results.append(BEARING.failed(name, trial.value, trial.threshold, ()))
    return results


def _blindness(features: Features, *, is_known: bool) -> str:
    if not is_known:
        return "give the bearing's type, geometry or orders"
    if not features.rpm or math.isinf(Kinematics.of(features).speed_error):
        return "give the speed"
    return f"the spectrum is too coarse, or ends before {FEWEST_HARMONICS} times a defect's frequency"


def _growth(lines: DefectRow, channel: ChannelFeatures, learned: Learned) -> float:
    norms = learned.get(channel.channel.name, {})
    grown = (level / math.exp(norms[name].level) for name, level in lines.levels.items() if name in norms)
    return max(grown, default=0.0)


def _trial(
    row: _DefectLines, rows: list[_DefectLines], features: Features, has_shaft_fault: bool
) -> _RowTrial:
    """By the way in which the row comes nearest to showing a defect."""
    lines, is_calibrated = row.lines, row.channel.quantity is not Quantity.UNCALIBRATED
    count = 0 if _keeps_step(lines.hz, features) else len(lines.clear)
    if features.sent_spectrum == "envelope":
        # Regular impacts always show their own rate.
        count *= 1 in lines.clear
        ways = [(float(count), LONG_ENVELOPE_ROW)]
        if count >= FEWEST_HARMONICS:
            ways += [(lines.acceleration_g * is_calibrated, TALL_ENVELOPE_ROW), (row.growth, GROWN_ROW)]
    else:
        ways = [(float(count * row.is_of_race), LONG_ROW)]
        others = [each for each in rows if each.is_of_race and each.defect.pattern is not row.defect.pattern]
        fewest = FEWEST_HARMONICS if row.is_of_race else FEWEST_OF_A_BALL
        if count >= fewest and not has_shaft_fault:
            if is_calibrated and all(
                lines.velocity_mm_s >= LEAD * each.lines.velocity_mm_s for each in others
            ):
                ways.append((lines.velocity_mm_s, TALL_ROW))
            if all(row.growth >= LEAD * each.growth for each in others):
                ways.append((row.growth, GROWN_ROW))
    return _RowTrial(row, *max(ways, key=lambda way: way[0] / way[1].value))


def _keeps_step(hz: float, features: Features) -> bool:
    """With a half order, or with what strikes in a sound machine, such as its blades."""
    machine = Kinematics.of(features)
    half_orders = 2 * hz / machine.shaft_hz
    source = machine.sound_source_at(hz, IN_STEP_ORDERS * machine.shaft_hz)
    return source is not None or abs(half_orders - round(half_orders)) < 2 * IN_STEP_ORDERS


def _passed(nearest: _RowTrial, features: Features) -> CheckResult:
    channel, lines, defect, _ = nearest.row
    reason = f"The {defect.pattern.name} frequency ({lines.hz:.1f} Hz) has {len(lines.clear)} clear harmonics"
    subject, note = (
        (BEARING, None) if features.sent_spectrum == "envelope" else (_NEVER_VOUCHING, EARLY_DAMAGE)
    )
    return subject.passed(channel.channel.name, nearest.value, nearest.threshold, reason, note=note)


def _finding(guilty: list[_RowTrial], features: Features) -> Finding:
    """One defect's sidebands fill the others' rows, so only the longest is named, and only if it leads."""
    channel, lines, defect, growth = best = guilty[0].row
    rivals = [each.row.defect for each in guilty if each.weight[:2] == guilty[0].weight[:2]]
    # A ball's rate alone does not name it.
    is_named = best.is_of_race and all(each.pattern is defect.pattern for each in rivals)
    is_envelope = features.sent_spectrum == "envelope"
    evidence = (
        f"The {'envelope spectrum' if is_envelope else 'spectrum'} has {len(lines.clear)} clear harmonics of "
        f"{lines.hz:.1f} Hz ({60 * lines.hz / (features.rpm or math.inf):.2f} × speed). "
        f"The {defect.pattern.name} defect frequency is {defect.order:.2f} × speed"
    )
    if growth >= GROWN_ROW.value:
        evidence += f". They are {growth:.1f} × their baseline"
    level, steps = (
        (lines.acceleration_g, SEVERITY_ENVELOPE_G) if is_envelope else (lines.velocity_mm_s, SEVERITY_MM_S)
    )
    by_level = grade(0.0 if channel.quantity is Quantity.UNCALIBRATED else level, steps)
    is_declared = bool(features.profile.shafts)
    return finding(
        (defect.pattern if is_named else UNNAMED).fault,
        channel,
        max(by_level, grade(growth, [MODERATE_GROWTH]), key=lambda each: each.rank),
        evidence,
        lines.hz,
        guilty[0].margin,
        shaft=defect.source.shaft if is_declared else None,
        part=defect.source.part if is_declared and len(set(rivals)) == 1 else None,
        symptoms=[defect.pattern.symptom],
    )
