"""A stage with its state in memory. The embedded and the Kafka runner drive stages through this."""

import logging
import pkgutil
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self

import sqlalchemy as sa

from stethos_common import wire
from stethos_common.assessments import Assessment
from stethos_common.clock import now_us
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import BadInput
from stethos_common.stages import AssetState, Classifiers, Node, Output, Stage
from stethos_runtime import metrics
from stethos_runtime.platform import Platform
from stethos_store import checkpoints
from stethos_store.database import Database, is_outage

log = logging.getLogger(__name__)

TICK_S = 0.5
# As stored; in memory, states take up to four times as much. The longest unused are read again when needed.
HELD_STATE_BYTES = 16 * 2**20
# Counted for each asset beside its values, so that no more than about 4,000 are held.
ASSET_BYTES = 4096
# However large they are, or a few assets with hundreds of sensors would be read again for each message.
FEWEST_HELD = 100


@dataclass(frozen=True)
class Sink(Generic[Output]):
    """Stores the outputs of a stage that publishes none."""

    write: Callable[[sa.Connection, Sequence[Output]], None]
    once: bool = False
    """Whether writing an output twice would show, so that it must commit together with the offset."""


class Worker:
    def __init__(self, node: Node, stage: Stage[Any, Any], sink: Sink[Any] | None = None) -> None:
        self.node, self.stage, self.sink = node, stage, sink
        self._states: dict[str, AssetState] = {}
        self._sizes: OrderedDict[str, int] = OrderedDict()
        """Of the states, the longest unused first."""
        self._held_bytes = 0
        self._touched: set[str] = set()
        self._waiting: dict[str, AssetState] = {}
        """Those that may wait for a tick. They stay in memory."""
        self._dead_letters: list[DeadLetter] = []
        self._taken = 0
        self.is_quiet = False
        """While a stage is stopped, what fails is neither logged nor counted, since it is not set aside."""
        self._handled = metrics.MESSAGES.labels(node.name)
        self._seconds = metrics.STAGE_SECONDS.labels(node.name)
        metrics.DEAD_LETTERS.labels(node.name)

    @classmethod
    def of(cls, node: Node, platform: Platform, classifiers: Classifiers) -> Self:
        sink = pkgutil.resolve_name(node.sink)(platform) if node.sink else None
        return cls(node, node.build(classifiers), sink)

    def anew(self) -> "Worker":
        """The same stage, with nothing in memory."""
        return Worker(self.node, self.stage, self.sink)

    def expect(self, database: Database, assets: set[str]) -> None:
        """Loads the states that are missing, in one query."""
        if self.stage.stateful and (missing := assets.difference(self._states)):
            database.look_up(self.load, missing)

    def load_and_run(self, database: Database, messages: Iterable[Any]) -> list[Any]:
        """With no state to load, each message runs as it is produced, while it is still cached."""
        return self.run(self._with_state(database, iter(messages)) if self.stage.stateful else messages)

    def _with_state(self, database: Database, messages: Iterator[Any]) -> Iterator[Any]:
        """At the first asset whose state is missing, one query loads all that the rest need."""
        for message in messages:
            if message.asset in self._states:
                yield message
            else:
                rest = [message, *messages]
                self.expect(database, {each.asset for each in rest})
                yield from rest

    def load(self, connection: sa.Connection, assets: set[str]) -> None:
        for asset, values in checkpoints.load_state(connection, self.node.name, assets).items():
            state = self._states[asset] = AssetState(values)
            self._note_use(asset)
            if self.stage.tick:
                self._waiting[asset] = state

    def resume(self, connection: sa.Connection, is_own: Callable[[str], bool] = lambda asset: True) -> None:
        """A stage that acts on the time needs the state of assets that send nothing more."""
        if self.stage.tick:
            waiting = checkpoints.assets_with_state(connection, self.node.name, self.stage.waits_under)
            self.load(connection, set(filter(is_own, waiting)))

    def run(self, messages: Iterable[Any]) -> list[Any]:
        seconds, count = 0.0, 0
        outputs: list[Any] = []
        for message in messages:
            count += 1
            state = self._states[message.asset] if self.stage.stateful else AssetState()
            started = time.perf_counter()
            try:
                with state.atomic():
                    outputs += self.stage.step(message, state)
            except Exception as error:
                if is_outage(error):
                    raise
                self.set_aside(message.asset, wire.encode(message), error, self.node.reads)
            seconds += time.perf_counter() - started
            if self.stage.stateful:
                self._touched.add(message.asset)
                if self.stage.tick:
                    self._waiting[message.asset] = state
        self._taken += count
        self._handled.inc(count)
        self._seconds.inc(seconds)
        return outputs

    def tick(self, time_us: int, is_due: Callable[[str], bool] = lambda asset: True) -> list[Any]:
        outputs: list[Any] = []
        if self.stage.tick:
            for asset, state in list(self._waiting.items()):
                if not state.keys(self.stage.waits_under):
                    del self._waiting[asset]
                elif is_due(asset) and (released := self.stage.tick(state, time_us)):
                    outputs += released
                    self._touched.add(asset)
        return outputs

    def write(self, connection: sa.Connection, outputs: Sequence[Any]) -> None:
        """Stores the outputs. If the database refuses some, the others are still stored."""
        if not outputs or self.sink is None:
            return
        try:
            with connection.begin_nested():
                self.sink.write(connection, outputs)
        except Exception as error:
            if is_outage(error):
                raise
            if len(outputs) == 1:
                # An assessment is stored as it came, so it can come again.
                topic = self.node.reads if isinstance(outputs[0], Assessment) else None
                self.set_aside(outputs[0].asset, wire.encode(outputs[0]), error, topic)
            else:
                self.write(connection, outputs[: len(outputs) // 2])
                self.write(connection, outputs[len(outputs) // 2 :])

    def save(self, connection: sa.Connection) -> None:
        """If the transaction then fails, call `forget`: memory is ahead of the database."""
        if not self._touched:
            return
        changes = {asset: self._states[asset].changes() for asset in self._touched}
        checkpoints.save_state(connection, self.node.name, changes)
        for asset in self._touched:
            self._states[asset].mark_saved()
            self._note_use(asset)
        self._touched.clear()
        self._let_go()

    @property
    def is_overfull(self) -> bool:
        """Whether it is time to save, since only saved states can be let go."""
        return self._holds_more_than(1.25)

    def _holds_more_than(self, share: float) -> bool:
        return self._held_bytes > share * HELD_STATE_BYTES and len(self._sizes) > share * FEWEST_HELD

    def _note_use(self, asset: str) -> None:
        size_bytes = self._states[asset].size_bytes + ASSET_BYTES
        self._held_bytes += size_bytes - self._sizes.pop(asset, 0)
        self._sizes[asset] = size_bytes

    def _let_go(self) -> None:
        # One that waits for a tick is not counted again until it changes.
        while self._holds_more_than(1):
            asset, size_bytes = self._sizes.popitem(last=False)
            self._held_bytes -= size_bytes
            if not (asset in self._waiting and self._states[asset].keys(self.stage.waits_under)):
                del self._states[asset]
                self._waiting.pop(asset, None)

    def forget(self) -> None:
        self._states.clear()
        self._sizes.clear()
        self._held_bytes = 0
        self._waiting.clear()
        self._touched.clear()
        self._dead_letters.clear()
        self._taken = 0

    def set_aside(self, key: str, payload: bytes, error: Exception, topic: str | None) -> None:
        make = _letter if self.is_quiet else dead_letter
        self._dead_letters.append(make(self.node.name, key, payload, error, topic))

    def set_aside_unread(self, key: str, payload: bytes, error: Exception, topic: str | None) -> None:
        """For a message that could not even be decoded."""
        self._taken += 1
        self.set_aside(key, payload, error, topic)

    def take_count(self) -> int:
        """How many messages it was given since the last call."""
        taken, self._taken = self._taken, 0
        return taken

    def take_dead_letters(self) -> list[DeadLetter]:
        letters, self._dead_letters = self._dead_letters, []
        return letters


def dead_letter(
    stage: str, key: str, payload: bytes, error: Exception, topic: str | None = None
) -> DeadLetter:
    """Counts and logs a message that cannot be handled. `stage` is a metric label."""
    letter, trace = _letter(stage, key, payload, error, topic), None if isinstance(error, BadInput) else error
    log.warning("%s set aside a message of %s: %s", stage, key, letter.cause, exc_info=trace)
    metrics.DEAD_LETTERS.labels(stage).inc()
    return letter


def _letter(stage: str, key: str, payload: bytes, error: Exception, topic: str | None) -> DeadLetter:
    cause = (str(error) if isinstance(error, BadInput) else f"{type(error).__name__}: {error}")[:2000]
    return DeadLetter(stage=stage, topic=topic, key=key, cause=cause, time_us=now_us(), payload=payload)
