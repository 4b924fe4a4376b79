"""Packed history reads as it did before, takes little room, and is thinned in the right order."""

import functools
import itertools
import logging
import random

import numpy as np
import pytest
import sqlalchemy as sa
from msgspec.structs import replace

from benchmarks.speed.assessments import analysed, recorded
from stethos.operations.doctor import check_deployment
from stethos_common.assessments import Finding
from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US, SECOND_US, now_us
from stethos_common.summaries import COARSE_SPAN_US, FINE_SPAN_US
from stethos_common.vocabulary import Severity
from stethos_runtime import metrics
from stethos_runtime.settings import Settings
from stethos_store import disk_space, history, packing, packs, retention, rollups, trends
from stethos_store.outlook import outlook
from tests.builders import assessment
from tests.plant import Plant
from tests.recorder.test_recording import store

NOW = now_us()
FAULT = {
    "severity": Severity.CRITICAL,
    "findings": (
        Finding(fault="unbalance", severity=Severity.CRITICAL, confidence=1, channel="x", evidence="1x"),
    ),
}


def pack(database, **options):
    return list(packing.pack(database, **options))


def add(database, batch):
    with database.write() as connection:
        history.add(connection, batch)


def page(database, asset="pump", **query):
    with database.read() as connection:
        return history.page(connection, asset, **{"limit": 10**6, **query})


def unpacked_count(database):
    with database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(history.unpacked))


def noisy(times_us, **fields):
    chance = random.Random(0)
    return [assessment(time_us, rms=round(chance.uniform(1, 2), 5), **fields) for time_us in times_us]


@pytest.fixture
def small_packs(monkeypatch):
    """So that a few rows meet every edge of a pack."""
    for module in (packs, packing):
        monkeypatch.setattr(module, "PACK_ROWS", 8)
        monkeypatch.setattr(module, "SMALL_PACK_ROWS", 4)


