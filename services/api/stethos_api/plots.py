"""The numbers behind the plots of a waveform. A spectrum keeps every line, so that zooming loses none."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stethos_common.clock import to_iso
from stethos_common.errors import NotFound
from stethos_common.forcing import forcing_frequencies
from stethos_common.windows import Window
from stethos_report.excerpts import Excerpt
from stethos_report.framing import extreme_places, frame, waveform_close_s
from stethos_report.timeline import rms
from stethos_signals.curves import Curve, motions
from stethos_signals.plots import ChannelPlots, channel_plots, phases_of
from stethos_signals.representations.wavelets import scale_frequencies, scalogram

CurveKind = Literal["spectrum", "envelope"]

# Every sample of a second at 51.2 kHz. A longer waveform keeps the extremes of each short stretch.
WAVEFORM_POINTS = 52_000
SIGNIFICANT_DIGITS = 5
# Integration swells the lowest noise, so it starts here, or at this order where that is lower.
INTEGRATED_FROM_HZ, INTEGRATED_FROM_ORDER = 2.0, 0.35
IMAGE_COLUMNS = 512
SCALES = 64
# A few turns of the shaft, in which single impacts can be told apart.
SCALOGRAM_TURNS = 6
SCALOGRAM_SAMPLES = (256, 16_384)
FLOOR_DB = -200.0


def channel_row(window: Window, name: str | None) -> int:
    names = [channel.name for channel in window.channels]
    if name is not None and name not in names:
        raise NotFound(f"this waveform has no channel {name!r}: it has {', '.join(names)}")
    return 0 if name is None else names.index(name)


def plots_if_present(window: Window, name: str) -> ChannelPlots | None:
    return channel_plots(window, name) if any(each.name == name for each in window.channels) else None


def _short(values: np.ndarray) -> np.ndarray:
    """Without the digits that no plot shows, which halves the JSON."""
    values = values.astype(np.float64)
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    scale = 10 ** (SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(sizes)))
    return (values * scale).round() / scale


def _line(curve: Curve) -> dict[str, Any]:
    decimals = 2 - int(np.floor(np.log10(min(curve.resolution_hz, 1))))
    return {"frequency_hz": curve.frequency_hz.round(decimals), "amplitude": _short(curve.amplitude)}


def _curve_view(
    kind: CurveKind, plots: ChannelPlots, compared: ChannelPlots | None, *, has_findings: bool
) -> dict[str, Any] | None:
    curve: Curve | None = getattr(plots, kind)
    if curve is None:
        return None
    other: Curve | None = getattr(compared, kind, None)
    slowest_hz = min(INTEGRATED_FROM_HZ, INTEGRATED_FROM_ORDER * (plots.rpm or np.inf) / 60)
    return {
        **_line(curve),
        "unit": curve.unit,
        "resolution_hz": curve.resolution_hz,
        "motions": [each._asdict() for each in motions(curve.unit) if kind == "spectrum"],
        "integrated_from_hz": max(slowest_hz, 2 * curve.resolution_hz),
        "cursors": [each._asdict() for each in curve.cursors],
        "reference": _line(other) if other and other.unit == curve.unit else None,
        **frame(curve, plots.rpm, must_show_fault=has_findings and kind == "spectrum")._asdict(),
    }


def _waveform_view(window: Window, plots: ChannelPlots) -> dict[str, Any]:
    def trace(name: str) -> dict[str, Any]:
        samples = window.samples[channel_row(window, name)]
        places = extreme_places(samples, WAVEFORM_POINTS)
        times_s = (places / window.sample_rate_hz).round(7)
        return {"channel": name, "time_s": times_s, "amplitude": _short(samples[places]), "rms": rms(samples)}

    length_s = window.length / window.sample_rate_hz
    others = [each.name for each in phases_of(window.channels, plots.channel) if each != plots.channel]
    return {
        **trace(plots.channel.name),
        "unit": plots.channel.unit,
        "length_s": length_s,
        "is_thinned": window.length > WAVEFORM_POINTS,
        "close_s": waveform_close_s(plots, length_s),
        "other_phases": list(map(trace, others)),
    }


def _sources(window: Window, rpm: float | None) -> list[dict[str, Any]]:
    """The table of forcing frequencies at this speed."""
    if not rpm:
        return []
    shaft_hz = rpm / 60
    return [
        {
            "name": source.label.removeprefix(f"{source.shaft} ").removeprefix("bearing "),
            "kind": source.kind,
            "shaft": source.shaft,
            "frequency_hz": source.hz(shaft_hz),
            "sidebands_hz": [abs(each.order) * shaft_hz for each in source.sidebands],
        }
        for source in forcing_frequencies(window.profile, shaft_hz)
        if source.hz(shaft_hz)
    ]


def plots_view(
    window: Window, plots: ChannelPlots, reference: Window | None = None, *, has_findings: bool = False
) -> dict[str, Any]:
    """`reference` is drawn behind it, if it has the same channel."""
    compared = plots_if_present(reference, plots.channel.name) if reference else None
    return {
        "time": to_iso(window.start_us),
        "channel": plots.channel.name,
        "channels": [each.name for each in window.channels],
        "sample_rate": window.sample_rate_hz,
        "rpm": plots.rpm,
        "reference": {"time": to_iso(reference.start_us), "rpm": compared.rpm}
        if reference and compared
        else None,
        "waveform": None if window.spectrum else _waveform_view(window, plots),
        "spectrum": _curve_view("spectrum", plots, compared, has_findings=has_findings),
        "envelope": _curve_view("envelope", plots, compared, has_findings=has_findings),
        "sources": _sources(window, plots.rpm),
    }


def excerpt_view(
    excerpt: Excerpt, plots: ChannelPlots, reference: Window | None, *, has_findings: bool
) -> dict[str, Any]:
    """With where it lies in its recording, and the levels all through that."""
    spans = excerpt.timeline.spans
    timeline = {
        name: [getattr(span, name) for span in spans]
        for name in ("start_s", "end_s", "rms", "peak", "peak_s")
    }
    view = plots_view(excerpt.window, plots, reference, has_findings=has_findings)
    return view | {"start_s": excerpt.start_s, "timeline": timeline, "spectra_s": excerpt.timeline.spectra_s}


def _decibels(amplitudes: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.maximum(20 * np.log10(amplitudes.astype(np.float64)), FLOOR_DB).round(1)


def scalogram_view(window: Window, name: str | None) -> dict[str, Any]:
    row, rate_hz = channel_row(window, name), window.sample_rate_hz
    if window.spectrum:
        raise NotFound("this reading is a spectrum, so it has no waveform and no scalogram")
    fewest, most = SCALOGRAM_SAMPLES
    wanted = SCALOGRAM_TURNS * 60 / window.rpm * rate_hz if window.rpm else most
    samples = window.samples[row, : int(min(max(wanted, fewest), most))]
    if len(samples) < fewest or not np.isfinite(samples).all():
        raise NotFound("this waveform has no scalogram: it is too short, or has values that are not finite")
    starts = np.arange(0, len(samples), -(-len(samples) // IMAGE_COLUMNS))
    return {
        "time_s": _short(starts / rate_hz),
        "frequency_hz": _short(scale_frequencies(len(samples), SCALES) * rate_hz),
        "level_db": _decibels(np.maximum.reduceat(scalogram(samples, scales=SCALES), starts, axis=1)),
        "unit": window.channels[row].unit,
    }


def waterfall_view(curves: Sequence[tuple[int, Curve]]) -> dict[str, Any]:
    """`curves` are by rising time. The newest sets the unit and the frequency range."""
    if not curves:
        return {"time": [], "frequency_hz": [], "level_db": [], "unit": None}
    newest = curves[-1][1]
    alike = [(time_us, curve) for time_us, curve in curves if curve.unit == newest.unit]
    columns = min(IMAGE_COLUMNS, max(1, len(newest.frequency_hz) // 2))
    width_hz = float(newest.frequency_hz[-1]) / columns
    highest = np.full((len(alike), columns), np.nan)
    for line, (_, curve) in zip(highest, alike, strict=True):
        places = (curve.frequency_hz // width_hz).astype(int)
        np.fmax.at(line, places[places < columns], curve.amplitude[places < columns])
    return {
        "time": [to_iso(time_us) for time_us, _ in alike],
        "frequency_hz": _short((np.arange(columns) + 0.5) * width_hz),
        "level_db": _decibels(highest),
        "unit": newest.unit,
    }
