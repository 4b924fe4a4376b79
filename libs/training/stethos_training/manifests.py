"""Reads the recordings that a manifest lists."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from stethos_common.errors import BadInput
from stethos_common.windows import Telemetry, Window
from stethos_files.flags import Flags
from stethos_files.manifests import ManifestRow, read_manifest
from stethos_files.messages import read_file
from stethos_training.labels import severity_from_repeatability
from stethos_training.learning import Progress, no_progress
from stethos_training.recordings import Recording, Recordings

# More windows of one recording teach little, and would let it outweigh the others.
MAX_WINDOWS = 64


def _thinned(messages: Iterable[Window | Telemetry], file: str) -> list[Window]:
    """At most `MAX_WINDOWS`, evenly spread, without ever holding more."""
    kept: list[Window] = []
    stride = 1
    for index, message in enumerate(messages):
        if not isinstance(message, Window):
            raise BadInput(
                f"{file} is slow telemetry: give it, or its folder, as the TABLE and not in a manifest"
            )
        if message.spectrum:
            raise BadInput(f"{file} holds spectra, and models learn from waveforms")
        if index % stride == 0:
            kept.append(replace(message, samples=message.samples.copy()))
        if len(kept) > MAX_WINDOWS:
            kept, stride = kept[::2], 2 * stride
    return kept


def _target_column(rows: Sequence[ManifestRow], target: str | None) -> str:
    columns = rows[0].columns
    if target is None:
        # A manifest of one fault at several severities has nothing to learn in `label`.
        varied = (name for name in ("label", "severity") if len({row.columns.get(name) for row in rows}) > 1)
        return next(varied, "label")
    found = [name for name in columns if name.casefold() == target.casefold()]
    if not found:
        raise BadInput(f"the manifest has no column {target!r}: it has {', '.join(columns)}")
    return found[0]


def read_recordings(
    manifest: Path,
    *,
    target: str | None = None,
    flags: Flags | None = None,
    healthy: Sequence[str] = (),
    rated_repeatability: float | None = None,
    cycles: bool = False,
    progress: Progress = no_progress,
) -> Recordings:
    """With `cycles`, each recording stays one window."""
    rows = read_manifest(manifest)
    target = _target_column(rows, target)
    recordings = []
    for done, row in enumerate(rows):
        progress("reading", done / len(rows))
        label = row.columns.get(target, "")
        if rated_repeatability is not None:
            label = severity_from_repeatability(label, rated=rated_repeatability)
        windows = _thinned(read_file(row.path, (flags or Flags()).over(row.flags).setup()), row.file)
        if cycles:
            windows = [_whole_cycle(windows, row.file)]
        recordings.append(
            Recording(str(row.path.resolve()), windows, label, row.group, row.label, row.severity)
        )
    return Recordings(recordings, target="severity" if rated_repeatability else target, healthy=healthy)


def _whole_cycle(windows: Sequence[Window], file: str) -> Window:
    whole = replace(windows[0], samples=np.concatenate([window.samples for window in windows], axis=1))
    if abs(whole.end_us - windows[-1].end_us) > whole.time_us(2) - whole.start_us:
        raise BadInput(f"{file} has gaps or lasts over a minute: with --cycles each recording is one cycle")
    return whole
