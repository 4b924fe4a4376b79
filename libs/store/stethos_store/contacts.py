"""When ingest last heard from each sensor, by time of receipt, and when that becomes silence."""

from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa

from stethos_alarms.silence import NOTED_EVERY_S, Contact, after_outage, with_limit
from stethos_common.clock import SECOND_US, now_us
from stethos_store import counters
from stethos_store.filters import among, in_lots
from stethos_store.inserts import insert_new, upsert
from stethos_store.schema import Moment, metadata

# The counter that holds when any replica of ingest was last known to be listening.
AWAKE_UNTIL = "awake_until"
# Another replica's last sign of life can be this old though it is running.
SHORTEST_OUTAGE_US = round(2 * NOTED_EVERY_S * SECOND_US)

contacts = sa.Table(
    "contacts",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("heard", Moment, nullable=False),
    sa.Column("longest_gap_s", sa.Float),
    sa.Column("silent_from", Moment),
    sa.Column("heard_for_s", sa.Float),
    sa.Column("asleep_s", sa.Float, nullable=False, server_default="0"),
    sa.Column("was_heard", sa.Boolean, nullable=False, server_default=sa.true()),
)
_SILENT = contacts.select().where(contacts.c.silent_from < sa.bindparam("until"))


def of_assets(connection: sa.Connection, assets: Collection[str] | None) -> dict[tuple[str, str], Contact]:
    """By asset and sensor."""
    rows = connection.execute(contacts.select().where(among(contacts.c.asset, assets)))
    return {(row.asset, row.sensor): Contact(*row) for row in rows}


def silent(connection: sa.Connection, time_us: int, only: Collection[str] | None = None) -> list[Contact]:
    """Those whose limit ran out while ingest was listening, with time for every replica to report."""
    known_until_us = min(time_us, counters.current(connection, AWAKE_UNTIL)) - SHORTEST_OUTAGE_US
    query = _SILENT if only is None else _SILENT.where(among(contacts.c.asset, only))
    rows = connection.execute(query, {"until": known_until_us})
    return [Contact(*row) for row in rows]


def save(connection: sa.Connection, heard: Sequence[Contact]) -> None:
    # Sorted, so that two replicas lock rows in the same order.
    for some in in_lots(heard):
        upsert(connection, contacts, [contact._asdict() for contact in some], unless_older="heard")


def lock(connection: sa.Connection) -> int:
    """Makes the writers of contacts take turns. Gives when ingest was last awake, or 0."""
    table = counters.counters
    insert_new(connection, table, [{"name": AWAKE_UNTIL, "value": 0}])
    query = sa.select(table.c.value).where(table.c.name == AWAKE_UNTIL).with_for_update()
    return connection.execute(query).scalar_one()


def note_awake(connection: sa.Connection, *, was_away: bool) -> None:
    """`was_away` after a start or a lost database. Unless another replica was awake, that was an outage."""
    last_us, now = lock(connection), now_us()
    if was_away:
        known = of_assets(connection, None).values()
        last_us = last_us or max((contact.heard for contact in known if contact.was_heard), default=0)
        if now - last_us > SHORTEST_OUTAGE_US:
            save(connection, [after_outage(contact, last_us, now) for contact in known])
    upsert(connection, counters.counters, [{"name": AWAKE_UNTIL, "value": now}], unless_older="value")


def expect(connection: sa.Connection, asset: str, limits_s: Mapping[str, float | None]) -> None:
    """`limits_s` has each declared sensor's `silent_after_s`. The asset's other sensors are forgotten."""
    lock(connection)
    known, expected = of_assets(connection, [asset]), []
    for sensor, limit_s in limits_s.items():
        unheard = Contact(asset, sensor, now_us(), None, None, was_heard=False)
        contact = known.get((asset, sensor), unheard)
        if contact.was_heard or limit_s:
            expected.append(with_limit(contact, limit_s))
    names = [contact.sensor for contact in expected]
    connection.execute(contacts.delete().where(contacts.c.asset == asset, contacts.c.sensor.not_in(names)))
    save(connection, expected)
