"""The checks of one window that need no labels. docs/reference/fault-checks.md gives their methods."""

from stethos_common.features import Features
from stethos_diagnosis.checks import (
    eccentricity,
    envelope_checks,
    rotor_bar,
    sent_spectra,
    signal,
    train,
    user_limits,
    velocity,
    winding,
)
from stethos_diagnosis.checks.rule import Learned, Norm
from stethos_diagnosis.results import CheckResult
from stethos_diagnosis.verdict import Verdict, conclude

__all__ = ["LEARNED_INDICATORS", "Learned", "Norm", "judge", "run_rules"]

RULES = (
    signal.check,
    velocity.check,
    user_limits.check,
    envelope_checks.check,
    train.check,
    winding.check,
    rotor_bar.check,
    eccentricity.check,
)
LEARNED_INDICATORS = train.INDICATORS + winding.INDICATORS + eccentricity.INDICATORS


def run_rules(features: Features, learned: Learned | None = None) -> list[CheckResult]:
    """Every check that is due, but for the baseline's and the model's."""
    if features.rpm == 0:
        return []
    rules = (sent_spectra.check,) if features.sent_spectrum else RULES
    results = [result for rule in rules for result in rule(features, learned or {})]
    if not features.profile.limits:
        return results
    replaced = user_limits.replaced_checks(features)
    return [each for each in results if (each.check.check, each.check.channel) not in replaced]


def judge(features: Features, learned: Learned | None = None) -> Verdict:
    """The verdict of the rules alone."""
    return conclude(run_rules(features, learned))
