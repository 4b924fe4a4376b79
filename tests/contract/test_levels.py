"""A machine that shakes or runs hot is never normal: in `diagnose`, in `replay` and on a server."""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from stethos.cli.terminal import print_diagnosis
from stethos.pipeline.offline import Analyser
from stethos_common.vocabulary import Severity, worst
from stethos_files.flags import Flags
from tests.waveforms import impacts, noise, shaking

PUMP = {"kind": "pump", "rpm": 1485, "power_kw": 45, "mounting": "rigid"}
HOUR, MINUTE, FORTNIGHT = timedelta(hours=1), timedelta(minutes=1), timedelta(days=14)


def scatter(count):
    return 1 + 0.03 * np.random.default_rng(count).normal(size=count)


def step(before, after, at=150, rows=200):
    return np.where(np.arange(rows) < at, before, after) * scatter(rows)


def warm(codes, rise=0):
    values = 60 + 10 * (scatter(260) - 1) + rise * (np.arange(260) >= 220)
    values[list(codes)] = list(codes.values())
    return values


class Outcomes(NamedTuple):
    diagnosis: object
    replayed: list
    assessments: list
    alarms: list

    def agree_on(self, fault, severity):
        assert (self.diagnosis.fault, self.diagnosis.severity) == (fault, severity)
        last = self.assessments[-1]
        assert (last["findings"][0]["fault"] if fault else None, last["severity"]) == (fault, severity)
        for raised in ([(each.fault, each.severity) for each in self.replayed], self.alarms):
            raised = [(name, Severity(grade)) for name, grade in raised if name != "sensor_fault"]
            assert {name for name, _ in raised} == ({fault} if fault else set())
            assert not fault or worst(grade for _, grade in raised) == severity


def everywhere(plant, folder, table, asset):
    """The server has been sent the same."""
    pd.DataFrame(table).to_csv(folder / "machine.csv", index=False)
    (folder / "machine.yaml").write_text(json.dumps(asset))
    analyser = Analyser(Flags(asset_file=folder / "machine.yaml"))
    return Outcomes(
        analyser.diagnose(folder / "machine.csv"),
        [event.data for event in analyser.replay(folder / "machine.csv", analyser.summary(), [])],
        plant.items("/v1/assets/machine/assessments", order="asc"),
        [(each["fault"], each["severity"]) for each in plant.items("/v1/alarms")],
    )


@pytest.fixture
def waveform(plant, tmp_path):
    def run(asset, samples, rate_hz=12_000, unit="g", **sensor):
        asset = {**asset, "sensors": {"de": {"unit": unit, **sensor}}}
        plant.declare("machine", **{"kind": "machine", "rpm": None} | asset)
        assert plant.post("machine", samples, rate_hz, start=plant.clock.now(minutes=-5)).status_code == 202
        plant.clock.advance(seconds=30)
        plant.run_jobs()
        return everywhere(
            plant, tmp_path, {"time [s]": np.arange(len(samples)) / rate_hz, "x": samples}, asset
        )

    return run


@pytest.fixture
def telemetry(plant, tmp_path):
    def run(every, columns, asset=PUMP, **sensor):
        """`columns` is by name and unit."""
        asset = {**asset, "sensors": {"telemetry": sensor}}
        plant.declare("machine", **asset)
        count, now = len(next(iter(columns.values()))), datetime.fromisoformat(plant.clock.now())
        times = [(now.replace(microsecond=0) - every * (count - row)).isoformat() for row in range(count)]
        rows = [
            {"time": time} | {name: values[row] for (name, _), values in columns.items()}
            for row, time in enumerate(times)
        ]
        body = {"units": {name: unit for name, unit in columns if unit}, "rows": rows}
        assert plant.ingest.post("/v1/assets/machine/telemetry", json=body).status_code == 202
        table = {f"{name} [{unit}]" if unit else name: values for (name, unit), values in columns.items()}
        return everywhere(plant, tmp_path, {"time": times} | table, asset)

    return run


@pytest.mark.parametrize(
    ("asset", "hz", "mm_s", "rate_hz", "fault", "severity"),
    [
        ({"kind": "mill fan", "rpm": 1485, "power_kw": 200}, 24.75, 30, 6000, "unbalance", "critical"),
        ({"kind": "filter press pump", "rpm": 2950}, 49.2, 30, 6000, "unbalance", "critical"),
        ({"kind": "ball mill", "rpm": 300}, 5, 14, 2000, "unbalance", "major"),
        ({"kind": "pump", "rpm": 1485, "power_kw": 7.5}, 123.75, 9, 6000, "high_vibration", "major"),
        ({"kind": "fan"}, 25, 9.9, 6000, "high_vibration", "major"),
        ({}, 6, 13, 2000, "high_vibration", "major"),
        ({"kind": "fan", "rpm": 900}, 15, 45, 50, "unbalance", "critical"),
        ({"kind": "fan", "rpm": 900}, 15, 45, 83.3, "unbalance", "critical"),
        ({"kind": "fan", "rpm": 1500}, 25, 45, 100, "unbalance", "critical"),
        ({"kind": "fan", "rpm": 1500}, 25, 45, 128, "unbalance", "critical"),
        (PUMP, 24.75, 2, 6000, None, "normal"),
    ],
)
def test_a_steady_level_is_judged(waveform, asset, hz, mm_s, rate_hz, fault, severity):
    waveform(asset, shaking(hz, mm_s, 12, rate_hz), rate_hz).agree_on(fault, severity)


