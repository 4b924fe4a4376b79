"""Strong, regular impacts, whatever their cause. This is what is left when no bearing defect fits."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.features import Features
from stethos_common.forcing import SourceKind
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import Fault
from stethos_diagnosis.checks.defects import NEEDED_DB
from stethos_diagnosis.checks.families import LOWEST_IMPACT_RATE_HZ, RINGING_DB
from stethos_diagnosis.checks.rhythms import Envelope, Envelopes, Rhythm
from stethos_diagnosis.checks.rule import finding, grade, vibration_channels
from stethos_diagnosis.checks.thresholds import IMPACT_KURTOSIS
from stethos_diagnosis.checks.velocity import is_at_work
from stethos_diagnosis.machine.bearing_defects import USUAL_ORDERS, WARY
from stethos_diagnosis.machine.kinematics import STRIKING
from stethos_diagnosis.results import NO_THRESHOLD, CheckResult, Subject

# With no frequency to expect, every line is a candidate, so more is asked than of a bearing defect.
LEAST_EVIDENCE_DB, LEAST_DEPTH = WARY * NEEDED_DB, 0.28
# Vanes, couplings and gears all make impacts in step with the shaft on sound machines, only more softly.
VIOLENT_KURTOSIS = 6.0
# Slower blows are the machine's work cycle.
SLOWEST_HZ = 5.0
MODERATE_DEPTH = 0.45
# It takes a number of impacts to show a rhythm.
SHORTEST_WINDOW_S = 0.5
IMPACTS = Subject("impacts", "Impacts were")


def check(envelopes: Envelopes) -> Iterator[CheckResult]:
    """It stands behind the bearing's check, which says so where neither can look."""
    features = envelopes.features
    if features.profile.duty == "cyclic":
        return
    could_show = features.sample_rate_hz >= LOWEST_IMPACT_RATE_HZ and features.duration_s >= SHORTEST_WINDOW_S
    for channel in vibration_channels(features):
        name, kurtosis = channel.channel.name, channel.indicators["kurtosis"]
        if kurtosis < IMPACT_KURTOSIS.value:
            if could_show:
                yield IMPACTS.passed(name, kurtosis, IMPACT_KURTOSIS, "No impacts")
        elif not (found := _finding(envelopes.of(channel), features)):
            if could_show:
                reason = "The impacts are faint, irregular or in step with a part of the machine"
                yield IMPACTS.passed(name, kurtosis, NO_THRESHOLD._replace(unit=IMPACT_KURTOSIS.unit), reason)
        elif is_at_work(features):
            reason = "there are regular ones, but the machine cuts or moves: declare the asset's duty"
            yield IMPACTS.not_checked(reason, name, kurtosis, IMPACT_KURTOSIS)
        else:
            yield IMPACTS.failed(name, kurtosis, IMPACT_KURTOSIS, [found])


def _finding(envelope: Envelope, features: Features) -> Finding | None:
    channel = envelope.channel
    # An estimated speed may itself have been read from these impacts.
    is_speed_known = features.speed_source != "estimated" and math.isfinite(envelope.machine.speed_error)
    shaft_hz = envelope.machine.shaft_hz if is_speed_known else 0.0
    is_violent = channel.indicators["kurtosis"] >= VIOLENT_KURTOSIS
    deep_hz = [
        line.frequency_hz
        for line in envelope.lines.peaks
        if line.amplitude >= LEAST_DEPTH and (is_violent or line.frequency_hz >= USUAL_ORDERS[0] * shaft_hz)
    ]
    rhythm = None
    for each in envelope.rhythms(LEAST_EVIDENCE_DB, deep_hz) if deep_hz else ():
        if _is_sound(each, envelope):
            # It accounts for the kurtosis, and for whatever else keeps step with it.
            is_violent = False
            continue
        if each.depth < LEAST_DEPTH or each.hz < SLOWEST_HZ:
            continue
        if not _is_a_shafts(each, shaft_hz):
            rhythm = each
            break
        if is_violent:
            rhythm = rhythm or each
    if not rhythm:
        return None
    symptom = Symptom.NON_SYNCHRONOUS_IMPACTS
    if _is_a_shafts(rhythm, shaft_hz):
        symptom = Symptom.BLOW_PER_TURN
        cause = "They keep step with a shaft: look for a rub, a loose part or a broken tooth"
    elif envelope.lines.follows_mains(rhythm.hz):
        symptom = Symptom.TWICE_SUPPLY
        cause = "They keep step with the mains: look for a loose stator, or for pickup in the sensor's cable"
    elif features.profile.bearing and shaft_hz:
        cause = "They fit no defect of this bearing: check its type and speed, and the bearings near it"
    else:
        cause = "A damaged bearing is the usual cause: give the speed and the bearing to have it named"
    evidence = f"Regular impacts. {rhythm.family.describe(shaft_hz)}. {cause}"
    severity, margin = grade(rhythm.depth, [MODERATE_DEPTH]), rhythm.evidence_db / LEAST_EVIDENCE_DB
    return replace(
        finding(Fault.ANOMALY, channel, severity, evidence, rhythm.hz, margin), symptoms=(symptom,)
    )


def _is_sound(rhythm: Rhythm, envelope: Envelope) -> bool:
    """Gears, vanes and belts have checks of their own, and electrical spikes are no damage."""
    peak, source = rhythm.family.fundamental, rhythm.sound_source
    is_spike = peak.carrier_db < RINGING_DB and envelope.lines.follows_mains(rhythm.hz)
    return is_spike or bool(source and source.kind in STRIKING)


def _is_a_shafts(rhythm: Rhythm, shaft_hz: float) -> bool:
    """In step with a shaft, or too slow for a race, as the blows of an undeclared one are."""
    is_in_step = rhythm.sound_source is not None and rhythm.sound_source.kind is SourceKind.SHAFT
    return bool(shaft_hz) and (is_in_step or rhythm.hz < USUAL_ORDERS[0] * shaft_hz)
