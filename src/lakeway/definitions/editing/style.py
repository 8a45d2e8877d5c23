"""Write new values the way a file's others are written."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from lakeway.core.templates import texts_in
from lakeway.definitions.editing.layout import Span
from lakeway.definitions.editing.scalars import key_text, literal_block, scalar_text
from lakeway.definitions.editing.values import BlockMap

T = TypeVar("T")

_ONE_LINE = 80


@dataclass(frozen=True)
class Style:
    newline: str
    indent: int
    dash_indent: int
    quote: str
    has_block_lists: bool
    allows_literals: bool = True

    @classmethod
    def of(cls, text: str, root: Span | None) -> "Style":
        spans = list(root.walk()) if root else []
        nested = [
            (item.value.is_map, item.value.items[0].column - item.column)
            for span in spans
            for item in span.items
            if item.key and item.value.is_block
        ]
        indent = _commonest((by for is_map, by in nested if is_map), 2)
        lists = (each for each in spans if each.items and not each.is_map)
        return cls(
            _commonest(re.findall(r"\r\n?|\n", text), "\n"),
            indent,
            _commonest((by for is_map, by in nested if not is_map), indent),
            _commonest((each.style for each in spans if each.style in ("'", '"')), '"'),
            _commonest((each.is_block for each in lists), False),
        )

    def inline(self, value: Any, *, in_flow: bool = True) -> str:
        if isinstance(value, dict):
            return f"{{{', '.join(self.flow_entry(*each) for each in value.items())}}}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.inline, value))}]"
        return scalar_text(value, self.quote, in_flow=in_flow)

    def flow_entry(self, key: str | None, value: Any) -> str:
        """With no key, it is an item of a list."""
        head = "" if key is None else f"{key_text(key, self.quote, in_flow=True)}: "
        return head + self.inline(value)

    def block_entry(
        self, key: str | None, value: Any, column: int, flow: bool = False
    ) -> list[str]:
        """Its lines. The first is not indented."""
        head = "-" if key is None else f"{key_text(key, self.quote, in_flow=False)}:"
        first, *others = self.lines(value, column, is_item=key is None, flow=flow)
        return [f"{head} {first}" if first else head, *others]

    def lines(self, value: Any, column: int, *, is_item: bool, flow: bool) -> list[str]:
        """What follows the colon or dash of an entry at this column, and the lines below it."""
        if isinstance(value, str) and "\n" in value and self.allows_literals:
            indent = column + (2 if is_item else self.indent)
            if block := literal_block(value, indent, column):
                return block
        if not (value and isinstance(value, dict | list)) or self._is_for_one_line(value, flow):
            return [self.inline(value, in_flow=False)]
        if is_item:
            first, *others = self.block(value, column + 2)
            return [first.lstrip(" "), *others]
        indent = self.indent if isinstance(value, dict) else self.dash_indent
        return ["", *self.block(value, column + indent)]

    def block(self, value: dict[str, Any] | list[Any], column: int) -> list[str]:
        lines = []
        for key, item in entries_of(value):
            first, *others = self.block_entry(key, item, column)
            lines += [" " * column + first, *others]
        return lines

    def _is_for_one_line(self, value: Any, flow: bool) -> bool:
        if isinstance(value, list) and not self.has_block_lists:
            flow = flow or not any(isinstance(each, dict | list) for each in value)
        return (
            flow
            and not isinstance(value, BlockMap)
            and not any("\n" in text for _, text in texts_in(value))
            and len(self.inline(value)) <= _ONE_LINE
        )


def entries_of(value: dict[str, Any] | list[Any]) -> list[tuple[str | None, Any]]:
    return list(value.items()) if isinstance(value, dict) else [(None, each) for each in value]


def _commonest(found: Iterable[T], default: T) -> T:
    return next((each for each, _ in Counter(found).most_common(1)), default)
