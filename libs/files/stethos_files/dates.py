"""Times as files spell them. A time without a zone is taken as UTC here: see `zones`.

No library's guesser will do: dateutil takes `3 m` for a date, drops nanoseconds and reverses `GMT+01:00`, and
pandas finds no format for a year of two digits or a decimal comma.
"""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache

from stethos_common.errors import BadInput

SECOND_NS = 10**9
DAY_NS = 86_400 * SECOND_NS
TIME_UNITS_NS = {
    "s": SECOND_NS,
    "ms": 10**6,
    "us": 10**3,
    "ns": 1,
    "min": 60 * SECOND_NS,
    "h": 3600 * SECOND_NS,
    "d": DAY_NS,
}
NO_TIME = -(2**63)
"""A blank, which NumPy calls NaT."""
DATED_FROM_US = 315_532_800_000_000
"""A recording that starts before 1980 counts from its own start, and has no date."""
YEARS = range(1700, 2201)
"""Within what 64 bits of nanoseconds can count."""

_TIME_UNIT_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "s": "s sec secs second seconds sek",
        "ms": "ms msec millis millisecond milliseconds",
        "us": "us μs usec usecond micros microsecond microseconds",
        "ns": "ns nsec nanosecond nanoseconds",
        "min": "min minute minutes",
        "h": "h hr hour hours",
        "d": "d day days",
    }.items()
    for spelling in spellings.split()
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = r"(\d{1,4}):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?\s*([ap]m)?\s*(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    r"|\d\d?[- ][a-z]{3,9}[- ,]+(?:\d\d){1,2}|[a-z]{3,9} \d\d?,? \d{4}"
)
_DATE_TIME = re.compile(rf"({_DAY})(?:[-t ,_]+{_CLOCK})?", re.IGNORECASE)
# Spellings that are put into the usual order first: 20270131T080000, 2027-01-31_08-00-00, and C's ctime.
_RESPELLINGS = (
    (
        re.compile(
            r"(\d{4})-?(\d\d)-?(\d\d)[-T _](\d\d)[-:._]?(\d\d)[-:._]?(\d\d)([.,]\d+)?(Z|[+-]\d\d:?\d\d)?"
        ),
        r"\1-\2-\3 \4:\5:\6\7\8",
    ),
    (re.compile(r"[A-Z][a-z]{2} ([A-Z][a-z]{2}) +(\d\d?) ([\d:.]+) (\d{4})"), r"\1 \2 \4 \3"),
)
_DURATION = re.compile(r"(\d{1,4}) days?,? (\d\d?:\d\d:\d\d(?:\.\d+)?)")
_TIME_OF_DAY = re.compile(_CLOCK, re.IGNORECASE)
_MINUTES_SECONDS = re.compile(r"\d{1,2}:\d\d[.,]\d+")
_ZONE = re.compile(r"\d[:T]\d[\d:.,]*\s*([ap]m)?\s*(z|utc|gmt|[+-]\d\d)", re.IGNORECASE)
_IN_NAME = re.compile(
    r"(?<!\d)(199\d|20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_. T]{0,3}(\d\d)[-_.:h]?(\d\d)"
    r"(?:[-_.:m]?(\d\d)(?:\d{3})?)?(?!\d)"
)
_EPOCH_DAY = date(1970, 1, 1).toordinal()


def find_time_unit(text: str) -> str | None:
    return _TIME_UNIT_SPELLINGS.get(text.strip().casefold())


def _match_date(text: str) -> re.Match[str] | None:
    if match := _DATE_TIME.fullmatch(text):
        return match
    for spelling, usual in _RESPELLINGS:
        if match := spelling.fullmatch(text):
            return _DATE_TIME.fullmatch(match.expand(usual))
    return None


def is_date(text: str) -> bool:
    return _match_date(text) is not None


def states_zone(text: str) -> bool:
    return _ZONE.search(text) is not None


def date_in_name_us(name: str) -> int | None:
    """The time in a file's name, such as `pump_2027-01-31_08-00-00.csv` or `2004.02.12.10.32.39`."""
    match = _IN_NAME.search(name)
    try:
        moment = match and datetime(*(int(part or 0) for part in match.groups()))  # type: ignore[arg-type]
    except ValueError:
        return None
    return (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1) if moment else None


def is_clock(text: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(text) or _MINUTES_SECONDS.fullmatch(text) or _DURATION.fullmatch(text))


def find_date_order(texts: Iterable[str]) -> str | None:
    """`dmy` or `mdy` where the dates themselves show which it is."""
    for text in texts:
        match = _DATE_TIME.fullmatch(text)
        fields = re.fullmatch(r"(\d\d?)([-/.])(\d\d?).\d+", match[1]) if match else None
        if fields and int(fields[3]) > len(_MONTHS):
            return "mdy"
        # No country writes the month first with dots.
        if fields and (int(fields[1]) > len(_MONTHS) or fields[2] == "."):
            return "dmy"
    return None


def parse_date_ns(text: str, order: str | None) -> int:
    match = _match_date(text)
    if not match:
        raise ValueError("is not a date")
    return _day_ns(match[1], order) + (_clock_ns(*match.groups()[1:]) if match[2] else 0)


def parse_clock_ns(text: str) -> int:
    if duration := _DURATION.fullmatch(text):
        return int(duration[1]) * DAY_NS + parse_clock_ns(duration[2])
    if _MINUTES_SECONDS.fullmatch(text):
        minutes, _, seconds = text.partition(":")
        text = f"0:{minutes:0>2}:{seconds}"
    match = _TIME_OF_DAY.fullmatch(text)
    if not match:
        raise ValueError("is not a time of day")
    return _clock_ns(*match.groups())


@lru_cache(maxsize=64)
def _day_ns(text: str, order: str | None) -> int:
    first, second, year = re.findall(r"\w+", text.casefold())
    if first.isdigit() and len(first) == len("yyyy"):
        year, month, day = first, second, year
    elif first.isalpha() or (order == "mdy" and second.isdigit()):
        month, day = first, second
    elif second.isalpha() or order == "dmy" or int(first) == int(second):
        day, month = first, second
    else:
        raise BadInput("could have the day or the month first: pass --date-order dmy or --date-order mdy")
    try:
        number = month if month.isdigit() else _MONTHS.index(month[:3]) + 1
        moment = datetime.strptime(f"{day} {number} {year}", "%d %m %Y" if len(year) > 2 else "%d %m %y")
    except ValueError:
        raise ValueError("is not a date") from None
    if moment.year not in YEARS:
        raise ValueError(f"is not a date between {YEARS[0]} and {YEARS[-1]}")
    return (moment.toordinal() - _EPOCH_DAY) * DAY_NS


def _clock_ns(*fields: str | None) -> int:
    hour, minute, second, fraction, half, sign, zone_hour, zone_minute = (field or "" for field in fields)
    hours = int(hour) % 12 + 12 * (half.casefold() == "pm") if half else int(hour)
    if int(minute) > 59 or int(second or 0) > 60:
        raise ValueError("is not a time of day")
    zone_minutes = int(f"{sign}1") * (int(zone_hour) * 60 + int(zone_minute or 0)) if sign else 0
    seconds = (hours * 60 + int(minute) - zone_minutes) * 60 + int(second or 0)
    return seconds * SECOND_NS + int(fraction[:9].ljust(9, "0"))
