"""Which of a train's forcing frequencies a plot marks: those of the faults found, and then the nearest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from stethos_common.forcing import Source, SourceKind, forcing_frequencies
from stethos_common.profiles import Profile
from stethos_common.vocabulary import Fault

# One bearing with three harmonics of each defect, its cage and its shaft. More cannot be read at a glance.
MOST_CURSORS = 11
# Closer than this share, two cursors are one line: coupled shafts, or two bearings of one size.
SAME_LINE = 1e-3


class FrequencyCursor(NamedTuple):
    label: str
    frequency_hz: float
    fault: str | None
    """The fault that a line here points to."""
    shaft: str | None = None
    """In a declared train."""
    is_found: bool = False


class FoundFault(NamedTuple):
    fault: str
    shaft: str | None = None
    """With none, it is taken to be at the nearest source that can give it."""

    @classmethod
    def parse(cls, text: str) -> "FoundFault":
        """From `fault` or `fault:shaft`."""
        return cls(*text.split(":", 1))


class CursorMark(NamedTuple):
    """Multiples of one kind of source, and the faults that show there."""

    kind: SourceKind
    name: str
    faults: tuple[Fault, ...]
    multiples: tuple[int, ...] = (1,)
    """Marked where one of the faults was found."""
    reach: tuple[int, ...] = ()
    """Otherwise, the greatest distance from the sensor at which each multiple is marked."""


_OWN_SHAFT, _NEXT_SHAFT, _ANYWHERE = 0, 1, 99
_GEAR_FAULTS = (Fault.GEAR_WEAR, Fault.GEAR_TOOTH)
_HARMONICS, _ALL_ON_OWN_SHAFT = (1, 2, 3), (_OWN_SHAFT,) * 3

SPECTRUM_MARKS = (
    CursorMark(SourceKind.SHAFT, "", (Fault.UNBALANCE, Fault.BENT_SHAFT), (1,), (_ANYWHERE,)),
    CursorMark(SourceKind.SHAFT, "", (Fault.MISALIGNMENT,), (2,), (_OWN_SHAFT,)),
    CursorMark(SourceKind.SHAFT, "", (Fault.LOOSENESS, Fault.RUB), (3,), (_OWN_SHAFT,)),
    CursorMark(SourceKind.MESH, "Mesh", _GEAR_FAULTS, _HARMONICS, (_ANYWHERE,)),
    CursorMark(SourceKind.WAVE_GENERATOR, "Wave generator", _GEAR_FAULTS, _HARMONICS, (_ANYWHERE,)),
    CursorMark(SourceKind.PIN_MESH, "Pin mesh", _GEAR_FAULTS, (1,), (_NEXT_SHAFT,)),
    CursorMark(SourceKind.BELT, "Belt", (Fault.BELT,), _HARMONICS, (_ANYWHERE,)),
    CursorMark(SourceKind.VANE_PASS, "Vane pass", (Fault.VANE_PASS,), (1, 2), (_ANYWHERE,)),
    CursorMark(SourceKind.BLADE_PASS, "Blade pass", (Fault.VANE_PASS,), (1, 2), (_ANYWHERE,)),
    CursorMark(SourceKind.WHIRL, "Whirl", (Fault.OIL_WHIRL,), (1,), (_OWN_SHAFT,)),
    CursorMark(SourceKind.TWICE_SUPPLY, "2×Supply", (Fault.ELECTRICAL,), (1,), (_NEXT_SHAFT,)),
)
ENVELOPE_MARKS = (
    CursorMark(SourceKind.SHAFT, "", (), (1,), (_NEXT_SHAFT,)),
    CursorMark(SourceKind.CAGE, "FTF", (Fault.BEARING_CAGE,), (1,), (_OWN_SHAFT,)),
    CursorMark(SourceKind.OUTER_RACE, "BPFO", (Fault.BEARING_OUTER_RACE,), _HARMONICS, _ALL_ON_OWN_SHAFT),
    CursorMark(SourceKind.INNER_RACE, "BPFI", (Fault.BEARING_INNER_RACE,), _HARMONICS, _ALL_ON_OWN_SHAFT),
    CursorMark(SourceKind.BALL, "BSF", (Fault.BEARING_BALL,), _HARMONICS, _ALL_ON_OWN_SHAFT),
    CursorMark(SourceKind.TOOTH, "Tooth", _GEAR_FAULTS, _HARMONICS),
    CursorMark(SourceKind.BELT, "Belt", (Fault.BELT,), _HARMONICS),
)


class _MarkedLine(NamedTuple):
    mark: CursorMark
    source: Source
    multiple: int
    found: str | None = None


def train_cursors(
    profile: Profile, shaft_hz: float, marks: Sequence[CursorMark], found: Sequence[FoundFault]
) -> list[FrequencyCursor]:
    """The most telling first, so that a plot which is short of room drops the last."""
    table = forcing_frequencies(profile, shaft_hz)
    own = [line for each in found for line in _lines_of(each, table, marks)]
    near = [
        _MarkedLine(mark, source, multiple)
        for source in table
        for mark in marks
        if mark.kind is source.kind
        for multiple, reach in zip(mark.multiples, mark.reach, strict=False)
        if source.distance <= reach
    ]
    shown: dict[float, _MarkedLine] = {}
    for line in (*own, *sorted(near, key=_precedence)):
        hz = line.multiple * line.source.hz(shaft_hz)
        is_new = all(abs(hz - other) > SAME_LINE * hz for other in shown)
        if hz and is_new and (line.found or len(shown) < MOST_CURSORS):
            shown[hz] = line
    return [
        FrequencyCursor(
            _label(line, shown, profile),
            hz,
            line.found or next(iter(line.mark.faults), None),
            line.source.shaft if profile.shafts else None,
            bool(line.found),
        )
        for hz, line in shown.items()
    ]


def _precedence(line: _MarkedLine) -> tuple[int, int, bool]:
    """The next shaft's speed comes before a defect beside it, which a reader would otherwise blame."""
    is_shaft = line.source.kind is SourceKind.SHAFT
    distance = line.source.distance
    return line.multiple, _OWN_SHAFT if is_shaft and distance <= _NEXT_SHAFT else distance, not is_shaft


