"""The text for a file's new values. It is read back, so a damaged one is never given."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lakeway.core.errors import UsageError
from lakeway.definitions.editing.layout import Span, laid_out
from lakeway.definitions.editing.rewriting import Rewriter
from lakeway.definitions.editing.style import Style
from lakeway.definitions.editing.values import Map, dotted, first_difference, is_same
from lakeway.definitions.yaml_file import YamlFile, composed

_BY_HAND = "Make this change in the YAML itself."


def with_values(text: str, old: Map, new: Map, name: str) -> str:
    if is_same(old, new):
        return text
    root = _root_of(text)
    for attempt in _attempts(text, root, old, new):
        try:
            wrong = first_difference(YamlFile(attempt, name).data, new)
        except UsageError as error:
            if "undefined alias" in error.cause:
                cause = "this would remove an anchor (&) that an alias (*) still uses"
                raise UsageError(cause, remedy="Write the value out at the alias first.") from None
            if error.cause.startswith("past the limit"):
                raise
            refusal = UsageError(f"the file would be unreadable: {error.cause}", remedy=_BY_HAND)
            continue
        if wrong is None:
            return attempt
        cause = f"{dotted(wrong)} cannot be written here so that it reads back the same"
        if root and any(each.is_alias for each in root.walk()):
            cause = f"{dotted(wrong)} would be wrong, since an alias (*) or << shares its value"
        refusal = UsageError(cause, remedy=_BY_HAND)
    raise refusal


def _root_of(text: str) -> Span | None:
    return None if (node := composed(text)) is None else laid_out(text, node)


def _attempts(text: str, root: Span | None, old: Map, new: Map) -> Iterator[str]:
    """What follows a | block is part of its meaning: a line end, or an indented comment."""
    style = Style.of(text, root)
    yield (first := Rewriter(text, style).document(root, old, new))
    if root and not text.endswith(("\n", "\r")):
        yield first + style.newline
        root = _root_of(text := _with_last_line_end(text, root, style.newline))
        yield Rewriter(text, style).document(root, old, new)
    yield Rewriter(text, replace(style, allows_literals=False)).document(root, old, new)


def _with_last_line_end(text: str, root: Span, newline: str) -> str:
    *_, last = root.walk()
    if last.style in ("|", ">") and last.end == len(text):
        stripping = re.sub(r"^(.)[-+]?(\d?)[-+]?", r"\1\2-", text[last.start :])
        text = text[: last.start] + stripping
    return text + newline
