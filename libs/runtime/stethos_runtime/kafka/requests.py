"""Two requests of Kafka's protocol that aiokafka lacks: metadata with topic ids, and changing one setting."""

from collections.abc import Collection, Mapping
from typing import Any

from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v4
from aiokafka.protocol.types import (
    Array,
    Boolean,
    CompactArray,
    CompactString,
    Int8,
    Int16,
    Int32,
    Int64,
    Schema,
    String,
)

_TEXT, _COMPACT_TEXT = String("utf-8"), CompactString("utf-8")
_SET = 0


def _flexible(*fields: tuple[str, Any]) -> Schema:
    return Schema(*fields, tagged_fields=())


class _MetadataReplyV10(Response):
    API_KEY, API_VERSION = 3, 10
    _BROKER = _flexible(("node_id", Int32), ("host", _COMPACT_TEXT), ("port", Int32), ("rack", _COMPACT_TEXT))
    _PARTITION = _flexible(
        ("error_code", Int16),
        ("partition", Int32),
        ("leader", Int32),
        ("leader_epoch", Int32),
        ("replicas", CompactArray(Int32)),
        ("isr", CompactArray(Int32)),
        ("offline_replicas", CompactArray(Int32)),
    )
    _TOPIC = _flexible(
        ("error_code", Int16),
        ("topic", _COMPACT_TEXT),
        ("id_high", Int64),
        ("id_low", Int64),
        ("is_internal", Boolean),
        ("partitions", CompactArray(_PARTITION)),
        ("authorized_operations", Int32),
    )
    SCHEMA = _flexible(
        ("throttle_time_ms", Int32),
        ("brokers", CompactArray(_BROKER)),
        ("cluster_id", _COMPACT_TEXT),
        ("controller_id", Int32),
        ("topics", CompactArray(_TOPIC)),
        ("authorized_operations", Int32),
    )


class _MetadataV10(RequestStruct):
    API_KEY, API_VERSION, RESPONSE_TYPE = 3, 10, _MetadataReplyV10
    SCHEMA = _flexible(
        ("topics", CompactArray(_flexible(("id_high", Int64), ("id_low", Int64), ("topic", _COMPACT_TEXT)))),
        ("allow_auto_topic_creation", Boolean),
        ("include_cluster_operations", Boolean),
        ("include_topic_operations", Boolean),
    )


class DescribeTopics(Request[MetadataRequest_v4 | _MetadataV10]):
    """Never creates a topic. A broker before Kafka 2.8 answers without ids."""

    API_KEY = 3

    def __init__(self, names: Collection[str]) -> None:
        self._names = list(names)

    def build(self, request_struct_class: Any) -> Any:
        if request_struct_class is MetadataRequest_v4:
            return MetadataRequest_v4(self._names, False)
        return _MetadataV10([(0, 0, name) for name in self._names], False, False, False)


class _IncrementalAlterReplyV0(Response):
    API_KEY, API_VERSION = 44, 0
    _OUTCOME = Schema(("error_code", Int16), ("error_message", _TEXT), ("kind", Int8), ("name", _TEXT))
    SCHEMA = Schema(("throttle_time_ms", Int32), ("resources", Array(_OUTCOME)))


class _IncrementalAlterV0(RequestStruct):
    API_KEY, API_VERSION, RESPONSE_TYPE = 44, 0, _IncrementalAlterReplyV0
    _CHANGE = Schema(("name", _TEXT), ("operation", Int8), ("value", _TEXT))
    SCHEMA = Schema(
        ("resources", Array(Schema(("kind", Int8), ("name", _TEXT), ("configs", Array(_CHANGE))))),
        ("validate_only", Boolean),
    )


class SetTopicConfig(Request[_IncrementalAlterV0]):
    """Leaves the topic's other settings alone, which aiokafka's `alter_configs` would reset."""

    API_KEY = 44

    def __init__(self, topic: str, config: Mapping[str, str]) -> None:
        self._topic, self._config = topic, config

    def build(self, request_struct_class: Any) -> Any:
        changes = [(name, _SET, value) for name, value in self._config.items()]
        return _IncrementalAlterV0([(ConfigResourceType.TOPIC, self._topic, changes)], False)
