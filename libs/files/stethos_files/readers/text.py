"""CSV and other delimited text. pyarrow parses each block that it can; the rest go cell by cell."""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from stethos_common.errors import TooLarge
from stethos_files.delimited import SPACES, decode, find_delimiter, split_rows
from stethos_files.layouts import SAMPLE_ROWS, Layout, find_layout
from stethos_files.omissions import Omissions
from stethos_files.options import ReadOptions
from stethos_files.read_ahead import in_order
from stethos_files.readers.arrow import to_numpy
from stethos_files.rows import RowParser
from stethos_files.tables import Batch, Table
from stethos_files.text_encodings import open_as_utf8

MAX_LINE_BYTES = 2**20
_BLOCK_BYTES = 2**21
# Parsing text takes longer than analysing it, and Arrow lets other threads run meanwhile.
_PARSING_THREADS = 2
_TAIL_BYTES = 2**12
_ARROW_TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "text": pa.string(), "clock": pa.time64("ns")}
# What DOS ends a file with, and what a file system leaves where a logger lost power.
_PADDING = b"\x1a\0"
_NOT_MARKS = re.compile(rb"[^.,;|\teE]")
_LIKE_LINES = 10
_ZONED = re.compile(rb"\d:\d\d(\.\d+)?(Z|[+-]\d\d)")


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    omissions = Omissions()
    with open_as_utf8(path, options.encoding, omissions) as stream:
        raw_lines = next(line_blocks(stream), b"").split(b"\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
        lines = decode(b"\n".join(raw_lines)).split("\n")
        size = stream.seek(0, io.SEEK_END)
        stream.seek(max(0, size - _TAIL_BYTES))
        last_lines = (
            decode(stream.read().rstrip(_PADDING)).splitlines()[1:-1] if len(lines) == SAMPLE_ROWS else []
        )
        delimiter = find_delimiter(lines, options.decimal)
        # A row that spans several lines is followed by empty ones, so that rows are counted as lines are.
        rows = [
            row
            for cells in split_rows((f"{line}\n" for line in lines), delimiter)
            for row in (cells, *[[]] * sum(cell.count("\n") for cell in cells))
        ]
        layout = find_layout(rows, options, list(split_rows(last_lines[-20:], delimiter)), delimiter)

        def read(indices: Sequence[int]) -> Iterator[Batch]:
            stream.seek(0)
            return parse_blocks(line_blocks(stream), delimiter, layout, indices, omissions)

        line_bytes = [len(line) + 1 for line in raw_lines[layout.first_row :]]
        estimate = size * len(line_bytes) // sum(line_bytes)
        yield Table(
            columns=layout.columns,
            read=read,
            rows=estimate,
            pads_with_blanks=True,
            omissions=omissions,
            **layout.facts,
        )


def parse_blocks(
    blocks: Iterator[bytes], delimiter: str, layout: Layout, indices: Sequence[int], omissions: Omissions
) -> Iterator[Batch]:
    def attempt(numbered: tuple[int, bytes]) -> tuple[bytes, bool, Batch | None]:
        number, block = numbered
        if number == 0:
            block = block.split(b"\n", layout.first_row)[-1]
        if is_cut := _ends_in_a_cut_number(block):
            block = block[: block.rfind(b"\n") + 1]
        return block, is_cut, _parse_quickly(block, delimiter, layout, indices)

    parser = RowParser(layout, indices, omissions)
    line = layout.first_row + 1
    with ThreadPoolExecutor(_PARSING_THREADS) as pool:
        for block, is_cut, batch in in_order(pool, attempt, enumerate(blocks), ahead=_PARSING_THREADS):
            if is_cut:
                omissions.say("Left out the last row, which is unfinished")
            if batch:
                parser.end_footer()
            else:
                batch = parser.parse(split_rows(io.StringIO(decode(block)), delimiter), line)
            # Five times as fast as `bytes.count`.
            line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            yield batch


def _ends_in_a_cut_number(block: bytes) -> bool:
    """`6` for `60.25` would be a leap. It shows as a last line with no ending, and unlike those above it."""
    if block.endswith(b"\n"):
        return False
    *above, last = block[-_TAIL_BYTES:].split(b"\n")[1:] or [b""]
    shapes = [_NOT_MARKS.sub(b"", line) for line in above[-_LIKE_LINES:]]
    return (
        len(shapes) == _LIKE_LINES
        and len(set(shapes)) == 1
        and (shapes[0].startswith(shape := _NOT_MARKS.sub(b"", last)) and shape != shapes[0])
    )


def line_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Whole lines, each ending in a line feed alone."""
    rest = b""
    while data := stream.read(_BLOCK_BYTES):
        is_last = len(data) < _BLOCK_BYTES
        data = rest + data + (stream.read(1) if data.endswith(b"\r") else b"")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1
        # A quoted cell may hold a line break, and must stay in one block.
        if b'"' in data and data.count(b'"', 0, end) % 2:
            end = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1 or end
        if is_last:
            data = data.rstrip(_PADDING)
            end = len(data)
        rest = data[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise TooLarge(
                f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB: put one sample on each"
            )
        yield data[:end]
    if rest:
        yield rest


def _single_spaced(block: bytes) -> bytes:
    """One space between cells, and none at either end of a line."""
    codes = np.frombuffer(b"\n" + block, np.uint8)
    is_space = codes == ord(" ")
    is_spare = is_space[1:] & (is_space[:-1] | (codes[:-1] == ord("\n")))
    return codes[1:][~is_spare].tobytes().replace(b" \n", b"\n").rstrip(b" ")


def _parse_quickly(block: bytes, delimiter: str, layout: Layout, indices: Sequence[int]) -> Batch | None:
    if delimiter == SPACES:
        block = _single_spaced(block)
    is_local = layout.date_order is not None
    date = (
        pa.string()
        if is_local
        else pa.timestamp("ns", "UTC" if _ZONED.search(block, 0, _TAIL_BYTES) else None)
    )
    # The first column is always parsed, since that is where a footer or a repeated header shows.
    types = {
        f"f{layout.positions[index]}": _ARROW_TYPES.get(layout.columns[index].kind, date)
        for index in (0, *indices)
    }
    # Cells past the table's width must be empty.
    spare = range(layout.width, block[: block.find(b"\n", 1)].count(delimiter.encode()) + 1)
    types |= {f"f{position}": pa.null() for position in spare}
    try:
        table = csv.read_csv(
            pa.BufferReader(block),
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
                decimal_point=layout.decimal_mark,
            ),
        )
        if all(column.null_count for column in table.columns):
            return None  # There may be empty rows.
        columns = [table.column(f"f{layout.positions[index]}") for index in indices]
        columns = [
            _local_dates(column, layout) if is_local and layout.columns[index].kind == "date" else column
            for index, column in zip(indices, columns, strict=True)
        ]
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    return [np.concatenate([to_numpy(chunk) for chunk in column.chunks]) for column in columns]


def _local_dates(texts: pa.ChunkedArray, layout: Layout) -> pa.ChunkedArray:
    """`31.01.2027 08:00:00,5` in the ISO form, which is the only one that Arrow reads with a fraction."""
    from pyarrow import compute  # Slow to load, and most files do not need it.

    iso_day = r"\3-\2-\1" if layout.date_order == "dmy" else r"\3-\1-\2"
    texts = compute.replace_substring_regex(
        texts, r"^(\d\d)[-./](\d\d)[-./](\d{4})", iso_day, max_replacements=1
    )
    return compute.replace_substring(texts, ",", ".").cast(pa.timestamp("ns"))
