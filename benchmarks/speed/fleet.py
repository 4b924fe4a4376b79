"""50,000 sensors that report hourly on the six services, beside a fleet of 100.

    python -m benchmarks.speed.fleet [--sensors 50000]

Each sensor is a gearbox of its own, with its own name, place and rated speed, and a tenth have an alarm.
Two of them learn through the real stages, and their state is copied to the rest. Both fleets then post
windows that are dated an hour apart, so each window closes a roll-up and has its waveform kept:

- at the pace of 50,000 an hour, for half a minute. This counts all that the services do beside the windows.
- in a flood.

Before that, the large fleet sends enough to fill every cache, so that memory has reached its level.
CPU is that of the six services and the three servers. The rest of the hour is not run, and the database holds
no history, so the packing and expiry of history are not measured.
"""

import argparse
import contextlib
import itertools
import re
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from benchmarks.speed import plant
from benchmarks.speed.page import PAINTED, ROWS, search_ms
from scripts.stack import Stack, temporary_stack, wait_until
from stethos.pipeline.embedded import EmbeddedRunner
from stethos_alarms.silence import Contact
from stethos_common.clock import HOUR_US, now_us, to_iso
from stethos_common.stages import no_classifiers
from stethos_common.topics import WINDOWS
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import alarms, checkpoints, contacts, history, registry, waveforms
from stethos_store.database import Database
from tests import processes
from tests.browser import Tab, chromium
from tests.servers import new_settings

SERVERS = ("kafka", "timescaledb", "redis")
SMALL = 100
PER_SECOND = 50_000 / 3600
LEARNED_HOURS, FAULTY_HOURS = 40, 5
SMALL_WARM_UP, LARGE_WARM_UP, PACED, FLOOD = 100, 3200, 400, 600
# The small fleet's windows fit in here, and none is yet old enough to be packed.
HOURS_BEHIND = (SMALL_WARM_UP + PACED + FLOOD) // SMALL
SENDERS = 8
PAGE_RUNS = 3

# What a copy has of its own. `n` is its number, and `name` its identifier.
OWN_VALUES = {
    registry.assets: {
        "id": "name",
        "spec": """CAST(CAST(spec AS jsonb) || jsonb_build_object(
            'name', 'Conveyor gearbox ' || n, 'site', 'Site ' || n % 20, 'line', 'Line ' || n % 250,
            'rpm', CAST(CAST(spec AS jsonb) ->> 'rpm' AS float) + n / 1e5) AS text)""",
    },
    registry.sensors: {},
    contacts.contacts: {},
    checkpoints.stage_state: {},
    history.latest: {"body": "replace(body, asset, name)"},
    alarms.alarms: {"id": "id || n", "body": "replace(replace(body, asset, name), id, id || n)"},
}


class Costs(NamedTuple):
    """Milliseconds of CPU a window."""

    paced: float
    flood: float


def learn(database: Database, last_us: int) -> None:
    """The first sensor ends with a fault, and the second stays healthy."""
    runner = EmbeddedRunner(Platform(Settings.model_construct(), database), no_classifiers)
    for hour in range(LEARNED_HOURS):
        start_us = last_us - (LEARNED_HOURS - 1 - hour) * HOUR_US
        healthy = replace(plant.window(1, hour), start_us=start_us, received_us=start_us)
        first = replace(healthy, asset="motor-0")
        if hour >= LEARNED_HOURS - FAULTY_HOURS:
            first = replace(first, samples=plant.samples(0, hour))
        runner.process({WINDOWS: [first, healthy]})
    heard = [Contact(f"motor-{n}", "de", now_us(), 3600, now_us() + 3 * HOUR_US, 86_400) for n in (0, 1)]
    with database.write() as connection:
        contacts.save(connection, heard)
        for table in (history.unpacked, waveforms.waveforms):
            connection.execute(table.delete())


def copy_to_the_rest(database: Database, sensors: int) -> None:
    with database.write() as connection:
        for table, own in OWN_VALUES.items():
            values = [({"asset": "name"} | own).get(column.name, f'"{column.name}"') for column in table.c]
            owner = "asset" if "asset" in table.c else "id"
            copy = f"""INSERT INTO {table.name} ({", ".join(f'"{column.name}"' for column in table.c)})
                SELECT {", ".join(values)}
                FROM generate_series(2, {sensors - 1}) AS n, concat('motor-', n) AS name, {table.name}
                WHERE {owner} = 'motor-' || sign(n % {plant.FAULTY_EVERY})"""
            connection.execute(sa.text(copy))
        connection.execute(sa.text("ANALYZE"))


