"""The one Fourier transform of a window. Every spectral feature is cut from it."""

import bisect
import functools
import math
from typing import NamedTuple

import numpy as np

# A Hann window spreads a tone's power over this many bins.
HANN_BANDWIDTH_BINS = 1.5
# Fading each end over this share of the window keeps its edges from looking like an impact.
FADE_SHARE = 0.01
TINY = np.float32(1e-20)
_SIMD_ROWS = 4
_FAST_LENGTHS = sorted(
    2**a * 3**b * 5**c * 7**d for a in range(1, 28) for b in range(8) for c in range(7) for d in range(3)
)


class Spectrum(NamedTuple):
    """Of samples scaled to about 1, so that float32 holds them whatever their unit."""

    coefficients: np.ndarray
    """complex64, shape (channels, bins), untapered: a tone of amplitude A has magnitude A / 2."""
    power: np.ndarray
    """float32, the same shape, Hann-tapered: a row sums to the channel's mean square."""
    resolution_hz: float

    @property
    def top_hz(self) -> float:
        return (self.power.shape[1] - 1) * self.resolution_hz


def fast_length_below(length: int) -> int:
    return _FAST_LENGTHS[bisect.bisect_right(_FAST_LENGTHS, length) - 1]


def fast_length_above(length: int) -> int:
    return _FAST_LENGTHS[bisect.bisect_left(_FAST_LENGTHS, length)]


def fast_rows(rows: int) -> int:
    """With rows of silence added. A transform takes four at once in less time than two one by one."""
    return rows + (-rows % _SIMD_ROWS if rows % _SIMD_ROWS > 1 else 0)


def real_transform(samples: np.ndarray) -> np.ndarray:
    """Along the last axis, divided by its length. NumPy stays in float32 only under this scaling."""
    return np.fft.rfft(samples, norm="forward")


def squared_magnitude(values: np.ndarray) -> np.ndarray:
    magnitude = np.abs(values)
    return np.square(magnitude, out=magnitude)


def hann_tapered(coefficients: np.ndarray) -> np.ndarray:
    """The coefficients that Hann-tapered samples would give, scaled so that a tone keeps its height."""
    tapered = np.empty_like(coefficients)
    tapered[..., :1] = tapered[..., -1:] = 0
    inner = tapered[..., 1:-1]
    np.add(coefficients[..., :-2], coefficients[..., 2:], out=inner)
    inner *= np.float32(-0.5)
    inner += coefficients[..., 1:-1]
    return tapered


@functools.lru_cache(maxsize=64)
def hann(length: int) -> np.ndarray:
    """With a mean of 1."""
    return (1 - np.cos(2 * np.pi * np.arange(length) / length)).astype(np.float32)


def transform(centred: np.ndarray, *, sample_rate_hz: float) -> Spectrum:
    """`centred` is float32, shape (channels, samples). An awkward length loses its last few samples."""
    rows, length = len(centred), fast_length_below(centred.shape[1])
    faded = np.empty((fast_rows(rows), length), np.float32)
    faded[:rows], faded[rows:] = centred[:, :length], 0
    edge = math.ceil(FADE_SHARE * length)
    fade = hann(2 * edge) / 2
    faded[:, :edge] *= fade[:edge]
    faded[:, -edge:] *= fade[edge:]
    coefficients = real_transform(faded)[:rows]
    power = squared_magnitude(hann_tapered(coefficients))
    power *= np.float32(2 / HANN_BANDWIDTH_BINS)
    return Spectrum(coefficients, power, sample_rate_hz / length)
