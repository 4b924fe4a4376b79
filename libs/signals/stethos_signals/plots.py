"""One channel's spectrum and envelope spectrum for display, from the analysis that the rules judge."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stethos_common.profiles import Channel
from stethos_common.sent_spectra import TO_RMS, SentSpectrum
from stethos_common.units import UNITS, Quantity
from stethos_common.vocabulary import Fault
from stethos_common.windows import Window
from stethos_signals.cursors import (
    ENVELOPE_MARKS,
    SPECTRUM_MARKS,
    CursorMark,
    FoundFault,
    FrequencyCursor,
    train_cursors,
)
from stethos_signals.curves import Curve, curve_of
from stethos_signals.indicators import normalised
from stethos_signals.measure import FEWEST_SAMPLES, Signals, measure_motor, sort_channels
from stethos_signals.sent_spectra import sent_lines
from stethos_signals.spectrum import HANN_BANDWIDTH_BINS, Spectrum, transform

# Further than this share from the speed that was judged, one found in a single channel is of another line.
SAME_SPEED = 0.03
# Following a drifting speed must gather the power into lines this much sharper, or it is not shown.
SHARPER = 1.2
PHASES = 3
SUPPLY = "Supply"


class ChannelPlots(NamedTuple):
    channel: Channel
    spectrum: Curve | None
    """Peak amplitude in the channel's unit. None for a dead channel."""
    envelope: Curve | None
    """Depth of modulation, in the band where it is deepest at each frequency. None for a current."""
    rpm: float | None


def channel_plots(
    window: Window, name: str, found: Sequence[FoundFault] = (), judged_rpm: float | None = None
) -> ChannelPlots:
    """The cursors of what was `found` come first. They keep to `judged_rpm`, where that is given."""
    row = [channel.name for channel in window.channels].index(name)
    channel, rpm = window.channels[row], judged_rpm or window.rpm
    if window.spectrum:
        return _sent_plots(window, window.spectrum, row, found, judged_rpm)
    vibration, motors, _ = sort_channels(window)
    if vibration and channel in vibration.channels:
        return _vibration_plots(window, vibration, channel, found, judged_rpm)
    for motor in motors:
        if channel in motor.channels:
            cursors = _supply_cursors(window, motor, found)
            return ChannelPlots(channel, _spectrum_curve(motor, motor.spectrum, channel, cursors), None, rpm)
    return ChannelPlots(channel, _unjudged_curve(window, row), None, rpm)


def phases_of(channels: Sequence[Channel], channel: Channel) -> list[Channel]:
    """The currents of this one's motor. Any other channel stands alone."""
    currents = [each for each in channels if UNITS[each.unit].quantity is Quantity.CURRENT]
    if channel not in currents:
        return [channel]
    return [each for each in currents if len(currents) <= PHASES or each.part == channel.part]


def _vibration_plots(
    window: Window, signals: Signals, channel: Channel, found: Sequence[FoundFault], judged_rpm: float | None
) -> ChannelPlots:
    vibration, row = signals.vibration(window), signals.channels.index(channel)
    rpm = vibration.shaft_hz and 60 * vibration.shaft_hz
    if judged_rpm and not (rpm and abs(rpm / judged_rpm - 1) < SAME_SPEED):
        rpm = judged_rpm
    followed, plain = (
        float(np.square(each.power[row]).sum()) for each in (vibration.spectrum, signals.spectrum)
    )
    spectrum = vibration.spectrum if followed > SHARPER * plain else signals.spectrum
    envelope = None
    if vibration.envelope:
        depth_pct = 100 * vibration.envelope.depth[row].max(axis=0)
        defects = _cursors(window, rpm, ENVELOPE_MARKS, found)
        envelope = curve_of(depth_pct, spectrum.resolution_hz, "%", defects)
    curve = _spectrum_curve(signals, spectrum, channel, _cursors(window, rpm, SPECTRUM_MARKS, found))
    return ChannelPlots(channel, curve, envelope, rpm or None)


def _sent_plots(
    window: Window, sent: SentSpectrum, row: int, found: Sequence[FoundFault], judged_rpm: float | None
) -> ChannelPlots:
    """Its lines stay as they were sent. With no envelope beside it, it carries the defects' cursors too."""
    channel, lines = window.channels[row], sent_lines(window, sent)
    rpm = judged_rpm or (60 * lines.shaft_hz if lines and lines.shaft_hz else None)
    marks = ENVELOPE_MARKS if sent.is_envelope else (*SPECTRUM_MARKS, *ENVELOPE_MARKS)
    peaks, cursors = sent.amplitudes[row] / TO_RMS["peak"], _cursors(window, rpm, marks, found)
    curve = curve_of(peaks, sent.resolution_hz, channel.unit, cursors, is_hann=False)
    return (
        ChannelPlots(channel, None, curve, rpm)
        if sent.is_envelope
        else ChannelPlots(channel, curve, None, rpm)
    )


def _unjudged_curve(window: Window, row: int) -> Curve | None:
    """A channel that cannot be trusted, such as a clipped one, may still have a spectrum to look at."""
    samples, channel = window.samples[row : row + 1], window.channels[row]
    if window.length < FEWEST_SAMPLES or not np.isfinite(samples).all() or samples.min() == samples.max():
        return None
    centred, peaks = normalised(samples, samples.min(axis=1), samples.max(axis=1))
    spectrum = transform(centred, sample_rate_hz=window.sample_rate_hz)
    return _spectrum_curve(Signals([channel], centred, peaks, spectrum, [0]), spectrum, channel, [])


def _cursors(
    window: Window, rpm: float | None, marks: Sequence[CursorMark], found: Sequence[FoundFault]
) -> list[FrequencyCursor]:
    return train_cursors(window.profile, rpm / 60, marks, found) if rpm else []


def _supply_cursors(window: Window, motor: Signals, found: Sequence[FoundFault]) -> list[FrequencyCursor]:
    supply = measure_motor(window, motor)
    if supply is None:
        return []
    cursors = [FrequencyCursor(SUPPLY, supply.frequency_hz, None)]
    if supply.sidebands:
        has_broken_bar = any(each.fault == Fault.ROTOR_BAR for each in found)
        for label, side in (("−2s", -1), ("+2s", 1)):
            hz = supply.frequency_hz + side * supply.sidebands.offset_hz
            cursors.append(FrequencyCursor(label, hz, Fault.ROTOR_BAR, is_found=has_broken_bar))
    return cursors


def _spectrum_curve(
    signals: Signals, spectrum: Spectrum, channel: Channel, cursors: list[FrequencyCursor]
) -> Curve:
    row = signals.channels.index(channel)
    bins = np.sqrt(2 * HANN_BANDWIDTH_BINS * spectrum.power[row], dtype=np.float64) * signals.peaks[row]
    return curve_of(bins, spectrum.resolution_hz, channel.unit, cursors)
