import contextlib
import gzip
import io
import re
import threading

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scripts.stack import free_port, wait_until
from stethos.operations.data_folder import exclusive
from stethos_common.errors import BadInput, Conflict, Unavailable
from stethos_store import audit, backup, checkpoints, counters
from stethos_store.database import Database
from stethos_store.schema import full_metadata
from tests import processes
from tests.operations.commands import post_fault, stethos

ROUTES = ["/v1/assets/pump/assessments", "/v1/alarms", "/v1/events", "/v1/audit", "/v1/keys"]


def contents(database):
    """Every value of every table, read through today's column types."""
    with contextlib.closing(database), database.read() as connection:
        return {
            table.name: sorted(map(repr, map(tuple, connection.execute(table.select()))))
            for table in full_metadata().sorted_tables
        }


def backed_up(database):
    file = io.BytesIO()
    backup.write(database, file)
    return file.getvalue()


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    """The folder of an embedded server that has been used, a key that it issued, and its answers."""
    folder = tmp_path_factory.mktemp("plant")
    with processes.embedded(folder) as server:
        alarm = post_fault(server, "pump")
        key = server.api.post("/v1/keys", json={"name": 'Zoë\'s\\ "gateway"', "role": "viewer"}).json()["key"]
        assert server.api.post(f"/v1/alarms/{alarm['id']}/acknowledge").is_success
        answers = {route: server.items(route) for route in ROUTES}
        waveform = server.api.get(f"/v1/alarms/{alarm['id']}/waveform").json()
    stethos("backup", folder / "plant.backup", "--data", folder / "data")
    return {
        "folder": folder,
        "file": folder / "plant.backup",
        "key": key,
        "answers": answers,
        "waveform": waveform,
    }


def test_a_backup_restores_to_an_equal_database_of_either_kind(plant, database_url, tmp_path):
    original = contents(Database.in_folder(plant["folder"] / "data"))
    assert original["unpacked_assessments"] or original["packs"]
    assert all(original[table] for table in ("alarms", "waveforms", "stage_state", "audit"))
    on_server = {"STETHOS_DATABASE_URL": database_url}

    stethos("restore", plant["file"], env=on_server)
    assert contents(Database(database_url)) == original

    piped = stethos("backup", "-", env=on_server).stdout_bytes
    stethos("restore", "-", "--replace", env=on_server, input=piped)
    assert contents(Database(database_url)) == original

    stethos("restore", "-", "--data", tmp_path / "data", input=piped)
    assert contents(Database.in_folder(tmp_path / "data")) == original


def test_moving_to_the_cluster_keeps_history_and_a_later_restore_recovers_from_kafka(
    plant, stack_env, tmp_path
):
    stethos("restore", plant["file"], env=stack_env)
    with processes.cluster(tmp_path, stack_env) as cluster:
        assert {route: cluster.items(route) for route in ROUTES} == plant["answers"]
        (alarm,) = plant["answers"]["/v1/alarms"]
        assert cluster.api.get(f"/v1/alarms/{alarm['id']}/waveform").json() == plant["waveform"]
        assert cluster.api.get("/v1/me", headers={"Authorization": f"Bearer {plant['key']}"}).is_success
        assert post_fault(cluster, "pump", windows=10)["id"] == alarm["id"]

        cluster.declare("fan", sensors={"de": {"unit": "g", "bearing": "6205", "window_s": 1}})
        stethos("backup", tmp_path / "night.backup", env=stack_env)
        raised_after_the_backup = post_fault(cluster, "fan")
        with pytest.raises(Conflict, match="stop the services first"):
            stethos("restore", tmp_path / "night.backup", "--replace", env=stack_env)

    assert (
        "another Kafka"
        not in stethos("restore", tmp_path / "night.backup", "--replace", env=stack_env).stderr
    )
    with processes.cluster(tmp_path, stack_env) as cluster:
        assert len(cluster.wait_for("/v1/assets/fan/assessments", 8)) == 8
        assert [each["id"] for each in cluster.wait_for("/v1/alarms", asset="fan")] == [
            raised_after_the_backup["id"]
        ]
        assert len(cluster.items("/v1/alarms", asset="pump")) == 1


