"""Everything that is measured in one window, from one Fourier transform of all its channels."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stethos_common.assessments import SensorProblem
from stethos_common.features import ChannelFeatures, Features, Supply
from stethos_common.profiles import Channel
from stethos_common.units import UNITS, Quantity
from stethos_common.windows import Window
from stethos_signals.bands import band_levels_db
from stethos_signals.comb_levels import measure_combs
from stethos_signals.current import measure_supply
from stethos_signals.declared_bands import band_indicators
from stethos_signals.indicators import normalised, statistics, velocity_rms_mm_s
from stethos_signals.quality import bridge_blanks, find_problems, without_codes
from stethos_signals.race_lines import measure_races
from stethos_signals.spectrum import TINY, Spectrum, transform
from stethos_signals.speed import is_speed_unknown
from stethos_signals.velocity import measure_velocity
from stethos_signals.vibration import Vibration, analyse_vibration

# A stream that stops can leave a remnant shorter than this. It says nothing of the machine or the sensor.
FEWEST_SAMPLES = 32
# A stated speed up to this may have been typed in hertz: it would be 15,000 rpm.
FASTEST_TYPED_HZ = 250.0
# Over this many g, a signal is more than any sensor's noise.
NOISIEST_SENSOR_G = 0.02


class Signals(NamedTuple):
    """Sound channels, ready for analysis."""

    channels: list[Channel]
    centred: np.ndarray
    """Mean removed, and divided by the peak."""
    peaks: list[float]
    """In each channel's own unit."""
    spectrum: Spectrum
    bridged: list[int]

    @property
    def scales(self) -> list[float]:
        """What turns a row of `centred` into its base unit."""
        return [
            peak * UNITS[channel.unit].to_base
            for peak, channel in zip(self.peaks, self.channels, strict=True)
        ]

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        return tuple(UNITS[channel.unit].quantity for channel in self.channels)

    def vibration(self, window: Window) -> Vibration:
        return analyse_vibration(
            self.centred,
            self.spectrum,
            sample_rate_hz=window.sample_rate_hz,
            rpm=window.rpm,
            profile=window.profile,
            is_measured=window.context.rpm is not None,
        )


def sort_channels(window: Window) -> tuple[Signals | None, list[Signals], tuple[SensorProblem, ...]]:
    """The vibration channels, the current channels of each motor, and the problems of the rest."""
    if window.length < FEWEST_SAMPLES:
        return None, [], ()
    samples = window.samples
    lows, highs = samples.min(axis=1), samples.max(axis=1)
    bridged = [0] * len(samples)
    cleaned = without_codes(samples, lows, highs)
    if cleaned is not None or np.isnan(lows).any():
        samples, bridged = bridge_blanks(samples if cleaned is None else cleaned)
        lows, highs = samples.min(axis=1), samples.max(axis=1)
    problems = find_problems(samples, lows, highs, names=[channel.name for channel in window.channels])
    vibration: list[int] = []
    currents: list[int] = []
    for row, channel in enumerate(window.channels):
        if not problems[row]:
            (currents if UNITS[channel.unit].quantity is Quantity.CURRENT else vibration).append(row)
    motors: dict[str | None, list[int]] = {}
    for row in currents:
        # Up to three currents are the phases of one motor, even if each names its own winding as its part.
        motors.setdefault(window.channels[row].part if len(currents) > 3 else None, []).append(row)

    def signals(rows: list[int]) -> Signals:
        chosen = slice(None) if len(rows) == len(samples) else rows
        centred, peaks = normalised(samples[chosen], lows[chosen], highs[chosen])
        spectrum = transform(centred, sample_rate_hz=window.sample_rate_hz)
        channels = [window.channels[row] for row in rows]
        return Signals(channels, centred, peaks, spectrum, [bridged[row] for row in rows])

    return (
        signals(vibration) if vibration else None,
        list(map(signals, motors.values())),
        tuple(filter(None, problems)),
    )


def measure(window: Window) -> Features:
    vibration, motors, problems = sort_channels(window)
    measured = Features(
        asset=window.asset,
        sensor=window.sensor,
        start_us=window.start_us,
        end_us=window.end_us,
        sample_rate_hz=window.sample_rate_hz,
        profile=window.profile,
        context=window.context,
        rpm=window.rpm,
        speed_source="stated" if window.rpm else None,
        channels=(),
        sensor_problems=problems,
        received_us=window.received_us,
        backfill=window.backfill,
        origin=window.origin,
    )
    if vibration:
        measured = _with_vibration(measured, window, vibration)
        if window.rpm and window.rpm <= FASTEST_TYPED_HZ and measured.speed_source == "stated":
            faster = replace(window, context=replace(window.context, rpm=60 * window.rpm))
            measured = replace(measured, if_hertz=_impacts_only(measured, faster, vibration))
    if not motors:
        return measured
    channels, supplies = list(measured.channels), []
    for motor in motors:
        phases, supply = _measure_current(window, motor)
        channels += phases
        supplies += [supply] if supply else []
    channels.sort(key=lambda features: window.channels.index(features.channel))
    return replace(measured, channels=tuple(channels), supplies=tuple(supplies))


def _band_levels_db(window: Window, signals: Signals) -> np.ndarray:
    gains_db = np.array([[20 * math.log10(scale)] for scale in signals.scales], np.float32)
    return band_levels_db(signals.spectrum, sample_rate_hz=window.sample_rate_hz) + gains_db


