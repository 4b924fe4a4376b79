"""The shaft's true speed, read from the lines that it leaves in the spectrum and the envelope."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from stethos_common.features import Features
from stethos_common.forcing import Source, SourceKind, forcing_frequencies
from stethos_common.profiles import Profile
from stethos_signals.peaks import find_peaks, highest, local_floor
from stethos_signals.spectrum import TINY, Spectrum

# A nameplate or set-point speed can be 7% off.
STATED_SPEED_ERROR = 0.09
# Where a speed is looked for when none is stated: 240 to 3,700 rpm, as motors on the mains turn.
UNSTATED_SPEED_HZ = (4.0, 62.0)
HARMONICS = 6
FLOOR_BLOCK_BINS = 32
# How exactly a line's frequency is known: a share of a bin, and a share of the frequency as speed wanders.
LINE_ERROR_BINS, LINE_ERROR_SHARE = 0.1, 0.001
# A line that lies this many times its error from a place has no say for it.
WIDEST_MISS = 5.0
# A line's vote grows with its height up to here, so that no single tone outvotes a family.
NO_VOTE_DB, FULL_VOTE_DB = 7.0, 26.0
# The envelope also holds bearing sidebands, which lie close to the shaft's harmonics.
ENVELOPE_VOTE = 0.5
# Hum is exactly on the mains frequency, and an induction motor turns a little below it.
HUM_HZ = frozenset(mains_hz * k for mains_hz in (50, 60) for k in range(1, 7))
_HUMS_HZ = np.array(sorted(HUM_HZ))
HUM_VOTE = 0.4
# Without a line at the speed itself, harmonics count for this much: they may belong to something else.
UNANCHORED_VOTE = 0.3
# One clear line confirms a stated speed, or corrects it by 5%. It takes more to correct it further, and a
# family to find a speed unaided.
VOTES_TO_CONFIRM, VOTES_PER_CORRECTION, VOTES_TO_ESTIMATE = 0.5, 0.9 / 0.05, 1.5
# Other machines put lines in the spectrum, but seldom in the envelope, so its votes lower the bar.
SECOND_WITNESS = 0.2
# With no stated speed, a strong line at a race's frequency speaks for the speed that puts it there.
DEFECT_VOTE, DEFECT_ERROR = 2.5, 0.012
# How many multiples of each other source in a train tell the speed.
TRAIN_HARMONICS = {
    SourceKind.SHAFT: 3,
    SourceKind.MESH: 2,
    SourceKind.VANE_PASS: 1,
    SourceKind.BLADE_PASS: 1,
}
# Beyond a belt a line may lie anywhere within its creep, and so fits by chance more often.
SLIPPING_VOTE = 0.6
# Below this share of its speed, a motor's own fan no longer cools it. And a drive may run it over its
# nameplate, as when it gives a 50 Hz motor 60 Hz.
SLOWEST_DRIVE_SHARE, FASTEST_DRIVE_SHARE = 0.4, 1.25
# Half orders explain as many lines at half the speed, so a tie must go to the declared one.
SET_POINT_FAVOUR = 1.1
# Where a speed over SAME_SPEED away explains nearly as much, the speed is unknown.
CLEAR_LEAD, SAME_SPEED = 1.15, 0.02

_Hz = TypeVar("_Hz", float, np.ndarray)


class TrainLines(NamedTuple):
    """Where the rest of a train leaves lines, in orders of the sensor's shaft."""

    orders: np.ndarray
    weights: np.ndarray
    slips: np.ndarray
    is_shaft: np.ndarray
    """Whether it is another shaft's own speed."""


class Candidates(NamedTuple):
    """Speeds that would explain some lines."""

    speeds_hz: np.ndarray
    scores: np.ndarray
    envelope_votes: np.ndarray


class _Fits(NamedTuple):
    """An entry for each pair of a speed and a line that it would explain. Few pairs are such."""

    speed: np.ndarray
    line: np.ndarray
    """The positions of the two."""
    closeness: np.ndarray
    order: np.ndarray
    weight: np.ndarray
    is_shaft: np.ndarray
    is_exact: np.ndarray
    """Whether nothing slips between the line's source and the sensor's shaft."""


@functools.lru_cache(maxsize=4096)
def train_lines(sources: tuple[Source, ...]) -> TrainLines | None:
    rows = {
        round(k * source.order, 6): (
            k**-0.5 * (SLIPPING_VOTE if source.tolerance else 1),
            source.tolerance / 2,
            k == 1 and source.kind is SourceKind.SHAFT,
        )
        for source in reversed(sources)
        if not (source.kind is SourceKind.SHAFT and source.order == 1)
        for k in range(1, TRAIN_HARMONICS.get(source.kind, 0) + 1)
    }
    table = sorted((order, *row) for order, row in rows.items())
    return TrainLines(*map(np.array, zip(*table, strict=True))) if table else None