@pytest.mark.usefixtures("small_packs")
def test_pages_are_the_same_whatever_part_is_packed_and_in_whatever_order_rows_came(database):
    chance = random.Random(1)
    rows = [
        assessment(NOW - DAY_US + step, sensor=name, rms=step + 0.5) for step in range(40) for name in "B_a"
    ]
    arrivals = chance.sample(rows, len(rows))
    for first in range(0, len(rows), 30):
        pack(database)
        add(database, arrivals[first : first + 30] + chance.sample(arrivals[: first + 1], first // 10))
    assert unpacked_count(database) == 30
    for newest_first, sensor in itertools.product((False, True), (None, "_")):
        span = {"start_us": rows[9].time_us, "end_us": rows[-9].time_us}
        wanted = [each for each in rows[9:-9] if sensor in (None, each.sensor)][:: -1 if newest_first else 1]
        read = functools.partial(page, database, limit=7, sensor=sensor, newest_first=newest_first, **span)
        found = read()
        while more := read(after=(found[-1].time_us, found[-1].sensor)):
            found += more
        assert found == wanted


def test_a_pass_packs_full_packs_and_rows_that_have_waited_half_a_day(database):
    streaming = noisy(range(NOW - 700 * SECOND_US, NOW, SECOND_US))
    slow = [noisy(range(NOW - hours * HOUR_US, NOW, HOUR_US), sensor=f"h{hours}") for hours in (11, 13)]
    add(database, [*streaming, *slow[0], *slow[1]])
    assert pack(database)[-1].done > 512
    assert unpacked_count(database) == 700 - 512 + 11
    assert pack(database) == []


def test_a_resend_another_channel_and_other_values_meet_a_packed_row_as_they_would_any(database):
    first = [assessment(NOW - DAY_US + step * SECOND_US) for step in range(20)]
    add(database, first)
    pack(database)
    add(database, [replace(each, late=True) for each in first])
    assert (page(database), unpacked_count(database)) == (first, 0)

    other_channel = replace(first[3], indicators={"y": {"rms": 2.0}}, **FAULT)
    other_values = replace(first[5], indicators={"x": {"rms": 3.0}})
    for _ in range(2):
        add(database, [other_channel, other_values, first[3]])
        found = page(database)
        assert [each.time_us for each in found] == sorted([a.time_us for a in first] + [first[5].time_us + 1])
        assert (sorted(found[3].indicators), found[3].severity) == (["x", "y"], Severity.CRITICAL)
        assert (found[5], found[6].indicators) == (first[5], other_values.indicators)
        with database.read() as connection:
            assert connection.execute(history.assessments.select().order_by("time")).all() == [
                (a.asset, a.time_us, a.sensor, a.received_us, a.state, a.severity, a.health, a) for a in found
            ]
        pack(database)


def test_resends_in_two_batches_of_one_transaction_leave_packed_rows_as_they_were(database):
    first = [assessment(NOW - DAY_US + step * SECOND_US) for step in range(40)]
    add(database, first[:38])
    pack(database)
    add(database, first[38:])
    # A worker splits a batch like this when the database refuses one of its rows.
    with database.write() as connection:
        for half in (first[::2], first[1::2]):
            history.add(connection, [replace(each, late=True) for each in half])
    assert page(database) == first


def test_trends_and_rollups_are_the_same_once_packed(database, monkeypatch):
    # So that each range is read from another tier.
    monkeypatch.setattr(trends, "MAX_TREND_ROWS", 350)
    chance = random.Random(2)
    store(
        database,
        [
            assessment(
                time_us,
                indicators={chance.choice(["x", "a/b", *"cdefgh"]): {"rms": chance.random()}},
                health=chance.choice([None, 0.0, 99.5]),
                **(FAULT if chance.random() < 0.1 else {}),
            )
            for time_us in range(NOW - 3 * DAY_US, NOW, 7 * MINUTE_US)
        ],
    )

    def read():
        with database.read() as connection:
            return [
                *(
                    trends.trend(connection, "pump", "de", NOW - span_us, NOW - HOUR_US, points=500)._asdict()
                    for span_us in (5 * HOUR_US, 2 * DAY_US, 9 * DAY_US)
                ),
                *(
                    rollups.read(connection, span, "pump", "de", None, NOW)
                    for span in (FINE_SPAN_US, COARSE_SPAN_US)
                ),
            ]

    before = read()
    health = [
        replace(each, extremes={"health": each.extremes["health"]})
        for each in before[3][5:-5]
        if "health" in each.extremes
    ]
    assert all(before)
    pack(database)
    np.testing.assert_equal(read(), before)
    with database.read() as connection:
        span = before[3][5].start_us, before[3][-5].start_us
        assert rollups.of_plant(connection, FINE_SPAN_US, "health", *span) == health
        assert rollups.of_plant(connection, FINE_SPAN_US, "health", *span, only=["fan"]) == []

    store(database, [assessment(NOW - DAY_US + 1, rms=7.0), assessment(NOW)])
    late = read()
    assert [np.nanmax(each["extremes"]["x/rms"][1]) for each in late[1:3]] == [7.0, 7.0]
    assert late[2]["times_us"] == before[2]["times_us"]
    pack(database, everything=True)
    np.testing.assert_equal(read(), late)


def database_bytes(database):
    if database.is_sqlite:
        disk_space.rewrite_file(database)
    list(disk_space.give_back(database, patience_ms=5000))
    query = (
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        if database.is_sqlite
        else "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        " WHERE schemaname IN ('public', '_timescaledb_internal')"
    )
    with database.read() as connection:
        return connection.exec_driver_sql(query).scalar()


@pytest.mark.parametrize(("every_s", "count"), [(1, 512), (3600, 720)])
def test_real_assessments_come_back_whole_from_under_200_bytes_each(database, every_s, count):
    empty_bytes = database_bytes(database)
    first_us = NOW - DAY_US - count * every_s * SECOND_US
    sensors = [
        [recorded(pool, sensor, step, first_us + step * every_s * SECOND_US) for step in range(count)]
        for sensor, pool in enumerate([analysed(is_faulty, 50) for is_faulty in (False, True)] * 2)
    ]
    add(database, list(itertools.chain(*sensors)))
    pack(database)
    assert [page(database, rows[0].asset) for rows in sensors] == sensors
    assert (database_bytes(database) - empty_bytes) / (4 * count) < 200


def test_expiry_counts_from_receipt_and_is_noted(database):
    rows = noisy(range(NOW - 40 * DAY_US, NOW, HOUR_US))
    loaded = noisy([NOW - 400 * DAY_US], sensor="loaded", received_us=NOW)
    for half in (rows[:200], rows[200:] + loaded):
        add(database, half)
        pack(database)
    list(retention.expire_assessments(database, before_us=NOW - 30 * DAY_US))
    assert page(database) == loaded + rows[240:]
    with database.read() as connection:
        assert retention.losses(connection, "pump") == {"de": (rows[239].time_us, None)}


def test_the_cap_thins_the_heaviest_senders_oldest_normal_history_and_nothing_else(database):
    def every(gap_us, **fields):
        return noisy(range(NOW - 3 * DAY_US, NOW, gap_us), **fields)

    heavy, light = every(MINUTE_US // 2), every(4 * MINUTE_US, sensor="light")
    heavy[100] = replace(heavy[100], **FAULT)
    heavy[101] = replace(heavy[101], indicators={"oil": {"value": 1.0}})
    heavy[102] = replace(heavy[102], indicators={"x": {"rms": 9.0}})
    hourly = every(HOUR_US, sensor="hourly") + every(HOUR_US, sensor="hourly_alarm", **FAULT)
    store(database, heavy + light + hourly)
    pack(database, everything=True)

    def thin(share):
        with database.read() as connection:
            max_bytes = round(share * retention.history_bytes(connection))
        steps = list(retention.thin_assessments(database, max_bytes=max_bytes))
        with database.read() as connection:
            return {step.track.sensor for step in steps}, retention.history_bytes(connection) <= max_bytes

    assert thin(1) == (set(), True)
    assert thin(0.8) == ({"de"}, True)
    kept = page(database, sensor="de")
    with database.read() as connection:
        [(removed_until_us, thinned_until_us)] = retention.losses(connection, "pump").values()
        peaks = trends.trend(connection, "pump", "de", heavy[0].time_us, heavy[200].time_us, points=50)
    assert removed_until_us is None
    assert heavy[1000].time_us < thinned_until_us < NOW - DAY_US - 6 * HOUR_US
    assert [each for each in kept if each.time_us > thinned_until_us] == [
        each for each in heavy if each.time_us > thinned_until_us
    ]
    assert np.nanmax(peaks.extremes["x/rms"][1]) == 9.0

    assert thin(0) == ({"de", "light"}, False)
    kept = page(database, sensor="de")
    assert heavy[100] in kept
    assert heavy[101] in kept
    assert kept[-2880:] == heavy[-2880:]
    assert len(kept) < 2880 + 2 * 512 + 2 * 288
    assert max(np.diff([each.time_us for each in kept])) < 10 * MINUTE_US
    assert page(database, sensor="hourly") + page(database, sensor="hourly_alarm") == hourly
    assert thin(0) == (set(), False)


def test_tags_that_are_sent_on_change_are_thinned_and_an_unpunctual_five_minute_sensor_is_not(database):
    chance, hour = random.Random(3), range(NOW - 2 * DAY_US, NOW - 2 * DAY_US + HOUR_US)
    on_change = [
        assessment(time_us, indicators={f"tag_{n}": {"value": 1.0} for n in chance.sample(range(20), 8)})
        for time_us in hour[:: 5 * SECOND_US]
    ]
    on_change[301] = replace(on_change[301], indicators=on_change[301].indicators | {"oil": {"value": 1.0}})
    slow = noisy((us + chance.randrange(10 * SECOND_US) for us in hour[:: 5 * MINUTE_US]), sensor="slow")
    add(database, on_change + slow)
    pack(database)
    # The pack of a sensor's newest day is never thinned.
    with database.write() as connection:
        packs.mark(connection, "packed_until", {("pump", "de"): NOW, ("pump", "slow"): NOW})
    list(retention.thin_assessments(database, max_bytes=0))
    kept = page(database, sensor="de")
    assert len(kept) < len(on_change) / 5
    assert on_change[301] in kept
    for tag in on_change[0].indicators:
        assert max(np.diff([each.time_us for each in kept if tag in each.indicators])) < 10 * MINUTE_US
    assert page(database, sensor="slow") == slow


def test_the_outlook_is_what_thinning_then_leaves(database):
    add(database, noisy(range(NOW - 5 * DAY_US, NOW, MINUTE_US // 2)))
    pack(database)
    with database.read() as connection:
        ample = outlook(connection, days=5, cap_gb=1)
        tight, tiny = (outlook(connection, days=5, cap_gb=share * ample.used_gb) for share in (0.6, 0.1))
    assert (ample.whole_days, ample.needed_gb) == (5, pytest.approx(ample.used_gb, rel=0.05))
    assert (tight.outgrows_cap, tiny.outgrows_cap, tiny.whole_days) == (False, True, 1)
    *_, last = retention.thin_assessments(database, max_bytes=round(tight.cap_gb * 1e9))
    assert tight.whole_days == pytest.approx((NOW - last.until_us) / DAY_US, abs=0.4)


def test_a_plant_at_its_cap_says_so_in_the_log_the_api_the_metrics_and_doctor(tmp_path, clock, caplog):
    with Plant(tmp_path, clock, STETHOS_HISTORY_GB="0.00001") as plant, caplog.at_level(logging.WARNING):
        add(plant.database, noisy(range(now_us() - 3 * DAY_US, now_us(), MINUTE_US)))
        clock.advance(minutes=10)
        plant.run_jobs()
        found = plant.api.get("/v1/history").json()
        checks = list(check_deployment(Settings.load(history_gb=0.00001), plant.folder))
    assert "history is at its cap of 1e-05 GB: thinned 2," in caplog.text
    assert (found["days"], found["whole_days"], found["outgrows_cap"]) == (30, 1, True)
    assert next(iter(metrics.HISTORY_WHOLE_DAYS.collect())).samples[0].value == 1
    assert [each for each in checks if "thinned after 1" in str(each) and "STETHOS_HISTORY_GB=1" in str(each)]
