"""Packing and retention. Either can take minutes, so each works in turns, between which it can be stopped."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

from stethos_common.clock import DAY_US, SECOND_US, now_us, to_iso
from stethos_runtime import metrics
from stethos_runtime.platform import Platform
from stethos_store import disk_space, packing, retention
from stethos_store.outlook import outlook

log = logging.getLogger(__name__)

# Sensors that stream all fall due at once, and live windows wait for a turn to end.
TURN_S = 0.05
# A pass that has lasted this long has a backlog. Its turns are as long as lets a service stop in time.
HURRY_AFTER_S, HURRIED_TURN_S = 300, 2.0
LOG_EVERY_S = 120


class Chore:
    """Starts `steps` anew each `every_s`. A call takes up where the last one left off."""

    def __init__(self, steps: Callable[[], Iterator[object]], *, every_s: float) -> None:
        self._steps, self._every_us = steps, round(every_s * SECOND_US)
        self._due_us, self._started = 0, 0.0
        self._running: Iterator[object] = iter(())
        self._one_turn = threading.Lock()

    def __call__(self) -> None:
        with self._one_turn:
            # A clock that was set back must not put the next start off.
            if self._finishes_this_turn() and not 0 < self._due_us - now_us() <= self._every_us:
                self._running, self._due_us = self._steps(), now_us() + self._every_us
                self._started = time.monotonic()
                self._finishes_this_turn()

    def _finishes_this_turn(self) -> bool:
        now = time.monotonic()
        deadline = now + (TURN_S if now - self._started < HURRY_AFTER_S else HURRIED_TURN_S)
        return all(time.monotonic() < deadline for _ in self._running)


def pack(platform: Platform) -> Iterator[None]:
    return packing.reporting(packing.pack(platform.database), log.info, LOG_EVERY_S)


def expire(platform: Platform) -> Iterator[None]:
    database, settings, now = platform.database, platform.settings, now_us()
    retention.expire_waveforms(
        database,
        before_us=now - round(settings.waveform_days * DAY_US),
        max_bytes=round(settings.waveform_gb * 1e9),
    )
    retention.expire_keys(database)
    yield from retention.expire_assessments(database, before_us=now - round(settings.history_days * DAY_US))
    yield from _thin(platform)
    yield from retention.expire_rollups(database)
    yield from disk_space.give_back(database)
    _report(platform)


def _thin(platform: Platform) -> Iterator[None]:
    cap_gb, rows, until_us, tracks = platform.settings.history_gb, 0, 0, set()
    for step in retention.thin_assessments(platform.database, max_bytes=round(cap_gb * 1e9)):
        metrics.HISTORY_THINNED.inc(step.rows)
        rows, until_us = rows + step.rows, max(until_us, step.until_us)
        tracks.add(step.track)
        yield
    if rows:
        log.warning(
            "history is at its cap of %g GB: thinned %s normal assessments of %s sensors, up to %s."
            " Raise STETHOS_HISTORY_GB to keep them",
            *(cap_gb, f"{rows:,}", len(tracks), to_iso(until_us)),
        )


def _report(platform: Platform) -> None:
    settings = platform.settings
    with platform.database.read() as connection:
        found = outlook(connection, days=settings.history_days, cap_gb=settings.history_gb)
    metrics.HISTORY_BYTES.set(found.used_gb * 1e9)
    metrics.HISTORY_CAP.set(found.used_gb / found.cap_gb)
    metrics.HISTORY_WHOLE_DAYS.set(found.whole_days)
    if found.outgrows_cap:
        log.warning("%s Raise STETHOS_HISTORY_GB, or lower STETHOS_HISTORY_DAYS", found.summary)
