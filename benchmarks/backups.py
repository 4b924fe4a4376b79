"""Time and memory of `backup` and `restore`, and an assessment's size on disk. Needs the stack running."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from scripts.stack import Stack
from stethos_common.clock import SECOND_US, now_us
from stethos_common.stages import AssetState
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_signals.simulator.machine import Machine
from stethos_signals.simulator.messages import vibration_window
from stethos_store import history, packing
from stethos_store.database import SQLITE_FILE, Database
from tests.processes import STETHOS
from tests.servers import new_database

SIZES = (20_000, 200_000)
# Gzip looks back 32 KiB, far less than these take, so repeating them does not flatter it.
DISTINCT = 500


def fill(folder: Path, count: int) -> None:
    """With assessments of a simulated, healthy three-axis sensor."""
    state, start_us = AssetState(), now_us() - count * SECOND_US
    windows = (vibration_window(Machine(), start_us=number * SECOND_US) for number in range(DISTINCT))
    distinct = [each for window in windows for each in assess(extract(window), state)]
    with contextlib.closing(Database.in_folder(folder, durable=False)) as database:
        database.migrate()
        for first in range(0, count, DISTINCT):
            batch = [replace(each, time_us=start_us + first * SECOND_US + each.time_us) for each in distinct]
            with database.write() as connection:
                history.add(connection, batch)
            list(packing.pack(database))


def measure(label: str, *arguments: str | Path, database_url: str = "") -> None:
    started = time.perf_counter()
    env = {"STETHOS_DATABASE_URL": database_url}
    with subprocess.Popen([STETHOS, *arguments], env=env, stderr=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(process.communicate()[1].decode())
    seconds, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"  {label:26}{seconds:6.1f} s, {cpu_s:5.1f} s of CPU, {usage.ru_maxrss / 1024:4.0f} MiB")


def main() -> None:
    for count in SIZES:
        with tempfile.TemporaryDirectory() as name, new_database(Stack()) as url:
            folder, file = Path(name), Path(name) / "backup"
            # In a process of its own, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, folder, count).result()
            print(f"{count:,} assessments")
            measure("backup of SQLite", "backup", file, "--data", folder)
            measure("restore into SQLite", "restore", file, "--data", folder / "copy")
            measure("restore into TimescaleDB", "restore", file, database_url=url)
            measure("backup of TimescaleDB", "backup", file, database_url=url)
            with contextlib.closing(Database(url)) as database, database.read() as connection:
                timescale = connection.exec_driver_sql("SELECT hypertable_size('assessments')").scalar_one()
            sizes = {"SQLite": (folder / SQLITE_FILE).stat().st_size, "TimescaleDB": timescale}
            sizes["the backup"] = file.stat().st_size
            print(
                "  bytes each:", ", ".join(f"{size / count:.0f} in {where}" for where, size in sizes.items())
            )


if __name__ == "__main__":
    main()
