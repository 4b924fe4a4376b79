"""The binary format of messages and stored state. docs/reference/formats.md describes it."""

import functools
import struct
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from stethos_common.counts import as_counts, scaled
from stethos_common.errors import BadInput
from stethos_common.windows import Window

MAGIC = b"STH"
VERSION = 2
"""The newest. A message has the oldest version that holds it, so that an earlier release can read it."""
_HEADER_BYTES = len(MAGIC) + 1
# The MessagePack extension code of an array is the index of its element type here, plus one.
_DTYPES = tuple(np.dtype(code) for code in ("<f4", "<f8", "<i8", "<i4", "<i2", "u1", "?"))
# Version 2: the codes of float32 arrays that travel as a scale and counts.
_COUNTS = {8: "<i2", 9: "<u2"}
_SCALE = struct.Struct("<d")


def _packed(code: int, array: np.ndarray, before: bytes = b"") -> msgspec.msgpack.Ext:
    shape = struct.pack(f"<B{array.ndim}I", array.ndim, *array.shape)
    return msgspec.msgpack.Ext(code, b"".join((before, shape, np.ascontiguousarray(array).reshape(-1).data)))


def _elements(data: memoryview, dtype: np.dtype | str) -> np.ndarray:
    dimensions = data[0]
    shape = struct.unpack_from(f"<{dimensions}I", data, 1)
    return np.frombuffer(data, dtype, offset=1 + 4 * dimensions).reshape(shape)


def _pack_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise TypeError(f"{type(value).__name__} has no wire format")
    return _packed(_DTYPES.index(value.dtype) + 1, value)


def _unpack_array(code: int, data: memoryview) -> np.ndarray:
    if code in _COUNTS:
        return scaled(_elements(data[_SCALE.size :], _COUNTS[code]), *_SCALE.unpack_from(data))
    if not 1 <= code <= len(_DTYPES):
        raise ValueError(f"unknown array type {code}")
    # The copy aligns the elements and lets the fetched batch go.
    return _elements(data, _DTYPES[code - 1]).copy()


_encoder = msgspec.msgpack.Encoder(enc_hook=_pack_array)


@functools.cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder:
    return msgspec.msgpack.Decoder(kind, ext_hook=_unpack_array)


def _encoded(message: object, version: int) -> bytes:
    buffer = bytearray((*MAGIC, version))
    _encoder.encode_into(message, buffer, _HEADER_BYTES)
    return bytes(buffer)


def encode(message: object) -> bytes:
    return _encoded(message, 1)


def encode_compact(message: object) -> bytes:
    """As `encode`, but a window's samples become 16-bit counts where those give them back exactly."""
    if isinstance(message, Window) and message.scale:
        for code, dtype in _COUNTS.items():
            if (counts := as_counts(message.samples, message.scale, dtype)) is not None:
                packed = _packed(code, counts, _SCALE.pack(message.scale))
                return _encoded(replace(message, samples=packed), 2)
    return encode(message)


def decode(data: bytes, kind: Any) -> Any:
    """`kind` is a message type or a union of them."""
    if len(data) < _HEADER_BYTES or data[: len(MAGIC)] != MAGIC:
        raise BadInput("not a Stethos message: it does not start with STH")
    if not 1 <= data[len(MAGIC)] <= VERSION:
        raise BadInput(f"message format {data[len(MAGIC)]} is not known to this release: upgrade Stethos")
    try:
        return _decoder(kind).decode(memoryview(data)[_HEADER_BYTES:])
    except (msgspec.DecodeError, ValueError, TypeError, IndexError, RecursionError, struct.error) as error:
        raise BadInput(f"damaged message: {error}") from None
