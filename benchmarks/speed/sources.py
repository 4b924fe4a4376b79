"""What each live source costs the ingest service, for one length of signal and for ten times it.

    python -m benchmarks.speed.sources [WAY...] [--seconds 200]

The signal is simulated noise on three channels at 25.6 kHz. The figure is the CPU time of one
`stethos service ingest` until all of it is in Kafka.
"""

import argparse
import contextlib
import json
import re
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from scripts.stack import temporary_stack, wait_until
from stethos_common.clock import DAY_US, SECOND_US, now_us, to_iso
from tests import processes
from tests.connections import equipment as eq
from tests.connections.protobuf import FLOAT_ARRAY, metric, sparkplug
from tests.servers import new_settings

RATE_HZ = 25_600
NAMES = ["x", "y", "z"]
SMALL_BLOCK_S = 0.02
WAYS = ["http", "websocket-in", "websocket-out", "kafka", "mqtt-binary", "mqtt-small", "mqtt-json"]
WAYS += ["sparkplug", "opcua", "folder"]


class Plant:
    """Each `send_` method sends `seconds` of signal, a second to a message, by one way."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        stack = cleanup.enter_context(temporary_stack())
        self.env = cleanup.enter_context(new_settings(stack))
        self.broker = cleanup.enter_context(eq.MqttClient(self.env["STETHOS_TEST_MQTT_URL"]))
        self.plc, self.device = cleanup.enter_context(eq.Plc()), cleanup.enter_context(eq.Device())
        self.root, self.time_us = uuid.uuid4().hex, (now_us() - DAY_US) // SECOND_US * SECOND_US
        self.noise = np.random.default_rng(0).normal(0, 0.1, (len(NAMES), RATE_HZ)).astype(np.float32)
        self.sequence = 0
        (self.folder / "drop").mkdir()
        assets = {"a": {"rpm": 1500, "sensors": {"de": {"unit": "g"}}}}
        self.env["STETHOS_PLANT_FILE"] = eq.write_plant(self.folder, assets=assets, sources=self._sources())
        self.ingest = processes.Process(["service", "ingest"], self.env, self.folder / "ingest.log")
        self.server = cleanup.enter_context(processes.Deployment({"serve": self.ingest}, self.env))
        wait_until(lambda: not re.search(r"source_up{.*} 0", self.ingest.metrics()), "the sources")

    def _sources(self) -> dict[str, object]:
        wave = {"asset": "a", "sensor": "de", "sample_rate": RATE_HZ}
        broker = {"url": self.env["STETHOS_TEST_MQTT_URL"]}
        paths = wave | {"topic": f"{self.root}/json", "time": "ts", "channels": NAMES}
        metrics = wave | {"group": self.root, "node": "n", "channels": NAMES}
        nodes = wave | {"channels": {name: self.plc.add(name, [], "Float") for name in NAMES}}
        return {
            "mqtt": broker | {"type": "mqtt", "topics": [{"topic": f"{self.root}/raw"}, paths]},
            "sparkplug": broker | {"type": "sparkplug", "devices": [metrics]},
            "opcua": {"type": "opcua", "url": self.plc.url, "nodes": [nodes]},
            "device": {"type": "websocket", "url": self.device.url},
            "folder": wave | {"type": "folder", "path": "drop", "settle_s": 0.5},
        }

    def _times(self, seconds: int, block_s: float = 1) -> Iterator[int]:
        for _ in range(round(seconds / block_s)):
            yield self.time_us
            self.time_us += round(block_s * SECOND_US)

    def _envelopes(self, seconds: int, block_s: float = 1) -> Iterator[bytes]:
        samples = self.noise[:, : round(block_s * RATE_HZ)]
        for time_us in self._times(seconds, block_s):
            yield eq.binary_message("a", time_us, RATE_HZ, samples, channels=NAMES, layout="planar")

    def send_http(self, seconds: int) -> None:
        for time_us in self._times(seconds):
            self.server.post("a", self.noise, RATE_HZ, start=to_iso(time_us), channels="x,y,z")

    def send_websocket_in(self, seconds: int) -> None:
        with eq.sender(self.server) as socket:
            for envelope in self._envelopes(seconds):
                socket.send(envelope)
            for _ in range(seconds):
                socket.recv()

    def send_websocket_out(self, seconds: int) -> None:
        for envelope in self._envelopes(seconds):
            self.device.say(envelope)

    def send_kafka(self, seconds: int) -> None:
        eq.produce(self.env, (("a", envelope) for envelope in self._envelopes(seconds)))

    def send_mqtt_binary(self, seconds: int, block_s: float = 1) -> None:
        self.broker.publish_all((f"{self.root}/raw", each) for each in self._envelopes(seconds, block_s))

    def send_mqtt_small(self, seconds: int) -> None:
        self.send_mqtt_binary(seconds, SMALL_BLOCK_S)

    def send_mqtt_json(self, seconds: int) -> None:
        channels = json.dumps(dict(zip(NAMES, self.noise.astype(float).round(5).tolist(), strict=True)))
        for time_us in self._times(seconds):
            self.broker.publish(f"{self.root}/json", f'{{"ts": {time_us}, {channels[1:]}')

    def send_sparkplug(self, seconds: int) -> None:
        arrays = zip(NAMES, self.noise, strict=True)
        metrics = [metric(row, name=name, datatype=FLOAT_ARRAY) for name, row in arrays]
        for time_us in self._times(seconds):
            self.sequence += 1
            payload = sparkplug(self.sequence, time_us // 1000, *metrics)
            self.broker.publish(f"spBv1.0/{self.root}/NDATA/n", payload)

    def send_opcua(self, seconds: int) -> None:
        for time_us in self._times(seconds):
            for name, row in zip(NAMES, self.noise, strict=True):
                # An array that comes again unchanged is taken for the same measurement.
                self.plc.write(name, np.roll(row, time_us // SECOND_US), time_us)

    def send_folder(self, seconds: int) -> None:
        columns = dict(zip(NAMES, np.tile(self.noise, seconds), strict=True))
        pq.write_table(pa.table(columns), self.folder / "next.parquet")
        (self.folder / "next.parquet").rename(self.folder / f"drop/{uuid.uuid4().hex}.parquet")

    def samples_taken(self) -> float:
        return float(re.findall(r"^stethos_samples_total (.*)", self.ingest.metrics(), re.MULTILINE)[0])

    def cpu_s(self, way: str, seconds: int) -> float:
        process, goal = (
            psutil.Process(self.ingest.popen.pid),
            self.samples_taken() + seconds * self.noise.size,
        )
        before = sum(process.cpu_times()[:2])
        getattr(self, f"send_{way.replace('-', '_')}")(seconds)
        wait_until(lambda: self.samples_taken() >= goal, f"all of {way}", 300)
        return sum(process.cpu_times()[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=WAYS)
    parser.add_argument("--seconds", type=int, default=200)
    arguments = parser.parse_args()
    short, long = arguments.seconds // 10, arguments.seconds
    print(f"| Way in | CPU s for {short} s | CPU s for {long} s | Million samples per CPU s |")
    print("| --- | ---: | ---: | ---: |")
    with contextlib.ExitStack() as cleanup:
        plant = Plant(cleanup)
        for way in arguments.ways:
            # The first message pays for imports.
            _, short_s, long_s = (plant.cpu_s(way, seconds) for seconds in (1, short, long))
            rate = long * plant.noise.size / long_s / 1e6
            print(f"| {way} | {short_s:.2f} | {long_s:.2f} | {rate:.1f} |", flush=True)


if __name__ == "__main__":
    main()
