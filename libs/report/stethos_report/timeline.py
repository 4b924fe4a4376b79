"""How loud a channel is through a whole recording, in bounded memory."""

import math
from typing import NamedTuple

import numpy as np

from stethos_common.clock import SECOND_US
from stethos_common.windows import Window

# About one for each pixel. A longer recording gets wider spans.
MOST_SPANS = 2000


def rms(samples: np.ndarray) -> float:
    """Of those that are finite, with their mean removed."""
    finite = samples[np.isfinite(samples)]
    return float(finite.std(dtype=np.float64)) if len(finite) else math.nan


class LevelSpan(NamedTuple):
    """Levels are in the channel's unit, with each window's mean removed. Times count from the start."""

    start_s: float
    end_s: float
    squares: float
    samples: int
    peak: float
    peak_s: float

    @property
    def rms(self) -> float:
        return math.sqrt(self.squares / self.samples)

    def joined(self, later: "LevelSpan") -> "LevelSpan":
        louder = max(self, later, key=lambda span: span.peak)
        squares, samples = self.squares + later.squares, self.samples + later.samples
        return LevelSpan(self.start_s, later.end_s, squares, samples, louder.peak, louder.peak_s)


class LevelTimeline:
    def __init__(self) -> None:
        self.spans: list[LevelSpan] = []
        self.spectra_s: list[float] = []
        """When each spectrum was taken, where the recording holds those in place of waveforms."""
        self._windows, self._windows_per_span = 0, 1

    def add(self, window: Window, row: int, origin_us: int) -> None:
        if window.spectrum:
            self.spectra_s.append((window.start_us - origin_us) / SECOND_US)
        places = np.flatnonzero(np.isfinite(window.samples[row]))
        if not len(places):
            return
        samples = window.samples[row, places].astype(np.float64)
        swing = np.abs(samples - samples.mean())
        loudest = int(swing.argmax())
        start_s, end_s, peak_s = (
            (window.time_us(index) - origin_us) / SECOND_US
            for index in (0, window.length, int(places[loudest]))
        )
        span = LevelSpan(start_s, end_s, float(swing @ swing), len(swing), float(swing[loudest]), peak_s)
        if self._windows == MOST_SPANS * self._windows_per_span:
            self.spans = list(map(LevelSpan.joined, self.spans[::2], self.spans[1::2]))
            self._windows_per_span *= 2
        self.spans.append(self.spans.pop().joined(span) if self._windows % self._windows_per_span else span)
        self._windows += 1

    @property
    def loudest(self) -> LevelSpan:
        return max(self.spans, key=lambda span: span.peak)
