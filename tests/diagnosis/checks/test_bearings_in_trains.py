"""Simulated trains: whose bearing it is, what only sounds like one, and speeds that nobody measured."""

import numpy as np
import pytest
from msgspec.structs import replace

from stethos_common.bearings import CATALOGUE
from stethos_diagnosis.checks import bearing, envelope_checks
from stethos_diagnosis.checks.rhythms import Envelopes
from stethos_signals.measure import measure
from stethos_signals.simulator import Machine, Operation, vibration_window
from tests import waveforms
from tests.waveforms import noise, tone, window

OUTER, INNER, BALL, UNNAMED = "bearing_outer_race", "bearing_inner_race", "bearing_ball", "bearing_defect"
GEARBOX = {
    "input": {"bearings": {"de": "6205", "nde": "6210"}},
    "output": {"driven_by": "input", "gear": [23, 37], "bearings": {"de": "6312"}},
}


def machine(shafts, on=None, **asset):
    sensor = {"unit": "g", "shaft": on or next(iter(shafts))}
    return Machine.of(
        {"rpm": 1480, "line_hz": 50, "poles": 4, "shafts": shafts, "sensors": {"s": sensor}} | asset
    )


def running(of, *sites, rpm=None):
    """Only the nameplate speed is known."""
    operation = Operation(rpm=rpm, faults=dict.fromkeys(sites, 1.0))
    recorded = vibration_window(of, operation, seconds=2, sample_rate_hz=20_000)
    return replace(recorded, context=replace(recorded.context, rpm=None))


def played(of, samples):
    return replace(window(samples), profile=of.profile)


def results(of):
    features = measure(of)
    return envelope_checks.check(features, {})


def findings(of):
    """Impacts that a bearing's finding explains are an anomaly too, which the verdict drops."""
    found = [finding for each in results(of) for finding in each.findings]
    return [each for each in found if each.check == "bearing"] or found


def places(of):
    return {(each.fault, each.shaft, each.part) for each in findings(of)}


@pytest.mark.parametrize(
    ("site", "symptom"),
    [
        ((OUTER, "input", "de"), "outer_race_impacts"),
        ((INNER, "input", "nde"), "inner_race_impacts"),
        ((BALL, "input", "de"), "ball_impacts"),
        (("bearing_cage", "output", "de"), "cage_rate"),
        ((OUTER, "output", "de"), "outer_race_impacts"),
        ((INNER, "output", "de"), "inner_race_impacts"),
    ],
)
def test_a_finding_names_the_shaft_the_bearing_and_the_symptom(site, symptom):
    found = findings(running(machine(GEARBOX), site))
    assert {(each.fault, each.shaft, each.part, each.symptoms) for each in found} == {(*site, (symptom,))}


@pytest.mark.parametrize(
    "sites",
    [
        {(OUTER, "input", "de"), (INNER, "input", "nde")},
        {(OUTER, "input", "de"), (OUTER, "output", "de")},
        {(BALL, "input", "de"), (INNER, "output", "de")},
    ],
)
def test_two_defects_at_once_are_both_named(sites):
    assert places(running(machine(GEARBOX), *sorted(sites))) == sites


def test_like_bearings_on_one_shaft_are_both_mentioned_and_neither_is_picked():
    twins = machine({"motor": {"bearings": {"de": "6205", "nde": "6205"}}})
    found = findings(running(twins, (OUTER, "motor", "nde")))[0]
    assert (found.fault, found.shaft, found.part) == (OUTER, "motor", None)
    assert "motor de" in found.evidence and "motor nde" in found.evidence


def test_the_sidebands_decide_between_two_parts_that_strike_at_one_rate():
    ball_like_outer = {"orders": [3.585, 5.415, 2.357, 0.398]}, {"orders": [2.9, 5.1, 1.7925, 0.3625]}
    both = machine({"motor": {"bearings": dict(zip(("de", "nde"), ball_like_outer, strict=True))}})
    blows = waveforms.impacts(3.585 * 24.5)
    swell = 1 + 0.6 * np.cos(2 * np.pi * 0.3625 * 24.5 * waveforms.times_s())
    assert places(played(both, blows + tone(24.5, 0.05) + noise())) == {(OUTER, "motor", "de")}
    assert places(played(both, blows * swell + tone(24.5, 0.05) + noise())) == {(BALL, "motor", "nde")}


@pytest.mark.parametrize("designation", ["22220 E", "NU 2216 ECP", "LM11949/10"])
@pytest.mark.parametrize("race", [OUTER, INNER])
def test_a_bearing_of_unknown_geometry_gets_a_defect_and_no_race(designation, race):
    unknown = machine({"motor": {"bearings": {"de": designation}}})
    assert not findings(running(unknown))
    found = findings(running(unknown, (race, "motor", "de")))[0]
    assert (found.fault, found.part, found.symptoms) == (UNNAMED, "de", ("non_synchronous_impacts",))


