"""An asset's condition now. Only a sensor that is heard and judged can vouch for a normal machine."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from stethos_alarms.silence import Contact
from stethos_common.alarms import Status
from stethos_common.assets import CRITICALITIES, TELEMETRY_SENSOR
from stethos_common.checks import Check, Coverage, Outcome
from stethos_common.clock import DAY_US, to_iso
from stethos_common.ordering import natural_order
from stethos_common.summaries import Latest, LatestHeadline
from stethos_common.vocabulary import Fault, Severity, State, worst
from stethos_diagnosis.health import highest_health

NO_DATA, SILENT, STALE = "no_data", "silent", "stale"
# For a sensor whose rhythm is unknown, such as one with loaded history only.
STALE_AFTER_US = DAY_US
# An asset takes the first of these states that any of its sensors has.
STATES = (State.SENSOR_FAULT, SILENT, STALE, NO_DATA, State.LEARNING, State.ASSESSED, State.STOPPED)
_UNHEARD = (SILENT, STALE, NO_DATA)
_HEARD = "sensor"


class OpenAlarm(Struct, frozen=True):
    id: str
    sensor: str
    fault: str
    severity: Severity
    status: str

    @property
    def is_active(self) -> bool:
        return self.status in (Status.UNACKNOWLEDGED, Status.ACKNOWLEDGED)


class SensorCondition(Struct, frozen=True):
    id: str
    state: str
    severity: Severity | None = None
    health: float | None = None
    hours_to_limit: float | None = None
    time: str | None = None
    coverage: Coverage | None = Coverage.NONE
    not_checked: Sequence[str] = ()


class AssetCondition(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    kind: str
    site: str | None
    line: str | None
    criticality: str
    simulated: bool
    out_of_service: bool
    state: str
    severity: Severity | None
    coverage: Coverage | None
    """None while a sensor's latest reading is one that was stored without its checks."""
    not_checked: Sequence[str]
    """What is missing, in a few words each."""
    health: float | None
    hours_to_limit: float | None
    trend: tuple[float, ...]
    """Of the least healthy sensor, oldest first."""
    time: str | None
    sensors: list[SensorCondition]
    alarms: list[OpenAlarm]


def sensor_condition(
    name: str, latest: LatestHeadline | None, contact: Contact | None, now_us: int
) -> SensorCondition:
    if latest is None:
        return SensorCondition(name, NO_DATA)
    until_us, then = _heard_until(latest, contact)
    state = then if now_us > until_us else latest.state
    time = to_iso(latest.time_us)
    # Damage that was last seen is still there, but good health that was last seen may be gone.
    if state in _UNHEARD and latest.severity is Severity.NORMAL:
        return SensorCondition(name, state, hours_to_limit=latest.hours_to_limit, time=time)
    seen = SensorCondition(name, state, latest.severity, latest.health, latest.hours_to_limit, time)
    if state in _UNHEARD:
        return seen
    return replace(seen, coverage=latest.coverage, not_checked=latest.not_checked)


def _heard_until(latest: LatestHeadline, contact: Contact | None) -> tuple[int, str]:
    """The last time at which the sensor counts as heard, and its state after that."""
    if contact and contact.silent_from is not None:
        return contact.silent_from, SILENT
    return (contact.heard if contact else latest.time_us) + STALE_AFTER_US, STALE


def holds_until_us(
    latest: Iterable[LatestHeadline], contacts: Mapping[tuple[str, str], Contact], now_us: int
) -> float:
    """After this, time alone changes the condition of these sensors' asset."""
    ends_us = [_heard_until(each, contacts.get((each.asset, each.sensor)))[0] for each in latest]
    return min((each for each in ends_us if each >= now_us), default=math.inf)


def current_checks(state: str, latest: Latest | None) -> Sequence[Check]:
    """The checks of a sensor in this state. Silence makes a pass lapse, and leaves a failure standing."""
    if latest is None:
        return [Check(_HEARD, None, Outcome.NOT_CHECKED, reason="The sensor has sent nothing yet")]
    if state not in _UNHEARD:
        return latest.checks
    reason = f"The sensor has sent nothing newer than {to_iso(latest.time_us)}"
    lapsed = [
        replace(each, outcome=Outcome.NOT_CHECKED, value=None, reason=reason)
        if each.outcome is Outcome.PASSED
        else each
        for each in latest.checks
    ]
    return [Check(_HEARD, None, Outcome.NOT_CHECKED, reason=reason), *lapsed]


