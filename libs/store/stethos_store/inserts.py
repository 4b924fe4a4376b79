"""Inserts that are harmless to repeat."""

import functools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from stethos_store.schema import Document, Moment

Row = Mapping[str, Any]
Readers = Mapping[str, Callable[[Any], Any]]
"""By column: what gives an item's value."""
# Below this many rows, COPY's extra round trips cost more than they save.
COPY_FROM_ROWS = 16


def insert(connection: sa.Connection, table: sa.Table) -> Any:
    """An INSERT that has the ON CONFLICT clauses."""
    return _insert(connection.dialect.name, table)


def _insert(dialect: str, table: sa.Table) -> Any:
    return postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)


@functools.cache
def _on_conflict(dialect: str, table: sa.Table, updated: tuple[str, ...], unless_older: str | None) -> Any:
    statement = _insert(dialect, table)
    if not updated:
        return statement.on_conflict_do_nothing().execution_options(preserve_rowcount=True)
    return statement.on_conflict_do_update(
        index_elements=list(table.primary_key),
        set_={name: statement.excluded[name] for name in updated},
        where=statement.excluded[unless_older] >= table.c[unless_older] if unless_older else None,
    )


def upsert(
    connection: sa.Connection, table: sa.Table, rows: Sequence[Row], *, unless_older: str | None = None
) -> None:
    """Sets the given columns. With `unless_older`, a stored row with a later value there is left alone."""
    if rows:
        updated = tuple(name for name in rows[0] if name not in table.primary_key.columns)
        connection.execute(_on_conflict(connection.dialect.name, table, updated, unless_older), rows)


def insert_new(connection: sa.Connection, table: sa.Table, rows: Sequence[Row]) -> None:
    """The first row with a key wins."""
    if rows:
        insert_new_items(connection, table, rows, {name: operator.itemgetter(name) for name in rows[0]})


def insert_new_items(
    connection: sa.Connection, table: sa.Table, items: Sequence[Any], readers: Readers
) -> bool:
    """As `insert_new`, for a busy table: no row is built ahead of being sent. True if all were new."""
    if connection.dialect.name == "postgresql" and len(items) >= COPY_FROM_ROWS:
        return _copy_new(connection, table, items, readers)
    rows = [{name: read(item) for name, read in readers.items()} for item in items]
    statement = _on_conflict(connection.dialect.name, table, (), None)
    return not rows or connection.execute(statement, rows).rowcount == len(rows)


def _copy_new(connection: sa.Connection, table: sa.Table, items: Sequence[Any], readers: Readers) -> bool:
    dialect = connection.dialect
    columns = [table.c[name] for name in readers]
    names = ", ".join(dialect.identifier_preparer.quote(column.name) for column in columns)

    def typed_values(column: sa.Column[Any]) -> tuple[str, Iterator[Any]]:
        """Made as they are sent, so that the server stores one part while the next is being encoded."""
        given = map(readers[column.name], items)
        if isinstance(column.type, Moment | Document):
            return column.type.for_copy(given)
        name = column.type.compile(dialect).lower()
        return "float8" if name == "float" else name, given

    def copy_into(target: str) -> None:
        types, values = zip(*map(typed_values, columns), strict=True)
        with (
            driver.cursor() as cursor,
            cursor.copy(f"COPY {target} ({names}) FROM STDIN (FORMAT BINARY)") as copy,
        ):
            copy.set_types(types)
            for row in zip(*values, strict=True):
                copy.write_row(row)

    driver: Any = connection.connection.driver_connection
    try:
        with connection.begin_nested():
            copy_into(table.name)
    except dialect.loaded_dbapi.IntegrityError:
        # COPY has no ON CONFLICT, so the rare batch with a repeat passes through a table of its own.
        staging = f"staging_{table.name}"
        driver.execute(f"CREATE TEMP TABLE IF NOT EXISTS {staging} (LIKE {table.name}) ON COMMIT DELETE ROWS")
        copy_into(staging)
        # Emptied at once, or the transaction's next batch would bring back rows that were deleted in between.
        driver.execute(
            f"WITH staged AS (DELETE FROM {staging} RETURNING {names})"
            f" INSERT INTO {table.name} ({names}) SELECT * FROM staged ON CONFLICT DO NOTHING"
        )
        return False
    return True
