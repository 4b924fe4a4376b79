"""Which bearing defect a rhythm is, or why it is none."""

import math
from typing import NamedTuple

from stethos_common.forcing import Source, SourceKind
from stethos_common.profiles import Profile
from stethos_diagnosis.checks.families import RINGING_DB
from stethos_diagnosis.checks.rhythms import DEEPEST_KIN, Envelope, Rhythm
from stethos_diagnosis.machine.bearing_defects import (
    CAGE_ORDERS,
    UNNAMED,
    USUAL_ORDERS,
    WARY,
    Defect,
    DefectPattern,
)
from stethos_diagnosis.machine.kinematics import STRIKING

# What a line and two harmonics give, each some 5 dB clear of chance. Sound bearings seldom reach it.
NEEDED_DB = 15.0
# A sound bearing's own tones stay shallower than this, and leave the waveform no peakier than noise, whose
# kurtosis is 3. A defect passes one of the two.
TONE_DEPTH, TONE_KURTOSIS = 0.35, 3.2
# The stray lines of a rhythm have under this share of its evidence.
STRAY_SHARE = 0.5
# Defects that are as near the sensor fit alike, unless one's miss is less by this share of its room.
CLEARLY_NEARER = 0.4


class Suspect(NamedTuple):
    """A rhythm that could be a bearing's."""

    rhythm: Rhythm
    pattern: DefectPattern
    defects: tuple[Defect, ...]
    """All that fit as well as any, the likeliest first. None for a bearing of unknown geometry."""
    needed_db: float
    rival: str | None = None
    """What else works at this rate."""
    objection: str | None = None
    """Why it is no defect, however strong."""

    @property
    def margin(self) -> float:
        return self.rhythm.evidence_db / self.needed_db

    @property
    def is_guilty(self) -> bool:
        return self.margin >= 1 and not self.objection


def suspects(envelope: Envelope, profile: Profile) -> list[Suspect]:
    """On a sound machine none is guilty even with every line to itself, and the lines need no sorting."""
    has_unknown = _has_unknown_bearing(envelope, profile)

    def needed_db(hz: float) -> float:
        if defects := envelope.machine.defects_at(hz):
            return NEEDED_DB * min(each.pattern.wariness for each in defects)
        return NEEDED_DB * UNNAMED.wariness if has_unknown else math.inf

    alone = envelope.rhythms_alone(needed_db)
    found = [suspect for each in alone if (suspect := _suspect(each, envelope, has_unknown))]
    guilty = [each for each in found if each.is_guilty]
    return _sorted_out(envelope, has_unknown, guilty) if guilty else found


def _sorted_out(envelope: Envelope, has_unknown: bool, guilty_alone: list[Suspect]) -> list[Suspect]:
    found: list[Suspect] = []
    least_db = min(each.needed_db for each in guilty_alone)
    strongest_db = 0.0
    for rhythm in envelope.rhythms(least_db, [each.rhythm.hz for each in guilty_alone]):
        # A defect or any far stronger rhythm leaves stray lines, so beside it one must be clearer, and whole.
        is_second = any(each.is_guilty for each in found) or rhythm.evidence_db < STRAY_SHARE * strongest_db
        strongest_db = max(strongest_db, rhythm.evidence_db)
        suspect = _suspect(rhythm, envelope, has_unknown)
        if suspect and not is_second:
            found.append(suspect)
        elif suspect and (rhythm.is_typical or not suspect.defects):
            found.append(suspect._replace(needed_db=WARY * suspect.needed_db))
    kept_hz = {each.rhythm.hz for each in found}
    lost = (each for each in guilty_alone if each.rhythm.hz not in kept_hz)
    return [*found, *(each._replace(objection="belongs to a stronger rhythm") for each in lost)]


def _suspect(rhythm: Rhythm, envelope: Envelope, has_unknown: bool) -> Suspect | None:
    defects = _likeliest(rhythm, envelope)
    is_nearest = any(not each.source.distance for each in defects)
    if not is_nearest and has_unknown and _is_in_usual_range(rhythm, envelope):
        pattern, defects = UNNAMED, ()
    elif defects:
        pattern = _pattern(rhythm, defects, envelope)
    else:
        return None
    is_modulated = any(each in rhythm.modulated for each in defects)
    peak, source = rhythm.family.fundamental, rhythm.sound_source
    is_hum = envelope.lines.follows_mains(rhythm.hz)
    rival = source.label if source else "mains" if is_hum else None
    objection = None
    if source and _strikes_here(source) and not is_modulated:
        objection = f"keeps step with the {rival}, which strikes in a sound machine too"
    elif source and source.kind is SourceKind.SHAFT and pattern.fault is UNNAMED.fault:
        objection = f"keeps step with the {rival}"
    elif is_hum and peak.carrier_db < RINGING_DB and not is_modulated:
        objection = "keeps step with the mains, and rings no resonance"
    elif pattern.has_sound_tone and rhythm.depth < TONE_DEPTH and not _is_felt(rhythm, envelope):
        objection = "is as shallow as a sound bearing's own tone"
    return Suspect(rhythm, pattern, defects, NEEDED_DB * _wariness(pattern, rival), rival, objection)


