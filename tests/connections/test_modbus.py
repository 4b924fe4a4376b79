"""The Modbus source, against pymodbus's server."""

import pytest
from pymodbus import FramerType
from pymodbus.constants import ExcCodes

from scripts.stack import wait_until
from stethos_common.errors import BadInput
from stethos_ingest.sources.modbus import ModbusSource
from tests.connections.modbus_server import ModbusGateway

OIL = {"oil": {"reference": "40001", "type": "uint16"}}


def source(gateway, *devices, **options):
    declared = [{"asset": "a"} | each for each in devices]
    return ModbusSource.parse(
        {"type": "modbus", "url": gateway.url, "poll_s": 0.05, "devices": declared} | options
    )


def next_row(taker, asset="a"):
    """Of a poll that began after this call."""
    count = len(taker.rows(asset))
    wait_until(lambda: len(taker.rows(asset)) > count + 1, "two more rows")
    return taker.rows(asset)[-1]


@pytest.mark.parametrize("framing", ["tcp", "rtu"])
def test_each_way_to_write_an_address_and_each_coding_reads_the_right_number(taker, framing):
    # 123.456 as a float32 is 42F6 E979.
    holding = {0: [11, 0x42F6, 0xE979, 0xE979, 0x42F6, 0xF642, 0x79E9, 0x79E9, 0xF642], 40001: [12]}
    inputs = {4: [0xFF38, 0xFFFF, 0xFFFE, 0x4059, 0, 0, 0, 0b1000, 1480]}
    tables = {"holding": holding, "input": inputs, "coil": {2: [False, True]}, "discrete": {0: [True]}}
    registers = {
        "five_digits": ({"reference": "40001"}, 11),
        "six_digits": ({"reference": "440002"}, 12),
        "from_one": ({"holding": "1"}, 11),
        "hexadecimal": ({"holding": "0x9C42"}, 12),
        "abcd": ({"holding": 2, "type": "float32"}, 123.456),
        "cdab": ({"holding": 4, "type": "float32", "word_order": "low_first"}, 123.456),
        "badc": ({"holding": 6, "type": "float32", "byte_order": "low_first"}, 123.456),
        "dcba": (
            {"holding": 8, "type": "float32", "word_order": "low_first", "byte_order": "low_first"},
            123.456,
        ),
        "scaled": ({"reference": "30005", "type": "int16", "scale": 0.1, "offset": 5, "unit": "°C"}, -15),
        "signed": ({"input": 6, "type": "int32"}, -2),
        "unsigned": ({"input": 6, "type": "uint32"}, 2**32 - 2),
        "double": ({"input": 8, "type": "float64"}, 100),
        "bit_set": ({"input": 12, "bit": 3}, 1),
        "bit_clear": ({"input": 12, "bit": 2}, 0),
        "coil_set": ({"reference": "00004"}, 1),
        "coil_clear": ({"coil": 3}, 0),
        "discrete": ({"reference": "10001"}, 1),
        "rpm": ({"input": 13}, 1480),
    }
    device = {"first_address": 1, "type": "uint16", "word_order": "high_first", "rpm": "rpm"}
    device["registers"] = {name: spec for name, (spec, _) in registers.items()}
    gateway = ModbusGateway({1: tables}, FramerType.RTU if framing == "rtu" else FramerType.SOCKET)
    with gateway.serving(), taker.running(source(gateway, device, framing=framing)):
        assert taker.rows()[0] == pytest.approx({name: value for name, (_, value) in registers.items()})
    assert {channel.name: channel.unit for channel in taker.messages[0].channels if channel.unit} == {
        "scaled": "°C"
    }
    # Neighbours share a request, and only the four functions that read are used.
    assert set(gateway.requests) == {(1, 1, 2, 2), (1, 2, 0, 1), (1, 3, 0, 9), (1, 3, 40001, 1), (1, 4, 4, 9)}


def test_a_no_value_code_is_a_blank_and_is_named(taker):
    registers = {
        "as_bits": {"holding": 0, "type": "int16", "no_value": "0x8000"},
        "as_number": {"holding": 0, "type": "int16", "no_value": ["7", "-32768"], "scale": 0.1},
        "of_the_device": {"holding": 1, "type": "uint16"},
        "own_list": {"holding": 1, "type": "uint16", "no_value": []},
        "nines": {"holding": 2, "type": "float32", "no_value": "-999.9"},
        "not_a_number": {"holding": 4, "type": "float32"},
    }
    device = {"first_address": 0, "word_order": "high_first", "no_value": "65535", "registers": registers}
    gateway = ModbusGateway({1: {"holding": {0: [0x8000, 0xFFFF, 0xC479, 0xF99A, 0x7FC0, 0]}}})
    with gateway.serving(), taker.running(source(gateway, device)):
        assert taker.rows()[0] == {"own_list": 65535}
        taker.wait_for("last_problem", "no value for a's as_bits")


