"""Small helpers for the text of messages."""

from collections.abc import Iterable


def listing(names: Iterable[str], limit: int = 10) -> str:
    """`a, b, c and 4 more`."""
    names = list(names)
    rest = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def excerpt(value: object, limit: int = 80) -> str:
    """A user's value in quotes, shortened, and with control characters made visible."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "...")
