"""What Kafka and its owners do to the topics over a year. tests/survival has the brokers that fail."""

import asyncio
import os
import time
from unittest import mock

import numpy as np
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewPartitions, RecordsToDelete
from aiokafka.conn import AIOKafkaConnection
from aiokafka.protocol.metadata import MetadataRequest, MetadataRequest_v4
from msgspec.structs import replace
from prometheus_client import REGISTRY

from stethos.operations.dead_letters import TopicLetters
from stethos.operations.kafka_checks import check_kafka
from stethos_common.assessments import Assessment
from stethos_common.clock import SECOND_US, now_us
from stethos_common.errors import Overloaded, Unavailable
from stethos_common.stages import Stage
from stethos_common.topics import ASSESSMENTS, SAMPLES
from stethos_ingest.sources import kafka as source
from stethos_runtime.kafka import backlog, clients, readers, runner
from stethos_runtime.kafka.clients import client_options, group_consumer
from stethos_runtime.kafka.layouts import partition_of
from stethos_runtime.kafka.requests import SetTopicConfig
from stethos_runtime.kafka.topics import ensure_topics, group_name, topic_configs, topic_name
from stethos_runtime.kafka.upkeep import TopicUpkeep
from stethos_runtime.settings import Settings
from stethos_runtime.workers import Worker
from stethos_signals.simulator import Machine, vibration_window
from stethos_store.database import Database
from tests.runtime.running_stage import NODE, Counting, running, until
from tests.servers import new_topic_prefix

IS_LONG_RUN = bool(os.environ.get("STETHOS_TEST_FAULTS"))
ASSETS = [f"pump-{number}" for number in range(12)]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for module, name, seconds in [
        (runner, "CHECKPOINT_S", 0.2),
        (runner, "FLOOD_GRACE_S", 0.2),
        (runner, "SENDERS_SETTLE_S", 0.5),
        (runner, "TICK_S", 0.1),
        (runner, "POLL_MS", 50),
        (source, "POLL_MS", 50),
        (clients, "FRESH_S", 0.1),
        (readers, "ASK_EVERY_S", 0.05),
        (backlog, "MEASURE_EVERY_S", 0.2),
    ]:
        monkeypatch.setattr(module, name, seconds)


@pytest.fixture
def counting(stack, tmp_path):
    """`async with counting(**settings) as stage`."""
    database = Database.in_folder(tmp_path, durable=False)
    database.migrate()
    with new_topic_prefix(stack) as prefix:
        env = stack.env("kafka") | {"STETHOS_TOPIC_PREFIX": prefix}
        url = str(database.engine.url)
        yield lambda on=None, **more: Counting(env | (on or {}), database, database_url=url, **more)
    database.close()


async def configure(stage, topic, config):
    client = (await stage.publisher.connect()).client
    await client.send(client.get_random_node(), SetTopicConfig(topic, config))
    await until_configured(stage, topic, config)


async def until_configured(stage, topic, config):
    async with asyncio.timeout(30):
        while not config.items() <= (await topic_configs(stage.admin, [topic]))[topic].items():
            await asyncio.sleep(0.05)


async def complaints(stage):
    return " ".join(check.found for check in await check_kafka(stage.settings) if check.status != "ok")


async def letters_of(stage):
    return [letter.key async for _, letter in TopicLetters(stage.settings).waiting()]


async def insist(send):
    async with asyncio.timeout(60):
        while True:
            try:
                return await send()
            except Unavailable:
                await asyncio.sleep(0.1)


def admits(watch, asset="pump"):
    try:
        watch.admit(0, [asset])
    except Overloaded:
        return False
    return True


def test_counts_travel_only_once_no_reader_of_an_earlier_release_is_left(counting):
    window = replace(vibration_window(Machine()), samples=np.ones((3, 100), np.float32), scale=0.5)

    async def scenario():
        async with counting() as stage:
            settings = stage.settings

            def version():
                return stage.publisher.records([window])[0][1][3]

            assert version() == 1
            old = AIOKafkaConsumer(
                **client_options(settings),
                group_id=group_name(settings, "recorder"),
                heartbeat_interval_ms=100,
            )
            new = [group_consumer(settings, group) for group in readers.WINDOW_READERS]
            for consumer in (old, *new):
                consumer.subscribe([stage.topic])
            async with old:
                await asyncio.gather(*(consumer.start() for consumer in new))
                await asyncio.sleep(0.5)
                assert version() == 1
            await until(lambda: version() == 2, "counts to travel")
            await asyncio.gather(*(consumer.stop() for consumer in new))

    asyncio.run(scenario())


