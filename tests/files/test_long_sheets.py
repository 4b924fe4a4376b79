"""Rows of plain numbers are read by a pattern. Whatever a sheet holds, that must equal calamine's reading."""

import re
from datetime import datetime, timedelta
from zipfile import ZipFile

import numpy as np
import pytest
from openpyxl import Workbook

from stethos_common.errors import TooLarge
from stethos_files import tables
from stethos_files.formats import open_table
from stethos_files.options import ReadOptions
from stethos_files.readers import excel, excel_numbers

ROWS = 1500
SHEET = "xl/worksheets/sheet2.xml"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(excel_numbers, "_PIECE_BYTES", 3000)
    monkeypatch.setattr(tables, "_BATCH_ROWS", 800)


def workbook(path, times):
    """The table starts at B3. Style 1 is scientific, and style 2 a date."""
    book = Workbook()
    book.active.append([1e-5, datetime(2026, 5, 13)])
    book.active["A1"].number_format = "0.00E+00"
    sheet = book.create_sheet("Run & stop")
    values = np.random.default_rng(3).normal(size=(2, ROWS)) * [[1], [1e-5]]
    for row in ([], [None, "Pump 7"], [None, "Time", "x", "y"]):
        sheet.append(row)
    for row in zip(times, *values, strict=True):
        sheet.append([None, *row])
    book.save(path)
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    return workbook(tmp_path_factory.mktemp("sheets") / "a.xlsx", np.arange(ROWS) / 1000)


def changed(parts, path, pattern, replacement):
    sheet, count = re.subn(pattern, replacement, parts[SHEET])
    assert count
    with ZipFile(path, "w") as archive:
        for name, text in (parts | {SHEET: sheet}).items():
            archive.writestr(name, text)
    return path


def contents(path):
    with open_table(path, ReadOptions()) as table:
        batches = list(table.batches(range(len(table.columns))))
        columns = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
        return table.columns, table.rows, columns, table.omissions.sentences()


def contents_cell_by_cell(path, monkeypatch):
    monkeypatch.setattr(excel_numbers, "_PIECE_BYTES", 2**30)
    monkeypatch.setattr(excel, "_typed_columns", lambda *_: None)
    return contents(path)


C900 = r'<c r="C900".*?</c>'
CHANGES = {
    "as Excel saves": (r'(<row r="\d+")| t="n"', lambda m: f'{m[1]} spans="2:4"' if m[1] else ""),
    "a style of numbers": (r'(r="D\d*7") t="n"', r'\1 s="1"'),
    "formulas": (r'(r="B\d+" t="n">)', r'\1<f t="shared" si="0"/>'),
    "a formula's text": (r'(r="B\d+" t="n">)', r"\1<f>IF(A1&gt;0,1/2)</f>"),
    "a date": (C900, '<c r="C900" s="2"><v>46000.5</v></c>'),
    "a blank": (C900, ""),
    "a truth value": (C900, '<c r="C900" t="b"><v>1</v></c>'),
    "an error": (C900, '<c r="C900" t="e"><v>#N/A</v></c>'),
    "a number that JSON lacks": (C900, '<c r="C900"><v>.5</v></c>'),
    "two numbers": (C900, '<c r="C900"><v>1,5</v></c>'),
    "a comment": (r'<c r="B900"', r'<c r="A900" t="str"><v># stopped</v></c>\g<0>'),
    "a note beside": (r'</row><row r="900"', r'<c r="G899"><v>1</v></c>\g<0>'),
    "a missing row": (r'<row r="900".*?</row>', ""),
    "a row without a number": (r' r="[B-D]?900"', ""),
    "rows out of order": (r'(<row r="900".*?</row>)(<row r="901".*?</row>)', r"\2\1"),
    "an empty last row": ("</sheetData>", r'<row r="2000"/>\g<0>'),
    "a footer": ("</sheetData>", r'<row r="1510"><c r="B1510" t="str"><v>Checked</v></c></row>\g<0>'),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_pattern_reads_what_calamine_does(numbers, tmp_path, monkeypatch, change):
    path = changed(numbers, tmp_path / "a.xlsx", *CHANGES[change])
    with excel_numbers.split_workbook(path) as (_, taken):
        assert len(taken["Run & stop"].rows) > 0.9 * ROWS
    np.testing.assert_equal(contents(path), contents_cell_by_cell(path, monkeypatch))


def test_dates_are_read_by_column_as_by_cell(tmp_path, monkeypatch):
    times = [datetime(2026, 5, 13) + timedelta(seconds=112.5 * row) for row in range(ROWS)]
    times[1000], times[1200] = None, datetime(2300, 1, 1)
    path = changed(workbook(tmp_path / "a.xlsx", times), tmp_path / "a.xlsx", C900, "")
    np.testing.assert_equal(contents(path), contents_cell_by_cell(path, monkeypatch))


def test_rows_that_were_taken_count_towards_the_limit(numbers, tmp_path):
    far = '<row r="9000000">' + "".join(f'<c r="{column}9000000"><v>1</v></c>' for column in "BCD")
    path = changed(numbers, tmp_path / "a.xlsx", "</sheetData>", far + r"</row>\g<0>")
    with pytest.raises(TooLarge, match="limit of 10000000 cells"):
        contents(path)


def test_a_long_sheet_needs_no_temporary_folder(numbers, tmp_path, monkeypatch):
    path = changed(numbers, tmp_path / "a.xlsx", C900, "")
    expected = contents(path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    np.testing.assert_equal(contents(path), expected)


def test_a_part_in_an_encoding_that_expat_lacks_is_left_to_calamine(numbers, tmp_path):
    styles = '<?xml version="1.0" encoding="GBK"?>' + numbers["xl/styles.xml"]
    path = changed(numbers | {"xl/styles.xml": styles}, tmp_path / "a.xlsx", C900, "")
    assert len(contents(path)[2][0]) == ROWS
