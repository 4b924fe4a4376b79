"""Envelope analysis: how the vibration in each frequency band is modulated.

An impact rings the housing at frequencies that nobody knows in advance, so every band is demodulated,
alone and together with its neighbours. The bands are slices of the window's one Fourier transform.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from stethos_signals.peaks import local_floor
from stethos_signals.spectrum import (
    HANN_BANDWIDTH_BINS,
    TINY,
    Spectrum,
    fast_length_above,
    hann,
    real_transform,
)

# Narrow enough to hold one resonance, wide enough to hold several harmonics of a defect.
BAND_WIDTH_HZ = 1600.0
FEWEST_BANDS, MOST_BANDS = 8, 32
# Below this lie shaft, vane and supply tones, whose beats are not impacts.
LOWEST_BAND_HZ = 500.0
# Above this an accelerometer is deaf, however fast it is sampled.
HIGHEST_BAND_HZ = 40_000.0
# Gear and drive tones are cut down to this multiple of the level around them, so they cannot mask impacts.
TONE_LIMIT = 3.0
# Very regular impacts make lines too, but a whole comb of them. So a height that lines reach in all but one
# of this many parts of a half band is not cut.
COMB_PARTS = 4
# Rounding error follows the waveform, and so has a rhythm of its own. What lies within this factor of the
# samples' steps, or 90 dB under their peak, is left out.
ROUNDING_MARGIN, ROUNDING_LEVEL = 3.0, 3e-5
STEP_PROBES = 1024
# A few hard knocks would raise the floor over a defect's many soft impacts. So an envelope is cut off at
# this multiple of its usual level, which Gaussian noise never reaches. A defect strikes all through the
# window, so a height that is reached in all but one of this many parts is not cut.
KNOCK_LIMIT, KNOCK_PARTS = 6.0, 8
# A defect's own impacts vary by less than this factor, and then there is nothing to cut.
KNOCK_EXCESS = 2.0
FLOOR_BLOCK_BINS = 64
FEWEST_BINS = 64


class Bank(NamedTuple):
    """Half-overlapping bands of one width. All sizes are in bins."""

    first: int
    hop: int
    """Half a band's width."""
    bands: int
    length: int
    """Samples in each band's envelope."""
    bins: int
    """Of the envelope spectrum."""
    views: np.ndarray
    """Weights, shape (views, bands): each band alone, then ever wider runs of bands, then all."""
    noise_floor: np.ndarray
    """Shape (views, 1): the median that Gaussian noise gives."""


class EnvelopeSpectra(NamedTuple):
    depth: np.ndarray
    """Depth of modulation, shape (channels, views, bins)."""
    floor: np.ndarray


