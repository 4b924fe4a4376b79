"""Delivers the outbox to one output: in order, at least once, and from one replica at a time."""

import asyncio
from collections.abc import Awaitable, Sequence

import msgspec
import sqlalchemy as sa

from stethos_common import topics
from stethos_common.errors import Unavailable
from stethos_common.events import CONTENT_TYPE, FaultEvent
from stethos_reasoning.outputs.outlet import Outlet
from stethos_runtime import metrics
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.notices import EVENTS, wait_or_poll
from stethos_runtime.platform import Platform
from stethos_store import outbox
from stethos_store.leases import Lease

POLL_S = 1.0
LEASE_S = 10
RENEW_S = 3


class FaultTopic:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher

    async def send(self, events: Sequence[FaultEvent]) -> None:
        records = [(event.data.asset, msgspec.json.encode(event)) for event in events]
        await self._publisher.send(topics.FAULTS, records, [("content-type", CONTENT_TYPE.encode())])


class Relay:
    def __init__(self, output: Outlet, platform: Platform) -> None:
        self._output, self._database, self._notices = output, platform.database, platform.notices
        self._receiver, self._lease = output.receiver, Lease(f"relay/{output.name}", LEASE_S)
        self._backlog = metrics.OUTPUT_BACKLOG.labels(output.name)

    def register(self) -> None:
        """Fixes where a new output starts. Call it before anything can raise an alarm."""
        with self._database.write() as connection:
            if outbox.delivered(connection, self._output.name) is None:
                start = 0 if self._receiver.FROM_FIRST_EVENT else outbox.last_sequence(connection)
                outbox.mark_delivered(connection, self._output.name, start)

    async def run(self) -> None:
        wake = asyncio.Event()
        with self._notices.listening(EVENTS, lambda _: wake.set()):
            while True:
                if not await self._deliver_batch():
                    await wait_or_poll(wake, POLL_S)

    async def _deliver_batch(self) -> bool:
        events = await self._take()
        if not events:
            return await self._retry()
        if wanted := [event for event in events if self._receiver.covers(event)]:
            await self._under_lease(self._output.send(wanted))
        await self._database.run_write(self._mark, events[-1].data.sequence)
        return True

    async def _retry(self) -> bool:
        if not (await self._output.has_retries() and await self._database.run_write(self._lease.acquire)):
            return False
        await self._under_lease(self._output.retry())
        await self._database.run_write(self._lease.release)
        return True

    async def _under_lease(self, work: Awaitable[None]) -> None:
        sending = asyncio.ensure_future(work)
        try:
            while (await asyncio.wait([sending], timeout=RENEW_S))[1]:
                if not await self._database.run_write(self._lease.acquire):
                    raise Unavailable(f"another replica took over output {self._output.name}")
            sending.result()
        finally:
            sending.cancel()

    async def _take(self) -> list[FaultEvent]:
        backlog = await self._database.run_read(outbox.backlog, self._output.name)
        self._backlog.set(backlog)
        if not backlog or not await self._database.run_write(self._lease.acquire):
            return []
        return await self._database.run_read(outbox.undelivered, self._output.name, self._receiver.BATCH_SIZE)

    def _mark(self, connection: sa.Connection, sequence: int) -> None:
        outbox.mark_delivered(connection, self._output.name, sequence)
        self._lease.release(connection)
