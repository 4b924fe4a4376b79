import asyncio
import contextlib
from unittest import mock

import pytest
import sqlalchemy as sa
from aiokafka import AIOKafkaProducer

from scripts.stack import wait_until
from stethos.operations.data_folder import exclusive
from stethos_common import wire
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import BadInput, NotFound
from stethos_features.stage import extract
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.kafka.parts import split
from stethos_runtime.settings import Settings
from stethos_store import dead_letters, history
from stethos_store.database import Database
from tests.operations.commands import START_US, faulty_window, json_lines, stethos

REFUSED_WINDOWS = 3


def letter(key, message, topic, stage):
    payload = message if isinstance(message, bytes) else wire.encode(message)
    return DeadLetter(
        stage=stage, topic=topic, key=key, cause="a fault since mended", time_us=START_US, payload=payload
    )


def send(env, topic, key, value):
    async def publish():
        settings = Settings(
            kafka_servers=env["STETHOS_KAFKA_SERVERS"], topic_prefix=env["STETHOS_TOPIC_PREFIX"]
        )
        async with contextlib.AsyncExitStack() as cleanup:
            publisher = Publisher(settings)
            cleanup.push_async_callback(publisher.close)
            await publisher.send(topic, [(key, value)])

    asyncio.run(publish())


def waiting(env, key):
    return [each for each in json_lines("dead-letters", "list", env=env) if each["key"] == key]


def test_a_bad_message_is_listed_with_its_cause_and_comes_back_once_if_replayed(cluster):
    env, key = cluster.env, "garbled\x1b[2J"
    send(env, "windows", key, b"not a window")
    wait_until(lambda: waiting(env, key), "the dead letter", 30)
    (first,) = waiting(env, key)
    assert (first["stage"], first["replayable"]) == ("features", True)
    assert "not a Stethos message" in first["cause"]
    assert stethos("dead-letters", "show", first["id"], env=env).stdout_bytes == b"not a window"
    assert r"garbled\x1b[2J: not a Stethos message" in stethos("dead-letters", "list", env=env).stdout

    assert json_lines("dead-letters", "replay", first["id"], env=env) == [
        {"replayed": 1, "not_replayable": 0}
    ]
    wait_until(lambda: waiting(env, key), "it to fail again", 30)
    (second,) = waiting(env, key)
    assert second["id"] != first["id"]
    with pytest.raises(NotFound, match=first["id"]):
        stethos("dead-letters", "replay", second["id"], first["id"], env=env)
    assert waiting(env, key) == [second]


