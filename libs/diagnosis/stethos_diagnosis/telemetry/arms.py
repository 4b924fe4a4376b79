"""One message's view of a robot's joints: takes its rows in step with the ticks, and gives the checks."""

import functools
import math
import re
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.clock import HOUR_US, SECOND_US
from stethos_common.joint_channels import JointChannels, is_robot, joints_of, radians_per_unit
from stethos_common.profiles import Channel
from stethos_common.stages import AssetState
from stethos_common.windows import Telemetry
from stethos_diagnosis.joints import checks
from stethos_diagnosis.joints.cycles import MOST_FRAMES
from stethos_diagnosis.joints.frames import FRAME_US, TEMPERATURE
from stethos_diagnosis.joints.history import ArmCondition, CycleHistory
from stethos_diagnosis.joints.motion import BEHIND_US, ArmPath, WaitingRows, follow, no_path, with_rows
from stethos_diagnosis.telemetry.impossible import is_impossible
from stethos_diagnosis.telemetry.roles import ChannelRole, role_of, words_of
from stethos_diagnosis.telemetry.spellings import temperature_scale
from stethos_diagnosis.telemetry.ticks import Tick

# A log is fast once this many frames of the last so many hold a position or speed: 10 Hz, with jitter.
FAST_FRAMES, FAST_AMONG = 6, 7
# It is slow again after this long with no such stretch, while rows keep coming.
SLOW_AFTER_US = 60 * SECOND_US
# A pause this long is a stop.
RESTING_US = 15 * SECOND_US
# A joint's other values and the tool's pose and force follow the program, so a range cannot judge them.
_FOLLOWS_PROGRAM = re.compile(
    r"\b(\d{1,2}|tcp|tool|ee|force|wrench|pose|momentum|scaling|override|robot current)\b"
)
_RANGED = (ChannelRole.TEMPERATURE, ChannelRole.VIBRATION)


class _ArmIntake(Struct, frozen=True, array_like=True):
    epoch: tuple[int, int]
    terms: tuple[str, ...]
    """The channels and units that all else rests on. Others start it again."""
    last_us: int | None = None
    first_us: int = 0
    """Of the rows that have come without a long gap."""
    fast_us: int | None = None
    """When the rows last came fast."""


class _Wiring(NamedTuple):
    places: np.ndarray
    """Shape (4, joints). The index after the last channel stands for one that is not sent."""
    scales: np.ndarray
    terms: tuple[str, ...]
    is_plain: np.ndarray
    """By channel, whether it is left to the ranges."""


@functools.lru_cache(maxsize=1024)
def _wiring(joints: tuple[JointChannels, ...], channels: tuple[Channel, ...]) -> _Wiring:
    places = np.array(
        [[len(channels) if each is None else each for each in joint[1:5]] for joint in joints]
    ).T
    units = [*(channel.unit for channel in channels), ""]
    scales = [[radians_per_unit(units[place], of_speed=bool(row)) for place in places[row]] for row in (0, 1)]
    terms = tuple(f"{channels[at].name} {units[at]}" for at in places.T.ravel() if at < len(channels))
    own = {place for joint in joints for place in joint.places}
    is_plain = [
        role_of(channel) in _RANGED or not (place in own or _FOLLOWS_PROGRAM.search(words_of(channel.name)))
        for place, channel in enumerate(channels)
    ]
    return _Wiring(places, np.array(scales, float), terms, np.array(is_plain))


