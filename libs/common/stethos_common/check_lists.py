"""A list of checks in short: what a headline names, and what history keeps."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from stethos_common.assessments import Assessment
from stethos_common.checks import Check, Outcome

# The check of whether a channel gives anything to judge.
_SIGNAL = "signal"
# In a stored check, stands for prose that the row holds elsewhere.
_DITTO = ""


def title(check: str) -> str:
    """`limit:oil` is "limit on oil". What follows the colon is the user's own name, and stays as typed."""
    kind, _, subject = check.partition(":")
    return kind.replace("_", " ") + (f" on {subject}" if subject else "")


def not_checked(checks: Sequence[Check]) -> list[str]:
    """What is missing, in a few words each. A channel is named where others were checked and it was not."""
    ran = [each for each in checks if each.outcome is not Outcome.NOT_CHECKED]
    if len(ran) == len(checks):
        return []
    kinds, channels = {each.check for each in ran}, {each.channel for each in ran}
    names = []
    for each in checks:
        if each.outcome is not Outcome.NOT_CHECKED:
            continue
        if each.channel and each.check == _SIGNAL:
            names.append(f"channel {each.channel}")
        elif each.channel is None or each.check not in kinds:
            names.append(title(each.check))
        elif each.channel in channels:
            names.append(f"{title(each.check)} of {each.channel}")
        else:
            names.append(f"channel {each.channel}")
    return list(dict.fromkeys(names))


def decisive(checks: Sequence[Check]) -> tuple[Check, ...]:
    """Those that failed or could not run, and of each kind the closest pass, without its prose."""
    closest: dict[str, tuple[float, Check]] = {}
    kept: list[Check] = []
    for each in checks:
        if each.outcome is not Outcome.PASSED:
            kept.append(each)
            continue
        margin, known = _margin(each), closest.get(each.check)
        if known is None or margin < known[0]:
            closest[each.check] = margin, each
    return (*kept, *[replace(each, reason=None, source=None) for _, each in closest.values()])


def _margin(check: Check) -> float:
    margin = check.margin
    return math.inf if margin is None else margin


def for_history(assessment: Assessment) -> Assessment:
    """As it is stored, with each piece of prose once. `checks_of` and `notes_of` read it back.

    A note that ends in a check's reason is cut at its colon.
    """
    if not assessment.checks:
        return assessment
    checks = decisive(assessment.checks)
    if not any(each.reason or each.source for each in checks):
        return replace(assessment, checks=checks)
    row = replace(assessment, checks=_without_repeats(checks, assessment))
    reasons = _reasons(row.checks)
    shortened = replace(row, notes=tuple(_without_reason(note, reasons) for note in row.notes))
    return shortened if notes_of(shortened) == assessment.notes else row


def _without_repeats(checks: Sequence[Check], assessment: Assessment) -> tuple[Check, ...]:
    """Leaves out a reason that is its finding's evidence, and a source that its kind of check just gave.

    Channels that fail together say the same in other figures, so only the worst keeps a reason of its own.
    """
    failed = sorted((each for each in checks if each.outcome is Outcome.FAILED), key=_margin, reverse=True)
    worst = {each.check: each for each in failed}
    sources: dict[str, str] = {}
    short = []
    for each in checks:
        reason, source = each.reason, each.source
        if reason and each.outcome is Outcome.FAILED:
            if reason == _evidence(each, assessment):
                reason = _DITTO
            elif each is not worst[each.check]:
                reason = None
        if source and source == sources.get(each.check):
            source = _DITTO
        elif source:
            sources[each.check] = source
        is_same = (reason, source) == (each.reason, each.source)
        short.append(each if is_same else replace(each, reason=reason, source=source))
    return tuple(short)


def checks_of(assessment: Assessment) -> list[Check]:
    sources: dict[str, str] = {}
    whole = []
    for each in assessment.checks:
        if each.source:
            sources[each.check] = each.source
        reason = _evidence(each, assessment) if each.reason == _DITTO else each.reason
        source = sources.get(each.check) if each.source == _DITTO else each.source
        is_whole = reason is each.reason and source is each.source
        whole.append(each if is_whole else replace(each, reason=reason, source=source))
    return whole


def _evidence(check: Check, assessment: Assessment) -> str | None:
    """A finding on a motor's phases joins their names with `+`."""
    for finding in assessment.findings:
        channels = (None, finding.channel, *(finding.channel or "").split("+"))
        if finding.check == check.check and check.channel in channels:
            return finding.evidence
    return None


def notes_of(assessment: Assessment) -> tuple[str, ...]:
    reasons = iter(_reasons(assessment.checks) if assessment.notes else ())
    return tuple(note + next(reasons, "") if note.endswith(": ") else note for note in assessment.notes)


def _without_reason(note: str, reasons: Sequence[str]) -> str:
    return next((note.removesuffix(each) for each in reasons if note.endswith(f": {each}")), note)


def _reasons(checks: Sequence[Check]) -> list[str]:
    return [each.reason for each in checks if each.outcome is Outcome.NOT_CHECKED and each.reason]
