"""Reads on another core, a little ahead of what uses the result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from stethos_common.windows import Telemetry, Window

# Memory stays flat however long the recording is.
BATCH_BYTES = 8 * 2**20
BATCH_MESSAGES = 256

Batch = list[Window | Telemetry]
Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(
    pool: Executor, work: Callable[[Item], Result], items: Iterable[Item], *, ahead: int
) -> Iterator[Result]:
    """As `pool.map`, which before Python 3.14 takes all the items at once."""
    coming: deque[Future[Result]] = deque()
    for item in items:
        coming.append(pool.submit(work, item))
        if len(coming) > ahead:
            yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()


def read_ahead(messages: Iterable[Window | Telemetry]) -> Iterator[Batch]:
    source = iter(messages)

    def take() -> Batch:
        batch: Batch = []
        size_bytes = 0
        for message in source:
            batch.append(message)
            size_bytes += message.size_bytes
            if size_bytes >= BATCH_BYTES or len(batch) >= BATCH_MESSAGES:
                break
        return batch

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(take)
        try:
            while batch := coming.result():
                coming = reader.submit(take)
                yield batch
        finally:
            del coming  # With its error it makes a cycle, which would keep the reader's memory and threads.