def test_offsets_into_another_kafka_are_forgotten(stack_env, tmp_path):
    with contextlib.closing(Database.in_folder(tmp_path)) as old:
        old.migrate()
        with old.write() as connection:
            claim = checkpoints.claim(
                connection, "features", f"{stack_env['STETHOS_TOPIC_PREFIX']}.windows", 0
            )
            checkpoints.save_offset(connection, claim._replace(next_offset=500))
        assert "another Kafka" in stethos("restore", "-", env=stack_env, input=backed_up(old)).stderr
    assert contents(Database(stack_env["STETHOS_DATABASE_URL"]))["stage_offsets"] == []


def test_a_backup_is_one_moment_of_a_database_in_use(database, tmp_path):
    stop = threading.Event()

    def keep_writing():
        while not stop.is_set():
            with database.write() as connection:
                audit.add(connection, "someone", "wrote")
                counters.advance(connection, "written")

    def written(source):
        with source.read() as connection:
            return counters.current(connection, "written"), connection.scalar(sa.func.count(audit.audit.c.id))

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        wait_until(lambda: written(database)[0], "the first write", 10)
        data = backed_up(database)
    finally:
        stop.set()
        writer.join()
    with contextlib.closing(Database.in_folder(tmp_path / "copy", durable=False)) as copy:
        backup.restore(copy, io.BytesIO(data))
        count, rows = written(copy)
    assert 0 < count == rows < written(database)[0]


def test_data_is_overwritten_only_on_request_and_only_by_a_whole_backup(plant, database):
    whole = plant["file"].read_bytes()
    backup.restore(database, io.BytesIO(whole))
    with database.write() as connection:
        audit.add(connection, "someone", "wrote after the restore")
    before = contents(database)

    with pytest.raises(Conflict, match="--replace"):
        backup.restore(database, io.BytesIO(whole))
    plain = gzip.decompress(whole)
    damaged = {
        "not a whole": whole[:-6],
        "CRC": whole[:-8] + bytes(4) + whole[-4:],
        "stops before its end": gzip.compress(plain[:-14], 1),
        "rows are damaged": gzip.compress(plain.replace(b"\xa6digest", b"\xa6digits"), 1),
        "newer Stethos": gzip.compress(re.sub(rb"(revision\xa4)\d{4}", rb"\g<1>9999", plain), 1),
        "not a backup": b"",
        "Not a gzipped file": b"time,x\n0,1\n",
    }
    for cause, data in damaged.items():
        with pytest.raises(BadInput, match=cause):
            backup.restore(database, io.BytesIO(data), replace=True)
    assert contents(database) == before


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.floats(0.001, 0.999), bit=st.integers(0, 7))
def test_a_flipped_bit_is_refused(plant, tmp_path, place, bit):
    data = bytearray(plant["file"].read_bytes())
    data[int(place * len(data))] ^= 1 << bit
    with contextlib.closing(Database.in_folder(tmp_path, durable=False)) as database, pytest.raises(BadInput):
        backup.restore(database, io.BytesIO(data))


def test_the_file_is_private_and_takes_only_another_backups_place(plant, tmp_path):
    data, file = plant["folder"] / "data", tmp_path / "nightly"
    for _ in range(2):
        stethos("backup", file, "--data", data)
    assert file.stat().st_mode & 0o077 == 0
    good = file.read_bytes()

    with pytest.raises(Unavailable):
        stethos("backup", file, env={"STETHOS_DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/none"})
    assert file.read_bytes() == good
    assert list(tmp_path.iterdir()) == [file]

    for target, cause in [(data / "stethos.db", "not a backup"), (tmp_path / "no" / "such", "cannot write")]:
        with pytest.raises(BadInput, match=cause):
            stethos("backup", target, "--data", data)


def test_a_mistyped_folder_is_not_backed_up_as_empty(tmp_path):
    with pytest.raises(BadInput, match="holds no Stethos data"):
        stethos("backup", tmp_path / "file", "--data", tmp_path / "typo")
    assert list(tmp_path.iterdir()) == []


def test_a_running_servers_folder_is_not_restored_into(plant, tmp_path):
    with exclusive(tmp_path), pytest.raises(BadInput, match="another Stethos is using"):
        stethos("restore", plant["file"], "--data", tmp_path)
