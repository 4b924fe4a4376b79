"""Time responses or spectra in Universal File Format dataset 58, through pyuff, which loads them whole."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pyuff import UFF

from stethos_common.errors import BadInput
from stethos_common.units import UNCALIBRATED
from stethos_files.arrays import NamedArray, table_of_arrays
from stethos_files.columns import Column
from stethos_files.dates import SECOND_NS, TIME_UNITS_NS, find_date_order, find_time_unit, parse_date_ns
from stethos_files.failures import listing
from stethos_files.omissions import Omissions
from stethos_files.options import ReadOptions
from stethos_files.spectrum_scales import find_scale
from stethos_files.tables import Batch, Table, check_loaded

MAX_UFF_BYTES = 128 * 2**20
_FUNCTION = 58
_TIME_RESPONSE = 1
# By function type, what the unit of a spectrum, an auto spectrum and a power spectral density ends in.
_SPECTRA = {12: "", 2: "2", 9: "2/Hz"}
_ORDERS, _RPM = 20, 19
_DIRECTIONS = {1: "X", 2: "Y", 3: "Z", 4: "RX", 5: "RY", 6: "RZ"}
_UNIT_SYSTEM = 164
# By the ordinate's data type: the unit, and how many of it make the SI unit.
_MOTIONS = {8: ("um", 1e6), 11: ("m/s", 1.0), 12: ("m/s2", 1.0)}
_OTHER_UNITS = {5: "°C", 9: "N", 13: "N", 15: "Pa"}


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    check_loaded(path.stat().st_size, "this UFF file", MAX_UFF_BYTES)
    file = UFF(str(path))
    if not file.get_n_sets():
        raise BadInput("it holds no dataset: each must start and end with a line of exactly '    -1'")
    functions = [file.read_sets(int(index)) for index in np.flatnonzero(file.get_set_types() == _FUNCTION)]
    responses = [function for function in functions if function["func_type"] == _TIME_RESPONSE]
    kinds = {_TIME_RESPONSE} if responses else _SPECTRA.keys()
    others = [_label(one["id1"]) or _point(one) for one in functions if one["func_type"] not in kinds]
    if len(others) == len(functions):
        raise BadInput(
            "it holds no time response and no spectrum (dataset 58, function type 1, 2, 9 or 12): "
            "export the waveforms or their spectra"
        )
    omissions = Omissions()
    if others:
        omissions.say(f"Left out, as not {'time responses' if responses else 'spectra'}: {listing(others)}")
    systems = [file.read_sets(int(index)) for index in np.flatnonzero(file.get_set_types() == _UNIT_SYSTEM)]
    if not responses:
        spectra = [one for one in functions if one["func_type"] in kinds]
        yield _table_of_spectra(spectra, systems[0]["length"] if systems else None, omissions)
        return
    responses = _joined(responses)
    titles = [_label(response["id1"]) for response in responses]
    if not all(titles) or len(set(titles)) < len(titles):
        titles = list(map(_point, responses))
    if repeated := [title for title, count in Counter(titles).items() if count > 1]:
        omissions.say(f"Measured more than once, and each time read as a channel: {listing(repeated)}")
    arrays = []
    for title, response in zip(titles, responses, strict=True):
        unit, factor = _unit(response, systems[0]["length"] if systems else None)
        attributes: dict[str, Any] = {"unit": unit}
        if response["abscissa_spacing"]:
            attributes["dt"] = f"{response['abscissa_inc'] * _time_unit_s(response):.5e}"
        elif not np.array_equal(response["x"], responses[0]["x"]):
            raise BadInput("its channels were sampled at different times: export them with even spacing")
        start_ns = None if repeated else round(response["abscissa_min"] * _time_unit_s(response) * SECOND_NS)
        arrays.append(NamedArray((title,), response["data"] * factor, attributes, start_ns))
    if not (first := responses[0])["abscissa_spacing"]:
        arrays.insert(0, NamedArray(("time [s]",), first["x"][: first["num_pts"]] * _time_unit_s(first)))
    yield table_of_arrays(arrays, options, omissions)


def _table_of_spectra(
    spectra: list[dict[str, Any]], lengths_per_m: float | None, omissions: Omissions
) -> Table:
    """A long table, with a row for each line. By the standard, the third line of text is the date."""
    times = [_when(one["id3"]) for one in spectra]
    described = [_spectrum(one, lengths_per_m) for one in spectra]
    counts = [len(amplitudes) for *_, amplitudes in described]
    labels: dict[str, list[Any]] = {
        "direction": [_point(one) for one in spectra],
        "unit": [unit for unit, *_ in described],
        "frequency unit": [_frequency_unit(one) for one in spectra],
        "type": [f"{one['id1']} {one['ordinate_axis_lab']}" for one in spectra],
    }
    columns = [Column(name, kind="text") for name in labels] + [Column("frequency"), Column("amplitude")]
    values = [np.repeat(np.array(each, object), counts) for each in labels.values()]
    values += [np.concatenate([each[place] for each in described]) for place in (1, 2)]
    if all(times):
        columns.append(Column("time", kind="date"))
        values.append(np.repeat(np.array(times, "M8[ns]"), counts))

    def read(indices: Sequence[int]) -> Iterator[Batch]:
        yield [values[index] for index in indices]

    return Table(columns=columns, read=read, rows=sum(counts), omissions=omissions)


def _spectrum(function: dict[str, Any], lengths_per_m: float | None) -> tuple[str, np.ndarray, np.ndarray]:
    """Its unit, its frequencies and its magnitudes."""
    count, ending = function["num_pts"], _SPECTRA[function["func_type"]]
    if len(function["data"]) < count:
        raise BadInput(f"{_point(function)} has {len(function['data'])} of its {count} lines")
    data = function["data"][:count]
    unit, factor = _unit(function, lengths_per_m)
    # Its brackets tell (m/s)^2 from m/s^2.
    if (label := _label(function["ordinate_axis_units_lab"])) and find_scale(label):
        unit = label
    scale = find_scale(unit)
    # A label may give the squared unit, or only that of the signal. An amplitude's says RMS or peak.
    if ending and scale and not (scale.power or scale.amplitude):
        unit, factor = f"({scale.unit or UNCALIBRATED}){ending}", factor**2
    return unit, function["x"][:count], factor * (np.abs(data) if np.iscomplexobj(data) else data)


def _frequency_unit(function: dict[str, Any]) -> str:
    by_type = {_ORDERS: "orders", _RPM: "cpm"}.get(function["abscissa_spec_data_type"], "Hz")
    return _label(function["abscissa_axis_units_lab"]) or by_type


def _when(text: str) -> int | None:
    try:
        return parse_date_ns(text.strip(), find_date_order([text.strip()]))
    except ValueError:
        return None


def _point(response: dict[str, Any]) -> str:
    return f"{response['rsp_node']}{_DIRECTIONS.get(abs(response['rsp_dir']), '')}"


def _joined(responses: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A long recording is saved in blocks, each of which starts where the point's last one ended."""
    joined: list[list[dict[str, Any]]] = []
    latest: dict[tuple[str, int], list[dict[str, Any]]] = {}
    for response in responses:
        if len(response["data"]) < response["num_pts"]:
            raise BadInput(
                f"{_point(response)} has {len(response['data'])} of its {response['num_pts']} samples"
            )
        key = (_point(response), response["ordinate_spec_data_type"])
        if key not in latest or not _follows(latest[key][-1], response):
            latest[key] = []
            joined.append(latest[key])
        latest[key].append(response)
    # The last line of a text file may be filled up with zeros.
    return [
        blocks[0] | {"data": np.concatenate([block["data"][: block["num_pts"]] for block in blocks])}
        for blocks in joined
    ]


