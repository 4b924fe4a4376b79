"""A sensor's series over a range of time, from the finest tier that serves: assessments or roll-ups."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from msgspec import Struct

from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US, series_in, values_of
from stethos_common.vocabulary import Severity
from stethos_store import history, packs, retention, rollups
from stethos_store.packs import ASSESSMENTS, PackExcerpt, Track
from stethos_store.schema import Document

# A trend reads the finest tier that has at most about this many rows in its range.
MAX_TREND_ROWS = 4000
# A range with this many packs has too many rows, so the rest are not counted.
MAX_TREND_PACKS = 64
# The span that the recorder still holds open, at the shortest window that a sensor may ask for.
MAX_OPEN_ROWS = 12_000

_RANKS = {severity.value: severity.rank for severity in Severity}
_OVERALL_NUMBERS = {"health", "anomaly_score", "rpm"}

Bounds = tuple[np.ndarray, np.ndarray]
"""A series' lowest and highest values; NaN where it has none."""


class TrendPoints(NamedTuple):
    times_us: list[int]
    """Oldest first."""
    extremes: dict[str, Bounds]
    """From each time until the next."""
    available: list[str]


class _Piece(NamedTuple):
    """Rows that are stored together. A series is read only if it is asked for."""

    times_us: Sequence[int] | np.ndarray
    available: set[str]
    read: Callable[[str], Bounds]


class _Extent(NamedTuple):
    rows: float
    first_us: int | None


class _Trended(Struct):
    """The part of an assessment that has series. Skipping the rest saves much of the decoding."""

    time_us: int
    severity: Severity | None
    indicators: dict[str, dict[str, float]] = {}
    health: float | None = None
    anomaly_score: float | None = None
    rpm: float | None = None


