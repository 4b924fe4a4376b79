"""The work that a process repeats on a timer, taken from its `Parts`, so that a test can call it."""

import inspect
from collections.abc import Callable
from typing import NamedTuple
from unittest import mock

from stethos_recorder import upkeep
from stethos_runtime.jobs import every

# Long enough for a job that must see a thing several times before it acts, as with silence.
SETTLING_S = 15
_REPEATING = every(1, "", print).run.__code__


class Periodic(NamedTuple):
    seconds: float
    work: Callable[[], object]


def periodic(job):
    """What `every` was given to make this job. None for any other job."""
    if getattr(job.run, "__code__", None) is not _REPEATING:
        return None
    given = inspect.getclosurevars(job.run).nonlocals
    return Periodic(given["seconds"], given["work"])


def run_in_turn(jobs, span_s):
    """Calls each job once, and again as often as it would be due within `span_s`. It does not wait."""
    turns = [(n * job.seconds, job) for job in jobs for n in range(int(span_s / job.seconds) + 1)]
    # So that what a chore gets done does not depend on how busy the machine is.
    with mock.patch.object(upkeep, "TURN_S", upkeep.HURRIED_TURN_S):
        for _, job in sorted(turns, key=lambda turn: turn[0]):
            job.work()
