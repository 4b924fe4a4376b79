"""The RMS in each band that the user declared, as indicators."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from stethos_common.profiles import Band, Channel
from stethos_common.units import MOTIONS, UNITS, Quantity
from stethos_signals.indicators import velocity_weights
from stethos_signals.spectrum import Spectrum


def band_indicators(
    spectrum: Spectrum, row: int, channel: Channel, scale: float, bands: Sequence[Band], *, rpm: float | None
) -> dict[str, float]:
    """A band that the window, the speed or the channel's unit cannot give is absent."""
    indicators = {}
    own, bins = UNITS[channel.unit].quantity, spectrum.power.shape[1]
    for band in bands:
        unit = UNITS[band.unit or channel.unit]
        edges_hz = band.hz or (band.orders and rpm and [order * rpm / 60 for order in band.orders])
        if not edges_hz or not (unit.quantity is own or {own, unit.quantity} <= MOTIONS):
            continue
        first, last = (round(hz / spectrum.resolution_hz) for hz in edges_hz)
        if not 1 < last < bins:
            continue
        if last - first < 2:
            # A line fills three bins, however narrow the band.
            middle = round(sum(edges_hz) / 2 / spectrum.resolution_hz)
            first, last = middle - 1, middle + 1
        span = slice(max(first, 1), last + 1)
        power = float(
            spectrum.power[row, span] @ _weights(own, unit.quantity, bins, spectrum.resolution_hz)[span]
        )
        indicators[band.name] = scale * math.sqrt(power) / unit.to_base
    return indicators


@functools.lru_cache(maxsize=64)
def _weights(own: Quantity, wanted: Quantity, bins: int, resolution_hz: float) -> np.ndarray:
    from_own, from_wanted = velocity_weights((own, wanted), bins, resolution_hz)
    return from_own / from_wanted
