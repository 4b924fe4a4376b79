import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pytest
import soundfile
from pyarrow.parquet import read_table, write_table
from scipy.io import savemat

import stethos
from stethos_common.errors import BadInput, TooLarge
from stethos_files import tables
from stethos_files.inputs import Flags, read
from tests.files import writers

RATE = 12_000
X, Y = np.random.default_rng(4).normal(size=(2, 6000)).astype(np.float32)


@pytest.mark.parametrize("name", writers.WRITERS)
def test_a_real_recording_gives_the_same_finding_in_every_format(data, tmp_path, monkeypatch, name):
    samples = read_table(data / "cwru" / "130.parquet")["DE"].to_numpy()[: 2 * RATE]
    writers.WRITERS[name](tmp_path / name, {"DE": samples}, RATE)
    flags = {"rpm": 1796, "bearing": "6205"}
    unit = "g" if name in {"a.wav", "a.npy"} else None
    expected = stethos.diagnose(samples, sample_rate=RATE, unit="g", **flags)
    monkeypatch.setattr(tables, "_BATCH_ROWS", 7001)
    found = stethos.diagnose(tmp_path / name, unit=unit, **flags)
    assert found.findings[0].fault == "bearing_outer_race"
    assert found.severity == expected.severity
    assert [(one.fault, one.evidence) for one in found.findings] == [
        (one.fault, one.evidence) for one in expected.findings
    ]


def test_a_word_among_a_sheets_numbers_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BATCH_ROWS", 1700)
    writers.xlsx(tmp_path / "a.xlsx", {"DE": X}, 2560)
    workbook = openpyxl.load_workbook(tmp_path / "a.xlsx")
    workbook["Data"]["B5000"] = "overload"
    workbook.save(tmp_path / "a.xlsx")
    notes = []
    samples = np.hstack([window.samples for window in read(tmp_path / "a.xlsx", notes=notes)])
    assert np.flatnonzero(np.isnan(samples)).tolist() == [4997]
    assert notes == ["Left out, since line 5000: 'overload' in column 'DE' is not a number"]


@pytest.mark.parametrize("name", writers.WRITERS)
def test_every_sample_of_every_channel_survives(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tables, "_BATCH_ROWS", 1700)
    writers.WRITERS[name](tmp_path / name, {"DE": X, "FE": Y}, 2560)
    windows = list(read(tmp_path / name))
    assert {window.sample_rate_hz for window in windows} == {2560}
    np.testing.assert_array_equal(np.hstack([window.samples for window in windows]), [X, Y])
    second = windows[0].channels[1].name
    np.testing.assert_array_equal(next(read(tmp_path / name, Flags(channels=[second]))).samples, [Y[:2560]])


@pytest.mark.parametrize("name", writers.WRITERS)
def test_an_empty_or_damaged_file_is_named(tmp_path, name):
    for content in (b"", bytes(range(256)) * 4):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(BadInput, match=name):
            list(read(tmp_path / name))


def test_parquet_and_csv_need_no_pandas(tmp_path):
    writers.csv(tmp_path / "a.csv", {"x": X}, RATE)
    times = np.datetime64("2026-01-01", "ms") + np.arange(len(X))
    write_table(
        pa.table({"time": times.astype(str), "x": X, "program": ["A"] * len(X)}), tmp_path / "b.parquet"
    )
    code = "import sys, stethos_files.inputs as i; count = len([*i.read(sys.argv[1])])"
    code += "; print(count, {'pandas', 'scipy'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "7 set()\n"


def test_a_matlab_file_as_laboratories_write_it(tmp_path):
    variables = {
        "X130_DE_time": X[:, None],
        "X130_BA_time": Y[:5000, None],
        "X130RPM": 1796,
        "gains": [1, 2, 3],
    }
    savemat(tmp_path / "130.mat", variables)
    with pytest.raises(BadInput, match=r"ragged.*X130_DE_time has 6000, X130_BA_time has 5000"):
        list(read(tmp_path / "130.mat", Flags(sample_rate=RATE)))
    [window] = read(tmp_path / "130.mat", Flags(sample_rate=RATE, channels=["DE"]))
    assert window.rpm == 1796
    np.testing.assert_array_equal(window.samples, [X])


