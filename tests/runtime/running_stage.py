"""The Kafka runner inside the test's process, on a real broker, with a stage that only counts."""

import asyncio
import contextlib
import time

from aiokafka.admin import AIOKafkaAdminClient

from stethos_common.assessments import Assessment
from stethos_common.stages import Node, Stage
from stethos_common.topics import ASSESSMENTS
from stethos_runtime.jobs import Job
from stethos_runtime.kafka.clients import Publisher
from stethos_runtime.kafka.runner import KafkaRunner
from stethos_runtime.kafka.topics import topic_name
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_runtime.workers import Sink, Worker
from stethos_store import checkpoints
from tests.builders import assessment

NODE = Node("counter", "counter", "", ASSESSMENTS, gather_s=0.01)


async def until(condition, what, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what}"
        await asyncio.sleep(0.05)


@contextlib.asynccontextmanager
async def running(work):
    task = asyncio.create_task(Job("test", work).supervise())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


class Counting:
    """`handled` has each message's asset and time, and how many of that asset the stage has then counted."""

    def __init__(self, env, database, **settings):
        self.settings = Settings(
            kafka_servers=env["STETHOS_KAFKA_SERVERS"],
            topic_prefix=env["STETHOS_TOPIC_PREFIX"],
            **{"partitions": 1, "kafka_session_timeout_s": 3} | settings,
        )
        self.database, self.platform = database, Platform(self.settings, database)
        self.topic, self.handled = topic_name(self.settings, ASSESSMENTS), []
        self.fails = lambda message: False

    async def __aenter__(self):
        self.publisher = Publisher(self.settings, self.database)
        self.admin = AIOKafkaAdminClient(bootstrap_servers=self.settings.kafka_servers)
        await self.publisher.connect()
        await self.admin.start()
        return self

    async def __aexit__(self, *_):
        await self.publisher.close()
        await self.admin.close()

    def worker(self):
        sink = Sink(lambda _, outputs: self.handled.extend(outputs))
        worker = Worker(NODE, Stage(accepts=Assessment, step=self._step), sink)
        return running(KafkaRunner(worker, self.platform).run)

    def _step(self, message, state):
        if self.fails(message):
            raise ZeroDivisionError("a bug")
        state.put("count", (state.get("count", int) or 0) + 1)
        return [(message.asset, message.time_us, state.get("count", int))]

    async def send(self, times, assets=("pump",)):
        await self.publisher.publish(
            ASSESSMENTS, [assessment(time_us, asset=asset) for time_us in times for asset in assets]
        )

    def saved(self):
        with self.database.read() as connection:
            return {claim.partition: claim.next_offset for claim in checkpoints.offsets(connection)}

    async def until_saved(self, count):
        await until(lambda: sum(self.saved().values()) == count, f"{count} messages to be saved")
