"""Which of a table's columns are analysed, and which give their time and operating condition."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from stethos_common.errors import BadInput, TooLarge
from stethos_common.limits import MAX_CHANNELS
from stethos_files.columns import MOST_CLASSES, Column, Role, match_names, with_unique_names, words
from stethos_files.dates import find_time_unit
from stethos_files.failures import listing
from stethos_files.options import ReadOptions
from stethos_files.tables import Table

# Noise does not rise this many times in a row without once falling.
RAMP_RISES = 16
_UNUSED: dict[Role, str] = {
    "signal": "as not chosen",
    "time": "as --ignore-time is given",
    "index": "as a count of rows",
    "label": "as labels",
    "speed": "as not the shaft's speed in rpm",
    "text": "as text",
}


@dataclass(frozen=True)
class Selection:
    columns: list[Column]
    roles: list[Role]
    signals: list[int]
    times: list[int]

    def first(self, role: Role) -> int | None:
        """The first column with this role that can be used for it."""
        usable = (
            index
            for index, column in enumerate(self.columns)
            if self.roles[index] == role
            and (column.kind == "number" or role in {"program", "group"})
            and (role != "speed" or column.is_rpm)
            and (role != "load" or column.unit)
        )
        return next(usable, None)

    def conditions(self) -> list[int]:
        """The columns that tell the operating condition, and the rate."""
        firsts = (self.first(role) for role in ("speed", "load", "program", "cycle", "rate"))
        return [index for index in firsts if index is not None]


def name_unused(table: Table, selection: Selection, used: Collection[int]) -> None:
    for index, (column, role) in enumerate(zip(selection.columns, selection.roles, strict=True)):
        if index not in used and index not in selection.times:
            table.omissions.leave_out([column.name], _UNUSED.get(role, "as no signal"))
    times = list(dict.fromkeys(selection.columns[index].name for index in selection.times))
    if len(times) > 1:
        table.omissions.say(f"Read as the time, not as signals: {', '.join(times)}")


def select(table: Table, options: ReadOptions) -> Selection:
    columns = with_unique_names(table.columns)
    roles = [column.role for column in columns]
    chosen = match_names(columns, options.channels or ())
    for index in chosen:
        if columns[index].kind != "number":
            raise BadInput(f"column {columns[index].name!r} holds no numbers")
        roles[index] = "signal"
    doubtful = [index for index in _doubtful(columns, roles) if index not in chosen]
    if doubtful:
        for index, values in zip(doubtful, next(table.read(doubtful), []), strict=False):
            roles[index] = _role_by_values(values, index, columns, roles)
    signals = chosen or [index for index, role in enumerate(roles) if role == "signal"]
    signals = signals or _named_samples(table, columns)
    if not signals:
        names = listing([column.name for column in columns])
        raise BadInput(f"none of its columns ({names}) looks like a signal: name one with --channel")
    if len(signals) > MAX_CHANNELS:
        raise TooLarge(
            f"it has {len(signals)} channels, and the limit is {MAX_CHANNELS}: choose with --channel"
        )
    times = [] if options.ignore_time else [index for index, role in enumerate(roles) if role == "time"]
    return Selection(columns, roles, signals, times)


def _named_samples(table: Table, columns: list[Column]) -> list[int]:
    """`sample` usually heads a count of rows, but some loggers head the signal so."""
    named = [
        index
        for index, column in enumerate(columns)
        if column.kind == "number" and words(column.name) == "sample"
    ]
    batch = next(table.read(named), []) if named else []
    return [index for index, values in zip(named, batch, strict=False) if (values[1:] < values[:-1]).any()]


def _doubtful(columns: list[Column], roles: list[Role]) -> list[int]:
    """The columns whose heading does not settle what they are."""
    first_label = roles.index("label") if "label" in roles else len(roles)
    return [
        index
        for index, (column, role) in enumerate(zip(columns, roles, strict=True))
        if column.kind == "number"
        and len(columns) > 1
        and (not column.unit or column.unit == "Hz" or find_time_unit(column.unit))
        and (
            (role == "signal" and (index < 2 or index > first_label))
            or role == "label"
            or column.name in {"", "T"}
        )
    ]


def _role_by_values(values: np.ndarray, index: int, columns: list[Column], roles: list[Role]) -> Role:
    values = values[np.isfinite(values)].astype(float)
    steps = np.diff(values)
    rises = steps[steps > 0]
    if columns[index].name == "T":
        return "signal" if (steps < 0).any() or roles.count("time") > 1 else "time"
    if roles[index] == "label":
        is_measured = len(np.unique(values)) > MOST_CLASSES and (values % 1).any()
        return "signal" if is_measured and len(words(columns[index].name).split()) > 1 else "label"
    if "label" in roles[:index] and len(values) and ((values == 0) | (values == 1)).all():
        return "label"
    is_leading = not columns[index].name or (index < 2 and "signal" in roles[index + 1 :])
    if not is_leading or len(rises) < RAMP_RISES or (steps < 0).any():
        return roles[index]
    if columns[index].unit == "Hz":
        return "signal"
    if (steps == 1).all():
        return "time" if columns[index].unit else "index"
    is_even = np.count_nonzero(rises > 3 * rises.min()) < len(rises) / 10
    is_clock = is_even and "time" not in roles and (columns[index].name or (values % 1).any())
    return "time" if is_clock else roles[index]
