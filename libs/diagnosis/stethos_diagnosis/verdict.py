"""The one place where checks become findings, severity, coverage, health and notes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from stethos_common.alarms import Condition
from stethos_common.assessments import Finding, ModelInput, Prediction
from stethos_common.checks import JOINT_CHECKS, Check, Coverage, Outcome, coverage_of
from stethos_common.forcing import ROLLING_SLIP
from stethos_common.profiles import Channel, Profile
from stethos_common.stages import Classifier, Classifiers
from stethos_common.symptoms import Symptom
from stethos_common.vocabulary import UNNAMED_FAULTS, Fault, Severity, worst
from stethos_diagnosis.health import anomaly_confidence, anomaly_severity, health_index
from stethos_diagnosis.results import BASELINE, MODEL, NO_THRESHOLD, CheckResult

_PAST_A_LIMIT = frozenset({Fault.OVER_LIMIT, Fault.HIGH_VIBRATION})
# Faults that make impacts, and so account for those that would otherwise be an anomaly.
_IMPACTING = frozenset(fault for fault in Fault if fault.startswith("bearing_")) | {
    Fault.CAVITATION,
    Fault.GEAR_TOOTH,
    Fault.GEAR_WEAR,
    Fault.LOOSENESS,
    Fault.RUB,
}


class Verdict(NamedTuple):
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    severity: Severity | None
    coverage: Coverage
    health: float | None
    notes: tuple[str, ...]


def conclude(results: Sequence[CheckResult], score: float | None = None) -> Verdict:
    """`score` is the baseline's, which places health within the severity's band."""
    checks = tuple([each.check for each in results])
    found = [finding for each in results for finding in each.findings]
    findings = merge(found) if found else ()
    severity = overall_severity(findings, checks, vouched=any(each.vouches for each in results))
    notes = tuple(dict.fromkeys([each.note for each in results if each.note]))
    return Verdict(checks, findings, severity, coverage_of(checks), health_index(severity, score), notes)


def overall_severity(
    findings: Sequence[Finding], checks: Sequence[Check], *, vouched: bool
) -> Severity | None:
    """`normal` needs a check that vouches, and nothing that looked wrong and was left unjudged."""
    if findings:
        return worst(finding.severity for finding in findings)
    others = [each for each in checks if each.outcome is not Outcome.PASSED]
    if not vouched or any(each.outcome is Outcome.FAILED for each in others):
        return None
    # What no limit could judge, that channel's baseline can.
    doubted = {each.channel for each in others if each.is_in_doubt}
    if doubted:
        doubted -= {each.channel for each in checks if each.check == BASELINE.name and each not in others}
    return None if doubted else Severity.NORMAL


def identity(finding: Finding | Condition) -> tuple[str, str | None]:
    """Findings that agree in this are one. Each shaft and joint has its own, as has each channel's limit."""
    if finding.fault == Fault.OVER_LIMIT or finding.check in JOINT_CHECKS:
        return finding.fault, f"{finding.check}/{finding.channel}"
    return finding.fault, _named_shaft(finding)


def _named_shaft(finding: Finding | Condition) -> str | None:
    return None if finding.fault in UNNAMED_FAULTS else finding.shaft


