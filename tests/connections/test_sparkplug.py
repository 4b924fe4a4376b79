"""Sparkplug's rules for a host, on a real broker."""

import uuid

import numpy as np
import pytest

from scripts.stack import wait_until
from stethos_common.clock import now_us
from stethos_common.windows import Window
from stethos_ingest.sources.sparkplug import SparkplugSource
from tests.connections.equipment import MqttClient
from tests.connections.protobuf import DOUBLE, FLOAT_ARRAY, metric, proto, sparkplug

INT64, HISTORICAL = 4, [(5, 1)]


class Node:
    """Times are seconds from ten minutes ago."""

    def __init__(self, broker, url, taker):
        self._broker, self._taker, self._group = broker, taker, uuid.uuid4().hex
        self._seq, self._start_ms = -1, now_us() // 1000 - 600_000
        own = {"group": self._group, "node": "n", "asset": "a"}
        waves = own | {"sensor": "de", "channels": ["x", "y"], "sample_rate": "rate"}
        devices = [waves, own | {"rpm": "speed", "values": ["oil", "amps"]}]
        self.declared = {"type": "sparkplug", "url": url, "devices": devices}

    def running(self, **options):
        return self._taker.running(SparkplugSource.parse(self.declared | options))

    def send(self, kind, second, *metrics, more=(), **values):
        self._seq = 0 if kind == "NBIRTH" else self._seq + 1
        for name, value in values.items():
            typed = (np.full(100, value), FLOAT_ARRAY) if name in ("x", "y") else (float(value), DOUBLE)
            time_ms = self._start_ms + second * 1000
            metrics += (metric(typed[0], name=name, datatype=typed[1], time_ms=time_ms, more=more),)
        self.publish(kind, sparkplug(self._seq, now_us() // 1000, *metrics))

    def publish(self, kind, payload):
        self._broker.publish(f"spBv1.0/{self._group}/{kind}/n", payload)

    def born(self, number, second):
        self.send("NBIRTH", second, birth_number(number), rate=1000, speed=1480, oil=40, amps=7, x=0, y=0)

    def died(self, number):
        self.publish("NDEATH", proto((2, birth_number(number))))

    def row_with(self, second, amps):
        """The row that a live value now makes. All that was sent before it has been taken."""
        self.send("NDATA", second, amps=amps)
        wait_until(lambda: any(row.get("amps") == amps for row in self._taker.rows()), "the row")
        return next(row for row in self._taker.rows() if row.get("amps") == amps)


def birth_number(number):
    return proto((1, "bdSeq"), (4, INT64), (11, number))


@pytest.fixture
def node(mqtt_url, taker):
    with MqttClient(mqtt_url) as broker:
        yield Node(broker, mqtt_url, taker)


def test_only_the_death_that_matches_the_last_birth_ends_a_nodes_values(node):
    with node.running():
        node.born(255, 0)
        node.born(0, 10)
        node.died(255)
        assert node.row_with(20, 8) == {"oil": 40, "amps": 8, "rpm": 1480}
        node.died(0)
        assert node.row_with(700, 9) == {"amps": 9, "rpm": None}


def test_historical_metrics_are_kept_at_their_own_time_and_replace_no_live_value(node, taker):
    with node.running():
        node.born(0, 0)
        node.born(1, 100)
        node.send("NDATA", 50, more=HISTORICAL, speed=900, oil=95, x=1, y=2)
        node.send("NDATA", 110, more=HISTORICAL, speed=5, oil=96)
        assert node.row_with(120, 8) == {"oil": 40, "amps": 8, "rpm": 1480}
    assert {"oil": 95, "rpm": 900} in taker.rows()
    [block] = (each for each in taker.messages if isinstance(each, Window))
    assert (taker.blocks(), block.context.rpm, taker.dead_letters) == ([{"x": 1, "y": 2}], 900, [])


@pytest.mark.parametrize("version", ["3.1.1", "5"])
def test_the_session_is_clean_so_the_broker_keeps_no_old_message(node, taker, version):
    with node.running(version=version):
        pass
    node.send("NDATA", 0, oil=95)
    with node.running(version=version):
        node.row_with(10, 8)
    assert taker.rows() == [{"amps": 8}]


def test_an_array_that_waits_for_its_partner_outlives_a_restart(node, taker):
    with node.running():
        node.born(0, 0)
        node.send("NDATA", 10, x=1)
        # The second shows that the batch of the first is over.
        for amps in (8, 9):
            node.row_with(10 + amps, amps)
    for amps in (10, 11):
        with node.running():
            node.send("NDATA", 10, y=2) if amps == 10 else node.send("NDATA", 30, rate=1000, x=3, y=4)
            node.row_with(30 + amps, amps)
            node.row_with(40 + amps, amps + 10)
    assert taker.blocks() == [{"x": 1, "y": 2}, {"x": 3, "y": 4}]


def test_a_timestamp_in_nanoseconds_is_set_aside(node, taker):
    with node.running():
        node.send("NDATA", 0, metric(1.0, name="oil", datatype=DOUBLE, time_ms=now_us() * 1000))
        node.row_with(10, 8)
        wait_until(lambda: taker.dead_letters, "a dead letter")
    assert "is no Unix time in ms" in taker.dead_letters[0]