def test_with_no_unit_speed_or_bearing_nothing_is_normal(waveform):
    outcomes = waveform({"kind": "fan"}, shaking(25, 45, 3), unit="raw")
    outcomes.agree_on(None, None)
    assert {each.check for each in outcomes.diagnosis.checks if each.outcome == "not_checked"} == {
        "velocity",
        "bearing",
        "shaft",
        "baseline",
    }


def test_a_speed_typed_in_hertz_hides_no_bearing_fault(waveform):
    samples = impacts(3.585 * 29.95, 1.5, 10) + noise(0.05, 10)
    outcomes = waveform({"rpm": 29.95}, samples, bearing="6205")
    outcomes.agree_on("bearing_outer_race", "major")
    assert "hertz" in outcomes.diagnosis.findings[0].evidence


def test_a_few_blank_samples_change_no_verdict(waveform):
    samples = shaking(24.75, 12, 3)
    samples[[700, 13_000, 13_001, 30_000]] = np.nan
    outcomes = waveform(PUMP, samples)
    outcomes.agree_on("unbalance", "major")
    assert any("blank" in note for note in outcomes.diagnosis.notes)
    assert not outcomes.diagnosis.sensor_problems


def test_a_limit_on_a_band_needs_no_baseline(waveform):
    own = {
        "bands": {"vane": {"orders": [4.8, 5.2], "unit": "mm/s"}},
        "limits": [{"of": "vane", "above": {"moderate": 2, "major": 4}}],
    }
    outcomes = waveform(PUMP, shaking(5 * 24.75, 3, 3), **own)
    outcomes.agree_on("over_limit", "moderate")
    assert outcomes.diagnosis.indicators["x"]["vane"] == pytest.approx(3, rel=0.02)


def test_a_limit_on_velocity_replaces_the_default(waveform):
    limits = [{"of": "velocity_rms_mm_s", "above": {"major": 25}}]
    waveform(PUMP, shaking(24.75, 18, 3), limits=limits).agree_on(None, "normal")


@pytest.mark.parametrize(
    ("name", "unit", "level", "severity"),
    [
        ("vel_rms", "mm/s", 18, "major"),
        ("feed_line_pos1", "mm/sec RMS", 18, "major"),
        ("overall", "in/s pk", 0.36, "moderate"),
        ("vel_peak", "ips", 0.24, "normal"),
        ("velocity_mm_s", "", 30, "critical"),
    ],
)
def test_an_overall_value_is_judged_from_its_first_reading(telemetry, name, unit, level, severity):
    outcomes = telemetry(HOUR, {(name, unit): level * scatter(6)})
    outcomes.agree_on(None if severity == "normal" else "high_vibration", severity)
    assert outcomes.assessments[0]["severity"] == severity


def test_a_route_warns_of_its_rise_alarms_at_its_first_high_reading_and_shows_its_latest(telemetry):
    outcomes = telemetry(
        FORTNIGHT, {("vel_rms", "mm/s"): np.r_[1.5 * scatter(16), 2.2, 3, 4.2, 6, 8, 11, 15, 22]}
    )
    warning, *past_limits = outcomes.replayed
    outcomes._replace(replayed=past_limits).agree_on("high_vibration", "critical")
    assert warning.fault == "anomaly" and "4.2 mm/s" in warning.evidence
    assert "6.0 mm/s" in past_limits[0].evidence and past_limits[0].alarm_id == warning.alarm_id
    assert outcomes.diagnosis.indicators["vel_rms"]["value"] == 22


def test_a_route_that_was_repaired_is_judged_by_its_latest_reading(telemetry):
    diagnosis = telemetry(FORTNIGHT, {("v", "mm/s"): [2.0, 9.0, 12.0, 12.0, 1.5]}).diagnosis
    assert diagnosis.severity == "normal"
    assert any(note.startswith("Earlier") for note in diagnosis.notes)


