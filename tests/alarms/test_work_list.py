from datetime import timedelta

from msgspec.structs import replace

from stethos_alarms.asset_condition import asset_condition
from stethos_alarms.work_list import work_list
from stethos_common.alarms import Alarm
from stethos_common.clock import DAY_US, to_datetime
from stethos_common.summaries import LatestHeadline
from stethos_common.vocabulary import Severity, State
from tests.builders import observation

NOW_US = 1000 * DAY_US
NOW = to_datetime(NOW_US)


def machine(name, severity, criticality="medium", hours=None, read_us=NOW_US):
    latest = LatestHeadline(
        asset=name,
        sensor="de",
        time_us=read_us,
        state=State.ASSESSED,
        severity=Severity(severity),
        health=50,
        hours_to_limit=hours,
        recent_health=(),
    )
    spec = {"criticality": criticality, "sensors": {"de": {}}}
    seen = observation(asset=name, severity=severity, time_us=NOW_US)
    alarm = Alarm(id=name, seen=seen, raised_us=NOW_US, updated_us=NOW_US)
    return asset_condition(name, spec, False, {"de": latest}, {}, [], NOW_US), alarm


def listed(*machines):
    assets, alarms = zip(*machines, strict=True)
    return work_list(assets, filter(None, alarms), NOW_US)


def test_severity_comes_first_then_criticality_then_the_time_to_a_limit():
    in_order = [
        machine("a", "critical", "low"),
        machine("b", "major", "critical"),
        machine("c", "major", hours=30),
        machine("d", "major", hours=900),
        machine("e", "major"),
        machine("f", "minor", "critical"),
    ]
    items = listed(*reversed(in_order))
    assert [item.asset for item in items] == list("abcdef")
    week = NOW + timedelta(days=7)
    assert [item.due for item in items] == [NOW, week, NOW + timedelta(hours=15), week, week, None]


def test_a_forecast_counts_from_its_reading_and_needs_no_alarm():
    rising, _ = machine("route", "normal", hours=30 * 24, read_us=NOW_US - 10 * DAY_US)
    far_off, _ = machine("slow", "normal", hours=9000)
    [item] = listed((rising, None), (far_off, None))
    assert (item.alarm_id, item.hours_to_limit, item.urgency) == (None, 20 * 24, "within days")
    assert item.due == NOW + timedelta(days=5)


def test_a_cleared_alarm_is_work_only_with_a_work_order():
    asset, alarm = machine("a", "minor")
    cleared = replace(alarm, active=False)
    assert listed((asset, cleared)) == []
    assert listed((asset, replace(cleared, work_order="WO-1")))[0].work_order == "WO-1"
