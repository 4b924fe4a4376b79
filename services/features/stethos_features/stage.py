"""The feature stage: a window of samples in, a few kilobytes of measurements out."""

from typing import NamedTuple

from msgspec.structs import replace

from stethos_common.clock import SECOND_US
from stethos_common.features import Features
from stethos_common.stages import AssetState, Classifiers, Stage, no_classifiers
from stethos_common.windows import Context, Telemetry, Window
from stethos_diagnosis.machine.standstill import NOISY_SENSOR, is_still
from stethos_features.operating_point import operating_point, remember, with_context
from stethos_signals.measure import measure
from stethos_signals.quality import bridge_blanks
from stethos_signals.sent_spectra import measure_sent

FRESH_US = SECOND_US


class Placed(NamedTuple):
    """A message, and all that its asset's state says of it. What is left to do can be done on any core."""

    message: Window | Telemetry
    context: Context = Context()
    fresh: Context = Context()
    """From the newest readings alone."""

    @property
    def judged(self) -> Window | Telemetry:
        return with_context(self.message, self.context) if isinstance(self.message, Window) else self.message


def stage(classifiers: Classifiers) -> Stage[Window | Telemetry, Features | Telemetry]:
    return Stage(
        accepts=Window | Telemetry, step=lambda message, state: [extract_next(message, state, classifiers)]
    )


def extract_next(
    message: Window | Telemetry, state: AssetState, classifiers: Classifiers = no_classifiers
) -> Features | Telemetry:
    return extract_placed(place(message, state), classifiers)


def place(message: Window | Telemetry, state: AssetState) -> Placed:
    """For one asset's messages in turn, so that its telemetry gives its windows their speed and load."""
    if isinstance(message, Telemetry):
        remember(message, state)
        return Placed(message)
    context = operating_point(message, state)
    fresh = context if context == message.context else operating_point(message, state, oldest_us=FRESH_US)
    return Placed(message, context, fresh)


def extract_placed(placed: Placed, classifiers: Classifiers = no_classifiers) -> Features | Telemetry:
    (message, context, fresh), features = placed, extract(placed.judged, classifiers)
    if isinstance(message, Telemetry) or isinstance(features, Telemetry):
        return features
    # It may have stopped since the last reading, and must not be taken for a sensor that fell off.
    if fresh != context and context.rpm != 0 and is_still(features, margin=NOISY_SENSOR):
        return extract(with_context(message, fresh), classifiers)
    return features


def extract(window: Window | Telemetry, classifiers: Classifiers = no_classifiers) -> Features | Telemetry:
    """Telemetry needs no features, and passes through."""
    if isinstance(window, Telemetry):
        return window
    if window.spectrum:
        return measure_sent(window, window.spectrum)
    measured = measure(window)
    profile = window.profile
    models = dict.fromkeys(filter(None, (profile.model, profile.shadow_model)))
    if not models or not measured.channels:
        return measured
    if any(each.bridged for each in measured.channels):
        window = replace(window, samples=bridge_blanks(window.samples)[0])
    return replace(measured, model_inputs=tuple(classifiers(model).prepare(window) for model in models))
