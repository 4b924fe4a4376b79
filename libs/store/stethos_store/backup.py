"""Backups that SQLite and TimescaleDB both write and read.

A backup is a gzip stream: a signature, then MessagePack frames, each after its length. The first names the
schema revision, the last is `End`, and those between hold rows. Tables are reflected, not taken from today's
code, so a database can be backed up before an upgrade and a backup restored after one.
"""

import contextlib
import gzip
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import msgspec
import sqlalchemy as sa

from stethos_common.clock import now_us, to_datetime, to_us
from stethos_common.errors import BadInput, Conflict
from stethos_store import disk_space, history, packs
from stethos_store.database import Database, is_outage
from stethos_store.revisions import VERSION_TABLE, stored_revision, upgrade
from stethos_store.schema import full_metadata

SIGNATURE = b"Stethos backup 1\n"
FRAME_BYTES = 4 * 2**20
# PostgreSQL's limit on one value, so no row of a real backup is larger.
MAX_FRAME_BYTES = 2**30
# Rows fetched at a time. A binary column can hold a waveform or a model of many megabytes.
FETCH_ROWS, FETCH_BINARY_ROWS = 2000, 16
# What services write merely by running. A database that holds nothing else has no history to lose.
BOOKKEEPING = frozenset({"counters", "deliveries", "leases", "links", "stage_offsets"})

# A table until revision 0004, and since then a view.
ASSESSMENTS = "assessments"

_LENGTH = struct.Struct("<I")


class Start(msgspec.Struct, tag="start"):
    revision: str
    time_us: int


class RowsFrame(msgspec.Struct, tag="rows"):
    table: str
    columns: list[str]
    rows: list[Any]


class End(msgspec.Struct, tag="end"):
    pass


Frame = Start | RowsFrame | End


def write(database: Database, file: IO[bytes]) -> Counter[str]:
    """One consistent moment of a database that may be in use. Returns the number of rows of each kind."""
    counts: Counter[str] = Counter()
    with database.read() as connection, gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as stream:

        def put(frame: Frame) -> None:
            encoded = msgspec.msgpack.encode(frame)
            stream.write(_LENGTH.pack(len(encoded)) + encoded)

        if database.is_sqlite:
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
            _allow_pauses(connection)
            disk_space.hold_chunks(connection)
        revision = stored_revision(connection)
        if revision is None:
            raise BadInput("this database holds no Stethos data: check STETHOS_DATABASE_URL or --data")
        stream.write(SIGNATURE)
        put(Start(revision, now_us()))
        for table in _tables(connection):
            for rows in _batches(connection, table):
                put(frame := RowsFrame(str(table.name), [str(column.name) for column in table.c], rows))
                _count(frame, counts)
        put(End())
    return counts


def restore(database: Database, file: IO[bytes], *, replace: bool = False) -> Counter[str]:
    """All or nothing: after any error the database is as it was."""
    frames = _frames(file)
    start = next(frames)
    if not isinstance(start, Start):
        raise BadInput("the backup is damaged: it does not name its schema")
    counts: Counter[str] = Counter()
    with database.write() as connection:
        if not database.is_sqlite:
            _refuse_if_in_use(connection)
            _allow_pauses(connection)
        _drop_tables(connection, replace)
        upgrade(connection, start.revision)
        tables = {table.name: table for table in _tables(connection)}
        for table in reversed(tables.values()):
            connection.execute(table.delete())  # rows that a migration put there
        for frame in frames:
            if isinstance(frame, RowsFrame):
                _insert_frame(connection, tables, frame)
                _count(frame, counts)
        if not database.is_sqlite:
            _resume_numbering(connection, tables.values())
        upgrade(connection, "head")
    return counts


def is_backup(path: Path) -> bool:
    with contextlib.suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.open(path) as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE
    return False


def _count(frame: RowsFrame, counts: Counter[str]) -> None:
    """By table, but a pack counts as the rows that it holds."""
    if frame.table != packs.packs.name:
        counts[ASSESSMENTS if frame.table == history.unpacked.name else frame.table] += len(frame.rows)
        return
    for row in frame.rows:
        pack = dict(zip(frame.columns, row, strict=True))
        counts[ASSESSMENTS if pack["span_us"] == packs.ASSESSMENTS else "rollups"] += pack["row_count"]


