"""The level of every comb of a sensor's train, in one window."""

import functools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stethos_common.combs import (
    GEAR_KINDS,
    NOISE_BANDS_HZ,
    CombKind,
    CombTable,
    comb_table,
)
from stethos_common.features import ToothBlows
from stethos_common.profiles import Profile
from stethos_common.units import Quantity
from stethos_signals.indicators import acceleration_weights, velocity_weights
from stethos_signals.lines import WANDER, band_sums, clear_lines
from stethos_signals.mesh import MeshLines, comb_powers, find_meshes
from stethos_signals.spectrum import Spectrum
from stethos_signals.tooth_blows import residual, time_blows

# A band's floor is the median of this many of its bins, which is good to 6%.
NOISE_PROBES = 128
# A sensor's anti-aliasing filter passes this share of the spectrum.
PASS_BAND = 0.9
# A band that the sample rate cuts to less than this ratio of its edges is not measured.
NARROWEST_BAND = 1.05
FAINTEST_LEVEL = 1e-20
INDICATED = ("order_1x", "order_2x", "order_3x", "half_orders", "harmonics")


@dataclass
class CombLevels:
    """One channel's, as `ChannelFeatures` describes them."""

    levels: dict[str, float] = field(default_factory=dict)
    floors: dict[str, float] = field(default_factory=dict)
    blows: dict[str, ToothBlows] = field(default_factory=dict)
    lines: np.ndarray | None = None
    indicators: dict[str, float] = field(default_factory=dict)


class _Scaled(NamedTuple):
    """A spectrum, and what turns its power into each quantity."""

    spectrum: Spectrum
    quantities: tuple[Quantity, ...]
    scales: np.ndarray
    to_velocity: np.ndarray
    to_acceleration: np.ndarray
    suffixes: list[tuple[str, str]]
    """Of each channel's indicators, in velocity and in acceleration."""

    def rms(self, power: np.ndarray) -> list[list[float]]:
        """Of weighted power, shape (channels, any)."""
        return (np.sqrt(power) * self.scales[:, None] + FAINTEST_LEVEL).tolist()


def measure_combs(
    spectrum: Spectrum,
    quantities: tuple[Quantity, ...],
    scales: list[float],
    profile: Profile,
    *,
    shaft_hz: float | None,
    is_speed_found: bool,
) -> list[CombLevels]:
    """One for each row. `scales` turn the rows into their base units."""
    shape = quantities, spectrum.power.shape[1], spectrum.resolution_hz
    suffixes = [("", "") if each is Quantity.UNCALIBRATED else ("_mm_s", "_g") for each in quantities]
    scaled = _Scaled(
        spectrum,
        quantities,
        np.array(scales),
        velocity_weights(*shape),
        acceleration_weights(*shape),
        suffixes,
    )
    table, channels = comb_table(profile, shaft_hz), [CombLevels() for _ in scales]
    _add_noise(channels, scaled, table)
    if not shaft_hz:
        return channels
    turns = shaft_hz / spectrum.resolution_hz
    _add_lines(channels, scaled, table, turns)
    if table.of(CombKind.MESH):
        meshes = find_meshes(spectrum, table, turns=turns, is_speed_found=is_speed_found)
        if meshes:
            _add_meshes(channels, scaled, meshes, is_indicated=bool(profile.gear))
        if meshes and not is_speed_found:
            shaft_hz = meshes.turns * spectrum.resolution_hz
        _add_blows(channels, scaled, table, meshes, shaft_hz)
    if profile.gear and profile.gear.kind == "strain_wave":
        _add_wave_indicators(channels, scaled, table, turns)
    return channels


@functools.lru_cache(maxsize=256)
def _noise_probes(
    quantities: tuple[Quantity, ...], bins: int, resolution_hz: float
) -> tuple[list[CombKind], np.ndarray, np.ndarray]:
    """The bands that are in reach, the bins to probe in each, and what turns a median into a band's power."""
    kinds, probes, widths = [], [], []
    for kind, (low_hz, high_hz) in NOISE_BANDS_HZ.items():
        first, last = low_hz / resolution_hz, min(high_hz / resolution_hz, PASS_BAND * bins)
        if last > NARROWEST_BAND * first:
            kinds.append(kind)
            probes.append(np.linspace(first, last, NOISE_PROBES))
            widths.append(last - first)
    places = np.array(probes, np.intp).reshape(-1, NOISE_PROBES)
    weights = acceleration_weights(quantities, bins, resolution_hz)[:, places]
    return kinds, places, weights * np.array(widths, np.float32)[:, None] / math.log(2)


