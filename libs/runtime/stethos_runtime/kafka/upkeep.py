"""Keeps the topics safe while Stethos runs, and deletes the old messages that every stage has read.

A shared Kafka may allow neither. Then `doctor` names the setting, and partitions grow to their cap.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.errors import KafkaError, for_code

from stethos_runtime.kafka.clients import Publisher, client_options, stop_client
from stethos_runtime.kafka.requests import SetTopicConfig
from stethos_runtime.kafka.topics import (
    DAY_MS,
    KEPT_UNTIL_READ,
    NO_LIMIT,
    fewest_in_sync,
    group_name,
    required_topics,
    topic_configs,
    topic_name,
)
from stethos_runtime.settings import Settings

log = logging.getLogger(__name__)

MEND_EVERY_S = 10
TRIM_EVERY_S = 3600
# A restored backup recovers from what was read since, and the recorder fetches evidence from it.
READ_KEPT_MS = DAY_MS


class TopicUpkeep:
    def __init__(self, readers: Mapping[str, str], settings: Settings, publisher: Publisher) -> None:
        """`readers` has the topic that each consumer group reads."""
        self._readers, self._settings, self._publisher = readers, settings, publisher
        self._refused: set[str] = set()
        self._trim_due = time.monotonic() + TRIM_EVERY_S

    async def run(self, is_a_stage_behind: Callable[[], bool]) -> None:
        await self._publisher.connect()
        admin = AIOKafkaAdminClient(**client_options(self._settings))
        try:
            await admin.start()
            while True:
                await self.mend(admin)
                # Its alarms are still to come, and their evidence is in windows that were read long ago.
                if is_a_stage_behind():
                    self._trim_due = time.monotonic() + TRIM_EVERY_S
                elif time.monotonic() >= self._trim_due:
                    self._trim_due = time.monotonic() + TRIM_EVERY_S
                    await self.trim(admin, round(time.time() * 1000) - READ_KEPT_MS)
                await asyncio.sleep(MEND_EVERY_S)
        finally:
            await admin.close()

    async def mend(self, admin: AIOKafkaAdminClient) -> None:
        """Changes the settings that lose acknowledged messages, which earlier releases left on topics."""
        names = {topic.name for topic in required_topics(self._settings)} - self._refused
        partitions = {each["topic"]: each["partitions"] for each in await admin.describe_topics()}
        for name, config in (await topic_configs(admin, names & partitions.keys())).items():
            if changes := safer_config(self._settings, name, config, len(partitions[name][0]["replicas"])):
                # With neither limit, the topic could fill the broker's disk.
                if "retention.ms" in changes and config.get("retention.bytes") == NO_LIMIT:
                    changes["retention.bytes"] = str(self._settings.partition_bytes)
                client = (await self._publisher.connect()).client
                reply = await client.send(client.get_random_node(), SetTopicConfig(name, changes))
                code, reason, *_ = reply.resources[0]
                if code:
                    log.error(
                        "Kafka refused %s for %s (%s): %s", changes, name, for_code(code).__name__, reason
                    )
                    self._refused.add(name)
                else:
                    log.warning("set %s on %s, so that no acknowledged message is lost", changes, name)

    async def trim(self, admin: AIOKafkaAdminClient, before_ms: int) -> None:
        """A group's offsets in Kafka never pass its saved ones, and are forgotten with their topic."""
        committed = {
            group: await admin.list_consumer_group_offsets(group_name(self._settings, group))
            for group in self._readers
        }
        read: dict[TopicPartition, int] = {}
        for partition in {partition for offsets in committed.values() for partition in offsets}:
            reached = [
                committed[group][partition].offset if partition in committed[group] else 0
                for group, topic in self._readers.items()
                if topic_name(self._settings, topic) == partition.topic
            ]
            if min(reached, default=0) > 0:
                read[partition] = min(reached)
        if not read:
            return
        consumer = AIOKafkaConsumer(**client_options(self._settings))
        try:
            await consumer.start()
            recent = await consumer.offsets_for_times(dict.fromkeys(read, before_ms))
            for partition, first in recent.items():
                read[partition] = min(read[partition], first.offset) if first else read[partition]
            await admin.delete_records({each: RecordsToDelete(offset) for each, offset in read.items()})
        except KafkaError as error:
            log.info("messages that were read stay until their partition is full: %r", error)
        finally:
            await stop_client(consumer)


def safer_config(settings: Settings, name: str, config: Mapping[str, str], replicas: int) -> dict[str, str]:
    """What must change in a topic's settings so that Kafka loses no acknowledged message."""
    changes = {}
    is_read = name in {topic_name(settings, topic) for topic in KEPT_UNTIL_READ}
    if is_read and config.get("retention.ms", NO_LIMIT) != NO_LIMIT:
        changes["retention.ms"] = NO_LIMIT
    if int(config.get("min.insync.replicas", replicas)) < fewest_in_sync(replicas):
        changes["min.insync.replicas"] = str(fewest_in_sync(replicas))
    return changes
