"""Tells a stage that can handle nothing, as after a bad release, from a sender whose messages are bad.

A stage stops only while nothing at all succeeds, so stopping holds no good message up. It goes on trying
what arrives, and saves nothing. One success shows that the failing assets are at fault, and not the stage.
"""

import math
import time
from collections.abc import Sequence

from stethos_common.dead_letters import DeadLetter

# Long enough to get past a burst. It ends, since the success may have been the old release's, in an upgrade.
PARDON_S = 600


class Flood:
    def __init__(self, stage: str, limit: int) -> None:
        self._stage, self._limit = stage, limit
        self._in_a_row = 0
        self._failing: set[str] = set()
        self._pardoned_until: dict[str, float] = {}
        self._last_cause = ""

    @property
    def is_on(self) -> bool:
        return self._in_a_row >= self._limit

    def note(self, taken: int, letters: Sequence[DeadLetter]) -> None:
        """One batch: how many messages it had, and those that failed."""
        now = time.monotonic()
        for letter in letters:
            if self._pardoned_until.get(letter.key, -math.inf) < now:
                self._in_a_row += 1
                self._failing.add(letter.key)
                self._last_cause = letter.cause
        if taken > len(letters):
            self.pardon()

    def pardon(self) -> None:
        """The stage works, so for a while these assets' failures are dead letters, however many."""
        if self._failing:
            now = time.monotonic()
            running = {key: until for key, until in self._pardoned_until.items() if until > now}
            self._pardoned_until = running | dict.fromkeys(self._failing, now + PARDON_S)
            self._in_a_row, self._failing = 0, set()

    def __str__(self) -> str:
        return (
            f"the {self._stage} stage has stopped, since every message fails: the last cause was "
            f"{self._last_cause}. Go back to the release or model that worked"
        )
