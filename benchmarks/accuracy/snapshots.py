"""What a battery sensor would make of the CWRU, ADI and gearbox recordings, and a cheap sensor on a fan."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from benchmarks.accuracy.labelled import Recording, bearing_defect, count_row, recordings
from benchmarks.accuracy.rows import Row
from stethos.pipeline.offline import Analyser
from stethos_common.vocabulary import Severity, State
from stethos_diagnosis.summary import Diagnosis

LINE = 13
HOUR_S = 3600
# The filter has settled after this many samples.
SETTLED = 32
# The check was fitted on these sizes of CWRU's defects, with its healthy motor, and on these of ADI's speeds.
FITTED_GROUPS = ("007", "028", "healthy", "600rpm", "1800rpm", "3000rpm")
# The gearboxes whose bearings are all sound.
SOUND_GEARBOXES = ("spur1", "spur2", "spur3")
FAN_BASELINE_FILES = 20


class Sensor(NamedTuple):
    name: str
    sample_rate_hz: int
    length: int
    speeds: Sequence[float]
    """Of each snapshot, as a share of the stated speed."""
    target_pct: int | None


SENSORS = (
    Sensor("4,096 at 3.2 kHz", 3200, 4096, [1], 75),
    Sensor("2,048 at 6.4 kHz", 6400, 2048, [1], 70),
    Sensor("six such", 6400, 2048, [1] * 6, 90),
    Sensor("six, 1 to 3% under the stated speed", 6400, 2048, [0.98, 0.99, 0.975, 0.985, 0.97, 0.98], None),
)


def snapshots(recording: Recording, sensor: Sensor) -> list[Recording]:
    """Spread evenly over the recording, behind a low-pass filter at half the sensor's rate."""
    assert recording.flags.sample_rate
    samples = np.array(list(recording.channels.values()))
    samples -= samples.mean(axis=1, keepdims=True)
    taken = []
    for place, speed in enumerate(sensor.speeds):
        ratio = Fraction(sensor.sample_rate_hz / speed / recording.flags.sample_rate).limit_denominator(300)
        length = int((sensor.length + 2 * SETTLED) / ratio) + 1
        share = place / (len(sensor.speeds) - 1) if len(sensor.speeds) > 1 else 0.5
        part = samples[:, round(share * (samples.shape[1] - length)) :][:, :length]
        slow = resample_poly(part, ratio.numerator, ratio.denominator, axis=1)
        channels = dict(zip(recording.channels, slow[:, SETTLED : SETTLED + sensor.length], strict=True))
        flags = recording.changed(sample_rate=sensor.sample_rate_hz).flags
        taken.append(Recording(recording.name, recording.label, recording.columns, flags, channels))
    return taken


def diagnose(taken: Sequence[Recording]) -> Diagnosis:
    """As one table, with an hour between the snapshots."""
    flags, names = taken[0].flags, taken[0].channels
    assert flags.sample_rate
    table = {name: np.concatenate([each.channels[name] for each in taken]) for name in names}
    within_s = np.arange(len(next(iter(names.values())))) / flags.sample_rate
    table["time"] = (HOUR_S * np.arange(len(taken))[:, None] + within_s).ravel()
    return Analyser(flags).diagnose(table)


def _simple_defect(taken: Sequence[Recording]) -> str | None:
    """The textbook method's, where a third of the snapshots agree."""
    named = [each.textbook_defect() for each in taken]
    return next((each for each in named if each and 3 * named.count(each) >= len(named)), None)


def rows(data: Path, quick: bool = False) -> list[Row]:
    everything = [each for name in ("cwru", "adi") for each in recordings(data / name)]
    gearboxes = [each for each in recordings(data / "gearbox") if each.columns["group"] in SOUND_GEARBOXES]
    sound = [each for each in everything if not each.label.startswith("bearing")] + gearboxes
    races = [each for each in everything if each.label.endswith("race")]
    races = [each for each in races if each.diagnose().fault == each.label]
    sensors, every = (SENSORS[:3], 5) if quick else (SENSORS, 1)
    return [*(row for each in sensors for row in _sensor_rows(each, races, sound[::every])), *fan_rows(data)]


def _sensor_rows(sensor: Sensor, races: list[Recording], sound: list[Recording]) -> list[Row]:
    faulty, fine = ([snapshots(each, sensor) for each in chosen] for chosen in (races, sound))
    ours = np.array([diagnose(each).fault == each[0].label for each in faulty])
    simple = np.array([_simple_defect(each) == each[0].label for each in faulty])
    is_held_out = np.array([not each.columns["group"].endswith(FITTED_GROUPS) for each in races])
    target = (sensor.target_pct, 100) if sensor.target_pct else None
    blamed = (bearing_defect(diagnose(each)) for each in fine)
    return [
        count_row(LINE, f"Race faults still named from {sensor.name}", ours, simple, at_least=target),
        count_row(LINE, "Those that were held out", ours[is_held_out], simple[is_held_out]),
        count_row(LINE, "Sound bearings blamed", blamed, map(_simple_defect, fine), at_most=(1, 200)),
    ]


def fan_rows(data: Path) -> list[Row]:
    """Each speed's first recordings are the baseline of its others, and of the fan when it is off."""
    by_speed: dict[str, list[Recording]] = {}
    for each in {each.name: each for each in recordings(data / "ceiling_fan")}.values():
        by_speed.setdefault(each.columns["group"], []).append(each)
    off = by_speed.pop("off")
    normal, stopped = [], []
    for own in by_speed.values():
        analyser = Analyser(own[0].flags, baselines=[each.channels for each in own[:FAN_BASELINE_FILES]])
        judged = (analyser.diagnose(each.channels) for each in own[FAN_BASELINE_FILES:])
        normal += [each.state is State.ASSESSED and each.severity is Severity.NORMAL for each in judged]
        stopped += [analyser.diagnose(each.channels).state is State.STOPPED for each in off]
    return [
        count_row(LINE, "Ceiling fan normal against its speed's baseline", normal, (), at_least=(1, 1)),
        count_row(LINE, "Ceiling fan stopped when off", stopped, (), at_least=(1, 1)),
    ]