def _counting(table: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    times = sa.select(table.c.time).where(packs.in_range(table)).order_by(table.c.time)
    return sa.select(sa.func.count(), sa.func.min(times.limit(MAX_TREND_ROWS + 1).subquery().c.time))


_PACKS = packs.packs.c
_COUNT_OF_ASSESSMENTS, _COUNT_OF_ROLLUPS = _counting(history.unpacked), _counting(rollups.rollups)
_HEADINGS = (
    sa.select(_PACKS.first_time, _PACKS.last_time, _PACKS.row_count)
    .where(packs.OVERLAPPING)
    .order_by(_PACKS.first_time)
    .limit(MAX_TREND_PACKS)
)
_LAST_ROLLUPS = sa.select(
    sa.select(sa.func.max(rollups.rollups.c.time)).where(packs.in_range(rollups.rollups)).scalar_subquery(),
    sa.select(_PACKS.last_time)
    .where(packs.OVERLAPPING)
    .order_by(_PACKS.first_time.desc())
    .limit(1)
    .scalar_subquery(),
)
_UNPACKED = (
    sa.select(sa.type_coerce(history.unpacked.c.body, Document(_Trended)))
    .where(packs.in_range(history.unpacked))
    .order_by(history.unpacked.c.time)
    .limit(MAX_OPEN_ROWS)
)


def trend(
    connection: sa.Connection,
    asset: str,
    sensor: str,
    start_us: int,
    end_us: int,
    *,
    points: int,
    series: Sequence[str] | None = None,
) -> TrendPoints:
    """At most `points` times. By default, of every series."""
    pieces = _pieces(connection, asset, sensor, start_us, end_us)
    times_us = np.concatenate([np.asarray(piece.times_us, np.int64) for piece in pieces])
    order = np.argsort(times_us, kind="stable")
    firsts = _slot_starts(times_us[order], points)
    available = sorted(set().union(*(piece.available for piece in pieces)))
    extremes = {}
    for name in series or available:
        lows, highs = np.concatenate([piece.read(name) for piece in pieces], axis=1)[:, order]
        extremes[name] = np.fmin.reduceat(lows, firsts), np.fmax.reduceat(highs, firsts)
    return TrendPoints(times_us[order[firsts]].tolist(), extremes, available)


def _slot_starts(times_us: np.ndarray, points: int) -> np.ndarray:
    """A time comes twice where both a row and a pack hold it."""
    firsts = np.unique(times_us, return_index=True)[1]
    if len(firsts) <= points:
        return firsts
    elapsed_us = times_us - times_us[0]
    return np.unique(elapsed_us // (elapsed_us[-1] // points + 1), return_index=True)[1]


def _pieces(connection: sa.Connection, asset: str, sensor: str, start_us: int, end_us: int) -> list[_Piece]:
    """Roll-ups, and the assessments that follow them."""
    tracks = [Track(span_us, asset, sensor) for span_us in (ASSESSMENTS, FINE_SPAN_US, COARSE_SPAN_US)]
    raw_track, fine_track, coarse_track = tracks

    def from_us(track: Track) -> int:
        """A roll-up that starts before the range may reach into it."""
        return start_us - max(track.span_us - 1, 0)

    raw, fine, coarse = (_extent(connection, track, from_us(track), end_us) for track in tracks)
    # A finer tier expires sooner, so it serves only if it still reaches back as far as the coarser one.
    raw_is_whole = (
        _reaches(raw.first_us, fine.first_us, FINE_SPAN_US, start_us)
        and _reaches(raw.first_us, coarse.first_us, COARSE_SPAN_US, start_us)
        and raw.rows <= MAX_TREND_ROWS
        and not (coarse.rows and _is_thinned(connection, raw_track, start_us))
    )
    if raw_is_whole:
        return list(_assessments(connection, raw_track, start_us, end_us))

    fine_serves = (
        _reaches(fine.first_us, coarse.first_us, COARSE_SPAN_US, start_us) and fine.rows <= MAX_TREND_ROWS
    )
    track = fine_track if fine_serves else coarse_track
    summed = list(_rollups(connection, track, from_us(track), end_us))
    if fine.first_us is not None:
        open_from = _last_us(connection, fine_track, end_us) + FINE_SPAN_US
    elif coarse.first_us is not None:
        open_from = _last_us(connection, coarse_track, end_us) + COARSE_SPAN_US
    else:
        open_from = start_us
    return [*summed, *_assessments(connection, raw_track, open_from, end_us)]


def _reaches(finer_from: int | None, coarser_from: int | None, coarser_span_us: int, start_us: int) -> bool:
    if coarser_from is None:
        return True
    # A span that straddles the start of the range may hold nothing inside it.
    spans = 2 if coarser_from < start_us else 1
    return finer_from is not None and finer_from < coarser_from + spans * coarser_span_us


def _is_thinned(connection: sa.Connection, track: Track, start_us: int) -> bool:
    """The peaks that thinning took are still in the roll-ups."""
    loss = retention.losses(connection, track.asset).get(track.sensor)
    return loss is not None and loss.thinned_until_us is not None and loss.thinned_until_us >= start_us


def _extent(connection: sa.Connection, track: Track, start_us: int, end_us: int) -> _Extent:
    """Without reading a row. A pack that reaches out of the range counts by its share of time within."""
    within = track.between(start_us, end_us)
    counting = _COUNT_OF_ASSESSMENTS if track.span_us == ASSESSMENTS else _COUNT_OF_ROLLUPS
    rows, first_us = connection.execute(counting, within).one()
    found = connection.execute(_HEADINGS, within).all()
    if not found:
        return _Extent(rows, first_us)
    packed_rows = sum(
        count * (min(last + 1, end_us) - max(first, start_us)) / (last + 1 - first)
        for first, last, count in found
    )
    packed_from_us = max(found[0].first_time, start_us)
    return _Extent(
        np.inf if len(found) == MAX_TREND_PACKS else rows + packed_rows,
        packed_from_us if first_us is None else min(first_us, packed_from_us),
    )


def _last_us(connection: sa.Connection, track: Track, end_us: int) -> int:
    """The start of the last roll-up before `end_us`, or of a later one in the same pack."""
    both = connection.execute(_LAST_ROLLUPS, track.between(None, end_us)).one()
    return max((time_us for time_us in both if time_us is not None), default=end_us)


def _assessments(connection: sa.Connection, track: Track, start_us: int, end_us: int) -> Iterator[_Piece]:
    rows = connection.scalars(_UNPACKED, track.between(start_us, end_us)).all()

    def read(name: str) -> Bounds:
        values = np.array(values_of(rows, name), float)
        return values, values

    yield _Piece([each.time_us for each in rows], series_in(rows), read)
    count = 0
    for excerpt in packs.excerpts(connection, track, start_us, end_us, rows_wanted=2 * MAX_TREND_ROWS):
        yield _packed_assessments(excerpt)
        if (count := count + len(excerpt.rows)) >= MAX_OPEN_ROWS:
            return


def _packed_assessments(excerpt: PackExcerpt) -> _Piece:
    packed, rows, times_us = excerpt
    severities = packed.values(["severity"], rows)
    paths = {name: [name] for name in _OVERALL_NUMBERS.intersection(packed.keys())} | {
        f"{channel}/{name}": ["indicators", channel, name]
        for channel, name in packed.nested_keys("indicators")
    }

    def read(name: str) -> Bounds:
        if name == "severity":
            values = np.array(list(map(_RANKS.get, severities)), float)
        else:
            values = packed.numbers(paths[name], rows) if name in paths else np.full(len(rows), np.nan)
        return values, values

    return _Piece(times_us, {*paths, "severity"} if any(severities) else set(paths), read)


def _rollups(connection: sa.Connection, track: Track, start_us: int, end_us: int) -> Iterator[_Piece]:
    found = rollups.unpacked(connection, track, start_us, end_us)

    def read(name: str) -> Bounds:
        pairs = np.array([each.get(name, (None, None)) for each in found.values()], float).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]

    yield _Piece(list(found), set().union(*found.values()), read)
    yield from map(
        _packed_rollups, packs.excerpts(connection, track, start_us, end_us, rows_wanted=4 * MAX_TREND_ROWS)
    )


def _packed_rollups(excerpt: PackExcerpt) -> _Piece:
    packed, rows, times_us = excerpt
    return _Piece(
        times_us,
        set(packed.keys("low")),
        lambda name: (packed.numbers(["low", name], rows), packed.numbers(["high", name], rows)),
    )
