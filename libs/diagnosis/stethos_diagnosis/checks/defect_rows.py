"""Rolling bearings in a sent spectrum: a row of lines at a defect's rate that is long, tall or has grown.

Sound bearings hum at their defect frequencies too, so a line or three in a plain spectrum prove nothing.
"""

import math
from typing import NamedTuple

from stethos_common.assessments import Finding
from stethos_common.features import ChannelFeatures, DefectRow, Features
from stethos_common.units import Quantity
from stethos_common.vocabulary import Fault
from stethos_diagnosis.checks.bearing import BEARING
from stethos_diagnosis.checks.rule import Learned, finding, grade, least_growth
from stethos_diagnosis.machine.bearing_defects import UNNAMED, Defect
from stethos_diagnosis.machine.kinematics import Kinematics
from stethos_diagnosis.results import CheckResult, Threshold
from stethos_signals.defect_rows import FEWEST_HARMONICS

LONG_ROW = Threshold(12, "harmonics", "sound bearings showed up to 8 of 20")
ENVELOPE_ROW = Threshold(FEWEST_HARMONICS, "harmonics", "a sound bearing's envelope has a line or two")
TALL_ROW = Threshold(0.5, "mm/s", "sound bearings' rows stay under a fifth of this")
GROWN_ROW = Threshold(3.0, "× baseline", "growth that load and mounting do not give")
# Where a defect is moderate, and major: by the row in a plain spectrum, and in an envelope's.
SEVERITY_MM_S, SEVERITY_ENVELOPE_G = (TALL_ROW.value, 2.0), (0.1, 0.5)
MODERATE_GROWTH = 3 * GROWN_ROW.value
# Looseness makes rows at half orders. A defect's rate lies this near one only by chance.
IN_STEP_ORDERS = 0.01
EARLY_DAMAGE = "A plain spectrum shows early bearing damage only against a baseline"
_NEVER_VOUCHING = BEARING._replace(vouches=False)


class _RowTrial(NamedTuple):
    channel: ChannelFeatures
    row: DefectRow
    defect: Defect
    value: float
    threshold: Threshold
    growth: float

    @property
    def margin(self) -> float:
        return self.value / self.threshold.value

    @property
    def weight(self) -> tuple[int, float]:
        return len(self.row.clear), self.row.velocity_mm_s


def check(features: Features, learned: Learned) -> list[CheckResult]:
    profile = features.profile
    bearings = profile.train.shaft(profile.sensor_shaft).bearings
    if bearings and not any(each.is_rolling for each in bearings):
        return []
    if not any(each.defect_rows for each in features.channels):
        return [BEARING.not_checked(_blindness(features, is_known=any(each.orders for each in bearings)))]
    defects = {
        each.source.label: each for each in Kinematics.of(features).defects if each.pattern.strikes == 1
    }
    trials = [
        _trial(channel, row, defects[row.source], features, learned)
        for channel in features.channels
        for row in channel.defect_rows
    ]
    guilty = sorted((each for each in trials if each.margin >= 1), key=lambda each: each.weight, reverse=True)
    results = []
    for channel in features.channels:
        name = channel.channel.name
        best = max((each for each in trials if each.channel is channel), key=lambda each: each.margin)
        if guilty and guilty[0].channel is channel:
            results.append(
                BEARING.failed(name, guilty[0].value, guilty[0].threshold, [_finding(guilty, features)])
            )
        elif best.margin >= 1:
            results.append(BEARING.failed(name, best.value, best.threshold, ()))
        else:
            results.append(_passed(best, features))
    return results


def _blindness(features: Features, *, is_known: bool) -> str:
    if not is_known:
        return "give the bearing's type, geometry or orders"
    if not features.rpm or math.isinf(Kinematics.of(features).speed_error):
        return "give the speed"
    return f"the spectrum is too coarse, or ends before {FEWEST_HARMONICS} times a defect's frequency"


def _trial(
    channel: ChannelFeatures, row: DefectRow, defect: Defect, features: Features, learned: Learned
) -> _RowTrial:
    """By the way in which the row comes nearest to showing a defect."""
    half_orders = 2 * 60 * row.hz / (features.rpm or math.inf)
    count = len(row.clear) if abs(half_orders - round(half_orders)) > 2 * IN_STEP_ORDERS else 0
    if features.sent_spectrum == "envelope":
        # Regular impacts always show their own rate.
        return _RowTrial(channel, row, defect, count if 1 in row.clear else 0, ENVELOPE_ROW, 0.0)
    norms, growth = learned.get(channel.channel.name, {}), 0.0
    ways = [(float(count), LONG_ROW)]
    if count >= FEWEST_HARMONICS and channel.quantity is not Quantity.UNCALIBRATED:
        ways.append((row.velocity_mm_s, TALL_ROW))
    for name in row.levels.keys() & norms.keys():
        grown = row.levels[name] / math.exp(norms[name].level)
        growth = max(growth, grown)
        if count >= FEWEST_HARMONICS:
            ways.append(
                (grown, GROWN_ROW._replace(value=round(least_growth(norms[name], GROWN_ROW.value), 1)))
            )
    return _RowTrial(channel, row, defect, *max(ways, key=lambda way: way[0] / way[1].value), growth)


def _passed(best: _RowTrial, features: Features) -> CheckResult:
    is_envelope, row = features.sent_spectrum == "envelope", best.row
    reason = (
        f"The {best.defect.pattern.name} frequency ({row.hz:.1f} Hz) has {len(row.clear)} clear harmonics"
    )
    note = None if is_envelope or best.growth else EARLY_DAMAGE
    subject = BEARING if is_envelope else _NEVER_VOUCHING
    return subject.passed(best.channel.channel.name, best.value, best.threshold, reason, note=note)


def _finding(guilty: list[_RowTrial], features: Features) -> Finding:
    """One defect's sidebands fill the others' rows, so only the longest is named, and only if it leads."""
    best = guilty[0]
    channel, row, source = best.channel, best.row, best.defect.source
    rivals = [
        each.defect for each in guilty if len(each.row.clear) == len(row.clear) and each.channel is channel
    ]
    is_alone = all(each.pattern is best.defect.pattern for each in rivals)
    # A ball's rate alone does not name it.
    pattern = (
        best.defect.pattern if is_alone and best.defect.pattern.fault is not Fault.BEARING_BALL else UNNAMED
    )
    is_envelope = features.sent_spectrum == "envelope"
    evidence = (
        f"The {'envelope spectrum' if is_envelope else 'spectrum'} has {len(row.clear)} clear harmonics of "
        f"{row.hz:.1f} Hz ({60 * row.hz / (features.rpm or math.inf):.2f} × speed). "
        f"The {best.defect.pattern.name} defect frequency is {source.order:.2f} × speed"
    )
    if best.growth >= GROWN_ROW.value:
        evidence += f". They are {best.growth:.1f} × their baseline"
    level, steps = (
        (row.acceleration_g, SEVERITY_ENVELOPE_G) if is_envelope else (row.velocity_mm_s, SEVERITY_MM_S)
    )
    by_level = grade(0.0 if channel.quantity is Quantity.UNCALIBRATED else level, steps)
    severity = max(by_level, grade(best.growth, [MODERATE_GROWTH]), key=lambda each: each.rank)
    is_declared = bool(features.profile.shafts)
    return finding(
        pattern.fault,
        channel,
        severity,
        evidence,
        row.hz,
        best.margin,
        shaft=source.shaft if is_declared else None,
        part=source.part if is_declared and len(rivals) == 1 else None,
        symptoms=[best.defect.pattern.symptom],
    )
