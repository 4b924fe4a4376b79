"""The OPC UA source, against open62541 and against asyncua's server."""

import contextlib
import socket
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from asyncua import Client

from scripts.requirements import TIMESCALE_ROOT, require
from scripts.stack import free_port, wait_until
from stethos_common.clock import SECOND_US, now_us
from stethos_common.windows import Telemetry
from stethos_ingest.sources import opcua_quiet_nodes, opcua_session, opcua_subscription
from stethos_ingest.sources.opcua import OpcUaSource
from stethos_ingest.sources.opcua_repeats import UnchangedArrays
from stethos_ingest.sources.opcua_subscription import OpcUaSubscription
from stethos_ingest.sources.tags import Tag
from stethos_store import positions
from tests.connections.equipment import Plc

WAVE = {"asset": "a", "sensor": "de", "sample_rate": 1000}
NODES = [WAVE | {"channels": {"x": "ns=1;s=wave"}, "values": {"oil": "ns=1;s=oil"}}]


@pytest.fixture(scope="module")
def program():
    require("open62541")
    path, code = (
        f"tmp/open62541-{uuid.uuid4().hex}",
        Path(__file__).with_name("open62541_server.c").read_bytes(),
    )
    subprocess.run(
        ["chroot", TIMESCALE_ROOT, "gcc", "-o", path, "-xc", "-", "-lopen62541"], input=code, check=True
    )
    yield path
    (TIMESCALE_ROOT / path).unlink()


@contextlib.contextmanager
def open62541(program, longest_queue=100, shortest_interval_ms=50, **options):
    port = free_port()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = ["chroot", TIMESCALE_ROOT, program, str(port), str(longest_queue), str(shortest_interval_ms)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as server:
        wait_until(listens, "open62541")
        source = OpcUaSource.parse(
            {"type": "opcua", "url": f"opc.tcp://127.0.0.1:{port}", "nodes": NODES} | options
        )
        yield SimpleNamespace(source=source, set=lambda *words: print(*words, file=server.stdin, flush=True))


@pytest.fixture
def subscriptions(monkeypatch):
    """Each that the server has granted."""
    granted, create = [], OpcUaSubscription.create

    async def noted(self, *arguments):
        await create(self, *arguments)
        granted.append(self)

    monkeypatch.setattr(OpcUaSubscription, "create", noted)
    return granted


def sampled(taker, server, oil):
    """Returns once the server has looked at both nodes, and Stethos has taken what it saw."""
    for value in (oil, oil + 0.5):
        server.set("oil", value)
        wait_until(lambda value=value: {"oil": value} in taker.rows(), "the value")


def test_an_array_is_taken_once_however_often_open62541_dates_it(taker, program):
    with open62541(program) as server:
        with taker.running(server.source):
            for number in (1, 2):
                server.set("wave", number)
                sampled(taker, server, number)
        with taker.running(server.source):
            sampled(taker, server, 3)
            assert taker.blocks() == [{"x": 1}, {"x": 2}]
            server.set("wave", 3)
            sampled(taker, server, 4)
    assert taker.blocks() == [{"x": 1}, {"x": 2}, {"x": 3}]


def test_a_node_that_is_computed_when_read_is_followed_by_default(taker, program, monkeypatch):
    monkeypatch.setattr(opcua_quiet_nodes, "READ_EVERY_S", 0)
    monkeypatch.setattr(opcua_session, "SAVE_POSITIONS_S", 0.1)
    with open62541(program, shortest_interval_ms=0, publish_ms=100) as server, taker.running(server.source):
        wait_until(taker.rows, "the first value")
        for number in (1, 2):
            server.set("wave", number)
            wait_until(lambda number=number: len(taker.blocks()) >= number, "the array", 10)
        sampled(taker, server, 1)
    assert taker.blocks() == [{"x": 1}, {"x": 2}]


def test_an_array_that_only_had_a_bad_status_for_a_while_is_not_new():
    repeats, values = UnchangedArrays({}), [[1.0], None, [1.0], None, [2.0]]
    taken = [repeats.is_new(Tag("x", second * SECOND_US, value)) for second, value in enumerate(values)]
    assert taken == [True, True, False, True, True]


def test_a_steady_value_lives_on_without_a_row_for_each_look(taker, program):
    with open62541(program) as server, taker.running(server.source):
        wait_until(lambda: len(taker.rows()) >= 2, "a second row")
    first, second, *_ = (
        time for each in taker.messages if isinstance(each, Telemetry) for time in each.times_us
    )
    assert second - first >= SECOND_US


def test_a_subscription_is_short_lived_even_if_the_server_lengthens_its_period(taker, program, subscriptions):
    with open62541(program, publish_ms=10) as server, taker.running(server.source):
        assert (subscriptions[0].period_ms, subscriptions[0].lifetime_s) == (100, 30)


def test_a_subscription_outlives_a_wait_for_the_pipeline_but_not_a_crash(
    taker, program, subscriptions, monkeypatch
):
    monkeypatch.setattr(opcua_subscription, "LIFETIME_MS", 1000)
    monkeypatch.setattr(opcua_subscription, "KEEP_ALIVE_MS", 200)
    renewals, renew = [], OpcUaSubscription.renew
    monkeypatch.setattr(OpcUaSubscription, "renew", lambda self: renewals.append(self) or renew(self))
    with open62541(program) as server:
        with monkeypatch.context() as crash, taker.running(server.source):
            taker.is_away = True
            for number in (1, 2, 3):
                server.set("wave", number)
                wait_until(lambda number=number: len(renewals) >= 2 * number, "two thirds of a lifetime")
            taker.is_away = False
            wait_until(lambda: len(taker.blocks()) == 3, "what the server queued")
            assert len(subscriptions) == 1

            async def say_nothing(client):
                """As in a crash, neither the subscription nor the session is closed."""

            crash.setattr(Client, "disconnect", say_nothing)
        # The server allows one subscription.
        with taker.running(server.source):
            assert len(subscriptions) == 2


@pytest.mark.parametrize(("size", "period_ms"), [(8, 200), (1, 100)])
def test_the_server_publishes_before_the_queue_that_it_granted_is_full(
    taker, program, subscriptions, size, period_ms
):
    with open62541(program, longest_queue=size, publish_ms=5000) as server, taker.running(server.source):
        assert subscriptions[0].period_ms == period_ms
        assert ("queues only 1 of its values" in taker.status.get("last_problem", "")) == (size == 1)


def test_an_array_that_waits_for_its_partner_outlives_a_restart(taker):
    def waiting():
        with taker.database.read() as connection:
            return [key for key in positions.load(connection, "one") if key.startswith("waiting/")]

    with Plc() as plc:
        nodes = [WAVE | {"channels": {name: plc.add(name, [], "Float") for name in "xy"}}]
        source, start_us = OpcUaSource.parse({"type": "opcua", "url": plc.url, "nodes": nodes}), now_us()
        with taker.running(source):
            for number in (1, 2):
                plc.write("x", [float(number)] * 100, start_us + number * SECOND_US)
            wait_until(lambda: len(waiting()) == 2, "both arrays to be kept")
        with taker.running(source):
            plc.write("y", [20.0] * 100, start_us + 2 * SECOND_US)
            wait_until(lambda: not waiting(), "both to be taken")
    assert taker.blocks() == [{"x": 1}, {"x": 2, "y": 20}]
