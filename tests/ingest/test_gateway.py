import asyncio
import contextlib

import numpy as np
import pytest

from stethos_common import wire
from stethos_common.assets import AssetSpec
from stethos_common.clock import SECOND_US
from stethos_common.errors import BadInput
from stethos_common.profiles import Channel
from stethos_common.windows import Context, Window
from stethos_ingest import gateway
from stethos_ingest.bodies import BinaryHeader
from stethos_ingest.sources.feeds import Feed
from stethos_store import registry
from stethos_store.database import Database
from tests.processes import START

NOW_US = 1_790_000_000 * SECOND_US


class Collecting(list):
    async def submit(self, blocks, windows):
        self.extend([*blocks, *windows])


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setattr(gateway, "now_us", lambda: NOW_US)
    with contextlib.closing(Database.in_folder(tmp_path, durable=False)) as database:
        database.migrate()
        declare(database, "g")
        yield database


def declare(database, unit):
    with database.write() as connection:
        registry.put(connection, "pump", AssetSpec.parse({"sensors": {"de": {"unit": unit}}}))


def block(start_us, length=50):
    samples, channels = np.ones((1, length), np.float32), (Channel("x", "g"),)
    return Window(
        asset="pump", sensor="de", start_us=start_us, sample_rate_hz=1000, channels=channels, samples=samples
    )


def test_only_short_blocks_that_have_just_ended_wait_for_others(database, monkeypatch):
    monkeypatch.setattr(gateway, "GATHER_S", 3600)
    taken = Collecting()

    async def scenario():
        way_in = gateway.Gateway(database, taken)
        await way_in.asset("pump")
        live = asyncio.create_task(way_in.accept([block(NOW_US - 50_000)]))
        await way_in.accept([block(NOW_US - SECOND_US)])
        await way_in.accept([block(NOW_US - SECOND_US, 1000)])
        await asyncio.sleep(0)
        assert not live.done()
        assert [each.length for each in taken] == [50, 1000]

        monkeypatch.setattr(gateway, "GATHER_S", 0.001)
        way_in = gateway.Gateway(database, taken)
        for _ in range(2):
            assert await asyncio.gather(*(way_in.accept([block(NOW_US)]) for _ in range(3))) == [50] * 3

    asyncio.run(scenario())


def test_a_new_declaration_counts_from_the_next_block(database):
    way_in = gateway.Gateway(database, Collecting())
    asyncio.run(way_in.accept([block(0)]))
    declare(database, "mm/s")
    with pytest.raises(BadInput, match="declared in mm/s"):
        asyncio.run(way_in.accept([block(0)]))


def test_counts_travel_as_counts_from_each_way_in():
    counts = np.arange(-300, 300, dtype="<i2")
    header = {"start": START, "sample_rate": 1000, "channels": "x,y", "dtype": "int16", "scale": 0.00049}
    feed = Feed.parse({"channels": ["x"], "sample_rate": 1000, "scale": 0.00049})
    blocks = [
        BinaryHeader.parse(header).message("pump", "de", counts.tobytes()),
        *(
            feed.block("pump", "de", {"x": sent}, 1000, 0, Context())
            for sent in (counts.astype(">i2"), counts.view("<u2"), counts.tolist())
        ),
    ]
    for each in blocks:
        encoded = wire.encode_compact(each)
        assert len(encoded) < counts.nbytes + 200
        assert wire.decode(encoded, Window).samples.tobytes() == each.samples.tobytes()
