"""Sparkplug B edge nodes and their devices, on an MQTT broker."""

import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from stethos_common.clock import now_us
from stethos_common.errors import BadInput
from stethos_ingest.sources.intake import Intake, Received, refused
from stethos_ingest.sources.mqtt import BrokerSource
from stethos_ingest.sources.sparkplug_payloads import (
    Member,
    birth_number,
    members,
    metric_value,
    parse_payload,
    rebirth_request,
)
from stethos_ingest.sources.tags import Tag, TagDecoder, TagFeed, WaitingArray
from stethos_ingest.sources.waiting_arrays import WaitingArrays
from stethos_runtime import mqtt

NAMESPACE = "spBv1.0"
REBIRTH_EVERY_S = 5
SEQUENCE_NUMBERS = 256
# The year 5138. A later time was written in another unit.
LAST_TIME_MS = 10**14

Level = Annotated[str, StringConstraints(pattern=r"^[^/+#\x00]+$", max_length=200)]


class MetricFeed(TagFeed):
    group: Level
    node: Level
    device: Level | None = None

    def origin(self, field: str) -> str:
        return f"{self.group}/{self.node}/{self.device or ''}/{super().origin(field)}"


class _Device:
    """A device, or the edge node's own metrics."""

    def __init__(self, feeds: Sequence[MetricFeed]) -> None:
        self._feeds = feeds
        self.decoder, self._history = TagDecoder(feeds), TagDecoder(feeds)
        self._live: dict[str, Tag] = {}
        """The last of each metric that gives the operating point."""
        self._wanted = set(self.decoder.places)
        self._names: dict[int, str] = {}
        self._datatypes: dict[str, int] = {}
        self.is_born = False

    def birth(self, topic: str, raw: bytes, payload: Any) -> Iterator[Received]:
        self._names = {metric.alias: metric.name for metric in payload.metrics if metric.HasField("alias")}
        self._datatypes = {each.name: each.metric.datatype for each in self._members(payload)}
        self.is_born = True
        yield from self._forget_history()
        if missing := self._wanted - self._datatypes.keys():
            yield refused(topic, raw, BadInput(f"the birth lists no metric {min(missing)!r}"))
        # A birth repeats each metric's last value. For a waveform that is old data.
        waveforms = {name for name in self._wanted if self.decoder.is_waveform(name)}
        yield from self._receive(raw, payload, self._wanted - waveforms)

    def data(self, raw: bytes, payload: Any) -> Iterator[Received]:
        return self._receive(raw, payload, self._wanted)

    def understands(self, payload: Any) -> bool:
        return all(
            (metric.name and (metric.datatype or self.is_born))
            or (metric.HasField("alias") and metric.alias in self._names)
            for metric in payload.metrics
        )

    def death(self) -> Iterator[Received]:
        """Its last values are stale from now on."""
        self._names, self._datatypes, self._live, self.is_born = {}, {}, {}, False
        yield from self._forget_history()
        yield from self.decoder.receive([Tag(name, None, None) for name in self.decoder.places])

    def waiting(self) -> list[WaitingArray]:
        return self.decoder.waiting() + self._history.waiting()

    def _forget_history(self) -> Iterator[Received]:
        """The values of one outage must not fill the rows of the next."""
        yield from self._history.release()
        self._history = TagDecoder(self._feeds)

    def _members(self, payload: Any) -> Iterator[Member]:
        for metric in payload.metrics:
            yield from members(metric.name or self._names.get(metric.alias, ""), metric, payload.timestamp)

    def _receive(self, raw: bytes, payload: Any, wanted: set[str]) -> Iterator[Received]:
        live, historical = list[Tag](), list[Tag]()
        for name, metric, time_ms, is_historical in self._members(payload):
            if name not in wanted:
                continue
            if time_ms > LAST_TIME_MS or (is_historical and not time_ms):
                yield refused(name, raw, BadInput(f"its timestamp, {time_ms}, is no Unix time in ms"))
                continue
            try:
                value = metric_value(metric, metric.datatype or self._datatypes.get(name, 0))
            except BadInput as error:
                value = None
                yield refused(name, raw, error)
            (historical if is_historical else live).append(Tag(name, time_ms * 1000 or None, value))
        self._live |= {tag.place: tag for tag in live if self.decoder.is_context(tag.place)}
        yield from self.decoder.receive(live, raw)
        if historical:
            yield from self._receive_history(raw, historical)

    def _receive_history(self, raw: bytes, tags: list[Tag]) -> Iterator[Received]:
        """What a node stored while it was away is judged at its own time, and replaces no live value."""
        contexts = {tag.place for tag in tags if self.decoder.is_context(tag.place)}
        live_us = {place: tag.time_us or 0 for place, tag in self._live.items()}
        past = [
            tag for tag in tags if tag.place not in contexts or (tag.time_us or 0) < live_us.get(tag.place, 0)
        ]
        self._history.borrow_rates(self.decoder)
        yield from self._history.receive(past, raw)
        # A live value that repeated the one before it left no mark at which an older one would end.
        for place in contexts & self._live.keys():
            yield from self.decoder.changes(self._live[place], raw)


