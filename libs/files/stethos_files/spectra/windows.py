"""A file's spectra as windows: in RMS by hertz, each with its machine and sensor, oldest first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stethos_common.assets import TELEMETRY_SENSOR
from stethos_common.clock import MINUTE_US, to_iso
from stethos_common.errors import BadInput, TooLarge
from stethos_common.limits import MAX_CHANNELS
from stethos_common.profiles import Channel, Profile
from stethos_common.sent_spectra import (
    NOISE_BANDWIDTH_LINES,
    TO_RMS,
    FrequencyUnit,
    SentSpectrum,
    hz_per_unit,
    sent_spectrum,
)
from stethos_common.units import UNITS, Quantity
from stethos_common.windows import Context, Window
from stethos_files import spectrum_scales as scales
from stethos_files.columns import words
from stethos_files.machines import as_identifier, setups_by_machine
from stethos_files.omissions import counted, is_tolerable
from stethos_files.setups import Setup
from stethos_files.spectra.readings import SpectrumReading
from stethos_files.tables import Table, check_loaded
from stethos_signals.spectrum_units import as_declared

# A line may lie this share of the spacing from its place, since exports round their frequencies.
UNEVEN_SHARE = 0.25
# 400 lines up to 2.5 kHz are 6.25 Hz apart, and 3,200 lines up to 24,000 CPM are 7.5 CPM apart.
SURELY_HERTZ_STEP = 7.0
# A point's directions are read one after the other. They are one reading if the speed held meanwhile.
ONE_VISIT_US, SAME_SPEED = 30 * MINUTE_US, 0.01
UNNAMED_CHANNEL = "amplitude"
TAKEN_AS_RMS = (
    "The file does not say whether its amplitudes are RMS or peak. They were taken as RMS, which errs on the "
    "high side: if they are not, pass --amplitude peak or peak_to_peak"
)
TAKEN_AS_HERTZ = "The file gives its frequencies no unit. They were taken as hertz: see --frequency-unit"


class _Assigned(NamedTuple):
    reading: SpectrumReading
    sensor: str
    channel: str
    scale: scales.AmplitudeScale


def spectrum_windows(readings: Iterable[SpectrumReading], table: Table, setup: Setup) -> list[Window]:
    by_machine: defaultdict[str, list[SpectrumReading]] = defaultdict(list)
    for reading in readings:
        by_machine[reading.labels.get("machine", "")].append(reading)
    if not by_machine:
        raise BadInput("it holds no amplitudes")
    windows: list[Window] = []
    size_bytes = 0
    for machine, own in setups_by_machine(list(by_machine), setup, table.omissions).items():
        placed = _named_apart(list(_placed(by_machine.pop(machine), table, own)))
        singles = []
        for window in _windows(placed, table, own):
            singles.append(window)
            size_bytes += window.spectrum.amplitudes.nbytes if window.spectrum else 0
            check_loaded(size_bytes, "this table of spectra, counted from 0 Hz,")
        windows += _joined(sorted(singles, key=lambda window: window.start_us))
    return sorted(windows, key=lambda window: window.start_us)


def _placed(readings: list[SpectrumReading], table: Table, setup: Setup) -> Iterator[_Assigned]:
    points = {each.labels.get("point", "") for each in readings}
    columns = {each.column.name for each in readings}
    if setup.sensor_id and len(points) > 1:
        others = {point for point in points if _sensor_of(point, setup)[0] != setup.sensor_id}
        if others == points:
            raise BadInput(f"it has no point {setup.sensor_id!r}: its points are {', '.join(sorted(points))}")
        table.omissions.leave_out(sorted(others), "as another sensor's")
        readings = [each for each in readings if each.labels.get("point", "") not in others]
    names = [_channel_name(each, has_columns=len(columns) > 1) for each in readings]
    shares = setup.columns_by_sensor(list(dict.fromkeys(names))) if points == {""} else {}
    owners = {name: sensor for sensor, own in shares.items() for name in own}
    if "" in points and not shares:
        raise BadInput("some rows name no point: fill the point's column in every row")
    for reading, name in zip(readings, names, strict=True):
        sensor, channel = _sensor_of(reading.labels.get("point", ""), setup) if not shares else ("", None)
        sensor = owners.get(name, "") if shares else setup.sensor_id or sensor
        if sensor:
            yield _Assigned(reading, sensor, channel or name, _scale(reading, table, setup))
        else:
            table.omissions.leave_out([name], "as another sensor's")


def _sensor_of(point: str, setup: Setup) -> tuple[str, str | None]:
    """A point is a sensor, a sensor's channel, whose name is then given too, or a sensor's part."""
    sensors = {name: spec for name, spec in setup.asset.sensors.items() if name != TELEMETRY_SENSOR}
    for name in filter(None, (setup.sensor_id, *sensors)):
        if words(name) == words(point):
            return name, None
    for name, spec in sensors.items():
        for channel in spec.channels:
            if words(channel) == words(point):
                return name, channel
    parts = [name for name, spec in sensors.items() if spec.part and words(spec.part) == words(point)]
    return parts[0] if len(parts) == 1 else as_identifier(point), None


def _channel_name(reading: SpectrumReading, *, has_columns: bool) -> str:
    direction, column = reading.labels.get("direction", ""), reading.column.name
    return (f"{direction} {column}".strip() if has_columns else direction or column) or UNNAMED_CHANNEL


def _scale(reading: SpectrumReading, table: Table, setup: Setup) -> scales.AmplitudeScale:
    labels, options = reading.labels, setup.options
    unit = reading.column.unit or labels.get("unit") or table.unit or ""
    if options.scale and "unit" in setup.sensor_overrides:
        # The factor gives the unit that the user names, whatever the file's is.
        scale = scales.AmplitudeScale("", scales.amplitude_in(unit))
    else:
        scale = scales.read_scale(unit)
    told = (reading.column.heading, *(labels.get(each, "") for each in ("unit", "amplitude", "kind")))
    stated = scale.amplitude or next(filter(None, map(scales.amplitude_in, told)), None)
    if stated and options.amplitude not in (None, stated):
        raise BadInput(f"it says that its amplitudes are {stated}, not {options.amplitude}: drop --amplitude")
    if not (stated or options.amplitude or scale.power):
        table.omissions.say(TAKEN_AS_RMS)
    is_envelope = scale.is_envelope or bool(options.envelope) or any(map(scales.tells_of_envelope, told))
    return scale._replace(amplitude=stated or options.amplitude, is_envelope=is_envelope)


def _named_apart(placed: list[_Assigned]) -> list[_Assigned]:
    """A point's velocity, acceleration and envelope are judged apart, so each needs a name of its own."""
    quantities: defaultdict[tuple[str, str], set[Quantity]] = defaultdict(set)
    for each in placed:
        if each.scale.unit and not each.scale.is_envelope:
            quantities[each.sensor, each.channel].add(UNITS[each.scale.unit].quantity)

    def name(each: _Assigned) -> str:
        if each.scale.is_envelope:
            return each.channel if scales.tells_of_envelope(each.channel) else f"{each.channel} envelope"
        quantity = UNITS[each.scale.unit].quantity if each.scale.unit else Quantity.VELOCITY
        is_plain = quantity is Quantity.VELOCITY or len(quantities[each.sensor, each.channel]) == 1
        return each.channel if is_plain else f"{each.channel} {quantity}"

    return [each._replace(channel=name(each)) for each in placed]


