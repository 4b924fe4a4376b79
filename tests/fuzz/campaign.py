"""Runs one fuzzer in a process of its own, under a cap on memory and on each input's time.

A fuzzer is a module with `attempts(folder)`, a context manager that gives a function of a `Random`.
That function makes one input and parses it. It returns for a result, and raises `BadInput` for a refusal.

    python -m tests.fuzz.campaign tables FOLDER --first-seed 1234 --inputs 1    # repeats one input
"""

import argparse
import collections
import faulthandler
import importlib
import logging
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from pathlib import Path

from stethos_common.errors import LONGEST_MESSAGE, BadInput

MEMORY_BYTES = 2**30
CPU_S_EACH = 5
# Python's signal handlers wait for a library's own loop, so this one ends the process.
CPU_S_STUCK = 30


class OutOfTime(BaseException):
    """Not an `Exception`, which a parser may catch."""


def _out_of_time(*_):
    raise OutOfTime(f"over {CPU_S_EACH} s")


def flaw_of(refusal):
    """Why a refusal is not a clear one, or None."""
    error = refusal
    while isinstance(error, BadInput):
        # An error that no reader foresaw is reported as a refusal too, but keeps its cause.
        if error.__cause__:
            return error.__cause__
        error = error.__context__
    text = str(refusal)
    if not 0 < len(text) <= LONGEST_MESSAGE or text.encode(errors="ignore").decode() != text:
        return refusal
    return None


def _kind(error):
    """Failures of one type at one line of ours are the same."""
    while isinstance(error, BadInput) and isinstance(error.__context__, BadInput):
        error = error.__context__
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frames[0], *(each for each in frames if "/stethos_" in each.filename)][-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def outcome_of(attempt, seed):
    """`result`, `refusal`, or the error that is neither."""
    signal.setitimer(signal.ITIMER_PROF, CPU_S_EACH)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_S_STUCK)
    try:
        attempt(random.Random(seed))
    except BadInput as refusal:
        return flaw_of(refusal) or "refusal"
    except (Exception, OutOfTime) as error:
        return error
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "result"


def run(name, folder, first_seed, inputs, seconds):
    """Prints each new kind of failure with its seed, and goes on. Returns the count of each outcome."""
    fuzzer = importlib.import_module(f"tests.fuzz.{name}")
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, _out_of_time)
    faulthandler.enable()
    faulthandler.register(signal.SIGVTALRM, chain=True)
    logging.disable()
    # NumPy warns of an overflow, and then goes on with a wrong number.
    warnings.simplefilter("error", RuntimeWarning)
    counts = collections.Counter()
    with fuzzer.attempts(folder) as attempt:
        end = time.monotonic() + seconds
        while counts.total() < inputs or time.monotonic() < end:
            seed = first_seed + counts.total()
            outcome = outcome_of(attempt, seed)
            kind = outcome if isinstance(outcome, str) else _kind(outcome)
            if kind is not outcome and kind not in counts:
                print(f"seed {seed}: {kind}: {str(outcome)[:300]!a}", flush=True)
            counts[kind] += 1
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--inputs", type=int, default=300)
    parser.add_argument("--seconds", type=float, default=0)
    counts = run(**vars(parser.parse_args()))
    print(f"{counts.total()} inputs in {time.process_time():.0f} s of CPU: {dict(counts)}")
    # A fuzzer whose inputs are nearly all taken, or nearly all refused, tries little.
    is_balanced = min(counts["result"], counts["refusal"]) >= counts.total() // 20
    sys.exit(0 if is_balanced and counts.keys() <= {"result", "refusal"} else 1)
