"""A simulated machine, and what it is doing at one moment."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from stethos_common.assets import AssetSpec, SensorSpec
from stethos_common.bearings import BearingOrders, catalogue_orders
from stethos_common.errors import BadInput
from stethos_common.forcing import is_on_drive
from stethos_common.profiles import Gear, Profile
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault
from stethos_common.windows import Context

# Friction is `SimulatedArm`'s. The others are verdicts on a reading, and nothing that a machine has.
_NOT_SIMULATED = {*UNNAMED_FAULTS, Fault.OVER_LIMIT, Fault.SENSOR_FAULT, Fault.FRICTION}
SIMULATED_FAULTS = tuple(fault for fault in Fault if fault not in _NOT_SIMULATED)
# An induction motor's usual lag behind its supply, at full load.
RATED_SLIP_HZ = 1.2


class Site(NamedTuple):
    """A fault and its place in a train. What is left out is the nearest to the sensor that fits."""

    fault: str
    shaft: str | None = None
    part: str | None = None
    """A source's part or its label, as in the table of forcing frequencies."""


@dataclass(frozen=True, kw_only=True)
class Machine:
    """An induction motor and what it drives. `seed` gives it its own resonances and residual unbalance."""

    rpm: float = 1770.0
    bearing: BearingOrders = field(default_factory=lambda: catalogue_orders("6205"))
    gear: Gear | None = None
    line_hz: float = 60.0
    """The supply frequency at `rpm`. At other speeds a drive scales it."""
    poles: int = 4
    rated_a: float = 10.0
    noise_g: float = 0.03
    kind: str = "motor"
    seed: int = 0
    declared: Profile | None = None
    """A whole train, as one of its sensors sees it. It takes the place of `bearing` and `gear`."""

    @classmethod
    def of(cls, asset: AssetSpec | Mapping[str, Any], sensor: str | None = None, *, seed: int = 0) -> Self:
        """The machine that an asset declares, as felt at this sensor, or else at its first."""
        spec = AssetSpec.parse(asset)
        if spec.rpm is None:
            raise BadInput("cannot simulate an asset with no speed: give its rpm")
        if sensor is not None and sensor not in spec.sensors:
            raise BadInput(
                f"unknown sensor {sensor!r}: the asset declares {', '.join(spec.sensors) or 'none'}"
            )
        chosen = spec.sensors[sensor] if sensor else next(iter(spec.sensors.values()), SensorSpec())
        return cls(
            rpm=spec.rpm,
            line_hz=spec.line_hz or cls.line_hz,
            poles=spec.poles or cls.poles,
            kind=spec.kind,
            seed=seed,
            declared=spec.profile(chosen),
        )

    @property
    def profile(self) -> Profile:
        return self.declared or Profile(
            kind=self.kind,
            rpm=self.rpm,
            bearing=self.bearing,
            gear=self.gear,
            line_hz=self.line_hz,
            poles=self.poles,
        )

    def traits(self, of: str) -> np.random.Generator:
        """A generator that draws the same values for this machine every time."""
        return np.random.default_rng([self.seed, zlib.crc32(of.encode())])


@dataclass(frozen=True, kw_only=True)
class Operation:
    rpm: float | None = None
    """0 stands still; None runs at the machine's own speed."""
    end_rpm: float | None = None
    """The speed ramps to this within the window."""
    load: float = 75.0
    program: str | None = None
    warmth: float = 1.0
    """0 for a cold machine to 1 for a warm one."""
    knocks: int = 0
    """Blows from outside, such as a dropped tool."""
    faults: Mapping[Any, float] = field(default_factory=dict)
    """The extent of each fault, by its name or its `Site`: about 0.1 is faint, 0.5 clear and 1 severe."""

    def __post_init__(self) -> None:
        for fault, _, _ in self.sites:
            if fault not in SIMULATED_FAULTS:
                raise BadInput(f"cannot simulate {fault!r}: use one of {', '.join(SIMULATED_FAULTS)}")

    @property
    def sites(self) -> dict[Site, float]:
        return {Site(key) if isinstance(key, str) else Site(*key): size for key, size in self.faults.items()}

    def extent(self, fault: Fault) -> float:
        return sum(extent for site, extent in self.sites.items() if site.fault == fault)

    def supply_hz(self, machine: Machine) -> float:
        """What feeds a train's motor: the mains, or a drive's output."""
        motor_hz = sum(self.speeds_rpm(machine)) / 120
        if is_on_drive(machine.profile, motor_hz * machine.profile.speed_ratio):
            return machine.poles / 2 * motor_hz + RATED_SLIP_HZ * self.load / 100
        return machine.line_hz

    def speeds_rpm(self, machine: Machine) -> tuple[float, float]:
        start = machine.rpm if self.rpm is None else self.rpm
        return start, start if self.end_rpm is None else self.end_rpm

    def shaft_turns(self, machine: Machine, length: int, sample_rate_hz: float) -> np.ndarray:
        """Revolutions since the start of the window, at each sample."""
        return np.cumsum(np.linspace(*self.speeds_rpm(machine), length)) / (60 * sample_rate_hz)

    def context(self, machine: Machine) -> Context:
        rpm = sum(self.speeds_rpm(machine)) / 2
        if machine.declared and not machine.declared.shafts:
            # A sensor that declares its own speed is sent its own.
            rpm *= machine.declared.speed_ratio
        return Context(rpm=rpm, load=self.load, program=self.program)
