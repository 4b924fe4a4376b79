"""Assessments, and each sensor's latest.

An assessment is first a row of its own, which is quick to write, and later part of a pack, which is small.
Where both hold one sensor and time, the row is the newer version.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sa

from stethos_common.assessments import Assessment
from stethos_common.clock import now_us
from stethos_common.summaries import Latest, LatestHeadline
from stethos_store import packs, shared_times
from stethos_store.columns import Packed
from stethos_store.filters import among, before, during
from stethos_store.inserts import insert_new_items, upsert
from stethos_store.packs import ASSESSMENTS, Track, marks
from stethos_store.schema import Document, Moment, metadata

# Keeps a query well under the number of parameters that either database allows.
TIMES_PER_QUERY = 5000

# A hypertable in TimescaleDB. The columns beside `body` repeat its headline values for SQL users.
unpacked = sa.Table(
    "unpacked_assessments",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("time", Moment, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("received", Moment, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("severity", sa.Text),
    sa.Column("health", sa.Float),
    sa.Column("body", Document(Assessment, arrays_take_null=True), nullable=False),
)
# The view that gives SQL users all of them, packed or not. `page` is many times faster.
assessments = sa.table("assessments", *(sa.column(column.name, column.type) for column in unpacked.c))
latest = sa.Table(
    "latest",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("time", Moment, nullable=False),
    sa.Column("body", Document(Latest), nullable=False),
)


COLUMN_READERS: dict[str, Callable[[Assessment], Any]] = {
    "asset": attrgetter("asset"),
    "time": attrgetter("time_us"),
    "sensor": attrgetter("sensor"),
    "received": attrgetter("received_us"),
    "state": attrgetter("state"),
    "severity": attrgetter("severity"),
    "health": attrgetter("health"),
    "body": lambda assessment: assessment,
}


_decode = msgspec.json.Decoder(Assessment).decode
_PACKED_UNTIL = sa.select(sa.func.max(marks.c.packed_until))


def add(connection: sa.Connection, batch: Sequence[Assessment]) -> None:
    """Harmless to repeat. Assessments that share a time are all kept, as `shared_times` says."""
    if not batch:
        return
    all_were_new = insert_new_items(connection, unpacked, batch, COLUMN_READERS)
    # Only after the insert, which waits for any packing of the same times to end.
    behind = _behind_packing(connection, batch)
    if all_were_new and not behind:
        return
    by_sensor = defaultdict(list)
    for assessment in batch:
        if not all_were_new or (assessment.asset, assessment.sensor) in behind:
            by_sensor[assessment.asset, assessment.sensor].append(assessment)
    for (asset, sensor), own in by_sensor.items():
        rows = _SensorRows(connection, Track(ASSESSMENTS, asset, sensor))
        if (asset, sensor) in behind:
            rows.take_back(own)
        rows.fetch([assessment.time_us for assessment in own])
        for assessment in own:
            rows.place(assessment)
        changed = [
            {name: read(each) for name, read in COLUMN_READERS.items()} for each in rows.changed.values()
        ]
        upsert(connection, unpacked, changed)


def _behind_packing(connection: sa.Connection, batch: Sequence[Assessment]) -> set[tuple[str, str]]:
    """The sensors whose packs may hold one of these times. For live data, that takes no query."""
    # The other half allows for the clock of the replica that packs.
    if min(each.time_us for each in batch) > now_us() - packs.HEAD_START_US // 2:
        return set()
    newest_us = connection.scalar(_PACKED_UNTIL)
    old = [] if newest_us is None else [each for each in batch if each.time_us <= newest_us]
    behind = set()
    for first in range(0, len(old), TIMES_PER_QUERY):
        some = old[first : first + TIMES_PER_QUERY]
        query = marks.select().where(
            among(marks.c.asset, {each.asset for each in some}),
            marks.c.packed_until >= min(each.time_us for each in some),
        )
        until_us = {(row.asset, row.sensor): row.packed_until for row in connection.execute(query)}
        for each in some:
            if (key := (each.asset, each.sensor)) in until_us and each.time_us <= until_us[key]:
                behind.add(key)
    return behind


class _PackedRow(NamedTuple):
    packed: Packed
    row: int


def _read(places: Iterable[_PackedRow | Assessment]) -> list[Assessment]:
    """Spells out the rows of each pack together, which is much faster than one by one."""
    places, rows = list(places), defaultdict(list)
    for each in places:
        if isinstance(each, _PackedRow):
            rows[each.packed].append(each.row)
    texts = {packed: iter(packed.texts(np.array(own))) for packed, own in rows.items()}
    return [_decode(next(texts[each.packed])) if isinstance(each, _PackedRow) else each for each in places]


class _SensorRows:
    """One sensor's assessments by their time, read as they are needed."""

    def __init__(self, connection: sa.Connection, track: Track) -> None:
        self._connection, self._track = connection, track
        self._known: dict[int, Assessment | None] = {}
        self.changed: dict[int, Assessment] = {}

    def take_back(self, inserted: Sequence[Assessment]) -> None:
        """The table took these without knowing of the packs, so those with a packed time must go again."""
        packed = self._packed([each.time_us for each in inserted])
        if repeats := [{"at": each.time_us, "sent": each} for each in inserted if each.time_us in packed]:
            is_it = (unpacked.c.time == sa.bindparam("at")) & (unpacked.c.body == sa.bindparam("sent"))
            self._connection.execute(unpacked.delete().where(self._track.within(unpacked), is_it), repeats)

    def fetch(self, times_us: Sequence[int]) -> None:
        unknown = sorted({time_us for time_us in times_us if time_us not in self._known})
        bodies = sa.select(unpacked.c.body).where(self._track.within(unpacked))
        for first in range(0, len(unknown), TIMES_PER_QUERY):
            query = bodies.where(unpacked.c.time.in_(unknown[first : first + TIMES_PER_QUERY]))
            self._known |= {body.time_us: body for body in self._connection.scalars(query)}
        missing = [time_us for time_us in unknown if time_us not in self._known]
        self._known |= dict.fromkeys(missing)
        self._known |= zip(packed := self._packed(missing), _read(packed.values()), strict=True)

    def _packed(self, times_us: Sequence[int]) -> dict[int, _PackedRow]:
        """Reads only the packs that these times fall in, however far apart they are."""
        found, wanted_us = {}, np.unique(times_us)
        while len(wanted_us):
            span = int(wanted_us[0]), int(wanted_us[-1]) + 1
            excerpt = next(packs.excerpts(self._connection, self._track, *span, rows_wanted=1), None)
            if excerpt is None:
                break
            is_wanted = np.isin(excerpt.times_us, wanted_us)
            for time_us, row in zip(excerpt.times_us[is_wanted], excerpt.rows[is_wanted], strict=True):
                found[int(time_us)] = _PackedRow(excerpt.packed, row)
            wanted_us = wanted_us[wanted_us > excerpt.times_us[-1]]
        return found

    def place(self, new: Assessment) -> None:
        stored = self._known[new.time_us]
        if stored and (shared_times.agree(stored, new) or shared_times.is_held_already(stored, new)):
            self._put(shared_times.united(stored, new))
            return
        places_us = shared_times.places_us(new)
        self.fetch(places_us)
        for time_us in places_us:
            stored = self._known[time_us]
            if stored is None or shared_times.agree(stored, new):
                new = shared_times.moved(new, time_us)
                self._put(shared_times.united(stored, new) if stored else new)
                return
        raise OverflowError(f"too many assessments of {new.asset}/{new.sensor} have the same time")

    def _put(self, row: Assessment) -> None:
        if row is not self._known[row.time_us]:
            self._known[row.time_us] = self.changed[row.time_us] = row


