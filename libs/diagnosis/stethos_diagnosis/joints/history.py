"""What an arm's cycles have taught: its routines, and the wear of each joint."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.stages import AssetState
from stethos_diagnosis.joints.friction import CycleFit
from stethos_diagnosis.joints.motion import Cycle
from stethos_diagnosis.joints.routines import (
    FEWEST_WITNESSES,
    FIRST_CYCLES,
    Routine,
    gap,
    has_same_path,
    sure_steps,
)
from stethos_diagnosis.joints.wear import JointWear, Warmth, compared, with_baseline

# As many again may be learning. Those unused for longest go first.
MOST_ROUTINES = 32


class _Listed(Struct, frozen=True, array_like=True):
    number: int
    """It counts the arm's cycles up to this routine's first."""
    first: CycleFit
    sound_at: tuple[int, ...]
    """By joint, the last of the arm's cycles in which this routine showed it to be sound."""
    is_learned: bool = False


class ArmCondition(Struct, frozen=True, array_like=True):
    wears: tuple[JointWear, ...]
    routines: tuple[_Listed, ...] = ()
    """The most recently used first."""
    cycles: int = 0
    warmth: Warmth = Warmth()
    is_learning: bool = True
    """Whether the last cycle had no baseline to be compared with."""
    cycle_s: float | None = None
    awaits_cycle: bool = False
    """There are baselines, and no cycle has ended since they were taken over."""
    given_cycles: int = 0
    """How many of `cycles` came from recordings that were given as healthy."""
    is_unlike_given: bool = False
    """The last cycle's routine is not among theirs."""
    fall_from_given: float = 0.0
    """The largest share by which most joints have run more freely than in those recordings."""


class CycleHistory:
    def __init__(self, state: AssetState, key: str, joints: int) -> None:
        self._state, self._key, self._joints = state, key, joints

    @property
    def condition(self) -> ArmCondition:
        return self._state.get(self._key, ArmCondition) or ArmCondition((JointWear(),) * self._joints)

    @property
    def has_learned(self) -> bool:
        return any(each.is_learned for each in self.condition.routines)

    def add(self, cycle: Cycle) -> None:
        before = self.condition
        warmth, wears = before.warmth.after(cycle), before.wears
        # A routine that has its baseline comes before one that is nearer.
        near = [
            (not each.is_learned, gap(each.first, cycle.fit), each.number, each) for each in before.routines
        ]
        near = [each for each in near if each[1] <= 1]
        listed = min(near)[-1] if near else _Listed(before.cycles, cycle.fit, (before.cycles,) * self._joints)
        earlier = self._routine(listed) or Routine.begun_by(cycle)
        routine = earlier.with_cycle(cycle, warmth.temperatures(cycle))
        if not routine.is_learned and routine.cycles >= FIRST_CYCLES:
            routine = with_baseline(routine, wears, self._steps(listed, cycle.fit))
        if routine.is_learned:
            wears, routine = compared(wears, routine, cycle, earlier.last_ripple, warmth)
            listed = self._after_comparing(listed, wears)
        else:
            wears = tuple(replace(each, unmeasured=each.unmeasured + 1) for each in wears)
        routines = before.routines
        # One in which no joint could be measured has nothing to learn.
        if is_measured := not np.isnan(cycle.fit.friction).all():
            self._state.put(f"{self._key}/{listed.number}", routine)
            routines = self._with_first(replace(listed, is_learned=routine.is_learned), routines)
        is_learning = is_measured and not routine.is_learned
        is_given = listed.number < before.given_cycles
        after = ArmCondition(
            wears,
            routines,
            before.cycles + 1,
            warmth,
            is_learning,
            cycle.duration_s,
            given_cycles=before.given_cycles,
            is_unlike_given=before.given_cycles > 0 and not is_given,
            fall_from_given=max(before.fall_from_given, _common_fall(earlier, cycle) if is_given else 0.0),
        )
        self._state.put(self._key, after)

    def keep_baselines(self) -> bool:
        """For rows from another time. Each routine gets a baseline, even of one cycle. False with none."""
        before, sound = self.condition, (JointWear(),) * self._joints
        for listed in before.routines:
            if routine := self._routine(listed):
                if not routine.is_learned:
                    routine = with_baseline(routine, sound, np.zeros(self._joints))
                self._state.put(f"{self._key}/{listed.number}", replace(routine, recent=routine.recent[:0]))
        routines = tuple(replace(each, is_learned=True) for each in before.routines)
        # The next recording may be of a cold arm, which only the joints together can tell from a worn one.
        warmth = replace(before.warmth, coldness=float(self._joints >= FEWEST_WITNESSES))
        self._state.put(
            self._key, ArmCondition(sound, routines, before.cycles, warmth, awaits_cycle=bool(routines))
        )
        return bool(routines)

    def mark_as_given(self) -> None:
        self._state.put(self._key, replace(self.condition, given_cycles=self.condition.cycles))

    def copy_from(self, other: "CycleHistory") -> None:
        for key in self._state.keys(self._key):
            self._state.put(key, None)
        self._state.put(self._key, other.condition)
        for listed in other.condition.routines:
            self._state.put(f"{self._key}/{listed.number}", other._routine(listed))

    def _routine(self, listed: _Listed) -> Routine | None:
        return self._state.get(f"{self._key}/{listed.number}", Routine)

    def _after_comparing(self, listed: _Listed, wears: tuple[JointWear, ...]) -> _Listed:
        """A routine that began since a joint last looked sound has learned its fault, and unlearns it."""
        before, sound_at = self.condition, list(listed.sound_at)
        for joint, (earlier, wear) in enumerate(zip(before.wears, wears, strict=True)):
            if wear.unmeasured or not wear.friction:
                continue
            if wear.friction.looks_sound:
                sound_at[joint] = before.cycles
            elif wear.friction.is_raised and not (earlier.friction and earlier.friction.is_raised):
                for other in before.routines:
                    if other.number > sound_at[joint] and (routine := self._routine(other)):
                        self._state.put(
                            f"{self._key}/{other.number}", routine.less_wear(joint, wear.friction.rise)
                        )
        return replace(listed, sound_at=tuple(sound_at))

    def _steps(self, new: _Listed, fit: CycleFit) -> np.ndarray:
        """A fault that came together with another pace or payload, as both the first and this cycle show."""
        for listed in self.condition.routines:
            if listed.is_learned and has_same_path(listed.first, fit):
                return np.minimum(sure_steps(listed.first, new.first), sure_steps(listed.first, fit))
        return np.zeros(self._joints)

    def _with_first(self, first: _Listed, routines: tuple[_Listed, ...]) -> tuple[_Listed, ...]:
        ordered = [first, *(each for each in routines if each.number != first.number)]
        dropped = [each.number for each in ordered if each.is_learned == first.is_learned][MOST_ROUTINES:]
        for number in dropped:
            self._state.put(f"{self._key}/{number}", None)
        return tuple(each for each in ordered if each.number not in dropped)


def _common_fall(routine: Routine, cycle: Cycle) -> float:
    """The share by which the middle joint's friction lies under the lowest that the routine has shown."""
    falls = 1 - cycle.fit.friction / np.fmin.reduce(routine.healthy, axis=1)
    falls = falls[~np.isnan(falls)]
    return float(np.median(falls)) if len(falls) >= FEWEST_WITNESSES else 0.0
