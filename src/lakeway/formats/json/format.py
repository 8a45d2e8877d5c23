"""The JSON format and its options."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import ClassVar

from lakeway.core.form_hints import FormHints, Hint
from lakeway.formats.base import Chunk, Typing
from lakeway.formats.cells.reading import Spelling
from lakeway.formats.contents import Contents
from lakeway.formats.json.blocks import document_blocks, line_blocks
from lakeway.formats.json.rows import BlockParser
from lakeway.formats.textual import Encoding, SpeltFormat, open_as_utf8

HEAD_SIZE = 64 << 10


class Json(SpeltFormat):
    """One object a line, an array of objects, or whole objects one after another."""

    name: ClassVar[str] = "JSON"
    extensions: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".ndjson", ".geojson")
    typing: ClassVar[Typing] = "json"
    copy_into_defaults: ClassVar[dict[str, object]] = {
        "multiLine": False,
        "inferTimestamp": False,
        "timeZone": "UTC",
    }

    multi_line: bool | None = None
    """Whether a record may span lines. Unless this is given, the first lines tell."""
    encoding: Encoding = "utf-8"
    """The character set, such as cp1252 or utf-16."""
    infer_schema: bool = True
    """Work out the types of new columns from their values. If off, they are STRING."""
    infer_timestamp: bool = True
    """Read strings that are all dates or times as such."""
    primitives_as_string: bool = False
    """Keep numbers and booleans as text, as they are written."""

    form = FormHints(
        "JSON",
        "JSON Lines, JSONL, NDJSON, tFileInputJSON",
        group="Text",
        main=["encoding", "date_format", "timestamp_format"],
        multi_line=Hint(title="Records span lines"),
        infer_timestamp=Hint(title="Infer dates and times"),
        primitives_as_string=Hint(title="Numbers and booleans as text"),
    )

    @property
    def spelling(self) -> Spelling:
        return replace(super().spelling, numbers="plain")  # JSON has one way to write a number.

    @property
    def infers_types(self) -> bool:
        return self.infer_schema and not self.primitives_as_string

    @property
    def infers_dates_from_strings(self) -> bool:
        return self.infer_timestamp

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        parser = BlockParser(contents.name, keeps_number_text=not self.infers_types)
        with open_as_utf8(contents, self.encoding) as stream:
            head = stream.read(HEAD_SIZE).removeprefix(codecs.BOM_UTF8)
            cut = line_blocks if self.has_a_record_a_line(head, contents) else document_blocks
            for block in cut(stream, head, contents):
                yield Chunk(contents, len(block.data), partial(parser.parse, block))

    def has_a_record_a_line(self, head: bytes, contents: Contents) -> bool:
        if head.lstrip().startswith(b"["):
            return False
        if self.multi_line is not None:
            return not self.multi_line
        lines = [line for line in head.splitlines()[:20] if line.strip()]
        if not lines or _is_object(lines[0]):
            return True
        # A damaged first line must not hide that the rest is one record a line.
        rest_are_records = len(lines) > 1 and all(map(_is_object, lines[1:3]))
        is_named_so = contents.extension in (".jsonl", ".ndjson") and lines[0].strip() != b"{"
        return rest_are_records or is_named_so


def _is_object(line: bytes) -> bool:
    try:
        return line.startswith(b"{") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
