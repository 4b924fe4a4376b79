"""Time and memory at ten times the usual size, through each interface.

    python -m benchmarks.speed.growth [--seed 7]

Each job is a simulated machine that the seed makes up, so no run has another's input unless it is told to.
A sender's clock runs from the declaration until the last assessment can be read. Kafka is on the six
services, and the other servers' rows are embedded. A figure is one run, or if short the median of three.
"""

import argparse
import asyncio
import functools
import itertools
import json
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from aiokafka import AIOKafkaProducer
from pyarrow import parquet

import stethos
from benchmarks.speed import plant
from benchmarks.speed.fleet import peak_memory_mb
from benchmarks.speed.jobs import JOBS, RATE_HZ, Recorded, historian
from benchmarks.speed.page import SETTLED
from scripts.stack import temporary_stack
from stethos_common import topics
from stethos_common.clock import DAY_US, SECOND_US, now_us, to_iso
from stethos_runtime.kafka.topics import topic_name
from tests import processes
from tests.browser import Tab, chromium

TIMES = 10
SHORT_S = 0.15
START_US = (now_us() - DAY_US) // SECOND_US * SECOND_US
ROWS_PER_MESSAGE = 100
LIVE_ROWS = 30
USUAL_ALARMS, USUAL_WORDS = 10, 5
SYMPTOMS = (
    "pump rattles flow low motor hot bearing noisy fan vibrates sidebands mesh gearbox whine belt slips oil "
    "whirl soft foot coupling loose harmonics current high seal leaks shaft cracked axial"
)
_fresh = itertools.count()

Input = TypeVar("Input")


def timed(work: Callable[[], object]) -> tuple[float, object]:
    started = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - started
    more = timeit.repeat(work, "gc.enable()", number=1, repeat=2 if seconds < SHORT_S else 0)
    return statistics.median([seconds, *more]), result


def print_row(name: str, times_s: Sequence[float], remark: str = "") -> None:
    usual_s, large_s = times_s
    print(f"  {name:<44}{usual_s:8.3f} s{large_s:8.3f} s{large_s / usual_s:6.1f}×{remark}", flush=True)


def show(name: str, work: Callable[[Input], float | None], inputs: Sequence[Input]) -> None:
    """`work` may give its peak memory in MB."""
    times_s, sizes_mb = zip(*(timed(functools.partial(work, each)) for each in inputs), strict=True)
    print_row(name, times_s, "  {:.0f} and {:.0f} MB".format(*sizes_mb) if all(sizes_mb) else "")


def command_mb(*arguments: object) -> float:
    """Through a small parent, since a child's peak starts from the memory of the process that forked it."""
    parent = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak_kb = subprocess.check_output(
        [sys.executable, "-Sc", parent, processes.STETHOS, *map(str, arguments)]
    )
    return int(peak_kb) / 1000


class Case:
    """A recording as each interface takes it."""

    def __init__(self, recorded: Recorded, folder: Path) -> None:
        self.recorded, self.sensor, self.columns = recorded, recorded.sensor, recorded.channels
        self.is_waveform, self.asset = self.sensor == "de", ""
        self.times_us = START_US + SECOND_US * np.arange(recorded.seconds)
        if not self.is_waveform:
            self.columns = {"time": self.times_us.astype("datetime64[us]")} | self.columns
        self.file, self.asset_file = (folder / f"{next(_fresh)}.{ending}" for ending in ("parquet", "yaml"))
        parquet.write_table(pa.table(self.columns), self.file)
        self.asset_file.write_text(json.dumps(recorded.declaration))
        self.rate: dict[str, Any] = {"sample_rate": RATE_HZ} if self.is_waveform else {}

    @functools.cached_property
    def rows(self) -> list[dict[str, Any]]:
        values = zip(*(each.tolist() for each in self.recorded.channels.values()), strict=True)
        return [
            {"time": to_iso(time_us), **dict(zip(self.recorded.channels, row, strict=True))}
            for time_us, row in zip(self.times_us.tolist(), values, strict=True)
        ]

    def blocks(self) -> list[tuple[str, np.ndarray]]:
        seconds = np.split(np.array(list(self.columns.values()), "<f4"), len(self.times_us), axis=1)
        return list(zip(map(to_iso, self.times_us.tolist()), seconds, strict=True))

    def batches(self) -> list[list[dict[str, Any]]]:
        return [self.rows[at : at + ROWS_PER_MESSAGE] for at in range(0, len(self.rows), ROWS_PER_MESSAGE)]

    def in_python(self) -> None:
        stethos.diagnose(self.columns, asset_file=self.asset_file, sensor=self.sensor, **self.rate)

    def by_command(self) -> float:
        options = ["--asset-file", self.asset_file, "--sensor", self.sensor, "--explain"]
        return command_mb("diagnose", self.file, *options, *(["--rate", RATE_HZ] if self.rate else []))


