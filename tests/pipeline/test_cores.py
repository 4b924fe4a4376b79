"""A pool of workers never makes its parent wait for ever."""

import errno
import itertools
import os
import signal
import subprocess
import sys
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import pytest

from stethos.pipeline.cores import usable_cores, worker_pool


def in_own_process(scene, cwd=None):
    """Only a process without threads may fork. It must also be able to end."""
    code = f"import sys; sys.path = {sys.path}; import {__name__} as tests; tests.{scene}"
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=60)
    return done.stdout.strip(), done.stderr


def die_in_the_middle_of_the_answer():
    def send_a_part(connection, data):
        os.write(connection.fileno(), data[:2])
        os.kill(os.getpid(), signal.SIGKILL)

    Connection._send = send_a_part


def lose_a_worker(start_method):
    with worker_pool(2, start_method=start_method) as pool:
        print(type(pool.submit(die_in_the_middle_of_the_answer).exception()).__name__)


@pytest.mark.parametrize("start_method", [None, "spawn"])
def test_a_worker_that_dies_while_it_answers_breaks_the_pool(start_method):
    assert in_own_process(f"lose_a_worker({start_method!r})") == ("BrokenProcessPool", "")


def start_only_one_of_two():
    real, calls = BaseProcess.start, itertools.count()

    def start(process):
        if next(calls):
            raise OSError(errno.EAGAIN, "too many processes")
        real(process)

    BaseProcess.start = start
    with pytest.raises(OSError, match="too many"):
        worker_pool(2).submit(int)


def test_workers_start_all_or_not_at_all():
    assert in_own_process("start_only_one_of_two()") == ("", "")


def add_up():
    with worker_pool(2, start_method="spawn") as pool:
        print(pool.submit(sum, [1, 2]).result())


def test_workers_run_nothing_from_the_current_folder(tmp_path):
    (tmp_path / "signal.py").write_text("raise SystemExit('a script of the user')")
    assert in_own_process("add_up()", tmp_path) == ("3", "")


def test_a_count_that_is_no_number_means_one_core(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "two")
    assert usable_cores() == 1
