"""The table of forcing frequencies: what in a train shakes a sensor, and how fast. Kinematics, not policy."""

import functools
import math
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from msgspec import Struct

from stethos_common.profiles import Profile
from stethos_common.trains import Bearing, Belt, GearStage, Planetary, RvReducer, Shaft, StrainWave, Train

# Rolling elements skid, and the load moves the contact angle.
ROLLING_SLIP = 0.02
# An oil film turns at a little under half the journal's speed.
WHIRL_ORDERS = (0.38, 0.49)
# An induction motor's rotor lags its field by up to this, at any speed: 6% of 50 Hz.
MOST_SLIP_HZ = 3.0
# The shares of synchronous speed that a motor on mains is said to turn at. A nameplate can be a little high.
MAINS_SPEEDS = (0.93, 1.03)


class SourceKind(StrEnum):
    SHAFT = "shaft"
    OUTER_RACE = "outer_race"
    INNER_RACE = "inner_race"
    BALL = "ball"
    CAGE = "cage"
    WHIRL = "whirl"
    MESH = "mesh"
    TOOTH = "tooth"
    """How often one damaged tooth strikes."""
    PLANET_PASS = "planet_pass"
    WAVE_GENERATOR = "wave_generator"
    CRANK = "crank"
    PIN_MESH = "pin_mesh"
    BELT = "belt"
    VANE_PASS = "vane_pass"
    BLADE_PASS = "blade_pass"
    SUPPLY = "supply"
    TWICE_SUPPLY = "twice_supply"
    POLE_PASS = "pole_pass"
    SWITCHING = "switching"


class Sideband(NamedTuple):
    """A spacing of the lines beside a source, and the shaft whose turning makes them."""

    shaft: str
    order: float


class Source(Struct, frozen=True, kw_only=True, cache_hash=True):
    """One row of the table. It lies at `order` times the speed of the sensor's shaft, plus `fixed_hz`."""

    kind: SourceKind
    label: str
    """Unique in its table, such as `motor de BPFO`."""
    shaft: str
    """For a mesh or a belt, the driven shaft. For a planet or a fixed member, the stage's output."""
    part: str | None = None
    """A bearing's name, a member of a planetary stage, `driving` or `driven` gear; `mains` or `drive`."""
    order: float = 0.0
    fixed_hz: float = 0.0
    tolerance: float = 0.0
    """The share by which slip may move it either way, when the speed of the sensor's shaft is exact."""
    tolerance_hz: float = 0.0
    sidebands: tuple[Sideband, ...] = ()
    distance: int = 0
    """How many couplings and transmissions lie between it and the sensor."""

    def hz(self, shaft_hz: float) -> float:
        return abs(self.order * shaft_hz + self.fixed_hz)

    def span_hz(self, shaft_hz: float) -> tuple[float, float]:
        """The lowest and the highest frequency at which it may lie."""
        room_hz = abs(self.order) * shaft_hz * self.tolerance + self.tolerance_hz
        return max(0.0, self.hz(shaft_hz) - room_hz), self.hz(shaft_hz) + room_hz


def is_on_drive(profile: Profile, shaft_hz: float | None = None) -> bool:
    """As declared. Otherwise, whether the motor turns at a speed that the mains cannot give it."""
    if profile.supply:
        return profile.supply == "drive"
    rpm = 60 * shaft_hz if shaft_hz else profile.rpm
    if not (rpm and profile.line_hz and profile.poles):
        return False
    share = rpm / profile.speed_ratio / (120 * profile.line_hz / profile.poles)
    return not MAINS_SPEEDS[0] <= share <= MAINS_SPEEDS[1]


def forcing_frequencies(profile: Profile, shaft_hz: float | None = None) -> tuple[Source, ...]:
    """Every source in the sensor's train, the nearest first.

    `shaft_hz`, the speed of the sensor's shaft, only tells mains from a drive where neither is declared.
    """
    on_drive = is_on_drive(profile, shaft_hz)
    return _table(profile.train, profile.sensor_shaft, profile.line_hz, profile.poles, on_drive)


