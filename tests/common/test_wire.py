import contextlib

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from msgspec.structs import replace

from stethos_common import wire
from stethos_common.assessments import Assessment
from stethos_common.counts import scaled
from stethos_common.errors import BadInput
from stethos_common.features import Features
from stethos_common.stages import AssetState
from stethos_common.windows import Telemetry, Window
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_signals.simulator import Machine, vibration_window

MESSAGE = Window | Telemetry | Features | Assessment
WINDOW = vibration_window(Machine(), seconds=0.02, sample_rate_hz=2000)
FEATURES = extract(vibration_window(Machine(), sample_rate_hz=2000))
ENCODED = [wire.encode(message) for message in (WINDOW, FEATURES, *assess(FEATURES, AssetState()))]
ENCODED.append(wire.encode_compact(replace(WINDOW, samples=np.ones((3, 40), np.float32), scale=0.5)))


@given(
    arrays.arrays(st.sampled_from(["<f4", "<f8", "<i8", "?"]), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_arrays_come_back_as_they_were(array):
    decoded = wire.decode(wire.encode(array.T), np.ndarray)
    assert decoded.dtype == array.dtype
    np.testing.assert_array_equal(decoded, array.T, strict=True)


def test_samples_travel_as_raw_little_endian_floats():
    assert ENCODED[0].startswith(b"STH\x01")
    assert WINDOW.samples.astype("<f4").tobytes() in ENCODED[0]


@pytest.mark.parametrize("dtype", ["<i2", "<u2"])
@pytest.mark.parametrize("scale", [1.0, 2.0**-11, 0.00049, -9.80665 / 2048, 1e-30])
def test_every_16_bit_count_travels_in_two_bytes_and_gives_the_same_sample(dtype, scale):
    counts = np.arange(2**16).astype(dtype).reshape(2, -1)
    samples = (counts * scale).astype(np.float32)
    assert scaled(counts, scale).tobytes() == samples.tobytes()
    encoded = wire.encode_compact(replace(WINDOW, samples=samples, scale=scale))
    assert encoded.startswith(b"STH\x02")
    assert counts.tobytes() in encoded
    assert wire.decode(encoded, Window).samples.tobytes() == samples.tobytes()


@pytest.mark.parametrize("stray", [0.25, 40_000.0, -0.0, np.nan, np.inf])
def test_samples_that_no_counts_give_travel_as_they_are(stray):
    window = replace(WINDOW, samples=np.array([[-1, 2, stray]], np.float32), scale=0.5)
    assert wire.encode_compact(window) == wire.encode(window)


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(BadInput, match="upgrade"):
        wire.decode(b"STH\x03" + ENCODED[0][4:], Window)


@settings(max_examples=1500)
@given(
    st.sampled_from(ENCODED),
    st.lists(st.tuples(st.integers(0, 1200), st.binary(max_size=6)), max_size=4),
    st.data(),
)
def test_damaged_messages_are_only_ever_refused_cleanly(message, edits, data):
    damaged = bytearray(message)
    for place, junk in edits:
        damaged[place : place + max(len(junk), 1)] = junk
    cut = data.draw(st.none() | st.integers(0, len(damaged)))
    with contextlib.suppress(BadInput):
        assert isinstance(wire.decode(bytes(damaged[:cut]), MESSAGE), MESSAGE)


@pytest.mark.parametrize(
    "body",
    [
        b"\x82\xa4type\xa6window\xa1x" + b"\x91" * 100_000,
        b"\x82\xa4type\xa6window\xa8channels\xdd\xff\xff\xff\xff",
        msgspec.msgpack.encode({"type": "window", "samples": msgspec.msgpack.Ext(1, b"\x02" + b"\xff" * 8)}),
        msgspec.msgpack.encode({"type": "window", "samples": [1.0, 2.0]}),
    ],
    ids=["nesting", "huge list", "huge shape", "not an array"],
)
def test_absurd_messages_are_refused(body):
    with pytest.raises(BadInput, match="damaged"):
        wire.decode(b"STH\x01" + body, MESSAGE)
