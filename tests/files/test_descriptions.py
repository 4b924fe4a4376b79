"""Manifests, asset files, labelled tables, folders and what is held in memory."""

import io
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from stethos_common.clock import to_us
from stethos_common.errors import BadInput
from stethos_files import inputs
from stethos_files.asset_lists import read_asset_list
from stethos_files.inputs import Flags, read
from stethos_files.labelled import read_labelled
from stethos_files.manifests import read_manifest

X, Y = np.random.default_rng(7).normal(size=(2, 1500)).astype(np.float32)
START = datetime(2026, 3, 14, 8, tzinfo=UTC)
TIMES = pd.Timestamp(START) + pd.to_timedelta(np.arange(len(X)), unit="ms")
ASSET = """
rpm: 0600
external_id: 007
sensors:
  de: {unit: g, bearing: 6205}
  fan: {unit: mm/s, bearing: 6203, channels: {FE: {direction: axial}}}
"""


@pytest.mark.parametrize(
    ("source", "rate"),
    [
        (np.array([X, Y]), 1000),
        (np.array([X, Y]).T, 1000),
        ([X.tolist(), Y.tolist()], 1000),
        ({"x": X, "y": Y}, 1000),
        (np.column_stack([np.arange(len(X)) / 1000, X, Y]), None),
        (pd.DataFrame({"x": X, "y": Y}, TIMES.tz_convert("Asia/Tokyo")), None),
        (pd.DataFrame({"time": TIMES.astype(str), "x": X, "y": pd.array(Y, "Float32"), "note": "ok"}), None),
        (pd.DataFrame({"time": TIMES - TIMES[0], "x": X.astype(float).astype(str), "y": Y}), None),
    ],
)
def test_arrays_and_frames_give_the_same_window(source, rate):
    [window] = read(source, Flags(sample_rate=rate))
    assert window.sample_rate_hz == 1000
    assert window.start_us in {0, to_us(START)}
    np.testing.assert_array_equal(window.samples, [X, Y])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ([X, Y[1:]], "ragged"),
        ({"x": X, "y": Y[1:]}, "ragged"),
        ([], "no samples"),
        (X + 1j, "real samples"),
        (X.reshape(5, 5, -1), "shape"),
    ],
)
def test_a_wrong_array_names_the_cause(source, cause):
    with pytest.raises(BadInput, match=cause):
        list(read(source, Flags(sample_rate=1000)))


def test_undated_files_follow_one_another_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        np.save(tmp_path / f"run{number}.npy", X + number)
    (tmp_path / "manifest.csv").write_text("file\nrun1.npy\n")
    for source in (tmp_path, tmp_path / "run*.npy"):
        found = [
            (w.start_us - to_us(START), round(w.samples.mean()))
            for w in read(source, Flags(sample_rate=1000, start=START))
        ]
        assert found == [(0, 1), (1_500_000, 2), (3_000_000, 10)]
    with pytest.raises(BadInput, match="holds no file"):
        read(tmp_path / "*.wav")


def test_dated_files_come_in_time_order(tmp_path):
    for name, hours in (("a", 5), ("b", 0)):
        pd.DataFrame({"x": X}, TIMES + pd.Timedelta(hours=hours)).to_parquet(tmp_path / f"{name}.parquet")
    assert [window.start_us - to_us(START) for window in read(tmp_path)] == [0, 5 * 3600 * 10**6]


def test_a_slow_read_shows_its_progress_on_a_terminal_only(tmp_path, monkeypatch, capsys):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    np.save(tmp_path / "a.npy", X)
    monkeypatch.setattr(inputs, "_BAR_AFTER_S", -1)
    monkeypatch.setenv("TERM", "xterm")
    list(read(tmp_path, Flags(sample_rate=1000), progress=True))
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    list(read(tmp_path, Flags(sample_rate=1000), progress=True))
    assert "100%" in terminal.getvalue()
    assert capsys.readouterr().out == ""