def test_a_message_that_changed_on_the_way_is_set_aside_for_good(cluster):
    env, asset = cluster.env, "bit-flip"
    cluster.declare(asset)
    [(value, headers)] = split(wire.encode(faulty_window(asset)))
    flipped = bytearray(value)
    flipped[len(value) // 2] ^= 1

    async def publish():
        async with AIOKafkaProducer(bootstrap_servers=env["STETHOS_KAFKA_SERVERS"]) as producer:
            topic = f"{env['STETHOS_TOPIC_PREFIX']}.windows"
            await producer.send_and_wait(topic, bytes(flipped), asset.encode(), headers=headers)

    asyncio.run(publish())
    wait_until(lambda: waiting(env, asset), "the dead letter", 30)
    (damaged,) = waiting(env, asset)
    assert ("checksum" in damaged["cause"], damaged["replayable"]) == (True, False)
    assert cluster.items(f"/v1/assets/{asset}/assessments") == []


def test_a_replayed_window_larger_than_a_record_is_assessed(cluster):
    env, asset = cluster.env, "replayed"
    cluster.declare(asset)
    for each in (
        letter(asset, faulty_window(asset, seconds=10), "windows", "mended"),
        letter(asset, b"{", None, "mended"),
        letter(asset, b"other", "windows", "unmended"),
    ):
        send(env, "dead-letters", asset, wire.encode(each))

    replayed = json_lines("dead-letters", "replay", "--stage", "mended", env=env)
    assert replayed == [{"replayed": 1, "not_replayable": 1}]
    (assessment,) = cluster.wait_for(f"/v1/assets/{asset}/assessments")
    assert assessment["findings"][0]["fault"] == "bearing_outer_race"
    assert [each["bytes"] for each in waiting(env, asset)] == [1, 5]


def test_a_wrong_prefix_is_not_reported_as_no_letters(stack_env):
    with pytest.raises(NotFound, match="no topic"):
        stethos("dead-letters", "list", env=stack_env)


def test_the_embedded_modes_letters_are_replayed_from_each_stage(tmp_path):
    letters = [
        letter("pump", faulty_window("pump"), "windows", "features"),
        letter("pump", extract(faulty_window("pump", at_s=1)), "features", "inference"),
        letter("pump", b"{", None, "mqtt"),
    ]
    with contextlib.closing(Database.in_folder(tmp_path)) as database:
        database.migrate()
        with database.write() as connection:
            dead_letters.add(connection, letters)

        with exclusive(tmp_path):
            assert len(json_lines("dead-letters", "list", "--data", tmp_path)) == 3
            with pytest.raises(BadInput, match="another Stethos is using"):
                stethos("dead-letters", "replay", "--data", tmp_path)

        assert json_lines("dead-letters", "replay", "--data", tmp_path) == [
            {"replayed": 2, "not_replayable": 1}
        ]
        assert [each["stage"] for each in json_lines("dead-letters", "list", "--data", tmp_path)] == ["mqtt"]
        with database.read() as connection:
            assert len(history.page(connection, "pump", limit=10)) == 2


@contextlib.contextmanager
def refusing_assessments(database, asset):
    """As a constraint that someone added to the table would."""
    if database.is_sqlite:
        begin = f"""CREATE TRIGGER refusal BEFORE INSERT ON {history.unpacked.name} WHEN NEW.asset = '{asset}'
            BEGIN SELECT RAISE(ABORT, 'refusal'); END"""
        end = "DROP TRIGGER refusal"
    else:
        begin = f"ALTER TABLE {history.unpacked.name} ADD CONSTRAINT refusal CHECK (asset <> '{asset}')"
        end = f"ALTER TABLE {history.unpacked.name} DROP CONSTRAINT refusal"
    with database.write() as connection:
        connection.execute(sa.text(begin))
    try:
        yield
    finally:
        with database.write() as connection:
            connection.execute(sa.text(end))


def test_assessments_that_sqlite_refused_are_replayed_and_alarm_only_once(plant):
    with refusing_assessments(plant.database, "refused"):
        post_windows(plant, "refused")
    assert plant.items("/v1/assets/refused/assessments") == []
    events = plant.wait_for("/v1/events")
    with plant.down():
        replayed = json_lines("dead-letters", "replay", "--data", plant.folder)
        assert replayed == [{"replayed": REFUSED_WINDOWS, "not_replayable": 0}]
        assert json_lines("dead-letters", "list", "--data", plant.folder) == []
    assert len(plant.items("/v1/assets/refused/assessments")) == REFUSED_WINDOWS
    assert plant.items("/v1/events") == events


def test_assessments_that_postgresql_refused_are_replayed_and_alarm_only_once(cluster):
    env, asset = cluster.env, "refused"
    database = Database(env["STETHOS_DATABASE_URL"])
    with contextlib.closing(database), refusing_assessments(database, asset):
        post_windows(cluster, asset)
        wait_until(lambda: len(waiting(env, asset)) == REFUSED_WINDOWS, "the dead letters", 30)
    [alarm] = cluster.wait_for("/v1/alarms", asset=asset)
    json_lines("dead-letters", "replay", *(each["id"] for each in waiting(env, asset)), env=env)
    assert len(cluster.wait_for(f"/v1/assets/{asset}/assessments", REFUSED_WINDOWS)) == REFUSED_WINDOWS
    assert [each["id"] for each in cluster.items("/v1/alarms", asset=asset)] == [alarm["id"]]
    assert waiting(env, asset) == []


def post_windows(deployment, asset):
    deployment.declare(asset)
    samples = faulty_window(asset, seconds=REFUSED_WINDOWS).samples
    assert deployment.post(asset, samples, 25_600, channels="x,y,z").status_code == 202


def test_letters_that_fail_again_do_not_keep_a_mended_one_from_its_replay(tmp_path):
    def extract_all_but_the_fans(window, *rest, **options):
        if window.asset == "fan":
            raise ZeroDivisionError("a bug")
        return extract(window, *rest, **options)

    with contextlib.closing(Database.in_folder(tmp_path)) as database:
        database.migrate()
        with database.write() as connection:
            for asset in ("fan", "fan", "pump"):
                dead_letters.add(connection, [letter(asset, faulty_window(asset), "windows", "features")])
    with mock.patch("stethos_features.stage.extract", extract_all_but_the_fans):
        stethos("dead-letters", "replay", "--data", tmp_path, env={"STETHOS_DEAD_LETTER_LIMIT": "2"})
    assert [each["key"] for each in json_lines("dead-letters", "list", "--data", tmp_path)] == ["fan"] * 2
