"""Spectra and overall values that come once a month."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.signal import get_window

import stethos
from benchmarks.accuracy.routes import route_rows, time_to_limit_row
from stethos.pipeline.memory import MemoryRunner
from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US, to_us
from stethos_common.profiles import Band, Channel, Limit, Profile
from stethos_common.sent_spectra import sent_spectrum
from stethos_common.vocabulary import Severity
from stethos_common.windows import Context, Telemetry, Window
from stethos_signals.simulator import Machine, Operation, vibration_window
from stethos_signals.simulator.collector import spectrum_of

START_US, MONTH_US = 1_700_000_000_000_000, 30 * DAY_US
USUAL = [1.0, 1.15, 0.9, 1.05, 0.95]


def followed(messages):
    """The assessments, and each alarm change as its month, type and fault."""
    runner = MemoryRunner()
    results = runner.process(list(messages))
    events = runner.events(results.observations)
    changes = [
        ((to_us(e.time) - START_US) // MONTH_US, e.type.rpartition(".")[2], e.data.fault) for e in events
    ]
    return results.assessments, changes


def overalls(values, unit="mm/s", *, rpms=(), step_us=MONTH_US, profile=None):
    """Three other points are read after it at each visit."""
    channels = (Channel("DE H", unit), *(Channel(f"other {n}", "mm/s") for n in range(3)))
    for visit, value in enumerate(values):
        yield Telemetry(
            asset="pump",
            sensor="telemetry",
            times_us=START_US + visit * step_us + np.arange(4) * MINUTE_US,
            channels=channels,
            values=np.where(np.eye(4), [value, *[1 + visit / 1000] * 3], np.nan),
            contexts=(Context(rpms[visit]),) * 4 if rpms else (),
            profile=profile or Profile(),
        )


@pytest.mark.parametrize(
    ("later", "unit", "changes"),
    [
        ([1.3, 0.8, 1.4, 1.1], "mm/s", []),
        ([2.2, 1.0, 1.1, 2.2, 1.0], "mm/s", []),
        ([0.01, 0.02, 1.0], "mm/s", []),
        ([2.2, 2.1, 1.9, 2.2], "mm/s", [(6, "raised", "anomaly")]),
        ([2.2, 2.1, 1.0, 1.1], "mm/s", [(6, "raised", "anomaly"), (8, "cleared", "anomaly")]),
        ([4.0], "mm/s", [(5, "raised", "anomaly")]),
        ([1.8, 1.8, 1.8], "gE", []),
        *(([2.5, 2.6], unit, [(6, "raised", "anomaly")]) for unit in ("gE", "gSE", "g PeakVue", "g")),
    ],
)
def test_five_readings_make_a_baseline_and_a_change_must_come_twice_or_be_large(later, unit, changes):
    assessments, found = followed(overalls([*USUAL, *later], unit))
    assert found == changes
    assert assessments[-1].state == "assessed"
    assert assessments[-1].between_rounds_s == 30 * 86_400


def test_an_alarm_of_several_points_clears_though_each_is_read_at_its_own_minute():
    def rounds():
        for message in overalls([*USUAL, 9, 9, 1, 1, 1]):
            message.values[3] *= 4 if message.values[0, 0] > 2 else 1
            yield message

    assert followed(rounds())[1] == [(5, "raised", "high_vibration"), (9, "cleared", "high_vibration")]


def test_a_velocity_that_has_grown_is_not_put_down_to_cavitation():
    runner = MemoryRunner()
    results = runner.process(list(overalls([*USUAL, 4], profile=Profile(kind="pump"))))
    [event] = runner.events(results.observations)
    assert event.data.fault == "anomaly" and "Unbalance" in event.data.advice[0].cause


def test_a_faster_machine_may_read_higher():
    assert not followed(overalls([*USUAL, 1.9, 1.9], rpms=[1000] * 5 + [1300] * 2))[1]


def test_a_stream_learns_no_baseline_from_a_handful():
    assessments, changes = followed(overalls([*USUAL * 4, 3, 3], step_us=HOUR_US))
    assert not changes and assessments[-1].state == "learning"
    assert not assessments[-1].between_rounds_s


@pytest.mark.parametrize(
    ("unit", "profile", "limit", "indicator"),
    [
        ("mm/s", Profile(), 7.8, "DE H at 7.8 mm/s"),
        ("gE", Profile(), 5, "DE H at 5 × its baseline"),
        ("gE", Profile(limits=(Limit("DE H", ((Severity.MAJOR, 10),)),)), 10, "DE H at 10 gE"),
    ],
)
def test_a_level_that_grows_has_a_time_to_its_limit(unit, profile, limit, indicator):
    values = [*USUAL, *1.3 ** np.arange(1, 5)]
    found = followed(overalls(values, unit, profile=profile))[0][-1].time_to_limit
    hours = np.log(limit / values[-1]) / np.log(1.3) * 720
    assert found.indicator == indicator and found.hours == pytest.approx(hours, rel=0.2)
    assert found.low_hours < hours < found.high_hours


@pytest.mark.parametrize("later", [[1.1, 0.9, 1.2, 1.0], [3.0, 3.1, 2.9, 3.0]], ids=["level", "step"])
def test_a_level_that_stays_has_no_time_to_its_limit(later):
    assert not any(each.time_to_limit for each in followed(overalls([*USUAL, *later]))[0])


def test_diagnose_tells_of_the_latest_reading_and_takes_a_handful_as_its_baseline():
    def table(values, first):
        return {"time": np.datetime64(first, "s") + np.arange(len(values)) * 30 * 86_400, "DE [gE]": values}

    assert stethos.diagnose(table([*USUAL, *USUAL, 2.5], "2025-01-01")).fault == "anomaly"
    healthy = table(USUAL, "2025-01-01")
    assert stethos.diagnose(table([2.5, 2.6], "2026-01-01"), baseline=healthy).fault == "anomaly"
    assert stethos.diagnose(table([1.2, 1.1], "2026-01-01"), baseline=healthy).severity == "normal"


def spectra(extents, fault, profile=None, **settings):
    for month, extent in enumerate(extents):
        operation = Operation(faults={fault: extent} if extent else {})
        window = vibration_window(Machine(), operation, start_us=START_US + month * MONTH_US, seconds=1.6)
        yield spectrum_of(replace(window, profile=profile or window.profile), **settings)


def test_five_spectra_make_a_baseline_and_what_needs_a_waveform_is_not_checked():
    assessments, changes = followed(spectra([0] * 6, None))
    assert [each.state for each in assessments] == ["learning"] * 5 + ["assessed"] and not changes
    outcomes = {each.check: each.outcome for each in assessments[-1].checks}
    assert {name for name, outcome in outcomes.items() if outcome == "not_checked"} == {"impacts", "noise"}
    assert {"velocity", "shaft", "bearing", "baseline"} <= outcomes.keys()
    assert (assessments[-1].severity, assessments[-1].coverage) == ("normal", "partial")


@pytest.mark.parametrize(
    ("fault", "settings"),
    [
        ("unbalance", {}),
        ("misalignment", {"unit": "g"}),
        ("bearing_outer_race", {"unit": "g", "is_envelope": True}),
        ("bearing_inner_race", {"unit": "g", "is_envelope": True}),
    ],
)
def test_a_fault_raises_its_alarm_by_the_second_spectrum_and_clears_with_two(fault, settings):
    _, (raised, *_, cleared) = followed(spectra([0] * 5 + [0.7] * 2 + [0] * 2, fault, **settings))
    assert raised in [(month, "raised", fault) for month in (5, 6)]
    assert cleared == (8, "cleared", fault)


def tone(rms, month, *, minutes=0, top_hz=1000, taper="hann"):
    """800 lines with one tone, at the speed of a shaft that turns at 1,780 rpm."""
    window = get_window(taper.replace("_", ""), 2048)
    samples = rms * np.sin(2 * np.pi * 1780 / 60 * np.arange(2048) / (2.56 * top_hz))
    samples += np.random.default_rng([month, minutes]).normal(0, 0.02, 2048)
    lines = 2 * np.abs(np.fft.rfft(samples * window))[None, :801] / window.sum()
    return Window.of_spectrum(
        sent_spectrum(lines, first_hz=0, resolution_hz=top_hz / 800, taper=taper, is_envelope=False),
        asset="pump",
        sensor="de",
        start_us=START_US + month * MONTH_US + minutes * MINUTE_US,
        channels=(Channel("H", "mm/s"),),
        profile=Profile(rpm=1780),
    )


@pytest.mark.parametrize("taper", ["hann", "flat_top"])
@pytest.mark.parametrize("top_hz", [400, 950, 1000])
def test_a_line_has_its_height_under_each_taper(taper, top_hz):
    [assessment], _ = followed([tone(3, 0, top_hz=top_hz, taper=taper)])
    assert assessment.indicators["H"]["order_1x_mm_s"] == pytest.approx(3, rel=0.03)
    assert assessment.indicators["H"]["rms"] == pytest.approx(3, rel=0.01)


@pytest.mark.parametrize("again", [{"top_hz": 400}, {"top_hz": 400, "minutes": 1}, {"minutes": 10}], ids=str)
def test_a_point_that_is_read_twice_in_a_visit_keeps_its_trend(again):
    levels = enumerate(1.3 ** np.arange(6))
    assessments, _ = followed(tone(rms, month, **how) for month, rms in levels for how in ({}, again))
    assert not any(each.late for each in assessments)
    assert assessments[-1].is_seldom == ("top_hz" in again)
    assert assessments[-2].time_to_limit.hours == pytest.approx(
        np.log(7.8 / 1.3**5) / np.log(1.3) * 720, rel=0.1
    )


def test_a_short_waveform_is_judged_beside_a_fine_spectrum_of_its_channel():
    window = vibration_window(Machine(), Operation(), start_us=START_US, seconds=2.0)
    spectrum = spectrum_of(window, unit="g", lines=2000)
    snapshot = replace(window, samples=window.samples[:, : window.length // 5])
    assessments, _ = followed([spectrum, snapshot])
    assert not assessments[1].late
    assessments, _ = followed([spectrum, replace(snapshot, start_us=START_US + HOUR_US)])
    assert assessments[1].severity == "normal"


def test_bands_and_limits_hold_for_a_spectrum_but_not_for_an_envelope():
    band, limit = Band("turn", orders=(0.8, 1.2), unit="mm/s"), Limit("turn", ((Severity.MAJOR, 0.01),))
    profile = replace(Machine().profile, bands=(band,), limits=(limit,))
    [plain], _ = followed(spectra([0], None, profile, unit="g"))
    measured = plain.indicators[plain.findings[0].channel]
    assert measured["turn"] == pytest.approx(measured["order_1x_mm_s"], rel=0.05)
    assert (plain.findings[0].fault, plain.severity) == ("over_limit", "major")
    [envelope], _ = followed(spectra([0], None, profile, unit="g", is_envelope=True))
    assert envelope.severity == "normal"


def test_an_empty_spectrum_is_a_sensor_fault_and_a_cut_one_proves_no_velocity():
    [window] = spectra([0], None)
    sent = window.spectrum
    [empty], _ = followed([replace(window, spectrum=replace(sent, amplitudes=0 * sent.amplitudes))])
    assert (empty.state, empty.severity) == ("sensor_fault", None)
    above = replace(sent, amplitudes=sent.amplitudes * (np.arange(801) >= 80), first_line=80)
    [cut], _ = followed([replace(window, spectrum=above)])
    assert cut.severity is None
    assert {each.outcome for each in cut.checks if each.check in ("velocity", "shaft")} == {"not_checked"}


def test_a_year_of_a_small_route_gives_the_right_alarms():
    assert not [row for row in (*route_rows(5), time_to_limit_row(200)) if row.met is False]
