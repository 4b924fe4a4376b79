"""A check: one thing that was looked at, or should have been. A verdict is a list of them."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import asdict

# A robot's joints wear apart from each other, so what these find on two channels is two faults.
JOINT_CHECKS = ("friction", "ripple")


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_CHECKED = "not_checked"


class Coverage(StrEnum):
    """How many of the checks that were due could run."""

    FULL = "full"
    PARTIAL = "partial"
    NONE = "none"


class Check(Struct, frozen=True, array_like=True, gc=False):
    """Stored and sent as an array, since every assessment has several. Users get `as_dict`."""

    check: str
    """What was looked at, such as `velocity`, `bearing`, `baseline` or `limit:oil`."""
    channel: str | None
    outcome: Outcome
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    reason: str | None = None
    """Why it failed or could not run. For one that passed, why a candidate fault was rejected."""
    source: str | None = None
    """Where the limit comes from."""
    is_lower_limit: bool = False

    @property
    def margin(self) -> float | None:
        """The room that is left, as a share of the limit. Negative past it."""
        if self.value is None or not self.limit:
            return None
        room = self.value - self.limit if self.is_lower_limit else self.limit - self.value
        return round(room / abs(self.limit), 3)

    @property
    def is_in_doubt(self) -> bool:
        """It is past its limit, but could not be judged."""
        return self.outcome is Outcome.NOT_CHECKED and (self.margin or 0) < 0

    def as_dict(self) -> dict[str, object]:
        return asdict(self) | {"margin": self.margin}


def coverage_of(checks: Iterable[Check]) -> Coverage:
    outcomes = {check.outcome for check in checks}
    if outcomes <= {Outcome.NOT_CHECKED}:
        return Coverage.NONE
    return Coverage.PARTIAL if Outcome.NOT_CHECKED in outcomes else Coverage.FULL
