"""The asset registry."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Response
from pydantic import Field

from stethos_alarms.life_cycle import SetService
from stethos_api.paging import Limit, Time, page, us_or_none
from stethos_api.versions import Expected, Precondition, versioned
from stethos_api.views import iso_or_none
from stethos_common.assets import AssetSpec
from stethos_common.clock import SECOND_US, now_us
from stethos_common.declared import Declared, Identifier, Note
from stethos_common.errors import BadInput
from stethos_runtime.access import Caller
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Admin, Operator, Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import alarms, audit, registry

CHANGES = ("asset_declared", "asset_deleted", "out_of_service", "returned_to_service")

router = APIRouter(prefix="/v1/assets", tags=["assets"])


class Remark(Declared):
    note: Note | None = None


class Relearn(Remark):
    sensor: Identifier | None = None


class OutOfService(Remark):
    until: Time | None = None
    duration_s: Annotated[float, Field(gt=0, le=1e9)] | None = None

    def order(self) -> SetService:
        until_us = us_or_none(self.until)
        if until_us is None and self.duration_s:
            until_us = now_us() + round(self.duration_s * SECOND_US)
        if until_us is not None and until_us <= now_us():
            raise BadInput("`until` has passed: give a later time, or leave it out")
        return SetService(True, until_us)


def _view(row: sa.Row[Any]) -> dict[str, Any]:
    spec = AssetSpec.parse(row.spec).model_dump(exclude_none=True)
    end = {"out_of_service_until": iso_or_none(row.out_of_service_until)} if row.out_of_service_until else {}
    return {"id": row.id, **spec, "out_of_service": row.out_of_service, **end}


def _stored(connection: sa.Connection, asset: str) -> Json:
    registry.get(connection, asset)
    [row] = registry.declarations(connection, [asset])
    return versioned(_view(row), row._asdict())


def _lock_declaration(connection: sa.Connection, asset: str, expected: Precondition) -> dict[str, Any] | None:
    registry.lock(connection)
    alarms.lock_latest(connection, [asset])  # Before the registry's rows, as everywhere: no deadlock.
    stored = next((row._asdict() for row in registry.declarations(connection, [asset])), None)
    expected.check(stored, f"the asset {asset}", by=audit.last_actor(connection, CHANGES, asset=asset))
    return stored["spec"] if stored else None


@router.get("")
def list_assets(
    platform: Shared, caller: Viewer, cursor: Identifier | None = None, limit: Limit = 1000
) -> Json:
    with platform.database.read() as connection:
        rows = registry.declarations(connection, caller.assets, after=cursor, limit=limit + 1)
    return page(rows, limit, _view, lambda row: row.id)


@router.get("/{asset}")
def get_asset(asset: Identifier, platform: Shared, _: Viewer) -> Json:
    with platform.database.read() as connection:
        return _stored(connection, asset)


@router.put("/{asset}")
def put_asset(
    asset: Identifier, spec: AssetSpec, platform: Shared, caller: Admin, expected: Expected
) -> Json:
    """Declares the asset, or replaces its declaration. A changed unit or bearing starts new baselines."""
    with platform.database.write() as connection:
        before = _lock_declaration(connection, asset, expected)
        registry.declare(connection, asset, spec, caller.name, before)
        alarms.close_removed(connection, [asset], public_url=platform.settings.url, actor=caller.name)
        return _stored(connection, asset)


@router.delete("/{asset}", status_code=204)
def delete_asset(asset: Identifier, platform: Shared, caller: Admin, expected: Expected) -> Response:
    """Closes its alarms. Its history stays until it expires."""
    with platform.database.write() as connection:
        before = _lock_declaration(connection, asset, expected)
        registry.get(connection, asset)
        # The asset goes last, since the events that close its alarms repeat its `external_id`.
        registry.remove_sensors(connection, asset)
        alarms.close_removed(connection, [asset], public_url=platform.settings.url, actor=caller.name)
        registry.delete(connection, asset)
        audit.add(connection, caller.name, "asset_deleted", asset=asset, before=before)
    return Response(status_code=204)


@router.post("/{asset}/relearn")
def relearn(asset: Identifier, platform: Shared, caller: Operator, body: Relearn | None = None) -> Json:
    """Starts new baselines, as after a repair: for one sensor, or for all."""
    body = body or Relearn()
    with platform.database.write() as connection:
        known = registry.get(connection, asset)
        if body.sensor:
            known.sensor(body.sensor)
        registry.relearn(connection, asset, body.sensor)
        audit.add(connection, caller.name, "relearn", asset=asset, sensor=body.sensor, note=body.note)
        return _stored(connection, asset)


@router.post("/{asset}/out-of-service")
def take_out_of_service(
    asset: Identifier,
    platform: Shared,
    caller: Operator,
    expected: Expected,
    body: OutOfService | None = None,
) -> Json:
    """Its windows are still assessed and stored, but raise nothing. Without an end, it must be returned."""
    return _set_service(platform, caller, asset, expected, body, (body or OutOfService()).order())


@router.post("/{asset}/return-to-service")
def return_to_service(
    asset: Identifier, platform: Shared, caller: Operator, expected: Expected, body: Remark | None = None
) -> Json:
    return _set_service(platform, caller, asset, expected, body, SetService(False))


def _set_service(
    platform: Platform,
    caller: Caller,
    asset: str,
    expected: Precondition,
    body: Remark | None,
    order: SetService,
) -> Json:
    with platform.database.write() as connection:
        _lock_declaration(connection, asset, expected)
        if registry.get(connection, asset).out_of_service != order.out_of_service or order.until_us:
            note, url = body.note if body else None, platform.settings.url
            alarms.set_asset_service(connection, asset, order, public_url=url, actor=caller.name, note=note)
        return _stored(connection, asset)