def test_a_numpy_archive_gives_its_settings_and_loads_no_pickle(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=X, y=Y, fs=RATE, unit="mm/s")
    [window] = read(tmp_path / "a.npz")
    assert (window.sample_rate_hz, window.channels[1].unit) == (RATE, "mm/s")
    np.testing.assert_array_equal(window.samples, [X, Y])
    np.savez(tmp_path / "b.npz", x=X, notes={"by": "QA"})
    with pytest.raises(BadInput, match="Object arrays"):
        list(read(tmp_path / "b.npz"))


@pytest.mark.parametrize(("step", "rate"), [(1 / RATE, None), (1, RATE)])
def test_an_unnamed_pandas_index_in_parquet_is_time_or_a_count(tmp_path, step, rate):
    write_table(
        pa.table({"x": X, "y": Y, "__index_level_0__": step * np.arange(len(X))}), tmp_path / "a.parquet"
    )
    [window] = read(tmp_path / "a.parquet", Flags(sample_rate=rate))
    assert window.sample_rate_hz == RATE
    np.testing.assert_array_equal(window.samples, [X, Y])


def test_a_matlab_file_that_crashes_scipy_is_only_refused(tmp_path):
    savemat(tmp_path / "a.mat", {"x": X})
    sound = (tmp_path / "a.mat").read_bytes()
    (tmp_path / "a.mat").write_bytes(
        sound.replace(struct.pack("<II", 7, X.nbytes), struct.pack("<II", 8, X.nbytes))
    )
    with pytest.raises(BadInput, match="not a sound MATLAB file"):
        list(read(tmp_path / "a.mat", Flags(sample_rate=RATE)))


def test_integer_wav_has_a_unit_only_with_a_scale(tmp_path):
    soundfile.write(tmp_path / "a.wav", X / 8, RATE, "PCM_24")
    assert next(read(tmp_path / "a.wav", Flags(unit="g"))).channels[0].unit == "raw"
    [window] = read(tmp_path / "a.wav", Flags(unit="g", scale=8))
    assert window.channels[0].unit == "g"
    np.testing.assert_allclose(window.samples[0], X, atol=1e-5)


def test_a_spectrum_is_not_taken_for_a_waveform(tmp_path):
    writers.uff(tmp_path / "a.uff", {"x": X[:100]}, RATE, func_type=4)
    writers.lvm(tmp_path / "a.lvm", {"x": X[:100]}, RATE)
    (tmp_path / "a.lvm").write_text(
        (tmp_path / "a.lvm").read_text().replace("X_Dimension\tTime", "X_Dimension\tFrequency")
    )
    for name in ("a.uff", "a.lvm"):
        with pytest.raises(BadInput, match="waveform"):
            list(read(tmp_path / name, Flags(sample_rate=RATE)))


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(BadInput, match="Python objects"):
        list(read(tmp_path / "a.npy"))


def test_hdf5_reads_no_other_file(tmp_path):
    X.tofile(tmp_path / "other")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", X.shape, X.dtype, external=[(tmp_path / "other", 0, X.nbytes)])
    with pytest.raises(BadInput, match="lies in another file"):
        list(read(tmp_path / "a.h5", Flags(sample_rate=RATE)))


def hollow_hdf5(path, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", dtype="f4", **options)


def far_cell(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c>')


def packed_mat(path):
    packer = zlib.compressobj()
    first, more = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    packed = first + more * 2000
    path.write_bytes(b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed)


ABSURD = {
    "long.h5": lambda path: hollow_hdf5(path, shape=(10**10,), chunks=(1024,)),
    "square.h5": lambda path: hollow_hdf5(path, shape=(10**5, 10**5), chunks=(32, 32)),
    "chunk.h5": lambda path: hollow_hdf5(path, shape=(10**8,), chunks=(10**8,)),
    "far.xlsx": far_cell,
    "packed.mat": packed_mat,
    "nulls.parquet": lambda path: write_table(pa.table({"x": pa.nulls(2**25)}), path, row_group_size=2**25),
    "line.csv": lambda path: path.write_text("1.5," * 10**6),
    "wide.csv": lambda path: path.write_text(("1.5," * 5000 + "\n") * 3),
}


@pytest.mark.parametrize("name", ABSURD)
def test_what_would_exhaust_the_machine_is_refused_with_its_limit(tmp_path, name):
    ABSURD[name](tmp_path / name)
    with pytest.raises(TooLarge, match="limit"):
        next(read(tmp_path / name, Flags(sample_rate=RATE)))
