"""A large history's upgrade, size and reads: `python -m benchmarks.speed.reads [STORE...]`.

By default a healthy and a faulty sensor's pack are repeated, for every sensor and back in time.
With `--migrate`, which takes an hour, every row is written in the first release's schema, and packed by
`stethos migrate --pack`, which is killed halfway.
With `--keep FOLDER` the databases stay, and the same command then only times the reads again.
"""

import argparse
import contextlib
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import sqlalchemy as sa
from msgspec.json import decode, encode
from msgspec.structs import replace

from benchmarks.speed import plant
from benchmarks.speed.assessments import analysed, recorded
from scripts.stack import Stack
from stethos.pipeline.embedded import EmbeddedRunner
from stethos_common.assessments import Assessment
from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US, SECOND_US, now_us, to_iso
from stethos_common.stages import no_classifiers
from stethos_common.summaries import FINE_SPAN_US, Extremes, Rollup, widened
from stethos_common.topics import WINDOWS
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import history, packing, packs, revisions, rollups
from stethos_store.database import SQLITE_FILE, Database
from stethos_store.inserts import insert_new, insert_new_items
from stethos_store.packs import ASSESSMENTS, PACK_ROWS, Track
from tests import processes

SENSORS = 150
# Of each kind, healthy and faulty. So that no pack has a row twice.
POOL = PACK_ROWS
# Enough for the faulty sensors to raise their alarms.
ASSESSED_SECONDS = 3
# The newest rows are left unpacked: as many as there can be, just before they are packed.
UNPACKED_SECONDS = PACK_ROWS - 1
WRITTEN_SECONDS = 100
COMPARED_PAGES = 300


def stored(sensor: int, second: int, first_us: int) -> Assessment:
    pool = analysed(sensor % plant.FAULTY_EVERY == 0, POOL)
    return recorded(pool, sensor, second, first_us + second * SECOND_US)


def fill_as_the_first_release(database: Database, first_us: int, seconds: int) -> None:
    """In the order of their arrival."""
    table = history.unpacked.to_metadata(sa.MetaData(), name="assessments")
    with database.write() as connection:
        revisions.upgrade(connection, "0001")
    for first in range(0, seconds, WRITTEN_SECONDS):
        own_seconds = range(first, min(first + WRITTEN_SECONDS, seconds))
        rows = [stored(sensor, second, first_us) for second in own_seconds for sensor in range(SENSORS)]
        with database.write() as connection:
            if database.is_sqlite:
                values = [
                    (
                        a.asset,
                        a.time_us,
                        a.sensor,
                        a.received_us,
                        a.state.value,
                        a.severity,
                        a.health,
                        encode(a),
                    )
                    for a in rows
                ]
                insert = "INSERT INTO assessments VALUES (?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT))"
                connection.exec_driver_sql(insert, values)
            else:
                insert_new_items(connection, table, rows, history.COLUMN_READERS)


def repeat_packs(database: Database, first_us: int, seconds: int) -> None:
    tracks = [Track(ASSESSMENTS, f"motor-{sensor}", "de") for sensor in range(SENSORS)]
    with database.write() as connection:
        for sensor in (0, 1):
            rows = [decode(encode(stored(sensor, second, first_us))) for second in range(PACK_ROWS)]
            packs.put(connection, tracks[sensor], rows)
        faulty, healthy = sorted(
            connection.execute(packs.packs.delete().returning(packs.packs)).mappings(),
            key=itemgetter("asset"),
        )
    for second in range(0, seconds, PACK_ROWS):
        both = [moved(each, second * SECOND_US) for each in (faulty, healthy)]
        copies = []
        for sensor, track in enumerate(tracks):
            pack = both[sensor % plant.FAULTY_EVERY != 0]
            copies.append(
                pack | {"asset": track.asset, "layout": pack["layout"].replace(pack["asset"], track.asset)}
            )
        with database.write() as connection:
            insert_new(connection, packs.packs, copies)
    with database.write() as connection:
        last_us = first_us + (seconds - 1) * SECOND_US
        packs.mark(connection, "packed_until", {(each.asset, each.sensor): last_us for each in tracks})


def moved(pack: Mapping[str, Any], by_us: int) -> dict[str, Any]:
    """A column of times counts from its base, which is the third of its values in the layout."""
    layout = decode(pack["layout"])
    for key in ("time_us", "end_us", "received_us"):
        layout["parts"][layout["fields"][key][0]][2] += by_us
    times = {
        name: pack[name] + by_us for name in ("first_time", "last_time", "first_received", "last_received")
    }
    return {**pack, **times, "layout": encode(layout).decode()}


