"""What 50 ms blocks cost over HTTP and MQTT, beside the first release.

    python -m benchmarks.speed.blocks [embedded] [cluster] [--rounds 3]

The figure is processor time for each second of a sensor's signal, from the first block until the last
assessment is stored. It counts every Stethos process, with its analysis and its background work. Kafka and
the database are given apart, and the MQTT broker and the senders are left out. The same signal in whole
seconds shows how much of the cost is the analysis.
"""

import argparse
import contextlib
import http.client
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from benchmarks.speed import plant
from benchmarks.speed.side_by_side import in_turns
from scripts.first_release import first_release
from scripts.stack import Stack, temporary_stack, wait_until
from stethos_common.clock import MINUTE_US, SECOND_US, now_us, to_iso
from stethos_diagnosis.baselines.bank import FIRST_WINDOWS
from stethos_store import history
from stethos_store.database import Database
from tests import processes
from tests.connections import equipment
from tests.servers import new_settings

WAYS = ("http", "mqtt")
SENSORS = 20
SERVERS = ("kafka", "timescaledb")

Send = Callable[[str, int, bytes], None]


class Load(NamedTuple):
    """Each sender waits for the answer to a block, which over MQTT is the broker's."""

    name: str
    senders: int
    seconds: int
    """Of signal, from each sender."""
    is_live: bool = False
    blocks_per_s: int = 20


LOADS = (
    Load("one sender, without a pause", 1, 40),
    Load(f"{SENSORS} senders, without a pause", SENSORS, 4),
    Load(f"{SENSORS} senders, in real time", SENSORS, 4, is_live=True),
    Load("the same in whole seconds, for comparison", SENSORS, 3, is_live=True, blocks_per_s=1),
)
# The sensors learn their baselines, and the burst starts the worker processes. Neither belongs to a load.
WARM_UP = (
    ("mqtt", Load("", SENSORS, FIRST_WINDOWS, blocks_per_s=1)),
    *((way, Load("", SENSORS, 1)) for way in WAYS),
)


class Side:
    """One release at work."""

    def __init__(self, cleanup: contextlib.ExitStack, stack: Stack, mode: str, *, is_ours: bool) -> None:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        url, self._topic = stack.env("mosquitto")["STETHOS_TEST_MQTT_URL"], folder.name
        declaration = plant.DECLARATION if is_ours else plant.FIRST_RELEASE_DECLARATION
        plant_file = equipment.write_plant(
            folder,
            assets={f"motor-{sensor}": declaration for sensor in range(SENSORS)},
            sources={"mqtt": {"type": "mqtt", "url": url, "topics": [{"topic": self._topic}]}},
        )
        if mode == "embedded":
            deployment = processes.embedded(folder, STETHOS_PLANT_FILE=plant_file)
            self._database, self._servers = Database.in_folder(folder / "data"), []
        else:
            env = cleanup.enter_context(new_settings(stack))
            deployment = processes.cluster(folder, env | {"STETHOS_PLANT_FILE": plant_file})
            self._database, self._servers = Database(env["STETHOS_DATABASE_URL"]), [*map(stack.pid, SERVERS)]
        self.deployment = cleanup.enter_context(deployment if is_ours else deployment.of(first_release()))
        self._broker = cleanup.enter_context(equipment.MqttClient(url))
        self._next_us, self._sent = now_us() - 30 * MINUTE_US, 0
        equipment.wait_state(deployment, "mqtt", "connected")

    @contextlib.contextmanager
    def http(self) -> Iterator[Send]:
        connection = http.client.HTTPConnection("127.0.0.1", self.deployment.process("ingest").port)
        headers = {
            "Authorization": f"Bearer {self.deployment.key}",
            "Content-Type": "application/octet-stream",
        }

        def send(asset: str, start_us: int, samples: bytes) -> None:
            query = f"start={to_iso(start_us)}&sample_rate={plant.RATE_HZ}&channels=x,y,z&layout=planar"
            connection.request("POST", f"/v1/assets/{asset}/sensors/de/samples?{query}", samples, headers)
            answer = connection.getresponse()
            assert (body := answer.read()) and answer.status == 202, body

        with contextlib.closing(connection):
            yield send

    @contextlib.contextmanager
    def mqtt(self) -> Iterator[Send]:
        def send(asset: str, start_us: int, samples: bytes) -> None:
            header = equipment.binary_message(
                asset, start_us, plant.RATE_HZ, [], channels=[*"xyz"], layout="planar"
            )
            self._broker.publish(self._topic, header + samples)

        yield send

    def cost_ms(self, way: str, load: Load) -> tuple[float, float]:
        """Of Stethos and of its servers, for each second of signal."""
        first_us = max(self._next_us, now_us()) if load.is_live else self._next_us
        before, seconds = self._cpu_s(), load.senders * load.seconds
        with ThreadPoolExecutor(load.senders) as senders:
            list(senders.map(partial(self._send, way, load, first_us), range(load.senders)))
        self._next_us, self._sent = first_us + load.seconds * SECOND_US, self._sent + seconds
        wait_until(lambda: self._stored() >= self._sent, "the assessments")
        own, servers = (
            1000 * (end - start) / seconds for start, end in zip(before, self._cpu_s(), strict=True)
        )
        return own, servers

    def _send(self, way: str, load: Load, first_us: int, sensor: int) -> None:
        block_us = SECOND_US // load.blocks_per_s
        # Sensors do not keep step with each other.
        start_us = first_us + block_us * sensor // load.senders * load.is_live
        with getattr(self, way)() as send:
            for second in range(first_us // SECOND_US, first_us // SECOND_US + load.seconds):
                for block in np.hsplit(plant.samples(sensor, second), load.blocks_per_s):
                    time.sleep(max(start_us + block_us - now_us(), 0) / SECOND_US)
                    send(f"motor-{sensor}", start_us, block.tobytes())
                    start_us += block_us

    def _cpu_s(self) -> tuple[float, float]:
        own = [process.popen.pid for process in self.deployment.processes.values()]
        return sum(map(plant.cpu_s, own)), sum(map(plant.cpu_s, self._servers))

    def _stored(self) -> int:
        with self._database.read() as connection:
            return connection.execute(
                sa.select(sa.func.count()).select_from(history.assessments)
            ).scalar_one()


def compare(mode: str, rounds: int) -> None:
    with contextlib.ExitStack() as cleanup:
        stack = cleanup.enter_context(temporary_stack(*(["mosquitto"] if mode == "embedded" else [])))
        sides = [Side(cleanup, stack, mode, is_ours=is_ours) for is_ours in (True, False)]
        for side, (way, load) in itertools.product(sides, WARM_UP):
            side.cost_ms(way, load)
        for load in LOADS:
            for way in WAYS:
                ours, first = in_turns([partial(side.cost_ms, way, load) for side in sides], rounds)
                servers = f"{ours[1]:.1f}; {first[1]:.1f}" if first[1] else ""
                costs = f"{ours[0]:.1f} | {first[0]:.1f} | {ours[0] / first[0]:.2f} | {servers}"
                print(f"| {mode} | {way.upper()} | {load.name} | {costs} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("modes", nargs="*", default=["embedded", "cluster"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for second in range(plant.VARIANTS):
        plant.samples(0, second), plant.samples(1, second)
    print("| Mode | Way | Load | Stethos, ms | First release | Share | Kafka and database, for each |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    for mode in options.modes:
        compare(mode, options.rounds)


if __name__ == "__main__":
    main()
