"""Tells a node's new values from old ones that come again.

A server such as open62541 dates a value that has no time of its own whenever it is read.
"""

from typing import Any

from xxhash import xxh3_64_hexdigest

from stethos_common.clock import SECOND_US
from stethos_ingest.sources.tags import Tag

# A steady value still shows that its sensor lives, but not at the rate at which the server looks.
STEADY_EVERY_US = SECOND_US
# Spread over an array, enough to tell two measurements apart.
DIGESTED_SAMPLES = 256


class UnchangedArrays:
    def __init__(self, digests: dict[str, str]) -> None:
        self.digests = digests
        """Of each node's last array, in this session or an earlier one."""
        self._flowing: set[str] = set()
        """The nodes whose last report in this session was an array."""
        self._steady: dict[str, Tag] = {}

    def is_new(self, tag: Tag) -> bool:
        return self._is_new_array(tag) if isinstance(tag.value, list) else self._is_new_value(tag)

    def _is_new_array(self, tag: Tag) -> bool:
        is_first = tag.place not in self._flowing
        self._flowing.add(tag.place)
        # A controller's buffer is empty, or all zeros, until its first measurement.
        if not tag.value or (is_first and not any(tag.value)):
            return False
        self._steady.pop(tag.place, None)
        last, self.digests[tag.place] = self.digests.get(tag.place), _digest(tag.value)
        # A new session, or a status that is good again, brings what the node holds, however old.
        return not (is_first and last == self.digests[tag.place])

    def _is_new_value(self, tag: Tag) -> bool:
        self._flowing.discard(tag.place)
        last = self._steady.get(tag.place)
        if (
            last
            and last.value == tag.value
            and 0 < (tag.time_us or 0) - (last.time_us or 0) < STEADY_EVERY_US
        ):
            return False
        self._steady[tag.place] = tag
        return True


def _digest(array: list[Any]) -> str:
    return xxh3_64_hexdigest(repr(array[:: len(array) // DIGESTED_SAMPLES + 1]).encode())
