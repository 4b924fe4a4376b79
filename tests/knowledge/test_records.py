from stethos_common.clock import HOUR_US
from stethos_knowledge.records import Record, statistics


def record(raised_h, closed_h, asset="pump", **fields):
    times = {
        "raised_us": raised_h * HOUR_US,
        "announced_us": raised_h * HOUR_US,
        "closed_us": closed_h * HOUR_US,
    }
    defaults = {
        "alarm_id": str(raised_h),
        "sensor": "de",
        "kind": "pump",
        "fault": "unbalance",
        "actor": "ann",
    }
    return Record(asset=asset, **(times | defaults | fields))


def test_mtbf_runs_from_each_repair_to_the_next_failure_of_the_same_asset():
    found = statistics(
        [
            record(304, 400, repair_hours=6.0, part="Seal"),
            record(0, 2, part="Seal"),
            record(102, 104, part="Impeller"),
            record(50, 60, asset="fan"),
        ]
    )
    assert (found["failures"], found["mtbf_hours"], found["mttr_hours"]) == (4, 150, 5)
    assert found["by_part"][0] == {"part": "Seal", "faults": 2}
    fan = {"asset": "fan", "failures": 1, "mtbf_hours": None, "mttr_hours": 10}
    assert found["by_asset"][0].items() >= fan.items()


def test_two_alarms_of_one_failure_and_a_broken_sensor_do_not_shorten_mtbf():
    found = statistics([record(0, 4), record(1, 4), record(20, 21, fault="sensor_fault"), record(104, 108)])
    assert (found["records"], found["failures"], found["mtbf_hours"], found["mttr_hours"]) == (4, 2, 100, 4)


def test_nothing_is_claimed_without_records():
    found = statistics([])
    assert found["mtbf_hours"] is found["mttr_hours"] is None
