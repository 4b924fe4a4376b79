import numpy as np
import pandas as pd
import pytest

from stethos_common.errors import BadInput
from stethos_files.inputs import read
from stethos_files.readers import text
from tests.files.reading import read_lines

TIMES = np.datetime64("2026-05-01T00:00:00") + np.arange(900) * 60
OIL, AMPS = np.random.default_rng(3).normal([[60], [12]], 1, (2, len(TIMES))).round(2)
TAGS = {"P7.Oil": ("°C", OIL), "P7.Amps": ("A", AMPS)}
BY_TAG = [
    (time, tag, unit, v) for tag, (unit, all_) in TAGS.items() for time, v in zip(TIMES, all_, strict=True)
]
BY_TIME = sorted(BY_TAG, key=lambda row: row[0])


@pytest.mark.parametrize("rows", [BY_TAG, BY_TIME], ids=["by tag", "by time"])
def test_each_tag_becomes_a_channel_with_its_unit(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 25_000)
    lines = ["TagName,Timestamp,Value,Units", *(f"{tag},{time},{v},{unit}" for time, tag, unit, v in rows)]
    reading = read_lines(tmp_path, lines)
    assert reading.channels == {"P7.Oil": "°C", "P7.Amps": "A"}
    np.testing.assert_array_equal(reading.values, [OIL, AMPS])
    np.testing.assert_array_equal(reading.times, TIMES)
    np.testing.assert_array_equal(read_lines(tmp_path, lines, channels=["amps"]).values, [AMPS])


def test_tags_are_found_under_any_heading(tmp_path):
    lines = ["time,grandeur,valeur", *(f"{time},{tag},{v}" for time, tag, _, v in BY_TIME)]
    np.testing.assert_array_equal(read_lines(tmp_path, lines).values, [OIL, AMPS])


def test_rows_marked_bad_and_tags_of_words_are_named(tmp_path):
    lines = [f"{time},{tag},{v},{'Bad' if time == TIMES[5] else 'Good'}" for time, tag, _, v in BY_TIME]
    reading = read_lines(tmp_path, ["time,tag,value,quality", *lines, f"{TIMES[-1]},P7.Mode,Auto,Good"])
    np.testing.assert_array_equal(reading.values, np.delete([OIL, AMPS], 5, axis=1))
    assert "2 rows marked as bad" in reading.notes
    assert "with no numbers: P7.Mode" in reading.notes


def test_a_route_gives_each_point_and_quantity_of_the_chosen_machine(tmp_path):
    lines = ["Date,Machine,Point,Velocity [mm/s],Temperature [°C]"] + [
        f"2026-{month:02}-03 08:0{place},{machine},{point},{month + place},{40 + len(machine)}"
        for month in range(1, 13)
        for machine in ("P-7", "FAN-12")
        for place, point in enumerate(["DE", "NDE"])
    ]
    reading = read_lines(tmp_path, lines, asset="P-7")
    assert list(reading.channels.items())[:2] == [("DE Velocity", "mm/s"), ("DE Temperature", "°C")]
    assert reading.values[0, ::2].tolist() == list(range(1, 13))
    assert np.nanmax(reading.values) == 43
    assert "other machines: FAN-12" in reading.notes


def test_a_round_of_a_route_gives_each_machine_its_own_rows(tmp_path):
    lines = ["Date,Machine,Velocity [mm/s]", "2026-01-03 08:00,P-7,1.5", "2026-01-03 08:10,FAN 12,9"]
    (tmp_path / "route.csv").write_text("\n".join(lines))
    found = [(each.asset, each.channels[0].name, each.values.item()) for each in read(tmp_path / "route.csv")]
    assert found == [("P-7", "Velocity", 1.5), ("FAN_12", "Velocity", 9)]


def test_a_row_for_each_axis_is_a_waveform(tmp_path):
    lines = [f"{i / 2000},{axis},{x[i]}" for i in range(900) for axis, x in ((1, OIL), (2, AMPS))]
    reading = read_lines(tmp_path, ["time [s],axis,value [g]", *lines])
    assert reading.rate_hz == 2000
    np.testing.assert_array_equal(reading.values, np.float32([OIL, AMPS]))


def test_the_hour_that_comes_twice_is_not_shuffled(tmp_path):
    times = pd.date_range("2026-10-25", periods=30, freq="10min", tz="Europe/Berlin")
    lines = ["time,tag,value", *(f"{t:%F %R},{tag},{i % 7}" for i, t in enumerate(times) for tag in "ab")]
    with pytest.raises(BadInput, match="--time-zone"):
        read_lines(tmp_path, lines)
    assert (
        read_lines(tmp_path, lines, time_zone="Europe/Berlin").values.tolist()
        == [[i % 7 for i in range(30)]] * 2
    )