class Fleet:
    def __init__(
        self, deployment: processes.Deployment, database: Database, stack: Stack, sensors: int, last_us: int
    ) -> None:
        self.deployment, self._database, self._sensors, self._last_us = deployment, database, sensors, last_us
        services = {name: process.popen.pid for name, process in deployment.processes.items()}
        self._pids = services | {name: stack.pid(name) for name in SERVERS}
        self._numbers, self._sent = itertools.count(), 0

    def post(self, _: object = None) -> None:
        hour, place = divmod(next(self._numbers), self._sensors)
        sensor = place * 7919 % self._sensors  # Not in the order in which their rows were stored.
        start = to_iso(self._last_us + (hour + 1) * HOUR_US)
        samples = plant.samples(sensor, LEARNED_HOURS + hour)
        answer = self.deployment.post(
            f"motor-{sensor}", samples, plant.RATE_HZ, channels="x,y,z", start=start
        )
        answer.raise_for_status()

    def at_pace(self, count: int) -> None:
        started = time.monotonic()
        for number in range(count):
            time.sleep(max(started + number / PER_SECOND - time.monotonic(), 0))
            self.post()
        self._wait_for(count)

    def flood(self, count: int) -> None:
        with ThreadPoolExecutor(SENDERS) as senders:
            list(senders.map(self.post, range(count)))
        self._wait_for(count)

    def _wait_for(self, more: int) -> None:
        """Until each is assessed and has its waveform kept."""
        self._sent += more
        kept = sa.select(sa.func.count(waveforms.waveforms.c.size_bytes))

        def is_done() -> bool:
            time.sleep(0.3)
            with self._database.read() as connection:
                return min(connection.scalar(kept), history.count(connection)) >= self._sent

        wait_until(is_done, "the windows to be stored", 600)

    def cost_ms(self, name: str, send: Callable[[int], None], count: int) -> float:
        before, started = {each: plant.cpu_s(pid) for each, pid in self._pids.items()}, time.monotonic()
        send(count)
        costs = {each: 1000 * (plant.cpu_s(pid) - before[each]) / count for each, pid in self._pids.items()}
        print(
            f"  {name}, {count / (time.monotonic() - started):.0f} windows/s: "
            f"{sum(costs.values()):.1f} ms of CPU a window =",
            ", ".join(f"{each} {cost:.1f}" for each, cost in costs.items()),
            flush=True,
        )
        return sum(costs.values())

    def costs(self, warm_up: int) -> Costs:
        self.flood(warm_up)
        with self._database.read() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            # Or the database would catch up on these while its CPU is counted.
            for chore in ("VACUUM ANALYZE", "CHECKPOINT"):
                connection.execute(sa.text(chore))
        return Costs(self.cost_ms("At pace", self.at_pace, PACED), self.cost_ms("Flood", self.flood, FLOOD))


def peak_memory_mb(deployment: processes.Deployment) -> dict[str, int]:
    statuses = {
        name: Path(f"/proc/{each.popen.pid}/status").read_text()
        for name, each in deployment.processes.items()
    }
    return {
        name: int(re.findall(r"VmHWM:\s*(\d+)", text)[0]) * 1024 // 10**6 for name, text in statuses.items()
    }


@contextlib.contextmanager
def running(stack: Stack, sensors: int) -> Iterator[Fleet]:
    print(f"{sensors:,} sensors", flush=True)
    last_us = now_us() - HOURS_BEHIND * HOUR_US
    with (
        new_settings(stack) as env,
        contextlib.closing(plant.declare(env, 2)) as database,
        tempfile.TemporaryDirectory() as folder,
    ):
        learn(database, last_us)
        copy_to_the_rest(database, sensors)
        started = time.monotonic()
        with processes.cluster(Path(folder), env) as deployment:
            found = deployment.api.get("/v1/fleet?worst=1").json()
            print(f"  The fleet, {time.monotonic() - started:.0f} s after the start: {found['levels']}")
            yield Fleet(deployment, database, stack, sensors, last_us)


def show_page(fleet: Fleet) -> None:
    """Each time in a new browser profile, while windows come at their pace."""
    with chromium() as browser, ThreadPoolExecutor() as beside:
        sending, runs = beside.submit(fleet.at_pace, round(8 * PER_SECOND)), []
        for _ in range(PAGE_RUNS):
            tab = Tab(browser, fleet.deployment)
            tab.page.goto(f"{tab.url}/#key={tab.deployment.key}", wait_until="commit")
            runs.append((tab.page.evaluate(PAINTED, ROWS), search_ms(tab.page, "gearbox 777")))
            tab.page.context.close()
        sending.result()
    opening, searching = (statistics.median(each) / 1000 for each in zip(*runs, strict=True))
    print(f"  The fleet page, from an empty cache: {opening:.2f} s (target: 1). A search: {searching:.2f} s")
    for path in ("/v1/fleet", "/v1/work"):
        answer = fleet.deployment.api.get(path).raise_for_status()
        print(f"  All of {path}, {len(answer.content) / 1e6:.0f} MB: {answer.elapsed.total_seconds():.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sensors", type=int, default=50_000, help="5,000 or more")
    sensors = parser.parse_args().sensors
    with temporary_stack(*SERVERS) as stack:
        with running(stack, sensors) as fleet:
            large = fleet.costs(LARGE_WARM_UP)
            show_page(fleet)
            print(f"  Peak memory, MB (target: 300): {peak_memory_mb(fleet.deployment)}")
        # Last, since Kafka gets cheaper as it warms up, which would flatter the large fleet.
        with running(stack, SMALL) as fleet:
            small = fleet.costs(SMALL_WARM_UP)
            print(f"  Peak memory, MB: {peak_memory_mb(fleet.deployment)}")
    print(
        f"A window of the large fleet costs {large.paced / small.paced - 1:+.0%} at pace, "
        f"and {large.flood / small.flood - 1:+.0%} in a flood (target: within 25%)"
    )


if __name__ == "__main__":
    main()
