"""Listing dead letters, and sending them through the pipeline again."""

import asyncio
import contextlib
import functools
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from aiokafka import AIOKafkaConsumer
from msgspec.structs import replace

from stethos.operations.data_folder import exclusive
from stethos.operations.kafka_reader import TIMEOUT_S, end_offsets, reader
from stethos.pipeline.embedded import EmbeddedRunner
from stethos_common import topics, wire
from stethos_common.assessments import Assessment
from stethos_common.clock import now_us, to_iso
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import BadInput, NotFound
from stethos_common.features import Features
from stethos_common.windows import Telemetry, Window
from stethos_ingest.clocks import redated
from stethos_ingest.gateway import Gateway
from stethos_runtime.classifiers import classifiers
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.kafka.parts import Assembler
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import dead_letters as stored
from stethos_store.database import Database

# A topic cannot delete a record, so a later record with this header and the letter's identifier settles it.
SETTLED = "stethos-settled"


class Letters(Protocol):
    def waiting(self) -> AsyncIterator[tuple[str, DeadLetter]]:
        """Identifiers and letters, oldest first."""

    async def replay(self, name: str, letter: DeadLetter) -> None:
        """A message that fails again becomes a new letter."""

    async def aclose(self) -> None: ...


class _Reentry:
    """The way back in for what ingest refused from a live source. It passes ingest's checks again."""

    def __init__(
        self,
        database: Database,
        send: Callable[[str, Sequence[Any]], Awaitable[None]],
        keep: Callable[[DeadLetter], Awaitable[None]],
    ) -> None:
        self._gateway, self._send, self._keep = Gateway(database, self), send, keep

    async def replay(self, letter: DeadLetter) -> None:
        try:
            await self._gateway.accept([redated(each, letter.time_us, now_us()) for each in letter.messages])
        except BadInput as error:
            await self._keep(replace(letter, cause=str(error)))

    async def submit(self, blocks: Sequence[Window], windows: Sequence[Window | Telemetry]) -> None:
        for topic, messages in ((topics.BLOCKS, blocks), (topics.WINDOWS, windows)):
            if messages:
                await self._send(topic, messages)

    async def set_aside(self, letter: DeadLetter, faults: Sequence[Assessment]) -> None:
        await self._keep(letter)


class TopicLetters:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._publisher = Publisher(settings)
        self._held = contextlib.ExitStack()

    async def waiting(self) -> AsyncIterator[tuple[str, DeadLetter]]:
        topic = topic_name(self._settings, topics.DEAD_LETTERS)
        async with reader(self._settings) as consumer:
            # Letters that a replay causes lie past these ends, so it cannot go round for ever.
            ends = await end_offsets(consumer, {topic})
            if not ends:
                raise NotFound(f"Kafka shows no topic {topic}: run `stethos doctor`")
            # Two passes, since the topic can hold more than fits in memory.
            settled = {
                mark.decode(errors="replace")
                for partition, end in ends.items()
                async for record in _records(consumer, partition, end)
                if (mark := dict(record.headers).get(SETTLED))
            }
            for partition, end in sorted(ends.items()):
                assembler = Assembler()
                async for record in _records(consumer, partition, end):
                    whole = None if SETTLED in dict(record.headers) else assembler.add(record)
                    if whole and (name := f"{partition.partition}-{whole.offset}") not in settled:
                        yield name, _decoded(whole.key, whole.value, record.timestamp)

    async def replay(self, name: str, letter: DeadLetter) -> None:
        if letter.messages:
            await self._reentry.replay(letter)
        else:
            await self._publisher.send(str(letter.topic), [(letter.key, letter.payload)])
        await self._publisher.send(topics.DEAD_LETTERS, [(letter.key, b"")], [(SETTLED, name.encode())])

    @functools.cached_property
    def _reentry(self) -> _Reentry:
        async def keep(letter: DeadLetter) -> None:
            await self._publisher.send(topics.DEAD_LETTERS, [(letter.key, wire.encode(letter))])

        database = Database(self._settings.required("database_url"))
        self._held.callback(database.close)
        return _Reentry(database, self._publisher.publish, keep)

    async def aclose(self) -> None:
        await self._publisher.close()
        self._held.close()


async def _records(consumer: AIOKafkaConsumer, partition: Any, end: int) -> AsyncIterator[Any]:
    consumer.assign([partition])
    await consumer.seek_to_beginning(partition)
    while await consumer.position(partition) < end:
        yield await asyncio.wait_for(consumer.getone(), TIMEOUT_S)


def _decoded(key: str, value: bytes, timestamp_ms: int) -> DeadLetter:
    try:
        return wire.decode(value, DeadLetter)
    except BadInput as error:
        time_us = 1000 * timestamp_ms
        return DeadLetter(
            stage="unknown", topic=None, key=key, cause=str(error), time_us=time_us, payload=value
        )


class FolderLetters:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._database = Database.in_folder(folder)
        self._held = contextlib.ExitStack()

    async def waiting(self) -> AsyncIterator[tuple[str, DeadLetter]]:
        with self._database.read() as connection:
            numbers = stored.numbers(connection)
        # One at a time, since together they can be more than fits in memory.
        for number in numbers:
            for letter in (await self._database.run_read(stored.listing, [number])).values():
                yield str(number), letter

    async def replay(self, name: str, letter: DeadLetter) -> None:
        if letter.messages:
            await self._reentry.replay(letter)
        else:
            message = wire.decode(letter.payload, Window | Telemetry | Features | Assessment)
            self._runner.process({str(letter.topic): [message]})
        with self._database.write() as connection:
            stored.delete(connection, [int(name)])

    @functools.cached_property
    def _reentry(self) -> _Reentry:
        runner = self._runner

        async def send(topic: str, messages: Sequence[Any]) -> None:
            runner.process({topic: messages})

        return _Reentry(self._database, send, lambda letter: self._database.run_write(stored.add, [letter]))

    @functools.cached_property
    def _runner(self) -> EmbeddedRunner:
        """Listing works beside a running server. Replaying takes its place."""
        self._held.enter_context(exclusive(self._folder))
        self._database.migrate()
        # Letters that fail again must not stop the stage before it gets to those that were mended.
        settings = self._settings.model_copy(update={"dead_letter_limit": sys.maxsize})
        platform = Platform(settings, self._database)
        return EmbeddedRunner(platform, classifiers(self._database))

    async def aclose(self) -> None:
        self._database.close()
        self._held.close()


async def chosen(
    letters: Letters, names: Sequence[str], stage: str | None
) -> AsyncIterator[tuple[str, DeadLetter]]:
    """The named letters, or all if none is named. Checks the names before it gives the first."""
    if names and (unknown := set(names) - {name async for name, _ in letters.waiting()}):
        raise NotFound(f"no dead letter {min(unknown)!r} is waiting: see `stethos dead-letters list`")
    async for name, letter in letters.waiting():
        if (not names or name in names) and stage in (None, letter.stage):
            yield name, letter


def summary(name: str, letter: DeadLetter) -> dict[str, Any]:
    return {
        "id": name,
        "time": to_iso(letter.time_us),
        "stage": letter.stage,
        "key": letter.key,
        "cause": letter.cause,
        "bytes": len(letter.payload),
        "replayable": letter.topic is not None,
    }
