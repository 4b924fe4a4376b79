"""The first release's history is packed whole, by a migration that can be killed, beside its own recorder."""

import contextlib
import io
import os
import subprocess
import tarfile
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from scripts.stack import wait_until
from stethos_common.clock import DAY_US, SECOND_US, now_us
from stethos_store import backup, history, packing, packs, revisions
from stethos_store.database import SQLITE_FILE, Database
from stethos_store.inserts import insert_new_items
from tests import processes
from tests.builders import assessment
from tests.operations.commands import stethos

SAMPLE = Path(__file__).parents[1] / "formats" / "1.tar.xz"
OLD_TABLE = history.unpacked.to_metadata(sa.MetaData(), name="assessments")


def write_as_the_first_release(database, rows):
    with database.write() as connection:
        insert_new_items(connection, OLD_TABLE, rows, history.COLUMN_READERS)


def first_release(url):
    database = Database(url, durable=False)
    with database.write() as connection:
        revisions.upgrade(connection, "0001")
    return contextlib.closing(database)


def as_sql_gives_it(database):
    with database.read() as connection:
        return connection.execute(history.assessments.select().order_by("asset", "time", "sensor")).all()


def counted(database, table):
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(table))


def test_the_released_sample_is_whole_as_a_folder_as_a_backup_and_in_timescaledb(tmp_path, database_url):
    with tarfile.open(SAMPLE) as packed:
        packed.extractall(tmp_path, filter="data")
    with (
        contextlib.closing(Database.in_folder(tmp_path / "data")) as folder,
        contextlib.closing(Database(database_url)) as server,
    ):
        released, file = as_sql_gives_it(folder), io.BytesIO()
        assert backup.write(folder, file)["assessments"] == len(released) > 0
        stethos("migrate", "--pack", "--data", tmp_path / "data")
        with (tmp_path / "stethos.backup").open("rb") as sample:
            backup.restore(server, sample)
        list(packing.pack(server, everything=True))
        for database in (folder, server):
            assert (as_sql_gives_it(database), counted(database, history.unpacked)) == (released, 0)

        file = io.BytesIO()
        assert backup.write(server, file)["assessments"] == len(released)
        backup.restore(folder, io.BytesIO(file.getvalue()), replace=True)
        assert (as_sql_gives_it(folder), counted(folder, history.unpacked)) == (released, 0)


@pytest.mark.parametrize("kind", ["sqlite", "timescaledb"])
def test_a_killed_migration_leaves_everything_readable_and_goes_on(kind, tmp_path, request):
    is_sqlite = kind == "sqlite"
    url = f"sqlite:///{tmp_path / SQLITE_FILE}" if is_sqlite else request.getfixturevalue("database_url")
    arguments = ["migrate", "--pack", *(["--data", tmp_path] if is_sqlite else [])]
    first_us = now_us() - 2 * DAY_US
    rows = [assessment(first_us + n, sensor=f"s{n % 200}", rms=n / 8) for n in range(1000)]
    with first_release(url) as database:
        write_as_the_first_release(database, rows)
        database.migrate()
        with subprocess.Popen(
            [processes.STETHOS, *arguments], env=os.environ | {"STETHOS_DATABASE_URL": url}
        ) as process:
            wait_until(lambda: counted(database, packs.packs), "the first pack")
            process.kill()
        assert 0 < counted(database, history.unpacked) < len(rows)
        for _ in range(2):
            with database.read() as connection:
                assert history.page(connection, "pump", limit=10**6) == rows
            stethos(*arguments, env={"STETHOS_DATABASE_URL": url})
        assert counted(database, history.unpacked) == 0


def test_a_long_pass_says_how_far_it_is():
    said = []
    list(packing.reporting((packing.PackingProgress(n, 2000) for n in (512, 2000)), said.append, -1))
    assert said == [
        "packed 512 of 2,000 rows of history (25%)",
        "packed 2,000 of 2,000 rows of history (100%)",
    ]


def test_the_first_releases_recorder_and_sql_users_go_on_working(database_url):
    rows = [assessment(now_us() - DAY_US + n * SECOND_US) for n in range(60)]
    with first_release(database_url) as database, psycopg.connect(database_url, autocommit=True) as reader:
        reader.execute("GRANT SELECT ON assessments TO pg_monitor; SET ROLE pg_monitor")
        write_as_the_first_release(database, rows[:20])
        database.migrate()
        list(packing.pack(database))
        # By COPY and by INSERT, each with repeats.
        for batch in (rows[10:50], rows[30:55], rows[50:]):
            write_as_the_first_release(database, batch)
        for _ in range(2):
            documented = "SELECT (body::json #>> '{indicators,x,rms}')::float FROM assessments"
            assert reader.execute(documented).fetchall() == [(1.0,)] * len(rows)
            assert [row.body for row in as_sql_gives_it(database)] == rows
            list(packing.pack(database))


@pytest.mark.parametrize("kind", ["sqlite", "timescaledb"])
def test_a_users_view_still_sees_everything_or_is_named(kind, tmp_path, request, caplog):
    is_sqlite = kind == "sqlite"
    url = f"sqlite:///{tmp_path / SQLITE_FILE}" if is_sqlite else request.getfixturevalue("database_url")
    options = "" if is_sqlite else "WITH (security_barrier)"
    views = [f"""VIEW "my pumps" {options} AS SELECT time, health FROM assessments WHERE asset LIKE 'p%'"""]
    if not is_sqlite:
        views.append("MATERIALIZED VIEW stored AS SELECT time FROM assessments")
        views.append("VIEW by_key AS SELECT health FROM assessments GROUP BY asset, time, sensor")
    with first_release(url) as database:
        write_as_the_first_release(database, [assessment(now_us() - DAY_US + n) for n in range(3)])
        with database.write() as connection:
            for view in views:
                connection.execute(sa.text(f"CREATE {view}"))
        database.migrate()
        list(packing.pack(database))
        assert (counted(database, sa.table("my pumps")), counted(database, history.unpacked)) == (3, 0)
        if not is_sqlite:
            with database.read() as connection:
                kept = connection.scalar(
                    sa.text("SELECT reloptions FROM pg_class WHERE relname = 'my pumps'")
                )
            assert kept == ["security_barrier=true"]
    named = sorted(each.split()[0] for each in caplog.messages if "make it again" in each)
    assert named == ([] if is_sqlite else ["by_key", "stored"])
