"""What a spectrum's two axes are in, as headings and units spell it."""

import re
import unicodedata
from typing import Literal, NamedTuple

from stethos_common.errors import BadInput
from stethos_common.sent_spectra import Amplitude, FrequencyUnit, Taper
from stethos_common.units import find_unit, parse_unit
from stethos_files.columns import Column, words

# The longest spellings come first.
_AMPLITUDES: dict[Amplitude, str] = {
    "peak_to_peak": r"(peak|pk)[ _-]?(to)?[ _-]?(peak|pk)|p[ _-]?[2t]?[ _-]?p",
    "peak": r"(0|o|zero)[ _-]?(to)?[ _-]?(peak|pk|p)|peak(?! ?vue)|pk|spitze",
    "rms": r"rms|eff",
}
_ENVELOPE = re.compile(r"\b(ge|gse|env|envelop\w*|demod\w*|peak ?vue|spike energy|hüllkurve\w*)\b")
_TAPERS: dict[Taper, str] = {"hann": "hann", "flat_top": "flat ?top", "uniform": "uniform|rect|none"}
_FREQUENCY_UNITS: dict[FrequencyUnit, str] = {
    "hz": r"hz|hertz|cps",
    "cpm": r"cpm|rpm|1 min|cycles (per )?min\w*",
    "orders": r"orders?|ordnung\w*|x (rpm|speed)",
}
_FREQUENCY = re.compile(r"f|(freq|fréq|frecuencia|频率)\w*( .*)?|.* (freq|frequency)|hz|cpm|orders?|ordnung")
_SPELLINGS = {"g's": "g", "gs": "g", "ge": "g", "gse": "g", "mils": "mil", "micron": "um", "microns": "um"}


class AmplitudeScale(NamedTuple):
    unit: str
    """A key of `UNITS`, or empty."""
    amplitude: Amplitude | None = None
    is_envelope: bool = False
    power: Literal["squared", "density"] | None = None


def _whole(spelling: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])({spelling})(?![^\W_])", re.IGNORECASE)


def amplitude_in(text: str) -> Amplitude | None:
    return next((name for name, spelling in _AMPLITUDES.items() if _whole(spelling).search(text)), None)


def without_amplitude(text: str) -> str:
    for spelling in _AMPLITUDES.values():
        text = _whole(spelling).sub("", text)
    return re.sub(r"\(\s*\)|\[\s*\]", "", text).strip(" ,_-")


def tells_of_envelope(text: str) -> bool:
    return _ENVELOPE.search(text.casefold().replace("_", " ")) is not None


def taper_in(text: str) -> Taper | None:
    return next((name for name, spelling in _TAPERS.items() if re.match(spelling, words(text))), None)


def find_scale(text: str) -> AmplitudeScale | None:
    """Reads `mm/s RMS`, `in/sec (0-pk)`, `gE` and `g²/Hz`. None if it is no such unit."""
    # Collectors also write the two as one word: `gpk`, `mm/srms`.
    text = re.sub(r"(?i)(?<=[a-z2²])(rms|pk)$", r" \1", text.strip())
    bare = unicodedata.normalize("NFKC", without_amplitude(text)).casefold()
    bare = re.sub(r"\*\*|[\s^]", "", _ENVELOPE.sub("", bare) or bare).replace("sec", "s")
    scale = AmplitudeScale("", amplitude_in(text), tells_of_envelope(text))
    if unit := find_unit(_SPELLINGS.get(bare, bare)):
        return scale._replace(unit=unit)
    squared = re.fullmatch(r"(?:\((.+)\)|([^/]+))2(/hz)?", bare)
    if squared and (unit := find_unit(squared[1] or squared[2])):
        return scale._replace(unit=unit, power="density" if squared[3] else "squared")
    return None if bare and not scale.is_envelope else scale


def read_scale(text: str) -> AmplitudeScale:
    if re.match(r"[av]?db", words(text).replace(" ", "")):
        raise BadInput(f"the amplitudes are in {text}, whose reference is unknown: export them as linear")
    return find_scale(text) or AmplitudeScale(parse_unit(text))


def frequency_unit_in(text: str) -> FrequencyUnit | None:
    plain = words(text)
    return next((name for name, units in _FREQUENCY_UNITS.items() if _whole(units).search(plain)), None)


def may_be_frequency(column: Column) -> bool:
    """By its heading. A drive's output frequency is headed alike, so its values must bear it out."""
    is_unit = (column.unit or "").casefold() in {"hz", "khz", "cpm", "order", "orders"}
    return column.kind == "number" and (is_unit or _FREQUENCY.fullmatch(words(column.name)) is not None)
