"""A Modbus device's register map, as the plant file declares it, and the numbers that its registers hold."""

import math
import re
import struct
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from stethos_common.declared import Declared, Identifier, Name, Positive
from stethos_ingest.sources.feeds import CONTEXT_FIELDS
from stethos_ingest.sources.tags import TagFeed

Table = Literal["coil", "discrete", "input", "holding"]
Order = Literal["high_first", "low_first"]
DataType = Literal["int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]

BIT_TABLES = ("coil", "discrete")
LAST_ADDRESS = 0xFFFF
# By the first digit of a reference, such as 40001.
_TABLES: dict[str, Table] = {"0": "coil", "1": "discrete", "3": "input", "4": "holding"}
_REFERENCE = re.compile(r"([0134])([0-9]{4,5})")
_HEXADECIMAL = re.compile(r"0x[0-9a-f]{1,16}", re.IGNORECASE)
_RPM = re.compile(r"rpm|(1|r|u|rev|tr)/min|min(\^?-1|⁻¹)", re.IGNORECASE)
_STRUCT_CODES = {
    "int16": ">h",
    "uint16": ">H",
    "int32": ">i",
    "uint32": ">I",
    "int64": ">q",
    "uint64": ">Q",
    "float32": ">f",
    "float64": ">d",
}


def _from_hexadecimal(number: Any) -> Any:
    return int(number, 16) if isinstance(number, str) and _HEXADECIMAL.fullmatch(number) else number


def _one_or_several(codes: Any) -> Any:
    return [_from_hexadecimal(code) for code in (codes if isinstance(codes, list) else [codes])]


Address = Annotated[int, BeforeValidator(_from_hexadecimal), Field(ge=0, le=LAST_ADDRESS + 1)]
Codes = Annotated[
    list[Annotated[int | float, Field(union_mode="left_to_right")]], BeforeValidator(_one_or_several)
]


class Coding(Declared):
    """What a device's registers usually share. A register's own comes first."""

    type: DataType | None = None
    word_order: Order | None = None
    byte_order: Order = "high_first"
    no_value: Codes = []


class RegisterSpec(Coding):
    reference: Name | None = None
    holding: Address | None = None
    input: Address | None = None
    coil: Address | None = None
    discrete: Address | None = None
    bit: Annotated[int, Field(ge=0, le=15)] | None = None
    scale: float = 1.0
    offset: float = 0.0
    unit: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _address_is_no_reference(cls, spec: Any) -> Any:
        """A few devices do have an address 40001, so a manual's 40001 could mean either."""
        for digit, table in _TABLES.items():
            written = str(spec.get(table)) if isinstance(spec, dict) else ""
            if _REFERENCE.fullmatch(written) and written[0] == digit:
                raise ValueError(
                    f"{written} looks like a reference: write `reference: {written}`, "
                    f"or if it is the address itself, `{table}: {int(written):#x}`"
                )
        return spec

    def location(self, first_address: int | None) -> tuple[Table, int]:
        """The address is the one in the request, which counts from 0."""
        given = [(table, at) for table in _TABLES.values() if (at := getattr(self, table)) is not None]
        if len(given) + bool(self.reference) != 1:
            raise ValueError("give one of reference, holding, input, coil and discrete")
        if self.reference:
            if not (parts := _REFERENCE.fullmatch(self.reference)):
                raise ValueError(
                    "a reference has five or six digits and starts with 0, 1, 3 or 4, as 40001 does"
                )
            return _TABLES[parts[1]], int(parts[2]) - 1
        if first_address is None:
            raise ValueError("give the device's first_address: 0 or 1, whichever its manual counts from")
        [(table, address)] = given
        return table, address - first_address


class Register(NamedTuple):
    """One value, which can span several of the device's 16-bit registers."""

    place: str
    table: Table
    address: int
    spec: RegisterSpec

    @property
    def width(self) -> int:
        return struct.calcsize(self._code) // 2

    @property
    def _code(self) -> str:
        is_flag = self.table in BIT_TABLES or self.spec.bit is not None
        return _STRUCT_CODES["uint16" if is_flag else str(self.spec.type)]

    def value(self, words: list[int]) -> float | None:
        """None where the device says that it has none."""
        spec = self.spec
        if self.table in BIT_TABLES:
            return words[0] * spec.scale + spec.offset
        ordered = reversed(words) if spec.word_order == "low_first" else words
        raw = b"".join(
            word.to_bytes(2, "big" if spec.byte_order == "high_first" else "little") for word in ordered
        )
        [number] = struct.unpack(self._code, raw)
        if not math.isfinite(number) or any(_is_code(code, number, raw) for code in spec.no_value):
            return None
        return (number if spec.bit is None else number >> spec.bit & 1) * spec.scale + spec.offset


def _is_code(code: float, number: float, raw: bytes) -> bool:
    """A manual gives a code as the number, such as -32768, or as its bits, such as 0x8000."""
    # A float32 holds -999.9 only to seven digits.
    is_equal = math.isclose(code, number, rel_tol=1e-7) if isinstance(number, float) else code == number
    return is_equal or code == int.from_bytes(raw)


class ModbusDevice(Coding):
    asset: Identifier
    sensor: Identifier | None = None
    unit_id: Annotated[int, Field(ge=0, le=255)] = 1
    first_address: Annotated[int, Field(ge=0, le=1)] | None = None
    registers: Annotated[dict[Name, RegisterSpec], Field(min_length=1)]

    rpm: Name | None = None
    load: Name | None = None
    program: Name | None = None
    cycle: Name | None = None
    hold_s: Positive | None = None

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        for field, name in self._context_names().items():
            if name not in self.registers:
                raise ValueError(f"{field} names {name!r}, which is not among the registers")
        if self.rpm and (unit := self.registers[self.rpm].unit) and not _RPM.fullmatch(unit):
            raise ValueError(
                f"register {self.rpm} is read as rpm, not {unit}: give the scale that makes it rpm"
            )
        self.resolved()
        self.feed()
        return self

    def resolved(self) -> list[Register]:
        registers = []
        for name, spec in self.registers.items():
            try:
                registers.append(self._resolved(name, spec))
            except ValueError as error:
                raise ValueError(f"register {name}: {error}") from None
        return registers

    def feed(self) -> TagFeed:
        """A register that gives the operating point is not also a slow value."""
        context = self._context_names()
        values = {name: spec for name, spec in self.registers.items() if name not in context.values()}
        return TagFeed.parse(
            {"asset": self.asset, "sensor": self.sensor, "hold_s": self.hold_s}
            | {"values": {name: self._place(name) for name in values}}
            | {"units": {name: spec.unit for name, spec in values.items() if spec.unit}}
            | {field: self._place(name) for field, name in context.items()}
        )

    def _context_names(self) -> dict[str, str]:
        return {field: name for field in CONTEXT_FIELDS if (name := getattr(self, field))}

    def _place(self, name: str) -> str:
        return f"{self.asset}'s {name}"

    def _resolved(self, name: str, spec: RegisterSpec) -> Register:
        shared = {key: getattr(self, key) for key in Coding.model_fields.keys() - spec.model_fields_set}
        spec = spec.model_copy(update=shared)
        register = Register(self._place(name), *spec.location(self.first_address), spec)
        # A wrong guess at either would give numbers that look like measurements.
        if register.table not in BIT_TABLES and spec.bit is None and spec.type is None:
            raise ValueError(f"give its type: {', '.join(_STRUCT_CODES)}")
        if register.width > 1 and spec.word_order is None:
            raise ValueError(f"a {spec.type} needs a word_order: high_first (ABCD) or low_first (CDAB)")
        if register.table in BIT_TABLES and spec.bit is not None:
            raise ValueError("only a holding or input register has bits")
        if not 0 <= register.address <= LAST_ADDRESS + 1 - register.width:
            raise ValueError(f"it would be at {register.address} in a request, outside 0 to {LAST_ADDRESS}")
        return register
