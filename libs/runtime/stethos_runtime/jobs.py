"""Background jobs that are restarted for ever, so that an outage needs no human."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from stethos_common.errors import Unavailable
from stethos_runtime import metrics

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.25
# A job that ran this long before it failed is in a new outage, not the same one.
SETTLED_S = 30


def raise_if_cancelled() -> None:
    """A library may lose a cancellation, as Python 3.11's `wait_for` does when its result comes too."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


@dataclass
class Job:
    name: str
    """A metric label: one of a small, fixed set."""
    run: Callable[[], Awaitable[None]]
    longest_retry_s: float = 5
    from_the_start: bool = False
    """Whether it runs before the migration and the other work of starting are done."""

    async def supervise(self) -> None:
        """Runs the job until it returns or is cancelled."""
        delay_s, restarts = FIRST_RETRY_S, metrics.JOB_RESTARTS.labels(self.name)
        while True:
            started = time.monotonic()
            try:
                return await self.run()
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                expected = isinstance(error, Unavailable | OSError) or getattr(error, "retriable", False)
                log.warning("%s will be restarted: %s", self.name, cause, exc_info=not expected)
                restarts.inc()
            raise_if_cancelled()
            if time.monotonic() - started > SETTLED_S:
                delay_s = FIRST_RETRY_S
            await asyncio.sleep(delay_s * random.uniform(0.5, 1))
            delay_s = min(2 * delay_s, self.longest_retry_s)


def every(
    seconds: float,
    name: str,
    work: Callable[[], object],
    *,
    first_after_s: float = 0,
    from_the_start: bool = False,
) -> Job:
    """A job that calls blocking `work` off the event loop, again and again."""

    async def run() -> None:
        await asyncio.sleep(first_after_s)
        while True:
            await asyncio.to_thread(work)
            await asyncio.sleep(seconds)

    return Job(name, run, from_the_start=from_the_start)