def test_age_deletes_only_what_was_read_even_on_the_topics_of_an_earlier_release(counting):
    async def scenario():
        async with counting() as stage:
            await until_configured(stage, stage.topic, {"retention.ms": "-1"})
            await configure(stage, stage.topic, {"retention.bytes": "-1"})
            assert "can fill Kafka's disk" in await complaints(stage)
            await configure(stage, stage.topic, {"retention.ms": "86400000"})
            assert "retention.ms=86400000, so acknowledged messages can be lost" in await complaints(stage)
            upkeep = TopicUpkeep({NODE.name: ASSESSMENTS}, stage.settings, stage.publisher)
            await upkeep.mend(stage.admin)
            await until_configured(stage, stage.topic, {"retention.ms": "-1", "retention.bytes": str(2**31)})

            async with stage.worker():
                await stage.send(range(5))
                await stage.until_saved(5)
                async with asyncio.timeout(30):
                    group, partition = (
                        f"{stage.settings.topic_prefix}.counter",
                        TopicPartition(stage.topic, 0),
                    )
                    while partition not in await stage.admin.list_consumer_group_offsets(group):
                        await asyncio.sleep(0.05)
            await stage.send(range(5, 9))
            async with AIOKafkaConsumer(**client_options(stage.settings)) as consumer:
                for hours_on, first_kept in [(-1, 0), (1, 5)]:
                    await upkeep.trim(stage.admin, round(1000 * (time.time() + 3600 * hours_on)))
                    assert await consumer.beginning_offsets([partition]) == {partition: first_kept}

    asyncio.run(scenario())


def test_nothing_is_deleted_while_a_stage_is_behind(counting):
    async def scenario():
        async with counting() as stage:
            is_behind = mock.Mock(return_value=True)
            with mock.patch.multiple("stethos_runtime.kafka.upkeep", MEND_EVERY_S=0.01, TRIM_EVERY_S=0):
                upkeep = TopicUpkeep({NODE.name: ASSESSMENTS}, stage.settings, stage.publisher)
                upkeep.trim = mock.AsyncMock()
                async with running(lambda: upkeep.run(is_behind)):
                    await until(lambda: is_behind.call_count > 2, "a few rounds")
                    assert not upkeep.trim.called
                    is_behind.return_value = False
                    await until(lambda: upkeep.trim.called, "a trim")

    asyncio.run(scenario())


def test_no_client_lets_the_broker_create_a_topic_with_its_defaults(counting):
    async def scenario():
        async with counting() as stage:
            real = AIOKafkaConnection.send
            with mock.patch.object(AIOKafkaConnection, "send", autospec=True, side_effect=real) as send:
                await (await stage.publisher.connect()).client.force_metadata_update()
            return [call.args[1] for call in send.call_args_list]

    asked = [
        each.build(MetadataRequest_v4) for each in asyncio.run(scenario()) if type(each) is MetadataRequest
    ]
    assert {each.allow_auto_topic_creation for each in asked if each.topics} == {False}


def test_ingest_goes_on_refusing_when_kafka_deletes_the_backlog_of_a_stage_that_is_down(counting):
    def lost():
        return REGISTRY.get_sample_value("stethos_lost_messages_total", {"stage": NODE.name})

    async def scenario():
        async with counting(max_lag_s=0.5) as stage:
            watch = backlog.Backlog([(NODE.name, ASSESSMENTS)], stage.settings, stage.database)
            async with stage.worker():
                await stage.send(range(2))
                await stage.until_saved(2)
            watch.read_offsets()
            await stage.send(range(2, 9))
            async with running(lambda: watch.watch(stage.publisher)):
                await until(lambda: not admits(watch), "a refusal")
                assert watch.is_at_its_limit()
                await stage.admin.delete_records({TopicPartition(stage.topic, 0): RecordsToDelete(9)})
                for _ in range(12):
                    await asyncio.sleep(0.05)
                    assert not admits(watch)
                lost_before = lost()
                async with stage.worker():
                    await stage.until_saved(9)
                assert lost() - lost_before == 7
                watch.read_offsets()
                await until(lambda: admits(watch), "ingest to accept again")

    asyncio.run(scenario())


