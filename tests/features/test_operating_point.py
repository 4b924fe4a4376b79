"""A speed and a load that are sent as telemetry apply to the same asset's vibration."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

import stethos
from benchmarks.accuracy.stream import Stream
from scripts.stack import wait_until
from stethos_common.assets import AssetSpec
from stethos_common.clock import SECOND_US
from stethos_common.evidence import Keep, Reason
from stethos_common.profiles import Channel, Profile
from stethos_common.stages import AssetState
from stethos_common.windows import Context, Origin, Telemetry
from stethos_features.operating_point import MOST_TAGS, remember
from stethos_features.stage import place
from stethos_features.timeline import PAGE_STRETCHES, PAGES
from stethos_signals.simulator import Machine, Operation, vibration, vibration_window
from stethos_store import waveforms
from tests.waveforms import noise, window

PROFILE = Profile(rpm=1480, line_hz=50, poles=4)
SPEED = Channel("speed", "rpm")
WINDOW = window(noise(rate_hz=200), rate_hz=200)


def rows(readings, channel=SPEED, profile=PROFILE):
    """From a value for each second."""
    return Telemetry(
        asset="pump",
        sensor="telemetry",
        times_us=np.array([round(second * SECOND_US) for second in readings]),
        channels=(channel,),
        values=np.array([list(readings.values())], float),
        profile=profile,
    )


def remembered(*messages):
    """With a restart after each."""
    stored = {}
    for each in messages:
        state = AssetState(stored)
        remember(each, state)
        stored = {key: value for key, value in (stored | state.changes()).items() if value}
    return AssetState(stored)


def at(second, state, profile=PROFILE, **context):
    made = replace(WINDOW, start_us=second * SECOND_US, profile=profile, context=Context(**context))
    return place(made, state).judged


@pytest.mark.parametrize(
    ("channel", "value", "rpm"),
    [
        (SPEED, 900, 900),
        (SPEED, -900, 900),
        (SPEED, 2, 0),
        (Channel("motor_rpm", ""), 900, 900),
        (Channel("speed", ""), 900, 900),
        (Channel("n", "1/min"), 900, 900),
        (Channel("omega", "rad/s"), 30 * math.pi, 900),
        (Channel("shaft_speed", "Hz"), 15, 900),
        (Channel("vfd_frequency", "Hz"), 25, 740),
        (Channel("tag17", "%", role="speed"), 50, 740),
        (Channel("tag17", "rev/s", role="speed"), 15, 900),
        (Channel("tag17", "", role="speed"), 90, 90),
        (Channel("speed", ""), 80, None),
        (Channel("speed", "m/min"), 900, None),
        (Channel("speed_setpoint", ""), 900, None),
        (Channel("turbo", "rpm"), 60_000, None),
        (Channel("speed", "rpm", role="set_point"), 900, None),
        (SPEED, math.nan, None),
    ],
)
def test_a_speed_is_read_in_its_unit_and_a_doubtful_one_is_left_alone(channel, value, rpm):
    assert at(1, remembered(rows({0: value}, channel))).context.rpm == pytest.approx(rpm)


def test_a_load_and_a_rows_own_context_apply_too():
    load = rows({0: 60}, Channel("motor_load", "%"))
    assert at(1, remembered(load, rows({0: 900}))).context == Context(900, 60)
    stated = replace(rows({0: 40}, Channel("oil", "°C")), contexts=(Context(700, 30),))
    assert at(1, remembered(stated), program="a").context == Context(700, 30, "a")


def test_a_windows_own_values_come_first():
    assert at(1, remembered(rows({0: 900})), rpm=1200).context.rpm == 1200


@pytest.mark.parametrize(
    ("value", "second", "rpm"),
    [(900, 97, 900), (900, 90, None), (900, 390, 900), (900, 410, None), (0, 150, 0), (0, 170, None)],
)
def test_a_stale_speed_is_not_used(value, second, rpm):
    assert at(second, remembered(rows({100: value}))).context.rpm == rpm


def test_late_windows_and_late_speeds_meet_by_their_time():
    live, backlog = (
        {second: 600 + second * 10 % 800 for second in span} for span in (range(1000, 1200), range(200))
    )
    state = remembered(rows(live), rows(backlog), rows({10**9: 1400}))
    for second in (3, 150, 1003, 1190):
        assert at(second, state).context.rpm in ((live | backlog)[second], (live | backlog)[second + 1])
    assert at(700, state).context.rpm is None


def test_of_two_speeds_the_declared_one_counts_and_else_neither():
    motor, fan = rows({0: 900}), rows({0: 1300}, Channel("fan_speed", "rpm"))
    assert at(1, remembered(motor, fan)).context.rpm is None
    declared = rows({0: 900}, Channel("speed", "rpm", role="speed"))
    assert at(1, remembered(declared, fan)).context.rpm == 900


@pytest.mark.parametrize(
    ("asset", "ratio"),
    [
        ({"sensors": {"s": {"rpm": 1000}}}, 1000 / 1480),
        ({"sensors": {"s": {"rpm": 74}}}, 1 / 20),
        (
            {
                "shafts": {"motor": {}, "out": {"driven_by": "motor", "gear": [20, 60]}},
                "sensors": {"s": {"shaft": "out"}},
            },
            1 / 3,
        ),
    ],
)
def test_the_speed_is_the_first_shafts(asset, ratio):
    spec = AssetSpec.parse({"rpm": 1480, **asset})
    assert at(1, remembered(rows({0: 900})), spec.profile(spec.sensors["s"])).rpm == pytest.approx(
        900 * ratio
    )


def test_the_state_is_bounded_and_a_reading_writes_little():
    state, count = AssetState(), 2 * PAGES * PAGE_STRETCHES
    remember(rows({second: 600 + second * 10 % 800 for second in range(count)}), state)
    assert len(state.keys()) <= PAGES + 3
    state.mark_saved()
    remember(rows({count + 1: 900}), state)
    remember(rows({count + 2: 900}), state)
    assert sum(map(len, state.changes().values())) < 4000
    for number in range(3 * MOST_TAGS):
        remember(rows({0: 900}, Channel(f"speed {number}", "rpm")), state)
    assert len(state.keys()) == MOST_TAGS + 1


def test_a_stop_between_two_readings_is_no_sensor_fault():
    def windows(seconds, rpm):
        for second in seconds:
            made = vibration_window(
                Machine(), Operation(rpm=rpm), start_us=second * SECOND_US, sample_rate_hz=3200.0
            )
            yield replace(made, context=Context())

    running = replace(rows({0: 1200}), asset="machine")
    stream = Stream().feed([running, *windows(range(40), 1200), *windows(range(40, 59), 0)])
    assert (stream.assessments[40].state, stream.assessments[40].regime) == ("assessed", "1200 rpm")
    assert (stream.assessments[-1].state, stream.raised) == ("stopped", [])


def faulty(rate_hz):
    return vibration(
        Machine(), Operation(rpm=1200, faults={"bearing_outer_race": 0.6}), sample_rate_hz=rate_hz
    )[0]


def test_on_a_server_the_race_is_named_at_the_speed_that_telemetry_gave(any_plant):
    any_plant.declare("drive", rpm=1770)
    start = any_plant.clock.now(minutes=-1)
    posted = any_plant.ingest.post("/v1/assets/drive/telemetry", json=[{"time": start, "motor_rpm": 1200}])
    assert posted.status_code == 202
    any_plant.wait_for("/v1/assets/drive/assessments")
    any_plant.restart()
    assert any_plant.post("drive", faulty(12_800), 12_800, start=start).status_code == 202
    (alarm,) = any_plant.wait_for("/v1/alarms", asset="drive", timeout_s=40)
    assert alarm["fault"] == "bearing_outer_race"
    wait_until(lambda: any_plant.api.get(alarm["waveform"]).status_code == 200, "the waveform", 40)
    assert any_plant.api.get(alarm["waveform"]).json()["rpm"] == 1200


def test_a_request_to_keep_that_was_stored_in_the_first_format_is_fulfilled(plant):
    keep = Keep(asset="pump", sensor="de", time_us=0, reason=Reason.ALARM, origin=Origin(1, 2))
    with plant.database.write() as connection:
        waveforms.request(connection, [keep])
        connection.exec_driver_sql("update waveforms set origin = '[1,2]'")
        waveforms.fulfil(connection, *waveforms.pending(connection), WINDOW)
        assert waveforms.get(connection, "pump", "de", 0, keep.origin).length == WINDOW.length


def test_a_folders_telemetry_gives_its_waveforms_their_speed(tmp_path):
    (tmp_path / "drive.csv").write_text(
        "time,speed [rpm],oil [°C]\n"
        + "".join(f"2026-01-01T00:00:{second:02},1200,40\n" for second in range(30))
    )
    times = np.datetime64("2026-01-01T00:00:10", "us") + 100 * np.arange(10_000)
    lines = (f"{time},{value}\n" for time, value in zip(times, faulty(10_000), strict=True))
    (tmp_path / "de.csv").write_text("time,x [g]\n" + "".join(lines))
    found = stethos.diagnose(tmp_path)
    (waveform,) = (each for each in found.history if "x" in each.indicators)
    assert waveform.rpm == pytest.approx(1200, rel=0.01)
    assert found.window.rpm == 1200
