"""A model goes only to a sensor that it can judge, and comes off one step at a time."""

import numpy as np
import pytest

from stethos_models.bundle import load


@pytest.mark.parametrize(
    ("sensor", "sent", "cause"),
    [
        ({"unit": "A"}, None, None),
        ({"unit": "A"}, (3, 2000), None),
        ({"unit": "g"}, None, "the model takes current"),
        ({"unit": "A", "window_s": 0.05}, None, "s or more"),
        ({"unit": "A"}, (1, 1000), "the model takes 3 channel(s)"),
        ({"unit": "A"}, (3, 500), "the model needs 1000 Hz or more"),
    ],
)
def test_the_declaration_and_the_last_waveform_must_fit(plant, trained, sensor, sent, cause):
    version = plant.api.post("/v1/models", content=load(trained("discriminant").folder).to_zip()).json()[
        "version"
    ]
    plant.declare("motor", rpm=None, line_hz=60, sensors={"de": sensor})
    if sent:
        count, rate = sent
        phases = np.sin(2 * np.pi * (60 * np.arange(4 * rate) / rate + np.arange(count)[:, None] / 3))
        plant.post("motor", phases, rate, channels=",".join("abc"[:count])).raise_for_status()
        plant.run_jobs()
    for role in ("shadow-model", "model"):
        answer = plant.api.put(f"/v1/assets/motor/sensors/de/{role}", json={"version": version})
        assert (answer.status_code, (cause or version) in answer.text) == (422 if cause else 200, True)
    assert plant.api.get("/v1/assets/motor/sensors/de/model").json()["model"] == (None if cause else version)


def test_a_repeated_roll_back_takes_one_step(plant, trained):
    version = plant.api.post("/v1/models", content=load(trained("discriminant").folder).to_zip()).json()[
        "version"
    ]
    plant.declare("motor", sensors={"de": {"unit": "A"}})
    address = "/v1/assets/motor/sensors/de/model"
    for step in (version, None, version):
        seen = {"If-Match": plant.api.put(address, json={"version": step}).headers["ETag"]}
    assert [plant.api.post(f"{address}/roll-back", headers=seen).status_code for _ in range(2)] == [200, 412]
    assert plant.api.get(address).json()["previous"] == [version, None]
