"""Packs: a few hundred consecutive assessments or roll-ups of one sensor, stored by column in one row.

The packs of a track never overlap in time. A reader takes the unpacked rows first and the packs after,
so a row that is packed in between is seen twice, and never missed.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from stethos_common.clock import MINUTE_US, SECOND_US, to_us
from stethos_common.vocabulary import Severity
from stethos_store import columns
from stethos_store.inserts import insert
from stethos_store.schema import Moment, metadata

# What stands for the span of a roll-up in a pack of assessments.
ASSESSMENTS = 0
# A layout takes about 5 kB, which this many rows bring down to 10 bytes each. A pack holds fewer than
# twice as many, and the view in SQLite counts no further than that.
PACK_ROWS = 512
# A pack of fewer rows is written anew with those that follow, so that a slow sensor's packs fill too.
SMALL_PACK_ROWS = 200
# A pack's key, index entries and share of half-filled pages, as measured on both databases.
OVERHEAD_BYTES = 1500
# Packing stays this far behind the clock, so that live data need not be compared with the packs.
HEAD_START_US = MINUTE_US
# Thinning leaves a normal assessment this often. It is a tenth short of five minutes, so that a sensor
# which sends every five minutes loses nothing, even if it is not punctual.
THINNED_GAP_US = 270 * SECOND_US
EARLIEST_US, LATEST_US = (to_us(datetime(year, 1, 1, tzinfo=UTC)) for year in (2, 9999))
REWRITE_LOCK = 0x5354504B

packs = sa.Table(
    "packs",
    metadata,
    sa.Column("span_us", sa.BigInteger, primary_key=True),
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("first_time", Moment, primary_key=True),
    sa.Column("last_time", Moment, nullable=False),
    sa.Column("first_received", Moment, nullable=False),
    sa.Column("last_received", Moment, nullable=False),
    sa.Column("row_count", sa.Integer, nullable=False),
    # How many of them thinning would delete.
    sa.Column("spare_count", sa.Integer, nullable=False),
    sa.Column("size_bytes", sa.Integer, nullable=False),
    sa.Column("layout", sa.Text, nullable=False),
    sa.Column("records", sa.LargeBinary, nullable=False),
    # Retention surveys every pack. From this index it reads 100 bytes of each, and from the table a page.
    sa.Index(
        "ix_packs_survey",
        *("span_us", "first_received", "last_received", "asset", "sensor", "first_time", "last_time"),
        *("row_count", "spare_count", "size_bytes"),
    ),
)
# For each sensor that has had assessments packed, the time of the newest that was packed, thinned or removed.
marks = sa.Table(
    "history_marks",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("packed_until", Moment, index=True),
    sa.Column("thinned_until", Moment),
    sa.Column("removed_until", Moment),
)

Json = dict[str, Any]
PackRow = sa.Row[*tuple[Any, ...]]


class Track(NamedTuple):
    """One sensor's assessments, or its roll-ups of one span."""

    span_us: int
    asset: str
    sensor: str

    def within(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(*(table.c[name] == value for name, value in self._asdict().items() if name in table.c))

    def between(self, start_us: int | None, end_us: int | None) -> Json:
        """From `start_us` up to but not including `end_us`. None leaves that side open."""
        return self._asdict() | {
            "start_us": EARLIEST_US if start_us is None else min(max(start_us, EARLIEST_US), LATEST_US),
            "end_us": LATEST_US if end_us is None else min(max(end_us, EARLIEST_US), LATEST_US),
        }


class PackExcerpt(NamedTuple):
    """The rows of one pack that lie in a range of time, oldest first."""

    packed: columns.Packed
    rows: columns.Rows
    times_us: np.ndarray


def in_range(table: sa.Table) -> sa.ColumnElement[bool]:
    """A track's unpacked rows in a range of time. `Track.between` gives the parameters."""
    return _of_track(table) & (table.c.time >= _START) & (table.c.time < _END)


def _of_track(table: sa.FromClause) -> sa.ColumnElement[bool]:
    return sa.and_(*(table.c[name] == sa.bindparam(name) for name in Track._fields if name in table.c))


# The queries of a read are built once, since building one takes longer than running it.
_START, _END = sa.bindparam("start_us", type_=Moment), sa.bindparam("end_us", type_=Moment)
_earlier = packs.alias()
_STRADDLING = sa.select(sa.func.max(_earlier.c.first_time)).where(
    _of_track(_earlier), _earlier.c.first_time <= _START
)
OVERLAPPING = sa.and_(
    _of_track(packs),
    packs.c.first_time >= sa.func.coalesce(_STRADDLING.scalar_subquery(), _START),
    packs.c.first_time < _END,
    packs.c.last_time >= _START,
)
"""As `in_range`, of packs."""
_CONTENTS = (
    sa.select(packs.c.first_time, packs.c.last_time, packs.c.layout, packs.c.records, packs.c.row_count)
    .where(OVERLAPPING)
    .limit(sa.bindparam("at_once"))
)
_OLDEST_FIRST = _CONTENTS.order_by(packs.c.first_time)
_NEWEST_FIRST = _CONTENTS.order_by(packs.c.first_time.desc())


def excerpts(
    connection: sa.Connection,
    track: Track,
    start_us: int | None,
    end_us: int | None,
    *,
    rows_wanted: int,
    newest_first: bool = False,
) -> Iterator[PackExcerpt]:
    """Of every pack in the range. They are fetched as they are asked for, about `rows_wanted` at a time."""
    query, at_once = _NEWEST_FIRST if newest_first else _OLDEST_FIRST, min(rows_wanted // PACK_ROWS + 1, 32)
    while True:
        found = connection.execute(query, track.between(start_us, end_us) | {"at_once": at_once}).all()
        for pack in found:
            if len((excerpt := excerpt_of(pack, start_us, end_us)).rows):
                yield excerpt
        if len(found) < at_once:
            return
        if newest_first:
            end_us = found[-1].first_time
        else:
            start_us = found[-1].last_time + 1


def excerpt_of(pack: PackRow, start_us: int | None, end_us: int | None) -> PackExcerpt:
    packed = _unpack(pack)
    times_us = packed.integers("time_us")
    first = 0 if start_us is None else np.searchsorted(times_us, start_us)
    stop = len(times_us) if end_us is None else np.searchsorted(times_us, end_us)
    return PackExcerpt(packed, np.arange(first, stop), times_us[first:stop])


def _unpack(pack: PackRow) -> columns.Packed:
    return columns.Packed(pack.layout, pack.records, pack.row_count)


def surveyed(*conditions: sa.ColumnElement[bool]) -> sa.CTE:
    """Packs of assessments, to be grouped by sensor. Grouping the table, SQLite would read a page of each."""
    table = packs.c
    spare_bytes = sa.cast(table.size_bytes, sa.Float) * table.spare_count / table.row_count
    query = sa.select(table.asset, table.sensor, table.first_time, table.last_time, table.size_bytes)
    query = query.add_columns(sa.type_coerce(spare_bytes, sa.Float).label("spare_bytes"))
    return query.where(table.span_us == ASSESSMENTS, *conditions).cte().prefix_with("MATERIALIZED")


def lock(connection: sa.Connection) -> None:
    """One transaction at a time changes packs, whichever replica it is in. SQLite has one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(REWRITE_LOCK)))


def take(connection: sa.Connection, track: Track, first_times_us: Sequence[int]) -> list[Json]:
    """Deletes these packs, and gives their documents, oldest first."""
    table = packs.c
    taken = packs.delete().where(track.within(packs), table.first_time.in_(first_times_us))
    found = connection.execute(
        taken.returning(table.first_time, table.layout, table.records, table.row_count)
    )
    in_order = sorted(found, key=lambda pack: pack.first_time)
    return [document for pack in in_order for document in _unpack(pack).documents()]


def put(connection: sa.Connection, track: Track, documents: Sequence[Json]) -> int:
    """They are oldest first, and no pack lies among them. Gives the bytes that they take."""
    count, size_bytes = len(documents), 0
    pack_count = count and max(count // PACK_ROWS, 1)
    for number in range(pack_count):
        own = documents[number * count // pack_count : (number + 1) * count // pack_count]
        layout, records = columns.pack(own)
        # A roll-up's age counts from its own time.
        received_us: list[Any] = [each.get("received_us", each["time_us"]) for each in own]
        row: Json = track._asdict() | {
            "first_time": own[0]["time_us"],
            "last_time": own[-1]["time_us"],
            "first_received": min(received_us),
            "last_received": max(received_us),
            "row_count": len(own),
            "spare_count": len(own) - len(thinned(own)) if track.span_us == ASSESSMENTS else 0,
            "size_bytes": len(layout) + len(records) + OVERHEAD_BYTES,
            "layout": layout,
            "records": records,
        }
        connection.execute(packs.insert(), row)
        size_bytes += row["size_bytes"]
    return size_bytes


def thinned(assessments: Sequence[Json]) -> list[Json]:
    """Those with anything wrong, and of the rest a sample of each channel in each state."""
    kept: list[Json] = []
    due_us: dict[tuple[str, str | None], int] = {}
    for each in assessments:
        time_us = each["time_us"]
        sampled = [(each["state"], channel) for channel in each.get("indicators") or [None]]
        if "findings" in each or "sensor_problems" in each or each["severity"] not in (None, Severity.NORMAL):
            kept.append(each)
        elif any(time_us >= due_us.get(key, time_us) for key in sampled):
            kept.append(each)
            due_us |= dict.fromkeys(sampled, time_us + THINNED_GAP_US)
    return kept


def mark(connection: sa.Connection, name: str, times_us: dict[tuple[str, str], int]) -> None:
    """Moves one of the marks of these assets' sensors forward."""
    statement = insert(connection, marks)
    new = statement.excluded[name]
    statement = statement.on_conflict_do_update(
        index_elements=["asset", "sensor"],
        set_={name: new},
        where=marks.c[name].is_(None) | (marks.c[name] < new),
    )
    if rows := [{"asset": asset, "sensor": sensor, name: us} for (asset, sensor), us in times_us.items()]:
        connection.execute(statement, rows)
