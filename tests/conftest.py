import os
from pathlib import Path

import pytest
from hypothesis import settings

from stethos_store.database import Database
from tests import processes
from tests.clocks import StillClock

pytest_plugins = ["tests.left_out", "tests.schedule", "tests.servers"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings."""
    folder = Path(os.environ.get("STETHOS_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"No recordings in {folder}: set STETHOS_TEST_DATA (see docs/how-to/work-on-stethos.md)")
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `stethos serve` for every test that can share it. Each test declares assets of its own."""
    with processes.embedded(tmp_path_factory.mktemp("server")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, stack):
    """The six services on the real servers, shared likewise."""
    from tests.servers import new_settings  # pytest must be the first to import a plugin

    with new_settings(stack) as env, processes.cluster(tmp_path_factory.mktemp("cluster"), env) as deployment:
        yield deployment


@pytest.fixture(scope="session", params=["server", "cluster"])
def deployment(request):
    """Each of the two runners in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def clock():
    """This process's wall clock, which stands still until `clock.advance(days=2)`."""
    with StillClock() as still:
        yield still


@pytest.fixture
def plant(tmp_path, clock):
    """An empty Stethos inside this process, on `clock`. tests/plant.py explains it."""
    from tests.plant import Plant  # it loads every service, which is slow

    with Plant(tmp_path, clock) as running:
        yield running


@pytest.fixture(scope="module")
def clocked_cluster(tmp_path_factory, stack):
    """The six services, with `.clock` and `.run_jobs()`. A module's tests share them and their time."""
    from tests.plant import ClockedDeployment  # it loads every service, which is slow
    from tests.servers import new_settings  # pytest must be the first to import a plugin

    folder = tmp_path_factory.mktemp("clocked")
    with new_settings(stack) as env, ClockedDeployment(processes.cluster(folder, env), folder) as deployment:
        yield deployment


@pytest.fixture(params=["plant", "clocked_cluster"])
def any_plant(request):
    """Each of the two in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "timescaledb"])
def database(request, tmp_path):
    """An empty, migrated database of each kind."""
    if request.param == "sqlite":
        opened = Database.in_folder(tmp_path, durable=False)
    else:
        opened = Database(request.getfixturevalue("database_url"))
    opened.migrate()
    yield opened
    opened.close()
