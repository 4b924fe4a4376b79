"""Finds the table in a grid as people save it: below a title, with a units row, or with no header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from stethos_common.errors import BadInput
from stethos_common.units import find_unit
from stethos_files.cells import Cell, as_text, find_decimal_mark, is_comment, kind_of_cell, shared_unit
from stethos_files.columns import MOST_CLASSES, Column, Kind, column_from_heading, role_of
from stethos_files.dates import find_date_order, find_time_unit, states_zone
from stethos_files.facts import facts_from
from stethos_files.options import ReadOptions
from stethos_files.scopes import without_scope_settings
from stethos_files.spectrum_scales import may_be_frequency
from stethos_files.tables import check_shape

Row = Sequence[Cell]

SAMPLE_ROWS = 600
"""How many rows are looked at. Whatever stands above the table must fit in half of them."""
_JUDGED_CELLS = 2000
# Data is where this many rows follow one another: an instrument's header has the odd row of numbers too.
_RUN_OF_DATA = 3
_SIDE_NOTE_ROWS = 20
_UNIT_LIKE = re.compile(
    r"[\[(].*[\])]|%|\W[cf]|\w+/s.?|deg ?.|-|rpm|hz|n\.?m|bar|k?pa|kw|units?|\W*[hdy]{2,4}[-/.:].*",
    re.IGNORECASE,
)
_WORD_AND_UNIT, _WORDS_AND_UNIT = r"\S+(?: [\[(].*?[\])])?", r"\S.*?(?:[\])]|$)"
_FRACTION = re.compile(r"[.,]0*[1-9]\d*($|[eE]-)")
_SETTING = re.compile(r"[#%/;\s]*([^:=]+?)\s*[:=]\s*(.*)")
# What an instrument's header calls its lines, and no table its first column.
_SETTING_NAME = re.compile(
    r"(model|serial|firmware|version|operator|instrument|manufacturer|coupling|trigger|acquisition|project"
    r"|title|description|author|user|company|site|file|(vertical|horizontal) (units?|scale|offset|position))"
    r"\b.*[,;:=\t].*",
    re.IGNORECASE,
)
# These may head a column too, and so count only among other lines of a name and a value.
_PLAIN_SETTING_NAME = re.compile(
    r"name|location|mode|range|sensor|machine|device|type|comment", re.IGNORECASE
)


@dataclass(frozen=True)
class Layout:
    first_row: int
    columns: list[Column]
    positions: list[int]
    """Where each column lies in a row. Empty columns are left out."""
    width: int
    above: list[list[Cell]]
    """The header and units rows, which come again where files were joined."""
    cell_units: dict[int, str]
    decimal_mark: str
    date_order: str | None
    facts: dict[str, Any]
    passed_over: list[str] = field(default_factory=list)
    """The columns that hold something, but are no part of the table."""
    skipped_lines: list[int] = field(default_factory=list)
    """Those between the header and the rows of values that hold numbers, but state nothing known."""


def find_layout(
    rows: Sequence[Row], options: ReadOptions, last_rows: Sequence[Row] = (), delimiter: str = ""
) -> Layout:
    """`last_rows`, from the end of a long file, help to tell the day from the month."""
    scope = without_scope_settings(rows)
    numbered = [(index, cells) for index, row in enumerate(scope.rows) if (cells := trimmed(row))]
    if not numbered:
        raise BadInput("the file is empty")
    filled = [cells for _, cells in numbered]
    check_shape(0, max(map(len, filled)))
    start = _first_data_row(filled)
    first_row, body = numbered[start][0], [row for row in filled[start:] if not is_comment(row[0])]
    judged = list(zip_longest(*_spread(body), fillvalue=""))
    used = [position for position, cells in enumerate(judged) if 2 * cells.count("") <= len(cells)]
    preamble = [_spaced_headings(row, len(used)) if delimiter == " " else row for row in filled[:start]]
    names, units, settings = _split_preamble(preamble, used)
    if not names:
        used = [
            position
            for position, cells in enumerate(judged)
            if position in used or kind_of_column(cells) == "number"
        ]
    if names and used and len(names) <= used[-1] and len(body[0]) > max(map(len, rows[:first_row])):
        raise BadInput(
            f"line {first_row + 1} has more values than the header has names: "
            "name every column, and do not use commas both between values and in them"
        )
    named = (position for position, name in enumerate(names) if name != "")
    positions = sorted({*used, *(one for one in named if not _is_side_note(one, names, body, used))})
    columns: list[Column] = []
    cell_units: dict[int, str] = {}
    numbers: list[Cell] = []
    dates: list[str] = []
    is_logged = True
    for position in positions:
        cells = [cell for row in (*body, *last_rows) if (cell := _cell(row, position)) != ""]
        sample = cells[:: 1 + len(cells) * len(positions) // _JUDGED_CELLS]
        kind = kind_of_column(sample) or "number"
        if kind == "number" and (unit := shared_unit(sample)):
            cell_units[position] = unit
            sample = [str(cell).removesuffix(unit).strip() for cell in sample]
        heading = as_text(_cell(names, position)).lstrip("#% " if position == 0 else "")
        # A header that leaves the first column unnamed is how pandas and R write the row index.
        heading = heading or ("" if names and position == 0 else f"ch{len(columns) + 1}")
        unit = as_text(_cell(units, position)).strip("-[]()") or cell_units.get(position)
        column = scope.columns.get(position) or column_from_heading(heading, unit, kind)
        if kind in {"date", "clock"} and any(states_zone(str(cell)) for cell in sample[:_RUN_OF_DATA]):
            column = replace(column, is_utc=True)
        if not names and kind == "number":
            column = replace(column, has_fractions=any(_FRACTION.search(str(cell)) for cell in sample[:20]))
        # Codes keep their spelling, and may turn into words further down.
        is_code = column.role in {"program", "group"} or (
            column.role == "label" and len(set(sample)) <= MOST_CLASSES
        )
        if kind == "number" and is_code and column.name not in (options.channels or ()):
            column = replace(column, kind="text")
        columns.append(column)
        numbers += sample if column.kind == "number" else []
        dates += map(str, cells) if kind == "date" else []
        if names and column.kind == "number" and not column.is_temperature:
            is_logged = is_logged and not any("." in str(cell) for cell in sample)
    # Neither a logger that writes no header nor a temperature has a point between thousands.
    if is_logged and not any("," in str(cell) for cell in numbers):
        delimiter = ""
    passed_over = [
        as_text(_cell(names, position)) or f"column {position + 1}"
        for position, cells in enumerate(zip_longest(*body, fillvalue=""))
        if position not in positions and any(cell != "" for cell in cells)
    ]
    below_names = next((index + 1 for index, row in enumerate(preamble) if row is names), start)
    skipped_lines = [
        line + 1
        for line, row in numbered[below_names:start]
        if "number" in map(kind_of_cell, row) and not any(facts_from(_settings([row])).values())
    ]
    return Layout(
        first_row=first_row,
        columns=columns,
        positions=positions,
        width=max(len(names), *map(len, body)),
        above=[row for row in (names, units) if row],
        cell_units=cell_units,
        decimal_mark=options.decimal or find_decimal_mark(numbers, delimiter),
        date_order=options.date_order or find_date_order(dates),
        facts=facts_from(_settings(settings) | scope.settings) | {"header": _settings(settings)},
        passed_over=passed_over,
        skipped_lines=skipped_lines,
    )


def trimmed(row: Row) -> list[Cell]:
    cells = list(row)
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def _cell(row: Row, position: int) -> Cell:
    return row[position] if position < len(row) else ""


def _spread(rows: Sequence[Row]) -> Sequence[Row]:
    most = max(20, _JUDGED_CELLS // max(1, len(rows[-1])) // 4)
    return rows[:: 1 + len(rows) // most]


def kind_of_column(cells: Sequence[Cell]) -> Kind | None:
    """The commonest kind. A fair share of numbers makes a column of numbers, whose text is then reported."""
    counts = Counter(filter(None, map(kind_of_cell, cells)))
    if not counts:
        return "number" if any(cell != "" for cell in cells) else None
    kind = counts.most_common(1)[0][0]
    return (
        "number"
        if kind == "text" and (4 * counts["number"] >= counts["text"] or shared_unit(cells))
        else kind
    )


def _first_data_row(rows: Sequence[Row]) -> int:
    late = zip_longest(*_spread(rows[len(rows) // 2 :]), fillvalue="")
    values = [position for position, cells in enumerate(late) if kind_of_column(cells) not in {None, "text"}]

    def is_data(row: Row, *, clean: bool) -> bool:
        cells = [cell for position in values if (cell := _cell(row, position)) != ""]
        if is_comment(row[0]) or not cells or _is_numbered_header(row, rows) or _heads_spectra(row):
            return False
        words = [cell for cell in cells if kind_of_cell(cell) == "text" and not shared_unit([cell])]
        # In a row of units, a dash stands for no unit.
        if all(cell in words or cell == "-" for cell in cells):
            return False
        if clean:
            return not words
        # A mangled time still starts with a digit.
        is_named = row[0] in words and not str(row[0])[0].isdigit()
        return 2 * len(words) < len(cells) or (len(words) < len(cells) and not is_named)

    for start in range(len(rows)):
        if is_data(rows[start], clean=True) and all(
            is_data(row, clean=False) or is_comment(row[0]) for row in rows[start + 1 : start + _RUN_OF_DATA]
        ):
            break
    else:
        start = len(rows)
    # A first row with a spoilt cell is still data, and is reported as such.
    while start and is_data(rows[start - 1], clean=False) and not _is_setting(rows[start - 1]):
        start -= 1
    if start == len(rows):
        raise BadInput("it holds no rows of numbers")
    return start


def _is_setting(row: Row) -> bool:
    """A name and its value, or its value for each channel: `Range,10,10`."""
    if any(facts_from(_settings([row])).values()):
        return True
    is_named = kind_of_cell(row[0]) == "text" and not _names_a_count(row[0]) and not str(row[0])[0].isdigit()
    return is_named and len(set(row[1:])) == 1 and kind_of_cell(row[1]) == "number"


def _is_worded_setting(rows: Sequence[Row], index: int, columns: int) -> bool:
    """Such as `Operator,Kim` above a table that has no header, whose channel is not called Kim."""
    row = rows[index]
    if len(row) > 2 or column_from_heading(as_text(row[-1])).unit or _heads_spectra(row):
        return False
    if kind_of_cell(row[-1]) in {"date", "clock"} or as_text(row[0]).endswith((":", "=")):
        return True
    if _names_a_count(row[0]) or column_from_heading(as_text(row[0])).unit:
        return False
    are_pairs = len(row) == 2 and sum(len(other) == 2 for other in rows) > 1
    if are_pairs and (columns == 1 or _PLAIN_SETTING_NAME.fullmatch(as_text(row[0]))):
        return True
    is_among_settings = len(row) == 2 and index > 0 and any(map(_is_setting, rows[index + 1 : index + 4]))
    return is_among_settings or _SETTING_NAME.fullmatch(",".join(map(as_text, row))) is not None


def _is_numbered_header(row: Row, rows: Sequence[Row]) -> bool:
    """`0,1,2`, as pandas heads a frame without names, or `time,1,2`."""
    if _names_a_count(row[0]):
        return kind_of_cell(rows[-1][0]) != "text"
    has_fractions = not all(as_text(cell).lstrip("-").isdigit() for cell in rows[-1])
    return row is rows[0] and _is_counted(row) and (has_fractions or row[0] == "")


def _heads_spectra(row: Row) -> bool:
    """`Frequency`, and then a date for each column."""
    is_named = kind_of_cell(row[0]) == "text" and may_be_frequency(column_from_heading(as_text(row[0])))
    return is_named and "date" in map(kind_of_cell, row[1:])


def _names_a_count(cell: Cell) -> bool:
    return kind_of_cell(cell) == "text" and role_of(str(cell)) in {"time", "index"}


def _is_counted(row: Row) -> bool:
    names = [as_text(cell) for cell in row if cell != ""]
    return names == [str(number) for number in range(len(names))]


def _is_side_note(position: int, names: Row, body: Sequence[Row], used: Sequence[int]) -> bool:
    """A few cells, such as a peak and a mean, at the top of a long table and an empty column away from it."""
    beside = range(max(used, default=position) + 1, position)
    return (
        len(body) > 10 * _SIDE_NOTE_ROWS
        and any(_cell(names, gap) == "" for gap in beside)
        and all(_cell(row, position) == "" for row in body[_SIDE_NOTE_ROWS:])
    )


def _spaced_headings(row: list[Cell], width: int) -> list[Cell]:
    """Where spaces part the cells, they also cut off a comment's mark, and cut up `Accel X (g)`."""
    row = row[1:] if row[0] in {"#", "%", "//"} else row
    line = " ".join(map(str, row))
    splits = (re.findall(pattern, line) for pattern in (_WORD_AND_UNIT, _WORDS_AND_UNIT))
    return next((headings for headings in splits if len(headings) == width < len(row)), row)


