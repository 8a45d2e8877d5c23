"""Set and unset a value by its path."""

from copy import deepcopy
from typing import Any

from lakeway.core.errors import UsageError
from lakeway.core.settings import KeyPath
from lakeway.definitions.editing.values import (
    Map,
    Shortened,
    as_list,
    dotted,
    refill,
    replace_at,
    value_at,
)
from lakeway.definitions.pipeline import PipelineFile

# The key that a setting's bare value stands for.
_SHORTHANDS = {"to": "table", "paging": "type", "watermark": "column"}
_ROOT_ORDER = [*PipelineFile.key_names(), "steps"]


def set_value(root: Map, path: KeyPath, value: Any) -> None:
    if not path:
        if not isinstance(value, dict):
            raise UsageError("a file holds keys with values", remedy="Set one of its keys.")
        refill(root, list(deepcopy(value).items()))
        return
    _make_room(root, str(path[0]))
    parent: Any = root
    for depth, key in enumerate(path):
        if isinstance(parent, dict):
            key = str(key)
            parent.setdefault(key, None)
        elif key == len(parent):
            parent.append(None)
        elif key not in range(len(parent)):
            cause = f"{dotted(path[:depth])} is a list, and has no item {key}"
            raise UsageError(cause, remedy=f"Use an index from 0 to {len(parent)}.")
        is_last = depth == len(path) - 1
        parent[key] = (
            deepcopy(value) if is_last else _opened(root, path[: depth + 1], path[depth + 1])
        )
        parent = parent[key]


def unset_value(root: Map, path: KeyPath) -> None:
    if not path:
        raise UsageError("the path is empty", remedy="Name the key to unset.")
    parent, key = value_at(root, path[:-1]), path[-1]
    if isinstance(parent, dict):
        parent.pop(str(key), None)
        if not parent and path[-2:-1] == ("options",) and path[0] != "parameters":
            unset_value(root, path[:-1])
    elif isinstance(parent, list):
        if key in range(len(parent)):
            replace_at(root, path[:-1], Shortened(parent, int(key)))
    elif isinstance(parent, str) and key in (0, _shorthand_key(root, path[:-1])):
        unset_value(root, path[:-1])


def _make_room(root: Map, key: str) -> None:
    """So that new `parameters` do not end up below all activities."""
    if key in _ROOT_ORDER and key not in root:
        later, items = _ROOT_ORDER[_ROOT_ORDER.index(key) :], list(root.items())
        items.insert(next((at for at, k in enumerate(root) if k in later), len(root)), (key, None))
        refill(root, items)


def _opened(root: Map, path: KeyPath, key: str | int) -> Any:
    """The value at this path, as something that can hold the key."""
    value = value_at(root, path)
    if isinstance(value, dict):
        return value
    if isinstance(key, int):
        return as_list(value)
    if value in (None, "", []) or (path[-1] == "poll" and isinstance(value, bool)):
        return {}
    if path[-1] == "after":
        return dict.fromkeys(map(str, as_list(value)), "succeeded")
    if isinstance(value, list):
        return value
    if own := _shorthand_key(root, path):
        return {own: value or "none"}
    raise UsageError(
        f"{dotted(path)} is a single value, so it has no key {key}", remedy="Set it as a whole."
    )


def _shorthand_key(root: Map, path: KeyPath) -> str | None:
    is_cast = str(value_at(root, (*path[:-2], "type"))).lower() == "cast"
    return "type" if is_cast and path[-2:-1] == ("columns",) else _SHORTHANDS.get(str(path[-1]))