@pytest.mark.parametrize(("after", "fault", "severity"), [(0.8, None, "normal"), (2.2, "anomaly", "minor")])
def test_a_small_rise_far_under_the_limits_raises_nothing(telemetry, after, fault, severity):
    telemetry(HOUR, {("vel_rms", "mm/s"): step(0.6, after)}).agree_on(fault, severity)


@pytest.mark.parametrize(
    ("name", "unit", "levels", "fault"),
    [
        ("SP1_bearing_temp", "°C", (40, 140), "over_limit"),
        ("pos1_temp", "°C", (40, 140), "anomaly"),
        ("pos1_temp", "", (40, 140), "anomaly"),
        ("stator", "degF", (200, 400), "over_limit"),
    ],
)
def test_no_name_hides_a_hot_part(telemetry, name, unit, levels, fault):
    telemetry(MINUTE, {(name, unit): step(*levels), ("pressure", "bar"): step(3, 3)}).agree_on(
        fault, "critical"
    )


def test_a_declared_bearing_temperature_has_a_default(telemetry):
    channels = {"t4": {"role": "bearing_temperature"}}
    telemetry(MINUTE, {("t4", "K"): [383.0] * 4}, channels=channels).agree_on("over_limit", "major")


@pytest.mark.parametrize("code", [6553.5, 65535, -32768, 3276.7, -999, -300, 850])
def test_no_value_is_a_sensor_problem(telemetry, code):
    outcomes = telemetry(MINUTE, {("bearing", "°C"): warm(dict.fromkeys([150, 151, 200, 201], code))})
    outcomes.agree_on(None, "normal")
    assert [each.problem for each in outcomes.diagnosis.sensor_problems] == ["impossible"]


@pytest.mark.parametrize(
    "odd", [{50: 6553.5}, {50: 400, 51: 400, 52: 380, 80: 420}], ids=["code", "outliers"]
)
def test_odd_readings_never_widen_a_baseline(telemetry, odd):
    telemetry(MINUTE, {("casing", "°C"): warm(odd, rise=32)}).agree_on("anomaly", "critical")


@pytest.mark.parametrize(("amps", "fault", "severity"), [(20, "over_limit", "major"), (0, None, None)])
def test_a_lower_limit_fires_only_while_the_machine_runs(telemetry, amps, fault, severity):
    columns = {("oil", "bar"): step(3, 0.4, 10, 20), ("motor", "A"): step(20, amps, 10, 20)}
    outcomes = telemetry(MINUTE, columns, limits=[{"of": "oil", "below": {"major": 1.5}}])
    if fault:
        outcomes.agree_on(fault, severity)
    else:
        assert (outcomes.replayed, outcomes.alarms, outcomes.assessments[-1]["state"]) == ([], [], "stopped")


def unchecked(outcomes):
    return [(each.check, each.channel) for each in outcomes.diagnosis.checks if each.outcome == "not_checked"]


def assert_missing(outcomes, channel):
    outcomes.agree_on(None, "normal")
    assert (outcomes.diagnosis.coverage, unchecked(outcomes)) == ("partial", [("signal", channel)])
    assert any(f"on {channel}:" in note for note in outcomes.assessments[-1]["notes"])


def test_a_declared_axis_that_is_not_sent_is_named(waveform):
    assert_missing(waveform(PUMP, shaking(24.75, 2, 3), bearing="6205", channels={"x": {}, "y": {}}), "y")


def test_a_declared_tag_that_is_not_sent_is_named(telemetry):
    assert_missing(telemetry(HOUR, {("v", "mm/s"): [2.0, 2.1]}, channels={"v": {}, "oil": {}}), "oil")


def test_declared_axes_may_be_sent_apart(plant):
    plant.declare("pump", **PUMP, sensors={"de": {"unit": "g", "channels": {"x": {}, "y": {}}}})
    missing = []
    for name in "xyx":
        plant.clock.advance(seconds=60)
        samples = shaking(24.75, 2 + len(missing) / 10, 1, 2000)
        plant.post("pump", samples, 2000, start=plant.clock.now(seconds=-5), channels=name)
        plant.clock.advance(seconds=30)
        plant.run_jobs()
        checks = plant.items("/v1/assets/pump/checks")
        missing.append([each["channel"] for each in checks if each["check"] == "signal"])
    assert missing == [["y"], [], []]


@pytest.mark.parametrize(
    ("name", "unit", "level", "fault", "severity"),
    [
        ("PP_101_vel_rms", "mm/s", 13, "high_vibration", "major"),
        ("PK101_DE", "mm/s", 7, "high_vibration", "moderate"),
        ("de_vel_pk_2", "mm/s", 6.5, None, "normal"),
        ("vel_rms_mm_s_DE", "", 18, "high_vibration", "major"),
        ("motorbearing", "°C", 140, "over_limit", "critical"),
        ("temp_de", "°C", 140, "over_limit", "critical"),
        ("temperatura de vapor", "°C", 180, None, None),
    ],
)
def test_a_plant_s_own_tag_names_are_read_rightly(telemetry, name, unit, level, fault, severity):
    telemetry(HOUR, {(name, unit): level * scatter(6)}).agree_on(fault, severity)


