"""What every route and job of one process shares."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from stethos_common.errors import Unavailable
from stethos_runtime.access import Authenticator
from stethos_runtime.disk import DiskWatch
from stethos_runtime.notices import EVENTS, Notices
from stethos_runtime.settings import Settings
from stethos_runtime.troubles import Troubles
from stethos_store import outbox
from stethos_store.database import Database


@dataclass
class Platform:
    settings: Settings
    database: Database
    notices: Notices = field(default_factory=Notices)
    checks: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each raises `Unavailable` while the process is not ready."""
    is_migrated: bool = False
    is_started: bool = False
    """On a full disk a process can be migrated, and serve reads, but not finish starting."""

    def __post_init__(self) -> None:
        self.authenticator = Authenticator(self.settings, self.database)
        self.database.on_change = self._wake_readers
        self.troubles = Troubles(self.database)
        self.disk = DiskWatch(self.database, self.troubles)
        self.database.on_outage = self.disk.note

    def check_migrated(self) -> None:
        if not self.is_migrated:
            raise Unavailable("Stethos is waiting for its database")

    def check_started(self) -> None:
        if not self.is_started:
            self.troubles.check()
            raise Unavailable("Stethos is waiting for its database")

    def _wake_readers(self, counter: str) -> None:
        if counter == outbox.SEQUENCE:
            self.notices.publish(EVENTS)
