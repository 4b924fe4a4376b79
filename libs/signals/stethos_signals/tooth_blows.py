"""The blows of a damaged tooth: one in each of its periods, in what is left when the meshes are taken out.

They are timed in the waveform, since a slow gear strikes too seldom in a window to make a line.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stethos_common.features import ToothBlows
from stethos_signals.mesh import MeshLines
from stethos_signals.spectrum import TINY, Spectrum, fast_length_above, fast_rows

# Under this lie the shafts' and vanes' tones. A slowly sampled signal keeps its upper three quarters.
LOWEST_RINGING_HZ = 1000.0
CELL_S = 0.0004
FEWEST_CELLS = 8
# A blow rings for about this long. What comes later, and is not the next blow, is something else.
RING_S = 0.006
BETWEEN_SHARES, LONGEST_RING_SHARE = (0.15, 0.92), 0.6
# How far the time between two blows may be from the period: a share of it, and a number of cells.
TIMING_SHARE, TIMING_CELLS = 0.01, 1.5
# A planet's or a sun's blows swell and fade as they pass the sensor, so the harder ones give the height.
HEIGHT_QUANTILE = 0.75


class Residual(NamedTuple):
    """The envelope's peak in each cell of time, for each channel."""

    stretches: np.ndarray
    """Shape (channels, starts, cells): the heights from each cell on, the first of them `cells` before the
    window. Outside the window they are 0."""
    hardest: np.ndarray
    """Each channel's tallest cell."""
    cell_s: float


def residual(spectrum: Spectrum, weights: np.ndarray, meshes: MeshLines | None) -> Residual:
    """`weights` turn power into the square of acceleration."""
    bins = spectrum.power.shape[1]
    first = min(round(LOWEST_RINGING_HZ / spectrum.resolution_hz), bins // 4)
    rows, length = len(weights), fast_length_above(bins - first)
    band: np.ndarray = np.zeros((fast_rows(rows), length), np.complex64)
    kept = band[:rows, : bins - first]
    np.multiply(spectrum.coefficients[:, first:], np.sqrt(weights[:, first:]), out=kept)
    if meshes:
        tones = _tones(meshes)
        kept[:, tones[(first <= tones) & (tones < bins)] - first] = 0
    envelope = np.abs(np.fft.ifft(band, out=band)[:rows])
    step = max(round(CELL_S * length * spectrum.resolution_hz), 1)
    cells = length // step
    heights = envelope[:, : cells * step : step].copy()
    for offset in range(1, step):
        np.maximum(heights, envelope[:, offset : cells * step : step], out=heights)
    padded = np.zeros((rows, 4 * cells), np.float32)
    np.multiply(heights, 2 * length, out=padded[:, cells : 2 * cells])
    cell_s = step / length / spectrum.resolution_hz
    return Residual(sliding_window_view(padded, cells, axis=1), heights.argmax(axis=1), cell_s)


def _tones(meshes: MeshLines) -> np.ndarray:
    """The bins of the meshes and their sidebands, as wide as the widest line of each mesh makes them."""
    plan = meshes.plan
    reaches = np.zeros(plan.meshes[-1] + 1, np.intp)
    np.maximum.at(reaches, plan.meshes, 2 * meshes.half_widths)
    offsets = np.arange(-reaches.max(), reaches.max() + 1)
    is_taken = (np.abs(offsets) <= reaches[plan.meshes, None]) & plan.is_tone[:, None]
    return (meshes.places[:, None] + offsets)[is_taken]


def time_blows(left: Residual, *, hz: float, tolerance: float) -> list[tuple[float, ToothBlows] | None]:
    """For each channel: the blows' height, and how they come. None if the window does not hold two."""
    (channels, _, cells), period = left.stretches.shape, 1 / hz / left.cell_s
    if not FEWEST_CELLS <= period < cells:
        return [None] * channels
    firsts, half, rows = left.hardest % period, int(period / 2), np.arange(channels)[:, None]
    counts = [math.ceil((cells - first) / period) for first in firsts.tolist()]
    due = firsts[:, None] + period * np.arange(max(counts))
    starts = np.rint(due).astype(np.intp) + (cells - half)
    at = starts + left.stretches[rows, starts, : 2 * half + 1].argmax(axis=2)
    on_time = np.abs(at[:, 1:] - at[:, :-1] - period) <= (TIMING_SHARE + tolerance) * period + TIMING_CELLS
    start = min(max(BETWEEN_SHARES[0] * period, RING_S / left.cell_s), LONGEST_RING_SHARE * period)
    between = left.stretches[rows, at[:, :-1], math.ceil(start) : int(BETWEEN_SHARES[1] * period)].max(axis=2)
    each = zip(counts, left.stretches[rows, at, 0].tolist(), between.tolist(), on_time.tolist(), strict=True)
    return [
        _summed_up(blows[:count], others[: count - 1], timely[: count - 1]) if count > 1 else None
        for count, blows, others, timely in each
    ]


def _summed_up(blows: list[float], between: list[float], on_time: list[bool]) -> tuple[float, ToothBlows]:
    blows, between = sorted(blows), sorted(between)
    contrast = blows[(len(blows) - 1) // 2] / (between[len(between) // 2] + float(TINY))
    return blows[int(HEIGHT_QUANTILE * (len(blows) - 1))], ToothBlows(sum(on_time) / len(on_time), contrast)
