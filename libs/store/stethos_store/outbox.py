"""Fault events, numbered without gaps, and how far each output has delivered them."""

from collections.abc import Collection

import sqlalchemy as sa

from stethos_common.alarms import Alarm, EventType
from stethos_common.events import FaultEvent, fault_event
from stethos_store import counters, registry
from stethos_store.filters import among
from stethos_store.inserts import upsert
from stethos_store.schema import Document, metadata

SEQUENCE = "events"

events = sa.Table(
    "events",
    metadata,
    sa.Column("sequence", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("asset", sa.Text, nullable=False),
    sa.Column("body", Document(FaultEvent), nullable=False),
)
deliveries = sa.Table(
    "deliveries",
    metadata,
    sa.Column("output", sa.Text, primary_key=True),
    sa.Column("sequence", sa.BigInteger, nullable=False),
)
_DELIVERED = sa.select(deliveries.c.sequence).where(deliveries.c.output == sa.bindparam("output"))


def add(
    connection: sa.Connection, alarm: Alarm, kind: EventType, time_us: int, public_url: str
) -> FaultEvent:
    declared = registry.declarations(connection, [alarm.seen.asset])
    event = fault_event(
        alarm,
        kind,
        sequence=counters.advance(connection, SEQUENCE),
        time_us=time_us,
        external_id=declared[0].spec.get("external_id") if declared else None,
        public_url=public_url,
    )
    connection.execute(
        events.insert(), {"sequence": event.data.sequence, "asset": event.data.asset, "body": event}
    )
    return event


def after(
    connection: sa.Connection, sequence: int, *, limit: int | None, assets: Collection[str] | None = None
) -> list[FaultEvent]:
    query = sa.select(events.c.body).where(events.c.sequence > sequence, among(events.c.asset, assets))
    return list(connection.scalars(query.order_by(events.c.sequence).limit(limit)))


def last_sequence(connection: sa.Connection) -> int:
    return counters.current(connection, SEQUENCE)


def delivered(connection: sa.Connection, output: str) -> int | None:
    return connection.scalar(_DELIVERED, {"output": output})


def backlog(connection: sa.Connection, output: str) -> int:
    return last_sequence(connection) - (delivered(connection, output) or 0)


def undelivered(connection: sa.Connection, output: str, limit: int) -> list[FaultEvent]:
    return after(connection, delivered(connection, output) or 0, limit=limit)


def mark_delivered(connection: sa.Connection, output: str, sequence: int) -> None:
    upsert(connection, deliveries, [{"output": output, "sequence": sequence}], unless_older="sequence")
