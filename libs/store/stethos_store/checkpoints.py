"""Each stage's state, and how far it has read. The two are always written in one transaction."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import sqlalchemy as sa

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


def save_offset(connection: sa.Connection, held: Claim) -> None:
    table = stage_offsets.c
    statement = stage_offsets.update().where(
        table.stage == held.stage,
        table.topic == held.topic,
        table.partition == held.partition,
        table.epoch == held.epoch,
    )
    if connection.execute(statement.values(next_offset=held.next_offset)).rowcount != 1:
        raise Fenced(f"{held.stage} lost partition {held.partition} of {held.topic}")


def rewind(connection: sa.Connection, topic: str) -> None:
    """Every stage starts the topic again, and its present readers can save nothing more."""
    statement = stage_offsets.update().where(stage_offsets.c.topic == topic)
    connection.execute(statement.values(next_offset=0, epoch=stage_offsets.c.epoch + 1))


def offsets(connection: sa.Connection) -> list[Claim]:
    return [Claim(*row) for row in connection.execute(stage_offsets.select())]


def load_state(connection: sa.Connection, stage: str, assets: Collection[str]) -> dict[str, dict[str, bytes]]:
    stored: dict[str, dict[str, bytes]] = {asset: {} for asset in assets}
    query = stage_state.select().where(stage_state.c.stage == stage, stage_state.c.asset.in_(assets))
    for row in connection.execute(query):
        stored[row.asset][row.key] = row.value
    return stored


def assets_with_state(connection: sa.Connection, stage: str) -> list[str]:
    return list(
        connection.scalars(sa.select(stage_state.c.asset).where(stage_state.c.stage == stage).distinct())
    )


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
