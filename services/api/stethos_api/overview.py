"""Every asset's condition, kept in memory. Each look works out anew only those that have changed."""

import sys
import threading
from collections.abc import Collection
from typing import Any

import msgspec
import sqlalchemy as sa

from stethos_alarms.asset_condition import AssetCondition, urgency
from stethos_alarms.work_list import may_need_work
from stethos_common.alarms import Status
from stethos_common.checks import Coverage
from stethos_common.clock import now_us
from stethos_common.vocabulary import Severity
from stethos_store import fleet, fleet_changes
from stethos_store.database import Database

# While nobody looks, so that the next one who does never waits for more than this much of the plant's news.
REFRESH_EVERY_S = 30
UNJUDGED, PARTIAL = "unjudged", "partial"

_decode = msgspec.json.Decoder(AssetCondition).decode


class OverviewEntry(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """What an asset is found and counted by. The rest is JSON, which takes a third of the memory."""

    id: str
    name: str
    site: str | None
    line: str | None
    level: str
    search_text: str
    unacknowledged: int
    may_need_work: bool
    urgency: tuple[Any, ...]
    holds_until_us: float
    json: bytes

    @property
    def condition(self) -> AssetCondition:
        return _decode(self.json)


class Overview:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._entries: dict[str, OverviewEntry] = {}
        self._mark: Any = None
        self._refreshed_us = 0

    def entries(self, only: Collection[str] | None = None) -> list[OverviewEntry]:
        """In no order."""
        if only is not None:
            with self._database.read() as connection:
                return [_entry(*each) for each in fleet.lasting_conditions(connection, only, now_us())]
        # In an outage, each would otherwise wait for the time-outs of all those before it.
        self._database.ping()
        with self._lock, self._database.read() as connection:
            self._refresh(connection)
            return list(self._entries.values())

    def _refresh(self, connection: sa.Connection) -> None:
        now = now_us()
        changed, mark = fleet_changes.since(connection, self._mark if now >= self._refreshed_us else None)
        if changed is not None:
            changed.update(each.id for each in self._entries.values() if now > each.holds_until_us)
        # The old go first, or a large fleet could be in memory twice. So after a failure, all is read anew.
        self._mark = None
        for asset in list(self._entries) if changed is None else changed:
            self._entries.pop(asset, None)
        fresh = (_entry(*each) for each in fleet.lasting_conditions(connection, changed, now))
        self._entries.update((each.id, each) for each in fresh)
        self._mark, self._refreshed_us = mark, now


def _entry(asset: AssetCondition, holds_until_us: float) -> OverviewEntry:
    is_partial = asset.severity is Severity.NORMAL and asset.coverage is Coverage.PARTIAL
    faults = [alarm.fault for alarm in asset.alarms]
    words = dict.fromkeys([asset.id, asset.name, asset.kind, asset.site, asset.line, *faults])
    return OverviewEntry(
        id=asset.id,
        name=asset.name,
        site=asset.site and sys.intern(asset.site),
        line=asset.line and sys.intern(asset.line),
        level=PARTIAL if is_partial else asset.severity or UNJUDGED,
        search_text=" ".join(filter(None, words)).lower(),
        unacknowledged=sum(alarm.status == Status.UNACKNOWLEDGED for alarm in asset.alarms),
        may_need_work=may_need_work(asset),
        urgency=urgency(asset),
        holds_until_us=holds_until_us,
        # The encoder leaves spare room in what it gives.
        json=bytes(memoryview(msgspec.json.encode(asset))),
    )
