"""ROS 2 bags, as a folder or as one SQLite or MCAP file: one topic of `JointState` or `Imu` messages."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from stethos_common.errors import BadInput
from stethos_files.columns import Column
from stethos_files.dates import SECOND_NS
from stethos_files.failures import listing
from stethos_files.omissions import Omissions
from stethos_files.options import ReadOptions
from stethos_files.tables import Batch, Table

try:
    from rosbags.rosbag2 import Reader, ReaderError
    from rosbags.typesys import Stores, get_typestore
except ImportError:
    raise BadInput("ROS bags need the extra `ros`: in the clone, run pip install '.[ros]'") from None

JOINT_STATE, IMU = "sensor_msgs/msg/JointState", "sensor_msgs/msg/Imu"
# The first so many messages say which columns there are. A gripper may publish far less often than its arm.
HEAD_MESSAGES = 2000
BATCH_MESSAGES = 4096
# Some drivers put the motor's current in `effort`, so it gets no unit.
_UNITS = {"position": "rad", "velocity": "rad/s", "effort": None, "x": "m/s2", "y": "m/s2", "z": "m/s2"}

Values = dict[str, float]
_Message = tuple[int, int, Values]
"""When it was recorded, its own stamp, and its values by column."""


def _joint_values(message: Any) -> Values:
    values: Values = {}
    for field in ("position", "velocity", "effort"):
        numbers = getattr(message, field).tolist()
        if numbers and len(numbers) != len(message.name):
            raise BadInput(f"a message names {len(message.name)} joints, and its {field} has {len(numbers)}")
        values.update(zip([f"{name}/{field}" for name in message.name], numbers, strict=False))
    return values


def _imu_values(message: Any) -> Values:
    # By the message's definition, this says that the sensor gives no acceleration.
    if message.linear_acceleration_covariance[0] == -1:
        return {}
    return {axis: getattr(message.linear_acceleration, axis) for axis in "xyz"}


_VALUES: dict[str, Callable[[Any], Values]] = {JOINT_STATE: _joint_values, IMU: _imu_values}


@cache
def _types() -> Any:
    """These two messages are the same in every release of ROS 2, and older bags hold no definitions."""
    return get_typestore(Stores.ROS2_HUMBLE)


def _opened(path: Path) -> Reader:
    try:
        reader = Reader(path)
        reader.open()
    except ReaderError as error:
        raise BadInput(
            f"it is no whole ROS 2 bag ({error}): if its recording was cut short, "
            "mend it with `mcap recover` or `ros2 bag reindex`"
        ) from None
    return reader


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    with closing(_opened(path)) as reader:
        omissions, counts = Omissions(), Counter[tuple[str, str]]()
        for each in reader.connections:
            counts[each.topic, each.msgtype] += each.msgcount
        topic, kind = _chosen(counts, options.sheet, omissions)
        connections = [each for each in reader.connections if (each.topic, each.msgtype) == (topic, kind)]

        def messages() -> Iterator[_Message]:
            for _, recorded_ns, raw in reader.messages(connections):
                message = _types().deserialize_cdr(raw, kind)
                stamp = message.header.stamp
                yield recorded_ns, stamp.sec * SECOND_NS + stamp.nanosec, _VALUES[kind](message)

        head = list(islice(messages(), HEAD_MESSAGES))
        seen = dict.fromkeys(name for *_, values in head for name in values)
        names = [name for name in seen if any(math.isfinite(each[2].get(name, math.nan)) for each in head)]
        if not names:
            raise BadInput(f"the messages of {topic} hold no values")
        stamps = np.array([each[1] for each in head])
        # A driver may leave its stamps at zero, and several on one topic do not keep their order.
        has_stamps = stamps[-1] > stamps[0] and bool((np.diff(stamps) >= 0).all())
        if not has_stamps:
            omissions.say(f"The stamps of {topic} do not rise, so the times of recording were used")
        if kind == IMU:
            omissions.leave_out(
                ["orientation", "angular_velocity"], "as another quantity than the one judged"
            )

        def read(indices: Sequence[int]) -> Iterator[Batch]:
            stream = messages()
            while batch := list(islice(stream, BATCH_MESSAGES)):
                others = {name for *_, values in batch for name in values}.difference(names)
                omissions.leave_out(sorted(others), "as having no values at the start of the bag")
                yield [
                    np.array([values.get(names[index - 1], math.nan) for *_, values in batch])
                    if index
                    else np.array([each[1 if has_stamps else 0] for each in batch], "M8[ns]")
                    for index in indices
                ]

        signals = [Column(name, _UNITS[name.rpartition("/")[2]], has_fractions=True) for name in names]
        columns = [Column("time", kind="date", is_utc=True), *signals]
        yield Table(columns=columns, read=read, rows=counts[topic, kind], omissions=omissions)


def _chosen(counts: Counter[tuple[str, str]], wanted: str | None, omissions: Omissions) -> tuple[str, str]:
    """The topic that is asked for, or else the busiest one of joints, or else of an IMU."""
    known = [each for each, count in counts.most_common() if count and each[1] in _VALUES]
    known.sort(key=lambda each: each[1] != JOINT_STATE)
    if not known:
        topics = listing([topic for topic, _ in counts]) or "none"
        raise BadInput(f"it has no JointState or Imu messages: its topics are {topics}")
    fitting = [each for each in known if wanted is None or each[0].lstrip("/") == wanted.lstrip("/")]
    if not fitting:
        topics = listing([topic for topic, _ in known])
        raise BadInput(f"it has no topic {wanted!r} of JointState or Imu messages: choose from {topics}")
    omissions.leave_out((each[0] for each in known if each != fitting[0]), "as another topic (see --sheet)")
    omissions.leave_out(
        (topic for topic, kind in counts if kind not in _VALUES), "as neither JointState nor Imu"
    )
    return fitting[0]
