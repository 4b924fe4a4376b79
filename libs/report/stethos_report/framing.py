"""How a curve is best shown, in a report and in the dashboard alike."""

from typing import NamedTuple

import numpy as np

from stethos_common.units import UNITS, Quantity
from stethos_signals.curves import Curve
from stethos_signals.plots import SUPPLY, ChannelPlots

CURSOR_MARGIN = 1.12
# Looseness shows up to the tenth harmonic.
FEWEST_ORDERS = 11
# A closer range is not worth offering if it is nearly the whole.
WIDEST_SHARE = 0.8
# A range whose tallest line is under this share of the whole spectrum's is no place to start.
EMPTY_SHARE = 0.05
SUPPLY_CYCLES = 5


class Frame(NamedTuple):
    quantity: str
    close_hz: float | None
    """The top of a range in which the cursors stand apart."""
    opens_close: bool
    """That range is the one to show first."""
    is_logarithmic: bool


def frame(curve: Curve, rpm: float | None, *, must_show_fault: bool = False) -> Frame:
    """A fault with no cursor here, such as a bearing's ringing, shows somewhere in the full range."""
    # Beside the supply line, a current's sidebands are too small for a linear scale.
    is_current = curve.unit in UNITS and UNITS[curve.unit].quantity is Quantity.CURRENT
    quantity = "Modulation depth" if curve.unit == "%" else "Amplitude"
    last_hz = max((cursor.frequency_hz for cursor in curve.cursors), default=0.0)
    close_hz = 2 * last_hz if is_current else max(CURSOR_MARGIN * last_hz, FEWEST_ORDERS * (rpm or 0) / 60)
    if not 0 < close_hz < WIDEST_SHARE * curve.frequency_hz[-1]:
        return Frame(quantity, None, False, is_current)
    is_empty = curve.amplitude[curve.frequency_hz <= close_hz].max() < EMPTY_SHARE * curve.amplitude.max()
    is_marked = any(cursor.is_found for cursor in curve.cursors)
    opens_close = is_current or is_marked or not (must_show_fault or is_empty)
    return Frame(quantity, float(close_hz), opens_close, is_current)


def waveform_close_s(plots: ChannelPlots, length_s: float) -> float | None:
    """How much of a current to show first, so that its phases can be told apart."""
    cursors = plots.spectrum.cursors if plots.spectrum else ()
    supply_hz = next((cursor.frequency_hz for cursor in cursors if cursor.label == SUPPLY), None)
    return SUPPLY_CYCLES / supply_hz if supply_hz and SUPPLY_CYCLES / supply_hz < length_s else None


def extreme_places(values: np.ndarray, most: int) -> np.ndarray:
    """At most `most` rising indices: those of the lowest and the highest value in each stretch."""
    if len(values) <= most:
        return np.arange(len(values))
    width = -(-len(values) // (most // 2))
    stretches = np.pad(values, (0, -len(values) % width), mode="edge").reshape(-1, width)
    blank = np.isnan(stretches)
    lowest = np.where(blank, np.inf, stretches).argmin(axis=1)
    highest = np.where(blank, -np.inf, stretches).argmax(axis=1)
    return np.unique(np.stack((lowest, highest)) + width * np.arange(len(stretches)))
