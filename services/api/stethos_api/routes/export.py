"""An asset's history as CSV or Parquet, streamed: a row for each channel of each assessment."""

import csv
import functools
import heapq
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from stethos_api.paging import Time, us_or_none
from stethos_common.assessments import Assessment
from stethos_common.assets import TELEMETRY_SENSOR, AssetSpec
from stethos_common.clock import SECOND_US, to_iso
from stethos_common.declared import Identifier
from stethos_common.summaries import Rollup
from stethos_common.vocabulary import Severity
from stethos_runtime.web.dependencies import Shared, Viewer
from stethos_runtime.web.responses import attachment
from stethos_store import history, registry, removed_history

PAGE_ASSESSMENTS = 1000
PAGE_ROWS = 3000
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
    "unit": "text",
    "summary_s": "number",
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
    summaries: Annotated[bool, Query(description="Roll-ups stand in for what retention removed.")] = True,
) -> StreamingResponse:
    """From `start` up to but not including `end`, oldest first."""
    start_us, end_us = us_or_none(start), us_or_none(end)
    span: dict[str, Any] = {"sensor": sensor, "start_us": start_us, "end_us": end_us}

    # Each page has a transaction of its own, so a slow download holds nothing in the database.
    def read(**place: Any) -> list[Assessment]:
        with platform.database.read() as connection:
            return history.page(connection, asset, limit=PAGE_ASSESSMENTS, **span, **place)

    def assessments(page: list[Assessment]) -> Iterator[Assessment]:
        while page:
            yield from page
            if len(page) < PAGE_ASSESSMENTS:
                return
            page = read(after=(page[-1].time_us, page[-1].sensor))

    first = read()
    with platform.database.read() as connection:
        gone_until_us = removed_history.incomplete_until(connection, asset, sensor=sensor, start_us=start_us)
        declared = {row.id: AssetSpec.parse(row.spec) for row in registry.declarations(connection, [asset])}
        if not first:
            registry.get(connection, asset).sensor(sensor or TELEMETRY_SENSOR)
    # The columns must be known before the first byte, so they are those of the two ends of the span.
    ends = first if len(first) < PAGE_ASSESSMENTS else [*first, *read(newest_first=True)]
    stand_ins = removed_history.stand_ins(
        platform.database, asset, gone_until_us if summaries else {}, start_us=start_us, end_us=end_us
    )
    first_stand_ins = list(islice(stand_ins, PAGE_ASSESSMENTS))
    names = {name for one in ends for values in one.indicators.values() for name in values}
    names |= {name for _, each in first_stand_ins for values in _highest(each).values() for name in values}
    own_columns = names - _COLUMNS.keys()
    columns = _COLUMNS | dict.fromkeys(sorted(own_columns), "number")
    units = {(one.sensor, channel): unit for one in ends for channel, unit in one.units.items()}

    @functools.cache
    def usual_unit(sensor: str, channel: str | None) -> str | None:
        """For a row that was stored without its own."""
        spec = declared[asset].sensors.get(sensor) if declared else None
        own = spec.channels.get(channel or "") if spec else None
        return units.get((sensor, channel or "")) or (own and own.unit) or (spec and spec.unit) or None

    def completed(row: Row) -> Row:
        values = row.pop("indicators")
        if not values.keys() <= own_columns:
            others = {name: value for name, value in values.items() if name not in own_columns}
            values = {name: value for name, value in values.items() if name in own_columns}
            row["other_indicators"] = json.dumps(others)
        row["unit"] = row.get("unit") or usual_unit(row["sensor"], row["channel"])
        row.update(values)
        return row

    rows = heapq.merge(
        (row for span_us, each in chain(first_stand_ins, stand_ins) for row in _summary_rows(span_us, each)),
        (row for each in assessments(first) for row in _rows(each)),
        key=itemgetter("time"),
    )
    pages = iter(lambda: list(map(completed, islice(rows, PAGE_ROWS))), [])
    headers = attachment(f"{asset}.{format}")
    if gone_until_us:
        headers["Stethos-Incomplete-Until"] = to_iso(max(gone_until_us.values()))
    write = as_csv if format == "csv" else _as_parquet
    return StreamingResponse(write(columns, pages), media_type=_MEDIA_TYPES[format], headers=headers)


