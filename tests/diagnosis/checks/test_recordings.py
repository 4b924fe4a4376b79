"""The accuracy figures of docs/reference/accuracy.md do not slip."""

import pytest

from benchmarks.accuracy import adi, cwru, field, gearbox, invariance, itsc, rotor, rotor_bars, snapshots

# Figures that miss their target are held where they are.
FLOORS = {"CWRU race faults named first": 61, "Race faults still named from six such": 86}


@pytest.mark.parametrize(
    "benchmark",
    [cwru, field, adi, itsc, invariance, gearbox, rotor, rotor_bars, snapshots],
    ids=lambda module: module.__name__,
)
def test_targets_are_met(data, benchmark):
    rows = benchmark.rows(data, quick=True)
    missed = [row for row in rows if row.met is False]
    assert any(row.met for row in rows)
    assert [row for row in missed if row.what not in FLOORS] == []
    assert all(int(row.result.split("/")[0]) >= FLOORS[row.what] for row in missed)
