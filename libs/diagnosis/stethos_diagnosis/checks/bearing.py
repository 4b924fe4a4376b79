"""Rolling bearings: impacts at a defect frequency. docs/reference/bearing-checks.md gives the method."""

import math

from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.features import ChannelFeatures, Features
from stethos_common.forcing import ROLLING_SLIP, SourceKind
from stethos_common.profiles import Profile
from stethos_common.units import UNITS, Quantity
from stethos_common.vocabulary import Fault, Severity
from stethos_common.windows import MIN_REVOLUTIONS
from stethos_diagnosis.checks.ball_bursts import ball_bursts
from stethos_diagnosis.checks.defects import NEEDED_DB, Suspect, suspects
from stethos_diagnosis.checks.families import LOWEST_IMPACT_RATE_HZ
from stethos_diagnosis.checks.rhythms import Envelope, Envelopes
from stethos_diagnosis.checks.rule import UNPROVEN, finding, grade, vibration_channels
from stethos_diagnosis.machine.bearing_defects import USUAL_ORDERS, Defect
from stethos_diagnosis.machine.kinematics import Kinematics
from stethos_diagnosis.results import CheckResult, Subject, Threshold
from stethos_signals.peaks import FEWEST_IMPACTS

EVIDENCE = Threshold(NEEDED_DB, "dB", "sound bearings' tones have few harmonics")
# Depth of modulation at which a defect is moderate, and major: impacts then rule their band.
SEVERITY_DEPTHS = (0.25, 0.45)
# On a quiet machine the first small pit rules its band, so the impacts must also be this hard. A shaft
# slower than FULL_FORCE_HZ strikes more softly, and the limits fall with it.
SEVERITY_PEAKS_G, FULL_FORCE_HZ = (0.4, 1.0), 25.0
CRITICAL_RMS_G = 4.0
# In orders. The two races of an eight-ball bearing are 0.1 from being each other's sidebands.
SIDEBAND_ERROR = 0.06
# The second harmonic of a bearing of middling size, for one whose orders are unknown.
USUAL_REACH_ORDER = 18.0
FEW_TURNS = MIN_REVOLUTIONS // 2
BEARING = Subject("bearing", "Bearing defects were", vouches=True)


def check(shared: Envelopes) -> list[CheckResult]:
    features, machine = shared.features, shared.machine
    channels, profile = vibration_channels(features), features.profile
    if not channels:
        return []
    bearings = profile.train.shaft(profile.sensor_shaft).bearings
    is_due = not bearings or any(each.is_rolling for each in bearings)
    blindness, caveat = _blindness(features, machine), _caveat(features, machine)
    is_searchable = machine.shaft_hz and (bearings or machine.defects)
    envelopes = [shared.of(channel) for channel in channels] if is_searchable else []
    judged = [(envelope, suspects(envelope, profile)) for envelope in envelopes]
    named = _distinct(
        [pair for envelope, own in judged for pair in _findings(envelope, own, features)], machine
    )
    results = []
    for envelope, own in judged:
        name = envelope.channel.channel.name
        if found := [(each, suspect) for each, suspect in named if each.channel == name]:
            suspect = found[0][1]
            value, limit = (suspect.rhythm.evidence_db, suspect.needed_db) if suspect else (None, math.nan)
            failure = BEARING.failed(name, value, EVIDENCE._replace(value=limit), [each for each, _ in found])
            results.append(failure._replace(note=caveat))
        elif is_due and not blindness:
            results.append(_passed(name, own)._replace(note=caveat))
    if is_due and blindness and len(results) < len(channels):
        results.append(BEARING.not_checked(blindness))
    return results


