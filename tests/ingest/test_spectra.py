"""The spectra route, and a route's file through the client and a watched folder."""

import numpy as np
import pytest

import stethos
from stethos_common.clock import DAY_US, now_us, to_iso
from tests import processes
from tests.connections import equipment as eq

SENSORS = {"de": {"unit": "mm/s", "bearing": "6205"}}


def lines(rms, seed=0):
    """Up to 1 kHz in steps of 1.25 Hz, with a Hann-tapered tone at 25 Hz."""
    amplitudes = np.random.default_rng(seed).uniform(0.002, 0.003, 801)
    amplitudes[19:22] = rms / 2, rms, rms / 2
    return amplitudes


def post(plant, asset, amplitudes, **fields):
    body = {"start": plant.clock.now(), "resolution": 1.25, "amplitude": "rms"}
    body |= {"channels": {"H": list(amplitudes)}, **fields}
    return plant.ingest.post(f"/v1/assets/{asset}/sensors/de/spectra", json=body)


def test_a_spectrum_is_judged_once_in_the_declared_unit_and_kept_as_evidence(any_plant):
    any_plant.declare("spectral", rpm=1500, sensors=SENSORS)
    in_cpm = {"resolution": 75, "frequency_unit": "cpm", "amplitude": None, "unit": "in/s pk"}
    start = any_plant.clock.now()
    for _ in range(2):
        response = post(any_plant, "spectral", lines(12) * 2**0.5 / 25.4, start=start, **in_cpm)
        assert (response.status_code, response.json()) == (202, {"accepted": 801})
    [alarm] = any_plant.wait_for("/v1/alarms", asset="spectral")
    assert (alarm["fault"], alarm["severity"]) == ("unbalance", "major")
    [assessment] = any_plant.wait_for("/v1/assets/spectral/assessments")
    assert assessment["indicators"]["H"]["rms"] == pytest.approx(12, rel=0.01)
    assert "kurtosis" not in assessment["indicators"]["H"]
    assert (
        "Impacts were not checked: that needs a waveform, and this reading is a spectrum"
        in assessment["notes"]
    )
    assert any_plant.wait_for("/v1/assets/spectral/sensors/de/waveforms")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"amplitude": None}, "give amplitude as rms, peak or peak_to_peak"),
        ({"unit": "mm/s pk"}, "disagree"),
        ({"unit": "dB"}, "linear"),
        ({"unit": "V"}, "sent in V, but declared in mm/s"),
        ({"frequency_unit": "orders"}, "needs the speed"),
        ({"resolution": 600}, "check the unit of frequency"),
        ({"channels": {"H": [1.0] * 10}}, "not its peaks"),
        ({"channels": {"H": [None] * 100}}, "blank"),
        ({"first_frequency": 1e7}, "over 262,144 lines"),
    ],
)
def test_an_unclear_spectrum_is_refused(plant, fields, cause):
    plant.declare("pump", sensors=SENSORS)
    response = post(plant, "pump", lines(1), **fields)
    assert response.is_client_error and cause in response.text


@pytest.mark.parametrize(
    ("days_ago", "declared", "quiet_days", "silent_days"),
    [([75, 45], {}, 80, 100), ([75, 45], {"silent_after_s": 4e6}, 46, 47), ([60.1, 60], {}, 1, 2)],
    ids=["monthly", "declared", "one pause"],
)
def test_loaded_rounds_show_when_a_point_is_silent(plant, clock, days_ago, declared, quiet_days, silent_days):
    plant.declare("pump", rpm=1500, sensors={"de": SENSORS["de"] | declared})
    today_us = now_us() + 40 * DAY_US
    for seed, days in enumerate([*days_ago, 0]):
        if not days:
            # The loaded rounds' assessments expire meanwhile.
            clock.advance(days=40)
            plant.run_jobs()
        start = to_iso(today_us - round(days * DAY_US))
        post(plant, "pump", lines(1, seed), start=start, backfill=bool(days)).raise_for_status()
    for days, faults in ((quiet_days, []), (silent_days - quiet_days, ["sensor_fault"])):
        clock.advance(days=days)
        plant.run_jobs()
        assert [each["fault"] for each in plant.items("/v1/alarms")] == faults


def test_a_route_loads_through_the_client_and_a_watched_folder(tmp_path):
    def route(machines):
        text = "Machine,Point,Date,Unit,Frequency [Hz],Value\n"
        for month in range(3):
            for machine, rms in zip(machines, (1, 12), strict=True):
                head = f"{machine},DE,{to_iso(now_us() - (90 - 30 * month) * DAY_US)},mm/s RMS"
                text += "".join(f"{head},{1.25 * n},{v:.4g}\n" for n, v in enumerate(lines(rms, month)))
                text += f"{head},,{rms}\n"
        return text

    (tmp_path / "drop").mkdir()
    source = {"type": "folder", "path": "drop", "routes": True, "backfill": True, "settle_s": 0.1}
    assets = {name: {"rpm": 1500, "sensors": SENSORS} for name in ("a", "b", "c", "d")}
    plant_file = eq.write_plant(tmp_path, assets=assets, sources={"drop": source})
    (tmp_path / "drop" / "route.csv").write_text(route(["A", "B"]))
    (tmp_path / "route.csv").write_text(route(["c", "d"]))
    with (
        processes.embedded(tmp_path, STETHOS_PLANT_FILE=plant_file) as server,
        stethos.Client(server.process("api").url, server.key) as client,
    ):
        assert client.send(tmp_path / "route.csv", asset_file=plant_file, backfill=True) == 6 * 802
        for name in assets:
            assert len(server.wait_for(f"/v1/assets/{name}/assessments", 6)) == 6
        alarms = sorted((each["asset"], each["fault"]) for each in server.wait_for("/v1/alarms", 4))
        assert alarms == [(name, fault) for name in "bd" for fault in ("high_vibration", "unbalance")]


def test_an_uploaded_spectrum_has_its_plot_and_its_report(plant):
    rows = (f"{75 * line},{amplitude:.4g}" for line, amplitude in enumerate(lines(12) * 2**0.5))
    content = "\n".join(["CPM,H [mm/s]", *rows])
    query = {"name": "a.csv", "rpm": 1500, "amplitude": "peak"}
    verdict = plant.api.post("/v1/diagnose", params=query | {"answer": "plots"}, content=content).json()
    assert verdict["findings"][0]["fault"] == "unbalance"
    assert verdict["indicators"]["H"]["rms"] == pytest.approx(12, rel=0.01)
    assert verdict["plots"][0]["spectrum"] and verdict["plots"][0]["waveform"] is None
    report = plant.api.post("/v1/diagnose", params=query | {"answer": "report"}, content=content)
    assert report.status_code == 200 and "nbalance" in report.text
