import contextlib
import io
import threading
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stethos_alarms.asset_condition import OpenAlarm, sensor_condition, verdict
from stethos_alarms.life_cycle import transition
from stethos_alarms.silence import Contact
from stethos_api.overview import Overview
from stethos_common.assets import AssetSpec
from stethos_common.clock import DAY_US, HOUR_US, now_us
from stethos_common.errors import Unavailable
from stethos_common.summaries import Latest
from stethos_common.vocabulary import Severity, State
from stethos_store import alarms, backup, contacts, fleet, history, registry
from tests.builders import observation

NOW_US = 100 * DAY_US


def latest(asset="pump", sensor="de", *, severity="normal", state="assessed", health=95.0, time_us=NOW_US):
    return Latest(
        asset=asset,
        sensor=sensor,
        time_us=time_us,
        state=State(state),
        severity=severity and Severity(severity),
        health=health if severity else None,
        hours_to_limit=None,
        recent_health=(99.0,),
    )


def test_worst_first_and_only_a_watched_machine_is_normal(database):
    two_sensors = AssetSpec.parse({"sensors": {"de": {}, "nde": {}}})
    with database.write() as connection:
        for asset in ("well", "worn", "failing", "silent", "stopped", "alarmed", "old"):
            registry.put(connection, asset, AssetSpec.parse({"sensors": {"de": {}}}))
        registry.put(connection, "half-wired", two_sensors)
        registry.put(connection, "bare", AssetSpec())
        history.set_latest(
            connection,
            [
                *map(latest, ("well", "silent", "half-wired", "alarmed", "deleted")),
                latest("well", "removed-sensor", severity="critical"),
                latest("worn", severity="minor", health=70),
                latest("failing", severity="critical", health=5),
                latest("stopped", severity=None, state="stopped"),
                latest("old", time_us=NOW_US - 2 * DAY_US),
            ],
        )
        contacts.save(connection, [Contact("silent", "de", NOW_US - HOUR_US, 1, NOW_US - 1)])
        raised = transition(None, observation(asset="alarmed", severity="major"), NOW_US)
        alarms.save(connection, raised, time_us=NOW_US, public_url="")
        found = fleet.conditions(connection, None, NOW_US)
        assert [each.id for each in fleet.conditions(connection, {"worn"}, NOW_US)] == ["worn"]
    assert [(each.id, each.state, each.severity, each.health) for each in found] == [
        ("failing", "assessed", "critical", 5),
        ("alarmed", "assessed", "major", 39.9),
        ("worn", "assessed", "minor", 70),
        ("bare", "no_data", None, None),
        ("half-wired", "no_data", None, None),
        ("old", "stale", None, None),
        ("silent", "silent", None, None),
        ("stopped", "stopped", None, None),
        ("well", "assessed", "normal", 95),
    ]
    assert found[2].trend == (99, 70)
    assert [alarm.id for alarm in found[1].alarms] == [raised.alarm.id]


def test_a_fault_that_was_last_seen_outlasts_silence():
    contact = Contact("pump", "de", 0, 1, 1)
    sensor = sensor_condition("de", latest(severity="major"), contact, NOW_US)
    assert verdict([sensor], []) == ("silent", "major")


@pytest.mark.parametrize("status", ["unacknowledged", "acknowledged"])
def test_one_dead_channel_keeps_a_machine_from_being_normal(status):
    sensor = sensor_condition("de", latest(), None, NOW_US)
    alarm = OpenAlarm("1", "de", "sensor_fault", Severity.MINOR, status)
    assert verdict([sensor], [alarm]) == ("sensor_fault", None)


readings = st.none() | st.builds(
    latest, severity=st.sampled_from([None, *Severity]), state=st.sampled_from(list(State))
)


@given(st.lists(st.tuples(readings, st.booleans()), max_size=4))
def test_normal_needs_every_sensor_heard_and_one_judged(sensors):
    conditions = [
        sensor_condition("de", reading, Contact("pump", "de", 0, 1, NOW_US - is_silent), NOW_US)
        for reading, is_silent in sensors
    ]
    if verdict(conditions, [])[1] is Severity.NORMAL:
        assert all(reading and not is_silent for reading, is_silent in sensors)
        assert all(reading.severity or reading.state is State.STOPPED for reading, _ in sensors)
        assert {reading.severity for reading, _ in sensors} - {None} == {Severity.NORMAL}


def test_a_key_sees_only_its_assets(server):
    for asset in ("fleet-mine", "fleet-other"):
        server.declare(asset)
    key = server.api.post("/v1/keys", json={"name": "n", "role": "viewer", "assets": ["fleet-mine"]})
    headers = {"Authorization": f"Bearer {key.json()['key']}"}
    assert [each["id"] for each in server.api.get("/v1/fleet", headers=headers).json()["items"]] == [
        "fleet-mine"
    ]
    assert server.api.get("/v1/fleet?asset=fleet-other", headers=headers).status_code == 403


