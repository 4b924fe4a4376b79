"""Takes the rows of plain numbers out of a large workbook, and leaves the rest of it to calamine.

Such rows are nearly all of a long recording, and a pattern reads them twice as fast as an XML parser.
A row that differs from the pattern in any way stays in the workbook.
"""

import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import ZipFile

import msgspec
import numpy as np

_PIECE_BYTES = 2**18
_LONGEST_PART_BYTES = 2**22
# These two bound the length of the pattern.
_MOST_COLUMNS, _MOST_STYLES = 256, 64
# A row without a number counts on from the one before, which must therefore stay.
_ROW = rb'<row r="([1-9]\d{0,7}+)"[^<>]*+>%b</row>(?=<row r="|</sheetData>)'
# The column's letters and the styles go in. An empty alternative is matched faster than a `?`.
_CELL = rb'<c r="%b\1"(?:%b)(?: t="n"|)>(?:|<f[^<>]*/>|<f[^<>]*+>[^<]*+</f>)<v>([^<]++)</v></c>'
# An empty cell takes no room in calamine, and keeps the address that the limit on cells is judged by.
_PLACEHOLDER = b'<row r="%d"><c r="%b%d"/></row>'
# ECMA-376 part 1, 18.8.30. Any other format may make a date of the number.
_NUMBER_FORMAT_IDS = {str(number) for number in (*range(12), *range(37, 41), 48)}
_NUMBER_FORMAT = re.compile(r"General|[0#.,%]+(E[-+]0+)?")


@dataclass(frozen=True)
class NumberRows:
    rows: np.ndarray
    """Rising. Rows and columns count from 0."""
    columns: list[int]
    values: np.ndarray
    """(columns, rows)"""

    @property
    def stop(self) -> int:
        return int(self.rows[-1]) + 1 if len(self.rows) else 0

    def between(self, start: int, stop: int) -> "NumberRows":
        span = slice(*np.searchsorted(self.rows, (start, stop)))
        return NumberRows(self.rows[span], self.columns, self.values[:, span])


NO_ROWS = NumberRows(np.empty(0, int), [], np.empty((0, 0)))


@contextmanager
def split_workbook(path: Path) -> Iterator[tuple[Path, dict[str, NumberRows]]]:
    """The workbook that is left, and the rows taken from each sheet."""
    split: tuple[Path, dict[str, NumberRows]] = path, {}
    with ZipFile(path) as archive, ExitStack() as stack:
        entries, styles = _long_sheets(archive), _number_styles(archive)
        letters = {entry: _usual_columns(archive, entry, styles) for entry in set(entries.values())}
        if any(letters.values()):
            # With no room for the copy, calamine reads it all.
            with suppress(OSError):
                rest = Path(stack.enter_context(TemporaryDirectory(prefix="stethos-unpacked-")), "rest.xlsx")
                taken = _copy_without_rows(archive, rest, letters, styles)
                split = rest, {name: taken[entry] for name, entry in entries.items() if entry in taken}
        yield split


def _copy_without_rows(
    archive: ZipFile, rest: Path, letters: dict[str, tuple[bytes, ...]], styles: bytes
) -> dict[str, NumberRows]:
    taken = {}
    with ZipFile(rest, "w") as copy:
        for entry in dict.fromkeys(archive.namelist()):
            with archive.open(entry) as source, copy.open(entry, "w") as target:
                if letters.get(entry):
                    taken[entry] = _take_rows(source, target, letters[entry], styles)
                else:
                    shutil.copyfileobj(source, target)
    return taken


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _long_sheets(archive: ZipFile) -> dict[str, str]:
    """Each one's entry in the archive, by the sheet's name."""
    long = {entry.filename for entry in archive.infolist() if entry.file_size > 2 * _PIECE_BYTES}
    entries = {
        link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/")
        for link in _small_part(archive, "xl/_rels/workbook.xml.rels")
    }
    return {
        sheet.get("name", ""): entries[value]
        for sheet in _small_part(archive, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id") and entries.get(value) in long
    }


def _number_styles(archive: ZipFile) -> bytes:
    """A pattern for the style attribute of a cell that is sure to be a number. The cell may have none."""
    styles = _small_part(archive, "xl/styles.xml")
    is_number = dict.fromkeys(_NUMBER_FORMAT_IDS, True) | {
        each.get("numFmtId", ""): bool(_NUMBER_FORMAT.fullmatch(each.get("formatCode", "")))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    formats = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")][:_MOST_STYLES]
    return b"".join(b'| s="%d"' % style for style, each in enumerate(formats) if is_number.get(each))


def _small_part(archive: ZipFile, entry: str) -> Element:
    """Empty where it is missing, long or spoilt: what is wrong with a workbook is for calamine to say."""
    try:
        with archive.open(entry) as source:
            return fromstring(source.read(_LONGEST_PART_BYTES))
    except (LookupError, ValueError, ParseError):
        return Element("missing")


def _usual_columns(archive: ZipFile, entry: str, styles: bytes) -> tuple[bytes, ...]:
    """The letters of the columns that most rows of numbers at the top of the sheet fill."""
    cells = b"(?:%b){1,%d}" % (_CELL % (b"[A-Z]{1,3}", styles), _MOST_COLUMNS)
    with archive.open(entry) as source:
        rows = re.finditer(_ROW % cells, source.read(_PIECE_BYTES))
    counts = Counter(tuple(re.findall(rb'<c r="([A-Z]+)', row[0])) for row in rows)
    return max(counts, key=counts.__getitem__, default=())


def _take_rows(source: IO[bytes], target: IO[bytes], letters: tuple[bytes, ...], styles: bytes) -> NumberRows:
    pattern = re.compile(_ROW % b"".join(_CELL % (column, styles) for column in letters))
    # The top stays whole, so that the sheet starts where it did.
    target.write(source.read(_PIECE_BYTES))
    taken, last_line, unfinished = [np.empty((0, pattern.groups))], 0, b""
    while piece := source.read(_PIECE_BYTES):
        text = unfinished + piece
        # What lies before a row, the row's number and its values, and so on up to what follows the last.
        parts = pattern.split(text)
        others = parts[:: pattern.groups + 1]
        del parts[:: pattern.groups + 1]
        numbers = _numbers(parts).reshape(-1, pattern.groups)
        if len(numbers) and (np.diff(numbers[:, 0], prepend=last_line) > 0).all():
            taken.append(numbers)
            last_line = int(numbers[-1, 0])
            text = others.pop()
            target.write(b"".join(others) + _PLACEHOLDER % (last_line, letters[0], last_line))
        cut = text.rfind(b'<row r="', -_PIECE_BYTES)
        text, unfinished = (text, b"") if cut < 0 else (text[:cut], text[cut:])
        target.write(text)
    target.write(unfinished)
    lines, values = np.split(np.concatenate(taken).T, [1])
    return NumberRows(lines[0].astype(int) - 1, [column_number(column) - 1 for column in letters], values)


def _numbers(texts: list[bytes]) -> np.ndarray:
    """Empty unless each text is a number. A JSON parser is four times as fast as `float`."""
    try:
        numbers = msgspec.json.decode(b"[%b]" % b",".join(texts), type=list[float])
    except msgspec.DecodeError:
        numbers = []
    return np.fromiter(numbers if len(numbers) == len(texts) else (), float)
