"""The shaft's speed and the envelope of a window's vibration channels, each helping to find the other."""

from typing import NamedTuple

import numpy as np

from stethos_common.features import Bursts, Peak, SpeedSource
from stethos_common.profiles import Profile
from stethos_signals import speed
from stethos_signals.bursts import find_bursts
from stethos_signals.envelope import (
    Bank,
    EnvelopeSpectra,
    band_envelopes,
    envelope_spectra,
    excess_modulation,
    modulation_of,
    plan_bank,
)
from stethos_signals.mesh import STRAIN_WAVE_HARMONICS, mesh_order
from stethos_signals.peaks import as_peaks, find_peaks, highest
from stethos_signals.spectrum import Spectrum, real_transform, transform
from stethos_signals.tracking import LARGEST_DRIFT, at_equal_angles, find_drift

# The envelope spectrum reaches this many harmonics of the fastest defect, with their sidebands.
DEFECT_HARMONICS = 4.5
# The inner-race order of a large bearing, for when none is given.
USUAL_FASTEST_ORDER = 9.0
REACH_WITHOUT_SPEED_HZ = 1000.0
# Below this, the envelope is that of steady noise, and holds nothing to track or to time.
MODULATED = 1.6
# Slow modulation is as sharp under any drift, so it is left out of the search for one.
FEWEST_TRACKED_CYCLES = 20
# A line this high cannot be a smeared one.
SHARP_LINE_DB = 30.0


class Vibration(NamedTuple):
    spectrum: Spectrum
    """At equal angles of the shaft, where the speed drifted."""
    shaft_hz: float | None
    speed_source: SpeedSource | None
    drift: float
    envelope: EnvelopeSpectra | None
    envelope_peaks: list[tuple[Peak, ...]]
    bursts: list[Bursts | None]

    @property
    def envelope_reach_hz(self) -> float:
        return self.envelope.depth.shape[2] * self.spectrum.resolution_hz if self.envelope else 0.0


def analyse_vibration(
    centred: np.ndarray,
    spectrum: Spectrum,
    *,
    sample_rate_hz: float,
    rpm: float | None,
    profile: Profile,
    is_measured: bool = True,
) -> Vibration:
    """`is_measured` is False where `rpm` is only the declared speed."""
    rows, resolution_hz = len(centred), spectrum.resolution_hz
    stated_hz = rpm / 60 if rpm else None
    fastest = _fastest_order(profile)
    reach_hz = DEFECT_HARMONICS * fastest * stated_hz if stated_hz else REACH_WITHOUT_SPEED_HZ
    bank = plan_bank(spectrum, reach_hz=min(reach_hz, spectrum.top_hz))
    if bank is None:
        return Vibration(
            spectrum, stated_hz, "stated" if rpm else None, 0.0, None, [()] * rows, [None] * rows
        )

    envelopes, carriers_db = band_envelopes(centred, spectrum, bank)
    spectra = envelope_spectra(envelopes, bank)
    modulation = excess_modulation(spectra, bank)
    drift = _drift(spectrum, envelopes, spectra, bank, modulation, stated_hz, profile)
    if drift:
        envelopes = at_equal_angles(envelopes, drift)
        spectra = envelope_spectra(envelopes, bank)
        analysed = centred[:, : 2 * (spectrum.power.shape[1] - 1)]
        spectrum = transform(at_equal_angles(analysed, drift), sample_rate_hz=sample_rate_hz)
    peaks = list(
        map(highest, find_peaks(spectra.depth, spectra.floor, carriers_db, resolution_hz=resolution_hz))
    )

    found_hz = None
    if rpm != 0:
        # A speed that is changing may be anywhere near the stated one.
        error = min(speed.STATED_SPEED_ERROR + 3 * abs(drift), LARGEST_DRIFT)
        found_hz = speed.find_speed_hz(
            spectrum, peaks, profile, stated_hz=stated_hz, is_measured=is_measured, error=error
        )
    shaft_hz = found_hz or stated_hz
    source: SpeedSource | None = (
        ("refined" if rpm else "estimated") if found_hz else "stated" if rpm else None
    )

    bursts: list[Bursts | None] = [None] * rows
    loudest = int(modulation.argmax())
    if (bearing := profile.bearing) and shaft_hz and modulation[loudest] > MODULATED:
        orders = (bearing.bpfo, bearing.bpfi, 2 * bearing.bsf)
        rates_hz = (0.85 * min(orders) * shaft_hz, 1.15 * max(orders) * shaft_hz)
        bursts[loudest] = find_bursts(
            modulation_of(envelopes[loudest]), resolution_hz=resolution_hz, rates_hz=rates_hz
        )
    return Vibration(spectrum, shaft_hz, source, drift, spectra, list(map(as_peaks, peaks)), bursts)


def _fastest_order(profile: Profile) -> float:
    """Of the defects on the sensor's own shaft. A faster shaft's show with fewer harmonics."""
    if not profile.shafts:
        known = [profile.bearing]
    else:
        known = [each.orders for each in profile.train.shaft(profile.sensor_shaft).bearings]
    orders = (max(each.bpfi, 2 * each.bsf) if each else USUAL_FASTEST_ORDER for each in known)
    return max(orders, default=USUAL_FASTEST_ORDER)


def _drift(
    spectrum: Spectrum,
    envelopes: np.ndarray,
    spectra: EnvelopeSpectra,
    bank: Bank,
    modulation: np.ndarray,
    stated_hz: float | None,
    profile: Profile,
) -> float:
    """Follows a gear's mesh where there is one, and otherwise the lines of the most modulated envelope."""
    if profile.gear and stated_hz:
        mesh_bin = mesh_order(profile.gear) * stated_hz / spectrum.resolution_hz
        top_bin = mesh_bin * (STRAIN_WAVE_HARMONICS[-1] if profile.gear.kind == "strain_wave" else 1)
        if 5 * FEWEST_TRACKED_CYCLES < top_bin < spectrum.power.shape[1]:
            # Whole blocks of bins, so that a wandering speed keeps its plan.
            coefficients = spectrum.coefficients[0, : 64 * round((1 + LARGEST_DRIFT) * top_bin / 64)].copy()
            coefficients[: round((1 - LARGEST_DRIFT) * mesh_bin)] = 0
            return find_drift(coefficients)
    row = int(modulation.argmax())
    if modulation[row] < MODULATED or bank.bins < 8 * FEWEST_TRACKED_CYCLES:
        return 0.0
    tracked = slice(2 * FEWEST_TRACKED_CYCLES, None)
    if (spectra.depth[row, -1, tracked] / spectra.floor[row, -1, tracked]).max() > 10 ** (SHARP_LINE_DB / 20):
        return 0.0
    coefficients = real_transform(modulation_of(envelopes[row]))[: bank.bins // 2]
    coefficients[:FEWEST_TRACKED_CYCLES] = 0
    return find_drift(coefficients)
