"""A historian's or a route's table, with a row for each tag or point, as one with a column for each."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stethos_common.errors import BadInput
from stethos_files.cells import as_text
from stethos_files.columns import MOST_CLASSES, Column, column_from_heading, words
from stethos_files.failures import listing
from stethos_files.machines import MACHINE, setups_by_machine
from stethos_files.omissions import counted
from stethos_files.recordings import read_rows
from stethos_files.selections import Selection, name_unused, select
from stethos_files.setups import Setup
from stethos_files.tables import Batch, Table, check_loaded, check_shape
from stethos_files.zones import refuse_repeated_hour

_UNIT = re.compile(r"((eng|engineering) )?units?( of measure)?|uom|eu|einheit")
_QUALITY = re.compile(r"(.* )?(quality|status)( code)?")
_DETECTION = re.compile(r"detection|detector|scaling")
_LATER_IN_A_NAME = ("direction|axis|channel", "parameter|metric|variable|signal|measurement$")
# A number and a name take about this much in memory.
_CELL_BYTES = 32


def widened(table: Table, setup: Setup) -> Iterator[tuple[Table, Setup]]:
    """A table for each machine. A long one is loaded whole, since its tags come in any order.

    Any other table comes back as it is.
    """
    sources, machine = _source_columns(table), _machine_column(table)
    if machine and (sources or setup.plant or _names_several(table, machine[0])):
        # A point keeps its name from one file to the next, even where a file has only that point.
        named = (
            index for index, each in enumerate(table.columns) if each.names_a_source and each.kind == "text"
        )
        sources = sorted({*sources, *machine, *named}, key=lambda index: _naming_order(table.columns[index]))
    if not sources:
        yield table, setup.of_one_machine()
        return
    selection = select(table, replace(setup.options, channels=None))
    selection = replace(selection, signals=[index for index in selection.signals if index not in sources])
    if not selection.times or not selection.signals:
        names = listing([table.columns[index].name for index in sources])
        raise BadInput(
            f"its rows belong to several sources (in {names}), but have no times or no values: "
            "give each source a column, or a file, of its own"
        )
    unit, quality = _text_column(table, _UNIT), _text_column(table, _QUALITY)
    unit += _text_column(table, _DETECTION) if unit else []
    shared = selection.conditions()
    wanted = [*sources, *unit, *quality, *shared, *selection.signals]
    check_loaded(table.rows * (len(wanted) + 1) * _CELL_BYTES, "this table with a row for each tag")
    batches = list(read_rows(table, selection, wanted, setup))
    arrays = {index: np.concatenate([rows.arrays[index] for rows in batches]) for index in wanted}
    if batches[0].times_ns is None:
        raise BadInput("its rows belong to several sources, but its time column only counts them")
    times_ns = np.concatenate([rows.times_ns for rows in batches if rows.times_ns is not None])
    name_unused(table, selection, wanted)
    kept = _good_rows(table, arrays, quality, len(times_ns))
    rows_by_machine: dict[str, list[int]] = {}
    for row in np.flatnonzero(kept).tolist():
        rows_by_machine.setdefault(as_text(arrays[machine[0]][row]) if machine else "", []).append(row)
    sources = [index for index in sources if index not in machine]
    for name, own_setup in setups_by_machine(list(rows_by_machine) or [""], setup, table.omissions).items():
        rows = rows_by_machine.get(name, [])
        own = {index: values[rows] for index, values in arrays.items()}
        tags = _rows_by_tag(own, sources, unit, len(rows))
        yield _wide_table(table, selection, own, times_ns[rows], tags), own_setup


def _naming_order(column: Column) -> tuple[int, str]:
    """A point, its direction, and then what was measured, in whatever order the columns come."""
    plain = words(column.name)
    return next((rank for rank, later in enumerate(_LATER_IN_A_NAME, 1) if re.match(later, plain)), 0), plain


def _names_several(table: Table, index: int) -> bool:
    """Also where each machine has one row, as in a single round of a route."""
    is_timed = any(column.role == "time" for column in table.columns)
    if not is_timed or table.columns[index].kind != "text":
        return False
    return len({name for names in next(table.read([index]), []) for name in names.tolist()} - {""}) > 1


def _machine_column(table: Table) -> list[int]:
    return [
        index
        for index, column in enumerate(table.columns)
        if column.names_a_source and MACHINE.fullmatch(words(column.name))
    ][:1]


def _source_columns(table: Table) -> list[int]:
    """The columns that tell the rows' tags apart."""
    named = [index for index, column in enumerate(table.columns) if column.names_a_source]
    seen: dict[int, set[object]] = {index: set() for index in named}
    rows = 0
    # Where the rows are sorted by tag, the second tag may come late.
    for batch in table.read(named) if named else ():
        rows += len(batch[0])
        for index, values in zip(named, batch, strict=True):
            if index in seen:
                seen[index].update(value for value in set(values.tolist()) if value == value and value != "")
                if _is_measured(table.columns[index], seen[index]) or len(seen[index]) > max(1, rows / 2):
                    del seen[index]
        if not seen:
            break
    several = [index for index, names in seen.items() if len(names) > 1]
    # One tag alone still has its name and its unit in columns.
    return several or (list(seen) if _text_column(table, _UNIT) else []) or _unheaded_source(table)