@functools.lru_cache(maxsize=4096)
def _table(
    train: Train, sensor_shaft: str, line_hz: float | None, poles: int | None, on_drive: bool
) -> tuple[Source, ...]:
    places = {
        shaft.name: _Location.of(train, shaft.name, sensor_shaft)
        for shaft in train.shafts
        if shaft.name in train.speeds
    }
    sources: list[Source] = []
    for shaft in train.shafts:
        place = places.get(shaft.name)
        if place:
            sources += _carried(shaft, place)
        if shaft.driven_by:
            sources += _transmitted(shaft, places[shaft.driven_by], place)
    sources += _electrical(places[train.first.name], line_hz, poles, on_drive)
    return tuple(sorted(sources, key=lambda source: source.distance))


class _Location(NamedTuple):
    """A shaft as the sensor sees it."""

    shaft: str
    order: float
    creep: float
    distance: int

    @classmethod
    def of(cls, train: Train, shaft: str, sensor_shaft: str) -> "_Location":
        way = train.between(sensor_shaft, shaft)
        order = train.speeds[shaft] / train.speeds[sensor_shaft]
        return cls(shaft, order, sum(each.creep for each in way), len(way))

    def source(self, kind: SourceKind, name: str, per_turn: float, slip: float = 0, **more: Any) -> Source:
        return Source(
            kind=kind,
            label=f"{self.shaft} {name}",
            shaft=self.shaft,
            order=per_turn * self.order,
            tolerance=self.creep + slip,
            distance=self.distance,
            **more,
        )

    def sideband(self, per_turn: float = 1.0) -> Sideband:
        return Sideband(self.shaft, per_turn * self.order)


def _carried(shaft: Shaft, place: _Location) -> Iterator[Source]:
    yield place.source(SourceKind.SHAFT, "1×", 1)
    if shaft.vanes:
        yield place.source(SourceKind.VANE_PASS, "vane pass", shaft.vanes, sidebands=(place.sideband(),))
    if shaft.blades:
        yield place.source(SourceKind.BLADE_PASS, "blade pass", shaft.blades, sidebands=(place.sideband(),))
    for bearing in shaft.bearings:
        yield from _bearing(bearing, place)


def _bearing(bearing: Bearing, place: _Location) -> Iterator[Source]:
    name = bearing.name
    if not bearing.is_rolling:
        low, high = WHIRL_ORDERS
        yield place.source(
            SourceKind.WHIRL, f"{name} whirl", (low + high) / 2, (high - low) / (high + low), part=name
        )
    if orders := bearing.orders:
        # A defect that turns passes through the load zone, which gives it sidebands.
        for kind, acronym, per_turn, sidebands in (
            (SourceKind.OUTER_RACE, "BPFO", orders.bpfo, ()),
            (SourceKind.INNER_RACE, "BPFI", orders.bpfi, (place.sideband(),)),
            (SourceKind.BALL, "2×BSF", 2 * orders.bsf, (place.sideband(orders.ftf),)),
            (SourceKind.CAGE, "FTF", orders.ftf, ()),
        ):
            yield place.source(
                kind, f"{name} {acronym}", per_turn, ROLLING_SLIP, part=name, sidebands=sidebands
            )


def _transmitted(shaft: Shaft, driver: _Location, driven: _Location | None) -> Iterator[Source]:
    """`driven` is None where the ratio is unknown."""
    # Named after the driven shaft, counted in turns of the driver, and as near as the nearer of the two.
    stage = driver._replace(shaft=shaft.name, distance=min(driver.distance, (driven or driver).distance))
    both = (driver.sideband(), driven.sideband()) if driven else (driver.sideband(),)
    near_driver = driver._replace(distance=stage.distance)
    match shaft.transmission:
        case GearStage(teeth):
            yield stage.source(SourceKind.MESH, "mesh", teeth, sidebands=both)
            yield near_driver.source(SourceKind.TOOTH, f"tooth, driving {shaft.name}", 1, part="driving")
            if driven:
                wheel = driven._replace(distance=stage.distance)
                yield wheel.source(SourceKind.TOOTH, f"tooth, driven by {driver.shaft}", 1, part="driven")
        case Planetary() as gears:
            yield from _planetary(gears, near_driver, stage)
        case StrainWave():
            # The elliptical wave generator flexes each tooth twice a turn.
            yield stage.source(SourceKind.WAVE_GENERATOR, "wave generator", 2, sidebands=both)
        case RvReducer(teeth, ratio, pins):
            # The first stage's planets ride on the output, which turns the same way as the input.
            relative = 1 - 1 / ratio if ratio else 1
            yield stage.source(SourceKind.MESH, "mesh", teeth * relative, sidebands=both)
            if ratio and pins:
                # The cranks turn once for each pin, and each turn rolls every lobe of the disc over a pin.
                crank = stage.source(SourceKind.CRANK, "crank", pins / ratio)
                yield crank
                beside = (Sideband(shaft.name, crank.order),)
                yield stage.source(
                    SourceKind.PIN_MESH, "pin mesh", (pins - 1) * pins / ratio, sidebands=beside
                )
        case Belt(driving_mm, _, length_mm) if length_mm:
            # The belt creeps on both pulleys, and stretches.
            belt = stage._replace(creep=min(driver.creep, (driven or driver).creep))
            yield belt.source(SourceKind.BELT, "belt", math.pi * driving_mm / length_mm, shaft.creep)


