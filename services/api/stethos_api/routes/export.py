"""An asset's history as CSV or Parquet, streamed: a row for each channel of each assessment."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from stethos_api.paging import Time, us_or_none
from stethos_common.assessments import Assessment
from stethos_common.clock import to_iso
from stethos_common.declared import Identifier
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_store import history, registry

PAGE_ASSESSMENTS = 1000
CSV_MEDIA_TYPE = "text/csv; charset=utf-8"
_MEDIA_TYPES = {"csv": CSV_MEDIA_TYPE, "parquet": "application/vnd.apache.parquet"}
_COLUMNS = {
    **dict.fromkeys(("id", "asset", "sensor", "channel"), "text"),
    "time": "time",
    **dict.fromkeys(
        ("state", "severity", "fault", "evidence", "sensor_problem", "regime", "prediction"), "text"
    ),
    **dict.fromkeys(("confidence", "rpm", "health", "anomaly_score", "hours_to_limit"), "number"),
    "late": "flag",
    "other_indicators": "text",
    "coverage": "text",
    "shaft": "text",
}
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, Any]

router = APIRouter(prefix="/v1/assets/{asset}", tags=["history"])


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type.partition(";")[0]: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export_history(
    asset: Identifier,
    platform: Shared,
    _: Viewer,
    format: Literal["csv", "parquet"] = "csv",
    sensor: Identifier | None = None,
    start: Time | None = None,
    end: Time | None = None,
) -> StreamingResponse:
    """From `start` up to but not including `end`, oldest first."""
    span: dict[str, Any] = {"sensor": sensor, "start_us": us_or_none(start), "end_us": us_or_none(end)}

    # Each page has a transaction of its own, so a slow download holds nothing in the database.
    def read(**place: Any) -> list[Assessment]:
        with platform.database.read() as connection:
            return history.page(connection, asset, limit=PAGE_ASSESSMENTS, **span, **place)

    def pages(page: list[Assessment]) -> Iterator[list[Row]]:
        yield [row for assessment in page for row in _rows(assessment, indicators)]
        while page and (page := read(after=(page[-1].time_us, page[-1].sensor))):
            yield [row for assessment in page for row in _rows(assessment, indicators)]

    first = read()
    if not first:
        with platform.database.read() as connection:
            known = registry.get(connection, asset)
            if sensor:
                known.sensor(sensor)
    # The columns must be known before the first byte, so they are those of the two ends of the span.
    ends = chain(first, read(newest_first=True))
    indicators = {
        name for one in ends for values in one.indicators.values() for name in values
    } - _COLUMNS.keys()
    columns = _COLUMNS | dict.fromkeys(sorted(indicators), "number")
    return StreamingResponse(
        (as_csv if format == "csv" else _as_parquet)(columns, pages(first)),
        media_type=_MEDIA_TYPES[format],
        headers={"Content-Disposition": f'attachment; filename="{asset}.{format}"'},
    )


def _rows(assessment: Assessment, indicators: set[str]) -> Iterator[Row]:
    named = [finding.channel for finding in assessment.findings] + [
        problem.channel for problem in assessment.sensor_problems
    ]
    channels: Sequence[str | None] = list(dict.fromkeys([*assessment.indicators, *filter(None, named)])) or [
        None
    ]
    for channel in channels:
        findings = [finding for finding in assessment.findings if finding.channel in {channel, None}]
        problems = [
            problem.problem for problem in assessment.sensor_problems if problem.channel in {channel, None}
        ]
        values = assessment.indicators.get(channel or "", {})
        others = {name: value for name, value in values.items() if name not in indicators}
        yield values | {
            "id": assessment.id,
            "asset": assessment.asset,
            "sensor": assessment.sensor,
            "channel": channel,
            "time": assessment.time_us,
            "state": assessment.state.value,
            "severity": assessment.severity and assessment.severity.value,
            "fault": " | ".join(finding.fault for finding in findings) or None,
            "evidence": " | ".join(finding.evidence for finding in findings) or None,
            "sensor_problem": " | ".join(problems) or None,
            "regime": assessment.regime,
            "prediction": assessment.prediction and assessment.prediction.label,
            "confidence": findings[0].confidence if findings else None,
            "rpm": assessment.rpm,
            "health": assessment.health,
            "anomaly_score": assessment.anomaly_score,
            "hours_to_limit": assessment.time_to_limit and assessment.time_to_limit.hours,
            "late": assessment.late,
            "coverage": assessment.coverage and assessment.coverage.value,
            "shaft": findings[0].shaft if findings else None,
            "other_indicators": json.dumps(others) if others else None,
        }


def as_csv(columns: dict[str, str], pages: Iterable[list[Row]]) -> Iterator[bytes]:
    def lines(rows: Iterable[Iterable[Any]]) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(
            [
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
                for cell in row
            ]
            for row in rows
        )
        return text.getvalue()

    # Excel reads UTF-8 only after a byte-order mark.
    yield lines([columns]).encode("utf-8-sig")
    times = [name for name, kind in columns.items() if kind == "time"]
    for page in pages:
        dated = (row | {name: to_iso(row[name]) for name in times} for row in page)
        yield lines(map(row.get, columns) for row in dated).encode()


def _drain(buffer: io.BytesIO) -> bytes:
    """Parquet never seeks and counts its own place, so what it has written can be handed on."""
    written = buffer.getvalue()
    buffer.seek(0)
    buffer.truncate()
    return written


def _as_parquet(columns: dict[str, str], pages: Iterable[list[Row]]) -> Iterator[bytes]:
    import pyarrow as pa  # Only an export needs it, and it is large.
    from pyarrow.parquet import ParquetWriter

    types = {
        "text": pa.string(),
        "time": pa.timestamp("us", "UTC"),
        "number": pa.float64(),
        "flag": pa.bool_(),
    }
    schema, sink = pa.schema({name: types[kind] for name, kind in columns.items()}), io.BytesIO()
    with ParquetWriter(sink, schema, compression="zstd", write_statistics=["time"]) as writer:
        for page in pages:
            writer.write_table(pa.Table.from_pylist(page, schema))
            yield _drain(sink)
    yield _drain(sink)
