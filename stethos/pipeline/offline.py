"""`diagnose` and `replay`: a recording through the memory runner, with no server and no database."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from inspect import Signature, signature
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stethos.pipeline.extraction import Extraction, Extractors
from stethos.pipeline.memory import MemoryRunner, Results
from stethos_common.errors import BadInput
from stethos_common.events import FaultEvent
from stethos_common.stages import AssetState, Classifier, no_classifiers
from stethos_common.topics import FEATURES
from stethos_common.windows import Telemetry, Window
from stethos_diagnosis.references import learn_references
from stethos_diagnosis.summary import Diagnosis, RecordingSummary
from stethos_diagnosis.worst_machine import worst_machine
from stethos_features.stage import extract_next, place
from stethos_files import inputs
from stethos_files.flags import Flags
from stethos_files.read_ahead import read_ahead
from stethos_knowledge.advisor import Advisor, starter_advisor
from stethos_models.bundle import load


def diagnose(
    source: Any, *, baseline: Any = None, model: str | Path | None = None, **flags: Any
) -> Diagnosis:
    """What is wrong with the machine in `source`, how badly, why, and what to do.

    `source` is a path, an array, a data frame or a dict of arrays. `baseline` is the same for the machine
    when it was healthy, or a list of such recordings. `model` is a folder that `stethos train` wrote.
    `flags` are those of `stethos diagnose`, such as `sample_rate`, `unit`, `rpm` and `bearing`.
    Raises `BadInput`.
    """
    several = isinstance(baseline, list | tuple) and not any(isinstance(x, int | float) for x in baseline[:1])
    baselines = baseline if several else [] if baseline is None else [baseline]
    return Analyser(Flags(**flags), baselines=baselines, model=model).diagnose(source)


# So that `help` and editors show the flags, which are declared only in `Flags`.
_own = [each for each in signature(diagnose).parameters.values() if each.kind is not each.VAR_KEYWORD]
diagnose.__signature__ = Signature([*_own, *signature(Flags).parameters.values()])  # type: ignore[attr-defined]


class Analyser:
    """Learns the baselines and loads the model once, for any number of recordings."""

    def __init__(
        self,
        flags: Flags,
        *,
        baselines: Sequence[Any] = (),
        model: str | Path | None = None,
        advisor: Callable[[], Advisor] = starter_advisor,
        extractors: Extractors | None = None,
    ) -> None:
        """`advisor` gives the plant's knowledge. It is called once, when something first needs advice."""
        self._flags, self._extractors = flags, extractors or Extractors()
        self._advisor = cache(advisor)
        self._bundle = None if model is None else load(model)
        notes: list[str] = []
        self._baselines = learn_references(
            [
                map(partial(extract_next, state=AssetState()), inputs.read(source, flags, notes=notes))
                for source in baselines
            ]
        )
        self._baseline_notes = list(dict.fromkeys(notes))

    def diagnose(self, source: Any) -> Diagnosis:
        """For a route of several machines, the verdict on the worst. Its notes give the others."""
        runner, summaries = self._runner(), defaultdict[str, RecordingSummary](self.summary)
        notes: list[str] = []
        for message, results in self._judged(source, runner, notes):
            summaries[message.asset].add(message, *results)
        name = os.fspath(source) if isinstance(source, str | Path) else getattr(source, "file", None)
        name = name if isinstance(name, str) else None
        each = (summaries or {"": self.summary()}).items()
        found = worst_machine({asset: summary.diagnosis(name, self._advisor) for asset, summary in each})
        return dataclasses.replace(found, notes=(*found.notes, *notes))

    def replay(self, source: Any, summary: RecordingSummary, notes: list[str]) -> Iterator[FaultEvent]:
        """Each alarm change, as a server would have reported it.

        `summary` gets what was judged, and `notes` what was left out of the files.
        """
        runner = self._runner()
        for message, results in self._judged(source, runner, notes, progress=True):
            summary.add(message, *results)
            yield from runner.events(results.observations)

    def summary(self) -> RecordingSummary:
        return RecordingSummary(has_baseline=bool(self._baselines))

    def _runner(self) -> MemoryRunner:
        return MemoryRunner(self._classifier, baselines=self._baselines, advisor=self._advisor)

    def _classifier(self, version: str) -> Classifier:
        return self._bundle or no_classifiers(version)

    def _judged(
        self, source: Any, runner: MemoryRunner, notes: list[str], *, progress: bool = False
    ) -> Iterator[tuple[Window | Telemetry, Results]]:
        """Each message has the speed that it was judged at, which the report's plots need."""
        messages = inputs.read(source, self._flags, progress=progress, notes=notes)
        for each in self._extractions(messages):
            yield each.placed.judged, runner.process([each.result(self._classifier)], FEATURES)
        notes += [f"In the baseline: {note}" for note in self._baseline_notes if note not in notes]

    def _extractions(self, messages: Iterator[Window | Telemetry]) -> Iterator[Extraction]:
        """Workers get each batch before the last one is judged, so that they never wait."""
        states, begun = defaultdict[str, AssetState](AssetState), list[Extraction]()
        try:
            for batch in read_ahead(messages):
                placed = [place(self._with_model(each), states[each.asset]) for each in batch]
                earlier, begun = begun, self._extractors.begin(placed)
                yield from earlier
        except BadInput:
            # What came before a damaged stretch still counts.
            yield from begun
            raise
        yield from begun

    def _with_model(self, message: Window | Telemetry) -> Window | Telemetry:
        if self._bundle:
            return replace(message, profile=replace(message.profile, model=self._bundle.version))
        return message
