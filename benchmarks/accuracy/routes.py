"""A simulated year of a monthly route, loaded from one file, and spectra made from real recordings."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import yaml
from msgspec.structs import replace as replace_fields

from benchmarks.accuracy.labelled import count_row
from benchmarks.accuracy.rows import Row
from stethos.pipeline.memory import MemoryRunner
from stethos.pipeline.offline import Analyser
from stethos_common.clock import DAY_US, HOUR_US, MINUTE_US, to_iso, to_us
from stethos_common.events import FaultEvent
from stethos_common.windows import Window
from stethos_diagnosis.baselines.visits import Visit, time_to_limit
from stethos_diagnosis.machine.zones import velocity_limits
from stethos_diagnosis.references import learn_references
from stethos_features.stage import extract
from stethos_files.flags import Flags
from stethos_files.manifests import read_manifest
from stethos_signals.simulator import RandomCase, random_case, vibration_window
from stethos_signals.simulator.collector import envelope_of, spectrum_of

LINE = 15
START_US, MONTH_US, MONTHS = 1_767_600_000_000_000, 30 * DAY_US, 12
# The checks were tuned on seeds under this.
FIRST_SEED = 50_000
# Of every ten machines, so many develop their faults.
FAULTY_IN_TEN = 3
# A fault starts in one of these months, and doubles in this many until it is this much of its extent.
ONSET_MONTHS, DOUBLING_MONTHS, FIRST_SHARE, LAST_SHARE = (6, 9), 1.0, 0.25, 1.25
# How the probe is held changes all of a reading, and more so what lies over its mounting's resonance.
GAIN_SCATTER, HIGH_GAIN_SCATTER, HIGH_FROM_HZ = 0.12, 0.25, 1500.0
# Now and then a probe slips, and that reading is far too high.
SLIP_SHARE, SLIP_GAIN = 0.02, 1.8
LOAD_SCATTER_PCT, DRIVE_SPEED_SCATTER, TACHOMETER_SCATTER = 10.0, 0.02, 0.002
# The simple method alarms at twice the first reading, in either overall value.
SIMPLE_GROWTH = 2.0


class RouteMachine(NamedTuple):
    name: str
    case: RandomCase
    onset_month: int | None
    rng: np.random.Generator


def route_machines(count: int, first_seed: int) -> list[RouteMachine]:
    machines: list[RouteMachine] = []
    seed = first_seed
    while len(machines) < count:
        seed += 1
        case, rng = random_case(seed), np.random.default_rng(seed)
        is_faulty = len(machines) % 10 < FAULTY_IN_TEN
        if case.asset["sensors"]["s"]["unit"] == "g" and (case.faults or not is_faulty):
            onset = int(rng.integers(*ONSET_MONTHS)) if is_faulty else None
            machines.append(RouteMachine(f"M{len(machines) + 1:02}", case, onset, rng))
    return machines


def _waveform(machine: RouteMachine, month: int, time_us: int) -> Window:
    """What the probe feels on that day."""
    case, rng, usual = machine.case, machine.rng, machine.case.operation
    share = 0.0
    if machine.onset_month is not None and month >= machine.onset_month:
        share = min(FIRST_SHARE * 2 ** ((month - machine.onset_month) / DOUBLING_MONTHS), LAST_SHARE)
    load = float(np.clip(usual.load + rng.normal(0, LOAD_SCATTER_PCT), 30, 100))
    # A motor slips by about 2.5% at full load.
    speed = 1 - 0.025 * (load - usual.load) / 100
    speed *= 1 + rng.normal(0, DRIVE_SPEED_SCATTER) * (case.asset["supply"] == "drive")
    faults = {site: share * extent for site, extent in usual.faults.items() if share}
    operation = replace(usual, rpm=speed * (usual.rpm or 0), load=load, faults=faults)
    window = vibration_window(case.machine, operation, start_us=time_us, seconds=3.2)
    is_high = np.fft.rfftfreq(window.length, 1 / window.sample_rate_hz) > HIGH_FROM_HZ
    gains = rng.lognormal(0, GAIN_SCATTER, (3, 1)) * np.where(is_high, rng.lognormal(0, HIGH_GAIN_SCATTER), 1)
    gains *= SLIP_GAIN if rng.random() < SLIP_SHARE else 1
    return replace_fields(
        window, samples=np.fft.irfft(np.fft.rfft(window.samples) * gains).astype(np.float32)
    )


def _rows_of_visit(machine: RouteMachine, month: int, time_us: int) -> Iterator[list[Any]]:
    """Velocity spectra in three directions, and in the first the overalls and an envelope spectrum."""
    window = _waveform(machine, month, time_us)
    rpm = (window.context.rpm or 0) * (1 + machine.rng.normal(0, TACHOMETER_SCATTER))
    head = [machine.name, "s", to_iso(time_us)[:16], f"{rpm:.0f}" if machine.case.is_speed_measured else ""]
    top_hz = 2000.0 if machine.case.asset["kind"] == "gearbox" else 1000.0
    first = replace_fields(window, channels=window.channels[:1], samples=window.samples[:1])
    velocity = spectrum_of(window, top_hz=top_hz, lines=1600)
    envelope = spectrum_of(first, top_hz=1000, lines=800, unit="g", is_envelope=True)
    for spectrum, unit in ((velocity, "mm/s RMS"), (envelope, "gE RMS")):
        assert spectrum.spectrum
        for direction, lines in zip("HVA", spectrum.values.tolist(), strict=False):
            for line, amplitude in enumerate(lines):
                yield [
                    *head,
                    direction,
                    unit,
                    f"{line * spectrum.spectrum.resolution_hz:g}",
                    f"{amplitude:.3g}",
                ]
    overall = extract(velocity).channels[0].velocity.rms_mm_s  # type: ignore[union-attr]
    yield [*head, "H", "mm/s RMS", "", f"{overall:.3g}"]
    yield [*head, "H", "gE", "", f"{envelope_of(first).samples.mean():.3g}"]


def write_route(folder: Path, machines: list[RouteMachine]) -> dict[tuple[str, str], list[float]]:
    """Writes route.csv and plant.yaml. Gives the overall values, by machine and unit."""
    assets = {each.name: each.case.asset for each in machines}
    for asset in assets.values():
        asset["sensors"] = {"s": {"shaft": asset["sensors"]["s"]["shaft"]}}
    (folder / "plant.yaml").write_text(yaml.safe_dump({"assets": assets}, sort_keys=False))
    overalls: defaultdict[tuple[str, str], list[float]] = defaultdict(list)
    with (folder / "route.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["Machine", "Point", "Date", "RPM", "Direction", "Unit", "Frequency [Hz]", "Value"])
        for month in range(MONTHS):
            for place, machine in enumerate(machines):
                visit = list(
                    _rows_of_visit(machine, month, START_US + month * MONTH_US + 5 * place * MINUTE_US)
                )
                table.writerows(visit)
                for *_, unit, _, value in visit[-2:]:
                    overalls[machine.name, unit].append(float(value))
    return overalls


def replayed(folder: Path) -> defaultdict[str, list[FaultEvent]]:
    """By machine, what `stethos replay route.csv --asset-file plant.yaml` prints."""
    analyser = Analyser(Flags(asset_file=folder / "plant.yaml"))
    events = defaultdict(list)
    for event in analyser.replay(folder / "route.csv", analyser.summary(), []):
        events[event.data.asset].append(event)
    return events


def month_of(event: FaultEvent) -> int:
    return (to_us(event.time) - START_US) // MONTH_US


def route_rows(count: int, first_seed: int = FIRST_SEED) -> list[Row]:
    machines = route_machines(count, first_seed)
    with TemporaryDirectory() as folder:
        overalls = write_route(Path(folder), machines)
        events = replayed(Path(folder))
    sound = [each for each in machines if each.onset_month is None]
    faulty = [each for each in machines if each.onset_month is not None]
    simple = {name for (name, _), values in overalls.items() if max(values) >= SIMPLE_GROWTH * values[0]}

    def is_within_limit(machine: RouteMachine) -> bool:
        """A slipped probe can put a reading past the standard's limit, and then an alarm is due."""
        grades = velocity_limits(machine.case.machine.profile)
        return grades is None or max(overalls[machine.name, "mm/s RMS"]) < grades.start

    within = list(filter(is_within_limit, sound))

    def is_caught(machine: RouteMachine) -> bool:
        """Not before its fault began, and never cleared."""
        own = events[machine.name]
        is_early = any(month_of(each) < (machine.onset_month or 0) for each in own)
        return bool(own) and not is_early and not any(each.type.endswith("cleared") for each in own)

    def is_named(machine: RouteMachine) -> bool:
        return any(
            each.data.fault == site.fault for each in events[machine.name] for site in machine.case.faults
        )

    return [
        count_row(
            LINE,
            "Simulated route: sound machines with an alarm in a year",
            (events[each.name] for each in sound),
            (each.name in simple for each in sound),
        ),
        count_row(
            LINE,
            "Simulated route: the same, of those whose overall velocity stayed within its limit",
            (events[each.name] for each in within),
            (each.name in simple for each in within),
            at_most=(2, 35),
        ),
        count_row(
            LINE,
            "Simulated route: faulty machines in alarm, and not before",
            map(is_caught, faulty),
            (each.name in simple for each in faulty),
            at_least=(13, 15),
        ),
        count_row(LINE, "Simulated route: faults named", map(is_named, faulty), [False] * len(faulty)),
    ]


