"""The demo's simulated machines, and what happens to each."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stethos_common.assets import AssetSpec
from stethos_common.clock import MINUTE_US, SECOND_US
from stethos_common.vocabulary import Fault
from stethos_common.windows import Window
from stethos_signals.simulator import Machine, Operation, Site, current_window, servo_window, vibration_window

# Enough healthy windows for a baseline, spread over enough hours for a trend and a waterfall.
HISTORY_WINDOWS = 48
HISTORY_EVERY_US = 15 * MINUTE_US
# A fault starts at this extent, where it barely shows.
FIRST_EXTENT = 0.03
CURRENT_WINDOW_S = 4
MODELS_FOLDER = Path(__file__).parent / "models"
"""scripts/demo_models.py trains these on the machines below."""


class Onset(NamedTuple):
    fault: Fault
    start_s: float
    growth_s: float
    extent: float
    shaft: str | None = None

    def faults_at(self, elapsed_s: float) -> dict[Site, float]:
        if elapsed_s < self.start_s:
            return {}
        grown = min(1.0, (elapsed_s - self.start_s) / self.growth_s)
        return {Site(self.fault, self.shaft): FIRST_EXTENT + (self.extent - FIRST_EXTENT) * grown}


class Simulated(NamedTuple):
    machine: Machine
    declared: Mapping[str, Any]
    onset: Onset | None = None
    simulate: Callable[..., Window] = vibration_window
    window_s: int = 1
    model: str | None = None
    """The method whose bundle its sensor runs."""

    def spec(self) -> AssetSpec:
        own = {"kind": self.machine.kind, "rpm": self.machine.rpm, "site": "Demo plant", "simulated": True}
        return AssetSpec.parse(own | dict(self.declared))

    def window(self, asset: str, start_us: int, faults: Mapping[Site, float]) -> Window:
        (sensor,) = self.declared["sensors"]
        return self.simulate(
            self.machine,
            Operation(faults=faults),
            start_us=start_us,
            seconds=self.window_s,
            asset=asset,
            sensor=sensor,
        )


def _accelerometer(part: str, **kinematics: Any) -> dict[str, Any]:
    axes = {"x": {"direction": "radial"}, "y": {"direction": "radial"}, "z": {"direction": "axial"}}
    return {"unit": "g", "part": part, "channels": axes, **kinematics}


def _train(
    declared: Mapping[str, Any], *, seed: int, onset: Onset | None = None, window_s: int = 1
) -> Simulated:
    """Simulated from its own declaration."""
    return Simulated(Machine.of(declared, seed=seed), declared, onset, window_s=window_s)


PLANT = {
    "demo-pump": Simulated(
        Machine(kind="pump", rpm=1770, seed=1),
        {
            "name": "Coolant pump",
            "line": "Utilities",
            "criticality": "high",
            "sensors": {"drive-end": _accelerometer("drive-end bearing", bearing="6205")},
        },
        Onset(Fault.BEARING_OUTER_RACE, start_s=2, growth_s=40, extent=0.8),
    ),
    "demo-motor": Simulated(
        Machine(kind="motor", rpm=1750, seed=2),
        {
            "name": "Conveyor motor",
            "line": "Assembly",
            "line_hz": 60,
            "poles": 4,
            "sensors": {"current": {"unit": "A", "window_s": CURRENT_WINDOW_S}},
        },
        Onset(Fault.ROTOR_BAR, start_s=4, growth_s=4, extent=0.5),
        current_window,
        CURRENT_WINDOW_S,
    ),
    "demo-spindle": Simulated(
        Machine(kind="spindle", rpm=6000, seed=3),
        {
            "name": "Milling spindle",
            "duty": "cyclic",
            "line": "Machining",
            "sensors": {"nose": _accelerometer("spindle nose", bearing="6205")},
        },
        Onset(Fault.UNBALANCE, start_s=12, growth_s=12, extent=0.45),
        model="gat",
    ),
    "demo-robot": Simulated(
        Machine(kind="robot", rpm=2400, seed=4),
        {
            "name": "Welding robot",
            "duty": "cyclic",
            "line": "Assembly",
            "criticality": "high",
            "supply": "drive",
            "sensors": {"joint-2": {"unit": "A", "part": "joint 2 reducer", "window_s": 1}},
        },
        Onset(Fault.GEAR_WEAR, start_s=14, growth_s=30, extent=0.85),
        servo_window,
        model="mgat-mcnn-bilstm",
    ),
    "demo-gearbox": _train(
        {
            "name": "Mixer gearbox",
            "kind": "gearbox",
            "rpm": 1480,
            "line": "Assembly",
            "shafts": {
                "input": {"bearings": {"de": "6205"}},
                "output": {"driven_by": "input", "gear": [23, 71], "bearings": {"de": "6208"}},
            },
            "sensors": {"housing": _accelerometer("gearbox housing", shaft="input")},
        },
        seed=7,
        onset=Onset(Fault.GEAR_WEAR, start_s=22, growth_s=6, extent=0.6, shaft="output"),
    ),
    "demo-fan": _train(
        {
            "name": "Extraction fan",
            "kind": "fan",
            "rpm": 1480,
            "line_hz": 50,
            "poles": 4,
            "line": "Utilities",
            "criticality": "low",
            "shafts": {
                "motor": {"bearings": {"de": "6205"}},
                "fan": {
                    "driven_by": "motor",
                    "belt": {"pulleys_mm": [160, 250], "length_mm": 1800},
                    "blades": 8,
                    "bearings": {"de": "6208"},
                },
            },
            "sensors": {"drive-end": _accelerometer("drive-end bearing", shaft="fan")},
        },
        seed=5,
        # Twenty turns of the fan take over a second.
        window_s=2,
    ),
}
FAILING = frozenset(asset for asset, simulated in PLANT.items() if simulated.onset)


def healthy_history(asset: str, until_us: int) -> Iterator[Window]:
    for steps_back in range(HISTORY_WINDOWS, 0, -1):
        yield PLANT[asset].window(asset, until_us - steps_back * HISTORY_EVERY_US, {})


def live_windows(start_us: int, elapsed_s: int) -> Iterator[Window]:
    """The windows that end `elapsed_s` after the start."""
    for asset, simulated in PLANT.items():
        if elapsed_s % simulated.window_s == 0:
            faults = simulated.onset.faults_at(elapsed_s) if simulated.onset else {}
            yield simulated.window(asset, start_us + (elapsed_s - simulated.window_s) * SECOND_US, faults)
