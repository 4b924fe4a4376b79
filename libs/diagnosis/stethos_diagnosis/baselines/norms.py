"""The usual level of each indicator and of each source of the train, which the fault checks compare with."""

import math
from collections.abc import Sequence

import numpy as np

from stethos_diagnosis.baselines.fingerprints import Fingerprint
from stethos_diagnosis.checks import LEARNED_INDICATORS, Learned, Norm

# The columns of a stored sample that does not name its own.
FIRST_FORMAT_NAMES = (
    *("order_1x_mm_s", "order_1x", "order_2x_mm_s", "order_2x", "harmonics_mm_s", "harmonics"),
    *("half_orders_mm_s", "half_orders", "gear_sidebands_g", "gear_sidebands"),
    *("negative_sequence_pct", "rotation_sideband_pct"),
)
MAD_TO_SIGMA = 1.4826
_UNKNOWN = Norm(math.nan, math.nan)
_TINY = np.float32(1e-20)

LogLevels = tuple[np.ndarray, tuple[str, ...]]
"""Natural logarithms, float32, shape (channels, names), NaN where one was not measured; and the names."""


def log_levels(seen: Fingerprint) -> LogLevels:
    rows = [
        {name: each.indicators[name] for name in LEARNED_INDICATORS if name in each.indicators} | each.levels
        for each in seen.channels
    ]
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    values = np.array([[row.get(name, math.nan) for name in names] for row in rows], np.float32)
    return np.log(np.maximum(values, _TINY)), names


def aligned(samples: Sequence[LogLevels]) -> LogLevels:
    """Shape (samples, channels, names), with every name that any of them has."""
    names = tuple(dict.fromkeys(name for _, own in samples for name in own))
    if all(own == names for _, own in samples):
        return np.array([values for values, _ in samples]), names
    column_of = {name: column for column, name in enumerate(names)}
    logs = np.full((len(samples), len(samples[0][0]), len(names)), np.nan, np.float32)
    for target, (values, own) in zip(logs, samples, strict=True):
        target[:, [column_of[name] for name in own]] = values
    return logs, names


def learn_norms(samples: Sequence[LogLevels], seen: Fingerprint) -> dict[str, dict[str, Norm]]:
    """By channel, for each level that at least half of the samples have."""
    logs, names = aligned(samples)
    return {
        each.channel.name: {
            name: _norm(known)
            for name, values in zip(names, logs[:, row].T, strict=True)
            if 2 * len(known := values[np.isfinite(values)]) >= len(samples)
        }
        for row, each in enumerate(seen.channels)
    }


def norm_table(learned: Learned, seen: Fingerprint) -> tuple[LogLevels, LogLevels]:
    """The levels and the spreads of the window's channels."""
    rows = [learned[each.channel.name] for each in seen.channels]
    names = tuple(dict.fromkeys(name for row in rows for name in row))
    table = np.array([[row.get(name, _UNKNOWN) for name in names] for row in rows], np.float32)
    table = table.reshape(len(rows), len(names), 2)
    return (table[..., 0], names), (table[..., 1], names)


def _norm(logs: np.ndarray) -> Norm:
    level = np.sort(logs)[[(len(logs) - 1) // 2, len(logs) // 2]].mean()
    return Norm(float(level), MAD_TO_SIGMA * float(np.sort(np.abs(logs - level))[len(logs) // 2]))
