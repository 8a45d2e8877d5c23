"""Stage a set of files: rewrite some, take others as they are, and leave out what options allow."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from lakeway.core.threads import mapped
from lakeway.formats.base import BadRow, UnreadableFileError, file_errors
from lakeway.formats.contents import PrivateFile, SourceFile, changed_while_read
from lakeway.formats.parquet_writer import LOCAL_SINK, Sink
from lakeway.lakehouse.columns.cell_reader import CellReader
from lakeway.lakehouse.load.adoption import Adoption
from lakeway.lakehouse.load.bad_rows import BadRowPolicy
from lakeway.lakehouse.load.conversion import Converter
from lakeway.lakehouse.load.staging import Staging
from lakeway.lakehouse.site import Progress
from lakeway.targets.protocol import LoadedFile

_DOWNLOADS = 8  # at a time


@dataclass
class Staged:
    schema: pa.Schema
    paths: list[Path]
    rows: int
    bad_rows: list[BadRow]
    loaded: dict[str, LoadedFile]
    corrupt_count: int
    notes: list[str]
    sample: pa.Table
    given: list[set[str]]  # the lower-case names of each kind of file's columns
    readers: dict[str, CellReader]  # by each simple column's path


def stage_files(
    files: Sequence[SourceFile],
    new_converter: Callable[[], Converter],
    policy: BadRowPolicy,
    folder: Path,
    progress: Progress,
    *,
    may_adopt: bool,
    max_rows: int | None = None,
    sink: Sink = LOCAL_SINK,
) -> Staged:
    left_out: list[UnreadableFileError] = []
    downloads = [] if max_rows else [file for file in files if isinstance(file, PrivateFile)]
    for _ in mapped(lambda file: file.fetch(), downloads, _DOWNLOADS):
        pass
    while True:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        converter = new_converter()
        try:
            adoption = Adoption(converter, files if may_adopt and not max_rows else [])
            adopted = {file.path for file in adoption.files()}
            staging = Staging(converter, policy, folder, progress, sink, max_rows)
            staging.run([file for file in files if file.path not in adopted])
            if len(adoption.files()) < len(adopted):  # Another file widened a column.
                may_adopt = False
                continue
            adoption.copy(folder, progress)
            read = staging.files_with_content | adopted
            if max_rows and staging.rows == max_rows:  # The rest is not read for a fingerprint.
                loaded = {file.name: LoadedFile(*file.stamp, "capped") for file in files}
            else:
                loaded = {file.name: _record(file) for file in files if file.path in read}
            break
        except UnreadableFileError as error:
            options = converter.format
            is_ignored = (
                options.ignore_missing_files if error.is_missing else options.ignore_corrupt_files
            )
            if not is_ignored or error.file not in files:
                raise
            # Some of its rows may be staged and may have shaped the columns, so all starts over.
            files = [file for file in files if file is not error.file]
            left_out.append(error)
    schema = converter.columns.schema()
    notes = [f"Skipped {error.place}: {error.cause}" for error in left_out]
    notes += [f"Skipped {file.name}, which is empty" for file in files if file.name not in loaded]
    return Staged(
        schema,
        staging.paths + adoption.paths,
        staging.rows + adoption.rows,
        staging.bad_rows,
        loaded,
        sum(not error.is_missing for error in left_out),
        [*_abridged(notes), *_abridged(list(staging.notes)), *converter.columns.notes()],
        _with_all_columns(staging.sample, schema),
        converter.columns.given(),
        converter.columns.readers(),
    )


def _record(file: SourceFile) -> LoadedFile:
    with file_errors(file, file.name):
        fingerprint, has_changed = file.fingerprint(), file.has_changed()
    if has_changed:
        raise changed_while_read(file.name)
    return LoadedFile(*file.stamp, fingerprint)


def _abridged(notes: list[str]) -> list[str]:
    return notes if len(notes) <= 4 else [*notes[:3], f"... and {len(notes) - 3:,} more like these"]


def _with_all_columns(sample: pa.Table | None, schema: pa.Schema) -> pa.Table:
    if sample is None:
        return schema.empty_table()
    given = sample.column_names
    columns = [sample[f.name] if f.name in given else pa.nulls(len(sample), f.type) for f in schema]
    return pa.table(columns, schema.names)
