"""An entry of the plant file: where a sensor's samples, slow values or operating point are found.

A place is a path in a JSON message, a Sparkplug metric or an OPC UA node.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StringConstraints, field_validator, model_validator

from stethos_common.clock import SECOND_US, now_us
from stethos_common.declared import Declared, Identifier, Name, Positive
from stethos_common.errors import BadInput
from stethos_common.limits import MAX_CHANNELS
from stethos_common.profiles import Channel
from stethos_common.units import parse_unit
from stethos_common.windows import Context, Window
from stethos_ingest.bodies import RowContext, checked_rate
from stethos_store.operating_points import PointChange

Place = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Places = Annotated[dict[Name, Place], Field(max_length=MAX_CHANNELS)]

CONTEXT_FIELDS = tuple(RowContext.model_fields)
_SLOWER = "List slower signals under `values`"


class Feed(Declared):
    asset: Identifier | None = None
    sensor: Identifier | None = None
    backfill: bool = False

    channels: Places = {}
    sample_rate: Annotated[float | Place | None, Field(union_mode="left_to_right")] = None
    unit: Name | None = None
    scale: float = 1.0
    time_marks: Literal["first", "last"] = "first"
    """The sample of a block that its timestamp belongs to."""

    values: Places = {}
    units: dict[Name, Name] = {}

    rpm: Place | None = None
    load: Place | None = None
    program: Place | None = None
    cycle: Place | None = None
    rpm_scale: Positive = 1.0
    hold_s: Positive | None = None

    @field_validator("channels", "values", mode="before")
    @classmethod
    def _named_as_found(cls, places: Any) -> Any:
        return {str(place): place for place in places} if isinstance(places, list) else places

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.channels and self.sample_rate is None:
            raise ValueError("channels need a sample_rate: a number of Hz, or where to find it")
        if self.sample_rate is not None and not self.channels:
            raise ValueError("sample_rate belongs with channels")
        if isinstance(self.sample_rate, float):
            checked_rate(self.sample_rate, _SLOWER)
        if self.unit:
            parse_unit(self.unit)
        if unknown := self.units.keys() - self.values.keys():
            raise ValueError(f"units names {min(unknown)!r}, which is not among the values")
        return self

    def check_named(self, captured: str = "") -> None:
        """`captured` is a topic whose `{asset}` and `{sensor}` stand in for the fields."""
        if not self.asset and "{asset}" not in captured:
            raise ValueError("name the asset")
        if self.channels and not self.sensor and "{sensor}" not in captured:
            raise ValueError("name the sensor that the channels belong to")

    @property
    def context_places(self) -> dict[str, str]:
        return {field: place for field in CONTEXT_FIELDS if (place := getattr(self, field))}

    def places(self) -> list[str]:
        rate = [self.sample_rate] if isinstance(self.sample_rate, str) else []
        return [*self.channels.values(), *rate, *self.values.values(), *self.context_places.values()]

    def origin(self, field: str) -> str:
        return f"{self.asset or ''}/{self.sensor or ''}/{field}/{getattr(self, field)}"

    def context_value(self, field: str, value: Any) -> Any:
        if value is None or (isinstance(value, str) and not value):
            return None
        if field == "program":
            is_whole = isinstance(value, float) and value.is_integer()
            value = int(value) if is_whole else value
        elif math.isfinite(value := number(value, field)):
            # A drive that runs backwards reports a negative speed.
            value = abs(value) * self.rpm_scale if field == "rpm" else value
        else:
            return None
        return getattr(RowContext.parse({field: value}), field)

    def change(
        self, asset: str, sensor: str | None, field: str, value: Any, time_us: int | None
    ) -> PointChange:
        moment_us = now_us() if time_us is None else time_us
        until_us = moment_us + round(self.hold_s * SECOND_US) if self.hold_s else None
        value, is_stamped = self.context_value(field, value), time_us is not None
        return PointChange(
            asset, sensor or "", field, value, moment_us, is_stamped, self.origin(field), until_us
        )

    def block(
        self, asset: str, sensor: str, arrays: Mapping[str, Any], rate: Any, time_us: int, context: Context
    ) -> Window:
        rate_hz = checked_rate(number(rate, "sample_rate"), _SLOWER)
        rows = [as_samples(name, values) for name, values in arrays.items()]
        if len({row.size for row in rows}) > 1:
            lengths = ", ".join(f"{name} has {row.size}" for name, row in zip(arrays, rows, strict=True))
            raise BadInput(f"the channels differ in length: {lengths} samples")
        samples = np.stack(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            scale = np.float32(self.scale)
            if scale != 1:
                samples *= scale
        if self.time_marks == "last":
            time_us -= round((samples.shape[1] - 1) * SECOND_US / rate_hz)
        return Window(
            asset=asset,
            sensor=sensor,
            start_us=time_us,
            sample_rate_hz=rate_hz,
            channels=tuple(Channel(name, self.unit or "") for name in arrays),
            samples=samples,
            context=context,
            backfill=self.backfill,
            scale=float(scale) if all(map(_may_be_counts, arrays.values())) else None,
        )


def _may_be_counts(values: Any) -> bool:
    """Whether they seem to be a 16-bit sensor's. Each is checked before it travels as one."""
    if isinstance(values, np.ndarray):
        return values.itemsize <= 2
    return isinstance(values, list) and bool(values) and isinstance(values[0], int)


def number(value: Any, name: str) -> float:
    """Gateways often write numbers as text, and flags as true or false."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        raise BadInput(f"{name} should be a number, and is {shown(value)}") from None


def shown(value: Any) -> str:
    if isinstance(value, list | dict | np.ndarray):
        return "an object" if isinstance(value, dict) else "an array"
    return "missing" if value is None else repr(value)[:60]


def as_samples(name: str, values: Any) -> np.ndarray:
    if not isinstance(values, list | np.ndarray | int | float):
        raise BadInput(f"channel {name!r} should be an array of numbers, and is {shown(values)}")
    try:
        with np.errstate(over="ignore"):
            samples = np.atleast_1d(np.asarray(values, dtype=np.float32))
        if samples.ndim == 1:
            return samples
    except (TypeError, ValueError, OverflowError):
        pass
    raise BadInput(f"channel {name!r} should be a flat array of numbers, and holds something else")
