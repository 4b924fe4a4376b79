"""The stage contract: what a stage may count on from a runner, and what it owes.

A stage is a function from one message and its asset's state to outputs.

- It does no I/O and reads no clock, so the same messages always give the same outputs. After a crash a runner
  repeats the messages since its checkpoint, and the repeated outputs carry the same identifiers.
- It gets one asset's messages one at a time and in order, so no result depends on where a batch begins.
- It remembers only through `AssetState`, which the runner saves together with its place in the topic.
- If it raises, that message's changes to the state are undone and the message becomes a dead letter.
"""

import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from stethos_common import wire
from stethos_common.assessments import Finding, ModelInput, Prediction
from stethos_common.windows import Telemetry, Window

Value = TypeVar("Value")
Input = TypeVar("Input")
Output = TypeVar("Output")


class AssetState:
    """One stage's memory of one asset. Values are immutable: `put` a new one to change it.

    Only changed keys are written, so keep what changes with every window apart from what is large.
    """

    def __init__(self, stored: Mapping[str, bytes] | None = None) -> None:
        self._values: dict[str, Any] = dict(stored or {})
        self._sizes = {key: len(value) for key, value in self._values.items()}
        self._changed: set[str] = set()
        self._undo: dict[str, Any] = {}

    def get(self, key: str, kind: type[Value]) -> Value | None:
        value = self._values.get(key)
        if isinstance(value, bytes):
            value = self._values[key] = wire.decode(value, kind)
        return value

    def keys(self, prefix: str = "") -> list[str]:
        return sorted(key for key in self._values if key.startswith(prefix))

    def put(self, key: str, value: object) -> None:
        """None deletes the key."""
        self._undo.setdefault(key, self._values.get(key))
        self._changed.add(key)
        if value is None:
            self._values.pop(key, None)
        else:
            self._values[key] = value

    @contextmanager
    def atomic(self) -> Iterator[None]:
        self._undo = {}
        try:
            yield
        except BaseException:
            for key, value in self._undo.items():
                self.put(key, value)
            raise
        finally:
            self._undo = {}  # Or every asset would keep its previous values alive too.

    def changes(self) -> dict[str, bytes | None]:
        """Encoded values of the keys changed since `mark_saved`; None for a deleted one that was stored."""
        encoded: dict[str, bytes | None] = {}
        for key in self._changed:
            if (value := self._values.get(key)) is not None:
                stored = encoded[key] = value if isinstance(value, bytes) else wire.encode(value)
                self._sizes[key] = len(stored)
            elif key in self._sizes:
                encoded[key] = None
        return encoded

    @property
    def size_bytes(self) -> int:
        """Of its values as they were loaded, or last encoded."""
        return sum(self._sizes.values())

    def mark_saved(self) -> None:
        for key in self._changed.difference(self._values):
            self._sizes.pop(key, None)
        self._changed.clear()


class Classifier(Protocol):
    """A trained model, as the feature and inference stages see it."""

    def prepare(self, source: Window | Telemetry) -> ModelInput:
        """Telemetry ends with the row to classify, and holds the rows before it."""

    def predict(self, prepared: ModelInput) -> Prediction: ...

    def finding(self, prediction: Prediction) -> Finding | None:
        """None for a healthy class, a doubtful one, or input out of range."""


Classifiers = Callable[[str], Classifier]
"""Looks a model up by the version that a profile names."""


def no_classifiers(model: str) -> Classifier:
    raise LookupError(f"model {model} is not loaded")


@dataclass(frozen=True, kw_only=True)
class Stage(Generic[Input, Output]):
    accepts: object
    """`Input` at run time, to decode messages with."""
    step: Callable[[Input, AssetState], Sequence[Output]]
    stateful: bool = True
    """False spares the runner loading and saving a state that `step` never uses."""
    tick: Callable[[AssetState, int], Sequence[Output]] | None = None
    """Called with the time, for each asset that waits for it, while the stage has caught up.

    It may change the state only when it gives an output, and must not raise. The memory runner never ticks.
    """
    waits_under: str = ""
    """An asset waits for `tick` while its state has a key that starts with this."""


class Node(NamedTuple):
    """A stage's place in the topology. It names its code, so that a process loads only the stage it runs."""

    name: str
    service: str
    stage: str
    """`module:function`, which takes `Classifiers` and gives the `Stage`."""
    reads: str
    publishes: str | None = None
    sink: str | None = None
    """In place of `publishes`: `module:function`, which takes the platform and gives what stores outputs."""
    gather_s: float = 0.1
    """On Kafka a batch has a fixed cost in round trips, so a stage that keeps up lets messages gather."""
    max_batch: int = 500
    """The most messages that it takes from Kafka at once, when it is behind."""

    def build(self, classifiers: Classifiers) -> Stage[Any, Any]:
        return pkgutil.resolve_name(self.stage)(classifiers)
