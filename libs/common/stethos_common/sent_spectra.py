"""A spectrum that a collector or a sensor sends in place of a waveform."""

import math
from typing import Literal

import numpy as np
from msgspec import Struct

from stethos_common.errors import BadInput, TooLarge
from stethos_common.limits import MAX_SAMPLE_RATE_HZ, MIN_SAMPLE_RATE_HZ

Amplitude = Literal["rms", "peak", "peak_to_peak"]
FrequencyUnit = Literal["hz", "cpm", "orders"]
Taper = Literal["hann", "flat_top", "uniform"]

TO_RMS: dict[Amplitude, float] = {"rms": 1.0, "peak": 1 / math.sqrt(2), "peak_to_peak": 1 / math.sqrt(8)}
NOISE_BANDWIDTH_LINES: dict[Taper, float] = {"hann": 1.5, "flat_top": 3.77, "uniform": 1.0}
"""The squares of a tone's lines add up to this many times its own square."""
# Analysers sample at this many times the highest frequency that they show.
RATE_PER_TOP = 2.56
# Collectors give 100 to 25,600 lines. The most is counted from 0 Hz.
FEWEST_LINES, MOST_LINES = 64, 2**18
# A record of under 10 ms or over an hour is a mistake in the unit of frequency.
FINEST_HZ, COARSEST_HZ = 1 / 3600, 100.0
# Far past any machine in any unit, and its square still fits a float32.
LARGEST_AMPLITUDE = 1e12


class SentSpectrum(Struct, frozen=True, kw_only=True, omit_defaults=True):
    resolution_hz: float
    amplitudes: np.ndarray
    """float32, shape (channels, lines), from 0 Hz: a tone's line has its RMS, in the channel's unit."""
    first_line: int = 0
    """Those under it were not sent, and hold 0."""
    taper: Taper | None = None
    """None where the sender does not say."""
    is_envelope: bool = False
    """It is of the demodulated signal, such as gE or PeakVue, and so shows the rates of impacts."""

    @property
    def top_hz(self) -> float:
        return (self.amplitudes.shape[1] - 1) * self.resolution_hz

    @property
    def sample_rate_hz(self) -> float:
        """That of the analyser that made it."""
        return RATE_PER_TOP * self.top_hz


def hz_per_unit(unit: FrequencyUnit, rpm: float | None) -> float:
    if unit != "orders":
        return 1.0 if unit == "hz" else 1 / 60
    if not rpm:
        raise BadInput("a spectrum in orders needs the speed at which it was taken: give the rpm")
    return rpm / 60


def sent_spectrum(
    rms: np.ndarray, *, first_hz: float, resolution_hz: float, taper: Taper | None, is_envelope: bool
) -> SentSpectrum:
    """Checks evenly spaced lines, shape (channels, lines), the first of which lies at `first_hz`."""
    if not FINEST_HZ <= resolution_hz <= COARSEST_HZ:
        raise BadInput(f"the lines are {resolution_hz:g} Hz apart: check the unit of frequency")
    if not first_hz >= 0:
        raise BadInput("the spectrum starts under 0 Hz: give its positive half, with one-sided amplitudes")
    if rms.shape[1] < FEWEST_LINES:
        raise BadInput(
            f"the spectrum has {rms.shape[1]} lines, and needs {FEWEST_LINES}: export all of it, "
            "not its peaks. Send the levels of bands as telemetry"
        )
    if first_hz / resolution_hz + rms.shape[1] > MOST_LINES + 1:
        raise TooLarge(f"the spectrum has over {MOST_LINES:,} lines, counted from 0 Hz")
    if (rms < 0).any():
        raise BadInput("an amplitude is negative: give linear amplitudes, not decibels")
    if not (rms <= LARGEST_AMPLITUDE).all():
        raise BadInput("an amplitude is blank, infinite or impossibly large: give a number for each line")
    first_line = round(first_hz / resolution_hz)
    spectrum = SentSpectrum(
        resolution_hz=resolution_hz,
        amplitudes=np.pad(rms.astype(np.float32), ((0, 0), (first_line, 0))),
        first_line=first_line,
        taper=taper,
        is_envelope=is_envelope,
    )
    if not MIN_SAMPLE_RATE_HZ <= spectrum.sample_rate_hz <= MAX_SAMPLE_RATE_HZ:
        low_hz, high_hz = MIN_SAMPLE_RATE_HZ / RATE_PER_TOP, MAX_SAMPLE_RATE_HZ / RATE_PER_TOP
        raise BadInput(
            f"the spectrum ends at {spectrum.top_hz:g} Hz, and must end between {low_hz:.0f} and "
            f"{high_hz:,.0f} Hz: check the unit of frequency"
        )
    return spectrum