def page(
    connection: sa.Connection,
    asset: str,
    *,
    limit: int,
    sensor: str | None = None,
    start_us: int | None = None,
    end_us: int | None = None,
    after: tuple[int, str] | None = None,
    newest_first: bool = False,
) -> list[Assessment]:
    """From `start_us` up to but not including `end_us`. `after` is the last (time, sensor) already seen."""
    table = unpacked.c
    # Sensors that share a time must come in Python's order, whatever the database's language.
    name = table.sensor.collate("C") if connection.dialect.name == "postgresql" else table.sensor
    query = sa.select(table.body).where(table.asset == asset, during(table.time, start_us, end_us))
    if sensor is not None:
        query = query.where(table.sensor == sensor)
    if newest_first:
        query = query.where(before(table.time, name, after)).order_by(table.time.desc(), name.desc())
    else:
        query = query.order_by(table.time, name)
        if after is not None:
            query = query.where(table.time >= after[0], (table.time > after[0]) | (name > after[1]))
    rows = connection.scalars(query.limit(limit)).all()
    if rows and len(rows) == limit:
        last_us = rows[-1].time_us
        start_us, end_us = (last_us, end_us) if newest_first else (start_us, last_us + 1)

    def packed_of(own: str) -> Iterator[tuple[tuple[int, str], _PackedRow | Assessment]]:
        span = _beyond(after, own, start_us, end_us, newest_first)
        track, step = Track(ASSESSMENTS, asset, own), -1 if newest_first else 1
        for each in packs.excerpts(connection, track, *span, rows_wanted=limit, newest_first=newest_first):
            for time_us, row in zip(each.times_us[::step].tolist(), each.rows[::step].tolist(), strict=True):
                yield (time_us, own), _PackedRow(each.packed, row)

    names = sa.select(marks.c.sensor).where(
        marks.c.asset == asset,
        among(marks.c.sensor, None if sensor is None else [sensor]),
        during(marks.c.packed_until, start_us, None),
    )
    sources = [
        [((each.time_us, each.sensor), each) for each in rows],
        *map(packed_of, connection.scalars(names)),
    ]
    merged = heapq.merge(*sources, key=itemgetter(0), reverse=newest_first)
    return _read(next(versions)[1] for _, versions in islice(groupby(merged, itemgetter(0)), limit))