def time_to_limit_row(trends: int) -> Row:
    """Levels that grow by a steady share or a steady step, as seen when they are halfway to their limit."""
    rng, inside, simple = np.random.default_rng(FIRST_SEED), [], []
    while len(inside) < trends:
        months, is_straight = rng.uniform(6, 14), rng.random() < 0.5
        shares = np.maximum(np.arange(-4, round(0.6 * months) + 1), 0) / months
        levels = (1 + 3 * shares if is_straight else 4**shares) * rng.lognormal(0, GAIN_SCATTER, len(shares))
        visits = [Visit(month * MONTH_US, level) for month, level in enumerate(levels.tolist())]
        left_hours = (1 - shares[-1]) * months * MONTH_US / HOUR_US
        if found := time_to_limit(visits, 4.0, ""):
            inside.append(found.low_hours <= left_hours <= found.high_hours)
            step = levels[-1] - levels[-2]
            simple.append(0.5 <= (4 - levels[-1]) / step * MONTH_US / HOUR_US / left_hours <= 2)
    return count_row(
        LINE, "Simulated route: the limit comes within the time's range", inside, simple, at_least=(7, 10)
    )


def _faults(window: Window, before: Window | None = None) -> list[str]:
    runner = MemoryRunner(baselines=learn_references([[extract(before)]] if before else []))
    return [finding.fault for finding in runner.process([window]).assessments[0].findings]


