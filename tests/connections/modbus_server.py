"""pymodbus's own server, on loopback."""

import asyncio
import contextlib

from pymodbus import FramerType
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from scripts.stack import free_port
from tests.connections.taking import loop_in_thread


class ModbusGateway:
    """`units` has each unit's tables, and each table's runs of values by the address of the first."""

    def __init__(self, units, framer=FramerType.SOCKET):
        self.port, self._units, self._framer = free_port(), units, framer
        self.url = f"modbus://127.0.0.1:{self.port}"
        self.requests = []
        """The unit, function, address and count of each."""
        self.answers = {}
        """A unit's exception code, or None for silence."""

    def _device(self, unit_id, tables):
        async def answer(*_):
            if (code := self.answers.get(unit_id, 0)) is None:
                await asyncio.Event().wait()
            return code or None

        def table(name, kind, filler):
            runs = tables.get(name, {9999: filler})
            return [SimData(address, values=values, datatype=kind) for address, values in runs.items()]

        bits = [table(name, DataType.BITS, [False]) for name in ("coil", "discrete")]
        words = [table(name, DataType.REGISTERS, [0]) for name in ("holding", "input")]
        return SimDevice(unit_id, (*bits, *words), action=answer)

    def _note(self, is_sending, message):
        if not is_sending:
            self.requests.append((message.dev_id, message.function_code, message.address, message.count))
        return message

    @contextlib.contextmanager
    def serving(self):
        async def start():
            devices = [self._device(*each) for each in self._units.items()]
            server = ModbusTcpServer(
                devices, address=("127.0.0.1", self.port), framer=self._framer, trace_pdu=self._note
            )
            await server.serve_forever(background=True)
            return server

        with loop_in_thread() as run:
            server = run(start()).result(30)
            try:
                yield self
            finally:
                run(server.shutdown()).result(30)
