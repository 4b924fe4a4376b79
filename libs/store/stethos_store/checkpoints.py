"""Each stage's state, and how far it has read. The two are always written in one transaction."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from stethos_store.filters import in_lots
from stethos_store.inserts import insert, upsert
from stethos_store.schema import metadata

stage_state = sa.Table(
    "stage_state",
    metadata,
    sa.Column("stage", sa.Text, primary_key=True),
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)
stage_offsets = sa.Table(
    "stage_offsets",
    metadata,
    sa.Column("stage", sa.Text, primary_key=True),
    sa.Column("topic", sa.Text, primary_key=True),
    sa.Column("partition", sa.Integer, primary_key=True),
    sa.Column("next_offset", sa.BigInteger, nullable=False),
    sa.Column("epoch", sa.BigInteger, nullable=False),
)
_DELETE_STATE = stage_state.delete().where(
    *(column == sa.bindparam(f"old_{column.name}") for column in stage_state.primary_key)
)
_STATE_OF_ASSETS = sa.select(*stage_state.c["asset", "key", "value"]).where(
    stage_state.c.stage == sa.bindparam("stage"), stage_state.c.asset.in_(sa.bindparam("assets"))
)
_SAVE_OFFSET = stage_offsets.update().where(
    *(
        column == sa.bindparam(f"own_{column.name}")
        for column in (*stage_offsets.primary_key, stage_offsets.c.epoch)
    )
)


class Fenced(Exception):
    """Another worker has claimed the partition since this one did."""


class Claim(NamedTuple):
    stage: str
    topic: str
    partition: int
    next_offset: int
    epoch: int


def claim(connection: sa.Connection, stage: str, topic: str, partition: int) -> Claim:
    """Takes the partition over. From here on, its earlier owner can save nothing."""
    statement = (
        insert(connection, stage_offsets)
        .values(stage=stage, topic=topic, partition=partition, next_offset=0, epoch=1)
        .on_conflict_do_update(
            index_elements=list(stage_offsets.primary_key), set_={"epoch": stage_offsets.c.epoch + 1}
        )
    )
    return Claim(*connection.execute(statement.returning(*stage_offsets.c)).one())


def save_offset(connection: sa.Connection, *held: Claim) -> None:
    # In order, so that two workers lock rows in the same one.
    rows = [
        {f"own_{name}": value for name, value in each._asdict().items()} | {"next_offset": each.next_offset}
        for each in sorted(held)
    ]
    if rows and connection.execute(_SAVE_OFFSET, rows).rowcount != len(rows):
        raise Fenced(f"{held[0].stage} lost a partition of {held[0].topic}")


def rewind(connection: sa.Connection, topic: str) -> None:
    """Every stage starts the topic again, and its present readers can save nothing more."""
    statement = stage_offsets.update().where(stage_offsets.c.topic == topic)
    connection.execute(statement.values(next_offset=0, epoch=stage_offsets.c.epoch + 1))


def offsets(connection: sa.Connection) -> list[Claim]:
    return [Claim(*row) for row in connection.execute(stage_offsets.select())]


def load_state(connection: sa.Connection, stage: str, assets: Collection[str]) -> dict[str, dict[str, bytes]]:
    stored: dict[str, dict[str, bytes]] = {asset: {} for asset in assets}
    for some in in_lots(assets):
        for asset, key, value in connection.execute(_STATE_OF_ASSETS, {"stage": stage, "assets": some}):
            stored[asset][key] = value
    return stored


def assets_with_state(connection: sa.Connection, stage: str, prefix: str = "") -> list[str]:
    """Those that have a key which starts with `prefix`."""
    table = stage_state.c
    query = sa.select(table.asset).where(table.stage == stage, table.key.startswith(prefix, autoescape=True))
    return list(connection.scalars(query.distinct()))


def save_state(
    connection: sa.Connection, stage: str, changes: Mapping[str, Mapping[str, bytes | None]]
) -> None:
    kept, deleted = [], []
    for asset, values in changes.items():
        for key, value in values.items():
            if value is None:
                deleted.append({"old_stage": stage, "old_asset": asset, "old_key": key})
            else:
                kept.append({"stage": stage, "asset": asset, "key": key, "value": value})
    upsert(connection, stage_state, kept)
    if deleted:
        connection.execute(_DELETE_STATE, deleted)
