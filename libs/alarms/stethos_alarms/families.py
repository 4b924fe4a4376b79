"""Which findings are one cause, and which causes are one problem."""

from stethos_common.alarms import Condition
from stethos_common.assessments import Finding
from stethos_common.checks import JOINT_CHECKS
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault

UNNAMED, SHAFT = "anomaly", "shaft"
_FAMILIES: dict[str, str] = {
    **dict.fromkeys(UNNAMED_FAULTS, UNNAMED),
    **{fault: "bearing" for fault in Fault if fault.startswith("bearing_")},
    Fault.LUBRICATION: "bearing",
    **dict.fromkeys((Fault.UNBALANCE, Fault.MISALIGNMENT, Fault.BENT_SHAFT, Fault.LOOSENESS), SHAFT),
    Fault.GEAR_TOOTH: Fault.GEAR_WEAR.value,
    Fault.SENSOR_FAULT: "sensor",
}


def cause(found: Finding | Condition) -> str:
    """The fault, with its check and channel where the fault's name alone does not say what is wrong."""
    if found.fault in (Fault.SENSOR_FAULT, Fault.OVER_LIMIT) or found.check in JOINT_CHECKS:
        return f"{found.fault}/{found.check or ''}/{found.channel or ''}"
    return found.fault


def family(found: Finding | Condition) -> str:
    return cause(found) if found.check in JOINT_CHECKS else _FAMILIES.get(found.fault) or cause(found)
