"""Notices that the database's disk is full, and that it has room again."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

import sqlalchemy as sa

from stethos_common.errors import Unavailable
from stethos_runtime.troubles import DISK_FULL, Troubles
from stethos_store.database import Database

PROBE_EVERY_S = 1.0
# More than SQLite's log grows between two checkpoints, so that the trouble does not end only to return.
PROBE_BYTES = 8 * 2**20
# SQLite cannot even read without a file of shared memory: 32 kB for each 16 MB of its log.
RESERVE_BYTES = 2**20
# A quota or a limit on a file's size shows as a failed write, not as a full disk.
_SQLITE_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_POSTGRES_DISK_FULL = "53100"


class DiskWatch:
    def __init__(self, database: Database, troubles: Troubles) -> None:
        self._database, self._troubles = database, troubles

    def note(self, error: BaseException) -> None:
        """Takes any error that a transaction ended with."""
        cause = getattr(error, "orig", error)
        if (
            getattr(cause, "sqlite_errorcode", None) in _SQLITE_CODES
            or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
        ):
            said = str(cause).partition("\n")[0]
            self._troubles.begin(
                DISK_FULL,
                "the database's disk is full, so no machine is being watched: "
                f"free some space, and Stethos resumes by itself ({said})",
            )

    def probe(self) -> None:
        if DISK_FULL in self._troubles.own:
            with contextlib.suppress(OSError, Unavailable):
                self._try_the_disk()
                self._troubles.end(DISK_FULL)

    def _try_the_disk(self) -> None:
        if self._database.is_sqlite:
            with tempfile.TemporaryFile(dir=Path(str(self._database.engine.url.database)).parent) as file:
                file.write(os.urandom(PROBE_BYTES))
                file.flush()
            return
        # Never committed, so the table goes again at once.
        with self._database.read() as connection:
            filler = sa.text(
                "CREATE UNLOGGED TABLE stethos_disk_probe AS"
                f" SELECT repeat('x', 1024) FROM generate_series(1, {PROBE_BYTES // 1024})"
            )
            connection.execute(filler)


class DiskReserve:
    """A little room in the data folder, given up when that is what it takes to open the database."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "reserve"

    def release_if_needed(self) -> None:
        if shutil.disk_usage(self._file.parent).free < RESERVE_BYTES:
            self._file.unlink(missing_ok=True)

    def keep(self) -> None:
        """As much of it as there is room for."""
        with contextlib.suppress(OSError), self._file.open("ab", buffering=0) as file:
            file.write(os.urandom(max(RESERVE_BYTES - file.tell(), 0)))
