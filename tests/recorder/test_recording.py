import numpy as np
import pytest
import sqlalchemy as sa

from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US, SECOND_US, now_us
from stethos_common.evidence import Keep, Reason
from stethos_common.stages import AssetState
from stethos_common.vocabulary import Severity
from stethos_recorder.stage import record, write
from stethos_runtime.notices import Notices
from stethos_store import history, packing, retention, trends, waveforms
from tests.builders import assessment, ramp

NOW = now_us() // DAY_US * DAY_US
FOREVER = {"before_us": 0, "max_bytes": 10**12}


def store(database, assessments):
    state = AssetState()
    with database.write() as connection:
        write(connection, [item for each in assessments for item in record(each, state)], Notices())


def times(database, **query):
    with database.read() as connection:
        return [each.time_us for each in history.page(connection, "pump", **{"limit": 10**6, **query})]


def trend(database, span_us, points=200):
    with database.read() as connection:
        found = trends.trend(connection, "pump", "de", NOW - span_us, NOW, points=points)
    return list(zip(*found.extremes["x/rms"], strict=True))


@pytest.mark.parametrize("count", [3, 50])
def test_the_columns_beside_the_body_hold_its_values(database, count):
    moments = [1, NOW, *range(NOW + 1, NOW + count)]
    fields = [
        {"severity": Severity.MAJOR, "health": 30.5, "notes": ("é \\ \t",)},
        {"severity": None, "health": None},
    ]
    stored = [assessment(time, received_us=time + 7, **fields[n % 2]) for n, time in enumerate(moments)]
    store(database, stored)
    with database.read() as connection:
        rows = connection.execute(history.assessments.select().order_by("time")).all()
    assert rows == [
        ("pump", a.time_us, "de", a.time_us + 7, "assessed", a.severity and a.severity.value, a.health, a)
        for a in stored
    ]


def test_pages_skip_and_repeat_nothing_when_sensors_share_a_time(database):
    store(database, [assessment(NOW + time, sensor=sensor) for time in range(3) for sensor in "ab"])
    assert times(database, after=(NOW + 1, "a")) == [NOW + 1, NOW + 2, NOW + 2]
    assert times(database, after=(NOW + 1, "b"), newest_first=True) == [NOW + 1, NOW, NOW]


def test_a_trend_keeps_its_peaks_on_every_tier_and_outlives_the_assessments(database, clock):
    spike_us, last_us = NOW - 3 * HOUR_US, NOW - 5 * MINUTE_US
    moments = range(NOW - 20 * DAY_US, NOW, 5 * MINUTE_US)
    store(database, [assessment(time, rms={spike_us: 9.0, last_us: 0.1}.get(time, 1.0)) for time in moments])
    for span_us in (DAY_US, 20 * DAY_US, 365 * DAY_US):
        points = trend(database, span_us)
        assert 50 <= len(points) <= 200
        assert (min(points)[0], max(high for _, high in points)) == (0.1, 9.0)

    list(packing.pack(database))
    list(retention.expire_assessments(database, before_us=NOW + 9 * DAY_US))
    assert times(database) == []
    assert max(high for _, high in trend(database, DAY_US)) == 9.0
    clock.advance(days=100)
    list(retention.expire_rollups(database))
    assert len(trend(database, 20 * DAY_US)) == 80
    assert max(high for _, high in trend(database, 20 * DAY_US)) == 9.0


def test_a_trend_has_gaps_where_a_series_was_not_measured(database):
    first, second = {"load/unload": {"mean": 2.0}}, {"x": {"rms": 3.0}}
    store(
        database,
        [
            assessment(NOW - 2, indicators=first, health=None),
            assessment(NOW - 1, indicators=second, health=0.0),
        ],
    )
    with database.read() as connection:
        wanted = ["load/unload/mean", "health", "unknown"]
        found = trends.trend(connection, "pump", "de", NOW - HOUR_US, NOW, points=9, series=wanted)
        empty = trends.trend(
            connection, "pump", "de", NOW + DAY_US, NOW + 2 * DAY_US, points=9, series=wanted
        )
    assert found.times_us == [NOW - 2, NOW - 1]
    assert {"load/unload/mean", "x/rms", "health"} <= set(found.available)
    lows = [found.extremes[name][0] for name in wanted]
    np.testing.assert_array_equal(lows, [[2.0, np.nan], [np.nan, 0.0], [np.nan, np.nan]])
    assert (empty.times_us, len(empty.extremes["health"][0]), empty.available) == ([], 0, [])


def test_the_latest_state_ignores_late_windows(database):
    store(
        database,
        [
            assessment(NOW, health=90.0),
            assessment(NOW + SECOND_US, health=40.0),
            assessment(NOW - HOUR_US, health=99.0, late=True),
        ],
    )
    with database.read() as connection:
        assert [latest.health for latest in history.all_latest(connection)] == [40.0]


def test_old_history_that_has_just_been_loaded_does_not_expire(database):
    store(database, [assessment(NOW - 400 * DAY_US, received_us=now_us())])
    list(retention.expire_assessments(database, before_us=NOW - 30 * DAY_US))
    assert len(times(database)) == 1


def test_periodic_waveforms_go_before_evidence(database):
    reasons = [Reason.ALARM, Reason.PERIODIC, Reason.REFERENCE, Reason.PERIODIC]
    with database.write() as connection:
        for time, reason in [*enumerate(reasons), (0, Reason.PERIODIC)]:
            keep = Keep(asset="pump", sensor="de", time_us=time, reason=reason, origin=None)
            waveforms.request(connection, [keep])
            waveforms.fulfil(connection, keep, ramp(25_000))

    def kept(**limits):
        retention.expire_waveforms(database, **FOREVER | limits)
        with database.read() as connection:
            return sorted(connection.scalars(sa.select(waveforms.waveforms.c.time)))

    assert kept(max_bytes=350_000) == [0, 2, 3]
    assert kept(before_us=now_us()) == [0, 2]
    assert kept(max_bytes=150_000) == [0]
