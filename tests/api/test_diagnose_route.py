import io
import json
import re
from dataclasses import fields

import numpy as np
import pytest

from stethos import diagnose
from stethos_api.routes.page import STATIC
from stethos_api.uploads import Upload
from stethos_files.flags import Flags
from tests.waveforms import impacts, noise, shaking

FLAGS = {"sample_rate": 12_000, "rpm": 1797, "bearing": "6205", "unit": "g", "channels": ["DE"]}


def test_an_upload_gets_the_verdict_of_the_command(server, data):
    path = data / "cwru" / "156.parquet"
    answer = server.api.post(
        "/v1/diagnose", params={"name": "a/../run [1].parquet", **FLAGS}, content=path.read_bytes()
    )
    expected = diagnose(path, **FLAGS)
    assert answer.json()["file"] == "a/../run [1].parquet"
    assert answer.json()["findings"] == json.loads(json.dumps(expected.to_dict()["findings"]))
    assert expected.fault == "bearing_outer_race"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.csv", b""),
        ("run.parquet", b"not parquet"),
        ("run.exe", b"1\n2"),
        ("run.*", b"1"),
        ("run", b"\0\1"),
    ],
)
def test_a_refusal_names_the_file_and_not_the_servers_folder(server, name, content):
    answer = server.api.post("/v1/diagnose", params={"name": name}, content=content)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(name)
    assert "upload" not in answer.json()["detail"]


def test_an_upload_cannot_name_a_file_on_the_server(server):
    answer = server.api.post(
        "/v1/diagnose", params={"name": "a.csv", "asset_file": "plant.yaml"}, content=b"1"
    )
    assert answer.status_code == 422
    assert "asset_file" in answer.json()["detail"]


def test_an_upload_takes_the_options_of_the_command_with_their_limits(server):
    content = "\n".join(["time [s];x", *(f"{second};1,23{second}" for second in range(9))]).encode()

    def post(**options):
        return server.api.post("/v1/diagnose", params={"name": "a.csv", **options}, content=content)

    assert post(decimal=",").status_code == 200
    for name, wrong in {"decimal": ";", "scale": 0, "time_unit": "week", "rpm": -1}.items():
        answer = post(**{name: wrong})
        assert answer.status_code == 422
        assert name in answer.json()["detail"]


def csv(**columns):
    rows = (",".join(f"{value:.6g}" for value in row) for row in zip(*columns.values(), strict=True))
    return "\n".join([",".join(columns), *rows]).encode()


def test_an_upload_takes_its_machine_and_a_baseline(server):
    now, healthy = (csv(x=shaking(29.5, mm_s, 12, 2560)) for mm_s in (3.5, 1))
    query = {"name": "a.csv", "sample_rate": 2560, "rpm": 1770, "unit": "g", "answer": "plots"}
    query |= {"power_kw": 30, "mounting": "rigid", "baseline": "well.csv", "baseline_bytes": len(healthy)}
    query |= {"balls": 9, "ball_diameter_mm": 7.94, "pitch_diameter_mm": 39.04}
    verdict = server.api.post("/v1/diagnose", params=query, content=now + healthy).json()
    checks = {each["check"]: each for each in verdict["checks"]}
    assert (checks["velocity"]["limit"], checks["baseline"]["outcome"]) == (2.8, "failed")
    assert verdict["settings"]["Bearing"].startswith("BPFO 3.585")
    spectrum = verdict["plots"][0]["spectrum"]
    assert max(spectrum["amplitude"]) == pytest.approx(
        3.5 * max(spectrum["reference"]["amplitude"]), rel=0.01
    )

    for change, cause in (
        ({"baseline": "well.parquet"}, "well.parquet"),
        ({"baseline_bytes": 10**9}, "a baseline needs"),
        ({"bearing": "6205"}, "give only one"),
        ({"balls": ""}, "balls"),
    ):
        answer = server.api.post("/v1/diagnose", params=query | change, content=now + healthy)
        assert answer.status_code == 422
        assert cause in answer.json()["detail"] and "upload" not in answer.json()["detail"]


def test_each_channel_opens_where_its_own_fault_shows_best(server):
    steady, brief = noise(seconds=10) + impacts(5.415 * 29.5, seconds=10), noise(seconds=10, seed=1)
    brief[:36_000] += impacts(3.585 * 29.5, seconds=3)
    np.savez(file := io.BytesIO(), steady=steady, brief=brief)
    query = FLAGS | {"name": "a.npz", "rpm": 1770, "channels": ["steady", "brief"], "answer": "plots"}
    channels = server.api.post("/v1/diagnose", params=query, content=file.getvalue()).json()["channels"]
    parts = {each["channel"]: (each["start_s"], each["length_s"]) for each in channels}
    assert parts["steady"] == (0, 10)
    assert parts["brief"] in ((0, 1), (1, 1), (2, 1))


def test_a_file_of_a_spectrum_has_plots_and_a_report(server):
    hz = np.arange(800) / 2
    content = csv(**{"Frequency (Hz)": hz, "Velocity (mm/s rms)": 0.01 + 3 * (hz == 29.5)})
    query = {"name": "a.csv", "rpm": 1770}
    [view] = server.api.post("/v1/diagnose", params=query | {"answer": "plots"}, content=content).json()[
        "plots"
    ]
    again = server.api.post("/v1/diagnose/plots", params=query | {"plot": view["channel"]}, content=content)
    assert again.json()["spectrum"]["amplitude"] == view["spectrum"]["amplitude"]
    assert (view["waveform"], view["spectra_s"]) == (None, [0])
    report = server.api.post("/v1/diagnose", params=query | {"answer": "report"}, content=content).text
    assert ">29.50<" in report and ">3.01<" in report and "Waveform" not in report


def test_every_option_of_an_upload_has_a_field_on_the_page():
    page = (STATIC / "parts" / "file-fields.js").read_text()
    offered = set(re.findall(r"^  (\w+): \[", page, re.M))
    assert offered == Upload.model_fields.keys() - {"name", "baseline_bytes"}
    assert all(f'"{each.metadata["flag"]}"' in page for each in fields(Flags) if each.name in offered)
