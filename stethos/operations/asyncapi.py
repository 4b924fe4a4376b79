"""The AsyncAPI 3 document. Its schemas come from the types that encode and check the messages."""

from importlib.metadata import version
from typing import Any

import msgspec
from pydantic.json_schema import models_json_schema

from stethos_common.alarms import EventType
from stethos_common.events import CONTENT_TYPE, TYPE_PREFIX, FaultEvent
from stethos_common.topics import FAULTS, SAMPLES
from stethos_ingest.sources import senders
from stethos_ingest.sources.native_format import BinarySamplesHeader, JsonSamples, TelemetryRows
from stethos_reasoning.outputs.mqtt import DEFAULT_TOPIC
from stethos_reasoning.outputs.receiver import OWN_WORDS
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.settings import Settings

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/{}"
_ANSWERS = (senders.Ready, senders.Accepted, senders.Refused)
_BODIES = (JsonSamples, TelemetryRows)
_INPUTS = [*(body.__name__ for body in _BODIES), "BinarySamples"]
_WEBHOOK_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")


def document(settings: Settings) -> Json:
    fault = ["FaultEvent"]
    # Address, description, what Stethos sends and what it receives.
    table: dict[str, tuple[str | None, str, list[str], list[str]]] = {
        "kafkaFaults": (topic_name(settings, FAULTS), "Kafka topic, keyed by asset.", fault, []),
        "mqttFaults": (DEFAULT_TOPIC, "MQTT topic, at QoS 1. The plant file can change it.", fault, []),
        "webhook": (
            None,
            "A POST to the plant file's URL, signed as in Standard Webhooks.",
            ["SignedFaultEvent"],
            [],
        ),
        "stream": ("/v1/stream", "WebSocket. It also carries messages of other types.", fault, []),
        "kafkaSamples": (
            topic_name(settings, SAMPLES),
            "Kafka topic. Key each record by asset.",
            [],
            _INPUTS,
        ),
        "ingest": (
            senders.PATH,
            "WebSocket. Each message is answered.",
            [kind.__name__ for kind in _ANSWERS],
            _INPUTS,
        ),
    }
    channels, operations = {}, {}
    for name, (address, description, sent, received) in table.items():
        messages = {each: {"$ref": f"#/components/messages/{each}"} for each in (*sent, *received)}
        channels[name] = {"address": address, "description": description, "messages": messages}
        for action, carried in (("send", sent), ("receive", received)):
            if carried:
                operations[f"{action}_{name}"] = {
                    "action": action,
                    "channel": {"$ref": f"#/channels/{name}"},
                    "messages": [{"$ref": f"#/channels/{name}/messages/{each}"} for each in carried],
                }
    channels["mqttFaults"]["parameters"] = {"asset": {"description": "The asset's identifier."}}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Stethos",
            "version": version("stethos"),
            "description": "Fault events come at least once and in order. A repeated event has the same id.",
        },
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"messages": _messages(), "schemas": _schemas()},
    }


def _messages() -> dict[str, Json]:
    messages: dict[str, Json] = {
        kind.__name__: {"payload": {"$ref": _SCHEMAS.format(kind.__name__)}}
        for kind in (FaultEvent, *_ANSWERS, *_BODIES)
    }
    messages["FaultEvent"]["contentType"] = CONTENT_TYPE
    headers = {name: {"type": "string"} for name in _WEBHOOK_HEADERS}
    messages["SignedFaultEvent"] = messages["FaultEvent"] | {
        "headers": {"type": "object", "properties": headers, "required": list(headers)}
    }
    messages["BinarySamples"] = {
        "contentType": "application/octet-stream",
        "description": f"A {BinarySamplesHeader.__name__} on one line of JSON, then little-endian numbers.",
        "payload": {"type": "string", "format": "binary"},
    }
    return messages


def _schemas() -> Json:
    _, sent = msgspec.json.schema_components([FaultEvent, *_ANSWERS], ref_template=_SCHEMAS.format("{name}"))
    sent["FaultEvent"]["properties"]["type"]["enum"] = [
        *(TYPE_PREFIX + kind for kind in EventType),
        *OWN_WORDS,
    ]
    _, received = models_json_schema(
        [(body, "validation") for body in (*_BODIES, BinarySamplesHeader)],
        ref_template=_SCHEMAS.format("{model}"),
    )
    return sent | received["$defs"]
