"""The things that go wrong in a plant, each done for real to a running deployment."""

import asyncio
import functools
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from aiokafka.admin import AIOKafkaAdminClient, NewPartitions

from scripts.servers import THREE_BROKERS
from scripts.stack import PATIENCE_S, wait_until
from stethos.pipeline.topology import READERS
from tests.processes import SERVICES, Process
from tests.survival.boundaries import BOUNDARIES

SESSION_TIMEOUT_S = 3
WORKERS = ("ingest", "features", "inference", "reasoning", "recorder")


class Fault(NamedTuple):
    target: str
    """Faults with different targets may be done at the same time."""
    description: str
    deed: Callable[[], None]


def fault(target, deed, victim, *arguments, **options):
    description = " ".join(map(str, (deed.__name__, *arguments, *options.values())))
    return Fault(target, description, functools.partial(deed, victim, *arguments, **options))


def make_crashable(deployment, folder):
    for name, process in deployment.processes.items():
        process.command = (sys.executable, "-m", "tests.survival.crashing")
        process.env = process.env | {"CRASH_FILE": str(folder / f"{name}.crash")}
    return deployment


def kill(deployment, service):
    deployment.process(service).restart()


def kill_at(deployment, service, boundary):
    """Whichever replica reaches it first."""
    first = deployment.process(service)
    replicas = [each for each in deployment.processes.values() if each.arguments == first.arguments]

    def dead():
        return [replica for replica in replicas if replica.popen.poll() is not None]

    Path(first.env["CRASH_FILE"]).write_text(boundary)
    wait_until(dead, f"{service} to reach {boundary!r}")
    dead()[0].restart()


def _second_worker(deployment, service):
    first = deployment.process(service)
    return Process(first.arguments, deployment.env, first.log.with_suffix(".second.log")).start()


def add_and_remove_worker(deployment, service):
    second = _second_worker(deployment, service)
    try:
        second.wait_ready()
        time.sleep(1.5)
        second.popen.terminate()
        second.popen.wait(PATIENCE_S)
    finally:
        second.kill()


def freeze_past_rebalance(deployment, service):
    """The frozen worker wakes with partitions that another has owned, and changed, in the meantime."""
    frozen, second = deployment.process(service), _second_worker(deployment, service)
    try:
        second.wait_ready()
        time.sleep(1)
        frozen.popen.send_signal(signal.SIGSTOP)
        time.sleep(2 * SESSION_TIMEOUT_S)
        frozen.popen.send_signal(signal.SIGCONT)
        time.sleep(1.5)
    finally:
        second.kill()


def restart_server(stack, server, *, abruptly):
    (stack.kill if abruptly else stack.stop)(server)
    time.sleep(1)
    stack.start(server)


def with_admin(stack, work):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=stack.env("kafka-1")["STETHOS_KAFKA_SERVERS"])
        try:
            await admin.start()
            return await work(admin)
        finally:
            await admin.close()

    return asyncio.run(run())


def partitions(stack):
    return {
        each["topic"]: each["partitions"] for each in with_admin(stack, AIOKafkaAdminClient.describe_topics)
    }


def bring_back(stack):
    """Until every copy is in sync, as an operator waits before the next broker."""
    stack.start(*THREE_BROKERS)

    def is_in_sync():
        return all(len(each["isr"]) == 3 for topic in partitions(stack).values() for each in topic)

    wait_until(is_in_sync, "every copy to be in sync")


def kill_leader(stack, topic):
    """The broker that leads most of the topic. It cannot register again until others have taken over."""
    bring_back(stack)
    leaders = [each["leader"] for each in partitions(stack)[f"stethos.{topic}"]]
    leader = max(leaders, key=leaders.count)
    stack.kill(f"kafka-{leader}")
    bring_back(stack)


def rolling_restart(stack, *brokers):
    for broker in brokers:
        bring_back(stack)
        stack.stop(broker)
    bring_back(stack)


def add_partitions(stack):
    found = partitions(stack)
    more = {name: NewPartitions(len(found[name]) + 1) for name in map("stethos.{}".format, READERS.values())}
    with_admin(stack, lambda admin: admin.create_partitions(more))


def cluster_faults(deployment, stack, *, is_long_run):
    """By kind, every fault that can be done. A broker's start is dear, so the short run rolls only one."""
    rolled = list(THREE_BROKERS)[: 3 if is_long_run else 1]
    kinds = {
        "leader": [
            fault("kafka", kill_leader, stack, topic) for topic in ("windows", "features", "assessments")
        ],
        "freeze": [fault(service, freeze_past_rebalance, deployment, service) for service in WORKERS],
        "kill": [fault(service, kill, deployment, service) for service in SERVICES],
        "scale": [fault(service, add_and_remove_worker, deployment, service) for service in WORKERS],
        "partitions": [fault("kafka", add_partitions, stack)],
        "roll": [fault("kafka", rolling_restart, stack, *rolled)],
    }
    for service in WORKERS:
        kinds[service] = [fault(service, kill_at, deployment, service, each) for each in BOUNDARIES[service]]
    for server in ("timescaledb", "redis"):
        kinds[server] = [
            fault(server, restart_server, stack, server, abruptly=abruptly) for abruptly in (True, False)
        ]
    return kinds