def _with_vibration(measured: Features, window: Window, signals: Signals) -> Features:
    vibration, scales, quantities = signals.vibration(window), signals.scales, signals.quantities
    velocities = velocity_rms_mm_s(signals.spectrum, quantities, rpm=window.rpm)
    shaft_hz, is_found = vibration.shaft_hz, vibration.speed_source != "stated"
    if is_speed_unknown(replace(measured, speed_source=vibration.speed_source)):
        # Levels read at the wrong places would teach a baseline that the lines are not there.
        shaft_hz = None
    combs = measure_combs(
        vibration.spectrum, quantities, scales, window.profile, shaft_hz=shaft_hz, is_speed_found=is_found
    )
    races = measure_races(vibration.spectrum, window.profile, shaft_hz=shaft_hz or 0, is_speed_found=is_found)
    rpm = 60 * shaft_hz if shaft_hz and is_found else window.rpm
    judged_velocities = measure_velocity(signals.spectrum, quantities, scales, rpm=window.rpm)
    channels = []
    bands_db = _band_levels_db(window, signals)
    for row, indicators in enumerate(statistics(signals.centred, signals.peaks)):
        if velocities and quantities[row] is not Quantity.UNCALIBRATED:
            indicators["velocity_rms_mm_s"] = velocities[row] * scales[row]
        indicators |= combs[row].indicators
        if bands := window.profile.bands:
            channel, known_rpm = signals.channels[row], window.rpm and rpm
            declared = band_indicators(vibration.spectrum, row, channel, scales[row], bands, rpm=known_rpm)
            indicators = declared | indicators
        rms_g = scales[row] / indicators["crest_factor"]
        is_faint = quantities[row] is Quantity.ACCELERATION and rms_g < NOISIEST_SENSOR_G
        channels.append(
            ChannelFeatures(
                channel=signals.channels[row],
                indicators=indicators,
                band_levels_db=bands_db[row],
                envelope_peaks=vibration.envelope_peaks[row],
                bursts=vibration.bursts[row],
                races=races[row],
                levels=combs[row].levels,
                floors=combs[row].floors,
                blows=combs[row].blows,
                lines=combs[row].lines,
                velocity=judged_velocities[row],
                tallest_line_db=_tallest_line_db(signals.spectrum.power[row]) if is_faint else None,
                bridged=signals.bridged[row],
            )
        )
    return replace(
        measured,
        channels=tuple(channels),
        rpm=rpm,
        speed_source=vibration.speed_source,
        speed_drift=vibration.drift,
        envelope_reach_hz=vibration.envelope_reach_hz,
    )


def _impacts_only(measured: Features, window: Window, signals: Signals) -> Features:
    """At this window's speed, no more than the checks for bearing defects and impacts read."""
    vibration = signals.vibration(window)
    velocities = measure_velocity(signals.spectrum, signals.quantities, signals.scales, rpm=window.rpm)
    channels = tuple(
        ChannelFeatures(
            channel=each.channel,
            indicators=each.indicators,
            band_levels_db=each.band_levels_db,
            envelope_peaks=vibration.envelope_peaks[row],
            bursts=vibration.bursts[row],
            velocity=velocities[row],
        )
        for row, each in enumerate(measured.channels)
    )
    is_found = vibration.speed_source != "stated"
    return replace(
        measured,
        context=window.context,
        channels=channels,
        rpm=60 * vibration.shaft_hz if vibration.shaft_hz and is_found else window.rpm,
        speed_source=vibration.speed_source,
        speed_drift=vibration.drift,
        envelope_reach_hz=vibration.envelope_reach_hz,
    )


def _tallest_line_db(power: np.ndarray) -> float:
    """Without the first bins, which hold drift."""
    return 10 * math.log10((power[3:].max() + TINY) / (np.median(power[3:]) + TINY))


def measure_motor(window: Window, signals: Signals) -> Supply | None:
    return measure_supply(
        signals.centred,
        signals.spectrum,
        signals.scales,
        names=[channel.name for channel in signals.channels],
        sample_rate_hz=window.sample_rate_hz,
        profile=window.profile,
        rpm=window.rpm,
    )


def _measure_current(window: Window, signals: Signals) -> tuple[list[ChannelFeatures], Supply | None]:
    supply = measure_motor(window, signals)
    shared = {"supply_hz": supply.frequency_hz} if supply else {}
    if supply and supply.negative_sequence is not None:
        shared["negative_sequence_pct"] = 100 * supply.negative_sequence
    if supply and supply.rotation_sideband:
        shared["rotation_sideband_pct"] = 100 * supply.rotation_sideband
    if supply and supply.sidebands:
        shared["rotor_sideband_pct"] = 100 * 10 ** (supply.sidebands.lower_db / 20)
    bands_db, channels = _band_levels_db(window, signals), []
    for row, indicators in enumerate(statistics(signals.centred, signals.peaks)):
        channel, bands = signals.channels[row], window.profile.bands
        declared = band_indicators(signals.spectrum, row, channel, signals.scales[row], bands, rpm=window.rpm)
        channels.append(
            ChannelFeatures(
                channel=channel,
                indicators=declared | indicators | shared,
                band_levels_db=bands_db[row],
                bridged=signals.bridged[row],
            )
        )
    return channels, supply
