"""Small helpers for the text of messages."""

import datetime as dt
from collections.abc import Iterable

from lakeway.core.secrets import redact

_UNITS = ((86400, "days"), (3600, "h"), (60, "min"))


def listing(names: Iterable[str], limit: int = 10) -> str:
    """`a, b, c and 4 more`."""
    names = list(names)
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def one_line(text: object, limit: int = 400) -> str:
    """What a server or a driver says."""
    line = " ".join(redact(str(text)).split())
    return line if len(line) <= limit else line[:limit] + "..."


def encodable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()


def excerpt(value: object, limit: int = 80) -> str:
    """A user's value in quotes, shortened, and with control characters made visible."""
    text = redact(str(value))  # Half of a secret would not be found later.
    return repr(text if len(text) <= limit else text[:limit] + "...")


def duration(length: dt.timedelta | None) -> str:
    seconds = length.total_seconds() if length else 0
    size, unit = next((each for each in _UNITS if seconds >= 2 * each[0]), (1, "s"))
    return f"{seconds / size:.3g} {unit}"
