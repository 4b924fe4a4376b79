"""The feature stage in a server. It keeps the assets' state, and its extractors do the rest."""

import dataclasses
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stethos.pipeline.extraction import Extraction, Extractors
from stethos.pipeline.topology import FEATURE_EXTRACTION
from stethos_common import wire
from stethos_common.stages import Classifiers
from stethos_common.windows import Origin, Telemetry, Window
from stethos_features.stage import Placed, place
from stethos_runtime.workers import Worker
from stethos_store.database import Database, is_outage


class FeatureWorker(Worker):
    def __init__(self, classifiers: Classifiers, extractors: Extractors) -> None:
        stage = FEATURE_EXTRACTION.build(classifiers)
        super().__init__(FEATURE_EXTRACTION, dataclasses.replace(stage, step=lambda *given: [place(*given)]))
        self._classifiers, self.extractors = classifiers, extractors
        self._guided: set[str] = set()
        """The assets whose telemetry gives their windows a speed or a load."""

    def anew(self) -> "FeatureWorker":
        return FeatureWorker(self._classifiers, self.extractors)

    def load_and_run(self, database: Database, messages: Iterable[Any]) -> list[Any]:
        return list(self.finished(self.begin(database, messages)))

    def begin_early(self, messages: Sequence[Window | Telemetry]) -> list[Extraction]:
        """From any thread, before their turn. It guesses that the state will add nothing to them."""
        windows = (each for each in messages if isinstance(each, Window) and each.asset not in self._guided)
        return self.extractors.begin([Placed(each, each.context, each.context) for each in windows])

    def begin(
        self, database: Database, messages: Iterable[Any], early: Mapping[Origin | None, Extraction] = {}
    ) -> list[Extraction]:
        """Of those begun `early`, by their windows' origins, the ones that guessed right are taken."""
        batch: list[Placed] = super().load_and_run(database, messages)
        taken: dict[int, Extraction] = {}
        for row, placed in enumerate(batch):
            if isinstance(window := placed.message, Window):
                if placed.context != window.context:
                    self._guided.add(window.asset)
                elif guess := early.get(window.origin):
                    taken[row] = guess._replace(placed=placed)
        rest = [each for row, each in enumerate(batch) if row not in taken]
        self.extractors.start_for(rest)
        begun = iter(self.extractors.begin(rest))
        return [taken.get(row) or next(begun) for row in range(len(batch))]

    def finished(self, messages: Iterable[Any]) -> Iterator[Any]:
        """One by one, so that the next stage can judge the first while the last is being extracted."""
        for each in messages:
            try:
                started = time.perf_counter()
                extracted = each.result(self._classifiers) if isinstance(each, Extraction) else each
                self._seconds.inc(time.perf_counter() - started)
            except Exception as error:
                if is_outage(error):
                    raise
                message = each.placed.message
                self.set_aside(message.asset, wire.encode(message), error, self.node.reads)
            else:
                yield extracted