def add_rollups(database: Database, first_us: int, seconds: int) -> None:
    """Of the spans that have closed. Each is of two of its assessments, which is quicker and as large."""
    for span in range(-(-first_us // FINE_SPAN_US), (first_us + seconds * SECOND_US) // FINE_SPAN_US):
        batch = []
        for sensor in range(SENSORS):
            extremes: Extremes = {}
            for second in range(2 * span, 2 * span + 2):
                extremes = widened(extremes, stored(sensor, second, first_us))
            batch.append(
                Rollup(asset=f"motor-{sensor}", sensor="de", start_us=span * FINE_SPAN_US, extremes=extremes)
            )
        with database.write() as connection:
            rollups.add(connection, batch)


def migrate(arguments: list[str], env: dict[str, str], *, kill_at_percent: int | None = None) -> None:
    started, peak_kb, cpu_s, line = time.perf_counter(), 0, 0.0, ""
    command = [processes.STETHOS, "migrate", "--pack", *arguments]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as process:
        os.set_blocking(process.stderr.fileno(), False)
        # The peak that `wait` reports would start from this process's own.
        while found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak_kb, cpu_s = int(found[1]), sum(psutil.Process(process.pid).cpu_times()[:2])
            for line in process.stderr:
                if (
                    kill_at_percent
                    and (done := re.search(r"(\d+)%", line))
                    and int(done[1]) >= kill_at_percent
                ):
                    process.kill()
            time.sleep(0.2)
        if process.wait() > 0:
            sys.exit(line + process.stderr.read())
    ending = f"killed after '{line.strip()}'" if process.returncode else "finished"
    wall_s = time.perf_counter() - started
    print(f"  migration {ending}: {wall_s:.0f} s, {cpu_s:.0f} s of CPU, {peak_kb / 1000:.0f} MB")


def compare(database: Database, first_us: int, seconds: int) -> None:
    """All are there, and random pages of them are what was written."""
    with database.read() as connection:
        assert history.count(connection) == seconds * SENSORS
        for _ in range(COMPARED_PAGES):
            sensor, first = random.randrange(SENSORS), random.randrange(seconds)
            found = history.page(
                connection, f"motor-{sensor}", limit=100, start_us=first_us + first * SECOND_US
            )
            assert found == [
                stored(sensor, each, first_us) for each in range(first, min(first + 100, seconds))
            ]


def go_on(database: Database, first_us: int, from_second: int, seconds: int) -> None:
    """More rows as today's recorder writes them, and then a few seconds of the real pipeline."""
    for first in range(from_second, seconds - ASSESSED_SECONDS, WRITTEN_SECONDS):
        own_seconds = range(first, min(first + WRITTEN_SECONDS, seconds - ASSESSED_SECONDS))
        with database.write() as connection:
            history.add(
                connection,
                [stored(sensor, each, first_us) for each in own_seconds for sensor in range(SENSORS)],
            )
    runner = EmbeddedRunner(Platform(Settings.model_construct(), database), no_classifiers)
    for second in range(seconds - ASSESSED_SECONDS, seconds):
        at = {"start_us": first_us + second * SECOND_US, "received_us": now_us()}
        runner.process({WINDOWS: [replace(plant.window(sensor, second), **at) for sensor in range(SENSORS)]})


def database_bytes(database: Database) -> int:
    """Everything in it, not only the assessments."""
    with database.read() as connection:
        if database.is_sqlite:
            return connection.scalar(
                sa.text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            )
        # Autovacuum would have done this over the hours that the rows take to arrive.
        connection.execution_options(isolation_level="AUTOCOMMIT").execute(sa.text("VACUUM ANALYZE"))
        return connection.scalar(sa.text("SELECT pg_database_size(current_database())"))


def build(url: str, arguments: list[str], seconds: int, *, by_migration: bool) -> int:
    """Gives the time of the first assessment. The last is recent, so that nothing expires."""
    first_us, old_seconds = (now_us() // SECOND_US - seconds) * SECOND_US, seconds - UNPACKED_SECONDS
    env = {"STETHOS_DATABASE_URL": url}
    with contextlib.closing(Database(url, durable=False)) as database:
        if by_migration:
            fill_as_the_first_release(database, first_us, old_seconds)
            add_rollups(database, first_us, seconds)
            migrate(arguments, env, kill_at_percent=50)
            migrate(arguments, env)
            compare(database, first_us, old_seconds)
        else:
            database.migrate()
            repeat_packs(database, first_us, old_seconds)
            add_rollups(database, first_us, seconds)
            list(packing.pack(database))
        plant.declare(env, SENSORS).close()
        go_on(database, first_us, old_seconds, seconds)
    return first_us


@contextlib.contextmanager
def embedded(folder: Path, _: bool) -> Iterator[tuple[str, list[str], processes.Deployment]]:
    """The database's URL, what tells `stethos migrate` of it, and the server, which is not started yet."""
    (folder / "data").mkdir(exist_ok=True)
    yield (
        f"sqlite:///{folder / 'data' / SQLITE_FILE}",
        ["--data", str(folder / "data")],
        processes.embedded(folder),
    )


@contextlib.contextmanager
def cluster(folder: Path, keep: bool) -> Iterator[tuple[str, list[str], processes.Deployment]]:
    stack, servers = Stack(folder.name), ("timescaledb", "redis")
    try:
        stack.start(*servers)
        env = stack.env(*servers)
        api = processes.Process(["service", "api"], env, folder / "api.log")
        yield env["STETHOS_DATABASE_URL"], [], processes.Deployment({"serve": api}, env)
    finally:
        stack.stop(*servers) if keep else stack.destroy()


def measure(deployment: processes.Deployment, first_us: int, seconds: int, requests: int) -> None:
    chance = random.Random()

    def period(span_us: int, *, newest: bool = False) -> dict[str, str]:
        end_us = first_us + seconds * SECOND_US
        end_us -= 0 if newest else chance.randrange(max(seconds * SECOND_US - span_us, 1))
        return {"start": to_iso(end_us - span_us), "end": to_iso(end_us)}

    assessments, trend = "/v1/assets/{}/assessments", "/v1/assets/{}/sensors/de/trend"
    as_the_page_asks = {"series": ["health", "x/rms"], "points": 600}
    routes = {
        "the fleet": ("/v1/fleet", dict),
        "the alarms": ("/v1/alarms", dict),
        "how long history lasts": ("/v1/history", dict),
        "an asset": ("/v1/assets/{}", dict),
        "the newest 100 assessments": (assessments, dict),
        "100 assessments of a random hour": (assessments, lambda: period(HOUR_US)),
        "trend, the last 30 days, every series": (trend, lambda: period(30 * DAY_US, newest=True)),
        "trend, the last day": (trend, lambda: period(DAY_US, newest=True) | as_the_page_asks),
        "trend, the last hour": (trend, lambda: period(HOUR_US, newest=True) | as_the_page_asks),
        "trend, a random ten minutes": (trend, lambda: period(10 * MINUTE_US) | as_the_page_asks),
        "trend, a random hour": (trend, lambda: period(HOUR_US) | as_the_page_asks),
    }
    server = deployment.process("api").popen.pid
    for name, (path, query) in routes.items():
        cpu_before_s = plant.cpu_s(server)
        answers = [
            deployment.api.get(
                path.format(f"motor-{chance.randrange(SENSORS)}"), params=query()
            ).raise_for_status()
            for _ in range(requests)
        ]
        cpu_ms = 1000 * (plant.cpu_s(server) - cpu_before_s) / requests
        p50, p99 = np.percentile([1000 * each.elapsed.total_seconds() for each in answers], [50, 99])
        assert all(each.json().get("items", True) for each in answers), f"{name}: an answer is empty"
        size_kb = len(answers[-1].content) / 1000
        print(
            f"  {name} ({size_kb:.0f} kB): median {p50:.1f} ms, p99 {p99:.1f} ms, API's CPU {cpu_ms:.1f} ms"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stores = {"timescaledb": cluster, "sqlite": embedded}
    parser.add_argument("stores", nargs="*", default=list(stores))
    parser.add_argument("--stored", type=int, default=10_000_000)
    parser.add_argument("--requests", type=int, default=100, help="of each kind")
    parser.add_argument("--migrate", action="store_true")
    parser.add_argument(
        "--keep", type=Path, help="TimescaleDB's data stays in the stack of the folder's name"
    )
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    seconds = options.stored // SENSORS // PACK_ROWS * PACK_ROWS + UNPACKED_SECONDS
    for store in options.stores:
        with contextlib.ExitStack() as cleanup:
            folder = options.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            folder.mkdir(exist_ok=True)
            url, arguments, deployment = cleanup.enter_context(stores[store](folder, bool(options.keep)))
            print(f"{store}: {seconds * SENSORS:,} assessments (targets: 200 bytes, p99 under 50 ms)")
            if not (built := folder / f"{store}-{seconds}").exists():
                built.write_text(str(build(url, arguments, seconds, by_migration=options.migrate)))
            with contextlib.closing(Database(url)) as database:
                size = database_bytes(database)
            print(f"  {size / 1e9:.2f} GB in all: {size / (seconds * SENSORS):.0f} bytes for each assessment")
            with deployment:
                measure(deployment, int(built.read_text()), seconds, options.requests)


if __name__ == "__main__":
    main()
