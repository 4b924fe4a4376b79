"""Sorts an envelope spectrum's lines into rhythms, and says what in the machine works at each one's rate.

The family with the most evidence takes its harmonics and sidebands, and the next must do with what is left.
So a sideband or a harmonic that happens to lie on a defect frequency is never a rhythm of its own.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from stethos_common.features import ChannelFeatures, Features, Peak
from stethos_common.forcing import ROLLING_SLIP, Source, SourceKind
from stethos_common.windows import DEFAULT_WINDOW_S, LONGEST_DEFAULT_WINDOW_S, MIN_REVOLUTIONS
from stethos_diagnosis.checks.families import Family, Lines, excess_db, over_chance
from stethos_diagnosis.machine.bearing_defects import Defect
from stethos_diagnosis.machine.kinematics import Kinematics
from stethos_signals.peaks import FEWEST_IMPACTS
from stethos_signals.speed import STATED_SPEED_ERROR

# A line needs this much over chance to lead a family, and a family this much evidence to be told of.
FAINTEST_LEAD_DB, FAINTEST_RHYTHM_DB = 3.0, 9.0
# Noise alone gives a few of the many places of sidebands a line, but hardly this much over chance in all.
FAINTEST_SIDEBANDS_DB = 8.0
# Sidebands have four times as many places as harmonics to fall on by chance, and never count for more.
SIDEBAND_WEIGHT = 0.25
# A blow rings a resonance, which is loud, and a sound bearing's tones are a hiss in quiet bands.
# So a band's loudness counts for or against its lines, up to a factor of two.
RINGING_WEIGHT, LOUDEST_CARRIER_DB = 0.5, 6.0
# Of two lines in one row of sidebands, that at a defect frequency is the likelier to be its centre.
FIT_WEIGHT = 1.3
# Harmonics and sidebands fall away. One that is this much deeper than the last has a cause of its own.
DEEPEST_KIN = 2.0
# A narrow load zone spreads a defect over this many sidebands on each side.
WIDEST_SIDEBAND = 5
# A defect's sidebands have faded this many teeth away.
COMB_REACH = 3
# Teeth that are closer than this many times a line's error cannot be told apart.
FINEST_COMB = 6
# Slower rhythms are the shaft's and the cage's own, and have no sidebands.
SLOWEST_MODULATED_ORDER = 1.5


class Rhythm(NamedTuple):
    family: Family
    evidence_db: float
    defects: tuple[Defect, ...]
    """Those whose frequency it is at."""
    modulated: tuple[Defect, ...]
    """Of those, the ones whose sidebands it has."""
    sound_source: Source | None = None
    """The part of the sound machine that works at this rate."""

    @property
    def hz(self) -> float:
        return self.family.fundamental.frequency_hz

    @property
    def is_typical(self) -> bool:
        """Whether it has the whole pattern of some defect."""
        return any(each in self.modulated or not each.pattern.needs_sidebands for each in self.defects)

    @property
    def rank_db(self) -> float:
        return self.evidence_db * (FIT_WEIGHT if self.is_typical else 1)

    @property
    def depth(self) -> float:
        return self.family.fundamental.amplitude


class Envelope:
    """One channel's lines, and the machine that made them."""

    def __init__(self, channel: ChannelFeatures, features: Features, machine: Kinematics) -> None:
        self.channel, self.machine = channel, machine
        self.lines = Lines(_as_if_fast(channel.envelope_peaks, machine.shaft_hz), 1 / features.duration_s)
        self._reach_hz = features.envelope_reach_hz
        self._leads = over_chance(self.lines.peaks, FAINTEST_LEAD_DB)
        # Lines are always taken in the same order, so a lead and the number of free lines name its rhythm.
        self._rhythms: dict[tuple[float, int], Rhythm | None] = {}
        self._left_by: dict[tuple[float, int], Lines] = {}
        self._bounds_db: dict[float, float] = {}

    def rhythms(self, least_db: float, until_hz: Collection[float] = ()) -> Iterator[Rhythm]:
        """Down to this evidence, in the order in which they take their lines, or until these are taken."""
        free = self.lines
        # Evidence only falls as lines are taken, so a lead is looked at again only when it comes to the top.
        queue = [(-FIT_WEIGHT * self._most_db(line), line.frequency_hz, line) for line in self._leads]
        heapq.heapify(queue)
        while queue and -queue[0][0] >= least_db:
            _, hz, line = heapq.heappop(queue)
            if not free.between(hz, hz) or not (rhythm := self._rhythm(line, free)):
                continue
            if queue and rhythm.rank_db < -queue[0][0]:
                heapq.heappush(queue, (-rhythm.rank_db, hz, line))
                continue
            if rhythm.evidence_db >= least_db and hz >= FEWEST_IMPACTS * free.resolution_hz:
                yield self._with_source(rhythm)
            free = self._without(rhythm, free)
            if until_hz and not any(free.between(each, each) for each in until_hz):
                return

    def rhythms_alone(self, needed_db: Callable[[float], float]) -> list[Rhythm]:
        """Those that could reach what their rate needs, each with every line to itself. That is quicker."""
        leads = (
            line
            for line in self._leads
            if math.isfinite(least_db := needed_db(line.frequency_hz)) and self._most_db(line) >= least_db
        )
        return [self._with_source(each) for line in leads if (each := self._rhythm(line, self.lines))]

    def _with_source(self, rhythm: Rhythm) -> Rhythm:
        source = self.machine.sound_source_at(rhythm.hz, self.lines.step_error_hz(rhythm.hz))
        return rhythm._replace(sound_source=source)

    def _without(self, rhythm: Rhythm, free: Lines) -> Lines:
        if (key := (rhythm.hz, len(free.peaks))) not in self._left_by:
            self._left_by[key] = free.without(list(self._claimed_by(rhythm, free)))
        return self._left_by[key]

    def _most_db(self, line: Peak) -> float:
        """No rhythm that this line leads has more evidence."""
        if (hz := line.frequency_hz) not in self._bounds_db:
            most_db = excess_db([line])
            if 2 * hz <= self._reach_hz:
                most_db = _together_db(most_db, 2 * excess_db(self.lines.harmonics(line)))
            self._bounds_db[hz] = most_db + RINGING_WEIGHT * LOUDEST_CARRIER_DB
        return self._bounds_db[hz]

    def sidebands(self, line: Peak, harmonics: list[Peak], defect: Defect, among: Lines) -> list[Peak]:
        """Those that show this defect's passing through the load zone. Too few or too faint are none."""
        spacings_hz = self._spacings_hz(defect, line.frequency_hz)
        if not spacings_hz:
            return []
        offsets_hz = [step * each for each in spacings_hz for step in (1, 2)]
        found = among.sidebands(line, harmonics, offsets_hz)
        if defect.source.kind is SourceKind.BALL:
            # The swell has lines of its own too. Unlike the shaft's, the cage's are seldom there otherwise.
            found += filter(None, map(self.lines.at, offsets_hz))
        return found if len(found) > 1 and excess_db(found) >= FAINTEST_SIDEBANDS_DB else []

    def turn_lines(self) -> Sequence[Peak]:
        """Where the speed is unsure: the lines near it, one of which may be the shaft's own."""
        shaft_hz, error = self.machine.shaft_hz, STATED_SPEED_ERROR * bool(self.machine.speed_error)
        return self.lines.between((1 - error) * shaft_hz, (1 + error) * shaft_hz)

    def _spacings_hz(self, defect: Defect, hz: float) -> list[float]:
        """Of the sidebands of a defect that strikes at `hz`. Where the speed is unsure, that tells it."""
        is_unsure = self.machine.speed_error or defect.source.tolerance > ROLLING_SLIP
        shaft_hz = hz / defect.order if is_unsure else self.machine.shaft_hz
        return [each.order * shaft_hz for each in defect.source.sidebands]

    def _rhythm(self, line: Peak, free: Lines) -> Rhythm | None:
        if (key := (line.frequency_hz, len(free.peaks))) not in self._rhythms:
            self._rhythms[key] = self._led_by(line, free)
        return self._rhythms[key]

    def _led_by(self, line: Peak, free: Lines) -> Rhythm | None:
        hz, harmonics = line.frequency_hz, self._harmonics(line, free)
        has_reach = 2 * hz <= self._reach_hz
        if (has_reach and not harmonics) or self._is_harmonic(line, free) or self._is_lower_sideband(line):
            return None
        defects = self.machine.defects_at(hz)
        rows = [self.sidebands(line, harmonics, each, free) for each in defects]
        family = Family(line, harmonics, max(rows, key=excess_db, default=[]))
        if comb_hz := self._comb_hz(hz):
            own_db = self._over_comb_db(line, comb_hz)
            support_db = own_db and sum(self._over_comb_db(each, comb_hz) for each in harmonics)
        else:
            own_db = excess_db([line])
            support_db = family.harmonics_db
            support_db += min(SIDEBAND_WEIGHT * excess_db(family.sidebands), support_db)
        evidence_db = _together_db(own_db, support_db) if has_reach else own_db
        evidence_db += RINGING_WEIGHT * min(max(family.carrier_db, -LOUDEST_CARRIER_DB), LOUDEST_CARRIER_DB)
        if evidence_db < FAINTEST_RHYTHM_DB:
            return None
        return Rhythm(family, evidence_db, defects, tuple(compress(defects, rows)))

    def _harmonics(self, line: Peak, free: Lines) -> list[Peak]:
        harmonics = free.harmonics(line)
        shaft_hz = 0.0 if self.machine.speed_error else self.machine.shaft_hz
        if (
            harmonics
            and 0 < shaft_hz < line.frequency_hz
            and not free.is_synchronous(line.frequency_hz, shaft_hz)
        ):
            # The shaft's own lines lend nothing to a rhythm that is out of step with it.
            harmonics = [each for each in harmonics if not free.is_synchronous(each.frequency_hz, shaft_hz)]
        return [each for each in harmonics if each.amplitude <= DEEPEST_KIN * line.amplitude]

    def _is_harmonic(self, line: Peak, free: Lines) -> bool:
        """The second or third of a deeper line that is none of the shaft's."""
        shaft_hz = self.machine.shaft_hz
        return any(
            each.amplitude > line.amplitude and not free.is_synchronous(each.frequency_hz, shaft_hz)
            for each in (free.at(line.frequency_hz / multiple) for multiple in (2, 3))
            if each and each.frequency_hz > SLOWEST_MODULATED_ORDER * shaft_hz > 0
        )

    def _is_lower_sideband(self, line: Peak) -> bool:
        """An envelope favours slow lines. So a higher one at a defect frequency that is taller even so, and
        one or two turns away, is the centre of this one's row."""
        above = (self.lines.at(line.frequency_hz + turns * self.machine.shaft_hz) for turns in (1, 2))
        return any(
            each.height_db > line.height_db and self.machine.defects_at(each.frequency_hz)
            for each in above
            if each and line.frequency_hz > SLOWEST_MODULATED_ORDER * self.machine.shaft_hz
        )

    def _comb_hz(self, hz: float) -> float | None:
        """One blow in each turn makes a comb of like lines. Its spacing, if this could be a tooth."""
        machine, lines, error_hz = self.machine, self.lines, self.lines.step_error_hz(hz)
        for source in machine.turning:
            rate_hz, room = source.hz(machine.shaft_hz), machine.speed_error + source.tolerance
            count = round(hz / rate_hz)
            if (
                count < 2
                or rate_hz < FINEST_COMB * error_hz
                or abs(hz - count * rate_hz) > error_hz + room * hz
            ):
                continue
            # Where the rate is not exact, the comb's first lines must bear it out.
            if not room or all(lines.at(tooth * hz / count) for tooth in (1, 2, 3)):
                return hz / count
        return None

    def _over_comb_db(self, line: Peak, comb_hz: float) -> float:
        """A comb is as high on both sides of a tooth as the tooth itself. A defect's sidebands fall away."""
        levels_db = []
        for step in range(1, min(COMB_REACH + 1, round(line.frequency_hz / comb_hz))):
            teeth = (self.lines.at(line.frequency_hz + side * step * comb_hz) for side in (-1, 1))
            levels_db.append(excess_db(list(filter(None, teeth))) / 2)
            if not levels_db[-1]:
                break
        return max(excess_db([line]) - min(levels_db), 0)

    def _claimed_by(self, rhythm: Rhythm, free: Lines) -> Iterator[Peak]:
        family, shaft_hz, rate_hz = rhythm.family, self.machine.shaft_hz, rhythm.family.rate_hz
        yield from family.lines
        if not self.machine.speed_error and abs(rate_hz - shaft_hz) < free.step_error_hz(rate_hz):
            # A defect can fall into step with its shaft. Each tooth is judged by the comb around it instead.
            return
        deepest = max(line.amplitude for line in family.harmonics or family.lines)
        multiples = [
            line
            for line in free.peaks
            if line.amplitude <= deepest and free.is_multiple(line.frequency_hz, rate_hz)
        ]
        yield from multiples
        if shaft_hz and rate_hz > SLOWEST_MODULATED_ORDER * shaft_hz:
            # Unbalance or play makes any defect's load swell once a turn, even an outer race's.
            own_hz = (spacing for each in rhythm.defects for spacing in self._spacings_hz(each, rate_hz))
            for spacing_hz in {shaft_hz, *own_hz, *(line.frequency_hz for line in self.turn_lines())}:
                for centre in {family.fundamental, *multiples}:
                    yield from _row_of_sidebands(free, centre, spacing_hz)
                    yield from _row_of_sidebands(free, centre, -spacing_hz)


