"""A file or a table, with what is known about it, as a stream of messages."""

import dataclasses
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.errors import BadInput
from stethos_common.limits import MIN_SAMPLE_RATE_HZ
from stethos_common.units import MOTIONS, UNITS, find_unit
from stethos_common.windows import Telemetry, Window
from stethos_files.bystanders import without_clocks, without_other_quantities
from stethos_files.clock_parts import with_clock_joined
from stethos_files.dates import DATED_FROM_US, SECOND_NS
from stethos_files.failures import naming
from stethos_files.formats import open_table
from stethos_files.joint_logs import as_joint_log, with_joint_signals
from stethos_files.long_tables import widened
from stethos_files.options import check_rate
from stethos_files.recordings import Progress, TimedRows, checking_channels, read_rows
from stethos_files.sampling import RATE_AGREEMENT, Spacing, measure_rate, rough_spacing
from stethos_files.selections import Selection, name_unused, select
from stethos_files.setups import Setup
from stethos_files.spectra.readings import SpectrumTable, frequency_column
from stethos_files.spectra.windows import spectrum_windows
from stethos_files.tables import Table
from stethos_files.telemetry import read_telemetry
from stethos_files.waveforms import read_windows

SLOWEST_WAVEFORM_HZ = 100
"""Anything slower cannot show even the supply frequency, and is telemetry unless it is a vibration."""

Message = Window | Telemetry


def read_file(
    path: Path, setup: Setup, progress: Progress | None = None, notes: list[str] | None = None
) -> Iterator[Message]:
    """Once the last message is taken, `notes` has gained a sentence on each thing that was left out."""
    with naming(path), open_table(path, setup.options) as table:
        yield from read_table(table, setup, progress)
        if notes is not None:
            notes += table.omissions.sentences()


def read_table(table: Table, setup: Setup, progress: Progress | None = None) -> Iterator[Message]:
    """A table that names its machines gives each one's messages under that asset."""
    table = with_clock_joined(table, setup.options)
    if (frequencies := frequency_column(table, setup.options)) is not None:
        spectra = SpectrumTable(table, frequencies, setup, progress)
        yield from _dated(iter(spectrum_windows(spectra.readings(), table, setup)), table, setup)
        if (overalls := spectra.overalls()) is None:
            return
        table, setup = overalls, dataclasses.replace(setup, sensor_id=None, sensor_overrides={})
    for own_table, own_setup in widened(table, setup):
        yield from _read_signals(own_table, own_setup, progress)


def _read_signals(table: Table, setup: Setup, progress: Progress | None) -> Iterator[Message]:
    selection = with_joint_signals(table, select(table, setup.options), setup)
    indices = [*selection.signals, *selection.conditions()]
    name_unused(table, selection, indices)
    batches = read_rows(table, selection, indices, setup, progress)
    head = next(batches)
    batches = chain([head], batches)
    spacing = None if head.times_ns is None else rough_spacing(head.times_ns)
    stated = _stated_rate(table, selection, head, setup)
    if head.times_ns is None and stated is None:
        raise BadInput("it has no time column and states no sample rate: pass --rate")
    if spacing is None and stated is None and len(head) > SLOWEST_WAVEFORM_HZ:
        raise BadInput("its time column hardly changes, so it shows no sample rate: pass --rate")
    rate_hz = stated or (spacing.rate_hz if spacing else 1.0)
    messages: Iterator[Message]
    slowest_hz = MIN_SAMPLE_RATE_HZ if _is_vibration(table, selection, setup) else SLOWEST_WAVEFORM_HZ
    is_slow = setup.sensor_id == TELEMETRY_SENSOR or rate_hz < slowest_hz * (1 - RATE_AGREEMENT)
    if joint_log := as_joint_log(table, selection, setup, rate_hz):
        selection, is_slow = joint_log, True
    if not setup.options.channels:
        selection = without_clocks(table, selection, head.arrays, is_waveform=not is_slow)
    if is_slow:
        if stated and spacing and not 0.5 < stated / spacing.rate_hz < 2:
            raise _contradiction("its time column shows", spacing.rate_hz, stated)
        if setup.sensor_id != TELEMETRY_SENSOR and setup.sensor_overrides.keys() & {"bearing", "orders"}:
            raise BadInput(
                f"{rate_hz:.3g} samples a second cannot show a bearing's defects: "
                "check that the rate is in Hz, or drop the bearing to read it as telemetry"
            )
        messages = read_telemetry(
            checking_channels(batches, table, selection, ragged=False), selection, setup, rate_hz, spacing
        )
    else:
        if spacing and head.times_ns is not None:
            rate_hz = _settled_rate(head.times_ns, spacing, stated)
            spacing = Spacing(SECOND_NS / rate_hz, spacing.tick_ns)
        if not setup.options.channels:
            selection = without_other_quantities(table, selection, setup)
        batches = checking_channels(batches, table, selection, ragged=table.pads_with_blanks)
        messages = read_windows(batches, table, selection, setup, rate_hz, spacing)
    return _dated(messages, table, setup)


