"""Messages as request bodies, with neighbouring blocks joined so that each request is worth its cost."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Self
from urllib.parse import quote

import numpy as np
from msgspec.structs import asdict, replace

from stethos.client.transport import Transport
from stethos_common.clock import SECOND_US, to_iso, to_us
from stethos_common.counts import as_counts
from stethos_common.errors import BadInput
from stethos_common.joint_channels import is_joint_unit
from stethos_common.profiles import Channel
from stethos_common.units import UNCALIBRATED, parse_unit
from stethos_common.windows import Context, Telemetry, Window

MAX_BATCH_BYTES = 16 * 2**20
_TELEMETRY_VALUES_PER_REQUEST = 100_000
# What a count of a 16-bit WAV file is read as.
_WAV_SCALE = 2.0**-15


def route(*steps: str) -> str:
    """A name stays one step of the path, whatever it holds."""
    return "/v1/" + "/".join(quote(step, safe="").replace(".", "%2E") for step in steps)


class Batches:
    """Holds each sensor's blocks until they are `batch_s` long. What a failed request held stays queued."""

    def __init__(self, transport: Transport, batch_s: float) -> None:
        self._transport, self._batch_us = transport, batch_s * SECOND_US
        self._open: dict[tuple[str, str], list[Window]] = {}
        self._ready: deque[list[Window] | Window | Telemetry] = deque()
        self.accepted = 0

    def add(self, message: Window | Telemetry) -> None:
        if isinstance(message, Telemetry) or message.spectrum:
            self._ready.append(message)
        else:
            sensor = (message.asset, message.sensor)
            for block in message.cut():
                if sensor in self._open and not _continues(self._open[sensor][-1], block):
                    self._ready.append(self._open.pop(sensor))
                blocks = self._open.setdefault(sensor, [])
                blocks.append(block)
                span_us = block.end_us - blocks[0].start_us + 1
                size = span_us / SECOND_US * block.sample_rate_hz * block.samples[:, 0].nbytes
                if span_us >= self._batch_us or size >= MAX_BATCH_BYTES:
                    self._ready.append(self._open.pop(sensor))
        self._send_ready()

    def flush(self) -> None:
        self._ready.extend(self._open.values())
        self._open.clear()
        self._send_ready()

    def _send_ready(self) -> None:
        while self._ready:
            batch = self._ready[0]
            try:
                self.accepted += self._post(batch)
            except BadInput:
                # It would be refused again, and hold up all that follows.
                self._ready.popleft()
                raise
            self._ready.popleft()

    def _post(self, batch: list[Window] | Window | Telemetry) -> int:
        if isinstance(batch, Telemetry):
            return self._post_rows(batch)
        return self._post_spectrum(batch) if isinstance(batch, Window) else self._post_blocks(batch)

    def _post_spectrum(self, window: Window) -> int:
        spectrum, names = window.spectrum, [channel.name for channel in window.channels]
        assert spectrum
        body = {
            "start": to_iso(window.start_us),
            "resolution": spectrum.resolution_hz,
            "first_frequency": spectrum.first_line * spectrum.resolution_hz,
            "channels": dict(zip(names, window.values.tolist(), strict=True)),
            "units": {channel.name: channel.unit for channel in window.channels},
            "amplitude": "rms",
            "taper": spectrum.taper,
            "envelope": spectrum.is_envelope,
            "context": asdict(window.context),
            "backfill": window.backfill,
        }
        path = route("assets", window.asset, "sensors", window.sensor, "spectra")
        return self._transport.request("POST", path, json=body).json()["accepted"]

    def _post_blocks(self, blocks: list[Window]) -> int:
        first = blocks[0]
        names = [channel.name for channel in first.channels]
        units = [channel.unit for channel in first.channels]
        if len(names) == 1 and "," in names[0]:
            raise BadInput(
                f"the server would read the channel {names[0]!r} as a list: name it without a comma"
            )
        numbers, described = _smallest(blocks)
        query = {
            **described,
            "start": to_iso(first.start_us),
            "sample_rate": first.sample_rate_hz,
            "channels": names,
            "layout": "planar",
            **({"unit": units[0]} if len(set(units)) == 1 else {"units": units}),
            "backfill": first.backfill,
            **asdict(first.context),
        }
        response = self._transport.request(
            "POST",
            route("assets", first.asset, "sensors", first.sensor, "samples"),
            query,
            content=numbers.tobytes(),
            headers={"Content-Type": "application/octet-stream"},
        )
        return response.json()["accepted"]

    def _post_rows(self, message: Telemetry) -> int:
        names = [channel.name for channel in message.channels]
        rows: list[dict[str, Any]] = []
        for index, (time_us, values) in enumerate(
            zip(message.times_us.tolist(), message.values.T.tolist(), strict=True)
        ):
            context = asdict(message.contexts[index]) if message.contexts else {}
            if message.cycles is not None and math.isfinite(message.cycles[index]):
                context["cycle"] = float(message.cycles[index])
            readings = {
                name: value if math.isfinite(value) else None
                for name, value in zip(names, values, strict=True)
            }
            rows.append({"time": to_iso(time_us), "values": readings, "context": context})
        body = {
            "units": {channel.name: channel.unit for channel in message.channels if channel.unit},
            "backfill": message.backfill,
        }
        step, path = _TELEMETRY_VALUES_PER_REQUEST // len(names), route("assets", message.asset, "telemetry")
        accepted = 0
        for start in range(0, len(rows), step):
            response = self._transport.request("POST", path, json=body | {"rows": rows[start : start + step]})
            accepted += response.json()["accepted"]
        return accepted


