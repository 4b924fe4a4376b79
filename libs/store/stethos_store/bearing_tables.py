"""The plant's table of its bearing makers' orders. It is a source of facts, kept among the live sources'."""

import msgspec
import sqlalchemy as sa

from stethos_common.assets import AssetSpec
from stethos_common.bearings import MakersTable
from stethos_common.designations import designation_of
from stethos_store.inserts import upsert
from stethos_store.positions import load, positions

# No live source has this name, since an identifier holds no space.
_SOURCE = "bearing table"
IS_PRESENT = sa.exists().where(positions.c.source == _SOURCE)
_OF_DESIGNS = positions.select().where(
    positions.c.source == _SOURCE, positions.c.key.in_(sa.bindparam("designs"))
)


def put(connection: sa.Connection, table: MakersTable) -> None:
    """Replaces the whole table."""
    connection.execute(positions.delete().where(positions.c.source == _SOURCE))
    rows = [{"source": _SOURCE, "key": design, "value": makers} for design, makers in table.designs.items()]
    upsert(connection, positions, rows)


def get(connection: sa.Connection) -> MakersTable:
    return msgspec.convert({"designs": load(connection, _SOURCE)}, MakersTable)


def for_asset(connection: sa.Connection, spec: AssetSpec) -> MakersTable:
    """The part of the table that this asset's designations need."""
    named = [sensor.bearing for sensor in spec.sensors.values()]
    named += [bearing.designation for shaft in spec.shafts.values() for bearing in shaft.bearings.values()]
    designs = {designation_of(designation).design for designation in named if designation}
    rows = connection.execute(_OF_DESIGNS, {"designs": list(designs)})
    return msgspec.convert({"designs": {row.key: row.value for row in rows}}, MakersTable)