def test_the_overview_follows_every_change_and_the_clock(database, clock):
    overview, spec = Overview(database), AssetSpec.parse({"sensors": {"de": {}}})

    def after(change, *arguments, **options):
        with database.write() as connection:
            change(connection, *arguments, **options)
            expected = fleet.conditions(connection, None, now_us())
        found = sorted(overview.entries(), key=lambda each: each.urgency)
        assert [each.json for each in found] == list(map(msgspec.json.encode, expected))
        return [(each.state, each.severity) for each in expected if each.id == "pump"]

    for asset in ("pump", "fan"):
        after(registry.put, asset, spec)
    assert after(history.set_latest, [latest(time_us=now_us())]) == [("assessed", "normal")]
    assert after(history.set_latest, [latest(time_us=now_us(), severity="minor")]) == [("assessed", "minor")]
    after(contacts.save, [Contact("pump", "de", now_us(), 1, now_us() + HOUR_US)])
    clock.advance(hours=2)
    assert after(registry.set_out_of_service, "fan", True) == [("silent", "minor")]
    with database.read() as connection:
        rows = connection.execute(history.latest.select()).all()
    assert after(registry.forget_latest, rows) == [("no_data", None)]
    raised = transition(None, observation(severity="major"), now_us())
    assert after(alarms.save, raised, time_us=now_us(), public_url="") == [("no_data", "major")]
    assert after(registry.delete, "pump") == []


def test_the_overview_finds_a_change_that_commits_after_a_later_one(database):
    overview = Overview(database)
    with database.write() as slow:
        with slow.begin_nested():
            registry.put(slow, "pump", AssetSpec())
        if not database.is_sqlite:
            with database.write() as quick:
                history.set_latest(quick, [latest("other")])
        assert overview.entries() == []
    assert [each.id for each in overview.entries()] == ["pump"]


def test_the_overview_follows_a_restore(database):
    overview, file = Overview(database), io.BytesIO()
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec())
    backup.write(database, file)
    with database.write() as connection:
        registry.put(connection, "fan", AssetSpec())
    assert len(overview.entries()) == 2
    database.close()
    file.seek(0)
    backup.restore(database, file, replace=True)
    assert [each.id for each in overview.entries()] == ["pump"]


@pytest.mark.parametrize("trouble", ["changed meanwhile", "failed"])
def test_the_overview_keeps_nothing_that_was_undone(database, monkeypatch, trouble):
    overview, read = Overview(database), fleet.lasting_conditions

    def judge(severity):
        with database.write() as connection:
            history.set_latest(connection, [latest(severity=severity, time_us=time_us)])

    def troubled(*arguments):
        if trouble == "changed meanwhile":
            judge("normal")
        yield from read(*arguments)
        if trouble == "failed":
            raise Unavailable("away")

    time_us = now_us()
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec.parse({"sensors": {"de": {}}}))
    judge("major")
    if trouble == "failed":
        overview.entries()
        judge("normal")
    with monkeypatch.context() as patch, contextlib.suppress(Unavailable):
        patch.setattr(fleet, "lasting_conditions", troubled)
        overview.entries()
    judge("major")
    assert [each.level for each in overview.entries()] == ["major"]


def test_in_an_outage_viewers_do_not_wait_in_turn(database, monkeypatch):
    overview, both = Overview(database), threading.Barrier(2, timeout=5)

    def time_out():
        both.wait()
        raise Unavailable("away")

    monkeypatch.setattr(database.engine, "connect", time_out)
    with ThreadPoolExecutor(2) as viewers:
        looks = [viewers.submit(overview.entries) for _ in range(2)]
    assert [type(each.exception()) for each in looks] == [Unavailable, Unavailable]


def test_a_fault_is_found_as_the_api_and_as_the_page_spell_it(database):
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec())
        raised = transition(None, observation(), now_us())
        alarms.save(connection, raised, time_us=now_us(), public_url="")
    [entry], fault = Overview(database).entries(), raised.alarm.seen.condition.fault
    assert "_" in fault
    assert all(word in entry.search_text for word in (fault, *fault.split("_")))


def test_the_server_searches_counts_and_cuts_short(server):
    for number in (10, 9, 8):
        server.declare(f"sought-{number}", name=f"Quench fan {number}", site="Sought", line=f"L{number % 2}")

    def fleet_of(**query):
        return server.api.get("/v1/fleet", params=query).raise_for_status().json()

    found = fleet_of(search="FAN quench", worst=2)
    assert [each["id"] for each in found["items"]] == ["sought-8", "sought-9"]
    assert (found["levels"], "Sought" in found["sites"]) == ({"unjudged": 3}, True)
    assert [each["id"] for each in fleet_of(site="SOUGHT", line="l1")["items"]] == ["sought-9"]
    assert fleet_of(site="Sought", level="normal")["items"] == []
    assert server.api.get("/v1/fleet/names").json()["sought-9"] == "Quench fan 9"
