"""`diagnose` of a manifest on several cores."""

import gc
import os
import pickle
import signal
import subprocess
import threading
from zipfile import ZipFile

import numpy as np
import psutil
import pytest

from scripts.stack import wait_until
from stethos.pipeline.cores import usable_cores
from stethos.pipeline.many_recordings import DiagnosisJob, outcomes
from stethos_files.flags import Flags
from stethos_files.manifests import read_manifest
from stethos_knowledge.advisor import starter_advisor
from stethos_signals.simulator import Machine, Operation, vibration
from tests import processes

pytestmark = pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")


def manifest(path, files):
    rows = (f"{file},25600,g,{Machine().rpm},6205" for file in files)
    path.write_text("\n".join(["file,sample_rate,unit,rpm,bearing", *rows]))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    np.save(folder / "healthy.npy", healthy := vibration(Machine(), Operation(), seconds=4).T)
    np.save(folder / "worn.npy", vibration(Machine(), Operation(faults={"bearing_outer_race": 0.5})).T)
    with ZipFile(folder / "long.zip", "w") as archive, archive.open("long.npy", "w") as packed:
        np.save(packed, np.tile(healthy, (40, 1)))
    return folder


@pytest.mark.parametrize("form", ["--json", "--explain"])
def test_two_cores_give_what_one_does(folder, form):
    listed = manifest(folder / "mixed.csv", ["long.zip", "worn.npy", "lost.npy", "healthy.npy", "worn.npy"])
    arguments = ("diagnose", "--manifest", listed, "--baseline", folder / "healthy.npy", "--rate", 25600)
    one, two = (processes.stethos(*arguments, form, LOKY_MAX_CPU_COUNT=cores) for cores in "12")
    assert (two.returncode, two.stdout, two.stderr) == (2, one.stdout, one.stderr)
    places = [two.stdout.find(name) for name in ("long.zip", "worn.npy", "lost.npy", "healthy.npy")]
    assert -1 < places[0] < places[1] < places[2] < places[3]
    assert "outer" in two.stdout


def test_a_few_small_recordings_start_no_worker(folder):
    job = DiagnosisJob(Flags(), [], None, starter_advisor)
    before = psutil.Process().children()
    with outcomes(job, read_manifest(manifest(folder / "few.csv", ["worn.npy"] * 3))) as each:
        assert [diagnosis.fault for diagnosis in each] == ["bearing_outer_race"] * 3
        assert psutil.Process().children() == before
    # Where workers are not forked, they are sent the job.
    assert pickle.loads(pickle.dumps(job)) == job


def test_a_refusal_keeps_nothing_of_its_reader(tmp_path):
    (path := tmp_path / "no_rate.csv").write_text("x,y\n" + "0.125,0.25\n0.5,0.75\n" * 400_000)
    job, before = DiagnosisJob(Flags(), [], None, starter_advisor), set(threading.enumerate())
    gc.disable()
    try:
        refusal = job.outcome(path)
        assert set(threading.enumerate()) <= before
    finally:
        gc.enable()
    assert "pass --rate" in str(refusal)


ENDINGS = {
    "Ctrl-C": lambda command, _: os.killpg(command.pid, signal.SIGINT),
    "a closed pipe": lambda command, _: command.stdout.close(),
    "a killed parent": lambda command, _: command.kill(),
    "a killed worker": lambda _, workers: workers[0].kill(),
}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_worker_is_left_behind(folder, tmp_path, ending):
    listed = manifest(folder / "endless.csv", ["worn.npy", *["long.zip"] * 2000])
    with subprocess.Popen(
        [processes.STETHOS, "diagnose", "--manifest", listed],
        env=os.environ | {"TMPDIR": str(tmp_path), "LOKY_MAX_CPU_COUNT": "2"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as command:
        try:
            assert "worn.npy" in command.stdout.readline()
            workers = psutil.Process(command.pid).children(recursive=True)
            assert len(workers) >= 2
            wait_until(lambda: any(files for _, _, files in os.walk(tmp_path)), "a file to be unpacked", 60)
            ENDINGS[ending](command, workers[::-1])
            assert command.wait(60)
        finally:
            command.kill()
        wait_until(lambda: all(map(has_ended, workers)), "the workers to end", 60)
        errors = command.stderr.read()
    assert "Traceback" not in errors
    assert ("worker process was killed" in errors) == (ending == "a killed worker")
    assert ending == "a killed parent" or not list(tmp_path.iterdir())
