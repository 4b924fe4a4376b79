"""What senders post and devices publish, as far as the gateway's answer. Nothing is judged."""

import asyncio
import contextlib
import json
import struct
from functools import partial

import numpy as np

from stethos_common import wire
from stethos_common.assets import AssetSpec
from stethos_common.clock import to_iso
from stethos_common.errors import BadInput
from stethos_common.windows import Telemetry, Window
from stethos_ingest.bodies import SpectrumBody, parse_json
from stethos_ingest.gateway import Gateway
from stethos_ingest.sources.intake import Intake, Received
from stethos_ingest.sources.native_format import decode_native
from stethos_ingest.sources.operating_points import OperatingPoints
from stethos_ingest.sources.payloads import MessageFeed, PayloadDecoder
from stethos_ingest.sources.sparkplug import EdgeNode, MetricFeed
from stethos_runtime.links import Link
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import registry
from stethos_store.database import Database
from tests.connections.protobuf import DOUBLE, FLOAT_ARRAY, INT16, STRING, TEMPLATE, proto
from tests.fuzz.mangling import mangled_bytes, mangled_document

T0_MS = 1_796_112_000_000
START = to_iso(T0_MS * 1000)
WAVE = [0.1, -0.2, None, 0.4] * 15
RAW = np.arange(120, dtype="<f4").tobytes()
DE = {"asset": "a", "sensor": "de"}
# The bodies of the HTTP routes, which Stethos's own format also is.
BODIES = [
    DE
    | {
        "start": START,
        "sample_rate": 50,
        "channels": {"x": WAVE, "y": WAVE},
        "units": {"x": "g"},
        "context": {"rpm": 1480, "load": 50, "program": "O12"},
    },
    {
        "asset": "a",
        "rows": [
            {"time": START, "oil": 41.5, "rpm": 900, "cycle": 1},
            {"time": START, "values": {"oil": 42, "amps": None}, "context": {"load": 5}},
        ],
        "units": {"oil": "°F"},
    },
]
HEADER = DE | {
    "start": START,
    "sample_rate": 50,
    "channels": ["x", "y"],
    "units": ["g", "g"],
    "dtype": "int16",
}
HEADER |= {"layout": "planar", "scale": 0.5, "context": {"rpm": 1480}}
SPECTRUM = {"start": START, "resolution": 1, "first_frequency": 2, "frequency_unit": "hz", "unit": "g"}
SPECTRUM |= {"channels": {"x": [0.1, 0.3] * 100}, "amplitude": "rms", "context": {"rpm": 1480}}
FEEDS = [
    (
        DE
        | {
            "time": "head.t",
            "sample_rate": "head.fs",
            "channels": {"x": "data[0].x"},
            "rpm": "head.rpm",
            "scale": 9.81,
            "time_marks": "last",
        },
        {"head": {"t": T0_MS, "fs": 50, "rpm": "1480"}, "data": [{"x": WAVE}]},
    ),
    (DE | {"sample_rate": "fs", "channels": ["x"], "when": "fs > `1`"}, {"fs": 50, "x": WAVE}),
    (
        {
            "asset": "a",
            "each": "log",
            "time": "t",
            "time_zone": "Europe/Berlin",
            "values": {"oil": "max(oil)"},
            "rpm": "rpm",
            "program": "job",
            "cycle": "ceil(n)",
            "hold_s": 5,
        },
        {
            "log": [
                {"t": "2026-10-25 02:30:00", "oil": [41], "rpm": 9, "job": 7.0, "n": 1},
                {"t": 1.79e9, "oil": [2], "n": 2},
            ]
        },
    ),
    ({"asset": "a", "program": "@"}, "O12"),
    (
        {"asset": "a", "rpm": "values[?id=='speed'].v | [0]", "rpm_scale": 60},
        {"values": [{"id": "speed", "v": 25}]},
    ),
]
BINARY = DE | {
    "binary": {"header": {"t": "uint64", "hz": "float32", "rpm": "float64"}},
    "channels": ["x", "y"],
}
BINARY |= {"time": "t", "sample_rate": "hz", "rpm": "rpm", "scale": 9.81}
DEVICE = DE | {"group": "g", "node": "n", "channels": ["X", "Y"], "sample_rate": "Rate", "rpm": "Motor/Speed"}
DEVICE |= {"values": ["Oil"], "program": "Job"}
# By the numbers of Sparkplug's fields.
METRICS = [
    {1: "Rate", 2: 1, 4: DOUBLE, 13: 50.0},
    {1: "X", 2: 2, 3: T0_MS, 4: FLOAT_ARRAY, 16: RAW},
    {1: "Y", 2: 3, 3: T0_MS, 4: FLOAT_ARRAY, 5: 0, 16: RAW},
    {1: "Oil", 2: 4, 4: INT16, 9: {1: "Quality", 2: {3: 192}}, 10: 41},
    {1: "Job", 2: 5, 4: STRING, 15: "O12"},
    {1: "Motor", 2: 6, 4: TEMPLATE, 18: {2: [{1: "Speed", 4: DOUBLE, 13: 1480.0}]}},
    {1: "bdSeq", 4: 4, 11: 3},
]


