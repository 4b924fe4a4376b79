"""Assessments as history holds them, from the real analysis of simulated three-axis windows."""

import functools

from msgspec.structs import replace

from benchmarks.speed import plant
from stethos_common.assessments import Assessment
from stethos_common.check_lists import for_history
from stethos_common.clock import SECOND_US
from stethos_common.stages import AssetState
from stethos_common.windows import Origin
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_signals.simulator import Operation, vibration

PARTITIONS = 6


@functools.cache
def analysed(is_faulty: bool, count: int) -> list[Assessment]:
    """Each from a window of its own. They include those of the time when the baseline was being learned."""
    operation, state, found = (
        Operation(faults={"bearing_outer_race": 0.5} if is_faulty else {}),
        AssetState(),
        [],
    )
    for second in range(count):
        samples = vibration(plant.MACHINE, operation, sample_rate_hz=plant.RATE_HZ, seed=second)
        found += assess(extract(replace(plant.window(0, second), samples=samples)), state)
    return list(map(for_history, found))


def recorded(pool: list[Assessment], sensor: int, step: int, time_us: int) -> Assessment:
    """One of the pool, as a sensor's next. A pack gains nothing from the pool's numbers coming again."""
    jitter_us = (sensor + step) ** 3 * 7919 % 200_000
    return replace(
        pool[(sensor * 7 + step) % len(pool)],
        asset=f"motor-{sensor}",
        time_us=time_us,
        end_us=time_us + SECOND_US,
        received_us=time_us + SECOND_US + jitter_us,
        number=step + 1,
        origin=Origin(sensor % PARTITIONS, 25 * step + jitter_us % 25),
    )
