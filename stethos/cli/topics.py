"""`stethos topics`: what to ask for on a Kafka that someone else runs."""

import asyncio
import contextlib
import shlex
from typing import Annotated, NamedTuple

import typer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from stethos.cli.options import JsonOption
from stethos.cli.output import print_result
from stethos_common.errors import BadInput
from stethos_runtime.kafka.clients import client_options
from stethos_runtime.kafka.parts import PART_BYTES
from stethos_runtime.kafka.topics import DAY_MS, NO_LIMIT, REPLICAS, fewest_brokers, required_topics
from stethos_runtime.settings import Settings

GIB = 2**30
ASK_TIMEOUT_S = 3


class Right(NamedTuple):
    resource: str
    prefix: str
    operations: tuple[str, ...]


def topics(
    script: Annotated[bool, typer.Option("--script", help="Print commands for Kafka's own tools.")] = False,
    as_json: JsonOption = False,
) -> None:
    settings = Settings.load()
    replicas = settings.replication_factor or (1 if asyncio.run(_has_one_broker(settings)) else REPLICAS)
    text = _as_script(settings, replicas) if script else _as_text(settings, replicas)
    print_result(_as_json(settings, replicas), text, as_json)


async def _has_one_broker(settings: Settings) -> bool:
    """False unless Kafka is named, answers and shows it: too many copies are refused, too few are not."""
    with contextlib.suppress(BadInput, KafkaError, TimeoutError, ValueError):
        async with asyncio.timeout(ASK_TIMEOUT_S), contextlib.AsyncExitStack() as stack:
            admin = AIOKafkaAdminClient(**client_options(settings))
            stack.push_async_callback(admin.close)
            await admin.start()
            return await fewest_brokers(settings, admin) == 1
    return False


def _rights(settings: Settings) -> list[Right]:
    """DescribeConfigs is for checking the topics' settings."""
    prefix = f"{settings.topic_prefix}."
    return [Right("topic", prefix, ("Read", "Write", "DescribeConfigs")), Right("group", prefix, ("Read",))]


def _as_json(settings: Settings, replicas: int) -> dict[str, object]:
    return {
        "topics": [topic._asdict() | {"replicas": replicas} for topic in required_topics(settings, replicas)],
        "rights": [right._asdict() for right in _rights(settings)],
    }


def _as_text(settings: Settings, replicas: int) -> str:
    topics = required_topics(settings, replicas)
    width = max(len(topic.name) for topic in topics)
    partition_gib = settings.partition_bytes / GIB
    shared = [f"{key}={value}" for key, value in topics[0].config.items() if not key.startswith("retention.")]
    total_gib = partition_gib * sum(topic.partitions for topic in topics)
    lines = [f"{'Topic':{width}}  Partitions  Days kept  GiB a partition"]
    for name, partitions, config in topics:
        kept_ms = config["retention.ms"]
        days = "no limit" if kept_ms == NO_LIMIT else f"{int(kept_ms) / DAY_MS:g}"
        lines.append(f"{name:{width}}  {partitions:10}  {days:>9}  {partition_gib:15.3g}")
    lines += [
        "",
        f"Every topic: replication factor {replicas}, {', '.join(shared)}. None may be compacted.",
        "No limit is retention.ms=-1: by age, Kafka would delete what a stage that is down has not read.",
        f"Disk: about {total_gib:.4g} GiB at most, times the replication factor.",
        f"Records: at most {PART_BYTES:,} bytes of value, so Kafka's default limit of 1 MiB is enough.",
        "",
        "Rights:",
    ]
    lines += [
        f"  {', '.join(allowed)} on every {kind} {prefix}*" for kind, prefix, allowed in _rights(settings)
    ]
    return "\n".join(lines)


def _as_script(settings: Settings, replicas: int) -> str:
    """Commands for Kafka's own tools. The script's arguments go to each: --bootstrap-server and the like."""
    commands = []
    for name, partitions, config in required_topics(settings, replicas):
        options = [word for key, value in config.items() for word in ("--config", f"{key}={value}")]
        create = ["--create", "--if-not-exists", "--topic", name, "--partitions", str(partitions)]
        commands.append(["kafka-topics.sh", *create, "--replication-factor", str(replicas), *options])
    for resource, prefix, operations in _rights(settings):
        options = [word for operation in operations for word in ("--operation", operation)]
        allow = ["--add", "--allow-principal", f"User:{settings.kafka_username or 'stethos'}"]
        pattern = [f"--{resource}", prefix, "--resource-pattern-type", "prefixed"]
        commands.append(["kafka-acls.sh", *allow, *options, *pattern])
    note = "# For another number of copies, set STETHOS_REPLICATION_FACTOR and print this again."
    return "\n".join(["#!/bin/sh", note, "set -e", *(f'{shlex.join(command)} "$@"' for command in commands)])
