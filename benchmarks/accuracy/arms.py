"""Robot controllers' logs with no cycle column: a real Franka joint, and simulated six-joint arms.

The method was developed on the simulator's seeds under 100, so these start at 1000.
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from benchmarks.accuracy.rows import Row
from benchmarks.accuracy.stream import Stream
from stethos_common.clock import SECOND_US
from stethos_common.windows import Telemetry
from stethos_files import inputs
from stethos_signals.simulator import Shift, SimulatedArm

LINE = 14
RISE, WITHIN_CYCLES = 0.15, 30
FIRST_SEED = 1000
RATES_HZ = (125, 250, 500, 1000)
# Each arm leaves out one kind of channel, or none.
LEFT_OUT = ("none", "temperature", "speed", "temperature", "position")
# From a cold start: a heavier part and tool, an override, another program, lunch, and a night.
SOUND_DAY = (
    Shift(25),
    Shift(8, part_kg=3),
    Shift(8, tool_kg=3),
    Shift(8, override=0.6),
    Shift(12, "weld"),
    Shift(8, stop_s=3600),
    Shift(10, stop_s=50_000),
)
# The joint's own period in each recording, and the time by which its start has died away.
FRANKA_PERIODS_S, FRANKA_SETTLED_S = {"slow": 25.0, "middle": 12.5, "high": 6.25}, 7.0
# The simple method holds the RMS effort of each cycle against that of the first so many, at half the rise.
_SIMPLE_CYCLES = 10


class Outcome(NamedTuple):
    is_quiet: bool
    delay_cycles: int | None
    """Until that joint, and no other, was in alarm."""
    lasts: bool
    simple_is_quiet: bool
    simple_names: bool


def worn_day(joint: int) -> list[Shift]:
    shifts = [Shift(WITHIN_CYCLES), Shift(6, "deburr"), Shift(6, tool_kg=2), Shift(6, stop_s=50_000)]
    return [each._replace(friction={joint: RISE}) for each in shifts]


def simulated(seed: int) -> Outcome:
    arm = SimulatedArm(seed, rate_hz=RATES_HZ[seed % len(RATES_HZ)])
    joint, left_out = seed % 6 + 1, LEFT_OUT[seed % len(LEFT_OUT)]
    sound, worn = ([without(each, left_out) for each in arm.run(day)] for day in (SOUND_DAY, worn_day(joint)))
    return _outcome(sound, worn, f"joint {joint}")


def without(message: Telemetry, quantity: str) -> Telemetry:
    kept = [place for place, each in enumerate(message.channels) if not each.name.startswith(quantity)]
    return replace(message, channels=tuple(message.channels[at] for at in kept), values=message.values[kept])


def franka(path: Path) -> Outcome:
    """The recording as it is, then its whole cycles again and again: first sound, then with more friction."""
    messages = list(inputs.read(path))
    times_us = np.concatenate([each.times_us for each in messages])
    values = np.concatenate([each.values for each in messages], axis=1)
    period_us, settled_us = (
        round(each * SECOND_US) for each in (FRANKA_PERIODS_S[path.stem], FRANKA_SETTLED_S)
    )
    whole = (times_us[-1] - settled_us) // period_us
    _, speeds, torques = values
    friction = (torques[speeds > 0.01].mean() - torques[speeds < -0.01].mean()) / 2

    def cycles(first: int, count: int, rise: float) -> Iterator[Telemetry]:
        for number in range(first, first + count):
            start_us = times_us[-1] + 1 - (whole - number % whole) * period_us
            own = (times_us >= start_us) & (times_us < start_us + period_us)
            changed = values[:, own] + np.outer([0, 0, rise * friction], np.tanh(speeds[own] / 0.005))
            moved_us = times_us[own] - start_us + times_us[-1] + 1 + number * period_us
            yield replace(messages[0], times_us=moved_us, values=changed)

    return _outcome(list(cycles(0, 20, 0)), list(cycles(20, WITHIN_CYCLES + 15, RISE)), "joint 2", messages)


def _outcome(
    sound: Sequence[Telemetry], worn: Sequence[Telemetry], part: str, lead_in: Sequence[Telemetry] = ()
) -> Outcome:
    """Each message of `sound` and `worn` is one cycle, which only the simple method is told."""
    stream = Stream().feed([*lead_in, *sound])
    is_quiet = not stream.raised
    named = [{each.part for each in stream.feed([cycle]).holding[-1]} == {part} for cycle in worn]
    delay = named.index(True) + 1 if True in named else None
    lasts = delay is not None and all(named[delay:]) and len(stream.raised) == 1
    levels = np.array([_effort_rms(each) for each in (*sound, *worn)])
    over = levels > (1 + RISE / 2) * levels[:_SIMPLE_CYCLES].mean(axis=0)
    blamed = np.flatnonzero(over[len(sound) + WITHIN_CYCLES - 1]).tolist()
    simple_names = blamed == [int(part[-1]) - 1 if levels.shape[1] > 1 else 0]
    return Outcome(is_quiet, delay, lasts, not over[: len(sound)].any(), simple_names)


def _effort_rms(message: Telemetry) -> np.ndarray:
    is_effort = [each.unit in ("A", "Nm") for each in message.channels]
    return np.sqrt((message.values[is_effort] ** 2).mean(axis=1))


def _tallies(what: str, outcomes: Sequence[Outcome]) -> Iterator[Row]:
    def row(claim: str, own: list[bool], simple: list[bool] | None = None) -> Row:
        result, other = (f"{sum(each)}/{len(each)}" if each else "" for each in (own, simple))
        return Row(LINE, f"{what}, {claim}", result, other, "all", all(own))

    delays = [each.delay_cycles or np.inf for each in outcomes]
    yield row(
        "sound running raises nothing", [o.is_quiet for o in outcomes], [o.simple_is_quiet for o in outcomes]
    )
    yield row(
        f"15% more friction named within {WITHIN_CYCLES} cycles",
        [delay <= WITHIN_CYCLES for delay in delays],
        [each.simple_names for each in outcomes],
    )
    yield row("one alarm, which lasts", [each.lasts for each in outcomes])
    yield Row(
        LINE,
        f"{what}, cycles until then, median and most",
        f"{np.median(delays):g}, {max(delays):g}",
        "",
        "",
        None,
    )


def _minute_s() -> float:
    messages = SimulatedArm(FIRST_SEED, rate_hz=1000).run([Shift(20)])
    started = time.process_time()
    Stream().feed(messages)
    return (time.process_time() - started) * 60 * SECOND_US / messages[-1].end_us


def rows(data: Path, quick: bool = False) -> list[Row]:
    recordings = ["high"] if quick else FRANKA_PERIODS_S
    found = list(_tallies("Franka", [franka(data / "franka" / f"{name}.csv") for name in recordings]))
    if quick:
        return found
    found += _tallies("Simulated arms", [simulated(FIRST_SEED + number) for number in range(20)])
    seconds = _minute_s()
    return [
        *found,
        Row(
            LINE, "CPU seconds for a minute of six joints at 1 kHz", f"{seconds:.2f}", "", "< 1", seconds < 1
        ),
    ]
