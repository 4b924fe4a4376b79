"""The model registry. A change reaches every service within a second, with no restart."""

import asyncio
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Path, Request, Response

from stethos_api.paging import Time
from stethos_api.routes.alarms import AlarmId, visible_alarm
from stethos_api.versions import Expected, Precondition, versioned
from stethos_common.clock import to_iso, to_us
from stethos_common.declared import Declared, Identifier, Name
from stethos_common.errors import BadInput, NotFound
from stethos_models.bundle import load
from stethos_models.conform import OutOfRange
from stethos_models.explanation import explain
from stethos_models.fit import check_fit
from stethos_runtime import classifiers
from stethos_runtime.access import Caller
from stethos_runtime.platform import Platform
from stethos_runtime.web.dependencies import Admin, Shared, Viewer, read_body
from stethos_runtime.web.responses import Json, attachment
from stethos_store import audit, models, registry, waveforms

Version = Annotated[Identifier, Path()]
SENSOR = "/assets/{asset}/sensors/{sensor}"
ASSIGNING = ("model_assigned", "shadow_model_assigned", "model_rolled_back")
_ZIP = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(prefix="/v1", tags=["models"])


class Choice(Declared):
    version: Identifier | None


def _view(row: sa.Row[Any], users: list[sa.Row[Any]], caller: Caller) -> dict[str, Any]:
    sensors = [
        {"asset": user.asset, "sensor": user.sensor, "shadow": user.model != row.version}
        for user in users
        if row.version in (user.model, user.shadow_model) and caller.may_see(user.asset)
    ]
    return {
        "version": row.version,
        "name": row.name,
        "created": to_iso(row.created),
        "sensors": sensors,
    } | row.description


@router.post("/models", status_code=201, openapi_extra={"requestBody": _ZIP})
async def upload_model(request: Request, platform: Shared, caller: Admin, name: Name | None = None) -> Json:
    """The body is the bundle as a zip file. It is loaded and tried out before it is stored."""

    def store(archive: bytes) -> dict[str, Any]:
        bundle = load(archive)
        archive = bundle.to_zip()
        with platform.database.write() as connection:
            models.add(connection, bundle, archive, name)
            audit.add(connection, caller.name, "model_uploaded", version=bundle.version, name=name)
            return _view(models.get(connection, bundle.version), models.users(connection), caller)

    return Json(await asyncio.to_thread(store, await read_body(request)), 201)


@router.get("/models")
def list_models(platform: Shared, caller: Viewer) -> Json:
    with platform.database.read() as connection:
        users = models.users(connection)
        return Json(
            {"items": [_view(row, users, caller) for row in models.listing(connection)], "next": None}
        )


@router.get("/models/{version}")
def get_model(version: Version, platform: Shared, caller: Viewer) -> Json:
    with platform.database.read() as connection:
        return Json(_view(models.get(connection, version), models.users(connection), caller))


@router.get("/models/{version}/bundle", response_class=Response, responses={200: _ZIP})
def download_model(version: Version, platform: Shared, _: Admin) -> Response:
    with platform.database.read() as connection:
        archive = models.archive(connection, version)
    headers = attachment(f"{version}.zip")
    return Response(archive, media_type="application/octet-stream", headers=headers)


@router.delete("/models/{version}", status_code=204)
def retire_model(version: Version, platform: Shared, caller: Admin) -> Response:
    """Takes a model that no sensor runs off the list, and out of reach of a roll-back."""
    with platform.database.write() as connection:
        models.retire(connection, version)
        audit.add(connection, caller.name, "model_retired", version=version)
    return Response(status_code=204)


def _assignment(connection: sa.Connection, asset: str, sensor: str) -> Json:
    assignment = models.assignment(connection, asset, sensor)
    return versioned(assignment, assignment)


def _lock_assignment(connection: sa.Connection, asset: str, sensor: str, expected: Precondition) -> None:
    assignment = models.assignment(connection, asset, sensor, lock=True)
    author = audit.last_actor(connection, ASSIGNING, asset=asset)
    expected.check(assignment, f"the model of {asset}/{sensor}", by=author)


