"""The work list, and the plant's report."""

from operator import attrgetter
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from stethos_alarms.work_list import WorkItem
from stethos_api.overview import Overview
from stethos_api.paging import Time
from stethos_api.routes.export import CSV_MEDIA_TYPE, as_csv
from stethos_common.clock import now_us, time_zone_named
from stethos_common.declared import Identifier, Name
from stethos_common.ordering import natural_order
from stethos_report.plant import Period, plant_report
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import Json, attachment
from stethos_store import fleet

router = APIRouter(prefix="/v1", tags=["maintenance"])


@router.get("/work", responses={200: {"content": {"text/csv": {}}}})
def list_work(
    request: Request,
    platform: Shared,
    caller: Viewer,
    asset: Identifier | None = None,
    site: Name | None = None,
    format: Literal["json", "csv"] = "json",
) -> Response:
    """By severity, then criticality, then time to limit. `sites` are those that can be asked for."""
    overview: Overview = request.app.state.overview
    entries = overview.entries(caller.visible(asset))
    sites = {each.site for each in entries}
    if site is not None:
        there = fleet.at_site({each.id: each.site for each in entries}, site)
        entries = [each for each in entries if each.id in there]
    needy = sorted((each for each in entries if each.may_need_work), key=attrgetter("urgency"))
    with platform.database.read() as connection:
        items = fleet.work(connection, [each.condition for each in needy], now_us())
    if format == "json":
        return Json({"items": items, "next": None, "sites": sorted(filter(None, sites), key=natural_order)})
    table = as_csv(dict.fromkeys(WorkItem.__struct_fields__, "text"), [msgspec.to_builtins(items)])
    headers = attachment("work.csv")
    return Response(b"".join(table), media_type=CSV_MEDIA_TYPE, headers=headers)


@router.get("/report", response_class=HTMLResponse)
def get_report(
    platform: Shared,
    caller: Viewer,
    start: Time | None = None,
    end: Time | None = None,
    site: Name | None = None,
    time_zone: Annotated[Name, Query(description="Such as `Europe/Berlin`.")] = "UTC",
) -> HTMLResponse:
    """One printable file. By default, of the last week."""
    period = Period.between(start, end, time_zone_named(time_zone))
    with platform.database.read() as connection:
        report = plant_report(
            connection, period, only=caller.visible(None), site=site, url=platform.settings.url
        )
    return HTMLResponse(report.html, headers=attachment(period.file_name))
