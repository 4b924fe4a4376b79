"""What can be measured in a spectrum that was sent in place of a waveform. It has no phase, so no impacts."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stethos_common.assessments import SensorProblem
from stethos_common.combs import NOISE_BANDS_HZ, comb_table
from stethos_common.features import ChannelFeatures, Features, SpeedSource, Velocity
from stethos_common.forcing import forcing_frequencies
from stethos_common.profiles import Channel, Profile
from stethos_common.sent_spectra import NOISE_BANDWIDTH_LINES, RATE_PER_TOP, SentSpectrum
from stethos_common.units import UNITS, Quantity
from stethos_common.windows import Window
from stethos_signals.bands import BANDS_PER_OCTAVE, band_levels_db
from stethos_signals.comb_levels import measure_combs
from stethos_signals.declared_bands import band_indicators
from stethos_signals.defect_rows import measure_defect_rows
from stethos_signals.indicators import velocity_rms_mm_s
from stethos_signals.spectrum import Spectrum
from stethos_signals.speed import find_speed_hz, is_speed_unknown
from stethos_signals.velocity import LINE_BINS, measure_velocity

# Under a Hann window, the taller neighbour of a line has at least half its height.
LONE_LINE_SHARE = 0.3
# A tone's level is read from three lines, which under a flat top hold only 69 to 76% of its power.
FLAT_TOP_SHARE = 0.725
# A spectrum that ends this little short of a round frequency counts as reaching it.
TOP_TOLERANCE = 1.03
# A motor on the mains turns within this share of its nameplate, from no load to full load.
NAMEPLATE_ERROR = 0.02
# Exports round faint lines to 0. A floor of nothing would make any other line stand infinitely high.
FAINTEST_LINE_SHARE = 1e-6


class SentLines(NamedTuple):
    """The channels of a sent spectrum that hold anything, ready for analysis."""

    rows: list[int]
    channels: list[Channel]
    spectrum: Spectrum
    """With no coefficients. Each row is divided by its tallest line."""
    scales: list[float]
    """What turns a row into its base unit."""
    shaft_hz: float | None
    speed_source: SpeedSource | None


def sent_lines(window: Window, sent: SentSpectrum) -> SentLines | None:
    """None if every channel is empty."""
    amplitudes = sent.amplitudes.copy()
    # The first lines hold the sensor's offset, and the drift that integration swells.
    amplitudes[:, :LINE_BINS] = 0
    rows = np.flatnonzero(amplitudes.any(axis=1)).tolist()
    if not rows:
        return None
    tallest = amplitudes[rows].max(axis=1)
    shares = _with_floor(amplitudes[rows] / tallest[:, None], max(sent.first_line, LINE_BINS))
    bandwidths = np.array([[_bandwidth_lines(row, sent)] for row in shares], np.float32)
    spectrum = Spectrum(np.empty((len(rows), 0), np.complex64), shares**2 / bandwidths, sent.resolution_hz)
    channels = [window.channels[row] for row in rows]
    scales = [top * UNITS[each.unit].to_base for top, each in zip(tallest.tolist(), channels, strict=True)]
    return SentLines(rows, channels, spectrum, scales, *_speed(window, spectrum))


def _with_floor(shares: np.ndarray, first_line: int) -> np.ndarray:
    """A line that was rounded to 0 lies somewhere under the faintest that was not."""
    sent = shares[:, first_line:]
    faintest = np.where(sent > 0, sent, 1).min(axis=1, keepdims=True)
    # Where even the faintest is tall, the spectrum holds its lines alone.
    floor = np.clip(faintest / 2, FAINTEST_LINE_SHARE, math.sqrt(FAINTEST_LINE_SHARE))
    shares[:, first_line:] = np.maximum(sent, floor)
    return shares


def _bandwidth_lines(amplitudes: np.ndarray, sent: SentSpectrum) -> float:
    """Hann's unless it is stated, or the tallest line stands alone, which only no window allows."""
    peak = int(amplitudes[: len(amplitudes) - 1].argmax())
    is_lone = max(amplitudes[peak - 1], amplitudes[peak + 1]) < LONE_LINE_SHARE * amplitudes[peak]
    return NOISE_BANDWIDTH_LINES[sent.taper or ("uniform" if is_lone else "hann")]


def _speed(window: Window, spectrum: Spectrum) -> tuple[float | None, SpeedSource | None]:
    if not window.rpm:
        # Without an envelope to bear it out, a speed from the lines alone is too often a multiple.
        return None, None
    stated_hz, is_measured = window.rpm / 60, window.context.rpm is not None
    found_hz = find_speed_hz(spectrum, (), window.profile, stated_hz=stated_hz, is_measured=is_measured)
    return (found_hz, "refined") if found_hz else (stated_hz, "stated")


def measure_sent(window: Window, sent: SentSpectrum) -> Features:
    lines = sent_lines(window, sent)
    measured = Features(
        asset=window.asset,
        sensor=window.sensor,
        start_us=window.start_us,
        end_us=window.end_us,
        sample_rate_hz=_baseline_rate_hz(sent),
        profile=_for_envelope(window) if sent.is_envelope else window.profile,
        context=window.context,
        rpm=60 * lines.shaft_hz if lines and lines.shaft_hz else window.rpm,
        speed_source=lines.speed_source if lines else None,
        channels=(),
        sensor_problems=tuple(
            SensorProblem(problem="flat", channel=channel.name, evidence="Every line of the spectrum is 0")
            for row, channel in enumerate(window.channels)
            if not lines or row not in lines.rows
        ),
        received_us=window.received_us,
        backfill=window.backfill,
        origin=window.origin,
        sent_spectrum="envelope" if sent.is_envelope else "plain",
    )
    if lines is None:
        return measured
    channels = _with_levels(lines, measured)
    if not sent.is_envelope:
        channels = _with_motion(channels, lines, measured, sent)
    if lines.shaft_hz and not is_speed_unknown(measured):
        channels = _with_defect_rows(channels, lines, lines.shaft_hz, measured)
    return replace(measured, channels=tuple(channels))


