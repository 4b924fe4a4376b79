"""The `samples` topic, for senders that produce straight to Kafka."""

import asyncio
import contextlib
from functools import partial
from typing import ClassVar

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.client import AIOKafkaClient
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from stethos_common.errors import Unavailable
from stethos_common.topics import SAMPLES
from stethos_ingest.sources.intake import Intake, Received
from stethos_ingest.sources.native_format import decode_native
from stethos_ingest.sources.source import LiveSource
from stethos_runtime.kafka.clients import (
    FETCH_BYTES,
    client_options,
    group_consumer,
    plain_client,
    stop_client,
)
from stethos_runtime.kafka.layouts import topic_layouts
from stethos_runtime.kafka.topics import ensure_topics, topic_name
from stethos_runtime.settings import Settings

POLL_MS = 5000
MAX_BATCH_RECORDS = 1000
ANSWER_TIMEOUT_S = 15


class KafkaSource(LiveSource):
    IS_EXCLUSIVE: ClassVar = False

    @property
    def address(self) -> str:
        return f"topic {SAMPLES}"

    def check(self, settings: Settings) -> None:
        client_options(settings)

    async def run(self, intake: Intake) -> None:
        settings = intake.platform.settings
        options, topic = client_options(settings), topic_name(settings, SAMPLES)
        consumer = group_consumer(
            settings, SAMPLES, isolation_level="read_committed", max_partition_fetch_bytes=FETCH_BYTES
        )
        consumer.subscribe([topic])
        try:
            await ensure_topics(settings, options)
            async with plain_client(settings) as client:
                first_id = await _topic_id(client, topic)
                await consumer.start()
                intake.link.set_state("connected")
                while True:
                    offsets = await _take_batch(consumer, intake, topic)
                    # Also with no batch: the consumer would wait in silence for a broker that has gone.
                    if await _topic_id(client, topic) != first_id:
                        raise Unavailable(f"{topic} was made anew, and will be read from its start")
                    await _commit(consumer, offsets)
        except (KafkaError, TimeoutError) as error:
            raise Unavailable(f"cannot read {topic}: {error!r}") from None
        finally:
            await stop_client(consumer)


async def _topic_id(client: AIOKafkaClient, topic: str) -> str:
    if layout := (await topic_layouts(client, [topic])).get(topic):
        return layout.id
    raise Unavailable(f"Kafka has no topic {topic}")


async def _take_batch(consumer: AIOKafkaConsumer, intake: Intake, topic: str) -> dict[TopicPartition, int]:
    """Gives the offsets after it."""
    fetched = await consumer.getmany(timeout_ms=POLL_MS, max_records=MAX_BATCH_RECORDS)
    if not fetched:
        return {}
    await intake.take(
        Received(
            f"{topic}/{record.partition}/{record.offset}",
            record.value,
            partial(decode_native, record.value),
        )
        for records in fetched.values()
        for record in records
        if record.value
    )
    return {partition: records[-1].offset + 1 for partition, records in fetched.items()}


async def _commit(consumer: AIOKafkaConsumer, offsets: dict[TopicPartition, int]) -> None:
    # After a rebalance the new owner reads these again, which changes nothing.
    with contextlib.suppress(CommitFailedError, IllegalStateError):
        if offsets:
            await asyncio.wait_for(consumer.commit(offsets), ANSWER_TIMEOUT_S)
