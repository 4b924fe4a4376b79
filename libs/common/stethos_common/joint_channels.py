"""Which channels are a robot joint's position, speed, torque, current or temperature."""

import functools
import math
import re
from collections import defaultdict
from typing import Literal, NamedTuple

from stethos_common.profiles import Channel
from stethos_common.units import MOTIONS, UNITS, find_unit

JointQuantity = Literal["position", "speed", "torque", "current", "temperature"]

# Controllers log up to 1 kHz. Far above that, a current without a position or speed is a motor's phase.
FASTEST_CONTROLLER_HZ = 1100.0
PHASES = 3
# A triaxial sensor has three channels of a kind, and an IMU's quaternion four.
MOST_SENSOR_AXES = 4

RADIANS_PER_UNIT = {
    r"rad(ians?)?|m": 1.0,
    r"deg(rees?)?|°|grad": math.pi / 180,
    r"rev|turns?": 2 * math.pi,
    r"mm": 1e-3,
}
"""A linear axis is measured in metres where a rotary one is in radians."""
_PER_SECOND = r"(/s(ec)?|[ ·]?s\^?-1)"
_SPEED_UNITS = {f"({unit}){_PER_SECOND}": factor for unit, factor in RADIANS_PER_UNIT.items()} | {
    r"rpm|1/min": 2 * math.pi / 60,
    r"dps": math.pi / 180,
}
_BY_UNIT: dict[JointQuantity, str] = {
    "position": r"rad(ians?)?|deg(rees?)?|°",
    "speed": rf"(rad|deg|°){_PER_SECOND}",
    "torque": r"[km]?n[ ·.*-]?m",
    "current": r"m?a|amps?",
    "temperature": r"°[cf]|℃|deg ?[cf]",
}
_COUNTS = r"counts?|cts|inc\w*|pulses?|ticks?|steps?"
# In any other unit, `Q1` is reactive power or a flow, and `position` a proximity probe.
_MOTION_UNITS: dict[JointQuantity, str] = {
    "position": "|".join((*RADIANS_PER_UNIT, _COUNTS, "-?")),
    "speed": "|".join((*_SPEED_UNITS, f"({_COUNTS}){_PER_SECOND}", "[%-]?")),
}
_BY_NAME: dict[JointQuantity, str] = {
    "temperature": r"temp\w*|tmp",
    "torque": r"torques?|torq|trq|tau|moment|drehmoment|efforts?",
    "current": r"currents?|curr?|strom|iq",
    "speed": r"speeds?|spd|vel|velocity|velocities|qd|dq|qdot|omega|geschwindigkeit",
    "position": r"positions?|pos|angles?|q|theta|winkel|axis act",
}
_DECLARED: dict[str | None, JointQuantity] = {each: each for each in _BY_NAME}
# What the controller asks for or works out, and what belongs to the tool: `target_q`, `q_d`, `tau_ext`.
_NOT_MEASURED = re.compile(
    r"\b(target|cmd|command\w*|des|desired|ref|reference|set ?point|soll\w*|err|error|ext|external|limit|max"
    r"|min|window|qdd|ddq|dtau|acc\w*|vib\w*|rms|tcp|tool|cart\w*|phase|gravity|disturbance)\b|\b(q|dq|j) d\b"
)
_MARKED = re.compile(r"\b(?:j|jt|jnt|joint|axis|ax|achse|a|rax) (\d{1,2})\b")
_ANALOGUE_INPUT = re.compile(r"\ba \d")
_NUMBER = re.compile(r"\b(\d{1,2})\b")
_ROBOT_WORDS = re.compile(r"\b(q|qd|dq|qdot|tau|joints?|axis|effort)\b")
_NAMED = re.compile(r"(.+?)[/._ ](position|velocity|effort|speed|torque|current|temperature)", re.IGNORECASE)
_ROS_FIELDS: dict[str, JointQuantity] = {"position": "position", "velocity": "speed", "effort": "torque"}
_JOINT_STATE = re.compile(rf"(.+)/({'|'.join(_ROS_FIELDS)})")
_LIMBS = re.compile(r"\b(joint|shoulder|elbow|wrist)\b")
_PLAIN_WORDS = {"joint", "axis", "actual", "measured", "motor", "rad", "deg", "s", "nm", "a"}


