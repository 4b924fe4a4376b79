"""Runs one stage on Kafka: at least once, with one effect.

The order is: deliver the outputs, then save state and offsets in one transaction, and resume from there.
After any failure the runner starts over from that checkpoint, and since stages are deterministic it
repeats outputs that have the same identifiers. Claiming a partition fences its earlier owner.
"""

import asyncio
import contextlib
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from stethos_common import wire
from stethos_common.clock import now_us
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import BadInput, Unavailable
from stethos_common.topics import DEAD_LETTERS
from stethos_common.windows import Origin, Window
from stethos_runtime import metrics
from stethos_runtime.floods import Flood
from stethos_runtime.kafka.clients import SEND_TIMEOUT_S, Publisher, group_consumer, stop_client
from stethos_runtime.kafka.layouts import SENDERS_SETTLE_S, partition_of
from stethos_runtime.kafka.parts import Assembler
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.platform import Platform
from stethos_runtime.troubles import stage_stopped
from stethos_runtime.workers import TICK_S, Worker
from stethos_store import checkpoints, counters, layouts
from stethos_store.layouts import TopicLayout

log = logging.getLogger(__name__)

# The most work that a crash repeats.
CHECKPOINT_S = 2.0
POLL_MS = 500
PARTITION_FETCH_BYTES = 2 * 2**20
# Time for another worker's success to show in its checkpoint, before a flood is called the stage's fault.
FLOOD_GRACE_S = 2 * CHECKPOINT_S


@dataclass
class _Partition:
    claim: checkpoints.Claim
    next_offset: int
    assembler: Assembler = field(default_factory=Assembler)


class _Stop(NamedTuple):
    since: float
    successes: int


class _Rebalances(ConsumerRebalanceListener):
    """Only takes note: aiokafka swallows errors here, and the fence makes it safe to act later."""

    pending = False

    def on_partitions_revoked(self, revoked: object) -> None:
        self.pending = True

    def on_partitions_assigned(self, assigned: object) -> None:
        self.pending = True