def is_speed_unknown(features: Features) -> bool:
    """On a drive, a declared speed that neither a measurement nor the signal bears out says nothing."""
    is_unconfirmed = features.speed_source == "stated" and features.context.rpm is None
    return is_unconfirmed and features.profile.supply == "drive"


def spectrum_lines(spectrum: Spectrum, tops_hz: Sequence[float]) -> np.ndarray:
    """Lines as `find_peaks` gives them, each from the channel where it stands highest.

    The stretch up to each top keeps its own highest, so that a mesh's many sidebands crowd no shaft out.
    """
    block_hz = FLOOR_BLOCK_BINS * spectrum.resolution_hz
    blocks = [math.ceil(hz / block_hz) for hz in tops_hz]
    amplitude = np.sqrt(spectrum.power[None, :, : FLOOR_BLOCK_BINS * max(blocks)])
    floor = local_floor(amplitude, block_bins=FLOOR_BLOCK_BINS)
    [lines] = find_peaks(amplitude, floor, resolution_hz=spectrum.resolution_hz)
    ends = lines[0].searchsorted([0, *(block_hz * each for each in sorted(blocks))]).tolist()
    return np.concatenate([highest(lines[:, start:stop]) for start, stop in itertools.pairwise(ends)], axis=1)


def find_speed_hz(
    spectrum: Spectrum,
    envelope_peaks: Sequence[np.ndarray],
    profile: Profile,
    *,
    stated_hz: float | None,
    is_measured: bool,
    error: float = STATED_SPEED_ERROR,
) -> float | None:
    """The speed that explains the most lines, or None where the signal does not show one.

    `envelope_peaks` are each channel's, as `find_peaks` gives them.
    """
    train = train_lines(forcing_frequencies(profile)) if profile.shafts else None
    if not stated_hz:
        defect_orders = (profile.bearing.bpfo, profile.bearing.bpfi) if profile.bearing else ()
        found = _candidates(spectrum, envelope_peaks, UNSTATED_SPEED_HZ, train, defect_orders)
        best = found.scores.argmax() if found else 0
        return float(found.speeds_hz[best]) if found and found.scores[best] >= VOTES_TO_ESTIMATE else None
    low_hz, high_hz = stated_hz / (1 + error), stated_hz / (1 - error)
    supply = "mains" if is_measured else profile.supply
    if supply != "drive":
        near_hz = _near(_candidates(spectrum, envelope_peaks, (low_hz, high_hz), train), stated_hz)
        # With no supply declared, only a train's own lines can tell a slower speed from a slower shaft.
        if near_hz or supply == "mains" or not train:
            return near_hz
    fastest_hz = FASTEST_DRIVE_SHARE * stated_hz if supply == "drive" else high_hz
    found = _candidates(spectrum, envelope_peaks, (SLOWEST_DRIVE_SHARE * low_hz, fastest_hz), train)
    return _anywhere(found, low_hz, high_hz)


def _near(found: Candidates | None, stated_hz: float) -> float | None:
    if not found:
        return None
    found_hz, score, envelope_votes = (float(each[found.scores.argmax()]) for each in found)
    needed = max(VOTES_TO_CONFIRM, VOTES_PER_CORRECTION * abs(found_hz / stated_hz - 1))
    return found_hz if score >= (VOTES_TO_CONFIRM if envelope_votes > SECOND_WITNESS else needed) else None


def _anywhere(found: Candidates | None, near_from_hz: float, near_to_hz: float) -> float | None:
    """In a drive's whole range. The declared speed may be its set point, so those near it are favoured."""
    if not found:
        return None
    is_near = (near_from_hz <= found.speeds_hz) & (found.speeds_hz <= near_to_hz)
    scores = found.scores * np.where(is_near, SET_POINT_FAVOUR, 1)
    best = scores.argmax()
    others = scores[np.abs(found.speeds_hz / found.speeds_hz[best] - 1) > SAME_SPEED]
    is_clear = scores[best] >= max(VOTES_TO_ESTIMATE, CLEAR_LEAD * others.max(initial=0))
    return float(found.speeds_hz[best]) if is_clear else None


