"""Stores a simulated sample of every format, with what the API said of it.

    python -m tests.formats.make_sample tests/formats/NAME.tar.xz

Run it when a format gets a new version. An existing sample is never made again.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from stethos_common import wire
from stethos_common.clock import SECOND_US, to_iso
from stethos_common.dead_letters import DeadLetter
from stethos_common.stages import AssetState
from stethos_features.stage import extract
from stethos_inference.stage import assess
from stethos_models.bundle import load
from stethos_signals.simulator import Machine, Operation, pump_telemetry, vibration, vibration_window
from tests import processes

RATE_HZ = 6400
FIRST_S, SECONDS = 1_790_000_000, 80
FAULTY = Operation(faults={"bearing_outer_race": 0.8})
KNOWLEDGE_FORMATS = ("yaml", "csv", "xlsx", "ttl")
RANGE = f"start={to_iso(FIRST_S * SECOND_US)}&end={to_iso((FIRST_S + 3600) * SECOND_US)}"
ROUTES = (
    "/v1/assets/pump",
    "/v1/assets/pump/assessments?limit=1000",
    f"/v1/assets/pump/sensors/de/trend?{RANGE}&series=x/rms",
    "/v1/assets/pump/sensors/de/waveforms",
    "/v1/assets/pump/sensors/de/model",
    "/v1/alarms",
    "/v1/events",
    "/v1/keys",
    "/v1/models",
    "/v1/maintenance/records",
    "/v1/knowledge/entities/stock_number",
)


def send(deployment, second, operation):
    samples = vibration(Machine(), operation, sample_rate_hz=RATE_HZ, seed=second)[:1]
    start = to_iso((FIRST_S + second) * SECOND_US)
    deployment.post("pump", samples, RATE_HZ, start=start).raise_for_status()
    rows = [
        {
            "time": to_iso((FIRST_S + second) * SECOND_US + half),
            "temperature": 40 + float(samples[0, half % 7]),
        }
        for half in (0, 500_000)
    ]
    deployment.ingest.post("/v1/assets/pump/telemetry", json=rows).raise_for_status()


def train(folder, scratch):
    lines = ["file,sample_rate,unit,rpm,label,group"]
    for seed in range(12):
        label, operation = ("bearing_outer_race", FAULTY) if seed % 2 else ("normal", Operation())
        np.save(
            scratch / f"{seed}.npy",
            vibration(Machine(), operation, seconds=3, sample_rate_hz=RATE_HZ, seed=seed)[0],
        )
        lines.append(f"{seed}.npy,{RATE_HZ},g,{Machine().rpm},{label},{seed // 4}")
    (scratch / "manifest.csv").write_text("\n".join(lines))
    processes.stethos(
        "train", "--manifest", scratch / "manifest.csv", "--budget", 2, "--out", folder / "model.zip"
    ).check_returncode()


def run_plant(folder, scratch):
    with processes.embedded(scratch) as server:
        api = server.api
        sensors = {
            "de": {"unit": "g", "bearing": "6205", "silent_after_s": 10**7},
            "telemetry": {"silent_after_s": 10**7},
        }
        server.declare("pump", rpm=Machine().rpm, simulated=True, sensors=sensors)
        version = api.post("/v1/models?name=sample", content=(folder / "model.zip").read_bytes()).json()[
            "version"
        ]
        api.put("/v1/assets/pump/sensors/de/shadow-model", json={"version": version}).raise_for_status()
        api.put(
            "/v1/knowledge/entities/stock_number", json={"class": "attribute", "of": "part"}
        ).raise_for_status()
        api.post("/v1/keys", json={"name": "sample", "role": "viewer", "expires": "2999-01-01T00:00:00Z"})
        for second in range(SECONDS):
            send(server, second, FAULTY if second >= SECONDS - 4 else Operation())
            if second == SECONDS - 2:
                [alarm] = server.items("/v1/alarms")
                api.post(f"/v1/alarms/{alarm['id']}/close", json={"cause": "Dirty grease"}).raise_for_status()
        for name in KNOWLEDGE_FORMATS:
            (folder / f"knowledge.{name}").write_bytes(
                api.get(f"/v1/knowledge/export?format={name}").raise_for_status().content
            )
        answers = {route: api.get(route).raise_for_status().json() for route in (*ROUTES, alarm["waveform"])}
        server.process("serve").popen.terminate()
        server.process("serve").popen.wait()
    processes.stethos("migrate", "--pack", "--data", scratch / "data").check_returncode()
    processes.stethos("backup", folder / "stethos.backup", "--data", scratch / "data").check_returncode()
    shutil.copytree(scratch / "data", folder / "data", ignore=shutil.ignore_patterns("reserve"))
    return answers


def store_messages(folder):
    window = vibration_window(Machine(), FAULTY, sample_rate_hz=RATE_HZ)
    features = extract(window)
    messages = {
        "window": replace(window, channels=window.channels[:1], samples=window.samples[:1]),
        "telemetry": pump_telemetry(Machine(), rows=20),
        "features": features,
        "assessment": assess(features, AssetState())[0],
        "dead_letter": DeadLetter(
            stage="features", topic="windows", key="pump", cause="a sample", time_us=1, payload=b"?"
        ),
    }
    for name, message in messages.items():
        (folder / f"{name}.message").write_bytes(wire.encode(message))
    bundle = load(folder / "model.zip")
    return bundle.predict(bundle.prepare(messages["window"])).probabilities


def main(archive):
    with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as scratch:
        folder = Path(kept)
        train(folder, Path(scratch))
        expected = {"answers": run_plant(folder, Path(scratch)), "probabilities": store_messages(folder)}
        (folder / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(archive, "x:xz") as packed:
            packed.add(folder, ".")


if __name__ == "__main__":
    main(sys.argv[1])
