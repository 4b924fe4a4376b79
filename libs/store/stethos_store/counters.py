"""Named counters, and caches that follow one."""

import contextlib
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

import sqlalchemy as sa

from stethos_common.errors import Unavailable
from stethos_store.database import Database, after_commit
from stethos_store.schema import metadata

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

# How long another process's edit can go unseen.
RECHECK_S = 0.25
# A declared gearbox takes about 15 kB. Past this, a cache forgets what it has held longest.
MOST_CACHED = 2000

counters = sa.Table(
    "counters",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
)
_ADVANCE = sa.text(
    "INSERT INTO counters (name, value) VALUES (:name, 1)"
    " ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value"
)
_VALUES = counters.select().where(counters.c.name.in_(sa.bindparam("names")))


def advance(connection: sa.Connection, name: str) -> int:
    """The next number. The row stays locked until commit, so numbers become visible in order."""

    def note(database: Database) -> None:
        database.changed[name] = database.changed.get(name, 0) + 1
        database.on_change(name)

    after_commit(connection, note)
    return connection.execute(_ADVANCE, {"name": name}).scalar_one()


def current(connection: sa.Connection, name: str) -> int:
    return several(connection, name)[0]


def several(connection: sa.Connection, *names: str) -> list[int]:
    """The present value of each, in one query."""
    rows = connection.execute(_VALUES, {"names": names})
    values = {row.name: row.value for row in rows}
    return [values.get(name, 0) for name in names]


class RevisionCache(Generic[Key, Value]):
    """Remembers what `load` found until the counter moves, and serves what it holds through an outage."""

    def __init__(self, database: Database, counter: str, load: Callable[[sa.Connection, Key], Value]) -> None:
        self._database, self._counter, self._load = database, counter, load
        self._values: OrderedDict[Key, Value] = OrderedDict()
        self._revision = -1
        self._local_changes = 0
        self._check_due = 0.0

    def peek(self, key: Key) -> Value | None:
        """The value, if that takes no I/O: safe to call on the event loop."""
        return None if self._is_due() else self._values.get(key)

    def get(self, key: Key) -> Value:
        """`load` raises for a key that does not exist, so unknown keys cannot fill the cache."""
        if self._is_due():
            self._check_revision()
        values = self._values
        with contextlib.suppress(KeyError):
            return values[key]
        value = values[key] = self._database.look_up(self._load, key)
        if len(values) > MOST_CACHED:
            values.popitem(last=False)
        return value

    def _is_due(self) -> bool:
        changed_here = self._database.changed.get(self._counter, 0) != self._local_changes
        return changed_here or time.monotonic() >= self._check_due

    def _check_revision(self) -> None:
        local_changes = self._database.changed.get(self._counter, 0)
        if local_changes != self._local_changes:
            self._values, self._local_changes = OrderedDict(), local_changes
        # Set first, so that during an outage one caller waits for the database and the others go on.
        self._check_due = time.monotonic() + RECHECK_S
        with contextlib.suppress(Unavailable), self._database.read() as connection:
            revision = current(connection, self._counter)
            if revision != self._revision:
                self._values, self._revision = OrderedDict(), revision
