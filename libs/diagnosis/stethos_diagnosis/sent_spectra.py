"""A sent spectrum is judged as a window is. On a route each must count for more, since few come."""

from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Assessment, Finding, TimeToLimit
from stethos_common.features import Features
from stethos_common.stages import AssetState, Classifiers
from stethos_common.vocabulary import UNNAMED_FAULTS, Severity
from stethos_diagnosis.baselines.visits import (
    MOST_TRENDED,
    ROUNDS_OF_A_RHYTHM,
    SPARSE_US,
    SURE,
    Visit,
    between_rounds_s,
    time_to_limit,
)
from stethos_diagnosis.checks.user_limits import upper_limits
from stethos_diagnosis.checks.velocity import INDICATOR
from stethos_diagnosis.machine.zones import velocity_limits
from stethos_diagnosis.waveforms import assess_window, first_track


class _LastSpectrum(Struct, frozen=True, array_like=True):
    relearn_count: int
    time_us: int
    faults: frozenset[str]
    velocities: dict[str, tuple[Visit, ...]]
    rounds_us: tuple[int, ...] = ()


def assess_spectrum(features: Features, state: AssetState, classifiers: Classifiers) -> Assessment:
    assessment = assess_window(features, state, classifiers)
    if assessment.late or assessment.severity is None:
        return assessment
    key = f"spectra/{first_track(features)}/{min(assessment.indicators, default='')}"
    last = state.get(key, _LastSpectrum)
    rounds_us = last.rounds_us if last else ()
    last = last if last and last.relearn_count >= features.profile.relearn_count else None
    is_seldom = last is None or features.start_us - last.time_us >= SPARSE_US
    before = last.velocities if last else {}
    if not is_seldom:
        # A point that is read again on the spot is one visit, and the newer reading counts.
        before = {name: visits[:-1] for name, visits in before.items()}
    velocities = {
        each.channel.name: (
            *before.get(each.channel.name, ()),
            Visit(features.start_us, each.velocity.rms_mm_s),
        )[-MOST_TRENDED:]
        for each in features.channels
        if each.velocity
    }
    faults = frozenset(each.fault for each in assessment.findings)
    rounds_us = (*rounds_us, features.start_us)[-ROUNDS_OF_A_RHYTHM:] if is_seldom else rounds_us
    state.put(
        key, _LastSpectrum(features.profile.relearn_count, features.start_us, faults, velocities, rounds_us)
    )
    if not is_seldom:
        return assessment
    findings = [
        replace(each, confidence=SURE) if _is_enough(each, last) else each for each in assessment.findings
    ]
    return replace(
        assessment,
        findings=tuple(sorted(findings, key=lambda each: -each.confidence)),
        time_to_limit=_soonest(velocities, features) or assessment.time_to_limit,
        is_seldom=True,
        between_rounds_s=between_rounds_s(rounds_us),
    )


def _is_enough(finding: Finding, last: _LastSpectrum | None) -> bool:
    """A minor finding must come twice, since a probe that is badly held can give one."""
    if last is None:
        return finding.basis == "rule" and finding.severity.rank >= Severity.MAJOR.rank
    if finding.basis == "rule" and finding.severity.rank >= Severity.MODERATE.rank:
        return True
    if finding.fault in UNNAMED_FAULTS:
        return bool(last.faults)
    return not last.faults.isdisjoint({finding.fault, *UNNAMED_FAULTS})


def _soonest(velocities: dict[str, tuple[Visit, ...]], features: Features) -> TimeToLimit | None:
    times = []
    for channel in features.channels:
        name = channel.channel.name
        grades = upper_limits(channel, features).get(INDICATOR) or velocity_limits(features.profile)
        if grades and name in velocities and (limit := grades.next_step(velocities[name][-1].value)):
            times.append(time_to_limit(velocities[name], limit, f"velocity on {name} at {limit:g} mm/s"))
    return min(filter(None, times), key=lambda each: each.hours, default=None)