class Server:
    def __init__(self, deployment: processes.Deployment) -> None:
        self.deployment = deployment
        api, ingest = (deployment.process(name).url for name in ("api", "ingest"))
        self.client = stethos.Client(api, deployment.key, ingest_url=ingest)

    def until_stored(self, send: Callable[[Case], object], *, last: int = -1) -> Callable[[Case], None]:
        def work(case: Case) -> None:
            case.asset = f"machine-{next(_fresh)}"
            self.client.declare(case.asset, **case.recorded.declaration)
            send(case)
            start, deadline = int(case.times_us[last]), time.monotonic() + 120
            span = {"start": to_iso(start), "end": to_iso(start + 1)}
            while not self.deployment.items(f"/v1/assets/{case.asset}/assessments", **span):
                assert time.monotonic() < deadline, "it was never assessed"
                time.sleep(0.02)

        return work

    def post_rows(self, case: Case, batches: Sequence[list[dict[str, Any]]]) -> None:
        for rows in batches:
            self.deployment.ingest.post(f"/v1/assets/{case.asset}/telemetry", json=rows).raise_for_status()

    def post_blocks(self, case: Case, blocks: Sequence[tuple[str, np.ndarray]]) -> None:
        for start, block in blocks:
            self.deployment.post(case.asset, block, RATE_HZ, channels="x,y,z", start=start).raise_for_status()

    def by_http(self, case: Case) -> None:
        if case.is_waveform:
            self.post_blocks(case, case.blocks())
        else:
            self.post_rows(case, case.batches())

    def late(self, case: Case) -> None:
        """The newest row comes first, as from a gateway that is back after an outage."""
        if case.is_waveform:
            *earlier, newest = case.blocks()
            self.post_blocks(case, [newest, *earlier])
        else:
            self.post_rows(case, [case.rows[-1:], *case.batches()])

    def row_by_row(self, case: Case) -> None:
        self.post_rows(case, [[row] for row in case.rows[:LIVE_ROWS]])

    def by_client(self, case: Case) -> None:
        start = {"start": to_iso(START_US)} if case.is_waveform else {}
        self.client.send(case.columns, asset=case.asset, sensor=case.sensor, **case.rate, **start)

    def by_kafka(self, case: Case) -> None:
        settings = plant.settings_of(self.deployment.env)
        if case.is_waveform:
            header = {"asset": case.asset, "sensor": "de", "channels": list("xyz"), "layout": "planar"}
            values = [
                json.dumps(header | case.rate | {"start": start}).encode() + b"\n" + block.tobytes()
                for start, block in case.blocks()
            ]
        else:
            values = [json.dumps({"asset": case.asset, "rows": rows}).encode() for rows in case.batches()]

        async def produce() -> None:
            async with AIOKafkaProducer(bootstrap_servers=settings.kafka_servers, acks="all") as producer:
                for value in values:
                    await producer.send(topic_name(settings, topics.SAMPLES), value, case.asset.encode())

        asyncio.run(produce())

    def get(self, path: str, **query: object) -> None:
        self.deployment.api.get(path, params=query).raise_for_status()


def open_page(tab: Tab, address: str) -> None:
    tab.page.goto("about:blank")
    tab.page.goto(f"{tab.url}/#{address}", wait_until="commit")
    tab.page.evaluate(SETTLED)


