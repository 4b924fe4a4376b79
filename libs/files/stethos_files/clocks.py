"""Turns a table's time columns into nanoseconds since 1970, or since the recording began."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from stethos_common.errors import BadInput
from stethos_files.columns import Column, words
from stethos_files.dates import DAY_NS, NO_TIME, SECOND_NS, TIME_UNITS_NS, find_time_unit
from stethos_files.options import ReadOptions
from stethos_files.zones import LocalClock

Arrays = Mapping[int, np.ndarray]
"""A batch of rows, by column index."""

# Counts since 1970 between the years 2001 and 2096 are told apart by their size alone.
_EPOCH_RANGE_S = (1e9, 4e9)
# A bare time column that steps by less is in seconds: as milliseconds it would mean over 200 kHz.
_SURELY_SECONDS_STEP = 0.005
_EXCEL_DAY_OF_1970 = 25_569
_LATEST_NS = 2**62


def find_clock(
    columns: Sequence[Column],
    times: Sequence[int],
    head: Arrays,
    options: ReadOptions,
    rate_hz: float | None,
) -> Callable[[Arrays], np.ndarray] | None:
    """A function from each batch in turn to its times, where a blank is `NO_TIME`."""
    time_unit = options.time_unit
    is_utc = any(columns[index].is_utc or "utc" in columns[index].heading.casefold() for index in times)
    to_utc = LocalClock(options.time_zone).to_utc_ns if options.time_zone and not is_utc else np.asarray
    date, clock, count = (
        max(
            (index for index in times if columns[index].kind == kind),
            key=lambda i: _rises(head[i]),
            default=None,
        )
        for kind in ("date", "clock", "number")
    )
    if times and date is clock is count is None:
        index = times[0]
        raise BadInput(
            f"{head[index][0]!r} in column {columns[index].name!r} is not a time that Stethos knows: "
            "write it as 2027-01-31T08:00:00, or pass --ignore-time and --rate"
        )
    if count is not None and rate_hz and not time_unit and _counts_rows(columns[count], head[count], rate_hz):
        count = None
    dates = [index for index in (date, clock) if index is not None]
    if count is not None and _rises(head[count]) > max((_rises(head[index]) for index in dates), default=-1):
        unit_ns = TIME_UNITS_NS[time_unit or _unit_of(columns[count], head[count], rate_hz)]
        is_epoch = _epoch_unit(head[count]) is not None
        name = columns[count].name
        if unit_ns == DAY_NS and _is_excel_date(_first(head[count])):
            return lambda batch: to_utc(_scaled(batch[count], unit_ns, -_EXCEL_DAY_OF_1970 * DAY_NS, name))
        origin_ns = 0 if date is None or is_epoch else int(to_utc(_known_ns(head[date])[:1]).sum())
        return lambda batch: _scaled(batch[count], unit_ns, origin_ns, name)
    if date is not None and clock is not None and not (_known_ns(head[date]) % DAY_NS).any():
        return lambda batch: to_utc((batch[date] + batch[clock]).view("i8"))
    if date is not None:
        return lambda batch: to_utc(batch[date].view("i8"))
    return None if clock is None else _TimeOfDay(clock)


class _TimeOfDay:
    """A clock without a date, which starts again at midnight. Minutes and seconds do so every hour."""

    def __init__(self, index: int) -> None:
        self._index = index
        self._last_ns: int | None = None
        self._passed_ns = 0

    def __call__(self, batch: Arrays) -> np.ndarray:
        times = batch[self._index].view("i8").copy()
        known = times != NO_TIME
        if known.any():
            shown = times[known]
            steps = np.diff(shown, prepend=shown[0] if self._last_ns is None else self._last_ns)
            hour_ns = TIME_UNITS_NS["h"]
            is_new_hour = (shown - steps < hour_ns) & (steps < -0.9 * hour_ns)
            passed_ns = self._passed_ns + np.cumsum((steps < -DAY_NS // 2) * DAY_NS + is_new_hour * hour_ns)
            times[known] += passed_ns
            self._last_ns, self._passed_ns = int(shown[-1]), int(passed_ns[-1])
        return times


def _known_ns(dates: np.ndarray) -> np.ndarray:
    return dates[~np.isnat(dates)].view("i8")


def _first(values: np.ndarray) -> float:
    """The first that is not blank."""
    return float(values[np.isfinite(values).argmax()])


def _rises(values: np.ndarray) -> int:
    """How well a column tells its rows apart, less for each time that it starts again."""
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    return int(max(rises, falls) // (1 + min(rises, falls)))


def _epoch_unit(values: np.ndarray) -> str | None:
    first_s = {unit: _first(values) * TIME_UNITS_NS[unit] / SECOND_NS for unit in ("s", "ms", "us", "ns")}
    return next(
        (unit for unit, seconds in first_s.items() if _EPOCH_RANGE_S[0] <= seconds < _EPOCH_RANGE_S[1]), None
    )


def _counts_rows(column: Column, values: np.ndarray, rate_hz: float) -> bool:
    """A column called `time` that states no unit, and goes up by one at a rate that no unit explains."""
    is_bare = not (column.unit or find_time_unit(words(column.name)) or _epoch_unit(values))
    return is_bare and rate_hz not in {1, 1000} and bool((np.diff(values) == 1).all())


def _is_excel_date(value: float) -> bool:
    return _EPOCH_RANGE_S[0] <= (float(value) - _EXCEL_DAY_OF_1970) * DAY_NS / SECOND_NS < _EPOCH_RANGE_S[1]


def _unit_of(column: Column, values: np.ndarray, rate_hz: float | None) -> str:
    if stated := find_time_unit(column.unit or "") or find_time_unit(words(column.name)):
        return stated
    steps = np.abs(np.diff(values[np.isfinite(values)].astype(float)))
    usual = steps <= 3 * np.median(steps[steps > 0]) if steps.any() else []
    step = float(steps[usual].mean()) if steps.any() else 0.0
    for unit in ("s", "ms", "us", "ns") if rate_hz else ():
        if 0.1 < step * TIME_UNITS_NS[unit] / SECOND_NS * (rate_hz or 0) < 10:
            return unit
    if epoch_unit := _epoch_unit(values):
        return epoch_unit
    if step < _SURELY_SECONDS_STEP and not _is_excel_date(_first(values)):
        return "s"
    raise BadInput(
        f"column {column.name!r} steps by {step:.4g} but states no unit: "
        "pass --time-unit, such as s, ms, or d for Excel's dates"
    )


def _scaled(values: np.ndarray, unit_ns: int, origin_ns: int, name: str) -> np.ndarray:
    known = np.isfinite(values)
    values = np.where(known, values, 0)
    if np.abs(values.astype(float)).max() > _LATEST_NS / unit_ns:
        raise BadInput(f"column {name!r} holds times past the year 2100: check its unit")
    # Whole units and the fraction are scaled apart: a float has too few digits for nanoseconds since 1970.
    whole = values.astype(np.int64)
    times = whole * unit_ns + np.rint((values - whole) * float(unit_ns)).astype(np.int64)
    return np.where(known, times + origin_ns, NO_TIME)
