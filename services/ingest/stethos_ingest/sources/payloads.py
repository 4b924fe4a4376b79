"""Messages in a device's own format: JSON read by path, or raw numbers after a fixed header."""

import codecs
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import jmespath
import numpy as np
from jmespath.exceptions import JMESPathError
from msgspec.structs import replace
from pydantic import Field, RootModel, TypeAdapter, ValidationError, model_validator

from stethos_common.clock import SECOND_US, now_us
from stethos_common.declared import Declared, Identifier, Name
from stethos_common.errors import BadInput, TooLarge
from stethos_common.limits import MAX_BODY_BYTES, MAX_TELEMETRY_ROWS
from stethos_common.windows import Context, Window
from stethos_ingest.bodies import parse_json
from stethos_ingest.sources.arrivals import Untimed
from stethos_ingest.sources.feeds import Feed, Place, number, shown
from stethos_ingest.sources.intake import Decoded, Received
from stethos_ingest.sources.native_format import decode_native
from stethos_ingest.sources.rows import RowAssembler, SlowValues
from stethos_ingest.sources.times import parse_time_us

WHOLE_MESSAGE = "@"
# How long a slow value fills the rows that an asset's other topics make, unless `hold_s` says.
VALUE_HOLD_S = 60

Number = Literal[
    "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"
]
_Document: Any = RootModel[Any]
_IDENTIFIER = TypeAdapter(Identifier)
_path = functools.cache(jmespath.compile)


class BinaryLayout(Declared):
    dtype: Number = "float32"
    layout: Literal["interleaved", "planar"] = "interleaved"
    byte_order: Literal["little", "big"] = "little"
    header: Annotated[dict[Name, Number], Field(max_length=256)] = {}
    """The fields before the samples, in order and without padding."""

    def document(self, payload: bytes, channels: Mapping[str, str]) -> dict[str, Any]:
        order: Any = self.byte_order
        header = np.dtype([(name, np.dtype(kind).newbyteorder(order)) for name, kind in self.header.items()])
        dtype, count = np.dtype(self.dtype).newbyteorder(order), len(channels) or 1
        length, rest = divmod(len(payload) - header.itemsize, dtype.itemsize * count)
        if length < 0 or (rest and channels):
            raise BadInput(
                f"{len(payload)} bytes do not make a header of {header.itemsize} bytes "
                f"and {len(channels)} channels of {self.dtype} of equal length"
            )
        fields = np.frombuffer(payload, header, 1)[0].item() if self.header else ()
        flat = np.frombuffer(payload, dtype, length * count, header.itemsize)
        arrays = flat.reshape(count, length) if self.layout == "planar" else flat.reshape(length, count).T
        return dict(zip(self.header, fields, strict=True)) | dict(
            zip(channels.values(), arrays, strict=False)
        )


class MessageFeed(Feed):
    """With no places at all, messages are in Stethos's own format."""

    time: Place | None = None
    time_zone: ZoneInfo | None = None
    each: Place | None = None
    """An array of records, to which the other paths then apply."""
    when: Place | None = None
    binary: BinaryLayout | None = None

    @model_validator(mode="after")
    def _places_can_be_found(self) -> Self:
        if not self.places() and (self.time or self.each or self.when or self.binary):
            raise ValueError(
                "say what to take from the message: channels, values, rpm, load, program or cycle"
            )
        if self.each and not self.time:
            raise ValueError("the records of `each` need a time")
        if self.binary:
            fields = {*self.binary.header, *self.channels.values()}
            if unknown := {*self.places(), *filter(None, [self.time, self.each])} - fields:
                raise ValueError(f"{min(unknown)!r} is not a field of the binary header")
        for path in filter(
            None, [self.when, *(() if self.binary else [*self.places(), self.time, self.each])]
        ):
            try:
                _path(path)
            except JMESPathError:
                raise ValueError(
                    f'{path!r} is not a JMESPath: write it like data.accel[0]."x-axis"'
                ) from None
        return self

    def find(self, place: str, record: Any) -> Any:
        return record[place] if self.binary else _search(place, record)


def _search(path: str, record: Any) -> Any:
    try:
        return _path(path).search(record)
    # The library lets Python's own errors through, as when a text is compared with a number.
    except (JMESPathError, TypeError, ValueError, ArithmeticError) as error:
        raise BadInput(f"the path {path} does not fit the message: {str(error)[:200]}") from None


