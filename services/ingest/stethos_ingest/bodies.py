"""What senders post, checked once and turned into messages."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import AwareDatetime, Field, ValidationError, field_validator, model_validator

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import to_us
from stethos_common.counts import scaled
from stethos_common.declared import Declared, Name, Positive, describe_errors
from stethos_common.errors import BadInput, TooLarge
from stethos_common.limits import (
    MAX_CHANNELS,
    MAX_JSON_VALUES,
    MAX_SAMPLE_RATE_HZ,
    MAX_TELEMETRY_ROWS,
    MIN_SAMPLE_RATE_HZ,
)
from stethos_common.profiles import Channel
from stethos_common.sent_spectra import TO_RMS, Amplitude, FrequencyUnit, Taper, hz_per_unit, sent_spectrum
from stethos_common.windows import Context, Telemetry, Window
from stethos_files.spectrum_scales import read_scale

Body = TypeVar("Body", bound=Declared)
Reading = Annotated[float, Field(strict=True, allow_inf_nan=True)] | None
Rpm = Annotated[float, Field(ge=0, le=1e7)]
Load = Annotated[float, Field(ge=-1e4, le=1e4)]
ChannelValues = Annotated[
    dict[Name, Annotated[list[Reading], Field(fail_fast=True)]], Field(min_length=1, fail_fast=True)
]

# Keeps a message far below Kafka's limit, and a stage's step short.
TELEMETRY_ROWS_PER_MESSAGE = 1000
# Of a block of joint channels, which becomes rows of telemetry.
SLOWEST_JOINT_RATE_HZ = 1


def parse_json(kind: type[Body], body: bytes) -> Body:
    if not body.strip():
        raise BadInput("the body is empty")
    # Counted before parsing: a value takes far more memory than its text, and a name or container more still.
    if body.count(b",") + 8 * sum(map(body.count, (b"[", b"{", b'":'))) > MAX_JSON_VALUES:
        raise TooLarge(
            f"the JSON holds over {MAX_JSON_VALUES:,} values: send smaller blocks, or a binary body"
        )
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise BadInput(describe_errors(error.errors(include_input=False, include_url=False))) from None


def checked_rate(rate_hz: float, remedy: str = "Send slower values as telemetry") -> float:
    """Before a block is made, since one at 0 Hz has no end to date it by."""
    if not MIN_SAMPLE_RATE_HZ <= rate_hz <= MAX_SAMPLE_RATE_HZ:
        raise BadInput(
            f"sample_rate is {rate_hz:g}, and must be from {MIN_SAMPLE_RATE_HZ} to "
            f"{MAX_SAMPLE_RATE_HZ:,} Hz. {remedy}"
        )
    return rate_hz


class ContextBody(Declared):
    rpm: Rpm | None = None
    load: Load | None = None
    program: Name | None = None

    def as_context(self) -> Context:
        return Context(self.rpm, self.load, self.program)


class BlockHeader(Declared):
    start: AwareDatetime
    sample_rate: float
    unit: Name | None = None
    backfill: bool = False

    def block(
        self,
        asset: str,
        sensor: str,
        units: Sequence[tuple[str, str | None]],
        samples: np.ndarray,
        context: Context,
        scale: float | None = None,
    ) -> Window:
        """`units` has each channel's name, and its own unit if it has one."""
        # A robot's joints may come slower than a waveform, and only the gateway can tell them apart.
        if not SLOWEST_JOINT_RATE_HZ <= self.sample_rate <= MAX_SAMPLE_RATE_HZ:
            checked_rate(self.sample_rate)
        return Window(
            asset=asset,
            sensor=sensor,
            start_us=to_us(self.start),
            sample_rate_hz=self.sample_rate,
            channels=tuple(Channel(name, unit or self.unit or "") for name, unit in units),
            samples=samples,
            context=context,
            backfill=self.backfill,
            scale=scale,
        )


