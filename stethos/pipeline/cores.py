"""Worker processes, for the work that one Python process cannot spread over its cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Literal

from loky import cpu_count

from stethos_common.allocator import keep_freed_memory


def usable_cores() -> int:
    """Within the process's affinity and its container's limit. `LOKY_MAX_CPU_COUNT` lowers it."""
    return cpu_count()


def worker_pool(
    workers: int, *, start_method: Literal["spawn"] | None = None, prepare: Callable[[], object] | None = None
) -> ProcessPoolExecutor:
    """Each worker calls `prepare` first. None outlives this process, however that ends.

    Where the system's own `start_method` is to fork, workers start at once with all that is loaded. That is
    safe only while the process has no other threads, sockets or locks.
    """
    return ProcessPoolExecutor(workers, multiprocessing.get_context(start_method), _start, (prepare,))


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
