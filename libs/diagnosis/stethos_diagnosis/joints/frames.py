"""A controller's rows as frames: each joint's means over a tenth of a second, whatever the log's rate."""

from typing import NamedTuple

import numpy as np

from stethos_common.clock import SECOND_US

FRAME_US = SECOND_US // 10
# Across a longer gap, the frames on either side say nothing of an acceleration.
LONGEST_STEP_S = 0.35
# A joint that is slower, in rad/s, may be held by static friction, or be at rest with a noisy speed.
SLOWEST_SPEED = 0.01

POSITION, SPEED, EFFORT, TEMPERATURE, ACCELERATION = range(5)
"""The second axis of rows and frames. Rows have no acceleration."""


class Frames(NamedTuple):
    times_us: np.ndarray
    values: np.ndarray
    """Shape (frames, 5, joints), in radians and seconds. NaN for what is not sent."""


def frames_of(times_us: np.ndarray, rows: np.ndarray) -> Frames:
    """From rows in time order, shape (rows, 4, joints). The outermost frames only serve the others."""
    starts = np.flatnonzero(np.diff(times_us // FRAME_US, prepend=times_us[0] // FRAME_US - 1))
    is_read = ~np.isnan(rows)
    counts = np.add.reduceat(is_read, starts, dtype=np.int64)
    sums = np.add.reduceat(np.where(is_read, rows, 0), starts, dtype=float)
    means = sums / np.where(counts, counts, np.nan)
    elapsed_s = (times_us - times_us[0]) / SECOND_US
    times_s = np.add.reduceat(elapsed_s, starts) / np.diff(starts, append=len(rows))
    steps_s = np.diff(times_s)[:, None]
    steps_s = np.where(steps_s > LONGEST_STEP_S, np.nan, steps_s)
    spans_s = steps_s[1:] + steps_s[:-1]
    positions, speeds, inner = means[:, POSITION], means[:, SPEED], means[1:-1].copy()
    slopes = np.diff(positions, axis=0) / steps_s
    accelerations = (speeds[2:] - speeds[:-2]) / spans_s
    accelerations = np.where(np.isnan(accelerations), 2 * np.diff(slopes, axis=0) / spans_s, accelerations)
    inner[:, SPEED] = np.where(
        np.isnan(speeds[1:-1]), (positions[2:] - positions[:-2]) / spans_s, speeds[1:-1]
    )
    return Frames(times_us[starts[1:-1]], np.concatenate((inner, accelerations[:, None]), axis=1))


def is_moving(frames: np.ndarray) -> np.ndarray:
    return (np.abs(frames[:, SPEED]) > SLOWEST_SPEED).any(axis=1)
