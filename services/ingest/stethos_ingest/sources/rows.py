"""Slow values that arrive one at a time, made into rows that hold all of an asset's values."""

import functools
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from stethos_common.clock import to_datetime
from stethos_common.errors import BadInput
from stethos_common.windows import Telemetry
from stethos_ingest.bodies import TelemetryBody

TRACKED_ASSETS = 100_000
_TIME = attrgetter("time_us")


class SlowValues(NamedTuple):
    time_us: int
    values: Mapping[str, float | None]
    """None ends a value's hold."""
    units: Mapping[str, str]
    hold_us: float = math.inf
    context: Mapping[str, Any] = {}


class _Held(NamedTuple):
    value: float
    unit: str | None
    from_us: int
    until_us: float


def _moment(time_us: int) -> datetime:
    try:
        return to_datetime(time_us)
    except OverflowError:
        raise BadInput("the time is outside the years 1 to 9999: check the sender's clock") from None


class RowAssembler:
    def __init__(self) -> None:
        self._held = functools.lru_cache(TRACKED_ASSETS)(lambda asset: dict[str, _Held]())

    def telemetry(self, asset: str, readings: Sequence[SlowValues], *, backfill: bool) -> list[Telemetry]:
        held = self._held(asset)
        rows = []
        units: dict[str, str] = {}
        for time_us, together in groupby(sorted(readings, key=_TIME), key=_TIME):
            for reading in together:
                context, until_us = reading.context, time_us + reading.hold_us
                for name, value in reading.values.items():
                    if value is None:
                        held.pop(name, None)
                    else:
                        held[name] = _Held(value, reading.units.get(name), time_us, until_us)
            current = {name: each for name, each in held.items() if each.from_us <= time_us <= each.until_us}
            if current:
                values = {name: each.value for name, each in current.items()}
                rows.append({"time": _moment(time_us), "values": values, "context": context})
                units |= {name: each.unit for name, each in current.items() if each.unit}
        if not rows:
            return []
        body = TelemetryBody.parse({"rows": rows, "units": units, "backfill": backfill})
        return body.messages(asset)
