"""Sparkplug B payloads, written field by field."""

import struct

import numpy as np


def _varint(number):
    number %= 2**64
    encoded = b""
    while number > 127:
        encoded, number = encoded + bytes([number & 127 | 128]), number >> 7
    return encoded + bytes([number])


def proto(*fields):
    """Pairs of a field's number and its value, encoded without the product's schema."""
    encoded = []
    for number, value in fields:
        if isinstance(value, float):
            encoded.append(_varint(number << 3 | 1) + struct.pack("<d", value))
        elif isinstance(value, int):
            encoded.append(_varint(number << 3) + _varint(value))
        elif value is not None:
            raw = value.encode() if isinstance(value, str) else value
            encoded.append(_varint(number << 3 | 2) + _varint(len(raw)) + raw)
    return b"".join(encoded)


INT16, DOUBLE, STRING, TEMPLATE, FLOAT_ARRAY = 2, 10, 12, 19, 30


def metric(value, *, name=None, alias=None, datatype=None, time_ms=None, more=()):
    if isinstance(value, np.ndarray):
        value = value.astype("<f4").tobytes()
    field = {int: 10, float: 13, str: 15, bytes: 16}.get(type(value))
    return proto(
        (1, name), (2, alias), (3, time_ms), (4, datatype), *more, (field or 7, value if field else 1)
    )


def sparkplug(seq, time_ms, *metrics):
    return proto((1, time_ms), *((2, each) for each in metrics), (3, seq % 256))