def _is_vibration(table: Table, selection: Selection, setup: Setup) -> bool:
    """Whether every signal, but for process values beside them, is in a unit of motion."""
    declared = (spec.unit for name, spec in setup.asset.sensors.items() if name != TELEMETRY_SENSOR)
    given = setup.sensor_overrides.get("unit") or table.unit or next(filter(None, declared), "")
    columns = [selection.columns[index] for index in selection.signals]
    units = [find_unit(column.unit or given) for column in columns if not column.is_process_value]
    return bool(units) and all(unit and UNITS[unit].quantity in MOTIONS for unit in units)


def _dated(messages: Iterator[Message], table: Table, setup: Setup) -> Iterator[Message]:
    shift_us = None
    for message in messages:
        if shift_us is None and setup.start_us is not None:
            shift_us = setup.start_us - message.start_us
        elif shift_us is None:
            shift_us = (table.start_us or 0) if message.start_us < DATED_FROM_US else 0
        yield shifted(message, shift_us)


def shifted(message: Message, by_us: int) -> Message:
    if isinstance(message, Window):
        return replace(message, start_us=message.start_us + by_us)
    return replace(message, times_us=message.times_us + by_us)


def _stated_rate(table: Table, selection: Selection, head: TimedRows, setup: Setup) -> float | None:
    own_hz = table.sample_rate_hz
    if (
        own_hz is None
        and (index := selection.first("rate")) is not None
        and selection.columns[index].unit in {None, "Hz"}
    ):
        own_hz = float(head.arrays[index][0])
    given_hz = setup.options.sample_rate
    if own_hz is None or (setup.options.ignore_time and given_hz):
        return given_hz
    check_rate(own_hz)
    if given_hz and abs(given_hz / own_hz - 1) > RATE_AGREEMENT + table.rate_tolerance:
        raise _contradiction("it states", own_hz, given_hz)
    return given_hz or own_hz


def _settled_rate(times_ns: np.ndarray, spacing: Spacing, stated_hz: float | None) -> float:
    measured_hz, tolerance = measure_rate(times_ns, spacing)
    if stated_hz is None and tolerance > RATE_AGREEMENT:
        raise BadInput("its times are too uneven or too coarse to show the sample rate: pass --rate")
    if stated_hz and abs(stated_hz / measured_hz - 1) > RATE_AGREEMENT + tolerance:
        raise _contradiction("its time column shows", measured_hz, stated_hz)
    return check_rate(stated_hz or measured_hz)


def _contradiction(source: str, own_hz: float, given_hz: float) -> BadInput:
    return BadInput(
        f"{source} a sample rate of {own_hz:g} Hz, not {given_hz:g}: "
        "drop --rate, or add --ignore-time if the file is wrong"
    )
