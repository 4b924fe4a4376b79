"""The two checks that read the envelope's rhythms: for bearing defects, and for other impacts."""

from stethos_common.features import Features
from stethos_diagnosis.checks import bearing, impacts
from stethos_diagnosis.checks.rule import Learned
from stethos_diagnosis.results import CheckResult


def check(features: Features, learned: Learned) -> list[CheckResult]:
    return [*bearing.check(features, learned), *impacts.check(features, learned)]
