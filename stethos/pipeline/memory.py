"""The memory runner: the stages with no database, for `diagnose`, `replay` and fast tests."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from stethos.pipeline.topology import INFERENCE, REASONING, RECORDER, flow
from stethos_alarms.latest_alarms import LatestAlarms
from stethos_common.alarms import Observation
from stethos_common.allocator import keep_freed_memory
from stethos_common.assessments import Assessment
from stethos_common.clock import now_us
from stethos_common.events import FaultEvent, fault_event
from stethos_common.features import Features
from stethos_common.stages import AssetState, Classifiers, Node, Stage, no_classifiers
from stethos_common.topics import WINDOWS
from stethos_common.windows import Telemetry, Window
from stethos_diagnosis.advice import advise
from stethos_knowledge.advisor import Advisor, starter_advisor


class Results(NamedTuple):
    assessments: list[Assessment]
    observations: list[Observation]


class MemoryRunner:
    """A stage's error is raised, since there is nowhere to keep a dead letter."""

    def __init__(
        self,
        classifiers: Classifiers = no_classifiers,
        *,
        baselines: Mapping[str, bytes] | None = None,
        advisor: Callable[[], Advisor] = starter_advisor,
    ) -> None:
        """`baselines` is the inference stage's state that every asset starts from."""
        keep_freed_memory()
        self._classifiers, self._baselines = classifiers, baselines
        self._stages: dict[Node, Stage[Any, Any]] = {}
        self._states: dict[tuple[Node, str], AssetState] = {}
        self._alarms = LatestAlarms(advise=lambda seen: advise(advisor(), seen.condition, kind=seen.kind))
        self._sequence = 0

    def process(self, messages: Sequence[Window | Features | Telemetry], topic: str = WINDOWS) -> Results:
        outputs = flow({topic: messages}, self._run)
        observations = [output for output in outputs[REASONING] if isinstance(output, Observation)]
        return Results(outputs[INFERENCE], observations)

    def events(self, observations: Iterable[Observation]) -> list[FaultEvent]:
        """The alarm changes that a server would announce."""
        events = []
        for seen in observations:
            for alarm, event in self._alarms.observe(seen, now_us()):
                if event:
                    self._sequence += 1
                    events.append(fault_event(alarm, event, sequence=self._sequence, time_us=seen.time_us))
        return events

    def state(self, node: Node, asset: str) -> AssetState:
        if (node, asset) not in self._states:
            self._states[node, asset] = AssetState(self._baselines if node is INFERENCE else None)
        return self._states[node, asset]

    def _run(self, node: Node, messages: list[Any]) -> list[Any]:
        if node is RECORDER or not messages:
            return []
        if node not in self._stages:
            self._stages[node] = node.build(self._classifiers)
        step = self._stages[node].step
        return [output for message in messages for output in step(message, self.state(node, message.asset))]
