"""A process that handles windows calls these once, when it starts."""

import ctypes
import platform

import numpy as np

_M_ARENA_MAX = -8


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the system unless it has seen a larger block come and go.

    See mallopt's dynamic mmap threshold. Faulting the same pages in again adds half to a window's cost.
    """
    np.empty(2**24, np.uint8)


def share_one_heap() -> None:
    """glibc gives each thread a heap, and each keeps what was freed in it: up to 32 MB after the call above.

    A server's threads take turns under the interpreter's lock anyway.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
