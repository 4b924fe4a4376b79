"""Each feature through each interface, on a small and a large input, as the user waits for it.

    python -m benchmarks.speed.interfaces

The signal is a simulated three-axis sensor at 25.6 kHz with a bearing fault. Each figure is one run, or the
median of three if it is short. File formats, live sources and the page have benchmarks of their own.
"""

import functools
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

import stethos
from benchmarks.speed.growth import timed
from scripts.stack import temporary_stack
from stethos_common.clock import HOUR_US, SECOND_US, to_iso
from stethos_signals.simulator import Machine, Operation, vibration
from tests import processes

RATE_HZ = 25_600
SIZES_S = (10, 100)
JSON_BLOCK_S = 10
FLAGS = {"rate": RATE_HZ, "rpm": Machine().rpm, "unit": "g", "bearing": "6205"}
OPTIONS = [word for name, value in FLAGS.items() for word in (f"--{name}", value)]
PYTHON = {"sample_rate": RATE_HZ, "rpm": Machine().rpm, "unit": "g", "bearing": "6205"}
QUESTION = "pump rattles and the flow is low"
_fresh = itertools.count()


def show(name: str, work: Callable[[int], object], sizes: tuple[int, ...] = SIZES_S) -> None:
    medians = [timed(functools.partial(work, size))[0] for size in sizes]
    print(f"{name:<58}" + "".join(f"{seconds:9.3f} s" for seconds in medians), flush=True)


def command(*arguments: object, **env: str) -> None:
    done = processes.stethos(*arguments, **env)
    assert done.returncode == 0, done.stderr


def offline(folder: Path, signals: dict[int, np.ndarray]) -> None:
    show("--help", lambda _: command("--help"), (0,))
    show("ask, CLI", lambda _: command("ask", QUESTION), (0,))
    show("diagnose, CLI, Parquet", lambda size: command("diagnose", folder / f"{size}.parquet", *OPTIONS))
    show("diagnose, CLI, CSV", lambda size: command("diagnose", folder / f"{size}.csv", *OPTIONS))
    report = ["--report", folder / "report.html"]
    show(
        "diagnose with a report, CLI",
        lambda size: command("diagnose", folder / f"{size}.parquet", *OPTIONS, *report),
    )
    show("diagnose, Python", lambda size: stethos.diagnose(signals[size].T, **PYTHON))
    show("replay, CLI", lambda size: command("replay", folder / f"{size}.parquet", *OPTIONS))


