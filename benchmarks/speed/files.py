"""Time and memory of reading each format, and of replaying a long recording, at one size and at ten times it.

    python -m benchmarks.speed.files [FORMAT...] [--megabytes 400] [--replay]

The recording is simulated noise on three channels. Each measurement is a process of its own.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

RATE_HZ = 25_600
NAMES = ("x", "y", "z")
BLOCK_ROWS = 10 * RATE_HZ
# VmHWM is this program's own peak, where ru_maxrss starts from its parent's. The CPU time includes workers.
MEASURE = """
import json, os, re, sys
from stethos_files import inputs
from stethos import cli
path, job = sys.argv[1:]
if job == "replay":
    flags = ["--rate", "25600", "--unit", "g", "--rpm", "1797", "--bearing", "6205", "--json"]
    cli.app(["replay", path, *flags], standalone_mode=False)
else:
    sum(window.length for window in inputs.read(path, inputs.Flags(sample_rate=25600)))
peak_kb = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([sum(os.times()[:4]), peak_kb / 1000]))
"""


def blocks(count: int) -> Iterator[np.ndarray]:
    noise = np.random.default_rng(0)
    for _ in range(count):
        yield 0.05 * noise.standard_normal((BLOCK_ROWS, len(NAMES)), np.float32)


def write_arrow(path: Path, count: int) -> None:
    import pyarrow as pa
    from pyarrow import csv, parquet

    schema = pa.schema({"time": pa.float64()} | dict.fromkeys(NAMES, pa.float32()))
    with (
        csv.CSVWriter(path, schema)
        if path.suffix == ".csv"
        else parquet.ParquetWriter(path, schema, use_dictionary=False) as writer
    ):
        for number, block in enumerate(blocks(count)):
            times_s = (number * BLOCK_ROWS + np.arange(BLOCK_ROWS)) / RATE_HZ
            writer.write_table(pa.table([times_s.round(6), *block.T.copy()], schema=schema))


def write_wav(path: Path, count: int) -> None:
    from soundfile import SoundFile

    with SoundFile(path, "w", RATE_HZ, len(NAMES), "FLOAT", format="RF64") as file:
        for block in blocks(count):
            file.write(block)


def write_tdms(path: Path, count: int) -> None:
    from nptdms import ChannelObject, TdmsWriter

    with TdmsWriter(path) as writer:
        for block in blocks(count):
            writer.write_segment([ChannelObject("run", *named) for named in zip(NAMES, block.T, strict=True)])


def write_hdf5(path: Path, count: int) -> None:
    import h5py

    with h5py.File(path, "w") as file:
        samples = file.create_dataset("samples", (count * BLOCK_ROWS, len(NAMES)), "f4")
        for number, block in enumerate(blocks(count)):
            samples[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS] = block


def write_npy(path: Path, count: int) -> None:
    with path.open("wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count * BLOCK_ROWS, len(NAMES))}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(block.tobytes() for block in blocks(count))


WRITERS: dict[str, Callable[[Path, int], None]] = {
    "parquet": write_arrow,
    "csv": write_arrow,
    "wav": write_wav,
    "tdms": write_tdms,
    "h5": write_hdf5,
    "npy": write_npy,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(WRITERS))
    parser.add_argument("--megabytes", type=int, default=400)
    parser.add_argument("--replay", action="store_true", help="run `stethos replay`, not just the reader")
    options = parser.parse_args()
    print("| Format | File, MB | Samples, millions | CPU, s | Peak memory, MB |")
    print("| --- " * 5 + "|")
    for suffix in options.formats:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"recording.{suffix}"
            WRITERS[suffix](path, 1)
            tenth = -(-options.megabytes * 10**5 // path.stat().st_size)
            for count in (tenth, 10 * tenth):
                WRITERS[suffix](path, count)
                command = [sys.executable, "-c", MEASURE, str(path), "replay" if options.replay else "read"]
                cpu_s, peak_mb = json.loads(subprocess.check_output(command).splitlines()[-1])
                size_mb, millions = path.stat().st_size / 1e6, count * BLOCK_ROWS * len(NAMES) / 1e6
                print(
                    f"| {suffix} | {size_mb:.0f} | {millions:.0f} | {cpu_s:.1f} | {peak_mb:.0f} |", flush=True
                )


if __name__ == "__main__":
    main()
