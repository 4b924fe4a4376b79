"""Recording to TimescaleDB beside psycopg's `executemany`: `python -m benchmarks.speed.recording`.

Both sides write the same rows to the same table, skip repeats, and commit each batch.
"""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator

import msgspec
import psycopg
from msgspec.structs import replace

from benchmarks.speed import plant
from benchmarks.speed.side_by_side import Row, in_turns
from scripts.stack import Stack, temporary_stack
from stethos.pipeline.topology import RECORDER
from stethos_common.assessments import Assessment
from stethos_common.check_lists import for_history
from stethos_common.clock import SECOND_US, to_datetime
from stethos_store import history
from tests.servers import new_database

SENSORS = 150
RECORDED = 15_000
ROUNDS = 3
INSERT = "INSERT INTO unpacked_assessments VALUES (%s, %s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING"

Write = Callable[[list[Assessment]], None]


@contextlib.contextmanager
def executemany(env: dict[str, str]) -> Iterator[Write]:
    def write(batch: list[Assessment]) -> None:
        rows = (
            (
                a.asset,
                to_datetime(a.time_us),
                a.sensor,
                to_datetime(a.received_us),
                a.state.value,
                a.severity.value,
                a.health,
                msgspec.json.encode(a).decode(),
            )
            for a in batch
        )
        connection.cursor().executemany(INSERT, rows)
        connection.commit()

    plant.declare(env, 0).close()
    with psycopg.connect(env["STETHOS_DATABASE_URL"]) as connection:
        yield write


@contextlib.contextmanager
def stethos(env: dict[str, str]) -> Iterator[Write]:
    def write(batch: list[Assessment]) -> None:
        with database.write() as connection:
            history.add(connection, batch)

    with contextlib.closing(plant.declare(env, 0)) as database:
        yield write


def rows_per_s(stack: Stack, writer: Callable, rows: list[Assessment], batch: int) -> float:
    with new_database(stack) as url, writer({"STETHOS_DATABASE_URL": url}) as write:
        write(rows[:SENSORS])  # The first rows of a day make its chunk.
        started = time.perf_counter()
        for first in range(SENSORS, len(rows), batch):
            write(rows[first : first + batch])
        return RECORDED / (time.perf_counter() - started)


def main() -> None:
    sample = for_history(plant.assessment())
    rows = [
        replace(sample, asset=f"motor-{n % SENSORS}", time_us=sample.time_us + n // SENSORS * SECOND_US)
        for n in range(SENSORS + RECORDED)
    ]
    with temporary_stack("timescaledb") as stack:
        for batch, target in ((RECORDER.max_batch, 3), (RECORDER.max_batch // 10, None)):
            sides = [
                functools.partial(rows_per_s, stack, writer, rows, batch) for writer in (stethos, executemany)
            ]
            ours, peer = in_turns(sides, ROUNDS)
            print(Row(f"Recording, batches of {batch:,}", ours, "executemany", peer, target), flush=True)


if __name__ == "__main__":
    main()
