"""Every source at once, into one server, from a real broker and a real OPC UA server."""

import contextlib
import json
import struct
import uuid
from types import SimpleNamespace

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed

from scripts.stack import wait_until
from stethos_common.clock import SECOND_US, to_iso
from stethos_store import dead_letters
from stethos_store.database import Database
from tests import processes
from tests.connections import equipment as eq
from tests.connections.equipment import link, wait_state
from tests.connections.protobuf import DOUBLE, FLOAT_ARRAY, metric, sparkplug

RATE = 12_000
START_US = 1_796_112_000 * SECOND_US
# Wrong on purpose: the defect is named only if the true speed gets through.
ASSET = {"kind": "motor", "rpm": 1000, "sensors": {"de": {"unit": "g", "bearing": "6205"}}}
WAYS = ["json", "binary", "native", "sparkplug", "opcua", "device", "sender", "folder"]
OTHERS = ["http", "bad", "retained", "slow", "slow-opcua", "clockless", "growing", "private"]


def blocks(recording, length=3000, start_us=START_US):
    for start in range(0, recording.size, length):
        yield start_us + start * SECOND_US // RATE, recording[start : start + length]


def verdicts(deployment, asset, count=3):
    items = sorted(
        deployment.wait_for(f"/v1/assets/{asset}/assessments", count), key=lambda item: item["time"]
    )
    return [
        (item["time"], item["severity"], item["findings"], item["indicators"]["x"]["rms"])
        for item in items
        if item["indicators"]
    ]


@pytest.fixture(scope="module")
def plant(tmp_path_factory, stack, certificates, recording):
    folder, root = tmp_path_factory.mktemp("plant"), uuid.uuid4().hex
    url = stack.env("mosquitto")["STETHOS_TEST_MQTT_URL"]
    (folder / "drop").mkdir()
    with contextlib.ExitStack() as cleanup:
        broker = cleanup.enter_context(eq.MqttClient(url, f"spBv1.0/{root}/NCMD/#"))
        plc = cleanup.enter_context(eq.Plc())
        device = cleanup.enter_context(eq.Device(certificates.context))
        old = eq.json_message("retained", START_US - 100 * SECOND_US, RATE, recording[:RATE])
        for topic, payload in ((f"{root}/own/retained", old), (f"{root}/speed/retained", "1797")):
            broker.publish(topic, payload, retain=True)
            cleanup.callback(broker.publish, topic, b"", retain=True)
        nested = {"time": "head.ts", "sample_rate": "head.fs", "channels": {"x": "data.accel[0].values"}}
        header = {"header": {"at": "uint64", "hz": "float32"}, "byte_order": "big"}
        topics = [
            {"topic": f"{root}/json/{{asset}}/{{sensor}}", **nested},
            {"topic": f"{root}/speed/{{asset}}", "rpm": "@"},
            {"topic": f"{root}/program/{{asset}}", "program": "@"},
            {"topic": f"{root}/own/{{asset}}"},
            {"topic": f"{root}/binary", "asset": "binary", "sensor": "de", "binary": header}
            | {"channels": ["x"], "time": "at", "sample_rate": "hz"},
            {"topic": f"{root}/raw", "asset": "clockless", "sensor": "de", "binary": {}}
            | {"channels": ["x"], "sample_rate": RATE},
            {"topic": f"{root}/slow", "asset": "slow", "each": "log", "time": "t"}
            | {"values": {"oil": "oil.temp"}, "units": {"oil": "°C"}},
        ]
        nodes = [
            {"asset": "opcua", "sensor": "de", "sample_rate": plc.add("Rate", 12_000.0)}
            | {"channels": {"x": plc.add("Wave", [0.0] * 8, "Float")}},
            {"asset": "opcua", "rpm": plc.add("Speed", -1797, "Int32", time_us=START_US)},
            {"asset": "device", "rpm": f"nsu={eq.NAMESPACE};s=Speed"},
            {"asset": "slow-opcua", "values": {"oil": plc.add("Oil", 40.0, time_us=START_US)}},
        ]
        plc.write("Rate", 12_000.0, START_US)
        sources = {
            "broker": {"type": "mqtt", "url": url, "topics": topics},
            "edge": {"type": "sparkplug", "url": url, "version": "5", "devices": [
                {"group": root, "node": "n1", "device": "d1", "asset": "sparkplug", "sensor": "de",
                 "channels": {"x": "Accel/X"}, "sample_rate": RATE},
                {"group": root, "node": "n1", "asset": "sparkplug", "rpm": "Drive/Speed"},
            ]},
            "plc": {"type": "opcua", "url": plc.url, "publish_ms": 50, "nodes": nodes},
            "device": {"type": "websocket", "url": device.url, "tls": {"ca_file": certificates.ca_file},
                       "username": "stethos", "password": "${DEVICE_PASSWORD}", "send": ["start"],
                       "messages": [{"asset": "device", "sensor": "de", "when": "head", **nested}]},
            "drop": {"type": "folder", "path": "drop", "pattern": "{asset}/*", "sensor": "de", "rpm": 1797,
                     "sample_rate": RATE, "settle_s": 0.3},
        }  # fmt: skip
        path = eq.write_plant(folder, assets=dict.fromkeys(WAYS + OTHERS, ASSET), sources=sources)
        server = cleanup.enter_context(
            processes.embedded(folder, STETHOS_PLANT_FILE=path, DEVICE_PASSWORD="pw")
        )
        for name in sources:
            wait_state(server, name, "connected")
        yield SimpleNamespace(server=server, broker=broker, plc=plc, device=device, root=root, folder=folder)


