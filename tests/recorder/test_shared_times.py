"""Assessments and waveforms of one sensor that have the same time."""

import pytest
from msgspec.structs import replace

from stethos_common.assessments import Finding, Resend, SensorProblem
from stethos_common.checks import Check, Outcome
from stethos_common.clock import SECOND_US
from stethos_common.evidence import Keep, Reason
from stethos_common.vocabulary import Severity, State
from stethos_common.windows import Origin
from stethos_store import history, waveforms
from tests.builders import assessment, ramp

TIME_US = 1_790_000_000 * SECOND_US


def rows_after(database, *batches):
    with database.write() as connection:
        for batch in batches:
            history.add(connection, batch)
        return history.page(connection, "pump", limit=10**6)


def reading(time_us, late=False, **values):
    indicators = {name: {"value": value} for name, value in values.items()}
    return assessment(time_us, end_us=time_us, indicators=indicators, late=late)


@pytest.mark.parametrize("count", [3, 50])
def test_other_values_move_to_the_next_microsecond_and_a_resend_changes_nothing(database, count):
    times_us = [TIME_US + second * SECOND_US for second in range(count)]
    first, second, third = ([assessment(time, rms=rms) for time in times_us] for rms in (1.0, 2.0, 3.0))
    rows = rows_after(database, first + second, third)
    assert [(row.time_us, row.indicators["x"]["rms"]) for row in rows] == [
        (time + step, step + 1) for time in times_us for step in range(3)
    ]
    resent = [replace(each, late=True, severity=Severity.MAJOR) for each in third + first]
    assert rows_after(database, resent, second) == rows


def test_other_channels_meet_in_one_row_with_the_worst_verdict(database):
    finding = Finding(fault="unbalance", severity=Severity.MAJOR, confidence=0.9, channel="y", evidence="1x")
    problem = SensorProblem(problem="flat", channel="z", evidence="level")
    passed, failed = Check("velocity", "x", Outcome.PASSED), Check("velocity", "y", Outcome.FAILED)
    apart = [
        assessment(TIME_US, health=95.0, checks=(passed,)),
        assessment(
            TIME_US,
            indicators={"y": {"rms": 2.0}},
            severity=Severity.MAJOR,
            health=30.0,
            findings=(finding,),
            checks=(failed,),
            late=True,
        ),
        assessment(
            TIME_US, indicators={}, severity=None, state=State.SENSOR_FAULT, sensor_problems=(problem,)
        ),
    ]
    [row] = rows_after(database, apart[:1], apart[1:])
    assert row.indicators == {"x": {"rms": 1.0}, "y": {"rms": 2.0}}
    assert (row.state, row.severity, row.health, row.late) == (State.ASSESSED, Severity.MAJOR, 30.0, False)
    assert (row.findings, row.sensor_problems, row.checks) == ((finding,), (problem,), (passed, failed))
    assert rows_after(database, apart) == [row]
    with database.read() as connection:
        assert connection.execute(history.assessments.select()).one().severity == "major"


def test_a_clock_that_stands_still_keeps_every_row_wherever_a_crash_repeats_from(database):
    sent = [reading(TIME_US, heat=float(number)) for number in range(150)]
    rows = rows_after(database, sent[:100], sent[40:])
    assert sorted(row.indicators["heat"]["value"] for row in rows) == list(range(150))
    assert rows[-1].time_us - TIME_US < SECOND_US // 10
    with database.write() as connection:
        connection.execute(history.unpacked.delete())
    assert rows_after(database, sent) == rows


def test_a_resent_row_of_fast_telemetry_is_not_kept_beside_its_mean(database):
    times_us = [TIME_US + step * SECOND_US // 2 for step in range(1, 5)]
    rows = rows_after(database, [reading(time, heat=1.5) for time in (TIME_US, *times_us)])
    again = [reading(time, late=True, heat=2.0) for time in times_us]
    assert rows_after(database, [replace(each, resend=Resend.POSSIBLY_AVERAGED) for each in again]) == rows
    assert len(rows_after(database, again)) == len(rows) + len(again)


def test_each_window_of_one_time_is_kept_and_the_alarms_has_the_time(database):
    reasons = [Reason.REFERENCE, Reason.ALARM, Reason.ALARM, Reason.PERIODIC]
    with database.write() as connection:
        for offset, reason in enumerate(reasons):
            keep = Keep(asset="pump", sensor="de", time_us=TIME_US, reason=reason, origin=Origin(0, offset))
            waveforms.request(connection, [keep, keep] if reason is Reason.ALARM else [keep])
        for keep in waveforms.pending(connection):
            waveforms.fulfil(connection, keep, ramp(10 + keep.origin.offset))
        found = [waveforms.get(connection, "pump", "de", TIME_US, Origin(0, offset)) for offset in range(4)]
        assert [window.length for window in found] == [10, 11, 12, 13]
        assert waveforms.get(connection, "pump", "de", TIME_US).length == 12
