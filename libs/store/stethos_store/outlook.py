"""How long history will really last, at the rate of the last day."""

import sqlalchemy as sa
from msgspec import Struct

from stethos_common.clock import DAY_US, MINUTE_US, now_us
from stethos_store import retention
from stethos_store.packs import packs, surveyed

# A sensor that streams has about this much that is not packed yet.
UNPACKED_US = 10 * MINUTE_US


class HistoryOutlook(Struct, frozen=True, kw_only=True):
    days: float
    """After these, every assessment expires."""
    whole_days: float
    """For these, every assessment is kept. Older normal ones of the heaviest senders are thinned."""
    used_gb: float
    cap_gb: float
    gb_per_day: float
    needed_gb: float
    """The cap at which nothing would be thinned."""
    outgrows_cap: bool
    """Whether what is never thinned takes more than the cap, or will."""
    summary: str


def outlook(connection: sa.Connection, *, days: float, cap_gb: float) -> HistoryOutlook:
    used_gb = retention.history_bytes(connection) / 1e9
    gb_per_day, spare_gb_per_day = _daily_gb(connection)
    never_thinned_days = min(retention.NEVER_THINNED_US / DAY_US, days)
    room_gb = cap_gb - days * (gb_per_day - spare_gb_per_day)
    whole_days = min(max(room_gb / spare_gb_per_day, never_thinned_days), days) if spare_gb_per_day else days
    outgrows_cap = room_gb < never_thinned_days * spare_gb_per_day or (
        used_gb > cap_gb and used_gb - _thinnable_gb(connection) > cap_gb
    )

    summary = f"History is kept for {days:g} days"
    if whole_days < days:
        summary += f", but the heaviest senders' normal assessments are thinned after {whole_days:.3g}"
    summary += f". It takes {used_gb:.3g} of {cap_gb:g} GB, and {gb_per_day:.3g} GB come each day."
    if outgrows_cap:
        summary += " The newest day, findings and slow sensors are never thinned, and need more than the cap."
    return HistoryOutlook(
        days=days,
        whole_days=whole_days,
        used_gb=used_gb,
        cap_gb=cap_gb,
        gb_per_day=gb_per_day,
        needed_gb=days * gb_per_day,
        outgrows_cap=outgrows_cap,
        summary=summary,
    )


def _thinnable_gb(connection: sa.Connection) -> float:
    old = surveyed(packs.c.last_time < now_us() - retention.NEVER_THINNED_US).c
    return (connection.scalar(sa.select(sa.func.sum(old.spare_bytes))) or 0) / 1e9


def _daily_gb(connection: sa.Connection) -> tuple[float, float]:
    """In all, and what thinning could take of that. Loaded history does not count: it comes once."""
    now = now_us()
    table = surveyed(packs.c.last_time > now - DAY_US).c
    query = sa.select(
        sa.func.sum(table.size_bytes),
        sa.func.sum(table.spare_bytes),
        sa.func.min(table.first_time),
        sa.func.max(table.last_time),
    )
    total = spare = 0.0
    for size, spare_size, first_us, last_us in connection.execute(query.group_by(table.asset, table.sensor)):
        days = max(last_us - first_us, now - UNPACKED_US - first_us, MINUTE_US) / DAY_US
        total, spare = total + size / days, spare + spare_size / days
    return total / 1e9, spare / 1e9