def _beyond(
    cursor: tuple[int, str] | None, sensor: str, start_us: int | None, end_us: int | None, newest_first: bool
) -> tuple[int | None, int | None]:
    """What is left of the range for one sensor, past the cursor."""
    if cursor is None:
        return start_us, end_us
    if newest_first:
        bound_us = cursor[0] + (sensor < cursor[1])
        return start_us, bound_us if end_us is None else min(end_us, bound_us)
    bound_us = cursor[0] + (sensor <= cursor[1])
    return bound_us if start_us is None else max(start_us, bound_us), end_us


def count(connection: sa.Connection) -> int:
    """Of the whole plant. One that has changed since it was packed counts twice until it is packed again."""
    packed = sa.select(sa.func.sum(packs.packs.c.row_count)).filter_by(span_us=ASSESSMENTS).scalar_subquery()
    return connection.execute(
        sa.select(sa.func.count() + sa.func.coalesce(packed, 0)).select_from(unpacked)
    ).scalar_one()


def set_latest(connection: sa.Connection, batch: Sequence[Latest]) -> None:
    newest = {(item.asset, item.sensor): item for item in batch}.values()
    rows = [
        {"asset": item.asset, "sensor": item.sensor, "time": item.time_us, "body": item} for item in newest
    ]
    upsert(connection, latest, rows, unless_older="time")


def all_latest(connection: sa.Connection, only: Collection[str] | None = None) -> list[Latest]:
    return list(connection.scalars(sa.select(latest.c.body).where(among(latest.c.asset, only))))


def headlines(connection: sa.Connection, only: Collection[str] | None) -> list[LatestHeadline]:
    body = sa.type_coerce(latest.c.body, Document(LatestHeadline))
    return list(connection.scalars(sa.select(body).where(among(latest.c.asset, only))))
