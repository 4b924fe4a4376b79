"""What a window costs when it comes from one of 10,000 slow sensors, beside one of 100.

    python -m benchmarks.speed.fleet [--rounds 3]

Every sensor reports once a minute. Both fleets send the same number of windows through features, inference,
reasoning and the recorder; the first round, which fills the caches, is not counted. The database's CPU is.
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.speed import plant
from benchmarks.speed.streaming import services
from scripts.stack import Stack, temporary_stack, wait_until
from stethos_common import topics
from stethos_store import history, waveforms
from tests.servers import new_settings

LARGE, SMALL = 10_000, 100
WORKERS = ("features", "inference", "reasoning", "recorder")


def cost_ms(stack: Stack, sensors: int, rounds: int) -> float:
    with (
        new_settings(stack) as env,
        tempfile.TemporaryDirectory() as folder,
        services(env, Path(folder), WORKERS) as pids,
    ):
        database, spent_s = plant.declare(env, sensors), []

        def is_done(count: int) -> bool:
            time.sleep(0.5)
            with database.read() as connection:
                stored = history.count(connection)
                return stored >= count and not waveforms.pending(connection, 1)

        for first in range(0, rounds * LARGE, LARGE):
            numbers = range(first, first + LARGE)
            plant.publish(
                env, topics.WINDOWS, [plant.window(n % sensors, n // sensors, every_s=60) for n in numbers]
            )
            wait_until(lambda numbers=numbers: is_done(numbers.stop), "the round to be stored", 900)
            spent_s.append(sum(map(plant.cpu_s, [*pids, stack.pid("timescaledb")])))
        memory = ", ".join(
            f"{name} {psutil.Process(pid).memory_info().rss / 1e6:.0f}"
            for name, pid in zip(WORKERS, pids, strict=True)
        )
        database.close()
    cost = 1000 * (spent_s[-1] - spent_s[0]) / (LARGE * (rounds - 1))
    print(f"{sensors:>6,} sensors: {cost:.2f} ms of CPU a window; memory MB: {memory}", flush=True)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with temporary_stack("kafka", "timescaledb", "redis") as stack:
        small, large = (cost_ms(stack, sensors, rounds) for sensors in (SMALL, LARGE))
    print(f"The large fleet costs {large / small - 1:+.0%} a window (target: within 25%)")


if __name__ == "__main__":
    main()