class JointChannels(NamedTuple):
    name: str
    """Such as `joint 2`, or the name that ROS gives it."""
    position: int | None
    speed: int | None
    effort: int | None
    """The current where there is one, since a torque sensor may sit behind the reducer."""
    temperature: int | None
    places: tuple[int, ...]
    """All of its channels. Each of these is an index."""
    spare_efforts: tuple[int, ...] = ()
    """Of the same quantity as `effort`, such as a second robot's in one log."""

    @property
    def has_motion(self) -> bool:
        return self.position is not None or self.speed is not None


class _JointReading(NamedTuple):
    joint: str
    quantity: JointQuantity
    is_marked: bool
    """Whether its name speaks of a robot. `speed_1` and `current_1` may be a pump's."""


def radians_per_unit(unit: str, *, of_speed: bool = False) -> float | None:
    """None where the unit does not say."""
    units, plain = _SPEED_UNITS if of_speed else RADIANS_PER_UNIT, unit.strip().lower()
    return next((factor for pattern, factor in units.items() if re.fullmatch(pattern, plain)), None)


@functools.lru_cache(maxsize=1024)
def joints_of(channels: tuple[Channel, ...], *, on_robot: bool = False) -> tuple[JointChannels, ...]:
    """From the base to the tool. Unless `on_robot`, the names must leave no doubt that these are joints."""
    found: defaultdict[str, dict[JointQuantity, list[int]]] = defaultdict(dict)
    marked = set()
    for place, channel in enumerate(channels):
        if reading := _reading(channel):
            found[reading.joint].setdefault(reading.quantity, []).append(place)
            if reading.is_marked:
                marked.add(reading.joint)
    # Channels with no joint's name make one joint, unless they stand beside others that have one.
    unnamed = found.pop("joint", {})
    candidates = found or {"joint": unnamed}
    shafts = sum("position" in places for places in candidates.values())
    is_shaft = shafts == 1 and _is_test_rig(channels)
    joints = []
    for name, places in candidates.items():
        first = {quantity: min(each, key=lambda at: channels[at].name) for quantity, each in places.items()}
        effort = first.get("current", first.get("torque"))
        is_whole = effort is not None and {"position", "speed"} <= first.keys() and not is_shaft
        if is_whole or ((on_robot or name in marked) and first.keys() - {"temperature"}):
            every = tuple(place for each in places.values() for place in each)
            motion = first.get("position"), first.get("speed")
            spare = tuple(at for each in places.values() if effort in each for at in each if at != effort)
            joints.append(JointChannels(name, *motion, effort, first.get("temperature"), every, spare))
    if all(re.fullmatch(r"joint \d+", joint.name) for joint in joints):
        joints.sort(key=lambda joint: int(joint.name.split()[1]))
    return tuple(joints)


def is_robot(kind: str) -> bool:
    return "robot" in kind.lower() or "cobot" in kind.lower()


def is_joint_unit(unit: str | None) -> bool:
    """Whether it is an angle, a speed of turning or a torque, which no waveform comes in."""
    units = (_BY_UNIT["position"], _BY_UNIT["speed"], _BY_UNIT["torque"], _BY_UNIT["temperature"], "rpm")
    return any(re.fullmatch(each, (unit or "").strip().lower()) for each in units)


