"""What a window says about a fault's being gone. Only a check that passed says anything."""

from collections.abc import Collection
from typing import NamedTuple

from stethos_common.alarms import Condition
from stethos_common.assessments import Assessment
from stethos_common.check_lists import title
from stethos_common.checks import JOINT_CHECKS, Check, Outcome
from stethos_common.vocabulary import Fault, State

# A fault may show at one speed or in one program only, so quiet elsewhere says little.
OTHER_REGIME_WEIGHT = 0.02
BASELINE_CHECK = "baseline"
# These hold a value against a fixed number, or carry it from program to program, so any running will do.
_ABSOLUTE_CHECKS = ("velocity", "temperature", "limit", *JOINT_CHECKS)


class Sightings(NamedTuple):
    """Where a problem has shown."""

    regimes: Collection[str | None]
    """Those that had no baseline at the time."""
    baselines: Collection[str]
    unit: str | None
    """Of the fixed limit that it passed."""


def channels_of(assessment: Assessment) -> set[str]:
    """Those that it has news of."""
    troubled = {each.channel for each in assessment.sensor_problems if each.channel}
    return troubled | assessment.indicators.keys()


def is_among(channel: str | None, channels: Collection[str]) -> bool:
    """A finding on a motor's phases joins their names with `+`."""
    return channel is None or channel in channels or any(each in channels for each in channel.split("+"))


def limit_unit(condition: Condition, assessment: Assessment) -> str | None:
    checks = _checks_of(condition, assessment) if _is_absolute(condition) else ()
    return next((each.unit for each in checks), None)


def has_passed(condition: Condition, assessment: Assessment, *, may_stand: bool = False) -> bool:
    """With `may_stand`, a check of the channel's last reading will do, where this one has no news of it."""
    checks = _checks_of(condition, assessment)
    return (
        bool(checks)
        and (may_stand or is_among(condition.channel, assessment.indicators))
        and all(each.outcome is Outcome.PASSED for each in checks)
        # A change that has not lasted yet passes too, and is no sign of health.
        and not any(each.check == BASELINE_CHECK and (each.margin or 0) < 0 for each in checks)
    )


def failed_channels(condition: Condition, assessment: Assessment) -> list[str]:
    """Those that feel its fault. A limit is each channel's own."""
    if condition.fault == Fault.OVER_LIMIT:
        return []
    failed = (each for each in assessment.checks if each.outcome is Outcome.FAILED)
    return [each.channel for each in failed if each.channel and each.check == condition.check]


def weight(
    condition: Condition,
    seen: Sightings,
    assessment: Assessment,
    trusted: Collection[str],
    *,
    may_stand: bool = False,
) -> float:
    """From 0 to 1 quiet window. `trusted` are the baselines that the machine had while it was sound."""
    if condition.fault == Fault.SENSOR_FAULT:
        is_hidden = condition.check == "detached" and assessment.state is State.STOPPED
        return float(is_among(condition.channel, channels_of(assessment)) and not is_hidden)
    if condition.check is None or not assessment.checks:
        # One of the two was stored without its checks.
        if assessment.severity is None or not is_among(condition.channel, assessment.indicators):
            return 0.0
        if condition.fault == Fault.ANOMALY and assessment.state is State.LEARNING:
            return 0.0
    elif not has_passed(condition, assessment, may_stand=may_stand):
        return 0.0
    if _is_absolute(condition):
        return float(seen.unit is None or seen.unit == limit_unit(condition, assessment))
    if assessment.baseline in seen.baselines or assessment.regime in seen.regimes:
        return 1.0
    # A baseline that was learned since may have learned the fault.
    is_in_doubt = bool(seen.baselines) or condition.check == BASELINE_CHECK
    return 0.0 if is_in_doubt and assessment.baseline not in trusted else OTHER_REGIME_WEIGHT


def why_unchecked(condition: Condition, assessment: Assessment) -> str | None:
    """For a window of a running machine that gave no evidence. None if the check ran, and failed."""
    checks = _checks_of(condition, assessment)
    if not is_among(condition.channel, channels_of(assessment)):
        return f"{condition.channel} is not sent"
    if any(each.outcome is Outcome.FAILED for each in checks) or condition.fault == Fault.SENSOR_FAULT:
        return None
    if reasons := [each.reason for each in checks if each.outcome is Outcome.NOT_CHECKED]:
        return f"its check cannot run ({reasons[0]})"
    if not checks:
        return f"its check ({title(condition.check or condition.fault)}) is no longer made"
    if not has_passed(condition, assessment):
        return None
    return "the speed, load, program, sample rate or unit is no longer the one in which it showed"


def _is_absolute(condition: Condition) -> bool:
    return (condition.check or "").partition(":")[0] in _ABSOLUTE_CHECKS


def _checks_of(condition: Condition, assessment: Assessment) -> list[Check]:
    own = {condition.channel or "", *(condition.channel or "").split("+")}
    return [
        each
        for each in assessment.checks
        if each.check == condition.check and (condition.channel is None or is_among(each.channel, own))
    ]
