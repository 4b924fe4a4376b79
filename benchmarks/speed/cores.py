"""`replay` and `diagnose --manifest` beside the first release, on one core and on two.

    python -m benchmarks.speed.cores [replay] [manifest] [--seconds 1000] [--rounds 3] [--cores 1 2]

The signal is the simulated plant's, in Parquet: one long recording that turns faulty for its last tenth, or
recordings of 10 s of which a tenth are faulty. The clock includes start-up.
"""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import yaml
from pyarrow.parquet import ParquetWriter

from benchmarks.speed import plant
from benchmarks.speed.commands import THIS_TREE, cost
from benchmarks.speed.side_by_side import in_turns
from scripts.first_release import first_release

RECORDING_S = 10
BEARING = {"kind": "motor", "rpm": plant.RPM, "sensors": {"de": {"unit": "g", "bearing": "6205"}}}
# What this tree is told, and what the first release is.
DECLARATIONS = {
    "train and limits": (plant.DECLARATION, plant.FIRST_RELEASE_DECLARATION),
    "one bearing": (BEARING, BEARING),
}


def write(path: Path, sensors: list[int]) -> None:
    """Ten seconds of each of these sensors, one after another."""
    schema = pa.schema(dict.fromkeys("xyz", pa.float32()), {"sample_rate": str(plant.RATE_HZ)})
    with ParquetWriter(path, schema, use_dictionary=False) as writer:
        for part, sensor in enumerate(sensors):
            seconds = range(part * RECORDING_S, (part + 1) * RECORDING_S)
            writer.write_table(pa.table(list(np.hstack([plant.samples(sensor, s) for s in seconds])), schema))


def replay(folder: Path, count: int) -> list[object]:
    write(folder / "long.parquet", [int(part < 0.9 * count) for part in range(count)])
    return ["replay", folder / "long.parquet"]


def manifest(folder: Path, count: int) -> list[object]:
    names = [f"{sensor}.parquet" for sensor in range(count)]
    for sensor, name in enumerate(names):
        write(folder / name, [sensor])
    (folder / "manifest.csv").write_text("\n".join(["file", *names]))
    return ["diagnose", "--manifest", folder / "manifest.csv"]


JOBS = {"replay": replay, "manifest": manifest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--seconds", type=int, default=1000, help="of signal, in all")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    print("| Job | Declared | Cores | Stethos, s | CPU, s | First release, s | CPU, s | Ratio |")
    print("| --- " * 8 + "|")
    for job in options.jobs:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            arguments = [*JOBS[job](folder, options.seconds // RECORDING_S), "--json", "--asset-file"]
            for declared, cores in product(DECLARATIONS, options.cores):
                sides = []
                for program, declaration in zip(
                    (THIS_TREE, first_release()), DECLARATIONS[declared], strict=True
                ):
                    (asset := folder / f"{len(sides)}.yaml").write_text(yaml.safe_dump(declaration))
                    sides.append(partial(cost, program, *arguments, asset, cores=cores))
                ours, release = in_turns(sides, options.rounds)
                figures = " | ".join(f"{seconds:.2f}" for seconds in (*ours, *release))
                print(
                    f"| {job} | {declared} | {cores} | {figures} | {release[0] / ours[0]:.2f}× |", flush=True
                )


if __name__ == "__main__":
    main()
