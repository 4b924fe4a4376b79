"""What happened to the plant's alarms and health between two times."""

from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import sqlalchemy as sa

from stethos_common.clock import DAY_US
from stethos_common.summaries import COARSE_SPAN_US
from stethos_common.vocabulary import Severity
from stethos_store import rollups
from stethos_store.alarms import alarms
from stethos_store.audit import audit
from stethos_store.filters import among, during

# A day, a long weekend and a monthly route. Only a sensor with no health in one is looked for in the next.
LOOK_BACK_DAYS = (0, 1, 4, 35)


class AlarmChange(NamedTuple):
    id: str
    asset: str
    sensor: str
    fault: str
    severity: Severity
    status: str
    feedback: str | None
    raised_us: int
    time_us: int
    """When it was raised in the period, or else when it last got worse."""


def raised(
    connection: sa.Connection, assets: Collection[str] | None, start_us: int, end_us: int
) -> list[AlarmChange]:
    query = _headlines(assets, alarms.c.raised).where(during(alarms.c.raised, start_us, end_us))
    return _changes(connection, query)


def worsened(
    connection: sa.Connection, assets: Collection[str] | None, start_us: int, end_us: int
) -> list[AlarmChange]:
    """Older alarms that were escalated, or came back."""
    lines = (
        sa.select(audit.c.alarm_id, sa.func.max(audit.c.time).label("time"))
        .where(audit.c.action.in_(("escalated", "raised")), during(audit.c.time, start_us, end_us))
        .group_by(audit.c.alarm_id)
        .subquery()
    )
    query = _headlines(assets, lines.c.time).join_from(alarms, lines, lines.c.alarm_id == alarms.c.id)
    return _changes(connection, query.where(alarms.c.raised < start_us))


def _headlines(assets: Collection[str] | None, time: sa.ColumnElement[int]) -> sa.Select:
    columns = alarms.c["id", "asset", "sensor", "fault", "severity", "status", "feedback", "raised"]
    return sa.select(*columns, time.label("time")).where(among(alarms.c.asset, assets))


def _changes(connection: sa.Connection, query: sa.Select) -> list[AlarmChange]:
    return [AlarmChange(*row)._replace(severity=Severity(row.severity)) for row in connection.execute(query)]


def first_actions(
    connection: sa.Connection, assets: Collection[str] | None, start_us: int, end_us: int
) -> list[dict[str, int]]:
    """For each alarm that was raised in the period, when each action was first done."""
    query = (
        sa.select(audit.c.alarm_id, audit.c.action, sa.func.min(audit.c.time))
        .join_from(alarms, audit, audit.c.alarm_id == alarms.c.id)
        .where(among(alarms.c.asset, assets), during(alarms.c.raised, start_us, end_us))
        .group_by(audit.c.alarm_id, audit.c.action)
    )
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for alarm_id, action, time_us in connection.execute(query):
        found[alarm_id][action] = time_us
    return list(found.values())


def health_at(
    connection: sa.Connection, sensors: Collection[tuple[str, str]], time_us: int
) -> dict[tuple[str, str], float]:
    """By asset and sensor: the best of the last six hours in which it was judged, which no glitch moves."""
    healths: dict[tuple[str, str], float] = {}
    for nearer, further in pairwise(LOOK_BACK_DAYS):
        if not (missing := set(sensors) - healths.keys()):
            break
        span_us, assets = (
            (time_us - further * DAY_US, time_us - nearer * DAY_US),
            {each for each, _ in missing},
        )
        for each in rollups.of_plant(connection, COARSE_SPAN_US, "health", *span_us, assets):
            if (each.asset, each.sensor) in missing:
                healths[each.asset, each.sensor] = each.extremes["health"][1]
    return healths
