"""Back-pressure. Kafka is never full, it deletes, so ingest must refuse before unread messages would go."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence

from aiokafka import AIOKafkaConsumer, TopicPartition

from stethos_common.errors import Overloaded, Unavailable
from stethos_runtime import metrics
from stethos_runtime.kafka.clients import Publisher, client_options, stop_client
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.settings import Settings
from stethos_runtime.troubles import shared_troubles, stage_stopped
from stethos_store import checkpoints
from stethos_store.database import Database
from stethos_store.layouts import TopicLayout

MEASURE_EVERY_S = 1.0
# The rest is margin for other replicas' sending since the last measurement, and for evidence not yet fetched.
USABLE_SHARE = 0.5
# Above the size of any features or assessment of a three-axis sensor with no model.
DERIVED_MESSAGE_BYTES = 16_000
# While a stage is stopped, each asset may send this often, until half of the margin is used.
TRIAL_EVERY_S = 600
TRIAL_RATIO = 1.5


class Backlog:
    def __init__(self, readers: Sequence[tuple[str, str]], settings: Settings, database: Database) -> None:
        """`readers` are pairs of a stage and the topic that it reads."""
        self._readers, self._settings, self._database = readers, settings, database
        self._record_bytes: dict[str, float] = {}
        self._saved: dict[tuple[str, TopicPartition], int] = {}
        self._marks: dict[tuple[str, TopicPartition], tuple[int, float]] = {}
        self._usable_bytes = USABLE_SHARE * settings.partition_bytes
        self._unmeasured_bytes = 0
        self._worst = (0.0, "features")
        self._fullest = 0.0
        self._measured = float("-inf")
        self._layouts: Mapping[str, TopicLayout] = {}
        self._is_stage_stopped = False
        self._trial_due: dict[str, float] = {}

    def note_size(self, topic: str, record_bytes: int) -> None:
        """Kafka counts records but deletes by bytes. The estimate rises at once and falls slowly."""
        usual = self._record_bytes.get(topic, 0.0)
        self._record_bytes[topic] = max(record_bytes, usual + (record_bytes - usual) / 1000)

    def is_at_its_limit(self) -> bool:
        return self._worst[0] >= 1

    def admit(self, size_bytes: int, assets: Collection[str]) -> None:
        ratio, stage = self._worst
        # What was sent since the last measurement may all lie unread on one partition.
        unmeasured = self._unmeasured_bytes / self._usable_bytes
        if ratio + unmeasured >= 1 and not self._is_trial(assets, self._fullest + unmeasured):
            raise Overloaded(f"the {stage} stage is too far behind: send this again later")
        self._unmeasured_bytes += size_bytes

    def _is_trial(self, assets: Collection[str], fullest: float) -> bool:
        """A stopped stage resumes at the first message that it can handle, so each asset gets its chance."""
        now = time.monotonic()
        if not self._is_stage_stopped or fullest >= TRIAL_RATIO:
            return False
        is_due = any(self._trial_due.get(asset, now) <= now for asset in assets)
        if is_due:
            self._trial_due.update(dict.fromkeys(assets, now + TRIAL_EVERY_S))
        return is_due

    async def check(self) -> None:
        if time.monotonic() - self._measured > 10 * MEASURE_EVERY_S:
            raise Unavailable("ingest is not connected to Kafka")

    async def watch(self, publisher: Publisher) -> None:
        await publisher.connect()
        consumer = AIOKafkaConsumer(
            **client_options(self._settings), metadata_max_age_ms=round(2000 * MEASURE_EVERY_S)
        )
        try:
            await consumer.start()
            while True:
                async with asyncio.timeout(10 * MEASURE_EVERY_S):
                    await self._measure(consumer, await publisher.layouts())
                await asyncio.sleep(MEASURE_EVERY_S)
        finally:
            await stop_client(consumer)

    def read_offsets(self) -> None:
        """A job of its own: while the database is away the stages stand still, and the backlog must grow."""
        with self._database.read() as connection:
            self._saved = {
                (claim.stage, TopicPartition(claim.topic, claim.partition)): claim.next_offset
                for claim in checkpoints.offsets(connection)
            }
            troubles = shared_troubles(connection)
        self._is_stage_stopped = any(stage_stopped(stage) in troubles for stage, _ in self._readers)

    async def _measure(self, consumer: AIOKafkaConsumer, layouts: Mapping[str, TopicLayout]) -> None:
        if layouts != self._layouts:
            self._layouts, self._marks = layouts, {}
        watched = [
            (stage, topic, TopicPartition(name, number))
            for stage, topic in self._readers
            for name in [topic_name(self._settings, topic)]
            for number in range(layouts[name].partitions)
        ]
        partitions, measured_bytes = list({partition for _, _, partition in watched}), self._unmeasured_bytes
        starts = await consumer.beginning_offsets(partitions)
        ends = await consumer.end_offsets(partitions)
        by_age, by_size = [], []
        for stage, topic, partition in watched:
            saved, end = self._saved.get((stage, partition), 0), ends[partition]
            unread = end - max(saved, starts[partition])
            record_bytes = self._record_bytes.get(topic, DERIVED_MESSAGE_BYTES)
            by_size.append((unread * record_bytes / self._usable_bytes, stage))
            by_age.append((self._age_s((stage, partition), saved, end) / self._settings.max_lag_s, stage))
        self._worst, self._fullest = max(*by_age, *by_size), max(by_size)[0]
        self._measured = time.monotonic()
        self._unmeasured_bytes -= measured_bytes
        metrics.BACKLOG.set(self._worst[0])

    def _age_s(self, reader: tuple[str, TopicPartition], saved: int, end: int) -> float:
        """A mark is an end offset and when it was seen. Until the stage passes it, the backlog is that old.

        That holds even if Kafka has deleted the backlog: the stage is no less down.
        """
        now = time.monotonic()
        if reader not in self._marks or saved >= min(self._marks[reader][0], end):
            self._marks[reader] = (end, now)
        return now - self._marks[reader][1]
