"""Features that workers extract are those of one process, whatever happens to the workers."""

import contextlib
import threading
from concurrent.futures import Future

import numpy as np
import psutil
import pytest
from msgspec.structs import replace

from scripts.stack import wait_until
from stethos.pipeline import extraction
from stethos.pipeline.embedded import EmbeddedRunner
from stethos_common import wire
from stethos_common.clock import SECOND_US, to_iso
from stethos_common.profiles import Channel
from stethos_common.stages import no_classifiers
from stethos_common.topics import WINDOWS
from stethos_common.windows import Context, Telemetry
from stethos_features.stage import Placed
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_signals.simulator import Machine, Operation, vibration, vibration_window
from stethos_store import history
from stethos_store.database import Database
from tests import processes

RATE_HZ = 25_600
FIRST_US = 1_790_000_000 * SECOND_US
FAULTY = Operation(faults={"bearing_outer_race": 0.5})


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr("stethos.pipeline.cores.usable_cores", lambda: 2)
    monkeypatch.setattr(extraction, "WORTHWHILE_BYTES", 1)


def windows(asset, count=6):
    like = replace(vibration_window(Machine(), FAULTY), asset=asset, context=Context())
    return [
        replace(like, start_us=FIRST_US + n * SECOND_US, samples=vibration(Machine(), FAULTY, seed=n))
        for n in range(count)
    ]


@contextlib.contextmanager
def running(folder, workers):
    database = Database.in_folder(folder, durable=False)
    database.migrate()
    runner = EmbeddedRunner(Platform(Settings(feature_workers=workers), database), no_classifiers)

    def stored():
        with database.read() as connection:
            found = connection.scalars(
                history.assessments.select().with_only_columns(history.assessments.c.body)
            )
            return sorted(found, key=lambda each: (each.asset, each.sensor, each.time_us))

    with contextlib.closing(database), contextlib.closing(runner):
        yield runner, stored


def test_workers_change_no_result_even_when_begun_early_on_a_wrong_guess(tmp_path):
    speed = Telemetry(
        asset="drive",
        sensor="telemetry",
        times_us=FIRST_US + SECOND_US * np.arange(7),
        channels=(Channel("speed", "rpm"),),
        values=np.full((1, 7), 1500.0),
    )
    damaged = replace(windows("broken", 1)[0], channels=(Channel("x", "no such unit"),) * 3)
    later, results = [speed, *windows("drive"), damaged, *windows("fan")], {}
    for workers in (1, 2):
        with running(tmp_path / str(workers), workers) as (runner, stored):
            runner.process({WINDOWS: windows("pump")})
            early = runner.features.begin_early(later)
            assert all(each.task for each in early) == (workers == 2)
            [letter] = runner.process({WINDOWS: later}, early=early)
            assert (letter.stage, letter.key) == ("features", "broken")
            judged = [each for each in stored() if each.sensor != "telemetry"]
            assert len({each.origin for each in judged} - {None}) == 18
            results[workers] = [wire.encode(replace(each, origin=None)) for each in judged]
            assert all(each.regime.startswith("1500 rpm") for each in judged if each.asset == "drive")
    assert results[1] == results[2]


def test_a_task_that_is_cancelled_while_it_is_awaited_is_done_here():
    task = Future()
    threading.Timer(0.1, task.cancel).start()
    assert extraction.Extraction(Placed(*windows("pump", 1)), task).result(no_classifiers).channels


def test_a_server_outlives_its_workers_and_they_do_not_outlive_it(tmp_path):
    def workers():
        return [each for each in server.children() if "spawn_main" in " ".join(each.cmdline())]

    def post(number):
        samples = vibration(Machine(), FAULTY, sample_rate_hz=RATE_HZ, seconds=30, seed=number)
        start = to_iso(FIRST_US + 30 * number * SECOND_US)
        plant.post("pump", samples, RATE_HZ, channels="x,y,z", start=start).raise_for_status()
        assert len(plant.items("/v1/assets/pump/assessments")) == 30 * (number + 1)

    with processes.embedded(tmp_path) as plant:
        server = psutil.Process(plant.process("serve").popen.pid)
        plant.declare("pump", rpm=Machine().rpm)
        assert not workers()
        post(0)
        workers()[0].kill()
        for number in (1, 2, 3):
            post(number)
        started_again = workers()
        assert len(started_again) > 1
        assert [each["fault"] for each in plant.items("/v1/alarms")] == ["bearing_outer_race"]
    wait_until(
        lambda: (
            not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in started_again)
        ),
        "the workers to end",
    )


def test_replay_says_the_same_on_one_core_as_on_all(tmp_path):
    stages = [Operation(), FAULTY, Operation()]
    samples = np.hstack([vibration(Machine(), each, seconds=40, seed=n) for n, each in enumerate(stages)])
    np.save(tmp_path / "life.npy", samples.T)
    flags = ("--rate", RATE_HZ, "--rpm", Machine().rpm, "--unit", "g", "--bearing", "6205")
    alone, spread = (
        processes.stethos("replay", tmp_path / "life.npy", *flags, **env)
        for env in ({"LOKY_MAX_CPU_COUNT": "1"}, {})
    )
    assert "raised" in alone.stdout
    assert (spread.stdout, spread.stderr, spread.returncode) == (alone.stdout, "", 0)
