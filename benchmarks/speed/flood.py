"""The most windows that the whole platform takes, beside the first release.

    python -m benchmarks.speed.flood [embedded] [cluster] [--windows 60] [--rounds 3]

The sensors send as fast as their windows are taken, and the clock stops when the last is stored. Before it
starts, each sends enough to learn its baseline. The releases take turns, and the median round counts.
"""

import argparse
import contextlib
import functools
import time

import uvloop

from benchmarks.speed.load import MODES, SERVERS, Load, loaded
from benchmarks.speed.side_by_side import Row, in_turns
from scripts.stack import Stack, temporary_stack
from stethos_diagnosis.baselines.bank import FIRST_WINDOWS

SENSORS = 60
TARGETS = {"embedded": 1.7, "cluster": 1.4}
# Dated in the past, so that no sender waits for its window to end.
FIRST_S = time.time() - 86_400


async def flood(load: Load, each: int) -> float:
    earlier, started = load.answers[202], time.time()
    await load.send(FIRST_S + earlier // SENSORS, lambda second: second < each)
    return (await load.all_stored() - earlier) / (time.time() - started)


def pace(mode: str, stack: Stack | None, each: int, *, is_first_release: bool) -> float:
    with loaded(mode, SENSORS, stack=stack, is_first_release=is_first_release) as load:
        uvloop.run(flood(load, FIRST_WINDOWS))
        before = load.cpu_s()
        per_second = uvloop.run(flood(load, each))
        name = "The first release" if is_first_release else "Stethos"
        print(f"  {name}: {per_second:.0f} windows/s. {load.costs(before, each * SENSORS)}", flush=True)
    return per_second


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("modes", nargs="*", default=MODES)
    parser.add_argument("--windows", type=int, default=60, help="from each sensor, in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for mode in options.modes:
        with temporary_stack(*SERVERS) if mode == "cluster" else contextlib.nullcontext() as stack:
            side = functools.partial(pace, mode, stack, options.windows)
            sides = [functools.partial(side, is_first_release=each) for each in (False, True)]
            ours, released = in_turns(sides, options.rounds)
        print(Row(f"Flood, {mode}", ours, "The first release", released, TARGETS[mode]), flush=True)


if __name__ == "__main__":
    main()
