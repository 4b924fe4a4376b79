"""Nothing acknowledged is lost or doubled, and no verdict changes, whatever is killed and whenever.

By default one fault of each kind is done. STETHOS_TEST_FAULTS=100 does at least that many, of every sort.
"""

import os
import random
import resource
import time
from concurrent import futures

import pytest
import sqlalchemy as sa

from scripts.servers import SERVERS, THREE_BROKERS
from scripts.stack import PATIENCE_S, temporary_stack, wait_until
from stethos_runtime.kafka.topics import topic_configs
from stethos_store import history
from stethos_store.database import Database
from tests import processes
from tests.operations.commands import stethos
from tests.survival import faults, workload
from tests.survival.boundaries import BOUNDARIES
from tests.survival.deliveries import assert_every_alarm_has_its_waveform, assert_everything_is_delivered

FAULTS = int(os.environ.get("STETHOS_TEST_FAULTS", 0))
SEED = int(os.environ.get("STETHOS_TEST_SEED", 1))
ENOUGH_WINDOWS = 750
AT_ONCE = 3


def plan(kinds):
    chance = random.Random(SEED)
    every_fault = [fault for kind in kinds.values() for fault in kind]
    chosen = [] if FAULTS else [chance.choice(kind) for kind in kinds.values()]
    while len(chosen) < FAULTS:
        chosen += chance.sample(every_fault, len(every_fault))
    return chosen[: FAULTS or None]


def suffer(planned, *replicas, per_second=50):
    """Up to three faults are under way at once, each with its own target."""
    sender, waiting, busy = workload.Sender(*replicas, per_second=per_second), list(planned), {}

    def do(description, deed):
        target = sender.acknowledged + 20
        wait_until(lambda: sender.acknowledged >= target, f"samples to flow before {description}")
        print(f"{time.strftime('%X')} after {sender.acknowledged} windows: {description}")
        deed()

    sender.start()
    with futures.ThreadPoolExecutor(AT_ONCE) as pool:
        while waiting or busy:
            ready = next((each for each in waiting if each.target not in busy.values()), None)
            if ready and len(busy) < AT_ONCE:
                waiting.remove(ready)
                busy[pool.submit(do, ready.description, ready.deed)] = ready.target
                continue
            for done in futures.wait(busy, return_when=futures.FIRST_COMPLETED).done:
                del busy[done]
                done.result()
    wait_until(lambda: sender.acknowledged >= ENOUGH_WINDOWS, "enough windows", 120)
    sender.finish()
    print(f"{len(planned)} faults")
    return sender


def assert_as_if_undisturbed(database, count, folder):
    expected = workload.undisturbed(count, folder / "undisturbed")
    deadline = time.monotonic() + PATIENCE_S
    while (found := workload.outcome(database)) != expected and time.monotonic() < deadline:
        time.sleep(0.5)
    for name, values in expected.items():
        differing = [
            key for key in values.keys() | found[name].keys() if values.get(key) != found[name].get(key)
        ]
        assert not differing, (name, len(differing), values.get(differing[0]), found[name].get(differing[0]))
    changes = sum(map(len, expected["alarm changes"].values()))
    with database.read() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(history.assessments)) == count
    assert changes >= 20
    print(f"{count} windows, {changes} alarm changes, {len(expected['baselines'])} state entries: all equal")


def assert_every_topic_has_three_copies(stack):
    topics = {name: each for name, each in faults.partitions(stack).items() if name.startswith("stethos.")}
    assert {len(partition["replicas"]) for each in topics.values() for partition in each} == {3}
    configs = faults.with_admin(stack, lambda admin: topic_configs(admin, topics))
    assert [config["min.insync.replicas"] for config in configs.values()] == ["2"] * 7


@pytest.mark.needs("kcat")
def test_the_six_services_survive_on_three_brokers(tmp_path):
    kinds = THREE_BROKERS | {name: SERVERS[name] for name in ("timescaledb", "redis")}
    with temporary_stack(kinds=kinds) as stack:
        env = stack.env() | {
            "STETHOS_KAFKA_SESSION_TIMEOUT_S": str(faults.SESSION_TIMEOUT_S),
            "STETHOS_PARTITIONS": "3",
        }
        database = Database(env["STETHOS_DATABASE_URL"])
        # The very first start finds a broker down.
        stack.stop("kafka-3")
        script = stethos("topics", "--script", env=env).stdout
        assert script.count("--replication-factor 3 ") == script.count("min.insync.replicas=2 ") == 7
        with faults.make_crashable(processes.cluster(tmp_path, env), tmp_path) as deployment:
            assert_every_topic_has_three_copies(stack)
            planned = plan(faults.cluster_faults(deployment, stack, is_long_run=bool(FAULTS)))
            sender = suffer(planned, deployment, deployment.other_ingest())
            assert_as_if_undisturbed(database, sender.acknowledged, tmp_path)
            assert_everything_is_delivered(deployment, database)
            for process in deployment.processes.values():
                process.wait_ready()


def test_the_embedded_mode_survives_kills_and_a_full_disk(tmp_path):
    with faults.make_crashable(processes.embedded(tmp_path), tmp_path) as deployment:

        def fill_disk():
            """With a file size limit of nothing, the kernel refuses every write, as on a full disk."""
            pid = deployment.process("serve").popen.pid
            before = resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            wait_until(lambda: deployment.api.get("/readyz").status_code == 503, "the disk to be missed", 60)
            time.sleep(0.3)
            assert deployment.api.get("/v1/alarms").is_success
            resource.prlimit(pid, resource.RLIMIT_FSIZE, before)

        kinds = {
            "disk": [faults.Fault("serve", "full disk", fill_disk)],
            "kill": [faults.fault("serve", faults.kill, deployment, "serve")],
        }
        for boundary in BOUNDARIES["serve"]:
            kinds[boundary] = [faults.fault("serve", faults.kill_at, deployment, "serve", boundary)]
        sender = suffer(plan(kinds), deployment, per_second=500)
        assert 503 in sender.refusals
        assert_as_if_undisturbed(Database.in_folder(tmp_path / "data"), sender.acknowledged, tmp_path)
        assert_every_alarm_has_its_waveform(deployment)
