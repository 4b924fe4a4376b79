"""One cell of a text file or a sheet: what kind of value it holds, and that value."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from stethos_common.errors import BadInput
from stethos_files.columns import Kind
from stethos_files.dates import is_clock, is_date

Cell = str | float
"""Only a sheet has cells that are numbers already."""

NOT_MEASURED = {"nan", "-nan", "na", "n/a", "<na>", "nat", "null", "none", "-", "--", "---", "?", "–", "—"}
NOT_MEASURED |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "wahr": 1.0, "falsch": 0.0}
_GROUP_MARKS = "' \u00a0\u202f’"
_NUMBERS = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUP_MARKS}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[-+]?\d+)?|[-+]?inf(?:inity)?",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _GROUP_MARKS, ""))
    for mark, other in (".,", ",.")
}
# Digits and signs as a Chinese or Japanese keyboard types them.
_FULL_WIDTH = re.compile(r"[\uff0b-\uff1a\d\s.,:/+-]+")
_WITH_UNIT = re.compile(r"([-+−]?[\d.,]+(?:[eE][-+]?\d+)?)\s*(%|°?[^\W\d_][\w/^²]{0,6})")


def clean(cell: str) -> str:
    """Without the spaces and stray quotes that exports leave around a value."""
    cell = cell.strip().strip("\"'").strip()
    return unicodedata.normalize("NFKC", cell) if not cell.isascii() and _FULL_WIDTH.fullmatch(cell) else cell


def kind_of_cell(cell: Cell) -> Kind | None:
    """None for a blank."""
    if isinstance(cell, float):
        return "number"
    if not cell or cell.casefold() in NOT_MEASURED:
        return None
    if _NUMBERS["."].fullmatch(cell) or _NUMBERS[","].fullmatch(cell):
        return "number"
    if cell.casefold() in BOOLEANS:
        return "boolean"
    return "date" if is_date(cell) else "clock" if is_clock(cell) else "text"


def shared_unit(cells: Sequence[Cell]) -> str | None:
    """The unit of a column whose every cell repeats it, such as `21.5 °C`."""
    matches = [_WITH_UNIT.fullmatch(str(cell)) for cell in cells if kind_of_cell(cell)]
    units = {match and match[2] for match in matches}
    return units.pop() if len(units) == 1 else None


def is_comment(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.startswith("#") and cell.casefold() not in NOT_MEASURED


def find_decimal_mark(
    cells: Iterable[Cell], delimiter: str = "", *, remedy: str = "give the mark with --decimal"
) -> str:
    """The mark that the numbers prove. `1,234` proves nothing: it passes only where semicolons part cells."""
    proofs = {".": 0, ",": 0}
    unproven = []
    for text in (cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)):
        marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]
        if len(marks) == 1:
            proofs[marks[0]] += 1
        elif marks:
            unproven.append(text)
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    usual = "," if delimiter == ";" else "."
    if doubtful := next((text for text in unproven if usual not in text), None):
        raise BadInput(
            f"{doubtful!r} could hold a decimal mark or a thousands separator: "
            f"save whole numbers plainly, or {remedy}"
        )
    return usual if unproven else "."


def parse_number(cell: Cell, decimal_mark: str) -> float:
    if isinstance(cell, float):
        return cell
    if _NUMBERS[decimal_mark].fullmatch(cell):
        return float(cell.translate(_PLAIN[decimal_mark]))
    if not cell or cell.casefold() in NOT_MEASURED:
        return math.nan
    if cell[0].isalpha():
        raise ValueError("is not a number")
    raise ValueError(f"is not a number with {decimal_mark!r} as its decimal mark, like those around it")


def parse_boolean(cell: Cell) -> float:
    known = BOOLEANS.get(str(cell).casefold())
    return parse_number(cell, ".") if known is None else known


def as_text(cell: object) -> str:
    """A name or label. A sheet stores the label 1 as 1.0."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell)) if cell.is_integer() else repr(float(cell))
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else "" if cell is None else str(cell)
    return " ".join(text.split())