def _as_array(channels: dict[str, list[float | None]], units: dict[str, str], of: str) -> np.ndarray:
    """`of` is what a channel's values are called."""
    lengths = {name: len(values) for name, values in channels.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in list(lengths.items())[:8])
        raise BadInput(f"the channels differ in length: {listed} {of}")
    if unknown := units.keys() - channels.keys():
        raise BadInput(f"units names {min(unknown)!r}, which is not among the channels")
    with np.errstate(over="ignore"):
        return np.array(list(channels.values()), dtype=np.float32)


class JsonBlock(BlockHeader):
    channels: ChannelValues
    units: Annotated[dict[Name, Name], Field(fail_fast=True)] = {}
    context: ContextBody = ContextBody()

    def message(self, asset: str, sensor: str) -> Window:
        samples = _as_array(self.channels, self.units, "samples")
        units = [(name, self.units.get(name)) for name in self.channels]
        return self.block(asset, sensor, units, samples, self.context.as_context())


class SpectrumBody(Declared):
    start: AwareDatetime
    resolution: Positive
    """How far apart the lines are, in `frequency_unit`."""
    first_frequency: Annotated[float, Field(ge=0, le=1e8)] = 0.0
    frequency_unit: FrequencyUnit = "hz"
    channels: ChannelValues
    unit: Name | None = None
    units: Annotated[dict[Name, Name], Field(fail_fast=True)] = {}
    amplitude: Amplitude | None = None
    """Needed unless the unit says it, as `in/s pk` does."""
    taper: Taper | None = None
    envelope: bool = False
    context: ContextBody = ContextBody()
    backfill: bool = False

    def message(self, asset: str, sensor: str) -> Window:
        amplitudes = _as_array(self.channels, self.units, "lines")
        scales = [read_scale(self.units.get(name) or self.unit or "") for name in self.channels]
        for row, scale in zip(amplitudes, scales, strict=True):
            if scale.power:
                raise BadInput("the unit is of a power or its density: send amplitudes")
            if len(said := {scale.amplitude, self.amplitude} - {None}) != 1:
                raise BadInput(
                    "the unit and `amplitude` disagree: drop one"
                    if said
                    else "say what the lines' heights are: give amplitude as rms, peak or peak_to_peak"
                )
            row *= TO_RMS[scale.amplitude or self.amplitude or "rms"]
        if len(envelopes := {scale.is_envelope or self.envelope for scale in scales}) > 1:
            raise BadInput("only some channels are of an envelope: send those in a request of their own")
        to_hz = hz_per_unit(self.frequency_unit, self.context.rpm)
        spectrum = sent_spectrum(
            amplitudes,
            first_hz=to_hz * self.first_frequency,
            resolution_hz=to_hz * self.resolution,
            taper=self.taper,
            is_envelope=envelopes.pop(),
        )
        return Window.of_spectrum(
            spectrum,
            asset=asset,
            sensor=sensor,
            start_us=to_us(self.start),
            channels=tuple(
                Channel(name, each.unit) for name, each in zip(self.channels, scales, strict=True)
            ),
            context=self.context.as_context(),
            backfill=self.backfill,
        )


class BinaryHeader(BlockHeader, ContextBody):
    """Describes a body of raw little-endian numbers."""

    channels: Annotated[list[Name], Field(min_length=1)]
    units: list[Name] = Field(default_factory=list)
    dtype: Literal["float32", "float64", "int16", "int32"] = "float32"
    layout: Literal["interleaved", "planar"] = "interleaved"
    scale: float = 1.0

    @field_validator("channels", "units", mode="before")
    @classmethod
    def _comma_separated(cls, names: Any) -> Any:
        return names.split(",") if isinstance(names, str) else names

    def message(self, asset: str, sensor: str, body: bytes | memoryview) -> Window:
        dtype, count = np.dtype(self.dtype).newbyteorder("<"), len(self.channels)
        if self.units and len(self.units) != count:
            raise BadInput(f"there are {count} channels and {len(self.units)} units: give one for each")
        if len(body) % (dtype.itemsize * count):
            raise BadInput(f"{len(body)} bytes do not make {count} channels of {self.dtype} of equal length")
        flat = np.frombuffer(body, dtype)
        length = flat.size // count
        stored = flat.reshape(count, length) if self.layout == "planar" else flat.reshape(length, count).T
        units = list(zip_longest(self.channels, self.units))
        scale = self.scale if self.dtype == "int16" else None
        return self.block(asset, sensor, units, scaled(stored, self.scale), self.as_context(), scale)


