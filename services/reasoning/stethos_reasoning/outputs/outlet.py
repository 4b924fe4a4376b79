"""A declared output as the relay sees it: filtered, connected when needed, and with its state on show."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from stethos_common.alarms import EventType
from stethos_common.errors import Unavailable
from stethos_common.events import FaultEvent
from stethos_reasoning.outputs.receiver import EventRefused, Receiver, Send, event_word, trial_event
from stethos_runtime.links import Link, Reporter, describe
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import announcements, audit, links

SEND_TIMEOUT_S = 25
TESTS_POLL_S = 1.0


class Outlet:
    def __init__(self, name: str, receiver: Receiver, platform: Platform) -> None:
        # The name keys its place in the outbox, so it must not change.
        self.name, self.receiver, self._platform = name, receiver, platform
        self.link = Link("output", name, receiver.type, receiver.address)
        self.link.set_state("idle")
        self._connection = contextlib.AsyncExitStack()
        self._send: Send | None = None

    async def send(self, events: Sequence[FaultEvent]) -> None:
        """Returns once the receiver has them all. Any error means that they are sent again."""
        if owed := await asyncio.to_thread(self._owed, events):
            await self._deliver(owed)
        if closed := {event.data.alarm_id for event in events if event_word(event) == EventType.CLOSED}:
            await self._platform.database.run_write(announcements.forget, self.name, closed)

    async def has_retries(self) -> bool:
        """Whether it is time to repeat something that only a part of the receiver took."""
        return False

    async def retry(self) -> None:
        """Repeats that."""

    async def close(self) -> None:
        self._send = None
        await self._connection.aclose()

    async def _deliver(self, events: Sequence[FaultEvent]) -> None:
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                await self._transmit(events)
        except EventRefused as refusal:
            await self._pass_over(events[0], refusal)
            return
        except Exception as error:
            self.link.fail(error)
            await self.close()
            raise Unavailable(describe(error)) from None
        self.link.count(len(events))

    async def _transmit(self, events: Sequence[FaultEvent]) -> None:
        if self._send is None:
            opening = self.receiver.open(self._platform.settings)
            self._send = await self._connection.enter_async_context(opening)
        await self._send(events)
        self.link.set_state("connected")

    async def _pass_over(self, event: FaultEvent, refusal: EventRefused) -> None:
        await asyncio.to_thread(self._record_refusal, event, refusal)
        self.link.note_problem(refusal, dead_letters=1)
        self.link.fail(refusal)

    def _record_refusal(self, event: FaultEvent, refusal: EventRefused) -> None:
        with self._platform.database.write() as connection:
            audit.add(
                connection,
                audit.SYSTEM,
                "event_refused",
                asset=event.data.asset,
                alarm_id=event.data.alarm_id,
                output=self.name,
                sequence=event.data.sequence,
                note=f"Output {self.name}: {describe(refusal)}",
            )

    def _owed(self, events: Sequence[FaultEvent]) -> list[FaultEvent]:
        """An alarm can come back milder than it was announced. Whoever heard of it still hears it end."""
        announced: dict[str, int] = {}
        for event in filter(self.receiver.is_severe_enough, events):
            # Faults in loaded history are long past, so no one is sent out for them.
            if not event.data.backfill:
                announced.setdefault(event.data.alarm_id, event.data.sequence)
        with self._platform.database.write() as connection:
            announcements.add(connection, self.name, announced)
            since = announcements.since(connection, self.name, {event.data.alarm_id for event in events})
        return [
            event
            for event in events
            if event.data.sequence >= since.get(event.data.alarm_id, float("inf"))
            and self.receiver.takes_type(event)
            and not (event.data.backfill and event_word(event) in (EventType.RAISED, EventType.ESCALATED))
        ]


async def send_test(receiver: Receiver, settings: Settings) -> str | None:
    """Sends a test event on a connection of its own, past the filters. Returns why it failed, if it did."""
    try:
        async with asyncio.timeout(SEND_TIMEOUT_S), receiver.open(settings) as send:
            await send([trial_event(settings.url)])
    except Exception as error:
        return describe(error)
    return None


async def answer_test_requests(outlets: Mapping[str, Outlet], platform: Platform, reporter: Reporter) -> None:
    """The API leaves its requests in the database, since it has neither the plant file nor its secrets."""
    database = platform.database

    async def answer(name: str, asked_us: int) -> None:
        error = await send_test(outlets[name].receiver, platform.settings)
        outlets[name].link.set_state(
            "failing" if error else "connected", Unavailable(error) if error else None
        )
        # Before the answer, so that whoever asked then reads the new state.
        await reporter.report()
        await database.run_write(links.answer_test, name, asked_us, error)

    async with asyncio.TaskGroup() as group:
        while True:
            with contextlib.suppress(Unavailable):
                for name, asked_us in (await database.run_read(links.tests_asked)).items():
                    if name in outlets and await database.run_write(links.claim_test, name, asked_us):
                        group.create_task(answer(name, asked_us))
            await asyncio.sleep(TESTS_POLL_S)
