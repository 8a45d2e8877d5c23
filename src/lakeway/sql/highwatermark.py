"""`@highwatermark` in a query.

A plain comparison with it is restated, so that it also finds the rows that tie with the watermark
or have no cursor, and so that a first run finds every row.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lakeway.sql.dialects import Dialect
from lakeway.sql.tokens import Token

PLACEHOLDER = re.compile(r"@highwatermark\b", re.IGNORECASE)
_BEFORE = {"WHERE", "AND", "OR", "ON", "HAVING", "QUALIFY"}
_AFTER = {
    *("AND", "OR", "ORDER", "GROUP", "LIMIT", "UNION", "EXCEPT", "INTERSECT", "OFFSET", "FETCH"),
    *("FOR", "OPTION", "WINDOW", "HAVING", "QUALIFY", "WHERE", ";"),
    *("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "OUTER", "STRAIGHT_JOIN"),
}
_NOT_PLAIN = {"NOT", "BETWEEN", "CASE", "WHEN", "THEN", "END", "SELECT", "IS", ",", "!"}


@dataclass(frozen=True)
class Binding:
    value: Callable[[], str]  # as a literal
    # Given a cursor's SQL and that of its least value, the condition. None reads every row.
    at_least: Callable[[str, str], str] | None


def has_placeholder(query: str, dialect: Dialect) -> bool:
    return any(token.kind == "placeholder" for token in _tokens(query, dialect))


def bind(query: str, dialect: Dialect, binding: Binding) -> str:
    tokens = list(_tokens(query, dialect))

    def text(first: int, last: int) -> str:
        """Of these tokens, with the value in its places."""
        pieces, position = [], tokens[first].start
        for token in tokens[first : last + 1]:
            if token.kind == "placeholder":
                pieces += [query[position : token.start], binding.value()]
                position = token.end
        return "".join(pieces) + query[position : tokens[last].end]

    edits: dict[int, tuple[int, str]] = {}
    for at, token in enumerate(tokens):
        if token.kind != "placeholder":
            continue
        if (sides := _comparison(tokens, at)) is None:
            edits[token.start] = token.end, binding.value()
            continue
        cursor, bound = sides
        condition = binding.at_least(text(*cursor), text(*bound)) if binding.at_least else "1 = 1"
        edits[tokens[min(cursor + bound)].start] = tokens[max(cursor + bound)].end, f"({condition})"
    pieces, position = [], 0
    for start, (end, new) in sorted(edits.items()):
        if start >= position:
            pieces += [query[position:start], new]
            position = end
    return "".join(pieces) + query[position:]


def _tokens(query: str, dialect: Dialect) -> Iterator[Token]:
    """The placeholder is one token, with or without quotes around it."""
    skip_to = 0
    for token in dialect.tokenize(query):
        bare = PLACEHOLDER.match(query, token.start)
        if bare or (token.kind == "string" and PLACEHOLDER.fullmatch(token.text[1:-1])):
            yield Token("placeholder", bare[0] if bare else token.text, token.start)
            skip_to = bare.end() if bare else 0
        elif token.start >= skip_to:
            yield token


Span = tuple[int, int]  # of tokens, both ends included


def _comparison(tokens: list[Token], at: int) -> tuple[Span, Span] | None:
    """The two sides of `cursor >= bound`, where the bound holds the token at this position."""
    words = [token.text.upper() for token in tokens]
    first = last = at
    while True:
        first, before = _reach(words, first, -1, _BEFORE)
        last, after = _reach(words, last, 1, _AFTER)
        own = sorted([*before, *after])
        signs = [index for index in own if words[index] in ("<", ">", "=")]
        if signs or first == 0 or last + 1 == len(words):
            break
        if (words[first - 1], words[last + 1]) != ("(", ")"):
            return None
        first, last = first - 1, last + 1
    if not signs or not _NOT_PLAIN.isdisjoint(words[index] for index in own):
        return None
    # The last sign is the comparison's. Earlier ones may be part of ->> or the like.
    signs = signs[-2:] if words[signs[-1]] == "=" else signs[-1:]
    operator = "".join(words[signs[0] : signs[-1] + 1])
    left, right = (first, signs[0] - 1), (signs[-1] + 1, last)
    if left[0] > left[1] or right[0] > right[1] or words[left[1]] == "<":
        return None
    if operator in (">", ">=") and at > signs[-1]:
        return left, right
    return (right, left) if operator in ("<", "<=") and at < signs[0] else None


def _reach(words: list[str], at: int, step: int, stops: set[str]) -> tuple[int, list[int]]:
    """How far a condition goes in one direction, and its tokens that are not in brackets."""
    opening, closing = "()" if step > 0 else ")("
    depth, own = 0, []
    while 0 <= at + step < len(words):
        word = words[at + step]
        if not depth and (word in stops or word == closing):
            break
        at += step
        depth += (word == opening) - (word == closing)
        own += [] if depth else [at]
    return at, own
