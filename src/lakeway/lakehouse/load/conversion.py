"""Turn a batch of chunks into rows of the table, and set the bad ones apart."""

import bisect
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import accumulate, groupby

import numpy as np
import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, encodable, excerpt
from lakeway.formats.base import (
    BadRow,
    Chunk,
    FileFormat,
    Record,
    Rows,
    Typing,
    file_errors,
)
from lakeway.formats.contents import Contents
from lakeway.formats.header import is_unnamed
from lakeway.formats.json.values import to_json_text
from lakeway.lakehouse.columns.shared import Misfit, Origin, ReadAgainError
from lakeway.lakehouse.columns.table import NOT_NULL, TableColumns
from lakeway.sql.types import TIMESTAMP

METADATA_COLUMN = "_metadata"
_METADATA = pa.struct(
    {
        "file_path": pa.string(),
        "file_name": pa.string(),
        "file_size": pa.int64(),
        "file_modification_time": TIMESTAMP,
    }
)


@dataclass(frozen=True)
class Layout:
    """The columns that a file does not name itself."""

    positional_names: Sequence[str] = ()
    file_name_column: str | None = None
    file_time_column: str | None = None
    has_metadata: bool = False

    def about_file(self, contents: Contents) -> dict[str, pa.Scalar]:
        name, modified = encodable(contents.name), contents.file.modified_ns // 1000
        values = {}
        if self.file_name_column:
            values[self.file_name_column] = pa.scalar(name)
        if self.file_time_column:
            values[self.file_time_column] = pa.scalar(modified, TIMESTAMP)
        if self.has_metadata:
            facts = (name, name.rpartition("/")[2], contents.file.size, modified)
            values[METADATA_COLUMN] = pa.scalar(facts, _METADATA)
        return values

    @property
    def adds_columns(self) -> bool:
        return bool(self.file_name_column or self.file_time_column or self.has_metadata)


@dataclass
class ConvertedBatch:
    revision: int
    table: pa.Table
    bad_rows: list[BadRow] = field(default_factory=list)


@dataclass
class _Piece:
    contents: Contents
    rows: Rows
    table: pa.Table  # with the columns of the layout
    typings: list[Typing]


@dataclass(frozen=True)
class Converter:
    format: FileFormat
    layout: Layout
    columns: TableColumns

    def convert(self, order: int, chunks: Sequence[Chunk]) -> ConvertedBatch:
        if any(chunk.suggests_decimal_commas for chunk in chunks):
            self.columns.suspect_decimal_commas()
        read_runs = cache(partial(self._read_runs, chunks))
        while True:
            revision, paths = self.columns.revision, self.columns.text_paths
            with suppress(ReadAgainError):
                results = [self._convert_run(order, run, paths) for run in read_runs(paths)]
                if revision == self.columns.revision:
                    break
        # Later runs may have more columns, and the last has them all in the table's order.
        tables = [results[-1][0][:0], *(table for table, _ in results)]
        table = pa.concat_tables(tables, promote_options="default")
        return ConvertedBatch(revision, table, [row for _, bad_rows in results for row in bad_rows])

    def _read_runs(self, chunks: Sequence[Chunk], text_paths: frozenset[str]) -> list[list[_Piece]]:
        """Small files with the same columns are converted together, which is much quicker."""
        pieces = (self._read(chunk, text_paths) for chunk in chunks)
        return [list(run) for _, run in groupby(pieces, lambda p: (p.table.schema, p.typings))]

    def _read(self, chunk: Chunk, text_paths: frozenset[str]) -> _Piece:
        contents = chunk.contents
        with file_errors(contents.file, contents.name, self.format.name):
            rows = chunk.read(text_paths)
        table = self._named(rows.table, contents)
        typings = [self.format.typing] * table.num_columns
        own = {name.lower() for name in table.column_names}
        for name, text in contents.file.partitions.items():
            if text and re.fullmatch(r"0\d", text) and self.columns.has_integers(name):
                text = text[1]  # month=01, in a table that began with month=12
            if name.lower() not in own:
                table = table.append_column(
                    name, pa.repeat(pa.scalar(text, pa.string()), len(table))
                )
                typings.append("text")
        for name, value in self.layout.about_file(contents).items():
            if name.lower() in own:
                cause = f"the file has its own column {name}"
                raise LakewayError(cause, place=contents.name, remedy="Choose another name.")
            table = table.append_column(name, pa.repeat(value, len(table)))
            typings.append("typed")
        return _Piece(contents, rows, table, typings)

    def _named(self, table: pa.Table, contents: Contents) -> pa.Table:
        if names := self.layout.positional_names:
            if len(names) != table.num_columns:
                raise LakewayError(
                    f"the rows have {counted(table.num_columns, 'field')}, "
                    f"to fill {counted(len(names), 'column')} by position",
                    place=contents.name,
                    remedy="Name each field, in order, under `columns` or in COPY INTO's list.",
                )
            return table.rename_columns(names)
        if self.format.typing != "text" or not self.format.has_column_names:
            return table
        # A separator at the end of each line makes a column with no name and no values.
        unnamed = filter(is_unnamed, table.column_names)
        return table.drop_columns([name for name in unnamed if _is_blank(table[name])])

    def _convert_run(
        self, order: int, run: list[_Piece], text_paths: frozenset[str]
    ) -> tuple[pa.Table, list[BadRow]]:
        ends = list(accumulate(len(piece.table) for piece in run))

        def find(row: int) -> tuple[_Piece, int]:
            index = bisect.bisect_right(ends, row)
            return run[index], row - (ends[index - 1] if index else 0)

        def place(row: int) -> str:
            piece, index = find(row)
            return (
                f"{piece.contents.name}, {self.format.place_unit} {piece.rows.locate(index).line}"
            )

        raw = pa.concat_tables([piece.table for piece in run]) if len(run) > 1 else run[0].table
        origin = Origin(order, place, run[0].contents.name, text_paths)
        try:
            table, misfits = self.columns.convert(raw, origin, run[0].typings)
        except pa.ArrowException as error:
            cause = f"a column cannot be converted: {error}"
            raise LakewayError(
                cause, place=origin.file, remedy="Declare another type for it."
            ) from error
        bad_rows = [row for piece in run for row in piece.rows.malformed]
        if misfits:
            first_of_row = {each.row: each for each in reversed(misfits)}
            bad_rows += (_bad_row(each, *find(row)) for row, each in first_of_row.items())
            table = table.filter(self._kept(len(table), misfits))
        position = {piece.contents.name: at for at, piece in enumerate(run)}
        return table, sorted(bad_rows, key=lambda row: (position[row.file], row.record.line))

    def _kept(self, count: int, misfits: Sequence[Misfit]) -> pa.Array:
        kept = np.ones(count, bool)
        keeps_most = self.format.mode == "permissive"
        kept[[each.row for each in misfits if not keeps_most or each.reason == NOT_NULL]] = False
        return pa.array(kept)


def _is_blank(column: pa.ChunkedArray) -> bool:
    return set(column.unique().to_pylist()) <= {None, ""}


def _bad_row(misfit: Misfit, piece: _Piece, row: int) -> BadRow:
    record = piece.rows.locate(row)
    if record.text is None:
        values = piece.rows.table.slice(row, 1).to_struct_array().combine_chunks()
        record = Record(record.line, to_json_text(values)[0].as_py())
    reason = misfit.reason if misfit.value is None else f"{excerpt(misfit.value)} {misfit.reason}"
    remedy = "Correct the value, or say how to read it with an option or a declared type."
    return BadRow(piece.contents.name, record, reason, misfit.column, misfit.value, remedy)
