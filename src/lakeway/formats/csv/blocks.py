"""Cut CSV text into blocks of whole records, each in the standard form of RFC 4180."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from io import BufferedReader

import numpy as np

from lakeway.formats.contents import Contents
from lakeway.formats.csv.dialect import Dialect
from lakeway.formats.textual import (
    Bytes,
    count_byte,
    read_more,
    require_record_size,
    require_utf8,
    split_off,
)


@dataclass
class Block:
    original: Bytes
    standard: Bytes  # has the same lines as the original
    first_line: int = 0
    unclosed: list[int] = field(default_factory=list)  # lines, from 0, with a quote left open


def blocks(
    stream: BufferedReader,
    pending: Bytes,
    dialect: Dialect,
    contents: Contents,
    line: int,
    size: int,
) -> Iterator[Block]:
    """`pending` is what was already read, and `line` the number of its first line."""
    at_end = False
    while not at_end:
        data, at_end = read_more(stream, pending, size)
        if (end := _end_of_standard_records(data, dialect, at_end)) is not None:
            pending, block = split_off(data, end), Block(data, data)
        else:
            block = _cut_irregular(bytes(data), dialect, at_end)
            pending = data[len(block.original) :]
        if block.original:
            require_utf8(block.original, contents, line)
            block.first_line = line
            yield block
            line += 0 if at_end else count_byte(block.original, dialect.newline)
        require_record_size(len(pending), contents, line)


def _end_of_standard_records(data: Bytes, dialect: Dialect, at_end: bool) -> int | None:
    """Where the last whole record ends, provided that none needs rewriting."""
    if dialect.sep != dialect.standard_sep:
        return None
    if dialect.comment and dialect.comment.encode() in data:
        return None
    end = len(data) if at_end else data.rfind(dialect.newline) + 1
    quote = dialect.quote.encode()
    if not quote or quote not in data:
        return end
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == quote[0])
    is_edge = np.zeros(256, bool)
    is_edge[list(quote + dialect.sep.encode() + b"\r\n")] = True
    if not is_edge[text.take(quotes[0::2] - 1, mode="clip")].all():
        # A quote that starts no field, as in 5" pipe, is text to Arrow too.
        is_edge[ord(" ")] = True
        return None if is_edge[text.take(quotes - 1, mode="clip")].any() else end
    if dialect.escape and dialect.escape.encode() in data:
        return None
    # In standard CSV, quotes open and close in turn, each at the edge of a field.
    while (before := np.searchsorted(quotes, end)) % 2:
        if at_end:
            return None
        end = data.rfind(dialect.newline, 0, quotes[before - 1]) + 1
    return end if is_edge[text.take(quotes[1:before:2] + 1, mode="clip")].all() else None


def _cut_irregular(data: bytes, dialect: Dialect, at_end: bool) -> Block:
    """The whole records of text with escapes, comments, stray quotes or a long separator."""
    if not at_end:
        data = data[: data.rfind(dialect.newline) + 1]
    tokens, escapes = _grammar(dialect)
    quote, sep = dialect.quote.encode(), dialect.sep.encode()
    standard_sep = dialect.standard_sep.encode()
    pieces: list[bytes] = []
    unclosed: list[int] = []
    position = line = 0
    # Where the record in progress starts: in `data`, and as a piece and an offset into it.
    record_start = (0, 0, 0)

    def quoted(value: bytes) -> bytes:
        return quote + value.replace(quote, quote * 2) + quote

    for token in tokens.finditer(data):
        between = data[position : token.start()]
        pieces.append(between.replace(sep, standard_sep))
        if (newline := between.rfind(dialect.newline)) >= 0:
            offset = pieces[-1].rfind(dialect.newline) + 1
            record_start = (position + newline + 1, len(pieces) - 1, offset)
        line += between.count(dialect.newline)
        match token.lastgroup:
            case "closed":
                pieces.append(quoted(escapes.sub(lambda pair: pair[0][-1:], token["closed"])))
                line += token[0].count(dialect.newline)
            case "literal" if b"\\" + quote not in token[0]:
                pieces.append(quoted(token[0]))
            case "runs_on" if not at_end:
                end, piece, offset = record_start
                standard = b"".join(pieces[:piece]) + pieces[piece][:offset]
                return Block(data[:end], standard, unclosed=unclosed)
            case "runs_on" | "unclosed" | "literal":
                pieces.append(quoted(token[0]))
                unclosed.append(line)
        position = token.end()
    pieces.append(data[position:].replace(sep, standard_sep))
    return Block(data, b"".join(pieces), unclosed=unclosed)


@cache
def _grammar(dialect: Dialect) -> tuple[re.Pattern[bytes], re.Pattern[bytes]]:
    """Patterns for what must be rewritten, and for an escape inside quotes."""
    sep, quote = re.escape(dialect.sep), re.escape(dialect.quote)
    escape = re.escape(dialect.escape)
    escaped = f"{quote}{quote}" + (f"|{escape}[{quote}{escape}]" if escape else "")
    alternatives = []
    if dialect.comment:
        alternatives.append(rf"(?<![^\r\n])(?P<comment>{re.escape(dialect.comment)}[^\r\n]*)")
    if quote:
        inside = f"(?:[^{quote}{escape}]++|{escaped}{f'|{escape}' if escape else ''})*+"
        in_field = rf"(?:(?!{sep})[^\r\n])"
        spaces = "" if " " in dialect.sep else " *+"
        forms = [
            rf"(?P<closed>{inside}){quote}{spaces}(?={sep}|[\r\n]|\Z)",
            rf"(?={inside}\Z)(?P<runs_on>[^\r\n]*)",
            # As in `"Big" Al`: the quotes are part of the text.
            rf"(?P<literal>{in_field}*?{quote}{in_field}*+)",
            r"(?P<unclosed>[^\r\n]*)",
        ]
        starts_field = rf"(?:(?<![^\r\n])|(?<={sep}))"
        alternatives.append(f"{starts_field}{spaces}{quote}(?:{'|'.join(forms)})")
    pattern = "|".join(alternatives) or "(?!)"
    return re.compile(pattern.encode()), re.compile((escaped or "(?!)").encode())
