"""The levels of a train's gear meshes, and of the sidebands that each gear puts around them."""

import bisect
import functools
import math
import operator
from typing import NamedTuple

import numpy as np

from stethos_common.combs import (
    ACCELERATION_KINDS,
    GEAR_KINDS,
    MESH_HARMONICS,
    SIDES,
    Comb,
    CombKind,
    CombTable,
)
from stethos_common.forcing import Source
from stethos_common.profiles import Gear
from stethos_signals.lines import FLOOR_BLOCK_BINS, WANDER, band_sums
from stethos_signals.peaks import local_floor
from stethos_signals.spectrum import Spectrum
from stethos_signals.speed import STATED_SPEED_ERROR

STRAIN_WAVE_HARMONICS = (2, 3, 4)
# Closer lines run into each other.
FEWEST_SPACING_BINS = 3.5
# How far a mesh may lie from where a speed that was read from the signal puts it.
FOUND_SPEED_ERROR = 0.012
MOST_SEARCH_STEPS = 512
MOST_STRAY_LINES = 2
# The indicators add up the lines of this many harmonics.
INDICATED_HARMONICS = 2


def mesh_order(gear: Gear) -> float:
    """Tooth contacts for each turn of the input shaft."""
    if gear.kind == "strain_wave":
        # The elliptical wave generator flexes each tooth twice a turn.
        return 2.0
    # An RV reducer's planets ride on the output, which turns the same way as the input.
    return (gear.teeth or 0) * (1 - 1 / gear.ratio if gear.kind == "rv" and gear.ratio else 1)


class MeshPlan(NamedTuple):
    """The lines of all a train's meshes in one table, since NumPy reads many as fast as few."""

    orders: np.ndarray
    meshes: np.ndarray
    """Which mesh each line belongs to, rising from 0."""
    nearest_orders: np.ndarray
    """For each line, the least spacing of its mesh's sidebands."""
    is_tone: np.ndarray
    """False for a line that is made of a tooth's blows."""
    indicated: np.ndarray
    """Shape (lines, 2): 1 for those that the first mesh's indicator adds up, and its sidebands'."""
    gearings: tuple[tuple[tuple[Source, ...], np.ndarray], ...]
    """Meshes that share one speed, with the positions of their lines."""
    combs: tuple[Comb, ...]
    members: np.ndarray
    """Shape (combs, most lines): the positions of each comb's lines, filled up with -1."""
    is_in_g: np.ndarray
    strays: np.ndarray
    """For each comb, how many of its tallest lines count only as much as the next."""


class MeshLines(NamedTuple):
    """The meshes in one window. The arrays of power have shape (channels, lines), in the spectrum's scale."""

    plan: MeshPlan
    turns: float
    """Of the sensor's shaft, as the first mesh shows them."""
    places: np.ndarray
    """Each line's bin."""
    half_widths: np.ndarray
    power: np.ndarray
    floor: np.ndarray


def find_meshes(
    spectrum: Spectrum, table: CombTable, *, turns: float, is_speed_found: bool
) -> MeshLines | None:
    """Those that the sample rate reaches. `turns` are those of the sensor's shaft in the window."""
    bins = spectrum.power.shape[1]
    # Two digits, so that a wandering speed keeps its plan.
    plan = _plan(table, float(f"{turns:.2g}"), bins)
    if plan is None:
        return None
    top = min(math.ceil(1.2 * turns * plan.orders.max()) + FLOOR_BLOCK_BINS, bins)
    power = spectrum.power[:, :top]
    amplitude, own_turns = np.sqrt(power.sum(axis=0)), np.empty(len(plan.orders))
    for meshes, lines in plan.gearings:
        error = min(_search_range(mesh, turns, is_speed_found) for mesh in meshes)
        own_turns[lines] = _best_turns(amplitude, plan.orders[lines], turns, error)
    places = np.minimum(np.maximum(np.rint(plan.orders * own_turns), 1), top - 3).astype(np.intp)
    half_widths = np.maximum(np.minimum(WANDER * places, plan.nearest_orders * own_turns / 3), 1).astype(
        np.intp
    )
    lines = band_sums(power, places - half_widths, places + half_widths + 1)
    # The median of noise's power is ln 2 of its mean.
    noise = local_floor(power, block_bins=FLOOR_BLOCK_BINS)[:, places] * ((2 * half_widths + 1) / math.log(2))
    return MeshLines(plan, float(own_turns[0]), places, half_widths, lines, noise)


def _search_range(mesh: Source, turns: float, is_speed_found: bool) -> float:
    """A sideband may be taller than its mesh, so a known speed keeps the search short of the nearest."""
    if not is_speed_found:
        return STATED_SPEED_ERROR + mesh.tolerance
    spacings = [each.order for each in mesh.sidebands if each.order * turns >= 1]
    return min([FOUND_SPEED_ERROR, *(spacing / mesh.order / 2 for spacing in spacings)]) + mesh.tolerance


def _best_turns(amplitude: np.ndarray, orders: np.ndarray, turns: float, error: float) -> float:
    """A mesh's lines give the speed more exactly than the shaft's own do, and need it so."""
    steps = min(math.ceil(error * turns * orders.max()), MOST_SEARCH_STEPS)
    candidates = turns * (1 + error * np.arange(-steps, steps + 1) / steps)
    places = np.rint(candidates[:, None] * orders).astype(np.intp)
    return float(candidates[amplitude.take(places, mode="clip").sum(axis=1).argmax()])


