"""A routine is one path at one pace with one load. Its cycles can be compared to about a per cent."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_diagnosis.joints.friction import CycleFit
from stethos_diagnosis.joints.motion import Cycle

# A routine has a baseline after this many cycles.
FIRST_CYCLES = 3
# Friction is the median of this many, and its scatter is known from this many, of those that are kept.
LEVEL_CYCLES, SCATTER_CYCLES, KEPT_CYCLES = 5, 8, 24
# From cycle to cycle, a sound joint's friction scatters by about this share.
USUAL_SCATTER = 0.012
# Two cycles have one path while each joint's travel agrees within this share of the longest.
PATH_TOLERANCE = 0.03
# Within this, viscous friction and inertia move the estimate by about a per cent.
PACE_TOLERANCE = 0.04
# A payload moves the load of several joints by more than this share of their friction. One joint alone has
# nothing to be checked against, and its sensor's zero may drift.
LOAD_TOLERANCE, LONE_LOAD_TOLERANCE = 0.04, 0.25
# A lone joint that needs up to this share more for everything may as well be failing as carrying more.
LONE_GAIN = 0.3
# A part that is carried one way only looks like friction, but leaves steps that move some joint's misfit
# by more than this share of its friction.
MISFIT_TOLERANCE = 0.015
# This many joints can tell what is common to all, and a step stands out at this many times the others'.
FEWEST_WITNESSES, STANDS_OUT = 3, 5
# The coldest whole degree that has its own baseline, and how many there are.
COLDEST_C, DEGREES = -20, 150
# Grease thins as it warms, so that friction falls by up to this share for each degree.
STEEPEST_PER_DEGREE = 0.025


class Routine(Struct, frozen=True, array_like=True):
    recent: np.ndarray
    """Shape (cycles, 2, joints), newest last: friction, and the temperature that it was measured at."""
    healthy: np.ndarray
    """Shape (joints, degrees): the lowest lasting friction at each temperature. NaN where there is none."""
    scatter: np.ndarray
    first_ripple: np.ndarray
    last_ripple: np.ndarray
    """Both have the shape (joints, orders)."""
    cycles: int = 0

    @classmethod
    def begun_by(cls, cycle: Cycle) -> "Routine":
        joints = len(cycle.ripple)
        healthy = np.full((joints, DEGREES), np.nan, np.float32)
        return cls(
            np.empty((0, 2, joints)), healthy, np.full(joints, USUAL_SCATTER), cycle.ripple, cycle.ripple
        )

    @property
    def is_learned(self) -> bool:
        return not np.isnan(self.healthy).all()

    def with_cycle(self, cycle: Cycle, temperatures: np.ndarray) -> "Routine":
        recent = np.concatenate((self.recent[1 - KEPT_CYCLES :], [(cycle.fit.friction, temperatures)]))
        scatter, first_ripple = self.scatter, self.first_ripple
        if len(recent) >= SCATTER_CYCLES:
            scatter = np.nan_to_num(_scatter(np.log(recent[:, 0])), nan=USUAL_SCATTER)
        if not self.is_learned:
            first_ripple = np.fmax(first_ripple, cycle.ripple)
        return Routine(recent, self.healthy, scatter, first_ripple, cycle.ripple, self.cycles + 1)

    def frictions(self, joint: int) -> tuple[np.ndarray, int]:
        """The joint's last few, newest last, and the place in `healthy` of their temperature."""
        frictions, temperatures = self.recent[~np.isnan(self.recent[:, 0, joint])][-LEVEL_CYCLES:, :, joint].T
        if not len(frictions):
            return frictions, 0
        return frictions, int(np.clip(np.median(temperatures) - COLDEST_C, 0, DEGREES - 1))

    def expected(self, joint: int, degree: int, guess: float) -> float:
        """The joint's healthy friction. At a new temperature that is `guess`, as far as grease allows."""
        healthy = self.healthy[joint]
        seen = np.flatnonzero(~np.isnan(healthy))
        if not len(seen):
            return guess
        colder, warmer = seen[seen <= degree], seen[seen > degree]
        if len(colder):
            highest = healthy[colder].min()
        else:
            highest = healthy[warmer[0]] * (1 + STEEPEST_PER_DEGREE * (warmer[0] - degree))
        if degree in seen:
            return float(highest)
        lowest = (
            healthy[warmer[0]] if len(warmer) else highest / (1 + STEEPEST_PER_DEGREE * (degree - seen[-1]))
        )
        return float(min(max(guess, lowest), highest))

    def with_healthy(self, joint: int, degree: int, friction: float) -> "Routine":
        healthy = self.healthy.copy()
        healthy[joint, degree] = friction
        return replace(self, healthy=healthy)

    def less_wear(self, joint: int, rise: float) -> "Routine":
        """For a baseline that was learned while the joint was worn already."""
        healthy = self.healthy.copy()
        healthy[joint] /= 1 + rise
        return replace(self, healthy=healthy)


def _scatter(logs: np.ndarray) -> np.ndarray:
    """The median step between cycles is about one standard deviation, and a lasting rise hardly moves it.

    Cycles that take turns, as between two fixtures, differ without scattering. So longer steps count too.
    """
    steps = (np.ma.masked_invalid(np.abs(logs[lag:] - logs[:-lag])) for lag in (1, 2, 3))
    return np.fmin.reduce([np.ma.median(each, axis=0).filled(np.nan) for each in steps])


def has_same_path(one: CycleFit, other: CycleFit) -> bool:
    return bool(np.abs(one.travel - other.travel).max() <= PATH_TOLERANCE * one.travel.max())


def gap(known: CycleFit, fit: CycleFit) -> float:
    """Up to 1 within one routine."""
    both = ~np.isnan(known.friction + fit.friction)
    if not has_same_path(known, fit) or not both.any():
        return np.inf
    pace = abs(np.median(fit.speed[both] / known.speed[both]) - 1) / PACE_TOLERANCE
    before, now = (np.array((each.load, each.swing))[:, both] / known.friction[both] for each in (known, fit))
    if both.sum() > 1:
        load = np.sort(np.linalg.norm(now - before, axis=0))[-2] / LOAD_TOLERANCE
    else:
        gain = np.clip(np.linalg.norm(now) / np.linalg.norm(before), 1 / (1 + LONE_GAIN), 1 + LONE_GAIN)
        load = np.linalg.norm(now - gain * before) / LONE_LOAD_TOLERANCE
    return float(max(pace, load))


def sure_steps(known: CycleFit, fit: CycleFit) -> np.ndarray:
    """By joint, the share by which friction surely lies over that of the same path at another pace or load.

    Pace and load move every joint's estimate. So only what one joint has well beyond all others counts.
    """
    steps = fit.friction / (known.dry + known.viscous * fit.speed) - 1
    both, sure = np.flatnonzero(~np.isnan(steps)), np.zeros(len(steps))
    misfits = (np.abs(fit.misfit - known.misfit) / known.friction)[both]
    if len(both) >= FEWEST_WITNESSES and misfits.max() < MISFIT_TOLERANCE:
        for joint in both:
            others = np.abs(steps[both[both != joint]]).max()
            sure[joint] = steps[joint] if steps[joint] > STANDS_OUT * max(others, 2 * USUAL_SCATTER) else 0
    return sure