def _highest(rollup: Rollup) -> dict[str, dict[str, float]]:
    by_channel: dict[str, dict[str, float]] = {}
    for series, (_, high) in rollup.extremes.items():
        channel, _, name = series.rpartition("/")
        if channel:
            by_channel.setdefault(channel, {})[name] = high
    return by_channel


def _summary_rows(span_us: int, rollup: Rollup) -> Iterator[Row]:
    """The worst of a span: its lowest health, and the highest of all else."""
    highs = {name: high for name, (_, high) in rollup.extremes.items()}
    for channel, values in _highest(rollup).items():
        yield {
            "asset": rollup.asset,
            "sensor": rollup.sensor,
            "channel": channel,
            "time": rollup.start_us,
            "state": "summary",
            "summary_s": span_us // SECOND_US,
            "severity": list(Severity)[int(highs["severity"])].value if "severity" in highs else None,
            "health": rollup.extremes.get("health", (None,))[0],
            "rpm": highs.get("rpm"),
            "anomaly_score": highs.get("anomaly_score"),
            "indicators": values,
        }


def _rows(assessment: Assessment) -> Iterator[Row]:
    named = [finding.channel for finding in assessment.findings] + [
        problem.channel for problem in assessment.sensor_problems
    ]
    channels: Sequence[str | None] = list(dict.fromkeys([*assessment.indicators, *filter(None, named)])) or [
        None
    ]
    shared = {
        "id": assessment.id,
        "asset": assessment.asset,
        "sensor": assessment.sensor,
        "time": assessment.time_us,
        "state": assessment.state.value,
        "severity": assessment.severity and assessment.severity.value,
        "regime": assessment.regime,
        "prediction": assessment.prediction and assessment.prediction.label,
        "rpm": assessment.rpm,
        "health": assessment.health,
        "anomaly_score": assessment.anomaly_score,
        "hours_to_limit": assessment.time_to_limit and assessment.time_to_limit.hours,
        "late": assessment.late,
        "coverage": assessment.coverage and assessment.coverage.value,
    }
    for channel in channels:
        row = shared | {
            "channel": channel,
            "unit": assessment.units.get(channel or ""),
            "indicators": assessment.indicators.get(channel or "", {}),
        }
        yield row | _troubles(assessment, channel) if channel in named or None in named else row


def _troubles(assessment: Assessment, channel: str | None) -> Row:
    findings = [each for each in assessment.findings if each.channel in (channel, None)]
    problems = [each.problem for each in assessment.sensor_problems if each.channel in (channel, None)]
    return {
        "fault": " | ".join(finding.fault for finding in findings) or None,
        "evidence": " | ".join(finding.evidence for finding in findings) or None,
        "sensor_problem": " | ".join(problems) or None,
        "confidence": findings[0].confidence if findings else None,
        "shaft": findings[0].shaft if findings else None,
    }


def as_csv(columns: dict[str, str], pages: Iterable[list[Row]]) -> Iterator[bytes]:
    def lines(rows: Iterable[Iterable[Any]]) -> str:
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        return text.getvalue()

    def cells(page: list[Row], name: str) -> list[Any]:
        """A text or a time is spelled once, however many rows have it."""
        values = [row.get(name) for row in page]
        if spell := {"text": _inert, "time": to_iso}.get(columns[name]):
            spelled = {each: spell(each) for each in set(values)}
            return list(map(spelled.__getitem__, values))
        return values

    # Excel reads UTF-8 only after a byte-order mark.
    yield lines([map(_inert, columns)]).encode("utf-8-sig")
    for page in pages:
        yield lines(zip(*[cells(page, name) for name in columns], strict=True)).encode()


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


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