class Arm:
    """Late rows make cycles of their own, which are held against a copy of the baselines."""

    def __init__(
        self, state: AssetState, message: Telemetry, epoch: tuple[int, int], joints: tuple[JointChannels, ...]
    ) -> None:
        self._state, self._message, self._joints = state, message, joints
        self._wiring = _wiring(joints, message.channels)
        self._key, self._lane, self._taken = f"arm/{message.sensor}", "live", 0
        self._fresh = _ArmIntake(epoch, self._wiring.terms)
        stored = state.get(f"{self._key}/live/intake", _ArmIntake)
        if stored is None or stored.epoch < epoch or stored.terms != self._wiring.terms:
            self._forget(f"{self._key}/")
            state.put(f"{self._key}/live/intake", self._fresh)
        self._rows = self._joint_rows()
        self._judged: tuple[ArmCondition | None, bool, checks.ArmJudgement] | None = None

    @classmethod
    def of(cls, state: AssetState, message: Telemetry, epoch: tuple[int, int]) -> "Arm | None":
        """For an aligned message. None unless a joint's position or speed is among its channels."""
        joints = joints_of(message.channels, on_robot=is_robot(message.profile.kind))
        return cls(state, message, epoch, joints) if any(each.has_motion for each in joints) else None

    @property
    def is_fast(self) -> bool:
        intake = self._intake
        return intake.fast_us is not None and (intake.last_us or 0) - intake.fast_us < SLOW_AFTER_US

    def follow(self, tick: Tick) -> bool:
        """Takes the rows up to the tick's. Gives whether they come fast enough to be judged here."""
        self._lane = self._lane_of(tick.time_us) if tick.late else "live"
        self._take(tick.row + 1)
        waiting = self._state.get(self._at("waiting"), WaitingRows)
        if waiting and _is_dense(waiting, tick.time_us):
            self._state.put(self._at("intake"), replace(self._intake, fast_us=tick.time_us))
        return self.is_fast

    def follow_rest(self) -> None:
        """Takes the rows after the last tick."""
        if not self._taken:
            self._lane = self._lane_of(self._message.start_us)
        self._take(len(self._rows))

    @property
    def awaits_cycle(self) -> bool:
        return self._history(self._lane).condition.awaits_cycle

    def is_at_rest(self, tick: Tick) -> bool:
        moved_us, first_us = self._path.moved_us, self._intake.first_us
        return tick.time_us - max(first_us, moved_us or first_us) > RESTING_US

    def plain_values(self, values: np.ndarray) -> np.ndarray:
        return np.where(self._wiring.is_plain, values, math.nan)

    def judgement(self) -> checks.ArmJudgement:
        """That of the last whole cycle."""
        condition, is_lost = self._history(self._lane).condition, self._path.uncycled > MOST_FRAMES
        if self._judged is None or self._judged[0] is not condition or self._judged[1] != is_lost:
            reasons = (
                (is_lost, checks.NO_CYCLES),
                (condition.awaits_cycle, checks.FIRST_CYCLE),
                (condition.is_learning, checks.LEARNING),
            )
            waits_for = next((reason for applies, reason in reasons if applies), None)
            judged = checks.judge(self._joints, self._message.channels, condition, waits_for=waits_for)
            self._judged = condition, is_lost, judged
        return self._judged[2]

    def finish_references(self) -> bool:
        """Makes baselines of all cycles so far. False if there were none."""
        self._state.put(self._at("waiting"), None)
        self._state.put(
            self._at("path"), replace(no_path(len(self._joints)), is_degrees=self._path.is_degrees)
        )
        history = self._history("live")
        has_baselines = history.keep_baselines()
        history.mark_as_given()
        return has_baselines

    def _lane_of(self, time_us: int) -> str:
        """A row that shares its time with another, or is a moment behind, is no backlog."""
        live = self._state.get(f"{self._key}/live/intake", _ArmIntake) or self._fresh
        return "late" if live.last_us is not None and time_us < live.last_us - BEHIND_US else "live"

    def _at(self, name: str) -> str:
        return f"{self._key}/{self._lane}/{name}"

    @property
    def _intake(self) -> _ArmIntake:
        return self._state.get(self._at("intake"), _ArmIntake) or self._fresh

    @property
    def _path(self) -> ArmPath:
        return self._state.get(self._at("path"), ArmPath) or no_path(len(self._joints))

    def _history(self, lane: str) -> CycleHistory:
        return CycleHistory(self._state, f"{self._key}/{lane}/cycles", len(self._joints))

    def _forget(self, prefix: str) -> None:
        for key in self._state.keys(prefix):
            self._state.put(key, None)

    def _joint_rows(self) -> np.ndarray:
        """Shape (rows, 4, joints), with temperatures in °C."""
        channels, values, places = self._message.channels, self._message.values, self._wiring.places
        values = np.where(is_impossible(values, channels), math.nan, values)
        for place in places[TEMPERATURE][places[TEMPERATURE] < len(channels)]:
            if scale := temperature_scale(channels[place].unit):
                zero = scale.from_celsius(0)
                values[place] = (values[place] - zero) / (scale.from_celsius(1) - zero)
        return np.vstack((values, np.full(values.shape[1], math.nan))).astype(np.float32).T[:, places]

    def _take(self, until: int) -> None:
        times_us, rows = self._message.times_us[self._taken : until], self._rows[self._taken : until]
        self._taken = max(self._taken, until)
        if not len(rows):
            return
        self._note(int(times_us[0]), int(times_us[-1]))
        waiting, blocks = with_rows(self._state.get(self._at("waiting"), WaitingRows), times_us, rows)
        self._state.put(self._at("waiting"), waiting)
        history, live = self._history(self._lane), self._history("live")
        for block in blocks if self._intake.fast_us is not None else ():
            path, cycle = follow(self._path, block, self._wiring.scales)
            self._state.put(self._at("path"), path)
            if cycle:
                history.add(cycle)
                # Loaded history may give the first baseline.
                if self._lane == "late" and history.has_learned and not live.has_learned:
                    live.copy_from(history)

    def _note(self, start_us: int, end_us: int) -> None:
        intake = self._intake
        gap_us = math.inf if intake.last_us is None else start_us - intake.last_us
        if self._lane == "late" and not -BEHIND_US < gap_us < HOUR_US:
            self._forget(self._at(""))
            self._history("late").copy_from(self._history("live"))
            self._history("late").keep_baselines()
            intake = self._fresh
        if gap_us < -BEHIND_US:
            path = replace(no_path(len(self._joints)), is_degrees=self._path.is_degrees)
            self._state.put(self._at("path"), path)
        if not -BEHIND_US <= gap_us < RESTING_US:
            # Rows that resume after a stop are taken to come as fast as before, until they show otherwise.
            was_fast = intake.fast_us is not None and intake.fast_us >= intake.first_us + SECOND_US // 4
            intake = replace(intake, first_us=start_us, fast_us=start_us if was_fast else None)
        self._state.put(self._at("intake"), replace(intake, last_us=end_us))


def _is_dense(waiting: WaitingRows, now_us: int) -> bool:
    recent = slice(*np.searchsorted(waiting.times_us, (now_us - FAST_AMONG * FRAME_US, now_us + 1)))
    has_motion = ~np.isnan(waiting.rows[recent, :2]).all(axis=(1, 2))
    return len(np.unique(waiting.times_us[recent][has_motion] // FRAME_US)) >= FAST_FRAMES
