"""Runs the speed benchmarks one after another: `python -m benchmarks.speed [NAME...]`."""

import subprocess
import sys

BENCHMARKS = {
    "streaming": ["streaming"],
    "transport": ["transport"],
    "models": ["models"],
    "cwt": ["cwt"],
    "area_metric": ["area_metric"],
    "recording": ["recording"],
    "reads": ["reads"],
    "capacity": ["capacity"],
    "flood": ["flood"],
    "blocks": ["blocks"],
    "fleet": ["fleet"],
    "interfaces": ["interfaces"],
    "growth": ["growth"],
    "cores": ["cores"],
    "formats": ["formats"],
    "files": ["files", "--replay"],
    "sources": ["sources"],
    "page": ["page"],
}


def main(names: list[str]) -> int:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"unknown benchmark {', '.join(unknown)}: choose from {', '.join(BENCHMARKS)}")
    failed = False
    for name in names or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        module, *arguments = BENCHMARKS[name]
        failed |= (
            subprocess.run([sys.executable, "-m", f"benchmarks.speed.{module}", *arguments]).returncode != 0
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