@pytest.fixture(scope="module")
def expected(plant, recording):
    assert plant.server.post("http", recording, RATE, start=to_iso(START_US), rpm=1797).status_code == 202
    found = verdicts(plant.server, "http")
    assert [findings[0]["fault"] for _, _, findings, _ in found] == ["bearing_inner_race"] * 3
    return found


def nested_json(time_us, samples):
    return json.dumps(
        {"head": {"ts": time_us / 1000, "fs": RATE}, "data": {"accel": [{"values": samples.tolist()}]}}
    )


def send_json(plant, recording):
    plant.broker.publish(f"{plant.root}/speed/json", "1797")
    plant.broker.publish_all(
        (f"{plant.root}/json/json/de", nested_json(*block)) for block in blocks(recording)
    )


def send_binary(plant, recording):
    plant.broker.publish(f"{plant.root}/speed/binary", "1797.0")
    for time_us, samples in blocks(recording):
        payload = struct.pack(">Qf", time_us, RATE) + samples.astype(">f4").tobytes()
        plant.broker.publish(f"{plant.root}/binary", payload)


def send_native(plant, recording):
    for time_us, samples in blocks(recording):
        plant.broker.publish(
            f"{plant.root}/own/native", eq.binary_message("native", time_us, RATE, samples, rpm=1797)
        )


