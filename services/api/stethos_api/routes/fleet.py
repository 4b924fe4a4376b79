"""Every asset's condition."""

import heapq
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from operator import attrgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from stethos_api.overview import Overview, OverviewEntry
from stethos_common.declared import Identifier, Name
from stethos_runtime.web.dependencies import Viewer
from stethos_runtime.web.responses import Json, encode_json
from stethos_store.fleet import is_place

ASSETS_PER_PIECE = 1000

Level = Literal["critical", "major", "moderate", "minor", "unjudged", "partial", "normal"]

router = APIRouter(prefix="/v1", tags=["assets"])


@router.get("/fleet")
def get_fleet(
    request: Request,
    caller: Viewer,
    asset: Identifier | None = None,
    search: Annotated[str, Query(max_length=1000, description="Words of a name, kind, place or fault.")] = "",
    site: Name | None = None,
    line: Name | None = None,
    level: Level | None = None,
    worst: Annotated[int | None, Query(ge=1, description="Gives no more assets than this.")] = None,
) -> Response:
    """Worst first. `severity` is `normal` only while every sensor is heard and judged.

    `levels` counts the assets that `search`, `site` and `line` leave. The other totals are of them all.
    """
    overview: Overview = request.app.state.overview
    found = everything = overview.entries(caller.visible(asset))
    if site:
        found = [each for each in found if is_place(each.site, site)]
    if line:
        found = [each for each in found if is_place(each.line, line)]
    for word in set(search.lower().split()):
        found = [each for each in found if word in each.search_text]
    chosen = [each for each in found if each.level == level] if level else found
    shown = heapq.nsmallest(worst or len(chosen), chosen, key=attrgetter("urgency"))
    rest = {
        "next": None,
        "levels": Counter(map(attrgetter("level"), found)),
        "assets": len(everything),
        "unacknowledged": sum(map(attrgetter("unacknowledged"), everything)),
        "sites": sorted(filter(None, set(map(attrgetter("site"), everything)))),
        "lines": sorted(filter(None, set(map(attrgetter("line"), everything)))),
    }
    return StreamingResponse(_in_pieces(shown, rest), media_type=Json.media_type)


async def _in_pieces(entries: Sequence[OverviewEntry], rest: dict[str, object]) -> AsyncIterator[bytes]:
    """A large fleet's answer is tens of megabytes."""
    yield b'{"items":['
    for first in range(0, len(entries), ASSETS_PER_PIECE):
        piece = b",".join([each.json for each in entries[first : first + ASSETS_PER_PIECE]])
        yield b"," + piece if first else piece
    yield b"]," + encode_json(rest).removeprefix(b"{")


@router.get("/fleet/names")
def list_names(request: Request, caller: Viewer) -> Json:
    """Each asset's name, by its identifier."""
    overview: Overview = request.app.state.overview
    return Json({each.id: each.name for each in overview.entries(caller.visible(None))})
