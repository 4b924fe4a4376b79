"""Lines in a spectrum, measured against the floor around them."""

import functools

import numpy as np

from stethos_common.features import Peak
from stethos_signals.spectrum import TINY

# Noise passes this in one bin of a thousand.
FAINTEST_PEAK_DB = 10.0
MOST_PEAKS = 48
# Fewer impacts in a window make no line.
FEWEST_IMPACTS = 8


@functools.lru_cache(maxsize=256)
def _interpolation(blocks: int, block: int, bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many bins lie past each block's middle, the block after each, and each bin's share of that one."""
    place = np.clip((np.arange(bins) + 0.5) / block - 0.5, 0, blocks - 1)
    left = place.astype(np.intp)
    following = np.minimum(np.arange(blocks) + 1, blocks - 1)
    return np.bincount(left, minlength=blocks), following, (place - left).astype(np.float32)


def local_floor(amplitude: np.ndarray, *, block_bins: int) -> np.ndarray:
    """Medians of blocks along the last axis, joined by straight lines."""
    bins = amplitude.shape[-1]
    blocks = max(bins // block_bins, 1)
    block = bins // blocks
    ranked = np.sort(amplitude[..., : blocks * block].reshape(*amplitude.shape[:-1], blocks, block))
    medians = ranked[..., block // 2] + TINY
    counts, following, share = _interpolation(blocks, block, bins)
    floor = (medians.take(following, axis=-1) - medians).repeat(counts, axis=-1)
    floor *= share
    floor += medians.repeat(counts, axis=-1)
    return floor


def find_peaks(
    amplitude: np.ndarray,
    floor: np.ndarray,
    carriers_db: np.ndarray | None = None,
    *,
    resolution_hz: float,
    first_bin: int = 0,
) -> list[tuple[Peak, ...]]:
    """The lines of each group of Hann-tapered spectra, by rising frequency.

    The arrays have shape (groups, views, bins). Each line is read in the view where it stands highest.
    `carriers_db` has shape (groups, views). `first_bin` is where a slice of a longer spectrum starts.
    """
    height = amplitude / floor
    best = height.max(axis=1)
    inner = best[:, 2:-1]
    is_peak = (inner > 10 ** (FAINTEST_PEAK_DB / 20)) & (inner > best[:, 1:-2]) & (inner >= best[:, 3:])
    groups, bins = is_peak.nonzero()
    found: list[list[Peak]] = [[] for _ in best]
    if len(bins):
        bins += 2
        views = height[groups, :, bins].argmax(axis=1)
        below, at, above = amplitude[groups, views, bins + np.array([[-1], [0], [1]])]
        # Exact for a lone tone under a Hann taper.
        offset = (2 * (above - below) / (below + 2 * at + above)).clip(-0.6, 0.6)
        straddle = 1 + 0.72 * offset**2
        columns = (
            (first_bin + bins + offset) * resolution_hz,
            20 * np.log10(best[groups, bins] * straddle),
            amplitude[groups, :, bins].max(axis=1) * straddle,
            np.zeros(len(bins)) if carriers_db is None else carriers_db[groups, views],
        )
        for group, peak in zip(groups.tolist(), map(Peak, *(c.tolist() for c in columns)), strict=True):
            found[group].append(peak)
    return [_highest(peaks) for peaks in found]


def _highest(peaks: list[Peak]) -> tuple[Peak, ...]:
    if len(peaks) <= MOST_PEAKS:
        return tuple(peaks)
    cut_db = sorted(peak.height_db for peak in peaks)[-MOST_PEAKS - 1]
    return tuple(peak for peak in peaks if peak.height_db > cut_db)
