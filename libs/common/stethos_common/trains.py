"""A machine as a train: shafts, what turns each of them, and what each carries.

Every transmission's `ratio` is the turns of the driving shaft for each turn of the driven one. It is None
only where a sensor's own `gear` leaves it out. The structs are arrays on the wire, to keep windows small.
"""

import functools
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from stethos_common.bearings import BearingOrders

SLEEVE = "sleeve"
# A friction belt creeps by up to this share, with its load and tension.
BELT_CREEP = 0.02
Member = Literal["sun", "carrier", "ring"]
MEMBERS: tuple[Member, ...] = ("sun", "carrier", "ring")


class Bearing(Struct, frozen=True, array_like=True):
    name: str
    orders: BearingOrders | None = None
    """None for a sleeve, and for a rolling bearing whose geometry is unknown."""
    designation: str | None = None

    @property
    def is_rolling(self) -> bool:
        return self.designation != SLEEVE


class Ratio(Struct, frozen=True, array_like=True, tag="ratio"):
    """A transmission of which nothing else is known."""

    ratio: float


class GearStage(Struct, frozen=True, array_like=True, tag="gear"):
    driving_teeth: int
    driven_teeth: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.driven_teeth / self.driving_teeth if self.driven_teeth else None


class Planetary(Struct, frozen=True, array_like=True, tag="planetary"):
    sun: int
    planet: int
    ring: int
    planets: int
    input: Member = "sun"
    fixed: Member = "ring"

    @property
    def output(self) -> Member:
        return next(member for member in MEMBERS if member not in (self.input, self.fixed))

    @property
    def speeds(self) -> dict[Member, float]:
        """Each member's signed turns for one of the input. By Willis's equation the weighted sum is 0."""
        weights = {"sun": self.sun, "ring": self.ring, "carrier": -self.sun - self.ring}
        return {self.input: 1.0, self.fixed: 0.0, self.output: -weights[self.input] / weights[self.output]}

    @property
    def ratio(self) -> float:
        return 1 / abs(self.speeds[self.output])


class StrainWave(Struct, frozen=True, array_like=True, tag="strain_wave"):
    ratio: float | None = None


class RvReducer(Struct, frozen=True, array_like=True, tag="rv"):
    teeth: int
    """Of the input pinion."""
    ratio: float | None = None
    pins: int | None = None


class Belt(Struct, frozen=True, array_like=True, tag="belt"):
    driving_mm: float
    driven_mm: float
    length_mm: float | None = None
    slip: float = 0.0
    """The share of its speed that the driven pulley is known to lose."""
    toothed: bool = False

    @property
    def ratio(self) -> float:
        return self.driven_mm / self.driving_mm / (1 - self.slip)


Transmission = Ratio | GearStage | Planetary | StrainWave | RvReducer | Belt


class Shaft(Struct, frozen=True, array_like=True, cache_hash=True):
    name: str
    driven_by: str | None = None
    transmission: Transmission | None = None
    """Between `driven_by` and this shaft. None is a coupling."""
    bearings: tuple[Bearing, ...] = ()
    vanes: int | None = None
    blades: int | None = None

    @property
    def creep(self) -> float:
        """The share by which its speed may differ from what its transmission's ratio gives."""
        return BELT_CREEP if isinstance(self.transmission, Belt) and not self.transmission.toothed else 0.0


class Train(Struct, frozen=True):
    shafts: tuple[Shaft, ...]
    """Each comes after the shaft that drives it."""

    @property
    def first(self) -> Shaft:
        return self.shafts[0]

    def shaft(self, name: str) -> Shaft:
        return next(each for each in self.shafts if each.name == name)

    @property
    def speeds(self) -> Mapping[str, float]:
        """Each shaft's turns for one of the first. A shaft behind an unknown ratio is left out."""
        return _speeds(self)

    def between(self, one: str, other: str) -> tuple[Shaft, ...]:
        """The driven shaft of each coupling or transmission on the way from one shaft to the other."""
        crossed = self._upstream(one) ^ self._upstream(other)
        return tuple(each for each in self.shafts if each.name in crossed)

    def rotor(self, name: str) -> str:
        """The first of the shafts that couplings join to this one, and that turn with it as one."""
        shaft = self.shaft(name)
        return self.rotor(shaft.driven_by) if shaft.driven_by and not shaft.transmission else name

    def _upstream(self, name: str) -> set[str]:
        driver = self.shaft(name).driven_by
        return {name} | (self._upstream(driver) if driver else set())


@functools.lru_cache(maxsize=4096)
def _speeds(train: Train) -> dict[str, float]:
    speeds = {train.first.name: 1.0}
    for shaft in train.shafts:
        ratio = shaft.transmission.ratio if shaft.transmission else 1.0
        if ratio and shaft.driven_by in speeds:
            speeds[shaft.name] = speeds[shaft.driven_by] / ratio
    return speeds
