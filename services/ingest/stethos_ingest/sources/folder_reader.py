"""Sends a watched folder's files, and keeps the record by which no sample is sent twice."""

import asyncio
import contextlib
import dataclasses
import hashlib
import logging
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import xxhash
from msgspec.structs import replace

from stethos_common.assets import AssetSpec
from stethos_common.clock import DAY_US, SECOND_US, now_us
from stethos_common.errors import BadInput, Unavailable
from stethos_common.windows import Telemetry, Window
from stethos_files.dates import DATED_FROM_US
from stethos_files.flags import Flags
from stethos_files.messages import read_file, shifted
from stethos_files.setups import Setup
from stethos_ingest.sources.intake import Intake, Message, Received, refused
from stethos_store import positions, registry

log = logging.getLogger(__name__)

BATCH_VALUES = 2**20
HASH_CHUNK_BYTES = 2**20
# A file that is gone may only be on a share that is not mounted.
REMEMBER_GONE_US = 90 * DAY_US
# Mending the declaration of an asset, or a file's permissions, does not change the file.
RETRY_FAILED_S = 60


class SettledFile(NamedTuple):
    name: str
    path: Path
    size: int
    modified_ns: int


class _FilePosition(msgspec.Struct, frozen=True, kw_only=True):
    size: int
    modified_ns: int
    content: str
    """The asset, the sensor and a hash of the bytes."""
    is_done: bool = False
    shift_us: int | None = None
    """What dates a file that has no dates of its own."""
    sent_until_us: dict[str, int] = {}
    read_us: int = 0
    row_digests: frozenset[int] | None = None
    """Of each message of telemetry that was sent, since a row may be appended under an earlier time."""


