"""Ripple in a joint's effort, by how often it repeats in one turn of the joint.

A reducer's errors are tied to the angle: a strain-wave gear of ratio 100 ripples 200 times a turn, and an RV
reducer once for each turn of its motor and of its cranks. So no ratio has to be declared.
"""

import numpy as np

from stethos_diagnosis.joints.frames import EFFORT, POSITION

BINS = 1024
ORDERS = np.arange(30, 421)
"""From the lowest ratio that reducers have, to twice the highest."""
# The effort's mean over this many radians on either side is load and friction. The rest is ripple.
TREND_RAD = 0.1
# Rows under this share of the joint's top speed lie near a reversal, where friction jumps.
SLOW_SHARE = 0.2
# The speed is taken over this many rows on either side, which evens out an encoder's steps.
_SPEED_ROWS = 3
# A cycle must cover this many radians, to tell one order from the next few, and with this many rows.
SHORTEST_SWEEP_RAD, FEWEST_ROWS = 0.25, 100
_BIN_RAD = 2 * np.pi / BINS


def no_sums(joints: int) -> np.ndarray:
    return np.zeros((2, joints, BINS), np.float32)


def sums_by_angle(rows: np.ndarray) -> np.ndarray:
    """Shape (2, joints, BINS): the sum of the ripple at each angle, and the rows that it comes from."""
    sums = no_sums(rows.shape[2])
    for joint in range(rows.shape[2]):
        angles, efforts = rows[:, POSITION, joint], rows[:, EFFORT, joint]
        is_read = ~np.isnan(angles + efforts)
        angles, efforts = angles[is_read].astype(float), efforts[is_read].astype(float)
        if len(angles) <= 2 * _SPEED_ROWS or np.ptp(angles) < TREND_RAD / 4:
            continue
        steps = np.abs(angles[2 * _SPEED_ROWS :] - angles[: -2 * _SPEED_ROWS]) / (2 * _SPEED_ROWS)
        angles, efforts = angles[_SPEED_ROWS:-_SPEED_ROWS], efforts[_SPEED_ROWS:-_SPEED_ROWS]
        is_fast = steps > SLOW_SHARE * steps.max()
        angles, efforts, travel = angles[is_fast], efforts[is_fast], np.cumsum(steps[is_fast])
        # Each mean lies evenly around its row and within one sweep, so that a sloping load leaves nothing.
        sweeps, places = np.cumsum(~is_fast)[is_fast], np.arange(len(angles))
        first = np.maximum(np.searchsorted(travel, travel - TREND_RAD), np.searchsorted(sweeps, sweeps))
        last = np.minimum(
            np.searchsorted(travel, travel + TREND_RAD), np.searchsorted(sweeps, sweeps, "right")
        )
        reach = np.minimum(places - first, last - 1 - places)
        totals = np.concatenate(([0], np.cumsum(efforts)))
        ripple = efforts - (totals[places + reach + 1] - totals[places - reach]) / (2 * reach + 1)
        bins = np.rint(angles / _BIN_RAD).astype(np.int64) % BINS
        sums[:, joint] = np.bincount(bins, ripple, BINS), np.bincount(bins, minlength=BINS)
    return sums


def spectra(sums: np.ndarray) -> np.ndarray:
    """Shape (joints, orders): the amplitude at each of `ORDERS`. NaN for a joint that swept too little."""
    ripple, counts = sums
    rows = counts.sum(axis=1)
    is_swept = ((counts > 0).sum(axis=1) * _BIN_RAD >= SHORTEST_SWEEP_RAD) & (rows >= FEWEST_ROWS)
    # The bins' own width flattens the high orders.
    amplitudes = 2 * np.abs(np.fft.rfft(ripple))[:, ORDERS] / np.sinc(ORDERS / BINS)
    return (amplitudes / np.where(is_swept, rows, np.nan)[:, None]).astype(np.float32)