def _blindness(features: Features, machine: Kinematics) -> str | None:
    """Why finding nothing would prove nothing."""
    profile = features.profile
    bearings = profile.train.shaft(profile.sensor_shaft).bearings
    if not bearings:
        return "give the bearing's type, geometry or orders"
    if not machine.shaft_hz:
        return "give the speed, which the signal does not show"
    if math.isinf(machine.speed_error):
        return "give the drive's speed, which the signal does not show"
    known = [each.orders for each in bearings if each.orders]
    slowest = min((min(each.bpfo, 2 * each.bsf) for each in known), default=USUAL_ORDERS[0])
    if machine.shaft_hz * features.duration_s * slowest < FEWEST_IMPACTS:
        return f"the window is too short for {features.rpm:.0f} rpm, and should hold {MIN_REVOLUTIONS} turns"
    reach = max((2 * max(each.bpfi, 2 * each.bsf) for each in known), default=USUAL_REACH_ORDER)
    if features.envelope_reach_hz < reach * machine.shaft_hz:
        return "the sample rate is too low for this speed"
    if features.sample_rate_hz < LOWEST_IMPACT_RATE_HZ:
        return f"their ringing needs a sample rate of {LOWEST_IMPACT_RATE_HZ / 1000:g} kHz or more"
    return None


def _caveat(features: Features, machine: Kinematics) -> str | None:
    if features.speed_source == "estimated":
        return "The speed was estimated from the signal, and may be a multiple of the true one: give it"
    if machine.shaft_hz * features.duration_s < FEW_TURNS:
        return f"Only advanced bearing damage can show: the window holds under {FEW_TURNS} turns"
    return None


def _passed(channel: str, cleared: list[Suspect]) -> CheckResult:
    if not cleared:
        return BEARING.passed(channel, None, EVIDENCE, "No line at a defect frequency has enough harmonics")
    best = max(cleared, key=lambda each: each.margin)
    place = f"at the {best.defects[0].pattern.name} frequency" if best.defects else "in a bearing's range"
    why = (best.objection or "belongs to a stronger defect") if best.margin >= 1 else "has too few harmonics"
    threshold = EVIDENCE._replace(value=best.needed_db if best.margin < 1 else math.nan)
    reason = f"The line {place} ({best.rhythm.hz:.1f} Hz) {why}"
    return BEARING.passed(channel, best.rhythm.evidence_db, threshold, reason)


_Named = tuple[Finding, Suspect | None]
"""A finding, and the rhythm that gave it. Short trains of impacts make none."""


def _findings(envelope: Envelope, own: list[Suspect], features: Features) -> list[_Named]:
    found: list[_Named] = [(_finding(each, envelope, features), each) for each in own if each.is_guilty]
    has_turns = envelope.machine.shaft_hz * features.duration_s >= FEW_TURNS
    is_open = has_turns and all(each.fault == Fault.BEARING_CAGE for each, _ in found)
    if is_open and (bursts := ball_bursts(envelope)):
        found.append((placed(*bursts, features.profile), None))
    return found


def _distinct(named: list[_Named], machine: Kinematics) -> list[_Named]:
    """The surest first, without what a stronger defect on any channel accounts for."""
    # Damage to a ball or a race swells at the cage's rate too, and is the commoner cause.
    damaged = {each.shaft for each, _ in named if each.fault != Fault.BEARING_CAGE}
    named = [pair for pair in named if pair[0].fault != Fault.BEARING_CAGE or pair[0].shaft not in damaged]
    if not named:
        return []
    named.sort(key=lambda pair: -pair[0].confidence)
    first = max(named, key=lambda pair: pair[1].rhythm.evidence_db if pair[1] else 0)[0]

    def is_its_own(found: Finding) -> bool:
        apart = ((found.frequency_hz or 0) - (first.frequency_hz or 0)) / machine.shaft_hz
        return found.fault == first.fault or abs(apart - round(apart)) >= SIDEBAND_ERROR

    return [pair for pair in named if is_its_own(pair[0])]


