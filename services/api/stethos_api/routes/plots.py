"""Plots of kept waveforms: spectra with defect cursors and the healthy reference, scalogram, waterfall."""

from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Query
from msgspec.structs import replace

from stethos_api import plots
from stethos_api.paging import Time
from stethos_api.routes.history import KeptWaveform
from stethos_api.trend_limits import limits_by_series
from stethos_common.clock import to_us
from stethos_common.declared import Identifier, Name
from stethos_common.errors import NotFound
from stethos_common.limit_specs import BandSpec
from stethos_common.summaries import Latest
from stethos_common.windows import Window
from stethos_diagnosis.machine.zones import zones_for
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import Json
from stethos_signals.cursors import FoundFault
from stethos_signals.measure import measure
from stethos_signals.plots import channel_plots
from stethos_store import history, registry, waveforms

MAX_FOUND = 32
_TRIAL_BAND = "trial"

router = APIRouter(prefix="/v1/assets/{asset}/sensors/{sensor}", tags=["history"])


def _reference(connection: sa.Connection, window: Window) -> Window | None:
    """The healthy waveform of the baseline that was in force at the time."""
    asset, sensor = window.asset, window.sensor
    rows = waveforms.listing(
        connection, asset, sensor, limit=1, reason=waveforms.Reason.REFERENCE, before_us=window.start_us
    )
    return waveforms.get(connection, asset, sensor, rows[0].time) if rows else None


@router.get("/waveforms/{time}/plots")
def get_plots(
    window: KeptWaveform,
    platform: Shared,
    channel: Name | None = None,
    found: Annotated[tuple[str, ...], Query(max_length=MAX_FOUND)] = (),
    compare: Time | None = None,
) -> Json:
    """One channel's waveform, spectrum and envelope spectrum. By default, the first channel.

    Each `found` is a `fault` or `fault:shaft`, whose cursors come first. `compare` is the time of another
    kept waveform, to draw behind this one in place of the healthy reference.
    """
    with platform.database.read() as connection:
        if compare:
            reference: Window | None = waveforms.get(connection, window.asset, window.sensor, to_us(compare))
        else:
            reference = _reference(connection, window)
    name = window.channels[plots.channel_row(window, channel)].name
    own = channel_plots(window, name, list(map(FoundFault.parse, found)))
    return Json(plots.plots_view(window, own, reference, has_findings=bool(found)))


@router.post("/waveforms/{time}/band-level")
def get_band_level(window: KeptWaveform, band: BandSpec, channel: Name | None = None) -> Json:
    """The RMS that this band would have had in the waveform, if it were declared. Nothing is changed."""
    name = window.channels[plots.channel_row(window, channel)].name
    measured = measure(replace(window, profile=replace(window.profile, bands=(band.band(_TRIAL_BAND),))))
    levels = (each.indicators.get(_TRIAL_BAND) for each in measured.channels if each.channel.name == name)
    return Json({"rms": next(levels, None)})


@router.get("/waveforms/{time}/scalogram")
def get_scalogram(window: KeptWaveform, channel: Name | None = None) -> Json:
    """Of the first few turns of the shaft: a row of levels, re 1 `unit`, for each frequency."""
    return Json(plots.scalogram_view(window, channel))


@router.get("/waterfall")
def get_waterfall(
    asset: Identifier,
    sensor: Identifier,
    platform: Shared,
    _: Viewer,
    channel: Name | None = None,
    kind: plots.CurveKind = "spectrum",
    limit: Annotated[int, Query(ge=1, le=200)] = 48,
) -> Json:
    """The newest kept waveforms, oldest first: a row of levels, re 1 `unit`, for each."""
    with platform.database.read() as connection:
        registry.get(connection, asset).sensor(sensor)
        rows = waveforms.listing(connection, asset, sensor, limit=limit)
    curves = []
    for row in rows:
        try:
            with platform.database.read() as connection:
                window = waveforms.get(connection, asset, sensor, row.time)
        except NotFound:
            continue  # It has just expired.
        channel = channel or window.channels[0].name
        if curve := getattr(plots.plots_if_present(window, channel), kind, None):
            curves.append((row.time, curve))
    return Json(plots.waterfall_view(curves[::-1]))


def _readings(connection: sa.Connection, latest: Latest) -> dict[str, float]:
    """Each telemetry tag's value in the row that its latest checks judged."""
    readings: dict[str, float] = {}
    for time_us in {tag.time_us for tag in latest.tags.values()}:
        moment: dict[str, Any] = {"sensor": latest.sensor, "start_us": time_us, "end_us": time_us + 1}
        for row in history.page(connection, latest.asset, limit=1, **moment):
            judged = [name for name, tag in latest.tags.items() if tag.time_us == time_us]
            readings |= {name: row.indicators.get(name, {}).get("value", 0.0) for name in judged}
    return readings


@router.get("/limits")
def get_limits(asset: Identifier, sensor: Identifier, platform: Shared, _: Viewer) -> Json:
    """The limits that apply, by series. Also where the standard's zones B, C and D start, if it has any."""
    with platform.database.read() as connection:
        known = registry.get(connection, asset).sensor(sensor)
        latest = next(
            (each for each in history.all_latest(connection, [asset]) if each.sensor == sensor), None
        )
        readings = _readings(connection, latest) if latest else {}
    limits = limits_by_series(sensor, known, latest.checks if latest else (), readings)
    zones = zones_for(known.profile)
    return Json({"velocity_zones_mm_s": zones and zones._asdict(), "limits": limits})
