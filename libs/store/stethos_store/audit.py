"""Who did what, and when."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from stethos_common.clock import now_us
from stethos_store.filters import among
from stethos_store.schema import Document, Moment, RowId, metadata

SYSTEM = "stethos"

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("time", Moment, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("asset", sa.Text, index=True),
    sa.Column("alarm_id", sa.Text, index=True),
    sa.Column("detail", Document(dict[str, Any]), nullable=False),
)


def add(
    connection: sa.Connection,
    actor: str,
    action: str,
    *,
    asset: str | None = None,
    alarm_id: str | None = None,
    **detail: Any,
) -> None:
    given = {name: value for name, value in detail.items() if value is not None}
    row = {"time": now_us(), "actor": actor, "action": action, "asset": asset, "alarm_id": alarm_id}
    connection.execute(audit.insert(), row | {"detail": given})


def last_actor(connection: sa.Connection, actions: Collection[str] | None = None, **about: str) -> str | None:
    """Who last did one of `actions` to an `asset` or an `alarm_id`."""
    query = sa.select(audit.c.actor).filter_by(**about).where(among(audit.c.action, actions))
    return connection.scalar(query.order_by(audit.c.id.desc()).limit(1))


def page(
    connection: sa.Connection,
    *,
    limit: int,
    assets: Collection[str] | None = None,
    alarm_id: str | None = None,
    before: int | None = None,
) -> list[sa.Row[Any]]:
    """Newest first."""
    query = audit.select().where(among(audit.c.asset, assets)).order_by(audit.c.id.desc()).limit(limit)
    if alarm_id is not None:
        query = query.where(audit.c.alarm_id == alarm_id)
    if before is not None:
        query = query.where(audit.c.id < before)
    return list(connection.execute(query))
