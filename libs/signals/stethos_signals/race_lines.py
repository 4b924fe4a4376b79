"""A race's defect in a snapshot, whose few samples leave its lines too low to be found one by one.

So the search is turned round. Each rate near the defect's is tried, and all the lines that it would make are
read together: in the envelope of the whole band, and in the plain spectrum.
"""

import math
from statistics import fmean
from typing import NamedTuple

import numpy as np

from stethos_common.features import RaceLines
from stethos_common.forcing import SourceKind, forcing_frequencies
from stethos_common.profiles import Profile
from stethos_signals.peaks import FEWEST_IMPACTS
from stethos_signals.spectrum import TINY, Spectrum, hann_tapered, real_transform, squared_magnitude

# With fewer samples chance gives any depth. With more, the search for rhythms needs no help.
SNAPSHOT_SAMPLES = range(1000, 10_001)
RACES = (SourceKind.OUTER_RACE, SourceKind.INNER_RACE)
# Shares of the spectrum. Under the first lie the shaft's tones, and over the second the sensor's filter.
LOWEST_SHARE, PASSED_SHARE = 0.08, 0.85
# Each bin is divided by this many times the mean over this share of the spectrum, or by itself if that is
# more. Every band then has an equal say in the envelope, and no tone rules it.
TONE_LIMIT, LEVEL_SHARE = 2.0, 0.1
# A blow rings the loudest band too, and a sound bearing's hiss does not. But a tone may mask it there, so the
# line counts as if it had at least this share of its depth in the evened envelope.
MASKED_SHARE = 0.5
# The envelope has faded to nothing at rates near the band's own width.
ENVELOPE_HARMONICS, ENVELOPE_SHARE = 4, 0.7
# A faster defect leaves too few harmonics in the spectrum.
FASTEST_SHARE = 0.23
# Slip smears the higher ones.
PLAIN_HARMONICS = 30
# The plain spectrum's level is its mean over this many orders, and over this many bins at least.
LEVEL_ORDERS, FEWEST_LEVEL_BINS = 5, 30
# A bin that lies deep under the level says no more against a line than one this far under it (4 dB).
DEEPEST_GAP = -1.0
# How far from a defect's frequency its lines are looked for, and how far if the signal shows no speed.
ROOM, UNCONFIRMED_ROOM = 0.025, 0.065
# Rates are tried this far apart, which moves the highest harmonic by a fraction of a bin.
RATE_STEP = 0.0005
# Spectra are read at this many points to the bin.
FINENESS = 4
# An untapered line has fallen away this many bins from its top.
LINE_BINS = 1.5
# Over the root of the number of bins, the depth that noise alone gives.
NOISE_DEPTH = 0.7


class _FineSpectra(NamedTuple):
    """One channel's, each with `FINENESS` points to the bin."""

    heights: np.ndarray
    """The plain spectrum."""
    depths: np.ndarray
    """The envelope's, with every band evened out."""
    loud_depths: np.ndarray
    """The envelope's as the signal is, so that the loudest band rules it."""


def measure_races(
    spectrum: Spectrum, profile: Profile, *, shaft_hz: float, is_speed_found: bool
) -> list[tuple[RaceLines, ...]]:
    """For each channel, those of the bearings on the sensor's shaft."""
    bins, step_hz = spectrum.power.shape[1] - 1, spectrum.resolution_hz
    turns = shaft_hz / step_hz
    races = [
        each
        for each in (forcing_frequencies(profile) if 2 * bins in SNAPSHOT_SAMPLES else ())
        if each.kind in RACES and not each.distance
        if FEWEST_IMPACTS <= each.order * turns <= FASTEST_SHARE * bins
    ]
    if not races:
        return [()] * len(spectrum.power)
    room = ROOM if is_speed_found else UNCONFIRMED_ROOM
    speeds = turns * (1 + np.arange(-room, room, RATE_STEP))
    channels = map(
        _FineSpectra,
        _plain_heights(spectrum, turns),
        _envelope_depths(_evened(spectrum.coefficients)),
        _envelope_depths(spectrum.coefficients),
    )
    return [
        tuple(_best_row(race.label, race.order * speeds, channel, step_hz) for race in races)
        for channel in channels
    ]