def _windows(placed: list[_Assigned], table: Table, setup: Setup) -> Iterator[Window]:
    """One for each channel of each reading."""
    specs = {sensor: setup.sensor(sensor) for sensor in {each.sensor for each in placed}}
    profiles = {sensor: setup.asset.profile(spec, setup.makers) for sensor, spec in specs.items()}
    if setup.asset.sensors:
        for sensor in sorted(specs.keys() - setup.asset.sensors.keys()):
            table.omissions.say(f"{setup.asset_id} declares no sensor {sensor}, so its bearing is unknown")
    for reading, sensor, channel, scale in placed:
        rpm = reading.rpm if setup.options.rpm is None else setup.options.rpm
        declared = {name.casefold(): name for name in specs[sensor].channels}
        try:
            window = Window.of_spectrum(
                _spectrum(reading, scale, rpm, profiles[sensor], table, setup),
                asset=setup.asset_id,
                sensor=sensor,
                start_us=reading.time_us or 0,
                channels=(Channel(declared.get(channel.casefold(), channel), scale.unit),),
                profile=profiles[sensor],
                context=Context(rpm, reading.load, setup.options.program),
            )
            yield as_declared(window, specs[sensor])
        except BadInput as error:
            place = (reading.labels.get("machine"), reading.labels.get("point"), channel)
            when = f" of {to_iso(reading.time_us)}" if reading.time_us else ""
            raise type(error)(f"{' '.join(filter(None, place))}{when}: {error}") from None


