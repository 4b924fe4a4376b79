"""A folder into which a logger or a person drops recordings."""

import asyncio
import os
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import model_validator

from stethos_common.declared import Name, Positive
from stethos_common.errors import BadInput, Unavailable
from stethos_files.flags import Flags, options_model
from stethos_files.formats import is_recording
from stethos_ingest.sources.folder_reader import FolderReader, SettledFile
from stethos_ingest.sources.intake import Intake
from stethos_ingest.sources.source import LiveSource
from stethos_runtime.endpoints import LocalPath

POLL_S = 0.5
# Listing a folder of many files takes at most this share of the time.
LISTING_SHARE = 0.05
_NAMES = ("{asset}", "{sensor}")
_Options: Any = options_model("folder")


class _FileStatus(NamedTuple):
    size: int
    modified_ns: int
    since: float


class FolderSource(LiveSource, _Options):
    path: LocalPath
    pattern: Name = "*"
    """A glob below `path`. A subfolder written as {asset} or {sensor} names it."""
    settle_s: Positive = 5
    """A file is read once it has not changed for this long."""
    backfill: bool = False
    routes: bool = False
    """Each file names its machines, in a column or above its table."""
    time_in_name: Name | None = None
    time_zone: ZoneInfo | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        *folders, _ = levels = self.pattern.split("/")
        if not all(levels) or ".." in levels or any("**" in level and level != "**" for level in levels):
            raise ValueError("write the pattern like *.csv or **/*.wav, below the path")
        named = [place for place, level in enumerate(folders) if level in _NAMES]
        if self.pattern.count("{") > len(named) or "**" in folders[: max(named, default=0)]:
            raise ValueError("{asset} and {sensor} each stand for a whole subfolder, before any **")
        if self.routes == bool(self.asset or "{asset}" in folders):
            raise ValueError(
                "name the asset, or put {asset} in the pattern, or else say routes: true "
                "for files that name their machines"
            )
        if self.time_in_name and "%z" not in self.time_in_name and not self.time_zone:
            raise ValueError("time_in_name needs a time_zone, such as UTC or Europe/Berlin")
        self._flags().setup()
        return self

    @property
    def address(self) -> str:
        return str(self.path / self.pattern)

    async def run(self, intake: Intake) -> None:
        reader = FolderReader(intake, await intake.recall(), backfill=self.backfill)
        statuses: dict[str, _FileStatus] = {}
        while True:
            started = time.monotonic()
            statuses = await asyncio.to_thread(self._scan, statuses)
            listing_s = time.monotonic() - started
            intake.link.set_state("connected")
            settled = [
                (seen.modified_ns, name, seen.size)
                for name, seen in statuses.items()
                if started - seen.since >= self.settle_s
                and not reader.has_read(name, seen.size, seen.modified_ns)
            ]
            for modified_ns, name, size in sorted(settled):
                found = SettledFile(name, self.path / name, size, modified_ns)
                await reader.read(found, partial(self._flags_of, name))
            await reader.forget_all_but(statuses.keys())
            await asyncio.sleep(max(POLL_S, listing_s / LISTING_SHARE))

    def _scan(self, before: dict[str, _FileStatus]) -> dict[str, _FileStatus]:
        """Changes are timed by this clock, since a file server's may differ and copying keeps old dates."""
        statuses = {}
        for name, status in self._files():
            seen = _FileStatus(status.st_size, status.st_mtime_ns, time.monotonic())
            statuses[name] = before[name] if name in before and before[name][:2] == seen[:2] else seen
        return statuses

    def _files(self) -> Iterator[tuple[str, os.stat_result]]:
        if not self.path.is_dir() or not os.access(self.path, os.R_OK | os.X_OK):
            raise Unavailable(f"{self.path} is not a folder that Stethos may read")
        for path in self.path.glob(self.pattern.replace("{asset}", "*").replace("{sensor}", "*")):
            try:
                # A logger creates its file before it has anything to write.
                if is_recording(path) and (status := path.stat()).st_size:
                    name = path.relative_to(self.path).as_posix()
                    if name.isprintable():
                        yield name, status
            except FileNotFoundError:
                continue

    def _flags(self, **more: Any) -> Flags:
        return Flags(**self.model_dump(include=set(_Options.model_fields)) | more)

    def _flags_of(self, name: str) -> Flags:
        levels = zip(self.pattern.split("/"), name.split("/"), strict=False)
        names: dict[str, object] = {wanted.strip("{}"): level for wanted, level in levels if wanted in _NAMES}
        if self.time_in_name:
            names["start"] = self._start(PurePosixPath(name).name)
        return self._flags(**names)

    def _start(self, file_name: str) -> datetime:
        try:
            moment = datetime.strptime(file_name, self.time_in_name or "")
        except ValueError:
            raise BadInput(f"the name does not fit time_in_name, {self.time_in_name}") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=self.time_zone)
