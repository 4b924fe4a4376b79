"""Kept waveforms. A row without samples is a request that the recorder has yet to fetch from Kafka."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from stethos_common import wire
from stethos_common.clock import now_us
from stethos_common.errors import NotFound
from stethos_common.evidence import Keep, Reason
from stethos_common.windows import Origin, Window
from stethos_store.filters import during
from stethos_store.schema import Document, Moment, metadata

# Windows that share a time are kept just after it, within the length of the shortest window.
SHARED_TIME_US = 50_000

waveforms = sa.Table(
    "waveforms",
    metadata,
    sa.Column("asset", sa.Text, primary_key=True),
    sa.Column("sensor", sa.Text, primary_key=True),
    sa.Column("time", Moment, primary_key=True),
    sa.Column("reason", sa.SmallInteger, nullable=False),
    sa.Column("requested", Moment, nullable=False, index=True),
    sa.Column("size_bytes", sa.Integer, index=True),
    sa.Column("origin", Document(Origin)),
    sa.Column("window", sa.LargeBinary),
)
_AT_PLACE = sa.and_(*(each == sa.bindparam(f"at_{each.name}") for each in waveforms.primary_key))
_STORED = sa.select(waveforms.c.reason, waveforms.c.origin).where(_AT_PLACE)
_UPDATE = waveforms.update().where(_AT_PLACE)
_PENDING = (
    sa.select(*waveforms.c["asset", "sensor", "time", "reason", "origin"])
    .where(waveforms.c.size_bytes.is_(None))
    .order_by(waveforms.c.reason.desc())
)


def _place(keep: Keep) -> dict[str, Any]:
    return {"at_asset": keep.asset, "at_sensor": keep.sensor, "at_time": keep.time_us}


def _at(asset: str, sensor: str, time_us: int) -> sa.ColumnElement[bool]:
    return (waveforms.c.asset == asset) & (waveforms.c.sensor == sensor) & (waveforms.c.time == time_us)


def _sharing(asset: str, sensor: str, time_us: int) -> sa.ColumnElement[bool]:
    table = waveforms.c
    return (
        (table.asset == asset)
        & (table.sensor == sensor)
        & during(table.time, time_us, time_us + SHARED_TIME_US)
    )


def _comes_from(origin: Origin | None) -> sa.ColumnElement[bool]:
    is_same = waveforms.c.origin == origin
    if origin is None:
        return is_same
    # The first format had no context.
    return is_same | (sa.type_coerce(waveforms.c.origin, sa.Text) == f"[{origin.partition},{origin.offset}]")


def request(connection: sa.Connection, keeps: Sequence[Keep]) -> None:
    """Of two windows with one time, the one with the higher reason has it, or else the newer one."""
    table = waveforms.c
    for keep in keeps:
        time_us, place = keep.time_us, _place(keep)
        stored = connection.execute(_STORED, place).first()
        if stored and stored.origin == keep.origin:
            connection.execute(_UPDATE, place | {"reason": max(stored.reason, keep.reason.value)})
            continue
        if stored:
            last = sa.select(sa.func.max(table.time)).where(_sharing(keep.asset, keep.sensor, time_us))
            free_us = connection.execute(last).scalar_one() + 1
            if stored.reason > keep.reason:
                time_us = free_us
            else:
                connection.execute(_UPDATE, place | {"time": free_us})
        row = {
            "asset": keep.asset,
            "sensor": keep.sensor,
            "time": time_us,
            "reason": keep.reason.value,
            "requested": now_us(),
            "origin": keep.origin,
        }
        connection.execute(waveforms.insert(), row)


def pending(connection: sa.Connection, limit: int | None = None) -> list[Keep]:
    """Alarm evidence first."""
    rows = connection.execute(_PENDING if limit is None else _PENDING.limit(limit))
    return [
        Keep(
            asset=row.asset, sensor=row.sensor, time_us=row.time, reason=Reason(row.reason), origin=row.origin
        )
        for row in rows
    ]


def fulfil(connection: sa.Connection, keep: Keep, window: Window | None) -> None:
    """None gives the request up."""
    at = _at(keep.asset, keep.sensor, keep.time_us) & waveforms.c.size_bytes.is_(None)
    # Another window may have taken the time while this one was being fetched.
    at &= _comes_from(keep.origin)
    if window is None:
        connection.execute(waveforms.delete().where(at))
    else:
        context = keep.origin and keep.origin.context
        encoded = wire.encode(replace(window, context=context or window.context))
        connection.execute(waveforms.update().where(at).values(window=encoded, size_bytes=len(encoded)))


def get(
    connection: sa.Connection, asset: str, sensor: str, time_us: int, origin: Origin | None = None
) -> Window:
    """`origin` picks one of the windows that share the time."""
    query = sa.select(waveforms.c.window)
    if origin is None:
        query = query.where(_at(asset, sensor, time_us))
    else:
        # Its time alone names a window that an earlier release kept under the origin of a resend.
        is_it = _comes_from(origin)
        query = query.where(_sharing(asset, sensor, time_us), is_it | (waveforms.c.time == time_us))
        query = query.order_by(is_it.desc().nulls_last()).limit(1)
    row = connection.execute(query).first()
    if row is None:
        raise NotFound(f"no waveform of {asset}/{sensor} is kept for that time")
    if row.window is None:
        raise NotFound("the waveform is still being fetched: try again in a moment")
    return wire.decode(row.window, Window)


def listing(
    connection: sa.Connection,
    asset: str,
    sensor: str,
    *,
    limit: int,
    reason: Reason | None = None,
    before_us: int | None = None,
) -> list[sa.Row[Any]]:
    """Rows of `time` and `reason`, newest first."""
    table = waveforms.c
    query = sa.select(table.time, table.reason).where(
        table.asset == asset, table.sensor == sensor, table.size_bytes.is_not(None)
    )
    if reason is not None:
        query = query.where(table.reason == reason.value)
    if before_us is not None:
        query = query.where(table.time < before_us)
    return list(connection.execute(query.order_by(table.time.desc()).limit(limit)))
