"""A Modbus TCP server, or a gateway to several units, polled for slow values. Nothing is ever written."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator
from pymodbus import FramerType, ModbusException
from pymodbus.client import AsyncModbusTcpClient
from pymodbus.pdu import PDUexception

from stethos_common.clock import now_us
from stethos_common.errors import BadInput, Unavailable
from stethos_ingest.sources.intake import Intake
from stethos_ingest.sources.modbus_registers import BIT_TABLES, ModbusDevice, Register
from stethos_ingest.sources.source import LiveSource
from stethos_ingest.sources.tags import Tag, TagDecoder, TagFeed
from stethos_runtime.endpoints import Endpoint
from stethos_runtime.jobs import raise_if_cancelled

# The limits of one request, and the exception codes, of the Modbus Application Protocol 1.1b3.
MAX_REGISTERS = 125
MAX_BITS = 2000
EXCEPTIONS = {
    1: "illegal function: is it in another table?",
    2: "illegal data address",
    3: "illegal data value",
    4: "device failure",
    6: "device busy",
    10: "the gateway has no path to the unit",
    11: "the unit did not answer the gateway",
}
WRONG_RANGE = (2, 3)
UNIT_AWAY = (10, 11)
# Each try at a unit that is away holds the others up for a timeout.
TIMEOUTS_BETWEEN_TRIES = 10


class ModbusSource(Endpoint, LiveSource):
    PORTS: ClassVar = {"modbus": 502}

    devices: Annotated[list[ModbusDevice], Field(min_length=1)]
    poll_s: Annotated[float, Field(ge=0.02, le=86_400)] = 5
    timeout_s: Annotated[float, Field(gt=0, le=60)] = 3
    framing: Literal["tcp", "rtu"] = "tcp"
    max_registers: Annotated[int, Field(ge=4, le=MAX_REGISTERS)] = MAX_REGISTERS
    max_gap: Annotated[int, Field(ge=0, le=MAX_REGISTERS)] = 0

    @model_validator(mode="after")
    def _is_plain_modbus(self) -> Self:
        if self.username:
            raise ValueError("Modbus has no sign-in: leave out username and password")
        places = Counter(register.place for device in self.devices for register in device.resolved())
        if repeated := [place for place, count in places.items() if count > 1]:
            raise ValueError(f"{repeated[0]} is in two devices: give each value its own name")
        return self

    def _encryption_hint(self) -> str:
        return "leave it out"

    def all_feeds(self) -> Sequence[TagFeed]:
        return [device.feed() for device in self.devices]

    async def run(self, intake: Intake) -> None:
        framer = FramerType.RTU if self.framing == "rtu" else FramerType.SOCKET
        client = AsyncModbusTcpClient(
            self.host, port=self.port, framer=framer, timeout=self.timeout_s, retries=0, reconnect_delay=0
        )
        # One unit's silence says nothing of the connection.
        client.set_max_no_responses(2**31)
        with contextlib.closing(client):
            await Poller(self, client, intake).run()


def blocks(registers: Sequence[Register], max_registers: int, max_gap: int) -> list[list[Register]]:
    """Neighbours that one request can read. No value is split, since it could change between two."""
    found: list[list[Register]] = []
    for register in sorted(registers, key=lambda each: (each.table, each.address)):
        block, longest = (
            found[-1] if found else [],
            MAX_BITS if register.table in BIT_TABLES else max_registers,
        )
        if (
            block
            and block[0].table == register.table
            and register.address - _end(block) <= max_gap
            and _end([register]) - block[0].address <= longest
        ):
            block.append(register)
        else:
            found.append([register])
    return found


def _end(block: Sequence[Register]) -> int:
    return max(register.address + register.width for register in block)


class _ExceptionAnswer(Exception):
    def __init__(self, code: int) -> None:
        super().__init__(f"exception {code}, {EXCEPTIONS.get(code, 'of its own')}")
        self.code = code


@dataclass
class _PolledUnit:
    id: int
    blocks: list[list[Register]]
    away: str | None = None
    """Why it is not asked before `next_try_s`."""
    is_silent: bool = False
    next_try_s: float = 0


class Poller:
    """One connection."""

    def __init__(self, source: ModbusSource, client: AsyncModbusTcpClient, intake: Intake) -> None:
        self._source, self._client, self._intake = source, client, intake
        self._decoder = TagDecoder(source.all_feeds())
        registers: dict[int, list[Register]] = {}
        for device in source.devices:
            registers.setdefault(device.unit_id, []).extend(device.resolved())
        self._units = [
            _PolledUnit(unit_id, blocks(own, source.max_registers, source.max_gap))
            for unit_id, own in registers.items()
        ]

    async def run(self) -> None:
        try:
            while True:
                due_s = time.monotonic() + self._source.poll_s
                await self._poll()
                raise_if_cancelled()
                await asyncio.sleep(due_s - time.monotonic())
        except Unavailable:
            # A last speed must not outlast the connection.
            await self._take({}, now_us())
            raise

    async def _poll(self) -> None:
        # Devices hang up on a connection that has been idle.
        if not self._client.connected and not await self._client.connect():
            raise Unavailable(f"cannot connect to {self._source.address}")
        time_us, values, failures = now_us(), dict[str, float | None](), list[str]()
        for unit in self._units:
            if time.monotonic() >= unit.next_try_s:
                await self._poll_unit(unit, values, failures)
            if unit.away:
                failures.append(f"unit {unit.id}: {unit.away}")
        # A connection whose other end has vanished looks just so.
        if all(unit.is_silent for unit in self._units):
            raise Unavailable("; ".join(failures))
        await self._take(values, time_us)
        link = self._intake.link
        link.set_state(
            "failing" if failures else "connected", BadInput("; ".join(failures)) if failures else None
        )
        if blank := [place for place, value in values.items() if value is None]:
            link.note_problem(BadInput(f"the device has no value for {', '.join(blank)}"))

    async def _poll_unit(
        self, unit: _PolledUnit, values: dict[str, float | None], failures: list[str]
    ) -> None:
        unit.away, unit.is_silent = None, False
        waiting = list(unit.blocks)
        while waiting and not unit.away:
            block = waiting.pop(0)
            try:
                values |= await self._read(unit.id, block)
            except _ExceptionAnswer as answer:
                if answer.code in UNIT_AWAY:
                    unit.away = str(answer)
                elif answer.code in WRONG_RANGE and len(block) > 1:
                    # Halved until the wrong register is alone, and takes no other with it.
                    halves = [block[: len(block) // 2], block[len(block) // 2 :]]
                    at = unit.blocks.index(block)
                    unit.blocks[at : at + 1] = waiting[:0] = halves
                else:
                    asked = f"{block[0].table} address {block[0].address}"
                    failures.append(f"{block[0].place} (unit {unit.id}, {asked}): {answer}")
            except ModbusException:
                if not self._client.connected:
                    raise Unavailable(f"the connection to {self._source.address} was lost") from None
                unit.away, unit.is_silent = f"no usable answer in {self._source.timeout_s:g} s", True
        if unit.away:
            unit.next_try_s = time.monotonic() + TIMEOUTS_BETWEEN_TRIES * self._source.timeout_s

    async def _read(self, unit_id: int, block: list[Register]) -> dict[str, float | None]:
        client, table, start = self._client, block[0].table, block[0].address
        read = {
            "coil": client.read_coils,
            "discrete": client.read_discrete_inputs,
            "input": client.read_input_registers,
            "holding": client.read_holding_registers,
        }[table]
        answer = await read(start, count=_end(block) - start, device_id=unit_id)
        if isinstance(answer, PDUexception):
            raise _ExceptionAnswer(answer.exception_code)
        words = list(map(int, answer.bits if table in BIT_TABLES else answer.registers))
        if len(words) < _end(block) - start:
            raise ModbusException("the answer is too short")
        return {each.place: each.value(words[each.address - start :][: each.width]) for each in block}

    async def _take(self, values: dict[str, float | None], time_us: int) -> None:
        """A poll makes one row for each asset, in which what could not be read is blank."""
        tags = [Tag(place, time_us, values.get(place)) for place in self._decoder.places]
        await self._intake.take(self._decoder.receive(tags))