class KafkaRunner:
    def __init__(self, worker: Worker, platform: Platform) -> None:
        settings, database, self._troubles = platform.settings, platform.database, platform.troubles
        self._worker, self._node, self._settings, self._database = worker, worker.node, settings, database
        self._topic = topic_name(settings, worker.node.reads)
        self._publisher = Publisher(settings, database)
        self._layout = TopicLayout("", 0)
        self._spread_due: float | None = None
        """While partitions that were added are not yet in use: when to try that next."""
        self._flood = Flood(worker.node.name, settings.dead_letter_limit)
        self._stopped: _Stop | None = None
        self._successes = f"handled/{worker.node.name}"
        """A counter that each worker advances when it saves a success."""
        self._has_succeeded = False
        self._partitions: dict[TopicPartition, _Partition] = {}
        self._unsaved = False
        self._checkpoint_due = self._tick_due = 0.0
        self._consuming = False
        self._lost = metrics.LOST_MESSAGES.labels(worker.node.name)

    async def check(self) -> None:
        if not self._consuming:
            raise Unavailable(f"the {self._node.name} stage is not connected to Kafka")

    async def run(self) -> None:
        # Each message has a faster checksum of its own than Kafka's CRC.
        consumer = group_consumer(
            self._settings, self._node.name, max_partition_fetch_bytes=PARTITION_FETCH_BYTES, check_crcs=False
        )
        # A thread of the failed attempt may still be at work, so nothing is shared with it.
        self._worker = self._worker.anew()
        self._partitions, self._unsaved = {}, False
        try:
            self._layout = (await self._publisher.layouts())[self._topic]
            rebalances = _Rebalances()
            consumer.subscribe([self._topic], listener=rebalances)
            await consumer.start()
            self._consuming = True
            while True:
                await self._poll(consumer, rebalances)
        finally:
            self._consuming = False
            await asyncio.gather(stop_client(consumer), self._publisher.close())

    async def _poll(self, consumer: AIOKafkaConsumer, rebalances: _Rebalances) -> None:
        started = time.monotonic()
        # The second is the clock that aiokafka dates its fetches by.
        polled_us, polled_ms = now_us(), int(1000 * time.time())
        records = await consumer.getmany(timeout_ms=POLL_MS, max_records=self._node.max_batch)
        # After the fetch, so that no message is handled by the offsets of a topic that is gone.
        if await self._follow_topic(consumer) or rebalances.pending:
            rebalances.pending = False
            await self._take_over(consumer)
            return

        self._worker.is_quiet = self._flood.is_on
        outputs = await asyncio.to_thread(self._process, records) if records else []
        lags = {
            partition: None
            if (end := consumer.highwater(partition)) is None
            else max(end - held.next_offset, 0)
            for partition, held in self._partitions.items()
            if partition in consumer.assignment()
        }
        metrics.LAG.labels(self._node.name).set(sum(lag or 0 for lag in lags.values()))
        if started >= self._tick_due:
            self._tick_due = started + TICK_S
            for partition in lags.keys() - records.keys():
                if lags[partition]:
                    # If Kafka has deleted all that was unread, no record comes to show it.
                    position = await asyncio.wait_for(consumer.position(partition), SEND_TIMEOUT_S)
                    self._skip_to(self._partitions[partition], position)
            # Lag is not silence: a partition's time passes only up to when it was last seen at its end.
            idle: defaultdict[int, set[int]] = defaultdict(set)
            for partition, lag in lags.items():
                if lag == 0 and partition in consumer.assignment():
                    age_ms = max(polled_ms - (consumer.last_poll_timestamp(partition) or 0), 0)
                    idle[polled_us - 1000 * age_ms].add(partition.partition)
            for seen_us, numbers in idle.items():
                outputs += self._tick(seen_us, numbers)

        self._unsaved |= bool(records or outputs)
        try:
            rebalances.pending |= await self._deliver(consumer, outputs)
        except checkpoints.Fenced:
            rebalances.pending = True
            self._unsaved = False
        if not any(lags.values()):
            await asyncio.sleep(started + self._node.gather_s - time.monotonic())

    def _tick(self, time_us: int, idle: set[int]) -> list[Any]:
        for partition, held in self._partitions.items():
            self._unsaved |= partition.partition in idle and held.assembler.abandon(time_us // 1000)
        # Assets are about to move to other workers, or messages were read but not handled.
        if self._spread_due is not None or self._stopped:
            return []
        return self._worker.tick(time_us, lambda asset: partition_of(asset, self._layout.partitions) in idle)

    async def _follow_topic(self, consumer: AIOKafkaConsumer) -> bool:
        """Says whether the topic's partitions, or those in use, have changed."""
        layout = (await self._publisher.layouts())[self._topic]
        if layout.id != self._layout.id:
            raise Unavailable(f"{self._topic} was made anew")
        if layout != self._layout:
            self._layout = layout
            return True
        if self._spread_due is None or time.monotonic() < self._spread_due:
            return False
        self._spread_due = time.monotonic() + TICK_S
        partitions = [TopicPartition(self._topic, number) for number in range(layout.partitions)]
        found = await asyncio.wait_for(consumer.end_offsets(partitions), SEND_TIMEOUT_S)
        ends = {partition.partition: end for partition, end in found.items()}
        return await self._database.run_write(layouts.spread, self._topic, ends)

    def _skip_to(self, held: _Partition, offset: int) -> None:
        if (lost := offset - held.next_offset) > 0:
            # What was deleted before the stage's first claim was never its to read.
            if held.next_offset or held.claim.epoch > 1:
                log.error("Kafka deleted %d messages of %s before they were read", lost, self._topic)
                self._lost.inc(lost)
            held.next_offset, self._unsaved = offset, True

    def _process(self, records: Mapping[TopicPartition, Sequence[Any]]) -> list[Any]:
        # A key names its asset, so no window need be decoded ahead of its turn. A stranger's may be anything.
        keys = {(each.key or b"").decode(errors="replace") for batch in records.values() for each in batch}
        self._worker.expect(self._database, set(filter(str.isprintable, keys)))
        return self._worker.load_and_run(self._database, self._decoded(records))

    def _decoded(self, records: Mapping[TopicPartition, Sequence[Any]]) -> Iterator[Any]:
        for partition, batch in records.items():
            held = self._partitions[partition]
            self._skip_to(held, batch[0].offset)
            held.next_offset = batch[-1].offset + 1
            for whole in filter(None, map(held.assembler.add, batch)):
                if whole.is_damaged:
                    # With no topic, so that it cannot be replayed under a new checksum.
                    cause = BadInput(f"damaged in {self._topic}: the message does not match its checksum")
                    self._worker.set_aside_unread(whole.key, whole.value, cause, None)
                    continue
                try:
                    message = wire.decode(whole.value, self._worker.stage.accepts)
                except BadInput as error:
                    self._worker.set_aside_unread(whole.key, whole.value, error, self._node.reads)
                    continue
                if isinstance(message, Window):
                    message = replace(message, origin=Origin(partition.partition, whole.offset))
                yield message

    async def _deliver(self, consumer: AIOKafkaConsumer, outputs: Sequence[Any]) -> bool:
        """Says whether reading must go back to the checkpoint."""
        is_once = bool(self._worker.sink and self._worker.sink.once)
        if outputs and self._node.publishes:
            await self._publisher.publish(self._node.publishes, outputs)
        elif outputs and not is_once:
            await asyncio.to_thread(self._write, outputs)
        taken, letters = self._worker.take_count(), self._worker.take_dead_letters()
        self._flood.note(taken, letters)
        if self._flood.is_on or self._stopped:
            return await self._may_resume()
        self._has_succeeded |= taken > len(letters)
        await self._send_dead_letters(letters)

        with_checkpoint = outputs if is_once else ()
        is_due = time.monotonic() >= self._checkpoint_due or self._worker.is_overfull
        if with_checkpoint or (self._unsaved and is_due):
            await asyncio.to_thread(self._checkpoint, with_checkpoint)
            await self._send_dead_letters(self._worker.take_dead_letters())
            # Kafka's own offsets are for lag-based scaling, dashboards and deleting what was read.
            offsets = {partition: held.claim.next_offset for partition, held in self._partitions.items()}
            with contextlib.suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(consumer.commit(offsets), CHECKPOINT_S)
        return False

    async def _may_resume(self) -> bool:
        """In a flood nothing is saved or set aside, until this worker or another handles some message."""
        successes = await self._database.run_read(counters.current, self._successes)
        self._stopped = self._stopped or _Stop(time.monotonic(), successes)
        if successes != self._stopped.successes:
            self._flood.pardon()
        if not self._flood.is_on:
            self._stopped = None
            self._troubles.end(stage_stopped(self._node.name))
            return True
        if time.monotonic() - self._stopped.since > FLOOD_GRACE_S:
            self._troubles.begin(stage_stopped(self._node.name), str(self._flood))
        return False

    async def _send_dead_letters(self, letters: Sequence[DeadLetter]) -> None:
        if letters:
            await self._publisher.send(
                DEAD_LETTERS, [(letter.key, wire.encode(letter)) for letter in letters]
            )

    def _write(self, outputs: Sequence[Any]) -> None:
        with self._database.write() as connection:
            self._worker.write(connection, outputs)

    def _checkpoint(self, outputs: Sequence[Any]) -> None:
        with self._database.write() as connection:
            for held in self._partitions.values():
                held.claim = held.claim._replace(next_offset=held.assembler.resume_offset(held.next_offset))
            checkpoints.save_offset(connection, *(held.claim for held in self._partitions.values()))
            self._worker.write(connection, outputs)
            self._worker.save(connection)
            if self._has_succeeded:
                counters.advance(connection, self._successes)
        self._unsaved = self._has_succeeded = False
        self._checkpoint_due = time.monotonic() + CHECKPOINT_S

    async def _take_over(self, consumer: AIOKafkaConsumer) -> None:
        """Drops what was not saved, and resumes every assigned partition from its checkpoint."""
        self._worker.forget()
        self._unsaved = False
        assigned = sorted(consumer.assignment())

        in_use = await self._database.run_write(layouts.follow, self._topic, self._layout)
        if in_use >= self._layout.partitions:
            self._spread_due = None
        elif self._spread_due is None:
            self._spread_due = time.monotonic() + SENDERS_SETTLE_S

        def claim_all() -> list[checkpoints.Claim]:
            name = self._node.name
            with self._database.write() as connection:
                claims = [checkpoints.claim(connection, name, *partition) for partition in assigned]
                mine = {partition.partition for partition in assigned}
                self._worker.resume(connection, lambda asset: partition_of(asset, in_use) in mine)
                return claims

        claims = await asyncio.to_thread(claim_all)
        self._partitions = {
            partition: _Partition(claim, claim.next_offset)
            for partition, claim in zip(assigned, claims, strict=True)
        }
        for partition in consumer.assignment() & self._partitions.keys():
            consumer.seek(partition, self._partitions[partition].next_offset)
