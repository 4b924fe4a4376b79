"""What a handheld collector makes of a waveform: an averaged spectrum, and an envelope's overall."""

import numpy as np
from msgspec.structs import replace

from stethos_common.sent_spectra import sent_spectrum
from stethos_common.units import UNITS
from stethos_common.windows import Window
from stethos_signals.indicators import velocity_weights
from stethos_signals.spectrum import hann

# The band that collectors mostly demodulate on machines at motor speeds.
ENVELOPE_BAND_HZ = (500.0, 10_000.0)


def envelope_of(window: Window) -> Window:
    hz = np.fft.rfftfreq(window.length, 1 / window.sample_rate_hz)
    ringing = np.fft.rfft(window.samples) * ((hz >= ENVELOPE_BAND_HZ[0]) & (hz <= ENVELOPE_BAND_HZ[1]))
    return replace(window, samples=2 * np.abs(np.fft.ifft(ringing, window.length)).astype(np.float32))


def spectrum_of(
    window: Window, *, top_hz: float = 1000.0, lines: int = 800, unit: str = "mm/s", is_envelope: bool = False
) -> Window:
    """The mean over as many Hann-tapered blocks as the window holds, each half over the last."""
    samples = (envelope_of(window) if is_envelope else window).samples
    length = round(window.sample_rate_hz * lines / top_hz)
    step_hz = window.sample_rate_hz / length
    blocks = np.lib.stride_tricks.sliding_window_view(samples, length, axis=1)[:, :: length // 2]
    tapered = (blocks - blocks.mean(axis=2, keepdims=True)) * hann(length)
    power = 2 * np.square(np.abs(np.fft.rfft(tapered, norm="forward")[..., : lines + 1])).mean(axis=1)
    for row, channel in zip(power, window.channels, strict=True):
        own, wanted = UNITS[channel.unit], UNITS[unit]
        weights = velocity_weights((own.quantity, wanted.quantity), len(row), step_hz)
        row *= weights[0] / weights[1] * (own.to_base / wanted.to_base) ** 2
    spectrum = sent_spectrum(
        np.sqrt(power), first_hz=0, resolution_hz=step_hz, taper=None, is_envelope=is_envelope
    )
    return replace(
        window,
        channels=tuple(replace(channel, unit=unit) for channel in window.channels),
        sample_rate_hz=spectrum.sample_rate_hz,
        samples=window.samples[:, :0],
        spectrum=spectrum,
    )
