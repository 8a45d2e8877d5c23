"""An entry that moves to another map takes its own text along, with its comments."""

import re
from collections.abc import Mapping
from contextlib import suppress

from lakeway.core.errors import UsageError
from lakeway.core.settings import KeyPath
from lakeway.definitions.editing.layout import Item, laid_out, line_start, start_of_comments
from lakeway.definitions.editing.saving import with_values
from lakeway.definitions.editing.values import Map, is_same
from lakeway.definitions.yaml_file import YamlFile, composed


def with_moved(text: str, old: Map, new: Map, name: str, moves: Mapping[KeyPath, KeyPath]) -> str:
    """From or into a {...}, an entry is written anew."""
    with suppress(UsageError, LookupError):
        rest, taken = text, {}
        for origin, place in moves.items():
            item = _block_entry(rest, origin)
            line = line_start(rest, item.start)
            start = start_of_comments(rest, line, 0)
            taken[place] = rest[start : item.end], item.column
            rest = rest[:start] + rest[line:]
        result = with_values(rest, old, new, name)
        for place, (own, column) in taken.items():
            item = _block_entry(result, place)
            own = re.sub(rf"(?m)^ {{0,{column}}}(?=[^\r\n])", " " * item.column, own)
            result = result[: line_start(result, item.start)] + own + result[item.end :]
        if is_same(YamlFile(result, name).data, new):
            return result
    return with_values(text, old, new, name)


def _block_entry(text: str, path: KeyPath) -> Item:
    root = composed(text)
    assert root is not None
    span = laid_out(text, root)
    for key in path:
        item = {each.name: each for each in span.items if span.is_block}[str(key)]
        span = item.value
    return item
