"""The part of Sparkplug B's protocol buffer that a reader of values needs."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from stethos_common.errors import BadInput

# Numbers and types as in the Sparkplug 3.0 specification. A list marks a repeated field.
_MESSAGES: dict[str, dict[int, tuple[str, str | list[str]]]] = {
    "Payload": {1: ("timestamp", "uint64"), 2: ("metrics", ["Metric"]), 3: ("seq", "uint64")},
    "Metric": {
        1: ("name", "string"),
        2: ("alias", "uint64"),
        3: ("timestamp", "uint64"),
        4: ("datatype", "uint32"),
        5: ("is_historical", "bool"),
        7: ("is_null", "bool"),
        9: ("properties", "Properties"),
        10: ("int_value", "uint64"),
        11: ("long_value", "uint64"),
        12: ("float_value", "float"),
        13: ("double_value", "double"),
        14: ("boolean_value", "bool"),
        15: ("string_value", "string"),
        16: ("bytes_value", "bytes"),
        18: ("template_value", "Template"),
    },
    "Template": {2: ("metrics", ["Metric"])},
    "Properties": {1: ("keys", ["string"]), 2: ("values", ["Property"])},
    "Property": {3: ("int_value", "uint32")},
}
_SCALAR_FIELDS = ("float_value", "double_value", "boolean_value", "string_value")
_SIGNED_BITS = {1: 8, 2: 16, 3: 32, 4: 64}
_ARRAYS = dict(enumerate(("i1", "<i2", "<i4", "<i8", "u1", "<u2", "<u4", "<u8", "<f4", "<f8"), start=22))
BOOLEAN = 11
GOOD_QUALITY = 192


def _payload_class() -> Any:
    fields = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="sparkplug.proto", syntax="proto2")
    for message_name, members in _MESSAGES.items():
        message = schema.message_type.add(name=message_name)
        for number, (name, kind) in members.items():
            label = fields.LABEL_REPEATED if isinstance(kind, list) else fields.LABEL_OPTIONAL
            kind = kind[0] if isinstance(kind, list) else kind
            typed = {"type_name": f".{kind}"} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            message.field.add(name=name, number=number, label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Payload"))


_Payload = _payload_class()


def parse_payload(payload: bytes) -> Any:
    try:
        return _Payload.FromString(payload)
    except DecodeError:
        raise BadInput("the message is not a Sparkplug B payload") from None


def rebirth_request(time_ms: int) -> bytes:
    metric = {
        "name": "Node Control/Rebirth",
        "timestamp": time_ms,
        "datatype": BOOLEAN,
        "boolean_value": True,
    }
    return _Payload(timestamp=time_ms, metrics=[metric]).SerializeToString()


def birth_number(payload: Any) -> int | None:
    """`bdSeq`, which ties a node's death to its birth."""
    return next((each.long_value or each.int_value for each in payload.metrics if each.name == "bdSeq"), None)


class Member(NamedTuple):
    name: str
    metric: Any
    time_ms: int
    is_historical: bool


def members(name: str, metric: Any, time_ms: int, is_historical: bool = False) -> Iterator[Member]:
    """The metric, or for a template, its members as `name/member`."""
    time_ms, is_historical = metric.timestamp or time_ms, metric.is_historical or is_historical
    if not metric.HasField("template_value"):
        yield Member(name, metric, time_ms, is_historical)
    nested: Iterable[Any] = metric.template_value.metrics
    for member in nested:
        yield from members(f"{name}/{member.name}", member, time_ms, is_historical)


def metric_value(metric: Any, datatype: int) -> Any:
    if metric.is_null:
        return None
    for key, value in zip(metric.properties.keys, metric.properties.values, strict=False):
        if key == "Quality" and value.int_value != GOOD_QUALITY:
            raise BadInput(f"its quality is {value.int_value}, and good is {GOOD_QUALITY}")
    for field in _SCALAR_FIELDS:
        if metric.HasField(field):
            return getattr(metric, field)
    if metric.HasField("int_value") or metric.HasField("long_value"):
        whole = metric.int_value or metric.long_value
        # Signed numbers travel in unsigned fields.
        bits = _SIGNED_BITS.get(datatype)
        return (whole + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1) if bits else whole
    if datatype not in _ARRAYS:
        raise BadInput(f"its data type is {datatype}, which is not a number, a text or an array of numbers")
    packed = metric.bytes_value
    if len(packed) % np.dtype(_ARRAYS[datatype]).itemsize:
        raise BadInput(f"{len(packed)} bytes do not make an array of data type {datatype}")
    return np.frombuffer(packed, _ARRAYS[datatype]) if packed else None
