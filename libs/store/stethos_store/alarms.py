"""Alarms. Every change is saved together with its event and its line in the audit trail."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from stethos_alarms.asset_condition import OpenAlarm
from stethos_alarms.life_cycle import (
    CLOSE_CLEARED_AFTER_US,
    Change,
    Close,
    Command,
    SetService,
    Unmute,
    transition,
)
from stethos_common.alarms import SILENCE, Alarm, Status
from stethos_common.clock import now_us
from stethos_common.errors import NotFound
from stethos_common.vocabulary import Severity
from stethos_store import audit, outbox, registry
from stethos_store.filters import among, before
from stethos_store.inserts import upsert
from stethos_store.schema import Document, Moment, metadata

alarms = sa.Table(
    "alarms",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("asset", sa.Text, nullable=False),
    sa.Column("sensor", sa.Text, nullable=False),
    sa.Column("problem", sa.Text, nullable=False),
    # The latest alarm of its problem, open or not: the one that the next observation is compared with.
    sa.Column("is_latest", sa.Boolean, nullable=False),
    sa.Column("fault", sa.Text, nullable=False),
    sa.Column("severity", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("raised", Moment, nullable=False, index=True),
    sa.Column("updated", Moment, nullable=False),
    sa.Column("shelved_until", Moment),
    sa.Column("feedback", sa.Text),
    sa.Column("body", Document(Alarm), nullable=False),
    # When a false alarm's mute ends, or an open alarm returns to service.
    sa.Column("muted_until", Moment, index=True),
    sa.Index(None, "asset", "is_latest"),
)
OPEN_STATUSES = tuple(status for status in Status if status is not Status.CLOSED)
_IN_FORCE = among(alarms.c.status, OPEN_STATUSES) | alarms.c.muted_until.is_not(None)
# These run for every batch or every few seconds, and building a query takes longer than running it.
_BODIES = sa.select(alarms.c.body).order_by(alarms.c.id)
_LOCK_LATEST = _BODIES.where(
    alarms.c.asset.in_(sa.bindparam("assets")), alarms.c.is_latest | _IN_FORCE
).with_for_update()
_NOW, _LONG_AGO = sa.bindparam("now", type_=Moment), sa.bindparam("long_ago", type_=Moment)
_EXPIRED = _BODIES.where(
    (alarms.c.status == Status.SHELVED.value) & (alarms.c.shelved_until <= _NOW)
    | (alarms.c.status == Status.CLEARED.value) & (alarms.c.updated < _LONG_AGO)
    | (alarms.c.muted_until <= _NOW)
)
_IN_SILENCE = sa.select(alarms.c.asset).where(
    alarms.c.problem == SILENCE, alarms.c.is_latest, _IN_FORCE, alarms.c.status != Status.CLEARED.value
)


def get(connection: sa.Connection, alarm_id: str, *, lock: bool = False) -> Alarm:
    found = matching(connection, alarms.c.id == alarm_id, lock=lock)
    if not found:
        raise NotFound(f"unknown alarm {alarm_id!r}")
    return found[0]


def matching(connection: sa.Connection, *where: sa.ColumnElement[bool], lock: bool = False) -> list[Alarm]:
    """Lock all that a transaction changes in one call, before saving any: that order cannot deadlock."""
    query = _BODIES.where(*where)
    return list(connection.scalars(query.with_for_update() if lock else query))


def lock_latest(connection: sa.Connection, assets: Collection[str]) -> list[Alarm]:
    return list(connection.scalars(_LOCK_LATEST, {"assets": list(assets)}))


def expired(connection: sa.Connection, time_us: int, *, lock: bool = False) -> list[Alarm]:
    """Those whose shelf or mute is over, or that have stayed clear for long enough to be closed."""
    times = {"now": time_us, "long_ago": time_us - CLOSE_CLEARED_AFTER_US}
    return list(connection.scalars(_EXPIRED.with_for_update() if lock else _EXPIRED, times))


def assets_in_silence(connection: sa.Connection) -> set[str]:
    """Those with an alarm of silence that is muted, or open and not cleared."""
    return set(connection.scalars(_IN_SILENCE))


def of_silence(connection: sa.Connection, assets: Collection[str]) -> list[Alarm]:
    """The latest of each sensor."""
    return matching(connection, alarms.c.problem == SILENCE, alarms.c.is_latest, alarms.c.asset.in_(assets))


def muted(connection: sa.Connection, assets: Collection[str] | None) -> list[Alarm]:
    """Shelved, out of service, or false alarms that still mute their fault."""
    table = alarms.c
    quiet = among(table.status, (Status.SHELVED, Status.OUT_OF_SERVICE)) | table.muted_until.is_not(None)
    return matching(connection, quiet, among(table.asset, assets))


def of_removed_sensors(
    connection: sa.Connection, assets: Collection[str] | None = None, *, lock: bool = False
) -> list[tuple[Alarm, bool]]:
    """Alarms in force that a removed sensor has a part in, each with whether another sensor carries it on."""
    valid_from = registry.valid_from(connection, assets)
    if not valid_from:
        return []
    found = []
    changed = sa.select(registry.sensors.c.asset).where(registry.sensors.c.valid_from.is_not(None))
    where = (_IN_FORCE, alarms.c.asset.in_(changed), among(alarms.c.asset, assets))
    for alarm in matching(connection, *where, lock=lock):
        seen = alarm.seen
        left = tuple(
            each for each in alarm.witnesses if valid_from.get((seen.asset, each[0])) != registry.NEVER_US
        )
        if seen.received_us < valid_from.get((seen.asset, seen.sensor), 0):
            found.append((alarm, False))
        elif left != alarm.witnesses:
            found.append((replace(alarm, shown_by=left), bool(left)))
    return found


def open_by_asset(
    connection: sa.Connection, only: Collection[str] | None
) -> defaultdict[str, list[OpenAlarm]]:
    """Without their bodies, which a whole fleet's overview has no time to decode."""
    query = sa.select(*alarms.c["asset", "id", "sensor", "fault", "severity", "status"])
    query = query.where(among(alarms.c.status, OPEN_STATUSES), among(alarms.c.asset, only))
    found = defaultdict(list)
    for asset, alarm_id, sensor, fault, severity, status in connection.execute(query):
        found[asset].append(OpenAlarm(alarm_id, sensor, fault, Severity(severity), status))
    return found


