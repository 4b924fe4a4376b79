"""Time inside Stethos is whole microseconds since 1970 UTC, so that identifiers derived from it are exact."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from stethos_common.errors import BadInput

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now_us() -> int:
    return time.time_ns() // 1000


def to_us(moment: datetime) -> int:
    """`moment` must carry its time zone."""
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(time_us: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time_us)


def to_iso(time_us: int) -> str:
    return to_datetime(time_us).isoformat().replace("+00:00", "Z")


def time_zone_named(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        raise BadInput(f"unknown time zone {name!r}: give one such as Europe/Berlin or UTC") from None
