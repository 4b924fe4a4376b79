"""The plant's table of its bearing makers' orders."""

import asyncio

import msgspec
from fastapi import APIRouter, Request

from stethos_api.versions import Expected, versioned
from stethos_common.changes import differences
from stethos_files.bearing_tables import read_bearing_table
from stethos_runtime.web.dependencies import Admin, Shared
from stethos_runtime.web.responses import Json
from stethos_store import audit, bearing_tables, counters, registry

router = APIRouter(prefix="/v1", tags=["assets"])

_CSV_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}


@router.put("/bearing-table", openapi_extra=_CSV_BODY)
async def put_bearing_table(
    request: Request, platform: Shared, caller: Admin, expected: Expected, dry_run: bool = False
) -> Json:
    """Replaces the table. A sensor whose bearing gets other orders starts new baselines."""

    def put(body: bytes) -> Json:
        table = read_bearing_table(body)
        with platform.database.write() as connection:
            registry.lock(connection)
            before, after = (
                msgspec.to_builtins(each.designs) for each in (bearing_tables.get(connection), table)
            )
            changes = list(differences(before, after))
            expected.check(changes, "the bearing table")
            if not dry_run:
                bearing_tables.put(connection, table)
                counters.advance(connection, registry.REVISION)
                replaced = {design: old for design, old in before.items() if old != after.get(design)}
                audit.add(connection, caller.name, "bearing_table_imported", before=replaced or None)
        return versioned({"bearings": sum(map(len, table.designs.values())), "changes": changes}, changes)

    return await asyncio.to_thread(put, await request.body())
