"""Put a collection together from its entries' texts, with what stood between them before."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lakeway.definitions.editing.layout import Span, line_start, start_of_comments

_LINE_END = re.compile(r"\r\n?|\n|")
_LAST_LINE_END = re.compile(r"(\r\n?|\n)\Z")
_BEHIND_FLOW_ITEM = re.compile(r"(?s)((?:\s|#[^\r\n]*)*+,)?([ \t]*#[^\r\n]*)?(.*)")


class Piece(NamedTuple):
    text: str
    origin: int | None  # the written entry whose place and comments it has


class _Surroundings(NamedTuple):
    gap: str  # the lines above that stay where they are
    comments: str  # those that move with the entry
    line_end: str


def joined_block(text: str, span: Span, pieces: Sequence[Piece], column: int, newline: str) -> str:
    around = _surroundings(text, span, newline)
    is_spaced = len(around) > 1 and all(_starts_blank(each.gap) for each in around[1:])
    spacing = newline if is_spaced else ""
    *gaps, left_over = _gaps(around, {p.origin for p in pieces if p.origin is not None})
    next_gap, lines, is_first_kept = iter(gaps), list[str](), True
    for piece in pieces:
        if piece.origin is None:
            above, end = spacing if lines else "", newline
        else:
            gap = next(next_gap) or (spacing if lines and is_first_kept else "")
            above, end = gap + around[piece.origin].comments, around[piece.origin].line_end
            is_first_kept = False
        lines.append(above + " " * column + piece.text + end)
    joined = _LAST_LINE_END.sub("", "".join(lines) + left_over)
    is_behind_dash = span.start > line_start(text, span.start)
    return joined.lstrip(" ") if is_behind_dash and pieces else joined


def _surroundings(text: str, span: Span, newline: str) -> list[_Surroundings]:
    found, at = [], span.start
    for item in span.items:
        line = max(line_start(text, item.start), at)
        comments = start_of_comments(text, line, at)
        end = match[0] if (match := _LINE_END.match(text, item.end)) else ""
        found.append(_Surroundings(text[at:comments], text[comments:line], end or newline))
        at = item.end + len(end)
    return found


def _gaps(around: list[_Surroundings], kept: set[int]) -> list[str]:
    """Above each entry that stays, and at the end. One that goes leaves the comments above it."""
    gaps, carried = list[str](), ""
    for at, each in enumerate(around):
        # The blank lines on both sides of one that went would add up.
        if not carried.strip() and (each.gap or not gaps):
            carried = ""
        is_at_top = not gaps and not carried
        carried += re.sub(r"\A\s*[\r\n]", "", each.gap) if is_at_top else each.gap
        if at in kept:
            gaps.append(carried)
            carried = ""
        else:
            carried += each.comments
    return [*gaps, re.sub(r"(?<=\n)\s+\Z", "", carried) if carried.strip() else ""]


def _starts_blank(gap: str) -> bool:
    return bool(re.match(r"[ \t]*[\r\n]", gap))


def joined_flow(text: str, span: Span, pieces: Sequence[Piece], newline: str) -> str:
    items = span.items
    bounds = [(one.end, other.start) for one, other in pairwise(items)]
    behind = [_split(text[start:end]) for start, end in [*bounds, (items[-1].end, span.end - 1)]]
    *spaces, closing = [text[span.start + 1 : items[0].start], *(each[2] for each in behind)]
    own_line = newline + " " * items[-1].column
    usual = own_line if re.search(r"[\r\n]", spaces[-1]) else spaces[-1] if bounds else " "
    kept = {piece.origin for piece in pieces}
    gaps, carried = list[str](), ""
    for at, space in enumerate(spaces):
        if at in kept:
            gaps.append(carried + space if at else usual)
            carried = ""
        elif at and "#" in space:
            carried += space.rstrip()
    next_gap, joined, remark = iter(gaps), text[span.start], ""
    for at, piece in enumerate(pieces):
        space = usual if piece.origin is None else next(next_gap)
        if not at:
            space = spaces[0].rstrip() + space if "#" in space else spaces[0]
        joined += (own_line if remark and not _starts_blank(space) else space) + piece.text
        comma, remark, _ = ("", "", "") if piece.origin is None else behind[piece.origin]
        needs_comma = at < len(pieces) - 1 or behind[-1][0]
        joined += ((comma or ",") if needs_comma else comma[:-1] * ("#" in comma)) + remark
    if not pieces and "#" in spaces[0]:
        joined, remark = joined + spaces[0].rstrip(), "#"
    if (remark or carried) and not _starts_blank(closing):
        closing = own_line
    joined += carried + closing
    return (joined if pieces or "#" in joined else joined[0]) + text[span.end - 1]


def _split(behind: str) -> tuple[str, str, str]:
    """Up to the comma, the comment on that line, and the rest."""
    found = _BEHIND_FLOW_ITEM.match(behind)
    assert found
    return found[1] or "", found[2] or "", found[3]
