"""Race defects in snapshots, which are too short to show a rhythm. Evidence adds up from one to the next.

docs/reference/bearing-checks.md gives the method.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from stethos_common.assessments import Finding
from stethos_common.checks import Outcome
from stethos_common.features import ChannelFeatures, Features, RaceLines
from stethos_common.forcing import SourceKind
from stethos_diagnosis.checks.bearing import BEARING, describe_frequency, placed, severity_of
from stethos_diagnosis.checks.defects import TONE_KURTOSIS
from stethos_diagnosis.checks.families import Lines
from stethos_diagnosis.checks.rule import finding, vibration_channels
from stethos_diagnosis.machine.bearing_defects import Defect
from stethos_diagnosis.machine.kinematics import Kinematics
from stethos_diagnosis.machine.standstill import KNOCK_KURTOSIS
from stethos_diagnosis.results import CheckResult, Threshold

# The weights and limits were fitted on half of the CWRU and ADI recordings, against their sound bearings, a
# gearbox, simulated trains and noise. docs/reference/accuracy.md gives the figures of the other half.
# The envelope's first line counts by its decibels over USUAL_DEPTH. Under FAINTEST_DEPTH nothing strikes.
USUAL_DEPTH, FAINTEST_DEPTH = 0.1, 0.06
CONTRAST_WEIGHT, DB_PER_DEVIATION = 1.5, 2.0
# A search finds lines anywhere in its range by chance, and a defect's lie near its middle. So from the first
# of these misses to the second, a rate loses up to MISS_DB.
MISSES, MISS_DB = (0.003, 0.013), 12.0
# One that misses the defect's and lies on a harmonic of the shaft has a likelier cause, and loses more.
IN_STEP_MISS_DB = 18.0
# A sound bearing's own tones leave the waveform no peakier than noise.
SMOOTH_DB = 2.0
# One snapshot needs the first. Chance evens out over several, and they need a mean that falls towards the
# second, which a sound machine's steady lines can give.
SINGLE_DB, STEADY_DB = 12.0, 6.0
SNAPSHOTS_KEPT, STEPS_PER_DB = 6, 10
# No snapshot counts for more than this towards later ones, and one with less than this shows nothing.
MOST_KEPT_DB, FAINTEST_DB = 20.0, 3.0
# A cheap sensor's clock wanders by a few per cent.
SAME_RATE = 0.1
EVIDENCE_SOURCE = "sound bearings' rows of lines are fainter"


class SnapshotTally(Struct, frozen=True, array_like=True):
    """What a sensor's last snapshots showed."""

    evidence: dict[str, bytes] = {}
    """By channel and race, in steps, the newest first. It ends with the oldest that showed anything."""
    heard_on: tuple[str, ...] = ()
    """The channels that have shown a defect, and so can hear one however low the sample rate is."""
    sample_rate_hz: float = 0.0


class _RaceRow(NamedTuple):
    """One race's lines on one channel, in this snapshot and those before it."""

    channel: ChannelFeatures
    defect: Defect
    lines: RaceLines
    evidence_db: tuple[float, ...]
    """The newest first."""

    @property
    def snapshots(self) -> int:
        """How many of the last show it best."""
        if self.evidence_db[0] < FAINTEST_DB:
            return 1
        return max(range(1, len(self.evidence_db) + 1), key=lambda n: self.mean_db(n) / _needed_db(n))

    @property
    def margin(self) -> float:
        return self.mean_db(self.snapshots) / _needed_db(self.snapshots)

    def mean_db(self, snapshots: int) -> float:
        return fmean(self.evidence_db[:snapshots])


def add_up(
    results: list[CheckResult], features: Features, tally: SnapshotTally
) -> tuple[list[CheckResult], SnapshotTally]:
    """The rules' results with what this snapshot and those before it show, and the tally with this one."""
    if not any(each.races for each in features.channels):
        return results, tally
    if not math.isclose(tally.sample_rate_hz, features.sample_rate_hz, rel_tol=SAME_RATE):
        tally = SnapshotTally()
    machine = Kinematics.of(features)
    rows = list(_rows(features, machine, tally))
    own = [each for each in results if each.check.check == BEARING.name]
    if not any(each.findings for each in own):
        own = _with_failures(own, rows, features, machine)
    failed = [each.check.channel or "" for each in own if each.findings]
    heard_on = tuple(dict.fromkeys([*tally.heard_on, *failed]))
    own += _passes_where_heard(own, rows, heard_on)
    evidence = tally.evidence | {_key(row.channel, row.lines): _steps(row.evidence_db) for row in rows}
    kept = {key: steps for key, steps in evidence.items() if steps}
    return _in_place(results, own, features), SnapshotTally(kept, heard_on, features.sample_rate_hz)


def _needed_db(snapshots: int) -> float:
    return STEADY_DB + (SINGLE_DB - STEADY_DB) / math.sqrt(snapshots)


def _steps(evidence_db: Sequence[float]) -> bytes:
    return bytes(round(STEPS_PER_DB * min(each, MOST_KEPT_DB)) for each in evidence_db).rstrip(b"\0")


