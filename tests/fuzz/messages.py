"""The wire format, and the parts in which a large message travels."""

import contextlib
from types import SimpleNamespace

import msgspec
import numpy as np

from stethos_common import wire
from stethos_common.assessments import Assessment
from stethos_common.assets import AssetSpec
from stethos_common.dead_letters import DeadLetter
from stethos_common.features import Features
from stethos_common.profiles import Channel
from stethos_common.stages import AssetState
from stethos_common.windows import Context, Telemetry, Window
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_runtime.kafka import parts
from stethos_signals.simulator import Machine, vibration_window
from tests.fuzz.asset_files import TRAIN
from tests.fuzz.mangling import mangled_bytes, mangled_document

MESSAGE = Window | Telemetry | Features | Assessment | DeadLetter
SHAPES = [
    b"\0",
    b"\1\0\0\0\0",
    b"\2" + b"\xff" * 8,
    b"\2\0\0\0\0\xff\xff\xff\xff",
    b"\xff" + b"\1\0\0\0" * 255,
    b"",
]
ARRAYS = [
    msgspec.msgpack.Ext(code, shape + b"\0" * size)
    for code in (0, 1, 7)
    for shape in SHAPES
    for size in (0, 4)
]


def _sound_messages():
    asset = AssetSpec.parse(TRAIN)
    window = vibration_window(Machine(), seconds=0.02, sample_rate_hz=2000)
    window = msgspec.structs.replace(window, profile=asset.profile(asset.sensors["de"]))
    features = extract(vibration_window(Machine(), sample_rate_hz=2000))
    rows = Telemetry(
        asset="a",
        sensor="telemetry",
        times_us=np.arange(2),
        channels=(Channel("oil", "bar"),),
        values=np.ones((1, 2)),
        contexts=(Context(1480), Context()),
        cycles=np.ones(2),
    )
    letter = DeadLetter(stage="s", topic=None, key="a", cause="c", time_us=1, payload=b"p", messages=(rows,))
    return [wire.encode(each) for each in (window, rows, letter, features, *assess(features, AssetState()))]


def _mangled(rng, message):
    if rng.random() < 0.5:
        # MessagePack has no form for some of the odd values.
        with contextlib.suppress(OverflowError, UnicodeError):
            document = mangled_document(rng, msgspec.msgpack.decode(message[4:]), ARRAYS)
            return message[:4] + msgspec.msgpack.encode(document)
    return mangled_bytes(rng, message)


def _through_kafka(rng, assembler, value):
    """Whatever comes with it, each message that is whole comes out as it went in."""
    [(value, headers)] = parts.split(value)
    label = mangled_bytes(rng, rng.choice([b"a", b"b"]) * 16 + bytes([rng.randrange(3), 0, 0, 0, 3, 0, 0, 0]))
    for each in ([(parts.HEADER, label)], [(parts.HEADER, None), (parts.CHECKSUM, None)], headers):
        record = SimpleNamespace(key=rng.randbytes(3), value=value, headers=each, offset=0, timestamp=0)
        whole = assembler.add(record)
    assert not whole.is_damaged
    return whole.value


@contextlib.contextmanager
def attempts(folder):
    sound = _sound_messages()

    def attempt(rng):
        value = _through_kafka(rng, parts.Assembler(), _mangled(rng, rng.choice(sound)))
        message = wire.decode(value, MESSAGE)
        # A stage that cannot use a message sets it aside, for a replay to read.
        assert type(wire.decode(wire.encode(message), MESSAGE)) is type(message)

    yield attempt
