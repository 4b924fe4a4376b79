"""Which assets have had a row changed, of those that their condition is made of. No writer has to say so."""

from collections import defaultdict
from typing import Any, NamedTuple

import sqlalchemy as sa

from stethos_store import alarms, contacts, history, registry

# Deleting an asset, or a sensor's latest row or contact, also writes to `assets` or `sensors`.
_ASSET_COLUMNS = (
    registry.assets.c.id,
    registry.sensors.c.asset,
    history.latest.c.asset,
    contacts.contacts.c.asset,
    alarms.alarms.c.asset,
)
# A restore makes the tables anew, and a server that takes over may lack the last transactions.
_LINEAGE_AND_OLDEST_RUNNING = sa.text(
    "SELECT concat(CAST(CAST('assets' AS regclass) AS oid), ' ', pg_postmaster_start_time()),"
    " CAST(pg_snapshot_xmin(pg_current_snapshot()) AS text)"
)
_WRITTEN_SINCE = sa.text(
    " UNION ".join(
        f"SELECT {each.name} FROM {each.table.name}"
        " WHERE age(xmin) <= (SELECT age(CAST(CAST(CAST(:oldest AS text) AS xid8) AS xid)))"
        for each in _ASSET_COLUMNS
    )
)
_CONTENTS = (
    "SELECT id, spec, out_of_service FROM assets",
    "SELECT asset, body FROM latest",
    "SELECT asset, sensor, heard, silent_from FROM contacts",
    "SELECT asset, id, sensor, fault, severity, status FROM alarms WHERE status != 'closed'",
)


class FleetChanges(NamedTuple):
    assets: set[str] | None
    """None for all. It may name some that are as they were, or that are deleted."""
    mark: Any
    """What to ask with the next time."""


class _Mark(NamedTuple):
    lineage: str
    """Transactions' numbers can be compared only while this stays the same."""
    oldest_running: int


def since(connection: sa.Connection, mark: Any) -> FleetChanges:
    """`mark` is None the first time. Read the assets on the same connection, before it is given back."""
    if connection.dialect.name == "postgresql":
        return _by_transaction(connection, mark)
    return _by_content(connection, mark)


def _by_transaction(connection: sa.Connection, before: _Mark | None) -> FleetChanges:
    """PostgreSQL notes in each row which transaction wrote it."""
    lineage, oldest = connection.execute(_LINEAGE_AND_OLDEST_RUNNING).one()
    mark = _Mark(lineage, int(oldest))
    if before is None or mark.lineage != before.lineage or mark.oldest_running < before.oldest_running:
        return FleetChanges(None, mark)
    return FleetChanges(set(connection.scalars(_WRITTEN_SINCE, {"oldest": str(before.oldest_running)})), mark)


def _by_content(connection: sa.Connection, before: dict[str, int] | None) -> FleetChanges:
    """SQLite notes nothing of the kind, but its rows are quick to read. The mark is their digests."""
    # The assets are read in this snapshot too, or a change that is soon undone would stay with the reader.
    connection.exec_driver_sql("BEGIN")
    digests: defaultdict[str, int] = defaultdict(int)
    for query in _CONTENTS:
        for row in connection.exec_driver_sql(query):
            digests[row[0]] += hash(row)
    changed = None if before is None else {asset for asset, _ in digests.items() ^ before.items()}
    return FleetChanges(changed, digests)
