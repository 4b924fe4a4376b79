"""With STETHOS_TEST_PAGES=services, every test here runs against the six services, not `stethos serve`."""

import contextlib
import os
import uuid

import pyarrow.parquet as pq
import pytest

from tests import processes
from tests.browser import Tab, chromium
from tests.connections import equipment
from tests.connections.receivers import MailServer
from tests.servers import new_settings


@contextlib.contextmanager
def six_services(tmp_path_factory, stack):
    """The six services, which read `broker` under `topic` and write to `mail`."""
    folder, url = tmp_path_factory.mktemp("services"), stack.env("mosquitto")["STETHOS_TEST_MQTT_URL"]
    with contextlib.ExitStack() as cleanup:
        mail, topic = cleanup.enter_context(MailServer()), uuid.uuid4().hex
        letters = {"from": "stethos@plant.example", "to": ["shift@plant.example"]}
        plant_file = equipment.write_plant(
            folder,
            sources={"broker": {"type": "mqtt", "url": url, "topics": [{"topic": f"{topic}/{{asset}}"}]}},
            outputs={"shift": {"type": "mail", "url": f"smtp+plain://127.0.0.1:{mail.port}", **letters}},
        )
        env = cleanup.enter_context(new_settings(stack)) | {"STETHOS_PLANT_FILE": plant_file}
        deployment = cleanup.enter_context(processes.cluster(folder, env))
        deployment.broker = cleanup.enter_context(equipment.MqttClient(url))
        deployment.mail, deployment.topic = mail, topic
        equipment.wait_state(deployment, "broker", "connected")
        yield deployment


@pytest.fixture(scope="module")
def services(tmp_path_factory, stack):
    with six_services(tmp_path_factory, stack) as deployment:
        yield deployment


if os.environ.get("STETHOS_TEST_PAGES") == "services":

    @pytest.fixture(scope="session")
    def server(tmp_path_factory, stack):
        with six_services(tmp_path_factory, stack) as deployment:
            yield deployment


# Playwright holds this thread's event loop while it runs, so it must not outlive a module.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_tab(browser):
    """Every test also fails on an error that it did not clear, and on a request that leaves the host."""
    tabs = []

    def opened(deployment, **options):
        tabs.append(Tab(browser, deployment, **options))
        return tabs[-1]

    yield opened
    for each in tabs:
        each.page.context.close()
    assert [problem for each in tabs for problem in each.errors + each.strangers] == []


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server)


@pytest.fixture(scope="session")
def outer_race_file(data):
    """A real outer-race defect of a 6205 at 1797 rpm, in the column DE, at 12 kHz."""
    return data / "cwru" / "156.parquet"


@pytest.fixture(scope="session")
def outer_race(outer_race_file):
    return pq.read_table(outer_race_file)["DE"].to_numpy()
