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
