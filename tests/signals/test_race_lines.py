import pytest

from stethos_common.bearings import CATALOGUE
from stethos_features.stage import extract
from tests.waveforms import impacts, noise, window

BEARING = CATALOGUE["6205"]


def races(samples, rate_hz=8192, bearing=BEARING):
    return extract(window(samples, rate_hz=rate_hz, rpm=1800, bearing=bearing)).channels[0].races


@pytest.mark.parametrize("slip", [-0.015, 0, 0.01])
def test_a_quarter_second_tells_the_rate_to_a_thirtieth_of_a_bin(slip):
    hz = 30 * BEARING.bpfo * (1 + slip)
    outer, inner = races(impacts(hz, 1, 0.25, 8192) + noise(0.1, 0.25, 8192))
    assert outer.frequency_hz == pytest.approx(hz, abs=4 / 30)
    assert outer.depth > 0.2 > inner.depth
    assert outer.contrast > 1.5 > inner.contrast
    assert outer.prominence > max(inner.prominence, 4.5)


def test_noise_has_no_depth_and_its_best_row_is_what_chance_gives():
    rows = [row for seed in range(20) for row in races(noise(0.1, 0.25, 8192, seed))]
    assert len(rows) == 40
    assert max(row.depth for row in rows) < 0.08
    assert max(row.prominence for row in rows) < 4.5


def test_a_full_window_or_an_unknown_bearing_is_not_searched():
    assert races(noise(0.1, 1, 25_600), rate_hz=25_600) == ()
    assert races(noise(0.1, 0.25, 8192), bearing=None) == ()
