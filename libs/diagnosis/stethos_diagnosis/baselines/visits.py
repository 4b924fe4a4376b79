"""Readings that come seldom, as on a route: what counts as one, and the time to a limit from a handful."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stethos_common.assessments import TimeToLimit
from stethos_common.clock import HOUR_US, SECOND_US

# With readings this far apart, waiting for more costs days. One is then enough, and is given this confidence.
SPARSE_US, SURE = 6 * HOUR_US, 0.85
# So many make a baseline. Their median outlasts two odd ones.
FIRST_VISITS = 5
# So many show how often a point is read.
ROUNDS_OF_A_RHYTHM = 3
# A trend is fitted to this many of the last readings.
FEWEST_TRENDED, MOST_TRENDED = 4, 8
# A hand-held reading repeats to about this share, however well a few happen to line up.
LEAST_SCATTER = 0.08
# A trend counts when its slope is this many standard errors, and the level has risen by this factor.
LEAST_SLOPE_ERRORS, LEAST_GROWTH = 4.0, 1.5
# One step up is a change, not a trend: no more of the rise may come between two readings.
STEP_SHARE = 0.7
# Standard errors to either side for 80%.
INTERVAL_ERRORS = 1.28
# Damage feeds on itself, so it may take only this share of the time that its fastest fit says.
SOONEST_SHARE = 0.7


class Visit(NamedTuple):
    time_us: int
    value: float


def between_rounds_s(times_us: Sequence[int]) -> float:
    """The shorter of the last two pauses, since one may be an outage. 0 until there are two."""
    if len(times_us) < ROUNDS_OF_A_RHYTHM:
        return 0.0
    return float(np.diff(times_us[-ROUNDS_OF_A_RHYTHM:]).min()) / SECOND_US


def time_to_limit(visits: Sequence[Visit], limit: float, indicator: str) -> TimeToLimit | None:
    """From the last visit. The level grows by a steady share, or at the slowest by a steady step."""
    visits = [each for each in visits if each.value > 0][-MOST_TRENDED:]
    fits = [fit for count in range(FEWEST_TRENDED, len(visits) + 1) if (fit := _fitted(visits[-count:]))]
    if not fits or visits[-1].value >= limit:
        return None
    fit = max(fits, key=lambda each: each.slope / each.slope_error)
    # A fit that runs ahead of the readings would say that the limit has been passed.
    gap = max(math.log(limit) - fit.level, math.log(limit / visits[-1].value) / 2)
    gap_room, slope_room = INTERVAL_ERRORS * fit.level_error, INTERVAL_ERRORS * fit.slope_error
    hours = (
        gap / fit.slope,
        SOONEST_SHARE * max(gap - gap_room, gap / 4) / (fit.slope + slope_room),
        math.expm1(min(gap + gap_room, 10)) / (fit.slope - slope_room),
    )
    likely, soonest, latest = (float(f"{each:.3g}") for each in hours)
    return TimeToLimit(hours=likely, low_hours=soonest, high_hours=latest, indicator=indicator)


class _Growth(NamedTuple):
    """A straight line through the logarithms: its slope per hour, and its level at the last visit."""

    slope: float
    slope_error: float
    level: float
    level_error: float


def _fitted(visits: Sequence[Visit]) -> _Growth | None:
    hours = np.array([each.time_us - visits[-1].time_us for each in visits]) / HOUR_US
    logs = np.log([each.value for each in visits])
    rise = logs[-1] - logs[0]
    if rise < math.log(LEAST_GROWTH) or np.diff(logs).max() > STEP_SHARE * rise or not hours[0]:
        return None
    apart = hours - hours.mean()
    slope = float(apart @ logs / (apart @ apart))
    misses = logs - logs.mean() - slope * apart
    scatter = max(math.sqrt(misses @ misses / (len(logs) - 2)), LEAST_SCATTER)
    slope_error = scatter / math.sqrt(apart @ apart)
    if slope < LEAST_SLOPE_ERRORS * slope_error:
        return None
    level_error = math.hypot(scatter / math.sqrt(len(logs)), slope_error * apart[-1])
    return _Growth(slope, slope_error, float(logs.mean() + slope * apart[-1]), level_error)
