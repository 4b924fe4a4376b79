"""How far each joint's friction and ripple have risen, followed from cycle to cycle and across routines."""

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_diagnosis.joints.motion import Cycle
from stethos_diagnosis.joints.ripple import ORDERS
from stethos_diagnosis.joints.routines import FEWEST_WITNESSES, FIRST_CYCLES, Routine

# The least rise that is reported, and the limit in scatters where that is more.
SMALLEST_RISE, RISE_SCATTERS = 0.06, 5
# It ends once it has been under this share of the least rise for this many cycles.
RELEASE_SHARE, RELEASE_CYCLES = 0.5, 3
# A smaller rise is not carried into a new routine, or scatter would add up from one to the next.
SMALLEST_CARRIED = 0.03
# What cold may add to friction: at any time, and besides that after a long stop. The first pair is for a
# joint whose temperature is sent, since the sensor is seldom in the grease.
COLD_RISES = {True: (0.04, 0.15), False: (0.10, 0.35)}
# One joint may feel the cold this many times as much as the middle one.
COLD_SPREAD = 2
# Reducers warm and cool over about this long. A shorter rest is part of the program.
THERMAL_S, WAIT_S = 1500.0, 120.0
# Where no temperature is sent, a joint is taken to warm by this much in its first hours.
ASSUMED_WARMING_C = 20.0
# Ripple is reported at this many times its baseline, and until it is back under the second figure.
RIPPLE_LIMIT, RIPPLE_RELEASE = 2.0, 1.4
# A baseline is never lower than this many times the spectrum's median, or this share of the friction.
RIPPLE_FLOORS, SMALLEST_RIPPLE = 2.5, 0.03
# Under this order, what is left of the load raises that floor.
LOAD_ORDERS = 100


class FrictionWear(Struct, frozen=True, array_like=True):
    rise: float
    """A share of the healthy friction."""
    limit: float
    is_raised: bool
    dry: float
    viscous: float
    """Both as they would be at the coldest temperature of the routine's baseline."""
    peak: float = 0.0
    """The highest rise since it was raised."""
    may_be_cold: bool = False
    quiet: int = 0
    """The cycles in a row in which a raised joint looked sound."""
    looks_sound: bool = False
    """By the last cycle alone."""


class RippleWear(Struct, frozen=True, array_like=True):
    growth: float
    """Of the order that has grown most, over its baseline."""
    order: int
    is_raised: bool
    amplitude: float
    tallest_order: int
    """These two are of the line that stands out most."""


class JointWear(Struct, frozen=True, array_like=True):
    friction: FrictionWear | None = None
    ripple: RippleWear | None = None
    unmeasured: int = 0
    """The cycles since its friction was last compared."""

    @property
    def carried_rise(self) -> float:
        rise = self.friction.rise if self.friction else 0.0
        return rise if rise >= SMALLEST_CARRIED else 0.0


class Warmth(Struct, frozen=True, array_like=True):
    run_s: float = 0.0
    coldness: float = 0.0
    """1 after a long stop. It fades as the arm runs."""

    def after(self, cycle: Cycle) -> "Warmth":
        run_s = cycle.moving_s + min(cycle.rested_s, WAIT_S)
        warm = (1 - self.coldness) * math.exp(-max(cycle.rested_s - WAIT_S, 0) / THERMAL_S)
        return Warmth(self.run_s + run_s, (1 - warm) * math.exp(-run_s / THERMAL_S))

    def temperatures(self, cycle: Cycle) -> np.ndarray:
        assumed_c = ASSUMED_WARMING_C * -math.expm1(-self.run_s / THERMAL_S)
        return np.nan_to_num(cycle.fit.temperature, nan=assumed_c)


def with_baseline(routine: Routine, wears: tuple[JointWear, ...], steps: np.ndarray) -> Routine:
    """A new routine's baseline is what it measures, less the wear that is known. So no alarm ends with it."""
    first_ripple = routine.first_ripple.copy()
    for joint, wear in enumerate(wears):
        frictions, degree = routine.frictions(joint)
        if len(frictions):
            # A routine that runs seldom may have had its first cycles before the rise began.
            level = max(np.median(frictions), frictions[-1]) if wear.carried_rise else np.median(frictions)
            healthy = level / (1 + max(wear.carried_rise, steps[joint]))
            routine = routine.with_healthy(joint, degree, healthy)
        if wear.ripple and wear.ripple.is_raised:
            first_ripple[joint] /= wear.ripple.growth
    return replace(routine, first_ripple=first_ripple)


