"""A sensor's latest row. Telemetry tags may come in separate messages, so each keeps its own latest."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter

from msgspec.structs import replace

from stethos_common.assessments import Assessment, Resend
from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.checks import Check, Outcome, coverage_of
from stethos_common.clock import DAY_US, SECOND_US, to_iso
from stethos_common.summaries import Latest, LatestTag
from stethos_common.vocabulary import Severity, State, worst
from stethos_diagnosis.watermarks import AHEAD_US

# While nothing changes, the row is rewritten only this often.
REFRESH_US = 10 * SECOND_US
HEALTH_STEP = 2
# A tag no longer vouches for the machine once it is a day, and two of its longest gaps, behind the others.
OVERDUE_US, OVERDUE_GAPS = DAY_US, 2
# A tag that was renamed or removed must not stay for ever. This outlasts a monthly round.
FORGOTTEN_US = 45 * DAY_US
# A sensor takes the first of these states that any of its tags has.
_STATES = (State.SENSOR_FAULT, State.LEARNING, State.ASSESSED, State.STOPPED)
_outcome = attrgetter("check", "channel", "outcome")


def is_current(shown: Latest | None, assessment: Assessment) -> bool:
    """Late data is the newest that is known only of a machine that was declared anew, or has relearned."""
    if not assessment.late:
        return True
    is_new = shown is not None and assessment.relearn_count > shown.relearn_count
    return bool(assessment.number) and (shown is None or is_new or _time_us(assessment) > shown.time_us)


def _time_us(assessment: Assessment) -> int:
    """Its receipt stands in for a time that cannot be true."""
    is_misdated = any(
        each.problem == "clock" or (each.problem == "stuck" and assessment.resend)
        for each in assessment.sensor_problems
    )
    if assessment.received_us and (is_misdated or assessment.time_us - assessment.received_us > AHEAD_US):
        return assessment.received_us
    return assessment.time_us


def after(shown: Latest | None, assessment: Assessment) -> Latest:
    if shown and assessment.relearn_count > shown.relearn_count:
        shown = None
    time_us = _time_us(assessment)
    if shown and not assessment.late:
        # Channels that are sent apart may lag each other, and the store keeps no row that goes back.
        time_us = max(time_us, shown.time_us)
    own = Latest(
        asset=assessment.asset,
        sensor=assessment.sensor,
        time_us=time_us,
        state=assessment.state,
        severity=assessment.severity,
        health=assessment.health,
        hours_to_limit=_hours_to_limit(shown, assessment),
        recent_health=shown.recent_health if shown else (),
        checks=assessment.checks,
        coverage=assessment.coverage,
        relearn_count=assessment.relearn_count,
    )
    if assessment.sensor != TELEMETRY_SENSOR:
        return own
    own = replace(own, tags=_tags(assessment, shown.tags if shown else {}))
    if shown is None or shown.relearn_count != own.relearn_count:
        return own
    return _with_other_tags(own, shown)


def _hours_to_limit(shown: Latest | None, assessment: Assessment) -> float | None:
    """A standstill mends nothing, so work that was due before the weekend keeps a date."""
    if assessment.time_to_limit:
        return assessment.time_to_limit.hours
    return shown.hours_to_limit if shown and assessment.state is State.STOPPED else None


def is_news(shown: Latest, latest: Latest) -> bool:
    return (
        latest.time_us - shown.time_us >= REFRESH_US
        or latest.relearn_count != shown.relearn_count
        or (shown.state, shown.severity) != (latest.state, latest.severity)
        or abs((shown.health or 0) - (latest.health or 0)) >= HEALTH_STEP
        or _outcomes_differ(shown.checks, latest.checks)
        or any(_is_tag_news(shown.tags.get(name), tag) for name, tag in latest.tags.items())
    )


def _is_tag_news(shown: LatestTag | None, tag: LatestTag) -> bool:
    return (
        shown is None
        or tag.time_us - shown.time_us >= REFRESH_US
        or (shown.state, shown.severity) != (tag.state, tag.severity)
    )


def _outcomes_differ(shown: Iterable[Check], latest: Iterable[Check]) -> bool:
    before, now = list(map(_outcome, shown)), list(map(_outcome, latest))
    return before != now and set(before) != set(now)


def _tags(assessment: Assessment, before: Mapping[str, LatestTag]) -> dict[str, LatestTag]:
    """The tags that this assessment speaks of, unless a newer value of theirs is known."""
    troubled = [problem.channel for problem in assessment.sensor_problems]
    if assessment.resend is Resend.KNOWN:
        troubled += [each.channel for each in assessment.checks]
    blamed = [finding.channel for finding in assessment.findings]
    tags, time_us = {}, _time_us(assessment)
    for name in dict.fromkeys([*assessment.indicators, *filter(None, troubled + blamed)]):
        known = before.get(name)
        gap_us = time_us - known.time_us if known else 0
        if gap_us < 0 and (assessment.late or not assessment.number):
            continue
        severity, health = assessment.severity, assessment.health
        if assessment.findings:
            severity = worst(each.severity for each in assessment.findings if each.channel in (name, None))
            health = health if severity is assessment.severity else None
        longest_gap_us = max(gap_us, known.longest_gap_us if known else 0)
        tags[name] = LatestTag(time_us, assessment.state, severity, health, longest_gap_us)
    return tags


def _with_other_tags(own: Latest, shown: Latest) -> Latest:
    """A quiet tag says nothing of a failing one that was sent apart from it."""
    others = {
        name: tag
        for name, tag in shown.tags.items()
        if name not in own.tags and own.time_us - tag.time_us < FORGOTTEN_US
    }
    if not others:
        return own
    overdue = {
        name: tag.time_us
        for name, tag in others.items()
        if own.time_us - tag.time_us > max(OVERDUE_US, OVERDUE_GAPS * tag.longest_gap_us)
    }
    kept = [_aged(each, overdue) for each in shown.checks if each.channel in others]
    checks = _joined(own.checks, kept)
    # Damage that was last seen is still there, but good health that was last seen may be gone.
    vouching = [tag for name, tag in others.items() if name not in overdue and own.state is not State.STOPPED]
    failing = [tag for tag in others.values() if tag.severity not in (None, Severity.NORMAL)]
    counted = [*own.tags.values(), *vouching, *failing]
    severities = [tag.severity for tag in counted if tag.severity]
    severity = worst(severities) if severities else None
    if severity is Severity.NORMAL and any(
        each.outcome is Outcome.FAILED or each.is_in_doubt for each in checks
    ):
        severity = None
    health = min((tag.health for tag in counted if severity and tag.health is not None), default=None)
    running = [tag.state for tag in vouching if tag.state is not State.STOPPED]
    return replace(
        own,
        tags=others | own.tags,
        state=min([own.state, *running], key=_STATES.index),
        severity=severity,
        health=health,
        checks=checks,
        coverage=coverage_of(checks),
    )


def _aged(check: Check, overdue: Mapping[str, int]) -> Check:
    if check.channel is None or check.channel not in overdue or check.outcome is not Outcome.PASSED:
        return check
    reason = f"{check.channel} has sent no value since {to_iso(overdue[check.channel])}"
    return replace(check, outcome=Outcome.NOT_CHECKED, value=None, reason=reason)


def _joined(fresh: Sequence[Check], kept: Sequence[Check]) -> tuple[Check, ...]:
    """The newer check stands, except that one that could not run does not undo what another tag showed."""
    joined = {(each.check, each.channel): each for each in kept}
    answered = {each.check for each in kept}
    for each in fresh:
        known = joined.get((each.check, each.channel))
        has_failed = known is not None and known.outcome is Outcome.FAILED
        is_answered = each.channel is None and each.check in answered
        if each.outcome is not Outcome.NOT_CHECKED or not (has_failed or is_answered):
            joined[each.check, each.channel] = each
    return tuple(joined.values())
