"""The velocity that limits are held against: over as much of the ISO band as a window shows."""

import functools
import math
import operator

import numpy as np

from stethos_common.features import Velocity
from stethos_common.units import Quantity
from stethos_signals.indicators import SLOW_SHAFT_BAND_HZ, iso_band_hz, velocity_weights
from stethos_signals.spectrum import Spectrum, fast_length_above, hann, hann_tapered

# The band reaches from under the shaft's speed to past twice it, however slow or fast that is.
LOWEST_ORDER, HIGHEST_ORDER = 0.8, 2.2
# A Hann window spreads a line this many bins to either side.
LINE_BINS = 2
# Integration swells noise and drift under the band, so only a line counts there: this many times the power
# of the bins after it (25 dB), which noise does not reach.
SLOW_LINE_HEIGHT, FLOOR_BINS = 300.0, 9
# A window is cut into this many parts. The outer two are faded out, and say nothing.
PARTS = 8
# No limit is this low, so the time to measure how steady such a level is can be saved.
FAINTEST_MM_S = 1.0


def measure_velocity(
    spectrum: Spectrum, quantities: tuple[Quantity, ...], scales: list[float], *, rpm: float | None
) -> list[Velocity | None]:
    """One for each row, or None where that is no motion. `scales` turn the rows into their base units."""
    step_hz, shaft_hz = spectrum.resolution_hz, (rpm or 0) / 60
    low_hz, high_hz = iso_band_hz(rpm)
    high_hz = min(max(high_hz, HIGHEST_ORDER * shaft_hz), spectrum.top_hz)
    slowest_hz = min(SLOW_SHAFT_BAND_HZ[0], LOWEST_ORDER * shaft_hz or math.inf)
    # The first bin holds drift too, so it is left out unless the shaft may lie there.
    first = max(round(low_hz / step_hz), 2 if shaft_hz > (1 + LINE_BINS) * step_hz else 1)
    slowest = min(max(round(slowest_hz / step_hz), 1), first)
    stop = min(round(high_hz / step_hz) + 1, spectrum.power.shape[1])
    if first >= stop:
        return [None] * len(quantities)
    weights = velocity_weights(quantities, stop, step_hz)
    power = spectrum.power[:, :stop] * weights
    in_band, under_band = power[:, first:].sum(axis=1).tolist(), power[:, slowest:first].sum(axis=1).tolist()
    travel = [under * scale**2 for under, scale in zip(under_band, scales, strict=True)]
    motions = (each for each, of in zip(travel, quantities, strict=True) if of is not Quantity.UNCALIBRATED)
    travel_mm_s = math.sqrt(max(motions, default=0))

    velocities: list[Velocity | None] = []
    for row, scale in enumerate(scales):
        if quantities[row] is Quantity.UNCALIBRATED:
            velocities.append(None)
            continue
        start = first
        if math.sqrt(travel[row]) >= FAINTEST_MM_S:
            start = _start_with_slow_line(spectrum.power[row], slowest, first)
            in_band[row] += float(power[row, start:first].sum())
        rms_mm_s = scale * math.sqrt(in_band[row])
        steadiness = 1.0
        # A spectrum that was sent as such has no coefficients.
        if rms_mm_s >= FAINTEST_MM_S and spectrum.coefficients.size:
            tapered = hann_tapered(spectrum.coefficients[row, : stop + 1])[start:stop]
            steadiness = _steadiness(tapered * np.sqrt(weights[row, start:]))
        velocities.append(
            Velocity(rms_mm_s, max(start, LINE_BINS) * step_hz, high_hz, steadiness, travel_mm_s)
        )
    return velocities


def _start_with_slow_line(power: np.ndarray, slowest: int, first: int) -> int:
    """The band's first bin, moved down to hold a line under it, such as a slow shaft's."""
    peak = slowest + int(power[slowest : first + 1].argmax())
    after = np.sort(power[peak + LINE_BINS + 1 :][:FLOOR_BINS])
    is_line = (
        len(after)
        and power[peak] > power[peak - 1]
        and power[peak] > SLOW_LINE_HEIGHT * after[len(after) // 2]
    )
    return max(peak - LINE_BINS, 1) if is_line else first


def _steadiness(tapered: np.ndarray) -> float:
    """The RMS of the quietest part of the window over that of all, from Hann-tapered coefficients."""
    length = PARTS * fast_length_above(max(len(tapered) // PARTS + 1, PARTS))
    parts = np.fft.ifft(tapered, length).view(np.float32).reshape(PARTS, -1)
    squares, tapers = np.vecdot(parts, parts).tolist(), _taper_squares(length)
    whole = sum(squares) / sum(tapers)
    return math.sqrt(min(map(operator.truediv, squares[1:-1], tapers[1:-1])) / whole) if whole else 1.0


@functools.lru_cache(maxsize=64)
def _taper_squares(length: int) -> list[float]:
    return np.square(hann(length)).reshape(PARTS, -1).sum(axis=1).tolist()
