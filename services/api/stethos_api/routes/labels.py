"""Labels from the field: what people found behind alarms, with the waveforms, as a manifest to train on."""

import io
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from typing import IO, Any, NamedTuple

import msgspec
from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from stethos_api.routes.export import as_csv
from stethos_common.alarms import Alarm
from stethos_common.clock import to_iso
from stethos_common.declared import Identifier
from stethos_common.errors import NotFound
from stethos_common.vocabulary import Fault, Severity
from stethos_common.windows import Window
from stethos_knowledge.advisor import VAGUE_FAULTS, Advisor
from stethos_runtime.advice import advisor
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import attachment
from stethos_store import labels, waveforms
from stethos_store.database import Database

COLUMNS = (
    *("file", "sample_rate", "rpm", "line_hz", "bpfo", "bpfi", "bsf", "ftf", "program"),
    *("label", "severity", "group", "measured_by", "time", "alarm"),
)
MAX_REFERENCES = 50
CHUNK_BYTES = 2**20

router = APIRouter(prefix="/v1", tags=["models"])


class Labelled(NamedTuple):
    fault: str
    severity: Severity
    alarm: str | None = None


def _found_fault(alarm: Alarm, cause_id: str | None, knowledge: Advisor) -> str | None:
    """What people found, or None where that is not clear. Our own name counts only if they confirmed it."""
    if alarm.found_fault or alarm.feedback == "false_alarm":
        return alarm.found_fault
    if knowledge.graph.value(cause_id or "", "imitation") == "yes":
        return None
    ours = alarm.seen.condition.fault
    confirmed = ours if alarm.feedback == "confirmed" else None
    links = knowledge.faults_shown_by(cause_id or "")
    usual = [fault for fault, link in links.items() if link == 1 and fault not in VAGUE_FAULTS]
    if not usual or ours not in list(Fault):
        # The cause, if there is one, says nothing for or against this name.
        return confirmed
    if ours in VAGUE_FAULTS:
        return usual[0] if len(usual) == 1 else confirmed
    # Misalignment may lie behind a damaged race, and then both are true.
    if ours in usual or (confirmed and ours in links):
        return ours
    return usual[0] if len(usual) == 1 else None


def _labels(
    database: Database, assets: Collection[str] | None, sensor: str | None
) -> dict[tuple[str, str, int], Labelled]:
    """By asset, sensor and time. A classifier needs healthy examples too: the baselines' references."""
    with database.read() as connection:
        knowledge = advisor(connection)
        examined = [
            (alarm, fault)
            for alarm, cause_id in labels.examined(connection, assets, sensor)
            if (fault := _found_fault(alarm, cause_id, knowledge)) and fault != Fault.SENSOR_FAULT
        ]
    found: dict[tuple[str, str, int], Labelled] = {}
    for asset, name in {(alarm.seen.asset, alarm.seen.sensor) for alarm, _ in examined}:
        with database.read() as connection:
            rows = waveforms.listing(
                connection, asset, name, limit=MAX_REFERENCES, reason=waveforms.Reason.REFERENCE
            )
        found |= {(asset, name, row.time): Labelled("normal", Severity.NORMAL) for row in rows}
    # Where two alarms share a waveform, the more severe one names it.
    for alarm, fault in sorted(examined, key=lambda pair: pair[0].seen.condition.severity.rank):
        seen = alarm.seen
        found[seen.asset, seen.sensor, seen.time_us] = Labelled(fault, seen.condition.severity, alarm.id)
    return found


def _parquet(window: Window) -> bytes:
    import pyarrow as pa  # Only an export needs it, and it is large.
    from pyarrow.parquet import write_table

    buffer = io.BytesIO()
    names = [f"{channel.name} [{channel.unit}]" for channel in window.channels]
    write_table(pa.table(list(window.samples), names), buffer)
    return buffer.getvalue()


def _row(file: str, window: Window, labelled: Labelled) -> dict[str, Any]:
    return {
        "file": file,
        "sample_rate": window.sample_rate_hz,
        "rpm": window.rpm,
        "line_hz": window.profile.line_hz,
        "program": window.context.program,
        "label": labelled.fault,
        "severity": labelled.severity.value,
        "group": window.asset,
        "measured_by": window.sensor,
        "time": to_iso(window.start_us),
        "alarm": labelled.alarm,
    } | (msgspec.structs.asdict(window.profile.bearing) if window.profile.bearing else {})


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")


@router.get(
    "/labels", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_labels(
    platform: Shared, caller: Viewer, asset: Identifier | None = None, sensor: Identifier | None = None
) -> StreamingResponse:
    """A zip file of `manifest.csv` and a Parquet file for each waveform. Each asset is a group."""
    rows = []
    spool = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    with zipfile.ZipFile(spool, "w") as archive:
        for key, labelled in sorted(_labels(platform.database, caller.visible(asset), sensor).items()):
            try:
                with platform.database.read() as connection:
                    window = waveforms.get(connection, *key)
            except NotFound:
                continue  # Telemetry has no waveform, and an old one has expired.
            if window.spectrum:
                continue  # Models learn from waveforms.
            file = "{}/{}/{}.parquet".format(*key)
            archive.writestr(file, _parquet(window))
            rows.append(_row(file, window, labelled))
        archive.writestr("manifest.csv", b"".join(as_csv(dict.fromkeys(COLUMNS, "text"), [rows])))
    headers = attachment("labels.zip")
    return StreamingResponse(_chunks(spool), media_type="application/zip", headers=headers)
