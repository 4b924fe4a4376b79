"""Connection options that every Kafka client shares, and the publisher."""

import asyncio
import contextlib
import functools
import ssl
import time
from collections.abc import AsyncIterator, Iterable
from typing import Any

import aiokafka.client
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import KafkaError
from aiokafka.protocol.metadata import MetadataRequest

from stethos_common import wire
from stethos_common.errors import BadInput, Unavailable
from stethos_common.topics import SAMPLES
from stethos_common.windows import Window
from stethos_runtime.kafka.layouts import FRESH_S, partition_of, topic_layouts
from stethos_runtime.kafka.parts import PART_BYTES, Headers, split
from stethos_runtime.kafka.readers import READER_ID, until_upgraded
from stethos_runtime.kafka.topics import (
    KEPT_UNTIL_READ,
    ensure_topics,
    group_name,
    required_topics,
    topic_name,
)
from stethos_runtime.settings import Settings
from stethos_store import layouts
from stethos_store.database import Database
from stethos_store.layouts import TopicLayout

# An idempotent producer retries without end, so the wait is bounded here.
SEND_TIMEOUT_S = 15
STOP_TIMEOUT_S = 2
HOLD_POLL_S = 0.2
FETCH_BYTES = 16 * 2**20
LONGEST_BATCH_S = 60

# By default a broker creates a missing topic that a client asks about, with one partition, one copy and no
# cap. After a wipe, running clients ask before `ensure_topics` does, and aiokafka has no option against it.
aiokafka.client.MetadataRequest = functools.partial(MetadataRequest, allow_auto_topic_creation=False)


def client_options(settings: Settings) -> dict[str, Any]:
    protocol = settings.kafka_security_protocol
    options: dict[str, Any] = {
        "bootstrap_servers": settings.required("kafka_servers"),
        "security_protocol": protocol,
        "client_id": "stethos",
    }
    if protocol.endswith("SSL"):
        try:
            context = options["ssl_context"] = ssl.create_default_context(cafile=settings.kafka_ca_file)
            if settings.kafka_cert_file:
                context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file)
        except OSError as error:
            raise BadInput(f"cannot load the certificate files in STETHOS_KAFKA_*_FILE: {error}") from None
    if protocol.startswith("SASL"):
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.required("kafka_username")
        options["sasl_plain_password"] = settings.required("kafka_password")
    return options


class _BatchConsumer(AIOKafkaConsumer):
    """Fetches no more until what it has fetched is taken. aiokafka has no option for that.

    After 0.1 s it would ask for the idle partitions alone, and hold the backlog up while the broker waits.
    """

    async def start(self) -> None:
        await super().start()
        self._fetcher._prefetch_backoff = LONGEST_BATCH_S


def group_consumer(settings: Settings, group: str, **options: Any) -> AIOKafkaConsumer:
    """A member of a consumer group that starts at the oldest message and commits only when asked."""
    session_ms = round(settings.kafka_session_timeout_s * 1000)
    return _BatchConsumer(
        **client_options(settings) | {"client_id": READER_ID},
        group_id=group_name(settings, group),
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        session_timeout_ms=session_ms,
        heartbeat_interval_ms=session_ms // 10,
        fetch_max_bytes=FETCH_BYTES,
        # So that the group soon shares out partitions that were added.
        metadata_max_age_ms=round(2000 * FRESH_S),
        **options,
    )


@contextlib.asynccontextmanager
async def plain_client(settings: Settings) -> AsyncIterator[AIOKafkaClient]:
    """For single requests."""
    client = AIOKafkaClient(**client_options(settings))
    try:
        await client.bootstrap()
        yield client
    finally:
        await client.close()


async def stop_client(client: Any) -> None:
    """Stops a producer or consumer without waiting for a broker that may be gone."""
    stopping = asyncio.ensure_future(client.stop())
    # One that has to wait for the broker finishes in the background, once the broker is back.
    _stopping.add(stopping)
    stopping.add_done_callback(_forget_stopped)
    await asyncio.wait([stopping], timeout=STOP_TIMEOUT_S)


_stopping: set[asyncio.Future[None]] = set()


def _forget_stopped(stopping: asyncio.Future[None]) -> None:
    _stopping.discard(stopping)
    if not stopping.cancelled():
        stopping.exception()


