"""Spectra as collectors export them. Each holds one Hann-tapered tone of 3 mm/s RMS at 25 Hz."""

import math

import numpy as np
import pytest
import pyuff

import stethos
from stethos_common.clock import to_iso
from stethos_common.errors import BadInput
from stethos_files import inputs
from stethos_files.flags import Flags

HZ = np.arange(801) * 1.25
RMS = np.full(len(HZ), 0.002)
RMS[19:22] = 1.5, 3.0, 1.5
G_PER_MM_S = 2 * math.pi * HZ / 9806.65
PLANT = """
assets:
  P-101: {rpm: 1500, sensors: {motor_de: {bearing: 6205}}}
  fan7: {name: Roof fan, rpm: 1500, sensors: {motor_de: {unit: in/s}}}
"""


def table(header, *columns, above="", prefix=""):
    rows = (prefix + ",".join(f"{value:.6g}" for value in row) for row in zip(*columns, strict=True))
    return above + "\n".join(filter(None, [header, *rows])) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(text, notes=None, **flags):
        (tmp_path / "export.csv").write_text(text, encoding="utf-8")
        return list(inputs.read(tmp_path / "export.csv", Flags(**flags), notes=notes))

    return read


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (table("Frequency [Hz],Amplitude [mm/s RMS]", HZ, RMS), {}),
        (table("CPM,in/sec Pk", 60 * HZ, RMS / 25.4 * 2**0.5), {}),
        (table("Orders,Velocity peak (mm/s)", HZ / 25, RMS * 2**0.5), {}),
        (table("Frequency (kHz),Accel (g rms)", HZ / 1000, RMS * G_PER_MM_S), {}),
        (
            table(
                "Hz,Disp (µm p-p),Phase (deg)", HZ[4:], (RMS * 8**0.5)[4:] * 500 / math.pi / HZ[4:], HZ[4:]
            ),
            {},
        ),
        (table("freq_hz,PSD [g²/Hz]", HZ, (RMS * G_PER_MM_S) ** 2 / 1.5 / 1.25), {}),
        (table("Frequency [Hz],mm/s RMS", HZ[::-1], RMS[::-1]), {}),
        (table("Frequency [Hz],x [mm/s RMS]", np.round(HZ, 1), RMS), {}),
        (table("Frequency [Hz],x [mm/s RMS]", np.delete(HZ, 300), np.delete(RMS, 300)), {}),
        (
            table(
                "Frequency,Amplitude",
                60 * HZ,
                RMS * 2**0.5,
                above="X Units: CPM\nUnits: mm/s\nDetection: Peak\n",
            ),
            {},
        ),
        (table("", 60 * HZ, RMS * 2**0.5), {"frequency_unit": "cpm", "amplitude": "peak", "unit": "mm/s"}),
    ],
    ids=lambda value: value.partition("\n")[0] if isinstance(value, str) else "",
)
def test_every_way_to_write_one_spectrum_gives_its_velocity(tmp_path, text, flags):
    (tmp_path / "export.csv").write_text(text)
    diagnosis = stethos.diagnose(tmp_path / "export.csv", rpm=1500, **flags)
    [measured] = diagnosis.indicators.values()
    assert measured["velocity_rms_mm_s"] == pytest.approx(3.0, rel=0.01)
    assert measured["order_1x_mm_s"] == pytest.approx(3.0, rel=0.01)
    assert not any("taken as" in note for note in diagnosis.notes)


