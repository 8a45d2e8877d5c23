"""Where each value and each entry stands in the text.

The marks of composed nodes do not tell it all: an alias has those of its anchor, a dash has none,
and a block runs on to whatever comes next.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

_BLANK = r"(?:\s|#[^\r\n]*)*+"
_TO_COLON = re.compile(rf"{_BLANK}:")
_TO_DASH = re.compile(rf"(?:{_BLANK}[&!]\S*)*{_BLANK}-")
_TO_ALIAS = re.compile(r"(?:[^*#]|#[^\r\n]*)*+(\*[^\s,\[\]{}]+)")
_PROPERTIES = re.compile(rf"(?:[&!][^\s,\[\]{{}}]*{_BLANK})*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMENT_BELOW = re.compile(r"(?:\r\n?|\n)( *)#[^\r\n]*")


@dataclass
class Span:
    """A value, without its anchor and tag. A block has whole lines, but for the last line end."""

    node: Node
    start: int
    end: int
    is_alias: bool = False
    items: list["Item"] = field(default_factory=list)

    @property
    def is_map(self) -> bool:
        return isinstance(self.node, MappingNode)

    @property
    def is_flow(self) -> bool:
        return not self.is_alias and bool(getattr(self.node, "flow_style", False))

    @property
    def is_block(self) -> bool:
        return bool(self.items) and not self.is_flow

    @property
    def style(self) -> str:
        """A scalar's quote, | or >."""
        return "" if self.is_alias else getattr(self.node, "style", None) or ""

    @property
    def anchor(self) -> str | None:
        return None if self.is_alias else self.node.anchor

    def walk(self) -> Iterator["Span"]:
        yield self
        for item in self.items:
            yield from item.value.walk()


@dataclass
class Item:
    """An entry of a map or a list. In a block it ends with the comments beside and inside it."""

    start: int
    opened: int  # behind its colon or dash
    end: int
    column: int
    key: Span | None
    value: Span

    @property
    def name(self) -> str:
        return str(self.key.node.value) if self.key else ""


def line_start(text: str, at: int) -> int:
    start = text.rfind("\n", 0, at) + 1
    return text.rfind("\r", start, at) + 1 or start


def line_end(text: str, at: int) -> int:
    return _end_of(_REST_OF_LINE, text, at)


def start_of_comments(text: str, line: int, limit: int) -> int:
    """Of those right above a line, which are taken to be about it."""
    while line > limit:
        above = line_start(text, line - (2 if text.endswith("\r\n", 0, line) else 1))
        if above < limit or not text[above:line].lstrip().startswith("#"):
            break
        line = above
    return line


def laid_out(text: str, root: Node) -> Span:
    return _Reader(text).span(root, 0)


@dataclass
class _Reader:
    text: str
    seen: set[int] = field(default_factory=set)

    def span(self, node: Node, at: int) -> Span:
        """The one that comes next, from here."""
        if id(node) in self.seen and (alias := _TO_ALIAS.match(self.text, at)):
            return Span(node, alias.start(1), alias.end(1), is_alias=True)
        self.seen.add(id(node))
        if isinstance(node, ScalarNode):
            return self._scalar(node, at)
        if getattr(node, "flow_style", False):
            start = _end_of(_PROPERTIES, self.text, node.start_mark.index)
            return Span(node, start, node.end_mark.index, items=self._items(node, start, True))
        items = self._items(node, at, False)
        start = line_start(self.text, items[0].start)
        if self.text[start : items[0].start].strip():  # behind a dash
            start = items[0].start
        elif at:  # The comments at the top are about the whole file.
            start = start_of_comments(self.text, start, at)
        return Span(node, start, items[-1].end, items=items)

    def _scalar(self, node: ScalarNode, at: int) -> Span:
        start, end = node.start_mark.index, node.end_mark.index
        if not (node.value or node.style):
            return Span(node, end, end) if end > start else Span(node, at, at)
        start = _end_of(_PROPERTIES, self.text, start)
        if node.style in ("|", ">"):
            source = self.text[start:end]
            if re.match(r".\d?\+", source):  # Its blank lines are part of it.
                end = start + len(re.sub(r"(\r\n?|\n) *\Z", "", source))
            else:
                end = line_end(self.text, start + len(source.rstrip(" \r\n")))
        return Span(node, start, end)

    def _items(self, node: Node, at: int, is_flow: bool) -> list[Item]:
        items = []
        for child in node.value:
            key = None
            if isinstance(node, MappingNode):
                key, child = self.span(child[0], at), child[1]
                start = key.start if key.is_alias else key.node.start_mark.index
                opened = _end_of(_TO_COLON, self.text, key.end)
                value = self.span(child, opened)
            elif is_flow:
                value = self.span(child, at)
                start = opened = value.start if value.is_alias else child.start_mark.index
            else:
                opened = _end_of(_TO_DASH, self.text, at)
                start, value = opened - 1, self.span(child, opened)
            column = start - line_start(self.text, start)
            at = value.end if is_flow else self._with_comments(value.end, column)
            items.append(Item(start, opened, at, column, key, value))
        return items

    def _with_comments(self, end: int, column: int) -> int:
        end = line_end(self.text, end)
        while (below := _COMMENT_BELOW.match(self.text, end)) and len(below[1]) > column:
            end = below.end()
        return end


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at
