"""How soon the dashboard is usable in Chromium: every page of a large plant, and a year's trend.

    python -m benchmarks.speed.page [--assets 2000] [--runs 3]

The plant is simulated, and is written straight into the database. Each run has a new browser profile.
A page is opened by loading its address, and is open once it is painted with nothing still loading.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, expect

from stethos_alarms.life_cycle import transition
from stethos_alarms.silence import Contact
from stethos_common.assets import AssetSpec
from stethos_common.clock import DAY_US, SECOND_US, now_us
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US, Latest, Rollup
from stethos_common.vocabulary import Severity, State
from stethos_knowledge.records import Record
from stethos_store import alarms, contacts, history, maintenance, registry, rollups
from stethos_store.database import Database
from tests import processes
from tests.browser import Tab, chromium
from tests.builders import assessment, observation

TARGET_S = 1.0
REPORT, REPORT_TARGET_S = "The plant's report", 5.0
SENSORS = ("de", "nde", "gearbox")
ALARMED_EVERY = 10
INDICATORS = ("rms", *(f"indicator_{number}" for number in range(11)))
PEAK = 9.0
# Resolves with the page's own clock, once `count` of `selector` are painted.
PAINTED = """([selector, count]) => new Promise((done) => {
    const look = () => document.querySelectorAll(selector).length >= count
        ? setTimeout(() => done(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
})"""
ROWS, TRENDS = ["tbody tr", 1], [".halves .js-plotly-plot:has(.js-line)", 2]
SETTLED = """() => new Promise((done) => {
    const look = () => document.querySelector("main h1") && !document.querySelector(".loading")
        ? setTimeout(() => done(performance.now()))
        : requestAnimationFrame(look);
    requestAnimationFrame(look);
})"""
PAGES = {
    "Fleet": "/",
    "A machine": "/assets/pump-1",
    "Sister machines": "/assets/pump-1/sisters",
    "Alarms": "/alarms",
    "An alarm": "/alarms/{alarm}",
    "Work": "/work",
    "Diagnose a file": "/diagnose",
    "Knowledge: ask": "/knowledge?q=the+pump+rattles",
    "Knowledge: browse": "/knowledge/graph",
    "Knowledge: maintenance": "/knowledge/maintenance",
    "Set-up: assets": "/setup",
    "Set-up: one asset": "/setup/assets/pump-1",
    "Set-up: sources and outputs": "/setup/connections",
    "Set-up: models": "/setup/models",
    "Set-up: keys": "/setup/keys",
}


def write_plant(folder: Path, assets: int) -> None:
    database, now, rng = Database.in_folder(folder, durable=False), now_us(), np.random.default_rng(0)
    database.migrate()
    with database.write() as connection:
        for number in range(assets):
            asset, is_alarmed = f"pump-{number}", number % ALARMED_EVERY == 1
            place = {"site": f"Site {number % 4}", "line": f"Line {number % 25}"}
            sensors = {name: {"unit": "g", "bearing": "6205"} for name in SENSORS}
            registry.put(connection, asset, AssetSpec.parse({**place, "kind": "pump", "sensors": sensors}))
            standing = {
                "time_us": now,
                "state": State.ASSESSED,
                "severity": Severity.NORMAL,
                "health": 95.0,
                "hours_to_limit": None,
                "recent_health": tuple(rng.uniform(85, 100, 24).round(1).tolist()),
            }
            history.set_latest(connection, [Latest(asset=asset, sensor=name, **standing) for name in SENSORS])
            contacts.save(connection, [Contact(asset, name, now, 1, now + DAY_US) for name in SENSORS])
            if is_alarmed and (raised := transition(None, observation(asset=asset, time_us=now), now)):
                alarms.save(connection, raised, time_us=now, public_url="")
            # One repair of each machine in the last year.
            repaired = dict.fromkeys(("raised_us", "announced_us", "closed_us"), now - number % 365 * DAY_US)
            work = {
                "sensor": "de",
                "kind": "pump",
                "fault": "unbalance",
                "actor": "fitter",
                "action": "Balanced",
            }
            maintenance.save(connection, Record(alarm_id=f"repair-{number}", asset=asset, **repaired, **work))

        names = [f"{channel}/{name}" for channel in "xyz" for name in INDICATORS]
        # The two days whose health the report compares, for every sensor.
        usual = dict.fromkeys(names, (0.8, 1.0)) | {"health": (90.0, 100.0)}
        days = [
            now - back * DAY_US - span_us for back in (0, 7) for span_us in range(0, DAY_US, COARSE_SPAN_US)
        ]
        tracks = [(f"pump-{number}", name) for number in range(1, assets) for name in SENSORS]
        rollups.add(
            connection,
            [
                Rollup(asset=asset, sensor=name, start_us=us, extremes=usual)
                for asset, name in tracks
                for us in days
            ],
        )
        starts = range(now - 364 * DAY_US, now - FINE_SPAN_US, FINE_SPAN_US)
        year = []
        for start_us, levels in zip(starts, rng.uniform(0.9, 1.1, (len(starts), len(names))), strict=True):
            extremes = {name: (0.8, level) for name, level in zip(names, levels.tolist(), strict=True)}
            extremes["health"] = (90.0, 100.0)
            year.append(Rollup(asset="pump-0", sensor="de", start_us=start_us, extremes=extremes))
        year[len(year) // 3].extremes["x/rms"] = (0.8, PEAK)
        rollups.add(connection, year)
        recent = range(now - FINE_SPAN_US, now, SECOND_US)
        history.add(connection, [assessment(time_us, asset="pump-0", health=95.0) for time_us in recent])
    database.close()


def search_ms(page: Page, words: str) -> float:
    """Until the list is painted anew."""
    return page.evaluate(
        """async (words) => {
            const [field, row] = ["[name=search]", "tbody tr"].map((each) => document.querySelector(each));
            const [before, started] = [row.textContent, performance.now()];
            field.value = words;
            field.dispatchEvent(new Event("input"));
            while (document.querySelector("tbody tr")?.textContent === before)
                await new Promise(requestAnimationFrame);
            await new Promise((done) => setTimeout(done));
            return performance.now() - started;
        }""",
        words,
    )


def measure(tab: Tab) -> dict[str, float]:
    page, year = tab.page, "#/assets/pump-0?sensor=de&range=1+year"
    page.goto(f"{tab.url}/#key={tab.deployment.key}", wait_until="commit")
    times_ms = {"Fleet, from opening the link": page.evaluate(PAINTED, ROWS)}
    times_ms["Search"] = search_ms(page, "pump-7")
    # A reader takes a few seconds over the fleet, in which the plotting library loads.
    page.wait_for_timeout(3000)
    clicked_ms = page.evaluate("(hash) => ((location.hash = hash), performance.now())", year)
    times_ms["A year's trend, from the fleet"] = page.evaluate(PAINTED, TRENDS) - clicked_ms
    highest = page.locator(TRENDS[0]).last.evaluate(
        "(plot) => Math.max(...plot.data.flatMap((each) => each.y))"
    )
    if highest != PEAK:
        raise SystemExit(f"the trend lost its peak: it reaches {highest}, not {PEAK}")
    page.reload(wait_until="commit")
    times_ms["A year's trend, from a reload"] = page.evaluate(PAINTED, TRENDS)
    expect(page.locator(".problem")).to_have_count(0)
    alarm = tab.deployment.items("/v1/alarms", limit=1)[0]["id"]
    for name, address in PAGES.items():
        page.goto("about:blank")
        page.goto(f"{tab.url}/#{address.format(alarm=alarm)}", wait_until="commit")
        times_ms[name] = page.evaluate(SETTLED)
        expect(page.locator(".problem")).to_have_count(0)
    page.context.close()
    started = time.perf_counter()
    tab.deployment.api.get("/v1/report").raise_for_status()
    times_ms[REPORT] = 1000 * (time.perf_counter() - started)
    return times_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--assets", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_plant(Path(folder, "data"), options.assets)
        with processes.embedded(Path(folder)) as deployment, chromium() as browser:
            runs = [measure(Tab(browser, deployment)) for _ in range(options.runs)]
    print(
        f"{options.assets} assets with {len(SENSORS)} sensors each. The year's one peak was drawn every time."
    )
    for name in runs[0]:
        times_s = [run[name] / 1000 for run in runs]
        median_s = statistics.median(times_s)
        target_s = REPORT_TARGET_S if name == REPORT else TARGET_S
        verdict = "under" if median_s < target_s else "OVER"
        print(f"{name:32} median {median_s:.2f} s, slowest {max(times_s):.2f} s: {verdict} {target_s:g} s")


if __name__ == "__main__":
    main()
