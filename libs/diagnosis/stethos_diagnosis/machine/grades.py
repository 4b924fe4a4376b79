"""A limit with a step for each severity."""

from typing import NamedTuple

from stethos_common.vocabulary import Severity
from stethos_diagnosis.results import Threshold


class Grades(NamedTuple):
    steps: tuple[tuple[Severity, float], ...]
    """Where each severity starts, the mildest first."""
    unit: str | None
    source: str
    is_lower: bool = False

    @property
    def start(self) -> float:
        return self.steps[0][1]

    @property
    def threshold(self) -> Threshold:
        return Threshold(self.start, self.unit, self.source, self.is_lower)

    def next_step(self, value: float) -> float | None:
        """The upper limit that a rising value comes to next."""
        return next((limit for _, limit in self.steps if limit > value), None)

    def reached(self, value: float) -> tuple[Severity, float] | None:
        """The gravest step that the value has reached."""
        for severity, limit in reversed(self.steps):
            if value <= limit if self.is_lower else value >= limit:
                return severity, limit
        return None