def compared(
    wears: tuple[JointWear, ...], routine: Routine, cycle: Cycle, earlier_ripple: np.ndarray, warmth: Warmth
) -> tuple[tuple[JointWear, ...], Routine]:
    """`routine` has a baseline, and holds the cycle. Its baseline follows friction down, but never up."""
    measured = np.flatnonzero(~np.isnan(cycle.fit.friction)).tolist()
    rises: dict[int, np.ndarray] = {}
    for joint in measured:
        routine, rises[joint] = _rises(routine, joint, wears[joint])
    after = [replace(wear, unmeasured=wear.unmeasured + 1) for wear in wears]
    for joint in measured:
        others = [np.median(each) for other, each in rises.items() if other != joint]
        cold = _cold_rise(others, warmth, has_temperature=not math.isnan(cycle.fit.temperature[joint]))
        friction = _friction(wears[joint].friction, rises[joint], cold, routine, cycle, joint)
        ripple = _ripple(wears[joint].ripple, earlier_ripple[joint], routine, cycle, joint)
        after[joint] = JointWear(friction, ripple)
    return tuple(after), routine


def _rises(routine: Routine, joint: int, wear: JointWear) -> tuple[Routine, np.ndarray]:
    """Of the joint's last few cycles."""
    frictions, degree = routine.frictions(joint)
    level = float(np.median(frictions))
    # At a temperature that was never seen, a fault that is known is taken to be still there.
    held = wear.friction.peak if wear.friction else 0.0
    healthy = routine.expected(joint, degree, level / (1 + held))
    if len(frictions) >= FIRST_CYCLES:
        # The lowest of many medians lies about one scatter under the true level.
        healthy = min(healthy, level * (1 + routine.scatter[joint]))
        routine = routine.with_healthy(joint, degree, healthy)
    return routine, frictions / healthy - 1


def _cold_rise(others: list[float], warmth: Warmth, *, has_temperature: bool) -> float:
    """The rise that cold grease may explain. It stiffens every joint, and wear only one."""
    always, after_a_stop = COLD_RISES[has_temperature]
    if len(others) + 1 < FEWEST_WITNESSES:
        return after_a_stop * warmth.coldness
    return float(np.clip(COLD_SPREAD * np.median(others), 0, always + after_a_stop * warmth.coldness))


def _friction(
    before: FrictionWear | None, rises: np.ndarray, cold: float, routine: Routine, cycle: Cycle, joint: int
) -> FrictionWear:
    rise, limit = float(np.median(rises)), max(SMALLEST_RISE, RISE_SCATTERS * float(routine.scatter[joint]))
    # The older cycles may be from long ago, so the last two must agree with a change either way.
    lowest, highest, quiet = min(rise, float(rises[-2:].min())), max(rise, float(rises[-2:].max())), 0
    if before and before.is_raised:
        quiet = before.quiet + 1 if highest < RELEASE_SHARE * SMALLEST_RISE else 0
        is_raised = quiet < RELEASE_CYCLES
        rise = before.rise if is_raised and rise < RELEASE_SHARE * SMALLEST_RISE else rise
    else:
        is_raised = len(rises) > 1 and lowest - cold >= limit
        rise = rise if is_raised or rise < limit else lowest
    peak = max(rise - cold, before.peak if before else 0.0) if is_raised else 0.0
    healthy = routine.healthy[joint]
    coldest = healthy[~np.isnan(healthy)][:1]
    level = np.median(routine.frictions(joint)[0])
    to_coldest = float(coldest[0] * (1 + np.median(rises)) / level) if len(coldest) else 1.0
    # A part that is carried one way only can push either share under zero, which no friction is.
    total, speed = to_coldest * float(cycle.fit.friction[joint]), float(cycle.fit.speed[joint])
    dry = float(np.clip(to_coldest * cycle.fit.dry[joint], 0, total))
    viscous = (total - dry) / speed
    may_be_cold, looks_sound = bool(rise - cold < limit <= rise), bool(rises[-1] < limit)
    return FrictionWear(rise, limit, bool(is_raised), dry, viscous, peak, may_be_cold, quiet, looks_sound)


def _ripple(
    before: RippleWear | None, earlier: np.ndarray, routine: Routine, cycle: Cycle, joint: int
) -> RippleWear | None:
    now, first = cycle.ripple[joint], routine.first_ripple[joint]
    was_raised = bool(before and before.is_raised)
    if np.isnan(now + first).any():
        return before
    floor = max(RIPPLE_FLOORS * np.median(now), SMALLEST_RIPPLE * cycle.fit.friction[joint])
    floor *= np.maximum(LOAD_ORDERS / ORDERS, 1)
    # Two cycles in a row must agree with a change either way.
    growths = (np.fmax if was_raised else np.fmin)(now, earlier) / np.maximum(first, floor)
    grown, tallest = int(growths.argmax()), int((now / floor).argmax())
    is_raised = growths[grown] >= (RIPPLE_RELEASE if was_raised else RIPPLE_LIMIT)
    return RippleWear(
        float(growths[grown]), int(ORDERS[grown]), bool(is_raised), float(now[tallest]), int(ORDERS[tallest])
    )