def send_sparkplug(plant, recording):
    wait_until(lambda: plant.broker.heard, "a request for a rebirth")
    assert b"Node Control/Rebirth" in plant.broker.heard[0].payload
    topic, start_ms = f"spBv1.0/{plant.root}/{{}}/n1", START_US // 1000
    speed = metric(1797.0, name="Drive/Speed", alias=1, datatype=DOUBLE)
    plant.broker.publish(topic.format("NBIRTH"), sparkplug(0, start_ms, speed))
    stale = metric(np.ones(RATE), name="Accel/X", alias=2, datatype=FLOAT_ARRAY)
    plant.broker.publish(topic.format("DBIRTH") + "/d1", sparkplug(1, start_ms, stale))
    for seq, (time_us, samples) in enumerate(blocks(recording), start=2):
        payload = sparkplug(seq, start_ms + 60_000, metric(samples, alias=2, time_ms=time_us // 1000))
        plant.broker.publish(topic.format("DDATA") + "/d1", payload)


def send_opcua(plant, recording):
    for time_us, samples in blocks(recording):
        plant.plc.write("Wave", samples, time_us)


def send_device(plant, recording):
    assert plant.device.heard == ["start"]
    assert plant.device.sockets[-1].request.headers["Authorization"] == "Basic c3RldGhvczpwdw=="
    plant.device.say('{"heartbeat": 1}')
    for block in blocks(recording):
        plant.device.say(nested_json(*block))


def send_sender(plant, recording):
    with eq.sender(plant.server) as socket:
        for number, (time_us, samples) in enumerate(blocks(recording)):
            encode = eq.json_message if number % 2 else eq.binary_message
            socket.send(encode("sender", time_us, RATE, samples, context={"rpm": 1797}))
        answers = [json.loads(socket.recv(30)) for _ in range(12)]
    assert answers == [{"type": "stethos.accepted", "number": n, "accepted": 3000} for n in range(1, 13)]


def send_folder(plant, recording):
    times_us = START_US + np.round(np.arange(recording.size) * SECOND_US / RATE).astype(int)
    lines = (
        f"{to_iso(int(time_us))},{float(value)!r}\n"
        for time_us, value in zip(times_us, recording, strict=True)
    )
    (plant.folder / "drop/folder").mkdir()
    (plant.folder / "drop/folder/run.csv").write_text("time,x\n" + "".join(lines))


@pytest.mark.parametrize("way", WAYS)
def test_one_recording_gives_the_same_findings_through_every_source(plant, recording, expected, way):
    globals()[f"send_{way}"](plant, recording)
    assert verdicts(plant.server, way) == expected


def stored_dead_letters(plant):
    database = Database.in_folder(plant.folder / "data")
    with contextlib.closing(database), database.read() as connection:
        return list(dead_letters.listing(connection).values())


def test_malformed_messages_are_counted_and_set_aside_and_stop_nothing(plant, recording, expected):
    good = [(f"{plant.root}/json/bad/de", nested_json(*block)) for block in blocks(recording)]
    topic, block = good[0][0], json.loads(good[0][1])
    bad = {
        "Invalid JSON": (topic, "{nope"),
        "recursion limit": (topic, "[" * 5000),
        "the time is missing": (topic, "{}"),
        "in the future": (topic, json.dumps(block | {"head": {"ts": 9e12, "fs": RATE}})),
        "sample_rate should be a number": (
            topic,
            json.dumps(block | {"head": {"ts": 1.8e9 - 9e6, "fs": "fast"}}),
        ),
        "channel 'x' should be an array": (topic, json.dumps(block | {"data": {}})),
        "unknown asset 'nobody'": (f"{plant.root}/json/nobody/de", good[0][1]),
        "unknown sensor 'nde'": (f"{plant.root}/json/bad/nde", good[0][1]),
        "do not make a header": (f"{plant.root}/binary", b"\x00" * 13),
        "rpm should be a number": (f"{plant.root}/speed/bad", '"fast"'),
        "but came for 'bad'": (f"{plant.root}/own/bad", eq.json_message("http", START_US, RATE, [1, 2])),
    }
    before = link(plant.server, "broker")["dead_letters"]
    plant.broker.publish(f"{plant.root}/speed/bad", "1797")
    plant.broker.publish_all(
        [each for pair in zip(bad.values(), good, strict=False) for each in pair] + good[len(bad) :]
    )

    # One more assessment reports the clock of the message from the future.
    assert verdicts(plant.server, "bad", len(expected) + 1) == expected
    wait_until(lambda: link(plant.server, "broker")["dead_letters"] == before + len(bad), "the count")
    letters = [letter for letter in stored_dead_letters(plant) if letter.stage == "source/broker"][before:]
    for (cause, (topic, payload)), letter in zip(bad.items(), letters, strict=True):
        assert cause in letter.cause
        assert (letter.key, letter.payload) == (
            topic,
            payload if isinstance(payload, bytes) else payload.encode(),
        )
    metrics = plant.server.process("ingest").metrics()
    assert f'stethos_dead_letters_total{{stage="source/broker"}} {before + len(bad)}.0' in metrics
    assert 'stethos_source_up{source="broker"} 1.0' in metrics


@pytest.mark.parametrize(
    ("name", "cause", "send"),
    [
        (
            "edge",
            "not a Sparkplug B",
            lambda p: p.broker.publish(f"spBv1.0/{p.root}/DDATA/n1/d1", b"\xff\xff"),
        ),
        ("device", "Invalid JSON", lambda p: p.device.say(b"\x00\x01")),
        (
            "plc",
            "BadSensorFailure",
            lambda p: p.plc.write("Wave", [1.0], START_US + 9 * SECOND_US, "BadSensorFailure"),
        ),
        (
            "drop",
            "cannot be read",
            lambda p: (p.folder / "drop/bad").mkdir() or (p.folder / "drop/bad/a.wav").write_text("no"),
        ),
    ],
)
def test_each_source_sets_aside_what_it_cannot_use(plant, name, cause, send):
    send(plant)
    wait_until(lambda: link(plant.server, name)["dead_letters"] == 1, "a dead letter")
    assert link(plant.server, name)["state"] == "connected"
    assert cause in link(plant.server, name)["last_problem"]
    assert any(cause in each.cause for each in stored_dead_letters(plant) if each.stage == f"source/{name}")


def test_retained_samples_are_old_but_a_retained_speed_holds(plant, recording, expected):
    plant.broker.publish(
        f"{plant.root}/own/retained", eq.binary_message("retained", START_US, RATE, recording)
    )
    assert verdicts(plant.server, "retained") == expected


def test_a_sender_with_no_clock_gets_whole_windows_with_the_program_of_another_topic(
    plant, recording, expected
):
    plant.broker.publish_all(
        [(f"{plant.root}/speed/clockless", "1797"), (f"{plant.root}/program/clockless", "007")]
    )
    plant.broker.publish_all(
        (f"{plant.root}/raw", samples.tobytes()) for _, samples in blocks(recording, 500)
    )
    assert [each[1:] for each in verdicts(plant.server, "clockless")] == [each[1:] for each in expected]
    assert "007" in str(plant.server.items("/v1/assets/clockless/assessments")[0]["regime"])


def test_slow_values_become_telemetry(plant):
    log = [{"t": to_iso(START_US + row * SECOND_US), "oil": {"temp": f"{40 + row}"}} for row in range(3)]
    plant.broker.publish(f"{plant.root}/slow", json.dumps({"log": log}))
    plant.plc.write("Oil", 55.5, START_US + 600 * SECOND_US)
    for asset in ("slow", "slow-opcua"):
        items = plant.server.wait_for(f"/v1/assets/{asset}/assessments")
        assert items[0]["sensor"] == "telemetry"
        assert "oil" in json.dumps(items[0]["indicators"])


def test_a_file_that_was_only_half_written_is_continued(plant, recording, expected):
    path = plant.folder / "drop/growing/run.csv"
    path.parent.mkdir()
    lines = ["x\n", *(f"{float(value)!r}\n" for value in recording)]
    path.write_text("".join(lines[: 1 + RATE]))
    verdicts(plant.server, "growing", 1)
    with path.open("a") as stream:
        stream.writelines(lines[1 + RATE :])
    assert [each[1:] for each in verdicts(plant.server, "growing")] == [each[1:] for each in expected]


def test_a_device_that_hangs_up_is_called_again(plant):
    calls = len(plant.device.sockets)
    plant.device.sockets[-1].close()
    wait_until(lambda: len(plant.device.sockets) > calls, "another call")
    wait_state(plant.server, "device", "connected")


def test_a_sender_is_held_to_its_key(plant, recording):
    made = plant.server.api.post(
        "/v1/keys", json={"name": "edge", "role": "ingest", "assets": ["private"]}
    ).json()
    with eq.sender(plant.server, made["key"]) as socket:
        for message in ("nonsense", eq.json_message("http", START_US, RATE, [1, 2])):
            socket.send(message)
        socket.send(json.dumps({"asset": "private", "rows": [{"time": to_iso(START_US), "oil": 40}]}))
        wrong, forbidden, rows = (json.loads(socket.recv(30)) for _ in range(3))
        assert wrong["type"] == forbidden["type"] == "stethos.refused"
        assert "does not cover asset 'http'" in forbidden["detail"]
        assert rows == {"type": "stethos.accepted", "number": 3, "accepted": 1}

        plant.server.api.delete(f"/v1/keys/{made['id']}")
        socket.send(eq.json_message("private", START_US, RATE, [1, 2]))
        with pytest.raises(ConnectionClosed, match="revoked"):
            socket.recv(30)
    with pytest.raises(ConnectionClosed, match="1008"), eq.sender(plant.server, "wrong"):
        pass


def test_the_state_shows_no_secret_and_only_to_keys_for_the_whole_plant(plant):
    assert link(plant.server, "device")["address"] == plant.device.url.removesuffix("/live")
    key = plant.server.api.post("/v1/keys", json={"name": "v", "role": "viewer", "assets": ["http"]}).json()[
        "key"
    ]
    answer = plant.server.api.get("/v1/sources", headers={"Authorization": f"Bearer {key}"}).json()
    assert (answer["items"], answer["withheld"]) == ([], True)