class Publisher:
    """Connects on first use. A call returns once every replica in sync has the messages.

    It follows the topics: it makes missing ones anew, and uses added partitions. Given the database, it holds
    messages back until the stages are ready for their assets to move to other partitions.
    """

    def __init__(self, settings: Settings, database: Database | None = None) -> None:
        self._settings, self._database = settings, database
        self._options = client_options(settings)
        self._names = [topic.name for topic in required_topics(settings)]
        self._read_by_stages = {topic_name(settings, topic) for topic in KEPT_UNTIL_READ if topic != SAMPLES}
        self._producer: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()
        self._layouts: dict[str, TopicLayout] = {}
        self._in_use: dict[str, TopicLayout] = {}
        self._stale_at = 0.0
        self._encode = wire.encode
        self._asking: asyncio.Task[None] | None = None

    async def publish(self, topic: str, messages: Iterable[Any]) -> None:
        await self.send(topic, self.records(messages))

    def records(self, messages: Iterable[Any]) -> list[tuple[str, bytes]]:
        """Pipeline messages, keyed by asset. 16-bit samples stay so, once all their readers can take them."""
        records = []
        for message in messages:
            if isinstance(message, Window) and message.scale and self._producer and not self._asking:
                self._asking = asyncio.create_task(self._use_counts(self._producer.client))
            records.append((message.asset, self._encode(message)))
        return records

    async def send(self, topic: str, records: Iterable[tuple[str, bytes]], headers: Headers = ()) -> None:
        """Pairs of key and value. `topic` is without the prefix."""
        name = topic_name(self._settings, topic)
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                producer = await self.connect()
                while self._is_held(name):
                    await asyncio.sleep(HOLD_POLL_S)
                    producer = await self.connect()
                count = self._layouts[name].partitions
                queued = [
                    await producer.send(
                        name, part, key.encode(), partition_of(key, count), headers=[*headers, *part_headers]
                    )
                    for key, value in records
                    for part, part_headers in split(value)
                ]
                await asyncio.gather(*queued)
        except TimeoutError:
            if self._is_held(name):
                raise Unavailable(f"{name} has new partitions, which wait until the old are read") from None
            raise Unavailable(f"Kafka did not take a message for {name} in {SEND_TIMEOUT_S} s") from None
        except KafkaError as error:
            # After a refusal the producer's sequence numbers can no longer be trusted.
            await self.close()
            raise Unavailable(f"Kafka did not take a message for {name}: {error}") from error

    async def layouts(self) -> dict[str, TopicLayout]:
        """Of every topic, by its full name."""
        await self.connect()
        return self._layouts

    async def connect(self) -> AIOKafkaProducer:
        if producer := self._fresh_producer():
            return producer
        async with self._connecting:
            return self._fresh_producer() or await self._refresh()

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        asking, self._asking = self._asking, None
        if asking:
            asking.cancel()
        if producer:
            await stop_client(producer)

    async def _use_counts(self, client: AIOKafkaClient) -> None:
        await until_upgraded(client, self._settings)
        self._encode = wire.encode_compact

    def _fresh_producer(self) -> AIOKafkaProducer | None:
        return self._producer if time.monotonic() < self._stale_at else None

    def _is_held(self, name: str) -> bool:
        return self._layouts.get(name) != self._in_use.get(name)

    async def _refresh(self) -> AIOKafkaProducer:
        producer, asked = self._producer, time.monotonic()
        # A Kafka that was wiped may have given this producer's number to another, and drop what it sends.
        if producer and await topic_layouts(producer.client, self._names) != self._layouts:
            await self.close()
            producer = None
        producer = producer or await self._start()
        for name in filter(self._is_held, self._names):
            layout = self._layouts[name]
            if self._database and name in self._read_by_stages:
                in_use = await self._database.run_write(layouts.follow, name, layout)
                layout = layout._replace(partitions=min(in_use, layout.partitions))
            self._in_use[name] = layout
        self._stale_at = asked + FRESH_S
        return producer

    async def _start(self) -> AIOKafkaProducer:
        await ensure_topics(self._settings, self._options)
        producer = AIOKafkaProducer(
            **self._options,
            acks="all",
            enable_idempotence=True,
            max_batch_size=PART_BYTES,
            request_timeout_ms=2000 * SEND_TIMEOUT_S,
        )
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                await producer.start()
                self._layouts = await self._agreed_layouts(producer)
        except BaseException:
            await stop_client(producer)
            raise
        self._producer, self._stale_at = producer, 0.0
        return producer

    async def _agreed_layouts(self, producer: AIOKafkaProducer) -> dict[str, TopicLayout]:
        """Brokers learn of a change one after another, and the producer must know each partition too."""
        while True:
            found = await topic_layouts(producer.client, self._names)
            known = {name: len(await producer.partitions_for(name)) for name in found}
            if len(found) == len(self._names) and all(
                known[name] == found[name].partitions for name in found
            ):
                return found
            await asyncio.sleep(HOLD_POLL_S)
            await producer.client.force_metadata_update()
