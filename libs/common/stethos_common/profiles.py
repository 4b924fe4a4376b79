"""What the stages know about a sensor. It travels with each window, so no stage looks anything up."""

import functools
from typing import Literal

from msgspec import Struct

from stethos_common.bearings import BearingOrders
from stethos_common.trains import (
    Bearing,
    GearStage,
    Ratio,
    RvReducer,
    Shaft,
    StrainWave,
    Train,
    Transmission,
)
from stethos_common.vocabulary import Severity

Direction = Literal["radial", "axial"]
GearKind = Literal["gear", "strain_wave", "rv"]
Mounting = Literal["rigid", "flexible"]
Supply = Literal["mains", "drive"]
Duty = Literal["steady", "cyclic"]
ChannelRole = Literal[
    "vibration",
    "bearing_temperature",
    "winding_temperature",
    "temperature",
    "current",
    "torque",
    "power",
    "voltage",
    "speed",
    "position",
    "process",
    "ambient",
    "set_point",
    "counter",
    "state",
]

# The names of the shafts in a train that a sensor's own fields declare.
MOTOR_SHAFT, OWN_SHAFT, OUTPUT_SHAFT = "motor", "shaft", "output"
# The shares of its declared speed at which a shaft works: drives seldom go slower, or overspeed more.
WORKING_SPEEDS = (0.1, 1.25)


class Limit(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    of: str
    """A channel, an indicator, a band, or `channel/indicator`."""
    above: tuple[tuple[Severity, float], ...] = ()
    below: tuple[tuple[Severity, float], ...] = ()
    """Where each severity starts, the mildest first."""


class Band(Struct, frozen=True, omit_defaults=True):
    """A stretch of the spectrum, whose RMS becomes an indicator."""

    name: str
    hz: tuple[float, float] | None = None
    orders: tuple[float, float] | None = None
    unit: str | None = None
    """None for the channel's own."""


class Gear(Struct, frozen=True):
    """A mesh driven by the shaft whose speed the sensor is given."""

    kind: GearKind
    teeth: int | None = None
    ratio: float | None = None

    @property
    def transmission(self) -> Transmission:
        if self.kind == "strain_wave":
            return StrainWave(self.ratio)
        if self.kind == "rv":
            return RvReducer(self.teeth or 0, self.ratio)
        return GearStage(self.teeth or 0, (self.teeth or 0) * self.ratio if self.ratio else None)


class Channel(Struct, frozen=True, omit_defaults=True):
    name: str
    unit: str
    """A key of `units.UNITS` for a waveform; free text, or empty, for telemetry."""
    part: str | None = None
    direction: Direction | None = None
    role: ChannelRole | None = None


class Profile(Struct, frozen=True, omit_defaults=True):
    kind: str = "machine"
    rpm: float | None = None
    """Nominal speed of the sensor's shaft. A window's own context comes first."""
    bearing: BearingOrders | None = None
    gear: Gear | None = None
    line_hz: float | None = None
    poles: int | None = None
    power_kw: float | None = None
    mounting: Mounting | None = None
    part: str | None = None
    window_s: float | None = None
    relearn_count: int = 0
    """Goes up after a repair or on request, and starts new baselines."""
    model: str | None = None
    shadow_model: str | None = None
    duty: Duty | None = None
    limits: tuple[Limit, ...] = ()
    bands: tuple[Band, ...] = ()
    supply: Supply | None = None
    shafts: tuple[Shaft, ...] = ()
    """As the asset declares them. Read `train`, which also covers a sensor's own short declaration."""
    shaft: str | None = None
    """Which of `shafts` the sensor is on. Read `sensor_shaft`."""
    designation: str | None = None
    """Without `shafts`: the sensor's bearing, where it has no orders."""
    first_rpm: float | None = None
    """Without `shafts`: the asset's nominal speed, where the sensor declares another."""
    channels: tuple[str, ...] = ()
    """The names of those that the sensor declares."""

    @property
    def train(self) -> Train:
        if self.shafts:
            return Train(self.shafts)
        ratio = self.first_rpm / self.rpm if self.first_rpm and self.rpm else None
        return _short_train(self.bearing, self.designation, self.gear, ratio)

    @property
    def sensor_shaft(self) -> str:
        """The name in `train` of the shaft that the sensor is on."""
        return self.shaft or (self.shafts[0].name if self.shafts else OWN_SHAFT)

    @property
    def speed_ratio(self) -> float:
        """Turns of the sensor's shaft for each turn of the first shaft."""
        if not self.shafts and not self.first_rpm:
            return 1.0
        return self.train.speeds[self.sensor_shaft]

    def shaft_rpm(self, measured_rpm: float) -> float:
        """The speed of the sensor's shaft, from a measured speed, which is the first shaft's.

        A sensor that declares its own `rpm` may be sent its own shaft's speed. So there, a speed is taken as
        the first shaft's only if that shaft works at it and the sensor's does not.
        """
        if self.shafts:
            return measured_rpm * self.speed_ratio
        if self.rpm and self.first_rpm:
            slowest, fastest = WORKING_SPEEDS
            own, first = (slowest <= measured_rpm / rpm <= fastest for rpm in (self.rpm, self.first_rpm))
            if first and not own:
                return measured_rpm * self.speed_ratio
        return measured_rpm


@functools.lru_cache(maxsize=4096)
def _short_train(
    orders: BearingOrders | None, designation: str | None, gear: Gear | None, ratio: float | None
) -> Train:
    bearings = (Bearing("bearing", orders, designation),) if orders or designation else ()
    if ratio:
        shafts = [Shaft(MOTOR_SHAFT), Shaft(OWN_SHAFT, MOTOR_SHAFT, Ratio(ratio), bearings)]
    else:
        shafts = [Shaft(OWN_SHAFT, bearings=bearings)]
    if gear:
        shafts.append(Shaft(OUTPUT_SHAFT, OWN_SHAFT, gear.transmission))
    return Train(tuple(shafts))
