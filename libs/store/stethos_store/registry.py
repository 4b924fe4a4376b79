"""Assets as declared, and what operators and ingest note about their sensors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec, SensorSpec
from stethos_common.bearings import NO_MAKERS_TABLE
from stethos_common.clock import now_us
from stethos_common.errors import NotFound
from stethos_common.profiles import Profile
from stethos_store import audit, bearing_tables, contacts, counters, history
from stethos_store.filters import among
from stethos_store.inserts import insert_new, upsert
from stethos_store.schema import Document, Moment, RowId, metadata

REVISION = "registry"
DECLARATIONS = "declarations"
# 1 January 9000: the `valid_from` of a sensor that is not declared any more.
NEVER_US = 221_845_392_000_000_000

assets = sa.Table(
    "assets",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("spec", Document(dict[str, Any]), nullable=False),
    sa.Column("out_of_service", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("out_of_service_until", Moment),
)
sensors = sa.Table(
    "sensors",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("relearn_count", sa.Integer, nullable=False, server_default="0"),
    sa.Column("model", sa.Text),
    sa.Column("shadow_model", sa.Text),
    # Of a name that was once removed: what was received before this came from another sensor.
    sa.Column("valid_from", Moment),
)
replaced_models = sa.Table(
    "replaced_models",
    metadata,
    sa.Column("id", RowId, primary_key=True),
    sa.Column("asset", sa.Text, nullable=False),
    sa.Column("sensor", sa.Text, nullable=False),
    sa.Column("version", sa.Text),
    sa.Index(None, "asset", "sensor"),
)
# One round trip, since in a large fleet of slow sensors ingest asks this for nearly every message.
_WITH_SENSORS = (
    sa.select(
        sa.type_coerce(assets.c.spec, sa.Text).label("spec"),
        assets.c.out_of_service,
        *sensors.c["sensor", "relearn_count", "model", "shadow_model"],
        bearing_tables.IS_PRESENT.label("has_makers"),
    )
    .outerjoin_from(assets, sensors, sensors.c.asset == assets.c.id)
    .where(assets.c.id == sa.bindparam("asset"))
)
_ONCE_REMOVED = sa.select(*sensors.c["asset", "sensor", "valid_from"]).where(
    sensors.c.valid_from.is_not(None)
)
_ONCE_REMOVED_OF_ASSETS = _ONCE_REMOVED.where(sensors.c.asset.in_(sa.bindparam("assets")))


@dataclass(frozen=True, eq=False)
class Sensor:
    spec: SensorSpec
    profile: Profile


@dataclass(frozen=True)
class Asset:
    id: str
    spec: AssetSpec
    out_of_service: bool
    sensors: Mapping[str, Sensor]
    """The declared sensors, and the telemetry sensor that every asset has."""

    def sensor(self, name: str) -> Sensor:
        if name not in self.sensors:
            declared = ", ".join(self.spec.sensors) or "none"
            raise NotFound(f"unknown sensor {name!r} on asset {self.id!r}: it declares {declared}")
        return self.sensors[name]


def lock(connection: sa.Connection) -> None:
    """One writer of declarations at a time, so that what it read is what it replaces. Take it first."""
    counters.advance(connection, DECLARATIONS)


def put(connection: sa.Connection, asset_id: str, spec: AssetSpec) -> None:
    document = spec.model_dump(exclude_defaults=True)
    limits_s = silence_limits_s(document)
    _set_sensors(connection, asset_id, limits_s)
    upsert(connection, assets, [{"id": asset_id, "spec": document}])


def silence_limits_s(document: Mapping[str, Any]) -> dict[str, float | None]:
    """For every sensor of a stored declaration."""
    declared = {TELEMETRY_SENSOR: {}} | document.get("sensors", {})
    return {name: sensor.get("silent_after_s") for name, sensor in declared.items()}


def _set_sensors(connection: sa.Connection, asset_id: str, limits_s: Mapping[str, float | None]) -> None:
    """A sensor that is left out keeps only its history. One that takes its name starts clean."""
    table, names, now = sensors.c, list(limits_s), now_us()
    contacts.expect(connection, asset_id, limits_s)
    insert_new(connection, sensors, [{"asset": asset_id, "sensor": name} for name in names])
    of_asset = sensors.update().where(table.asset == asset_id).returning(table.sensor)
    removal = of_asset.where(table.sensor.not_in(names), table.valid_from.is_distinct_from(NEVER_US)).values(
        valid_from=NEVER_US, relearn_count=table.relearn_count + 1, model=None, shadow_model=None
    )
    renewal = of_asset.where(table.sensor.in_(names), table.valid_from == NEVER_US).values(valid_from=now)
    if changed := [*connection.scalars(removal), *connection.scalars(renewal)]:
        for stale in (history.latest, replaced_models):
            connection.execute(stale.delete().where(stale.c.asset == asset_id, stale.c.sensor.in_(changed)))
    counters.advance(connection, REVISION)


def valid_from(connection: sa.Connection, only: Collection[str] | None) -> dict[tuple[str, str], int]:
    """By asset and sensor, for the names that were once removed."""
    query = _ONCE_REMOVED if only is None else _ONCE_REMOVED_OF_ASSETS
    rows = connection.execute(query, {"assets": list(only or ())})
    return {(asset, sensor): from_us for asset, sensor, from_us in rows}


def outdated_latest(connection: sa.Connection, only: Collection[str]) -> list[sa.Row[Any]]:
    """The `latest` rows that a removed sensor's last messages wrote after its removal."""
    latest = history.latest.c
    query = sa.select(history.latest, sensors.c.relearn_count, sensors.c.valid_from).where(
        sensors.c.asset == latest.asset, sensors.c.sensor == latest.sensor, sensors.c.valid_from.is_not(None)
    )
    query = query.where(among(sensors.c.asset, only))

    def came_before_removal(row: sa.Row[Any]) -> bool:
        moment: dict[str, Any] = {"sensor": row.sensor, "start_us": row.time, "end_us": row.time + 1}
        judged = history.page(connection, row.asset, limit=1, **moment)
        return any(each.received_us < row.valid_from for each in judged)

    # A successor may reuse one of those times.
    return [
        row
        for row in connection.execute(query).all()
        if row.body.relearn_count < row.relearn_count and came_before_removal(row)
    ]


