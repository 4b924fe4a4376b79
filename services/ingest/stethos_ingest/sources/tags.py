"""Tags that report when they change, as OPC UA nodes and Sparkplug metrics do, made into blocks and rows."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from stethos_common.clock import SECOND_US, now_us
from stethos_common.errors import BadInput
from stethos_common.windows import Context
from stethos_ingest.sources.arrivals import Untimed
from stethos_ingest.sources.feeds import Feed, number
from stethos_ingest.sources.intake import Decoded, Received, refused
from stethos_ingest.sources.rows import RowAssembler, SlowValues

# A channel that has missed this many blocks is no longer waited for.
MOST_WAITING_BLOCKS = 3
# One scan of a controller stamps its tags a little apart.
ONE_SCAN_US = 50_000


class TagFeed(Feed):
    @model_validator(mode="after")
    def _has_tags(self) -> Self:
        if not self.places():
            raise ValueError("say what to take: channels, values, rpm, load, program or cycle")
        self.check_named()
        return self


class Tag(NamedTuple):
    place: str
    time_us: int | None
    value: Any
    """None where the tag has no value, or none to trust."""


class WaitingArray(NamedTuple):
    asset: str | None
    sensor: str | None
    rate_hz: float | None
    tag: Tag


class _Waveform:
    """Pairs the arrays of one sensor's channels by their timestamps."""

    def __init__(self, feed: TagFeed) -> None:
        self.feed = feed
        self.rate: Any = None if isinstance(feed.sample_rate, str) else feed.sample_rate
        self._waiting: dict[str, deque[Tag]] = {name: deque() for name in feed.channels}
        self._absent: set[str] = set()
        self._last_us = 0

    def add(self, name: str, tag: Tag) -> None:
        if tag.value is None:
            self._absent.add(name)
        else:
            self._absent.discard(name)
            # A new session can bring an array that the last one left waiting.
            if not any(tag.time_us and each.time_us == tag.time_us for each in self._waiting[name]):
                self._waiting[name].append(tag)

    def waiting(self) -> Iterator[WaitingArray]:
        for tag in chain.from_iterable(self._waiting.values()):
            yield WaitingArray(self.feed.asset, self.feed.sensor, self.rate, tag)

    def groups(self, most_waiting: int) -> Iterator[dict[str, Tag]]:
        while heads := {name: queue[0] for name, queue in self._waiting.items() if queue}:
            first = min(heads.values(), key=lambda tag: tag.time_us or 0)
            time_us, half_us = first.time_us or 0, self._half_block_us(first)
            # The partners of an array that comes after its block has left are not coming again.
            is_straggler = time_us > 0 and abs(time_us - self._last_us) <= half_us
            if not is_straggler and (awaited := self._waiting.keys() - heads.keys() - self._absent):
                if max(map(len, self._waiting.values())) <= most_waiting:
                    return
                self._absent |= awaited
            self._last_us = time_us
            together = [name for name, tag in heads.items() if (tag.time_us or 0) <= time_us + half_us]
            yield {name: self._waiting[name].popleft() for name in together}

    def _half_block_us(self, tag: Tag) -> float:
        length = len(tag.value) if isinstance(tag.value, list | np.ndarray) else 1
        return length * SECOND_US / self.rate / 2 if self.rate and self.rate > 0 else 0


