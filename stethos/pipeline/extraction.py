"""Feature extraction on every core, for `serve`, `replay` and `diagnose`. It is most of a window's cost."""

import contextlib
import itertools
import logging
import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Literal, NamedTuple, cast

from msgspec.structs import replace

from stethos_common import wire
from stethos_common.features import Features
from stethos_common.stages import Classifiers
from stethos_common.windows import Telemetry, Window
from stethos_features.stage import Placed, extract_placed

log = logging.getLogger(__name__)

# The process that judges their features cannot keep more busy.
MOST_WORKERS = 4
# Workers start only for this much, in files or waiting at a server. So a small job stays one process.
WORTHWHILE_BYTES = 8 * 2**20
# Handing over costs about the same for any number of windows, but the last task leaves other cores idle.
FEWEST_PER_TASK, MOST_PER_TASK, TASKS_PER_WORKER = 3, 8, 2


class Extraction(NamedTuple):
    """A message whose features a worker may be extracting."""

    placed: Placed
    task: Future[list[bytes]] | None = None
    position: int = 0

    def result(self, classifiers: Classifiers) -> Features | Telemetry:
        """What failed in a worker is done again here, so that an error is this message's own."""
        if self.task:
            with contextlib.suppress(Exception):
                features: Features = wire.decode(self.task.result()[self.position], Features)
                # One that was begun early had no origin yet.
                return replace(features, origin=features.origin or cast(Window, self.placed.message).origin)
        return extract_placed(self.placed, classifiers)


class Extractors:
    """Until they are started, and wherever they cannot be, this process does the work."""

    def __init__(self, most_workers: int = MOST_WORKERS) -> None:
        self._workers = most_workers
        self._pool: Executor | None = None

    def start_for(self, batch: Sequence[Placed]) -> None:
        """In a server, once it has a backlog."""
        sizes = [placed.message.size_bytes for placed in batch if _is_for_workers(placed.message)]
        if not self._pool and len(sizes) >= FEWEST_PER_TASK and sum(sizes) >= WORTHWHILE_BYTES:
            self.start("spawn")

    def start(self, start_method: Literal["spawn"] | None = None) -> None:
        from stethos.pipeline.cores import usable_cores, worker_pool  # Slow to import.

        self._workers = min(usable_cores(), self._workers)
        if self._workers == 1:
            return
        try:
            self._pool = worker_pool(self._workers, start_method=start_method, prepare=_give_way)
        except (OSError, RuntimeError) as error:
            log.warning("features are extracted on one core, since workers cannot start: %s", error)
            self._workers = 1

    def begin(self, batch: Sequence[Placed]) -> list[Extraction]:
        extractions = [Extraction(placed) for placed in batch]
        rows = [row for row, placed in enumerate(batch) if _is_for_workers(placed.message)]
        if (pool := self._pool) and len(rows) >= FEWEST_PER_TASK:
            try:
                for chunk in self._chunks(rows):
                    task = pool.submit(_extract_all, [batch[row] for row in chunk])
                    for position, row in enumerate(chunk):
                        extractions[row] = Extraction(batch[row], task, position)
            except (RuntimeError, OSError) as error:
                log.warning("features are extracted here until workers start again: %s", error)
                self.close()
        return extractions

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(cancel_futures=True)

    def _chunks(self, rows: list[int]) -> list[list[int]]:
        count = min(TASKS_PER_WORKER * self._workers, len(rows) // FEWEST_PER_TASK)
        count = max(count, math.ceil(len(rows) / MOST_PER_TASK))
        edges = (len(rows) * number // count for number in range(count + 1))
        return [rows[start:stop] for start, stop in itertools.pairwise(edges)]


@contextlib.contextmanager
def extractors_for(files: Sequence[Path]) -> Iterator[Extractors]:
    """For a command that has no threads yet. Its workers can be forked, and so have nothing to import."""
    with contextlib.closing(Extractors()) as extractors:
        if sum(path.stat().st_size for path in files if path.is_file()) >= WORTHWHILE_BYTES:
            extractors.start()
        yield extractors


def _is_for_workers(message: Window | Telemetry) -> bool:
    """Only this process has the models."""
    return isinstance(message, Window) and not (message.profile.model or message.profile.shadow_model)


def _extract_all(batch: list[Placed]) -> list[bytes]:
    # The wire format is read several times faster than a pickle.
    return [wire.encode(extract_placed(placed)) for placed in batch]


def _give_way() -> None:
    """Only one process can judge what the workers extract, so it must never wait for a core."""
    if hasattr(os, "nice"):
        os.nice(5)
