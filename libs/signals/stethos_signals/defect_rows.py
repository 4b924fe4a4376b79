"""The row of lines that each bearing defect would leave in a sent spectrum, plain or of the envelope."""

import math
from collections.abc import Sequence

import numpy as np

from stethos_common.features import DefectRow
from stethos_common.forcing import Source, SourceKind
from stethos_common.units import Quantity
from stethos_signals.indicators import acceleration_weights, velocity_weights
from stethos_signals.lines import FLOOR_BLOCK_BINS, WANDER
from stethos_signals.peaks import local_floor
from stethos_signals.spectrum import Spectrum

DEFECTS = (SourceKind.OUTER_RACE, SourceKind.INNER_RACE, SourceKind.BALL)
# What has harmonics in a sound machine, at frequencies that are known exactly.
_STEADY = (SourceKind.SHAFT, SourceKind.SUPPLY)
# Slip smears the higher ones. In an envelope they have faded sooner.
PLAIN_HARMONICS, ENVELOPE_HARMONICS = 20, 5
FEWEST_HARMONICS = 3
# With fewer lines to a turn, a defect's lines run into the shaft's.
FEWEST_LINES_PER_TURN = 5.0
# A Hann window spreads a line this many bins to either side.
APART_BINS = 1.5
# Noise passes this in one bin of a thousand, and an average of several spectra hardly ever.
CLEAR_DB = 10.0
# A line's vote stops growing here, so that no single tone outvotes a row.
FULL_VOTE_DB = 16.0
MOST_RATES = 2000


def measure_defect_rows(
    spectrum: Spectrum,
    quantities: tuple[Quantity, ...],
    scales: list[float],
    sources: Sequence[Source],
    *,
    shaft_hz: float,
    speed_error: float,
    is_envelope: bool,
) -> list[tuple[DefectRow, ...]]:
    """For each channel, those of the sensor's own shaft that the spectrum resolves and reaches."""
    step_hz, bins = spectrum.resolution_hz, spectrum.power.shape[1]
    rows: list[list[DefectRow]] = [[] for _ in scales]
    if shaft_hz < FEWEST_LINES_PER_TURN * step_hz:
        return [() for _ in scales]
    heights_db = 10 * np.log10(
        np.maximum(spectrum.power / local_floor(spectrum.power, block_bins=FLOOR_BLOCK_BINS), 1)
    )
    is_free = ~_taken(sources, shaft_hz / step_hz, step_hz, bins)
    to_mm_s, to_g = (each(quantities, bins, step_hz) for each in (velocity_weights, acceleration_weights))
    for source in (each for each in sources if each.kind in DEFECTS and not each.distance):
        rate, room = source.hz(shaft_hz) / step_hz, source.tolerance + speed_error
        most = ENVELOPE_HARMONICS if is_envelope else PLAIN_HARMONICS
        harmonics = np.arange(1, min(int((bins - 3) / (rate * (1 + room))), most) + 1)
        if len(harmonics) < FEWEST_HARMONICS:
            continue
        # The highest harmonic moves by a quarter of a bin from one rate to the next.
        tries = min(math.ceil(8 * room * rate * len(harmonics)) + 2, MOST_RATES)
        rates = rate * np.linspace(1 - room, 1 + room, tries)
        places = np.rint(np.outer(rates, harmonics)).astype(np.intp)
        for row, scale in enumerate(scales):
            votes = np.minimum(heights_db[row, places], FULL_VOTE_DB) * is_free[places]
            best = int((votes**2).sum(axis=1).argmax())
            own = places[best][is_free[places[best]]]
            power = spectrum.power[row, own + np.array([[-1], [0], [1]])].sum(axis=0)
            clear = harmonics[votes[best] >= CLEAR_DB]
            levels = (scale * _row_level(power * weights[row, own]) for weights in (to_mm_s, to_g))
            rows[row].append(
                DefectRow(source.label, float(rates[best]) * step_hz, tuple(clear.tolist()), *levels)
            )
    return list(map(tuple, rows))


def _taken(sources: Sequence[Source], turns: float, step_hz: float, bins: int) -> np.ndarray:
    """The bins that a sound machine's harmonics may fill. `turns` is the shaft's speed in bins."""
    places, is_taken = np.arange(bins), np.zeros(bins, bool)
    for source in sources:
        rate = source.hz(turns * step_hz) / step_hz
        is_exact = not (source.tolerance or source.tolerance_hz)
        # A slower shaft's harmonics would fill the spectrum, and are faint so high up.
        if source.kind in _STEADY and is_exact and rate >= 0.99 * turns:
            room = np.minimum(APART_BINS + WANDER * places, rate / 4)
            is_taken |= np.abs(places - rate * np.rint(places / rate)) < room
    return is_taken


def _row_level(power: np.ndarray) -> float:
    """A stray line or two are no row, so the two tallest count only as much as the third."""
    if len(power) < FEWEST_HARMONICS:
        return 0.0
    return math.sqrt(float(np.minimum(power, np.sort(power)[-FEWEST_HARMONICS]).sum()))
