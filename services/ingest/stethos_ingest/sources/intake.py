"""A source's way to the gateway: a batch is made durable, and what is malformed is set aside."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn, TypeVar

from msgspec.structs import replace

from stethos_common.clock import now_us
from stethos_common.errors import BadInput, StageStopped, Unavailable
from stethos_common.windows import Telemetry, Window
from stethos_ingest.clocks import check_times
from stethos_ingest.gateway import Gateway
from stethos_ingest.sources.arrivals import NETWORK_JITTER_US, ArrivalClock, Untimed
from stethos_ingest.sources.operating_points import OperatingPoints
from stethos_runtime.links import Link
from stethos_runtime.platform import Platform
from stethos_store import positions
from stethos_store.operating_points import PointChange

RETRY_S = 1.0
# Enough to see what is wrong. A replay uses the messages that were read from it, which are kept whole.
DEAD_LETTER_BYTES = 256 * 1024

Result = TypeVar("Result")
Message = Window | Telemetry
Decoded = Sequence[Message | Untimed | PointChange]


class Received(NamedTuple):
    key: str
    """Where it came from: a topic, a node or a file."""
    payload: bytes
    decode: Callable[[], Decoded]


def refused(key: str, payload: bytes, error: Exception) -> Received:
    def decode() -> NoReturn:
        raise error

    return Received(key, payload, decode)


class Entry:
    """One received message on its way in."""

    def __init__(self, received: Received) -> None:
        self.key, self.payload = received.key, received.payload
        self.messages: list[Message] = []
        self.decoded: list[Message | Untimed | PointChange] = []
        self.error: Exception | None = None
        try:
            self.decoded = list(received.decode())
        except Exception as error:
            self.error = error


class Intake:
    def __init__(self, platform: Platform, gateway: Gateway, points: OperatingPoints, link: Link) -> None:
        self.platform, self.gateway, self.link, self._points = platform, gateway, link, points
        self._clock = ArrivalClock()
        self._has_unsaved_clock = False

    async def connected(self) -> None:
        self._clock.ends_us = (await self.patiently(self.recall)).get("clock", {}) | self._clock.ends_us
        self._clock.resume(now_us())
        self.link.set_state("connected")

    async def take(self, batch: Iterable[Received], *, is_live: bool = True) -> list[Entry]:
        """Returns once each message is durable or set aside, however long an outage lasts.

        `batch` is read off the event loop. `is_live` is False for data that was recorded earlier.
        """
        return await self._take(batch, is_live=is_live, may_refuse=False)

    async def take_or_refuse(self, batch: Iterable[Received]) -> list[Entry]:
        """Like `take`, but raises `Unavailable` in an outage."""
        return await self._take(batch, is_live=True, may_refuse=True)

    async def patiently(self, work: Callable[[], Awaitable[Result]]) -> Result:
        state = self.link.state
        while True:
            try:
                result = await work()
            except Unavailable as error:
                self.link.set_state("waiting", error)
                await asyncio.sleep(RETRY_S)
                continue
            if self.link.state == "waiting":
                self.link.set_state(state)
            return result

    async def recall(self) -> dict[str, Any]:
        """All that the source has asked to be remembered."""
        return await self.platform.database.run_read(positions.load, self.link.name)

    async def remember(self, key: str, value: Any) -> None:
        await self.platform.database.run_write(positions.save, self.link.name, key, value)

    async def _take(self, batch: Iterable[Received], *, is_live: bool, may_refuse: bool) -> list[Entry]:
        async def attempt(work: Callable[[], Awaitable[None]]) -> None:
            await (work() if may_refuse else self.patiently(work))

        started_us = now_us()
        entries = await asyncio.to_thread(lambda: [Entry(received) for received in batch])
        await attempt(lambda: self._add_context(entries, is_live))
        await self._points.save()
        await attempt(
            lambda: self._accept(
                [entry for entry in entries if entry.messages and not entry.error], may_refuse
            )
        )
        for entry in entries:
            if entry.error:
                await attempt(partial(self._set_aside, entry, entry.error))
        if entries:
            self.link.count(len(entries))
        if self._has_unsaved_clock:
            self._has_unsaved_clock = False
            with contextlib.suppress(Unavailable):
                await self.remember("clock", dict(self._clock.ends_us))
        if now_us() - started_us > NETWORK_JITTER_US:
            self._clock.resume(now_us())
        return entries

    async def _add_context(self, entries: Sequence[Entry], is_live: bool) -> None:
        for entry in entries:
            entry.messages = []
            for place, item in enumerate(entry.decoded):
                try:
                    await self._check_names(item)
                    if isinstance(item, PointChange):
                        check_times(item.time, item.time, now_us())
                        self._points.note(item._replace(origin=f"{self.link.name}/{item.origin}"))
                    elif isinstance(item, Untimed):
                        # Put back, so that a second attempt does not time it again.
                        item = entry.decoded[place] = self._clock.timed(item.block, now_us())
                        self._has_unsaved_clock = True
                except BadInput as error:
                    entry.error = entry.error or error
                if isinstance(item, Untimed):
                    # Its sensor is not declared, so it gets no clock, and its dead letter needs a time.
                    item = replace(item.block, start_us=now_us() - (item.block.end_us - item.block.start_us))
                if not isinstance(item, PointChange):
                    entry.messages.append(self._points.added_to(item, is_live=is_live))

    async def _check_names(self, item: Untimed | PointChange | Message) -> None:
        """Nothing is remembered about what is not declared. The gateway checks messages."""
        named = item.block if isinstance(item, Untimed) else item
        if isinstance(item, Untimed | PointChange):
            asset = await self.gateway.asset(named.asset)
            if named.sensor:
                asset.sensor(named.sensor)

    async def _accept(self, entries: Sequence[Entry], may_refuse: bool) -> None:
        """The gateway takes all or nothing, so a refused batch is halved until the culprit is alone."""
        if not entries:
            return
        try:
            await self.gateway.accept([message for entry in entries for message in entry.messages])
        except Exception as error:
            # To wait on a stopped stage would hold up the source's later messages, which may succeed.
            if isinstance(error, Unavailable) and (may_refuse or not isinstance(error, StageStopped)):
                raise
            if len(entries) == 1:
                entries[0].error = error
                return
            await self._accept(entries[: len(entries) // 2], may_refuse)
            await self._accept(entries[len(entries) // 2 :], may_refuse)

    async def _set_aside(self, entry: Entry, error: Exception) -> None:
        payload = entry.payload[:DEAD_LETTER_BYTES]
        await self.gateway.set_aside(f"source/{self.link.name}", entry.key, payload, error, entry.messages)
        self.link.note_problem(BadInput(f"{entry.key}: {error}"), dead_letters=1)
