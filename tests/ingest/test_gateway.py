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


@pytest.mark.parametrize("length", [50, 1000])
@pytest.mark.parametrize(
    ("late_us", "gap_us", "waits"), [(0, 0, True), (0, 300, False), (SECOND_US // 5, 0, False)]
)
def test_only_a_live_block_that_continues_the_last_waits_for_others(
    database, monkeypatch, length, late_us, gap_us, waits
):
    monkeypatch.setattr(gateway, "GATHER_S", 3600)
    taken = Collecting()
    first = block(NOW_US - length * 1000, length)

    async def scenario():
        way_in = gateway.Gateway(database, taken)
        await way_in.accept([first])
        second = block(first.end_us + gap_us, length)
        monkeypatch.setattr(gateway, "now_us", lambda: second.end_us + late_us)
        accepting = asyncio.create_task(way_in.accept([second]))
        await asyncio.wait([accepting], timeout=0.05 if waits else 60)
        assert len(taken) == (1 if waits else 2)

    asyncio.run(scenario())


def test_blocks_that_gather_are_all_taken(database):
    taken = Collecting()

    async def scenario():
        way_in = gateway.Gateway(database, taken)
        await way_in.asset("pump")
        for first_us in (NOW_US - 60_000, NOW_US):
            blocks = [block(first_us + number * 20_000, 20) for number in range(3)]
            assert await asyncio.gather(*(way_in.accept([each]) for each in blocks)) == [20] * 3

    asyncio.run(scenario())
    assert len(taken) == 6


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