@router.get(f"{SENSOR}/model")
def get_assignment(asset: Identifier, sensor: Identifier, platform: Shared, _: Viewer) -> Json:
    with platform.database.read() as connection:
        return _assignment(connection, asset, sensor)


def _check_fit(connection: sa.Connection, asset: str, sensor: str, version: str) -> None:
    declared = registry.get(connection, asset).sensor(sensor)
    kept = waveforms.listing(connection, asset, sensor, limit=1)
    last = waveforms.get(connection, asset, sensor, kept[0].time) if kept else None
    try:
        check_fit(load(models.archive(connection, version)), declared.spec, declared.profile, last)
    except OutOfRange as cause:
        raise BadInput(f"this model could never judge {asset}/{sensor}: {cause}") from None


def _assign(
    platform: Platform,
    caller: Caller,
    asset: str,
    sensor: str,
    body: Choice,
    expected: Precondition,
    *,
    shadow: bool,
) -> Json:
    with platform.database.write() as connection:
        _lock_assignment(connection, asset, sensor, expected)
        models.assign(connection, asset, sensor, body.version, shadow=shadow)
        if body.version:
            _check_fit(connection, asset, sensor, body.version)
        action = "shadow_model_assigned" if shadow else "model_assigned"
        audit.add(connection, caller.name, action, asset=asset, sensor=sensor, version=body.version)
        return _assignment(connection, asset, sensor)


@router.put(f"{SENSOR}/model")
def assign_model(
    asset: Identifier, sensor: Identifier, body: Choice, platform: Shared, caller: Admin, expected: Expected
) -> Json:
    """Its faulty classes raise alarms. A null version takes the model off."""
    return _assign(platform, caller, asset, sensor, body, expected, shadow=False)


@router.put(f"{SENSOR}/shadow-model")
def assign_shadow(
    asset: Identifier, sensor: Identifier, body: Choice, platform: Shared, caller: Admin, expected: Expected
) -> Json:
    """Its answers are stored as `shadow_prediction`, and raise nothing."""
    return _assign(platform, caller, asset, sensor, body, expected, shadow=True)


@router.post(f"{SENSOR}/model/roll-back")
def roll_back(
    asset: Identifier, sensor: Identifier, platform: Shared, caller: Admin, expected: Expected
) -> Json:
    """One step back with each call. With `If-Match`, a repeated call is refused."""
    with platform.database.write() as connection:
        _lock_assignment(connection, asset, sensor, expected)
        models.roll_back(connection, asset, sensor)
        version = models.assignment(connection, asset, sensor)["model"]
        audit.add(connection, caller.name, "model_rolled_back", asset=asset, sensor=sensor, version=version)
        return _assignment(connection, asset, sensor)


def _explanation(platform: Platform, asset: str, sensor: str, time_us: int, version: str | None) -> Json:
    with platform.database.read() as connection:
        window = waveforms.get(connection, asset, sensor, time_us)
        version = version or window.profile.model
        version = version or registry.get(connection, asset).sensor(sensor).profile.model
    if version is None:
        raise NotFound(f"{asset}/{sensor} has no model to explain")
    return Json(explain(classifiers.load(platform.database, version), window))


@router.get(f"{SENSOR}/waveforms/{{time}}/explanation")
def explain_waveform(
    asset: Identifier,
    sensor: Identifier,
    time: Time,
    platform: Shared,
    _: Viewer,
    model: Identifier | None = None,
) -> Json:
    """By the model that judged the waveform, else the sensor's present one, unless `model` names another."""
    return _explanation(platform, asset, sensor, to_us(time), model)


@router.get("/alarms/{alarm_id}/explanation")
def explain_alarm(
    alarm_id: AlarmId, platform: Shared, caller: Viewer, model: Identifier | None = None
) -> Json:
    with platform.database.read() as connection:
        seen = visible_alarm(connection, caller, alarm_id).seen
    return _explanation(platform, seen.asset, seen.sensor, seen.time_us, model)
