"""Space is given back, but never at the cost of a backup or of readers."""

import contextlib
import io
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from stethos_common.clock import DAY_US, HOUR_US, now_us
from stethos_store import backup, disk_space, packing, retention
from stethos_store.database import SQLITE_FILE, Database
from tests.builders import assessment
from tests.store.test_packing import add, page

NOW = now_us()
ROWS = [assessment(time_us) for time_us in range(NOW - 4 * DAY_US, NOW - DAY_US, HOUR_US)]


@pytest.fixture
def server(database_url):
    with contextlib.closing(Database(database_url)) as database:
        database.migrate()
        add(database, ROWS)
        yield database


def chunks(database):
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM timescaledb_information.chunks").scalar()


def upkeep(database):
    """Gives what can be read afterwards."""
    list(packing.pack(database))
    list(retention.expire_assessments(database, before_us=ROWS[30].time_us))
    list(disk_space.give_back(database))
    return page(database)


@pytest.mark.parametrize("table", ["packs", "unpacked_assessments"])
def test_retention_in_the_middle_of_a_backup_blocks_nothing_and_takes_nothing_from_it(
    server, table, tmp_path, monkeypatch
):
    batches, seen, file = backup._batches, [], io.BytesIO()

    def interrupted(connection, at):
        """One of the two is before the backup has locked the chunks, and one after."""
        yield from batches(connection, at)
        if at.name == table:
            seen.append(pool.submit(upkeep, server).result(timeout=30))

    monkeypatch.setattr(backup, "_batches", interrupted)
    with ThreadPoolExecutor() as pool:
        backup.write(server, file)
    assert seen == [ROWS[30:]]
    with contextlib.closing(Database.in_folder(tmp_path, durable=False)) as copy:
        backup.restore(copy, io.BytesIO(file.getvalue()))
        assert page(copy) == ROWS
    assert chunks(server) > 0
    list(disk_space.give_back(server, patience_ms=5000))
    assert chunks(server) == 0


def test_another_tools_long_read_only_puts_the_dropping_off(server, database_url):
    with ThreadPoolExecutor() as pool, psycopg.connect(database_url) as dump:
        dump.execute("LOCK TABLE unpacked_assessments IN ACCESS SHARE MODE")
        assert pool.submit(upkeep, server).result(timeout=30) == ROWS[30:]
    add(server, [assessment(NOW + DAY_US)])
    list(disk_space.give_back(server, patience_ms=5000))
    assert (chunks(server), len(page(server))) == (1, len(ROWS) - 29)


def test_a_data_folder_shrinks(tmp_path):
    def file_bytes():
        with database.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return (tmp_path / SQLITE_FILE).stat().st_size

    with contextlib.closing(Database.in_folder(tmp_path, durable=False)) as database:
        database.migrate()
        add(database, [assessment(NOW - DAY_US + step, notes=("x" * 3000,)) for step in range(1000)])
        before = file_bytes()
        assert len(upkeep(database)) == 1000
        assert file_bytes() < before / 5
