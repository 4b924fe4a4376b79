"""A time that is spread over columns, such as hour, minute, second and microsecond, as one column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from stethos_files.columns import Column, words
from stethos_files.dates import NO_TIME, SECOND_NS, TIME_UNITS_NS, find_time_unit
from stethos_files.options import ReadOptions
from stethos_files.tables import Batch, Table

# Each part's headings, and the range of its values.
_PARTS = {
    "year": ("years?|yr|yyyy|jahr", 1980, 2100),
    "month": ("months?|mon?|monat", 1, 12),
    "day": ("days?|dd|tag", 1, 31),
    "hour": ("hours?|hr?|hh|stunde", 0, 23),
    "minute": ("minutes?|min?|mm?", 0, 59),
    "second": ("seconds?|secs?|ss?|sekunde", 0, 61),
}
_ORDERS = (list(_PARTS), list(_PARTS)[:5], list(_PARTS)[3:], list(_PARTS)[:4])
_UNNAMED = re.compile(r"ch\d+")
_FEWEST_ROWS = 16
# A logger's clock may slip now and then, but a signal falls as often as it rises.
_RISES_TO_A_FALL = 10

Parts = dict[str, int]
"""The index of each part's column."""


def with_clock_joined(table: Table, options: ReadOptions) -> Table:
    parts, head = _find_parts(table)
    names = [table.columns[index].name for index in parts.values()]
    if not parts or {*names} & {*(options.channels or ())}:
        return table
    fraction_ns = _fraction_ns(table, parts, head)
    kept = [index for index in range(len(table.columns)) if index not in parts.values()]
    columns = [table.columns[index] for index in kept]
    # Such clocks are coarse, so a stated rate comes first unless they tell the date.
    is_timed = fraction_ns is not None and ("year" in parts or not options.sample_rate)
    if is_timed:
        columns.append(Column("time", kind="date" if "year" in parts else "clock"))
        table.omissions.say(f"Read as the time, not as signals: {', '.join(names)}")
    else:
        table.omissions.leave_out(names, "as a clock")

    def read(indices: Sequence[int]) -> Iterator[Batch]:
        wanted = [*parts.values(), *(kept[index] for index in indices if index < len(kept))]
        for batch in table.read(wanted):
            arrays = dict(zip(wanted, batch, strict=True))
            clock = {name: arrays[index] for name, index in parts.items()}
            yield [
                arrays[kept[index]] if index < len(kept) else _joined(clock, fraction_ns or 0)
                for index in indices
            ]

    return replace(table, columns=columns, read=read)


def _find_parts(table: Table) -> tuple[Parts, dict[str, np.ndarray]]:
    """Among the first columns: by their headings, or where there are none, by their values alone."""
    leading = [index for index, column in enumerate(table.columns[:8]) if column.kind == "number"]
    first_rows = cache(lambda: dict(zip(leading, next(table.read(leading), []), strict=False)))
    for first in (0, 1):
        for order in _ORDERS:
            parts = {name: index for index, name in enumerate(order, first)}
            after = first + len(order)
            if after >= len(table.columns) or not all(
                _may_be(table.columns[index], name) for name, index in parts.items()
            ):
                continue
            if "second" in parts and after + 1 < len(table.columns) and _may_be(table.columns[after], ""):
                parts["fraction"] = after
            head = {name: first_rows()[index] for name, index in parts.items() if index in first_rows()}
            if head and all(_fits(head[name], name) for name in order) and _runs_on(head, table, parts):
                if "fraction" in parts and not _is_fraction(head):
                    del parts["fraction"]
                return parts, head
    return {}, {}


def _may_be(column: Column, part: str) -> bool:
    if column.kind != "number" or (column.has_fractions and part not in {"second", ""}):
        return False
    if _UNNAMED.fullmatch(column.name):
        return not column.unit
    name = words(column.name)
    if part:
        return re.fullmatch(_PARTS[part][0], name) is not None
    return find_time_unit(name.replace(" ", "")) in {"ms", "us", "ns"}


def _fits(values: np.ndarray, part: str) -> bool:
    _, least, most = _PARTS[part]
    values = values[np.isfinite(values)]
    is_whole = part == "second" or not (values % 1).any()
    return bool(len(values) and is_whole and least <= values.min() and values.max() <= most)


def _runs_on(head: dict[str, np.ndarray], table: Table, parts: Parts) -> bool:
    """Without headings, three constant columns are a clock only if a fraction runs beside them."""
    if not _UNNAMED.fullmatch(table.columns[parts["hour"]].name):
        return True
    steps = np.diff(_joined(head, 0).view("i8"))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    is_running = rises > 0 or ("fraction" in head and _is_fraction(head))
    return bool(len(steps) >= _FEWEST_ROWS and is_running and falls <= 1 + rises // _RISES_TO_A_FALL)


def _is_fraction(head: dict[str, np.ndarray]) -> bool:
    """It is never negative, and falls only as the second moves on."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(head["fraction"])[np.diff(head["second"]) == 0]
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(not (head["fraction"] < 0).any() and rises > _RISES_TO_A_FALL * falls)


def _fraction_ns(table: Table, parts: Parts, head: dict[str, np.ndarray]) -> int | None:
    """What one count of the fraction is worth. Without a heading, only a whole second of rows shows it."""
    if "fraction" not in parts:
        return 0
    if unit := find_time_unit(words(table.columns[parts["fraction"]].name).replace(" ", "")):
        return TIME_UNITS_NS[unit]
    if not np.diff(head["second"]).any():
        return None
    largest = float(np.nanmax(head["fraction"]))
    return next((SECOND_NS // 10**digits for digits in range(10) if largest < 10**digits), None)


def _joined(clock: dict[str, np.ndarray], fraction_ns: int) -> np.ndarray:
    known = np.all([np.abs(values) < SECOND_NS for values in clock.values()], axis=0)
    parts = {name: np.where(known, values, 0) for name, values in clock.items()}
    seconds = parts["hour"] * 3600.0 + parts.get("minute", 0) * 60.0 + parts.get("second", 0)
    times_ns = np.rint(seconds * SECOND_NS + parts.get("fraction", 0) * fraction_ns).astype(np.int64)
    if "year" not in parts:
        return np.where(known, times_ns, NO_TIME).view("m8[ns]")
    months = ((parts["year"] - 1970) * 12 + parts["month"] - 1).astype(np.int64).view("M8[M]")
    days = months.astype("M8[D]") + (parts["day"] - 1).astype(np.int64)
    return np.where(known, days.astype("M8[ns]").view("i8") + times_ns, NO_TIME).view("M8[ns]")
