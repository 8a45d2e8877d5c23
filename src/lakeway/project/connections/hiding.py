"""Secrets that are not in .env wait in this process, behind references that stand for them."""

import re
from secrets import token_hex
from typing import Any

from lakeway.core.errors import UsageError
from lakeway.core.secrets import REFERENCE, conceal
from lakeway.core.settings import KeyPath
from lakeway.project.connections.places import AUTH_SCHEME, places_in

HIDDEN = re.compile(r"\$\{(hidden_[0-9a-f]{10})\}")

_ONLY_REFERENCES = re.compile(rf"({AUTH_SCHEME})?(\$\{{\w+\}})+|")
# A secret keeps its name, so that settings can be compared while they are hidden.
_names: dict[str, str] = {}


def hidden(value: Any, path: KeyPath = ("",), *, is_typed: bool = False) -> Any:
    """With a reference for each secret. In a typed one, ${...} is just more of its characters."""
    if isinstance(value, dict):
        return {key: hidden(item, (*path, key), is_typed=is_typed) for key, item in value.items()}
    if isinstance(value, list):
        return [hidden(item, path, is_typed=is_typed) for item in value]
    if value is None:
        return None
    text = str(value)
    for place in reversed(list(places_in(path, text))):
        if not _ONLY_REFERENCES.fullmatch(place.secret):
            is_whole = is_typed and not HIDDEN.search(place.secret)
            references = _reference(place.secret) if is_whole else _around_references(place.secret)
            text = text[: place.start] + references + text[place.end :]
    return value if text == str(value) else text


def secrets_behind(value: Any) -> dict[str, str]:
    """By the names of their references."""
    known = {name: secret for secret, name in list(_names.items())}
    try:
        return {name: known[name] for name in HIDDEN.findall(str(value))}
    except KeyError as unknown:
        cause = f"${{{unknown.args[0]}}} stands for no secret that this studio knows"
        raise UsageError(cause, remedy="Enter the secret again.") from None


def _around_references(text: str) -> str:
    parts = REFERENCE.split(text)
    return "".join(
        f"${{{part}}}" if at % 2 else _reference(part) for at, part in enumerate(parts) if part
    )


def _reference(secret: str) -> str:
    conceal(secret)
    return f"${{{_names.setdefault(secret, f'hidden_{token_hex(5)}')}}}"
