"""Behind PgBouncer in transaction mode, where each transaction may get another session."""

import contextlib
import io
import os
import socket
import subprocess
from urllib.parse import urlsplit

import pytest

from scripts.requirements import program
from scripts.stack import free_port, wait_until
from stethos_common.clock import DAY_US, MINUTE_US, now_us
from stethos_store import backup, disk_space
from stethos_store.database import IDLE_TRANSACTION_TIMEOUT, Database
from tests.builders import assessment
from tests.recorder.test_recording import store
from tests.store.test_packing import pack, page


@pytest.fixture
def pooled_url(database_url, tmp_path):
    """All clients share one session, so whatever one of them leaves there meets the next."""
    server, port, settings = urlsplit(database_url), free_port(), tmp_path / "pgbouncer.ini"
    settings.write_text(
        f"[databases]\n* = host={server.hostname} port={server.port} user={server.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    not_as_root = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([program("pgbouncer"), *not_as_root, settings]) as process:
        try:
            wait_until(is_listening, "PgBouncer to start", 30)
            yield server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()
        finally:
            process.kill()


def test_two_replicas_migrate_record_pack_read_and_back_up(pooled_url):
    rows = [assessment(now_us() - 2 * DAY_US + step * MINUTE_US) for step in range(240)]
    with contextlib.closing(Database(pooled_url)) as one, contextlib.closing(Database(pooled_url)) as other:
        one.migrate()
        other.migrate()
        # More often than the driver takes to prepare a statement, and each batch with repeats.
        for first in range(0, len(rows), 20):
            writer, reader = (one, other) if first % 40 else (other, one)
            store(writer, rows[first : first + 40])
            assert page(reader) == rows[: first + 40]
        pack(one)
        list(disk_space.give_back(other))
        assert page(other) == rows
        assert backup.write(one, io.BytesIO())["assessments"] == len(rows)

        show = "SHOW idle_in_transaction_session_timeout"
        with one.write() as connection:
            assert connection.exec_driver_sql(show).scalar() == IDLE_TRANSACTION_TIMEOUT
        with other.read() as connection:
            assert connection.exec_driver_sql(show).scalar() == "0"