def _smallest(blocks: Sequence[Window]) -> tuple[np.ndarray, dict[str, Any]]:
    """The numbers to send for the blocks' samples, and what the query must say of them."""
    samples = np.concatenate([block.samples for block in blocks], axis=1, dtype="<f4")
    scale = blocks[0].scale or _WAV_SCALE
    # The first few rule most signals out.
    if as_counts(samples[:, :16], scale) is not None and (counts := as_counts(samples, scale)) is not None:
        return counts, {"dtype": "int16", "scale": scale}
    return samples, {}


def _continues(last: Window, block: Window) -> bool:
    same = all(
        getattr(last, name) == getattr(block, name)
        for name in ("sample_rate_hz", "channels", "context", "backfill")
    )
    # Each time is rounded to the microsecond by itself.
    return same and abs(block.start_us - last.end_us) <= 1


class Sender:
    """One sensor's samples as they are acquired. Times follow from their count, so they do not jitter."""

    def __init__(
        self,
        batches: Batches,
        asset: str,
        sensor: str,
        sample_rate: float,
        channels: Sequence[str],
        unit: str | Mapping[str, str] | None,
    ) -> None:
        if not sample_rate > 0:
            raise BadInput(f"a sample rate of {sample_rate} Hz is not above 0")
        units = unit if isinstance(unit, Mapping) else dict.fromkeys(channels, unit or UNCALIBRATED)
        if unknown := units.keys() - set(channels):
            raise BadInput(f"unit names {min(unknown)!r}, which is not among the channels")
        self._batches = batches
        self._blank = Window(
            asset=asset,
            sensor=sensor,
            start_us=0,
            sample_rate_hz=sample_rate,
            channels=tuple(Channel(name, _checked_unit(units.get(name, UNCALIBRATED))) for name in channels),
            samples=np.empty((len(channels), 0), np.float32),
        )
        self._written: int | None = None

    def write(
        self,
        samples: Any,
        *,
        start: datetime | None = None,
        rpm: float | None = None,
        load: float | None = None,
        program: str | None = None,
    ) -> None:
        """`samples` has the shape (samples,) or (samples, channels), or maps each channel to its samples.

        `start` is needed for the first samples, and for the first after a gap.
        """
        names = [channel.name for channel in self._blank.channels]
        if isinstance(samples, Mapping):
            samples = np.column_stack([samples[name] for name in names])
        # A copy, since drivers fill the same buffer again.
        rows = np.array(samples, np.float32, ndmin=1)
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.shape[1:] != (len(names),):
            raise BadInput(f"samples of shape {rows.shape} are not a column for each of {', '.join(names)}")
        if start is not None:
            if start.tzinfo is None:
                raise BadInput("start needs a time zone, as datetime.now(UTC) has")
            self._blank, self._written = replace(self._blank, start_us=to_us(start)), 0
        if self._written is None:
            raise BadInput("give the time of the first sample as start")
        start_us = self._blank.time_us(self._written)
        self._written += len(rows)
        if len(rows):
            scale = 1.0 if getattr(samples, "dtype", None) == np.int16 else None
            block = replace(self._blank, start_us=start_us, samples=rows.T, scale=scale)
            self._batches.add(replace(block, context=Context(rpm, load, program)))

    def flush(self) -> None:
        """Returns once all that was written is durable on the server."""
        self._batches.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()


def _checked_unit(unit: str) -> str:
    return unit if is_joint_unit(unit) else parse_unit(unit)
