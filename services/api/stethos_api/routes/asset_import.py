"""Assets in bulk: the templates and bearings to choose from, and a CSV list that declares many."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request
from msgspec.structs import asdict

from stethos_api.versions import Expected, versioned
from stethos_common.assets import AssetSpec
from stethos_common.bearings import CATALOGUE
from stethos_common.changes import differences
from stethos_common.templates import NEEDS, TEMPLATES
from stethos_files.asset_lists import read_asset_list
from stethos_runtime.web.dependencies import Admin, Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import alarms, registry

router = APIRouter(prefix="/v1", tags=["assets"])

_CSV_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}


@router.get("/asset-templates")
def list_templates(_: Viewer) -> Json:
    """A train's template also has `needs`: the fields that a declaration must add."""
    items = [
        {"template": name, **spec} | ({"needs": NEEDS[name]} if name in NEEDS else {})
        for name, spec in TEMPLATES.items()
    ]
    return Json({"items": items, "next": None})


@router.get("/bearings")
def list_bearings(_: Viewer) -> Json:
    """Each designation with its defect frequencies, as multiples of shaft speed."""
    items = [{"designation": name, **asdict(orders)} for name, orders in CATALOGUE.items()]
    return Json({"items": items, "next": None})


@router.post("/assets/import", openapi_extra=_CSV_BODY)
async def import_assets(
    request: Request,
    platform: Shared,
    caller: Admin,
    expected: Expected,
    dry_run: bool = False,
    replace: bool = False,
) -> Json:
    """Declares every asset of a CSV list, or none.

    An asset that exists keeps what the list says nothing of, unless `replace` is set. With a dry run's `ETag`
    as `If-Match`, it makes the changes that the dry run showed, or none.
    """

    def declare(body: bytes) -> Json:
        with platform.database.read() if dry_run else platform.database.write() as connection:
            if not dry_run:
                registry.lock(connection)
            stored = registry.documents(connection)
            specs = read_asset_list(body, None if replace else stored)
            outcome = _outcome(specs, stored)
            expected.check(outcome, "an asset of this list")
            if not dry_run:
                alarms.lock_latest(connection, outcome["replaced"])
                for asset in outcome["created"] + outcome["replaced"]:
                    registry.declare(connection, asset, specs[asset], caller.name, stored.get(asset))
                who = {"public_url": platform.settings.url, "actor": caller.name}
                alarms.close_removed(connection, outcome["replaced"], **who)
        return versioned(outcome, outcome)

    return await asyncio.to_thread(declare, await request.body())


def _outcome(specs: dict[str, AssetSpec], stored: dict[str, dict[str, Any]]) -> dict[str, Any]:
    outcome: dict[str, Any] = {"created": [], "replaced": [], "unchanged": [], "changes": {}}
    for asset, spec in sorted(specs.items()):
        change = spec.change_from(stored.get(asset))
        outcome[change].append(asset)
        if change == "replaced":
            before = AssetSpec.parse(stored[asset]).model_dump(mode="json")
            outcome["changes"][asset] = list(differences(before, spec.model_dump(mode="json")))
    return outcome
