"""Cut JSON text into blocks of whole records."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader

import numpy as np

from lakeway.core.wording import excerpt
from lakeway.formats.base import BLOCK_SIZE, Record, UnreadableFileError
from lakeway.formats.contents import Contents
from lakeway.formats.json.scan import brackets
from lakeway.formats.textual import (
    Bytes,
    count_byte,
    read_more,
    require_record_size,
    require_utf8,
    split_off,
)

_SPACE = b" \t\r\n"


@dataclass(frozen=True)
class Block:
    data: Bytes  # records, with only white space between them
    first_line: int
    count: int  # of records, or of lines if each line is one
    spans: list[tuple[int, int]] | None = None  # None if each line is a record

    def records(self) -> list[Record]:
        if self.spans is None:
            lines = enumerate(self.data.decode().split("\n"), self.first_line)
            return [Record(number, text.strip()) for number, text in lines if text.strip()]
        records, line, position = [], self.first_line, 0
        for start, end in self.spans:
            line += self.data.count(b"\n", position, start)
            records.append(Record(line, self.data[start:end].decode()))
            position = start
        return records


def line_blocks(stream: BufferedReader, pending: Bytes, contents: Contents) -> Iterator[Block]:
    line, at_end = 1, False
    while not at_end:
        data, at_end = read_more(stream, pending, BLOCK_SIZE)
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
        end = len(data) if at_end else data.rfind(b"\n") + 1
        whole, pending = data, split_off(data, end)
        if whole:
            require_utf8(whole, contents, line)
            count = count_byte(whole, b"\n") + (not whole.endswith(b"\n"))
            yield Block(whole, line, count)
            line += count
        require_record_size(len(pending), contents, line)


def document_blocks(stream: BufferedReader, pending: Bytes, contents: Contents) -> Iterator[Block]:
    """The objects at the top of the text, or inside the arrays at its top."""
    line, at_end = 1, False
    depth = 0  # 1 while inside an array of records
    base = int(pending.lstrip(_SPACE).startswith(b"["))
    while not at_end:
        data, at_end = read_more(stream, pending, BLOCK_SIZE)
        positions, depths = brackets(data)
        depths += depth
        is_open = np.diff(depths, prepend=depth) > 0
        ends = positions[~is_open & (depths == base)] + 1
        starts = positions[is_open & (depths == base + 1)][: len(ends)]
        spans = list(zip(starts.tolist(), ends.tolist(), strict=False))
        end = len(data) if at_end else int(ends[-1]) if spans else 0
        whole, pending = data, split_off(data, end)
        require_utf8(whole, contents, line)
        is_cut_short = at_end and (depths[-1] if len(depths) else depth) != 0
        records = _without_punctuation(whole, spans, base, contents, line)
        if is_cut_short:
            raise _not_json(contents, line + whole.count(b"\n"), "the array is never closed")
        if spans:
            yield Block(records, line, len(spans), spans)
            line, depth = line + count_byte(whole, b"\n"), base
        require_record_size(len(pending), contents, line)


def _without_punctuation(
    data: Bytes, spans: list[tuple[int, int]], base: int, contents: Contents, line: int
) -> bytes:
    """Blank the commas and brackets between records, where nothing else may stand."""
    edges = np.array([0, *(edge for span in spans for edge in span), len(data)])
    starts, lengths = edges[0::2], np.diff(edges)[0::2]
    between = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    text = np.frombuffer(data, np.uint8).copy()
    stray = between[~np.isin(text[between], list(_SPACE + (b",[]" if base else b",")))]
    if len(stray):
        found = excerpt(data[stray[0] : stray[0] + 100].decode(errors="replace"), 40)
        at = line + data.count(b"\n", 0, stray[0])
        raise _not_json(contents, at, f"expected a complete JSON object, found {found}")
    text[between[text[between] != ord("\n")]] = ord(" ")
    return text.tobytes()


def _not_json(contents: Contents, line: int, cause: str) -> UnreadableFileError:
    return UnreadableFileError(
        cause,
        place=f"{contents.name}, line {line}",
        remedy="A file must hold objects, or an array of objects. Check that it is whole.",
    )
