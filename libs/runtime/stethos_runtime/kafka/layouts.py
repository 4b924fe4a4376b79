"""Each topic's id and partitions, as Kafka has them now."""

import asyncio
import contextlib
import functools
import random
from collections.abc import Collection

from aiokafka.client import AIOKafkaClient
from aiokafka.errors import KafkaError
from aiokafka.partitioner import DefaultPartitioner

from stethos_common.errors import Unavailable
from stethos_runtime.kafka.requests import DescribeTopics
from stethos_store.layouts import TopicLayout

# Nothing is sent or handled on a layout older than this.
FRESH_S = 1.0
# By then every sender has seen added partitions and holds back, and what was on its way has arrived.
SENDERS_SETTLE_S = 5 * FRESH_S
BROKER_TIMEOUT_S = 3


async def topic_layouts(client: AIOKafkaClient, names: Collection[str]) -> dict[str, TopicLayout]:
    """Of those of the topics that exist, from any broker that answers."""
    brokers = [broker.nodeId for broker in client.cluster.brokers()]
    for broker in random.sample(brokers, len(brokers)):
        with contextlib.suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(BROKER_TIMEOUT_S):
                reply = await client.send(broker, DescribeTopics(names))
            return {
                topic["topic"]: TopicLayout(
                    _id(topic.get("id_high", 0), topic.get("id_low", 0)), len(topic["partitions"])
                )
                for topic in reply.to_object()["topics"]
                if topic["partitions"]
            }
    raise Unavailable("no Kafka broker answers")


def _id(*halves: int) -> str:
    return b"".join(half.to_bytes(8, signed=True) for half in halves).hex() if any(halves) else ""


@functools.lru_cache(maxsize=100_000)
def partition_of(key: str, partition_count: int) -> int:
    partitions = list(range(partition_count))
    return DefaultPartitioner()(key.encode(), partitions, partitions)