def _split_preamble(
    rows: list[list[Cell]], used: Sequence[int]
) -> tuple[list[Cell], list[Cell], list[list[Cell]]]:
    """The header row, the units row and the rest."""
    rows = [row for row in rows if re.search(r"[\w%#]", "".join(map(str, row)))]

    def is_header(row: Row) -> bool:
        named = sum(_cell(row, position) != "" for position in used)
        is_full = 2 * named >= len(used) and (named > 1 or len(used) == 1 or row[0] == "")
        is_worded = 2 * sum(kind_of_cell(cell) == "number" for cell in row) <= len(row)
        return is_full and not _is_setting(row) and (is_worded or _is_counted(row) or _names_a_count(row[0]))

    def is_units(row: Row) -> bool:
        texts = [text for cell in row if (text := as_text(cell))]
        known = [
            text for text in texts if find_unit(text) or find_time_unit(text) or _UNIT_LIKE.fullmatch(text)
        ]
        return 2 * len(known) >= len(texts)

    headers = [
        index
        for index, row in enumerate(rows)
        if is_header(row) and not _is_worded_setting(rows, index, len(used))
    ]
    if not headers:
        return [], [], rows
    # Rows of units, or of channel settings, may lie between the names and the data.
    header = next((index for index in reversed(headers) if not is_units(rows[index])), headers[0])
    units = next((row for row in rows[header + 1 :] if is_units(row)), [])
    return rows[header], units, [row for row in rows if row is not rows[header] and row is not units]


def _settings(rows: Sequence[Row]) -> dict[str, str]:
    """`Sample rate: 12000 Hz`, whether it is one cell or three."""
    settings = {}
    for row in rows:
        cells = [text for cell in row if (text := as_text(cell))]
        line = " ".join(cells)
        if match := _SETTING.fullmatch(line):
            settings[match[1]] = match[2]
        elif cells:
            settings[cells[0]] = " ".join(dict.fromkeys(cells[1:]))
    return settings
