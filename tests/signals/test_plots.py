import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

from stethos_common.bearings import CATALOGUE
from stethos_common.profiles import Channel, Profile
from stethos_common.sent_spectra import SentSpectrum
from stethos_common.windows import Window
from stethos_signals.curves import motions
from stethos_signals.plots import channel_plots
from tests.waveforms import impacts, noise, phases, rule_result, tone, window

RATE_HZ = 2560


@given(st.floats(0.3, RATE_HZ / 2 - 0.3), st.floats(1e-3, 1e3), st.floats(0, 6.3), st.sampled_from([0, 0.05]))
@example(29.55, 10, 0, 0)
@example(RATE_HZ / 4, 10, 0, 0)
def test_a_sine_of_any_frequency_reads_true_from_ten_seconds(hz, amplitude, phase, hiss):
    samples = tone(hz, amplitude, 10, RATE_HZ, phase) + noise(hiss * amplitude, 10, RATE_HZ) + amplitude
    curve = channel_plots(window(samples, unit="mg", rate_hz=RATE_HZ), "x").spectrum
    read_hz, read_amplitude = curve.tallest_lines(1)[0]
    assert (read_hz, read_amplitude) == (approx(hz, abs=0.005), approx(amplitude, rel=0.005))
    assert curve.unit == "mg"
    assert (np.diff(curve.frequency_hz) > 0).all()


def test_noise_alone_has_no_line_to_list():
    assert channel_plots(window(noise()), "x").spectrum.tallest_lines(5) == []


@pytest.mark.parametrize(("unit", "own"), [("g", 1), ("m/s2", 9.80665), ("in/s", 0.61448), ("um", 24.841)])
def test_one_g_at_100_hz_is_the_same_motion_from_any_unit(unit, own):
    wanted = {"g": 1, "mm/s": 15.608, "um": 24.841, unit: own}
    assert len(motions(unit)) == 3
    for motion in motions(unit):
        assert motion.of(100, own) == approx(wanted[motion.unit], rel=1e-4)
    assert motions("A") == motions("raw") == []


def test_the_cursor_stands_on_the_line_that_the_finding_names():
    faulty = window(impacts(3.585 * 29) + tone(29, 0.1) + noise(), rpm=1800, bearing=CATALOGUE["6205"])
    curve = channel_plots(faulty, "x").envelope
    cursor = next(each for each in curve.cursors if each.label == "BPFO")
    finding = rule_result(faulty).findings[0]
    assert (cursor.fault, cursor.frequency_hz) == (finding.fault, approx(finding.frequency_hz, abs=0.3))
    assert curve.frequency_hz[curve.amplitude.argmax()] == approx(cursor.frequency_hz, abs=1)


def test_a_current_has_a_supply_cursor_and_no_envelope_and_a_flat_channel_no_plot():
    currents = window(phases() * [[1], [0], [1]], unit="A", rate_hz=2000)
    x, y = (channel_plots(currents, name) for name in "xy")
    assert (x.envelope, y.spectrum) == (None, None)
    assert x.spectrum.cursors[0].frequency_hz == approx(50, abs=0.01)


@pytest.mark.parametrize("is_envelope", [False, True])
def test_a_sent_spectrum_keeps_its_lines_and_has_the_defects_cursors(is_envelope):
    rms = np.full((1, 800), 0.01, np.float32)
    rms[0, 59:61] = 2, 1.9
    sent = Window.of_spectrum(
        SentSpectrum(resolution_hz=0.5, amplitudes=rms, is_envelope=is_envelope),
        asset="pump",
        sensor="de",
        start_us=0,
        channels=(Channel("x", "g"),),
        profile=Profile(rpm=1770, bearing=CATALOGUE["6205"]),
    )
    plots = channel_plots(sent, "x")
    curve, absent = (plots.envelope, plots.spectrum) if is_envelope else (plots.spectrum, plots.envelope)
    assert (curve.tallest_lines(5), absent) == ([(29.5, approx(2 * 2**0.5))], None)
    assert "BPFO" in [each.label for each in curve.cursors]
