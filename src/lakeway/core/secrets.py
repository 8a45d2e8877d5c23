"""`${NAME}` in a connection, and keeping what it stands for out of every message."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import quote, quote_plus

REFERENCE = re.compile(r"\$\{(\w+)\}")
# Anything shorter would be found inside ordinary words.
_MIN_LENGTH = 4

MASK = "***"
_MIN_LINE_LENGTH = 16
_SECRET_NAME = re.compile(
    r".*(password|passwd|passphrase|secret|authorization|cookie|token"
    r"|(api|access|account|secret|private)[_-]?key)",
    re.IGNORECASE,
)
# Such a token only leads to more rows.
_CURSOR_NAME = re.compile(r"page|next|continuation|cursor|sync|delta|skip|resume", re.IGNORECASE)

_stand_ins: dict[str, str] = {}
_lengths: set[int] = set()  # of those secrets


def conceal(secret: str | None, stand_in: str = MASK) -> None:
    """From now on, messages show the stand-in wherever they would show the secret."""
    if secret and len(secret) >= _MIN_LENGTH and secret not in _stand_ins:
        for spelling in _spellings(secret):
            _stand_ins.setdefault(spelling, stand_in)
            _lengths.add(len(spelling))


def _spellings(secret: str) -> Iterator[str]:
    """In a URL, in Python, JSON and SQL, and in a log that takes it line by line."""
    yield from (secret, quote(secret, safe=""), quote_plus(secret))
    yield from (repr(secret)[1:-1], json.dumps(secret)[1:-1])
    for text in (secret, secret.replace("\\", "\\\\")):
        yield from (text.replace("'", "''"), text.replace("'", "\\'"))
    yield from (line for line in secret.splitlines() if len(line) >= _MIN_LINE_LENGTH)


def is_secret(text: str) -> bool:
    return text in _stand_ins


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    is_cursor = name.lower().endswith("token") and _CURSOR_NAME.search(name)
    return len(name) < 100 and bool(_SECRET_NAME.fullmatch(name)) and not is_cursor


def conceal_named(value: object, name: object = "") -> None:
    """All text inside a value that stands under a key such as `password`."""
    if isinstance(value, str) and is_secret_name(str(name)):
        conceal(value)
    elif isinstance(value, dict):
        for key, item in value.items():
            conceal_named(item, key)
    elif isinstance(value, list):
        for item in value:
            conceal_named(item, name)


def redact(text: str) -> str:
    if len(_stand_ins) <= len(text) * len(_lengths):
        found = {secret for secret in list(_stand_ins) if secret in text}
    else:  # A loop may be given a new token for each item.
        parts = (text[at : at + size] for size in list(_lengths) for at in range(len(text)))
        found = set(filter(_stand_ins.__contains__, parts))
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

    def __init__(self, project: Path, unsaved: Mapping[str, str] = {}) -> None:
        self._file, self._unsaved = project / ".env", unsaved

    def fill(self, text: str, escape: Callable[[re.Match[str], str], str]) -> str:
        """`escape` spells a secret for the place of its reference. An unset one is a KeyError."""
        return REFERENCE.sub(lambda match: escape(match, self._value(match[1])), text)

    def conceal_all(self, text: str) -> None:
        """Those that this refers to, and those whose names tell, before any of them is used."""
        with suppress(UnicodeError):  # The first connection that needs the file says so.
            known = (self._from_file if self._file.exists() else {}) | dict(os.environ)
            told = filter(is_secret_name, known)
            for name in {*REFERENCE.findall(text), *told} & known.keys():
                self._value(name)

    def _value(self, name: str) -> str:
        value = os.environ[name] if name in os.environ else self._from_file[name]
        conceal(value, f"${{{name}}}")
        return value

    @cached_property
    def _from_file(self) -> dict[str, str]:
        from dotenv import dotenv_values

        values = dotenv_values(self._file, interpolate=False, encoding="utf-8-sig")
        return {name: value for name, value in values.items() if value is not None} | {
            **self._unsaved
        }
