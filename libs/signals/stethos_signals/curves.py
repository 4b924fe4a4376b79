"""A spectrum as it is shown, in which the top of each line has the tone's true frequency and amplitude."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stethos_common.units import MOTIONS, UNITS, Quantity
from stethos_signals.cursors import FrequencyCursor
from stethos_signals.indicators import velocity_weights

# Under this bin lie drift, and what is left of the mean.
FIRST_LINE_BIN = 2
# Noise reaches this many times its median in one bin of thirty million.
CLEAR_OF_MEDIAN = 5.0
# A line under this share of the tallest is not worth listing: the rounding of samples makes such lines.
FAINTEST_SHARE = 1e-3
_USUAL_UNITS = {Quantity.ACCELERATION: "g", Quantity.VELOCITY: "mm/s", Quantity.DISPLACEMENT: "um"}


class Curve(NamedTuple):
    frequency_hz: np.ndarray
    amplitude: np.ndarray
    """Peak, and not RMS."""
    unit: str
    resolution_hz: float
    cursors: tuple[FrequencyCursor, ...]

    def height(self, hz: float, share: float) -> float:
        """The greatest amplitude within this share of a frequency."""
        is_near = np.abs(self.frequency_hz - hz) <= share * hz + self.resolution_hz
        return float(self.amplitude[is_near].max(initial=0.0))

    def tallest_lines(self, most: int, top_hz: float = math.inf) -> list[tuple[float, float]]:
        """The frequency and amplitude of those that stand clear of the noise, the tallest first."""
        amplitude = self.amplitude[self.frequency_hz <= top_hz]
        tops = _tops(amplitude)
        heights = amplitude[tops]
        least = max(CLEAR_OF_MEDIAN * np.median(amplitude), FAINTEST_SHARE * heights.max(initial=0.0))
        tallest = tops[np.argsort(-heights)[: min(most, int((heights > least).sum()))]]
        return list(zip(self.frequency_hz[tallest].tolist(), self.amplitude[tallest].tolist(), strict=True))


def curve_of(
    bins: np.ndarray,
    resolution_hz: float,
    unit: str,
    cursors: Iterable[FrequencyCursor] = (),
    *,
    is_hann: bool = True,
) -> Curve:
    """From peak amplitudes, the first at 0 Hz. Without a Hann taper, the bins stay as they are.

    A tone between two bins reads up to 15% low in both. Their ratio tells where it lies, and so how much it
    lost (Grandke, IEEE Trans. Instrum. Meas. 32, 1983). Each line's top is moved there.
    """
    places, amplitude = np.arange(len(bins), dtype=np.float64), bins.astype(np.float64)
    if is_hann:
        tops = _tops(amplitude)
        below, at, above = amplitude[tops - 1], amplitude[tops], amplitude[tops + 1]
        ratio = np.maximum(below, above) / at
        offset = np.maximum((2 * ratio - 1) / (ratio + 1), 0)
        places[tops] += np.where(above > below, offset, -offset)
        amplitude[tops] *= (1 - offset**2) / np.sinc(offset)
    frequency_hz = places * resolution_hz
    shown = tuple(cursor for cursor in cursors if cursor.frequency_hz <= frequency_hz[-1])
    return Curve(frequency_hz, amplitude, unit, resolution_hz, shown)


def _tops(amplitude: np.ndarray) -> np.ndarray:
    inner = amplitude[FIRST_LINE_BIN:-1]
    is_top = (inner > amplitude[FIRST_LINE_BIN - 1 : -2]) & (inner >= amplitude[FIRST_LINE_BIN + 1 :])
    return FIRST_LINE_BIN + np.flatnonzero(is_top)


class Motion(NamedTuple):
    """A line's amplitude in `unit` is its own, times `gain`, times its hertz to the power of `exponent`."""

    quantity: Quantity
    unit: str
    gain: float
    exponent: int

    def of(self, hz: float, amplitude: float) -> float:
        return amplitude * self.gain * hz**self.exponent


def motions(unit: str) -> list[Motion]:
    """Acceleration, velocity and displacement from a spectrum in `unit`. None of them, if it is no motion."""
    own = UNITS.get(unit)
    if own is None or own.quantity not in MOTIONS:
        return []
    found = []
    for quantity, usual in _USUAL_UNITS.items():
        from_own, from_wanted = velocity_weights((own.quantity, quantity), 3, 1.0)
        _, at_1_hz, at_2_hz = np.sqrt(from_own / from_wanted).tolist()
        converted = Motion(quantity, usual, own.to_base * at_1_hz, round(math.log2(at_2_hz / at_1_hz)))
        found.append(Motion(quantity, unit, 1.0, 0) if quantity is own.quantity else converted)
    return found
