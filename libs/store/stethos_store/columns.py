"""JSON documents that are much alike, stored by column. No value is changed, except that -0.0 may become 0.0.

What the documents share is written once, in a layout. What differs takes a few bits of each document's
record. Nothing is compressed, so plain SQL can read it too: docs/reference/history.md describes the format.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from operator import ior, itemgetter
from typing import Any

import msgspec
import numpy as np

# Lets a reader take eight bytes at once from anywhere in the last record.
PADDING = bytes(8)
# Up to here a float holds every whole number, and the codes of a column fit in seven bytes.
LARGEST_NUMBER = 2**53
# Below this many different texts, listing them is shorter than taking their figures out.
FEW_TEXTS = 8
# About what a number costs when it is spelled out in the layout.
WORD_BITS = 128
# Enough to choose a column's decimals. The few values that need more are spelled out.
SAMPLED_FLOATS = 64

_DECIMALS = np.arange(1, 16)
_DECIMAL_BITS = _DECIMALS * np.log2(10)
_POWERS = 10.0 ** _DECIMALS[:, None]
_encode = msgspec.json.Encoder().encode
_DIGITS = re.compile(r"([0-9]{1,15})")

Rows = np.ndarray
"""Which documents, by their place in the pack."""
PartRange = tuple[int, int]
"""The parts, from the first up to but not including the second, that spell one value."""


class PackedColumn(msgspec.Struct, frozen=True, array_like=True):
    """A code below the count of `words` is that word. Another is the number (code + base) / 10^decimals."""

    start_bit: int
    bits: int
    base: int
    decimals: int
    words: list[str]


class PackLayout(msgspec.Struct, frozen=True):
    record_bytes: int
    parts: list[str | PackedColumn]
    """Joined, they are a document's JSON."""
    fields: dict[str, Any]
    """Nested as the documents' keys are, down to a `PartRange`."""