def is_joint_log(
    channels: tuple[Channel, ...], rate_hz: float, *, on_robot: bool, expects_waveform: bool
) -> bool:
    """Whether evenly spaced samples are a controller's log. In doubt they are waveforms."""
    joints, is_slow = joints_of(channels, on_robot=on_robot), rate_hz <= FASTEST_CONTROLLER_HZ
    moving = [joint for joint in joints if joint.has_motion]
    has_two_signals = [each for each in moving if (each.position, each.speed, each.effort).count(None) <= 1]
    if any(is_slow or joint.name != "joint" for joint in has_two_signals):
        return True
    # One signal of each joint may as well be `axis1_vel` of a vibration sensor, or `q0` of an IMU.
    if moving and all(is_joint_unit(each.unit) for each in channels):
        return True
    if not is_slow or any(map(is_vibration, channels)):
        return False
    if moving and (len(moving) > MOST_SENSOR_AXES or (on_robot and not expects_waveform)):
        return True
    efforts = [channels[joint.effort] for joint in joints if joint.effort is not None]
    marked = [each.quantity for each in map(_reading, efforts) if each and each.is_marked]
    may_be_phases = all(_ANALOGUE_INPUT.search(_words(each.name)) for each in efforts)
    fewest = PHASES + 1 if may_be_phases and not on_robot else PHASES
    return "torque" in marked or (len(marked) >= fewest and not expects_waveform)


def is_vibration(channel: Channel) -> bool:
    unit = find_unit(channel.unit)
    return unit is not None and UNITS[unit].quantity in MOTIONS


def _is_test_rig(channels: tuple[Channel, ...]) -> bool:
    """Beside a motor's phases, or an accelerometer and a speed in rpm, one angle is a shaft's encoder."""
    units = [each.unit.strip().lower() for each in channels]
    currents = sum(
        bool(re.fullmatch(_BY_UNIT["current"], unit) or re.search(r"\bcurrent\b", _words(each.name)))
        for each, unit in zip(channels, units, strict=True)
    )
    return currents >= PHASES or ("rpm" in units and any(map(is_vibration, channels)))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()


def _joint_name(stem: str) -> str:
    number = _MARKED.fullmatch(_words(stem))
    return f"joint {int(number[1])}" if number else stem


@functools.lru_cache(maxsize=4096)
def _reading(channel: Channel) -> _JointReading | None:
    is_ros_unit = not channel.unit or is_joint_unit(channel.unit)
    if not channel.role and is_ros_unit and (of_ros := _JOINT_STATE.fullmatch(channel.name)):
        is_marked = of_ros[2] == "effort" or channel.unit.startswith("rad")
        return _JointReading(_joint_name(of_ros[1]), _ROS_FIELDS[of_ros[2]], is_marked)
    words, part = _words(channel.name), _words(channel.part or "")
    if (quantity := _quantity(channel, words)) is None:
        return None
    if number := _MARKED.search(part):
        return _JointReading(f"joint {int(number[1])}", quantity, True)
    if (
        (named := _NAMED.fullmatch(channel.name))
        and _LIMBS.search(stem := _words(named[1]))
        and stem != "joint"
    ):
        return _JointReading(_joint_name(named[1]), quantity, True)
    if number := _MARKED.search(words):
        return _JointReading(f"joint {int(number[1])}", quantity, True)
    if channel.role and channel.part:
        return _JointReading(channel.part, quantity, bool(_LIMBS.search(part)))
    if numbers := _NUMBER.findall(words):
        return _JointReading(f"joint {int(numbers[-1])}", quantity, bool(_ROBOT_WORDS.search(words)))
    if channel.role or len(set(words.split()) - _PLAIN_WORDS) <= 1:
        return _JointReading("joint", quantity, False)
    return None


def _quantity(channel: Channel, words: str) -> JointQuantity | None:
    """A declared role comes first, then the unit, then the name."""
    if channel.role:
        return _DECLARED.get(channel.role)
    if _NOT_MEASURED.search(words):
        return None
    unit = channel.unit.strip().lower()
    if stated := next((each for each, units in _BY_UNIT.items() if re.fullmatch(units, unit)), None):
        return stated
    named = next((each for each, names in _BY_NAME.items() if re.search(rf"\b({names})\b", words)), None)
    if named and not re.fullmatch(_MOTION_UNITS.get(named, ".*"), unit):
        return None
    # A velocity in millimetres or inches a second is a vibration, unless it is declared to be a speed.
    return None if re.fullmatch(r"m?g|ips|(mm|in)/s.*|m/s\^?[2²]|m?v", unit) else named
