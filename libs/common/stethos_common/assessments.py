"""What inference says about one window."""

import hashlib
from enum import StrEnum
from typing import Literal

import numpy as np
from msgspec import Struct

from stethos_common.checks import Check, Coverage, Outcome
from stethos_common.vocabulary import Severity, State
from stethos_common.windows import Origin


def derived_id(*parts: object) -> str:
    """The same parts always give the same identifier, so a repeat has no second effect."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=10).hexdigest()


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    fault: str
    severity: Severity
    confidence: float
    channel: str | None
    evidence: str
    part: str | None = None
    frequency_hz: float | None = None
    basis: Literal["rule", "baseline", "model"] = "rule"
    """A physical rule or limit, a change from the learned baseline, or a trained model."""
    check: str | None = None
    """The check that failed."""
    shaft: str | None = None
    """Where the fault is, in a declared train."""
    symptoms: tuple[str, ...] = ()
    """The phenomena of the knowledge graph that the evidence shows, which pick the advice."""
    rotor: str | None = None
    """The first shaft of those that are coupled to `shaft`. A sensor on any of them feels its unbalance."""
    windows: int = 1
    """How many windows, up to its own, showed it together."""


class SensorProblem(Struct, frozen=True, kw_only=True):
    problem: str
    """`flat`, `clipped`, `stuck`, `non_finite`, `impossible`, `missing`, `detached`, `silent` or `clock`."""
    channel: str | None
    evidence: str


class TimeToLimit(Struct, frozen=True, kw_only=True):
    """The median and the 80% interval."""

    hours: float
    low_hours: float
    high_hours: float
    indicator: str


class Prediction(Struct, frozen=True, kw_only=True, rename={"label": "class"}):
    model: str
    label: str | None
    """None when the input is unlike the training data; `out_of_range` then says how."""
    probabilities: dict[str, float]
    out_of_range: str | None = None
    distance: float | None = None


class ModelInput(Struct, frozen=True, kw_only=True):
    """One window in the representation that one model asks for."""

    model: str
    tensors: dict[str, np.ndarray]
    out_of_range: str | None = None


class Resend(StrEnum):
    """Whether the same data has come before."""

    KNOWN = "known"
    POSSIBLE = "possible"
    """Too long ago to tell, or before the sensor relearned."""
    POSSIBLY_AVERAGED = "possibly_averaged"
    """The same, of fast telemetry, whose first coming is stored as a mean and so looks different."""


class Assessment(Struct, frozen=True, kw_only=True, omit_defaults=True, tag="assessment"):
    asset: str
    sensor: str
    time_us: int
    end_us: int
    received_us: int
    state: State
    severity: Severity | None
    """None where nothing could be judged."""
    findings: tuple[Finding, ...] = ()
    """By falling confidence."""
    sensor_problems: tuple[SensorProblem, ...] = ()
    notes: tuple[str, ...] = ()
    """What could not be checked, and why."""
    indicators: dict[str, dict[str, float]] = {}
    """Finite values, by channel and then by name."""
    units: dict[str, str] = {}
    """Of the channels that have one."""
    rpm: float | None = None
    regime: str | None = None
    health: float | None = None
    anomaly_score: float | None = None
    time_to_limit: TimeToLimit | None = None
    prediction: Prediction | None = None
    shadow_prediction: Prediction | None = None
    kind: str = "machine"
    part: str | None = None
    relearn_count: int = 0
    late: bool = False
    """Not after its channels' watermark. Its findings count, but it changes no learned baseline."""
    backfill: bool = False
    origin: Origin | None = None
    checks: tuple[Check, ...] = ()
    """Every check that was due. Severity, findings, coverage, health and notes follow from them."""
    coverage: Coverage | None = None
    """None in an assessment that was stored without its checks."""
    number: int = 0
    """Counts up within its sensor, which tells one that is delivered twice. 0 if it says nothing new."""
    resend: Resend | None = None
    baseline: str | None = None
    """Tells the baseline that it was compared with from the sensor's others, and from any later one."""
    is_seldom: bool = False
    """It is a reading of a route, or as rare. Alarms then wait for fewer of them."""
    between_rounds_s: float = 0.0
    """How far apart such readings are, once there have been three."""

    @property
    def id(self) -> str:
        return derived_id(self.asset, self.sensor, self.time_us)

    def outcome_of(self, check: str, channel: str | None) -> Outcome | None:
        """What became here of the check that a finding names. None if it is not in the list.

        A check with no channel stands for them all. A finding on a motor's phases joins their names with `+`.
        """
        channels = {None, channel, *(channel or "").split("+")}
        outcomes = {each.outcome for each in self.checks if each.check == check and each.channel in channels}
        return next(
            (each for each in (Outcome.FAILED, Outcome.NOT_CHECKED, Outcome.PASSED) if each in outcomes), None
        )