class TagDecoder:
    def __init__(self, feeds: Sequence[TagFeed]) -> None:
        self._rows = RowAssembler()
        self._waveforms = [_Waveform(feed) for feed in feeds]
        self._contexts: dict[str, list[tuple[TagFeed, str]]] = defaultdict(list)
        self._values: dict[str, list[tuple[TagFeed, str]]] = defaultdict(list)
        self._channels: dict[str, list[tuple[_Waveform, str]]] = defaultdict(list)
        self._rates: dict[str, list[_Waveform]] = defaultdict(list)
        for feed, waveform in zip(feeds, self._waveforms, strict=True):
            for field, place in feed.context_places.items():
                self._contexts[place].append((feed, field))
            for name, place in feed.values.items():
                self._values[place].append((feed, name))
            for name, place in feed.channels.items():
                self._channels[place].append((waveform, name))
            if isinstance(feed.sample_rate, str):
                self._rates[feed.sample_rate].append(waveform)
        self.places = list(dict.fromkeys(place for feed in feeds for place in feed.places()))

    def is_waveform(self, place: str) -> bool:
        return place in self._channels

    def is_context(self, place: str) -> bool:
        return place in self._contexts

    def borrow_rates(self, other: "TagDecoder") -> None:
        """From a decoder of the same feeds, where this one has heard none."""
        for own, others in zip(self._waveforms, other._waveforms, strict=True):
            own.rate = own.rate or others.rate

    def waiting(self) -> list[WaitingArray]:
        """The arrays whose partners have not come."""
        return [array for waveform in self._waveforms for array in waveform.waiting()]

    def restore(self, array: WaitingArray) -> None:
        for waveform, name in self._channels.get(array.tag.place, ()):
            if (waveform.feed.asset, waveform.feed.sensor) == (array.asset, array.sensor):
                waveform.rate = waveform.rate or array.rate_hz
                waveform.add(name, array.tag)

    def release(self) -> Iterator[Received]:
        """The waiting arrays, without their partners."""
        return self._blocks(self._waveforms, b"", most_waiting=0)

    def changes(self, tag: Tag, payload: bytes) -> Iterator[Received]:
        for feed, field in self._contexts.get(tag.place, ()):
            yield Received(tag.place, payload, partial(_change, feed, field, tag))

    def receive(self, tags: Sequence[Tag], payload: bytes = b"") -> Iterator[Received]:
        """The operating point comes first, since it holds for the samples that came with it."""
        tags = sorted(tags, key=lambda tag: tag.time_us or 0)
        readings: dict[tuple[str, bool], list[SlowValues]] = defaultdict(list)
        touched: dict[_Waveform, None] = {}
        for tag in tags:
            yield from self.changes(tag, payload)
            for waveform, name in self._channels.get(tag.place, ()):
                waveform.add(name, tag)
                touched[waveform] = None
            try:
                for waveform in self._rates.get(tag.place, ()):
                    waveform.rate = None if tag.value is None else number(tag.value, "sample_rate")
                for feed, name in self._values.get(tag.place, ()):
                    readings[feed.asset or "", feed.backfill].append(_reading(feed, name, tag))
            except BadInput as error:
                yield refused(tag.place, payload, error)
        yield from self._blocks(touched, payload, MOST_WAITING_BLOCKS)
        for (asset, backfill), each in readings.items():
            rows: Callable[[], Decoded] = partial(
                self._rows.telemetry, asset, _by_scan(each), backfill=backfill
            )
            yield Received(asset, payload, rows)

    def _blocks(
        self, waveforms: Iterable[_Waveform], payload: bytes, most_waiting: int
    ) -> Iterator[Received]:
        for waveform in waveforms:
            for group in waveform.groups(most_waiting):
                place = next(iter(group.values())).place
                yield Received(place, payload, partial(self._block, waveform, group))

    def _block(self, waveform: _Waveform, group: dict[str, Tag]) -> Decoded:
        feed, time_us = waveform.feed, min(tag.time_us or 0 for tag in group.values())
        arrays = {name: tag.value for name, tag in group.items()}
        block = feed.block(feed.asset or "", feed.sensor or "", arrays, waveform.rate, time_us, Context())
        return [block if time_us else Untimed(block)]


def _change(feed: TagFeed, field: str, tag: Tag) -> Decoded:
    return [feed.change(feed.asset or "", feed.sensor, field, tag.value, tag.time_us)]


def _reading(feed: TagFeed, name: str, tag: Tag) -> SlowValues:
    value = None if tag.value is None else number(tag.value, name)
    hold_us = feed.hold_s * SECOND_US if feed.hold_s else math.inf
    return SlowValues(tag.time_us or now_us(), {name: value}, feed.units, hold_us)


def _by_scan(readings: Sequence[SlowValues]) -> list[SlowValues]:
    """Gives the readings of one scan the time of its last, so that they make one row."""
    scans: list[list[SlowValues]] = []
    names: set[str] = set()
    for reading in readings:
        if not scans or reading.time_us - scans[-1][0].time_us > ONE_SCAN_US or names & reading.values.keys():
            scans.append([])
            names.clear()
        scans[-1].append(reading)
        names |= reading.values.keys()
    return [reading._replace(time_us=scan[-1].time_us) for scan in scans for reading in scan]
