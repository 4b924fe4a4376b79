import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from pyarrow.parquet import read_table

import stethos
from scripts.stack import free_port
from stethos.client import client as client_module
from stethos.client import transport
from stethos_common.errors import BadInput, NotFound, Unavailable

START = datetime(2026, 12, 1, 8, tzinfo=UTC)


@pytest.fixture
def client(server):
    with stethos.Client(server.process("api").url, server.key) as opened:
        yield opened


@pytest.fixture
def front():
    """A server that gives scripted answers, as a busy plant's proxy does, and keeps what it was sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            http.requests.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            status, retry_after = http.answers.pop(0) if http.answers else (202, "")
            if status:
                self.send_response(status)
                self.send_header("Retry-After", retry_after)
                self.end_headers()
                self.wfile.write(b'{"accepted": 1, "detail": "busy"}')

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.answers, http.url = [], [], f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield http
        http.shutdown()


def test_a_file_sent_twice_is_assessed_once_and_alarms_once(deployment, data, monkeypatch):
    monkeypatch.setattr(client_module, "_PAGE_ITEMS", 4)
    urls = {"url": deployment.process("api").url, "ingest_url": deployment.process("ingest").url}
    with stethos.Client(key=deployment.key, **urls) as client:
        client.declare("client-1", rpm=1796, sensors={"de": {"unit": "g", "bearing": "6205"}})
        for _ in range(2):
            recording = {"asset": "client-1", "sensor": "de", "channels": ["DE"], "sample_rate": 12_000}
            assert client.send(data / "cwru" / "130.parquet", start=START, **recording) == 72_000
        event = next(client.stream(after=0, asset="client-1"))
        deployment.wait_for("/v1/assets/client-1/assessments", 6)
        assert [one["time"][-3:] for one in client.assessments("client-1")] == [f"0{n}Z" for n in range(6)]
        assert event == next(client.events(asset="client-1"))
        [alarm] = client.alarms(asset="client-1")
        assert (alarm["id"], alarm["fault"]) == (event["data"]["alarm_id"], "bearing_outer_race")
        assert client.acknowledge(alarm["id"])["status"] == "acknowledged"
        assert client.shelve(alarm["id"], duration_s=60)["status"] == "shelved"
        assert client.feedback(alarm["id"], "confirmed")["feedback"] == "confirmed"
        assert client.close_alarm(alarm["id"])["status"] == "closed"


def test_chunks_of_any_size_arrive_as_the_samples_that_were_written(client, data):
    table = read_table(data / "cwru" / "130.parquet")
    samples = np.column_stack([table["DE"], table["FE"]])[:24_000]
    client.declare("client-2", sensors={"de": {"unit": "g"}})
    with client.sender("client-2", "de", sample_rate=12_000, channels=["a, b", "c"]) as sender:
        sender.write(samples[:0], start=START)
        for chunk in np.split(samples, 96):
            sender.write(chunk)
    first, second = client.assessments("client-2")
    assert second["time"] == "2026-12-01T08:00:01Z"
    assert first["indicators"]["c"]["rms"] == pytest.approx(samples[:12_000, 1].std(), rel=1e-4)


def test_a_table_of_slow_values_goes_as_telemetry(client, data):
    client.declare("client-3", kind="robot")
    assert client.send(data / "ur3" / "dataset_02052023.csv", asset="client-3", backfill=True) == 7409 * 19
    assert next(client.assessments("client-3"))["sensor"] == "telemetry"


def test_refusals_name_their_cause(client, server):
    with pytest.raises(NotFound, match="unknown asset 'client-none'"):
        client.send(np.ones(1000), asset="client-none", sensor="de", sample_rate=1000, start=START)
    with pytest.raises(BadInput, match="no date"):
        client.send(np.ones(1000), asset="client-none", sensor="de", sample_rate=1000)
    with pytest.raises(BadInput):
        list(client.assessments("../keys?"))
    with stethos.Client(server.process("api").url, "wrong") as stranger:
        for items in (stranger.alarms(), stranger.stream()):
            with pytest.raises(BadInput, match="key"):
                next(items)
    with (
        stethos.Client(f"http://127.0.0.1:{free_port()}", "key", retry_for_s=0) as lost,
        pytest.raises(Unavailable),
    ):
        next(lost.alarms())


def test_a_request_is_repeated_unchanged_and_waits_as_long_as_it_is_told(front, monkeypatch):
    pauses = []
    monkeypatch.setattr(transport.time, "sleep", pauses.append)
    front.answers += [(429, "7"), (None, ""), (503, "")]
    with stethos.Client(front.url, "key") as client:
        client.send(np.arange(130_000), asset="a", sensor="s", sample_rate=1000, start=START)
    assert pauses[0] == 7 > pauses[2] > 0
    assert len(set(front.requests[:4])) == 1
    assert [len(body) // 4 for _, body in front.requests[3:]] == [60_000, 60_000, 10_000]


def test_samples_go_to_the_ingest_address_that_the_environment_names(front, monkeypatch):
    monkeypatch.setenv("STETHOS_INGEST_URL", front.url)
    with stethos.Client(f"http://127.0.0.1:{free_port()}", "key", retry_for_s=0) as client:
        client.send(np.arange(1000), asset="a", sensor="s", sample_rate=1000, start=START)
    assert len(front.requests) == 1


@pytest.mark.parametrize("per_count", [np.int16(1), 2.0**-15], ids=["counts", "as read from a WAV file"])
def test_16_bit_samples_are_sent_in_two_bytes_each(front, per_count):
    counts = np.arange(-50, 50, dtype=np.int16)
    with stethos.Client(front.url, "key") as client, client.sender("a", "s", sample_rate=100) as sender:
        sender.write(counts * per_count, start=START)
    [(path, body)] = front.requests
    assert f"dtype=int16&scale={float(per_count)}" in path
    assert body == counts.tobytes()


def test_a_sender_keeps_what_an_outage_held_up_and_starts_anew_after_a_gap(front):
    front.answers += [(503, "")]
    with (
        stethos.Client(front.url, "key", retry_for_s=0) as client,
        client.sender("a", "s", sample_rate=100) as sender,
    ):
        with pytest.raises(Unavailable):
            sender.write(np.arange(100), start=START)
        sender.write(np.arange(100, 130))
        sender.write(np.arange(130, 150), start=START + timedelta(minutes=1))
    assert np.frombuffer(b"".join(body for _, body in front.requests[1:]), "<f4").tolist() == list(range(150))
    assert [path.split("T08%3A")[1][:7] for path, _ in front.requests[1:]] == [
        "00%3A00",
        "00%3A01",
        "01%3A00",
    ]


def test_each_channel_keeps_its_own_unit(deployment):
    wave = np.sqrt(2) * np.sin(2 * np.pi * 100 * np.arange(4000) / 4000)
    columns = {"a [g]": wave, "v [mm/s]": 3 * wave}
    api, ingest = (deployment.process(name).url for name in ("api", "ingest"))
    with stethos.Client(api, deployment.key, ingest_url=ingest) as client:
        client.declare("mixed", sensors={"bare": {}, "live": {}, "in-g": {"unit": "g"}})
        client.send(columns, asset="mixed", sensor="bare", start=START, sample_rate=4000)
        units = {"a": "g", "v": "mm/s"}
        with client.sender("mixed", "live", sample_rate=4000, channels=list(units), unit=units) as sender:
            sender.write({"a": wave, "v": 3 * wave}, start=START)
        with pytest.raises(BadInput, match="sent in mm/s, but declared in g"):
            client.send(columns, asset="mixed", sensor="in-g", start=START, sample_rate=4000)
    for row in deployment.wait_for("/v1/assets/mixed/assessments", 2):
        speeds = [row["indicators"][name]["velocity_rms_mm_s"] for name in units]
        assert speeds == pytest.approx([15.6, 3], rel=0.02)
