"""The recorder stage: every assessment becomes a row, and feeds its sensor's roll-ups and latest state."""

from collections.abc import Sequence
from functools import partial

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from stethos_common import wire
from stethos_common.assessments import Assessment
from stethos_common.check_lists import for_history, not_checked
from stethos_common.clock import SECOND_US, now_us
from stethos_common.stages import AssetState, Classifiers, Stage
from stethos_common.summaries import FINE_SPAN_US, Extremes, Latest, Rollup, extremes_of, widened
from stethos_recorder import latest
from stethos_runtime import metrics
from stethos_runtime.notices import ASSESSMENTS, Notices
from stethos_runtime.platform import Platform
from stethos_runtime.workers import Sink
from stethos_store import history, rollups
from stethos_store.database import after_commit

# Few enough that a stream client can be sent them before its queue overflows.
NOTICE_ASSESSMENTS = 500
RECENT_SPANS = 24

Record = Assessment | Rollup | Latest


class _Open(Struct, frozen=True, array_like=True):
    """The ten minutes that are still being summed up."""

    start_us: int
    extremes: Extremes
    relearn_count: int | None = None


def stage(_: Classifiers) -> Stage[Assessment, Record]:
    return Stage(accepts=Assessment, step=record)


def sink(platform: Platform) -> Sink[Record]:
    return Sink(partial(write, notices=platform.notices))


def record(assessment: Assessment, state: AssetState) -> list[Record]:
    records: list[Record] = [assessment]
    key = f"open/{assessment.sensor}"
    start_us = assessment.time_us // FINE_SPAN_US * FINE_SPAN_US
    span = state.get(key, _Open)
    closed = None
    # A span that a wrong clock opened must not keep those of the right one from opening.
    if span is None or start_us > span.start_us or (start_us < span.start_us and not assessment.late):
        closed = span
        state.put(key, _Open(start_us, extremes_of(assessment), assessment.relearn_count))
    elif start_us < span.start_us:
        records.append(_rollup(assessment, _Open(start_us, extremes_of(assessment))))
    elif (extremes := widened(span.extremes, assessment)) is not span.extremes:
        state.put(key, replace(span, extremes=extremes))
    if closed:
        records.append(_rollup(assessment, closed))
    is_trend = (
        closed and closed.start_us < start_us and closed.relearn_count in (None, assessment.relearn_count)
    )
    if row := _latest(assessment, closed if is_trend else None, state):
        records.append(row)
    return records


def _rollup(assessment: Assessment, span: _Open) -> Rollup:
    return Rollup(
        asset=assessment.asset, sensor=assessment.sensor, start_us=span.start_us, extremes=span.extremes
    )


def _latest(assessment: Assessment, closed: _Open | None, state: AssetState) -> Latest | None:
    key = f"latest/{assessment.sensor}"
    shown = state.get(key, Latest)
    if not latest.is_current(shown, assessment):
        return None
    now = latest.after(shown, assessment)
    if shown and not closed and not latest.is_news(shown, now):
        return None
    if closed and "health" in closed.extremes:
        now = replace(now, recent_health=(*now.recent_health, closed.extremes["health"][0])[-RECENT_SPANS:])
    now = replace(now, not_checked=tuple(not_checked(now.checks)))
    state.put(key, now)
    return now


def write(connection: sa.Connection, records: Sequence[Record], notices: Notices) -> None:
    assessments = [item for item in records if isinstance(item, Assessment)]
    history.add(connection, [for_history(each) for each in assessments])
    history.set_latest(connection, [item for item in records if isinstance(item, Latest)])
    rollups.add(connection, [item for item in records if isinstance(item, Rollup)])

    def announce(_: object) -> None:
        stored_us = now_us()
        timely = [assessment for assessment in assessments if not assessment.late]
        metrics.LATE.inc(len(assessments) - len(timely))
        for assessment in timely:
            metrics.ASSESSMENT_LATENCY.observe((stored_us - assessment.received_us) / SECOND_US)
        if timely and notices.is_heard(ASSESSMENTS):
            for first in range(0, len(timely), NOTICE_ASSESSMENTS):
                notices.publish(ASSESSMENTS, wire.encode(timely[first : first + NOTICE_ASSESSMENTS]))

    after_commit(connection, announce)
