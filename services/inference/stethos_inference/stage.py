"""The inference stage: features or telemetry in, assessments out."""

from functools import partial

from stethos_common.assessments import Assessment
from stethos_common.features import Features
from stethos_common.stages import AssetState, Classifiers, Stage, no_classifiers
from stethos_common.windows import Telemetry
from stethos_diagnosis.sent_spectra import assess_spectrum
from stethos_diagnosis.telemetry.assess import assess_rows
from stethos_diagnosis.waveforms import assess_window


def stage(classifiers: Classifiers) -> Stage[Features | Telemetry, Assessment]:
    return Stage(accepts=Features | Telemetry, step=partial(assess, classifiers=classifiers))


def assess(
    message: Features | Telemetry, state: AssetState, classifiers: Classifiers = no_classifiers
) -> list[Assessment]:
    """One assessment for a window; for telemetry one for each row, up to two a second."""
    if isinstance(message, Telemetry):
        return assess_rows(message, state, classifiers)
    if message.sent_spectrum:
        return [assess_spectrum(message, state, classifiers)]
    return [assess_window(message, state, classifiers)]
