import numpy as np

from stethos_diagnosis.sisters import Measure, Running, compare
from tests.plant_alarms import shake, stand

VELOCITY = Measure("de", "x", "velocity_rms_mm_s", "")


def odd_ones(series, values, rpms=None):
    rpms = rpms or [1480] * len(values)
    machines = {place: Running(rpms[place], {series: value}) for place, value in enumerate(values)}
    return [place for place, reading in compare(machines)[series].items() if reading.odd]


def test_only_a_clear_difference_at_the_same_speed_is_odd():
    assert odd_ones(VELOCITY, [1.0, 1.2, 0.9, 3.1, 3.3, 1.1, 1.0]) == [3, 4]
    assert odd_ones(VELOCITY, [1.0, 3.1]) == odd_ones(VELOCITY, [0.1, 0.12, 0.5]) == []
    assert odd_ones(VELOCITY, [1.0, 1.2, 0.9, 3.1], [900, 900, 900, 1480]) == []
    assert odd_ones(Measure("telemetry", "bearing", "value", "°C"), [50, 53, 71]) == [2]
    assert odd_ones(Measure("telemetry", "bearing", "value", "°F"), [120, 123, 141]) == []
    assert odd_ones(Measure("telemetry", "run", "value", "h"), [50, 53, 7100]) == []


def test_the_scatter_of_sound_machines_seldom_marks_one():
    fleets = np.random.default_rng(0).lognormal(np.log(1.5), 0.25, (300, 6))
    assert np.mean([len(odd_ones(VELOCITY, each)) for each in fleets]) / 6 < 0.02


def test_sisters_are_found_by_their_build_or_named(plant):
    for name, mm_s in {"fan-1": 1.0, "fan-2": 1.1, "fan-3": 3.0, "fan-4": 0.9}.items():
        plant.declare(name, rpm=1800, kind="fan", sensors={"de": {"unit": "g"}})
        shake(plant, name, mm_s)
    plant.declare("fan-slow", rpm=900, kind="fan")
    plant.declare("pump", rpm=1800, kind="pump")
    found = plant.api.get("/v1/assets/fan-2/sisters").json()
    marks = [(each["id"], each["odd"]) for each in found["machines"]]
    assert marks == [("fan-2", False), ("fan-1", False), ("fan-3", True), ("fan-4", False)]
    [velocity] = [each for each in found["series"] if each["indicator"] == VELOCITY.indicator]
    assert velocity["readings"]["fan-3"]["odd"] == "3.0 times the others"

    named = plant.api.get("/v1/assets/fan-2/sisters", params={"with": ["pump", "fan-3"]}).json()
    assert [each["id"] for each in named["machines"] if not each["odd"]] == ["fan-2", "fan-3", "pump"]
    key = plant.api.post("/v1/keys", json={"name": "k", "role": "viewer", "assets": ["fan-2"]}).json()["key"]
    limited = {"Authorization": f"Bearer {key}"}
    assert len(plant.api.get("/v1/assets/fan-2/sisters", headers=limited).json()["machines"]) == 1
    assert plant.api.get("/v1/assets/fan-2/sisters?with=fan-3", headers=limited).status_code == 403


def test_a_standby_machine_is_compared_by_how_it_last_ran(plant, clock):
    for name, mm_s in {"pump-1": 1.0, "pump-2": 1.1, "standby": 3.0}.items():
        plant.declare(name, rpm=1800, kind="pump", sensors={"de": {"unit": "g"}})
        shake(plant, name, mm_s)
    for _ in range(3):
        stand(plant, "standby")
        clock.advance(days=1)
    machines = plant.api.get("/v1/assets/pump-1/sisters").json()["machines"]
    assert [each["id"] for each in machines if each["odd"]] == ["standby"]
