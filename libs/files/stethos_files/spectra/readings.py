"""The spectra in a table: one, a column for each axis or date, or a whole route with a row for each line."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stethos_files.cells import as_text
from stethos_files.columns import Column
from stethos_files.options import ReadOptions
from stethos_files.recordings import Progress, TimedRows, read_rows
from stethos_files.selections import RAMP_RISES, Selection
from stethos_files.setups import Setup
from stethos_files.spectra.headings import (
    AmplitudeColumn,
    Label,
    SpectrumColumns,
    header_labels,
    header_time_us,
    sort_columns,
)
from stethos_files.spectrum_scales import may_be_frequency
from stethos_files.tables import Batch, Table, check_loaded

# A spectrum's frequencies step one way, but for where the next one starts.
ONE_WAY_SHARE = 0.9
# Each reading is counted as at least this large, so that a table of very many short ones meets the limit too.
_READING_BYTES = 1024


@dataclass(frozen=True)
class SpectrumReading:
    """One channel's spectrum, as the file has it."""

    column: AmplitudeColumn
    frequency_column: Column
    labels: dict[Label, str]
    time_us: int | None
    rpm: float | None
    load: float | None
    frequencies: np.ndarray
    """Rising."""
    amplitudes: np.ndarray


def frequency_column(table: Table, options: ReadOptions) -> int | None:
    """The column that makes the table one of spectra, if any does."""
    columns = table.columns
    times = [index for index, column in enumerate(columns) if column.role == "time"]
    named = [index for index, column in enumerate(columns) if may_be_frequency(column)]
    if options.frequency_unit:
        numbers = (
            each for each, column in enumerate(columns) if column.kind == "number" and each not in times
        )
        return next(iter(named), next(numbers, None))
    is_timed = bool(times or options.sample_rate or table.sample_rate_hz)
    for index in named if len(columns) > 1 else ():
        if _rises_at_one_time(table, index, times) or (index == 0 and not is_timed):
            return index
    return None


