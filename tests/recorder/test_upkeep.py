from types import SimpleNamespace

import pytest

from stethos_recorder import upkeep


def test_a_chore_goes_on_where_its_turn_ended_and_starts_anew_when_due(clock, monkeypatch):
    monkeypatch.setattr(upkeep, "TURN_S", 0)
    done = []

    def steps():
        for step in range(2):
            yield done.append(step)
        raise OSError("the database went away")

    chore = upkeep.Chore(steps, every_s=60)
    chore()
    assert done == [0]
    chore()
    with pytest.raises(OSError, match="went away"):
        chore()
    chore()
    assert done == [0, 1]
    clock.advance(seconds=60)
    chore()
    assert done == [0, 1, 0]


def test_a_chore_takes_short_turns_until_it_has_a_backlog(monkeypatch):
    taken_s = []
    monkeypatch.setattr(upkeep, "time", SimpleNamespace(monotonic=lambda: sum(taken_s)))
    chore = upkeep.Chore(lambda: (taken_s.append(0.25) for _ in range(2000)), every_s=60)
    steps_by_turn = []
    while (before := len(taken_s)) < 2000:
        chore()
        steps_by_turn.append(len(taken_s) - before)
    assert steps_by_turn == [1] * 1200 + [8] * 100
