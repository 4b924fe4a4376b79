"""What a live source must remember across restarts, such as the files that it has read."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from stethos_store.inserts import upsert
from stethos_store.schema import Document, metadata

positions = sa.Table(
    "source_positions",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", Document(Any), nullable=False),
)
_OF_SOURCE = positions.select().where(positions.c.source == sa.bindparam("source"))


def load(connection: sa.Connection, source: str) -> dict[str, Any]:
    rows = connection.execute(_OF_SOURCE, {"source": source})
    return {row.key: row.value for row in rows}


def save(connection: sa.Connection, source: str, key: str, value: Any) -> None:
    upsert(connection, positions, [{"source": source, "key": key, "value": value}])


def forget(connection: sa.Connection, source: str, keys: Collection[str]) -> None:
    connection.execute(positions.delete().where(positions.c.source == source, positions.c.key.in_(keys)))
