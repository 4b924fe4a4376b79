import numpy as np
import pytest

from stethos_api import plots
from stethos_common.errors import NotFound
from stethos_signals.plots import channel_plots
from stethos_signals.simulator import Machine, Operation, vibration
from stethos_signals.simulator.collector import spectrum_of
from tests.builders import ramp
from tests.processes import START
from tests.waveforms import shaking, window

RATE_HZ = 12_800
LATER = "2026-12-01T10:00:00Z"
SENSOR = "/v1/assets/plotted/sensors/de"


@pytest.fixture(scope="module")
def api(server):
    """A healthy second, and two hours later one with an outer-race defect."""
    server.declare("plotted", rpm=1770, power_kw=30, mounting="rigid")
    for start, faults in ((START, {}), (LATER, {"bearing_outer_race": 0.8})):
        samples = vibration(Machine(), Operation(faults=faults), sample_rate_hz=RATE_HZ)
        assert server.post("plotted", samples, RATE_HZ, start=start, channels="x,y,z").status_code == 202
    return server.api


def test_the_highest_envelope_peak_is_at_its_cursor_and_absent_from_the_reference(api):
    view = api.get(f"{SENSOR}/waveforms/{LATER}/plots", params={"channel": "y"}).json()
    envelope = view["envelope"]
    peak = np.argmax(envelope["amplitude"])
    cursor = next(each for each in envelope["cursors"] if each["label"] == "BPFO")
    assert envelope["frequency_hz"][peak] == pytest.approx(cursor["frequency_hz"], abs=1)
    assert envelope["reference"]["amplitude"][peak] < envelope["amplitude"][peak] / 4
    assert (view["channel"], view["reference"]["time"], view["spectrum"]["unit"]) == ("y", START, "g")


def test_only_the_cursors_of_a_found_fault_stand_out(api):
    view = api.get(f"{SENSOR}/waveforms/{LATER}/plots", params={"found": "bearing_outer_race"}).json()
    found = [each["label"] for each in view["envelope"]["cursors"] if each["is_found"]]
    assert found == ["BPFO", "2×BPFO", "3×BPFO"]


def test_any_kept_waveform_can_be_drawn_behind_another(api):
    later = api.get(f"{SENSOR}/waveforms/{LATER}/plots").json()
    view = api.get(f"{SENSOR}/waveforms/{START}/plots", params={"compare": LATER}).json()
    assert view["reference"]["time"] == LATER
    assert view["spectrum"]["reference"]["amplitude"] == later["spectrum"]["amplitude"]
    by_name = {each["name"]: each for each in view["sources"]}
    assert by_name["BPFI"]["frequency_hz"] == pytest.approx(5.415 * view["rpm"] / 60, rel=1e-3)
    assert by_name["BPFI"]["sidebands_hz"] == pytest.approx([view["rpm"] / 60])


def test_the_waterfall_has_a_row_for_each_kept_waveform(api):
    view = api.get(f"{SENSOR}/waterfall", params={"kind": "envelope"}).json()
    assert view["time"] == [START, LATER]
    healthy, faulty = np.array(view["level_db"], float)
    assert np.nanmax(faulty) > np.nanmax(healthy) + 10


def test_limits_are_the_zones_of_the_declared_machine(api):
    zones = api.get(f"{SENSOR}/limits").json()["velocity_zones_mm_s"]
    assert (zones["c"], zones["d"]) == (2.8, 4.5)


@pytest.mark.parametrize(
    "route", [f"waveforms/{LATER}/plots?channel=w", "waveforms/2020-01-01T00:00:00Z/scalogram"]
)
def test_what_is_not_kept_is_not_found(api, route):
    assert api.get(f"{SENSOR}/{route}").status_code == 404


def test_a_stored_spectrum_has_its_plot_and_no_waveform():
    stored = spectrum_of(window(shaking(50, 3, seconds=4)), top_hz=1000, lines=800, unit="mm/s")
    view = plots.plots_view(stored, channel_plots(stored, "x"), stored)
    assert (view["waveform"], view["envelope"], view["spectrum"]["unit"]) == (None, None, "mm/s")
    assert max(view["spectrum"]["amplitude"]) == pytest.approx(3 * 2**0.5, rel=0.02)
    with pytest.raises(NotFound, match="is a spectrum"):
        plots.scalogram_view(stored, None)


def test_a_tone_shows_at_its_frequency_and_level_in_the_scalogram():
    window = ramp(8000, sample_rate_hz=8000.0)
    window.samples[0] = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000)
    view = plots.scalogram_view(window, None)
    middle = view["level_db"][:, len(view["time_s"]) // 2]
    assert view["frequency_hz"][middle.argmax()] == pytest.approx(1000, rel=0.06)
    assert middle.max() == pytest.approx(-20, abs=0.6)


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf])
@pytest.mark.parametrize("length", [1, 2000])
def test_a_broken_sensor_still_shows_its_waveform(value, length):
    window = ramp(length)
    window.samples[:] = value
    view = plots.plots_view(window, channel_plots(window, window.channels[0].name))
    assert view["spectrum"] is None
    assert len(view["waveform"]["amplitude"]) == length
    if value or length == 1:
        with pytest.raises(NotFound, match="no scalogram"):
            plots.scalogram_view(window, None)
