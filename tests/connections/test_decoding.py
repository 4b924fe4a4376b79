import asyncio
import json
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from stethos_common.clock import SECOND_US, now_us
from stethos_common.errors import BadInput
from stethos_common.windows import Context, Telemetry, Window
from stethos_ingest.sources.arrivals import ArrivalClock
from stethos_ingest.sources.intake import Entry
from stethos_ingest.sources.mqtt import TopicFeed
from stethos_ingest.sources.native_format import decode_native
from stethos_ingest.sources.operating_points import OperatingPoints
from stethos_ingest.sources.payloads import MessageFeed, PayloadDecoder
from stethos_ingest.sources.sparkplug import EdgeNode, MetricFeed
from stethos_ingest.sources.tags import Tag, TagDecoder, TagFeed
from stethos_ingest.sources.times import parse_time_us
from stethos_store.operating_points import PointChange
from tests.connections import equipment as eq
from tests.connections.protobuf import DOUBLE, INT16, STRING, TEMPLATE, metric, proto, sparkplug

T0 = 1_796_112_000 * SECOND_US
WAVE = {"asset": "a", "sensor": "de", "sample_rate": 1000}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("txrv"), inner),
)


def decoded(received):
    return [item for each in received for item in each.decode()]


def through(feed, payload, decoder=None):
    raw = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return decoded((decoder or PayloadDecoder()).receive("topic", raw, [(MessageFeed.parse(feed), {})]))


def rows(messages):
    return [
        dict(zip([channel.name for channel in each.channels], row.tolist(), strict=True))
        for each in messages
        if isinstance(each, Telemetry)
        for row in each.values.T
    ]


@pytest.mark.parametrize(
    "stamp",
    [1796112000.25, 1796112000250, 1796112000250000, 1796112000250000000, "1796112000250",
     "2026-12-01T08:00:00.25Z", "2026-12-01T09:00:00.250000000+01:00", "2026-12-01 09:00:00.25"],
)  # fmt: skip
def test_every_way_to_write_a_time_gives_the_same_instant(stamp):
    assert parse_time_us(stamp, ZoneInfo("Europe/Berlin")) == T0 + 250_000


@pytest.mark.parametrize("stamp", [86_400_000, "2026-12-01 09:00:00", "yesterday", True, float("nan"), [1]])
def test_a_time_that_would_be_a_guess_is_refused(stamp):
    with pytest.raises(BadInput, match="the time"):
        parse_time_us(stamp, None)


@given(
    st.lists(st.sampled_from("ab+"), min_size=1, max_size=3),
    st.booleans(),
    st.lists(st.sampled_from(["a", "b", ""]), min_size=1, max_size=4),
)
def test_topics_match_as_the_broker_matches_them(levels, is_open, topic):
    wanted, topic = "/".join([*levels, "#"] if is_open else levels), "/".join(topic)
    assert (TopicFeed.parse({"topic": wanted}).names_in(topic) is not None) == topic_matches_sub(
        wanted, topic
    )


@given(JSON_VALUES)
def test_any_json_is_taken_or_refused_with_a_cause(document):
    feed = WAVE | {"time": "t", "channels": ["x"], "rpm": "r", "program": "r", "values": ["v"]}
    valid = {"t": T0, "x": [1, 2], "r": 1, "v": 1}
    for payload in (document, *(valid | {key: document} for key in valid)):
        for received in PayloadDecoder().receive(
            "k", json.dumps(payload).encode(), [(MessageFeed.parse(feed), {})]
        ):
            assert isinstance(Entry(received).error, BadInput | None)


