"""The first release, taken from git's history, for the upgrade test and as a peer in the benchmarks."""

import functools
import sys
from pathlib import Path
from typing import NamedTuple

from scripts.installation import run

COMMIT = "0c5acf0"
# Its libraries that Stethos has since dropped.
DROPPED = ("certifi", "httpcore", "httpx", "plotly", "pyjwt")
FOLDER = Path(sys.prefix) / "first-release"


class Program(NamedTuple):
    """What runs in place of the `stethos` command, and the variables that it needs."""

    command: tuple[str, ...]
    env: dict[str, str]


@functools.cache
def first_release() -> Program:
    if not (FOLDER / "libs" / "dropped").exists():
        FOLDER.mkdir(exist_ok=True)
        run("git", "-C", Path(__file__).parents[1], "archive", "--output", FOLDER / "source.tar", COMMIT)
        run("tar", "-xf", FOLDER / "source.tar", "-C", FOLDER)
        run(sys.executable, "-m", "compileall", "-q", FOLDER)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--constraint", FOLDER / "constraints.txt"]
        run(*pip, "--target", FOLDER / "libs" / "dropped", "--no-deps", *DROPPED)
    path = ":".join(map(str, [FOLDER, *FOLDER.glob("libs/*"), *FOLDER.glob("services/*")]))
    command = (sys.executable, "-P", "-c", "from stethos.cli import main; main()")
    return Program(command, {"PYTHONPATH": path})
