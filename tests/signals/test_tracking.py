import numpy as np
import pytest

from stethos_signals.spectrum import real_transform
from stethos_signals.tracking import find_drift

SHARES = np.arange(2048) / 2048


def mesh(drift):
    return np.sin(2 * np.pi * 600.3 * (SHARES + drift * SHARES * (SHARES - 1) / 2))


@pytest.mark.parametrize("drift", [0, 0.02, -0.05, 0.2])
def test_a_steady_tone_that_is_taller_than_the_smeared_mesh_does_not_hide_the_drift(drift):
    hum = 0.45 * np.sin(2 * np.pi * 450 * SHARES)
    coefficients = real_transform((mesh(drift) + hum).astype(np.float32))
    assert find_drift(coefficients) == pytest.approx(drift, abs=0.003)