def test_a_sleeve_bearing_is_not_due_the_check():
    sleeved = machine({"pump": {"bearings": {"de": "sleeve"}}})
    assert not bearing.check(Envelopes(measure(running(sleeved))))


@pytest.mark.parametrize("designation", ["6312", "22220 E"])
@pytest.mark.parametrize("declared", [{}, {"supply": "drive"}, {"supply": "drive", "poles": None}])
@pytest.mark.parametrize("output_hz", [27, 37, 44])
def test_the_spikes_of_a_drive_raise_nothing(designation, declared, output_hz):
    shaft_hz = output_hz / 2 * 0.985
    motor = machine({"motor": {"bearings": {"de": designation}}}, rpm=60 * shaft_hz, **declared)
    shaft = sum(tone(k * shaft_hz, 0.03) for k in (1, 2, 3))
    assert not findings(played(motor, waveforms.impacts(6 * output_hz) + shaft + noise(0.03)))


@pytest.mark.parametrize("designation", ["6203", "6205", "22220 E"])
@pytest.mark.parametrize("order", [1, 23 / 37, 5], ids=["input tooth", "output tooth", "vanes"])
def test_the_blows_of_a_gear_or_a_vane_raise_nothing(designation, order):
    shafts = GEARBOX | {"input": {"bearings": {"de": designation}, "vanes": 5}}
    samples = waveforms.impacts(order * 24.6, 2) + tone(24.6, 0.05) + tone(49.2, 0.03) + noise()
    assert not findings(played(machine(shafts), samples))


def test_a_line_that_the_vanes_explain_is_told_of():
    pump = machine({"pump": {"bearings": {"de": "6203"}, "vanes": 3}})
    check = results(played(pump, waveforms.impacts(3 * 24.6) + tone(24.6, 0.05) + noise()))[0].check
    assert check.outcome == "passed"
    assert "outer-race" in check.reason and "pump vane pass" in check.reason


def test_a_dry_bearing_is_no_race():
    assert not findings(running(machine(GEARBOX), ("lubrication", "input", "de")))


@pytest.mark.parametrize("share", [0.41, 0.5, 0.66, 0.76, 0.87, 0.97, 1.2])
@pytest.mark.parametrize("race", [OUTER, INNER])
def test_a_drives_speed_is_found_from_the_train(share, race):
    recorded = running(machine(GEARBOX, supply="drive"), (race, "input", "de"), rpm=share * 1480)
    assert measure(recorded).rpm == pytest.approx(share * 1480, rel=0.003)
    assert places(recorded) == {(race, "input", "de")}


def test_a_drive_whose_speed_does_not_show_is_not_checked_and_names_no_race():
    motor = machine({"motor": {"bearings": {"de": "6205"}}}, supply="drive")
    assert "give the drive's speed" in results(played(motor, noise()))[0].note
    assert places(played(motor, waveforms.impacts(3.585 * 24.6) + noise())) == {(UNNAMED, "motor", "de")}


def test_an_inner_race_on_a_slower_shaft_than_stated_is_no_outer_race():
    orders = CATALOGUE["6205"]
    shaft_hz = 30 * orders.bpfo / orders.bpfi
    swell = 1 + 0.7 * np.cos(2 * np.pi * shaft_hz * waveforms.times_s())
    samples = waveforms.impacts(orders.bpfi * shaft_hz) * swell + noise()
    assert [each.fault for each in findings(window(samples, rpm=1800, bearing=orders))] == [UNNAMED]


def test_confidence_grows_with_the_evidence():
    blows = waveforms.impacts(CATALOGUE["6205"].bpfo * 30)
    windows = [
        window(size * blows + noise(0.1), rpm=1800, bearing=CATALOGUE["6205"]) for size in (0.45, 0.7, 2)
    ]
    confidences = [findings(each)[0].confidence for each in windows]
    assert confidences == sorted(set(confidences))


def test_the_blades_beyond_a_belt_do_not_hide_a_defect_at_their_rate():
    belt = {"pulleys_mm": [180, 400], "length_mm": 2000}
    shafts = {"motor": {"bearings": {"de": "6205"}}, "fan": {"driven_by": "motor", "belt": belt, "blades": 8}}
    found = findings(running(machine(shafts), (OUTER, "motor", "de")))[0]
    assert (found.fault, "fan blade pass" in found.evidence, found.confidence < 0.8) == (OUTER, True, True)