class EdgeNode:
    def __init__(self, feeds: Sequence[MetricFeed]) -> None:
        self.devices = {
            device: _Device([feed for feed in feeds if feed.device == device])
            for device in {feed.device for feed in feeds}
        }
        self._sequence: int | None = None
        self._birth_number: int | None = None
        self._asked = float("-inf")
        self._needs_rebirth = True

    def take_rebirth_request(self) -> bool:
        if not self._needs_rebirth or time.monotonic() - self._asked < REBIRTH_EVERY_S:
            return False
        self._needs_rebirth, self._asked = False, time.monotonic()
        return True

    def receive(self, topic: str, raw: bytes) -> Iterator[Received]:
        _, _, kind, _, *rest = topic.split("/")
        device = self.devices.get("/".join(rest) or None)
        if kind not in ("NBIRTH", "DBIRTH", "NDATA", "DDATA", "NDEATH", "DDEATH"):
            return
        try:
            payload = parse_payload(raw)
        except BadInput as error:
            yield refused(topic, raw, error)
            return
        if kind == "NDEATH":
            yield from self._death(birth_number(payload))
            return
        self._follow_sequence(kind, payload)
        if device is None:
            return
        if kind == "DDEATH":
            yield from device.death()
        elif kind.endswith("BIRTH"):
            yield from device.birth(topic, raw, payload)
        elif device.understands(payload):
            yield from device.data(raw, payload)
        else:
            self._needs_rebirth = True
            yield refused(topic, raw, BadInput("its metrics were in no birth message that Stethos has seen"))

    def _death(self, number: int | None) -> Iterator[Received]:
        """A broker can send the will of an old connection after the node is back on a new one."""
        if number is None or self._birth_number in (None, number):
            self._sequence = None
            for device in self.devices.values():
                yield from device.death()

    def _follow_sequence(self, kind: str, payload: Any) -> None:
        """A missed message may have held a change that will not be sent again."""
        if kind == "NBIRTH":
            self._needs_rebirth, self._birth_number = False, birth_number(payload)
        elif self._sequence is not None and payload.seq != (self._sequence + 1) % SEQUENCE_NUMBERS:
            self._needs_rebirth = True
        self._sequence = payload.seq if payload.HasField("seq") else None


class SparkplugSource(BrokerSource):
    devices: Annotated[list[MetricFeed], Field(min_length=1)]
    ask_for_rebirth: bool = True

    def all_feeds(self) -> Sequence[MetricFeed]:
        return self.devices

    async def run(self, intake: Intake) -> None:
        # Aliases are not kept from the last connection, since a birth may have changed them meanwhile.
        nodes = {
            key: EdgeNode([feed for feed in self.devices if (feed.group, feed.node) == key])
            for key in {(feed.group, feed.node) for feed in self.devices}
        }

        def received(messages: list[mqtt.Message]) -> Iterator[Received]:
            for message in messages:
                levels = message.topic.split("/")
                is_old_data = message.retain and "BIRTH/" not in message.topic
                if len(levels) > 3 and (node := nodes.get((levels[1], levels[3]))) and not is_old_data:
                    yield from node.receive(message.topic, bytes(message.payload))

        devices, waiting = (
            [each for node in nodes.values() for each in node.devices.values()],
            WaitingArrays(intake),
        )
        await waiting.restore([device.decoder for device in devices])
        # The session is clean, as Sparkplug 3.0 asks of a host: a kept one would bring old deaths.
        async with mqtt.connect(self, await self.session_id(intake)) as connection:
            await connection.subscribe(f"{NAMESPACE}/{group}/+/{node}/#" for group, node in nodes)
            await intake.connected()
            while True:
                for (group, name), node in nodes.items():
                    if self.ask_for_rebirth and node.take_rebirth_request():
                        request = rebirth_request(now_us() // 1000)
                        connection.publish_unconfirmed(f"{NAMESPACE}/{group}/NCMD/{name}", request)
                messages = await connection.receive()
                await intake.take(received(messages))
                await waiting.save(array for device in devices for array in device.waiting())
                connection.acknowledge(messages)
