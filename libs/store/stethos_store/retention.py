"""Expiry by age and by size. Age counts from receipt, so that loaded history is not deleted on arrival.

Only features of TimescaleDB's Apache edition are used, so both editions behave alike. What may take long
is a generator, which yields after each small transaction.
"""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from stethos_common.clock import DAY_US, now_us
from stethos_common.evidence import Reason
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US
from stethos_store import packs
from stethos_store.database import Database
from stethos_store.history import unpacked
from stethos_store.keys import keys
from stethos_store.packs import ASSESSMENTS, SMALL_PACK_ROWS, Track, marks
from stethos_store.rollups import rollups
from stethos_store.waveforms import waveforms

ROLLUP_DAYS = {FINE_SPAN_US: 90, COARSE_SPAN_US: 3660}
# What one transaction deletes or rewrites, so that SQLite's only writer is never held for long.
BATCH_ROWS = 2000
BATCH_WAVEFORMS = 50
BATCH_PACKS = 100
THINNED_PACKS = 8
# A slow sensor's pack spans days. It is written anew without its expired rows once they are this overdue.
OVERDUE_US = DAY_US
NEVER_THINNED_US = DAY_US

_PACKS = packs.packs.c
_OF_ASSESSMENTS = _PACKS.span_us == ASSESSMENTS
_LOSSES = marks.select().where(
    marks.c.asset == sa.bindparam("asset"),
    marks.c.removed_until.is_not(None) | marks.c.thinned_until.is_not(None),
)


class Loss(NamedTuple):
    """What retention has taken from a sensor's assessments. Each is None if it took nothing that way."""

    removed_until_us: int | None
    """The time of the newest that has expired."""
    thinned_until_us: int | None
    """The time of the newest normal one that was deleted to stay under the cap."""


class Thinning(NamedTuple):
    """What one step deleted."""

    track: Track
    rows: int
    until_us: int


def losses(connection: sa.Connection, asset: str) -> dict[str, Loss]:
    """By sensor, for those that have lost any."""
    found = connection.execute(_LOSSES, {"asset": asset})
    return {row.sensor: Loss(row.removed_until, row.thinned_until) for row in found}


def history_bytes(connection: sa.Connection) -> int:
    """What counts against the cap: the packs of assessments, and nothing else."""
    return connection.scalar(sa.select(sa.func.sum(_PACKS.size_bytes)).where(_OF_ASSESSMENTS)) or 0


def expire_assessments(database: Database, *, before_us: int) -> Iterator[None]:
    old_rows = (unpacked.c.time < before_us) & (unpacked.c.received < before_us)
    yield from _delete(database, unpacked, old_rows, BATCH_ROWS, noting=unpacked.c.time)
    yield from _delete(
        database, packs.packs, _expired_packs(ASSESSMENTS, before_us), BATCH_PACKS, noting=_PACKS.last_time
    )
    overdue = sa.select(_PACKS.asset, _PACKS.sensor, _PACKS.first_time)
    with database.read() as connection:
        found = connection.execute(
            overdue.where(_OF_ASSESSMENTS, _PACKS.first_received < before_us - OVERDUE_US)
        ).all()
    for asset, sensor, first_us in found:
        track = Track(ASSESSMENTS, asset, sensor)
        with database.write() as connection:
            packs.lock(connection)
            stored = packs.take(connection, track, [first_us])
            packs.put(connection, track, [each for each in stored if each["received_us"] >= before_us])
            if gone_us := [each["time_us"] for each in stored if each["received_us"] < before_us]:
                packs.mark(connection, "removed_until", {(asset, sensor): gone_us[-1]})
        yield


def _expired_packs(span_us: int, before_us: int) -> sa.ColumnElement[bool]:
    return sa.and_(
        _PACKS.span_us == span_us, _PACKS.first_received < before_us, _PACKS.last_received < before_us
    )


def _delete(
    database: Database,
    table: sa.Table,
    is_due: sa.ColumnElement[bool],
    batch: int,
    *,
    noting: sa.ColumnElement[int] | None = None,
) -> Iterator[None]:
    """`noting` is the time up to which a sensor's assessments are then marked as removed."""
    key = list(table.primary_key)
    delete = table.delete().where(is_due, *(each == sa.bindparam(f"old_{each.name}") for each in key))
    query = sa.select(*key, (sa.null() if noting is None else noting).label("until")).where(is_due)
    if table is unpacked:
        # So that only the index is searched. After an upgrade, the table may hold gigabytes.
        query = query.order_by(*key)
    while True:
        # The search may be long, so it holds no lock.
        with database.read() as connection:
            due = connection.execute(query.limit(batch)).all()
        if not due:
            return
        with database.write() as connection:
            packs.lock(connection)
            connection.execute(delete, [{f"old_{k}": v for k, v in row._asdict().items()} for row in due])
            if noting is not None:
                in_order = sorted(due, key=lambda row: row.until)
                packs.mark(
                    connection, "removed_until", {(row.asset, row.sensor): row.until for row in in_order}
                )
        yield


