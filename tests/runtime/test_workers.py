import pytest

from stethos_common.errors import Unavailable
from stethos_common.stages import Node, Stage
from stethos_runtime import workers
from stethos_runtime.workers import Sink, Worker
from stethos_store import checkpoints, history
from tests.builders import assessment


def counting(message, state):
    state.put("count", (state.get("count", int) or 0) + 1)
    if message.sensor == "poison":
        raise ZeroDivisionError("boom")
    if message.sensor == "outage":
        raise Unavailable("away")
    return [state.get("count", int)]


def worker_for(database, sink=None):
    worker = Worker(Node("test", "test", "", "assessments"), Stage(accepts=object, step=counting), sink)
    with database.read() as connection:
        worker.load(connection, {"pump"})
    return worker


def test_a_bad_message_is_set_aside_with_its_state_changes_undone(database):
    worker = worker_for(database)
    assert worker.run([assessment(1), assessment(2, sensor="poison"), assessment(3)]) == [1, 2]
    [letter] = worker.take_dead_letters()
    assert (letter.cause, letter.topic, letter.key) == ("ZeroDivisionError: boom", "assessments", "pump")
    with database.write() as connection:
        worker.save(connection)
    assert worker_for(database).run([assessment(4)]) == [3]


def test_an_outage_is_never_dead_lettered(database):
    worker = worker_for(database)
    with pytest.raises(Unavailable):
        worker.run([assessment(1, sensor="outage")])
    assert worker.take_dead_letters() == []


def test_a_row_that_the_database_refuses_does_not_stop_the_others(database):
    worker = worker_for(database, Sink(history.add))
    with database.write() as connection:
        worker.write(
            connection, [assessment(time, rms=float("nan") if time == 7 else 1.0) for time in range(40)]
        )
        stored = history.page(connection, "pump", limit=99)
    assert [each.time_us for each in stored] == [time for time in range(40) if time != 7]
    assert len(worker.take_dead_letters()) == 1


def test_claiming_a_partition_fences_its_earlier_owner(database):
    with database.write() as connection:
        first = checkpoints.claim(connection, "test", "topic", 0)
        checkpoints.save_offset(connection, first._replace(next_offset=5))
        assert checkpoints.claim(connection, "test", "topic", 0).next_offset == 5
    with pytest.raises(checkpoints.Fenced), database.write() as connection:
        checkpoints.save_offset(connection, first._replace(next_offset=9))


def test_losing_one_partition_of_several_fences_them_all(database):
    with database.write() as connection:
        held = [checkpoints.claim(connection, "test", "topic", number) for number in range(3)]
        checkpoints.save_offset(connection, *(each._replace(next_offset=5) for each in held))
        checkpoints.claim(connection, "test", "topic", 1)
    with pytest.raises(checkpoints.Fenced), database.write() as connection:
        checkpoints.save_offset(connection, *(each._replace(next_offset=9) for each in held))
    with database.read() as connection:
        assert [each.next_offset for each in checkpoints.offsets(connection)] == [5, 5, 5]


def test_states_past_the_limit_are_let_go_and_read_again(database, monkeypatch):
    monkeypatch.setattr(workers, "HELD_STATE_BYTES", 0)
    worker, fleet = worker_for(database), [assessment(1, asset=f"pump-{n}") for n in range(300)]
    for count in (1, 2):
        assert worker.load_and_run(database, fleet) == [count] * len(fleet)
        assert worker.is_overfull
        with database.write() as connection:
            worker.save(connection)
        assert not worker.is_overfull


def test_only_assets_that_wait_are_ticked_and_they_are_never_let_go(database, monkeypatch):
    def step(message, state):
        state.put("waiting/x" if message.asset == "pump-0" else "done", message.asset)
        return []

    def tick(state, _):
        return [state.keys()]

    monkeypatch.setattr(workers, "HELD_STATE_BYTES", 0)
    stage = Stage(accepts=object, step=step, tick=tick, waits_under="waiting/")
    worker, successor = (Worker(Node("test", "test", "", "assessments"), stage) for _ in range(2))
    for assets in ([0], range(1, 300)):
        worker.load_and_run(database, [assessment(1, asset=f"pump-{n}") for n in assets])
        with database.write() as connection:
            worker.save(connection)
            successor.resume(connection)
    assert worker.tick(0) == successor.tick(0) == [["waiting/x"]]
