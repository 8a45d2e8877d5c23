"""A table: versions, each a set of Parquet files that never change.

Files name their columns by position and give every row a number, so that the engine only ever
answers queries, and no name or partition value can trouble it.
"""

import os
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lakeway.sql.types import TIMESTAMP_NTZ
from standin.arrays import conform_rows
from standin.errors import SqlError
from standin.types import descendants, require_distinct

ROW = "_standin_row"
NTZ_FEATURE = "delta.feature.timestampNtz"
_SMALL_FILE = 1 << 20
_MAX_SMALL_FILES = 8


class DataFile(NamedTuple):
    path: Path
    rows: int
    size: int


@dataclass(frozen=True)
class Version:
    folder: Path
    schema: pa.Schema = field(default_factory=lambda: pa.schema([]))
    partition_by: tuple = ()
    properties: dict = field(default_factory=dict)
    comment: str | None = None
    files: tuple = ()
    number: int = -1
    time_ms: int = 0
    operation: str = ""
    parameters: dict = field(default_factory=dict)
    metrics: dict = field(default_factory=dict)

    def has(self, name, value="true"):
        return self.properties.get(name, "").lower() == value

    @property
    def maps_columns(self):
        return any(self.has("delta.columnMapping.mode", mode) for mode in ("name", "id"))

    @cached_property
    def location(self):
        """One path from which the engine reads all the rows."""
        if len(self.files) == 1:
            return self.files[0].path
        folder = self.folder / uuid4().hex
        folder.mkdir()
        for file in self.files:
            os.link(file.path, folder / file.path.name)
        if not self.files:
            write_rows(folder, numbered(self.schema.empty_table()))
        return folder


class Table:
    def __init__(self, folder):
        self.id = str(uuid4())
        self.folder = folder
        self.versions = []
        self.loaded = {}  # the paths that COPY INTO has read, and the versions that did
        self.url = None  # of an external table
        self.is_shallow = False
        self._next_row = 0

    @property
    def latest(self):
        return self.versions[-1] if self.versions else Version(self.folder)

    @property
    def kind(self):
        return "EXTERNAL" if self.url else "MANAGED"

    @property
    def storage_location(self):
        return self.url or f"s3://managed/{self.id}"

    def loaded_by(self, version):
        return [path for path, number in self.loaded.items() if number <= version.number]

    def number_rows_after(self, other):
        self._next_row = max(self._next_row, other._next_row)

    def commit(self, operation, added=None, removed=None, parameters=(), metrics=(), **changes):
        """Add rows, remove those with some numbers, and change any part of the version."""
        old = self.latest
        new = replace(old, **changes)
        _check(new)
        removes = (removed is not None and len(removed)) or (old.files and "files" in changes)
        if removes and old.has("delta.appendOnly") and "REPLACE" not in operation:
            raise SqlError("DELTA_CANNOT_MODIFY_APPEND_ONLY", "This table only allows appends.")
        files, pending = list(new.files), []
        if added is not None and len(added):
            added = conform_rows(added, new.schema)
            _require_values(added, new.schema)
            pending.append(numbered(added, self._next_row))
            self._next_row += len(added)
        if "files" not in changes and new.schema.types != old.schema.types:
            stored = new.schema.append(pa.field(ROW, pa.int64()))
            reshaped = (conform_rows(_read(file, old.schema), stored) for file in files)
            files = [write_rows(self.folder, rows) for rows in reshaped]
        if removed is not None and len(removed):
            for file in list(files):
                numbers = pq.ParquetFile(file.path).read([ROW])[ROW]
                if pc.any(is_gone := pc.is_in(numbers, removed)).as_py():
                    files.remove(file)
                    pending.append(_read(file, new.schema).filter(pc.invert(is_gone)))
        small = [file for file in files if file.size < _SMALL_FILE]
        if len(small) > _MAX_SMALL_FILES:
            files = [file for file in files if file not in small]
            pending[:0] = [_read(file, new.schema) for file in small]
        if any(map(len, pending)):
            files.append(write_rows(self.folder, pa.concat_tables(pending)))
        entry = {
            "number": old.number + 1,
            "time_ms": _time_after(old.time_ms),
            "operation": operation,
            "parameters": dict(parameters),
            "metrics": dict(metrics),
        }
        self.versions.append(replace(new, files=tuple(files), **entry))


def numbered(rows, start=0):
    return rows.append_column(ROW, pa.arange(start, start + len(rows)))


def write_rows(folder, rows):
    path = folder / f"{uuid4().hex}.parquet"
    names = [name if name == ROW else f"c{at}" for at, name in enumerate(rows.column_names)]
    # Without statistics the engine cannot take a column with a NaN for a constant.
    pq.write_table(
        pa.table(rows.columns, names=names),
        path,
        row_group_size=1 << 17,
        write_statistics=False,
        use_dictionary=False,
    )
    return DataFile(path, len(rows), path.stat().st_size)


def has_ntz(schema):
    return TIMESTAMP_NTZ in descendants(pa.struct(schema))


def _time_after(last_ms):
    """Commit times rise, and do not run ahead of the clock that the engine reads too."""
    if time.time_ns() // 1_000_000 == last_ms:
        time.sleep(0.001)
    return max(time.time_ns() // 1_000_000, last_ms + 1)


def _read(file, schema):
    rows = pq.ParquetFile(file.path).read().rename_columns([*schema.names, ROW])
    return conform_rows(rows, schema.append(pa.field(ROW, pa.int64())))


def _require_values(rows, schema):
    for column, values in zip(schema, rows.columns, strict=True):
        if values.null_count and not column.nullable:
            message = f"NOT NULL constraint violated for column: {column.name}."
            raise SqlError("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", message)


def _check(version):
    for type_ in descendants(pa.struct(version.schema)):
        if type_ == pa.null():
            raise SqlError("DELTA_MERGE_ADD_VOID_COLUMN", "A column or field has the type VOID.")
        names = type_.names if pa.types.is_struct(type_) else []
        require_distinct(names)
        odd = [name for name in names if set(name) & set(" ,;{}()\n\t=")]
        if odd and not version.maps_columns:
            message = f"Found invalid characters in the column names {odd}. Use column mapping."
            raise SqlError("DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES", message)
    if has_ntz(version.schema) and not version.has(NTZ_FEATURE, "supported"):
        message = f"The table feature timestampNtz must be enabled first: set {NTZ_FEATURE}."
        raise SqlError("DELTA_FEATURES_REQUIRE_MANUAL_ENABLEMENT", message)
    if any(version.schema.field(name).type.num_fields for name in version.partition_by):
        raise SqlError("INVALID_PARTITION_COLUMN_DATA_TYPE", "A partition column is nested.")
    if version.partition_by and len(version.partition_by) == len(version.schema):
        message = "Cannot use all columns for partition columns."
        raise SqlError("ALL_PARTITION_COLUMNS_NOT_ALLOWED", message)
