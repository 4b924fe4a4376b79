import json

import numpy as np
import pytest

from tests.processes import START

GOOD = {"start": START, "sample_rate": 12000, "channels": {"x": [0.1, -0.2, 0.3]}}
SAMPLES = "/v1/assets/strict/sensors/de/samples"


@pytest.fixture(scope="module", autouse=True)
def declared(server):
    server.declare("strict")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sample_rate": None}, "sample_rate"),
        ({"sample_rate": 0}, "sample_rate"),
        ({"sample_rate": 10}, "telemetry"),
        ({"start": "2026-12-01T08:00:00"}, "time zone"),
        ({"start": "2999-01-01T00:00:00Z"}, "future"),
        ({"start": "0001-01-01T00:00:00Z"}, "before 1970"),
        ({"unit": "furlong"}, "unknown unit"),
        ({"unit": "mg"}, "declared in g"),
        ({"units": {"x": "mm/s"}}, "declared in g"),
        ({"units": {"y": "g"}}, "not among the channels"),
        ({"channels": {}}, "channels"),
        ({"channels": {"x": []}}, "no samples"),
        ({"channels": {"x": [1, 2], "y": [1]}}, "differ in length"),
        ({"channels": {"x": [1, 2], "y": [None, float("nan")]}}, "'y' has no finite value"),
        ({"channels": {"x": [1e300]}}, "no finite value"),
        ({"channels": {"x": ["1"]}}, "channels.x.0"),
        ({"channels": {"x\0": [1]}}, "NUL"),
        ({"channels": {"\ud800": [1]}}, "JSON"),
        ({"context": {"rmp": 1797}}, "rmp"),
    ],
)
def test_bad_samples_get_a_4xx_that_names_the_cause(server, change, cause):
    response = server.ingest.post(SAMPLES, content=json.dumps(GOOD | change))
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_unknown_names_and_missing_keys_are_refused(deployment):
    deployment.declare("known")
    for path, status, cause in [
        ("nobody/sensors/de", 404, "unknown asset 'nobody'"),
        ("known/sensors/nde", 404, "unknown sensor 'nde'"),
    ]:
        response = deployment.ingest.post(f"/v1/assets/{path}/samples", json=GOOD)
        assert (response.status_code, cause in response.text) == (status, True)
    response = deployment.ingest.post(SAMPLES, json=GOOD, headers={"Authorization": ""})
    assert (response.status_code, "no key" in response.text) == (401, True)
    response = deployment.api.put("/v1/assets/odd", json={"sensors": {"de": {"bearing": "nonesuch"}}})
    assert (response.status_code, "unknown bearing" in response.text) == (422, True)


@pytest.mark.parametrize("asset", ["-pump", "pump%0A", "p" * 65])
def test_a_path_without_an_identifier_is_refused(server, asset):
    response = server.ingest.post(SAMPLES.replace("strict", asset), json=GOOD)
    assert (response.status_code, response.json()["detail"][:6]) == (422, "asset:")


def test_an_empty_or_ragged_body_is_refused(server):
    assert "empty" in server.ingest.post(SAMPLES, content=b"").json()["detail"]
    assert "equal length" in server.post("strict", np.ones(7), 12000, channels="x,y").json()["detail"]
    assert "same name" in server.post("strict", np.ones(8), 12000, channels="x,x").json()["detail"]


def test_interleaved_integers_are_scaled(server):
    server.declare("integers")
    tone = np.round(1000 * np.sin(np.arange(2000) * 0.7))
    response = server.ingest.post(
        "/v1/assets/integers/sensors/de/samples",
        params={"start": START, "sample_rate": 2000, "channels": "x,y", "dtype": "int16", "scale": 0.001},
        content=np.column_stack([tone, 2 * tone]).astype("<i2").tobytes(),
        headers={"Content-Type": "application/octet-stream"},
    )
    assert response.json() == {"accepted": 4000}
    [assessment] = server.items("/v1/assets/integers/assessments")
    assert [assessment["indicators"][name]["rms"] for name in "xy"] == pytest.approx(
        [0.707, 1.414], abs=0.005
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "rows"),
        ([{"temperature": 40}], "time"),
        ([{"time": START, "temperature": "hot"}], "temperature"),
        ([{"time": START}], "no channels"),
    ],
)
def test_bad_telemetry_names_its_cause(server, rows, cause):
    response = server.ingest.post("/v1/assets/strict/telemetry", json={"rows": rows})
    assert (response.status_code, cause in response.text) == (422, True)
