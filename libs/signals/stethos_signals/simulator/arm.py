"""A simulated six-joint arm, as its controller logs it.

Its links are point masses with their true gravity, inertia and Coriolis forces. Friction is dry and viscous,
has a Stribeck hump, grows with the load and falls as the joint warms. Each reducer ripples with the angle.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import SECOND_US
from stethos_common.profiles import Channel, Profile
from stethos_common.units import STANDARD_GRAVITY_M_S2
from stethos_common.windows import Telemetry

JOINTS = 6
# Denavit-Hartenberg lengths and twists of a small collaborative arm, in metres and radians.
_OFFSETS = np.array([0.16, 0, 0, 0.13, 0.1, 0.1])
_LENGTHS = np.array([0, -0.43, -0.39, 0, 0, 0])
_TWISTS = np.pi / 2 * np.array([1, 0, 0, 1, -1, 0])
_MASSES_KG = np.array([4.0, 5.0, 2.5, 1.3, 1.2, 0.4])
_TOOL_M = np.array([0.02, 0.0, 0.1])
_HOME = np.array([0.0, -1.2, 1.3, -1.6, -1.5, 0.0])
# The three large joints, and the three of the wrist.
_SIZES = np.array([1, 1, 1, 0.25, 0.25, 0.25])
DRY_NM, VISCOUS_NM_S, ROTOR_KG_M2, NM_PER_A = 7.0, 6.0, 1.8, 11.0
WARMING_S, COOLING_S, AMBIENT_C = 1200.0, 2400.0, 22.0
# Dynamics are worked out at this rate, and interpolated.
_DYNAMICS_HZ = 100


class Shift(NamedTuple):
    """Cycles of one program, under one set of conditions."""

    cycles: int
    program: str = "pick"
    override: float = 1.0
    """The share of the programmed speed."""
    tool_kg: float = 1.0
    part_kg: float = 1.0
    """Carried from the first stop to the middle of the cycle."""
    stop_s: float = 0.0
    """Before the first cycle, with no rows."""
    friction: Mapping[int, float] = {}
    """By joint, from 1: the share by which its friction has risen."""
    ripple: Mapping[int, float] = {}
    """By joint: the same for its reducer's ripple."""


class SimulatedArm:
    """Remembers its time and its temperatures from one `run` to the next."""

    def __init__(
        self, seed: int = 0, *, rate_hz: float = 125.0, is_warm: bool = False, start_us: int = 0
    ) -> None:
        self._seed, self._rate_hz, self._time_us = seed, rate_hz, start_us
        self._rng = rng = np.random.default_rng(seed)
        self._dry = DRY_NM * _SIZES * rng.uniform(0.7, 1.3, JOINTS)
        self._viscous = VISCOUS_NM_S * _SIZES * rng.uniform(0.6, 1.4, JOINTS)
        self._per_degree = rng.uniform(0.015, 0.028, JOINTS)
        self._heat_c = rng.uniform(12, 22, JOINTS)
        self._warmth = np.full(JOINTS, float(is_warm))
        self._ripple_nm = self._dry * rng.uniform(0.04, 0.12, JOINTS)
        self.ripple_orders = 2 * rng.choice([80, 100, 120], JOINTS)

    def run(self, shifts: Sequence[Shift], *, asset: str = "robot") -> list[Telemetry]:
        """A message for each cycle: the position, speed, current and temperature of joints 1 to 6."""
        messages = []
        for shift in shifts:
            self._time_us += round(shift.stop_s * SECOND_US)
            self._warmth *= np.exp(-shift.stop_s / COOLING_S)
            messages += [self._cycle(shift, asset) for _ in range(shift.cycles)]
        return messages

    def _cycle(self, shift: Shift, asset: str) -> Telemetry:
        rng = self._rng
        program = _Program(self._seed, shift, rng)
        times_s = np.arange(round(program.duration_s * self._rate_hz)) / self._rate_hz
        positions, speeds = program.motion(times_s)
        loads = program.loads_nm(times_s)
        torques = loads + self._friction_nm(speeds, loads, shift)
        ripple_nm = self._ripple_nm * _gains(shift.ripple) * (1 + 0.02 * np.abs(loads) / self._dry)
        torques += ripple_nm * np.sin(self.ripple_orders * positions) * np.tanh(np.abs(speeds) / 0.02)
        noise = rng.standard_normal((2, *positions.shape))
        # Magnets weaken as they warm.
        currents = (torques + 0.08 * self._dry * noise[0]) / (NM_PER_A * _SIZES) * (1 + 0.02 * self._warmth)
        temperatures = np.round(4 * (AMBIENT_C + self._heat_c * self._warmth)) / 4
        columns = {
            ("position", "rad"): positions.round(5),
            ("speed", "rad/s"): speeds + 0.002 * noise[1],
            ("current", "A"): currents.round(3),
            ("temperature", "°C"): np.broadcast_to(temperatures, positions.shape),
        }
        # The logger stamps a row when it arrives.
        stamps_s = times_s + rng.uniform(0, 0.6, len(times_s)) * min(1 / self._rate_hz, 0.008)
        times_us = self._time_us + np.rint(stamps_s * SECOND_US).astype(np.int64)
        self._time_us += round(len(times_s) / self._rate_hz * SECOND_US)
        self._warmth += (shift.override**0.5 - self._warmth) * -np.expm1(-program.duration_s / WARMING_S)
        return Telemetry(
            asset=asset,
            sensor=TELEMETRY_SENSOR,
            times_us=times_us,
            channels=tuple(
                Channel(f"{name}_j{joint}", unit) for name, unit in columns for joint in range(1, JOINTS + 1)
            ),
            values=np.concatenate([each.T for each in columns.values()]),
            profile=Profile(kind="robot"),
            received_us=int(times_us[-1]),
        )

    def _friction_nm(self, speeds: np.ndarray, loads: np.ndarray, shift: Shift) -> np.ndarray:
        thinning = np.exp(-self._per_degree * self._heat_c * self._warmth)
        dry = self._dry * thinning**0.2 * (1 + 0.3 * np.exp(-np.abs(speeds) / 0.05)) + 0.06 * np.abs(loads)
        viscous = self._viscous * thinning * np.abs(speeds) ** 0.8
        wander = 1 + 0.01 * self._rng.standard_normal(JOINTS)
        return (dry + viscous) * np.tanh(speeds / 0.003) * wander * _gains(shift.friction)


