import pytest

from stethos_store import registry
from tests.plant_alarms import alarm_of

RECORDS = "/v1/maintenance/records"


def close(plant, alarm, **body):
    response = plant.api.post(f"/v1/alarms/{alarm['id']}/close", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def figures(plant):
    return plant.api.get("/v1/maintenance/statistics").json()


def relearnings(plant, asset):
    with plant.database.read() as connection:
        return registry.get(connection, asset).sensors["de"].profile.relearn_count


def test_a_record_is_added_to_and_loses_nothing(plant):
    alarm = alarm_of(plant, "pump")
    first = {"cause": "Shaft misalignment", "action": "Aligned", "part": "Hub B", "note": "Soft foot too"}
    close(plant, alarm, **first, repair_hours=2.5)
    closed = close(
        plant, alarm, cause="Shaft misalignment", note=None, downtime_hours=4, cost=1250.5, work_order="WO-7"
    )
    record = closed["record"]
    assert (record["action"], record["part"], record["note"]) == ("Aligned", "Hub B", "Soft foot too")
    assert closed["work_order"] == record["work_order"] == "WO-7"
    assert figures(plant).items() >= {"mttr_hours": 2.5, "downtime_hours": 4, "cost": 1250.5}.items()

    corrected = plant.api.patch(f"{RECORDS}/{alarm['id']}", json={"note": None, "cost": 900}).json()
    assert (
        corrected == record | {"note": None, "cost": 900} == plant.api.get(f"{RECORDS}/{alarm['id']}").json()
    )
    assert plant.items("/v1/audit")[0]["detail"]["was"] == {"note": "Soft foot too", "cost": 1250.5}


def test_a_note_alone_is_kept_and_is_no_failure(plant):
    alarm = alarm_of(plant, "pump")
    close(plant, alarm)
    assert close(plant, alarm, note="Asked the night shift")["record"]["note"] == "Asked the night shift"
    assert (figures(plant)["records"], figures(plant)["failures"]) == (1, 0)
    close(plant, alarm, action="Balanced")
    assert figures(plant)["failures"] == 1


@pytest.mark.parametrize("feedback_first", [True, False])
def test_a_false_alarm_costs_but_is_no_failure(plant, feedback_first):
    alarm = alarm_of(plant, "pump")
    steps = [
        lambda: plant.api.post(f"/v1/alarms/{alarm['id']}/feedback", json={"verdict": "false_alarm"}),
        lambda: close(plant, alarm, cause="Nothing found", action="Inspected", cost=80),
    ]
    for step in steps if feedback_first else reversed(steps):
        step()
    assert figures(plant).items() >= {"failures": 0, "mttr_hours": None, "by_cause": [], "cost": 80}.items()


def test_an_inspection_stays_one_until_it_is_called_a_repair(plant):
    alarm = alarm_of(plant, "pump")
    close(plant, alarm, action="Inspected", repaired=False)
    assert close(plant, alarm, action="Inspected twice")["record"]["outcome"] == "examined"
    assert relearnings(plant, "pump") == 0
    assert close(plant, alarm, action="Balanced", repaired=True)["record"]["outcome"] == "repaired"
    assert relearnings(plant, "pump") == 1


def test_a_failure_with_no_alarm_counts_once_and_only_a_recent_repair_relearns(plant, clock):
    plant.declare("fan")
    old = {"asset": "fan", "time": clock.now(days=-30), "action": "New belt", "downtime_hours": 6}
    record = plant.api.post(RECORDS, json=old).json()
    assert plant.api.post(RECORDS, json=old).json() == record
    assert (record["alarm_id"], relearnings(plant, "fan")) == (None, 0)
    plant.api.post(RECORDS, json=old | {"time": clock.now(hours=-8), "repair_hours": 2})
    assert relearnings(plant, "fan") == 1
    expected = {"failures": 2, "failures_without_alarm": 2, "mttr_hours": 2, "downtime_hours": 12}
    assert figures(plant).items() >= expected.items()

    assert "still to come" in plant.api.post(RECORDS, json=old | {"time": clock.now(days=2)}).text
    assert plant.api.post(RECORDS, json=old | {"asset": "other"}).status_code == 404
    assert plant.api.delete(f"{RECORDS}/{record['id']}").status_code == 204
    assert figures(plant)["failures"] == 1
