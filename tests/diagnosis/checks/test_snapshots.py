import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.accuracy.stream import Stream
from stethos.pipeline.memory import MemoryRunner
from stethos_common.bearings import CATALOGUE
from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US
from stethos_common.features import RaceLines
from stethos_common.topics import FEATURES
from stethos_common.trains import Bearing, Shaft
from stethos_diagnosis.summary import RecordingSummary
from stethos_features.stage import extract
from tests.waveforms import noise, rule_result, times_s, tone, window

BEARING = CATALOGUE["6205"]
SPEEDS_HZ = (29.5, 29.3, 29.65, 29.4, 29.7, 29.45)
FAINT, CLEAR = 0.18, 0.6
OUTER = "bearing_outer_race"


def snapshot(number, force, *, order=BEARING.bpfo, rate_hz=6400, apart_us=HOUR_US, **profile):
    """2,048 samples of blows that ring at 1.1 kHz, at a speed near the declared one."""
    seconds, shaft_hz = 2048 / rate_hz, SPEEDS_HZ[number % len(SPEEDS_HZ)]
    since_s = times_s(seconds, rate_hz) % (1 / (order * shaft_hz))
    blows = force * np.exp(-900 * since_s) * np.sin(2 * np.pi * 1100 * since_s)
    samples = blows + tone(shaft_hz, 0.05, seconds, rate_hz) + noise(0.05, seconds, rate_hz, seed=number)
    made = window(samples, rate_hz=rate_hz, **{"rpm": 1770, "bearing": BEARING} | profile)
    return replace(made, start_us=number * apart_us)


def named(assessment):
    return [each.fault for each in assessment.findings if each.fault.startswith("bearing")]


def alone(made):
    return named(Stream().feed([made]).assessments[0])


def bearing_outcomes(assessment):
    return [each.outcome for each in assessment.checks if each.check == "bearing"]


@pytest.mark.parametrize(("order", "fault"), [(BEARING.bpfo, OUTER), (BEARING.bpfi, "bearing_inner_race")])
def test_one_snapshot_names_a_race_that_makes_no_rhythm(order, fault):
    made = [snapshot(number, FAINT, order=order) for number in range(6)]
    assert [named(rule_result(each)) for each in made].count([]) >= 4
    assert [alone(each) for each in made].count([fault]) >= 5


def showing(number, evidence_db, **options):
    """The features of a sound snapshot, with an outer race's lines that give this much evidence."""
    features = extract(snapshot(number, 0, **options))
    (channel,) = features.channels
    hz = BEARING.bpfo * features.rpm / 60
    lines = RaceLines(channel.races[0].source, hz, depth=0.1, contrast=1, prominence=evidence_db / 2)
    channel = replace(channel, races=(lines,), indicators=channel.indicators | {"kurtosis": 4})
    return replace(features, channels=(channel,))


def counts(features):
    """For each snapshot, how many it took to name the defect. 0 where none is named."""
    assessments = MemoryRunner().process(features, FEATURES).assessments
    return [sum(found.windows for found in each.findings if found.fault == OUTER) for each in assessments]


@pytest.mark.parametrize("apart_us", [5 * MINUTE_US, DAY_US])
@pytest.mark.parametrize(
    ("evidence_db", "expected"),
    [
        ([12.1], [1]),
        ([9.1] * 8, [0, 0, 0, 4, 5, 6, 6, 6]),
        ([8.4] * 8, [0] * 8),
        ([11, 11, 11, 2, 11], [0, 2, 3, 0, 5]),
        ([90, 4, 4, 4], [1, 2, 0, 0]),
    ],
    ids=["clear", "faint", "steady tones", "gone", "one freak"],
)
def test_more_snapshots_need_less_of_each(evidence_db, expected, apart_us):
    features = [showing(number, db, apart_us=apart_us) for number, db in enumerate(evidence_db)]
    assert counts(features) == expected


def test_neither_a_late_snapshot_nor_one_after_a_repair_borrows_evidence():
    features = [*(showing(number, 11) for number in (2, 3)), showing(0, 11), showing(4, 11)]
    assert counts([*features, showing(5, 11, relearn_count=1)]) == [0, 2, 0, 3, 0]


def test_a_recording_s_verdict_counts_every_snapshot_behind_a_finding():
    runner, summary = MemoryRunner(), RecordingSummary(has_baseline=False)
    for number in range(6):
        summary.add(snapshot(number, 0), *runner.process([showing(number, 8.6)], FEATURES))
    diagnosis = summary.diagnosis(None)
    assert [bool(each.findings) for each in diagnosis.history] == [False] * 5 + [True]
    assert diagnosis.fault == OUTER
    assert "the last 6 snapshots together" in diagnosis.findings[0].evidence


def test_under_5_khz_only_a_channel_that_has_heard_the_defect_clears_it():
    forces = [0] * 2 + [CLEAR] * 4 + [0] * 6
    stream = Stream().feed(snapshot(number, force, rate_hz=3200) for number, force in enumerate(forces))
    outcomes = [bearing_outcomes(each) for each in stream.assessments]
    assert outcomes == [["not_checked"]] * 2 + [["failed"]] * 4 + [["passed"]] * 6
    assert [condition.fault for _, condition in stream.raised] == [OUTER]
    assert not stream.holding[-1]


def test_declared_vanes_at_a_race_s_frequency_are_not_blamed():
    shafts = (Shaft("pump", bearings=(Bearing("de", CATALOGUE["6203"]),), vanes=3),)
    made = (snapshot(number, CLEAR, order=3, bearing=None, shafts=shafts) for number in range(6))
    assert not any(map(named, Stream().feed(made).assessments))


@pytest.mark.parametrize("rate_hz", [3200, 6400])
@pytest.mark.parametrize(("force", "order"), [(0, 1), (2, 1), (CLEAR, 2), (CLEAR, 4.4)])
def test_noise_and_other_blows_never_add_up_to_a_race(rate_hz, force, order):
    made = (snapshot(number, force, order=order, rate_hz=rate_hz) for number in range(25))
    assert not any(map(named, Stream().feed(made).assessments))


def test_a_few_hard_knocks_are_no_race():
    rng, ringing = np.random.default_rng(0), 20 * np.exp(-np.arange(60) / 6) * np.sin(np.arange(60))
    for number in range(200):
        made = snapshot(number, 0)
        for start in rng.integers(0, 1980, 2):
            made.samples[0, start : start + 60] += ringing
        assert set(alone(made)) <= {"bearing_ball"}
