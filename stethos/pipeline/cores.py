"""Worker processes, for the work that one Python process cannot spread over its cores."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any, Literal

from loky import cpu_count

from stethos_common.allocator import keep_freed_memory

log = logging.getLogger(__name__)


def usable_cores() -> int:
    """Within the process's affinity and its container's limit. `LOKY_MAX_CPU_COUNT` lowers it."""
    try:
        return cpu_count()
    except ValueError:
        log.warning("one core is used, since LOKY_MAX_CPU_COUNT is not a whole number")
        return 1


def worker_pool(
    workers: int, *, start_method: Literal["spawn"] | None = None, prepare: Callable[[], object] | None = None
) -> ProcessPoolExecutor:
    """Each worker calls `prepare` first. None outlives this process, however that ends.

    Where the system's own `start_method` is to fork, workers start at once with all that is loaded. That is
    safe only while the process has no other threads, sockets or locks.
    """
    # Or a spawned worker would take a `signal.py` in the current folder for the standard library's.
    os.environ["PYTHONSAFEPATH"] = "1"
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(start_method), _start, (prepare,))
    _launch(pool)
    return pool


def _launch(pool: Any) -> None:
    """Starts all the workers or none, and lets them end together. The executor has no public way to do so.

    If one dies halfway through an answer, the executor waits for the rest while anyone could still write it.
    """
    try:
        pool._launch_processes()
        pool._result_queue._writer.close()
        pool.submit(int)  # Only a pool that has had a task ends its workers.
        threading.Thread(target=_end_together, args=([*pool._processes.values()],), daemon=True).start()
    except BaseException:
        for worker in pool._processes.values():
            worker.kill()
        raise


def _end_together(workers: list[BaseProcess]) -> None:
    wait([worker.sentinel for worker in workers])
    for worker in workers:
        worker.kill()


def _start(prepare: Callable[[], object] | None) -> None:
    # Ctrl-C reaches the whole group, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    keep_freed_memory()
    if prepare:
        prepare()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
