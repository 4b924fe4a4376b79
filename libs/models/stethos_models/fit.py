"""Whether a model could ever judge a sensor, by the sensor's declaration and by what it last sent."""

import math

import numpy as np

from stethos_common.assets import SensorSpec
from stethos_common.profiles import Profile
from stethos_common.windows import Context, Window
from stethos_models.card import TableInput, WaveformInput
from stethos_models.classifier import Model
from stethos_models.conform import check_column_unit

# Any speed will do: only whether there is one matters.
_RUNNING_RPM = 1500.0


def check_fit(model: Model, sensor: SensorSpec, profile: Profile, last: Window | None) -> None:
    """Raises `OutOfRange` with the cause. What is not known yet is taken to be as the model wants it."""
    expected = model.card.input
    if isinstance(expected, TableInput):
        declared = {name.casefold(): sensor.telemetry_channel(name) for name in sensor.channels}
        for column in expected.columns:
            if channel := declared.get(column.name.casefold()):
                check_column_unit(column, channel)
    else:
        model.conform(_running_window(expected, sensor, profile, last))


def _running_window(
    expected: WaveformInput, sensor: SensorSpec, profile: Profile, last: Window | None
) -> Window:
    """Noise in place of the last samples, since a stop or a short snapshot passes."""
    units = dict(zip(expected.channels, expected.units, strict=True))
    rate_hz, has_speed = expected.sample_rate_hz, True
    if last:
        units = {channel.name: channel.unit for channel in last.channels}
        rate_hz, has_speed = last.sample_rate_hz, last.rpm is not None or profile.rpm is not None
    needed_s = (expected.min_samples + 1) / expected.sample_rate_hz
    length = math.ceil(min(needed_s, sensor.window_s or math.inf) * rate_hz)
    return Window(
        asset="",
        sensor="",
        start_us=0,
        sample_rate_hz=rate_hz,
        channels=tuple(sensor.waveform_channel(name, unit) for name, unit in units.items()),
        samples=np.random.default_rng(0).standard_normal((len(units), length), np.float32),
        context=Context(rpm=_RUNNING_RPM if has_speed else None),
        profile=profile,
    )