class FolderReader:
    def __init__(self, intake: Intake, remembered: dict[str, Any], *, backfill: bool) -> None:
        self._intake, self._backfill = intake, backfill
        # Another type of source may have had this name before.
        self._records = {
            key.removeprefix("file/"): msgspec.convert(value, _FilePosition)
            for key, value in remembered.items()
            if key.startswith("file/")
        }
        self._by_identity = {_identity(record): record for record in self._records.values() if record.is_done}
        self._failed: dict[str, tuple[SettledFile, str, float]] = {}
        self._ends_us: dict[str, int] = {}
        for record in self._records.values():
            self._note_end(record)

    def has_read(self, name: str, size: int, modified_ns: int) -> bool:
        if failed := self._failed.get(name):
            return failed[0][2:] == (size, modified_ns) and time.monotonic() < failed[2]
        record = self._records.get(name)
        return (
            record is not None and record.is_done and (record.size, record.modified_ns) == (size, modified_ns)
        )

    async def read(self, found: SettledFile, flags: Callable[[], Flags]) -> None:
        failed = self._failed.pop(found.name, None)
        try:
            await self._read(found, await self._declared(flags()))
        except FileNotFoundError:
            return
        except (BadInput, OSError) as error:
            if not failed or failed[:2] != (found, str(error)):
                await self._intake.take([refused(found.name, b"", BadInput(str(error)))])
            self._failed[found.name] = (found, str(error), time.monotonic() + RETRY_FAILED_S)

    async def _declared(self, flags: Flags) -> Setup:
        """With the asset as the server has it, or with all of them for a route."""
        setup, intake = flags.setup(), self._intake
        if not flags.asset:
            rows = await intake.patiently(lambda: intake.platform.database.run_read(registry.declarations))
            plant = await asyncio.to_thread(lambda: {row.id: AssetSpec.parse(row.spec) for row in rows})
            return dataclasses.replace(setup, plant=plant)
        asset = await intake.patiently(lambda: intake.gateway.asset(setup.asset_id))
        if setup.sensor_id:
            asset.sensor(setup.sensor_id)
        return dataclasses.replace(setup, asset=asset.spec)

    async def forget_all_but(self, present: Collection[str]) -> None:
        def delete() -> None:
            with self._intake.platform.database.write() as connection:
                positions.forget(connection, self._intake.link.name, [f"file/{name}" for name in gone])

        self._failed = {name: failure for name, failure in self._failed.items() if name in present}
        oldest_us = now_us() - REMEMBER_GONE_US
        gone = [
            name
            for name, record in self._records.items()
            if record.read_us < oldest_us and name not in present
        ]
        if present and (gone := gone[:1000]):
            with contextlib.suppress(Unavailable):
                await asyncio.to_thread(delete)
                for name in gone:
                    self._by_identity.pop(_identity(self._records.pop(name)), None)

    async def _read(self, found: SettledFile, setup: Setup) -> None:
        earlier = self._records.get(found.name)
        status = found.path.stat()
        if (status.st_size, status.st_mtime_ns) != found[2:]:
            return
        owner = f"{setup.asset_id}/{setup.sensor_id or ''}"
        head, whole = await asyncio.to_thread(_hashes, found.path, earlier.size if earlier else 0, found.size)
        record = _FilePosition(size=found.size, modified_ns=found.modified_ns, content=f"{owner}/{whole}")
        same = earlier if earlier and earlier.is_done and earlier.content == record.content else None
        # Touched, or renamed. The same bytes in a newer file are a new recording, as from a dead sensor.
        if same := same or self._by_identity.get(_identity(record)):
            await self._save(found.name, replace(same, modified_ns=found.modified_ns))
            return
        if earlier and earlier.content == f"{owner}/{head}":
            # Grown, or its reading was interrupted.
            record = replace(
                record,
                shift_us=earlier.shift_us,
                sent_until_us=earlier.sent_until_us,
                row_digests=earlier.row_digests,
            )
        await self._send(found, setup, record)

    async def _send(self, found: SettledFile, setup: Setup, record: _FilePosition) -> None:
        notes: list[str] = []
        messages = read_file(found.path, setup, notes=notes)
        # Only what an earlier reading sent is left out: within one reading, the times may go back.
        before, digests = record, set[int]()
        while batch := await asyncio.to_thread(_next_batch, messages):
            if record.shift_us is None:
                is_dated = batch[0].start_us >= DATED_FROM_US
                shift_us = 0 if is_dated else await self._dating(found, setup, record, batch)
                record = replace(record, shift_us=shift_us)
                # Saved first, so that after a crash the same samples get the same times.
                await self._save(found.name, record)
            dated = [replace(shifted(each, record.shift_us or 0), backfill=self._backfill) for each in batch]
            new = [rest for each in dated if (rest := _unsent(each, before))]
            (entry,) = await self._intake.take([Received(found.name, b"", new.copy)], is_live=False)
            if entry.error:
                self._failed[found.name] = (found, "", float("inf"))
                return
            ends = record.sent_until_us | {each.sensor: each.end_us for each in dated}
            digests |= {_digest(each, each.end_us) for each in dated if isinstance(each, Telemetry)}
            record = replace(
                record, sent_until_us=ends, row_digests=frozenset(digests).union(before.row_digests or ())
            )
            await self._save(found.name, record)
        await self._save(found.name, replace(record, is_done=True, row_digests=frozenset(digests)))
        for note in notes:
            log.warning("%s: %r", found.path, note)

    async def _dating(
        self, found: SettledFile, setup: Setup, record: _FilePosition, head: list[Message]
    ) -> int:
        """A file with no dates ends when it was last written, and starts after the one before it."""
        is_whole = sum(map(_size, head)) < BATCH_VALUES
        end_us = await asyncio.to_thread(
            lambda: max(each.end_us for each in (head if is_whole else read_file(found.path, setup)))
        )
        last_end_us = self._ends_us.get(_owner(record), 0)
        return max(min(found.modified_ns // 1000, now_us()) - end_us, last_end_us - head[0].start_us)

    async def _save(self, name: str, record: _FilePosition) -> None:
        record = replace(record, read_us=now_us())
        await self._intake.patiently(
            lambda: self._intake.remember(f"file/{name}", msgspec.to_builtins(record))
        )
        if earlier := self._records.get(name):
            self._by_identity.pop(_identity(earlier), None)
        self._records[name] = record
        if record.is_done:
            self._by_identity[_identity(record)] = record
        self._note_end(record)

    def _note_end(self, record: _FilePosition) -> None:
        owner = _owner(record)
        self._ends_us[owner] = max([self._ends_us.get(owner, 0), *record.sent_until_us.values()])


def _identity(record: _FilePosition) -> tuple[str, int]:
    return record.content, record.modified_ns


def _owner(record: _FilePosition) -> str:
    return record.content.rpartition("/")[0]


def _hashes(path: Path, head_bytes: int, size: int) -> tuple[str, str]:
    """Of the file's first `head_bytes`, and of its first `size`."""
    digest, hashes = hashlib.sha256(), []
    with path.open("rb") as stream:
        for end in (min(head_bytes, size), size):
            while chunk := stream.read(min(HASH_CHUNK_BYTES, end - stream.tell())):
                digest.update(chunk)
            hashes.append(digest.hexdigest())
    return hashes[0], hashes[1]


def _next_batch(messages: Iterator[Message]) -> list[Message]:
    batch, size = [], 0
    while size < BATCH_VALUES and (message := next(messages, None)):
        batch.append(message)
        size += _size(message)
    return batch


def _size(message: Message) -> int:
    return message.values.size


def _unsent(message: Message, before: _FilePosition) -> Message | None:
    """Rows come sorted by time. If the earlier ones have changed, all go again: a resend has no effect.

    Spectra always go again, since a route's file grows at each point and not at its end.
    """
    if isinstance(message, Window) and message.spectrum:
        return message
    until_us = before.sent_until_us.get(message.sensor, 0)
    digests = before.row_digests
    if isinstance(message, Telemetry) and digests is not None and _digest(message, until_us) not in digests:
        return message
    return _after(message, until_us)


def _digest(rows: Telemetry, until_us: int) -> int:
    """Of the rows before that time."""
    count = int(np.searchsorted(rows.times_us, until_us))
    return xxhash.xxh32_intdigest(rows.times_us[:count].tobytes() + rows.values[:, :count].tobytes())


def _after(message: Message, time_us: int) -> Message | None:
    """The part of the message from that time on."""
    if isinstance(message, Window):
        start = max(round((time_us - message.start_us) * message.sample_rate_hz / SECOND_US), 0)
        return message.part(start, message.length) if start < message.length else None
    start = int(np.searchsorted(message.times_us, time_us))
    if start == message.times_us.size:
        return None
    return replace(
        message,
        times_us=message.times_us[start:],
        values=message.values[:, start:],
        contexts=message.contexts[start:],
        cycles=None if message.cycles is None else message.cycles[start:],
    )
