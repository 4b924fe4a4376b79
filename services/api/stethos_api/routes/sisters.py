"""A machine beside its sisters."""

from collections.abc import Sequence
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query

from stethos_alarms.asset_condition import AssetCondition
from stethos_common.assessments import Assessment
from stethos_common.clock import DAY_US, now_us
from stethos_common.declared import Identifier
from stethos_common.ordering import natural_order
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US
from stethos_common.vocabulary import State
from stethos_diagnosis import sisters
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import fleet, history, registry, rollups

MOST_SISTERS = 23
RECENT_READINGS = 9
# Three rounds of a monthly route.
RECENT_US = 95 * DAY_US
# The last ten minutes in which a machine ran can end in a standstill, at a reading a second.
MOST_READINGS_SEARCHED = 640
READINGS_PER_PAGE = 64

router = APIRouter(prefix="/v1/assets/{asset}", tags=["assets"])


@router.get("/sisters")
def get_sisters(
    asset: Identifier,
    platform: Shared,
    caller: Viewer,
    chosen: Annotated[
        list[Identifier] | None,
        Query(
            alias="with", max_length=MOST_SISTERS, description="By default, the nearest of the same build."
        ),
    ] = None,
) -> Json:
    """The median of each machine's last readings while it ran, with odd ones marked. This one is first."""
    now = now_us()
    with platform.database.read() as connection:
        for name in (asset, *(chosen or ())):
            caller.check_asset(name)
            registry.get(connection, name)
        found = chosen or _of_same_build(asset, registry.declarations(connection, caller.visible(None)))
        names = list(dict.fromkeys([asset, *sorted(found[:MOST_SISTERS], key=natural_order)]))
        conditions = {each.id: each for each in fleet.conditions(connection, names, now)}
        machines = {name: _running(connection, conditions[name], now) for name in names}
    compared = sisters.compare(machines)
    odd = {name for readings in compared.values() for name, reading in readings.items() if reading.odd}
    shown = ("id", "name", "site", "line", "state", "severity", "coverage", "health", "time")
    return Json(
        {
            "machines": [
                {field: getattr(conditions[name], field) for field in shown}
                | {"rpm": machines[name].rpm, "odd": name in odd}
                for name in names
            ],
            "series": [series._asdict() | {"readings": readings} for series, readings in compared.items()],
            "left_out": max(len(found) - MOST_SISTERS, 0),
        }
    )


def _of_same_build(asset: str, declared: Sequence[sa.Row[Any]]) -> list[str]:
    """Those of its own line first, then of its site, and among them its neighbours by name."""
    place = next(place for place, row in enumerate(declared) if row.id == asset)
    own = declared[place].spec
    found = [
        ([row.spec.get(key) != own.get(key) for key in ("site", "line")], abs(other - place), row.id)
        for other, row in enumerate(declared)
        if other != place and sisters.are_sisters(own, row.spec)
    ]
    return [name for _, _, name in sorted(found)]


def _running(connection: sa.Connection, asset: AssetCondition, now: int) -> sisters.Running:
    pages = (_last_run(connection, asset.id, sensor.id, now - RECENT_US) for sensor in asset.sensors)
    return sisters.running([assessment for page in pages for assessment in page])


def _last_run(connection: sa.Connection, asset: str, sensor: str, start_us: int) -> list[Assessment]:
    """A standby machine is compared by how it last ran, however long it has stood since."""
    which: dict[str, Any] = {"sensor": sensor, "newest_first": True, "start_us": start_us}
    newest = history.page(connection, asset, limit=RECENT_READINGS, **which)
    if all(each.state != State.STOPPED for each in newest):
        return newest
    ran: list[Assessment] = []
    end_us = _judged_until(connection, asset, sensor, start_us)
    for _ in range(MOST_READINGS_SEARCHED // READINGS_PER_PAGE):
        page = history.page(connection, asset, limit=READINGS_PER_PAGE, end_us=end_us, **which)
        ran += filter(sisters.shows_running, page)
        if not page or len(ran) >= RECENT_READINGS:
            break
        end_us = page[-1].time_us
    return ran[:RECENT_READINGS]


def _judged_until(connection: sa.Connection, asset: str, sensor: str, start_us: int) -> int | None:
    """The end of the last roll-up with a health, which a standstill does not have."""
    end_us = None
    for span_us in (COARSE_SPAN_US, FINE_SPAN_US):
        found = rollups.read(connection, span_us, asset, sensor, start_us, end_us)
        if judged := [each.start_us for each in found if "health" in each.extremes]:
            start_us, end_us = judged[-1], judged[-1] + span_us
        else:
            break
    return end_us
