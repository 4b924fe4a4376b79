"""Gives back the disk space of rows that were packed or deleted, without holding up readers or a backup."""

import logging
from collections.abc import Iterator

import sqlalchemy as sa

from stethos_common.clock import to_us
from stethos_common.errors import Unavailable
from stethos_store.database import Database
from stethos_store.filters import during
from stethos_store.history import unpacked

log = logging.getLogger(__name__)

BACKUP_LOCK = 0x53544255
# Readers queue behind a request for an exclusive lock, so it is soon given up, and made again later.
LOCK_PATIENCE_MS = 50
# SQLite reuses free pages. Up to this share of the file, they are left for the rows that come next.
FREE_SHARE = 0.1
PAGES_PER_STEP = 2000
_INCREMENTAL = 2

_CHUNKS = sa.text(
    "SELECT range_start, range_end FROM timescaledb_information.chunks"
    f" WHERE hypertable_name = '{unpacked.name}' AND hypertable_schema = current_schema()"
)
_DROP_CHUNK = sa.text(
    f"SELECT drop_chunks('{unpacked.name}', older_than => :range_end, newer_than => :range_start)"
)


def hold_chunks(connection: sa.Connection) -> None:
    """Until the transaction ends. A dropped chunk would be gone from its snapshot too."""
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock_shared(BACKUP_LOCK)))


def give_back(database: Database, *, patience_ms: int = LOCK_PATIENCE_MS) -> Iterator[None]:
    """Yields after each step."""
    return _shrink_file(database) if database.is_sqlite else _drop_empty_chunks(database, patience_ms)


def rewrite_file(database: Database) -> None:
    """SQLite only, and nothing else may write meanwhile. It lets `give_back` shrink an older file too."""
    with database.read() as connection:
        for statement in ("PRAGMA auto_vacuum = INCREMENTAL", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            connection.exec_driver_sql(statement)


def _shrink_file(database: Database) -> Iterator[None]:
    while True:
        with database.write() as connection:
            mode, free, pages = connection.exec_driver_sql(
                "SELECT * FROM pragma_auto_vacuum, pragma_freelist_count, pragma_page_count"
            ).one()
            if mode != _INCREMENTAL or free <= FREE_SHARE * pages:
                return
            # Python's driver takes one step of a statement that returns no columns, which frees one page.
            driver = connection.connection.cursor()
            for _ in range(min(free, PAGES_PER_STEP)):
                driver.execute("PRAGMA incremental_vacuum(1)")
            driver.close()
        yield


def _drop_empty_chunks(database: Database, patience_ms: int) -> Iterator[None]:
    with database.read() as connection:
        chunks = connection.execute(_CHUNKS).all()
    for chunk in chunks:
        in_chunk = during(unpacked.c.time, to_us(chunk.range_start), to_us(chunk.range_end))
        # In the index's order, since the table may be gigabytes of deleted rows.
        any_row = sa.select(unpacked.c.asset).where(in_chunk).order_by(*unpacked.primary_key).limit(1)
        try:
            with database.write() as connection:
                if connection.scalar(any_row) is not None:
                    continue
                if not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(BACKUP_LOCK))):
                    return
                # Every query locks the hypertable before its chunks, so this order cannot deadlock with one.
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {patience_ms}")
                connection.exec_driver_sql(f"LOCK TABLE ONLY {unpacked.name} IN ACCESS EXCLUSIVE MODE")
                if connection.scalar(any_row) is None:
                    connection.execute(_DROP_CHUNK, chunk._asdict())
        except Unavailable as error:
            log.info("empty days of history will be dropped later: %s", error)
            return
        yield
