"""The messages that ingest produces."""

import functools
import math
from typing import Any, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.clock import SECOND_US
from stethos_common.profiles import Channel, Profile
from stethos_common.sent_spectra import SentSpectrum
from stethos_common.units import UNITS, Quantity

DEFAULT_WINDOW_S = 1.0
# Rotor-bar sidebands lie only 1 to 3 Hz from the supply line.
CURRENT_WINDOW_S = 4.0
# Fewer turns blur defect frequencies into the shaft harmonics beside them.
MIN_REVOLUTIONS = 20
LONGEST_DEFAULT_WINDOW_S = 10.0
# Fewer make too coarse a spectrum to tell a line from its floor.
MIN_WINDOW_SAMPLES = 128


class Context(Struct, frozen=True, omit_defaults=True):
    """The operating condition, where the sender knows it."""

    rpm: float | None = None
    load: float | None = None
    """Per cent of rated load."""
    program: str | None = None


def stated_rpm(profile: Profile, context: Context) -> float | None:
    """Of the sensor's shaft: from the sender's speed, or else as declared. 0 for a machine at rest."""
    return profile.rpm if context.rpm is None else profile.shaft_rpm(context.rpm)


@functools.lru_cache(maxsize=1024)
def _full_length(
    channels: tuple[Channel, ...], rate_hz: float, rpm: float | None, window_s: float | None
) -> int:
    turning_s = MIN_REVOLUTIONS * 60 / rpm if rpm else 0.0
    is_current = all(UNITS[channel.unit].quantity is Quantity.CURRENT for channel in channels)
    shortest_s = CURRENT_WINDOW_S if is_current else DEFAULT_WINDOW_S
    # Whole seconds, so that a wandering speed does not change the length of every window.
    needed_s = max(turning_s, MIN_WINDOW_SAMPLES / math.ceil(rate_hz))
    default_s = max(shortest_s, math.ceil(min(needed_s, LONGEST_DEFAULT_WINDOW_S)))
    return max(1, round((window_s or default_s) * rate_hz))


class Origin(Struct, frozen=True, array_like=True):
    """Where a window lies, in Kafka or in the embedded runner's batch, to be fetched as evidence."""

    partition: int
    offset: int
    context: Context | None = None
    """What it was judged with, where telemetry gave a speed or load that the window there lacks."""


class Window(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="window"):
    """Evenly spaced samples without a gap. A block is the same thing before it is cut or joined.

    A window that holds a `spectrum` has no samples, and is never cut or joined.
    """

    asset: str
    sensor: str
    start_us: int
    sample_rate_hz: float
    channels: tuple[Channel, ...]
    samples: np.ndarray
    """float32, shape (channels, samples), in each channel's own unit."""
    profile: Profile = Profile()
    context: Context = Context()
    received_us: int = 0
    backfill: bool = False
    origin: Origin | None = None
    spectrum: SentSpectrum | None = None
    scale: float | None = None
    """What one count is worth, if the samples were sent as 16-bit counts. It only lets them travel so."""

    @classmethod
    def of_spectrum(cls, spectrum: SentSpectrum, **fields: Any) -> Self:
        samples = np.empty((len(spectrum.amplitudes), 0), np.float32)
        return cls(sample_rate_hz=spectrum.sample_rate_hz, samples=samples, spectrum=spectrum, **fields)

    @property
    def values(self) -> np.ndarray:
        """The numbers that were sent: its samples, or its spectrum's lines."""
        return self.spectrum.amplitudes[:, self.spectrum.first_line :] if self.spectrum else self.samples

    @property
    def length(self) -> int:
        return self.samples.shape[1]

    @property
    def size_bytes(self) -> int:
        return self.values.nbytes

    @property
    def end_us(self) -> int:
        if self.spectrum:
            return self.start_us + round(SECOND_US / self.spectrum.resolution_hz)
        return self.time_us(self.samples.shape[1])

    @property
    def rpm(self) -> float | None:
        return stated_rpm(self.profile, self.context)

    @property
    def full_length(self) -> int:
        """How many samples a window of this sensor holds at this speed."""
        return _full_length(self.channels, self.sample_rate_hz, self.rpm, self.profile.window_s)

    def time_us(self, index: int) -> int:
        return self.start_us + round(index * SECOND_US / self.sample_rate_hz)

    def part(self, start: int, stop: int) -> "Window":
        return replace(self, start_us=self.time_us(start), samples=self.samples[:, start:stop])

    def cut(self) -> list["Window"]:
        """Full windows, the last one with the tail. A shorter block stays whole."""
        step = self.full_length
        if self.length < 2 * step:
            return [self]
        starts = range(0, self.length // step * step, step)
        return [self.part(start, self.length if start == starts[-1] else start + step) for start in starts]


class Telemetry(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="telemetry"):
    """Rows of slow values, in time order. They need no features, and reach inference as they are."""

    asset: str
    sensor: str
    times_us: np.ndarray
    """int64, shape (rows,)."""
    channels: tuple[Channel, ...]
    values: np.ndarray
    """float64, shape (channels, rows). NaN is a blank."""
    contexts: tuple[Context, ...] = ()
    """One for each row, or none."""
    cycles: np.ndarray | None = None
    """float64, shape (rows,): the program's cycle counter, where the controller gives one."""
    profile: Profile = Profile()
    received_us: int = 0
    backfill: bool = False

    @property
    def start_us(self) -> int:
        return int(self.times_us[0])

    @property
    def end_us(self) -> int:
        """The first time after its last row."""
        return int(self.times_us[-1]) + 1

    @property
    def size_bytes(self) -> int:
        return self.values.nbytes