def _baseline_rate_hz(sent: SentSpectrum) -> float:
    """For the third-octave step under its top, so that a range in orders keeps its baseline."""
    steps = math.floor(BANDS_PER_OCTAVE * math.log2(TOP_TOLERANCE * sent.top_hz / 1000))
    return RATE_PER_TOP * 1000 * 2 ** (steps / BANDS_PER_OCTAVE)


def _for_envelope(window: Window) -> Profile:
    """Bands and limits are meant for the vibration itself, unless a limit names the envelope's channel."""
    names = {channel.name for channel in window.channels}
    own = (each for each in window.profile.limits if {each.of, each.of.rpartition("/")[0]} & names)
    return replace(window.profile, limits=tuple(own), bands=())


def _with_levels(lines: SentLines, measured: Features) -> list[ChannelFeatures]:
    power = lines.spectrum.power
    bins = round(measured.sample_rate_hz / 2 / lines.spectrum.resolution_hz) + 1
    padded = np.pad(power, ((0, 0), (0, max(bins - power.shape[1], 0))))[:, :bins]
    bands_db = band_levels_db(lines.spectrum._replace(power=padded), sample_rate_hz=measured.sample_rate_hz)
    return [
        ChannelFeatures(
            channel=channel,
            indicators={"rms": scale / UNITS[channel.unit].to_base * math.sqrt(float(power[row].sum()))},
            band_levels_db=bands_db[row] + np.float32(20 * math.log10(scale)),
        )
        for row, (channel, scale) in enumerate(zip(lines.channels, lines.scales, strict=True))
    ]


def _with_motion(
    channels: list[ChannelFeatures], lines: SentLines, measured: Features, sent: SentSpectrum
) -> list[ChannelFeatures]:
    """Adds the velocity, the declared bands and the train's combs."""
    spectrum, scales, profile = lines.spectrum, lines.scales, measured.profile
    quantities = tuple(each.quantity for each in channels)
    shaft_hz = None if is_speed_unknown(measured) else lines.shaft_hz
    is_found = lines.speed_source == "refined"
    tones = spectrum._replace(power=spectrum.power / FLAT_TOP_SHARE) if sent.taper == "flat_top" else spectrum
    combs = measure_combs(tones, quantities, scales, profile, shaft_hz=shaft_hz, is_speed_found=is_found)
    # Impacts raise the floor as friction and cavitation do, and only a waveform tells them apart.
    table, first_hz = comb_table(profile, shaft_hz), sent.first_line * sent.resolution_hz
    unseen = {table.of(kind)[0].name for kind in NOISE_BANDS_HZ}
    # Nor does it show a comb that starts under its first line.
    unseen |= {
        each.name
        for each in table.combs
        if each.multiples and each.multiples[0] * each.source.hz(shaft_hz or 0) < first_hz
    }
    overall = velocity_rms_mm_s(spectrum, quantities, rpm=measured.stated_rpm)
    velocities = measure_velocity(spectrum, quantities, scales, rpm=measured.stated_rpm)
    completed = []
    for row, (each, own, scale) in enumerate(zip(channels, combs, scales, strict=True)):
        indicators = band_indicators(spectrum, row, each.channel, scale, profile.bands, rpm=measured.rpm)
        indicators |= each.indicators
        indicators |= {
            name: v for name, v in own.indicators.items() if name.removesuffix("_mm_s") not in unseen
        }
        if overall and each.quantity is not Quantity.UNCALIBRATED:
            indicators["velocity_rms_mm_s"] = overall[row] * scale
        completed.append(
            replace(
                each,
                indicators=indicators,
                levels={name: level for name, level in own.levels.items() if name not in unseen},
                floors=own.floors,
                lines=own.lines,
                velocity=_from_first_line(velocities[row], sent),
            )
        )
    return completed


def _with_defect_rows(
    channels: list[ChannelFeatures], lines: SentLines, shaft_hz: float, measured: Features
) -> list[ChannelFeatures]:
    is_exact = lines.speed_source == "refined" or measured.context.rpm
    rows = measure_defect_rows(
        lines.spectrum,
        tuple(each.quantity for each in channels),
        lines.scales,
        forcing_frequencies(measured.profile, shaft_hz),
        shaft_hz=shaft_hz,
        speed_error=0.0 if is_exact else NAMEPLATE_ERROR,
        is_envelope=measured.sent_spectrum == "envelope",
    )
    return [
        replace(
            each,
            defect_rows=own,
            levels=each.levels | {name: level for row in own for name, level in row.levels.items() if level},
        )
        for each, own in zip(channels, rows, strict=True)
    ]


def _from_first_line(velocity: Velocity | None, sent: SentSpectrum) -> Velocity | None:
    first_hz = (sent.first_line - 1) * sent.resolution_hz
    return velocity and replace(velocity, low_hz=max(velocity.low_hz, first_hz))
