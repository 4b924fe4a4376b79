import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import sqlalchemy as sa

from stethos_store.database import Database, is_outage


class OperationalError(Exception):
    """Some other library's, with a driver's name."""


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (sqlite3.OperationalError("database or disk is full"), True),
        (psycopg.errors.AdminShutdown(), True),
        (psycopg.errors.IdleInTransactionSessionTimeout(), True),
        (sa.exc.InterfaceError("SELECT 1", None, psycopg.InterfaceError()), True),
        (sa.exc.PendingRollbackError(), True),
        (psycopg.errors.UniqueViolation(), False),
        (sqlite3.IntegrityError(), False),
        (OperationalError(), False),
    ],
)
def test_only_an_error_that_waiting_can_mend_is_an_outage(error, expected):
    assert is_outage(error) is expected


def test_a_lookup_outlives_the_loss_of_its_connection(database_url):
    def backend(connection):
        return connection.scalar(sa.text("SELECT pg_backend_pid()"))

    with contextlib.closing(Database(database_url)) as database:
        first = database.look_up(backend)
        assert database.look_up(backend) == first
        with database.read() as connection:
            assert connection.scalar(sa.text("SELECT pg_terminate_backend(:pid, 5000)"), {"pid": first})
        assert database.look_up(backend) != first


def test_a_burst_of_lookups_shares_two_connections(database_url):
    def backend(connection):
        return connection.scalar(sa.text("SELECT pg_backend_pid(), pg_sleep(0.05)"))

    with contextlib.closing(Database(database_url)) as database, ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(database.look_up, [backend] * 16))) == 2