def _wariness(pattern: DefectPattern, rival: str | None) -> float:
    """With a rival and no frequency to expect, there are two reasons to doubt."""
    if not rival:
        return pattern.wariness
    return WARY * pattern.wariness if pattern.fault is UNNAMED.fault else max(WARY, pattern.wariness)


def _strikes_here(source: Source) -> bool:
    """Blows do not ring through a belt, beyond which a source can slip. Spikes come by the cable."""
    is_beyond_belt = source.distance and source.tolerance
    return source.kind is SourceKind.SWITCHING or (source.kind in STRIKING and not is_beyond_belt)


def _is_felt(rhythm: Rhythm, envelope: Envelope) -> bool:
    """Whether the waveform is peaky, and no far deeper rhythm could have made it so."""
    rivals = envelope.lines.between(USUAL_ORDERS[0] * envelope.machine.shaft_hz, math.inf)
    deepest = max(line.amplitude for line in rhythm.family.lines)
    is_peaky = envelope.channel.indicators["kurtosis"] >= TONE_KURTOSIS
    return is_peaky and all(line.amplitude <= DEEPEST_KIN * deepest for line in rivals)


def _likeliest(rhythm: Rhythm, envelope: Envelope) -> tuple[Defect, ...]:
    """The pattern decides first, then how near the bearing is to the sensor, and then the frequency."""

    def doubts(defect: Defect) -> tuple[bool, bool, int]:
        is_plain = defect not in rhythm.modulated
        return is_plain, is_plain and bool(defect.source.sidebands), defect.source.distance

    def miss(defect: Defect) -> float:
        return envelope.machine.miss(rhythm.hz, defect)

    possible = [each for each in rhythm.defects if not _needs_another_speed(rhythm, each, envelope)]
    ranked = sorted(possible, key=lambda each: (doubts(each), miss(each)))
    return tuple(
        each
        for each in ranked
        if doubts(each) == doubts(ranked[0]) and miss(each) < miss(ranked[0]) + CLEARLY_NEARER
    )


def _needs_another_speed(rhythm: Rhythm, defect: Defect, envelope: Envelope) -> bool:
    """Whether it lacks its sidebands, and fits only at a speed that the envelope's own line denies."""
    is_bare = bool(defect.source.sidebands) and defect not in rhythm.modulated
    return is_bare and bool(envelope.turn_lines()) and not _shows_its_speed(rhythm, defect, envelope)


def _shows_its_speed(rhythm: Rhythm, defect: Defect, envelope: Envelope) -> bool:
    """Whether the envelope swells once a turn, at the speed that would put this defect on the rhythm."""
    misses = (abs(rhythm.hz / defect.order / line.frequency_hz - 1) for line in envelope.turn_lines())
    return any(miss <= defect.source.tolerance for miss in misses)


def _pattern(rhythm: Rhythm, defects: tuple[Defect, ...], envelope: Envelope) -> DefectPattern:
    """Where the damaged part cannot be told, the defect stays unnamed."""
    pattern = defects[0].pattern
    is_alone = all(each.pattern.fault is pattern.fault for each in defects)
    is_whole = defects[0] in rhythm.modulated or not pattern.needs_sidebands
    if is_alone and is_whole and not _fits_a_slower_shaft(rhythm, defects[0], envelope):
        return pattern
    return UNNAMED._replace(has_sound_tone=pattern.has_sound_tone)


def _fits_a_slower_shaft(rhythm: Rhythm, defect: Defect, envelope: Envelope) -> bool:
    """A shaft that turns far under an unconfirmed speed puts another defect where this one was expected."""
    if not envelope.machine.speed_error or _shows_its_speed(rhythm, defect, envelope):
        return False
    return any(
        envelope.sidebands(rhythm.family.fundamental, rhythm.family.harmonics, each, envelope.lines)
        for each in envelope.machine.defects
        if each not in rhythm.defects
        and each.pattern.strikes == 1
        and not each.source.distance
        and each.order > rhythm.hz / envelope.machine.shaft_hz
    )


def _has_unknown_bearing(envelope: Envelope, profile: Profile) -> bool:
    """Whether the sensor's shaft has a rolling bearing whose frequencies are unknown."""
    is_speed_known = math.isfinite(envelope.machine.speed_error)
    bearings = profile.train.shaft(profile.sensor_shaft).bearings
    return any(each.is_rolling and not (each.orders and is_speed_known) for each in bearings)


def _is_in_usual_range(rhythm: Rhythm, envelope: Envelope) -> bool:
    order = rhythm.hz / envelope.machine.shaft_hz
    if math.isinf(envelope.machine.speed_error):
        # Anything slower could be the shaft itself.
        return USUAL_ORDERS[0] / 2 <= order <= USUAL_ORDERS[1]
    return any(low <= order <= high for low, high in (USUAL_ORDERS, CAGE_ORDERS))