def forget_latest(connection: sa.Connection, rows: Collection[sa.Row[Any]]) -> None:
    for row in rows:
        connection.execute(
            history.latest.delete().filter_by(asset=row.asset, sensor=row.sensor, time=row.time)
        )
        # A row that is written, for `fleet_changes` to find.
        own = sensors.update().filter_by(asset=row.asset, sensor=row.sensor)
        connection.execute(own.values(relearn_count=sensors.c.relearn_count))


def identifiers(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(assets.c.id)))


def documents(connection: sa.Connection) -> dict[str, dict[str, Any]]:
    """Every declaration as it is stored, by asset."""
    return {row.id: row.spec for row in declarations(connection)}


def declare(
    connection: sa.Connection, asset_id: str, spec: AssetSpec, actor: str, before: dict[str, Any] | None
) -> None:
    """Under `lock`. The audit trail keeps the declaration that this one replaces."""
    put(connection, asset_id, spec)
    audit.add(connection, actor, "asset_declared", asset=asset_id, before=before)


def get(connection: sa.Connection, asset_id: str) -> Asset:
    rows = connection.execute(_WITH_SENSORS, {"asset": asset_id}).all()
    if not rows:
        raise NotFound(f"unknown asset {asset_id!r}: check its spelling, or declare it first")
    row = rows[0]
    spec = AssetSpec.parse(msgspec.json.decode(row.spec))
    declared = {TELEMETRY_SENSOR: SensorSpec()} | spec.sensors
    makers = bearing_tables.for_asset(connection, spec) if row.has_makers else NO_MAKERS_TABLE
    resolved = {}
    for noted in rows:
        if (sensor := declared.get(noted.sensor)) is not None:
            profile = replace(
                spec.profile(sensor, makers),
                relearn_count=noted.relearn_count,
                model=noted.model,
                shadow_model=noted.shadow_model,
            )
            resolved[noted.sensor] = Sensor(sensor, profile)
    return Asset(asset_id, spec, row.out_of_service, resolved)


def declarations(
    connection: sa.Connection,
    only: Collection[str] | None = None,
    *,
    after: str | None = None,
    limit: int | None = None,
) -> list[sa.Row[Any]]:
    """Rows of `id`, `spec` (as a dictionary) and `out_of_service` with its end, in order of `id`."""
    query = assets.select().where(among(assets.c.id, only)).order_by(assets.c.id).limit(limit)
    if after is not None:
        query = query.where(assets.c.id > after)
    return list(connection.execute(query))


def remove_sensors(connection: sa.Connection, asset_id: str) -> None:
    _set_sensors(connection, asset_id, {})


def delete(connection: sa.Connection, asset_id: str) -> None:
    """History stays until it expires. An asset declared again under this name learns afresh."""
    remove_sensors(connection, asset_id)
    connection.execute(assets.delete().where(assets.c.id == asset_id))


def out_of_service(connection: sa.Connection, only: Collection[str] | None) -> dict[str, int | None]:
    """When each such asset returns by itself, if it does."""
    query = sa.select(assets.c.id, assets.c.out_of_service_until)
    rows = connection.execute(query.where(assets.c.out_of_service, among(assets.c.id, only)))
    return {row.id: row.out_of_service_until for row in rows}


def set_out_of_service(
    connection: sa.Connection, asset_id: str, out_of_service: bool, until_us: int | None = None
) -> None:
    values = {"out_of_service": out_of_service, "out_of_service_until": until_us}
    connection.execute(assets.update().where(assets.c.id == asset_id).values(values))
    counters.advance(connection, REVISION)


def relearn(connection: sa.Connection, asset_id: str, sensor: str | None = None) -> None:
    """Starts new baselines for one sensor, or for all of the asset's."""
    update_sensors(connection, asset_id, sensor, relearn_count=sensors.c.relearn_count + 1)


def update_sensors(connection: sa.Connection, asset_id: str, sensor: str | None, **values: Any) -> None:
    statement = sensors.update().where(sensors.c.asset == asset_id).values(values)
    connection.execute(statement if sensor is None else statement.where(sensors.c.sensor == sensor))
    counters.advance(connection, REVISION)
