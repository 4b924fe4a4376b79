"""Ingest's way into Kafka."""

from collections.abc import Sequence

from stethos_common import topics, wire
from stethos_common.assessments import Assessment
from stethos_common.dead_letters import DeadLetter
from stethos_common.windows import Telemetry, Window
from stethos_runtime.kafka.backlog import Backlog
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.kafka.parts import PART_BYTES


class KafkaPipeline:
    def __init__(self, publisher: Publisher, backlog: Backlog) -> None:
        self._publisher, self._backlog = publisher, backlog

    async def submit(self, blocks: Sequence[Window], windows: Sequence[Window | Telemetry]) -> None:
        given = (*blocks, *windows)
        self._backlog.admit(sum(each.size_bytes for each in given), {each.asset for each in given})
        for block in blocks:
            window_bytes = block.full_length * len(block.channels) * block.samples.itemsize
            self._backlog.note_size(topics.WINDOWS, min(window_bytes, PART_BYTES))
        for topic, messages in ((topics.BLOCKS, blocks), (topics.WINDOWS, windows)):
            if records := self._publisher.records(messages):
                self._backlog.note_size(topic, min(max(len(value) for _, value in records), PART_BYTES))
                await self._publisher.send(topic, records)

    async def set_aside(self, letter: DeadLetter, faults: Sequence[Assessment]) -> None:
        if faults:
            await self._publisher.send(
                topics.ASSESSMENTS, [(each.asset, wire.encode(each)) for each in faults]
            )
        await self._publisher.send(topics.DEAD_LETTERS, [(letter.key, wire.encode(letter))])