def _follows(earlier: dict[str, Any], later: dict[str, Any]) -> bool:
    step = earlier["abscissa_inc"]
    due = earlier["abscissa_min"] + earlier["num_pts"] * step
    is_alike = all(earlier[key] == later[key] for key in ("abscissa_inc", "ordinate_axis_units_lab"))
    # The header's numbers have six digits.
    is_next = abs(later["abscissa_min"] - due) <= step / 2 + 1e-5 * abs(due)
    return bool(earlier["abscissa_spacing"] and is_alike and is_next)


def _unit(response: dict[str, Any], lengths_per_m: float | None) -> tuple[str, float]:
    """The unit, and the factor that gives it. Without a label, the file's system of units tells."""
    # pyuff reads the header as UTF-8, but the ² and the µ are most often one byte.
    label = re.sub("^\ufffdm", "um", _label(response["ordinate_axis_units_lab"])).replace("s\ufffd", "s2")
    label = re.sub(r"\*\*|[()]", "", label).replace("sec", "s")
    kind = response["ordinate_spec_data_type"]
    if kind in _MOTIONS and lengths_per_m and not label:
        unit, per_si = _MOTIONS[kind]
        return unit, per_si / lengths_per_m
    return label or _OTHER_UNITS.get(kind, ""), 1.0


def _label(text: str) -> str:
    return "" if text.strip().upper() == "NONE" else text.strip()


def _time_unit_s(response: dict[str, Any]) -> float:
    return TIME_UNITS_NS[find_time_unit(response["abscissa_axis_units_lab"]) or "s"] / SECOND_NS
