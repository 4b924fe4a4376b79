"""Conditions that queries share. In each, None leaves the rows unfiltered."""

import json
from collections.abc import Collection
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

# Keeps a query well under the number of parameters that either database allows.
LOT = 1000

Sortable = TypeVar("Sortable", bound=str | tuple[Any, ...])


def in_lots(items: Collection[Sortable]) -> list[list[Sortable]]:
    """Sorted, and few enough at a time for one query."""
    ordered = sorted(items)
    return [ordered[first : first + LOT] for first in range(0, len(ordered), LOT)]


class _JsonItems(sa.FunctionElement[str]):
    """The texts of a JSON array, as a subquery."""

    inherit_cache = True


@compiles(_JsonItems)
def _select_items(element: _JsonItems, compiler: SQLCompiler, **options: Any) -> str:
    array = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"(SELECT value FROM json_each({array}))"
    return f"(SELECT json_array_elements_text(CAST({array} AS json)))"


def among(column: sa.ColumnElement[Any], allowed: Collection[str] | None) -> sa.ColumnElement[bool]:
    """A long list goes as one parameter, since a query may have too few for every asset of a plant."""
    if allowed is None:
        return sa.true()
    texts = [str(value) for value in allowed]
    return column.in_(texts) if len(texts) <= LOT else column.bool_op("IN")(_JsonItems(json.dumps(texts)))


def during(time: sa.ColumnElement[Any], start_us: int | None, end_us: int | None) -> sa.ColumnElement[bool]:
    """From `start_us` up to but not including `end_us`."""
    return sa.and_(
        sa.true() if start_us is None else time >= start_us, sa.true() if end_us is None else time < end_us
    )


def before(
    time: sa.ColumnElement[Any], name: sa.ColumnElement[Any], cursor: tuple[int, str] | None
) -> sa.ColumnElement[bool]:
    """The rows that follow the cursor in a list that has the newest first."""
    if cursor is None:
        return sa.true()
    return (time <= cursor[0]) & ((time < cursor[0]) | (name < cursor[1]))