def _json(rng, document):
    text = json.dumps(
        mangled_document(rng, document, ["float64", "int32", "g", "A", "x,y", "cpm", "orders", 50, 2e6])
    ).encode()
    return mangled_bytes(rng, text) if rng.random() < 0.15 else text


def _own_format(rng):
    if rng.random() < 0.3:
        payload = _json(rng, HEADER) + b"\n" + rng.choice([RAW, mangled_bytes(rng, RAW)])
    else:
        payload = _json(rng, rng.choice(BODIES))
    return [Received("topic", payload, partial(decode_native, payload))]


def _spectrum(rng):
    payload = _json(rng, SPECTRUM)
    return [Received("route", payload, lambda: [parse_json(SpectrumBody, payload).message("a", "de")])]


def _device_format(rng):
    if rng.random() < 0.25:
        feed, payload = BINARY, mangled_bytes(rng, struct.pack("<Qfd", T0_MS, 50, 1480) + RAW)
    else:
        feed, document = rng.choice(FEEDS)
        payload = _json(rng, document)
    return PayloadDecoder().receive("topic", payload, [(MessageFeed.parse(feed), {})])


def _protobuf(value):
    if isinstance(value, dict):
        return proto(
            *(
                (number, _protobuf(each))
                for number, field in value.items()
                if isinstance(number, int)
                for each in (field if isinstance(field, list) else [field])
            )
        )
    return (
        value.encode(errors="surrogatepass")
        if isinstance(value, str)
        else None
        if isinstance(value, list)
        else value
    )


def _sparkplug(rng):
    node = EdgeNode([MetricFeed.parse(DEVICE)])
    kinds = ["NBIRTH", "NDATA", *rng.choices(["NDATA", "NDEATH", "NBIRTH", "DDATA", "DDEATH"], k=2)]
    odd_one = rng.randrange(len(kinds))
    for number, kind in enumerate(kinds):
        document = {1: T0_MS, 2: METRICS, 3: number}
        payload = _protobuf(document)
        if number == odd_one:
            mangled = _protobuf(mangled_document(rng, document, [b"", b"\xff" * 7, *range(36)]))
            payload = mangled if isinstance(mangled, bytes) else mangled_bytes(rng, payload)
            payload = mangled_bytes(rng, payload) if rng.random() < 0.2 else payload
        yield from node.receive(f"spBv1.0/g/{kind}/n", payload)


class _Pipeline:
    async def submit(self, blocks, windows):
        for message in (*blocks, *windows):
            assert wire.decode(wire.encode(message), Window | Telemetry).end_us > message.start_us >= 0

    async def set_aside(self, letter, faults):
        wire.encode((letter, faults))


@contextlib.contextmanager
def attempts(folder):
    asset = {
        "rpm": 1480,
        "sensors": {"de": {"unit": "g"}, "telemetry": {"channels": {"oil": {"unit": "°C"}}}},
    }
    with (
        contextlib.closing(Database.in_folder(folder, durable=False)) as database,
        asyncio.Runner() as runner,
    ):
        database.migrate()
        with database.write() as connection:
            registry.put(connection, "a", AssetSpec.parse(asset))
        platform, gateway = Platform(Settings(), database), Gateway(database, _Pipeline())
        link = Link("source", "fuzzed", "mqtt", "")

        def attempt(rng):
            intake = Intake(platform, gateway, OperatingPoints(database, ()), link)
            batch = rng.choice([_own_format, _spectrum, _device_format, _sparkplug])(rng)
            errors = [entry.error for entry in runner.run(intake.take_or_refuse(batch)) if entry.error]
            if errors:
                raise min(errors, key=lambda error: isinstance(error, BadInput))

        yield attempt
