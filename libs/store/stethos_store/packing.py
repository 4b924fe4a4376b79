"""Moves assessments and roll-ups from rows into packs.

Each step is one small transaction, so the work can stop anywhere and all history stays readable meanwhile.
That makes it the migration of an earlier release's rows too.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from stethos_common.clock import DAY_US, HOUR_US, now_us
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US, merge
from stethos_store import history, packs, rollups
from stethos_store.database import Database
from stethos_store.packs import ASSESSMENTS, PACK_ROWS, SMALL_PACK_ROWS, Json, Track

# How old a track's first row gets before the track is packed with fewer than PACK_ROWS. A shorter wait
# leaves fewer large rows, and writes each slow sensor's last pack anew more often.
WAITS_US = {ASSESSMENTS: 12 * HOUR_US, FINE_SPAN_US: 12 * HOUR_US, COARSE_SPAN_US: 2 * DAY_US}
PROGRESS_EVERY_S = 5


class PackingProgress(NamedTuple):
    done: int
    total: int


class _Due(NamedTuple):
    track: Track
    from_us: int
    """No unpacked row is older. It saves each step a walk over the index entries of deleted rows."""
    until_us: int
    overdue_us: int
    rows: int


def pack(database: Database, *, everything: bool = False) -> Iterator[PackingProgress]:
    """One pass, which yields after each step. With `everything`, no row waits for more to come."""
    with database.read() as connection:
        queue = deque(due for span_us in WAITS_US for due in _survey(connection, span_us, everything))
    done, total = 0, sum(due.rows for due in queue)
    # Sensors wrote in turn. Packing them in turn comes back to each page while it is still cached.
    while queue:
        due = queue.popleft()
        with database.write() as connection:
            times_us = _pack_oldest(connection, due)
        step = min(len(times_us), due.rows) if times_us else due.rows
        if step < due.rows:
            queue.append(due._replace(from_us=times_us[-1] + 1, rows=due.rows - step))
        done += step
        yield PackingProgress(done, total)


def reporting(
    steps: Iterator[PackingProgress], say: Callable[[str], object], every_s: float = PROGRESS_EVERY_S
) -> Iterator[None]:
    """Says how far a pass is, if it takes long, as after an upgrade."""
    report_at, has_reported = time.monotonic() + every_s, False
    for done, total in steps:
        if time.monotonic() > report_at or (has_reported and done == total):
            say(f"packed {done:,} of {total:,} rows of history ({100 * done // total}%)")
            report_at, has_reported = time.monotonic() + every_s, True
        yield


def _table(span_us: int) -> sa.Table:
    return history.unpacked if span_us == ASSESSMENTS else rollups.rollups


def _survey(connection: sa.Connection, span_us: int, everything: bool) -> Iterator[_Due]:
    """Reads only the primary key."""
    table, now = _table(span_us).c, now_us()
    until_us = now - packs.HEAD_START_US - (0 if everything else span_us)
    overdue_us = until_us if everything else now - WAITS_US[span_us]
    oldest, count = sa.func.min(table.time), sa.func.count()
    query = sa.select(table.asset, table.sensor, oldest, count).where(table.time < until_us)
    if span_us != ASSESSMENTS:
        query = query.where(table.span_us == span_us)
    query = query.group_by(table.asset, table.sensor).having((count >= PACK_ROWS) | (oldest < overdue_us))
    for asset, sensor, from_us, rows in connection.execute(query):
        yield _Due(Track(span_us, asset, sensor), from_us, until_us, overdue_us, rows)


def _pack_oldest(connection: sa.Connection, due: _Due) -> list[int]:
    """Gives the times that it packed."""
    track, table, stored = due.track, _table(due.track.span_us), packs.packs.c
    packs.lock(connection)
    waiting = sa.select(table.c.time).where(
        track.within(table), table.c.time.between(due.from_us, due.until_us - 1)
    )
    times_us = connection.scalars(waiting.order_by(table.c.time).limit(PACK_ROWS)).all()
    if not times_us or (len(times_us) < PACK_ROWS and times_us[0] >= due.overdue_us):
        return []
    first_us, last_us = times_us[0], times_us[-1]

    around = sa.select(stored.first_time, stored.last_time, stored.row_count).where(track.within(packs.packs))
    earlier = around.where(stored.first_time <= first_us).order_by(stored.first_time.desc())
    later = around.where(stored.first_time > first_us).order_by(stored.first_time)
    previous, following = (connection.execute(query.limit(1)).first() for query in (earlier, later))
    if following:
        last_us = min(last_us, following.first_time - 1)
    joined: dict[int, Json] = {}
    if previous and (previous.last_time >= first_us or previous.row_count < SMALL_PACK_ROWS):
        joined = {each["time_us"]: each for each in packs.take(connection, track, [previous.first_time])}

    taken = table.delete().where(track.within(table), table.c.time.between(first_us, last_us))
    new = (_assessments if track.span_us == ASSESSMENTS else _rollups)(connection, taken, joined)
    joined |= new
    packs.put(connection, track, [joined[time_us] for time_us in sorted(joined)])
    if new and track.span_us == ASSESSMENTS:
        packs.mark(connection, "packed_until", {(track.asset, track.sensor): max(new)})
    return sorted(new)


def _assessments(connection: sa.Connection, taken: sa.Delete, _: dict[int, Json]) -> dict[int, Json]:
    """As plain JSON, so that a field which this release does not know is kept too."""
    bodies: Any = connection.scalars(taken.returning(sa.type_coerce(history.unpacked.c.body, sa.Text))).all()
    return {each["time_us"]: each for each in map(msgspec.json.decode, bodies)}


def _rollups(connection: sa.Connection, taken: sa.Delete, packed: dict[int, Json]) -> dict[int, Json]:
    table, documents = rollups.rollups.c, {}
    for start_us, extremes in connection.execute(taken.returning(table.time, table.extremes)):
        known = rollups.extremes_in(packed[start_us]) if start_us in packed else {}
        documents[start_us] = rollups.as_document(start_us, merge(known, extremes))
    return documents