def _planetary(gears: Planetary, driver: _Location, stage: _Location) -> Iterator[Source]:
    speeds = gears.speeds
    carrier_turns = abs(speeds["carrier"])
    mesh = gears.sun * abs(speeds["sun"] - speeds["carrier"])
    sun, carrier, ring = (driver if gears.input == member else stage for member in ("sun", "carrier", "ring"))
    # A tooth of the sun or the ring meets every planet. One of a planet meets the sun once in its own turn.
    teeth = []
    for owner, part, per_turn, turning in (
        (sun, "sun", gears.planets * mesh / gears.sun, abs(speeds["sun"])),
        (stage, "planet", mesh / gears.planet, carrier_turns),
        (ring, "ring", gears.planets * mesh / gears.ring, abs(speeds["ring"])),
    ):
        name = f"{part} tooth" if owner is stage else f"{part} tooth, driving {stage.shaft}"
        sidebands = (owner.sideband(turning),) if turning else ()
        teeth.append(owner.source(SourceKind.TOOTH, name, per_turn, part=part, sidebands=sidebands))
    spacings = [Sideband(tooth.shaft, tooth.order) for tooth in teeth]
    if carrier_turns:
        yield stage.source(SourceKind.PLANET_PASS, "planet pass", gears.planets * carrier_turns)
        spacings = [
            carrier.sideband(carrier_turns),
            carrier.sideband(gears.planets * carrier_turns),
            *spacings,
        ]
    yield stage.source(SourceKind.MESH, "mesh", mesh, sidebands=tuple(dict.fromkeys(spacings)))
    yield from teeth
    # A tooth that is broken off, or damaged on both flanks, meets the ring as well as the sun.
    twice = 2 * mesh / gears.planet
    yield stage.source(SourceKind.TOOTH, "planet tooth, both flanks", twice, part="planet")


def _electrical(
    motor: _Location, line_hz: float | None, poles: int | None, on_drive: bool
) -> Iterator[Source]:
    if line_hz:
        # Cables pick up the mains beside a drive too.
        yield motor.source(SourceKind.SUPPLY, "mains", 0, fixed_hz=line_hz, part="mains")
        yield motor.source(SourceKind.TWICE_SUPPLY, "2× mains", 0, fixed_hz=2 * line_hz, part="mains")
    if poles and on_drive:
        # A drive's output is the rotor's electrical speed plus the slip, which is known only as a range.
        for kind, name, per_turn, slips in (
            (SourceKind.SUPPLY, "drive output", poles / 2, 1),
            (SourceKind.TWICE_SUPPLY, "2× drive output", poles, 2),
            (SourceKind.SWITCHING, "drive switching", 3 * poles, 6),
            (SourceKind.POLE_PASS, "pole pass", 0, 2),
        ):
            middle_hz = slips * MOST_SLIP_HZ / 2
            yield motor.source(kind, name, per_turn, fixed_hz=middle_hz, tolerance_hz=middle_hz, part="drive")
    elif poles and line_hz:
        yield motor.source(SourceKind.POLE_PASS, "pole pass", -poles, fixed_hz=2 * line_hz, part="mains")
