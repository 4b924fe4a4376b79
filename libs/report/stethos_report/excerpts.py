"""Excerpts of a recording for its plots. It is read a second time, so its length does not matter."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stethos_common.clock import SECOND_US
from stethos_common.errors import NotFound
from stethos_common.windows import Telemetry, Window
from stethos_report.timeline import LevelTimeline
from stethos_signals.measure import sort_channels
from stethos_signals.plots import phases_of

# Lines lie 0.1 Hz apart, and few machines hold their speed well enough to gain from more.
USUAL_LENGTH_S = 10.0
# Ten seconds at 102.4 kHz. A browser gets every line of the spectrum.
MOST_SAMPLES = 2**20


class Wanted(NamedTuple):
    channel: str
    start_s: float = 0.0
    """From the recording's start. An excerpt starts earlier where it would be cut short."""
    length_s: float | None = None
    """By default the usual length, or less where the sensor fails or recovers within that."""


class Excerpt(NamedTuple):
    channel: str
    window: Window
    """Without a gap. It holds only the channel, or the phases of its motor."""
    start_s: float
    timeline: LevelTimeline

    @property
    def length_s(self) -> float:
        return self.window.length / self.window.sample_rate_hz

    def window_at(self, start_s: float) -> "Excerpt":
        """As much of it as is judged at once, from that moment on. A short one stays whole."""
        rate_hz, length = self.window.sample_rate_hz, self.window.full_length
        if self.window.length < 2 * length:
            return self
        first = min(max(round((start_s - self.start_s) * rate_hz), 0), self.window.length - length)
        return self._replace(
            window=self.window.part(first, first + length), start_s=self.start_s + first / rate_hz
        )


class _Cutter:
    """Keeps the windows around one moment, as far as they follow each other without a gap."""

    def __init__(self, wanted: Wanted, origin_us: int) -> None:
        self._wanted, self._origin_us = wanted, origin_us
        self._start_us = origin_us + round(wanted.start_s * SECOND_US)
        self._run: deque[Window] = deque()
        self._is_done = self._was_broken = False

    def add(self, window: Window, row: int) -> None:
        if self._is_done:
            return
        window = _with_phases_only(window, row)
        is_broken = self._wanted.length_s is None and _is_broken(window, self._wanted.channel)
        is_alike, self._was_broken = is_broken == self._was_broken, is_broken
        if self._run and not (is_alike and _follows(self._run[-1], window)):
            if self._run[-1].end_us > self._start_us:
                self._is_done = True
                return
            self._run.clear()
        self._run.append(window)
        length_us = round(self._length(window) / window.sample_rate_hz * SECOND_US)
        while len(self._run) > 1 and self._run[0].end_us <= min(self._start_us, window.end_us) - length_us:
            self._run.popleft()
        self._is_done = window.end_us >= max(self._start_us, self._run[0].start_us) + length_us

    def _length(self, window: Window) -> int:
        length_s = self._wanted.length_s or USUAL_LENGTH_S
        return min(max(round(length_s * window.sample_rate_hz), 1), MOST_SAMPLES)

    def excerpt(self, timeline: LevelTimeline) -> Excerpt:
        if not self._run:
            raise NotFound(f"the recording has no waveform named {self._wanted.channel!r}")
        # The speed that counts is that of the moment which was asked for.
        window = next((each for each in self._run if each.end_us > self._start_us), self._run[-1])
        if not window.spectrum:
            samples = np.concatenate([each.samples for each in self._run], axis=1)
            whole = replace(window, start_us=self._run[0].start_us, samples=samples)
            asked = round((self._start_us - whole.start_us) / SECOND_US * whole.sample_rate_hz)
            first = max(min(asked, whole.length - self._length(whole)), 0)
            window = whole.part(first, first + self._length(whole))
        return Excerpt(
            self._wanted.channel, window, (window.start_us - self._origin_us) / SECOND_US, timeline
        )


def _with_phases_only(window: Window, row: int) -> Window:
    if window.spectrum:
        return window
    kept = phases_of(window.channels, window.channels[row])
    rows = list(map(window.channels.index, kept))
    return replace(window, channels=tuple(kept), samples=window.samples[rows])


def _is_broken(window: Window, name: str) -> bool:
    """Such a second would shrink every line of ten, or leave them with no spectrum at all."""
    *_, problems = sort_channels(window)
    return any(each.channel == name for each in problems)


def _follows(before: Window, after: Window) -> bool:
    one, other = ((each.channels, each.sample_rate_hz, each.context.program) for each in (before, after))
    is_next = abs(after.start_us - before.end_us) <= SECOND_US / after.sample_rate_hz
    return one == other and is_next and not after.spectrum


def excerpts(messages: Iterable[Window | Telemetry], wanted: Sequence[Wanted]) -> list[Excerpt]:
    """One for each that is wanted, in one pass."""
    timelines = {each.channel: LevelTimeline() for each in wanted}
    cutters: list[_Cutter] = []
    origin_us = 0
    for message in messages:
        if not cutters:
            origin_us = message.start_us
            cutters = [_Cutter(each, origin_us) for each in wanted]
        if not isinstance(message, Window):
            continue
        rows = {channel.name: row for row, channel in enumerate(message.channels)}
        for name in timelines.keys() & rows.keys():
            timelines[name].add(message, rows[name], origin_us)
        for each, cutter in zip(wanted, cutters, strict=True):
            if each.channel in rows:
                cutter.add(message, rows[each.channel])
    return [cutter.excerpt(timelines[each.channel]) for each, cutter in zip(wanted, cutters, strict=True)]