def _finding(suspect: Suspect, envelope: Envelope, features: Features) -> Finding:
    rhythm, machine, channel = suspect.rhythm, envelope.machine, envelope.channel
    is_speed_known = math.isfinite(machine.speed_error)
    evidence = rhythm.family.describe(machine.shaft_hz if is_speed_known else None)
    evidence += _account(suspect, envelope, features.profile)
    if suspect.rival:
        evidence += f". That cannot be told from a harmonic of the {suspect.rival} here"
    is_estimated = features.speed_source == "estimated"
    if is_estimated:
        evidence += f". The speed was estimated, at {features.rpm:.0f} rpm"
    # A sound bearing's tones now and then pass for a shallow defect, and on a ramp another defect's line may
    # fit by chance. Such a finding must show again to count.
    # So must one that fits no defect of the sensor's own shaft: a train has so many frequencies that some
    # line fits another shaft's by chance.
    is_stray = len(features.profile.shafts) > 1 and all(each.source.distance for each in suspect.defects)
    is_doubtful = suspect.rival or is_estimated or is_stray or abs(features.speed_drift) > ROLLING_SLIP
    is_sure = rhythm.depth >= SEVERITY_DEPTHS[0] and suspect.pattern.fault is not Fault.BEARING_CAGE
    most = 0.99 if is_sure and not is_doubtful else UNPROVEN
    severity = severity_of(channel, rhythm.depth, machine.shaft_hz)
    found = finding(suspect.pattern.fault, channel, severity, evidence, rhythm.hz, suspect.margin, most=most)
    symptoms = dict.fromkeys((suspect.pattern.symptom, *(each.pattern.symptom for each in suspect.defects)))
    return placed(replace(found, symptoms=tuple(symptoms)), suspect.defects, features.profile)


def _account(suspect: Suspect, envelope: Envelope, profile: Profile) -> str:
    """What the rhythm fits, as the rest of its evidence."""
    if not suspect.defects:
        if math.isinf(envelope.machine.speed_error):
            return ". The drive's speed is unknown: give it to have the damaged part named"
        others = "".join(
            f". {describe_frequency(each, profile)}, which fits too" for each in suspect.rhythm.defects[:1]
        )
        return f", in step with no shaft. Give the bearing's orders to have the damaged part named{others}"
    first, *rivals = suspect.defects
    account = ""
    if first in suspect.rhythm.modulated:
        account = f", with sidebands at {'cage' if first.source.kind is SourceKind.BALL else 'shaft'} speed"
    account += f". {describe_frequency(first, profile)}"
    account += "".join(f". {describe_frequency(each, profile)}, which fits too" for each in rivals)
    if suspect.pattern.fault is Fault.BEARING_DEFECT and not rivals:
        account += ", but the sidebands do not bear that part out"
    return account


def describe_frequency(defect: Defect, profile: Profile) -> str:
    whose = f" of {defect.source.shaft} {defect.source.part}" if profile.shafts else ""
    return f"The {defect.pattern.name} defect frequency{whose} is {defect.order:.2f} × speed"


def placed(found: Finding, defects: tuple[Defect, ...], profile: Profile) -> Finding:
    """In a declared train, with its shaft, and with its bearing where only one can be meant.

    The part that a channel declares stays, unless another bearing is meant.
    """
    if not profile.shafts:
        return found
    shaft = defects[0].source.shaft if defects else profile.sensor_shaft
    rolling = [each for each in profile.train.shaft(shaft).bearings if each.is_rolling]
    unknown = [each for each in rolling if not each.orders] or rolling
    parts = {each.source.part for each in defects} or {each.name for each in unknown}
    part = parts.pop() if len(parts) == 1 else None
    if shaft == profile.sensor_shaft and (len(rolling) == 1 or not part):
        part = found.part or part
    return replace(found, shaft=shaft, part=part)


def severity_of(channel: ChannelFeatures, depth: float, shaft_hz: float) -> Severity:
    severity, unit = grade(depth, SEVERITY_DEPTHS), UNITS[channel.channel.unit]
    if unit.quantity is not Quantity.ACCELERATION:
        return severity
    if severity is Severity.MAJOR and channel.indicators["rms"] * unit.to_base >= CRITICAL_RMS_G:
        return Severity.CRITICAL
    peak_g = channel.indicators["peak"] * unit.to_base / min(shaft_hz / FULL_FORCE_HZ, 1)
    return min(severity, grade(peak_g, SEVERITY_PEAKS_G), key=lambda each: each.rank)
