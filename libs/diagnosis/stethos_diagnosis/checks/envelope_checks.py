"""The two checks that read the envelope's rhythms: for bearing defects, and for other impacts."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from stethos_common.features import Features
from stethos_diagnosis.checks import bearing, impacts
from stethos_diagnosis.checks.rhythms import Envelopes
from stethos_diagnosis.checks.rule import Learned
from stethos_diagnosis.results import CheckResult


def check(features: Features, learned: Learned) -> list[CheckResult]:
    stated = Envelopes(features)
    if_hertz = Envelopes(features.if_hertz) if features.if_hertz else None
    return [
        *_also_in_hertz(bearing.check, stated, if_hertz),
        *_also_in_hertz(impacts.check, stated, if_hertz),
    ]


def _also_in_hertz(
    rule: Callable[[Envelopes], Iterable[CheckResult]], envelopes: Envelopes, if_hertz: Envelopes | None
) -> list[CheckResult]:
    """A speed typed in hertz sends every search to a sixtieth of the right frequency.

    So where `rule` finds nothing, its failures at sixty times the speed count. Passes there prove nothing.
    """
    results = list(rule(envelopes))
    if not if_hertz or any(each.findings for each in results):
        return results
    stated = envelopes.features.stated_rpm or 0
    doubt = (
        f"That is at {60 * stated:.0f} rpm, not the stated {stated:g}: "
        "if the speed was given in hertz, give it in rpm"
    )
    failures = []
    for result in rule(if_hertz):
        if findings := tuple(replace(each, evidence=f"{each.evidence}. {doubt}") for each in result.findings):
            failures.append(CheckResult(replace(result.check, reason=findings[0].evidence), findings))
    return failures or results
