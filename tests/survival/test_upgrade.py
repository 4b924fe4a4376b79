"""The first release, taken from git's history, is replaced service by service while samples flow.

It belongs to the long run: set STETHOS_TEST_FAULTS.
"""

import itertools
import os
import subprocess

import pytest

from scripts.first_release import FOLDER, first_release
from scripts.stack import PATIENCE_S, wait_until
from stethos_common.clock import to_iso
from stethos_store.database import Database
from tests import processes
from tests.operations.commands import complaints
from tests.survival import faults, workload
from tests.survival.deliveries import assert_everything_is_delivered

__test__ = bool(os.environ.get("STETHOS_TEST_FAULTS"))

# With each old service at work both beside the new database and beside new neighbours, in two orders.
ORDERS = {"upstream first": processes.SERVICES, "downstream first": processes.SERVICES[::-1]}


@pytest.fixture(scope="module")
def released():
    program = first_release()
    where = [*program.command[:-1], "import stethos_store; print(stethos_store.__file__)"]
    assert subprocess.check_output(where, env=program.env, text=True).startswith(str(FOLDER))
    return program


def flow(sender, windows):
    target = sender.acknowledged + windows
    wait_until(lambda: sender.acknowledged >= target, "samples to flow")


@pytest.mark.needs("kcat")
@pytest.mark.parametrize("order", ORDERS)
def test_an_upgrade_under_load_loses_nothing(order, released, stack_env, tmp_path):
    env = stack_env | {"STETHOS_KAFKA_SESSION_TIMEOUT_S": str(faults.SESSION_TIMEOUT_S)}
    deployment = processes.cluster(tmp_path, env)
    with deployment.of(released):
        sender = workload.Sender(deployment)
        sender.start()
        flow(sender, 600)
        alarms_before = {alarm["id"] for alarm in deployment.wait_for("/v1/alarms")}

        migration = processes.stethos("migrate", **env)
        assert migration.returncode == 0, migration.stderr
        for service in ORDERS[order]:
            flow(sender, 100)
            process = deployment.process(service)
            process.popen.terminate()
            process.popen.wait(PATIENCE_S)
            process.command, process.env = (processes.STETHOS,), env
            process.start().wait_ready()
        flow(sender, 600)
        sender.finish()

        sent = sorted(workload.place(number) for number in range(sender.acknowledged))
        for asset, places in itertools.groupby(sent, key=lambda place: place[0]):
            times = [to_iso(start_us) for _, start_us, _ in places]
            stored = deployment.wait_for(f"/v1/assets/{asset}/assessments", len(times), PATIENCE_S)
            assert sorted(each["time"] for each in stored) == sorted(times), asset
        assert_everything_is_delivered(deployment, Database(env["STETHOS_DATABASE_URL"]))
        alarms = deployment.items("/v1/alarms")
        assert alarms_before <= {alarm["id"] for alarm in alarms}
        faulty = [alarm["asset"] for alarm in alarms if alarm["fault"] == "bearing_outer_race"]
        assert len(faulty) == len(set(faulty))
        assert set(faulty) >= workload.assets_with_a_whole_fault(sender.acknowledged)
        assert complaints(env=env) == {}
        print(f"{len(sent)} windows and {len(faulty)} alarms, {len(alarms_before)} from before the upgrade")
