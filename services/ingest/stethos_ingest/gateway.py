"""The one way in. Every route and live source hands its messages to `Gateway.accept`.

Its answer depends on no earlier data, so any replica gives the same.
"""

import asyncio
import contextlib
import functools
import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from stethos_common import limits
from stethos_common.assessments import Assessment
from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import now_us
from stethos_common.dead_letters import DeadLetter
from stethos_common.errors import BadInput, NotFound, TooLarge
from stethos_common.profiles import Channel
from stethos_common.topics import SAMPLES
from stethos_common.units import UNCALIBRATED, parse_unit
from stethos_common.windows import Telemetry, Window
from stethos_diagnosis.telemetry.conversions import conversion
from stethos_ingest.bodies import checked_rate
from stethos_ingest.clocks import check_times, clock_fault
from stethos_ingest.contacts import ContactBook
from stethos_ingest.joint_blocks import CACHED_LAYOUTS, with_joints_as_rows
from stethos_runtime import metrics
from stethos_runtime.workers import dead_letter
from stethos_signals.spectrum_units import as_declared
from stethos_store import registry
from stethos_store.counters import RevisionCache
from stethos_store.database import Database

GATHER_S = 0.025
# Only blocks that ended within this of now wait to gather, so a sender that falls behind is never held up.
LIVE_US = 100_000
ROUNDING_US = 2


class Pipeline(Protocol):
    """Both calls return once what they were given is durable, and raise `Unavailable` if it may not be."""

    async def submit(self, blocks: Sequence[Window], windows: Sequence[Window | Telemetry]) -> None: ...

    async def set_aside(self, letter: DeadLetter, faults: Sequence[Assessment]) -> None: ...