class PayloadDecoder:
    def __init__(self) -> None:
        self._rows = RowAssembler()

    def receive(
        self,
        key: str,
        payload: bytes,
        feeds: Iterable[tuple[MessageFeed, Mapping[str, str]]],
        *,
        is_old: bool = False,
    ) -> Iterator[Received]:
        """`feeds` come with the names in the topic. Of an old message, only the context counts."""
        parsed: list[Any] = []

        def document() -> Any:
            if not parsed:
                parsed.append(parse_json(_Document, payload.removeprefix(codecs.BOM_UTF8)).root)
            return parsed[0]

        for feed, names in feeds:
            if not is_old or (feed.context_places and not feed.channels):
                yield Received(
                    key, payload, functools.partial(self._decode, feed, names, payload, document, is_old)
                )

    def _decode(
        self,
        feed: MessageFeed,
        names: Mapping[str, str],
        payload: bytes,
        document: Callable[[], Any],
        is_old: bool,
    ) -> Decoded:
        if len(payload) > MAX_BODY_BYTES:
            raise TooLarge(f"the message is past the limit of {MAX_BODY_BYTES // 2**20} MiB")
        asset, sensor = feed.asset or _named(names, "asset"), feed.sensor or _named(names, "sensor")
        if not feed.places():
            messages = decode_native(payload, asset, sensor)
            return [replace(message, backfill=True) for message in messages] if feed.backfill else messages
        assert asset
        decoded: list[Any] = []
        readings = []
        for record in _records(feed, payload, document):
            time_us = parse_time_us(feed.find(feed.time, record), feed.time_zone) if feed.time else None
            stated = _found(feed, feed.context_places, record)
            context = {field: feed.context_value(field, value) for field, value in stated.items()}
            values = {name: number(value, name) for name, value in _found(feed, feed.values, record).items()}
            if feed.channels:
                decoded.append(self._block(feed, asset, sensor or "", record, time_us, context))
            elif stated or values:
                decoded += [
                    feed.change(asset, sensor, field, value, time_us) for field, value in stated.items()
                ]
            else:
                raise BadInput(f"the message has nothing at {', '.join(feed.places()[:8])}")
            if values and not is_old:
                hold_us = (feed.hold_s or VALUE_HOLD_S) * SECOND_US
                readings.append(SlowValues(time_us or now_us(), values, feed.units, hold_us, context))
        return (
            decoded + self._rows.telemetry(asset, readings, backfill=feed.backfill) if readings else decoded
        )

    def _block(
        self,
        feed: MessageFeed,
        asset: str,
        sensor: str,
        record: Any,
        time_us: int | None,
        context: dict[str, Any],
    ) -> Window | Untimed:
        arrays = {name: feed.find(place, record) for name, place in feed.channels.items()}
        rate = feed.find(feed.sample_rate, record) if isinstance(feed.sample_rate, str) else feed.sample_rate
        own = Context(context.get("rpm"), context.get("load"), context.get("program"))
        block = feed.block(asset, sensor, arrays, rate, time_us or 0, own)
        return block if time_us else Untimed(block)


def _found(feed: MessageFeed, places: Mapping[str, str], record: Any) -> dict[str, Any]:
    found = {name: feed.find(place, record) for name, place in places.items()}
    return {
        name: value
        for name, value in found.items()
        if value is not None and (value != "" or name == "program")
    }


def _named(names: Mapping[str, str], field: str) -> str | None:
    try:
        return _IDENTIFIER.validate_python(names[field]) if field in names else None
    except ValidationError:
        raise BadInput(
            f"{shown(names[field])} in the topic cannot be the name of a declared {field}"
        ) from None


def _records(feed: MessageFeed, payload: bytes, document: Callable[[], Any]) -> list[Any]:
    if feed.binary:
        whole: Any = feed.binary.document(payload, feed.channels)
    elif feed.places() == [WHOLE_MESSAGE] == [feed.program] and not payload.startswith((b'"', b"{", b"[")):
        whole = payload.decode(errors="replace").strip()
    else:
        whole = document()
    if feed.when and not _search(feed.when, whole):
        return []
    records = feed.find(feed.each, whole) if feed.each else [whole]
    if not isinstance(records, list):
        raise BadInput(f"{feed.each} should be an array of records, and is {shown(records)}")
    if len(records) > MAX_TELEMETRY_ROWS:
        raise TooLarge(f"the message has over {MAX_TELEMETRY_ROWS:,} records")
    return records
