"""Learns a waveform baseline, from a stream or from reference recordings."""

import math
from collections import defaultdict

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from stethos_common.features import Features
from stethos_common.stages import AssetState
from stethos_diagnosis.baselines.bank import (
    FIRST_WINDOWS,
    LOUDEST_SAMPLE_DB,
    STEPS_PER_DB,
    LearningSample,
    establish,
    learning_sample,
)
from stethos_diagnosis.baselines.fingerprints import OVERALL, Fingerprint, fingerprint
from stethos_diagnosis.baselines.regimes import Regime, Regimes, is_zero_speed
from stethos_diagnosis.baselines.spans import add_point
from stethos_diagnosis.baselines.visits import FIRST_VISITS, SPARSE_US
from stethos_diagnosis.machine.standstill import NOISY_SENSOR, is_still

MOST_REFERENCE_WINDOWS = 400
# A window whose speed changes by more than this share belongs to no one speed.
STEADY_DRIFT = 0.02
_THIRD = FIRST_WINDOWS // 3


class _WaveformSamples(Struct, frozen=True, array_like=True):
    samples: tuple[LearningSample, ...] = ()
    standstill: bool = True
    first_us: int | None = None


def learn(
    features: Features,
    seen: Fingerprint,
    regime: Regime,
    regimes: Regimes,
    state: AssetState,
    *,
    starting: bool,
) -> None:
    """One more of a regime's first windows. While a machine is `starting`, a rise is its run-up, not wear."""
    before = state.get(regime.key, _WaveformSamples) or _WaveformSamples()
    samples = (*before.samples, learning_sample(seen))
    standstill = before.standstill and is_still(features, margin=NOISY_SENSOR)
    if not starting and abs(features.speed_drift) < STEADY_DRIFT:
        add_point(samples[-1], seen.setting, features.start_us, regimes, state)
    if starting and len(samples) == FIRST_WINDOWS and _rises(samples):
        samples = samples[_THIRD:]
    first_us = features.start_us if before.first_us is None else before.first_us
    # Spectra that come seldom have each seen another day's load and another hold of the probe.
    is_seldom = features.sent_spectrum and abs(features.start_us - first_us) >= (len(samples) - 1) * SPARSE_US
    if len(samples) < (FIRST_VISITS if is_seldom else FIRST_WINDOWS):
        state.put(regime.key, _WaveformSamples(samples, standstill, first_us))
    else:
        state.put(regime.key, replace(establish(samples, seen, provisional=True), standstill=standstill))
        regimes.mark(regime, ready=True)


def _rises(samples: tuple[LearningSample, ...]) -> bool:
    overall_db = np.array([each.levels[:, OVERALL] for each in samples]) / STEPS_PER_DB
    return bool(
        (overall_db[-_THIRD:].mean(axis=0) - overall_db[:_THIRD].mean(axis=0)).max() > LOUDEST_SAMPLE_DB
    )


class WaveformReferences:
    """The user vouches for these windows, so one is enough and the limit is not widened."""

    def __init__(self, state: AssetState) -> None:
        self._state = state
        self._samples: defaultdict[str, list[LearningSample]] = defaultdict(list)
        self._counts: defaultdict[str, int] = defaultdict(int)
        self._last: dict[str, tuple[Features, Regime, Fingerprint]] = {}

    def add(self, features: Features) -> None:
        if not features.channels or is_zero_speed((seen := fingerprint(features)).setting.rpm):
            return
        regimes = self._regimes(features)
        regime = regimes.find(seen.setting) or regimes.open(seen.setting, most=math.inf)
        self._last[regime.key] = features, regime, seen
        kept, index = self._samples[regime.key], self._counts[regime.key]
        self._counts[regime.key] += 1
        # A long recording is thinned evenly.
        if index % (1 << (index // MOST_REFERENCE_WINDOWS).bit_length()) == 0:
            if len(kept) == MOST_REFERENCE_WINDOWS:
                del kept[1::2]
            kept.append(learning_sample(seen))

    def finish(self) -> bool:
        """False if there was nothing to learn from."""
        for key, (features, regime, seen) in self._last.items():
            self._state.put(key, establish(self._samples[key], seen, provisional=False))
            self._regimes(features).mark(replace(regime, from_references=True), ready=True, most=math.inf)
        return bool(self._last)

    def _regimes(self, features: Features) -> Regimes:
        return Regimes(self._state, features.sensor, features.profile.relearn_count)
