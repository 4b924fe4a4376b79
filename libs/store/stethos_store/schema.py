"""Column types, and the metadata that each module adds its tables to."""

import importlib
import pkgutil
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec
import sqlalchemy as sa

import stethos_store
from stethos_common.clock import to_datetime, to_us

metadata = sa.MetaData(naming_convention={"ix": "ix_%(table_name)s_%(column_0_N_name)s"})

# SQLite numbers rows by itself only for a key declared as INTEGER.
RowId = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

_encode_json = msgspec.json.Encoder().encode
_POSTGRES_EPOCH_US = to_us(datetime(2000, 1, 1, tzinfo=UTC))


class Moment(sa.TypeDecorator[int]):
    """Microseconds in Python and SQLite; `timestamptz` in TimescaleDB, where people query it by hand."""

    impl = sa.BigInteger
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> Any:
        return sa.DateTime(timezone=True) if dialect.name == "postgresql" else sa.BigInteger()

    def process_bind_param(self, value: int | None, dialect: sa.Dialect) -> Any:
        return to_datetime(value) if value is not None and dialect.name == "postgresql" else value

    def process_result_value(self, value: Any, dialect: sa.Dialect) -> int | None:
        return to_us(value) if value is not None and dialect.name == "postgresql" else value

    def for_copy(self, values: Iterable[int | None]) -> tuple[str, Iterator[Any]]:
        """In binary, a `timestamptz` is an `int8` of microseconds."""
        return "int8", (None if value is None else value - _POSTGRES_EPOCH_US for value in values)


class Document(sa.TypeDecorator[Any]):
    """A typed value, kept as JSON text."""

    impl = sa.Text
    cache_ok = True

    def __init__(self, kind: Any, arrays_take_null: bool = False) -> None:
        """`arrays_take_null` if no array in it must hold a float, which saves checking most values."""
        super().__init__()
        self.kind, self.arrays_take_null = kind, arrays_take_null
        self._decoder = msgspec.json.Decoder(kind)

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else self._encode(value).decode()

    def for_copy(self, values: Iterable[Any]) -> tuple[str, Iterator[Any]]:
        """In binary, text is its bytes."""
        return "bytea", (None if value is None else self._encode(value) for value in values)

    def _encode(self, value: Any) -> bytes:
        encoded = _encode_json(value)
        # JSON turns a NaN into null. Refuse now what could not be read back later.
        if (b":null" if self.arrays_take_null else b"null") in encoded:
            self._decoder.decode(encoded)
        return encoded

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else self._decoder.decode(value)


def full_metadata() -> sa.MetaData:
    """The metadata with every table, whichever modules the caller happened to import."""
    for module in pkgutil.iter_modules(stethos_store.__path__):
        importlib.import_module(f"stethos_store.{module.name}")
    return metadata
