"""The routes that take samples. 202 means that every sample is durable."""

import asyncio
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Request

from stethos_common.declared import Identifier
from stethos_common.errors import BadInput
from stethos_common.windows import Telemetry, Window
from stethos_ingest.bodies import BinaryHeader, JsonBlock, SpectrumBody, TelemetryBody, parse_json
from stethos_ingest.gateway import Gateway
from stethos_runtime.web.dependencies import Sender, read_body
from stethos_runtime.web.responses import Json

BINARY = "application/octet-stream"
_LISTS = ("channels", "units")

router = APIRouter(prefix="/v1/assets/{asset}", tags=["ingest"])


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items() if key != "$defs"}


def _described(body: type[JsonBlock | SpectrumBody | TelemetryBody]) -> dict[str, Any]:
    """OpenAPI for a body that the route parses itself, which is several times faster than FastAPI's way."""
    schema = body.model_json_schema()
    content = {"application/json": {"schema": _inlined(schema, schema["$defs"])}}
    return {"requestBody": {"required": True, "content": content}}


_SAMPLES = _described(JsonBlock)
_SAMPLES["requestBody"]["content"][BINARY] = {"schema": {"type": "string", "format": "binary"}}
_SAMPLES["parameters"] = [
    {"name": name, "in": "query", "description": "For a binary body", "schema": schema}
    for name, schema in BinaryHeader.model_json_schema()["properties"].items()
]


@router.post("/sensors/{sensor}/samples", status_code=202, openapi_extra=_SAMPLES)
async def post_samples(asset: Identifier, sensor: Identifier, request: Request, _: Sender) -> Json:
    """A block of any length, as JSON or as raw numbers that the query describes."""
    gateway: Gateway = request.app.state.gateway
    body = await read_body(request)
    (await gateway.asset(asset)).sensor(sensor)
    query = parse_qs(request.scope["query_string"].decode("latin-1"), keep_blank_values=True)
    if request.headers.get("content-type", "").startswith(BINARY):
        # A name with a comma in it needs the repeated form, ?channels=a&channels=b.
        fields = {key: each if each[1:] and key in _LISTS else each[-1] for key, each in query.items()}
        block = BinaryHeader.parse(fields).message(asset, sensor, body)
    elif query:
        raise BadInput(f"query parameters describe a binary body: send Content-Type: {BINARY}, or drop them")
    else:
        block = await asyncio.to_thread(lambda: parse_json(JsonBlock, body).message(asset, sensor))
    return await _accept(request, [block])


@router.post("/sensors/{sensor}/spectra", status_code=202, openapi_extra=_described(SpectrumBody))
async def post_spectrum(asset: Identifier, sensor: Identifier, request: Request, _: Sender) -> Json:
    """One reading's spectrum in place of a waveform: evenly spaced amplitudes for each channel."""
    gateway: Gateway = request.app.state.gateway
    body = await read_body(request)
    (await gateway.asset(asset)).sensor(sensor)
    window = await asyncio.to_thread(lambda: parse_json(SpectrumBody, body).message(asset, sensor))
    return await _accept(request, [window])


@router.post("/telemetry", status_code=202, openapi_extra=_described(TelemetryBody))
async def post_telemetry(asset: Identifier, request: Request, _: Sender) -> Json:
    """Timestamped rows of slow values, in any order and with blanks."""
    gateway: Gateway = request.app.state.gateway
    body = await read_body(request)
    await gateway.asset(asset)
    messages = await asyncio.to_thread(lambda: parse_json(TelemetryBody, body).messages(asset))
    return await _accept(request, messages)


async def _accept(request: Request, messages: Sequence[Window | Telemetry]) -> Json:
    """A live source may know the speed and program that the sender does not."""
    state = request.app.state
    completed = [state.operating_points.added_to(each, is_live=True) for each in messages]
    return Json({"accepted": await state.gateway.accept(completed)}, 202)
