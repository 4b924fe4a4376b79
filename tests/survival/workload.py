"""Numbered simulated windows whose faults come and go, and what an undisturbed run makes of them."""

import contextlib
import itertools
import threading
import time

import httpx2
import msgspec
import numpy as np
import sqlalchemy as sa
from msgspec.structs import replace

from stethos.pipeline.embedded import EmbeddedRunner
from stethos_common.assets import AssetSpec
from stethos_common.clock import SECOND_US, to_iso
from stethos_common.stages import no_classifiers
from stethos_common.topics import WINDOWS
from stethos_common.windows import Window
from stethos_runtime.platform import Platform
from stethos_runtime.settings import Settings
from stethos_signals.simulator import Machine, Operation, vibration
from stethos_store import checkpoints, history, outbox, registry
from stethos_store.database import Database
from tests.processes import Calls

RATE_HZ = 12_800
FIRST_US = 1_790_000_000 * SECOND_US
SPEC = {"kind": "motor", "rpm": Machine().rpm, "sensors": {"de": {"unit": "g", "bearing": "6205"}}}
# An alarm that keeps returning is cleared ever more slowly, so assets take turns to give many alarm changes.
LANES, WINDOWS_PER_ASSET = 6, 90
FAULTY_AGES = range(40, 60)
# This lane sends half-second snapshots, which pass through the joiner.
SNAPSHOT_LANE = 0
# These lanes have 16-bit sensors.
COUNTED_LANES, G_PER_COUNT = (0, 1), 2.0**-11


def place(number):
    """The window's asset, its start, and how many windows old the asset is."""
    lane, step = number % LANES, number // LANES
    generation, age = divmod(step + lane * WINDOWS_PER_ASSET // LANES, WINDOWS_PER_ASSET)
    return f"lane{lane}-{generation}", FIRST_US + step * 2 * SECOND_US, age


def assets_with_a_whole_fault(count):
    ages = {(asset, age) for asset, _, age in map(place, range(count))}
    return {asset for asset, _ in ages if all((asset, age) in ages for age in FAULTY_AGES)}


def window(number):
    asset, start_us, age = place(number)
    extent = 0 if age not in FAULTY_AGES else 0.4 if age < 50 else 1.0
    operation = Operation(faults={"bearing_outer_race": extent} if extent else {})
    seconds = 0.5 if number % LANES == SNAPSHOT_LANE else 1
    samples = vibration(Machine(), operation, seconds=seconds, sample_rate_hz=RATE_HZ, seed=number)[:1]
    if number % LANES in COUNTED_LANES:
        samples = np.rint(samples / G_PER_COUNT).astype(np.int16) * np.float32(G_PER_COUNT)
    return asset, start_us, samples


class Sender(threading.Thread):
    """Sends each window again until it is acknowledged, as the docs ask of senders.

    Given several replicas of ingest, it takes them in turn, as a load balancer does.
    """

    def __init__(self, *replicas, per_second=50):
        super().__init__(daemon=True)
        self._replicas, self._pause_s = itertools.cycle(replicas), 1 / per_second
        self._declared, self._finishing = set(), threading.Event()
        self.acknowledged, self.refusals = 0, []

    def run(self):
        while not self._finishing.wait(self._pause_s):
            asset, start_us, samples = window(self.acknowledged)
            if asset not in self._declared:
                self._insist(_declare, asset)
                self._declared.add(asset)
            query = {"start": to_iso(start_us)}
            if self.acknowledged % LANES in COUNTED_LANES:
                samples, query = samples / G_PER_COUNT, query | {"dtype": "int16", "scale": G_PER_COUNT}
            self._insist(Calls.post, asset, samples, RATE_HZ, **query)
            self.acknowledged += 1

    def _insist(self, request, *arguments, **options):
        while True:
            with contextlib.suppress(httpx2.TransportError):
                response = request(next(self._replicas), *arguments, **options)
                if response.is_success:
                    return
                self.refusals.append(response.status_code)
            time.sleep(0.1)

    def finish(self):
        self._finishing.set()
        self.join(120)
        assert not self.is_alive(), f"the last window was never acknowledged: {self.refusals[-3:]}"
        assert set(self.refusals) <= {429, 503}


def _declare(replica, asset):
    return replica.ingest.put(f"/v1/assets/{asset}", json=SPEC)


def outcome(database):
    """Everything that must not depend on faults: assessments, baselines and alarm changes."""
    with database.read() as connection:
        stored = connection.scalars(sa.select(history.assessments.c.body)).all()
        state = checkpoints.stage_state
        baselines = connection.execute(state.select().where(state.c.stage == "inference")).all()
        events = outbox.after(connection, 0, limit=None)
    changes = {}
    for event in events:
        if event.data.fault != "sensor_fault":
            data = event.data
            changes.setdefault(data.asset, []).append((event.time, event.type, data.alarm_id, data.severity))
    return {
        "assessments": {
            each.id: msgspec.json.encode(replace(each, received_us=0, origin=None)) for each in stored
        },
        # Resends are counted, which is how a stuck sender is found, and is nothing learned.
        "baselines": {
            (row.asset, row.key): row.value for row in baselines if not row.key.endswith("/resending")
        },
        "alarm changes": changes,
    }


def undisturbed(count, folder):
    database = Database.in_folder(folder, durable=False)
    database.migrate()
    runner, spec = EmbeddedRunner(Platform(Settings(), database), no_classifiers), AssetSpec.parse(SPEC)
    sensor = spec.sensors["de"]
    for first in range(0, count, 200):
        batch = [
            Window(
                asset=asset,
                sensor="de",
                start_us=start_us,
                sample_rate_hz=float(RATE_HZ),
                channels=(sensor.waveform_channel("x"),),
                samples=samples,
                profile=spec.profile(sensor),
            )
            for asset, start_us, samples in map(window, range(first, min(first + 200, count)))
        ]
        with database.write() as connection:
            for asset in {each.asset for each in batch}:
                registry.put(connection, asset, spec)
        assert runner.process({WINDOWS: batch}) == []
    return outcome(database)