class RowContext(ContextBody):
    cycle: float | None = None


class TelemetryRow(Declared):
    time: AwareDatetime
    values: Annotated[dict[Name, Reading], Field(fail_fast=True)]
    context: RowContext = RowContext()

    @model_validator(mode="before")
    @classmethod
    def _flat_row(cls, row: Any) -> Any:
        """A row may also hold its values and its context side by side with its time."""
        if not isinstance(row, dict) or "values" in row:
            return row
        values = {name: None if value == "" else value for name, value in row.items()}
        own = {name: values.pop(name) for name in ("time", "context") if name in values}
        beside = {name: values.pop(name) for name in RowContext.model_fields if name in values}
        return {"context": beside, **own, "values": values}


_Rows = dict[int, tuple[dict[str, float], RowContext]]
"""By time."""


class TelemetryBody(Declared):
    rows: Annotated[list[TelemetryRow], Field(min_length=1, max_length=MAX_TELEMETRY_ROWS, fail_fast=True)]
    units: Annotated[dict[Name, Name], Field(fail_fast=True)] = {}
    backfill: bool = False

    @model_validator(mode="before")
    @classmethod
    def _bare_rows(cls, body: Any) -> Any:
        return {"rows": body} if isinstance(body, list) else body

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        columns = len(self._names())
        if columns > MAX_CHANNELS or columns * len(self.rows) > MAX_JSON_VALUES:
            raise ValueError(
                f"send at most {MAX_CHANNELS} names, and {MAX_JSON_VALUES:,} names × rows, at a time"
            )
        return self

    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.values))

    def messages(self, asset: str) -> list[Telemetry]:
        names = self._names()
        return [message for rows in self._layers() for message in self._messages(asset, names, rows)]

    def _layers(self) -> list[_Rows]:
        """Rows of one instant make one row. Where a name has another value, the row goes a layer further."""
        layers: list[_Rows] = [{}]
        depths: dict[int, int] = {}
        for row in self.rows:
            time_us = to_us(row.time)
            values = {
                name: value
                for name, value in row.values.items()
                if value is not None and math.isfinite(value)
            }
            depth = depths.get(time_us, 0)
            known, _ = layers[depth].setdefault(time_us, (values, row.context))
            if known is values:
                continue
            if all(known.get(name, value) == value for name, value in values.items()):
                known.update(values)
                continue
            depth = depths[time_us] = depth + 1
            if depth == len(layers):
                layers.append({})
            layers[depth][time_us] = (values, row.context)
        return layers

    def _messages(self, asset: str, names: Sequence[str], merged: _Rows) -> list[Telemetry]:
        times = sorted(merged)
        messages = []
        for start in range(0, len(times), TELEMETRY_ROWS_PER_MESSAGE):
            batch = times[start : start + TELEMETRY_ROWS_PER_MESSAGE]
            rows, contexts = zip(*(merged[time_us] for time_us in batch), strict=True)
            cycles = np.array([context.cycle for context in contexts], dtype=np.float64)
            conditions = tuple(context.as_context() for context in contexts)
            messages.append(
                Telemetry(
                    asset=asset,
                    sensor=TELEMETRY_SENSOR,
                    times_us=np.array(batch, dtype=np.int64),
                    channels=tuple(Channel(name, self.units.get(name, "")) for name in names),
                    values=np.array([[row.get(name) for row in rows] for name in names], dtype=np.float64),
                    contexts=() if set(conditions) == {Context()} else conditions,
                    cycles=None if np.isnan(cycles).all() else cycles,
                    backfill=self.backfill,
                )
            )
        return messages