@pytest.mark.parametrize(
    ("options", "requests"),
    [
        ({}, [(0, 124), (124, 76), (203, 2)]),
        ({"max_gap": 3, "max_registers": 99}, [(0, 98), (98, 98), (196, 9)]),
    ],
)
def test_a_long_map_is_read_in_blocks_that_split_no_value(taker, options, requests):
    registers = {f"v{address}": {"holding": address} for address in [*range(0, 200, 2), 203]}
    device = {"first_address": 0, "type": "uint32", "word_order": "high_first", "registers": registers}
    gateway = ModbusGateway({1: {"holding": {0: list(range(205))}}})
    with gateway.serving(), taker.running(source(gateway, device, **options)):
        assert taker.rows()[0] == {name: 65537 * spec["holding"] + 1 for name, spec in registers.items()}
    assert [request[2:] for request in gateway.requests[:3]] == requests


def test_a_register_that_the_device_lacks_is_named_and_its_neighbours_go_on(taker):
    registers = {name: {"reference": str(40001 + at)} for at, name in enumerate(["x", "y", "wrong", "z"])}
    gateway = ModbusGateway({1: {"holding": {0: [1, 2], 3: [4]}}})
    with (
        gateway.serving(),
        taker.running(source(gateway, {"type": "uint16", "registers": registers}), "failing"),
    ):
        assert (
            taker.status["error"]
            == "a's wrong (unit 1, holding address 2): exception 2, illegal data address"
        )
        assert taker.rows()[0] == next_row(taker) == {"x": 1, "y": 2, "z": 4}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(ExcCodes.GATEWAY_NO_RESPONSE, "did not answer the gateway"), (None, "no usable answer")],
)
def test_a_unit_that_is_away_stops_no_other_and_comes_back(taker, monkeypatch, answer, cause):
    monkeypatch.setattr("stethos_ingest.sources.modbus.TIMEOUTS_BETWEEN_TRIES", 1)
    gateway = ModbusGateway({3: {"holding": {0: [30]}}, 4: {"holding": {0: [40]}}})
    devices = {"unit_id": 3, "registers": OIL}, {"asset": "b", "unit_id": 4, "registers": OIL}
    with gateway.serving(), taker.running(source(gateway, *devices, timeout_s=0.5)):
        gateway.answers[3] = answer
        assert taker.wait_for("error", cause).startswith("unit 3: ")
        count = len(taker.rows("a"))
        assert next_row(taker, "b") == {"oil": 40}
        assert len(taker.rows("a")) == count
        gateway.answers.clear()
        taker.wait_for("state", "connected")
        assert next_row(taker) == {"oil": 30}


def test_a_lost_connection_is_shown_ends_the_speed_and_is_made_again(taker):
    gateway = ModbusGateway({1: {"holding": {0: [40, 1480]}}})
    device = {"rpm": "speed", "registers": OIL | {"speed": {"reference": "40002", "type": "uint16"}}}
    with taker.running(source(gateway, device), "failing"):
        assert taker.status["error"] == f"cannot connect to {gateway.url}"
        for _ in range(2):
            with gateway.serving():
                taker.wait_for("state", "connected")
                assert next_row(taker) == {"oil": 40, "rpm": 1480}
            taker.wait_for("state", "failing")
            assert taker.speed_now() is None


@pytest.mark.parametrize(
    ("register", "cause"),
    [
        ({"holding": "40001", "type": "int16"}, "write `reference: 40001`, or .* `holding: 0x9c41`"),
        ({"holding": 1, "type": "int16"}, "give the device's first_address"),
        ({"reference": "40000", "type": "int16"}, "at -1 in a request"),
        ({"reference": "465536", "type": "int32", "word_order": "low_first"}, "outside 0 to 65535"),
        ({"reference": "4001", "type": "int16"}, "five or six digits"),
        ({"reference": "40001", "coil": 1}, "give one of"),
        ({"reference": "40001"}, "give its type"),
        ({"reference": "40001", "type": "float32"}, "needs a word_order"),
        ({"reference": "00001", "bit": 1}, "has bits"),
    ],
)
def test_a_register_that_could_be_read_in_two_ways_is_refused(register, cause):
    with pytest.raises(BadInput, match=cause):
        source(ModbusGateway({}), {"registers": {"oil": register}})


def test_two_devices_cannot_give_one_value():
    with pytest.raises(BadInput, match="a's oil is in two devices"):
        source(ModbusGateway({}), {"registers": OIL}, {"unit_id": 2, "registers": OIL})


def test_a_drives_hertz_are_not_taken_for_rpm():
    speed = {"reference": "40001", "type": "uint16"}
    source(ModbusGateway({}), {"rpm": "speed", "registers": {"speed": speed | {"unit": "1/min"}}})
    with pytest.raises(BadInput, match="read as rpm, not Hz"):
        source(ModbusGateway({}), {"rpm": "speed", "registers": {"speed": speed | {"unit": "Hz"}}})
