"""The topics, and creating them where Kafka allows it."""

from collections.abc import Collection
from typing import Any, NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.conn import collect_hosts
from aiokafka.errors import InvalidReplicationFactorError, TopicAlreadyExistsError, for_code

from stethos_common.errors import Unavailable
from stethos_common.topics import ASSESSMENTS, BLOCKS, DEAD_LETTERS, FAULTS, FEATURES, SAMPLES, WINDOWS
from stethos_runtime.settings import Settings

DAY_MS = 24 * 3600 * 1000
NO_LIMIT = "-1"
# Kafka deletes by age whether or not a message was read, so these have no age limit. See upkeep.py.
KEPT_UNTIL_READ = (SAMPLES, BLOCKS, WINDOWS, FEATURES, ASSESSMENTS)
_RETENTION_MS = dict.fromkeys(KEPT_UNTIL_READ, NO_LIMIT) | {
    FAULTS: str(30 * DAY_MS),
    DEAD_LETTERS: str(14 * DAY_MS),
}
# One broker can be down, and what is acknowledged meanwhile still has two copies.
REPLICAS, REPLICAS_IN_SYNC = 3, 2


class Topic(NamedTuple):
    name: str
    partitions: int
    config: dict[str, str]


def topic_name(settings: Settings, topic: str) -> str:
    return f"{settings.topic_prefix}.{topic}"


def group_name(settings: Settings, stage: str) -> str:
    return f"{settings.topic_prefix}.{stage}"


def fewest_in_sync(replicas: int) -> int:
    """With fewer than three copies, asking for two would stop the plant whenever a broker restarts."""
    return REPLICAS_IN_SYNC if replicas >= REPLICAS else 1


def required_topics(settings: Settings, replicas: int = REPLICAS) -> list[Topic]:
    return [
        Topic(
            topic_name(settings, topic),
            1 if topic == DEAD_LETTERS else settings.partitions,
            {
                "retention.ms": retention_ms,
                "retention.bytes": str(settings.partition_bytes),
                # Kafka deletes whole segments, so they must be small beside the cap.
                "segment.bytes": str(min(max(settings.partition_bytes // 16, 2**20), 2**30)),
                "message.timestamp.type": "LogAppendTime",
                "min.insync.replicas": str(fewest_in_sync(replicas)),
            },
        )
        for topic, retention_ms in _RETENTION_MS.items()
    ]


async def topic_configs(admin: AIOKafkaAdminClient, names: Collection[str]) -> dict[str, dict[str, str]]:
    """Of those of the topics whose settings this user may read."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in sorted(names)]
    return await _configs(admin, resources)


async def _configs(admin: AIOKafkaAdminClient, resources: list[ConfigResource]) -> dict[str, dict[str, str]]:
    return {
        name: {entry[0]: entry[1] for entry in entries}
        for reply in await admin.describe_configs(resources)
        for code, _, _, name, entries in reply.resources
        if not code
    }


async def fewest_brokers(settings: Settings, admin: AIOKafkaAdminClient) -> int:
    """How many brokers the cluster has at least. Kafka itself lists only those that are up."""
    up = (await admin.describe_cluster())["brokers"]
    # Consumer groups cannot start before there are this many.
    setting = "offsets.topic.replication.factor"
    broker = ConfigResource(ConfigResourceType.BROKER, str(up[0]["node_id"]), {setting: None})
    for_groups = [int(config.get(setting) or 1) for config in (await _configs(admin, [broker])).values()]
    return max(len(up), len(set(collect_hosts(settings.required("kafka_servers")))), *for_groups)


async def ensure_topics(settings: Settings, options: dict[str, Any]) -> None:
    """Asks only for the missing ones, so that no right to create topics is needed once they exist."""
    admin = AIOKafkaAdminClient(**options)
    try:
        await admin.start()
        existing = set(await admin.list_topics())
        if any(topic.name not in existing for topic in required_topics(settings)):
            await _create(settings, admin, existing)
    finally:
        await admin.close()


async def _create(settings: Settings, admin: AIOKafkaAdminClient, existing: set[str]) -> None:
    """Kafka puts copies on a broker that is down too, so the most copies are asked for first."""
    fewest = settings.replication_factor or min(REPLICAS, await fewest_brokers(settings, admin))
    for replicas in range(settings.replication_factor or REPLICAS, fewest - 1, -1):
        reply = await admin.create_topics(
            [
                NewTopic(topic.name, topic.partitions, replicas, topic_configs=topic.config)
                for topic in required_topics(settings, replicas)
                if topic.name not in existing
            ]
        )
        refusals = [each for each in reply.topic_errors if each[1] not in (0, TopicAlreadyExistsError.errno)]
        if not refusals:
            return
        name, code, reason = refusals[0]
        if code != InvalidReplicationFactorError.errno:
            raise _refused(name, code, reason, "`stethos topics` prints what to ask its administrator for")
    raise _refused(name, code, reason, "start the other brokers, or lower STETHOS_REPLICATION_FACTOR")


def _refused(name: str, code: int, reason: str | None, fix: str) -> Unavailable:
    return Unavailable(f"Kafka refused to create {name} ({for_code(code).__name__}: {reason}): {fix}")
