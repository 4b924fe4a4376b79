"""What an earlier release stored must open, whole. A later release may only add to it."""

import json
import tarfile
from pathlib import Path

import msgspec
import numpy as np
import pytest

from stethos_common import wire
from stethos_common.assessments import Assessment
from stethos_common.dead_letters import DeadLetter
from stethos_common.features import Features
from stethos_common.windows import Telemetry, Window
from stethos_models.bundle import load
from stethos_signals.simulator import Operation
from tests import processes
from tests.formats.make_sample import KNOWLEDGE_FORMATS, SECONDS, send

MESSAGES = {
    "window": Window,
    "telemetry": Telemetry,
    "features": Features,
    "assessment": Assessment,
    "dead_letter": DeadLetter,
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def sample(request, tmp_path):
    with tarfile.open(request.param) as packed:
        packed.extractall(tmp_path, filter="data")
    return tmp_path


def expected(sample, name):
    return json.loads((sample / "expected.json").read_text())[name]


def as_far_as(stored, found):
    """`found`, without the keys and trailing fields that `stored` did not have yet."""
    if isinstance(stored, dict) and isinstance(found, dict):
        return {key: as_far_as(stored[key], found[key]) for key in stored if key in found}
    if isinstance(stored, list) and isinstance(found, list):
        return [as_far_as(*pair) for pair in zip(stored, found, strict=False)]
    return found


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message(sample, name):
    stored = (sample / f"{name}.message").read_bytes()
    before, after = (
        msgspec.msgpack.decode(data[4:])
        for data in (stored, wire.encode(wire.decode(stored, MESSAGES[name])))
    )
    assert as_far_as(before, after) == before


def test_a_window_of_format_2():
    """One channel of every 257th count, at 0.00049 g each."""
    window = wire.decode(Path(__file__).with_name("window-2.message").read_bytes(), Window)
    samples = (np.arange(-(2**15), 2**15, 257) * 0.00049).astype(np.float32)
    np.testing.assert_array_equal(window.samples, samples[None], strict=True)


def assert_whole_and_running(deployment, sample):
    for route, answer in expected(sample, "answers").items():
        assert as_far_as(answer, deployment.api.get(route).json()) == answer, route
    send(deployment, SECONDS, Operation())
    newest = deployment.wait_for("/v1/assets/pump/assessments", SECONDS + 1, sensor="de")[0]
    assert (newest["state"], newest["shadow_prediction"]["class"]) == ("assessed", "normal")


def test_a_data_folder(sample):
    with processes.embedded(sample) as server:
        assert_whole_and_running(server, sample)


def test_a_backup_restored_into_timescaledb(sample, stack_env):
    restored = processes.stethos("restore", sample / "stethos.backup", **stack_env)
    assert restored.returncode == 0, restored.stderr
    with processes.cluster(sample, stack_env) as cluster:
        assert_whole_and_running(cluster, sample)


def test_a_model_bundle(sample):
    bundle, window = load(sample / "model.zip"), wire.decode((sample / "window.message").read_bytes(), Window)
    prediction = bundle.predict(bundle.prepare(window))
    assert prediction.label == "bearing_outer_race"
    assert prediction.probabilities == pytest.approx(expected(sample, "probabilities"), abs=0.01)


def test_a_knowledge_export_in_each_format(sample, tmp_path_factory):
    stored = msgspec.yaml.decode((sample / "knowledge.yaml").read_bytes())
    with processes.embedded(tmp_path_factory.mktemp("knowledge")) as server:
        for name in KNOWLEDGE_FORMATS:
            server.api.delete("/v1/knowledge/entities/stock_number")
            # Or else what the format before this one brought would pass for this one's.
            assert "stock_number" not in server.api.get("/v1/knowledge/export?format=yaml").text
            query, body = {"format": name, "replace": True}, (sample / f"knowledge.{name}").read_bytes()
            server.api.post("/v1/knowledge/import", params=query, content=body).raise_for_status()
            found = msgspec.yaml.decode(server.api.get("/v1/knowledge/export?format=yaml").content)
            assert as_far_as(stored, found) == stored, name