def _lines_of(
    found: FoundFault, table: Sequence[Source], marks: Sequence[CursorMark]
) -> Iterator[_MarkedLine]:
    for mark in marks:
        if found.fault not in mark.faults:
            continue
        sources = [each for each in table if each.kind is mark.kind]
        if found.shaft:
            # A mesh is listed under its driven shaft, and names the driving one among its sidebands.
            sources = [each for each in sources if found.shaft in _shafts_of(each)]
        else:
            sources = [each for each in sources if each.distance == sources[0].distance]
        for multiple in mark.multiples:
            yield from (_MarkedLine(mark, source, multiple, found.fault) for source in sources)


def _shafts_of(source: Source) -> set[str]:
    is_shared = source.kind in (SourceKind.MESH, SourceKind.WAVE_GENERATOR)
    return {source.shaft, *(each.shaft for each in source.sidebands if is_shared)}


def _label(line: _MarkedLine, shown: Mapping[float, _MarkedLine], profile: Profile) -> str:
    """Such as `2×BPFO`. A shaft or a part is named only where the plain name would mislead."""
    source = line.source
    # A ball's defect strikes twice in each spin.
    times = 2 * line.multiple if source.kind is SourceKind.BALL else line.multiple
    name = f"{times}×{line.mark.name}" if times > 1 or not line.mark.name else line.mark.name
    alike = [each.source for each in shown.values() if each.mark.kind is source.kind]
    if any(each.shaft == source.shaft and each.part != source.part for each in alike):
        name = f"{source.part} {name}"
    if source.kind is SourceKind.SHAFT or source.distance:
        needs_shaft = source.shaft != profile.sensor_shaft and source.kind is not SourceKind.TWICE_SUPPLY
    else:
        needs_shaft = any(each.shaft != source.shaft for each in alike)
    return f"{source.shaft} {name}" if needs_shaft else name