class Envelopes:
    """One window's. Each is made when a check first asks for it, and keeps what it finds for the next."""

    def __init__(self, features: Features) -> None:
        self.features, self.machine = features, Kinematics.of(features)
        self._made: dict[str, Envelope] = {}

    def of(self, channel: ChannelFeatures) -> Envelope:
        if (name := channel.channel.name) not in self._made:
            self._made[name] = Envelope(channel, self.features, self.machine)
        return self._made[name]


def _together_db(own_db: float, support_db: float) -> float:
    """Neither a lone line nor a scatter of faint ones shows impacts, so the two are multiplied."""
    return 2 * math.sqrt(own_db * support_db)


def _as_if_fast(peaks: Sequence[Peak], shaft_hz: float) -> Sequence[Peak]:
    """On a slow shaft each impact rings as long but comes less often, so the same damage makes a shallower
    line. Depths are raised by as much as that shaft's longer window lowers their floor."""
    window_s = min(MIN_REVOLUTIONS / shaft_hz, LONGEST_DEFAULT_WINDOW_S) if shaft_hz else 0
    if window_s <= DEFAULT_WINDOW_S:
        return peaks
    gain = math.sqrt(window_s / DEFAULT_WINDOW_S)
    return [replace(peak, amplitude=gain * peak.amplitude) for peak in peaks]


def _row_of_sidebands(lines: Lines, centre: Peak, step_hz: float) -> Iterator[Peak]:
    """Each is held against the two before it: a bearing that is loaded on two sides weakens every other."""
    depths = [centre.amplitude]
    for step in range(1, WIDEST_SIDEBAND + 1):
        line = lines.at(abs(centre.frequency_hz + step * step_hz))
        if line and line.amplitude <= DEEPEST_KIN * max(depths[-2:]):
            depths.append(line.amplitude)
            yield line
        elif depths[-1]:
            depths.append(0.0)
        else:
            return
