"""Connections and transactions. An outage always surfaces as `Unavailable`."""

import asyncio
import sqlite3
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from stethos_common.errors import BadInput, Unavailable
from stethos_store import revisions

SQLITE_FILE = "stethos.db"
CONNECT_TIMEOUT_S = 5
# A frozen worker must not hold row locks for longer than its partitions take to move to another.
IDLE_TRANSACTION_TIMEOUT = "15s"
_IDLE_LIMIT = f"idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_TIMEOUT}'"
# For large values, such as baselines and waveforms. Much quicker than the default, but not in every build.
_PREFER_LZ4 = (
    "SELECT set_config(name, 'lz4', false) FROM pg_settings"
    " WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)"
)
MIGRATION_LOCK = 0x53544845

Result = TypeVar("Result")


class Database:
    def __init__(self, url: str, *, durable: bool = True) -> None:
        try:
            parsed = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            raise BadInput("the database URL should look like postgresql://user:password@host/name") from None
        self.is_sqlite = parsed.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(parsed, durable) if self.is_sqlite else _postgres_engine(parsed)
        self._lookups = self.engine if self.is_sqlite else _postgres_engine(parsed, for_lookups=True)
        self.changed: dict[str, int] = {}
        """How often this process has committed a change to each revision counter."""
        self.on_change: Callable[[str], None] = lambda counter: None
        self.on_outage: Callable[[Exception], None] = lambda error: None
        # SQLite has one writer, and would make the others poll.
        self._writer: AbstractContextManager[Any] = threading.RLock() if self.is_sqlite else nullcontext()
        self._kept: sa.Connection | None = None
        """SQLite's writes keep to one connection, since each empties the page cache of every other."""

    @classmethod
    def in_folder(cls, folder: Path, *, durable: bool = True) -> "Database":
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"cannot use {folder} as the data folder: {error.strerror}") from None
        url = sa.URL.create("sqlite", database=str(folder / SQLITE_FILE))
        return cls(url.render_as_string(), durable=durable)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with _outage_as_unavailable(self.on_outage), self.engine.connect() as connection:
            yield connection

    def look_up(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """As `run_read`, in this thread, for a query that a large fleet needs with nearly every message.

        It takes one round trip in place of four: no transaction, and no test of the connection beforehand.
        """
        with _outage_as_unavailable(self.on_outage):
            try:
                return _run(self._lookups.connect(), work, *arguments)
            except sa.exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                return _run(self._lookups.connect(), work, *arguments)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, durable once the block ends."""
        callbacks: list[Callable[[Database], None]] = []
        with self._writer, _outage_as_unavailable(self.on_outage):
            connection, self._kept = self._kept or self.engine.connect(), None
            try:
                with connection.begin():
                    connection.info["after_commit"] = callbacks
                    if self.is_sqlite:
                        connection.connection.execute("BEGIN IMMEDIATE")
                    elif connection.info.get("is_pooled"):
                        connection.exec_driver_sql(f"SET LOCAL {_IDLE_LIMIT}")
                    yield connection
                self._kept = connection if self.is_sqlite else None
            finally:
                if connection is not self._kept:
                    connection.close()
        for callback in callbacks:
            callback(self)

    async def run_read(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """Calls `work` with a connection and then the arguments, off the event loop."""
        return await asyncio.to_thread(_run, self.read(), work, *arguments)

    async def run_write(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """As `run_read`, in one transaction."""
        return await asyncio.to_thread(_run, self.write(), work, *arguments)

    def ping(self) -> None:
        with self.read() as connection:
            connection.execute(sa.select(1))

    def migrate(self) -> None:
        """Brings the schema up to date. Several processes may call it at once."""
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            revisions.upgrade(connection, "head")

    def close(self) -> None:
        with self._writer:
            if self._kept:
                self._kept.close()
            self._kept = None
        self.engine.dispose()
        self._lookups.dispose()


def _run(opening: AbstractContextManager[sa.Connection], work: Callable[..., Any], *arguments: Any) -> Any:
    with opening as connection:
        return work(connection, *arguments)


def after_commit(connection: sa.Connection, callback: Callable[[Database], None]) -> None:
    connection.info["after_commit"].append(callback)


def is_outage(error: BaseException) -> bool:
    """Whether trying again later can help. The drivers' own errors count, since COPY bypasses SQLAlchemy."""
    # An error can be psycopg's only in a process that has loaded it, which one on SQLite never does.
    libraries: list[Any] = [sa.exc, sqlite3, sys.modules.get("psycopg")]
    return isinstance(error, Unavailable | sa.exc.TimeoutError | sa.exc.PendingRollbackError) or any(
        isinstance(error, library.OperationalError | library.InterfaceError | library.InternalError)
        for library in libraries
        if library
    )


@contextmanager
def _outage_as_unavailable(on_outage: Callable[[Exception], None]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, Unavailable) or not is_outage(error):
            raise
        on_outage(error)
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise Unavailable(f"the database is unavailable: {cause}") from error


def _sqlite_engine(url: sa.URL, durable: bool) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": 30}, max_overflow=64, hide_parameters=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # The driver's own BEGIN comes too late for savepoints and for reading under the write lock.
        connection.isolation_level = None
        # Lets the file shrink. Only a new file can be told so, and telling an old one would take its lock.
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
        # Some builds fill freed pages with zeros, which writes each waiting block and old state twice.
        connection.execute("PRAGMA secure_delete = FAST")
        connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")

    return engine


def _postgres_engine(url: sa.URL, *, for_lookups: bool = False) -> sa.Engine:
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT" if for_lookups else None,
        pool_size=2 if for_lookups else 5,
        # One past the pool's size is closed after use, and to connect takes longer than to wait for a lookup.
        max_overflow=0 if for_lookups else 10,
        pool_pre_ping=not for_lookups,
        pool_timeout=10,
        hide_parameters=True,
        connect_args={
            "connect_timeout": CONNECT_TIMEOUT_S,
            "keepalives_idle": 10,
            "tcp_user_timeout": 30_000,
        },
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: sa.pool.ConnectionPoolEntry) -> None:
        # A pooler greets with a process number of its own. It may give each transaction another session,
        # so nothing may be left in one. Elsewhere, prepared statements save a third of the cost of a write.
        if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
            connection.execute(f"SET {_IDLE_LIMIT}")
            connection.execute(_PREFER_LZ4)
        else:
            connection.prepare_threshold = None
            record.info["is_pooled"] = True
        connection.commit()

    return engine