def of_recordings(name: str, cases: Sequence[Case], server: Server, tab: Tab) -> None:
    show("diagnose, Python", Case.in_python, cases)
    show("diagnose --explain, CLI", Case.by_command, cases)
    show("send, Python client", server.until_stored(server.by_client), cases)
    show("send late, HTTP", server.until_stored(server.late, last=-2), cases)
    if name.endswith("tags"):
        show(
            f"send {LIVE_ROWS} single rows, HTTP",
            server.until_stored(server.row_by_row, last=LIVE_ROWS - 1),
            cases,
        )
    show("send, HTTP", server.until_stored(server.by_http), cases)
    for route in ("checks", "train", "export"):
        show(
            f"read the {route}, HTTP",
            lambda case, route=route: server.get(f"/v1/assets/{case.asset}/{route}"),
            cases,
        )
    show("the machine's page", lambda case: open_page(tab, f"/assets/{case.asset}"), cases)
    show("its form", lambda case: open_page(tab, f"/setup/assets/{case.asset}"), cases)


def of_alarms(server: Server, tab: Tab, chance: np.random.Generator, folder: Path) -> None:
    """The larger case follows the smaller on one server, so each read is measured at both."""
    case, muted = Case(historian(chance, tags=1, rows=50), folder), 0
    reads: dict[str, Callable[[], object]] = {
        "read the mutes, HTTP": lambda: server.get("/v1/mutes", limit=1000),
        "the page of mutes": lambda: open_page(tab, "/alarms?list=muted"),
        "read the alarms with advice, Python client": lambda: list(server.client.alarms()),
        "read the work list, HTTP": lambda: server.get("/v1/work"),
        "the page of work": lambda: open_page(tab, "/work"),
        "the plant's report, HTTP": lambda: server.get("/v1/report"),
    }
    times_s: dict[str, list[float]] = {}
    for count in (USUAL_ALARMS, TIMES * USUAL_ALARMS):
        for _ in range(count - muted):
            server.until_stored(server.by_http)(case)
            [alarm] = server.client.alarms(asset=case.asset)
            server.client.shelve(alarm["id"], duration_s=3600)
        muted = count
        for name, read in reads.items():
            times_s.setdefault(name, []).append(timed(read)[0])
    for name, pair in times_s.items():
        print_row(name, pair)


def of_questions(server: Server, tab: Tab, chance: np.random.Generator) -> None:
    questions = [
        " ".join(chance.choice(SYMPTOMS.split(), size)) for size in (USUAL_WORDS, TIMES * USUAL_WORDS)
    ]
    server.get("/v1/knowledge/ask", q="noise")
    show("ask, CLI", lambda words: command_mb("ask", words), questions)
    show("ask, HTTP", lambda words: server.get("/v1/knowledge/ask", q=words), questions)
    show("ask, page", lambda words: open_page(tab, f"/knowledge?q={words}"), questions)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"Seed {seed}. Usual size, {TIMES} times that, the ratio (target: {TIMES}× at most), peak memory")
    chance = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as path:
        folder = Path(path)
        cases = {
            f"{usual} and {TIMES * usual} {name}": [
                Case(make(chance, size), folder) for size in (usual, TIMES * usual)
            ]
            for name, (make, usual) in JOBS.items()
        }
        with processes.embedded(folder) as deployment, chromium() as browser:
            server, tab = Server(deployment), Tab(browser, deployment)
            tab.sign_in()
            # What is loaded on first use would make the usual size look slow, and so flatter the ratio.
            for usual, _ in cases.values():
                usual.in_python()
                server.until_stored(server.by_http)(usual)
                open_page(tab, f"/assets/{usual.asset}")
            server.get("/v1/report")
            open_page(tab, "/work")
            print(f"{USUAL_ALARMS} and {TIMES * USUAL_ALARMS} muted alarms")
            of_alarms(server, tab, chance, folder)
            print(f"{USUAL_WORDS} and {TIMES * USUAL_WORDS} words")
            of_questions(server, tab, chance)
            for name, pair in cases.items():
                print(name)
                of_recordings(name, pair, server, tab)
            print(f"The server's peak memory: {peak_memory_mb(deployment)['serve']} MB")
        print("Through Kafka")
        servers = ("kafka", "timescaledb", "redis")
        with temporary_stack(*servers) as stack, processes.cluster(folder, stack.env(*servers)) as cluster:
            server = Server(cluster)
            send = server.until_stored(server.by_kafka)
            send(next(iter(cases.values()))[0])
            for name, pair in cases.items():
                show(name, send, pair)


if __name__ == "__main__":
    main()
