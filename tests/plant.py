"""Stethos with a clock that the test moves, so that days pass in milliseconds.

    def test_silence(plant, clock):
        plant.declare("pump", sensors={"de": {"unit": "g", "silent_after_s": 3600}})
        plant.post("pump", samples, 12_000, start=clock.now())
        clock.advance(days=2)
        plant.run_jobs()
        assert plant.items("/v1/alarms")

`Plant` (the fixture `plant`) is `stethos serve` inside the test's process: the real routes, gateway,
embedded runner, periodic jobs and SQLite. Nothing runs in the background, so a request has had its whole
effect when it returns, and the same steps give the same result. It has no live sources or stream,
and its outputs hear of events at `deliver_events()`.
Where a fixture will not do, as in each example of a property test, write

    with StillClock() as clock, Plant(folder, clock, STETHOS_HISTORY_DAYS="7") as plant: ...

`ClockedDeployment` has the same calls, on real processes. The fixture `any_plant` is each in turn, the
second on Kafka. A test that uses it takes the clock from `any_plant.clock`, declares assets of its own,
and reads what a stage writes through `wait_for`.
"""

import asyncio
import contextlib
import functools
import gc
import os
import shutil
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from unittest import mock

from starlette.testclient import TestClient

from stethos.pipeline import standalone
from stethos.pipeline.embedded import EmbeddedPipeline
from stethos_common.clock import now_us
from stethos_common.topics import BLOCKS, WINDOWS
from stethos_runtime.settings import Settings
from stethos_runtime.web.server import create_app
from stethos_store import knowledge
from stethos_store.database import Database
from tests.clocks import SharedClock
from tests.periodic import SETTLING_S, periodic, run_in_turn
from tests.processes import KEY, Calls, Deployment

# What happens in a later request happens later, as it would under a real clock.
REQUEST_TAKES = timedelta(milliseconds=1)


class _OnAClock:
    """What both kinds of plant do alike, given their `start`, `stop` and `run_jobs`."""

    @contextlib.contextmanager
    def down(self):
        """Stethos is away within the block, and starts anew on the same data after it."""
        self.stop()
        try:
            yield
        finally:
            self.start()

    def restart(self):
        self.stop()
        self.start()

    def _follow_the_clock(self):
        self._run_jobs_once()
        self.clock.before_advance.append(self._run_jobs_once)

    def _leave_the_clock(self):
        with contextlib.suppress(ValueError):
            self.clock.before_advance.remove(self._run_jobs_once)

    def _run_jobs_once(self):
        self.run_jobs(span_s=0)


class _InlinePipeline(EmbeddedPipeline):
    """Commits within the request, so it needs no job."""

    def __init__(self, platform, runner):
        super().__init__(platform, runner)
        self.runner = runner

    async def submit(self, blocks, windows):
        await asyncio.to_thread(self.runner.process, {BLOCKS: blocks, WINDOWS: windows})


class Plant(_OnAClock, Calls):
    """`env` holds STETHOS_* variables. `database` is the store, for what no route shows."""

    def __init__(self, folder, clock, **env):
        self.folder, self.clock, self.env, self.key = folder / "data", clock, env, KEY
        if not self.folder.exists():
            shutil.copytree(_new_data_folder().name, self.folder)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        platform, parts = self._build()
        self.database = platform.database
        self._jobs = [found for job in parts.jobs if (found := periodic(job))]
        self._relays = [job.run.__self__ for job in parts.jobs if job.name.startswith("output/")]
        parts.jobs.clear()
        client = TestClient(create_app(platform, parts), headers={"Authorization": f"Bearer {KEY}"})
        client.event_hooks["request"].append(lambda _: self.clock.shift(REQUEST_TAKES))
        self.api = self.ingest = client.__enter__()
        # A server keeps what its start-up built for good, but a test run starts thousands.
        gc.unfreeze()
        if client.app.state.refusal:
            self.stop()
            raise client.app.state.refusal
        self._follow_the_clock()

    def stop(self):
        """As on SIGTERM."""
        self._leave_the_clock()
        self.api.__exit__(None, None, None)

    def other_ingest(self):
        """One process has no second replica."""
        return self

    def run_jobs(self, span_s=SETTLING_S):
        """Does all that the stages' ticks and the periodic jobs would do at the clock's present time."""
        self._runner.process({}, now_us())
        run_in_turn(self._jobs, span_s)

    def deliver_events(self):
        """Sends the plant file's outputs all that is waiting for them."""
        for relay in self._relays:
            while self.api.portal.call(relay._deliver_batch):
                pass

    def wait_for(self, path, count=1, timeout_s=0, **query):
        """There is nothing to wait for, so it fails at once."""
        return super().wait_for(path, count, 0, **query)

    def _build(self):
        def pipeline(platform, runner):
            self._runner = runner
            return _InlinePipeline(platform, runner)

        others = {name: value for name, value in os.environ.items() if not name.startswith("STETHOS_")}
        # Worker processes would see neither the clock nor what a test patches.
        own = {"STETHOS_ADMIN_KEY": KEY, "STETHOS_FEATURE_WORKERS": "1"}
        with (
            mock.patch.dict(os.environ, others | own | self.env, clear=True),
            mock.patch.object(standalone, "EmbeddedPipeline", pipeline),
            mock.patch.object(Database, "in_folder", functools.partial(Database.in_folder, durable=False)),
        ):
            return standalone.standalone(Settings.load(), self.folder)


@functools.cache
def _new_data_folder():
    """Made once and copied, since the schema and the starter graph are most of a first start."""
    folder = tempfile.TemporaryDirectory(prefix="stethos-plant-")
    with contextlib.closing(Database.in_folder(Path(folder.name), durable=False)) as database:
        database.migrate()
        with database.write() as connection:
            knowledge.install_starter(connection)
    return folder


class ClockedDeployment(_OnAClock, Deployment):
    """The processes of `deployment`, which has not started. Kafka and PostgreSQL keep the real time."""

    def __init__(self, deployment, folder):
        super().__init__(deployment.processes, deployment.env)
        self.clock = SharedClock(folder / "clock")
        for process in self.processes.values():
            process.command = (sys.executable, "-m", "tests.clocked")
            process.env = process.env | {"CLOCK_FILE": str(folder / "clock")}

    def start(self):
        super().start()
        self._follow_the_clock()

    def stop(self):
        self._leave_the_clock()
        super().stop()

    def run_jobs(self, span_s=SETTLING_S):
        """Returns when every process has run its periodic jobs, which also go on running by themselves."""
        for process in self.processes.values():
            self.api.post(f"{process.url}/run-jobs", params={"span_s": span_s}).raise_for_status()
