from datetime import datetime, timedelta

import pytest

from stethos_signals.simulator import Shift, SimulatedArm


@pytest.mark.parametrize(("sensor", "rate_hz"), [("telemetry", 20), ("controller", 125)])
def test_blocks_of_joints_raise_an_alarm_that_names_the_joint(plant, clock, sensor, rate_hz):
    plant.declare("robot", kind="robot", sensors={sensor: {"channels": {"position_j1": {"unit": "rad"}}}})
    start = datetime.fromisoformat(clock.now()) - timedelta(minutes=5)
    for cycle in SimulatedArm(1, rate_hz=rate_hz).run([Shift(6), Shift(6, friction={3: 0.2})]):
        body = {
            "start": start.isoformat(),
            "sample_rate": rate_hz,
            "channels": {
                each.name: values.tolist() for each, values in zip(cycle.channels, cycle.values, strict=True)
            },
            "units": {each.name: each.unit for each in cycle.channels},
        }
        response = plant.ingest.post(f"/v1/assets/robot/sensors/{sensor}/samples", json=body)
        assert response.json() == {"accepted": cycle.values.size}
        start += timedelta(seconds=len(cycle.times_us) / rate_hz)
    (alarm,) = plant.items("/v1/alarms")
    assert (alarm["fault"], alarm["part"], alarm["sensor"]) == ("friction", "joint 3", sensor)
    for path in (f"/v1/alarms/{alarm['id']}", "/v1/assets/robot", "/v1/assets/robot/checks"):
        assert plant.api.get(path).status_code == 200
