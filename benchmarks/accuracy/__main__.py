"""Prints each accuracy figure beside a simple method's and the target. Exits 1 if a target is missed."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

# Each module has `rows(data, quick)`, and serves these lines.
MODULES = {
    "cwru": {1},
    "field": {1},
    "adi": {2},
    "itsc": {3},
    "bosch": {4},
    "run_to_failure": {5, 8},
    "skab": {6, 7},
    "ur3": {6},
    "plant": {7},
    "roaming": {7},
    "invariance": {9},
    "trains": {10},
    "gearbox": {11},
    "rotor": {12},
    "rotor_bars": {12},
    "snapshots": {13},
    "arms": {14},
    "routes": {15},
}


def main() -> int:
    default_data = os.environ.get("STETHOS_TEST_DATA", Path(__file__).parents[3] / "shared" / "data")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("lines", nargs="*", type=int, help="which of the lines 1 to 15; all by default")
    parser.add_argument("--data", type=Path, default=default_data, help="the folder of public recordings")
    parser.add_argument("--quick", action="store_true", help="the subset that the tests run")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"no recordings in {options.data}: pass --data")
    lines = set(options.lines) or set().union(*MODULES.values())
    rows = [
        row
        for name, served in MODULES.items()
        if served & lines
        for row in importlib.import_module(f"benchmarks.accuracy.{name}").rows(options.data, options.quick)
        if row.line in lines
    ]
    table = Table("", "What", "Stethos", "Simple method", "Target", "", box=None)
    for row in sorted(rows, key=lambda row: row.line):
        table.add_row(str(row.line), *row[1:5], {True: "met", False: "MISSED", None: ""}[row.met])
    Console(markup=False, width=None if sys.stdout.isatty() else 200).print(table)
    return int(any(row.met is False for row in rows))


sys.exit(main())