def _coverage(sensors: Sequence[SensorCondition]) -> Coverage | None:
    coverages = {sensor.coverage for sensor in sensors} or {Coverage.NONE}
    if len(coverages) == 1:
        return coverages.pop()
    return None if coverages == {Coverage.FULL, None} else Coverage.PARTIAL


def _not_checked(sensors: Sequence[SensorCondition]) -> list[str]:
    names = []
    for sensor in sensors:
        if sensor.coverage is Coverage.NONE:
            names.append(f"sensor {sensor.id}")
        else:
            names += [name if len(sensors) == 1 else f"{name} ({sensor.id})" for name in sensor.not_checked]
    return names


def verdict(
    sensors: Sequence[SensorCondition], open_alarms: Sequence[OpenAlarm]
) -> tuple[str, Severity | None]:
    """An asset's state and severity."""
    active = [alarm for alarm in open_alarms if alarm.is_active]
    states = {sensor.state for sensor in sensors} or {NO_DATA}
    doubted = {alarm.sensor for alarm in active if alarm.fault == Fault.SENSOR_FAULT}
    if any(sensor.id in doubted and sensor.state not in _UNHEARD for sensor in sensors):
        states.add(State.SENSOR_FAULT)
    state = min(states, key=STATES.index)
    severity = worst(
        [sensor.severity for sensor in sensors if sensor.severity]
        + [alarm.severity for alarm in active if alarm.fault != Fault.SENSOR_FAULT]
    )
    is_vouched_for = state in (State.ASSESSED, State.LEARNING) and all(
        sensor.severity or sensor.state == State.STOPPED for sensor in sensors
    )
    return state, severity if severity.rank or is_vouched_for else None


def asset_condition(
    asset_id: str,
    spec: Mapping[str, Any],
    out_of_service: bool,
    latest: Mapping[str, LatestHeadline],
    contacts: Mapping[tuple[str, str], Contact],
    open_alarms: Sequence[OpenAlarm],
    now_us: int,
) -> AssetCondition:
    """`spec` is the declaration as stored. `latest` is by sensor, and `contacts` by asset and sensor."""
    names = dict.fromkeys([*spec.get("sensors", ()), *latest.keys() & {TELEMETRY_SENSOR}])
    sensors = [
        sensor_condition(name, latest.get(name), contacts.get((asset_id, name)), now_us) for name in names
    ]
    state, severity = verdict(sensors, open_alarms)
    measured = [(sensor.health, sensor.id) for sensor in sensors if severity and sensor.health is not None]
    health, weakest = min(measured) if measured else (None, "")
    if health is not None and severity:
        # An alarm can be active while the last window was quiet, and health must not contradict it.
        health = min(health, highest_health(severity))
    ahead = [sensor.hours_to_limit for sensor in sensors if sensor.hours_to_limit is not None]
    return AssetCondition(
        id=asset_id,
        name=spec.get("name") or asset_id,
        kind=spec.get("kind", "machine"),
        site=spec.get("site"),
        line=spec.get("line"),
        criticality=spec.get("criticality", "medium"),
        simulated=spec.get("simulated", False),
        out_of_service=out_of_service,
        state=state,
        severity=severity,
        coverage=_coverage(sensors),
        not_checked=_not_checked(sensors),
        health=health,
        hours_to_limit=min(ahead, default=None),
        trend=() if health is None else (*latest[weakest].recent_health, health),
        time=max((sensor.time for sensor in sensors if sensor.time), default=None),
        sensors=sensors,
        alarms=sorted(open_alarms, key=lambda alarm: (not alarm.is_active, -alarm.severity.rank)),
    )


def urgency(asset: AssetCondition) -> tuple[Any, ...]:
    # A machine that nobody is watching comes after every fault, and before every normal one.
    rank = asset.severity.rank if asset.severity else 0 if asset.state == State.STOPPED else 0.5
    # Health wanders a little, and must not reorder a list of normal machines under the reader's hand.
    return (
        asset.out_of_service,
        -rank,
        -CRITICALITIES.index(asset.criticality),
        (asset.health or 0) // 5 if rank >= 1 else 0,
        natural_order(asset.name.casefold()),
        asset.id,
    )