@pytest.mark.parametrize("harm", ["deleted", *["wiped"] * IS_LONG_RUN])
def test_nothing_is_skipped_when_a_new_log_passes_the_saved_offset(counting, own_stack, harm):
    own = own_stack("kafka") if harm == "wiped" else None

    async def make_anew(stage):
        if own:
            await asyncio.to_thread(own.wipe, "kafka")
        else:
            await stage.admin.delete_topics([stage.topic])
        await asyncio.sleep(0.3)

    async def scenario():
        async with counting(own and own.env("kafka")) as stage:
            async with stage.worker():
                await stage.send(range(3))
                await stage.until_saved(3)
                assert await complaints(stage) == ""
            await make_anew(stage)
            # As a sender with no database would, so that only the stage can notice.
            stranger = clients.Publisher(stage.settings)
            with mock.patch.object(stage, "publisher", stranger):
                await insist(lambda: stage.send(range(3, 10)))
            await stranger.close()
            assert "assessments was made anew, and the stages will" in await complaints(stage)
            async with stage.worker():
                await stage.until_saved(7)
                await make_anew(stage)
                await insist(lambda: stage.send(range(10, 30)))
                await stage.until_saved(20)
            assert stage.handled == [("pump", number, number + 1) for number in range(30)]
            assert "assessments was made anew by" in await complaints(stage)

    asyncio.run(scenario())


def test_assets_keep_their_order_and_state_as_partitions_are_added_under_load(counting):
    async def scenario():
        async with counting(partitions=2) as stage:
            await stage.send(range(50), ASSETS)
            await stage.admin.create_partitions({stage.topic: NewPartitions(5)})
            await asyncio.sleep(0.3)
            held = asyncio.create_task(stage.send(range(50, 60), ASSETS))
            assert "takes nothing until the stages have read the old" in await complaints(stage)
            assert not held.done()
            async with stage.worker(), stage.worker():
                await held
                for number in range(60, 90):
                    if number == 70:
                        await stage.admin.create_partitions({stage.topic: NewPartitions(7)})
                    await insist(lambda: stage.send([number], ASSETS))  # noqa: B023
                    await asyncio.sleep(0.02)
                await stage.until_saved(90 * len(ASSETS))
            assert any(stage.saved()[partition] for partition in (5, 6))
            assert set(stage.handled) == {(asset, n, n + 1) for asset in ASSETS for n in range(90)}

    asyncio.run(scenario())


def test_a_stage_reads_whatever_codec_the_broker_forces(counting):
    async def scenario():
        async with counting() as stage, stage.worker():
            for number, codec in enumerate(["snappy", "lz4", "zstd", "gzip"]):
                await configure(stage, stage.topic, {"compression.type": codec})
                await stage.send([number])
            await stage.until_saved(4)
            assert [time_us for _, time_us, _ in stage.handled] == [0, 1, 2, 3]

    asyncio.run(scenario())


def test_the_source_reads_every_codec_and_a_topic_that_was_made_anew(counting):
    async def scenario():
        async with counting() as stage:
            topic, taken = topic_name(stage.settings, SAMPLES), set()

            async def take(batch):
                taken.update(each.payload for each in batch)

            async def produce(codec, values):
                options = client_options(stage.settings)
                async with AIOKafkaProducer(**options, compression_type=codec) as producer:
                    await asyncio.gather(*[await producer.send(topic, value) for value in values])

            codecs = {codec: codec.encode() * 500 for codec in ("snappy", "lz4", "zstd")}
            intake = mock.Mock(platform=stage.platform, take=take)
            async with running(lambda: source.KafkaSource(type="kafka").run(intake)):
                for codec, value in codecs.items():
                    await produce(codec, [value])
                await until(lambda: taken == set(codecs.values()), "each codec")
                await stage.admin.delete_topics([topic])
                await produce(None, later := [b"%d" % number for number in range(9)])
                await until(lambda: taken >= set(later), "all of the new topic")

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ({"partition_bytes": 2**70}, r"Invalid value \d+ for configuration retention.bytes"),
        ({"replication_factor": 3}, r"only 1 broker.*lower STETHOS_REPLICATION_FACTOR"),
    ],
)
def test_a_refusal_keeps_the_brokers_reason(stack, setting, reason):
    with new_topic_prefix(stack) as prefix:
        servers = stack.env("kafka")["STETHOS_KAFKA_SERVERS"]
        settings = Settings(kafka_servers=servers, topic_prefix=prefix, **setting)
        with pytest.raises(Unavailable, match=reason):
            asyncio.run(ensure_topics(settings, client_options(settings)))


