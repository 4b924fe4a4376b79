"""Simulated machines with their recordings, each of which grows in one way. The seed picks every detail."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stethos_common.assets import AssetSpec
from stethos_signals.simulator import Machine, Operation, vibration

RATE_HZ = 25_600
SIGNAL_S = 30
BEARINGS = ("6205", "6206", "6207", "6208", "6210")
INDICATORS = ("rms", "peak", "crest_factor", "kurtosis", "velocity_rms_mm_s")
# A tag's name, unit, role and usual value.
TAG_KINDS = (
    ("bearing", "°C", "bearing_temperature", 55),
    ("winding", "°C", "winding_temperature", 80),
    ("feed", "A", "current", 30),
    ("oil", "bar", None, 4),
    ("casing", "mm/s", "vibration", 2),
)


class Recorded(NamedTuple):
    declaration: dict[str, Any]
    channels: dict[str, np.ndarray]
    """Samples of the sensor `de`, or else a row of telemetry each second."""

    @property
    def sensor(self) -> str:
        return next(iter(self.declaration["sensors"]))

    @property
    def seconds(self) -> int:
        return SIGNAL_S if self.sensor == "de" else len(next(iter(self.channels.values())))


def gearbox(chance: np.random.Generator, *, shafts: int = 3, limits: int = 0) -> Recorded:
    """Its first bearing is damaged. Every second limit is on a band of its own."""
    train: dict[str, Any] = {}
    for number in range(shafts):
        train[f"s{number}"] = {"bearings": {"de": str(chance.choice(BEARINGS))}}
        if number:
            gear = chance.integers((17, 23), (41, 59)).tolist()
            train[f"s{number}"] |= {"driven_by": f"s{chance.integers(number)}", "gear": gear}
    bands = {
        f"band{number}": {"hz": [low := round(chance.uniform(20, 4000)), low + 200], "unit": "mm/s"}
        for number in range(limits // 2)
    }
    watched = [*bands, *chance.choice(INDICATORS, limits - len(bands)).tolist()]
    levels = [{"of": name, "above": {"moderate": chance.uniform(20, 90)}} for name in watched]
    sensor = {"unit": "g", "shaft": "s0", "bands": bands, "limits": levels}
    rpm = round(chance.uniform(1400, 3000))
    declaration = {"kind": "gearbox", "rpm": rpm, "shafts": train, "sensors": {"de": sensor}}
    machine, operation = (
        Machine.of(AssetSpec.parse(declaration)),
        Operation(faults={"bearing_outer_race": 0.4}),
    )
    seed = int(chance.integers(2**31))
    samples = vibration(machine, operation, seconds=SIGNAL_S, sample_rate_hz=RATE_HZ, seed=seed)
    return Recorded(declaration, dict(zip("xyz", samples, strict=True)))


def historian(chance: np.random.Generator, *, tags: int = 5, rows: int = 200) -> Recorded:
    """Every second tag has a limit, and the first one climbs past its own towards the end."""
    declared, limits, channels = {}, [], {}
    for number in range(tags):
        kind, unit, role, usual = TAG_KINDS[number % len(TAG_KINDS)]
        name = f"{kind}_{chance.integers(10**6)}"
        declared[name] = {"unit": unit} | ({"role": role} if role else {})
        channels[name] = (usual * chance.normal(1, 0.02, rows)).round(3)
        if number % 2 == 0:
            limits.append({"of": name, "above": {"moderate": 1.3 * usual}})
        if number == 0:
            channels[name][-rows // 10 :] *= 1.5
    return Recorded(
        {"kind": "pump", "sensors": {"telemetry": {"channels": declared, "limits": limits}}}, channels
    )


# Each with its usual size.
JOBS: dict[str, tuple[Callable[[np.random.Generator, int], Recorded], int]] = {
    "shafts": (lambda chance, size: gearbox(chance, shafts=size), 3),
    "limits": (lambda chance, size: gearbox(chance, limits=size), 8),
    "tags": (lambda chance, size: historian(chance, tags=size), 20),
    "rows": (lambda chance, size: historian(chance, rows=size), 500),
}
