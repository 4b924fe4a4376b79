"""Whether a Kafka will carry Stethos. Nothing here creates a topic or writes a message."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import (
    ClusterAuthorizationFailedError,
    GroupAuthorizationFailedError,
    KafkaError,
    TopicAuthorizationFailedError,
)
from aiokafka.protocol.transaction import InitProducerIdRequest

from stethos.operations.checks import DoctorCheck, failed, fix_for, ok, warning
from stethos.operations.kafka_reader import TIMEOUT_S, reader
from stethos.pipeline.topology import READERS
from stethos_common.clock import DAY_US, now_us, to_iso
from stethos_common.errors import BadInput, Unavailable
from stethos_common.topics import SAMPLES
from stethos_runtime.kafka.backlog import USABLE_SHARE
from stethos_runtime.kafka.clients import client_options, plain_client
from stethos_runtime.kafka.layouts import topic_layouts
from stethos_runtime.kafka.parts import PART_BYTES
from stethos_runtime.kafka.topics import (
    NO_LIMIT,
    REPLICAS,
    fewest_brokers,
    group_name,
    required_topics,
    topic_configs,
    topic_name,
)
from stethos_runtime.kafka.upkeep import safer_config
from stethos_runtime.settings import Settings
from stethos_store import layouts
from stethos_store.database import Database
from stethos_store.revisions import stored_revision

ASK = "give the output of `stethos topics` to whoever runs Kafka"
# A part, with its key, headers and batch overhead.
RECORD_BYTES = PART_BYTES + 1000
# Long enough for whoever comes back from a weekend.
REMADE_SHOWN_US = 7 * DAY_US
_FIXES = {
    "certificate verify": "set STETHOS_KAFKA_CA_FILE to the CA of the broker's certificate",
    "authentication": "check STETHOS_KAFKA_USERNAME and STETHOS_KAFKA_PASSWORD",
    "mechanism": "set STETHOS_KAFKA_SASL_MECHANISM to one that the broker has",
}
_OTHERWISE = "check STETHOS_KAFKA_SERVERS, STETHOS_KAFKA_SECURITY_PROTOCOL and the firewall"


async def check_kafka(settings: Settings) -> list[DoctorCheck]:
    checks: list[DoctorCheck] = []
    try:
        async with reader(settings) as consumer, asyncio.timeout(3 * TIMEOUT_S), AsyncExitStack() as stack:
            admin = AIOKafkaAdminClient(**client_options(settings))
            stack.push_async_callback(admin.close)
            await admin.start()
            checks.append(await _brokers(settings, admin))
            wanted = {topic.name for topic in required_topics(settings)}
            visible = {each["topic"]: each["partitions"] for each in await admin.describe_topics()}
            if missing := ", ".join(sorted(wanted - visible.keys())):
                fix = f"start a service, which creates them where it may; otherwise {ASK}"
                return [*checks, failed("topics", f"missing, or hidden from this user: {missing}", fix)]
            layout = {name: visible[name] for name in wanted}
            replicas = settings.replication_factor or min(REPLICAS, await fewest_brokers(settings, admin))
            problems = list(_layout_problems(layout, replicas))
            problems += await _config_problems(settings, admin, layout)
            problems += await _changes(settings, wanted)
            checks += problems or [ok("topics", f"all {len(wanted)} exist, and keep enough")]
            checks.append(await _rights(settings, consumer, admin, wanted))
    except BadInput as error:
        checks.append(failed("kafka", error, "correct that setting"))
    except Unavailable as error:
        checks.append(failed("kafka", error, fix_for(error, _FIXES, _OTHERWISE)))
    return checks


async def _brokers(settings: Settings, admin: AIOKafkaAdminClient) -> DoctorCheck:
    brokers = (await admin.describe_cluster())["brokers"]
    found = f"{len(brokers)} broker{'s' * (len(brokers) > 1)}, over {settings.kafka_security_protocol}"
    if settings.kafka_security_protocol == "SASL_PLAINTEXT":
        return warning("kafka", found, "use SASL_SSL, so that the password and the data are encrypted")
    return ok("kafka", found)


def _layout_problems(layout: dict[str, list[Any]], replicas: int) -> Iterator[DoctorCheck]:
    for name, partitions in sorted(layout.items()):
        if any(partition["leader"] < 0 for partition in partitions):
            yield failed("topics", f"a partition of {name} has no leader", "bring its brokers back")
        elif any(len(partition["isr"]) < len(partition["replicas"]) for partition in partitions):
            yield warning("topics", f"a replica of {name} is out of sync", "check the brokers")
        if (copies := min(len(partition["replicas"]) for partition in partitions)) < replicas:
            fix = "add replicas with kafka-reassign-partitions.sh, or set STETHOS_REPLICATION_FACTOR"
            yield warning("topics", f"{name} has {copies} of the {replicas} copies that it could have", fix)


async def _config_problems(
    settings: Settings, admin: AIOKafkaAdminClient, layout: dict[str, list[Any]]
) -> list[DoctorCheck]:
    configs = await topic_configs(admin, layout)
    if hidden := layout.keys() - configs.keys():
        return [warning("topics", f"this user may not read the settings of {min(hidden)}", ASK)]
    read_by_stages = {topic_name(settings, topic) for topic in (*READERS.values(), SAMPLES)}
    problems = []
    for name, config in configs.items():
        faults = list(_config_faults(config))
        if name in read_by_stages:
            faults += _retention_faults(settings, config)
        problems += [failed("topics", f"{name} {fault}", fix) for fault, fix in faults]
        if config["retention.ms"] == config["retention.bytes"] == NO_LIMIT:
            found = f"{name} has no limit by age or size, so it can fill Kafka's disk"
            problems.append(warning("topics", found, f"set retention.bytes={settings.partition_bytes}"))
        for key, value in safer_config(settings, name, config, len(layout[name][0]["replicas"])).items():
            found = f"{name} has {key}={config[key]}, so acknowledged messages can be lost in an outage"
            problems.append(warning("topics", found, f"set {key}={value}, as ingest does where it may"))
    return problems


async def _changes(settings: Settings, names: set[str]) -> list[DoctorCheck]:
    """How the topics differ from those that the stages have been reading."""
    async with plain_client(settings) as client:
        found = await topic_layouts(client, names)
    problems, resend = [], "send again what was acknowledged just before, since it may not have been read"
    for name, known in sorted((await asyncio.to_thread(_layouts_in_use, settings)).items()):
        if name not in found:
            continue
        if layouts.is_remade(known, found[name]):
            what = f"{name} was made anew, and the stages will read it from its start"
            problems.append(warning("topics", what, resend))
        elif known.partitions < found[name].partitions:
            what = f"{name} has new partitions, and takes nothing until the stages have read the old ones"
            problems.append(warning("topics", what, "keep every service running; this ends by itself"))
        elif known.remade_us and now_us() - known.remade_us < REMADE_SHOWN_US:
            what = f"{name} was made anew by {to_iso(known.remade_us)}, and is read from its start"
            problems.append(warning("topics", what, resend))
    return problems


def _layouts_in_use(settings: Settings) -> dict[str, layouts.LayoutInUse]:
    # The database has a check of its own.
    with (
        suppress(BadInput, Unavailable),
        closing(Database(settings.required("database_url"))) as database,
        database.read() as connection,
    ):
        return layouts.in_use(connection) if stored_revision(connection) else {}
    return {}


def _config_faults(config: dict[str, str]) -> Iterator[tuple[str, str]]:
    if int(config["max.message.bytes"]) < RECORD_BYTES:
        yield (
            f"takes only {config['max.message.bytes']} bytes a record",
            "raise its max.message.bytes to 1 MiB",
        )
    if "compact" in config["cleanup.policy"]:
        yield (
            "is compacted, which drops all but each asset's last message",
            "set its cleanup.policy to delete",
        )


def _retention_faults(settings: Settings, config: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Ingest refuses samples by its own settings, so Kafka must not delete sooner than they say."""
    kept_bytes, kept_s = int(config["retention.bytes"]), int(config["retention.ms"]) / 1000
    if 0 <= kept_bytes < settings.partition_bytes:
        yield (
            f"keeps only {kept_bytes} bytes a partition, so unread messages could be deleted",
            f"raise its retention.bytes, or set STETHOS_PARTITION_BYTES={kept_bytes}",
        )
    if kept_s >= 0 and kept_s * USABLE_SHARE < settings.max_lag_s:
        yield (
            f"keeps only {kept_s:g} s, so unread messages could be deleted",
            f"raise its retention.ms, or set STETHOS_MAX_LAG_S={kept_s * USABLE_SHARE:g}",
        )


async def _rights(
    settings: Settings, consumer: AIOKafkaConsumer, admin: AIOKafkaAdminClient, names: set[str]
) -> DoctorCheck:
    try:
        for stage in READERS:
            await admin.find_coordinator(group_name(settings, stage))
    except GroupAuthorizationFailedError:
        return failed("rights", f"this user may not join the groups {settings.topic_prefix}.*", ASK)
    except KafkaError as error:
        # A cluster that has never had a group has no coordinator yet, and says so only to those it allows.
        if not error.retriable:
            raise
    try:
        consumer.assign([TopicPartition(name, 0) for name in names])
        await consumer.seek_to_end()
        await consumer.getmany(timeout_ms=1000)
    except TopicAuthorizationFailedError as error:
        return failed("rights", f"this user may not read {error.args[0]}", ASK)
    if not await _may_write(settings):
        return failed("rights", "this user may not write to any topic", ASK)
    return ok("rights", "this user may read, write and join groups")


async def _may_write(settings: Settings) -> bool:
    """Kafka gives a producer's identifier only to a user who may write to some topic."""
    async with plain_client(settings) as client:
        reply = await client.send(client.get_random_node(), InitProducerIdRequest(None, 0))
    return reply.error_code != ClusterAuthorizationFailedError.errno