def training(folder: Path) -> None:
    for size in SIZES_S:
        lines = ["file,sample_rate,unit,rpm,label,group"]
        for seed in range(max(size // 2, 6)):
            label = ("normal", "bearing_outer_race")[seed % 2]
            operation = Operation(faults={label: 0.4} if seed % 2 else {})
            np.save(folder / f"{seed}.npy", vibration(Machine(), operation, seconds=2, seed=seed).T)
            lines.append(f"{seed}.npy,{RATE_HZ},g,{Machine().rpm},{label},{seed // 2 % 3}")
        (folder / f"{size}.manifest.csv").write_text("\n".join(lines))
    model = folder / "model.zip"
    show(
        "train, CLI",
        lambda size: command("train", "--manifest", folder / f"{size}.manifest.csv", "--out", model),
    )
    show(
        "diagnose with a model, CLI",
        lambda size: command("diagnose", folder / f"{size}.parquet", *OPTIONS, "--model", model),
    )


def served(mode: str, deployment: processes.Deployment, folder: Path, signals: dict[int, np.ndarray]) -> None:
    client = stethos.Client(
        deployment.process("api").url, deployment.key, ingest_url=deployment.process("ingest").url
    )
    assets = {}

    def until_stored(send: Callable[[str, int, int], object]) -> Callable[[int], None]:
        def work(size: int) -> None:
            number = next(_fresh)
            assets[size], start_us = f"motor-{number}", 1_790_000_000 * SECOND_US + number * HOUR_US
            deployment.declare(assets[size], rpm=Machine().rpm)
            send(assets[size], start_us, size)
            last = to_iso(start_us + (size - 1) * SECOND_US)
            while not deployment.items(f"/v1/assets/{assets[size]}/assessments", start=last):
                time.sleep(0.02)

        return work

    def in_blocks(block_s: float) -> Callable[[str, int, int], None]:
        def send(asset: str, start_us: int, size: int) -> None:
            for number, block in enumerate(np.split(signals[size], round(size / block_s), axis=1)):
                start = to_iso(start_us + round(number * block_s * SECOND_US))
                deployment.post(asset, block, RATE_HZ, channels="x,y,z", start=start).raise_for_status()

        return send

    channels = msgspec.Raw(
        msgspec.json.encode(
            dict(zip("xyz", signals[JSON_BLOCK_S].astype(float).round(6).tolist(), strict=True))
        )
    )

    def as_json(asset: str, start_us: int, size: int) -> None:
        for second in range(0, size, JSON_BLOCK_S):
            body = {
                "start": to_iso(start_us + second * SECOND_US),
                "sample_rate": RATE_HZ,
                "channels": channels,
            }
            deployment.ingest.post(
                f"/v1/assets/{asset}/sensors/de/samples", content=msgspec.json.encode(body)
            ).raise_for_status()

    def by_client(asset: str, start_us: int, size: int) -> None:
        client.send(signals[size].T, asset=asset, sensor="de", start=to_iso(start_us), sample_rate=RATE_HZ)

    def by_replay(asset: str, start_us: int, size: int) -> None:
        to = [
            "--to",
            deployment.process("ingest").url,
            "--asset",
            asset,
            "--sensor",
            "de",
            "--start",
            to_iso(start_us),
        ]
        command("replay", folder / f"{size}.parquet", *OPTIONS, *to, STETHOS_KEY=deployment.key)

    def telemetry(asset: str, start_us: int, size: int) -> None:
        rows = [
            {
                "time": to_iso(start_us + second * SECOND_US),
                **dict(zip("abcdefgh", signals[size][0, 8 * second :][:8].tolist(), strict=True)),
            }
            for second in range(size)
        ]
        deployment.ingest.post(f"/v1/assets/{asset}/telemetry", json=rows).raise_for_status()

    until_stored(by_client)(SIZES_S[0])  # What is loaded on first use is not the first way's cost.
    ways = {
        "telemetry, HTTP, 8 values a second": telemetry,
        "samples, HTTP, binary 1 s blocks": in_blocks(1),
        "samples, HTTP, binary 50 ms blocks": in_blocks(0.05),
        "samples, HTTP, JSON 10 s blocks": as_json,
        "samples, Python client": by_client,
        "samples, replay --to": by_replay,
    }
    for name, send in ways.items():
        show(f"{mode}: {name}", until_stored(send))
    show(f"{mode}: read assessments, Python client", lambda size: list(client.assessments(assets[size])))
    show(
        f"{mode}: export, HTTP, CSV",
        lambda size: deployment.api.get(f"/v1/assets/{assets[size]}/export").raise_for_status(),
    )
    show(
        f"{mode}: ask, HTTP",
        lambda _: deployment.api.get("/v1/knowledge/ask", params={"q": QUESTION}).raise_for_status(),
        (0,),
    )
    upload, query = (folder / f"{SIZES_S[0]}.parquet").read_bytes(), {"name": "upload.parquet", **PYTHON}
    show(
        f"{mode}: diagnose, HTTP",
        lambda _: deployment.api.post("/v1/diagnose", params=query, content=upload).raise_for_status(),
        (0,),
    )


def main() -> None:
    operation = Operation(faults={"bearing_outer_race": 0.4})
    seconds = [
        vibration(Machine(), operation, sample_rate_hz=RATE_HZ, seed=seed) for seed in range(max(SIZES_S))
    ]
    signals = {size: np.concatenate(seconds[:size], axis=1) for size in SIZES_S}
    print(f"{'Length of the signal':<58}" + "".join(f"{size:9} s" for size in SIZES_S))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size, samples in signals.items():
            table = pa.table(dict(zip("xyz", samples, strict=True)))
            parquet.write_table(table, folder / f"{size}.parquet")
            csv.write_csv(table, folder / f"{size}.csv")
        offline(folder, signals)
        with processes.embedded(folder) as server:
            served("Embedded", server, folder, signals)
        servers = ("kafka", "timescaledb", "redis")
        with temporary_stack(*servers) as stack, processes.cluster(folder, stack.env(*servers)) as cluster:
            served("Cluster", cluster, folder, signals)
        training(folder)


if __name__ == "__main__":
    main()