class Gateway:
    def __init__(self, database: Database, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._assets = RevisionCache(database, registry.REVISION, registry.get)
        self._gathered = asyncio.Event()
        self._gathered.set()
        self._live_ends_us: dict[tuple[str, str], int] = {}
        self.contacts = ContactBook(database)

    async def asset(self, asset_id: str) -> registry.Asset:
        return self._assets.peek(asset_id) or await asyncio.to_thread(self._assets.get, asset_id)

    async def accept(self, messages: Sequence[Window | Telemetry]) -> int:
        """Checks the messages, adds what the registry knows, and returns their sample count once durable.

        A channel's `unit` is the one that the sender states, or empty. Nothing is taken if any is bad.
        """
        received_us = now_us()
        blocks: list[Window] = []
        windows: list[Window | Telemetry] = []
        sent = [(each, (await self.asset(each.asset)).sensor(each.sensor)) for each in messages]
        for message, sensor in ((part, own) for each, own in sent for part in with_joints_as_rows(each, own)):
            if isinstance(message, Telemetry):
                windows.append(_checked_telemetry(message, sensor, received_us))
            elif message.spectrum:
                windows.append(_checked_spectrum(message, sensor, received_us))
            else:
                block = _checked_block(message, sensor, received_us)
                if block.length < block.full_length:
                    blocks.append(block)
                else:
                    windows += block.cut()
            # Before the pipeline can refuse: a sensor that is told to wait is not silent.
            if not (message.backfill or _is_blank(message)):
                self.contacts.note(message.asset, message.sensor, received_us)
        can_wait = [self._can_wait(each, received_us) for each in messages]
        if all(can_wait):
            await self._gather()
        await self._pipeline.submit(blocks, windows)
        count = sum(each.values.size for each in messages)
        metrics.SAMPLES.inc(count)
        return count

    def _can_wait(self, message: Window | Telemetry, received_us: int) -> bool:
        """Only if its sender counts samples. One that reads a clock as it sends would lose by the wait."""
        if isinstance(message, Telemetry) or abs(received_us - message.end_us) >= LIVE_US:
            return False
        key = message.asset, message.sensor
        last_end_us, self._live_ends_us[key] = self._live_ends_us.get(key, 0), message.end_us
        return abs(message.start_us - last_end_us) <= ROUNDING_US

    async def _gather(self) -> None:
        """Lets the blocks of many senders go on together, and share the cost of becoming durable."""
        if self._gathered.is_set():
            self._gathered.clear()
            asyncio.get_running_loop().call_later(GATHER_S, self._gathered.set)
        await self._gathered.wait()

    async def set_aside(
        self, source: str, key: str, payload: bytes, error: Exception, messages: Sequence[Window | Telemetry]
    ) -> None:
        """Dead-letters what a live source could not use, with the messages that it read from the payload.

        `source` is a metric label. A sensor whose time was refused gets a clock fault.
        """
        letter = dead_letter(source, key, payload, error, SAMPLES if messages else None)
        faults = {}
        for message in messages:
            with contextlib.suppress(NotFound):
                sensor = (await self.asset(message.asset)).sensor(message.sensor)
                if fault := clock_fault(message, sensor.profile, letter.time_us):
                    faults[message.asset, message.sensor] = fault
                    self.contacts.note(message.asset, message.sensor, letter.time_us)
        await self._pipeline.set_aside(replace(letter, messages=tuple(messages)), list(faults.values()))


def _is_blank(message: Window | Telemetry) -> bool:
    """A poller that has lost its controller sends rows with no values. At a stop, blanks are no news."""
    if isinstance(message, Window):
        return False
    return bool(np.isnan(message.values).all()) and not any(each.rpm == 0 for each in message.contexts)


def _check_sensor(block: Window) -> None:
    if block.sensor == TELEMETRY_SENSOR:
        raise BadInput(
            f"the sensor name {TELEMETRY_SENSOR!r} is kept for slow values: use the telemetry route"
        )


def _checked_spectrum(window: Window, sensor: registry.Sensor, received_us: int) -> Window:
    _check_sensor(window)
    _check_names([channel.name for channel in window.channels])
    check_times(window.start_us, window.start_us, received_us)
    window = replace(window, profile=sensor.profile, received_us=received_us, origin=None)
    return as_declared(window, sensor.spec)


def _checked_block(block: Window, sensor: registry.Sensor, received_us: int) -> Window:
    _check_sensor(block)
    checked_rate(block.sample_rate_hz)
    channels = _declared_channels(sensor, block.channels)
    if block.length == 0:
        raise BadInput("the channels are empty: there are no samples")
    check_times(block.start_us, block.end_us, received_us)
    # A sound first sample, the usual case, saves reading the rest.
    for index, first in enumerate(block.samples[:, 0].tolist()):
        if not math.isfinite(first) and not np.isfinite(block.samples[index]).any():
            raise BadInput(f"channel {block.channels[index].name!r} has no finite value")
    block = replace(block, channels=channels, profile=sensor.profile, received_us=received_us, origin=None)
    if block.length > limits.MAX_WINDOWS_PER_BLOCK * block.full_length:
        raise TooLarge(f"the block is over {limits.MAX_WINDOWS_PER_BLOCK} windows long: send it in parts")
    return block


@functools.lru_cache(maxsize=CACHED_LAYOUTS)
def _declared_channels(sensor: registry.Sensor, sent: tuple[Channel, ...]) -> tuple[Channel, ...]:
    _check_names([channel.name for channel in sent])
    channels = tuple(sensor.spec.waveform_channel(channel.name, channel.unit) for channel in sent)
    for stated, declared in zip(sent, channels, strict=True):
        if stated.unit and stated.unit != UNCALIBRATED and parse_unit(stated.unit) != declared.unit:
            raise BadInput(
                f"channel {stated.name!r} is sent in {stated.unit}, but declared in {declared.unit}"
            )
    return channels


def _checked_telemetry(rows: Telemetry, sensor: registry.Sensor, received_us: int) -> Telemetry:
    _check_names([channel.name for channel in rows.channels])
    check_times(rows.start_us, rows.end_us, received_us)
    channels = tuple(sensor.spec.telemetry_channel(channel.name, channel.unit) for channel in rows.channels)
    values = rows.values
    for row, (stated, declared) in enumerate(zip(rows.channels, channels, strict=True)):
        if stated.unit not in ("", declared.unit) and (found := conversion(stated.unit, declared.unit)):
            values = values.copy() if values is rows.values else values
            values[row] = found.applied_to(values[row])
    return replace(rows, channels=channels, values=values, profile=sensor.profile, received_us=received_us)


def _check_names(names: Sequence[str]) -> None:
    if not names:
        raise BadInput("there are no channels")
    if len(names) > limits.MAX_CHANNELS:
        raise TooLarge(f"there are {len(names)} channels, and the limit is {limits.MAX_CHANNELS}")
    if len(set(names)) < len(names):
        raise BadInput("two channels have the same name")