def _is_louder(window: Window, before: Window) -> bool:
    now, then = (np.square(each.values[:, 8:]).sum(axis=1) for each in (window, before))
    return bool((now > 1.5**2 * then).any())


def real_rows(data: Path) -> list[Row]:
    """Spectra of ADI's recordings. The simple method takes 1.5 times the baseline's RMS for each fault."""
    recordings = []
    for row in read_manifest(data / "adi" / "manifest.csv"):
        windows = list(row.messages())
        whole = replace_fields(windows[0], samples=np.hstack([each.samples for each in windows]))
        recordings.append((row.label or "", (row.flags.rpm, row.columns["load_lb"]), whole))
    kinds: dict[str, dict[str, Any]] = {
        "velocity": {"top_hz": 1000, "lines": 1600},
        "acceleration": {"top_hz": 4000, "lines": 3200, "unit": "g"},
        "envelope": {"top_hz": 1000, "lines": 1600, "unit": "g", "is_envelope": True},
    }
    results = []
    for kind, settings in kinds.items():
        spectra = [(label, regime, spectrum_of(whole, **settings)) for label, regime, whole in recordings]
        healthy = {regime: each for label, regime, each in spectra if label == "normal"}
        judged = [
            (
                label,
                _faults(each, None if label == "normal" else healthy[regime]),
                _is_louder(each, healthy[regime]),
            )
            for label, regime, each in spectra
        ]
        for what, labels, is_hit in (
            ("faults flagged", lambda label: label != "normal", lambda _, faults: bool(faults)),
            (
                "race faults named",
                lambda label: label.endswith("race"),
                lambda label, faults: label in faults,
            ),
            (
                "good bearings blamed",
                lambda label: not label.startswith("bearing"),
                lambda _, faults: any(each.startswith("bearing") for each in faults),
            ),
        ):
            own = [each for each in judged if labels(each[0])]
            ours = (is_hit(label, faults) for label, faults, _ in own)
            results.append(count_row(LINE, f"ADI {kind} spectra: {what}", ours, (each[2] for each in own)))
    return results


def rows(data: Path, quick: bool = False) -> list[Row]:
    return [*route_rows(10 if quick else 50), time_to_limit_row(200), *real_rows(data)]
