"""A robot controller's log is rows of telemetry at any rate: a joint's speed is no vibration."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.joint_channels import is_joint_log, is_robot, is_vibration, joints_of
from stethos_common.limits import MIN_SAMPLE_RATE_HZ
from stethos_common.profiles import Channel
from stethos_files.columns import Column, words
from stethos_files.dates import find_time_unit
from stethos_files.selections import Selection
from stethos_files.setups import Setup
from stethos_files.tables import Table

# Beside joints' positions, a time with no unit that steps by this much is in seconds: 8 Hz to 1 kHz.
SECONDS_STEPS = (0.001, 0.125)


def with_joint_signals(table: Table, selection: Selection, setup: Setup) -> Selection:
    """A joint's speed is not the shaft's, and its position is no clock even while it only rises."""
    if setup.options.channels:
        return selection
    numeric = [
        index
        for index, column in enumerate(selection.columns)
        if column.kind == "number" and column.role in ("signal", "speed")
    ]
    joints = joints_of(_channels(selection, numeric, setup), on_robot=is_robot(setup.asset.kind))
    own = {numeric[place] for joint in joints for place in joint.places}
    if len(joints) == 1:
        own = {index for index in own if not selection.columns[index].is_rpm}
    columns = list(selection.columns)
    for index in selection.times if any(joint.position is not None for joint in joints) else ():
        if index not in own and _counts_seconds(table, columns[index], index):
            columns[index] = replace(columns[index], unit="s")
    return Selection(
        columns,
        ["signal" if index in own else role for index, role in enumerate(selection.roles)],
        sorted(own.union(selection.signals)),
        [index for index in selection.times if index not in own],
    )


def as_joint_log(table: Table, selection: Selection, setup: Setup, rate_hz: float) -> Selection | None:
    """The signals to read as telemetry. None for a table that is no controller's log."""
    channels, on_robot = _channels(selection, selection.signals, setup), is_robot(setup.asset.kind)
    expects_waveform = bool(setup.sensor_id or setup.sensor_overrides.get("unit"))
    if not is_joint_log(channels, rate_hz, on_robot=on_robot, expects_waveform=expects_waveform):
        return None
    own = {place for joint in joints_of(channels, on_robot=on_robot) for place in joint.places}
    # Means over half a second would make nonsense of an accelerometer's samples.
    waveforms = [
        selection.signals[place]
        for place, channel in enumerate(channels)
        if place not in own and rate_hz >= MIN_SAMPLE_RATE_HZ and is_vibration(channel)
    ]
    names = (selection.columns[index].name for index in waveforms)
    table.omissions.leave_out(names, "as waveforms beside a robot's joints (read them with --channel)")
    return replace(selection, signals=[index for index in selection.signals if index not in waveforms])


def _counts_seconds(table: Table, column: Column, index: int) -> bool:
    if column.kind != "number" or column.unit or find_time_unit(words(column.name)):
        return False
    steps = np.diff(next(table.read([index]), [np.empty(0)])[0])
    return bool(len(steps) and SECONDS_STEPS[0] <= np.median(steps) <= SECONDS_STEPS[1])


def _channels(selection: Selection, indices: Iterable[int], setup: Setup) -> tuple[Channel, ...]:
    spec, columns = setup.sensor(TELEMETRY_SENSOR), (selection.columns[index] for index in indices)
    return tuple(spec.telemetry_channel(column.name, column.unit or spec.unit) for column in columns)
