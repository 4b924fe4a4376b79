"""A 16-bit sensor's counts, which stand for its samples in half the bytes."""

import numpy as np


def scaled(counts: np.ndarray, scale: float) -> np.ndarray:
    """float32 in row order: each number times the scale, rounded once."""
    with np.errstate(over="ignore", invalid="ignore"):
        if scale == 1:
            return np.ascontiguousarray(counts, np.float32)
        # Where both factors are exact in float32, its quicker product is the same.
        is_exact = counts.itemsize <= 2 and float(np.float32(scale)) == scale
        factor = np.float32(scale) if is_exact else scale
        return np.multiply(counts, factor, out=np.empty(counts.shape, np.float32))


def as_counts(samples: np.ndarray, scale: float, dtype: str = "<i2") -> np.ndarray | None:
    """The counts from which `scaled` gives back these float32 samples bit for bit, or None."""
    with np.errstate(all="ignore"):
        steps = samples / np.float32(scale)
        counts = np.rint(steps, out=steps).astype(dtype, order="C")
    return counts if np.array_equal(scaled(counts, scale).view(np.int32), samples.view(np.int32)) else None
