"""A file's plain values: compare them, and change them in place."""

import datetime as dt
from collections.abc import Hashable
from typing import Any, Self

from lakeway.core.settings import KeyPath

Map = dict[str, Any]


class DerivedKey(str):
    """A key whose entry takes over the text of another: renamed, or else copied."""

    origin: str

    @classmethod
    def of(cls, name: str, origin: str) -> Self:
        key = cls(name)
        key.origin = origin
        return key


class Shortened(list[Any]):
    """A list without one item. Among equal ones, its values would not tell which went."""

    def __init__(self, items: list[Any], gone: int) -> None:
        super().__init__(items[:gone] + items[gone + 1 :])
        self.gone = gone


class BlockMap(Map):
    """It will grow, so it is not written on one line as its neighbours may be."""


def fingerprint(value: Any) -> Hashable:
    """Equal for what is the same in JSON, with keys in the same order."""
    if isinstance(value, dict):
        return dict, tuple((key, fingerprint(item)) for key, item in value.items())
    if isinstance(value, list):
        return list, tuple(map(fingerprint, value))
    if isinstance(value, dt.date):
        return None, value.isoformat()
    is_plain = not isinstance(value, bool) and value == value  # True equals 1, and NaN nothing.
    return (None, value) if is_plain else (bool, str(value))


def is_same(one: Any, other: Any) -> bool:
    return fingerprint(one) == fingerprint(other)


def first_difference(one: Any, other: Any, path: KeyPath = ()) -> KeyPath | None:
    """The order of keys does not count, since `<<` has its own."""
    keys: list[Any]
    if isinstance(one, dict) and isinstance(other, dict):
        if unshared := one.keys() ^ other.keys():
            return (*path, min(unshared))
        keys = list(one)
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        keys = list(range(len(one)))
    else:
        return None if is_same(one, other) else path
    return next(filter(None, (first_difference(one[k], other[k], (*path, k)) for k in keys)), None)


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path)) or "the file"


def value_at(value: Any, path: KeyPath) -> Any:
    """None if it is missing."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(str(key))
        elif isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
            value = value[key]
        else:
            return None
    return value


def replace_at(root: Any, path: KeyPath, value: Any) -> None:
    parent = value_at(root, path[:-1])
    parent[str(path[-1]) if isinstance(parent, dict) else path[-1]] = value


def insert(entries: Map, key: str, value: Any, *, behind: str | None) -> None:
    """A key that is there keeps its place. With none to stand behind, a new one comes last."""
    if key in entries or behind not in entries:
        entries[key] = value
        return
    items = list(entries.items())
    items.insert(list(entries).index(behind) + 1, (key, value))
    refill(entries, items)


def rename_keys(entries: Map, names: dict[str, str]) -> None:
    refill(
        entries,
        [(DerivedKey.of(names[k], k) if k in names else k, value) for k, value in entries.items()],
    )


def refill(entries: Map, items: list[tuple[str, Any]]) -> None:
    entries.clear()
    entries.update(items)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
