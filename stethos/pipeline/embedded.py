"""The embedded runner: every stage in turn, with one commit before the acknowledgement."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from msgspec.structs import replace

from stethos.pipeline.extraction import Extraction, Extractors
from stethos.pipeline.feature_worker import FeatureWorker
from stethos.pipeline.topology import FEATURE_EXTRACTION, REASONING, TOPOLOGY, Inputs, flow
from stethos_common.assessments import Assessment
from stethos_common.clock import now_us
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import Overloaded, StageStopped, Unavailable
from stethos_common.stages import Classifiers, Node
from stethos_common.topics import ASSESSMENTS, BLOCKS, WINDOWS
from stethos_common.windows import Origin, Telemetry, Window
from stethos_runtime.floods import Flood
from stethos_runtime.notices import wait_or_poll
from stethos_runtime.platform import Platform
from stethos_runtime.troubles import stage_stopped
from stethos_runtime.workers import TICK_S, Worker
from stethos_store import dead_letters, waveforms

IN_BATCH = -1
"""The partition of an `Origin` whose offset numbers the windows. Only the batch at hand is there."""
# Requests that wait for the commit hold their samples in memory.
MAX_WAITING_BYTES = 128 * 2**20
# So many that wait are handed to a worker together.
EARLY_WINDOWS = 5


class EmbeddedRunner:
    def __init__(self, platform: Platform, classifiers: Classifiers) -> None:
        self._database, self._troubles = platform.database, platform.troubles
        self._floods = {node: Flood(node.name, platform.settings.dead_letter_limit) for node in TOPOLOGY}
        self.features = FeatureWorker(classifiers, Extractors(platform.settings.feature_workers))
        self._workers = {
            node: self.features if node is FEATURE_EXTRACTION else Worker.of(node, platform, classifiers)
            for node in TOPOLOGY
        }
        self._next_offset = 0
        self._is_resumed = False
        self._lock = threading.Lock()

    def process(
        self, inputs: Inputs, tick_us: int | None = None, early: Sequence[Extraction] = ()
    ) -> list[DeadLetter]:
        """All of it is committed, or none. Returns what had to be set aside."""
        with self._lock:
            try:
                self._resume()
                return self._process(inputs, tick_us, early)
            except BaseException:
                self._is_resumed = False
                for worker in self._workers.values():
                    worker.forget()
                raise

    def close(self) -> None:
        with self._lock:
            self.features.extractors.close()

    def _resume(self) -> None:
        if not self._is_resumed:
            with self._database.read() as connection:
                for worker in self._workers.values():
                    worker.resume(connection)
            self._is_resumed = True

    def _process(self, inputs: Inputs, tick_us: int | None, early: Sequence[Extraction]) -> list[DeadLetter]:
        batch: dict[Origin | None, Window] = {}
        # Most short blocks get no further than the joiner.
        at_work: dict[Node, Worker] = {}

        def run(node: Node, messages: list[Any]) -> list[Any]:
            if not (messages or tick_us):
                return []
            worker = at_work[node] = self._workers[node]
            if node is FEATURE_EXTRACTION:
                return self._begin_features(messages, early, batch)
            outputs = (
                worker.load_and_run(self._database, self.features.finished(messages)) if messages else []
            )
            return outputs + worker.tick(tick_us) if tick_us else outputs

        # A dead letter that enters again points to a batch that is long gone.
        outputs = flow({topic: [_at(each, None) for each in given] for topic, given in inputs.items()}, run)
        if not any((*inputs.values(), *outputs.values())):
            return []
        with self._database.write() as connection:
            for node, worker in at_work.items():
                worker.write(connection, outputs[node])
            for keep in waveforms.pending(connection) if outputs[REASONING] else ():
                waveforms.fulfil(
                    connection, keep, batch.get(keep.origin and replace(keep.origin, context=None))
                )
            letters = [letter for node in at_work for letter in self._dead_letters_of(node)]
            dead_letters.add(connection, letters)
            for worker in at_work.values():
                worker.save(connection)
        return letters

    def _begin_features(
        self, messages: list[Any], early: Sequence[Extraction], batch: dict[Origin | None, Window]
    ) -> list[Extraction]:
        """Gives each window its origin, under which `batch` gets it."""
        # Counted on from the time, so that no two windows have one origin, even across a restart.
        first = max(self._next_offset, now_us())
        self._next_offset = first + len(messages)
        numbered = [_at(each, offset) for offset, each in enumerate(messages, first)]
        batch.update((each.origin, each) for each in numbered if isinstance(each, Window))
        begun = {id(each.placed.message): each for each in early if each.task}
        pairs = zip(messages, numbered, strict=True)
        guesses = {new.origin: begun[id(old)] for old, new in pairs if id(old) in begun}
        return self.features.begin(self._database, numbered, guesses)

    def _dead_letters_of(self, node: Node) -> list[DeadLetter]:
        """In a flood the batch is refused, so its senders keep their data."""
        worker, flood = self._workers[node], self._floods[node]
        letters = worker.take_dead_letters()
        flood.note(worker.take_count(), letters)
        if not flood.is_on:
            self._troubles.end(stage_stopped(node.name))
        elif letters:
            self._troubles.begin(stage_stopped(node.name), str(flood))
            raise StageStopped(str(flood))
        return letters


def _at(message: Any, offset: int | None) -> Any:
    origin = None if offset is None else Origin(IN_BATCH, offset)
    return (
        message
        if isinstance(message, Telemetry) or message.origin == origin
        else replace(message, origin=origin)
    )


class _Submission(NamedTuple):
    blocks: Sequence[Window]
    windows: Sequence[Window | Telemetry]
    committed: asyncio.Future[None]


class EmbeddedPipeline:
    """Ingest's way into the embedded runner. Requests that arrive during one commit share the next."""

    def __init__(self, platform: Platform, runner: EmbeddedRunner) -> None:
        self._platform, self._database, self._runner = platform, platform.database, runner
        self._waiting: list[_Submission] = []
        self._waiting_bytes = 0
        # While one batch is judged and committed, the other cores extract the features of the next.
        self._early: list[Extraction] = []
        self._unbegun: list[Window | Telemetry] = []
        self._wake = asyncio.Event()
        # Always the same thread, since each thread keeps the memory that it has once used.
        self._thread = ThreadPoolExecutor(1, "pipeline")

    async def submit(self, blocks: Sequence[Window], windows: Sequence[Window | Telemetry]) -> None:
        self._platform.check_started()
        if self._waiting_bytes > MAX_WAITING_BYTES:
            raise Overloaded("more is arriving than can be assessed: send this again later")
        request = _Submission(blocks, windows, asyncio.get_running_loop().create_future())
        self._waiting_bytes += sum(message.size_bytes for message in (*blocks, *windows))
        self._waiting.append(request)
        self._unbegun += windows
        if len(self._unbegun) >= EARLY_WINDOWS:
            self._early += self._runner.features.begin_early(self._unbegun)
            self._unbegun = []
        self._wake.set()
        await request.committed

    async def set_aside(self, letter: DeadLetter, faults: Sequence[Assessment]) -> None:
        if faults:
            await asyncio.to_thread(self._runner.process, {ASSESSMENTS: faults})
        await self._database.run_write(dead_letters.add, [letter])

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        tick_due = 0.0
        while True:
            if not self._waiting:
                await wait_or_poll(self._wake, TICK_S)
            tick_us = None
            if loop.time() >= tick_due:
                tick_us, tick_due = now_us(), loop.time() + TICK_S
            requests, self._waiting, self._waiting_bytes = self._waiting, [], 0
            early, self._early, self._unbegun = self._early, [], []
            if requests or tick_us:
                await self._commit(requests, tick_us, early)

    async def _commit(
        self, requests: Sequence[_Submission], tick_us: int | None, early: Sequence[Extraction]
    ) -> None:
        blocks = [block for request in requests for block in request.blocks]
        windows = [window for request in requests for window in request.windows]
        failure: Unavailable | None = Unavailable("the samples could not be stored: send them again")
        try:
            await asyncio.wrap_future(
                self._thread.submit(self._runner.process, {BLOCKS: blocks, WINDOWS: windows}, tick_us, early)
            )
            failure = None
        except Unavailable as error:
            failure = error
        finally:
            for request in requests:
                if request.committed.cancelled():
                    continue
                if failure:
                    request.committed.set_exception(failure)
                else:
                    request.committed.set_result(None)