def _best_row(source: str, rates: np.ndarray, channel: _FineSpectra, step_hz: float) -> RaceLines:
    """The `rates` rise, and are counted in bins."""
    heights, depths, loud_depths = channel
    bins = len(depths) // FINENESS
    plain = _at_harmonics(heights, rates, min(int(PASSED_SHARE * bins / rates[-1]), PLAIN_HARMONICS))
    prominences = plain.sum(axis=0) / math.sqrt(len(plain))
    lines = _at_harmonics(depths, rates, min(int(ENVELOPE_SHARE * bins / rates[-1]), ENVELOPE_HARMONICS))
    noise = NOISE_DEPTH / math.sqrt(bins)
    best = int((prominences + lines.sum(axis=0) / (ENVELOPE_HARMONICS * noise)).argmax())
    rate, harmonics = float(rates[best]), lines[1:, best].tolist()
    depth, loud_depth = (_first_depth(each, rate, len(lines), noise) for each in (depths, loud_depths))
    rivals = [_tallest_beside(depths, rate, harmonic) for harmonic in range(2, len(lines) + 1)]
    return RaceLines(
        source,
        rate * step_hz,
        depth=math.sqrt(depth * max(loud_depth, MASKED_SHARE * depth)),
        contrast=(fmean(harmonics) + noise) / (fmean(rivals) + noise),
        prominence=float(prominences[best]),
    )


def _first_depth(depths: np.ndarray, rate: float, harmonics: int, noise: float) -> float:
    """Over the floor under the row, which knocks raise."""
    floor = np.median(depths[round(FINENESS * rate / 2) : round(FINENESS * rate * (harmonics + 0.5))])
    return max(float(depths[round(FINENESS * rate)] - max(floor, noise)), 0.0)


def _evened(coefficients: np.ndarray) -> np.ndarray:
    magnitude = np.abs(coefficients)
    level = _moving_mean(magnitude, round(LEVEL_SHARE * magnitude.shape[1]))
    return coefficients / np.maximum(magnitude, TONE_LIMIT * level + TINY)


def _envelope_depths(coefficients: np.ndarray) -> np.ndarray:
    """The depth of modulation at each rate. It is not tapered: a snapshot has no resolution to spare."""
    bins = coefficients.shape[1] - 1
    envelope = np.abs(np.fft.ifft(coefficients[:, round(LOWEST_SHARE * bins) :], 2 * bins))
    modulation = envelope / (envelope.mean(axis=1, keepdims=True) + TINY) - 1
    return 2 * np.abs(_finely(modulation))


def _plain_heights(spectrum: Spectrum, turns: float) -> np.ndarray:
    """The logarithm of the power over the level around it, with a mean of 0 and a spread of 1."""
    tapered = np.fft.irfft(hann_tapered(spectrum.coefficients), norm="forward")
    heights = np.log(squared_magnitude(_finely(tapered)) + TINY)
    heights -= _moving_mean(heights, FINENESS * round(max(LEVEL_ORDERS * turns, FEWEST_LEVEL_BINS)))
    heights = np.maximum(heights, DEEPEST_GAP)
    return (heights - heights.mean(axis=1, keepdims=True)) / (heights.std(axis=1, keepdims=True) + TINY)


def _finely(samples: np.ndarray) -> np.ndarray:
    padding = (FINENESS - 1) * samples.shape[1]
    return FINENESS * real_transform(np.pad(samples, ((0, 0), (0, padding))))


def _moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Of each row. SciPy has one, but importing it takes longer than a diagnosis."""
    mirrored = np.pad(values, ((0, 0), (width // 2 + 1, (width - 1) // 2)), mode="symmetric")
    sums = mirrored.cumsum(axis=1, dtype=np.float64)
    return ((sums[:, width:] - sums[:, :-width]) / width).astype(np.float32)


def _at_harmonics(fine: np.ndarray, rates: np.ndarray, count: int) -> np.ndarray:
    """Shape (harmonics, rates)."""
    return fine[np.rint(FINENESS * np.outer(np.arange(1, count + 1), rates)).astype(np.intp)]


def _tallest_beside(depths: np.ndarray, rate: float, harmonic: int) -> float:
    """Of the lines that are nearer to this harmonic than to the next."""
    offsets = np.arange(round(FINENESS * LINE_BINS), round(FINENESS * rate / 2))
    place = round(FINENESS * harmonic * rate)
    return float(np.maximum(depths[place - offsets], depths[place + offsets]).max())
