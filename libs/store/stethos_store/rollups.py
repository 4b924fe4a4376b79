"""Ten-minute and six-hour extremes, which outlive the assessments.

They are packed as assessments are. Where a row and a pack hold the same span, the two are merged.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec
import sqlalchemy as sa

from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US, Extremes, Rollup, merge
from stethos_store import packs
from stethos_store.filters import among, during
from stethos_store.inserts import upsert
from stethos_store.packs import Json, Track
from stethos_store.schema import Document, Moment, metadata

# Keeps a query well under the number of parameters that either database allows.
ROLLUPS_PER_QUERY = 200
PACKS_PER_FETCH = 200

rollups = sa.Table(
    "rollups",
    metadata,
    sa.Column("span_us", sa.BigInteger, primary_key=True),
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("time", Moment, primary_key=True),
    sa.Column("extremes", Document(Extremes), nullable=False),
)
_UNPACKED = sa.select(rollups.c.time, rollups.c.extremes).where(packs.in_range(rollups))


def add(connection: sa.Connection, batch: Sequence[Rollup]) -> None:
    for first in range(0, len(batch), ROLLUPS_PER_QUERY):
        _merge_in(connection, batch[first : first + ROLLUPS_PER_QUERY])


def _merge_in(connection: sa.Connection, batch: Sequence[Rollup]) -> None:
    merged: dict[tuple[int, str, str, int], Extremes] = {}
    for rollup in batch:
        for span_us in (FINE_SPAN_US, COARSE_SPAN_US):
            key = (span_us, rollup.asset, rollup.sensor, rollup.start_us // span_us * span_us)
            merged[key] = merge(merged.get(key, {}), rollup.extremes)
    # One list for each key column lets both databases use the index, which a list of tuples does not.
    candidates = [
        column.in_({key[place] for key in merged}) for place, column in enumerate(rollups.primary_key)
    ]
    for *stored_key, extremes in connection.execute(rollups.select().where(*candidates)):
        if (key := tuple(stored_key)) in merged:
            merged[key] = merge(extremes, merged[key])
    names = rollups.c.keys()
    upsert(
        connection, rollups, [dict(zip(names, (*key, value), strict=True)) for key, value in merged.items()]
    )


def read(
    connection: sa.Connection, span_us: int, asset: str, sensor: str, start_us: int | None, end_us: int | None
) -> list[Rollup]:
    """Those that start from `start_us` up to but not including `end_us`, oldest first."""
    track = Track(span_us, asset, sensor)
    found = unpacked(connection, track, start_us, end_us)
    for excerpt in packs.excerpts(connection, track, start_us, end_us, rows_wanted=16 * packs.PACK_ROWS):
        for each in excerpt.packed.documents(excerpt.rows):
            found[each["time_us"]] = merge(extremes_in(each), found.get(each["time_us"], {}))
    return [Rollup(asset=asset, sensor=sensor, start_us=us, extremes=found[us]) for us in sorted(found)]


def of_plant(
    connection: sa.Connection,
    span_us: int,
    series: str,
    start_us: int,
    end_us: int,
    only: Collection[str] | None = None,
) -> list[Rollup]:
    """As `read`, for every sensor of these assets, but with one series. By asset, sensor and time."""
    found: defaultdict[tuple[str, str, int], Extremes] = defaultdict(dict)
    table, stored = rollups.c, packs.packs.c
    one_series = msgspec.defstruct(
        "OneSeries", [("pair", tuple[float, float] | None, None)], rename={"pair": series}
    )
    decode = msgspec.json.Decoder(one_series).decode
    rows = sa.select(table.asset, table.sensor, table.time, sa.type_coerce(table.extremes, sa.Text)).where(
        table.span_us == span_us, among(table.asset, only), during(table.time, start_us, end_us)
    )
    for asset, sensor, time_us, text in connection.execute(rows):
        if pair := msgspec.structs.astuple(decode(text))[0]:
            found[asset, sensor, time_us] = {series: pair}
    # A roll-up counts as received at its own time, and those columns lead the index.
    overlapping = packs.packs.select().where(
        stored.span_us == span_us,
        among(stored.asset, only),
        stored.first_received < end_us,
        stored.last_received >= start_us,
    )
    for pack in connection.execute(overlapping.execution_options(yield_per=PACKS_PER_FETCH)):
        packed, within, times_us = packs.excerpt_of(pack, start_us, end_us)
        lows, highs = (packed.numbers([side, series], within).tolist() for side in ("low", "high"))
        for time_us, low, high in zip(times_us.tolist(), lows, highs, strict=True):
            if not math.isnan(low):
                key = (pack.asset, pack.sensor, time_us)
                found[key] = merge(found[key], {series: (low, high)})
    return [
        Rollup(asset=asset, sensor=sensor, start_us=time_us, extremes=extremes)
        for (asset, sensor, time_us), extremes in sorted(found.items())
    ]


def unpacked(
    connection: sa.Connection, track: Track, start_us: int | None, end_us: int | None
) -> dict[int, Extremes]:
    return {row.time: row.extremes for row in connection.execute(_UNPACKED, track.between(start_us, end_us))}


def as_document(start_us: int, extremes: Extremes) -> Json:
    """A roll-up in a pack."""
    return {
        "time_us": start_us,
        "low": {name: low for name, (low, _) in extremes.items()},
        "high": {name: high for name, (_, high) in extremes.items()},
    }


def extremes_in(document: Json) -> Extremes:
    return {name: (low, document["high"][name]) for name, low in document["low"].items()}
