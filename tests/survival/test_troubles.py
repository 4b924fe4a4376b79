"""A disk that is really full, and a release that can handle nothing. tests/runtime has that on Kafka."""

import contextlib
import http.server
import json
import os
import shutil
import threading
from unittest import mock

import httpx2
import numpy as np
import psycopg
import pytest
import sqlalchemy as sa

from scripts.installation import run
from scripts.stack import wait_until
from stethos_common.clock import SECOND_US, to_iso
from stethos_common.errors import StageStopped, Unavailable
from stethos_ingest.sources.intake import Received
from stethos_reasoning.outputs.troubles import trouble_jobs
from stethos_reasoning.outputs.webhook import WebhookReceiver
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import dead_letters
from stethos_store.database import Database
from tests import processes
from tests.builders import ramp
from tests.connections.equipment import write_plant
from tests.operations.commands import complaints
from tests.plant import Plant

NOISE = np.random.default_rng(0).normal(size=12_000)


def post(deployment, second, asset="pump"):
    return deployment.post(asset, NOISE, 12_000, start=to_iso((10**9 + second) * SECOND_US))


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=48m,mode=700", "tmpfs", folder)
    try:
        yield folder
    finally:
        run("umount", "--lazy", folder)


def fill(folder):
    with contextlib.suppress(OSError), (folder / "filler").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**16))


@pytest.fixture
def webhook():
    events = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", events
        server.shutdown()


@pytest.mark.needs("root", "mounts")
def test_a_full_disk_is_told_leaves_reads_working_after_a_restart_and_ends_by_itself(tmp_path, webhook):
    url, events = webhook
    plant = write_plant(tmp_path, outputs={"hook": {"type": "webhook", "url": url, "secret": ["s" * 44]}})

    def heard():
        return [(each["type"], each["data"]["fault"]) for each in events if "trouble" in each["type"]]

    with (
        small_disk(tmp_path / "data") as disk,
        processes.embedded(tmp_path, STETHOS_PLANT_FILE=plant) as server,
    ):
        process = server.process("serve")
        server.declare("pump")
        assert post(server, 0).status_code == 202
        fill(disk)
        accepted = next(second for second in range(1, 2000) if post(server, second).status_code != 202)
        refusal = server.api.get("/readyz")
        assert (refusal.status_code, "disk is full" in refusal.json()["detail"]) == (503, True)
        assert 'stethos_trouble{cause="disk_full"} 1.0' in process.metrics()
        wait_until(heard, "the webhook to hear of it", 30)
        assert heard() == [("stethos.trouble.began", "disk_full")]

        process.popen.terminate()
        process.popen.wait(30)
        fill(disk)
        process.start()

        def answers():
            with contextlib.suppress(httpx2.TransportError):
                return server.api.get("/healthz").is_success

        wait_until(answers, "the restart", 60)
        assert len(server.items("/v1/assets/pump/assessments")) == accepted
        fill(disk)
        accepted = next(second for second in range(accepted, 2000) if post(server, second).status_code != 202)
        assert post(server, accepted).status_code == server.api.get("/readyz").status_code == 503
        assert "the disk is full" in complaints("--data", disk)["disk"]
        wait_until(lambda: len(heard()) == 2, "the webhook to hear of it again", 30)

        (disk / "filler").unlink()
        process.wait_ready()
        assert post(server, accepted).status_code == 202
        assert len(server.items("/v1/assets/pump/assessments")) == accepted + 1
        wait_until(lambda: heard()[-1] == ("stethos.trouble.ended", "disk_full"), "the end to be told", 30)


@pytest.mark.needs("mounts")
def test_a_full_disk_under_timescaledb_is_noticed_until_it_has_room(own_stack):
    stack = own_stack("timescaledb")
    url, data = stack.env("timescaledb")["STETHOS_DATABASE_URL"], stack.server("timescaledb").data
    with small_disk(data / "small") as disk:
        os.chown(disk, data.stat().st_uid, data.stat().st_gid)
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '/srv/{data.name}/small'")
            connection.execute("ALTER DATABASE postgres SET default_tablespace = small")
        with contextlib.closing(Database(url)) as database:
            platform = Platform(Settings(), database)
            fill(disk)
            assert shutil.disk_usage(disk).free == 0
            with pytest.raises(Unavailable), database.write() as connection:
                connection.execute(sa.text("CREATE TABLE anything AS SELECT 1"))
            platform.disk.probe()
            with pytest.raises(Unavailable, match=r"disk is full.*No space left"):
                platform.troubles.check()
            (disk / "filler").unlink()
            platform.disk.probe()
            platform.troubles.check()


def test_a_program_that_lists_its_events_is_told_of_no_trouble():
    hook = {"type": "webhook", "url": "https://mes.example", "secret": "s" * 44}
    receivers = {"all": WebhookReceiver(**hook), "listed": WebhookReceiver(**hook, events=["raised"])}
    assert [job.name for job in trouble_jobs(receivers, mock.Mock())] == ["troubles/all"]


def test_a_flood_is_refused_in_the_embedded_mode_until_any_message_succeeds(tmp_path, clock):
    def letters():
        with plant.database.read() as connection:
            return len(dead_letters.numbers(connection))

    with Plant(tmp_path, clock, STETHOS_DEAD_LETTER_LIMIT="5") as plant:
        plant.declare("pump")
        plant.declare("fan")
        bug = mock.patch("stethos_features.stage.extract", side_effect=ZeroDivisionError("a bug"))
        with bug:
            answers = [post(plant, second) for second in range(8)]
        assert [answer.status_code for answer in answers] == [202] * 4 + [503] * 4
        assert "ZeroDivisionError: a bug" in answers[-1].json()["detail"]
        assert "features stage has stopped" in plant.api.get("/readyz").json()["detail"]
        plant.run_jobs(span_s=0)
        assert "a bug" in complaints("--data", plant.folder)["pipeline"]
        assert letters() == 4

        with bug:
            intake, window = (
                plant.api.app.state.senders,
                ramp(12_000, start_us=10**15, sample_rate_hz=12_000.0),
            )
            [entry] = plant.api.portal.call(intake.take, [Received("topic", b"", lambda: [window])])
        assert isinstance(entry.error, StageStopped)
        assert letters() == 5

        assert post(plant, 0, "fan").status_code == 202
        with bug:
            assert {post(plant, second).status_code for second in range(4, 12)} == {202}
        assert plant.api.get("/readyz").is_success
        assert letters() == 13
