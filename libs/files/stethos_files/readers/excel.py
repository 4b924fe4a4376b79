"""Excel workbooks, through calamine, which loads a sheet whole."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from itertools import islice
from math import nan
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from stethos_common.errors import BadInput, TooLarge
from stethos_files.cells import Cell, as_text, clean
from stethos_files.dates import YEARS
from stethos_files.failures import listing
from stethos_files.layouts import SAMPLE_ROWS, Layout, find_layout
from stethos_files.omissions import Omissions
from stethos_files.options import ReadOptions
from stethos_files.readers.excel_numbers import NO_ROWS, NumberRows, column_number, split_workbook
from stethos_files.rows import RowParser
from stethos_files.tables import Batch, Table, batch_rows, check_loaded

MAX_CELLS = 10_000_000
MAX_UNPACKED_BYTES = 512 * 2**20
# A pattern that starts with a letter is searched for faster.
_CELL_ADDRESS = re.compile(rb"""r(?<=\sr)\s*=\s*["']\$?([A-Za-z]+)\$?(\d+)""")
_PIECE_BYTES = 2**20
# A sheet with under a tenth of the rows of the longest holds notes or a summary.
_SHARE_OF_A_DATA_SHEET = 0.1


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    with ZipFile(path) as archive:
        check_loaded(sum(entry.file_size for entry in archive.infolist()), "the workbook", MAX_UNPACKED_BYTES)
    with split_workbook(path) as (rest, taken):
        _check_span(rest)
        with CalamineWorkbook.from_path(rest) as workbook:
            sheet = _choose_sheet(workbook, options.sheet, taken)
    numbers = taken.get(sheet.name, NO_ROWS)
    rows, (_, first_column) = max(sheet.total_height + 1, numbers.stop), sheet.start or (0, 0)
    number_positions = [column - first_column for column in numbers.columns]

    def whole_rows(remaining: Iterator[list[Any]], start: int, stop: int) -> list[list[Any]]:
        """calamine's next rows, with the numbers that were taken from them put back."""
        block, among = list(islice(remaining, stop - start)), numbers.between(start, stop)
        block += ([""] * sheet.width for _ in range(start + len(block), min(stop, rows)))
        for position, values in zip(number_positions, among.values.tolist(), strict=True):
            for row, value in zip((among.rows - start).tolist(), values, strict=True):
                block[row][position] = value
        return block

    def cells(start: int, stop: int) -> list[list[Cell]]:
        return list(map(_cells, whole_rows(islice(sheet.iter_rows(), start, None), start, max(start, stop))))

    layout = find_layout(cells(0, SAMPLE_ROWS), options, cells(max(SAMPLE_ROWS, rows - 20), rows))
    omissions = Omissions()

    def read(indices: Sequence[int]) -> Iterator[Batch]:
        parser, step = RowParser(layout, indices, omissions), batch_rows(layout.width) // 8
        remaining = islice(sheet.iter_rows(), layout.first_row, None)
        numbers_fill_table = number_positions == layout.positions and all(
            column.kind == "number" for column in layout.columns
        )
        for start in range(layout.first_row, rows, step):
            among = numbers.between(start, start + step)
            if numbers_fill_table and len(among.rows) == step:
                deque(islice(remaining, step), maxlen=0)
                parser.end_footer()
                yield list(among.values[list(indices)])
            elif batch := _typed_columns(
                block := whole_rows(remaining, start, start + step), layout, indices
            ):
                parser.end_footer()
                yield batch
            else:
                yield parser.parse(map(_cells, block), start + 1)

    yield Table(
        columns=layout.columns,
        read=read,
        rows=rows,
        pads_with_blanks=True,
        omissions=omissions,
        **layout.facts,
    )


def _typed_columns(block: list[list[Any]], layout: Layout, indices: Sequence[int]) -> Batch | None:
    """The rows a column at a time, unless one of them needs a closer look."""
    columns, first = list(zip(*block, strict=True)), layout.positions[0]
    is_boxed = all(set(cells) == {""} for cells in (*columns[:first], *columns[layout.width :]))
    # A comment, a footer, a repeated header and an empty row all show in the first column.
    if not is_boxed or not _are(columns[first], float, date, datetime):
        return None
    batch = []
    for index in indices:
        cells, kind = columns[layout.positions[index]], layout.columns[index].kind
        if kind == "number" and _are(numbers := [nan if cell == "" else cell for cell in cells], float):
            batch.append(np.array(numbers))
        elif kind == "date" and _are(cells, date, datetime) and all(cell.year in YEARS for cell in cells):
            batch.append(np.array([cell.isoformat() for cell in cells], "M8[ns]"))
        elif kind == "text":
            batch.append(np.array([as_text(_cell(cell)) for cell in cells], object))
        else:
            return None
    return batch


def _are(cells: Sequence[Any], *types: type) -> bool:
    return set(map(type, cells)).issubset(types)


def _choose_sheet(
    workbook: CalamineWorkbook, name: str | None, taken: dict[str, NumberRows]
) -> CalamineSheet:
    if name and name not in workbook.sheet_names:
        raise BadInput(f"it has no sheet {name!r}: its sheets are {listing(workbook.sheet_names)}")
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    loaded = (workbook.get_sheet_by_name(one, load_merged_cells=False) for one in ([name] if name else names))
    heights = [
        (sheet, max(sheet.height, taken.get(sheet.name, NO_ROWS).stop - sheet.start[0]))
        for sheet in loaded
        if sheet.start
    ]
    if not heights:
        raise BadInput("the file is empty")
    longest = max(height for _, height in heights)
    sheets = [sheet for sheet, height in heights if height > _SHARE_OF_A_DATA_SHEET * longest]
    if len(sheets) > 1:
        raise BadInput(
            f"it has several sheets of data ({listing([sheet.name for sheet in sheets])}): pass --sheet"
        )
    return sheets[0]


def _cells(row: list[Any]) -> list[Cell]:
    return list(map(_cell, row))


def _cell(value: Any) -> Cell:
    if isinstance(value, float):
        return value
    if isinstance(value, str | bool):
        return clean(str(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:09.6f}"
    return float(value)


def _check_span(path: Path) -> None:
    """calamine makes room for every cell up to the farthest one, however few are filled."""
    with ZipFile(path) as archive:
        cells = 0
        for entry in archive.infolist():
            rows, columns, rest = 0, 0, b""
            with archive.open(entry) as stream:
                while piece := stream.read(_PIECE_BYTES):
                    addresses = _CELL_ADDRESS.findall(rest + piece)
                    rest = piece[-64:]
                    rows = max([rows, *map(int, {row for _, row in addresses})])
                    columns = max([columns, *map(column_number, {letters for letters, _ in addresses})])
            cells += rows * columns
            if cells > MAX_CELLS:
                raise TooLarge(
                    f"its sheets span more than the limit of {MAX_CELLS} cells: save the data as CSV"
                )
