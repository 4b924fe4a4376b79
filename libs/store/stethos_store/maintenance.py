"""Maintenance records: what was found and done when an alarm was closed, or a machine failed without one."""

from collections.abc import Collection

import sqlalchemy as sa

from stethos_knowledge.experience import Confirmed
from stethos_knowledge.records import Record
from stethos_store import counters
from stethos_store.alarms import alarms
from stethos_store.filters import among, before, during
from stethos_store.inserts import upsert
from stethos_store.schema import Moment, metadata

REVISION = "maintenance"

records = sa.Table(
    "maintenance_records",
    metadata,
    # Where `alarmed` is false, an identifier of the record's own.
    sa.Column("alarm_id", sa.Text, primary_key=True),
    sa.Column("asset", sa.Text, nullable=False, index=True),
    sa.Column("sensor", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("fault", sa.Text, nullable=False),
    sa.Column("raised", Moment, key="raised_us", nullable=False),
    sa.Column("announced", Moment, key="announced_us", nullable=False),
    sa.Column("closed", Moment, key="closed_us", nullable=False, index=True),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("cause_id", sa.Text),
    sa.Column("cause", sa.Text),
    sa.Column("part", sa.Text),
    sa.Column("action", sa.Text),
    sa.Column("repair_hours", sa.Float),
    sa.Column("note", sa.Text),
    sa.Column("downtime_hours", sa.Float),
    sa.Column("cost", sa.Float),
    sa.Column("work_order", sa.Text),
    sa.Column("outcome", sa.Text, nullable=False, server_default="examined"),
    sa.Column("alarmed", sa.Boolean, nullable=False, server_default=sa.true()),
)
_STORED = records.c.keys()
# Feedback can come after the record, so it is read from the alarm.
_WITH_FEEDBACK = sa.select(records, alarms.c.feedback).outerjoin(alarms, alarms.c.id == records.c.alarm_id)


def save(connection: sa.Connection, record: Record) -> None:
    """An alarm has one record, so saving again corrects it."""
    upsert(connection, records, [{name: getattr(record, name) for name in _STORED}])
    counters.advance(connection, REVISION)


def get(connection: sa.Connection, alarm_id: str, *, lock: bool = False) -> Record | None:
    query = _WITH_FEEDBACK.where(records.c.alarm_id == alarm_id)
    return next(iter(_fetch(connection, query.with_for_update(of=records) if lock else query)), None)


def delete(connection: sa.Connection, alarm_id: str) -> None:
    connection.execute(records.delete().where(records.c.alarm_id == alarm_id))
    counters.advance(connection, REVISION)


def page(
    connection: sa.Connection,
    *,
    limit: int | None = None,
    assets: Collection[str] | None = None,
    start_us: int | None = None,
    end_us: int | None = None,
    after: tuple[int, str] | None = None,
) -> list[Record]:
    """Last closed first. `after` is the last (closed, alarm id) already seen."""
    closed, alarm_id = records.c.closed_us, records.c.alarm_id
    query = _WITH_FEEDBACK.order_by(closed.desc(), alarm_id.desc()).limit(limit)
    query = query.where(
        among(records.c.asset, assets), during(closed, start_us, end_us), before(closed, alarm_id, after)
    )
    return _fetch(connection, query)


def confirmed(connection: sa.Connection) -> list[Confirmed]:
    """How often each cause was found, with its latest wording and action. The most recent comes last."""
    table = records.c
    group = (table.kind, table.fault, table.cause_id)
    ranked = (
        sa.select(
            *group,
            table.cause,
            table.action,
            sa.func.count().over(partition_by=group).label("records"),
            sa.func.row_number().over(partition_by=group, order_by=table.closed_us.desc()).label("age"),
            table.closed_us.label("latest"),
        )
        .where(table.cause_id.is_not(None))
        .subquery()
    )
    query = sa.select(*ranked.c[: len(Confirmed._fields)]).where(ranked.c.age == 1).order_by(ranked.c.latest)
    return [Confirmed(*row) for row in connection.execute(query)]


def _fetch(connection: sa.Connection, query: sa.Select) -> list[Record]:
    names = [*_STORED, "feedback"]
    return [Record(**dict(zip(names, row, strict=True))) for row in connection.execute(query)]
