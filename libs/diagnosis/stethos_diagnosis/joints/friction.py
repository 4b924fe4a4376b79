"""Each joint's friction in one cycle: the part of its effort that turns round with its speed.

Gravity and inertia are fitted afresh in every cycle, so the arm's masses and its payload need not be known.
"""

import numpy as np
from msgspec import Struct

from stethos_diagnosis.joints.frames import (
    ACCELERATION,
    EFFORT,
    FRAME_US,
    POSITION,
    SLOWEST_SPEED,
    SPEED,
    TEMPERATURE,
)

# Under this share of its top speed a joint creeps, and its friction is partly static.
CREEP_SHARE = 0.05
# The frames that a joint must move for, in each direction.
FEWEST_EACH_WAY = 4
# A path can make other joints' motion look like this one's friction, so their terms are held back more.
OWN_RIDGE, OTHERS_RIDGE = 0.003, 0.1
# Where a joint keeps to one speed, its friction counts as dry.
VISCOUS_RIDGE = 0.001
# A pose term that varies by less is not scaled up to the size of the others.
SMALLEST_SWING = 0.05
_FRAME_S = FRAME_US / 1e6


class CycleFit(Struct, frozen=True, array_like=True):
    """Each array has a value for each joint. Efforts are in its channel's unit, or NaN if it hardly moved."""

    travel: np.ndarray
    """Radians, there and back."""
    speed: np.ndarray
    """Its mean while it moves."""
    dry: np.ndarray
    viscous: np.ndarray
    """For each radian a second."""
    load: np.ndarray
    swing: np.ndarray
    """The mean and the standard deviation of the effort that is not friction: gravity and inertia."""
    misfit: np.ndarray
    """RMS of the effort that nothing explains."""
    temperature: np.ndarray
    frames: int

    @property
    def friction(self) -> np.ndarray:
        return self.dry + self.viscous * self.speed


def fit_cycle(frames: np.ndarray) -> CycleFit:
    """`frames` are those of one cycle in which the arm moves."""
    frames = frames.astype(float)
    poses, (terms, owners) = frames[:, POSITION], _load_terms(frames)
    travel = np.abs(poses - np.roll(poses, 1, axis=0)).sum(axis=0)
    joints = [
        _fit_joint(frames[:, :, joint], terms, np.where(owners == joint, OWN_RIDGE, OTHERS_RIDGE))
        for joint in range(frames.shape[2])
    ]
    speed, dry, viscous, load, swing, misfit = np.array(joints).T.copy()
    temperature = np.ma.masked_invalid(frames[:, TEMPERATURE]).mean(axis=0).filled(np.nan)
    return CycleFit(travel, speed, dry, viscous, load, swing, misfit, temperature, len(frames))


def _load_terms(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What gravity and inertia follow: angles, links' tilts and accelerations. Also each term's joint."""
    poses = frames[:, POSITION]
    # The first axis of nearly every arm is upright, and tilts nothing.
    tilts = np.cumsum(poses[:, 1:], axis=1)[:, 1:]
    angles = np.concatenate((poses, tilts), axis=1)
    terms = np.concatenate((np.sin(angles), np.cos(angles), frames[:, ACCELERATION]), axis=1)
    joints, no_joint = np.arange(poses.shape[1]), np.full(tilts.shape[1], -1)
    owners = np.concatenate((joints, no_joint, joints, no_joint, joints))
    return (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), SMALLEST_SWING), owners


def _fit_joint(frames: np.ndarray, terms: np.ndarray, ridges: np.ndarray) -> tuple[float, ...]:
    """Its mean speed, dry and viscous friction, load, swing and misfit."""
    paces = np.abs(frames[:, SPEED])
    # A frame in which the joint starts or turns round is partly spent at rest.
    slowest = np.maximum(np.abs(frames[:, ACCELERATION]) * _FRAME_S / 2, CREEP_SHARE * paces.max())
    used = (paces > np.maximum(slowest, SLOWEST_SPEED)) & ~np.isnan(frames[:, EFFORT])
    speeds, efforts = frames[used, SPEED], frames[used, EFFORT]
    if min((speeds > 0).sum(), (speeds < 0).sum()) < FEWEST_EACH_WAY or not np.ptp(efforts):
        return (np.nan,) * 6
    # Weighted by travel, the mean speed does not depend on which slow frames happen to count.
    weights = np.abs(speeds) / np.abs(speeds).sum()
    speed, signs = float(weights @ np.abs(speeds)), np.sign(speeds)
    design = np.column_stack((signs, speeds / speed - signs, np.ones(len(speeds)), terms[used]))
    weighted = design.T * weights
    solution = np.linalg.solve(
        weighted @ design + np.diag([0, VISCOUS_RIDGE, 0, *ridges]), weighted @ efforts
    )
    errors = efforts - design @ solution
    # Some drives count current against the direction of the joint.
    friction, viscous = solution[:2] * np.sign(solution[0])
    loads = efforts - design[:, :2] @ solution[:2]
    load = weights @ loads
    swing, misfit = np.sqrt(weights @ np.column_stack((loads - load, errors)) ** 2)
    return speed, friction - viscous, viscous / speed, load, swing, misfit