def test_a_bad_release_stops_the_stage_and_a_good_one_then_handles_everything(counting):
    async def scenario():
        async with counting(dead_letter_limit=20, max_lag_s=0.1) as stage:
            watch = backlog.Backlog([(NODE.name, ASSESSMENTS)], stage.settings, stage.database)
            stage.fails = lambda message: True
            await stage.send(range(30), ASSETS)
            async with stage.worker(), running(lambda: watch.watch(stage.publisher)):
                await until(lambda: stage.platform.troubles.own, "the stage to stop")
                with pytest.raises(Unavailable, match=r"counter stage has stopped.*ZeroDivisionError: a bug"):
                    stage.platform.troubles.check()
                await until(lambda: not admits(watch), "a refusal")
                stage.platform.troubles.share()
                watch.read_offsets()
                assert [admits(watch, "fan"), admits(watch, "fan"), admits(watch)] == [True, False, True]
            assert (stage.saved(), await letters_of(stage)) == ({0: 0}, [])
            stage.fails = lambda message: False
            async with stage.worker():
                await stage.until_saved(30 * len(ASSETS))
            assert len(stage.handled) == 30 * len(ASSETS)

    asyncio.run(scenario())


@pytest.mark.parametrize("workers", [1, 2])
def test_a_sender_whose_every_message_fails_cannot_stop_the_others(counting, workers):
    """With two workers, the good asset is the other one's."""
    bad = [asset for asset in ASSETS if runner.partition_of(asset, workers) == 0]
    good = next(name for name in "abcdef" if runner.partition_of(name, workers) == workers - 1)

    async def scenario():
        async with counting(dead_letter_limit=5, partitions=workers) as stage:
            stage.fails = lambda message: message.asset != good
            await stage.send(range(3), bad)
            async with stage.worker(), stage.worker():
                await until(lambda: stage.platform.troubles.own, "the stage to stop")
                await stage.send([0], [good])
                await stage.until_saved(3 * len(bad) + 1)
                await stage.send(range(3, 6), bad)
                await stage.until_saved(6 * len(bad) + 1)
                assert not stage.platform.troubles.own
            assert set(stage.handled) == {(good, 0, 1)}
            assert set(await letters_of(stage)) == set(bad)

    asyncio.run(scenario())


def test_an_idle_partition_does_not_hold_up_a_slow_readers_backlog(counting):
    async def scenario():
        async with counting(partitions=2) as stage:
            await stage.send(range(3))
            # The broker answers a fetch of the idle partition alone only after the test's limit.
            consumer, taken = group_consumer(stage.settings, "slow", fetch_max_wait_ms=30_000), []
            consumer.subscribe([stage.topic])
            await consumer.start()
            try:
                taken.append(await consumer.getone())
                await asyncio.sleep(0.3)
                await stage.send([3])
                async with asyncio.timeout(20):
                    taken += [await consumer.getone() for _ in range(3)]
            finally:
                await clients.stop_client(consumer)
            assert [record.offset for record in taken] == [0, 1, 2, 3]

    asyncio.run(scenario())


def test_a_backlog_on_one_partition_is_not_silence_on_another(counting):
    live, busy = (next(each for each in ASSETS if partition_of(each, 2) == number) for number in (0, 1))
    handled, ticks = [], []

    def step(message, state):
        handled.append(message.asset)
        if message.asset == live:
            state.put("waiting/count", handled.count(live))
        time.sleep(0.05)
        return []

    def tick(state, time_us):
        ticks.append((time_us, state.get("waiting/count", int)))
        return []

    async def scenario():
        async with counting(partitions=2) as stage:
            await stage.send([0], [live])
            await stage.send(range(40), [busy])
            slow = Stage(accepts=Assessment, step=step, tick=tick, waits_under="waiting/")
            worker = Worker(NODE._replace(max_batch=1), slow)
            async with running(runner.KafkaRunner(worker, stage.platform).run):
                await until(lambda: {live, busy} <= set(handled), "both partitions")
                await stage.send([1], [live])
                later_us = now_us() + SECOND_US // 2
                await until(lambda: ticks and ticks[-1][0] > later_us, "time to pass")
            assert {count for time_us, count in ticks if time_us > later_us} == {2}

    asyncio.run(scenario())
