"""Overall levels of a waveform: its statistics, and its velocity."""

import functools
import math

import numpy as np

from stethos_common.units import STANDARD_GRAVITY_M_S2, Quantity
from stethos_signals.spectrum import Spectrum

ISO_BAND_HZ = (10.0, 1000.0)
# ISO 20816-3 moves the lower edge down for shafts slower than this.
SLOW_SHAFT_RPM, SLOW_SHAFT_BAND_HZ = 600.0, (2.0, 1000.0)
# The velocity in mm/s of one base unit at 1 Hz, and the power of frequency by which it changes.
_TO_VELOCITY = {
    Quantity.ACCELERATION: (1e3 * STANDARD_GRAVITY_M_S2 / (2 * math.pi), -1),
    Quantity.VELOCITY: (1.0, 0),
    Quantity.DISPLACEMENT: (2e-3 * math.pi, 1),
}


def normalised(samples: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """Rows with their mean removed and divided by their peak, and those peaks."""
    means = samples.sum(axis=1, dtype=np.float64) / samples.shape[1]
    peaks = np.maximum(highs - means, means - lows)
    # Halving first keeps the difference of the largest float32 values finite.
    centred = samples * np.float32(0.5)
    centred -= (means / 2).astype(np.float32)[:, None]
    centred /= np.maximum(peaks / 2, 1e-44).astype(np.float32)[:, None]
    return centred, peaks.tolist()


def statistics(centred: np.ndarray, peaks: list[float]) -> list[dict[str, float]]:
    """Takes what `normalised` gives. Kurtosis is 3 for Gaussian noise."""
    squares, length = np.square(centred), centred.shape[1]
    moments = (np.vecdot(centred, centred), np.vecdot(squares, centred), np.vecdot(squares, squares))
    return [
        {
            "rms": peak * math.sqrt(second / length),
            "peak": peak,
            "crest_factor": math.sqrt(length / second),
            "kurtosis": length * fourth / second**2,
            "skewness": math.sqrt(length) * third / second**1.5,
        }
        for peak, second, third, fourth in zip(peaks, *(moment.tolist() for moment in moments), strict=True)
    ]


@functools.lru_cache(maxsize=64)
def velocity_weights(quantities: tuple[Quantity, ...], bins: int, resolution_hz: float) -> np.ndarray:
    """Shape (channels, bins): turns power into (mm/s)². It is 1 for a channel that is not a motion."""
    hz = np.maximum(np.arange(bins), 1) * resolution_hz
    laws = [_TO_VELOCITY.get(quantity, (1.0, 0)) for quantity in quantities]
    return np.array([(gain * hz**exponent) ** 2 for gain, exponent in laws], np.float32)


@functools.lru_cache(maxsize=64)
def acceleration_weights(quantities: tuple[Quantity, ...], bins: int, resolution_hz: float) -> np.ndarray:
    """The same, into g²."""
    weights = velocity_weights(quantities, bins, resolution_hz)
    is_motion = np.array([[quantity in _TO_VELOCITY] for quantity in quantities])
    return np.where(is_motion, weights / velocity_weights((Quantity.ACCELERATION,), bins, resolution_hz), 1)


def iso_band_hz(rpm: float | None) -> tuple[float, float]:
    return SLOW_SHAFT_BAND_HZ if rpm and rpm < SLOW_SHAFT_RPM else ISO_BAND_HZ


def velocity_rms_mm_s(
    spectrum: Spectrum, quantities: tuple[Quantity, ...], *, rpm: float | None = None
) -> list[float] | None:
    """Of each row over the ISO band. None when the rate or the length does not reach that band."""
    low_hz, high_hz = iso_band_hz(rpm)
    if spectrum.top_hz < 0.999 * high_hz or spectrum.resolution_hz > 0.51 * low_hz:
        return None
    first = round(low_hz / spectrum.resolution_hz)
    stop = min(round(high_hz / spectrum.resolution_hz) + 1, spectrum.power.shape[1])
    weights = velocity_weights(quantities, stop, spectrum.resolution_hz)
    return np.sqrt(np.vecdot(spectrum.power[:, first:stop], weights[:, first:])).tolist()