def _candidates(
    spectrum: Spectrum,
    envelope_peaks: Sequence[np.ndarray],
    range_hz: tuple[float, float],
    train: TrainLines | None,
    defect_orders: Sequence[float] = (),
) -> Candidates | None:
    (low_hz, high_hz), resolution_hz = range_hz, spectrum.resolution_hz
    top_hz = HARMONICS * high_hz
    plain = spectrum_lines(
        spectrum, (top_hz, max(top_hz, train.orders[-1] * high_hz)) if train else (top_hz,)
    )
    slow = (each[:2, : each[0].searchsorted(top_hz)] for each in envelope_peaks)
    hz, heights_db = np.concatenate([plain[:2], *slow], axis=1)
    is_envelope = np.arange(len(hz)) >= plain.shape[1]
    # The mains modulates an envelope twice in each of its cycles.
    votes = _votes(heights_db, np.where(is_envelope, hz / 2, hz), resolution_hz)
    votes[is_envelope] *= ENVELOPE_VOTE / max(len(envelope_peaks), 1)
    leads = np.concatenate(([1, 2, 3], train.orders[train.slips == 0] if train else ()))
    candidates = hz[:, None] / leads
    speeds_hz = candidates[(low_hz <= candidates) & (candidates <= high_hz)][:, None]
    if not len(speeds_hz):
        return None
    errors_hz = LINE_ERROR_BINS * resolution_hz + LINE_ERROR_SHARE * hz
    fits = _fits(hz, errors_hz, speeds_hz, train)
    support = votes[fits.line] * fits.closeness

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(fits.speed, values, len(speeds_hz))

    anchor = np.minimum(total(support * fits.is_shaft) + UNANCHORED_VOTE, 1)
    scores = total(support * fits.weight) * anchor
    if defect_orders:
        scores += anchor * _defect_votes(envelope_peaks, speeds_hz * defect_orders, resolution_hz)
    exact = support * fits.is_exact
    refined_hz = total(exact * hz[fits.line]) / (total(exact * fits.order) + TINY)
    return Candidates(refined_hz, scores, total(support * is_envelope[fits.line]))


def _fits(hz: np.ndarray, errors_hz: np.ndarray, speeds_hz: np.ndarray, train: TrainLines | None) -> _Fits:
    """Each line takes a harmonic of the shaft, or else the train's order that it fits better."""
    ratios = hz / speeds_hz
    orders = np.minimum(np.maximum(np.rint(ratios), 1), HARMONICS)
    misses = (hz - orders * speeds_hz) / errors_hz
    is_near = np.abs(misses) < WIDEST_MISS
    if train:
        nearest = _nearest(train.orders, ratios)
        train_misses = (hz - train.orders[nearest] * speeds_hz) / (errors_hz + train.slips[nearest] * hz)
        is_near |= np.abs(train_misses) < WIDEST_MISS
    speed, line = pairs = is_near.nonzero()
    order = orders[pairs]
    own = _Fits(speed, line, np.exp(-0.5 * misses[pairs] ** 2), order, order**-0.5, order == 1, order > 0)
    if not train:
        return own
    row, closeness = nearest[pairs], np.exp(-0.5 * train_misses[pairs] ** 2)
    is_train = closeness * train.weights[row] > own.closeness * own.weight
    theirs = (closeness, train.orders[row], train.weights[row], train.is_shaft[row], train.slips[row] == 0)
    return _Fits(speed, line, *(np.where(is_train, *both) for both in zip(theirs, own[2:], strict=True)))


def _nearest(rising: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((rising[1:] + rising[:-1]) / 2, values)


def _defect_votes(
    envelope_peaks: Sequence[np.ndarray], defects_hz: np.ndarray, resolution_hz: float
) -> np.ndarray:
    """For each row of defect frequencies, the vote of the deepest envelope line at one of them."""
    hz, heights_db, depths, _ = np.concatenate([*envelope_peaks, np.empty((4, 0))], axis=1)
    if not len(hz):
        return np.zeros(len(defects_hz))
    votes = _votes(heights_db, hz / 2, resolution_hz)
    fits = np.abs(hz / defects_hz[..., None] - 1) < DEFECT_ERROR
    # A defect's harmonics stand as high as its first line, but are not as deep.
    return DEFECT_VOTE * (fits * votes**2 * depths / depths.max()).max(axis=(1, 2))


def _votes(heights_db: np.ndarray, sources_hz: np.ndarray, resolution_hz: float) -> np.ndarray:
    """`sources_hz` are the frequencies that hum would need to have, to cause these peaks."""
    votes = (np.minimum(heights_db, FULL_VOTE_DB) - NO_VOTE_DB) / (FULL_VOTE_DB - NO_VOTE_DB)
    misses_hz = np.abs(sources_hz - _HUMS_HZ[:, None]).min(axis=0)
    return np.where(misses_hz < _hum_error_hz(sources_hz, resolution_hz), HUM_VOTE * votes, votes)


def is_hum(frequency_hz: float, *, resolution_hz: float) -> bool:
    """Whether a line is at the mains frequency or one of its first harmonics."""
    nearest_hz = 10 * round(frequency_hz / 10)
    return nearest_hz in HUM_HZ and abs(frequency_hz - nearest_hz) < _hum_error_hz(
        frequency_hz, resolution_hz
    )


def _hum_error_hz(frequency_hz: _Hz, resolution_hz: float) -> _Hz:
    return LINE_ERROR_BINS * min(resolution_hz, 2.0) + LINE_ERROR_SHARE / 2 * frequency_hz