def thin_assessments(database: Database, *, max_bytes: int) -> Iterator[Thinning]:
    """Past the cap, takes the oldest normal history of whichever sensor holds the most of it, and so on.

    What `packs.thinned` keeps, and each sensor's newest day, stay even if they alone are past the cap.
    """
    old = packs.surveyed(_PACKS.spare_count > 0, _PACKS.last_time < now_us() - NEVER_THINNED_US).c
    holdings = sa.select(-sa.func.sum(old.size_bytes), old.asset, old.sensor).group_by(old.asset, old.sensor)
    with database.read() as connection:
        excess_bytes = history_bytes(connection) - max_bytes
        if excess_bytes <= 0:
            return
        heaviest = sorted(map(tuple, connection.execute(holdings)))
    thinned_until_us: dict[Track, int] = {}
    while heaviest and excess_bytes > 0:
        negative_bytes, asset, sensor = heapq.heappop(heaviest)
        track = Track(ASSESSMENTS, asset, sensor)
        with database.write() as connection:
            packs.lock(connection)
            chosen = _next_to_thin(connection, track, thinned_until_us.get(track), excess_bytes)
            if not chosen:
                continue
            stored = packs.take(connection, track, [pack.first_time for pack in chosen])
            kept = packs.thinned(stored)
            excess_bytes -= sum(pack.size_bytes for pack in chosen) - packs.put(connection, track, kept)
            until_us = max({each["time_us"] for each in stored} - {each["time_us"] for each in kept})
            packs.mark(connection, "thinned_until", {(asset, sensor): until_us})
        thinned_until_us[track] = until_us
        negative_bytes += sum(pack.size_bytes for pack in chosen if pack.spare_count)
        heapq.heappush(heaviest, (negative_bytes, asset, sensor))
        yield Thinning(track, len(stored) - len(kept), until_us)


def _next_to_thin(
    connection: sa.Connection, track: Track, from_us: int | None, excess_bytes: int
) -> list[packs.PackRow]:
    """A few packs in a row, from the oldest that has rows to spare, or from a small one just before it."""
    newest_us = connection.execute(sa.select(marks.c.packed_until).where(track.within(marks))).scalar_one()
    until_us = min(newest_us, now_us()) - NEVER_THINNED_US
    headings = sa.select(_PACKS.first_time, _PACKS.row_count, _PACKS.spare_count, _PACKS.size_bytes)
    old = headings.where(packs.OVERLAPPING, _PACKS.last_time < until_us).order_by(_PACKS.first_time)
    old = old.params(track.between(from_us, until_us))
    oldest = connection.execute(old.where(_PACKS.spare_count > 0).limit(1)).first()
    if oldest is None:
        return []
    earlier = headings.where(track.within(packs.packs), _PACKS.first_time < oldest.first_time)
    previous = connection.execute(earlier.order_by(_PACKS.first_time.desc()).limit(1)).first()
    chosen = [previous] if previous and previous.row_count < SMALL_PACK_ROWS else []
    for pack in connection.execute(
        old.where(_PACKS.first_time >= oldest.first_time).limit(THINNED_PACKS)
    ).all():
        if excess_bytes <= 0 or not pack.spare_count:
            break
        chosen.append(pack)
        excess_bytes -= pack.size_bytes * pack.spare_count // pack.row_count
    return chosen


def expire_waveforms(database: Database, *, before_us: int, max_bytes: int) -> None:
    """Periodic samples go first. References and alarm evidence go only if they alone are past the cap."""
    table = waveforms.c
    order = sa.select(table.asset, table.sensor, table.time, table.reason, table.requested, table.size_bytes)
    order = order.where(table.size_bytes.is_not(None)).order_by(table.reason, table.requested)
    with database.read() as connection:
        size, due = _waveform_bytes(connection), []
        with connection.execute(order.execution_options(yield_per=BATCH_ROWS)) as rows:
            for row in rows:
                if size <= max_bytes and (row.reason != Reason.PERIODIC or row.requested >= before_us):
                    break
                size -= row.size_bytes
                due.append({"old_asset": row.asset, "old_sensor": row.sensor, "old_time": row.time})
    delete = waveforms.delete().where(
        *(key == sa.bindparam(f"old_{key.name}") for key in waveforms.primary_key)
    )
    for start in range(0, len(due), BATCH_WAVEFORMS):
        with database.write() as connection:
            connection.execute(delete, due[start : start + BATCH_WAVEFORMS])


def expire_rollups(database: Database) -> Iterator[None]:
    """A pack goes when the last of it has expired."""
    for span_us, days in ROLLUP_DAYS.items():
        before_us = now_us() - days * DAY_US
        old_rows = (rollups.c.span_us == span_us) & (rollups.c.time < before_us)
        yield from _delete(database, rollups, old_rows, BATCH_ROWS)
        yield from _delete(database, packs.packs, _expired_packs(span_us, before_us), BATCH_PACKS)


def expire_keys(database: Database) -> None:
    with database.write() as connection:
        connection.execute(keys.delete().where(keys.c.expires < now_us()))


def _waveform_bytes(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.sum(waveforms.c.size_bytes))) or 0
