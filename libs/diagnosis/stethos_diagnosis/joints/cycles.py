"""Finds a program's cycles: a cycle ends when the arm passes an earlier pose again, in the same direction.

The path alone decides, so a wait, a stop or another speed override changes nothing.
"""

import numpy as np

# Three seconds of motion. Shorter cycles are taken several at a time.
FEWEST_FRAMES = 30
# Three minutes of motion. What is older is forgotten.
MOST_FRAMES = 1800
# How far beside its earlier path the arm may pass: this many radians, and this share of a frame's step.
BESIDE_RAD, BESIDE_STEPS = 0.01, 0.15
# The cosine of the widest angle between two passes.
SAME_DIRECTION = 0.95
# No joint turns this far in one frame, so such a step spans a gap in the log.
LONGEST_STEP_RAD = 1.5


def first_cycle(poses: np.ndarray, new_from: int) -> slice | None:
    """The first cycle that one of the poses from `new_from` on closes. `poses` is (frames, joints)."""
    new_from = max(new_from, FEWEST_FRAMES + 1)
    if new_from >= len(poses):
        return None
    poses = poses - poses[-1]
    steps = np.diff(poses, axis=0)
    lengths = np.maximum(np.linalg.norm(steps, axis=1), 1e-9)
    directions = steps / lengths[:, None]
    # Rows are the new poses, and columns the earlier steps.
    new, earlier = poses[new_from:], poses[:-1]
    along = new @ directions.T - (earlier * directions).sum(axis=1)
    squares = (new**2).sum(axis=1)[:, None] - 2 * new @ earlier.T + (earlier**2).sum(axis=1)
    passes = (
        (along >= 0)
        & (along <= lengths)
        & (lengths < LONGEST_STEP_RAD)
        & (squares - along**2 <= (BESIDE_RAD + BESIDE_STEPS * lengths) ** 2)
        & (directions[new_from - 1 :] @ directions.T >= SAME_DIRECTION)
        & (np.arange(new_from, len(poses))[:, None] - np.arange(len(steps)) >= FEWEST_FRAMES)
    )
    if not passes.any():
        return None
    row = int(passes.any(axis=1).argmax())
    return slice(int(np.flatnonzero(passes[row])[-1]) + 1, new_from + row + 1)
