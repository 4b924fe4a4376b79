"""Makes input look like the training data where that is sound, and says why where it is not."""

import numpy as np
from msgspec.structs import replace

from stethos_common.profiles import Channel
from stethos_common.units import UNITS, Quantity
from stethos_common.windows import Context, Telemetry, Window
from stethos_models.card import Guard, InputColumn, TableInput, WaveformInput
from stethos_signals.representations.spectra import floor_levels, resample

# A rate read from timestamps is this far off at most, and then needs no resampling.
RATE_TOLERANCE = 0.002
GUARD_BANDS = 32
# How far a reading may lie outside the range seen in training, as a share of that range.
RANGE_MARGIN = 0.5


class OutOfRange(Exception):
    """The input is unlike the training data. The message says how."""


def _pick_channels(expected: WaveformInput, window: Window) -> list[int]:
    names = [channel.name.casefold() for channel in window.channels]
    wanted = [name.casefold() for name in expected.channels]
    if set(wanted) <= set(names):
        return [names.index(name) for name in wanted]
    if len(names) == len(wanted):
        # Channels that it knows by name keep their place, and the others fill the gaps in order.
        others = (index for index, name in enumerate(names) if name not in wanted)
        return [names.index(name) if name in names else next(others, 0) for name in wanted]
    raise OutOfRange(
        f"the model takes {len(wanted)} channel(s), {', '.join(expected.channels)}, and this has "
        f"{', '.join(channel.name for channel in window.channels)}"
    )


def _conversion(channel: Channel, unit: str) -> float:
    given, wanted = UNITS[channel.unit], UNITS[unit]
    if given.quantity != wanted.quantity:
        hint = ": state its unit" if given.quantity == Quantity.UNCALIBRATED else ""
        raise OutOfRange(
            f"the model takes {wanted.quantity} in {unit}, and {channel.name} is {given.quantity}{hint}"
        )
    return given.to_base / wanted.to_base


def conform_window(expected: WaveformInput, window: Window, *, needs_bearing: bool = False) -> Window:
    """The window with the model's channels, units and sample rate."""
    picked = _pick_channels(expected, window)
    factors = [_conversion(window.channels[i], unit) for i, unit in zip(picked, expected.units, strict=True)]
    ratio = expected.sample_rate_hz / window.sample_rate_hz
    if ratio > 1 + RATE_TOLERANCE:
        raise OutOfRange(
            f"the model needs {expected.sample_rate_hz:g} Hz or more, and this is sampled at "
            f"{window.sample_rate_hz:g} Hz"
        )
    length = window.length if ratio > 1 - RATE_TOLERANCE else round(window.length * ratio)
    if length < expected.min_samples:
        raise OutOfRange(
            f"the model needs {expected.min_samples / expected.sample_rate_hz:.3g} s or more, and this lasts "
            f"{window.length / window.sample_rate_hz:.3g} s"
        )
    if window.rpm == 0:
        raise OutOfRange("the machine is stopped")
    if expected.uses_speed and not window.rpm:
        raise OutOfRange("the model needs the shaft speed: give rpm")
    if needs_bearing and not window.profile.bearing:
        raise OutOfRange("the model needs the bearing's defect frequencies: give its type or orders")
    samples = window.samples[picked] * np.array(factors, np.float32)[:, None]
    if not np.isfinite(samples).all() or not np.ptp(samples, axis=1).all():
        raise OutOfRange("a channel is flat or has gaps")
    return replace(
        window,
        samples=resample(samples, length),
        sample_rate_hz=expected.sample_rate_hz,
        channels=tuple(map(Channel, expected.channels, expected.units)),
        context=Context(rpm=window.rpm if expected.uses_speed else None),
        profile=replace(window.profile, rpm=None, shafts=(), shaft=None),
    )


def fingerprint(window: Window) -> np.ndarray:
    """What tells one machine, mounting and sensor from another: the shape and level of the noise floor."""
    # The top band is left out, since it shows the anti-aliasing filter more than the machine.
    return floor_levels(window.samples, bands=GUARD_BANDS)[:, :-1].ravel()


class Range:
    """How far fingerprints lie from those of the training data. Over 1 is out of range."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._mean = np.array(guard.mean)
        self._directions = np.array(guard.directions).reshape(-1, len(guard.mean))
        self._widths = np.array(guard.widths)

    def distance(self, fingerprints: np.ndarray) -> np.ndarray:
        centred = fingerprints - self._mean
        along = centred @ self._directions.T
        across = (centred - along @ self._directions) / self._guard.other_width
        squares = ((along / self._widths) ** 2).sum(axis=-1) + (across**2).sum(axis=-1)
        return np.sqrt(squares / len(self._mean)) / self._guard.limit


def check_column_unit(column: InputColumn, channel: Channel) -> None:
    if channel.unit and column.unit and channel.unit.casefold() != column.unit.casefold():
        raise OutOfRange(f"the model takes {column.name} in {column.unit}, and this is in {channel.unit}")


def _column_values(column: InputColumn, telemetry: Telemetry, rows: int) -> np.ndarray:
    for channel, values in zip(telemetry.channels, telemetry.values, strict=True):
        if channel.name.casefold() == column.name.casefold():
            check_column_unit(column, channel)
            return values[-rows:]
    if column.context and telemetry.contexts:
        return np.array([getattr(context, column.context) for context in telemetry.contexts[-rows:]], float)
    raise OutOfRange(f"the model needs a column named {column.name!r}")


def conform_rows(expected: TableInput, telemetry: Telemetry, rows: int) -> np.ndarray:
    """The last `rows` rows of the model's columns, of shape (rows, columns). Missing history is blank."""
    history = np.full((rows, len(expected.columns)), np.nan)
    for place, column in enumerate(expected.columns):
        values = _column_values(column, telemetry, rows)
        if not len(values) or not np.isfinite(values[-1]):
            raise OutOfRange(f"{column.name} is blank")
        margin = RANGE_MARGIN * (column.high - column.low)
        if not column.low - margin <= values[-1] <= column.high + margin:
            raise OutOfRange(
                f"{column.name} is {values[-1]:g}, and was {column.low:g} to {column.high:g} in training"
            )
        history[-len(values) :, place] = values
    return history
