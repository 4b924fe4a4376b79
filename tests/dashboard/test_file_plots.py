"""The Diagnose page as an analyst uses it: true figures, any second and any channel, and plain messages."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.dashboard.plotted import PlottedFigure
from tests.waveforms import impacts, noise, phases, tone


def choose(tab, path, *, field=".drop input", **columns):
    if columns:
        np.savez(path, **{column: np.float32(values) for column, values in columns.items()})
    tab.page.locator(field).set_input_files(path)


def start(tab, unit, **fields):
    page = tab.sign_in()
    tab.visit("/diagnose")
    tab.fill(**fields)
    page.get_by_label("Unit", exact=True).select_option(unit)
    return page


def test_lines_read_true_in_every_unit_and_under_every_cursor(tab, tmp_path):
    page = start(tab, "mm/s", sample_rate="51200", rpm="1773")
    lines = {29.55: 10, 59.1: 2, 9000.25: 4, 9003.25: 0.5, 8997.25: 0.25}
    choose(tab, tmp_path / "sine.npz", v=sum(tone(hz, peak, 10, 51_200) for hz, peak in lines.items()))
    spectrum = PlottedFigure(page, "Spectrum")
    expect(spectrum.readout).to_have_text("29.55 Hz (1.000×): 10.00 mm/s peak")
    expect(page.locator(".legend").filter(has_text="rpm")).to_contain_text("From 0 s to 10 s")
    for button, reading in {
        "RMS": "29.55 Hz (1.000×): 7.071 mm/s RMS",
        "CPM": "1773 CPM (1.000×): 7.071 mm/s RMS",
        "Displacement": "1773 CPM (1.000×): 38.08 µm RMS",
        "Orders": "1.000×: 38.08 µm RMS",
        "Velocity": "1.000×: 7.071 mm/s RMS",
    }.items():
        tab.press(button)
        expect(spectrum.readout).to_have_text(reading)
    tab.press("Hz")
    tab.press("Peak")

    spectrum.press("Full range")
    spectrum.drag(8500, 9500)
    spectrum.drag(8980, 9020)
    drawn = spectrum.points()
    assert max(y for x, y in drawn if abs(x - 9003.25) < 0.01) == pytest.approx(0.5, rel=0.01)

    tab.press("Sidebands")
    spectrum.click(9000.3)
    expect(page.get_by_label("Centre (Hz)")).to_have_value("9000.25")
    spectrum.click(9003.2)
    expect(page.get_by_label("Spacing (Hz)")).to_have_value("3.00")
    spectrum.element.get_by_text("Readings of the lines").click()
    expect(spectrum.element.get_by_role("row", name="−1 8997.25 Hz")).to_contain_text("0.2500 mm/s peak")

    tab.press("Harmonics")
    page.get_by_text("Forcing frequencies").click()
    page.get_by_role("button", name="1× 29.55 Hz").click()
    expect(spectrum.element.get_by_role("row", name="H2 59.10 Hz")).to_contain_text("2.000 mm/s peak")
    expect(spectrum.canvas.get_by_text("H3", exact=True)).to_be_visible()


def test_any_second_and_any_channel_opens_with_its_own_cursors(tab, tmp_path):
    page = start(tab, "g", sample_rate="12000", rpm="1770", bearing="6205")
    channels = {f"c{number}": noise(seconds=3, seed=number) for number in range(8)}
    channels["c6"] += impacts(3.585 * 29.5, seconds=3)
    channels["c7"] += impacts(5.415 * 29.5, seconds=3)
    channels["c0"][27_000] = 25
    choose(tab, tmp_path / "eight.npz", **channels)
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text(re.compile(r"Highest peak25 g on c0Bearing6205 \(BPFO 3.585.*ScaleNone"))
    envelope, picker = PlottedFigure(page, "Envelope spectrum"), page.get_by_label("Channel", exact=True)
    expect(picker.locator("option")).to_have_count(8)
    for label, defect in (("c7 · Bearing inner race", "BPFI"), ("c6 · Bearing outer race", "BPFO")):
        picker.select_option(label=label)
        expect(envelope.canvas).to_have_accessible_name(re.compile(label[:2]))
        expect(envelope.canvas.locator("text[style*='font-weight: 700']").first).to_have_text(defect)
    picker.select_option(label="c0")
    tab.press("Highest peak: 25 g at 2.25 s")
    expect(page.get_by_text("From 2 s to 3 s")).to_be_visible()
    assert max(y for _, y in PlottedFigure(page, "Waveform").points()) == 25
    PlottedFigure(page, "The whole file").click(1.5)
    expect(page.get_by_text("From 1 s to 2 s")).to_be_visible()


def test_nothing_folded_goes_on_unseen_and_messages_name_the_fields(tab, tmp_path):
    page = start(tab, "A", sample_rate="2000")
    currents = dict(zip(("ia", "ib", "ic"), phases(negative=0.2, seconds=4), strict=True))
    page.get_by_text("More about the file").click()
    tab.fill(scale="100")
    page.get_by_text("More about the file").click()
    choose(tab, tmp_path / "first.npz", **currents)
    verdict = page.locator(".verdict")
    expect(verdict).to_contain_text("Scale× 100")
    expect(page.get_by_text(re.compile(r"^i[abc]: [\d,]+ A RMS"))).to_have_count(3)
    expect(page.locator(".advice > li").first.locator("dt")).to_have_text(["Cause", "Check", "If so", "When"])

    page.get_by_text("More about the machine").click()
    healthy = dict(zip(currents, phases(seconds=4), strict=True))
    choose(tab, tmp_path / "healthy.npz", field="[name=baseline]", **healthy)
    page.get_by_text("More about the machine").click()
    choose(tab, tmp_path / "second.npz", **currents)
    expect(verdict).to_contain_text(re.compile("second.npz.*ScaleNone.*Baselinehealthy.npz"))
    expect(page.get_by_text("Cleared for this file: Scale.")).to_be_visible()
    expect(page.get_by_label("Baseline")).to_be_visible()
    expect(page.locator(".legend .reference")).to_have_text("Baseline")

    tab.press("Use no baseline")
    (tmp_path / "comma.csv").write_text("1,234\n" * 300)
    choose(tab, tmp_path / "comma.csv")
    expect(page.locator(".problem")).to_contain_text("add a header row, or give the decimal mark")
    expect(page.get_by_label("Decimal mark")).to_be_visible()
    assert "422" in tab.errors.pop()

    messages = {
        "it has 90 channels: choose with --channel": "it has 90 channels: choose with the field “Columns”",
        "pass --ignore-time and --rate": "tick “Trust the sample rate” and give the sample rate",
        "rows of a and b are judged together: choose one with --asset": "rows of a and b are judged together",
        "day or month: pass --date-order dmy or --date-order mdy": "day or month: give the date order",
        "scale: a scale of 0 leaves no signal": "Scale: a scale of 0 leaves no signal",
    }
    reword = "async (texts) => texts.map((await import('./static/parts/file-fields.js')).inFieldWords)"
    assert page.evaluate(reword, list(messages)) == list(messages.values())
