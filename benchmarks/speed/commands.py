"""Times a `stethos` command, of this tree or of the first release."""

import os
import resource
import subprocess
import time
from typing import NamedTuple

from scripts.first_release import Program
from tests.processes import STETHOS

THIS_TREE = Program((STETHOS,), {})


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    """With that of its workers."""


def cost(program: Program, *arguments: object, cores: int | None = None) -> Cost:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started, cpu_s = time.perf_counter(), _children_cpu_s()
    subprocess.run(
        [*program.command, *map(str, arguments)],
        env=os.environ | program.env,
        stdout=subprocess.DEVNULL,
        check=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return Cost(time.perf_counter() - started, _children_cpu_s() - cpu_s)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