def page(
    connection: sa.Connection,
    *,
    limit: int | None,
    assets: Collection[str] | None = None,
    statuses: Collection[str] | None = None,
    severities: Collection[str] | None = None,
    after: tuple[int, str] | None = None,
) -> list[Alarm]:
    """Newest first. `after` is the last (raised, id) already seen."""
    table = alarms.c
    query = sa.select(table.body).order_by(table.raised.desc(), table.id.desc()).limit(limit)
    query = query.where(among(table.asset, assets), among(table.status, statuses))
    query = query.where(among(table.severity, severities), before(table.raised, table.id, after))
    return list(connection.scalars(query))


def save(
    connection: sa.Connection,
    change: Change,
    *,
    time_us: int,
    public_url: str,
    actor: str = audit.SYSTEM,
    action: str | None = None,
    **detail: Any,
) -> None:
    alarm, seen = change.alarm, change.alarm.seen
    row = {
        "asset": seen.asset,
        "sensor": seen.sensor,
        "problem": seen.condition.problem,
        "fault": seen.condition.fault,
        "severity": seen.condition.severity.value,
        "status": alarm.status.value,
        "raised": alarm.raised_us,
        "updated": alarm.updated_us,
        "shelved_until": alarm.shelved_until_us,
        "muted_until": alarm.out_of_service_until_us if alarm.closed_us is None else alarm.muted_until_us,
        "feedback": alarm.feedback,
        "body": alarm,
    }
    # An open alarm is its problem's latest, also when it has moved to another sensor.
    if alarm.closed_us is None:
        same_problem = [alarms.c[name] == row[name] for name in ("asset", "sensor", "problem")]
        others = alarms.update().where(alarms.c.is_latest, alarms.c.id != alarm.id, *same_problem)
        connection.execute(others.values(is_latest=False))
        row["is_latest"] = True
    if connection.execute(alarms.update().where(alarms.c.id == alarm.id), row).rowcount == 0:
        upsert(connection, alarms, [row | {"id": alarm.id, "is_latest": True}])
    if change.event:
        outbox.add(connection, alarm, change.event, time_us, public_url)
    audit.add(
        connection,
        actor,
        action or change.event or _quiet_action(alarm),
        asset=seen.asset,
        alarm_id=alarm.id,
        fault=seen.condition.fault,
        severity=seen.condition.severity,
        status=alarm.status,
        **detail,
    )


def _quiet_action(alarm: Alarm) -> str:
    if alarm.closed_us is not None:
        return "mute_changed" if alarm.muted_until_us else "mute_ended"
    return "changed_while_suppressed" if alarm.suppressed else "sensors_changed"


def command(connection: sa.Connection, alarm: Alarm, order: Command, *, public_url: str, **who: Any) -> Alarm:
    """Carries out `order` on a locked alarm. `who` holds the audit line's actor, action and detail."""
    now = now_us()
    change = transition(alarm, order, now)
    if change is None:
        return alarm
    save(connection, change, time_us=now, public_url=public_url, **who)
    return change.alarm


def close_removed(connection: sa.Connection, assets: Collection[str] | None = None, **who: Any) -> None:
    """Closes the alarms, and lifts the mutes, of sensors that were removed. `who` is as for `command`."""
    for alarm, goes_on in of_removed_sensors(connection, assets, lock=True):
        if goes_on:
            save(connection, Change(alarm, None), time_us=now_us(), **who)
        elif alarm.closed_us is None:
            command(connection, alarm, Close(), action="closed", note="Its sensor was removed", **who)
        else:
            command(connection, alarm, Unmute(), **who)


def set_asset_service(
    connection: sa.Connection,
    asset: str,
    order: SetService,
    *,
    public_url: str,
    actor: str = audit.SYSTEM,
    note: str | None = None,
) -> None:
    """Takes an asset and its open alarms out of service, or returns them."""
    action = "out_of_service" if order.out_of_service else "returned_to_service"
    for alarm in lock_latest(connection, [asset]):
        if alarm.closed_us is None:
            command(connection, alarm, order, public_url=public_url, actor=actor, action=action)
    registry.set_out_of_service(connection, asset, order.out_of_service, order.until_us)
    audit.add(connection, actor, action, asset=asset, note=note)
