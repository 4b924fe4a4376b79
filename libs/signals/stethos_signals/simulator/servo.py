"""The current of a simulated robot joint's servo motor, as its drive samples it during a steady move."""

import numpy as np
from msgspec.structs import replace

from stethos_common.profiles import Channel
from stethos_common.vocabulary import Fault
from stethos_common.windows import Window
from stethos_signals.simulator.machine import Machine, Operation

SAMPLE_RATE_HZ = 1000.0
# By order of the motor's speed, as shares of the rated current: what a sound strain-wave gear has, and what
# full wear adds. Its wave generator has two lobes, so wear shows at the even orders.
RIPPLE = {1: (0.006, 0.002), 2: (0.012, 0.05), 4: (0.003, 0.025), 6: (0.002, 0.012), 8: (0.006, 0.004)}
NOISE = 0.004


def servo_window(
    machine: Machine,
    operation: Operation,
    *,
    start_us: int = 0,
    seconds: float = 1.0,
    asset: str = "robot",
    sensor: str = "current",
) -> Window:
    """The current that makes torque, in A. Its only fault is `gear_wear`."""
    rng, wear = machine.traits(f"{sensor} {start_us}"), operation.extent(Fault.GEAR_WEAR)
    length = round(seconds * SAMPLE_RATE_HZ)
    turns = operation.shaft_turns(machine, length, SAMPLE_RATE_HZ) * rng.uniform(0.98, 1.02) + rng.uniform(
        0, 100
    )
    # The arm's weight shifts as the joint turns, a hundred times slower than its motor.
    load = operation.load / 100 * (0.6 + 0.03 * np.sin(2 * np.pi * turns / 100))
    share = load + 0.1 * (1 + 0.3 * wear) + NOISE * (1 + 0.5 * wear) * rng.standard_normal(length)
    for order, (sound, worn) in RIPPLE.items():
        amplitude = (sound + worn * wear) * rng.uniform(0.9, 1.1)
        share += amplitude * np.sin(2 * np.pi * order * turns + rng.uniform(0, 2 * np.pi))
    window = Window(
        asset=asset,
        sensor=sensor,
        start_us=start_us,
        sample_rate_hz=SAMPLE_RATE_HZ,
        channels=(Channel("current", "A"),),
        samples=(machine.rated_a * share[None]).astype(np.float32),
        profile=machine.profile,
        context=operation.context(machine),
    )
    return replace(window, received_us=window.end_us)
