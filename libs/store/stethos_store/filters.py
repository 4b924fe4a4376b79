"""Conditions that queries share. In each, None leaves the rows unfiltered."""

from collections.abc import Collection
from typing import Any, TypeVar

import sqlalchemy as sa

# Keeps a query well under the number of parameters that either database allows.
LOT = 1000

Sortable = TypeVar("Sortable", bound=str | tuple[Any, ...])


def in_lots(items: Collection[Sortable]) -> list[list[Sortable]]:
    """Sorted, and few enough at a time for one query."""
    ordered = sorted(items)
    return [ordered[first : first + LOT] for first in range(0, len(ordered), LOT)]


def among(column: sa.ColumnElement[Any], allowed: Collection[str] | None) -> sa.ColumnElement[bool]:
    return sa.true() if allowed is None else column.in_([str(value) for value in allowed])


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
