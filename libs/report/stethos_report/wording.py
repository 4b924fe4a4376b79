"""Verdicts, identifiers and numbers as people read them, in the terminal and in reports."""

from collections.abc import Mapping, Sequence
from typing import Any

from stethos_common.check_lists import not_checked
from stethos_common.checks import Check, Coverage
from stethos_common.units import PRINTED_UNITS, UNIT_SUFFIXES
from stethos_common.vocabulary import State

SCORE_NAMES = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "macro_auroc": "Macro AUROC",
    "failure_f1": "Failure F1",
}
BASELINE_NAMES = {"majority": "always the commonest class", "rms": "RMS alone", "linear": "a linear model"}
_UNJUDGED: dict[str, str] = {
    State.STOPPED: "the machine stands still",
    State.SENSOR_FAULT: "the sensor is faulty",
}
_IN_CHANNEL_UNIT = ("rms", "peak", "usual_peak", "highest_peak")
# More would crowd the verdict out of its own headline.
MOST_MISSING = 4
# A cause with less than this share is more likely wrong than right, so its repair waits for its check.
LIKELY_CAUSE = 0.5


def conclusions(
    severity: str | None, state: str, faults: Sequence[str], *, has_sensor_problem: bool
) -> list[str]:
    """What a verdict's headline names: each fault once, or why there is none."""
    if severity is None:
        return [_UNJUDGED.get(state, "too little could be checked to tell")]
    caveat = ", but the sensor has a problem" if has_sensor_problem else ""
    return list(dict.fromkeys(faults)) or [f"no fault found{caveat}"]


def caveat(state: str, coverage: str | None, checks: Sequence[Check]) -> str | None:
    """What a headline adds about the checks that could not run."""
    missing = not_checked(checks)
    if not missing or coverage == Coverage.FULL or state in _UNJUDGED:
        return None
    if len(missing) > MOST_MISSING:
        missing[MOST_MISSING - 1 :] = [f"{len(missing) - MOST_MISSING + 1} more"]
    lead = "partly checked; missing" if coverage == Coverage.PARTIAL else "not checked"
    return f"{lead}: {', '.join(missing)}"


def problem_text(channel: str | None, evidence: str) -> str:
    """A sensor problem, which always names its channel."""
    return evidence if channel is None or f" {channel} " in f" {evidence} " else f"{channel}: {evidence}"


def reading(check: Check) -> str:
    """A check's value against its limit, such as `1.2 mm/s, limit 4.5 mm/s, margin 73%`."""
    unit = f" {printed_unit(check.unit)}" if check.unit else ""
    parts = [] if check.value is None else [f"{number(check.value)}{unit}"]
    if check.limit is not None:
        parts.append(f"{'lower ' * check.is_lower_limit}limit {number(check.limit)}{unit}")
    if (margin := check.margin) is not None:
        parts.append(f"margin {margin:.0%}" if margin >= 0 else f"{-margin:.0%} past it")
    return ", ".join(parts)


def contenders(summary: Mapping[str, Any]) -> dict[str, Any]:
    """The scores of an evaluation's method and of its baselines, by name."""
    baselines = {BASELINE_NAMES[name]: scores for name, scores in summary["baselines"].items()}
    return {summary["method"]: summary} | baselines


def plain(identifier: str) -> str:
    return identifier.replace("_", " ")


def words(identifier: str) -> str:
    text = plain(identifier).replace("rms", "RMS", identifier.split("_").count("rms"))
    return text[:1].upper() + text[1:]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def span(hours: float) -> str:
    return f"{number(hours * 3600)} s" if hours < 1 / 30 else rough_span(hours)


def rough_span(hours: float) -> str:
    if hours < 2:
        return f"{hours * 60:.0f} min"
    return f"{hours:.0f} h" if hours < 72 else f"{hours / 24:.0f} days"


def printed_unit(unit: str) -> str:
    return PRINTED_UNITS.get(unit, unit)


def indicator_label(name: str, channel_unit: str = "") -> str:
    for suffix, unit in UNIT_SUFFIXES.items():
        if name.endswith(suffix):
            return f"{words(name.removesuffix(suffix))} ({unit})"
    if channel_unit and name in _IN_CHANNEL_UNIT:
        return f"{words(name)} ({printed_unit(channel_unit)})"
    return words(name)
