"""A controller's log of joints, through the inference and condition stages."""

import functools

import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.accuracy.arms import franka, without
from benchmarks.accuracy.stream import Stream
from stethos_common.clock import DAY_US, SECOND_US
from stethos_common.profiles import Channel, Profile
from stethos_common.stages import AssetState
from stethos_common.windows import Telemetry
from stethos_signals.simulator import Shift, SimulatedArm

WORN = {3: 0.15}


def joined(messages):
    return replace(
        messages[-1],
        times_us=np.concatenate([each.times_us for each in messages]),
        values=np.concatenate([each.values for each in messages], axis=1),
    )


def rows(message, part):
    return replace(message, times_us=message.times_us[part], values=message.values[:, part])


def alarms(stream):
    return sorted((each.fault, each.part) for each in stream.holding[-1])


@functools.cache
def wearing(rate_hz=50):
    return SimulatedArm(1, rate_hz=rate_hz).run([Shift(6), Shift(6, friction=WORN)])


def swinging(seconds, dry=2.0, viscous=1.5, ripple=0.3, start_s=0):
    """One joint under gravity, whose friction is known exactly. A cycle takes 5 s."""
    times_s = start_s + np.arange(seconds * 200) / 200
    angle, speed = np.sin(0.4 * np.pi * times_s), 0.4 * np.pi * np.cos(0.4 * np.pi * times_s)
    torque = (
        20 * np.cos(angle) - 3 * angle + dry * np.sign(speed) + viscous * speed + ripple * np.sin(160 * angle)
    )
    return Telemetry(
        asset="robot",
        sensor="telemetry",
        times_us=np.rint(times_s * SECOND_US).astype(np.int64),
        channels=(Channel("q2", ""), Channel("dq2", ""), Channel("tau2", "")),
        values=np.array([angle, speed, torque]),
    )


def test_friction_ripple_and_the_cycle_are_measured_in_their_units():
    found = Stream().feed([swinging(30)]).assessments[-1].indicators["tau2"]
    assert found["friction_dry"] == pytest.approx(2.0, rel=0.1)
    assert found["friction_viscous"] == pytest.approx(1.5, rel=0.1)
    assert found["ripple"] == pytest.approx(0.3, rel=0.2)
    assert found["ripple_order"] == pytest.approx(160, abs=1)
    assert found["cycle_s"] == pytest.approx(5, abs=0.11)


def test_nothing_is_normal_before_friction_has_a_baseline():
    stream = Stream().feed(wearing()[:2])
    assert {(each.state, each.severity) for each in stream.assessments[2:]} == {("learning", None)}
    assert stream.feed(wearing()[2:6]).assessments[-1].severity == "normal"


def test_an_alarm_lasts_through_other_work_and_a_night_and_ends_with_the_fault():
    arm = SimulatedArm(2, rate_hz=50)
    other_work = [Shift(4, part_kg=3), Shift(4, override=0.7), Shift(4, "weld"), Shift(4, stop_s=50_000)]
    stream = Stream().feed(arm.run([Shift(6), *other_work]))
    assert not stream.raised
    stream.feed(arm.run([Shift(6, friction=WORN)]))
    assert alarms(stream) == [("friction", "joint 3")]
    raised_at = len(stream.holding)
    stream.feed(arm.run([each._replace(friction=WORN) for each in (Shift(5, "deburr"), *other_work[2:])]))
    assert all(stream.holding[raised_at:])
    assert not alarms(stream.feed(arm.run([Shift(9)])))
    assert len(stream.raised) == 1


def test_each_joint_and_each_fault_has_its_own_alarm():
    shifts = [Shift(6), Shift(8, friction={1: 0.2, 5: 0.2}, ripple={4: 3})]
    stream = Stream().feed(SimulatedArm(3).run(shifts))
    assert alarms(stream) == [("friction", "joint 1"), ("friction", "joint 5"), ("gear_wear", "joint 4")]


def test_a_cold_arm_without_temperatures_is_not_blamed():
    cycles = SimulatedArm(4, rate_hz=25, is_warm=True).run([Shift(6), Shift(8, stop_s=50_000)])
    assert not Stream().feed(without(each, "temperature") for each in cycles).raised
    stream = Stream().feed([swinging(30), swinging(30, dry=2.7, start_s=50_000)])
    assert (stream.raised, stream.assessments[-1].severity) == ([], None)
    assert "cold grease" in stream.assessments[-1].notes[0]


def test_a_program_that_was_learned_with_the_fault_does_not_end_its_alarm():
    arm = SimulatedArm(2, rate_hz=25, is_warm=True)
    stream = Stream().feed(arm.run([Shift(5), Shift(5, "weld", friction=WORN), Shift(5, friction=WORN)]))
    assert alarms(stream) == [("friction", "joint 3")]
    assert alarms(stream.feed(arm.run([Shift(8, "weld", friction=WORN)]))) == [("friction", "joint 3")]