def test_each_sensor_of_an_asset_file_takes_its_own_columns(tmp_path):
    (tmp_path / "pump.yaml").write_text(ASSET)
    flags = Flags(sample_rate=1000, asset_file=tmp_path / "pump.yaml")
    assert flags.setup().asset.external_id == "007"
    de, fan = read({"DE": X, "FE": Y}, flags)
    assert [(w.sensor, w.rpm, w.channels[0].unit, round(w.profile.bearing.bpfo, 2)) for w in (de, fan)] == [
        ("de", 600, "g", 3.58),
        ("fan", 600, "mm/s", 3.05),
    ]
    [chosen] = read({"DE": X, "FE": Y}, Flags(sensor="fan", rpm=900, orders=(3, 5, 2, 0.4)).over(flags))
    assert (chosen.rpm, chosen.profile.bearing.bpfo, chosen.channels[0].direction) == (900, 3, "axial")
    np.testing.assert_array_equal(chosen.samples, [Y])
    with pytest.raises(BadInput, match="pass --sensor"):
        list(read(X, flags))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "describes no asset"),
        ("rpm: 1\nrpm: 2", "line 2 repeats 'rpm'"),
        ("rmp: 1", "rmp"),
        (f"[&a {dict.fromkeys(range(1000), 1)}{', {<<: *a}' * 1000}]", "limit"),
        ("assets: {a: {}, b: {}}", "pass --asset"),
        ("a: [", "line 1"),
    ],
    ids=range(6),
)
def test_a_wrong_asset_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "pump.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        list(read(X, Flags(asset_file=tmp_path / "pump.yaml", sample_rate=1000)))


def test_a_manifest_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "m.csv").write_text(
        "\ufeffRuns;;\n\nFile ;Sample rate [Hz];RPM;Channels;Group;Run;;\n"
        "day 1\\a.npy;12000;1796,5;DE|FE;007;000;;\n;;;;\n"
    )
    [row] = read_manifest(tmp_path / "m.csv")
    assert (row.path, row.group, row.label, row.columns["Run"]) == (
        tmp_path / "day 1" / "a.npy",
        "007",
        None,
        "000",
    )
    assert row.flags == Flags(sample_rate=12_000, rpm=1796.5, channels=("DE", "FE"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path\na\n", "a column named file"),
        ("file\n", "no rows"),
        ("file,rpm\na,fast\n", "line 2: 'fast' in column 'rpm'"),
        ('file,sample_rate\na,"12,000"\n', "thousands separator"),
        ("file,sample_rate [kHz]\na,12\n", "must be in Hz"),
        ("file,sampel_rate\na,12\n", "did you mean sample_rate"),
        ("file,bpfo\na,3.5\n", "line 2: give all of"),
    ],
)
def test_a_wrong_manifest_names_the_cause(tmp_path, text, cause):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_manifest(tmp_path / "m.csv")


def test_a_labelled_table_keeps_every_outcome_out_of_its_features(data):
    table = read_labelled(data / "ai4i" / "ai4i2020.csv")
    assert table.names == (
        "Air temperature",
        "Process temperature",
        "Rotational speed",
        "Torque",
        "Tool wear",
    )
    assert (table.target, (table.labels == "1").sum()) == ("Machine_failure", 339)
    assert list(table.other_labels) == ["TWF", "HDF", "PWF", "OSF", "RNF"]
    assert read_labelled(data / "ai4i", "HDF").names == table.names
    assert len(set(read_labelled(data / "skab").groups)) == 20
    with pytest.raises(BadInput, match="--target: one of Robot_ProtectiveStop, grip_lost"):
        read_labelled(data / "ur3" / "dataset_02052023.csv")


def test_a_start_may_be_text_and_a_wrong_argument_is_bad_input():
    assert next(read(X, Flags(sample_rate=1000, start="2026-03-14 08:00"))).start_us == to_us(START)
    with pytest.raises(BadInput, match="start yesterday: give a time"):
        read(X, Flags(sample_rate=1000, start="yesterday"))
    with pytest.raises(BadInput, match="sample_rate is the text '1000'"):
        read(X, Flags(sample_rate="1000"))


def test_an_asset_list_in_a_windows_code_page_stores_no_spoilt_name():
    text = "asset;name;notes\nfan-1;East fan;geprüft\nfan-2;Lüfter;\n"
    assert read_asset_list(text.encode())["fan-2"].name == "Lüfter"
    with pytest.raises(BadInput, match=r"line 3: .* is not UTF-8"):
        read_asset_list(text.encode("cp1252"))
