"""The blows of a damaged tooth: one in each of its periods, in what is left when the meshes are taken out.

They are timed in the waveform, since a slow gear strikes too seldom in a window to make a line.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stethos_common.combs import Comb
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
    heights: np.ndarray
    """The envelope's peak in each cell of time, shape (channels, cells)."""
    cell_s: float


def residual(
    spectrum: Spectrum, weights: np.ndarray, meshes: Sequence[MeshLines], teeth: Sequence[Comb]
) -> Residual:
    """`weights` turn power into the square of acceleration."""
    bins = spectrum.power.shape[1]
    first = min(round(LOWEST_RINGING_HZ / spectrum.resolution_hz), bins // 4)
    rows, length = len(weights), fast_length_above(bins - first)
    band: np.ndarray = np.zeros((fast_rows(rows), length), np.complex64)
    kept = band[:rows, : bins - first]
    np.multiply(spectrum.coefficients[:, first:], np.sqrt(weights[:, first:]), out=kept)
    for mesh in meshes:
        reach = 2 * int(mesh.half_widths.max())
        tones = (_tones(mesh, teeth)[:, None] + np.arange(-reach, reach + 1)).ravel()
        kept[:, tones[(first <= tones) & (tones < bins)] - first] = 0
    envelope = np.abs(np.fft.ifft(band, out=band)[:rows])
    step = max(round(CELL_S * length * spectrum.resolution_hz), 1)
    cells = length // step
    heights = envelope[:, : cells * step : step].copy()
    for offset in range(1, step):
        np.maximum(heights, envelope[:, offset : cells * step : step], out=heights)
    return Residual(heights * (2 * length), step / length / spectrum.resolution_hz)


def _tones(mesh: MeshLines, teeth: Sequence[Comb]) -> np.ndarray:
    """The bins of a mesh and its sidebands, but for those that a turning sun's tooth spaces.

    That tooth meets every planet, so its sidebands reach from one harmonic of the mesh to the next. They are
    its blows, and little would be left without them.
    """
    suns = {each.source.order for each in teeth if each.source.part == "sun" and each.source.sidebands}
    blows = [at for comb, own in mesh.plan.combs if comb.spacing and comb.spacing.order in suns for at in own]
    return np.delete(mesh.places, blows) if blows else mesh.places


def time_blows(
    heights: np.ndarray, cell_s: float, *, hz: float, tolerance: float
) -> tuple[float, ToothBlows] | None:
    """Of one channel: the blows' height, and how they come. None if the window does not hold two."""
    period, hardest = 1 / hz / cell_s, int(heights.argmax())
    due = np.arange(hardest % period, len(heights), period)
    if len(due) < 2 or period < FEWEST_CELLS:
        return None
    half = int(period / 2)
    starts = np.rint(due).astype(np.intp) - half
    at = starts + heights.take(starts[:, None] + np.arange(2 * half + 1), mode="clip").argmax(axis=1)
    np.maximum(at, 0, out=at)
    on_time = np.abs(at[1:] - at[:-1] - period) <= (TIMING_SHARE + tolerance) * period + TIMING_CELLS
    start = min(max(BETWEEN_SHARES[0] * period, RING_S / cell_s), LONGEST_RING_SHARE * period)
    after = np.arange(math.ceil(start), int(BETWEEN_SHARES[1] * period))
    between = sorted(heights.take(at[:-1, None] + after, mode="clip").max(axis=1).tolist())
    blows = sorted(heights[at].tolist())
    contrast = blows[(len(blows) - 1) // 2] / (between[len(between) // 2] + float(TINY))
    height = blows[int(HEIGHT_QUANTILE * (len(blows) - 1))]
    return height, ToothBlows(int(np.count_nonzero(on_time)) / len(on_time), contrast)