@functools.lru_cache(maxsize=256)
def _bank(spectrum_bins: int, resolution_hz: float, envelope_bins: int) -> Bank:
    count = 4 * round(2 * spectrum_bins * resolution_hz / BAND_WIDTH_HZ / 4)
    count = min(max(count, FEWEST_BANDS), MOST_BANDS)
    first = max(min(round(LOWEST_BAND_HZ / resolution_hz), spectrum_bins // 10), 1)
    # A band shows no modulation faster than its own width, so a low sample rate gets fewer, wider bands.
    while count > 1 and 2 * (spectrum_bins - first) / (count + 1) < max(envelope_bins, FEWEST_BINS / 2):
        count //= 2
    hop = (spectrum_bins - first) // (count + 1)
    width = 2 * hop
    bins = min(envelope_bins, width)
    sizes = [size for size in (4, 8, 16) if size < count]
    runs = [(band, 1) for band in range(count)]
    runs += [(start, size) for size in sizes for start in range(0, count - size + 1, size // 2)]
    runs += [(0, count)] * (count > 1)
    views = np.zeros((len(runs), count), np.float32)
    for view, (start, size) in zip(views, runs, strict=True):
        view[start : start + size] = 1 / size
    spans = np.array([[width * (size + 1) / 2] for _, size in runs])
    noise_floor = np.sqrt(math.log(2) * HANN_BANDWIDTH_BINS / spans).astype(np.float32)
    return Bank(first, hop, count, fast_length_above(width + bins), bins, views, noise_floor)


def plan_bank(spectrum: Spectrum, *, reach_hz: float) -> Bank | None:
    """Bands that show modulation up to `reach_hz`, where the sample rate allows. None for too few samples."""
    if spectrum.power.shape[1] < FEWEST_BINS:
        return None
    # Rounded up, so that a wandering speed keeps its plan.
    bins = FLOOR_BLOCK_BINS * math.ceil(reach_hz / spectrum.resolution_hz / FLOOR_BLOCK_BINS)
    usable = min(spectrum.power.shape[1], max(round(HIGHEST_BAND_HZ / spectrum.resolution_hz), FEWEST_BINS))
    return _bank(usable, spectrum.resolution_hz, bins)


def _rounding_rms(centred: np.ndarray) -> np.ndarray:
    steps = np.diff(np.sort(centred[:, :: max(centred.shape[1] // STEP_PROBES, 1)]))
    steps[steps == 0] = 1
    return np.maximum(steps.min(axis=1) * (ROUNDING_MARGIN / math.sqrt(12)), ROUNDING_LEVEL)


def band_envelopes(centred: np.ndarray, spectrum: Spectrum, bank: Bank) -> tuple[np.ndarray, np.ndarray]:
    """Each band's envelope, in a scale of its own, shape (channels, bands, samples); and each view's
    level over the median band's, in decibels, shape (channels, views)."""
    rows, hop = len(centred), bank.hop
    halves = spectrum.coefficients[:, bank.first : bank.first + (bank.bands + 1) * hop].reshape(rows, -1, hop)
    magnitude = np.abs(halves)
    level = _means(magnitude)
    level_db = 20 * np.log10(level[:, :-1] + level[:, 1:] + TINY)
    level_db -= np.sort(level_db)[:, (bank.bands - 1) // 2, None]
    level[level < _rounding_rms(centred)[:, None] / math.sqrt(2 * spectrum.power.shape[1])] = np.inf
    tallest = (
        magnitude[..., : hop - hop % COMB_PARTS].reshape(rows, -1, COMB_PARTS, hop // COMB_PARTS).max(axis=3)
    )
    limit = np.maximum(TONE_LIMIT * level, np.sort(tallest)[..., 1])
    limit = np.maximum(magnitude, limit[..., None], out=magnitude)
    halves = halves * np.reciprocal(limit, out=limit)
    bands: np.ndarray = np.empty((rows, bank.bands, bank.length), np.complex64)
    bands[..., :hop], bands[..., hop : 2 * hop], bands[..., 2 * hop :] = halves[:, :-1], halves[:, 1:], 0
    envelopes = np.abs(np.fft.ifft(bands, out=bands))
    _cut_knocks(envelopes)
    return envelopes, level_db @ bank.views.T


def _cut_knocks(envelopes: np.ndarray) -> None:
    """In place, on each channel that has any."""
    part = envelopes.shape[2] // KNOCK_PARTS
    parts = envelopes[..., : KNOCK_PARTS * part].reshape(*envelopes.shape[:2], KNOCK_PARTS, part)
    tallest, means = np.sort(parts.max(axis=3)), _means(envelopes)
    usual_excess, knock_excess = tallest[..., 1] - means, tallest[..., -1] - means
    is_knocked = knock_excess > np.maximum(KNOCK_EXCESS * usual_excess, (KNOCK_LIMIT - 1) * means)
    for row in np.flatnonzero(is_knocked.any(axis=1)):
        usual = np.sort(_means(parts[row]))[:, 1:2]
        np.minimum(envelopes[row], np.maximum(KNOCK_LIMIT * usual, tallest[row, :, 1:2]), out=envelopes[row])


def modulation_of(envelopes: np.ndarray) -> np.ndarray:
    """Of one channel's bands together: the mean of each envelope over its own mean, less 1."""
    means = _means(envelopes)
    weights = 1 / (len(means) * (means + TINY))
    return weights @ envelopes - weights @ means


def _means(values: np.ndarray) -> np.ndarray:
    return values @ _averaging(values.shape[-1])


@functools.lru_cache(maxsize=64)
def _averaging(length: int) -> np.ndarray:
    """A product with this takes a mean several times faster than a sum does."""
    return np.full(length, 1 / length, np.float32)


def envelope_spectra(envelopes: np.ndarray, bank: Bank) -> EnvelopeSpectra:
    lines = real_transform(envelopes * hann(bank.length))[..., : bank.bins]
    # A depth is a share of its envelope's mean. The taper has left that mean in the first two bins.
    means = _means(envelopes)
    lines[..., 0] -= means
    lines[..., 1] += means / 2
    gains = 2 / (means + TINY)
    depth = np.empty((len(lines), len(bank.views), bank.bins), np.float32)
    np.multiply(np.abs(lines), gains[..., None], out=depth[:, : bank.bands])
    # Impacts strike every band at once, so their lines add in phase while the noise does not.
    together = (bank.views[bank.bands :] * gains[:, None]) @ lines.view(np.float32)
    np.abs(together.view(np.complex64), out=depth[:, bank.bands :])
    # The median of a few bins may fall low by chance, which would lift noise into a peak.
    floor = local_floor(depth, block_bins=FLOOR_BLOCK_BINS)
    return EnvelopeSpectra(depth, np.maximum(floor, bank.noise_floor, out=floor))


def excess_modulation(spectra: EnvelopeSpectra, bank: Bank) -> np.ndarray:
    """For each channel, the power of the modulation of all bands together, over that of Gaussian noise."""
    together = spectra.depth[:, -1]
    return np.vecdot(together, together) * (math.log(2) / bank.bins / float(bank.noise_floor[-1, 0]) ** 2)
