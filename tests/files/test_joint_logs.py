import numpy as np
import pytest

import stethos
from stethos_common.windows import Telemetry
from stethos_files import inputs
from stethos_signals.simulator import Shift, SimulatedArm

UR_NAMES = ("actual_q", "actual_qd", "actual_current", "joint_temperatures")


def save_as_rtde(path, shifts):
    """With spaces between the columns, no units and joints from 0, as Universal Robots' recorder writes."""
    messages = SimulatedArm(1, is_warm=True).run(shifts)
    times_s = np.concatenate([each.times_us for each in messages]) / 1e6
    values = np.concatenate([each.values for each in messages], axis=1)
    names = [
        "timestamp",
        *(f"{name}_{joint}" for name in UR_NAMES for joint in range(6)),
        "actual_TCP_force_2",
    ]
    table = np.column_stack((times_s + 4000, values.T, 20 * values[13]))
    np.savetxt(path, table, fmt="%.4f", header=" ".join(names), comments="")
    return path


def test_a_log_is_compared_with_a_healthy_one(tmp_path):
    healthy = save_as_rtde(tmp_path / "healthy.csv", [Shift(4)])
    worn = save_as_rtde(tmp_path / "worn.csv", [Shift(5, friction={3: 0.15})])
    assert stethos.diagnose(healthy, baseline=healthy).severity == "normal"
    found = stethos.diagnose(worn, baseline=healthy)
    assert [(each.fault, each.part, each.channel) for each in found.findings] == [
        ("friction", "joint 2", "actual_current_2")
    ]
    assert "grease" in found.advice[0].cause
    assert not any("does not fit" in note for note in found.notes)


def test_a_baseline_that_cannot_show_the_fault_is_not_passed_over():
    def log(*shifts):
        messages = SimulatedArm(1, rate_hz=25, is_warm=True).run(shifts)
        values = np.concatenate([each.values for each in messages], axis=1)
        columns = {each.name: row for each, row in zip(messages[0].channels[:18], values, strict=False)}
        return {"time [s]": np.arange(values.shape[1]) / 25, **columns}

    worn = log(Shift(5, friction={3: 0.15}))
    of_another_program = stethos.diagnose(worn, baseline=log(Shift(4, "weld")))
    assert any("no cycle of this program" in note for note in of_another_program.notes)
    cold = dict.fromkeys(range(1, 7), 0.2)
    of_a_cold_arm = stethos.diagnose(worn, baseline=log(Shift(4, friction=cold)))
    assert of_a_cold_arm.severity is None
    assert any("when the robot is warm" in note for note in of_a_cold_arm.notes)


def test_an_accelerometer_beside_the_joints_is_named_and_a_speed_is_kept():
    times_s, notes = np.arange(2000) / 1000, []
    wave = np.sin(times_s)
    table = {"time": times_s, "angle [deg]": wave, "speed [deg/s]": wave, "torque [Nm]": wave, "x [g]": wave}
    (message,) = inputs.read(table, notes=notes)
    assert isinstance(message, Telemetry)
    assert [each.name for each in message.channels] == ["angle", "speed", "torque"]
    assert notes == ["Left out, as waveforms beside a robot's joints (read them with --channel): x"]


@pytest.mark.parametrize(("name", "severity"), [("slow", None), ("middle", "normal"), ("high", "normal")])
def test_a_real_log_is_normal_only_once_its_friction_was_compared(data, name, severity):
    found = stethos.diagnose(data / "franka" / f"{name}.csv")
    assert found.severity == severity
    assert (found.indicators["Torque_J2"].get("ripple_order") == pytest.approx(240, abs=4)) == bool(severity)


def test_rows_that_share_a_millisecond_keep_their_order():
    times_s = (np.arange(5000) + np.random.default_rng(0).uniform(0, 0.9, 5000)).round() / 1000
    table = {"time [s]": times_s, "q1": np.sin(times_s), "tau1": np.cos(times_s)}
    times_us = np.concatenate([each.times_us for each in inputs.read(table)])
    assert (np.diff(times_us) > 0).all()
    assert np.abs(times_us - 1e6 * times_s).max() < 1000