def pack(documents: Sequence[dict[str, Any]]) -> tuple[str, bytes]:
    """The layout as JSON, and the records."""
    writer = _ColumnWriter(len(documents))
    fields = writer.by_key(documents, np.arange(len(documents)), _keys_of(documents), is_named=True)
    record_bytes = -(-writer.bits // 8)
    layout = PackLayout(record_bytes, writer.parts, fields)
    return _json(layout), writer.records(record_bytes) + PADDING


def _json(value: Any) -> str:
    return _encode(value).decode()


def _keys_of(objects: Iterable[dict[str, Any]]) -> list[str]:
    return list(functools.reduce(ior, objects, {}))


def _scaled(floats: np.ndarray, power: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """As whole numbers, and whether those give exactly the same floats back."""
    scaled = np.rint(floats.clip(-LARGEST_NUMBER, LARGEST_NUMBER) * power)
    return scaled, (scaled / power == floats) & (np.abs(scaled) < LARGEST_NUMBER)


class _ColumnWriter:
    """Each method takes the values that some `rows` have at one place. The other rows spell nothing there."""

    def __init__(self, count: int) -> None:
        self.parts: list[str | PackedColumn] = []
        self.bits = 0
        self._count = count
        self._sealed_parts = 0
        self._start_bits: dict[bytes, int] = {}
        self._codes: list[tuple[int, int, np.ndarray]] = []

    def records(self, record_bytes: int) -> bytes:
        lanes = np.zeros((record_bytes // 8 + 2, self._count), np.uint64)
        for start_bit, bits, codes in self._codes:
            lane, used = divmod(start_bit, 64)
            spill = used + bits - 64
            if spill > 0:
                lanes[lane] |= codes >> spill
                lanes[lane + 1] |= codes << (64 - spill)
            else:
                lanes[lane] |= codes << -spill
        return np.ascontiguousarray(lanes.T, ">u8").view(np.uint8)[:, :record_bytes].tobytes()

    def by_key(
        self, objects: Sequence[dict[str, Any]], rows: Rows, keys: list[str], *, is_named: bool
    ) -> dict[str, Any]:
        fields, has_begun, everywhere = {}, np.zeros(len(rows), bool), slice(None)
        self._text("{", rows)
        for key in keys:
            places: slice | np.ndarray
            try:
                values, places = list(map(itemgetter(key), objects)), everywhere
            except KeyError:
                places = np.flatnonzero([key in each for each in objects])
                values = [each[key] for each in objects if key in each]
            own = rows[places]
            self._text(",", own[has_begun[places]])
            self._text(f"{_json(key)}:", own)
            has_begun[places] = True
            fields[key] = self._values(values, own, is_named=is_named)
        self._text("}", rows)
        return fields

    def _values(
        self, values: Sequence[Any], rows: Rows, *, is_named: bool = False
    ) -> dict[str, Any] | PartRange:
        kinds = set(map(type, values))
        if kinds == {dict}:
            keys = _keys_of(values)
            # Tags that are sent apart would each take a column that is mostly empty.
            is_dense = len(keys) * len(values) <= 3 * sum(map(len, values))
            # PostgreSQL could not read a layout that had a NUL among the names of its fields.
            if is_dense and "\0" not in "".join(keys):
                return self.by_key(values, rows, keys, is_named=is_named)
        first = self._seal() if is_named else 0
        for kind in sorted(kinds, key=str):
            if len(kinds) == 1:
                self._of_one_kind(kind, values, rows)
            else:
                places = [place for place, value in enumerate(values) if type(value) is kind]
                self._of_one_kind(kind, [values[place] for place in places], rows[places])
        return (first, self._seal() if is_named else 0)

    def _of_one_kind(self, kind: type, values: Sequence[Any], rows: Rows) -> None:
        if kind is dict or kind is list:
            self._by_position(values, rows, has_keys=kind is dict)
        elif kind is int and max(map(abs, values)) < LARGEST_NUMBER:
            self._column(rows, np.array(values, np.int64), 0)
        elif values.count(values[0]) == len(values):
            self._text(_json(values[0]), rows)
        elif kind is float:
            self._floats(values, rows)
        else:
            self._spelled(values, rows)

    def _by_position(self, values: Sequence[Any], rows: Rows, *, has_keys: bool) -> None:
        lengths = np.fromiter(map(len, values), int, len(values))
        keys = list(zip_longest(*values)) if has_keys else []
        items = zip_longest(*(map(dict.values, values) if has_keys else values))
        self._text("{" if has_keys else "[", rows)
        for position, column in enumerate(items):
            places = np.flatnonzero(lengths > position)
            own = rows[places]
            if position:
                self._text(",", own)
            if has_keys:
                self._words([f"{_json(keys[position][place])}:" for place in places], own)
            present = column if len(places) == len(rows) else [column[place] for place in places]
            self._values(present, own)
        self._text("}" if has_keys else "]", rows)

    def _floats(self, values: Sequence[float], rows: Rows) -> None:
        floats = np.fromiter(values, float, len(values))
        sample = floats[:: len(values) // SAMPLED_FLOATS + 1]
        inexact_counts = len(sample) - _scaled(sample, _POWERS)[1].sum(axis=1)
        decimals = int(_DECIMALS[np.argmin(_DECIMAL_BITS * len(sample) + inexact_counts * WORD_BITS)])
        scaled, is_exact = _scaled(floats, 10.0**decimals)
        inexact = np.flatnonzero(~is_exact).tolist()
        if len(inexact) > len(values) / 4:
            self._spelled(values, rows)
            return
        scaled[inexact] = 0
        self._column(
            rows, scaled.astype(np.int64), decimals, {place: _json(values[place]) for place in inexact}
        )

    def _spelled(self, values: Sequence[Any], rows: Rows) -> None:
        """Prose differs mostly in its figures, so each run of digits becomes a column of numbers."""
        texts = {value: _json(value) for value in dict.fromkeys(values)}
        if len(texts) < FEW_TEXTS:
            self._words([texts[value] for value in values], rows)
            return
        split = {value: _DIGITS.split(text) for value, text in texts.items()}
        for position, pieces in enumerate(zip_longest(*(split[value] for value in values), fillvalue="")):
            if position % 2 == 0:
                self._words(pieces, rows)
                continue
            # A number would lose its leading zeros.
            words = {place: each for place, each in enumerate(pieces) if each[:1] in "0" and each != "0"}
            self._column(rows, np.array([int(each or 0) for each in pieces], np.int64), 0, words)

    def _words(self, texts: Sequence[str], rows: Rows) -> None:
        if texts.count(texts[0]) == len(texts):
            self._text(texts[0], rows)
        else:
            self._column(rows, np.zeros(len(rows), np.int64), 0, dict(enumerate(texts)))

    def _text(self, text: str, rows: Rows) -> None:
        if not text or not len(rows):
            return
        if len(rows) < self._count:
            codes = np.zeros(self._count, np.uint64)
            codes[rows] = 1
            self.parts.append(PackedColumn(*self._store(codes), 0, 0, ["", text]))
        elif len(self.parts) > self._sealed_parts and isinstance(last := self.parts[-1], str):
            self.parts[-1] = last + text
        else:
            self.parts.append(text)

    def _column(
        self, rows: Rows, numbers: np.ndarray, decimals: int, words: dict[int, str] | None = None
    ) -> None:
        """`words` stand in for the numbers at their places."""
        words, is_partial = words or {}, len(rows) < self._count
        listed = list(dict.fromkeys(chain([""] if is_partial else [], words.values())))
        others = np.delete(numbers, list(words)) if words else numbers
        base = int(others.min()) - len(listed) if len(others) else 0
        codes = own_codes = (numbers - base).view(np.uint64)
        if words:
            code_of = {word: code for code, word in enumerate(listed)}
            own_codes[list(words)] = list(map(code_of.__getitem__, words.values()))
        if is_partial:
            codes = np.zeros(self._count, np.uint64)
            codes[rows] = own_codes
        self.parts.append(PackedColumn(*self._store(codes), base, decimals, listed))

    def _store(self, codes: np.ndarray) -> tuple[int, int]:
        """Columns with the same codes, such as a window's start and end, share their bits."""
        bits, key = int(codes.max()).bit_length(), codes.tobytes()
        if not bits:
            return 0, 0
        if key not in self._start_bits:
            self._start_bits[key] = self.bits
            self._codes.append((self.bits, bits, codes))
            self.bits += bits
        return self._start_bits[key], bits

    def _seal(self) -> int:
        """A span starts or ends here, so no text may be joined across."""
        self._sealed_parts = len(self.parts)
        return self._sealed_parts


_LAYOUT = msgspec.json.Decoder(PackLayout)


class Packed:
    """Reads whole documents, or one value of them all without touching the rest."""

    def __init__(self, layout: str, records: bytes, count: int) -> None:
        self._layout, self._all = _LAYOUT.decode(layout), np.arange(count)
        self._decoded: dict[PartRange, list[Any]] = {}
        size = self._layout.record_bytes
        # For each record and each of its bytes, the eight bytes that start there.
        self._windows = np.ndarray((count, size + 1), ">u8", records, strides=(size, 1))

    def texts(self, rows: Rows | None = None) -> list[str]:
        """The documents as JSON."""
        return self._spell(self._layout.parts, self._all if rows is None else rows)

    def documents(self, rows: Rows | None = None) -> list[dict[str, Any]]:
        return list(map(msgspec.json.decode, self.texts(rows)))

    def integers(self, key: str) -> np.ndarray:
        """Of a key under which every document has a whole number."""
        column = self._layout.parts[self._layout.fields[key][0]]
        assert isinstance(column, PackedColumn)
        return self._codes(column, self._all) + column.base

    def keys(self, *path: str) -> list[str]:
        """Those that any document has in the object at the path."""
        found, rest = self._find(path)
        if isinstance(found, dict):
            return list(found)
        return _keys_of(filter(None, self._within(found, rest, self._all)))

    def nested_keys(self, key: str) -> set[tuple[str, str]]:
        """Of an object of objects: each of its keys, with each key under that."""
        found, _ = self._find([key])
        if isinstance(found, dict):
            return {(outer, inner) for outer in found for inner in self.keys(key, outer)}
        # In one pass, since tags that are sent apart may be hundreds.
        objects = filter(None, self._within(found, (), self._all))
        return {(outer, inner) for each in objects for outer in each for inner in each[outer]}

    def values(self, path: Sequence[str], rows: Rows) -> list[Any]:
        """What each of the rows has at the path, or None. The path must not end at an object."""
        return self._within(*self._find(path), rows)

    def numbers(self, path: Sequence[str], rows: Rows) -> np.ndarray:
        """As `values`, with NaN for None."""
        (first, stop), rest = self._find(path)
        column = self._layout.parts[first] if stop == first + 1 and not rest else None
        if not isinstance(column, PackedColumn):
            return np.array(self.values(path, rows), float)
        codes = self._codes(column, rows)
        numbers = (codes + column.base) / 10.0**column.decimals
        if column.words:
            words = np.array([word if word not in ("", "null") else "nan" for word in column.words], float)
            is_word = codes < len(words)
            numbers[is_word] = words[codes[is_word]]
        return numbers

    def _find(self, path: Sequence[str]) -> tuple[Any, Sequence[str]]:
        """As far as the layout names the path, and the rest of it."""
        found: Any = self._layout.fields
        while path and isinstance(found, dict):
            found, path = found.get(path[0], (0, 0)), path[1:]
        return found, path

    def _within(self, span: PartRange, path: Sequence[str], rows: Rows) -> list[Any]:
        first, stop = span
        if (first, stop) not in self._decoded:
            texts = self._spell(self._layout.parts[first:stop], self._all)
            value_of = {text: msgspec.json.decode(text or "null") for text in set(texts)}
            self._decoded[first, stop] = list(map(value_of.__getitem__, texts))
        decoded = self._decoded[first, stop]
        values = list(map(decoded.__getitem__, rows.tolist()))
        for key in path:
            values = [value.get(key) if value else None for value in values]
        return values

    def _codes(self, column: PackedColumn, rows: Rows) -> np.ndarray:
        byte, bit = divmod(column.start_bit, 8)
        return ((self._windows[:, byte][rows] << bit) >> (64 - column.bits)).view(np.int64)

    def _spell(self, parts: Sequence[str | PackedColumn], rows: Rows) -> list[str]:
        if all(isinstance(part, str) for part in parts):
            return ["".join(map(str, parts))] * len(rows)
        template: list[str] = []
        fillings: list[list[Any]] = []
        for part in parts:
            if isinstance(part, str):
                template.append(part.replace("%", "%%"))
                continue
            codes, words = self._codes(part, rows), part.words
            number = f"%de-{part.decimals}" if part.decimals else "%d"
            template.append("%s" if words else number)
            fillings.append(
                [words[code] if code < len(words) else number % (code + part.base) for code in codes.tolist()]
                if words
                else (codes + part.base).tolist()
            )
        return list(map("".join(template).__mod__, zip(*fillings, strict=True)))
