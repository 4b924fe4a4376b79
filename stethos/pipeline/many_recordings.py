"""Diagnoses a list of recordings, each in one process, on every core where that pays."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from stethos.pipeline.extraction import Extractors, extractors_for
from stethos.pipeline.offline import Analyser
from stethos_common.errors import BadInput, Unavailable
from stethos_diagnosis.summary import Diagnosis
from stethos_files.flags import Flags
from stethos_files.formats import expand
from stethos_files.manifests import ManifestRow
from stethos_files.read_ahead import in_order
from stethos_knowledge.advisor import Advisor

# Analysing this much takes about twice as long as starting the workers does.
WORTH_WORKERS_BYTES = 16 * 2**20
# What any recording costs beside its samples, as a size.
_OVERHEAD_BYTES = 2**19
# So that one long recording does not leave the other workers idle.
_AHEAD_PER_WORKER = 256

Source = Path | ManifestRow
Outcome = Diagnosis | dict[str, Any] | BadInput


@dataclass
class DiagnosisJob:
    """What all the recordings share. A forked worker has it loaded, and any other loads it anew."""

    flags: Flags
    baselines: Sequence[Source]
    model: Path | None
    find_advisor: Callable[[], Advisor]
    as_dicts: bool = False
    """Those are made in the worker, since msgspec does not leave out a default that has been pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return DiagnosisJob, (self.flags, self.baselines, self.model, self.find_advisor, self.as_dicts)

    @cached_property
    def advisor(self) -> Advisor:
        return self.find_advisor()

    @cached_property
    def analyser(self) -> Analyser:
        return self._analyser(None)

    def _analyser(self, extractors: Extractors | None) -> Analyser:
        return Analyser(
            self.flags,
            baselines=self.baselines,
            model=self.model,
            advisor=lambda: self.advisor,
            extractors=extractors,
        )

    def diagnose_alone(self, source: Source) -> Diagnosis:
        """With no other recording to share the cores, its windows share them."""
        with extractors_for(_files(source)) as extractors:
            return self._analyser(extractors).diagnose(source)

    def outcome(self, source: Source) -> Outcome:
        try:
            diagnosis = self.analyser.diagnose(source)
        except BadInput as error:
            # Its traceback would keep the recording's reader, with all that was read.
            return BadInput(str(error))
        # Only a report needs the window and the history, which are large.
        return diagnosis.to_dict() if self.as_dicts else replace(diagnosis, window=None, history=())


@contextmanager
def outcomes(job: DiagnosisJob, sources: Sequence[Source]) -> Iterator[Iterator[Outcome]]:
    """One for each source, in their order. A bad baseline or model is raised at once."""
    _ = job.analyser
    workers = _workers_for(sources)
    with _pool(job, workers) as pool:
        if not pool:
            yield map(job.outcome, sources)
            return
        from multiprocessing import active_children

        try:
            yield in_order(pool, _Diagnoser.outcome, sources, ahead=workers * _AHEAD_PER_WORKER)
        except BrokenExecutor:
            raise Unavailable(
                "a worker process was killed, most likely for want of memory: "
                "set LOKY_MAX_CPU_COUNT to read fewer recordings at once"
            ) from None
        except BaseException:
            for worker in active_children():
                worker.kill()
            raise


@contextmanager
def _pool(job: DiagnosisJob, workers: int) -> Iterator[Executor | None]:
    """The workers unpack into a folder of this process, so that it goes however they end."""
    with ExitStack() as stack:
        pool = None
        if workers > 1:
            from stethos.pipeline.cores import worker_pool

            _ = job.advisor  # Or each worker would ask the database.
            # The system may have no shared memory for their queues, or allow no more processes.
            with suppress(OSError, RuntimeError):
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="stethos-workers-"))
                start = partial(_Diagnoser.start, job, folder)
                pool = stack.enter_context(worker_pool(workers, prepare=start))
        yield pool


def _workers_for(sources: Sequence[Source]) -> int:
    if not any(total >= WORTH_WORKERS_BYTES for total in accumulate(map(_cost_bytes, sources))):
        return 1
    from stethos.pipeline.cores import usable_cores  # A small job does not pay for loading it.

    return min(usable_cores(), len(sources))


def _cost_bytes(source: Source) -> int:
    try:
        return _OVERHEAD_BYTES + sum(file.stat().st_size for file in _files(source))
    except (OSError, ValueError, RuntimeError):
        return 0  # Reading it will say what is wrong.


def _files(source: Source) -> list[Path]:
    return expand(source.path if isinstance(source, ManifestRow) else source)


class _Diagnoser:
    """A worker process's state."""

    job: DiagnosisJob

    @classmethod
    def start(cls, job: DiagnosisJob, folder: str) -> None:
        cls.job, tempfile.tempdir = job, folder

    @classmethod
    def outcome(cls, source: Source) -> Outcome:
        return cls.job.outcome(source)