def _allow_pauses(connection: sa.Connection) -> None:
    """The file may be a slow pipe, and the copy may take hours."""
    for timeout in ("idle_in_transaction_session_timeout", "statement_timeout"):
        connection.exec_driver_sql(f"SET LOCAL {timeout} = 0")


def _tables(connection: sa.Connection) -> list[sa.Table]:
    """Stethos's tables as this database has them, each after those that it refers to."""
    ours, found = {*full_metadata().tables, ASSESSMENTS}, sa.MetaData()
    found.reflect(connection, only=lambda name, _: name in ours)
    return found.sorted_tables


def _batches(connection: sa.Connection, table: sa.Table) -> Iterator[list[Any]]:
    is_binary = any(isinstance(column.type, sa.LargeBinary) for column in table.c)
    query = table.select().execution_options(yield_per=FETCH_BINARY_ROWS if is_binary else FETCH_ROWS)
    rows, size = [], 0
    for row in connection.execute(query):
        rows.append([to_us(value) if isinstance(value, datetime) else value for value in row])
        size += sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)
        if size >= FRAME_BYTES:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _frames(file: IO[bytes]) -> Iterator[Frame]:
    decoder = msgspec.msgpack.Decoder(Frame)
    with gzip.GzipFile(fileobj=file, mode="rb") as stream:
        try:
            if stream.read(len(SIGNATURE)) != SIGNATURE:
                raise BadInput("this is not a backup that this release of Stethos can read")
            frame = None
            # Reading to the very end is what makes gzip check its checksum.
            while prefix := stream.read(_LENGTH.size):
                (length,) = _LENGTH.unpack(prefix)
                if length > MAX_FRAME_BYTES:
                    raise EOFError("a frame is too long")
                yield (frame := decoder.decode(stream.read(length)))
            if not isinstance(frame, End):
                raise EOFError("it stops before its end")
        except (
            gzip.BadGzipFile,
            EOFError,
            zlib.error,
            struct.error,
            msgspec.DecodeError,
            UnicodeError,
        ) as error:
            raise BadInput(f"this is not a whole Stethos backup ({error}): nothing was changed") from None


def _refuse_if_in_use(connection: sa.Connection) -> None:
    """A running service would write the state that it holds in memory over what is restored."""
    if others := connection.exec_driver_sql(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = user"
        " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    ).scalar():
        raise Conflict(f"the database is in use ({others} other connections): stop the services first")


def _drop_tables(connection: sa.Connection, replace: bool) -> None:
    if ASSESSMENTS in sa.inspect(connection).get_view_names():
        connection.exec_driver_sql(f"DROP VIEW {ASSESSMENTS}")
    for table in reversed(_tables(connection)):
        if (
            not replace
            and table.name not in BOOKKEEPING
            and connection.scalar(sa.select(sa.exists(table.select())))
        ):
            raise Conflict(
                f"the database already holds data ({table.name}): pass --replace to overwrite all of it"
            )
        table.drop(connection)
    connection.exec_driver_sql(f"DROP TABLE IF EXISTS {VERSION_TABLE}")


def _insert_frame(connection: sa.Connection, tables: dict[str, sa.Table], frame: RowsFrame) -> None:
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        table = tables[frame.table]
        _insert(connection, table, [table.c[name] for name in frame.columns], frame.rows)
    except (LookupError, TypeError, ValueError, OverflowError, sa.exc.StatementError, driver_error) as error:
        if is_outage(error):
            raise
        cause = str(error).partition("\n")[0]
        raise BadInput(
            f"the backup's {frame.table!r} rows are damaged ({cause}): nothing was changed"
        ) from None


def _insert(
    connection: sa.Connection, table: sa.Table, columns: Sequence[sa.Column[Any]], rows: list[Any]
) -> None:
    if connection.dialect.name == "sqlite":
        names = [column.name for column in columns]
        connection.execute(table.insert(), [dict(zip(names, row, strict=True)) for row in rows])
        return
    times = [place for place, column in enumerate(columns) if isinstance(column.type, sa.DateTime)]
    quote = connection.dialect.identifier_preparer.quote
    statement = f"COPY {quote(table.name)} ({', '.join(quote(column.name) for column in columns)}) FROM STDIN"
    driver: Any = connection.connection.driver_connection
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            for place in times:
                row[place] = None if row[place] is None else to_datetime(row[place])
            copy.write_row(row)


def _resume_numbering(connection: sa.Connection, tables: Iterable[sa.Table]) -> None:
    for table in tables:
        if (column := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(column))))
