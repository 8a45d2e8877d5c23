"""The CSV format: its options, and the way from a file's first lines to its chunks."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Annotated, ClassVar, NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import AfterValidator, NonNegativeInt, model_validator

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import mistake
from lakeway.formats import header
from lakeway.formats.base import BLOCK_SIZE, Chunk, Rows, Typing
from lakeway.formats.cells.arrays import as_mask, only
from lakeway.formats.contents import Contents
from lakeway.formats.csv.blocks import Block, blocks
from lakeway.formats.csv.dialect import Dialect, Fields, with_likeliest_separator
from lakeway.formats.csv.rows import BlockParser
from lakeway.formats.textual import (
    Bytes,
    Encoding,
    SpeltFormat,
    not_in_encoding,
    open_as_utf8,
    require_utf8,
)

HEAD_SIZE = 256 << 10
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def _separator(text: str) -> str:
    if not text or "\n" in text or "\r" in text:
        raise mistake("a separator cannot be empty or a line break")
    return "\t" if text.lower() in ("\\t", "tab") else text


def _character(text: str) -> str:
    if len(text.encode()) > 1 or text in ("\r", "\n"):
        raise mistake("expected one ASCII character, or an empty text for none")
    return text.replace("\0", "")


def _line_end(text: str) -> str:
    if text.replace("\\r", "\r").replace("\\n", "\n") not in ("\n", "\r", "\r\n"):
        raise mistake("lines must end with \\n, \\r\\n or \\r")
    return text


Character = Annotated[str, AfterValidator(_character)]


class CsvLayout(NamedTuple):
    """What a file's first lines show."""

    dialect: Dialect
    names: list[str]
    header: list[str]  # as it is written; empty if there is none
    lines_above: int
    line_end: str
    trims: bool


