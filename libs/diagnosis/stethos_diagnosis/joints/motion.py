"""Follows a controller's rows, and gives each cycle as it ends. Nothing depends on where a message ends."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.clock import SECOND_US
from stethos_diagnosis.joints import ripple
from stethos_diagnosis.joints.cycles import MOST_FRAMES, first_cycle
from stethos_diagnosis.joints.frames import (
    ACCELERATION,
    FRAME_US,
    POSITION,
    SPEED,
    TEMPERATURE,
    frames_of,
    is_moving,
)
from stethos_diagnosis.joints.friction import CycleFit, fit_cycle

# Rows are taken a block at a time. Tags that are sent apart may lag each other by the second figure.
BLOCK_US, PATIENCE_US = 2 * SECOND_US, 5 * SECOND_US
# A row that is further behind means that the clock was set back.
BEHIND_US = 10 * SECOND_US
# Bounds the rows that wait: over this many, every other one is enough.
MOST_WAITING = 5000
# Most joints of an arm stay within a turn, and under 2 turns a second. Larger numbers are degrees.
LARGEST_RAD, FASTEST_RAD_S = 7.0, 13.0
# Slower logs fold a reducer's ripple over, or filter it out.
FEWEST_RIPPLE_ROWS = 40 * BLOCK_US // SECOND_US


class WaitingRows(Struct, frozen=True, array_like=True):
    times_us: np.ndarray
    rows: np.ndarray
    """float32, shape (rows, 4, joints), as they were sent."""
    from_us: int
    """The start of the open block. The rows before it serve its first frame."""


class ArmPath(Struct, frozen=True, array_like=True):
    """The motion that is not yet part of a cycle."""

    frames: np.ndarray
    ripple_sums: np.ndarray
    moved_us: int | None = None
    """When the arm last moved."""
    cycle_us: int | None = None
    """When the last cycle ended."""
    uncycled: int = 0
    """The frames of motion since then."""
    rested_us: int = 0
    """The time at rest, or with no rows, since then."""
    is_degrees: bool = False
    """Of the channels that state no unit."""


class Cycle(NamedTuple):
    fit: CycleFit
    ripple: np.ndarray
    duration_s: float | None
    rested_s: float

    @property
    def moving_s(self) -> float:
        return self.fit.frames * FRAME_US / SECOND_US


def no_path(joints: int) -> ArmPath:
    return ArmPath(np.empty((0, 5, joints), np.float32), ripple.no_sums(joints))


def with_rows(
    waiting: WaitingRows | None, times_us: np.ndarray, rows: np.ndarray
) -> tuple[WaitingRows, list[WaitingRows]]:
    """What still waits, and the blocks that these rows have completed."""
    if waiting is None or times_us[0] < waiting.from_us - BEHIND_US:
        waiting = WaitingRows(times_us[:0], rows[:0], int(times_us[0]) // BLOCK_US * BLOCK_US)
    times_us, rows = np.concatenate((waiting.times_us, times_us)), np.concatenate((waiting.rows, rows))
    if (np.diff(times_us) <= 0).any():
        order = np.argsort(times_us, kind="stable")
        times_us, firsts = np.unique(times_us[order], return_index=True)
        rows = np.fmax.reduceat(rows[order], firsts)
    from_us, blocks = waiting.from_us, []
    while _have_passed(times_us, rows, from_us + BLOCK_US + 2 * FRAME_US):
        until_us = from_us + BLOCK_US
        first, kept, beyond, last = np.searchsorted(
            times_us, (from_us - 2 * FRAME_US, until_us - 2 * FRAME_US, until_us, until_us + 2 * FRAME_US)
        )
        if last > first:
            blocks.append(WaitingRows(times_us[first:last], rows[first:last], from_us))
        from_us = int(times_us[beyond]) // BLOCK_US * BLOCK_US
        times_us, rows = times_us[kept:], rows[kept:]
    stride = len(times_us) // MOST_WAITING + 1
    return WaitingRows(times_us[::stride], rows[::stride], from_us), blocks


def _have_passed(times_us: np.ndarray, rows: np.ndarray, until_us: int) -> bool:
    """Whether every position, speed and effort has come up to this time, or has been waited for."""
    if not until_us <= times_us[-1] < until_us + PATIENCE_US:
        return bool(times_us[-1] >= until_us)
    is_read = ~np.isnan(rows[:, :TEMPERATURE])
    return bool((is_read[np.searchsorted(times_us, until_us) :].any(axis=0) == is_read.any(axis=0)).all())


def follow(path: ArmPath, block: WaitingRows, scales: np.ndarray) -> tuple[ArmPath, Cycle | None]:
    """`scales` has the shape (2, joints): radians for each unit of position and speed, NaN if not stated."""
    if not path.is_degrees and _looks_like_degrees(block.rows, scales):
        path = replace(no_path(scales.shape[1]), is_degrees=True)
    rows = block.rows.copy()
    rows[:, [POSITION, SPEED]] *= np.nan_to_num(scales, nan=np.pi / 180 if path.is_degrees else 1)
    times_us, frames = frames_of(block.times_us, rows)
    is_own = (times_us >= block.from_us) & (times_us < block.from_us + BLOCK_US)
    moving = is_own & is_moving(frames)
    if not moving.any():
        return path, None
    times_us, frames = times_us[moving], _completed(frames[moving], times_us[moving], path)
    own_rows = rows[slice(*np.searchsorted(block.times_us, (block.from_us, block.from_us + BLOCK_US)))]
    has_ripple = len(own_rows) >= FEWEST_RIPPLE_ROWS
    since_us = int(times_us[-1]) - (path.moved_us if path.moved_us is not None else int(times_us[0]))
    path = replace(
        path,
        frames=np.concatenate((path.frames[-MOST_FRAMES:], frames), dtype=np.float32),
        ripple_sums=path.ripple_sums + ripple.sums_by_angle(own_rows) if has_ripple else path.ripple_sums,
        moved_us=int(times_us[-1]),
        uncycled=path.uncycled + len(frames),
        rested_us=path.rested_us + max(since_us - len(frames) * FRAME_US, 0),
    )
    span = first_cycle(path.frames[:, POSITION].astype(float), len(path.frames) - len(frames))
    if span is None:
        return path, None
    ended_us = int(times_us[span.stop - 1 - len(path.frames)])
    duration_s = None if path.cycle_us is None else (ended_us - path.cycle_us) / SECOND_US
    cycle = Cycle(
        fit_cycle(path.frames[span]), ripple.spectra(path.ripple_sums), duration_s, path.rested_us / SECOND_US
    )
    # What led up to the cycle stays: this may be a loop inside a longer program, which closes later.
    rest = np.concatenate((path.frames[: span.start], path.frames[span.stop - 1 :]))
    fresh = replace(no_path(scales.shape[1]), frames=rest, moved_us=path.moved_us, cycle_us=ended_us)
    return replace(fresh, is_degrees=path.is_degrees), cycle


def _looks_like_degrees(rows: np.ndarray, scales: np.ndarray) -> bool:
    largest = np.fmax.reduce(np.abs(rows[:, [POSITION, SPEED]]), axis=0)
    is_guessed = np.isnan(scales) & ~np.isnan(largest)
    is_large = is_guessed & (largest > np.array([[LARGEST_RAD], [FASTEST_RAD_S]]))
    # One joint may turn without end, and one reading may be a glitch.
    return bool(is_large.any(axis=0).sum() > is_guessed.any(axis=0).sum() / 3)


def _completed(frames: np.ndarray, times_us: np.ndarray, path: ArmPath) -> np.ndarray:
    """A position that is not sent follows from the speed. A joint that sends neither is taken to stand."""
    frames[:, [SPEED, ACCELERATION]] = np.nan_to_num(frames[:, [SPEED, ACCELERATION]])
    if not np.isnan(frames[:, POSITION]).any():
        return frames
    pose = path.frames[-1, POSITION] if len(path.frames) else np.zeros(frames.shape[2])
    speeds = path.frames[-1, SPEED] if len(path.frames) else np.zeros(frames.shape[2])
    steps_s = np.diff(times_us, prepend=path.moved_us or times_us[0]) / SECOND_US
    # After a rest, the motion began about a frame ago.
    steps_s[steps_s > 2.5 * FRAME_US / SECOND_US] = FRAME_US / SECOND_US
    for frame, step_s in zip(frames, steps_s, strict=True):
        reckoned = pose + (speeds + frame[SPEED]) / 2 * step_s
        pose = frame[POSITION] = np.where(np.isnan(frame[POSITION]), reckoned, frame[POSITION])
        speeds = frame[SPEED]
    return frames
