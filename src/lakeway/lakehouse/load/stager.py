"""Turn files into a batch that fits a destination. A load and a copy both do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

import pyarrow as pa

from lakeway.formats.base import FileFormat
from lakeway.formats.contents import SourceFile
from lakeway.formats.header import is_unnamed
from lakeway.formats.parquet_writer import LOCAL_SINK
from lakeway.lakehouse.columns.table import Evolution, TableColumns
from lakeway.lakehouse.load.bad_rows import BadRowPolicy
from lakeway.lakehouse.load.conversion import Converter, Layout
from lakeway.lakehouse.load.reading import Staged, stage_files
from lakeway.lakehouse.load.settings import RowSettings
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.types import parse_type
from lakeway.targets.protocol import type_source

BAD_ROW_REMEDY = "To load the other rows, set on_bad_rows (--on-bad-rows) to quarantine."


@dataclass
class Stager:
    outlet: Outlet
    settings: RowSettings
    validates: bool = False  # and writes nothing
    file_columns: Layout = field(default_factory=Layout)

    bad_row_remedy = BAD_ROW_REMEDY

    def stage(self, format_: FileFormat, files: Sequence[SourceFile]) -> Staged:
        existing = self.outlet.columns_beside(set(map(str.lower, self.settings.columns)))
        write = self.outlet.write
        declared = {name: parse_type(text) for name, text in self.settings.columns.items()}
        layout, evolution = self.layout(existing, format_, files), self.evolution(format_)

        def new_converter() -> Converter:
            columns = TableColumns(existing, write.holds_values, declared, format_, evolution)
            return Converter(format_, layout, columns)

        folder, progress = write.folder / uuid4().hex, self.outlet.site.progress
        return stage_files(
            files,
            new_converter,
            self.policy(format_),
            folder,
            progress,
            may_adopt=not self.validates,
            max_rows=self.outlet.site.max_rows,
            sink=LOCAL_SINK if self.validates else self.outlet.sink,
        )

    def batch(self, staged: Staged, format_: FileFormat) -> Batch:
        # JSON leaves out a key that has no value, so there an inferred column is NULL, not absent.
        absent = [
            column.name
            for column in staged.schema
            if not any(column.name.lower() in each for each in staged.given)
            and not (format_.typing == "json" and type_source(column))
        ]
        bookkeeping = [n for n in staged.schema.names if n.lower() in self._own_columns]
        lacking = [
            n for n in staged.schema.names if any(n.lower() not in each for each in staged.given)
        ]
        uneven = (
            [] if format_.typing == "json" else [name for name in lacking if name not in absent]
        )
        is_inferred = format_.typing != "typed"
        return Batch(
            staged.schema, staged.paths, staged.rows, absent, bookkeeping, uneven, is_inferred
        )

    def policy(self, format_: FileFormat) -> BadRowPolicy:
        quarantines = self.settings.on_bad_rows == "quarantine"
        return BadRowPolicy(format_, quarantines, self.validates, self.bad_row_remedy)

    def evolution(self, format_: FileFormat) -> Evolution:
        return self.outlet.evolution(format_)

    def layout(
        self, existing: pa.Schema, format_: FileFormat, files: Sequence[SourceFile]
    ) -> Layout:
        """With no header, the declared columns or the table's name the fields in order."""
        names = [] if format_.has_column_names else list(self.settings.columns) or existing.names
        others = self._own_columns | set(map(str.lower, files[0].partitions))
        names = [name for name in names if name.lower() not in others]
        return replace(
            self.file_columns, positional_names=[] if all(map(is_unnamed, names)) else names
        )

    @property
    def _own_columns(self) -> set[str]:
        """The lower-case names of those that tell a row's file."""
        names = (self.file_columns.file_name_column, self.file_columns.file_time_column)
        return {name.lower() for name in names if name}

    def notes(self, staged: Staged, format_: FileFormat) -> list[str]:
        """Or else fail, because of the bad rows."""
        if not staged.bad_rows:
            return staged.notes
        return [*staged.notes, self.policy(format_).conclude(staged.bad_rows, self.outlet.table)]