def test_what_the_file_leaves_open_gets_the_safe_reading_and_a_note(read):
    notes = []
    [window] = read(table("Frequency,Amplitude (mm/s)", HZ, RMS), notes)
    assert window.spectrum.amplitudes.max() == 3.0 and window.spectrum.resolution_hz == 1.25
    assert window.length == 0
    assert "taken as RMS" in notes[0] and "taken as hertz" in notes[1]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (table("Frequency,Amplitude", 60 * HZ, RMS), {}, "hertz or in CPM"),
        (table("Hz,Level (dB)", HZ, 100 + RMS), {}, "export them as linear"),
        (table("Hz,Level", HZ, RMS - 1), {}, "negative"),
        (table("Hz,Real,Imag", HZ, RMS, RMS), {}, "export its magnitude"),
        (table("Hz,mm/s", [25, 50, 120.5, 300], [3, 1, 1, 2]), {}, "not its peaks"),
        (table("Hz,mm/s", HZ - 500, RMS), {}, "positive half"),
        (table("Hz,mm/s RMS", HZ, RMS), {"amplitude": "peak"}, "drop --amplitude"),
        (table("Hz,mm/s RMS", HZ, RMS), {"frequency_unit": "cpm"}, "drop --frequency-unit"),
        (table("Orders,mm/s RMS", HZ / 25, RMS), {}, "needs the speed"),
        (table("Hz,Current (A)", HZ, RMS), {}, "from its waveform only"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_judged_is_refused_with_the_remedy(read, text, flags, message):
    with pytest.raises(BadInput, match=message):
        read(text, **flags)


def test_a_column_for_each_axis_is_one_reading(read):
    above = "Date: 2026-03-02 08:30\nSpeed: 1490 rpm\nUnits: mm/s RMS\n"
    [window] = read(table("Hz,H,V,A", HZ, RMS, 2 * RMS, 3 * RMS, above=above), time_zone="Europe/Berlin")
    assert [(each.name, each.direction) for each in window.channels] == [
        ("H", None),
        ("V", None),
        ("A", "axial"),
    ]
    assert window.spectrum.amplitudes.max(axis=1).tolist() == [3, 6, 9]
    assert (to_iso(window.start_us)[:16], window.rpm) == ("2026-03-02T07:30", 1490)


@pytest.mark.parametrize("dates", [["2026-03-02"], ["14.04.2026", "02.03.2026"], ["H 2026-03-02 [g]"]])
def test_a_column_for_each_date_is_a_reading_each(read, dates):
    windows = read(table(",".join(["Frequency [Hz]", *dates]), HZ, *[RMS] * len(dates)))
    assert [to_iso(each.start_us)[:10] for each in windows] == ["2026-03-02", "2026-04-14"][: len(dates)]


def route():
    text = "Machine,Point,Direction,Date,RPM,Unit,Frequency [Hz],Value\n"
    for machine in ("p 101", "Roof Fan"):
        for day in (15, 14):
            for minute, (direction, unit) in enumerate(
                [("H", "mm/s RMS"), ("V", "mm/s RMS"), ("H", "gE pk")]
            ):
                prefix = f"{machine},Motor DE,{direction},2026-03-{day} 08:0{minute},1500,{unit},"
                text += table("", HZ[:101], RMS[:101] * (4 if "Fan" in machine else 1), prefix=prefix)
                text += f"{prefix},{day / 10}\n"
    return text


def test_a_route_gives_each_machine_its_spectra_and_overalls(read, tmp_path):
    (tmp_path / "plant.yaml").write_text(PLANT)
    *spectra, pump, fan = read(route(), asset_file=tmp_path / "plant.yaml")
    assert [each.start_us for each in spectra] == sorted(each.start_us for each in spectra)
    assert [(each.asset, each.sensor, [c.name for c in each.channels]) for each in spectra[:4]] == [
        ("P-101", "motor_de", ["H", "V"]),
        ("fan7", "motor_de", ["H", "V"]),
        ("P-101", "motor_de", ["H envelope"]),
        ("fan7", "motor_de", ["H envelope"]),
    ]
    assert spectra[0].profile.bearing and spectra[2].spectrum.is_envelope
    assert spectra[1].channels[0].unit == "in/s"
    assert spectra[1].spectrum.amplitudes.max() == pytest.approx(12 / 25.4)
    assert (pump.asset, fan.asset) == ("P-101", "fan7")
    assert [each.name for each in pump.channels] == ["Motor DE H mm/s RMS", "Motor DE V", "Motor DE H gE pk"]
    assert np.nanmax(pump.values, axis=1).tolist() == [1.5] * 3


def test_one_machine_of_a_route_can_be_chosen_and_otherwise_the_worst_is_told(read, tmp_path):
    assert {each.asset for each in read(route(), asset="P-101")} == {"P-101"}
    with pytest.raises(BadInput, match="no rows of P-102: its machines are Roof Fan, p 101"):
        read(route(), asset="P-102")
    diagnosis = stethos.diagnose(tmp_path / "export.csv")
    assert (diagnosis.severity, diagnosis.fault) == ("major", "unbalance")
    assert "verdict on Roof_Fan" in diagnosis.notes[0] and diagnosis.notes[1] == "No fault was found on p_101"


def test_points_in_any_script_stay_apart_and_may_be_a_sensors_part(read, tmp_path):
    (tmp_path / "pump.yaml").write_text("sensors: {de: {part: 驱动端}}", encoding="utf-8")
    rows = (table("", HZ, RMS, prefix=f"{point},") for point in ("驱动端", "非驱动端", "叶轮"))
    windows = read("Point,Hz,mm/s RMS\n" + "".join(rows), asset_file=tmp_path / "pump.yaml")
    assert windows[0].sensor == "de" and len({each.sensor for each in windows}) == 3


def test_a_drives_rising_frequency_is_no_spectrum(read):
    [rows] = read(table("Frequency [Hz],time [s],vibration [mm/s]", HZ[:100], np.arange(100), RMS[:100]))
    assert rows.sensor == "telemetry"


@pytest.mark.parametrize(
    ("kind", "unit", "data"),
    [(12, "mm/s pk", RMS * 2**0.5 * 1j), (2, "(mm/s)^2", RMS**2), (9, "mm/s", RMS**2 / 1.5 / 1.25)],
)
def test_uff_spectra_auto_spectra_and_densities(tmp_path, kind, unit, data):
    nodes = {"rsp_node": 1, "ref_node": 0, "ref_dir": 0, "abscissa_spacing": 1, "orddenom_spec_data_type": 0}
    labels = {"id3": "02-Mar-26 08:30:00", "abscissa_spec_data_type": 18, "ordinate_axis_units_lab": unit}
    function = {"type": 58, "func_type": kind, "ordinate_spec_data_type": 11, "x": HZ, "data": data}
    function["func_type"] = min(kind, 9)
    sets = [function | nodes | labels | {"rsp_dir": direction} for direction in (1, 2)]
    pyuff.UFF(str(tmp_path / "a.uff")).write_sets(sets, "overwrite")
    if kind == 12:
        # pyuff reads this type, but does not write it.
        text = (tmp_path / "a.uff").read_text()
        (tmp_path / "a.uff").write_text(text.replace("\n    9 ", "\n   12 "))
    [window] = inputs.read(tmp_path / "a.uff")
    assert [(each.name, each.unit) for each in window.channels] == [("1X", "mm/s"), ("1Y", "mm/s")]
    assert window.spectrum.amplitudes[:, 20] == pytest.approx(3.0, rel=1e-4)
    assert to_iso(window.start_us).startswith("2026-03-02T08:30")
