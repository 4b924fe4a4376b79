"""A small CSV file of named records, such as a manifest or a list of assets."""

import io
import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice, zip_longest

from stethos_common.errors import BadInput
from stethos_files.cells import find_decimal_mark, parse_number
from stethos_files.columns import words
from stethos_files.delimited import decode, split_rows

_LONGEST_TITLE_ROWS = 50


@dataclass(frozen=True)
class CsvRecord:
    line: int
    cells: dict[str, str]
    numbers: dict[str, float]
    """The columns of numbers that are not blank."""


def read_records(
    data: bytes, key: str, column_name: Callable[[str], str], numbers: Collection[str]
) -> list[CsvRecord]:
    """The header is the first row that has the column `key`."""
    text = decode(data)
    if not text.strip():
        raise BadInput("the file is empty")
    headers = [
        (index, delimiter)
        for delimiter in ",;\t|"
        for index, row in enumerate(
            islice(split_rows(io.StringIO(text, None), delimiter), _LONGEST_TITLE_ROWS)
        )
        if key in map(words, row)
    ]
    if not headers:
        raise BadInput(f"it needs a header row with a column named {key}")
    header_index, delimiter = min(headers, key=lambda header: header[0])
    header, *rows = islice(split_rows(io.StringIO(text, None), delimiter), header_index, None)
    names = [column_name(heading) if heading else "" for heading in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BadInput(f"it has two columns named {repeated[0]}: keep one")
    records = []
    for line, row in enumerate(rows, header_index + 2):
        if not any(row) or row == header or row[0].startswith("# "):
            continue
        if any(row[len(names) :]):
            raise BadInput(
                f"line {line} has more values than the header: quote a value that holds {delimiter!r}"
            )
        records.append((line, {name: cell for name, cell in zip_longest(names, row, fillvalue="") if name}))
    if not records:
        raise BadInput("it has no rows below its header")
    numeric = (cells.get(name, "") for _, cells in records for name in numbers)
    mark = find_decimal_mark(numeric, delimiter, remedy="add a zero to the end of a fraction")
    return [CsvRecord(line, cells, _numbers(cells, numbers, mark, line)) for line, cells in records]


def _numbers(cells: dict[str, str], names: Collection[str], decimal_mark: str, line: int) -> dict[str, float]:
    numbers = {}
    for name in names:
        try:
            numbers[name] = parse_number(cells.get(name, ""), decimal_mark)
        except ValueError as error:
            raise BadInput(f"line {line}: {cells[name]!r} in column {name!r} {error}") from None
    return {name: number for name, number in numbers.items() if not math.isnan(number)}
