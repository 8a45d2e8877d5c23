"""One load, from its settings to its commit."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.formats.base import FileFormat
from lakeway.formats.contents import SourceFile
from lakeway.formats.discovery import Finder
from lakeway.formats.header import is_unnamed
from lakeway.formats.options import FileOptions
from lakeway.lakehouse.columns.table import Evolution, TableColumns
from lakeway.lakehouse.load.bad_rows import BadRowPolicy, quarantine
from lakeway.lakehouse.load.conversion import Converter, Layout
from lakeway.lakehouse.load.reading import Staged, stage_files
from lakeway.lakehouse.load.selection import pending, select
from lakeway.lakehouse.load.settings import LoadResult, LoadSettings
from lakeway.lakehouse.load.staging import Progress
from lakeway.sql.names import TableName, find_column
from lakeway.sql.types import parse_type
from lakeway.targets.protocol import Change, TableState, TableWrite, Target

log = logging.getLogger(__name__)


@dataclass
class Loader:
    target: Target
    table: TableName
    settings: LoadSettings
    validates: bool  # and writes nothing
    progress: Progress

    bad_row_remedy = "To load the other rows, set on_bad_rows (--on-bad-rows) to quarantine."

    def run(self) -> LoadResult:
        started = time.perf_counter()
        result = LoadResult(str(self.table), sample=pa.table({}) if self.validates else None)
        access = self.target.rehearsing if self.validates else self.target.writing
        with access(self.table) as write:
            self._load(write, result)
        result.seconds = time.perf_counter() - started
        for note in result.notes:
            log.warning("%s", note)
        return result

    def _load(self, write: TableWrite, result: LoadResult) -> None:
        settings, overwrites = self.settings, self.settings.to.mode == "overwrite"
        options = FileOptions.among(settings.options)
        finder = Finder(self.target.path_name, options, settings.pattern, self.partition_base())
        selection = select(settings, list(map(self.target.local_path, settings.source)), finder)
        state = TableState() if overwrites else write.state()
        todo = pending(selection.files, state, settings, str(self.table))
        result.notes += selection.notes + todo.notes
        staged = None
        if selection.format and todo.files:
            staged = self.stage(write, selection.format, todo.files)
            self._report(staged, selection.format, result)
        result.files_skipped = len(selection.files) - result.files_loaded
        if overwrites and not result.files_loaded:
            raise LakewayError(
                f"no file with any content matches, and overwriting would empty {self.table}",
                place=listing(settings.source),
                remedy="Check the source.",
            )
        if not (staged and staged.loaded):
            return
        partition_by = self._partitioning(write, staged.schema)
        if self.validates:
            return
        if staged.bad_rows and settings.on_bad_rows == "quarantine":
            quarantine(self.target, self.table, staged.bad_rows)
        files = state.files | todo.touched | staged.loaded
        # A forced load answers for the files that it read, and not for the others.
        emptied_by = state.emptied_by if state.files.keys() - staged.loaded.keys() else None
        state = TableState(files, emptied_by)
        write.commit(
            Change("COPY INTO", staged.schema, staged.paths, overwrites, partition_by, state)
        )

    def stage(self, write: TableWrite, format_: FileFormat, files: Sequence[SourceFile]) -> Staged:
        existing = write.table.schema if write.table else pa.schema([])
        declared = {name: parse_type(text) for name, text in self.settings.columns.items()}
        layout = self.layout(existing, format_, files)
        evolution = self.evolution(existing, format_)

        def new_converter() -> Converter:
            columns = TableColumns(existing, write.holds_values, declared, format_, evolution)
            return Converter(format_, layout, columns)

        folder, policy = write.folder / "rows", self.policy(format_)
        return stage_files(
            files, new_converter, policy, folder, self.progress, may_adopt=not self.validates
        )

    def partition_base(self) -> Path | None:
        return None

    def policy(self, format_: FileFormat) -> BadRowPolicy:
        quarantines = self.settings.on_bad_rows == "quarantine"
        return BadRowPolicy(format_, quarantines, self.validates, self.bad_row_remedy)

    def evolution(self, existing: pa.Schema, format_: FileFormat) -> Evolution:
        merges = self.settings.to.merge_schema
        files_may_differ = merges or format_.merge_schema
        return Evolution(
            adds=merges or (files_may_differ and not existing.names), omits=files_may_differ
        )

    def layout(
        self, existing: pa.Schema, format_: FileFormat, files: Sequence[SourceFile]
    ) -> Layout:
        """With no header, the declared columns or the table's name the fields in order."""
        name_column, time_column = self.settings.file_name_column, self.settings.file_time_column
        names = [] if format_.has_column_names else list(self.settings.columns) or existing.names
        others = {name.lower() for name in (name_column, time_column, *files[0].partitions) if name}
        names = [name for name in names if name.lower() not in others]
        return Layout([] if all(map(is_unnamed, names)) else names, name_column, time_column)

    def _report(self, staged: Staged, format_: FileFormat, result: LoadResult) -> None:
        result.notes += staged.notes
        if staged.bad_rows:
            result.notes.append(self.policy(format_).conclude(staged.bad_rows, self.table))
        result.rows, result.bad_rows = staged.rows, len(staged.bad_rows)
        result.files_loaded, result.files_corrupt = len(staged.loaded), staged.corrupt_count
        result.sample = staged.sample if self.validates else None

    def _partitioning(self, write: TableWrite, schema: pa.Schema) -> list[str] | None:
        if (wanted := self.settings.to.partition_by) is None:
            return None
        columns = [find_column(name, schema.names, self.table) for name in wanted]
        if write.table and write.table.schema.names and columns != list(write.table.partition_by):
            raise LakewayError(
                f"{self.table} is partitioned by {listing(write.table.partition_by) or 'nothing'}",
                remedy="Remove partition_by, or drop the table and load it again.",
            )
        return columns
