"""Reads dates and times as people type them.

`datetime.fromisoformat` alone would take the offset in `2030-01-31 +08:00` for a time, and `18.30` for 18:00:00.3.
"""

import re
import unicodedata
from datetime import date, datetime, time, timedelta, timezone

_MOMENT = re.compile(
    r"""
    (?P<day> \d{4}-\d\d-\d\d | \d{8} | \d{4}-W\d\d-\d(?!\d) | \d{4}W\d{3} | (?P<week> \d{4}-?W\d\d ) )
    (?: (?P<separator> \s+ | \s*[^\d\s+-]\s* | - ) (?P<time> \d[\d:.,]* ) H? )?
    \s* (?: Z | UTC | GMT )?
    \s* (?: (?P<sign> [+-] ) (?P<hours> \d\d? ) (?: :? (?P<minutes> \d\d ) (?: :?00 )? )? )?
    """,
    re.VERBOSE,
)
_YEAR_FIRST = re.compile(r"^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)")
_TIME = re.compile(r"\d\d(:?\d\d)?([.,]0+)?|\d\d:?\d\d:?\d\d([.,]\d+)?")
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{HYPHEN}\N{EN DASH}\N{EM DASH}", "-"))
_WESTMOST_HOURS, _EASTMOST_HOURS = 12, 14


class DateError(ValueError):
    """A date that cannot be read. Its text is a sentence that says what is wrong."""


def read_moment(typed: str, time_of_day: time) -> datetime:
    """Parses a typed date into a moment in UTC. A date without a time gets `time_of_day`, in its own time zone."""
    text = unicodedata.normalize("NFKC", typed).translate(_DASHES).strip().upper()
    found = _MOMENT.fullmatch(_YEAR_FIRST.sub(lambda day: f"{day[1]}-{day[3]:0>2}-{day[4]:0>2}", text))
    if not found:
        raise DateError("Put the year first, use the 24-hour clock, and give a time zone as its offset from UTC.")
    clock, zone = _clock(found), _zone(found)
    try:
        day = _day(found["day"].replace("-", ""))
        if found["week"] and not clock and time_of_day == time.max:
            day += timedelta(days=6)
        return datetime.combine(day, _time(clock) if clock else time_of_day, zone).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        raise DateError("There is no such date or time.") from None


def _day(digits: str) -> date:
    if "W" in digits:
        return date.fromisocalendar(int(digits[:4]), int(digits[5:7]), int(digits[7:] or 1))
    return date(int(digits[:4]), int(digits[4:6]), int(digits[6:]))


def _time(clock: str) -> time:
    whole, _, fraction = clock.replace(":", "").replace(",", ".").partition(".")
    return time(int(whole[:2]), int(whole[2:4] or 0), int(whole[4:] or 0), int(fraction[:6].ljust(6, "0")))


def _clock(found: re.Match[str]) -> str:
    """Gives the time as ISO 8601 writes it, or "" if there is none."""
    if not (clock := found["time"]):
        return ""
    if re.fullmatch(r"\d\d?(\.\d\d){1,2}", clock):
        clock = clock.replace(".", ":")
    clock = re.sub(r"^(?=\d:)", "0", clock)
    if not _TIME.fullmatch(clock):
        raise DateError("Write the time with a colon, in hours and whole minutes, as in 18:30.")
    is_last = found.end("time") == found.end()
    if found["separator"] == "-" and is_last and int(clock[:2]) <= _WESTMOST_HOURS:
        raise DateError("Its end could be a time or an offset. Write 2030-01-31 05:00 or 2030-01-31 -05:00.")
    return clock


def _zone(found: re.Match[str]) -> timezone:
    hours, minutes, is_west = int(found["hours"] or 0), int(found["minutes"] or 0), found["sign"] == "-"
    if minutes >= 60 or hours > (_WESTMOST_HOURS if is_west else _EASTMOST_HOURS):
        raise DateError("No time zone has this offset from UTC.")
    offset = timedelta(hours=hours, minutes=minutes)
    return timezone(-offset if is_west else offset)
