"""Lines in a spectrum, measured against the floor around them."""

import functools
import itertools
import math

import numpy as np

from stethos_common.features import Peak
from stethos_signals.spectrum import TINY

# Noise passes this in one bin of a thousand.
FAINTEST_PEAK_DB = 10.0
MOST_PEAKS = 48
# Fewer impacts in a window make no line.
FEWEST_IMPACTS = 8
_LINE = np.array([[-1], [0], [1]])


@functools.lru_cache(maxsize=256)
def _interpolation(blocks: int, block: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The two blocks whose middles each stretch of bins lies between, and their shares along a stretch."""
    stretches = math.ceil(bins / block) + 1
    ends = np.clip(np.arange(stretches)[:, None] + [-1, 0], 0, blocks - 1)
    share = (np.arange(block) + block // 2 + 0.5) / block - 0.5
    return ends, np.array([1 - share, share], np.float32)


def local_floor(amplitude: np.ndarray, *, block_bins: int) -> np.ndarray:
    """Medians of blocks along the last axis, joined by straight lines."""
    *rows, bins = amplitude.shape
    blocks = max(bins // block_bins, 1)
    block = bins // blocks
    ranked = np.sort(amplitude[..., : blocks * block].reshape(*rows, blocks, block))
    medians = ranked[..., block // 2] + TINY
    ends, shares = _interpolation(blocks, block, bins)
    floor = medians.take(ends, axis=-1).reshape(-1, 2) @ shares
    first = block - block // 2
    return floor.reshape(*rows, -1)[..., first : first + bins]


def find_peaks(
    amplitude: np.ndarray,
    floor: np.ndarray,
    carriers_db: np.ndarray | None = None,
    *,
    resolution_hz: float,
) -> list[np.ndarray]:
    """The lines of each group of Hann-tapered spectra, by rising frequency: a row for each field of `Peak`.

    The arrays have shape (groups, views, bins). Each line is read in the view where it stands highest.
    `carriers_db` has shape (groups, views).
    """
    height = amplitude / floor
    best = height.max(axis=1)
    inner = best[:, 2:-1]
    is_peak = (inner > 10 ** (FAINTEST_PEAK_DB / 20)) & (inner > best[:, 1:-2]) & (inner >= best[:, 3:])
    groups, bins = is_peak.nonzero()
    bins += 2
    views = height[groups, :, bins].argmax(axis=1)
    below, at, above = amplitude[groups, views, bins + _LINE]
    # Exact for a lone tone under a Hann taper.
    offset = np.minimum(np.maximum(2 * (above - below) / (below + 2 * at + above), -0.6), 0.6)
    straddle = 1 + 0.72 * offset**2
    lines = np.empty((4, len(bins)))
    lines[0] = (bins + offset) * resolution_hz
    lines[1] = 20 * np.log10(best[groups, bins] * straddle)
    lines[2] = amplitude[groups, :, bins].max(axis=1) * straddle
    lines[3] = 0 if carriers_db is None else carriers_db[groups, views]
    ends = groups.searchsorted(np.arange(len(best) + 1)).tolist()
    return [lines[:, start:stop] for start, stop in itertools.pairwise(ends)]


def as_peaks(lines: np.ndarray) -> tuple[Peak, ...]:
    return tuple(map(Peak, *lines.tolist()))


def highest(lines: np.ndarray) -> np.ndarray:
    heights_db = lines[1]
    if len(heights_db) <= MOST_PEAKS:
        return lines
    return lines[:, heights_db > np.sort(heights_db)[-MOST_PEAKS - 1]]
