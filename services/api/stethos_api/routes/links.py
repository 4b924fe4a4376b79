"""The state of live sources and outputs, and test events."""

import asyncio
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter

from stethos_api.views import iso_or_none
from stethos_common.clock import SECOND_US, now_us
from stethos_common.declared import Identifier
from stethos_runtime.access import Caller
from stethos_runtime.links import STOPPED_AFTER_US
from stethos_runtime.web.dependencies import Admin, Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import audit, links, outbox

# Longer than any output waits for its receiver.
TEST_TIMEOUT_S = 30
TEST_POLL_S = 0.1

router = APIRouter(prefix="/v1", tags=["connections"])


def _views(connection: sa.Connection, role: links.Role, caller: Caller) -> list[dict[str, Any]]:
    # Addresses and causes concern the whole plant, and can name any asset.
    return [_view(row) for row in links.listing(connection, role)] if caller.assets is None else []


def _page(items: list[dict[str, Any]], caller: Caller) -> Json:
    """`withheld` tells an empty list from one that this key may not see."""
    return Json({"items": items, "next": None, "withheld": caller.assets is not None})


def _view(row: sa.Row[Any]) -> dict[str, Any]:
    is_stopped = now_us() - row.updated > STOPPED_AFTER_US
    return {
        "name": row.name,
        "type": row.type,
        "address": row.address,
        "state": "stopped" if is_stopped else row.state or "connecting",
        "since": iso_or_none(row.updated if is_stopped else row.since),
        "error": "no process serves it" if is_stopped else row.error,
        "messages": row.messages,
        "last_message": iso_or_none(row.last_message),
        "dead_letters": row.dead_letters,
        "last_problem": row.last_problem,
        "last_problem_time": iso_or_none(row.last_problem_time),
    }


@router.get("/sources")
def list_sources(platform: Shared, caller: Viewer) -> Json:
    with platform.database.read() as connection:
        return _page(_views(connection, "source", caller), caller)


@router.get("/outputs")
def list_outputs(platform: Shared, caller: Viewer) -> Json:
    with platform.database.read() as connection:
        items = _views(connection, "output", caller)
        for item in items:
            item["backlog"] = outbox.backlog(connection, item["name"])
    return _page(items, caller)


@router.post("/outputs/{name}/test")
async def send_test_event(name: Identifier, platform: Shared, caller: Admin) -> Json:
    """Has the process that serves the output send it a `stethos.test` event, and says how that went."""
    asked_us = now_us()

    def ask(connection: sa.Connection) -> None:
        links.output(connection, name)
        links.ask_test(connection, name, asked_us)
        audit.add(connection, caller.name, "output_tested", output=name)

    await platform.database.run_write(ask)
    while now_us() < asked_us + TEST_TIMEOUT_S * SECOND_US:
        await asyncio.sleep(TEST_POLL_S)
        row = await platform.database.run_read(links.output, name)
        if (row.test_answered or 0) >= asked_us:
            return Json({"delivered": row.test_error is None, "error": row.test_error})
    return Json({"delivered": False, "error": "the reasoning service did not answer: is it running?"})
