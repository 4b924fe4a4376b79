"""What every reader gives: named columns, a batch of rows at a time, and what the file says about them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from stethos_common.errors import TooLarge
from stethos_files.columns import Column
from stethos_files.omissions import Omissions

MAX_COLUMNS = 4096
MAX_LOADED_BYTES = 2**29
"""The most that is unpacked at once, where a format cannot be read piece by piece."""
MAX_ROWS = 10**11
MAX_PACKING = 500
"""Values to a byte of the file. A measurement packs a few at best."""
_SMALL_CELLS = 2**24
_BATCH_CELLS = 2**21
_BATCH_ROWS = 2**17

Batch = list[np.ndarray]
"""An array for each column: numbers (NaN is a blank), datetime64[ns], timedelta64[ns] or Python strings."""


@dataclass(kw_only=True)
class Table:
    columns: list[Column]
    read: Callable[[Sequence[int]], Iterator[Batch]]
    """Gives the columns with these indices, in batches of any length."""
    rows: int
    """An estimate for text, which is good enough for a progress bar."""
    sample_rate_hz: float | None = None
    rate_tolerance: float = 0.0
    """How far, as a fraction, the file's own rounding may have moved `sample_rate_hz`."""
    start_us: int | None = None
    rpm: float | None = None
    unit: str | None = None
    """Of the signals that state none themselves."""
    is_unscaled: bool = False
    """Whether the samples are fractions of a full scale that the file does not state."""
    pads_with_blanks: bool = False
    """Whether a column that is shorter than the rest shows as one that ends in blanks."""
    header: dict[str, str] = field(default_factory=dict)
    """The settings above the columns, by name."""
    omissions: Omissions = field(default_factory=Omissions)
    """Grows as the rows are read."""

    def __post_init__(self) -> None:
        check_shape(self.rows, len(self.columns))

    def batches(self, indices: Sequence[int]) -> Iterator[Batch]:
        """Batches of one length, so that no result depends on how the file happens to be chunked."""
        return _even_batches(self.read(indices), batch_rows(len(indices)))


def batch_rows(columns: int) -> int:
    return min(_BATCH_ROWS, _BATCH_CELLS // max(columns, 1))


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(
            f"it has {columns} columns, and the limit is {MAX_COLUMNS}: put each channel in a column"
        )
    if rows > MAX_ROWS:
        raise TooLarge(f"it claims {rows} rows, and the limit is {MAX_ROWS}")


def check_packing(values: int, size_bytes: int) -> None:
    if values > max(_SMALL_CELLS, MAX_PACKING * size_bytes):
        raise TooLarge(
            f"it unpacks to {values} values from {size_bytes} bytes: the limit is {MAX_PACKING} to 1"
        )


def check_loaded(size_bytes: int, what: str, limit_bytes: int = MAX_LOADED_BYTES) -> None:
    if size_bytes > limit_bytes:
        raise TooLarge(
            f"{what} unpacks to {size_bytes >> 20} MiB, and the limit is {limit_bytes >> 20} MiB: "
            "save it in smaller parts, or as CSV"
        )


def _even_batches(batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
    held: list[Batch] = []
    count = 0
    for batch in batches:
        start, length = 0, len(batch[0])
        while start < length:
            stop = min(length, start + rows - count)
            held.append([column[start:stop] for column in batch])
            count += stop - start
            start = stop
            if count == rows:
                yield _join(held)
                held, count = [], 0
    if held:
        yield _join(held)


def _join(batches: list[Batch]) -> Batch:
    return (
        batches[0] if len(batches) == 1 else [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    )
