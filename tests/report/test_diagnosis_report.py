import dataclasses
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from msgspec.structs import replace

from stethos.pipeline.offline import diagnose
from stethos_files.flags import Flags
from stethos_report.diagnosis import render
from stethos_report.figures import ACCENT
from stethos_report.framing import extreme_places
from stethos_report.recording import DiagnosedSource
from stethos_signals.simulator import Machine, Operation, current, vibration
from tests.waveforms import impacts, noise, phases, tone

MARKUP = '<img src="x" onerror="f()">$\\x$ 轴'


class Report(HTMLParser):
    def __init__(self, source, change=lambda diagnosis: diagnosis, **flags):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.diagnosis = change(diagnose(source, **flags))
        self.html = render(self.diagnosis, DiagnosedSource(source, Flags(**flags)))
        self.feed(self.html)

    def section(self, channel):
        return re.search(f"<h3>Channel {channel}\\b(.*?)<h[23]>", self.html, re.S)[1]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, data):
        self.text += data


def test_it_holds_the_verdict_evidence_and_advice_with_markup_as_text():
    operation = Operation(faults={"bearing_outer_race": 0.7})
    samples = vibration(Machine(), operation, seconds=14, sample_rate_hz=12_800)[0]
    flags = {"sample_rate": 12_800, "unit": "g", "rpm": 1770, "bearing": "6205", "scale": 1.5}
    report = Report({MARKUP: samples}, lambda found: dataclasses.replace(found, file=MARKUP), **flags)
    diagnosis = report.diagnosis
    assert "bearing: 6205 (BPFO 3.585" in report.text and "scale: × 1.5" in report.text
    wanted = ("Bearing outer race", diagnosis.findings[0].evidence, diagnosis.advice[0].action, "BPFO")
    for text in (*wanted, f"Diagnosis of {MARKUP}", f"{MARKUP}: RMS (g)", "Frequency (Hz)", "Amplitude (g)"):
        assert text in report.text
    assert not {"img", "script"} & set(report.tags)
    assert all(link.startswith(("#", "data:")) for link in report.links)


def test_it_says_what_was_not_checked_and_where_a_fault_is():
    samples = vibration(Machine(), Operation(faults={"unbalance": 0.8}), sample_rate_hz=12_800)

    def on_the_idler(diagnosis):
        findings = tuple(replace(each, shaft="idler") for each in diagnosis.findings)
        return dataclasses.replace(diagnosis, findings=findings)

    text = Report(samples.T, on_the_idler, sample_rate=12_800, unit="g", rpm=1770).text
    for wanted in ("Partly checked; missing: bearing", "Unbalance of shaft idler", "Not checked", "margin"):
        assert wanted in text
    assert "% sure" not in text and "% likely" not in text


def test_a_current_has_a_spectrum_and_no_envelope():
    currents = current(Machine(), Operation(faults={"rotor_bar": 0.8}))
    report = Report(currents.T, sample_rate=2000, unit="A", rpm=1770, line_hz=60)
    assert "Rotor bar" in report.text
    assert "Amplitude (A)" in report.text
    assert "Envelope spectrum" not in report.text


@pytest.mark.parametrize("hz", [0.55, 29.5, 29.55, 2222.22])
def test_a_sine_is_read_true_from_the_whole_of_ten_seconds(hz):
    report = Report({"v": tone(hz, 10, 10, 5120)}, sample_rate=5120, unit="mm/s")
    for wanted in ("from 0 s to 10 s", "Amplitude (mm/s peak)", "mm/s RMS"):
        assert wanted in report.section("v")
    cells = re.findall(
        r'<td class="number">([\d.,]+)<', re.search("<tbody>.*?</tr>", report.section("v"), re.S)[0]
    )
    assert float(cells[0]) == pytest.approx(hz, abs=0.01)
    assert list(map(float, cells[-2:])) == pytest.approx([10, 7.071], rel=0.002)


def test_a_knock_outside_the_excerpt_is_plotted_and_is_the_highest_peak():
    samples = noise(0.05, 30, 2560)
    samples[round(20.25 * 2560)] = 25
    report = Report({"x": samples}, sample_rate=2560, unit="g")
    assert "highest peak is 25 g, at 20.25 s" in report.text
    assert re.search(r"Highest peak \(g\)\s*25\b", report.text)
    assert "The highest peak of x, from 19.75 s to 20.75 s" in report.text


def test_each_channel_with_a_fault_is_plotted_with_its_own_cursors():
    outer, inner = (impacts(order * 29.5, seconds=2) + noise(seconds=2) for order in (3.585, 5.415))
    channels = {"quiet": noise(seconds=2, seed=1), "a": outer, "b": inner}
    report = Report(channels, sample_rate=12_000, unit="g", rpm=1770, bearing="6205")

    def solid(channel):
        return set(re.findall(f"fill: {ACCENT}[^>]*>(BPF[IO])<", report.section(channel)))

    assert (solid("a"), solid("b"), solid("quiet")) == ({"BPFO"}, {"BPFI"}, set())


def test_a_fault_that_a_long_excerpt_would_hide_is_shown_where_it_was_judged():
    samples = noise(seconds=10)
    samples[48_000:84_000] += np.concatenate([impacts(3.585 * hz) for hz in (29.1, 29.5, 29.9)])
    report = Report({"x": samples}, sample_rate=12_000, unit="g", rpm=1770, bearing="6205")
    assert re.search("Envelope spectrum of x, from [456] s to [567] s", report.text)


def test_a_winding_fault_shows_every_phase_and_an_unsure_cause_is_checked_before_its_repair():
    currents = dict(zip(("ia", "ib", "ic"), phases(negative=0.2, seconds=4), strict=True))
    report = Report(currents, sample_rate=2000, unit="A")
    first = report.diagnosis.advice[0]
    assert (report.diagnosis.fault, first.confidence < 0.5) == ("stator_winding", True)
    assert len(re.findall(r"i[abc]: [\d.]+ A RMS", report.text)) == 3
    headline = report.text.partition("What was found")[0]
    assert first.check in headline and first.action not in headline


def test_a_dead_sensor_is_not_called_normal():
    report = Report(np.zeros(12_000), sample_rate=12_000, unit="g")
    assert "The sensor is faulty" in report.text
    assert "No fault found" not in report.text


def test_telemetry_has_a_trend_and_no_waveform(data):
    report = Report(data / "skab" / "valve1_0.csv")
    assert "Time from the start (min)" in report.text
    assert "Waveform" not in report.text


@given(arrays(float, st.integers(1, 500), elements=st.floats(-9, 9) | st.just(np.nan)), st.integers(2, 50))
def test_thinning_keeps_the_extremes(values, most):
    places = extreme_places(values, most)
    assert len(places) <= most
    assert (np.diff(places) > 0).all()
    for extreme in (np.fmax, np.fmin):
        assert extreme.reduce(values[places]) == pytest.approx(extreme.reduce(values), nan_ok=True)