def _spectrum(
    reading: SpectrumReading,
    scale: scales.AmplitudeScale,
    rpm: float | None,
    profile: Profile,
    table: Table,
    setup: Setup,
) -> SentSpectrum:
    step, amplitudes = _evenly_spaced(reading, table)
    to_hz = hz_per_unit(_frequency_unit(reading, step, table, setup), rpm or profile.rpm)
    to_hz *= 1000 if (reading.frequency_column.unit or "").casefold() == "khz" else 1
    taper = setup.options.taper or scales.taper_in(reading.labels.get("taper", ""))
    if scale.power == "density":
        amplitudes = amplitudes * step * to_hz * NOISE_BANDWIDTH_LINES[taper or "hann"]
    if scale.power:
        amplitudes = np.sign(amplitudes) * np.sqrt(np.abs(amplitudes))
    return sent_spectrum(
        amplitudes[None] * TO_RMS[scale.amplitude or "rms"] * abs(setup.options.scale or 1),
        first_hz=to_hz * float(reading.frequencies[0]),
        resolution_hz=to_hz * step,
        taper=taper,
        is_envelope=scale.is_envelope,
    )


def _evenly_spaced(reading: SpectrumReading, table: Table) -> tuple[float, np.ndarray]:
    """The spacing, and an amplitude for each line. A few that are missing are filled in."""
    frequencies = reading.frequencies
    steps = np.diff(frequencies)
    if not len(steps) or not steps.all():
        raise BadInput(
            "a frequency comes twice, or is the only one: give each spectrum its own column, or its own "
            "date, point or direction, and its frequencies all their digits"
        )
    lines = np.r_[0, np.cumsum(np.maximum(np.rint(steps / np.median(steps)), 1))]
    step = float((frequencies[-1] - frequencies[0]) / lines[-1])
    is_even = np.abs(frequencies - frequencies[0] - lines * step).max() <= UNEVEN_SHARE * step
    missing = int(lines[-1]) + 1 - len(lines) if is_even else 0
    if not is_even or not is_tolerable(missing, len(lines)):
        raise BadInput(
            "the frequencies are not evenly spaced: export every line of the spectrum, not its peaks"
        )
    if missing:
        table.omissions.say(
            f"Filled in from the neighbours: {counted(missing, 'missing line')} of a spectrum"
        )
    return step, np.interp(np.arange(lines[-1] + 1), lines, reading.amplitudes)


def _frequency_unit(reading: SpectrumReading, step: float, table: Table, setup: Setup) -> FrequencyUnit:
    column, given = reading.frequency_column, setup.options.frequency_unit
    told = (column.unit or "", column.name, reading.labels.get("frequency_unit", ""))
    stated = (
        "hz" if told[0].casefold() == "khz" else next(filter(None, map(scales.frequency_unit_in, told)), None)
    )
    if stated and given not in (None, stated):
        raise BadInput(f"it says that its frequencies are in {stated}, not {given}: drop --frequency-unit")
    if unit := stated or given:
        return unit
    if step > SURELY_HERTZ_STEP:
        raise BadInput("its frequencies could be in hertz or in CPM: pass --frequency-unit hz or cpm")
    table.omissions.say(TAKEN_AS_HERTZ)
    return "hz"


def _joined(singles: list[Window]) -> list[Window]:
    """The directions of one visit to a point, as the channels of one window."""
    visits: list[list[Window]] = []
    latest: dict[tuple[object, ...], list[Window]] = {}
    for window in singles:
        lines = window.spectrum
        assert lines
        key = window.sensor, f"{lines.resolution_hz:.4g}", window.values.shape, lines.first_line, lines.taper
        visit = latest.get((*key, lines.is_envelope))
        if visit is None or not _is_same_visit(visit, window):
            visit = latest[*key, lines.is_envelope] = []
            visits.append(visit)
        visit.append(window)
        if len(visit) > MAX_CHANNELS:
            raise TooLarge(f"it has over {MAX_CHANNELS} channels, which is the limit: choose with --channel")
    return list(map(_as_one, visits))


def _is_same_visit(visit: list[Window], window: Window) -> bool:
    first = visit[0]
    rpm, own_rpm = first.context.rpm or 0, window.context.rpm or 0
    return (
        window.start_us - first.start_us <= ONE_VISIT_US
        and abs(own_rpm - rpm) <= SAME_SPEED * rpm
        and all(each.channels[0].name != window.channels[0].name for each in visit)
    )


def _as_one(visit: list[Window]) -> Window:
    spectra = [each.spectrum for each in visit if each.spectrum]
    return replace(
        visit[0],
        channels=tuple(each.channels[0] for each in visit),
        samples=np.vstack([each.samples for each in visit]),
        spectrum=replace(spectra[0], amplitudes=np.vstack([each.amplitudes for each in spectra])),
    )
