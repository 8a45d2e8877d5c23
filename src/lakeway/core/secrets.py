"""`${NAME}` in a connection, and keeping what it stands for out of every message."""

import logging
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, quote_plus

REFERENCE = re.compile(r"\$\{(\w+)\}")
# Anything shorter would be found inside ordinary words.
_MIN_LENGTH = 4

_stand_ins: dict[str, str] = {}


def conceal(secret: str | None, stand_in: str = "***") -> None:
    """From now on, messages show the stand-in wherever they would show the secret."""
    if secret and len(secret) >= _MIN_LENGTH:
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret), repr(secret)[1:-1]):
            _stand_ins.setdefault(spelling, stand_in)


def redact(text: str) -> str:
    found = [secret for secret in list(_stand_ins) if secret in text]
    if not found:
        return text
    longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
    return re.sub(longest_first, lambda match: _stand_ins[match[0]], text)


def redact_record(record: logging.LogRecord) -> bool:
    """A filter for a logger."""
    record.msg, record.args = redact(record.getMessage()), None
    return True


class Secrets:
    """Those of the environment, and then those of the project's .env file."""

    def __init__(self, project: Path) -> None:
        self._file = project / ".env"

    def fill(self, text: str, escape: Callable[[re.Match[str], str], str]) -> str:
        """`escape` spells a secret for the place of its reference. An unset one is a KeyError."""
        return REFERENCE.sub(lambda match: escape(match, self._value(match[1])), text)

    def _value(self, name: str) -> str:
        value = os.environ[name] if name in os.environ else self._from_file[name]
        conceal(value, f"${{{name}}}")
        return value

    @cached_property
    def _from_file(self) -> dict[str, str]:
        from dotenv import dotenv_values

        values = dotenv_values(self._file, interpolate=False, encoding="utf-8-sig")
        return {name: value for name, value in values.items() if value is not None}
