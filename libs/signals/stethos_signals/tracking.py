"""Order tracking without a tachometer, for a speed that rises or falls steadily within a window.

A changing speed smears every line. Resampling at equal angles of the shaft makes them sharp again, so the
change is found as the one under which the lines are sharpest.
"""

import functools
import math

import numpy as np

from stethos_signals.spectrum import fast_length_above, hann, hann_tapered, real_transform, squared_magnitude

LARGEST_DRIFT = 0.3
# The first search looks at the middle of the window, where a drift smears less, and so can take long steps.
# Smear grows with the number of cycles and with the square of the share that is looked at.
COARSE_CYCLES, COARSE_STEPS = 130, 16
FINE_STEPS = 12
# Tracking must make the lines this much sharper, and leave one this far over the mean power.
LEAST_GAIN, LEAST_LINE = 1.2, 25.0
OVERSAMPLING = 4
# Lines of more cycles than this smear between the steps of the search.
MOST_CYCLES = 4096
# A line is too sharp for that gain when three bins hold this share of the nine around it. If they also hold
# most of the power, sharpening the other lines would lose more than it gains.
SHARP_SHARE, RULING_SHARE = 0.97, 0.6


def _positions(drifts: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """The times, as shares of the window, at which the shaft has made these shares of its turns."""
    start = 1 - drifts / 2
    return 2 * angles / (start + np.sqrt(start**2 + 2 * drifts * angles))


def at_equal_angles(samples: np.ndarray, drift: float) -> np.ndarray:
    """Resamples the last axis. `drift` is the rise in speed over the window, as a share of the mean speed."""
    length = samples.shape[-1]
    places = _positions(np.array(drift), np.arange(length) / length) * length
    left = np.minimum(places.astype(np.intp), length - 2)
    before = samples.take(left, axis=-1)
    return before + (samples.take(left + 1, axis=-1) - before) * (places - left).astype(np.float32)


@functools.lru_cache(maxsize=16)
def _coarse_plan(length: int) -> tuple[np.ndarray, np.ndarray]:
    kept = min(fast_length_above(round(math.sqrt(2 * COARSE_CYCLES * length))), length)
    drifts = np.linspace(-LARGEST_DRIFT, LARGEST_DRIFT, COARSE_STEPS + 1)[:-1]
    return drifts, _indices(drifts, length, kept)


@functools.lru_cache(maxsize=32)
def _fine_plan(length: int, centre: float) -> tuple[np.ndarray, np.ndarray]:
    step = 2 * LARGEST_DRIFT / COARSE_STEPS / FINE_STEPS * 1.5
    drifts = np.append(0.0, centre + step * (np.arange(FINE_STEPS - 1) - (FINE_STEPS - 2) / 2))
    return drifts, _indices(drifts, length, length)


def _indices(drifts: np.ndarray, length: int, kept: int) -> np.ndarray:
    angles = (np.arange(kept) + (length - kept) / 2) / length
    places = np.rint(_positions(drifts[:, None], angles) * OVERSAMPLING * length)
    return np.minimum(places, OVERSAMPLING * length - 1).astype(np.int32)


def _power(signal: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return squared_magnitude(real_transform(signal.take(indices) * hann(indices.shape[1])))


def _sharpness(power: np.ndarray) -> np.ndarray:
    # Adding neighbours makes a line count the same wherever it falls between two bins.
    lines = (power[:, :-2] + power[:, 1:-1] + power[:, 2:]).astype(np.float64)
    return np.vecdot(lines, lines) / (lines.sum(axis=1) ** 2 + 1e-300)


def _has_sharp_ruling_line(coefficients: np.ndarray) -> bool:
    power = squared_magnitude(hann_tapered(coefficients))
    peak = int(power.argmax())
    line, around = (sum(power[max(peak - reach, 0) : peak + reach + 1].tolist()) for reach in (1, 4))
    return line >= max(SHARP_SHARE * around, RULING_SHARE * float(power.sum()))


def find_drift(coefficients: np.ndarray) -> float:
    """From the untapered Fourier coefficients of a signal whose lines follow the speed. 0 if it is steady."""
    if len(coefficients) > MOST_CYCLES or _has_sharp_ruling_line(coefficients):
        return 0.0
    length = fast_length_above(2 * len(coefficients))
    signal = np.fft.irfft(coefficients, OVERSAMPLING * length, norm="ortho")
    drifts, indices = _coarse_plan(length)
    drifts, indices = _fine_plan(length, float(drifts[_sharpness(_power(signal, indices)).argmax()]))
    power = _power(signal, indices)
    sharpness = _sharpness(power)
    best = sharpness.argmax()
    if sharpness[best] < LEAST_GAIN * sharpness[0] or power[best].max() < LEAST_LINE * power[best].mean():
        return 0.0
    if 1 < best < len(drifts) - 1:
        below, top, above = sharpness[best - 1 : best + 2]
        return float(
            drifts[best] + (drifts[2] - drifts[1]) * (below - above) / (2 * (below - 2 * top + above))
        )
    return float(drifts[best])
