"""The roll-ups that stand in for assessments which retention has removed."""

import heapq
from collections.abc import Iterator

import sqlalchemy as sa

from stethos_common.clock import DAY_US, now_us
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US, Rollup
from stethos_store import retention, rollups
from stethos_store.database import Database

READ_AT_ONCE_US = 2 * DAY_US


def incomplete_until(
    connection: sa.Connection, asset: str, *, sensor: str | None, start_us: int | None
) -> dict[str, int]:
    """By sensor, the time of the newest assessment that is gone, where that is not before `start_us`."""
    newest = {
        name: max(filter(None, loss), default=0) for name, loss in retention.losses(connection, asset).items()
    }
    return {name: us for name, us in newest.items() if sensor in (None, name) and us >= (start_us or 0)}


def stand_ins(
    database: Database, asset: str, until_us: dict[str, int], *, start_us: int | None, end_us: int | None
) -> Iterator[tuple[int, Rollup]]:
    """Each with its span, oldest first, and as fine as is still kept."""
    # A day short of their expiry, so that none goes while it is being read.
    oldest_fine_us = now_us() - (retention.ROLLUP_DAYS[FINE_SPAN_US] - 1) * DAY_US
    fine_from_us = oldest_fine_us // COARSE_SPAN_US * COARSE_SPAN_US

    def read(span_us: int, sensor: str, first_us: int, stop_us: int) -> list[tuple[int, Rollup]]:
        with database.read() as connection:
            found = rollups.read(connection, span_us, asset, sensor, first_us // span_us * span_us, stop_us)
        return [(span_us, each) for each in found]

    def of_sensor(sensor: str) -> Iterator[tuple[int, Rollup]]:
        first_us, stop_us = start_us or 0, min(until_us[sensor] + 1, end_us or until_us[sensor] + 1)
        yield from read(COARSE_SPAN_US, sensor, first_us, min(stop_us, fine_from_us))
        first_us = max(first_us, fine_from_us) // FINE_SPAN_US * FINE_SPAN_US
        for from_us in range(first_us, stop_us, READ_AT_ONCE_US):
            yield from read(FINE_SPAN_US, sensor, from_us, min(from_us + READ_AT_ONCE_US, stop_us))

    return heapq.merge(*map(of_sensor, sorted(until_us)), key=lambda pair: pair[1].start_us)
