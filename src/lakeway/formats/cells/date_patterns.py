"""The usual spellings of dates, and Java's patterns, as regular expressions."""

import datetime as dt
import re
from functools import cache

from lakeway.core.errors import UsageError
from lakeway.formats.cells.reading import DateOrder

EPOCH = dt.datetime(1970, 1, 1)
EPOCH_UNITS = {
    "epoch_seconds": dt.timedelta(seconds=1),
    "epoch_millis": dt.timedelta(milliseconds=1),
}

_YEAR = r"(?P<year>\d{4})"
_MONTH = r"(?P<month>\d\d?)"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY = r"(?P<day>\d\d?)"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}"
_ZONE = r"(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,12}))?)?"
    rf"(?: ?(?P<half>[ap]m))?(?: ?{_ZONE})?)?"
)
_UNAMBIGUOUS = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}\. ?{_MONTH}\. ?{_YEAR}",  # Nobody who writes dots puts the month first.
    rf"(?:{_WEEKDAY},? )?{_DAY}(?:st|nd|rd|th|\.)?[ /-]?{_MONTH_NAME},?[ /-]?{_YEAR}",
    rf"(?:{_WEEKDAY},? )?{_MONTH_NAME}[ /-]{_DAY}(?:st|nd|rd|th)?,?[ /-]{_YEAR}",
)
_ORDERED = {"dmy": rf"{_DAY}[/-]{_MONTH}[/-]{_YEAR}", "mdy": rf"{_MONTH}[/-]{_DAY}[/-]{_YEAR}"}

_JAVA_TOKEN = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|.", re.DOTALL)
_NUMERIC_FIELDS = {"M": "month", "d": "day", "H": "hour", "h": "hour", "m": "minute", "s": "second"}


def usual_patterns(order: DateOrder | None) -> list[str]:
    return [date + _TIME for date in [*([_ORDERED[order]] if order else []), *_UNAMBIGUOUS]]


@cache
def from_java(pattern: str) -> str:
    """A pattern such as dd/MM/yyyy HH:mm as a regular expression with a group for each field."""
    if "%" in pattern:
        raise _bad_pattern(pattern, "uses % codes")
    regex = "".join(_translate(token[0], pattern) for token in _JAVA_TOKEN.finditer(pattern))
    try:
        fields = re.compile(regex).groupindex
    except re.error:
        raise _bad_pattern(pattern, "repeats a field or has unbalanced [ ]") from None
    if "year" not in fields or ("day" in fields and "month" not in fields):
        raise _bad_pattern(pattern, "lacks the year or the month")
    return regex


def spell_time(time: dt.datetime, pattern: str) -> str:
    """A time in UTC, by a Java pattern."""

    def spell(token: str) -> str:
        letter, width = token[0], len(token)
        if letter == "'":
            return token[1:-1].replace("''", "'") or "'"
        if letter in "yu":
            return f"{time.year:04}"[-2 if width == 2 else 0 :]
        if letter == "E" or (letter == "M" and width > 2):
            name = time.strftime("%A" if letter == "E" else "%B")
            return name if width > 3 else name[:3]
        if letter in _NUMERIC_FIELDS:
            number = getattr(time, _NUMERIC_FIELDS[letter])
            return f"{(number % 12 or 12) if letter == 'h' else number:0{width}}"
        offset = "+00:00" if letter == "x" and width > 2 else "+0000"
        others = {"S": f"{time.microsecond:06}000"[:width], "a": time.strftime("%p"), "X": "Z"}
        return (others | {"x": offset, "Z": offset, "[": "", "]": ""}).get(letter, token)

    return "".join(spell(token[0]) for token in _JAVA_TOKEN.finditer(pattern))


def order_of(pattern: str) -> DateOrder | None:
    day, month, year = (pattern.find(letter) for letter in "dMy")
    if day < 0 or year < day:
        return None
    return "dmy" if day < month else "mdy"


def _translate(token: str, pattern: str) -> str:
    letter, width = token[0], len(token)
    if letter == "'":
        return _escape(token[1:-1].replace("''", "'") or "'")
    if letter in "[]":
        return "(?:" if letter == "[" else ")?"
    if letter in "yu":
        return r"(?P<year>\d\d)" if width == 2 else _YEAR
    if letter == "M" and width > 2:
        return _MONTH_NAME
    if letter in _NUMERIC_FIELDS and width <= 2:
        # 20260304 has nothing between its fields, so there each needs both its digits.
        packed = re.search(rf"[yuMdHhmsS]{token}(?!{letter})|{token}[yuMdHhmsS]", pattern)
        digits = "2" if packed and width == 2 else "1,2"
        return rf"(?P<{_NUMERIC_FIELDS[letter]}>\d{{{digits}}})"
    if letter in "XxZ":
        return _ZONE
    if not (letter.isascii() and letter.isalpha()):
        return _escape(token)
    others = {"S": r"(?P<fraction>\d{1,9})", "a": "(?P<half>[ap]m)", "E": _WEEKDAY}
    if letter not in others:
        raise _bad_pattern(pattern, f"has the unsupported field {token}")
    return others[letter]


def _escape(text: str) -> str:
    # Unlike re.escape, this is valid in Arrow's regular expressions too.
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)


def _bad_pattern(pattern: str, problem: str) -> UsageError:
    return UsageError(
        f"the date pattern {pattern!r} {problem}",
        remedy="Write it like dd/MM/yyyy HH:mm:ss, where MM is the month and mm the minute.",
    )
