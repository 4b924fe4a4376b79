import pytest

from stethos_alarms.life_cycle import Shelve
from stethos_common.assets import AssetSpec
from stethos_common.clock import DAY_US, HOUR_US, now_us
from stethos_common.stages import AssetState
from stethos_ingest.contacts import ContactBook
from stethos_reasoning.alarm_writer import AlarmWriter
from stethos_reasoning.timers import Timers
from stethos_recorder.stage import record
from stethos_store import alarms, history, models, outbox, plant_assets, registry
from tests.builders import assessment, observation

WRITER = AlarmWriter("")


@pytest.fixture(autouse=True)
def pump(database):
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec.parse({"sensors": {"de": {}}}))


def events_by(database, time_us):
    Timers(database, WRITER, "").check(time_us)
    with database.read() as connection:
        return [event.type.rpartition(".")[2] for event in outbox.after(connection, 0, limit=None)]


def hear(clock, *books, times=1, **pause):
    """Each book is a replica of ingest, and they get the messages in turn."""
    for turn in range(times):
        books[turn % len(books)].note("pump", "de", now_us())
        wait(clock, *books, **pause)


def wait(clock, *books, **duration):
    for book in books:
        book.flush()
    clock.advance(**duration)
    for book in books:
        book.flush()


def test_two_replicas_learn_one_rhythm_and_the_restart_of_one_is_no_outage(database, clock):
    one, other = ContactBook(database), ContactBook(database)
    hear(clock, one, other, times=6, hours=1)
    wait(clock, one, minutes=110)
    wait(clock, one, ContactBook(database), minutes=5)
    assert events_by(database, now_us()) == []
    wait(clock, one, minutes=10)
    assert events_by(database, now_us()) == events_by(database, now_us()) == ["raised"]
    hear(clock, other, seconds=1)
    assert events_by(database, now_us()) == ["raised", "cleared"]


def test_news_that_a_replica_brings_late_changes_nothing(database, clock):
    slow, quick = ContactBook(database), ContactBook(database)
    slow.note("pump", "de", now_us())
    hear(clock, quick, times=10, minutes=1)
    wait(clock, slow, quick, minutes=3)
    assert events_by(database, now_us()) == []
    wait(clock, quick, minutes=2)
    assert events_by(database, now_us()) == ["raised"]


def test_no_sensor_is_silent_while_ingest_is_away(database, clock):
    hear(clock, ContactBook(database), times=10, minutes=1)
    clock.advance(days=2)
    assert events_by(database, now_us()) == []


def test_a_sensor_removed_just_after_it_was_heard_is_not_missed(database, clock):
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec.parse({"sensors": {"renamed": {}}}))
    hear(clock, ContactBook(database), days=3)
    assert events_by(database, now_us()) == []


def test_what_a_deleted_machine_sent_raises_nothing_on_its_successor(database, clock):
    on_its_way = observation(time_us=now_us())
    records = record(assessment(now_us()), AssetState())
    clock.advance(seconds=1)
    with database.write() as connection:
        registry.delete(connection, "pump")
        registry.put(connection, "pump", AssetSpec.parse({"sensors": {"de": {}}}))
        WRITER.write(connection, [on_its_way])
        history.add(connection, records[:1])
        history.set_latest(connection, records[1:])
        assert history.all_latest(connection)
    assert events_by(database, now_us()) == []
    with database.write() as connection:
        assert history.all_latest(connection) == []
        WRITER.write(connection, [observation(time_us=now_us())])
    assert events_by(database, now_us()) == ["raised"]


def test_any_change_of_declaration_closes_a_removed_sensors_alarm_and_releases_its_model(database):
    with database.write() as connection:
        WRITER.write(connection, [observation()])
        registry.update_sensors(connection, "pump", "de", model="m1")
        plant_assets.declare(connection, {"pump": AssetSpec.parse({"sensors": {"renamed": {}}})})
        assert models.users(connection) == []
    assert events_by(database, now_us()) == ["raised", "closed"]


def test_a_shelf_expires_and_a_long_cleared_alarm_closes(database):
    now = now_us()
    with database.write() as connection:
        WRITER.write(connection, [observation()])
        alarms.command(
            connection, alarms.lock_latest(connection, ["pump"])[0], Shelve(now + HOUR_US), public_url=""
        )
    assert events_by(database, now) == ["raised", "shelved"]
    assert events_by(database, now + 2 * HOUR_US) == ["raised", "shelved", "raised"]
    with database.write() as connection:
        WRITER.write(connection, [observation(severity="normal", time_us=2)])
    assert events_by(database, now + 29 * DAY_US)[-1] == "cleared"
    assert events_by(database, now + 31 * DAY_US)[-1] == "closed"
