"""One live source in this process, with a real gateway and a pipeline that only keeps what it gets."""

import asyncio
import contextlib
import threading

import numpy as np

from scripts.stack import wait_until
from stethos_common.assets import AssetSpec
from stethos_common.clock import now_us
from stethos_common.errors import Unavailable
from stethos_common.windows import Telemetry, Window
from stethos_ingest.gateway import Gateway
from stethos_ingest.sources.intake import Intake
from stethos_ingest.sources.operating_points import OperatingPoints
from stethos_ingest.sources.source import SourceRunner
from stethos_runtime.links import Link
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_store import registry
from stethos_store.database import Database


@contextlib.contextmanager
def loop_in_thread():
    """Gives a function that runs a coroutine there, and returns its future. At the end all are cancelled."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def cancel_others():
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    try:
        yield lambda work: asyncio.run_coroutine_threadsafe(work, loop)
    finally:
        asyncio.run_coroutine_threadsafe(cancel_others(), loop).result(30)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Taker(contextlib.ExitStack):
    """The assets `a` and `b` are declared, each with a sensor `de`."""

    def __init__(self, folder):
        super().__init__()
        self.messages, self.dead_letters, self.is_away = [], [], False
        self.database = self.enter_context(contextlib.closing(Database.in_folder(folder, durable=False)))
        self.database.migrate()
        with self.database.write() as connection:
            for asset in "ab":
                registry.put(connection, asset, AssetSpec.parse({"sensors": {"de": {"unit": "g"}}}))

    async def submit(self, blocks, windows):
        if self.is_away:
            raise Unavailable("the pipeline is away")
        self.messages += [*blocks, *windows]

    async def set_aside(self, letter, faults):
        self.dead_letters.append(letter.cause)

    @contextlib.contextmanager
    def running(self, source, state="connected"):
        """Each run starts with nothing but the database, as after a restart."""
        self.link, self.status = Link("source", "one", source.type, source.address), {}
        self.points = OperatingPoints(self.database, ())
        intake = Intake(
            Platform(Settings(), self.database), Gateway(self.database, self), self.points, self.link
        )
        with loop_in_thread() as self._start:
            self._start(SourceRunner(source, intake).job.run())
            self.wait_for("state", state)
            yield

    def wait_for(self, field, text):
        """Until this field of what the API would show holds the text. Returns the field."""

        async def shown():
            self.status |= (self.link.take_report() or (None, {}))[1]
            return self.status.get(field) or ""

        wait_until(lambda: text in self._start(shown()).result(), f"{text!r} in {field} of {self.status}", 30)
        return self.status[field]

    def blocks(self):
        """The first sample of each channel."""
        windows = (each for each in self.messages if isinstance(each, Window))
        return [
            {channel.name: row[0] for channel, row in zip(each.channels, each.samples, strict=True)}
            for each in windows
        ]

    def rows(self, asset="a"):
        return [
            {channel.name: value for channel, value in zip(each.channels, row, strict=True) if value == value}
            | ({"rpm": each.contexts[number].rpm} if each.contexts else {})
            for each in self.messages
            if isinstance(each, Telemetry) and each.asset == asset
            for number, row in enumerate(each.values.T.tolist())
        ]

    def speed_now(self):
        """What samples of `a` that came now, from elsewhere, would be judged with."""
        block = Window(
            asset="a",
            sensor="de",
            start_us=now_us(),
            sample_rate_hz=1000,
            channels=(),
            samples=np.zeros((0, 2)),
        )
        return self.points.added_to(block, is_live=True).context.rpm
