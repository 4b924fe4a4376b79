"""`stethos diagnose` of a simulated recording in every format, and of a full sheet beside the first release.

python -m benchmarks.speed.formats
"""

import tempfile
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from benchmarks.speed.commands import THIS_TREE, cost
from benchmarks.speed.interfaces import OPTIONS, RATE_HZ
from benchmarks.speed.side_by_side import in_turns
from scripts.first_release import first_release
from stethos_signals.simulator import Machine, Operation, vibration
from tests.files import writers

SIZES_S = (1, 10)
SHEET_ROWS = 1_000_000
ROUNDS = 3


def npz(path: Path, channels: dict[str, np.ndarray], rate_hz: int) -> None:
    np.savez_compressed(path, **channels, fs=rate_hz)


def xlsx(path: Path, channels: dict[str, np.ndarray], rate_hz: int) -> None:
    """openpyxl's workbook and headings. It would take a minute over the rows, which are spelt as Excel's."""
    writers.xlsx(headings := BytesIO(), {name: values[:0] for name, values in channels.items()}, rate_hz)
    columns = [writers.times(channels, rate_hz) * 1000, *channels.values()]
    cells = "".join(
        f'<c r="{chr(ord("A") + i)}{{0}}"><v>{{{i + 1}:.17G}}</v></c>' for i in range(len(columns))
    )
    row = f'<row r="{{0}}" spans="1:{len(columns)}">{cells}</row>'
    rows = "".join(row.format(line, *values) for line, values in enumerate(np.transpose(columns).tolist(), 3))
    with ZipFile(headings) as source, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).decode().replace("</sheetData>", f"{rows}</sheetData>"))


def main() -> None:
    operation = Operation(faults={"bearing_outer_race": 0.4})
    samples = vibration(Machine(), operation, sample_rate_hz=RATE_HZ, seconds=SHEET_ROWS // RATE_HZ + 1)

    def channels(rows: int) -> dict[str, np.ndarray]:
        return dict(zip("xyz", samples[:, :rows], strict=True))

    with tempfile.TemporaryDirectory() as folder:
        print("| File | " + " | ".join(f"CPU s for {size} s of signal" for size in SIZES_S) + " |")
        print("| --- " * (1 + len(SIZES_S)) + "|")
        for name, write in (writers.WRITERS | {"a.npz": npz, "a.xlsx": xlsx}).items():
            figures = []
            for size in SIZES_S:
                write(path := Path(folder, f"{size}-{name}"), channels(size * RATE_HZ), RATE_HZ)
                figures.append(f"{cost(THIS_TREE, 'diagnose', path, *OPTIONS).cpu_s:.2f}")
            print(f"| {name} | {' | '.join(figures)} |", flush=True)

        xlsx(path := Path(folder, "full.xlsx"), channels(SHEET_ROWS), RATE_HZ)
        sides = [
            partial(cost, program, "diagnose", path, *OPTIONS) for program in (THIS_TREE, first_release())
        ]
        (_, ours_s), (_, release_s) = in_turns(sides, ROUNDS)
        print(
            f"\n{SHEET_ROWS:,} rows of Excel take {ours_s:.2f} s of CPU, and {release_s:.2f} s "
            f"in the first release: {ours_s / release_s:.2f} of it"
        )


if __name__ == "__main__":
    main()
