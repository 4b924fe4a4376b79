"""The checks of a robot's joints, from what their last cycles showed."""

from collections.abc import Sequence
from typing import NamedTuple

from stethos_common.assessments import Finding
from stethos_common.checks import JOINT_CHECKS
from stethos_common.joint_channels import JointChannels
from stethos_common.profiles import Channel
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import Fault, Severity
from stethos_diagnosis.health import anomaly_confidence
from stethos_diagnosis.joints.history import ArmCondition
from stethos_diagnosis.joints.routines import FIRST_CYCLES
from stethos_diagnosis.joints.wear import RIPPLE_LIMIT, SMALLEST_RISE, FrictionWear, RippleWear
from stethos_diagnosis.results import BASELINE, CheckResult, Subject, Threshold

FRICTION = Subject(JOINT_CHECKS[0], "Friction was", vouches=True)
RIPPLE = Subject(JOINT_CHECKS[1], "The reducer's ripple was")
RIPPLE_THRESHOLD = Threshold(RIPPLE_LIMIT, "×", "twice its baseline, which load and heat do not reach")
FALL_THRESHOLD = Threshold(100 * SMALLEST_RISE, "%", "a fall in most joints that would hide the least rise")
FRICTION_SOURCE = f"{SMALLEST_RISE:.0%} over its baseline, or more where its cycles scatter"
# Where moderate and major begin. Grease that is due adds some tens of per cent, and a failing reducer more.
FRICTION_GRADES, RIPPLE_GRADES = (0.12, 0.35), (3.0, 6.0)
# A joint's last result stands for this many cycles in which it could not be compared.
STANDS_FOR_CYCLES = 10

LEARNING = f"friction and ripple need {FIRST_CYCLES} whole cycles of this program, at this speed and load"
FIRST_CYCLE = "friction and ripple are compared when a cycle ends"
NO_CYCLES = "the arm has not repeated a path in the last minutes of motion"
HARDLY_MOVES = "the joint hardly moves both ways in this program, or its current or torque does not change"
MAY_BE_COLD = "it has risen, but no more than cold grease would explain"
SPARE = "{} is judged for {}: give a second robot its own asset, or choose its columns with --channel"
UNLIKE_GIVEN = (
    "the baseline that was given has no cycle of this program, speed and load, "
    "so the log was compared with its own start instead"
)
UNDER_GIVEN = (
    "the baseline that was given has more friction in most joints, which can hide a rise in one: "
    "record it when the robot is warm"
)
NO_RIPPLE = "it needs the joint's position at 40 Hz or more, over a sweep of 15° or more"


class ArmJudgement(NamedTuple):
    score: float | None
    """None where no joint's friction could be compared."""
    results: tuple[CheckResult, ...]
    indicators: dict[str, dict[str, float]]


def judge(
    joints: Sequence[JointChannels],
    channels: Sequence[Channel],
    condition: ArmCondition,
    *,
    waits_for: str | None,
) -> ArmJudgement:
    """`waits_for` says why the last motion was not compared."""
    results, scores, indicators = [], [], {}
    for joint, wear in zip(joints, condition.wears, strict=True):
        if joint.effort is None:
            place = joint.places[0]
            results.append(FRICTION.not_checked("no torque or current is sent", channels[place].name))
            continue
        channel, friction, ripple = channels[joint.effort], wear.friction, wear.ripple
        results += [
            FRICTION.not_checked(SPARE.format(channel.name, joint.name), channels[place].name)
            for place in joint.spare_efforts
        ]
        has_lapsed = wear.unmeasured > STANDS_FOR_CYCLES or waits_for == NO_CYCLES
        if friction and (friction.is_raised or not has_lapsed):
            results.append(_friction(friction, joint, channel))
            scores.append(max(friction.rise / friction.limit, 0))
            indicators[channel.name] = _indicators(friction, ripple, condition.cycle_s)
        elif not joint.has_motion:
            results.append(FRICTION.not_checked("no position or speed is sent", channel.name))
        else:
            subject = BASELINE if waits_for in (LEARNING, FIRST_CYCLE) else FRICTION
            results.append(subject.not_checked(waits_for or HARDLY_MOVES, channel.name))
        if ripple and (ripple.is_raised or not has_lapsed):
            results.append(_ripple(ripple, joint, channel))
        elif channel.name in indicators:
            results.append(RIPPLE.not_checked(NO_RIPPLE, channel.name))
    if scores:
        results += _given_baseline(condition)
    return ArmJudgement(max(scores, default=None), tuple(results), indicators)


