"""The plant's sensors posting to a running Stethos, for the benchmarks of the whole platform.

They send 32-bit floats to the embedded mode, and 16-bit counts to the six services.
"""

import asyncio
import contextlib
import functools
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa

from benchmarks.speed import plant
from scripts.first_release import first_release
from scripts.stack import Stack, temporary_stack
from stethos_common.clock import SECOND_US, to_iso
from stethos_store import history
from stethos_store.database import Database
from tests import processes
from tests.servers import new_settings

MODES = ("embedded", "cluster")
SERVERS = ("kafka", "timescaledb", "redis")
LAYOUT = f"sample_rate={plant.RATE_HZ}&channels=x,y,z&layout=planar"
LONGEST_DRAIN_S = 120


@functools.cache
def _body(variant: tuple[bool, int], as_counts: bool) -> bytes:
    samples = plant.simulated(*variant)
    return (np.rint(samples / plant.G_PER_COUNT).astype("<i2") if as_counts else samples).tobytes()


class Load:
    def __init__(
        self,
        deployment: processes.Deployment,
        sensors: int,
        stored: Callable[[], int],
        stack: Stack | None,
        folders: list[Path],
    ) -> None:
        self.deployment, self.sensors, self.stored, self.folders = deployment, sensors, stored, folders
        self.answers: Counter[int] = Counter()
        self._as_counts = stack is not None
        self._pids = {name: process.popen.pid for name, process in deployment.processes.items()}
        self._servers = {name: stack.pid(name) for name in SERVERS} if stack else {}
        for second in range(plant.VARIANTS):
            for sensor in (0, 1):
                _body(plant.variant(sensor, second), self._as_counts)

    async def send(self, first_s: float, is_wanted: Callable[[int], bool], ramp_s: int = 0) -> None:
        """Each sensor sends one second after another, once it has ended and the last was acknowledged.

        They come on one after another during the `ramp_s` before `first_s`.
        """
        await asyncio.gather(
            *(self._send(sensor, first_s, is_wanted, ramp_s) for sensor in range(self.sensors))
        )

    async def _send(self, sensor: int, first_s: float, is_wanted: Callable[[int], bool], ramp_s: int) -> None:
        """A bare HTTP client, so that the generator takes little from the cores that it shares."""
        first_s, second = first_s + sensor / self.sensors, -(sensor % (ramp_s + 1))
        await asyncio.sleep(first_s + second - time.time())
        reader, writer = await asyncio.open_connection("127.0.0.1", self.deployment.process("ingest").port)
        layout = f"{LAYOUT}&dtype=int16&scale={plant.G_PER_COUNT}" if self._as_counts else LAYOUT
        while is_wanted(second):
            await asyncio.sleep(first_s + second + 1 - time.time())
            body = _body(plant.variant(sensor, second), self._as_counts)
            start = to_iso(round((first_s + second) * SECOND_US))
            head = (
                f"POST /v1/assets/motor-{sensor}/sensors/de/samples?start={start}&{layout} HTTP/1.1\r\n"
                f"Host: stethos\r\nAuthorization: Bearer {self.deployment.key}\r\n"
                f"Content-Type: application/octet-stream\r\nContent-Length: {len(body)}\r\n\r\n"
            )
            writer.writelines([head.encode(), body])
            answer = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(answer.partition(b"content-length: ")[2].split()[0]))
            status = int(answer.split()[1])
            self.answers[status] += 1
            if status == 202:
                second += 1
            else:
                await asyncio.sleep(2)
        writer.close()

    async def all_stored(self) -> int:
        deadline = time.time() + LONGEST_DRAIN_S
        while (stored := await asyncio.to_thread(self.stored)) < self.answers[202]:
            assert time.time() < deadline, f"{stored} of {self.answers[202]} windows were stored"
            await asyncio.sleep(0.2)
        return stored

    def cpu_s(self) -> dict[str, float]:
        spent = {name: plant.cpu_s(pid) for name, pid in (self._pids | self._servers).items()}
        return spent | {"generator": time.process_time()}

    def costs(self, before: dict[str, float], windows: int) -> str:
        costs = {name: 1000 * (now - before[name]) / windows for name, now in self.cpu_s().items()}
        each = ", ".join(f"{name} {cost:.2f}" for name, cost in costs.items())
        return f"CPU ms a window: {sum(costs.values()):.2f} = {each}"

    def memory_mb(self) -> dict[str, float]:
        """Of each Stethos process, and of the largest of its workers."""
        sizes = {}
        for name, pid in self._pids.items():
            process = psutil.Process(pid)
            sizes[name] = process.memory_info().rss / 1e6
            if workers := process.children():
                sizes[f"{name}'s workers"] = max(each.memory_info().rss for each in workers) / 1e6
        return sizes


@contextlib.contextmanager
def loaded(
    mode: str, sensors: int, *, stack: Stack | None = None, is_first_release: bool = False
) -> Iterator[Load]:
    """`stack` is one that several runs share."""
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        if mode == "embedded":
            deployment, folders, stack = processes.embedded(folder), [folder / "data"], None
        else:
            stack = stack or cleanup.enter_context(temporary_stack(*SERVERS))
            env = cleanup.enter_context(new_settings(stack))
            deployment = processes.cluster(folder, env)
            folders = [stack.server("kafka").folder, stack.server("timescaledb").data / "base"]
        cleanup.enter_context(deployment.of(first_release()) if is_first_release else deployment)
        database = Database(env["STETHOS_DATABASE_URL"]) if stack else Database.in_folder(folder / "data")
        cleanup.callback(database.close)
        declaration = plant.FIRST_RELEASE_DECLARATION if is_first_release else plant.DECLARATION
        for sensor in range(sensors):
            deployment.declare(f"motor-{sensor}", **declaration)

        def stored() -> int:
            with database.read() as connection:
                if is_first_release:
                    return connection.scalar(sa.text("SELECT count(*) FROM assessments"))
                return history.count(connection)

        yield Load(deployment, sensors, stored, stack, folders)
