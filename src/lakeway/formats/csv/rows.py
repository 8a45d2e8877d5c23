"""Parse one block of standard CSV into columns of text."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.csv

from lakeway.core.wording import counted
from lakeway.formats.base import BadRow, Record, Rows
from lakeway.formats.cells.arrays import as_array, text_layout
from lakeway.formats.csv.blocks import Block
from lakeway.formats.csv.dialect import Dialect, lines_of
from lakeway.formats.textual import Bytes


@dataclass(frozen=True)
class BlockParser:
    file: str
    dialect: Dialect
    names: list[str]
    null_value: str
    multi_line: bool
    fits_any_row: bool  # pad short rows and cut long ones

    def parse(self, block: Block) -> Rows:
        table = None if block.unclosed else self._parse_if_regular(block.standard)
        if table is not None:
            # Finding the lines is slow, and only a bad value needs them.
            sorted_out = cache(partial(self._sort_out, block))
            return Rows(table, lambda row: sorted_out()[1][row])
        text, records, malformed = self._sort_out(block)
        return Rows(self._read(text.encode()), records.__getitem__, malformed)

    def _parse_if_regular(self, data: Bytes) -> pa.Table | None:
        try:
            table = self._read(data)
        except pa.ArrowInvalid:
            return None
        has_stray_break = not self.multi_line and any(map(_has_line_break, table.columns))
        return None if has_stray_break or _has_blank_row(table) else table

    def _read(self, data: Bytes) -> pa.Table:
        # The line break keeps Arrow from refusing an empty block, and from dropping U+FEFF.
        if not data or data.startswith(b"\xef\xbb\xbf"):
            data = b"\n" + data
        read = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=len(data) + 1, column_names=self.names
        )
        return pyarrow.csv.read_csv(pa.BufferReader(data), read, *self._options)

    @cached_property
    def _options(self) -> tuple[pyarrow.csv.ParseOptions, pyarrow.csv.ConvertOptions]:
        parse = pyarrow.csv.ParseOptions(
            delimiter=self.dialect.standard_sep, quote_char=self.dialect.quote or False
        )
        convert = pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(self.names, pa.string()),
            null_values=["", self.null_value],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        return parse, convert

    def _sort_out(self, block: Block) -> tuple[str, list[Record], list[BadRow]]:
        """The text of the good records, where each stands, and the malformed ones."""
        kept, records, malformed = [], [], []
        unclosed = set(block.unclosed)
        for cells, text, lines, record in self._records(block):
            # DOS programs end a file with Ctrl-Z.
            if not any(cells) or (
                len(self.names) > len(cells) == 1 and not cells[0].strip(" \t\x1a")
            ):
                continue
            problem = self._problem(cells, len(lines), not unclosed.isdisjoint(lines))
            if problem:
                malformed.append(BadRow(self.file, record, problem[0], remedy=problem[1]))
            if not problem or self.fits_any_row:
                kept.append(text if len(cells) == len(self.names) else self._resized(cells, text))
                records.append(record)
        return "\n".join(kept), records, malformed

    def _records(self, block: Block) -> Iterator[tuple[list[str], str, range, Record]]:
        standard = list(lines_of(block.standard.decode()))
        original = standard
        if block.original is not block.standard:
            original = list(lines_of(block.original.decode()))
        for cells, lines in self.dialect.records(standard):
            text, as_written = (
                "".join(source[lines.start : lines.stop]).rstrip("\r\n")
                for source in (standard, original)
            )
            yield cells, text, lines, Record(block.first_line + lines.start, as_written)

    def _problem(self, cells: list[str], lines: int, unclosed: bool) -> tuple[str, str] | None:
        width = len(self.names)
        if unclosed:
            remedy = (
                'Close it, or if quotes inside are written as \\", set the option escape to \\.'
            )
            return "a quoted field is never closed properly", remedy
        if lines > 1 and not self.multi_line:
            return "a quoted field has a line break", "Set the option multiLine to true."
        if len(cells) < width or any(cells[width:]):
            return (
                f"{counted(len(cells), 'field')} where {width} are expected",
                f"Correct the row, or set the option sep if it is not {self.dialect.sep!r}.",
            )
        return None

    def _resized(self, cells: list[str], text: str) -> str:
        sep, surplus = self.dialect.standard_sep, len(cells) - len(self.names)
        if surplus < 0:
            return text + sep * -surplus
        if text.endswith(sep * surplus):
            return text[:-surplus]
        if not self.dialect.quote:
            return sep.join(cells[:-surplus])
        line = io.StringIO()
        csv.writer(line, delimiter=sep, quotechar=self.dialect.quote).writerow(cells[:-surplus])
        return line.getvalue()


def _has_blank_row(table: pa.Table) -> bool:
    blank = np.ones(len(table), bool)
    for column in table.itercolumns():
        _, offsets = text_layout(as_array(column))
        blank &= offsets[1:] == offsets[:-1]
        if not blank.any():
            return False
    return True


def _has_line_break(column: pa.ChunkedArray) -> bool:
    texts = (chunk.buffers()[2].to_pybytes() for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)
