"""Rows of slow values as telemetry messages."""

from collections.abc import Iterator

import numpy as np

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import SECOND_US
from stethos_common.errors import BadInput
from stethos_common.windows import Context, Telemetry
from stethos_files.cells import as_text
from stethos_files.dates import DATED_FROM_US
from stethos_files.options import ReadOptions
from stethos_files.recordings import TimedRows
from stethos_files.sampling import Spacing
from stethos_files.selections import Selection
from stethos_files.setups import Setup
from stethos_files.zones import refuse_repeated_hour

MESSAGE_ROWS = 4096
# Under this many distinct times to a row, the times were rounded: a spreadsheet saves them without seconds.
_SHARED_TIMES = 0.75
# So were those of a controller's log this fast, where two rows share a millisecond.
_ROUNDED_FROM_HZ = 200


def read_telemetry(
    batches: Iterator[TimedRows], selection: Selection, setup: Setup, rate_hz: float, spacing: Spacing | None
) -> Iterator[Telemetry]:
    """`rate_hz` times the rows of a table that has no time column."""
    spec = setup.sensor(TELEMETRY_SENSOR)
    columns = [selection.columns[index] for index in selection.signals]
    channels = tuple(spec.telemetry_channel(column.name, column.unit or spec.unit) for column in columns)
    cycle = selection.first("cycle")
    latest_us = None
    for batch in batches:
        if batch.times_ns is None:
            times_us = np.rint((batch.first_row + np.arange(len(batch))) * (SECOND_US / rate_hz)).astype(
                np.int64
            )
        else:
            times_us = (batch.times_ns + 500) // 1000
        order = _order(times_us, batch.first_row)
        if spacing and (spacing.period_ns < _SHARED_TIMES * spacing.tick_ns or rate_hz >= _ROUNDED_FROM_HZ):
            times_us[order] = _spread(times_us[order], round(spacing.tick_ns / 1000), latest_us)
        if latest_us is not None and times_us[order[0]] < latest_us:
            raise BadInput(
                f"time goes back at data row {batch.first_row + order[0] + 1}: sort the rows, oldest first"
            )
        latest_us = times_us[order[-1]]
        for start in range(0, len(order), MESSAGE_ROWS):
            chosen = order[start : start + MESSAGE_ROWS]
            rows = batch.take(chosen)
            values = np.array([rows.arrays[index] for index in selection.signals], float)
            yield Telemetry(
                asset=setup.asset_id,
                sensor=TELEMETRY_SENSOR,
                times_us=times_us[chosen],
                channels=channels,
                values=np.where(np.isfinite(values), values, np.nan),
                contexts=_contexts(rows, selection, setup.options),
                cycles=None if cycle is None else rows.arrays[cycle].astype(float),
                profile=setup.asset.profile(spec),
            )


def _order(times_us: np.ndarray, first_row: int) -> np.ndarray:
    """Rows with dates may come in any order, and historians often export the newest first."""
    steps = np.diff(times_us)
    back = np.flatnonzero(steps < 0)
    if len(back) and not (steps > 0).any():
        return np.arange(len(times_us))[::-1]
    if len(back) and times_us[0] < DATED_FROM_US:
        raise BadInput(f"time goes back at data row {first_row + back[0] + 2}: save whole dates and times")
    if len(back):
        refuse_repeated_hour(times_us * 1000, first_row + np.arange(len(times_us)))
    return np.argsort(times_us, kind="stable")


def _spread(times_us: np.ndarray, tick_us: int, latest_us: int | None) -> np.ndarray:
    """Rows that share a rounded time are spread over its span, in their order."""
    firsts, inverse, counts = np.unique(times_us, return_index=True, return_inverse=True, return_counts=True)[
        1:
    ]
    starts_us = (
        times_us
        if latest_us is None
        else np.where(latest_us - times_us < tick_us, np.maximum(times_us, latest_us + 1), times_us)
    )
    spans_us = np.minimum(tick_us, np.diff(times_us[firsts], append=times_us[-1] + tick_us))[inverse]
    spans_us -= starts_us - times_us
    return starts_us + (np.arange(len(times_us)) - firsts[inverse]) * spans_us // counts[inverse]


def _contexts(rows: TimedRows, selection: Selection, options: ReadOptions) -> tuple[Context, ...]:
    speed, load, program = selection.first("speed"), selection.first("load"), selection.first("program")
    if speed is load is program is options.program is options.rpm is None:
        return ()

    def numbers(index: int | None, given: float | None = None) -> list[float | None]:
        if index is None or given is not None:
            return [given] * len(rows)
        return [
            abs(value) if np.isfinite(value) else None for value in rows.arrays[index].astype(float).tolist()
        ]

    programs = [options.program] * len(rows)
    if program is not None and not options.program:
        programs = [as_text(value) or None for value in rows.arrays[program].tolist()]
    return tuple(map(Context, numbers(speed, options.rpm), numbers(load), programs))