@given(st.binary(max_size=60))
def test_raw_numbers_survive_the_native_format_whatever_bytes_they_hold(raw):
    samples = np.frombuffer(b"\n\x00\n\x00" + raw[: len(raw) // 4 * 4], "<f4")
    [block] = decode_native(eq.binary_message("a", T0, 1000, samples))
    assert block.samples.tobytes() == samples.tobytes()


def test_json_is_not_mistaken_for_a_header_line():
    body = json.loads(eq.json_message("a", T0, 1000, [1, 2]))
    for text in (json.dumps(body) + "\r\n", json.dumps(body, indent=2), "\ufeff" + json.dumps(body)):
        assert decode_native(text.encode())[0].samples.tolist() == [[1, 2]]


def test_interleaved_counts_are_scaled_and_dated_from_their_last_sample():
    layout = {"dtype": "int16", "header": {"ms": "uint64", "hz": "uint16"}}
    feed = WAVE | {"binary": layout, "channels": ["x", "y"], "time": "ms", "time_marks": "last", "scale": 0.5}
    payload = (
        (T0 // 1000).to_bytes(8, "little")
        + (30).to_bytes(2, "little")
        + np.array([2, -2, 4, -4], "<i2").tobytes()
    )
    [block] = through(feed | {"rpm": "hz", "rpm_scale": 60}, payload)
    assert (block.samples.tolist(), block.start_us, block.context.rpm) == (
        [[1, 2], [-1, -2]],
        T0 - 1000,
        1800,
    )


def test_paths_reach_into_arrays_of_objects():
    feed = WAVE | {"time": "ts", "channels": {"x": 'samples[*]."acc-x"'}, "rpm": "tags[?id=='speed'].v | [0]"}
    message = {"ts": T0, "samples": [{"acc-x": 1}, {"acc-x": 2}], "tags": [{"id": "speed", "v": 900}]}
    [block] = through(feed, message)
    assert (block.samples.tolist(), block.context.rpm) == ([[1, 2]], 900)


def test_values_of_separate_topics_share_a_row_until_they_are_stale():
    decoder = PayloadDecoder()

    def send(name, second, value):
        feed = {"asset": "a", "time": "t", "values": {name: "v"}}
        return rows(through(feed, {"t": T0 + second * SECOND_US, "v": value}, decoder))

    assert send("oil", 0, 40) == [{"oil": 40}]
    assert send("amps", 1, 7) == [{"oil": 40, "amps": 7}]
    assert send("amps", 100, 8) == [{"amps": 8}]


def test_the_arrays_of_separate_tags_are_paired_by_time_and_none_is_lost():
    decoder = TagDecoder([TagFeed.parse(WAVE | {"channels": ["x", "y"]})])

    def send(*tags):
        arrays = [Tag(name, T0 + ms * 1000, None if ms < 0 else [float(ms)] * 100) for name, ms in tags]
        return [block.samples[:, 0].tolist() for block in decoded(decoder.receive(arrays))]

    assert send(("x", 0)) == []
    assert send(("x", 100), ("y", 2)) == [[0, 2]]
    assert send(("x", 200), ("y", 201)) == [[100], [200, 201]]
    assert send(("y", -1), ("x", 300)) == [[300]]
    assert send(("y", 301)) == [[301]]
    assert send(("x", 400), ("x", 500), ("x", 600)) == []
    assert send(("x", 700)) == [[400], [500], [600], [700]]
    assert send(("x", 800)) == [[800]]


def test_tags_that_change_in_one_scan_make_one_row_and_a_bad_one_leaves_it():
    decoder = TagDecoder([TagFeed.parse({"asset": "a", "values": ["oil", "amps"]})])
    tags = [Tag("oil", T0, 40), Tag("amps", T0 + 9, 7), Tag("amps", T0 + 10**9, 8)]
    assert rows(decoded(decoder.receive(tags))) == [{"oil": 40, "amps": 7}, {"oil": 40, "amps": 8}]
    assert rows(decoded(decoder.receive([Tag("oil", T0 + 2 * 10**9, None)]))) == [{"amps": 8}]


def test_sparkplug_aliases_signs_templates_quality_and_death():
    feed = {
        "group": "g",
        "node": "n",
        "asset": "a",
        "values": {"cold": "Cold", "amps": "Motor/Amps"},
        "program": "Job",
    }
    node, now_ms = EdgeNode([MetricFeed.parse(feed)]), T0 // 1000

    def send(kind, seq, *metrics):
        return [
            Entry(each)
            for each in node.receive(f"spBv1.0/g/{kind}/n", sparkplug(seq, now_ms + seq * 1000, *metrics))
        ]

    def items(entries):
        return [item for entry in entries for item in entry.decoded]

    assert "no birth" in str(send("NDATA", 5, metric(1, alias=1))[0].error)
    assert node.take_rebirth_request()
    assert not node.take_rebirth_request()
    motor = proto((1, "Motor"), (4, TEMPLATE), (18, proto((2, metric(7.5, name="Amps", datatype=DOUBLE)))))
    cold = metric(2**32 - 5, name="Cold", alias=1, datatype=INT16)
    born = items(send("NBIRTH", 0, cold, motor, metric("O12", name="Job", alias=2, datatype=STRING)))
    assert (born[0].value, rows(born)) == ("O12", [{"cold": -5, "amps": 7.5}])
    assert rows(items(send("NDATA", 1, metric(2**16 - 6, alias=1)))) == [{"cold": -6, "amps": 7.5}]
    stale = send(
        "NDATA", 2, metric(0, alias=1, more=[(9, proto((1, "Quality"), (2, proto((1, 3), (3, 500)))))])
    )
    assert "quality is 500" in str(stale[0].error)
    assert rows(items(stale)) == [{"amps": 7.5}]
    assert [(change.field, change.value) for change in items(send("NDEATH", 0))] == [("program", None)]


def block_at(second, **more):
    samples = np.zeros((1, 1000), np.float32)
    start_us = T0 + second * SECOND_US
    return Window(
        asset="a", sensor="de", start_us=start_us, sample_rate_hz=1000, channels=(), samples=samples, **more
    )


def test_blocks_with_no_clock_follow_one_another_through_jitter_and_a_backlog_but_not_a_pause():
    clock = ArrivalClock()

    def starts(*arrivals_s):
        blocks = [clock.timed(block_at(0), T0 + round(second * SECOND_US)) for second in arrivals_s]
        return [(block.start_us - T0) / SECOND_US for block in blocks]

    assert starts(1, 2.4, 2.9, 10) == [0, 1, 2, 9]
    clock.resume(T0 + 100 * SECOND_US)
    assert starts(*np.linspace(100, 105, 95), 106) == list(range(10, 106))
    # This time the broker kept nothing.
    clock.resume(T0 + 200 * SECOND_US)
    assert starts(200, 201, 202, 203) == [106, 107, 201, 202]


def speed(rpm, second, **more):
    return PointChange("a", "", "rpm", rpm, T0 + second * SECOND_US, True, "plc")._replace(**more)


def test_a_block_gets_the_speed_of_its_own_time():
    points = OperatingPoints(None, ())

    def rpm_at(second, is_live=True, **more):
        return points.added_to(block_at(second, **more), is_live=is_live).context.rpm

    for change in (speed(1500, 10), speed(900, 0), speed(None, 20)):
        points.note(change)
    assert [rpm_at(second) for second in (-60, 5, 10, 25)] == [None, 900, 1500, None]
    assert rpm_at(5, context=Context(rpm=0)) == 0
    points.note(speed(1500, 10))
    assert rpm_at(25) == 1500
    points.note(speed(0, 30, until=T0 + 40 * SECOND_US))
    assert [rpm_at(35), rpm_at(45)] == [0, None]
    points.note(speed(600, 0, time=now_us(), is_stamped=False))
    assert [rpm_at(5), rpm_at(5, is_live=False), rpm_at(5, backfill=True)] == [600, 900, 900]


def test_a_speed_outlives_a_restart_but_not_its_entry_in_the_plant_file(database):
    points = OperatingPoints(database, ["plc"])
    points.note(speed(900.0, 0))
    asyncio.run(points.save())
    for origins, rpm in ((["plc"], 900), (["other"], None)):
        restarted = OperatingPoints(database, origins)
        restarted.load()
        assert restarted.added_to(block_at(5), is_live=True).context.rpm == rpm
