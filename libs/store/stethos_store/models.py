"""The registry of model bundles, and which sensor runs which. Pods share no disk, so bundles live here."""

from typing import Any

import sqlalchemy as sa

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import now_us
from stethos_common.errors import BadInput, Conflict, NotFound
from stethos_models.bundle import Bundle
from stethos_store import registry
from stethos_store.inserts import insert_new
from stethos_store.registry import replaced_models
from stethos_store.schema import Document, Moment, metadata

models = sa.Table(
    "models",
    metadata,
    sa.Column("version", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("created", Moment, nullable=False),
    # A retired model cannot be assigned, but windows that are still on their way can finish with it.
    sa.Column("retired", sa.Boolean, nullable=False),
    sa.Column("description", Document(dict[str, Any]), nullable=False),
    sa.Column("bundle", sa.LargeBinary, nullable=False),
)
_LISTED = sa.select(models.c.version, models.c.name, models.c.created, models.c.description).where(
    ~models.c.retired
)


def add(connection: sa.Connection, bundle: Bundle, archive: bytes, name: str | None) -> None:
    """Adding the same bundle again only renames it, or brings it back from retirement."""
    row = {"version": bundle.version, "name": name or bundle.card.method, "retired": False}
    insert_new(
        connection, models, [row | {"created": now_us(), "description": bundle.describe(), "bundle": archive}]
    )
    changes = {"retired": False} | ({"name": name} if name else {})
    connection.execute(models.update().where(models.c.version == bundle.version).values(changes))


def listing(connection: sa.Connection) -> list[sa.Row[Any]]:
    """Newest first, without the bundles."""
    return list(connection.execute(_LISTED.order_by(models.c.created.desc())))


def get(connection: sa.Connection, version: str, *, lock: bool = False) -> Any:
    query = _LISTED.where(models.c.version == version)
    row = connection.execute(query.with_for_update() if lock else query).first()
    if row is None:
        raise NotFound(f"unknown model {version!r}: it was retired, or was never uploaded")
    return row


def archive(connection: sa.Connection, version: str) -> bytes:
    found = connection.scalar(sa.select(models.c.bundle).where(models.c.version == version))
    if found is None:
        raise NotFound(f"unknown model {version!r}")
    return found


def users(connection: sa.Connection) -> list[sa.Row[Any]]:
    """The sensors that have a model or a shadow."""
    table = registry.sensors.c
    query = sa.select(table.asset, table.sensor, table.model, table.shadow_model).order_by(
        table.asset, table.sensor
    )
    return list(connection.execute(query.where(table.model.is_not(None) | table.shadow_model.is_not(None))))


def retire(connection: sa.Connection, version: str) -> None:
    get(connection, version, lock=True)
    for user in users(connection):
        if version in (user.model, user.shadow_model):
            raise Conflict(f"{user.asset}/{user.sensor} still runs {version}: assign another model first")
    connection.execute(models.update().where(models.c.version == version).values(retired=True))
    connection.execute(replaced_models.delete().where(replaced_models.c.version == version))


def _replaced(connection: sa.Connection, asset: str, sensor: str) -> list[sa.Row[Any]]:
    table = replaced_models.c
    query = sa.select(table.id, table.version).where(table.asset == asset, table.sensor == sensor)
    return list(connection.execute(query.order_by(table.id.desc())))


def assignment(connection: sa.Connection, asset: str, sensor: str, *, lock: bool = False) -> dict[str, Any]:
    """`previous` lists what rolling back would bring, one step after another; None is no model."""
    registry.get(connection, asset).sensor(sensor)
    table = registry.sensors.c
    query = sa.select(table.model, table.shadow_model).where(table.asset == asset, table.sensor == sensor)
    row = connection.execute(query.with_for_update() if lock else query).one()
    previous = [replaced.version for replaced in _replaced(connection, asset, sensor)]
    return {"model": row.model, "shadow_model": row.shadow_model, "previous": previous}


def assign(connection: sa.Connection, asset: str, sensor: str, version: str | None, *, shadow: bool) -> None:
    """A shadow's predictions are stored and raise nothing. Assigning the shadow for real promotes it."""
    current = assignment(connection, asset, sensor, lock=True)
    if version is not None:
        takes = get(connection, version, lock=True).description["input"]["type"]
        if (takes == "table") != (sensor == TELEMETRY_SENSOR):
            wanted = f"the sensor named {TELEMETRY_SENSOR}" if takes == "table" else "a sensor of waveforms"
            raise BadInput(f"model {version} takes a {takes}: assign it to {wanted}")
    if shadow:
        registry.update_sensors(connection, asset, sensor, shadow_model=version)
    elif version != current["model"]:
        connection.execute(
            replaced_models.insert(), {"asset": asset, "sensor": sensor, "version": current["model"]}
        )
        shadow_model = None if version == current["shadow_model"] else current["shadow_model"]
        registry.update_sensors(connection, asset, sensor, model=version, shadow_model=shadow_model)


def roll_back(connection: sa.Connection, asset: str, sensor: str) -> None:
    if not assignment(connection, asset, sensor, lock=True)["previous"]:
        raise Conflict(f"{asset}/{sensor} has no earlier model to roll back to")
    last = _replaced(connection, asset, sensor)[0]
    connection.execute(replaced_models.delete().where(replaced_models.c.id == last.id))
    registry.update_sensors(connection, asset, sensor, model=last.version)
