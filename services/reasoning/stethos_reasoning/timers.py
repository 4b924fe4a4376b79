"""Alarm changes that no window brings: silence, the end of a mute, and closing what is over."""

from stethos_alarms import silence
from stethos_alarms.life_cycle import Close, Command, SetService, Shelve, Unmute
from stethos_common.alarms import SILENCE, Status
from stethos_common.clock import now_us
from stethos_reasoning.alarm_writer import AlarmWriter
from stethos_reasoning.rounds import allow_for_rounds
from stethos_runtime import metrics
from stethos_store import alarms, contacts, counters, registry
from stethos_store.database import Database

CHECK_EVERY_S = 2.0
# What becomes of an alarm whose time is up, and its line in the audit trail.
_ON_EXPIRY: dict[Status, tuple[Command, str]] = {
    Status.SHELVED: (Shelve(None), "shelf_expired"),
    Status.OUT_OF_SERVICE: (SetService(False), "returned_to_service"),
    Status.CLEARED: (Close(), "closed"),
    Status.CLOSED: (Unmute(), "mute_expired"),
}


class Timers:
    def __init__(self, database: Database, writer: AlarmWriter, public_url: str) -> None:
        self._database, self._writer, self._public_url = database, writer, public_url

    def check(self, at_us: int | None = None) -> None:
        now = now_us() if at_us is None else at_us
        self._close_removed()
        self._return_assets(now)
        self._expire(now)
        self._watch_silence(now)

    def _close_removed(self) -> None:
        """Whichever route changed the declaration."""
        with self._database.read() as connection:
            assets = {alarm.seen.asset for alarm, _ in alarms.of_removed_sensors(connection)}
            outdated = registry.outdated_latest(connection)
        if assets or outdated:
            with self._database.write() as connection:
                alarms.close_removed(connection, assets, public_url=self._public_url)
                registry.forget_latest(connection, outdated)

    def _return_assets(self, now: int) -> None:
        with self._database.read() as connection:
            ends = registry.out_of_service(connection, None)
        for asset, until_us in ends.items():
            if until_us is not None and until_us <= now:
                with self._database.write() as connection:
                    alarms.set_asset_service(
                        connection, asset, SetService(False), public_url=self._public_url
                    )

    def _expire(self, now: int) -> None:
        with self._database.read() as connection:
            if not alarms.expired(connection, now):
                return
        with self._database.write() as connection:
            for alarm in alarms.expired(connection, now, lock=True):
                order, action = _ON_EXPIRY[alarm.status]
                alarms.command(connection, alarm, order, public_url=self._public_url, action=action)

    def _watch_silence(self, now: int) -> None:
        with self._database.read() as connection:
            silent = contacts.silent(connection, now)
            latest = alarms.of_silence(connection, {contact.asset for contact in silent})
            standing = {alarm.seen.asset for alarm in latest if silence.is_standing(alarm)}
            known = contacts.of_assets(connection, standing) if standing else {}
        metrics.SILENT_SENSORS.set(len(silent))
        if observations := silence.observations(silent, latest, known, now):
            with self._database.write() as connection:
                not_due = allow_for_rounds(connection, {(each.asset, each.sensor) for each in observations})
            observations = [each for each in observations if (each.asset, each.sensor) not in not_due]
            with self._database.write() as connection:
                # A first alarm has no row to lock, so replicas take turns on a counter.
                counters.advance(connection, SILENCE)
                self._writer.write(connection, observations)
