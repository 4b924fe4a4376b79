"""A block of a robot's joint positions, speeds and torques is rows of telemetry, and no waveform."""

import functools
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import SECOND_US
from stethos_common.joint_channels import is_joint_log, is_robot, is_vibration, joints_of
from stethos_common.limits import MAX_SAMPLE_RATE_HZ
from stethos_common.profiles import Channel
from stethos_common.units import UNCALIBRATED
from stethos_common.windows import Context, Telemetry, Window
from stethos_ingest.bodies import SLOWEST_JOINT_RATE_HZ, TELEMETRY_ROWS_PER_MESSAGE
from stethos_store import registry

# A sensor sends the same channels again and again, so what follows from them is worked out once.
CACHED_LAYOUTS = 1024


def with_joints_as_rows(message: Window | Telemetry, sensor: registry.Sensor) -> list[Window | Telemetry]:
    """Accelerometers in the same block stay a block. Any other message comes back as it is."""
    if isinstance(message, Telemetry) or not message.length:
        return [message]
    rate_hz = message.sample_rate_hz
    slow = _slow_channels(sensor, message.channels, rate_hz, message.sensor != TELEMETRY_SENSOR)
    if not slow:
        return [message]
    waveforms = [place for place in range(len(message.channels)) if place not in slow]
    times_us = message.start_us + np.rint(np.arange(message.length) * SECOND_US / rate_hz).astype(np.int64)
    parts: list[Window | Telemetry] = []
    for start in range(0, message.length, TELEMETRY_ROWS_PER_MESSAGE):
        rows = slice(start, start + TELEMETRY_ROWS_PER_MESSAGE)
        values = message.samples[list(slow), rows].astype(np.float64)
        parts.append(
            Telemetry(
                asset=message.asset,
                sensor=message.sensor,
                times_us=times_us[rows],
                channels=tuple(slow.values()),
                values=np.where(np.isfinite(values), values, np.nan),
                contexts=() if message.context == Context() else (message.context,) * values.shape[1],
                backfill=message.backfill,
            )
        )
    if waveforms:
        kept = tuple(message.channels[place] for place in waveforms)
        parts.append(replace(message, channels=kept, samples=message.samples[waveforms]))
    return parts


@functools.lru_cache(maxsize=CACHED_LAYOUTS)
def _slow_channels(
    sensor: registry.Sensor, sent: tuple[Channel, ...], rate_hz: float, expects_waveform: bool
) -> Mapping[int, Channel]:
    """By their places in the block. There are none unless it is a controller's log."""
    stated = [replace(each, unit="" if each.unit == UNCALIBRATED else each.unit) for each in sent]
    channels = tuple(
        sensor.spec.telemetry_channel(each.name, each.unit or sensor.spec.unit) for each in stated
    )
    on_robot = is_robot(sensor.profile.kind)
    if not SLOWEST_JOINT_RATE_HZ <= rate_hz <= MAX_SAMPLE_RATE_HZ or not is_joint_log(
        channels, rate_hz, on_robot=on_robot, expects_waveform=expects_waveform
    ):
        return {}
    own = {place for joint in joints_of(channels, on_robot=on_robot) for place in joint.places}
    return {
        place: stated[place] for place, each in enumerate(channels) if place in own or not is_vibration(each)
    }
