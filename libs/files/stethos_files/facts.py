"""The rate, speed and unit that a file states in its attributes or above its columns."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from stethos_common.errors import BadInput
from stethos_files.columns import column_from_heading, words
from stethos_files.dates import SECOND_NS, TIME_UNITS_NS, find_time_unit

_RATE_FACTORS = {
    "": 1.0,
    "hz": 1.0,
    "s/s": 1.0,
    "sps": 1.0,
    "1/s": 1.0,
    "khz": 1e3,
    "ks/s": 1e3,
    "ksps": 1e3,
    "mhz": 1e6,
}
_INTERVAL = re.compile(r"dt|delta [tx]|(sample|sampling) (interval|period)|wf increment")
_UNIT = re.compile(r"(y |engineering |vertical )?units?( string| label)?|einheit")
_AMOUNT = re.compile(r"(\d+(?:[.,]\d*)?(?:e[-+]?\d+)?)\s*([a-zμµ/]*|1/s|1/min)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def unit_from(attributes: Mapping[Any, Any]) -> str | None:
    return (
        next((_text(value) for key, value in attributes.items() if _UNIT.fullmatch(words(_text(key)))), None)
        or None
    )


def facts_from(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """Arguments for a `Table`. An amount that could be read in two ways is left unread."""
    facts: dict[str, Any] = {"unit": unit_from(attributes)}
    for key, value in attributes.items():
        column = column_from_heading(_text(key))
        is_interval = _INTERVAL.fullmatch(words(column.name))
        if not (is_interval or column.role == "rate" or column.is_rpm or column.role == "speed"):
            continue
        amount = _AMOUNT.fullmatch(_text(value))
        if not amount:
            continue
        number, unit = float(amount[1].replace(",", ".")), (amount[2] or column.unit or "").casefold()
        if not number or (
            isinstance(value, str) and _THOUSANDS.fullmatch(amount[1]) and not unit.startswith("k")
        ):
            continue
        if column.role == "rate" and unit in _RATE_FACTORS:
            _state_rate(facts, number * _RATE_FACTORS[unit], 0.0)
        elif is_interval and (time_unit := find_time_unit(unit or "s")):
            _state_rate(facts, *rate_from_interval(amount[1], TIME_UNITS_NS[time_unit] / SECOND_NS))
        elif column.is_rpm or unit == "rpm":
            facts["rpm"] = number
    return facts


def rate_from_interval(written: str, unit_s: float = 1.0) -> tuple[float, float]:
    """The rate, and how far off it may be since the interval was rounded: 8.33333e-05 s is 12,000 Hz."""
    mantissa = re.sub(r"\D", "", written.casefold().partition("e")[0])
    # A short interval such as 0.001 is exact. One of more digits is taken to be rounded.
    tolerance = max(0.5 / float(mantissa), 1e-7) if len(mantissa.strip("0")) > 1 else 0.0
    rate_hz = 1 / (float(written.replace(",", ".")) * unit_s)
    return roundest(rate_hz, min(tolerance, 1e-4)), tolerance


def roundest(value: float, tolerance: float) -> float:
    """The number with the fewest digits that lies within a fraction `tolerance` of `value`."""
    rounded = (float(f"{value:.{digits}e}") for digits in range(12))
    return next((number for number in rounded if abs(number - value) <= max(tolerance, 1e-11) * value), value)


def _state_rate(facts: dict[str, Any], rate_hz: float, tolerance: float) -> None:
    stated_hz, stated_tolerance = facts.get("sample_rate_hz"), facts.get("rate_tolerance", 0.0)
    if stated_hz and abs(rate_hz / stated_hz - 1) > tolerance + stated_tolerance + 1e-3:
        raise BadInput(f"it states two sample rates, {stated_hz:g} and {rate_hz:g} Hz: remove the wrong one")
    if not stated_hz or tolerance < stated_tolerance:
        facts.update(sample_rate_hz=rate_hz, rate_tolerance=tolerance)


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