def _is_measured(column: Column, values: set[object]) -> bool:
    """A column headed `channel` or `sensor` may hold the samples themselves."""
    return column.role == "signal" and (
        len(values) > MOST_CLASSES or not all(as_text(value).isdigit() for value in values)
    )


def _unheaded_source(table: Table) -> list[int]:
    """A column of words under any heading, if each time comes once with each word."""
    texts = [index for index, column in enumerate(table.columns) if column.role == "text"]
    times = [index for index, column in enumerate(table.columns) if column.role == "time"]
    batch = next(table.read([*times, *texts]), []) if texts and times else []
    stamps = list(zip(*(values.tolist() for values in batch[: len(times)]), strict=True))
    if not stamps or len(set(stamps)) > 0.6 * len(stamps):
        return []
    for index, values in zip(texts, batch[len(times) :], strict=True):
        is_naming = 1 < len(set(values.tolist())) <= len(stamps) / 2
        if is_naming and len(set(zip(stamps, values.tolist(), strict=True))) >= 0.95 * len(stamps):
            return [index]
    return []


def _text_column(table: Table, heading: re.Pattern[str]) -> list[int]:
    return [
        index
        for index, column in enumerate(table.columns)
        if column.kind == "text" and heading.fullmatch(words(column.name))
    ][:1]


def _good_rows(table: Table, arrays: dict[int, np.ndarray], quality: list[int], rows: int) -> np.ndarray:
    """A historian keeps a stale value, or a zero, in a row that it marks as bad."""
    if not quality:
        return np.ones(rows, bool)
    is_bad = np.array([text.casefold().startswith("bad") for text in arrays[quality[0]].tolist()])
    if is_bad.any():
        table.omissions.say(
            f"Left out {counted(int(is_bad.sum()), 'row')} marked as bad in column "
            f"{table.columns[quality[0]].name!r}, from data row {is_bad.argmax() + 1}"
        )
    return ~is_bad


def _rows_by_tag(
    arrays: dict[int, np.ndarray], sources: list[int], unit: list[int], count: int
) -> dict[tuple[str, str], list[int]]:
    """By the tag's name and unit. Without `sources`, the name is empty."""
    if not sources and not unit:
        return {("", ""): list(range(count))}
    by_cells: dict[tuple[object, ...], list[int]] = {}
    cells = ([as_text(cell) for cell in arrays[index].tolist()] for index in (*sources, *unit))
    for row, key in enumerate(zip(*cells, strict=True)):
        by_cells.setdefault(key, []).append(row)
    check_shape(0, len(by_cells))
    tags: dict[tuple[str, str], list[int]] = {}
    for key, rows in by_cells.items():
        name = " ".join(filter(None, map(str, key[: len(sources)]))) or "(no tag)" * bool(sources)
        tags.setdefault((name, " ".join(map(str, key[len(sources) :])).strip()), []).extend(rows)
    # A route's point is read in several units, such as mm/s and gE.
    units = Counter(name for name, _ in tags)
    return {
        (f"{name} {unit}" if units[name] > 1 else name, unit): rows for (name, unit), rows in tags.items()
    }


def _wide_table(
    table: Table,
    selection: Selection,
    arrays: dict[int, np.ndarray],
    times_ns: np.ndarray,
    tags: dict[tuple[str, str], list[int]],
) -> Table:
    # Where times are rounded, a tag has several rows at one time, and each keeps a row of its own.
    repeats = np.zeros(len(times_ns), np.int64)
    for rows in tags.values():
        refuse_repeated_hour(times_ns[rows], np.array(rows))
        ordered = np.array(rows)[np.argsort(times_ns[rows], kind="stable")]
        repeats[ordered] = np.arange(len(rows)) - np.searchsorted(times_ns[ordered], times_ns[ordered])
    keys, places = np.unique(np.column_stack([times_ns, repeats]), axis=0, return_inverse=True)
    check_loaded(len(keys) * len(tags) * len(selection.signals) * 8, "a column for each tag")
    columns = [Column("time", kind="date", is_utc=True)]
    values = [keys[:, 0].copy().view("M8[ns]")]
    for (tag, unit), rows in tags.items():
        for index in selection.signals:
            measured = selection.columns[index]
            column = column_from_heading(tag, unit or measured.unit)
            if len(selection.signals) > 1 or not tag:
                column = Column(f"{column.name} {measured.name}".strip(), measured.unit or column.unit)
            if not np.isfinite(arrays[index][rows]).any():
                table.omissions.leave_out([column.name], "with no numbers")
                continue
            columns.append(column)
            values.append(np.full(len(keys), np.nan))
            values[-1][places[rows]] = arrays[index][rows]
    for index in selection.conditions():
        columns.append(selection.columns[index])
        values.append(np.empty(len(keys), arrays[index].dtype))
        values[-1][places] = arrays[index]

    def read(indices: Sequence[int]) -> Iterator[Batch]:
        yield [values[index] for index in indices]

    return replace(table, columns=columns, read=read, rows=len(keys), pads_with_blanks=False)
