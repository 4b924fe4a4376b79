"""Families of envelope lines: a rate of impacts, its harmonics, and the sidebands around them."""

import bisect
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from stethos_common.features import Peak
from stethos_signals.speed import is_hum

HARMONICS = 4
# How far a line may lie from its place in a family: a share of a bin, and a share of its frequency.
MATCH_BINS, MATCH_SHARE = 0.35, 0.003
# A line this close to a multiple of shaft speed is the shaft's own.
SYNCHRONOUS_BINS, SYNCHRONOUS_SHARE = 0.2, 0.002
# Among the thousands of places searched, noise reaches this height all the time. Only the excess counts.
CHANCE_DB = 9.0
# A long window lifts even the faint tones of a sound bearing far over its floor. So a line is credited with
# no more height than it has over this depth, which is the floor of a one-second window.
CREDITED_FLOOR = 0.022
# A blow rings a resonance, and so shows best in loud bands. An electrical spike shows best in quiet ones.
RINGING_DB = 0.0
# Impacts ring at some kilohertz. Sampled more slowly, even a bad defect may not show.
LOWEST_IMPACT_RATE_HZ = 5000.0
_CHANCE_DEPTH = CREDITED_FLOOR * 10 ** (CHANCE_DB / 20)
_height_db = operator.attrgetter("height_db")


class Family(NamedTuple):
    fundamental: Peak
    harmonics: list[Peak]
    sidebands: list[Peak]

    @property
    def lines(self) -> list[Peak]:
        return [self.fundamental, *self.harmonics, *self.sidebands]

    @property
    def rate_hz(self) -> float:
        """From all its harmonics, which tell it more exactly than the first line alone."""
        lines_hz = [line.frequency_hz for line in (self.fundamental, *self.harmonics)]
        return sum(lines_hz) / sum(round(hz / lines_hz[0]) for hz in lines_hz)

    @property
    def carrier_db(self) -> float:
        """How much louder than most are the bands in which it shows best."""
        return sum(line.carrier_db for line in (self.fundamental, *self.harmonics)) / (
            1 + len(self.harmonics)
        )

    @property
    def harmonics_db(self) -> float:
        return excess_db(self.harmonics)

    def describe(self, shaft_hz: float | None) -> str:
        peak = self.fundamental
        order = f" ({peak.frequency_hz / shaft_hz:.2f} × speed)" if shaft_hz else ""
        count = len(self.harmonics)
        harmonics = f" and {count} harmonic{'s' * (count > 1)}" if count else ""
        height = f"{peak.height_db:.0f} dB over the floor"
        return f"Envelope peaks at {peak.frequency_hz:.1f} Hz{order}{harmonics}, {height}"


def excess_db(peaks: Sequence[Peak]) -> float:
    """How far the lines stand above chance, summed."""
    total_db = 0.0
    for peak in peaks:
        if peak.amplitude > _CHANCE_DEPTH and peak.height_db > CHANCE_DB:
            total_db += min(peak.height_db, 20 * math.log10(peak.amplitude / CREDITED_FLOOR)) - CHANCE_DB
    return total_db


def over_chance(peaks: Sequence[Peak], by_db: float) -> list[Peak]:
    least_db, least_depth = CHANCE_DB + by_db, _CHANCE_DEPTH * 10 ** (by_db / 20)
    return [peak for peak in peaks if peak.height_db >= least_db and peak.amplitude >= least_depth]


class Lines:
    """Peaks by rising frequency, for looking up."""

    def __init__(self, peaks: Sequence[Peak], resolution_hz: float) -> None:
        self.peaks, self.resolution_hz = peaks, resolution_hz
        self._frequencies_hz = [peak.frequency_hz for peak in peaks]

    def between(self, low_hz: float, high_hz: float) -> Sequence[Peak]:
        first = bisect.bisect_left(self._frequencies_hz, low_hz)
        return self.peaks[first : bisect.bisect_right(self._frequencies_hz, high_hz, first)]

    def _match_error_hz(self, frequency_hz: float) -> float:
        return MATCH_BINS * self.resolution_hz + MATCH_SHARE * frequency_hz

    def at(self, frequency_hz: float) -> Peak | None:
        """The highest line there. Most places hold none, and this is called often, so it is written out."""
        error_hz, places_hz = self._match_error_hz(frequency_hz), self._frequencies_hz
        first = bisect.bisect_left(places_hz, frequency_hz - error_hz)
        if first == len(places_hz) or places_hz[first] > frequency_hz + error_hz:
            return None
        last = bisect.bisect_right(places_hz, frequency_hz + error_hz, first)
        return self.peaks[first] if last == first + 1 else max(self.peaks[first:last], key=_height_db)

    def without(self, others: Sequence[Peak]) -> "Lines":
        taken = {peak.frequency_hz for peak in others}
        return Lines([peak for peak in self.peaks if peak.frequency_hz not in taken], self.resolution_hz)

    def is_synchronous(self, frequency_hz: float, shaft_hz: float) -> bool:
        miss_hz = abs(math.remainder(frequency_hz, shaft_hz))
        return frequency_hz > shaft_hz / 2 and miss_hz < self.step_error_hz(frequency_hz)

    def step_error_hz(self, frequency_hz: float) -> float:
        """How far a line may lie from a source that cannot slip."""
        return SYNCHRONOUS_BINS * self.resolution_hz + SYNCHRONOUS_SHARE * frequency_hz

    def is_multiple(self, frequency_hz: float, rate_hz: float) -> bool:
        miss_hz = abs(math.remainder(frequency_hz, rate_hz))
        return frequency_hz > rate_hz / 2 and miss_hz < self._match_error_hz(frequency_hz)

    def follows_mains(self, frequency_hz: float) -> bool:
        """Magnetic pull and the spikes of a rectifier or drive come once or twice in each cycle."""
        return any(is_hum(frequency_hz / k, resolution_hz=self.resolution_hz / k) for k in (2, 1))

    def harmonics(self, fundamental: Peak) -> list[Peak]:
        found, rate_hz = [], fundamental.frequency_hz
        for harmonic in range(2, HARMONICS + 1):
            if line := self.at(harmonic * rate_hz):
                found.append(line)
                rate_hz = (rate_hz + line.frequency_hz / harmonic) / 2
        return found

    def sidebands(self, fundamental: Peak, harmonics: list[Peak], offsets_hz: Sequence[float]) -> list[Peak]:
        """At these distances either side of each harmonic's place."""
        rate_hz = Family(fundamental, harmonics, []).rate_hz
        found = {
            line.frequency_hz: line
            for harmonic in range(1, HARMONICS + 1)
            for offset_hz in offsets_hz
            for line in (self.at(harmonic * rate_hz - offset_hz), self.at(harmonic * rate_hz + offset_hz))
            if line and line is not fundamental and line not in harmonics
        }
        return list(found.values())
