"""The whole platform under load, with the load generator and every server on the same cores.

    python -m benchmarks.speed.capacity [embedded] [cluster] [--sensors 334] [--seconds 780]

Each sensor posts a binary second of three axes at 25.6 kHz every second. Latency runs from the end of a
window to its assessment's arrival on the WebSocket stream, which follows the commit.
The sensors come on during half a minute before the clock starts, as a plant's do not all start at once.
A run lasts 13 minutes, so that it takes in the packing of history, which starts in the tenth.
Where Stethos falls behind, the run ends, and another starts with fewer sensors.
"""

import argparse
import asyncio
import contextlib
import itertools
import time
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
import uvloop
from websockets.asyncio.client import connect

from benchmarks.speed.load import MODES, Load, loaded

RAMP_S = 30
REPORT_EVERY_S = 60
LOOK_EVERY_S = 5
# So many seconds of the plant's windows may wait before a run ends.
MOST_LAG_S = 5
# The next run takes this share of the pace that the last one reached.
ROOM = 0.75


class _Stamp(msgspec.Struct):
    end: datetime | None = None


class _News(msgspec.Struct):
    type: str
    data: _Stamp = msgspec.field(default_factory=_Stamp)


async def listen(load: Load, started: float, latencies_s: list[float]) -> None:
    url = f"ws://127.0.0.1:{load.deployment.process('api').port}/v1/stream"
    decoder = msgspec.json.Decoder(_News)
    async with connect(url, additional_headers={"Authorization": f"Bearer {load.deployment.key}"}) as stream:
        async for text in stream:
            if (end := decoder.decode(text).data.end) and end.timestamp() >= started + 1:
                latencies_s.append(time.time() - end.timestamp())


async def watch(load: Load, started: float, latencies_s: list[float], most_mb: dict[str, float]) -> float:
    """Returns only if Stethos falls behind, and then the windows a second that it has managed."""
    reported = 0
    await asyncio.sleep(started + 1 - time.time())
    # What the ramp left waiting is not timed, but is work done.
    earlier = await asyncio.to_thread(load.stored)
    for look in itertools.count(1):
        await asyncio.sleep(LOOK_EVERY_S)
        most_mb |= {name: max(size, most_mb.get(name, 0)) for name, size in load.memory_mb().items()}
        seconds = time.time() - started - 1
        if (lag := round(seconds * load.sensors) - len(latencies_s)) > MOST_LAG_S * load.sensors:
            break
        if look * LOOK_EVERY_S % REPORT_EVERY_S == 0:
            recent, reported = latencies_s[reported:], len(latencies_s)
            disk = " + ".join(f"{_size_gb(folder):.2f}" for folder in load.folders)
            print(
                f"  {seconds:5.0f} s: lag {lag}, p99 {np.percentile(recent, 99):.2f} s, disk {disk} GB",
                flush=True,
            )
    pace = (await asyncio.to_thread(load.stored) - earlier) / (time.time() - started - 1)
    print(f"  fell {lag} windows behind in {seconds:.0f} s, at {pace:.0f} windows/s")
    return min(pace, load.sensors)


async def hold(load: Load, seconds: int) -> int | None:
    """None if it kept up, or else the number of sensors to try next."""
    latencies_s: list[float] = []
    most_mb: dict[str, float] = {}
    started = round(time.time()) + RAMP_S
    listener = asyncio.create_task(listen(load, started, latencies_s))
    watcher = asyncio.create_task(watch(load, started, latencies_s, most_mb))
    sending = asyncio.create_task(
        load.send(started, lambda second: second < seconds and not watcher.done(), RAMP_S)
    )
    await asyncio.sleep(RAMP_S + 1)
    before, earlier = load.cpu_s(), load.answers[202]
    await sending
    fewer = round(ROOM * watcher.result()) if watcher.done() else None
    watcher.cancel()
    stored = await load.all_stored()
    costs = load.costs(before, stored - earlier)
    await asyncio.sleep(1)
    listener.cancel()
    p50, p99, worst = np.percentile(latencies_s, [50, 99, 100])
    alarms = len(load.deployment.items("/v1/alarms"))
    print(f"  answers {dict(load.answers)}, stored {stored}, timed {len(latencies_s)}, alarms {alarms}")
    print(f"  latency: median {p50:.3f} s, p99 {p99:.3f} s (target: under 1), worst {worst:.3f} s")
    print(f"  {costs}")
    print("  most memory, MB (target: under 300):", ", ".join(f"{k} {v:.0f}" for k, v in most_mb.items()))
    return fewer


def _size_gb(folder: Path) -> float:
    size = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            size += path.stat().st_blocks * 512
    return size / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("modes", nargs="*", default=MODES)
    parser.add_argument("--sensors", type=int, default=334)
    parser.add_argument("--seconds", type=int, default=780)
    options = parser.parse_args()
    for mode in options.modes:
        sensors = options.sensors
        while sensors is not None:
            assert sensors, "no window was stored"
            print(f"{mode}: {3 * sensors:,} channels for {options.seconds} s", flush=True)
            with loaded(mode, sensors) as load:
                sensors = uvloop.run(hold(load, options.seconds))


if __name__ == "__main__":
    main()
