"""Wake-ups and live assessments between the parts. They may be lost: readers catch up from the database."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

from stethos_common.errors import Unavailable
from stethos_runtime.jobs import Job

EVENTS = "events"
ASSESSMENTS = "assessments"
MAX_UNSENT = 256

Listener = Callable[[bytes], None]


class Notices:
    """Within one process. `publish` may be called from any thread; listeners run on the event loop."""

    def __init__(self) -> None:
        self._listeners: dict[str, set[Listener]] = defaultdict(set)
        self._loop: asyncio.AbstractEventLoop | None = None

    def attach(self) -> None:
        self._loop = asyncio.get_running_loop()

    def jobs(self, channels: Sequence[str]) -> list[Job]:
        """What must run for this process to publish, and to hear `channels`."""
        return []

    def is_heard(self, channel: str) -> bool:
        return bool(self._listeners[channel])

    def publish(self, channel: str, payload: bytes = b"") -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._send, channel, payload)

    @contextlib.contextmanager
    def listening(self, channel: str, listener: Listener) -> Iterator[None]:
        self._listeners[channel].add(listener)
        try:
            yield
        finally:
            self._listeners[channel].discard(listener)

    def _send(self, channel: str, payload: bytes) -> None:
        self._dispatch(channel, payload)

    def _dispatch(self, channel: str, payload: bytes) -> None:
        for listener in list(self._listeners[channel]):
            listener(payload)


class RedisNotices(Notices):
    """Between processes."""

    def __init__(self, url: str, prefix: str) -> None:
        super().__init__()
        self._url, self._prefix = url, f"{prefix}."
        self._unsent: asyncio.Queue[tuple[str, bytes]] = asyncio.Queue(MAX_UNSENT)

    def jobs(self, channels: Sequence[str]) -> list[Job]:
        receiving = [Job("redis-receive", lambda: self._receive(channels))] if channels else []
        return [Job("redis-send", self._forward), *receiving]

    def is_heard(self, channel: str) -> bool:
        return True

    def _send(self, channel: str, payload: bytes) -> None:
        with contextlib.suppress(asyncio.QueueFull):
            self._unsent.put_nowait((channel, payload))

    @contextlib.asynccontextmanager
    async def _connected(self) -> AsyncIterator[Any]:
        from redis import RedisError  # The embedded mode and three of the services never need it.
        from redis.asyncio import Redis

        try:
            async with Redis.from_url(self._url, health_check_interval=10) as redis:
                yield redis
        except RedisError as error:
            raise Unavailable(f"Redis is unavailable: {error}") from error

    async def _forward(self) -> None:
        async with self._connected() as redis:
            while True:
                channel, payload = await self._unsent.get()
                await redis.publish(self._prefix + channel, payload)

    async def _receive(self, channels: Sequence[str]) -> None:
        async with (
            self._connected() as redis,
            redis.pubsub() as subscription,
        ):
            await subscription.subscribe(*(self._prefix + channel for channel in channels))
            while True:
                if message := await subscription.get_message(ignore_subscribe_messages=True, timeout=2):
                    self._dispatch(message["channel"].decode().removeprefix(self._prefix), message["data"])


async def wait_or_poll(wake: asyncio.Event, seconds: float) -> None:
    """Returns when woken, or after `seconds` in case the wake-up was lost."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()
    wake.clear()
