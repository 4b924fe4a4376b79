"""Alarm changes that no window brings: silence, the end of a mute, and closing what is over."""

from typing import NamedTuple

from stethos_alarms import silence
from stethos_alarms.life_cycle import Close, Command, SetService, Shelve, Unmute
from stethos_common.alarms import SILENCE, Status
from stethos_common.clock import now_us
from stethos_reasoning.alarm_writer import AlarmWriter
from stethos_reasoning.rounds import allow_for_rounds
from stethos_runtime import metrics
from stethos_store import alarms, contacts, counters, registry
from stethos_store.database import Database
from stethos_store.filters import in_lots

CHECK_EVERY_S = 2.0
# What becomes of an alarm whose time is up, and its line in the audit trail.
_ON_EXPIRY: dict[Status, tuple[Command, str]] = {
    Status.SHELVED: (Shelve(None), "shelf_expired"),
    Status.OUT_OF_SERVICE: (SetService(False), "returned_to_service"),
    Status.CLEARED: (Close(), "closed"),
    Status.CLOSED: (Unmute(), "mute_expired"),
}


class _RegistryFacts(NamedTuple):
    """What takes a pass over the whole fleet to find, and changes only with the registry's revision."""

    revision: int
    with_removed_sensors: set[str]
    returns_us: dict[str, int | None]


class Timers:
    def __init__(self, database: Database, writer: AlarmWriter, public_url: str) -> None:
        self._database, self._writer, self._public_url = database, writer, public_url
        self._declared = _RegistryFacts(-1, set(), {})

    def check(self, at_us: int | None = None) -> None:
        now = now_us() if at_us is None else at_us
        with self._database.read() as connection:
            if (revision := counters.current(connection, registry.REVISION)) != self._declared.revision:
                removed = {asset for asset, _ in registry.valid_from(connection, None)}
                self._declared = _RegistryFacts(revision, removed, registry.out_of_service(connection, None))
            has_expired = bool(alarms.expired(connection, now))
            silent = contacts.silent(connection, now)
            watched = alarms.assets_in_silence(connection)
        for assets in in_lots(self._declared.with_removed_sensors):
            self._close_removed(assets)
        self._return_assets(now)
        if has_expired:
            self._expire(now)
        metrics.SILENT_SENSORS.set(len(silent))
        for assets in in_lots(watched.union(contact.asset for contact in silent)):
            self._watch_silence(assets, now)

    def _close_removed(self, among: list[str]) -> None:
        """Whichever route changed the declaration."""
        with self._database.read() as connection:
            assets = {alarm.seen.asset for alarm, _ in alarms.of_removed_sensors(connection, among)}
            outdated = registry.outdated_latest(connection, among)
        if assets or outdated:
            with self._database.write() as connection:
                alarms.close_removed(connection, assets, public_url=self._public_url)
                registry.forget_latest(connection, outdated)

    def _return_assets(self, now: int) -> None:
        for asset, until_us in self._declared.returns_us.items():
            if until_us is not None and until_us <= now:
                with self._database.write() as connection:
                    alarms.set_asset_service(
                        connection, asset, SetService(False), public_url=self._public_url
                    )

    def _expire(self, now: int) -> None:
        with self._database.write() as connection:
            for alarm in alarms.expired(connection, now, lock=True):
                order, action = _ON_EXPIRY[alarm.status]
                alarms.command(connection, alarm, order, public_url=self._public_url, action=action)

    def _watch_silence(self, assets: list[str], now: int) -> None:
        with self._database.read() as connection:
            silent = contacts.silent(connection, now, assets)
            latest = alarms.of_silence(connection, assets)
            known = contacts.of_assets(connection, assets)
        if observations := silence.observations(silent, latest, known, now):
            with self._database.write() as connection:
                not_due = allow_for_rounds(connection, {(each.asset, each.sensor) for each in observations})
            observations = [each for each in observations if (each.asset, each.sensor) not in not_due]
            with self._database.write() as connection:
                # A first alarm has no row to lock, so replicas take turns on a counter.
                counters.advance(connection, SILENCE)
                self._writer.write(connection, observations)
