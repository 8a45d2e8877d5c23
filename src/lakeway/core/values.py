"""Values as JSON that keeps their types, for outputs that are stored or pass between processes."""

import base64
import datetime as dt
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import Any

from lakeway.core.secrets import MASK, is_secret, is_secret_name, redact

_SHOWN_LENGTH = 20_000
_SHOWN_ITEMS = 100
_TOKEN_LENGTH = 16
_TAG = "$lakeway"
_READERS: dict[str, Callable[[Any], Any]] = {
    "timestamp": dt.datetime.fromisoformat,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "duration": lambda seconds: dt.timedelta(seconds=seconds),
    "decimal": Decimal,
    "binary": base64.b64decode,
    "map": dict,
}


class Masked(str):
    """Text in which a secret was replaced. It can be shown, but is no longer the value."""


# Stands for a masked text in a resumed run, and is still recognised inside another text.
UNREADABLE = Masked(f"masked-{os.urandom(8).hex()}")


def dumps(value: Any) -> str:
    return json.dumps(_tagged(value), separators=(",", ":"))


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_untagged)


def masked(value: Any, key: object = "") -> Any:
    if isinstance(value, str):
        is_hidden = value is UNREADABLE or (value and is_secret_name(str(key)))
        shown = MASK if is_hidden else redact(value)
        return value if shown == value else Masked(shown)
    if isinstance(value, Mapping):
        return {_masked_key(name): masked(item, name) for name, item in value.items()}
    return [masked(item, key) for item in value] if isinstance(value, list | tuple) else value


def _masked_key(name: Any) -> Any:
    """A plain name stays, since it may well hold that of a database which counts as a secret."""
    if not isinstance(name, str) or (len(name) >= _TOKEN_LENGTH and is_secret(name)):
        return MASK if isinstance(name, str) else name
    return name if re.fullmatch(r"[\w -]*", name) else redact(name)


def abridged(value: Any) -> Any:
    """Short enough to show, or to keep for each of a loop's items."""
    if isinstance(value, str) and len(value) > _SHOWN_LENGTH:
        return f"{redact(value)[:_SHOWN_LENGTH]}... ({len(value):,} characters)"
    if isinstance(value, Mapping):
        return {name: abridged(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        rest = len(value) - _SHOWN_ITEMS
        shown = list(map(abridged, value[:_SHOWN_ITEMS]))
        return [*shown, f"... and {rest:,} more"] if rest > 0 else shown
    return value


def has_masked(value: Any) -> bool:
    return isinstance(value, Masked) or any(map(has_masked, _items(value)))


def with_unreadable(value: Any) -> Any:
    """In the place of each masked text."""
    if isinstance(value, dict):
        return {key: with_unreadable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_unreadable, value))
    return UNREADABLE if isinstance(value, Masked) else value


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _tagged(value: Any) -> Any:
    match value:
        case Masked():
            return {_TAG: ["masked", str(value)]}
        case None | str() | int() | float():
            return value
        case Mapping() if _TAG not in value and all(isinstance(key, str) for key in value):
            return {key: _tagged(item) for key, item in value.items()}
        case Mapping():
            return {_TAG: ["map", _tagged(list(value.items()))]}
        case list() | tuple() | set() | range():
            return list(map(_tagged, value))
        case dt.datetime():
            return {_TAG: ["timestamp", value.isoformat()]}
        case dt.date():
            return {_TAG: ["date", value.isoformat()]}
        case dt.time():
            return {_TAG: ["time", value.isoformat()]}
        case dt.timedelta():
            return {_TAG: ["duration", value.total_seconds()]}
        case Decimal():
            return {_TAG: ["decimal", str(value)]}
        case bytes():
            return {_TAG: ["binary", base64.b64encode(value).decode()]}
    # NumPy's numbers and arrays, and paths.
    return _tagged(value.tolist()) if hasattr(value, "tolist") else redact(str(value))


def _untagged(value: dict[str, Any]) -> Any:
    if _TAG not in value:
        return value
    kind, content = value[_TAG]
    if kind == "map":
        content = [(tuple(key) if isinstance(key, list) else key, item) for key, item in content]
    return Masked(content) if kind == "masked" else _READERS[kind](content)
