import csv
import io

import numpy as np
import pandas as pd
import pytest

import stethos
from stethos_api.routes.export import PAGE_ASSESSMENTS
from tests.processes import START


def test_csv_and_parquet_hold_every_assessment_and_no_formula(deployment, tmp_path):
    count = PAGE_ASSESSMENTS + 10
    deployment.declare("export-1", sensors={"de": {"unit": "g", "window_s": 0.25}})
    samples = np.random.default_rng(6).normal(0, 0.05, (2, count * 512))
    assert deployment.post("export-1", samples, 2048, channels=["=1+1", "y"]).status_code == 202
    listed = deployment.wait_for("/v1/assets/export-1/assessments", count, order="asc")
    with stethos.Client(deployment.process("api").url, deployment.key) as client:
        frame = client.history("export-1")
        client.export("export-1", tmp_path / "history.csv")
        assert len(client.history("export-1", start=START, end="2026-12-01T08:00:01")) == 4 * 2
    assert frame["id"][::2].tolist() == [one["id"] for one in listed]
    assert frame["channel"][:2].tolist() == ["=1+1", "y"]
    assert frame["rms"][1::2].tolist() == [one["indicators"]["y"]["rms"] for one in listed]
    text = pd.read_csv(tmp_path / "history.csv")
    assert text.columns.tolist() == frame.columns.tolist()
    assert text["channel"][:2].tolist() == ["'=1+1", "y"]
    np.testing.assert_allclose(text["rms"], frame["rms"], rtol=1e-12)
    assert (pd.to_datetime(text["time"], format="ISO8601") == frame["time"]).all()


@pytest.mark.parametrize(
    ("query", "status"),
    [("none/export", 404), ("export-2/export?sensor=z", 404), ("export-2/export?format=xls", 422)],
)
def test_a_wrong_request_is_refused_before_any_row(server, query, status):
    server.declare("export-2")
    assert server.api.get(f"/v1/assets/{query}").status_code == status


def test_an_asset_without_history_gives_just_the_header(server):
    server.declare("export-3")
    [header] = csv.reader(
        io.StringIO(server.api.get("/v1/assets/export-3/export").content.decode("utf-8-sig"))
    )
    assert header[:5] == ["id", "asset", "sensor", "channel", "time"]


def exported(plant, **query):
    response = plant.api.get("/v1/assets/pump/export", params=query)
    return pd.read_csv(io.BytesIO(response.content)), response.headers.get("Stethos-Incomplete-Until")


def test_telemetry_has_its_units_and_summaries_stand_in_for_what_expired(plant, clock):
    plant.declare("pump", sensors={"telemetry": {"channels": {"oil": {"unit": "bar"}}}})

    def send(oil):
        rows = [
            {"time": clock.now(minutes=-ago), "oil": oil + ago / 100, "gas": 40 + ago} for ago in (30, 29, 0)
        ]
        plant.api.post("/v1/assets/pump/telemetry", json={"units": {"gas": "°C"}, "rows": rows})

    for oil, days in ((1, 60), (2, 40), (3, 0)):
        send(oil)
        if oil == 1:
            assert exported(plant)[1] is None
        clock.advance(days=days)
    plant.run_jobs()
    frame, incomplete_until = exported(plant)
    assert dict(zip(frame["channel"], frame["unit"], strict=True)) == {"oil": "bar", "gas": "°C"}
    oil = frame[frame["channel"] == "oil"]
    summaries = oil[oil["state"] == "summary"]
    assert summaries[["summary_s", "value"]].values.tolist() == [[21600, 1.3], [600, 2.3], [600, 2.0]]
    assert frame["time"].is_monotonic_increasing and incomplete_until.startswith("2027-03-05")
    assert exported(plant, summaries=False)[0]["state"].ne("summary").tolist() == [True] * 6
    assert exported(plant, start=clock.now(days=-1))[1] is None