class Csv(SpeltFormat):
    """Delimited text, with commas, semicolons, tabs or any other separator."""

    name: ClassVar[str] = "CSV"
    extensions: ClassVar[tuple[str, ...]] = (".csv", ".tsv", ".tab", ".psv")
    typing: ClassVar[Typing] = "text"
    copy_into_defaults: ClassVar[dict[str, object]] = {
        "header": False,
        "inferSchema": False,
        "sep": ",",
        "escape": "\\",
        "multiLine": False,
        "skipRows": 0,
        "timeZone": "UTC",
        "ignoreLeadingWhiteSpace": False,
        "ignoreTrailingWhiteSpace": False,
    }

    header: bool = True
    """The first row has the names of the columns."""
    sep: Annotated[str, AfterValidator(_separator)] | None = None
    """The text between fields; \\t is a tab. By default a comma, a semicolon, a tab or | is
    recognised."""
    quote: Character = '"'
    """The character around a field that holds separators or line breaks. Empty text means none."""
    escape: Character = '"'
    """The character before a quote inside a quoted field. A doubled quote always works."""
    comment: Character = ""
    """The character that starts a comment line, such as #."""
    line_sep: Annotated[str, AfterValidator(_line_end)] | None = None
    """It need not be set: \\n, \\r\\n and \\r are always understood, and no other is."""
    multi_line: bool = True
    """A quoted field may hold a line break."""
    encoding: Encoding = "utf-8"
    """The character set, such as cp1252 or utf-16."""
    skip_rows: NonNegativeInt | None = None
    """Lines above the header. Unless this is given, a title is recognised."""
    null_value: str = ""
    """An unquoted text that means NULL. An empty field always does."""
    infer_schema: bool = True
    """Work out the types of new columns from their values. If off, they are STRING."""
    ignore_leading_white_space: bool | None = None
    """Trim the start of text values. Unless this is given, values are trimmed if every separator in
    the header has a space."""
    ignore_trailing_white_space: bool | None = None
    """Trim the end of text values. Unless this is given, it goes by how the header is written."""

    form = FormHints(
        "CSV",
        "DelimitedText, TSV, flat file, tFileInputDelimited",
        group="Text",
        main=["header", "sep", "encoding", "date_format", "locale"],
        sep=Hint(title="Separator"),
        line_sep=Hint(title="Line separator"),
        multi_line=Hint(title="Line breaks in fields"),
        skip_rows=Hint(title="Lines to skip"),
    )

    @model_validator(mode="after")
    def _distinct_characters(self) -> Self:
        if self.sep and self.quote and self.quote in self.sep:
            raise mistake("the separator contains the quote character", at=["sep"])
        return self

    @property
    def infers_types(self) -> bool:
        return self.infer_schema

    @property
    def has_column_names(self) -> bool:
        return self.header

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        with open_as_utf8(contents, self.encoding) as stream:
            head, line = stream.read(HEAD_SIZE).removeprefix(codecs.BOM_UTF8), 1
            for _ in range(self.skip_rows or 0):
                head += stream.read(HEAD_SIZE) if len(head) < HEAD_SIZE else b""
                if not head:
                    return
                head, line = head[_end_of_lines(head, 1) :], line + 1
            if head[:40].count(0) * 3 > len(head[:40]):  # UTF-16, with no mark to say so
                raise not_in_encoding(contents.name, self.encoding.upper())
            sep = self.sep
            if hint := _EXCEL_HINT.match(head):
                require_utf8(hint[1], contents, line)
                head, line, sep = head[hint.end() :], line + 1, sep or hint[1].decode()
            dialect = self._dialect(head, sep, contents)
            # Wide files get larger blocks, or the cost for each column would dominate.
            width = head.count(dialect.sep.encode(), 0, _end_of_lines(head, 1))
            size = BLOCK_SIZE * min(1 + width // 400, 4)
            yield from self._chunks(
                blocks(stream, head, dialect, contents, line, size), dialect, contents
            )

    def layout(self, contents: Contents) -> CsvLayout:
        """Of a file that has content."""
        layout = next(self.chunks(contents)).layout
        assert isinstance(layout, CsvLayout)
        return layout

    def _dialect(self, head: bytes, sep: str | None, contents: Contents) -> Dialect:
        dialect = Dialect(
            sep=sep or ",",
            quote=self.quote,
            escape="" if self.escape in (self.quote, '"') else self.escape,
            comment=self.comment,
            newline=b"\r" if b"\r" in head and head.count(b"\n") * 2 < head.count(b"\r") else b"\n",
        )
        if sep:
            return dialect
        preferred = {".tsv": "\t", ".tab": "\t", ".psv": "|"}.get(contents.extension, ",")
        return with_likeliest_separator(dialect, head.decode(errors="replace"), preferred)

    def _chunks(
        self, all_blocks: Iterator[Block], dialect: Dialect, contents: Contents
    ) -> Iterator[Chunk]:
        for first in all_blocks:
            sample = self._sample(first, dialect)
            if sample:
                break
        else:
            return
        place = f"{contents.name}, line {first.first_line + sample[0].lines.start}"
        index = self._header_index([fields.cells for fields in sample], place)
        cells, lines = sample[index]
        names = header.column_names(cells if self.header else [""] * len(cells), place)
        parser = BlockParser(
            contents.name,
            dialect,
            names,
            self.null_value,
            self.multi_line,
            self.mode == "permissive",
        )
        notes = header.title_notes([fields.cells for fields in sample[:index]], place)
        written = cells if self.header else []
        first_line = first.original[: _end_of_lines(first.original, 1)]
        line_end = "\r\n" if first_line.endswith(b"\r\n") else dialect.newline.decode()
        lines_above, trims = first.first_line + lines.start - 1, any(self._trimming(written))
        layout = CsvLayout(dialect, names, written, lines_above, line_end, trims)
        for block in chain([_without_lines(first, lines.stop if self.header else 0)], all_blocks):
            read = partial(self._rows, parser, block, written)
            last_lines = block.original[-1000:].decode(errors="replace").strip().splitlines()
            totals = header.total_notes("".join(last_lines[-1:]), contents.name)
            yield Chunk(
                contents, len(block.original), read, notes + totals, dialect.sep == ";", layout
            )

    def _sample(self, block: Block, dialect: Dialect) -> list[Fields]:
        """The first records, from the first that is not blank."""
        text = codecs.iterdecode((line[0] for line in _LINE.finditer(block.standard)), "utf-8")
        records = dialect.records(text)
        first = next((fields for fields in records if "".join(fields.cells).strip()), None)
        return [first, *islice(records, header.SAMPLE_ROWS)] if first else []

    def _header_index(self, rows: list[list[str]], place: str) -> int:
        index = 0
        if self.header and self.skip_rows is None:
            remedy = "Set the option skipRows to the number of lines above the header, or set sep."
            index = header.find_header(rows, place, remedy) or 0
        if "header" not in self.model_fields_set and header.looks_like_data(rows[index:]):
            remedy = "Set the option header to false, or to true if these are the names."
            raise header.missing_header_error(rows[index], place, remedy)
        return index

    def _trimming(self, header_cells: list[str]) -> tuple[bool, bool]:
        leading, trailing = self.ignore_leading_white_space, self.ignore_trailing_white_space
        if leading is None:
            leading = len(header_cells) > 1 and all(cell[:1] == " " for cell in header_cells[1:])
        if trailing is None:
            trailing = len(header_cells) > 1 and all(cell[-1:] == " " for cell in header_cells[:-1])
        return leading, trailing

    def _rows(self, parser: BlockParser, block: Block, header_cells: list[str], _: object) -> Rows:
        rows = parser.parse(block)
        leading, trailing = self._trimming(header_cells)
        if leading or trailing:
            columns = [self._trimmed(each, leading, trailing) for each in rows.table.columns]
            rows.table = pa.table(columns, rows.table.schema)
        return rows

    def _trimmed(self, column: pa.ChunkedArray, leading: bool, trailing: bool) -> pa.Array:
        cells = column.combine_chunks()
        trimmed = pc.ascii_ltrim(cells, " \t") if leading else cells
        trimmed = pc.ascii_rtrim(trimmed, " \t") if trailing else trimmed
        is_null = pc.is_in(trimmed, pa.array(["", self.null_value]))
        return only(trimmed, ~as_mask(pc.and_(is_null, pc.not_equal(trimmed, cells))))


def _end_of_lines(data: Bytes, count: int) -> int:
    return max((line.end() for line in islice(_LINE.finditer(data), count)), default=0)


def _without_lines(block: Block, count: int) -> Block:
    original = block.original[_end_of_lines(block.original, count) :]
    standard = original
    if block.standard is not block.original:
        standard = block.standard[_end_of_lines(block.standard, count) :]
    unclosed = [line - count for line in block.unclosed if line >= count]
    return replace(
        block,
        original=original,
        standard=standard,
        first_line=block.first_line + count,
        unclosed=unclosed,
    )