def _add_noise(channels: list[CombLevels], scaled: _Scaled, table: CombTable) -> None:
    power = scaled.spectrum.power
    kinds, places, weights = _noise_probes(scaled.quantities, power.shape[1], scaled.spectrum.resolution_hz)
    medians = np.sort(power.take(places, axis=1) * weights)[..., NOISE_PROBES // 2]
    names = [table.of(kind)[0].name for kind in kinds]
    for channel, levels in zip(channels, scaled.rms(medians), strict=True):
        channel.levels.update(zip(names, levels, strict=True))


class _LinePlan(NamedTuple):
    """Of the combs that a window resolves, the lines that its sample rate reaches."""

    names: list[str]
    firsts: np.ndarray
    """The position of each comb's first line."""
    starts: np.ndarray
    stops: np.ndarray
    """In bins."""
    top: int


@functools.lru_cache(maxsize=4096)
def _line_plan(table: CombTable, turns: float, bins: int, resolution_hz: float) -> _LinePlan | None:
    names: list[str] = []
    firsts: list[int] = []
    spans: list[tuple[int, int]] = []
    shaft_hz = turns * resolution_hz
    for comb in table.combs:
        is_resolved = comb.source.hz(shaft_hz) >= comb.fewest_cycles * resolution_hz
        if not is_resolved or comb.kind in GEAR_KINDS or comb.kind is CombKind.UNJUDGED:
            continue
        low, high = (hz / resolution_hz for hz in comb.source.span_hz(shaft_hz))
        own = [
            (round(k * low * (1 - WANDER)) - 1, round(k * high * (1 + WANDER)) + 2) for k in comb.multiples
        ]
        if own := [span for span in own if span[1] < bins]:
            names.append(comb.name)
            firsts.append(len(spans))
            spans += own
    if not spans:
        return None
    starts, stops = np.array(spans).T
    return _LinePlan(names, np.array(firsts), starts, stops, int(stops.max()) + 1)


def _add_lines(channels: list[CombLevels], scaled: _Scaled, table: CombTable, turns: float) -> None:
    """A comb's level is all the power where its lines may lie, whoever put it there."""
    spectrum = scaled.spectrum
    # Four digits, so that a steady machine keeps its plan.
    plan = _line_plan(table, float(f"{turns:.4g}"), spectrum.power.shape[1], spectrum.resolution_hz)
    if plan is None:
        return
    velocity = spectrum.power[:, : plan.top] * scaled.to_velocity[:, : plan.top]
    rms = scaled.rms(np.add.reduceat(band_sums(velocity, plan.starts, plan.stops), plan.firsts, axis=1))
    lines = clear_lines(spectrum, scaled.to_velocity, scaled.scales, bins=plan.top + 1)
    for channel, levels, own_lines, (suffix, _) in zip(channels, rms, lines, scaled.suffixes, strict=True):
        channel.levels.update(zip(plan.names, levels, strict=True))
        channel.indicators = {
            name + suffix: channel.levels[name] for name in INDICATED if name in channel.levels
        }
        channel.lines = own_lines


def _add_meshes(
    channels: list[CombLevels], scaled: _Scaled, meshes: MeshLines, *, is_indicated: bool
) -> None:
    names = [comb.name for comb in meshes.plan.combs]
    powers = comb_powers(meshes, scaled.to_acceleration, scaled.to_velocity)
    for channel, levels, floors in zip(channels, *map(scaled.rms, powers), strict=True):
        channel.levels.update(zip(names, levels, strict=True))
        channel.floors.update(zip(names, floors, strict=True))
    if is_indicated:
        rms = np.sqrt(meshes.power * scaled.to_acceleration.take(meshes.places, axis=1))
        _add_gear_indicators(channels, scaled, *(rms @ meshes.plan.indicated).T)


def _add_wave_indicators(channels: list[CombLevels], scaled: _Scaled, table: CombTable, turns: float) -> None:
    """A strain-wave gear has no sidebands, so the harmonics of its line stand for them."""
    wave = table.of(CombKind.WAVE)[0]
    places = np.rint(np.array(wave.multiples) * wave.source.order * turns).astype(np.intp)
    if wave.name in channels[0].levels and places[-1] + 2 < scaled.spectrum.power.shape[1]:
        power = band_sums(scaled.spectrum.power, places - 1, places + 2) * scaled.to_acceleration[:, places]
        _add_gear_indicators(channels, scaled, np.sqrt(power[:, 0]), np.sqrt(power[:, 1:]).sum(axis=1))


def _add_gear_indicators(
    channels: list[CombLevels], scaled: _Scaled, mesh: np.ndarray, sidebands: np.ndarray
) -> None:
    for row, (channel, (_, suffix)) in enumerate(zip(channels, scaled.suffixes, strict=True)):
        channel.indicators[f"gear_mesh{suffix}"] = float(mesh[row] * scaled.scales[row])
        channel.indicators[f"gear_sidebands{suffix}"] = float(sidebands[row] * scaled.scales[row])


def _add_blows(
    channels: list[CombLevels], scaled: _Scaled, table: CombTable, meshes: MeshLines | None, shaft_hz: float
) -> None:
    if not (teeth := table.of(CombKind.BLOWS)) or not scaled.spectrum.coefficients.size:
        return
    left = residual(scaled.spectrum, scaled.to_acceleration, meshes)
    for comb in teeth:
        blows = time_blows(left, hz=comb.source.hz(shaft_hz), tolerance=comb.source.tolerance)
        for channel, timed, scale in zip(channels, blows, scaled.scales.tolist(), strict=True):
            if timed:
                channel.levels[comb.name] = scale * timed[0] + FAINTEST_LEVEL
                channel.blows[comb.name] = timed[1]
