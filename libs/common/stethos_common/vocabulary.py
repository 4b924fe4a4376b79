"""The words that users see in every interface."""

from collections.abc import Iterable
from enum import StrEnum


class State(StrEnum):
    ASSESSED = "assessed"
    LEARNING = "learning"
    STOPPED = "stopped"
    SENSOR_FAULT = "sensor_fault"


class Severity(StrEnum):
    NORMAL = "normal"
    MINOR = "minor"
    MODERATE = "moderate"
    MAJOR = "major"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        """0 for normal to 4 for critical. Compare ranks: the values themselves compare as text."""
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def worst(severities: Iterable[Severity]) -> Severity:
    return max(severities, key=_RANKS.__getitem__, default=Severity.NORMAL)


class Fault(StrEnum):
    """The built-in faults. A `fault` field is a plain string, since a trained model adds its own classes."""

    BEARING_OUTER_RACE = "bearing_outer_race"
    BEARING_INNER_RACE = "bearing_inner_race"
    BEARING_BALL = "bearing_ball"
    BEARING_CAGE = "bearing_cage"
    UNBALANCE = "unbalance"
    MISALIGNMENT = "misalignment"
    BENT_SHAFT = "bent_shaft"
    LOOSENESS = "looseness"
    GEAR_WEAR = "gear_wear"
    STATOR_WINDING = "stator_winding"
    ROTOR_BAR = "rotor_bar"
    BEARING_DEFECT = "bearing_defect"
    LUBRICATION = "lubrication"
    GEAR_TOOTH = "gear_tooth"
    BELT = "belt"
    VANE_PASS = "vane_pass"
    CAVITATION = "cavitation"
    OIL_WHIRL = "oil_whirl"
    RUB = "rub"
    ELECTRICAL = "electrical"
    FRICTION = "friction"
    OVER_LIMIT = "over_limit"
    HIGH_VIBRATION = "high_vibration"
    ANOMALY = "anomaly"
    # Names alarms only: an assessment lists its sensor's problems apart from its findings.
    SENSOR_FAULT = "sensor_fault"


# These say that something is wrong without saying what, so a named fault replaces them.
UNNAMED_FAULTS = frozenset({Fault.ANOMALY, Fault.HIGH_VIBRATION})
