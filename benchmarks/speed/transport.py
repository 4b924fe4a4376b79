"""Transport alone, with 100 kB windows: our publisher and runner beside Kafka's own performance tools.

    python -m benchmarks.speed.transport [--windows 20000]

Ours includes encoding, decoding and checkpoints, which Kafka's tools do not have.
"""

import argparse
import asyncio
import re
import subprocess
import tempfile
import time
from collections.abc import Callable

import numpy as np
import uvloop
from msgspec.structs import replace

from benchmarks.speed import plant
from benchmarks.speed.side_by_side import Row
from scripts.installation import KAFKA_JARS
from scripts.stack import temporary_stack
from stethos_common import topics
from stethos_common.stages import Node, Stage
from stethos_common.windows import Window
from stethos_runtime.kafka.runner import KafkaRunner
from stethos_runtime.platform import Platform
from stethos_runtime.workers import Worker
from tests.servers import new_settings

WINDOW_BYTES = 100_000


def tool(name: str, *arguments: object) -> str:
    command = ["java", "-cp", f"{KAFKA_JARS}/*", f"org.apache.kafka.tools.{name}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip().splitlines()[-1]


def kafka_tools(env: dict[str, str], count: int) -> tuple[float, float]:
    servers, topic = env["STETHOS_KAFKA_SERVERS"], f"{env['STETHOS_TOPIC_PREFIX']}.{topics.WINDOWS}"
    plant.publish(env, topics.WINDOWS, [])
    # From a file, since drawing random bytes for each record would be what the tool spends its time on.
    with tempfile.NamedTemporaryFile("w") as payload:
        payload.write("x" * WINDOW_BYTES)
        payload.flush()
        produced = tool(
            "ProducerPerformance",
            *("--topic", topic, "--num-records", count, "--payload-file", payload.name, "--throughput", -1),
            *(
                "--producer-props",
                f"bootstrap.servers={servers}",
                "acks=all",
                "batch.size=950000",
                "linger.ms=5",
            ),
        )
    consumed = tool(
        "ConsumerPerformance",
        "--bootstrap-server",
        servers,
        "--topic",
        topic,
        "--messages",
        count,
        "--fetch-size",
        4 * 2**20,
    )
    return float(re.findall(r"([\d.]+) records/sec", produced)[0]), float(consumed.split(",")[-1])


def ours(env: dict[str, str], count: int) -> tuple[float, float]:
    small = np.zeros((3, WINDOW_BYTES // 12), np.float32)
    windows = [replace(plant.window(1, 0), asset=f"motor-{n % 60}", samples=small) for n in range(count)]
    plant.publish(env, topics.WINDOWS, [])
    started = time.perf_counter()
    plant.publish(env, topics.WINDOWS, windows)
    sent_per_s, arrivals = count / (time.perf_counter() - started), []

    async def consume() -> None:
        stage = Stage(
            accepts=Window,
            step=lambda window, state: arrivals.append(time.perf_counter()) or (),
            stateful=False,
        )
        worker = Worker(Node("transport", "transport", "", topics.WINDOWS), stage)
        running = asyncio.create_task(
            KafkaRunner(worker, Platform(plant.settings_of(env), plant.declare(env, 0))).run()
        )
        while len(arrivals) < count and not running.done():
            await asyncio.sleep(0.05)
        running.cancel()
        await asyncio.wait([running])

    uvloop.run(consume())
    return sent_per_s, count / (arrivals[-1] - arrivals[0])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--windows", type=int, default=20_000)
    count = parser.parse_args().windows

    def rates(contender: Callable) -> tuple[float, float]:
        with new_settings(stack) as env:
            return contender(env, count)

    with temporary_stack("kafka", "timescaledb") as stack:
        mine, theirs = rates(ours), rates(kafka_tools)
    for side, work in enumerate(("Producing", "Consuming")):
        print(Row(f"{work} 100 kB windows", mine[side], "Kafka's tool", theirs[side], 0.5))


if __name__ == "__main__":
    main()
