"""Kafka in, features, inference, Kafka out: our services beside Quix Streams and the first release.

    python -m benchmarks.speed.streaming [--windows 4200] [--rounds 3]

Each contender gets two analysing processes for the two cores, and a full topic. The clock and the CPU count
run from a tenth of the outputs to eight tenths, which leaves out start-up and the end, when one process has
run out of work. The contenders take turns, and the median of the rounds counts.
"""

import argparse
import asyncio
import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks.speed import plant
from benchmarks.speed.commands import THIS_TREE
from benchmarks.speed.side_by_side import Row, in_turns
from scripts.first_release import Program, first_release
from scripts.stack import Stack, temporary_stack
from stethos_common import topics
from stethos_runtime.kafka.topics import topic_name
from tests.processes import Process
from tests.servers import new_settings

# They fall almost evenly on two processes, however each contender shares out the partitions.
SENSORS = 120
# Quix Streams pins libraries that Stethos uses at other versions, so it lives beside the environment.
PEERS = Path(sys.prefix) / "peers"
QUIX = "quixstreams==3.28.1"
# Two replicas fill the cores, so neither needs workers.
ALONE = {"STETHOS_FEATURE_WORKERS": "1"}


class Pace(NamedTuple):
    per_second: float
    cpu_ms: float
    """Of the workers, for one window."""


async def pace(env: dict[str, str], count: int, pids: Sequence[int]) -> Pace:
    settings = plant.settings_of(env)
    name = topic_name(settings, topics.ASSESSMENTS)
    partitions, marks = [TopicPartition(name, number) for number in range(settings.partitions)], []
    async with asyncio.timeout(900), AIOKafkaConsumer(bootstrap_servers=settings.kafka_servers) as consumer:
        for share in (0.1, 0.8):
            while (done := sum((await consumer.end_offsets(partitions)).values())) < share * count:
                await asyncio.sleep(0.1)
            marks.append((done, time.monotonic(), sum(map(plant.cpu_s, pids))))
    windows, seconds, cpu_s = (last - first for first, last in zip(*marks, strict=True))
    return Pace(windows / seconds, 1000 * cpu_s / windows)


@contextlib.contextmanager
def services(
    env: dict[str, str], folder: Path, names: Sequence[str], program: Program = THIS_TREE
) -> Iterator[list[int]]:
    workers = [
        Process(["service", name], env | program.env, folder / f"{name}.log", program.command).start()
        for name in names
    ]
    try:
        yield [worker.popen.pid for worker in workers]
    finally:
        for worker in workers:
            worker.kill()


def quix(analysis: str) -> Callable:
    @contextlib.contextmanager
    def workers(env: dict[str, str], folder: Path) -> Iterator[list[int]]:
        if not (PEERS / "quixstreams").exists():
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
            subprocess.run([*pip, "--target", PEERS, QUIX], check=True)
        command = [sys.executable, Path(__file__).parent / "peers" / "quix_app.py", analysis]
        command += [env["STETHOS_KAFKA_SERVERS"], env["STETHOS_TOPIC_PREFIX"]]
        path = os.pathsep.join([str(PEERS), os.environ.get("PYTHONPATH", "")])
        peer_env = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
        started = [subprocess.Popen([*command, folder / str(number)], env=peer_env) for number in range(2)]
        try:
            yield [process.pid for process in started]
        finally:
            for process in started:
                process.kill()
                process.wait()

    return workers


def measure(stack: Stack, workers: Callable, count: int) -> Pace:
    """The workers set the database up themselves, each in its own release's format."""
    with new_settings(stack) as env, tempfile.TemporaryDirectory() as folder:
        plant.publish(env, topics.WINDOWS, [plant.window(n % SENSORS, n // SENSORS) for n in range(count)])
        with workers(env, Path(folder)) as pids:
            return asyncio.run(pace(env, count, pids))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--windows", type=int, default=4200)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    two = functools.partial(services, names=("features", "features", "inference"))
    contenders = {
        "Stethos": (functools.partial(two, program=THIS_TREE._replace(env=ALONE)), options.windows),
        "The first release": (functools.partial(two, program=first_release()), options.windows),
        "Quix Streams with SciPy": (quix("scipy"), options.windows // 6),
        "Quix Streams with our analysis": (quix("stethos"), options.windows),
    }
    with temporary_stack("kafka", "timescaledb") as stack:
        sides = [functools.partial(measure, stack, *contender) for contender in contenders.values()]
        ours, *_ = paces = [Pace(*each) for each in in_turns(sides, options.rounds)]
    for name, each, target in zip(contenders, paces, (None, None, 12, None), strict=True):
        print(f"{name}: {each.per_second:.0f} windows/s, {each.cpu_ms:.2f} ms of CPU each")
        if each is not ours:
            print(Row("Kafka to Kafka", ours.per_second, name, each.per_second, target))


if __name__ == "__main__":
    main()