def test_an_open_thermometer_with_its_unit_in_its_name_is_no_hot_bearing(telemetry):
    outcomes = telemetry(MINUTE, {("bearing_temp_c", ""): warm(dict.fromkeys(range(150, 156), 850))})
    outcomes.agree_on(None, "normal")


def test_a_limit_on_velocity_holds_for_an_overall_value_too(telemetry):
    limits = [{"of": "velocity", "above": {"major": 3}}]
    telemetry(HOUR, {("v", "in/s"): 0.15 * scatter(6)}, limits=limits).agree_on("over_limit", "major")


@pytest.mark.parametrize("reading", [0.0, 0.01, -0.5])
def test_a_velocity_of_nothing_vouches_for_nothing(telemetry, reading):
    outcomes = telemetry(HOUR, {("v", "mm/s"): [reading] * 6, ("motor", "A"): 20 * scatter(6)})
    outcomes.agree_on(None, None)
    assert ("velocity", "v") in unchecked(outcomes)


def test_a_stuck_velocity_vouches_for_nothing(telemetry):
    outcomes = telemetry(MINUTE, {("v", "mm/s"): np.r_[2 * scatter(110), [2.0] * 90]})
    assert (outcomes.assessments[-1]["severity"], outcomes.assessments[-1]["coverage"]) == (None, "none")
    assert [each.problem for each in outcomes.diagnosis.sensor_problems] == ["stuck"]


@pytest.mark.parametrize(("name", "unit"), [("acc_rms", "g"), ("vibration", "µm"), ("vel_rms", "mm/c")])
def test_a_vibration_that_only_its_baseline_judges_is_partly_checked(telemetry, name, unit):
    outcomes = telemetry(MINUTE, {(name, unit): 15 * scatter(120)})
    assert unchecked(outcomes) == [("velocity", name)]
    assert outcomes.assessments[-1]["coverage"] == "partial"


def test_a_velocity_beside_it_makes_up_for_that(telemetry):
    outcomes = telemetry(MINUTE, {("acc_rms", "g"): scatter(120), ("v", "mm/s"): 2 * scatter(120)})
    assert outcomes.diagnosis.coverage == outcomes.assessments[-1]["coverage"] == "full"


def test_your_limit_on_velocity_does_not_pass_on_a_band_that_misses_the_shaft(waveform):
    limits = [{"of": "velocity", "above": {"major": 7}}]
    outcomes = waveform({"kind": "fan", "rpm": 2970}, shaking(20, 3, 20, 60), 60, limits=limits)
    outcomes.agree_on(None, None)
    assert ("limit:velocity", "x") in unchecked(outcomes)


def diagnosis_of(folder, **columns):
    table = {"time [s]": np.arange(len(columns["x"])) / 12_000} | columns
    pd.DataFrame(table).to_csv(folder / "pump.csv", index=False)
    (folder / "pump.yaml").write_text(json.dumps(PUMP))
    return Analyser(Flags(asset_file=folder / "pump.yaml", unit="g")).diagnose(folder / "pump.csv")


def test_calm_axes_do_not_vouch_for_one_that_is_off_its_scale(tmp_path):
    diagnosis = diagnosis_of(tmp_path, x=np.clip(shaking(24.75, 200, 2), -2, 2), y=shaking(24.75, 2, 2))
    assert diagnosis.severity is None
    assert [(each.check, each.channel) for each in diagnosis.checks if each.outcome == "failed"] == [
        ("range", "x")
    ]


@pytest.mark.parametrize(("mm_s", "severity"), [(30, "critical"), (1, None)])
def test_a_dead_tachometer_hides_no_shaking(tmp_path, mm_s, severity):
    diagnosis = diagnosis_of(tmp_path, x=shaking(24.75, mm_s, 2), rpm=0)
    assert (diagnosis.state, diagnosis.severity) == ("stopped", severity)


@pytest.mark.parametrize(("seconds_after", "severity"), [(0, None), (2, "normal")])
def test_a_recording_that_ends_past_a_limit_is_not_normal(tmp_path, capsys, seconds_after, severity):
    calm = shaking(24.75, 2, 10)
    samples = np.r_[calm, shaking(24.75, 40, 1), calm[: seconds_after * 12_000]]
    diagnosis = diagnosis_of(tmp_path, x=samples)
    print_diagnosis(diagnosis)
    assert diagnosis.severity == severity
    assert ("Not confirmed: Velocity is 40" in capsys.readouterr().out) == (severity is None)