def _key(channel: ChannelFeatures, lines: RaceLines) -> str:
    return f"{channel.channel.name}/{lines.source}"


def _rows(features: Features, machine: Kinematics, tally: SnapshotTally) -> Iterator[_RaceRow]:
    defects = {each.source.label: each for each in machine.defects}
    for channel in features.channels:
        # Two knocks make a row of lines too, so a snapshot that a few of them fill says nothing.
        for lines in channel.races if channel.indicators["kurtosis"] <= KNOCK_KURTOSIS else ():
            if defect := defects.get(lines.source):
                now_db = _evidence_db(lines, channel, defect, machine, Lines((), 1 / features.duration_s))
                earlier = tally.evidence.get(_key(channel, lines), b"")[: SNAPSHOTS_KEPT - 1]
                yield _RaceRow(channel, defect, lines, (now_db, *(each / STEPS_PER_DB for each in earlier)))


def _evidence_db(
    row: RaceLines, channel: ChannelFeatures, defect: Defect, machine: Kinematics, lines: Lines
) -> float:
    hz = row.frequency_hz
    rival = machine.sound_source_at(hz, lines.step_error_hz(hz))
    is_sound = lines.follows_mains(hz) or (rival and rival.kind is not SourceKind.SHAFT)
    if is_sound or row.depth < FAINTEST_DEPTH:
        return 0.0
    envelope_db = 20 * (math.log10(row.depth / USUAL_DEPTH) + CONTRAST_WEIGHT * math.log10(row.contrast))
    near, far = MISSES
    miss = min(max(abs(hz / (defect.order * machine.shaft_hz) - 1), near), far)
    doubt_db = (IN_STEP_MISS_DB if rival else MISS_DB) * (miss - near) / (far - near)
    if channel.indicators["kurtosis"] < TONE_KURTOSIS:
        doubt_db += SMOOTH_DB
    return max(envelope_db + DB_PER_DEVIATION * row.prominence - doubt_db, 0.0)


def _with_failures(
    own: list[CheckResult], rows: Sequence[_RaceRow], features: Features, machine: Kinematics
) -> list[CheckResult]:
    """Only the clearest race is named: each one's sidebands lie near the other's lines."""
    guilty = sorted((row for row in rows if row.margin >= 1), key=lambda row: -row.margin)
    by_channel = {each.check.channel: each for each in own}
    for row in guilty:
        if row.defect == guilty[0].defect:
            name, count = row.channel.channel.name, row.snapshots
            threshold = Threshold(round(_needed_db(count), 1), "dB", EVIDENCE_SOURCE)
            found = _finding(row, features, machine)
            by_channel[name] = BEARING.failed(name, row.mean_db(count), threshold, [found])
    return list(by_channel.values())


def _finding(row: _RaceRow, features: Features, machine: Kinematics) -> Finding:
    hz, pattern, profile = row.lines.frequency_hz, row.defect.pattern, features.profile
    evidence = (
        f"The spectrum and the envelope both have a row of lines at {hz:.1f} Hz "
        f"({hz / machine.shaft_hz:.2f} × speed) and its harmonics"
    )
    if features.speed_source == "estimated":
        evidence += f", at an estimated {features.rpm:.0f} rpm"
    if row.snapshots > 1:
        evidence += f", taking the last {row.snapshots} snapshots together"
    evidence += f". {describe_frequency(row.defect, profile)}"
    severity = severity_of(row.channel, row.lines.depth, machine.shaft_hz)
    found = finding(pattern.fault, row.channel, severity, evidence, hz, row.margin)
    found = replace(found, symptoms=(pattern.symptom,), windows=row.snapshots)
    return placed(found, (row.defect,), profile)


def _passes_where_heard(
    own: list[CheckResult], rows: Sequence[_RaceRow], heard_on: Sequence[str]
) -> list[CheckResult]:
    """Quiet at a low sample rate proves nothing, unless the channel has heard this bearing's defect before.

    Without that, an alarm from such a sensor could never clear.
    """
    judged = {each.check.channel for each in own}
    passes = {}
    for row in sorted(rows, key=lambda row: row.margin):
        name, count = row.channel.channel.name, row.snapshots
        if name in heard_on and name not in judged and row.margin < 1:
            threshold = Threshold(round(_needed_db(count), 1), "dB", EVIDENCE_SOURCE)
            passes[name] = BEARING.passed(name, row.mean_db(count), threshold, "The lines have faded")
    return list(passes.values())


def _in_place(results: list[CheckResult], own: list[CheckResult], features: Features) -> list[CheckResult]:
    """With `own` as the bearing's. One that was not checked stands for the channels that have no other."""
    made = [each for each in own if each.check.outcome is not Outcome.NOT_CHECKED]
    others = [each for each in results if each.check.check != BEARING.name]
    first = next((place for place, each in enumerate(results) if each.check.check == BEARING.name), 0)
    is_whole = len(made) == len(vibration_channels(features))
    return others[:first] + (made if is_whole else own) + others[first:]
