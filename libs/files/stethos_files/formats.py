"""The table of file formats, and finding files by folder or pattern."""

import glob
import importlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from stethos_common.errors import BadInput
from stethos_common.ordering import natural_order
from stethos_files.archives import ARCHIVE_SUFFIXES, unpack_gzip, unpack_zip
from stethos_files.omissions import Omissions
from stethos_files.options import ReadOptions
from stethos_files.tables import Table, check_packing

# Each module of `readers` has `open_table(path, options)`, and is imported when it is first needed.
READERS = {
    "text": (".csv", ".tsv", ".txt", ".dat", ".asc"),
    "excel": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "matlab": (".mat",),
    "wav": (".wav",),
    "tdms": (".tdms",),
    "lvm": (".lvm",),
    "uff": (".uff", ".unv", ".uff58"),
    "hdf5": (".h5", ".hdf5", ".hdf"),
    "npy": (".npy",),
    "npz": (".npz",),
    "comtrade": (".cfg", ".cff"),
    "ros": (".mcap", ".db3"),
}
SUFFIXES = {suffix: reader for reader, suffixes in READERS.items() for suffix in suffixes}
SUFFIXES |= dict.fromkeys(ARCHIVE_SUFFIXES, "archive")
COMTRADE_COUNTS = re.compile(r".*\n *\d+ *, *(\d+) *A *, *(\d+) *D", re.IGNORECASE)
"""The start of a .cfg file, whose second line counts the analog and the digital channels."""
# Each row has its number, its microseconds and whole counts.
_COMTRADE_ROWS = re.compile(rb" *0*1, *0+(, *-?\d+){3,}\s+0*2, *\d{2,}(, *-?\d+){3,}\s")
_NOT_RECORDINGS = re.compile(r"\.|~\$|(manifest|readme|licen[cs]e)\b", re.IGNORECASE)
_HEAD_BYTES = 4096


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    if not (size_bytes := _size_bytes(path)):
        raise BadInput("the file is empty")
    reader = _reader_of(path, options)
    if reader == "archive":
        opened = _open_archive(path, options)
    else:
        opened = importlib.import_module(f"stethos_files.readers.{reader}").open_table(path, options)
    with opened as table:
        check_packing(table.rows * len(table.columns), size_bytes)
        yield table


def _size_bytes(path: Path) -> int:
    files = path.iterdir() if _is_bag(path) else [twin(path, ".dat") or path]
    return sum(file.stat().st_size for file in files)


def _is_bag(path: Path) -> bool:
    """A ROS 2 bag is a folder, and one recording."""
    return (path / "metadata.yaml").is_file() and any(any(path.glob(f"*{each}*")) for each in READERS["ros"])


def _reader_of(path: Path, options: ReadOptions) -> str:
    if _is_bag(path):
        return "ros"
    suffix = path.suffix.casefold()
    if suffix == ".dat":
        if (cfg := twin(path, ".cfg")) and COMTRADE_COUNTS.match(_head(cfg).decode(errors="replace")):
            return "comtrade"
        if not options.scale and _COMTRADE_ROWS.match(_head(path)):
            raise BadInput(
                "it holds COMTRADE's counts, which mean nothing without the .cfg of the same name: "
                "put the two side by side, or in one zip. If it is not COMTRADE, pass --scale 1"
            )
    # Loggers that name a file by its time, such as 2004.02.12.10.32.39, write text.
    reader = SUFFIXES.get(suffix, None if suffix.strip(".0123456789") else "text")
    if reader is None:
        raise BadInput(f"{path.suffix} is not a known format: use one of {' '.join(SUFFIXES)}")
    return reader


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)


def twin(path: Path, suffix: str) -> Path | None:
    """The file of a COMTRADE pair that has this suffix."""
    if path.suffix.casefold() not in {".cfg", ".dat"}:
        return None
    spellings = (suffix, suffix.upper(), suffix.title())
    return next(filter(Path.is_file, map(path.with_suffix, spellings)), None)


@contextmanager
def _open_archive(path: Path, options: ReadOptions) -> Iterator[Table]:
    omissions = Omissions()
    with TemporaryDirectory(prefix="stethos-unpacked-") as folder:
        if path.suffix.casefold() == ".gz":
            unpacked = Path(folder, f"unpacked{PurePath(path.stem).suffix}")
            if unpacked.suffix.casefold() in ARCHIVE_SUFFIXES:
                raise BadInput("it holds another archive: unpack it first")
            unpack_gzip(path, unpacked, omissions)
        else:
            unpacked, is_named = unpack_zip(path, Path(folder), options.sheet, _is_plain_name, omissions)
            options = replace(options, sheet=None) if is_named else options
        with open_table(unpacked, options) as table:
            for sentence in omissions.sentences():
                table.omissions.say(sentence)
            yield table


def _is_plain_name(name: str) -> bool:
    """Whether it names a recording that is not packed."""
    suffix = PurePath(name).suffix.casefold()
    is_known = SUFFIXES.get(suffix, "archive") != "archive" or suffix[1:].isdigit()
    return is_known and not _NOT_RECORDINGS.match(name)


def is_recording(path: Path) -> bool:
    """Whether a file in a folder is one to read: hidden files, lock files and manifests are not.

    Nor is a .cfg, which is read with its .dat, or a .gz that lies beside its own content.
    """
    match path.suffix.casefold():
        case ".cfg":
            return False
        case ".gz":
            is_known = _is_plain_name(path.stem) and not path.with_suffix("").exists()
        case ".zip":
            is_known = not _NOT_RECORDINGS.match(path.name)
        case _:
            is_known = _is_plain_name(path.name)
    return is_known and path.is_file()


def expand(source: Path | str) -> list[Path]:
    """The files of a path, folder or pattern, with `run2` before `run10`."""
    path = Path(source).expanduser()
    if path.is_dir() and not _is_bag(path):
        found = list(path.iterdir())
    elif path.exists() or not glob.has_magic(str(path)):
        return [path]
    else:
        found = list(Path(path.anchor).glob(str(path.relative_to(path.anchor))))
    files = sorted(
        (one for one in {twin(one, ".dat") or one for one in found} if is_recording(one) or _is_bag(one)),
        key=lambda path: natural_order(str(path)),
    )
    # A zip among other recordings is most often the one that they came in.
    files = [file for file in files if file.suffix.casefold() != ".zip"] or files
    if not files:
        raise BadInput(f"{source} holds no file in a known format: {' '.join(SUFFIXES)}")
    return files
