"""Fetches the windows that reasoning asked to keep, while Kafka still has them."""

import asyncio
import logging

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from stethos_common import topics, wire
from stethos_common.errors import BadInput
from stethos_common.evidence import Keep
from stethos_common.windows import Origin, Window
from stethos_runtime import metrics
from stethos_runtime.kafka.clients import client_options, stop_client
from stethos_runtime.kafka.parts import Assembler
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.notices import EVENTS, wait_or_poll
from stethos_runtime.platform import Platform
from stethos_store import waveforms

log = logging.getLogger(__name__)

POLL_S = 1.0
FETCH_TIMEOUT_S = 20
# Small, so that an alarm's evidence does not wait behind a whole fleet's hourly samples.
BATCH = 10
# Kafka sends the batch at the offset whatever its size. Those after it are seldom wanted.
FETCH_BYTES = 2**16


async def fetch_evidence(platform: Platform) -> None:
    database, topic = platform.database, topic_name(platform.settings, topics.WINDOWS)
    consumer = AIOKafkaConsumer(
        **client_options(platform.settings),
        auto_offset_reset="none",
        fetch_max_wait_ms=10,
        max_partition_fetch_bytes=FETCH_BYTES,
    )
    wake = asyncio.Event()
    try:
        await consumer.start()
        with platform.notices.listening(EVENTS, lambda _: wake.set()):
            while True:
                keeps = await database.run_read(waveforms.pending, BATCH)
                for keep in keeps:
                    await database.run_write(waveforms.fulfil, keep, await _window_of(keep, consumer, topic))
                if not keeps:
                    await wait_or_poll(wake, POLL_S)
    finally:
        await stop_client(consumer)


async def _window_of(keep: Keep, consumer: AIOKafkaConsumer, topic: str) -> Window | None:
    window = await _read(consumer, topic, keep.origin) if keep.origin else None
    # The topic may have been made anew, with another window at that offset.
    if (
        window
        and (window.asset, window.sensor) == (keep.asset, keep.sensor)
        and 0 <= keep.time_us - window.start_us < waveforms.SHARED_TIME_US
    ):
        return window
    log.warning("Kafka no longer has a window of %s/%s", keep.asset, keep.sensor)
    metrics.EVIDENCE_LOST.inc()
    return None


async def _read(consumer: AIOKafkaConsumer, topic: str, origin: Origin) -> Window | None:
    partition, assembler = TopicPartition(topic, origin.partition), Assembler()
    if partition in consumer.assignment():
        consumer.resume(partition)
    else:
        consumer.assign([partition])
    consumer.seek(partition, origin.offset)
    try:
        async with asyncio.timeout(FETCH_TIMEOUT_S):
            while True:
                # A fetch that is not taken whole stays in a reference cycle until the collector runs.
                fetched = await consumer.getmany(timeout_ms=1000 * FETCH_TIMEOUT_S)
                for record in fetched.get(partition, ()):
                    whole = assembler.add(record)
                    if whole and whole.offset == origin.offset:
                        return wire.decode(whole.value, Window)
                    if assembler.resume_offset(record.offset + 1) > origin.offset:
                        return None
    except (OffsetOutOfRangeError, BadInput):
        return None
    finally:
        consumer.pause(partition)