class _CombPlace(NamedTuple):
    """Where one sideband lies."""

    order: float
    steps: int
    """From its harmonic of the mesh."""
    harmonic: float
    comb: Comb

    def gives_way_to(self, other: "_CombPlace") -> bool:
        """Around one mesh the nearer sideband is the taller. Of two meshes, either may be the louder."""
        if other.comb.source == self.comb.source:
            return other.steps < self.steps
        return other.comb.shaft != self.comb.shaft


_order = operator.attrgetter("order")


@functools.lru_cache(maxsize=4096)
def _plan(table: CombTable, turns: float, bins: int) -> MeshPlan | None:
    """A sideband is left out where it falls on a source's own line, or could be another gear's."""
    apart, top_order = FEWEST_SPACING_BINS / turns, 0.95 * (bins - 4) / turns
    meshes = [each for each in table.of(CombKind.MESH) if 2 * apart < each.source.order < top_order]
    if not meshes:
        return None
    lines: dict[str, list[tuple[float, float]]] = {
        mesh.name: [(k * mesh.source.order, k) for k in MESH_HARMONICS if k * mesh.source.order < top_order]
        for mesh in meshes
    }
    spaced = [
        (comb, comb.spacing.order)
        for comb in table.of(CombKind.SIDEBANDS)
        if comb.spacing and comb.spacing.order >= apart and comb.source.label in lines
    ]
    taken = [
        multiple * comb.source.order
        for comb in table.combs
        if comb.kind not in (CombKind.HALF_ORDERS, CombKind.SUBHARMONICS, CombKind.UNJUDGED)
        for multiple in comb.multiples
    ]
    places = [
        _CombPlace(centre + side * spacing, abs(side), harmonic, comb)
        for comb, spacing in spaced
        for centre, harmonic in lines[comb.source.label]
        for side in SIDES
    ]
    places.sort(key=_order)
    taken.sort()
    for place in places:
        low, high = place.order - apart, place.order + apart
        near = places[bisect.bisect(places, low, key=_order) : bisect.bisect(places, high, key=_order)]
        is_free = bisect.bisect(taken, low) == bisect.bisect(taken, high)
        if is_free and 1 < place.order < top_order and not any(map(place.gives_way_to, near)):
            lines.setdefault(place.comb.name, []).append((place.order, place.harmonic))
    return _tabled(table, [mesh.source for mesh in meshes], lines)


def _tabled(table: CombTable, meshes: list[Source], lines: dict[str, list[tuple[float, float]]]) -> MeshPlan:
    """`lines` has each comb's orders, each with its harmonic of the mesh."""
    # A turning sun's tooth meets every planet, so its sidebands reach from one harmonic of the mesh to the
    # next. They are its blows.
    teeth = (each.source for each in table.of(CombKind.BLOWS))
    suns = {tooth.order for tooth in teeth if tooth.part == "sun" and tooth.sidebands}
    rows: list[tuple[float, int, float, bool, tuple[bool, bool]]] = []
    members: dict[Comb, list[int]] = {}
    for number, mesh in enumerate(meshes):
        combs = [each for each in table.combs if each.kind in GEAR_KINDS and each.source == mesh]
        listed = [each for each in combs if each.name in lines]
        nearest = min((each.spacing.order for each in listed if each.spacing), default=mesh.order)
        around_first: list[int] = []
        for comb in listed:
            for order, harmonic in lines[comb.name]:
                members.setdefault(comb, []).append(len(rows))
                around_first += [len(rows)] * (harmonic == 1)
                is_indicated = number == 0 and harmonic <= INDICATED_HARMONICS
                is_tone = not (comb.spacing and comb.spacing.order in suns)
                indicated = is_indicated and not comb.spacing, is_indicated and bool(comb.spacing)
                rows.append((order, number, nearest, is_tone, indicated))
        members |= {each: around_first for each in combs if each.kind is CombKind.MESH_VELOCITY}
    orders, numbers, nearest_orders, are_tones, are_indicated = map(np.array, zip(*rows, strict=True))
    # Meshes with no belt before them share one speed, so a quiet one cannot settle on a loud one's lines.
    geared: dict[int | None, list[int]] = {}
    for number, mesh in enumerate(meshes):
        geared.setdefault(number if mesh.tolerance else None, []).append(number)
    most = max(map(len, members.values()))
    return MeshPlan(
        orders,
        numbers,
        nearest_orders,
        are_tones,
        are_indicated.astype(np.float32),
        tuple(
            (tuple(meshes[each] for each in own), np.flatnonzero(np.isin(numbers, own)))
            for own in geared.values()
        ),
        tuple(members),
        np.array([own + [-1] * (most - len(own)) for own in members.values()]),
        np.array([[comb.kind in ACCELERATION_KINDS] for comb in members]),
        # A stray line or two are no family of sidebands.
        np.array(
            [min(len(own) // 3, MOST_STRAY_LINES) if comb.spacing else 0 for comb, own in members.items()]
        ),
    )


def comb_powers(
    lines: MeshLines, to_acceleration: np.ndarray, to_velocity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each comb's power in its own quantity, and the part that is noise, of shape (channels, combs)."""
    plan = lines.plan
    places = lines.places[plan.members]
    weights = np.where(plan.is_in_g, to_acceleration.take(places, axis=1), to_velocity.take(places, axis=1))
    weights *= plan.members >= 0
    ranked = np.sort(lines.power.take(plan.members, axis=1) * weights)
    tallest = ranked[:, np.arange(len(plan.combs)), -1 - plan.strays, None]
    return np.minimum(ranked, tallest).sum(axis=2), np.vecdot(lines.floor.take(plan.members, axis=1), weights)
