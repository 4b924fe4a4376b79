"""The checks of a spectrum that came in place of a waveform, and those that it cannot have."""

from stethos_common.features import Features
from stethos_diagnosis.checks import defect_rows, patterns, signal, train, user_limits, velocity
from stethos_diagnosis.checks.impacts import IMPACTS
from stethos_diagnosis.checks.rule import Learned
from stethos_diagnosis.results import MODEL, CheckResult

NEEDS_WAVEFORM = "that needs a waveform, and this reading is a spectrum"


def check(features: Features, learned: Learned) -> list[CheckResult]:
    results = [*signal.check(features, learned), *user_limits.check(features, learned)]
    if not features.channels:
        return results
    if features.profile.model:
        results.append(MODEL.not_checked(NEEDS_WAVEFORM))
    if features.sent_spectrum == "envelope":
        return results + defect_rows.check(features, learned, has_shaft_fault=False)
    of_train = [
        patterns.TEETH.not_checked(NEEDS_WAVEFORM) if each.check.check == patterns.TEETH.name else each
        for each in train.check(features, learned)
    ]
    has_shaft_fault = any(each.findings and each.check.check == patterns.SHAFT.name for each in of_train)
    results += velocity.check(features, learned)
    results += defect_rows.check(features, learned, has_shaft_fault=has_shaft_fault) + of_train
    if features.profile.duty != "cyclic":
        results += [subject.not_checked(NEEDS_WAVEFORM) for subject in (IMPACTS, patterns.NOISE)]
    return results
