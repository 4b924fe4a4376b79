"""Arrays that wait for their sensor's other channels, kept in the database so that no restart loses them."""

import base64
import contextlib
import uuid
from collections.abc import Iterable, Sequence

import numpy as np
import sqlalchemy as sa

from stethos_common.errors import BadInput, Unavailable
from stethos_ingest.sources.feeds import as_samples
from stethos_ingest.sources.intake import Intake
from stethos_ingest.sources.tags import Tag, TagDecoder, WaitingArray
from stethos_store import positions

_PREFIX = "waiting/"


class WaitingArrays:
    """Channels that come in one batch, as nearly all do, cost no write."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._stored: dict[str, Tag] = {}

    async def restore(self, decoders: Sequence[TagDecoder]) -> None:
        remembered = await self._intake.patiently(self._intake.recall)
        kept = [(key, each) for key, each in remembered.items() if key.startswith(_PREFIX)]
        for key, each in sorted(kept, key=lambda pair: pair[1]["time_us"] or 0):
            samples = np.frombuffer(base64.b64decode(each["samples"]), "<f4")
            tag = self._stored[key] = Tag(each["place"], each["time_us"], samples)
            for decoder in decoders:
                decoder.restore(WaitingArray(each["asset"], each["sensor"], each["rate_hz"], tag))

    async def save(self, waiting: Iterable[WaitingArray]) -> None:
        """Call it after each batch is taken, and before it is acknowledged."""
        # By identity, since arrays do not compare.
        current = {id(each.tag): each for each in waiting}
        known = set(map(id, self._stored.values()))
        new = {_PREFIX + uuid.uuid4().hex: current[identity] for identity in current.keys() - known}
        gone = [key for key, tag in self._stored.items() if id(tag) not in current]
        # While the database is away samples still reach Kafka, and the next batch tries again.
        with contextlib.suppress(Unavailable):
            if new or gone:
                await self._intake.platform.database.run_write(self._write, new, gone)
                self._stored = {key: tag for key, tag in self._stored.items() if id(tag) in current}
                self._stored |= {key: each.tag for key, each in new.items()}

    def _write(self, connection: sa.Connection, new: dict[str, WaitingArray], gone: list[str]) -> None:
        source = self._intake.link.name
        positions.forget(connection, source, gone)
        for key, (asset, sensor, rate_hz, tag) in new.items():
            # What is no array of numbers becomes a dead letter when its block is made.
            with contextlib.suppress(BadInput):
                samples = base64.b64encode(as_samples(tag.place, tag.value).astype("<f4").tobytes()).decode()
                stored = {"asset": asset, "sensor": sensor, "rate_hz": rate_hz, "samples": samples}
                positions.save(connection, source, key, stored | {"place": tag.place, "time_us": tag.time_us})