def _gains(rises: Mapping[int, float]) -> np.ndarray:
    return 1 + np.array([rises.get(joint, 0.0) for joint in range(1, JOINTS + 1)])


class _Program:
    """One cycle: from home through a few poses and back, with a wait at each that is never the same."""

    def __init__(self, seed: int, shift: Shift, rng: np.random.Generator) -> None:
        taught = np.random.default_rng([seed, *shift.program.encode()])
        stops = int(taught.integers(3, 6))
        self._poses = _HOME + np.vstack(
            ([0] * JOINTS, taught.uniform(-0.7, 0.7, (stops, JOINTS)), [0] * JOINTS)
        )
        reaches = np.abs(np.diff(self._poses, axis=0)).max(axis=1)
        self._moves_s = (0.5 + reaches * taught.uniform(0.6, 1.2, stops + 1)) / shift.override
        waits_s = rng.uniform(0.05, 0.4, stops + 1) + rng.exponential(5, stops + 1) * (rng.random() < 0.05)
        ends_s = np.cumsum(self._moves_s + waits_s)
        self._starts_s, self.duration_s = np.concatenate(([0], ends_s[:-1])), float(ends_s[-1])
        self._shift = shift

    def motion(self, times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions and speeds, shape (times, joints). Each move has the least jerk."""
        move = np.searchsorted(self._starts_s, times_s, "right") - 1
        done = np.minimum((times_s - self._starts_s[move]) / self._moves_s[move], 1)[:, None]
        reach = np.diff(self._poses, axis=0)[move]
        positions = self._poses[move] + reach * done**3 * (10 - 15 * done + 6 * done**2)
        return positions, reach * 30 * (done * (1 - done)) ** 2 / self._moves_s[move, None]

    def loads_nm(self, times_s: np.ndarray) -> np.ndarray:
        """The torque that moves and holds the masses."""
        grid_s = np.arange(0, self.duration_s + 1 / _DYNAMICS_HZ, 1 / _DYNAMICS_HZ)
        positions, speeds = self.motion(grid_s)
        origins, axes, tool = _kinematics(positions)
        carries = (grid_s >= self._starts_s[1]) & (grid_s < self._starts_s[len(self._starts_s) // 2 + 1])
        points = np.concatenate((origins[:, 1:], tool[:, None]), axis=1)
        masses = np.column_stack(
            (np.tile(_MASSES_KG, (len(grid_s), 1)), self._shift.tool_kg + self._shift.part_kg * carries)
        )
        accelerations = np.gradient(np.gradient(points, grid_s, axis=0), grid_s, axis=0)
        forces = masses[..., None] * (accelerations + np.array([0, 0, STANDARD_GRAVITY_M_S2]))
        torques = ROTOR_KG_M2 * _SIZES**1.5 * np.gradient(speeds, grid_s, axis=0)
        for joint in range(JOINTS):
            moment = np.cross(points[:, joint:] - origins[:, [joint]], forces[:, joint:]).sum(axis=1)
            torques[:, joint] += (moment * axes[:, joint]).sum(axis=1)
        return np.column_stack([np.interp(times_s, grid_s, each) for each in torques.T])


def _kinematics(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The origin of the base and of each link, each joint's axis, and the tool's centre of mass."""
    x, y, z = (np.tile(axis, (len(positions), 1)) for axis in np.eye(3))
    origins, axes = [np.zeros_like(x)], []
    for angles, offset, length, twist in zip(positions.T, _OFFSETS, _LENGTHS, _TWISTS, strict=True):
        axes.append(z)
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        x, y = cos * x + sin * y, cos * y - sin * x
        origins.append(origins[-1] + offset * z + length * x)
        y, z = np.cos(twist) * y + np.sin(twist) * z, np.cos(twist) * z - np.sin(twist) * y
    tool = origins[-1] + _TOOL_M[0] * x + _TOOL_M[1] * y + _TOOL_M[2] * z
    return np.stack(origins, axis=1), np.stack(axes, axis=1), tool