def _rises_at_one_time(table: Table, index: int, times: list[int]) -> bool:
    for frequencies, *stamps in table.read([index, *times]):
        if (is_alike := np.isfinite(frequencies)).any():
            first = int(is_alike.argmax())
            for stamp in stamps:
                is_alike &= stamp == stamp[first]
            steps = np.diff(frequencies[is_alike])
            most = max(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
            return bool(most > RAMP_RISES and most >= ONE_WAY_SHARE * np.count_nonzero(steps))
    return False


class SpectrumTable:
    """Keeps only the numbers of each row, so a route takes a fraction of its text in memory."""

    def __init__(self, table: Table, frequency_index: int, setup: Setup, progress: Progress | None) -> None:
        self._table, self._options = table, setup.options
        self._columns = columns = sort_columns(table, frequency_index, setup.options)
        self._frequencies = list(dict.fromkeys(each.frequency_index for each in columns.amplitudes))
        self._numbers = [*self._frequencies, *(each.index for each in columns.amplitudes)]
        self._keys = [*columns.labels.values(), *columns.conditions.values()]
        self._lines: defaultdict[tuple[object, ...], list[np.ndarray]] = defaultdict(list)
        self._spellings: dict[tuple[int, str], object] = {}
        self._overalls: list[TimedRows] = []
        roles = [column.role for column in table.columns]
        selection = Selection(table.columns, roles, self._numbers, columns.times)
        size_bytes = 0
        for rows in read_rows(table, selection, [*self._numbers, *self._keys], setup, progress):
            size_bytes += self._add(rows)
            check_loaded(size_bytes + _READING_BYTES * len(self._lines), "this table of spectra")

    def _add(self, rows: TimedRows) -> int:
        """Gives the bytes that it keeps."""
        numbers = np.array([rows.arrays[index] for index in self._numbers], np.float64)
        has_line = np.isfinite(numbers[: len(self._frequencies)]).any(axis=0)
        is_overall = np.asarray(~has_line & np.isfinite(numbers).any(axis=0))
        if is_overall.any():
            self._overalls.append(rows.take(is_overall))
        times_ns = np.zeros(len(rows), np.int64) if rows.times_ns is None else rows.times_ns
        keys = [times_ns, *(rows.arrays[index] for index in self._columns.labels.values())]
        conditions = [rows.arrays[index].astype(float) for index in self._columns.conditions.values()]
        numbers = np.vstack([numbers, *conditions])[:, has_line]
        for (time_ns, *cells), places in _groups([each[has_line] for each in keys]):
            # `DE` and `de.` are one point.
            plain = (unicodedata.normalize("NFKC", str(cell)).casefold().strip(" .") for cell in cells)
            spelt = (self._spellings.setdefault(*pair) for pair in zip(enumerate(plain), cells, strict=True))
            self._lines[time_ns, *spelt].append(numbers[:, places])
        return numbers.nbytes

    def readings(self) -> Iterator[SpectrumReading]:
        table, columns = self._table, self._columns
        shared, header_us = header_labels(table.header), None
        if not columns.times and any(each.time_us is None for each in columns.amplitudes):
            header_us = header_time_us(table.header, self._options)
        while self._lines:
            key = next(iter(self._lines))
            (time_ns, *cells), numbers = key, np.hstack(self._lines.pop(key))
            labels = shared | {
                label: str(cell) for label, cell in zip(columns.labels, cells, strict=True) if cell
            }
            row_us = int(str(time_ns)) // 1000 if columns.times else header_us
            for place, column in enumerate(columns.amplitudes, len(self._frequencies)):
                frequencies = numbers[self._frequencies.index(column.frequency_index)]
                for lines in _sweeps(frequencies, numbers[place]):
                    conditions = _conditions(columns, numbers[len(self._numbers) :, lines])
                    yield SpectrumReading(
                        column,
                        table.columns[column.frequency_index],
                        labels,
                        column.time_us or row_us,
                        conditions.get("rpm", table.rpm),
                        conditions.get("load"),
                        frequencies[lines],
                        numbers[place, lines],
                    )

    def overalls(self) -> Table | None:
        """The rows with a value and no frequency, as a table of their own."""
        table, columns = self._table, self._columns
        if not self._overalls:
            return None
        if not (columns.times and columns.labels):
            count = sum(map(len, self._overalls))
            table.omissions.say(f"Left out, as they have no frequency: {count:,} of the rows")
            return None
        indices = [*self._keys, *(each.index for each in columns.amplitudes)]
        times_ns = np.concatenate([rows.times_ns for rows in self._overalls if rows.times_ns is not None])
        values = [np.concatenate([rows.arrays[index] for rows in self._overalls]) for index in indices]
        values.insert(0, times_ns.view("M8[ns]"))

        def read(wanted: Sequence[int]) -> Iterator[Batch]:
            yield [values[index] for index in wanted]

        named = [Column("time", kind="date", is_utc=True), *(table.columns[index] for index in indices)]
        return replace(table, columns=named, read=read, rows=len(times_ns))


def _groups(keys: list[np.ndarray]) -> Iterator[tuple[tuple[object, ...], np.ndarray]]:
    """The places of the rows that agree in every key. The first key is a time, and the others become text."""
    if not len(keys[0]):
        return
    starts = np.flatnonzero(np.r_[True, np.any([each[1:] != each[:-1] for each in keys], axis=0)])
    firsts = zip(
        keys[0][starts].tolist(), *(map(as_text, each[starts].tolist()) for each in keys[1:]), strict=True
    )
    numbers: dict[tuple[object, ...], int] = {}
    runs = [numbers.setdefault(key, len(numbers)) for key in firsts]
    groups = np.repeat(runs, np.diff(starts, append=len(keys[0])))
    places = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    yield from zip(numbers, places, strict=True)


def _sweeps(frequencies: np.ndarray, amplitudes: np.ndarray) -> Iterator[np.ndarray]:
    """The places of each spectrum's lines, by rising frequency. A point may be read twice in one day."""
    places = np.flatnonzero(np.isfinite(frequencies) & np.isfinite(amplitudes))
    if not len(places):
        return
    if len(np.unique(frequencies[places])) == len(places):
        yield places[np.argsort(frequencies[places])]
        return
    steps = np.diff(frequencies[places])
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        places, steps = places[::-1], -steps[::-1]
    yield from np.split(places, np.flatnonzero(steps < 0) + 1)


def _conditions(columns: SpectrumColumns, values: np.ndarray) -> dict[str, float]:
    """A speed or load may stand in a spectrum's first row alone."""
    known = (row[np.isfinite(row)] for row in values)
    return {name: abs(float(row[0])) for name, row in zip(columns.conditions, known, strict=True) if len(row)}