def _given_baseline(condition: ArmCondition) -> list[CheckResult]:
    """Why healthy recordings that were given show less than they seem to."""
    if condition.fall_from_given > SMALLEST_RISE:
        fall_pct = round(100 * condition.fall_from_given, 1)
        return [FRICTION.not_checked(UNDER_GIVEN, None, fall_pct, FALL_THRESHOLD)]
    return [FRICTION.not_checked(UNLIKE_GIVEN)] if condition.is_unlike_given else []


def _indicators(friction: FrictionWear, ripple: RippleWear | None, cycle_s: float | None) -> dict[str, float]:
    values = {
        "friction_rise_pct": round(100 * friction.rise, 1),
        "friction_dry": friction.dry,
        "friction_viscous": friction.viscous,
        "ripple": ripple.amplitude if ripple else None,
        "ripple_order": ripple.tallest_order if ripple else None,
        "cycle_s": cycle_s,
    }
    return {name: float(f"{value:.4g}") for name, value in values.items() if value is not None}


def _friction(wear: FrictionWear, joint: JointChannels, channel: Channel) -> CheckResult:
    rise_pct, threshold = (
        round(100 * wear.rise, 1),
        Threshold(round(100 * wear.limit, 1), "%", FRICTION_SOURCE),
    )
    if wear.may_be_cold and not wear.is_raised:
        return FRICTION.not_checked(MAY_BE_COLD, channel.name, rise_pct, threshold)
    if not wear.is_raised:
        if wear.rise < wear.limit:
            return FRICTION.passed(channel.name, rise_pct, threshold)
        return FRICTION.failed(channel.name, rise_pct, threshold, ())
    unit = f" {channel.unit}" if channel.unit else ""
    finding = Finding(
        fault=Fault.FRICTION,
        severity=_severity(wear.rise, FRICTION_GRADES),
        confidence=anomaly_confidence(wear.rise / wear.limit),
        channel=channel.name,
        evidence=f"The friction of {joint.name} is {wear.rise:.0%} over its baseline, allowing for speed, "
        f"temperature and payload ({channel.name}: dry {wear.dry:.3g}{unit}, "
        f"viscous {wear.viscous:.3g}{unit} at 1 rad/s)",
        part=channel.part or joint.name,
        basis="baseline",
        symptoms=(Symptom.LOAD_HIGH,),
    )
    return FRICTION.failed(channel.name, rise_pct, threshold, [finding])


def _ripple(wear: RippleWear, joint: JointChannels, channel: Channel) -> CheckResult:
    if not wear.is_raised:
        return RIPPLE.passed(channel.name, wear.growth, RIPPLE_THRESHOLD)
    finding = Finding(
        fault=Fault.GEAR_WEAR,
        severity=_severity(wear.growth, RIPPLE_GRADES),
        confidence=anomaly_confidence(wear.growth),
        channel=channel.name,
        evidence=f"The reducer of {joint.name} ripples {wear.growth:.1f} times as much as in its baseline, "
        f"about {wear.order} times in each turn of the joint ({channel.name})",
        part=channel.part or joint.name,
        basis="baseline",
        symptoms=(Symptom.MESH,),
    )
    return RIPPLE.failed(channel.name, wear.growth, RIPPLE_THRESHOLD, [finding])


def _severity(value: float, grades: tuple[float, float]) -> Severity:
    return (Severity.MINOR, Severity.MODERATE, Severity.MAJOR)[sum(value >= grade for grade in grades)]
