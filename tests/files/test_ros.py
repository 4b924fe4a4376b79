import sys

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import stethos
from stethos_common.errors import BadInput
from stethos_files import inputs
from stethos_files.flags import Flags
from stethos_signals.simulator import Shift, SimulatedArm

TYPES = get_typestore(Stores.ROS2_HUMBLE)
START_NS = 1_790_000_000 * 10**9
JOINTS = [
    f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]


def new(name, *fields):
    return TYPES.types[name.replace("/", "/msg/")](*fields)


def header(time_ns):
    return new("std_msgs/Header", new("builtin_interfaces/Time", *divmod(time_ns, 10**9)), "")


def joint_state(time_ns, names, *arrays):
    return new("sensor_msgs/JointState", header(time_ns), names, *(np.array(each, float) for each in arrays))


def imu(time_ns, x):
    turn, still = new("geometry_msgs/Quaternion", 0, 0, 0, 1), new("geometry_msgs/Vector3", 0, 0, 0)
    felt, unknown = new("geometry_msgs/Vector3", x, 0.5 * x, 9.81 + x), np.zeros(9)
    return new("sensor_msgs/Imu", header(time_ns), turn, unknown, still, unknown, felt, unknown)


def save(folder, topics, storage=StoragePlugin.SQLITE3, compression=None):
    """`topics` holds, by name, each message with its time of recording."""
    writer = Writer(folder, version=9, storage_plugin=storage)
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, messages in topics.items():
            kind = messages[0][1].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=TYPES)
            for time_ns, message in messages:
                writer.write(connection, time_ns, TYPES.serialize_cdr(message, kind))
    return folder


def mixed():
    times_ns = (START_NS + np.arange(400) * 2_500_000).tolist()
    return {
        "/joint_states": [
            (time_ns + 900_000, joint_state(time_ns, ["lift", "reach"], [row, -row], [], [2 * row, np.nan]))
            for row, time_ns in enumerate(times_ns)
        ],
        "/wrist/imu": [(time_ns, imu(time_ns, np.sin(row))) for row, time_ns in enumerate(times_ns)],
        "/chatter": [(START_NS, new("std_msgs/String", "hello"))],
    }


def rewritten(folder):
    """By the MCAP project's own writer, in compressed chunks."""
    path = folder.parent / "other.mcap"
    with next(folder.glob("*.mcap")).open("rb") as source, path.open("wb") as target:
        writer, channels = McapWriter(target, chunk_size=4096), {}
        writer.start("ros2")
        for schema, channel, message in make_reader(source).iter_messages():
            if channel.id not in channels:
                known = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "cdr", known)
            writer.add_message(channels[channel.id], message.log_time, message.data, message.publish_time)
        writer.finish()
    return path


@pytest.mark.parametrize(
    ("storage", "compression", "source"),
    [
        (StoragePlugin.SQLITE3, None, lambda folder: folder),
        (StoragePlugin.SQLITE3, None, lambda folder: next(folder.glob("*.db3"))),
        (StoragePlugin.SQLITE3, CompressionMode.FILE, lambda folder: folder),
        (StoragePlugin.SQLITE3, CompressionMode.MESSAGE, lambda folder: folder),
        (StoragePlugin.MCAP, None, lambda folder: folder),
        (StoragePlugin.MCAP, None, rewritten),
    ],
)
def test_each_kind_of_bag_gives_its_joints_and_names_the_rest(tmp_path, storage, compression, source):
    notes = []
    (message,) = inputs.read(source(save(tmp_path / "bag", mixed(), storage, compression)), notes=notes)
    assert [each.name for each in message.channels] == ["lift/position", "reach/position", "lift/effort"]
    assert message.values[:, 3].tolist() == [3, -3, 6]
    assert message.times_us[[0, -1]].tolist() == [START_NS // 1000, START_NS // 1000 + 399 * 2500]
    assert all(name in " ".join(notes) for name in ("/wrist/imu", "/chatter", "reach/effort"))


def test_an_imu_is_a_waveform(tmp_path):
    (window,) = inputs.read(save(tmp_path / "bag", mixed()), Flags(sheet="/wrist/imu"))
    assert (window.sample_rate_hz, [each.unit for each in window.channels]) == (400, ["m/s2"] * 3)
    assert window.samples[:, 1] == pytest.approx([np.sin(1), np.sin(1) / 2, 9.81 + np.sin(1)])


def test_a_worn_joint_is_named_beside_a_gripper_on_the_same_topic(tmp_path):
    messages = []
    for cycle in SimulatedArm(1, rate_hz=50).run([Shift(5), Shift(6, friction={3: 0.2})]):
        for time_us, row in zip(cycle.times_us.tolist(), cycle.values.T, strict=True):
            time_ns = START_NS + 1000 * time_us
            messages.append((time_ns, joint_state(0, JOINTS, *row.reshape(4, 6)[:3])))
            if len(messages) % 10 == 0:
                messages.append((time_ns + 1000, joint_state(0, ["finger_joint"], [0.02], [0], [])))
    found = stethos.diagnose(save(tmp_path / "bag", {"/joint_states": messages}, StoragePlugin.MCAP))
    assert [(each.fault, each.part) for each in found.findings] == [("friction", "elbow_joint")]


def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, monkeypatch):
    bag = save(tmp_path / "bag", mixed(), StoragePlugin.MCAP)
    with pytest.raises(BadInput, match=r"no topic '/arm'.* choose from /joint_states, /wrist/imu"):
        list(inputs.read(bag, Flags(sheet="/arm")))
    with pytest.raises(BadInput, match="no JointState or Imu messages: its topics are /chatter"):
        list(inputs.read(save(tmp_path / "talk", {"/chatter": mixed()["/chatter"]})))
    (cut := tmp_path / "cut.mcap").write_bytes(next(bag.glob("*.mcap")).read_bytes()[:3000])
    with pytest.raises(BadInput, match=r"cut\.mcap: it is no whole ROS 2 bag .* `mcap recover`"):
        list(inputs.read(cut))
    monkeypatch.delitem(sys.modules, "stethos_files.readers.ros")
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    with pytest.raises(BadInput, match=r"pip install '\.\[ros\]'"):
        list(inputs.read(bag))
