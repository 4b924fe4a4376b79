"""Trains the demo's two models on the simulator, and writes their bundles into the package.

It needs the `train` extra, and about two minutes.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from msgspec.structs import replace

from stethos.demo.plant import MODELS_FOLDER, PLANT
from stethos_common.clock import SECOND_US
from stethos_common.vocabulary import Fault
from stethos_models.bundle import seal
from stethos_signals.simulator import Operation
from stethos_training.labels import REPEATABILITY_STEPS, severity_from_repeatability
from stethos_training.learning import Options
from stethos_training.recordings import Recording, Recordings
from stethos_training.training import train

# Each run has its own load. A model is scored on a run that it has not seen.
RUN_LOADS_PCT = (65, 75, 85)
RECORDINGS_PER_CLASS = 8
# Measured over rated repeatability, of a new joint and of one that is fully worn.
NEW_REPEATABILITY, WORN_REPEATABILITY = 0.8, 2.6
SPINDLE_FAULTS = (Fault.UNBALANCE, Fault.BEARING_OUTER_RACE, Fault.BEARING_INNER_RACE)
SIMULATED = "Trained on one simulated machine for the demo. It says nothing of a real one."


def recording(asset: str, number: int, load: float, faults: dict[Fault, float], label: str) -> Recording:
    simulated = PLANT[asset]
    window = simulated.simulate(
        simulated.machine, Operation(load=load, faults=faults), start_us=number * SECOND_US
    )
    return Recording(f"simulated {number}", [window], label, f"{load}% load", next(iter(faults), None))


def robot_recordings(rng: np.random.Generator) -> Recordings:
    """Wear loosens the joint, and its repeatability gives the severity."""
    edges = (NEW_REPEATABILITY, *REPEATABILITY_STEPS, WORN_REPEATABILITY)
    recordings: list[Recording] = []
    for load in RUN_LOADS_PCT:
        for ratio in rng.uniform(edges[:-1], edges[1:], (2 * RECORDINGS_PER_CLASS, len(edges) - 1)).ravel():
            wear = (ratio - NEW_REPEATABILITY) / (WORN_REPEATABILITY - NEW_REPEATABILITY)
            severity = severity_from_repeatability(str(ratio), rated=1)
            recordings.append(
                recording("demo-robot", len(recordings), load, {Fault.GEAR_WEAR: wear}, severity)
            )
    return Recordings(recordings, target="severity")


def spindle_recordings(rng: np.random.Generator) -> Recordings:
    recordings: list[Recording] = []
    for load in RUN_LOADS_PCT:
        for fault in (None, *SPINDLE_FAULTS) * RECORDINGS_PER_CLASS:
            faults = {fault: rng.uniform(0.25, 0.7)} if fault else {}
            recordings.append(
                recording("demo-spindle", len(recordings), load, faults, str(fault or "normal"))
            )
    return Recordings(recordings, target="fault")


def folded(weights: bytes) -> bytes:
    """With its constant parts worked out, the hybrid network's last layers take a fraction of the room."""
    with TemporaryDirectory() as folder:
        options, path = onnxruntime.SessionOptions(), Path(folder, "model.onnx")
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(path)
        onnxruntime.InferenceSession(weights, options)
        return path.read_bytes()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng = np.random.default_rng(0)
    for data, options in (
        (robot_recordings(rng), Options(method="mgat-mcnn-bilstm", input="fft", epochs=5)),
        (spindle_recordings(rng), Options(method="gat", input="log-fft", width=32, epochs=30)),
    ):
        bundle, summary, _ = train(data, options)
        path = MODELS_FOLDER / f"{options.method}.zip"
        seal(replace(bundle.card, why=SIMULATED), folded(bundle.weights)).save(path)
        simple = summary["baselines"]["rms"]["accuracy"]
        print(f"{path.name}: {summary['accuracy']:.0%} on unseen runs, where RMS alone has {simple:.0%}")


if __name__ == "__main__":
    main()
