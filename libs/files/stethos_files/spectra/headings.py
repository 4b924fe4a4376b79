"""Which column of a table of spectra is which, and what the lines above the table say of them all."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stethos_common.errors import BadInput
from stethos_files.columns import Column, match_names, words
from stethos_files.dates import find_date_order, is_clock, is_date, parse_date_ns, states_zone
from stethos_files.machines import MACHINE
from stethos_files.options import ReadOptions
from stethos_files.spectrum_scales import find_scale, may_be_frequency, without_amplitude
from stethos_files.tables import Table
from stethos_files.zones import local_to_utc_us

Label = Literal["machine", "point", "direction", "unit", "frequency_unit", "amplitude", "kind", "taper"]
_LABELS: dict[Label, str] = {
    "machine": MACHINE.pattern,
    "point": r"(((measurement|measuring|meas) ?)?(point|location|position)|sensor|messstelle|messpunkt|tag)"
    r" ?(id|name|no)?",
    "direction": r"direction|dir|axis|orientation|channel|richtung",
    "unit": r"((y|y axis|amplitude|eng|engineering|vertical) )?units?|uom|eu|einheit|y axis",
    "frequency_unit": r"(x|x axis|frequency|freq|horizontal) units?|x axis",
    "amplitude": r"detection|detector|scaling|scale|(amplitude|signal)( type| scaling| format| detection)?",
    "kind": r"((measurement|spectrum|data) )?(type|parameter|quantity)|measurement",
    "taper": r"window(ing)?( type| function)?",
}
_WHEN = re.compile(r"(.* )?(date|time|timestamp|datum|measured|acquired|collected)( .*)?")
_PHASE = re.compile(r"(.* )?(phase|angle|coherence)( .*)?")
_COMPLEX = re.compile(r"(.* )?(imag|imaginary)( .*)?")
_OVERALL = re.compile(r"(.* )?(overall|temp|temperature|fmax|lines|averages|line|bin)( .*)?")
_LONGEST_DATE_WORDS = 5


@dataclass(frozen=True)
class AmplitudeColumn:
    index: int
    frequency_index: int
    name: str
    """What is left of its heading without the unit and the date. It may be empty."""
    unit: str
    heading: str
    time_us: int | None


@dataclass
class SpectrumColumns:
    amplitudes: list[AmplitudeColumn] = field(default_factory=list)
    labels: dict[Label, int] = field(default_factory=dict)
    conditions: dict[str, int] = field(default_factory=dict)
    """By `rpm` and `load`."""
    times: list[int] = field(default_factory=list)


def label_of(name: str) -> Label | None:
    return next((label for label, names in _LABELS.items() if re.fullmatch(names, words(name))), None)


def sort_columns(table: Table, frequency_index: int, options: ReadOptions) -> SpectrumColumns:
    """An amplitude goes with the nearest frequency to its left."""
    found, first_index = SpectrumColumns(), frequency_index
    chosen = match_names(table.columns, options.channels or ())
    order = options.date_order or find_date_order(_split_date(each.name)[0] for each in table.columns)
    for index, column in enumerate(table.columns):
        label, plain = label_of(column.name), words(column.name)
        is_word = column.kind == "text" or (label in ("machine", "point", "direction") and not column.unit)
        if index == first_index or (
            index > first_index and _is_another_frequency(column, table, first_index)
        ):
            frequency_index = index
        elif column.role == "time":
            found.times.append(index)
        elif label and is_word and label not in found.labels:
            found.labels[label] = index
        elif column.kind == "number" and column.role == "speed" and column.is_rpm:
            found.conditions.setdefault("rpm", index)
        elif column.kind == "number" and column.role == "load" and column.unit:
            found.conditions.setdefault("load", index)
        elif _COMPLEX.fullmatch(plain):
            raise BadInput(f"column {column.name!r} is part of a complex spectrum: export its magnitude")
        elif index in chosen or (not chosen and _holds_amplitudes(column)):
            found.amplitudes.append(_amplitudes(column, index, frequency_index, order, options))
        else:
            table.omissions.leave_out([column.name], "as not chosen" if chosen else "as no amplitude")
    if not found.amplitudes:
        raise BadInput("it has a column of frequencies, but none of amplitudes: name one with --channel")
    return found


def _is_another_frequency(column: Column, table: Table, first_index: int) -> bool:
    return may_be_frequency(column) and column.unit == table.columns[first_index].unit


def _holds_amplitudes(column: Column) -> bool:
    plain = words(column.name)
    is_other = _PHASE.fullmatch(plain) or _OVERALL.fullmatch(plain) or may_be_frequency(column)
    return column.kind == "number" and column.role == "signal" and not (is_other or column.is_process_value)


def _amplitudes(
    column: Column, index: int, frequency_index: int, order: str | None, options: ReadOptions
) -> AmplitudeColumn:
    name, unit = column.name, column.unit or ""
    if is_date(unit):
        name, unit = f"{name} {unit}", ""
    date, name = _split_date(name)
    heading, name = f"{name} {unit}", without_amplitude(name)
    if not without_amplitude(unit):
        name, unit = _split_unit(name)
    try:
        time_us = moment_us(date, order, options) if date else None
    except ValueError as error:
        raise BadInput(f"the heading {column.name!r} {error}") from None
    return AmplitudeColumn(index, frequency_index, name, unit, heading, time_us)


def _split_unit(name: str) -> tuple[str, str]:
    """`Velocity mm/s`, or the unit alone. `A` and `V` are directions here."""
    for rest, last in (("", name), name.rpartition(" ")[::2]):
        if last.casefold() not in {"a", "v", "amp"} and (scale := find_scale(last)) and scale.unit:
            return rest, last
    return name, ""


def _split_date(name: str) -> tuple[str, str]:
    """The date at either end of a heading, and the rest."""
    parts = name.split()
    for count in range(min(len(parts), _LONGEST_DATE_WORDS), 0, -1):
        for date, rest in ((parts[:count], parts[count:]), (parts[-count:], parts[:-count])):
            if is_date(" ".join(date)):
                return " ".join(date), " ".join(rest)
    return "", name


def moment_us(text: str, order: str | None, options: ReadOptions) -> int:
    local_us = parse_date_ns(text, order) // 1000
    return local_to_utc_us(local_us, None if states_zone(text) else options.time_zone)


def header_labels(header: Mapping[str, str]) -> dict[Label, str]:
    return {label: value for name, value in header.items() if value and (label := label_of(name))}


def header_time_us(header: Mapping[str, str], options: ReadOptions) -> int | None:
    """The date and the time of day may have a line each."""
    stated = [value for name, value in header.items() if _WHEN.fullmatch(words(name))]
    date, clock = (next(filter(fits, stated), "") for fits in (is_date, is_clock))
    if not date:
        return None
    text = f"{date} {clock}" if is_date(f"{date} {clock}") else date
    try:
        return moment_us(text, options.date_order or find_date_order([text]), options)
    except ValueError as error:
        raise BadInput(f"{text!r} above the table {error}") from None
