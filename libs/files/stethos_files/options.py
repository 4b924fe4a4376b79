"""The options that readers use, and how an option is declared.

The command line, an upload's query, a watched folder's settings and a manifest's columns all follow from the
fields here and in `Flags`. To add an option, add a field.
"""

# ruff: noqa: RUF009  (`option` gives a dataclass field)
import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from stethos_common.clock import time_zone_named
from stethos_common.declared import Name
from stethos_common.errors import BadInput
from stethos_common.limits import MAX_CHANNELS, MAX_SAMPLE_RATE_HZ
from stethos_common.sent_spectra import Amplitude, FrequencyUnit, Taper

# One row in about twelve days. Slower rates overflow the clock within a few thousand rows.
MIN_SAMPLE_RATE_HZ = 1e-6

Interface = Literal["upload", "folder", "manifest"]


def option(flag: str, metavar: str | None, description: str, *, not_in: Sequence[Interface] = ()) -> Any:
    """The field's annotation gives its type and limits. Every option is on the command line and in Python."""
    return field(
        default=None, metadata={"flag": flag, "metavar": metavar, "help": description, "not_in": not_in}
    )


def check_rate(rate_hz: float) -> float:
    if not MIN_SAMPLE_RATE_HZ <= rate_hz <= MAX_SAMPLE_RATE_HZ:
        raise BadInput(f"a sample rate of {rate_hz:g} Hz is not above 0 and at most {MAX_SAMPLE_RATE_HZ} Hz")
    return rate_hz


def _check_scale(scale: float) -> float:
    if not scale:
        raise BadInput("a scale of 0 leaves no signal: give another factor")
    return scale


def _check_encoding(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
        "a".encode(name)  # Fails for the codecs that are not for text, such as zlib.
    except (LookupError, ValueError):
        name = None
    if name in {None, "idna", "punycode", "unicode-escape", "raw-unicode-escape"}:
        raise BadInput(f"unknown encoding {encoding!r}: give one such as utf-8, cp1252, gbk or shift_jis")
    return encoding


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    sample_rate: Annotated[float, AfterValidator(check_rate)] | None = option(
        "--rate", "HZ", "Samples a second, if the file does not say."
    )
    rpm: Annotated[float, Field(ge=0, le=1e7)] | None = option(
        "--rpm", "N", "Shaft speed in revolutions a minute. It comes before a speed column."
    )
    channels: Annotated[Sequence[Name], Field(max_length=MAX_CHANNELS)] | None = option(
        "--channel", "NAME", "Read only this column. May be repeated."
    )
    program: Name | None = option("--program", "P", "The robot or CNC program that was running.")
    scale: Annotated[float, AfterValidator(_check_scale)] | None = option(
        "--scale", "FACTOR", "Multiplies volts, counts or WAV samples to give the unit."
    )
    sheet: Name | None = option(
        "--sheet", "NAME", "The sheet of a workbook, file of a zip or topic of a bag."
    )
    decimal: Literal[".", ","] | None = option(
        "--decimal", ".|,", "The decimal mark, where 1,234 could be read in two ways."
    )
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d"] | None = option(
        "--time-unit", "U", "Unit of a time column that states none: s, ms, us, ns, min, h or d."
    )
    date_order: Literal["dmy", "mdy"] | None = option(
        "--date-order", "dmy|mdy", "How to read a date such as 01/02/2027."
    )
    time_zone: Annotated[str, BeforeValidator(lambda name: time_zone_named(name).key)] | None = option(
        "--time-zone", "ZONE", "The zone of times that state none, such as Europe/Berlin. UTC if not given."
    )
    encoding: Annotated[Name, AfterValidator(_check_encoding)] | None = option(
        "--encoding", "NAME", "The encoding of a text file, such as gbk or shift_jis."
    )
    amplitude: Amplitude | None = option(
        "--amplitude", "rms|peak|peak_to_peak", "What a spectrum's heights are. RMS if nothing says."
    )
    frequency_unit: FrequencyUnit | None = option(
        "--frequency-unit", "hz|cpm|orders", "Unit of a spectrum's frequencies, if the file does not say."
    )
    taper: Taper | None = option(
        "--taper", "hann|flat_top|uniform", "The window that a spectrum was made with. Hann if nothing says."
    )
    envelope: bool | None = option(
        "--envelope", None, "The spectrum is of the envelope, as gE or PeakVue is."
    )
    ignore_time: bool | None = option(
        "--ignore-time", None, "Trust the given rate over the file's own rate and times.", not_in=["manifest"]
    )
