"""Give a text other values, by rewriting only the places where they differ."""

import re
from dataclasses import dataclass, field
from typing import Any

from lakeway.definitions.editing.joining import Piece, joined_block, joined_flow
from lakeway.definitions.editing.layout import Item, Span, line_end
from lakeway.definitions.editing.matching import (
    MERGE,
    Wanted,
    matched_by_name,
    matched_entries,
    matched_items,
)
from lakeway.definitions.editing.scalars import key_text, literal_block, patched, scalar_text
from lakeway.definitions.editing.style import Style
from lakeway.definitions.editing.values import Map, is_same

_QUOTES = ("'", '"')
_BLOCK_SCALARS = ("|", ">")


@dataclass
class Rewriter:
    text: str
    style: Style
    _anchored: dict[int, Any] = field(default_factory=dict)  # new values, by their nodes' ids

    def document(self, root: Span | None, old: Map, new: Map) -> str:
        text, newline = self.text, self.style.newline
        if root and root.items:
            inside, rest = self._collection(root, old, new), text[root.end :]
            return text[: root.start] + inside + (rest if inside else rest.removeprefix(newline))
        if root:
            text = text[: root.start] + text[root.end :].lstrip(" ").removeprefix(newline)
        if text and not text.endswith(("\n", "\r")):
            text += newline
        return text + newline.join(self.style.block(new, 0)) + newline

    def _collection(self, span: Span, old: Any, new: Any) -> str:
        if span.is_map:
            olds = [old.get(item.name) for item in span.items]
            wanted = self._entries(span, old, new)
        else:
            olds, wanted = old, matched_items(old, new)
        pieces, neighbour = [], span.items[0]
        for each in wanted:
            item = None if each.origin is None else span.items[each.origin]
            neighbour = item or neighbour
            if item is None or (each.is_copy and any(s.anchor for s in item.value.walk())):
                pieces.append(Piece(self._new_entry(span, each, neighbour), None))
            else:
                entry = self._entry(item, olds[each.origin or 0], each, span.is_flow)
                pieces.append(Piece(entry, None if each.is_copy else each.origin))
        if span.is_flow:
            return joined_flow(self.text, span, pieces, self.style.newline)
        return joined_block(self.text, span, pieces, span.items[0].column, self.style.newline)

    def _entries(self, span: Span, old: Map, new: Map) -> list[Wanted]:
        written = [item.name for item in span.items]
        if MERGE not in written:
            return matched_entries(written, old, new)
        merged = span.items[at := written.index(MERGE)].value
        sources = [each.value for each in merged.items] if not merged.is_map else [merged]
        inherited = dict(old)
        for source in reversed(sources or [merged]):
            inherited |= self._anchored.get(id(source.node), {})
        keys = [
            key
            for key, value in new.items()
            if key in written or key not in inherited or not is_same(value, inherited[key])
        ]
        # Merged keys are read first, wherever they stand. That is no reason to move any.
        if [key for key in new if key in old] == [key for key in old if key in new]:
            places = {key: place for place, key in enumerate(written)}
            keys.sort(key=lambda key: places.get(str(getattr(key, "origin", key)), len(places)))
        keys.insert(at, MERGE)
        return matched_entries(written, old, {key: new.get(key) for key in keys})

    def _new_entry(self, span: Span, wanted: Wanted, neighbour: Item) -> str:
        if span.is_flow:
            return self.style.flow_entry(wanted.key, wanted.value)
        beside = neighbour.value
        flow = (
            beside.is_flow
            and bool(beside.items)
            and beside.is_map == isinstance(wanted.value, dict)
        )
        lines = self.style.block_entry(wanted.key, wanted.value, neighbour.column, flow)
        return self.style.newline.join(lines)

    def _entry(self, item: Item, old: Any, wanted: Wanted, in_flow: bool) -> str:
        text, span, new = self.text, item.value, wanted.value
        head = text[item.start : item.opened]
        if item.key and wanted.key is not None and wanted.key != item.name:
            quote = item.key.style or self.style.quote
            key = key_text(wanted.key, quote, in_flow=in_flow, is_quoted=bool(item.key.style))
            head = key + text[item.key.end : item.opened]
        through_alias = self._anchored.get(id(span.node), old) if span.is_alias else old
        if is_same(old, new) or is_same(through_alias, new):
            return head + text[item.opened : item.end]
        if span.anchor:
            self._anchored[id(span.node)] = new
        if (value := self._in_place(span, old, new, in_flow)) is not None:
            return head + text[item.opened : span.start] + value + text[span.end : item.end]
        if in_flow:
            anchor = f"&{span.anchor} " if span.anchor else ""
            head = head.removesuffix(":") + ": " if item.key else ""
            return head + anchor + self.style.inline(new)
        return head + (
            self._for_block(item, old, new) if span.is_block else self._for_value(item, old, new)
        )

    def _in_place(self, span: Span, old: Any, new: Any, in_flow: bool) -> str | None:
        """None if what is around the value must change too."""
        source = self.text[span.start : span.end]
        if span.items and isinstance(new, dict if span.is_map else list):
            has_brackets = span.is_flow and span.start < span.items[0].start  # unlike [a: b]'s map
            can_hold = has_brackets or (span.is_block and new)
            return self._collection(span, old, new) if can_hold else None
        if not (isinstance(old, str) and isinstance(new, str)) or span.is_alias or not source:
            return None
        is_folded = re.search(r"[\r\n]", source) and (span.style or not in_flow)
        if is_folded and (result := patched(source, span.style, old, new)):
            return result
        if span.style in _BLOCK_SCALARS or ("\n" in new and not in_flow):
            return None
        is_quoted = span.style in _QUOTES
        quote = span.style if is_quoted else self.style.quote
        return scalar_text(new, quote, in_flow=in_flow, is_quoted=is_quoted)

    def _for_value(self, item: Item, old: Any, new: Any) -> str:
        """What follows the colon or dash, in the place of a scalar, an alias or a {...}."""
        text, span = self.text, item.value
        before = text[item.opened : span.start]
        end = line_end(text, span.end)
        remark, below = text[span.end : end], text[end : item.end]
        flow = old not in (None, "", {}) and (span.is_flow or isinstance(new, dict))
        lines = self.style.lines(
            new, item.column, is_item=not item.key, flow=flow and not span.is_alias
        )
        if span.style in _BLOCK_SCALARS:
            remark = re.sub(r"^\S+", "", text[span.start : line_end(text, span.start)])
            lines = self._as_literal(item, new) or lines
        if "#" in before:
            remark = _without_properties(before).rstrip() + remark
        is_aligned = before and not before.strip(" ") and lines[0]
        return self._value_text(span, lines, remark, before if is_aligned else " ") + below

    def _as_literal(self, item: Item, new: Any) -> list[str] | None:
        """As deep as the one that it replaces."""
        if not (isinstance(new, str) and self.style.allows_literals):
            return None
        source = self.text[item.value.start : item.value.end]
        indents = map(len, re.findall(r"[\r\n]( +)\S", source))
        return literal_block(
            new, min(indents, default=item.column + self.style.indent), item.column
        )

    def _for_block(self, item: Item, old: Any, new: Any) -> str:
        """The same, in the place of a block that becomes empty or something else."""
        text, span, newline = self.text, item.value, self.style.newline
        before, below = text[item.opened : span.start], text[span.end : item.end]
        if new and isinstance(new, dict | list) and item.key:
            column = max(span.items[0].column, item.column + self.style.indent * (not span.is_map))
            pieces = []
            for key, value, origin, _ in matched_by_name(list(old), new):
                first, *others = self.style.block_entry(key, value, column)
                origin = origin if len(old) == len(span.items) else None
                remark = "" if origin is None else self._remark(span.items[origin])
                pieces.append(Piece(newline.join([first + remark, *others]), origin))
            return before + joined_block(text, span, pieces, column, newline) + below
        lines = self.style.lines(new, item.column, is_item=not item.key, flow=False)
        comments = joined_block(text, span, [], 0, newline)
        value = self._value_text(span, lines, _without_properties(before).rstrip(), " ")
        return value + (comments and newline + comments) + below

    def _remark(self, item: Item) -> str:
        return "" if item.value.is_block else self.text[item.value.end : item.end]

    def _value_text(self, span: Span, lines: list[str], remark: str, space: str) -> str:
        first = " ".join(filter(None, [span.anchor and f"&{span.anchor}", lines[0]]))
        return self.style.newline.join([(first and space + first) + remark, *lines[1:]])


def _without_properties(before: str) -> str:
    return re.sub(r"^(\s*[&!]\S*)+", "", before)