def test_a_seldom_program_that_began_before_the_fault_does_not_count_it_twice():
    shifts = [Shift(5), Shift(3, "weld"), Shift(6, friction=WORN), Shift(6, "weld", friction=WORN)]
    stream = Stream().feed(SimulatedArm(2, rate_hz=25, is_warm=True).run(shifts))
    rises = [each.indicators["current_j3"].get("friction_rise_pct", 0) for each in stream.assessments]
    assert max(rises) == pytest.approx(15, abs=5)  # Counted twice, it is over 30.
    assert alarms(stream) == [("friction", "joint 3")]


def test_a_fault_that_comes_with_another_payload_is_not_learned():
    arm = SimulatedArm(5, rate_hz=50, is_warm=True)
    shifts = [Shift(6, part_kg=0), Shift(7, part_kg=0, tool_kg=1.3, friction={2: 0.3})]
    assert alarms(Stream().feed(arm.run(shifts))) == [("friction", "joint 2")]


def in_degrees(message):
    channels = tuple(Channel(each.name, "") for each in message.channels)
    return replace(
        message, channels=channels, values=np.vstack((np.degrees(message.values[:12]), message.values[12:]))
    )


@pytest.mark.parametrize(
    ("rate_hz", "change"),
    [
        (10, lambda message: message),
        (50, in_degrees),
        (50, lambda message: without(message, "speed")),
        (50, lambda message: without(message, "position")),
    ],
    ids=["10 Hz", "degrees with no unit", "no speeds", "no positions"],
)
def test_the_joint_is_named_in_each_form_of_log(rate_hz, change):
    assert alarms(Stream().feed(map(change, wearing(rate_hz)))) == [("friction", "joint 3")]


def test_a_second_robot_in_the_log_is_named_as_not_checked():
    one = swinging(30)
    channels = tuple(
        Channel(f"{side}_{each.name}", "") for side in ("left", "right") for each in one.channels
    )
    both = replace(one, channels=channels, values=np.tile(one.values, (2, 1)))
    last = Stream().feed([both]).assessments[-1]
    assert last.coverage == "partial"
    assert any("not checked on right_tau2: left_tau2 is judged" in note for note in last.notes)


def test_tags_that_are_sent_apart_meet_again():
    whole, stream = joined([swinging(30), swinging(30, dry=2.7, start_s=30)]), Stream()
    for start in range(0, len(whole.times_us), 400):
        part = rows(whole, slice(start, start + 400))
        stream.feed(
            replace(part, channels=part.channels[at : at + 1], values=part.values[at : at + 1])
            for at in range(3)
        )
    assert alarms(stream) == [("friction", "joint 2")]


def test_no_verdict_depends_on_batches_or_on_a_restart():
    whole, pieces = replace(joined(wearing()), received_us=0), []
    stream = Stream()
    for start in range(0, len(whole.times_us), 137):
        pieces += stream.feed([rows(whole, slice(start, start + 137))]).assessments
        stream = Stream(AssetState({key: value for key, value in _stored(stream.state).items() if value}))
    assert pieces == Stream().feed([whole]).assessments
    assert pieces[-1].findings


def _stored(state):
    for key in state.keys():  # noqa: SIM118
        state.put(key, state._values[key])
    return state.changes()


def test_a_backlog_is_held_against_the_baseline_and_changes_nothing():
    stream = Stream().feed([swinging(30, start_s=DAY_US / SECOND_US)])
    before = stream.state.get("arm/telemetry/live/cycles", object)
    assert alarms(stream.feed([swinging(30, dry=2.7)])) == [("friction", "joint 2")]
    assert stream.state.get("arm/telemetry/live/cycles", object) is before


def test_relearning_starts_a_new_baseline():
    stream = Stream().feed([swinging(30), swinging(30, dry=2.7, start_s=30)])
    assert alarms(stream)
    assert not alarms(
        stream.feed([replace(swinging(40, dry=2.7, start_s=60), profile=Profile(relearn_count=1))])
    )


def test_an_arm_at_rest_is_stopped_and_a_dead_torque_is_not_normal():
    resting, dead = swinging(20, start_s=30), swinging(70, start_s=50)
    resting.values[:] = [[0], [0], [20]]
    dead.values[2] = 0
    stream = Stream().feed([swinging(30), resting])
    assert stream.assessments[-1].state == "stopped"
    assert stream.feed([dead]).assessments[-1].severity is None


def test_a_real_joint_is_quiet_and_then_named(data):
    outcome = franka(data / "franka" / "high.csv")
    assert outcome.is_quiet
    assert outcome.delay_cycles <= 30
    assert outcome.lasts
