"""What keeps Stethos itself from watching the plant. It fails `/readyz`, and the outputs are told."""

import contextlib
import logging
from typing import NamedTuple

import sqlalchemy as sa

from stethos_common.clock import SECOND_US, now_us
from stethos_common.errors import Unavailable
from stethos_runtime import metrics
from stethos_store import positions
from stethos_store.database import Database

log = logging.getLogger(__name__)

DISK_FULL = "disk_full"
SHARE_EVERY_S = 1.0
# A process that was replaced no longer renews its troubles, and so they end.
FORGOTTEN_AFTER_US = 30 * SECOND_US
# No live source can have this name.
_SOURCE = "stethos/troubles"


class Trouble(NamedTuple):
    since_us: int
    text: str
    """What is wrong, then a colon, the cause and what to do."""


def stage_stopped(stage: str) -> str:
    return f"{stage}_stopped"


class Troubles:
    """This process's own."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.own: dict[str, Trouble] = {}
        self._shared: set[str] = set()
        metrics.TROUBLE.labels(DISK_FULL)

    def begin(self, name: str, text: str) -> None:
        if name not in self.own:
            log.error("%s", text)
            # Replaced, not changed, since other threads read it.
            self.own = self.own | {name: Trouble(now_us(), text)}
            metrics.TROUBLE.labels(name).set(1)

    def end(self, name: str) -> None:
        if name in self.own:
            log.info("no longer in trouble: %s", name)
            self.own = {other: trouble for other, trouble in self.own.items() if other != name}
            metrics.TROUBLE.labels(name).set(0)

    def check(self) -> None:
        for trouble in self.own.values():
            raise Unavailable(trouble.text)

    def share(self) -> None:
        """Lets other processes and `doctor` see them, if the database can be written."""
        own = self.own
        if own or self._shared:
            with contextlib.suppress(Unavailable):
                with self._database.write() as connection:
                    positions.forget(connection, _SOURCE, self._shared - own.keys())
                    for name, trouble in sorted(own.items()):
                        positions.save(connection, _SOURCE, name, [now_us(), *trouble])
                self._shared = set(own)


def shared_troubles(connection: sa.Connection) -> dict[str, Trouble]:
    """Those of every process."""
    return {
        name: Trouble(*trouble)
        for name, (renewed_us, *trouble) in positions.load(connection, _SOURCE).items()
        if now_us() - renewed_us < FORGOTTEN_AFTER_US
    }
