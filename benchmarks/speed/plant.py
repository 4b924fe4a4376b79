"""The simulated plant that the benchmarks share: two-stage gearboxes, a tenth of them faulty.

Each has a three-axis sensor, with a band and limits of the user's own.
"""

import functools
import logging

import numpy as np
import psutil
import uvloop

from stethos_common.assessments import Assessment
from stethos_common.assets import AssetSpec
from stethos_common.clock import SECOND_US
from stethos_common.stages import AssetState
from stethos_common.windows import Window
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.settings import Settings
from stethos_signals.simulator import Machine, Operation, vibration
from stethos_store import registry
from stethos_store.database import Database

# A topic that was only just made is retried loudly.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())

RATE_HZ = 25_600
FIRST_US = 1_790_000_000 * SECOND_US
FAULTY_EVERY = 10
# More than a gateway that repeats its buffer is recognised by.
VARIANTS = 71
RPM = 1770
# Of a 16-bit sensor that reaches 16 g.
G_PER_COUNT = 16 / 2**15
DECLARATION = {
    "kind": "gearbox",
    "rpm": RPM,
    "shafts": {
        "motor": {"bearings": {"de": "6205"}},
        "idler": {"driven_by": "motor", "gear": [23, 71], "bearings": {"de": "6207"}},
        "output": {"driven_by": "idler", "gear": [19, 53], "bearings": {"de": "6210"}},
    },
    "sensors": {
        "de": {
            "unit": "g",
            "shaft": "motor",
            "bands": {"mesh": {"orders": [22, 24], "unit": "mm/s"}},
            "limits": [
                {"of": "velocity_rms_mm_s", "above": {"moderate": 4.5, "major": 7.1}},
                {"of": "mesh", "above": {"moderate": 4}},
            ],
        }
    },
}
# All that the first release can be told of the same machine.
FIRST_RELEASE_DECLARATION = {
    "kind": "gearbox",
    "rpm": RPM,
    "sensors": {"de": {"unit": "g", "bearing": "6205", "gear": {"teeth": 23, "ratio": 71 / 23}}},
}
SPEC = AssetSpec.parse(DECLARATION)
MACHINE = Machine.of(SPEC)


@functools.cache
def simulated(is_faulty: bool, seed: int) -> np.ndarray:
    operation = Operation(faults={"bearing_outer_race": 0.5} if is_faulty else {})
    return vibration(MACHINE, operation, sample_rate_hz=RATE_HZ, seed=seed)


def variant(sensor: int, second: int) -> tuple[bool, int]:
    """Windows are drawn from a pool, so that making the load costs next to nothing."""
    return sensor % FAULTY_EVERY == 0, (sensor * 7 + second) % VARIANTS


def samples(sensor: int, second: int) -> np.ndarray:
    return simulated(*variant(sensor, second))


def window(sensor: int, second: int, *, every_s: int = 1) -> Window:
    spec = SPEC.sensors["de"]
    return Window(
        asset=f"motor-{sensor}",
        sensor="de",
        start_us=FIRST_US + second * every_s * SECOND_US,
        sample_rate_hz=float(RATE_HZ),
        channels=tuple(map(spec.waveform_channel, "xyz")),
        samples=samples(sensor, second),
        profile=MACHINE.profile,
    )


def assessment(second: int = 0) -> Assessment:
    return assess(extract(window(1, second)), AssetState())[0]


def settings_of(env: dict[str, str]) -> Settings:
    return Settings.load(
        **{name.removeprefix("STETHOS_").lower(): value for name, value in env.items() if "TEST" not in name}
    )


def declare(env: dict[str, str], sensors: int) -> Database:
    database = Database(env["STETHOS_DATABASE_URL"])
    database.migrate()
    with database.write() as connection:
        for sensor in range(sensors):
            registry.put(connection, f"motor-{sensor}", SPEC)
    return database


def publish(env: dict[str, str], topic: str, messages: list[Window]) -> None:
    async def send() -> None:
        publisher = Publisher(settings_of(env))
        await publisher.connect()
        for first in range(0, len(messages), 100):
            await publisher.publish(topic, messages[first : first + 100])
        await publisher.close()

    uvloop.run(send())


def cpu_s(pid: int) -> float:
    """Of the process and its children, such as the database's backends."""
    process = psutil.Process(pid)
    try:
        return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        # A child has just ended, and its time is now its parent's.
        return cpu_s(pid)
