"""The TEXT format: a row for each line."""

import codecs
from collections.abc import Iterator
from io import BufferedReader
from typing import Annotated, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.formats.base import BLOCK_SIZE, MAX_RECORD_SIZE, Chunk, FileFormat, typed_chunks
from lakeway.formats.contents import Contents
from lakeway.formats.textual import Encoding, open_as_utf8, require_record_size, require_utf8


class Text(FileFormat):
    """Plain text, with a row for each line in the column `value`."""

    name: ClassVar[str] = "TEXT"
    extensions: ClassVar[tuple[str, ...]] = (".txt", ".text", ".log")
    place_unit: ClassVar[str] = "line"

    whole_text: bool = False
    """Give one row for each file, and not for each line."""
    line_sep: Annotated[str, Field(min_length=1)] | None = None
    """The text between rows. By default a line break."""
    encoding: Encoding = "utf-8"
    """The character set, such as cp1252 or utf-16."""

    form = FormHints(
        "Text",
        "log, lines, tFileInputFullRow",
        group="Text",
        main=["whole_text", "encoding"],
        line_sep=Hint(title="Line separator"),
    )

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        with open_as_utf8(contents, self.encoding) as stream:
            values = (
                self._whole(stream, contents) if self.whole_text else self._lines(stream, contents)
            )
            yield from typed_chunks(contents, (pa.record_batch({"value": each}) for each in values))

    def _whole(self, stream: BufferedReader, contents: Contents) -> Iterator[pa.Array]:
        data = stream.read(MAX_RECORD_SIZE + 1).removeprefix(codecs.BOM_UTF8)
        require_record_size(len(data), contents, 1)
        require_utf8(data, contents, 1)
        yield pa.array([data], pa.string())

    def _lines(self, stream: BufferedReader, contents: Contents) -> Iterator[pa.Array]:
        pending, line, at_end = stream.read(3).removeprefix(codecs.BOM_UTF8), 1, False
        sep = (self.line_sep or "\n").encode()
        while not at_end:
            more = stream.read(BLOCK_SIZE)
            data, at_end = pending + more, not more
            if self.line_sep is None:
                # A final \r waits for the next block, which may start with \n.
                held = b"\r" if data.endswith(b"\r") and not at_end else b""
                data = data.removesuffix(held).replace(b"\r\n", sep).replace(b"\r", sep) + held
            parts = pc.split_pattern(pa.array([data], pa.binary()), sep).values
            pending = parts[-1].as_py()
            lines = parts if at_end and pending else parts[:-1]
            require_utf8(data if at_end else data[: len(data) - len(pending)], contents, line)
            yield lines.cast(pa.string())
            line += len(lines)
            require_record_size(len(pending), contents, line)