def merge(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One finding for each fault and shaft: from the channel that shows it best, with what else agrees."""
    merged: dict[tuple[str, str | None], Finding] = {}
    for finding in sorted(findings, key=_precedence):
        key = identity(finding)
        if finding.basis == "model":
            # A model names no shaft, so it agrees with a rule on whichever.
            key = next((each for each in merged if each[0] == finding.fault), key)
        first = merged.setdefault(key, finding)
        if first.basis != finding.basis:
            agrees = ". The trained model agrees" if finding.basis == "model" else ""
            merged[key] = replace(
                first,
                severity=worst((first.severity, finding.severity)),
                evidence=first.evidence.rstrip(".") + agrees,
            )
    return rank(unexplained(merged.values()))


def _precedence(finding: Finding) -> tuple[int, int, float]:
    gravity = finding.severity.rank if finding.fault in _PAST_A_LIMIT else 0
    return ("rule", "model", "baseline").index(finding.basis), -gravity, -finding.confidence


def unexplained(findings: Collection[Finding]) -> list[Finding]:
    """Without an anomaly that another finding explains, or a vague finding that another says more of."""
    return [
        each
        for each in findings
        if each.fault != Fault.ANOMALY or not any(_explains(other, each) for other in findings)
        if not any(_says_more(other, each) for other in findings)
    ]


def _says_more(finding: Finding, vague: Finding) -> bool:
    """A damaged bearing hisses too, and a named race is the same rhythm as an unnamed defect.

    Regular blows put lines all over the spectrum, which is enough to raise a mesh's faint sidebands.
    """
    if vague.fault == Fault.GEAR_WEAR and vague.severity is Severity.MINOR:
        is_faint = vague.symptoms == (Symptom.MESH_SIDEBANDS,)
        return is_faint and (finding.fault == Fault.GEAR_TOOTH or finding.fault.startswith("bearing_"))
    if vague.fault == finding.fault or not finding.fault.startswith("bearing_"):
        return False
    if vague.fault == Fault.BEARING_DEFECT and vague.frequency_hz and finding.frequency_hz:
        return abs(vague.frequency_hz / finding.frequency_hz - 1) <= ROLLING_SLIP
    return vague.fault == Fault.LUBRICATION


def _explains(finding: Finding, change: Finding) -> bool:
    is_as_grave = finding.severity.rank >= change.severity.rank
    if finding.fault in _PAST_A_LIMIT:
        # A limit names no cause, so it says nothing of a graver change, such as one over its band.
        return change.basis == "baseline" and finding.channel == change.channel and is_as_grave
    return finding.fault != Fault.ANOMALY and (
        change.basis == "baseline" or finding.fault in _IMPACTING or is_as_grave
    )


def rank(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """By falling confidence. A cause leads its symptom: no unnamed finding is surer than a named one."""
    findings = sorted(findings, key=lambda finding: (-finding.confidence, -finding.severity.rank))
    symptoms = [each for each in findings if each.fault in UNNAMED_FAULTS]
    named = [each for each in findings if each.fault not in UNNAMED_FAULTS]
    causes = [each.confidence for each in named if each.fault != Fault.OVER_LIMIT]
    symptoms = [replace(each, confidence=min([each.confidence, *causes])) for each in symptoms]
    return tuple(sorted((*named, *symptoms), key=lambda finding: -finding.confidence))


def anomaly(
    score: float,
    channel: Channel,
    evidence: str,
    frequency_hz: float | None = None,
    *,
    gravest: Severity = Severity.CRITICAL,
) -> Finding:
    """A change from any kind of baseline. The score is 1 at that baseline's limit."""
    return Finding(
        fault=Fault.ANOMALY,
        severity=min(anomaly_severity(score), gravest, key=lambda severity: severity.rank),
        confidence=anomaly_confidence(score),
        channel=channel.name,
        evidence=evidence,
        part=channel.part,
        frequency_hz=frequency_hz,
        basis="baseline",
    )


class Predictions(NamedTuple):
    live: Prediction | None = None
    shadow: Prediction | None = None
    results: tuple[CheckResult, ...] = ()


def predict(
    profile: Profile, classifiers: Classifiers, prepared: Callable[[str, Classifier], ModelInput | None]
) -> Predictions:
    """A shadow model is only recorded: it gives no check."""

    def run(model: str | None) -> Prediction | None:
        if model and (model_input := prepared(model, classifier := classifiers(model))):
            return classifier.predict(model_input)
        return None

    live, shadow = run(profile.model), run(profile.shadow_model)
    if not profile.model or not live:
        return Predictions(live, shadow)
    source = NO_THRESHOLD._replace(source=f"model {live.model}")
    if finding := classifiers(profile.model).finding(live):
        result = MODEL.failed(None, finding.confidence, source, [replace(finding, basis="model")])
    elif live.label is None:
        result = MODEL.not_checked(live.out_of_range or "it gave no class", threshold=source)
    else:
        result = MODEL.passed(None, None, source, f"Its likeliest class is {live.label}")
    return Predictions(live, shadow, (result,))
