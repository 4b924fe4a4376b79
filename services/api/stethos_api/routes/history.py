"""An asset's assessments, trends and kept waveforms, and how long they are kept."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query

from stethos_api.paging import Limit, Time, TimeCursor, page, parse_time_cursor, time_cursor, us_or_none
from stethos_api.views import assessment_view, waveform_view
from stethos_common.clock import DAY_US, SECOND_US, now_us, to_iso, to_us
from stethos_common.declared import Identifier
from stethos_common.limits import MAX_CLOCK_LEAD_S
from stethos_common.windows import Window
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_store import history, registry, trends, waveforms
from stethos_store.outlook import outlook

router = APIRouter(prefix="/v1", tags=["history"])


@router.get("/history")
def get_history_outlook(platform: Shared, _: Viewer) -> Json:
    """How much room the assessments take, and how long they will be kept at the last day's rate."""
    settings = platform.settings
    with platform.database.read() as connection:
        return Json(outlook(connection, days=settings.history_days, cap_gb=settings.history_gb))


@router.get("/assets/{asset}/assessments")
def list_assessments(
    asset: Identifier,
    platform: Shared,
    _: Viewer,
    sensor: Identifier | None = None,
    start: Time | None = None,
    end: Time | None = None,
    order: Literal["desc", "asc"] = "desc",
    cursor: TimeCursor | None = None,
    limit: Limit = 100,
) -> Json:
    """From `start` up to but not including `end`, newest first unless `order` is `asc`."""
    with platform.database.read() as connection:
        found = history.page(
            connection,
            asset,
            limit=limit + 1,
            sensor=sensor,
            start_us=us_or_none(start),
            end_us=us_or_none(end),
            after=parse_time_cursor(cursor),
            newest_first=order == "desc",
        )
        if not found:
            registry.get(connection, asset)
    return page(found, limit, assessment_view, lambda last: time_cursor(last.time_us, last.sensor))


@router.get("/assets/{asset}/sensors/{sensor}/trend")
def get_trend(
    asset: Identifier,
    sensor: Identifier,
    platform: Shared,
    _: Viewer,
    start: Time | None = None,
    end: Time | None = None,
    points: Annotated[int, Query(ge=2, le=4000)] = 1000,
    series: Annotated[list[str] | None, Query(max_length=64)] = None,
) -> Json:
    """The lowest and highest value of each series at up to `points` times. By default, the last 30 days."""
    end_us = to_us(end) if end else now_us() + MAX_CLOCK_LEAD_S * SECOND_US
    start_us = to_us(start) if start else end_us - 30 * DAY_US
    with platform.database.read() as connection:
        registry.get(connection, asset).sensor(sensor)
        trend = trends.trend(connection, asset, sensor, start_us, end_us, points=points, series=series)
    columns = {name: {"min": lows, "max": highs} for name, (lows, highs) in trend.extremes.items()}
    return Json({"time": list(map(to_iso, trend.times_us)), "series": columns, "available": trend.available})


@router.get("/assets/{asset}/sensors/{sensor}/waveforms")
def list_waveforms(
    asset: Identifier,
    sensor: Identifier,
    platform: Shared,
    _: Viewer,
    reason: Literal["periodic", "reference", "alarm"] | None = None,
    cursor: Time | None = None,
    limit: Limit = 100,
) -> Json:
    """Newest first: alarm evidence, a healthy reference for each baseline, and an hourly sample."""
    with platform.database.read() as connection:
        registry.get(connection, asset).sensor(sensor)
        why = waveforms.Reason[reason.upper()] if reason else None
        rows = waveforms.listing(
            connection, asset, sensor, limit=limit + 1, reason=why, before_us=us_or_none(cursor)
        )
    return page(
        rows,
        limit,
        lambda row: {"time": to_iso(row.time), "reason": waveforms.Reason(row.reason).name.lower()},
        lambda row: to_iso(row.time),
    )


def _kept_waveform(asset: Identifier, sensor: Identifier, time: Time, platform: Shared, _: Viewer) -> Window:
    with platform.database.read() as connection:
        return waveforms.get(connection, asset, sensor, to_us(time))


KeptWaveform = Annotated[Window, Depends(_kept_waveform)]


@router.get("/assets/{asset}/sensors/{sensor}/waveforms/{time}")
def get_waveform(window: KeptWaveform) -> Json:
    return Json(waveform_view(window))
