"""What a target provides.

Rows reach a table in one way: as Parquet files in a staging folder, committed together with the
table's state. A remote target can upload that folder and load it with one statement.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.changes import Relations
from lakeway.sql.names import Namespace, SchemaName, TableName

Kind = Literal["table", "view", "volume"]

# In a column's metadata: how it came by its type, unless a person chose it.
TYPE_SOURCE = b"lakeway.type"
INFERRED = b"inferred"
UNKNOWN = b"unknown"  # It has had no values, and shows as STRING until it does.


def type_source(field: pa.Field) -> bytes | None:
    source: bytes | None = (field.metadata or {}).get(TYPE_SOURCE)
    return source


@dataclass(frozen=True)
class TableInfo:
    name: TableName
    schema: pa.Schema
    partition_by: Sequence[str] = ()


class LoadedFile(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    fingerprint: str


@dataclass(frozen=True)
class Watermark:
    """How far a source has been read."""

    column: str
    activity: str = ""  # that read it last
    kind: str | None = None  # of value; None until there is one
    value: str | None = None
    # The rows that a later read may find again: those from the cursor `seen_from`, or with none.
    seen: Sequence[str] = field(default_factory=list)
    seen_from: str | None = None
    seen_by: Sequence[str] = field(default_factory=list)  # the columns that tell them apart
    is_set_by_hand: bool = False


@dataclass(frozen=True)
class Delivery:
    """A write to another system that was begun, and the state that follows if it took place."""

    receipt: dict[str, Any]
    files: dict[str, LoadedFile]
    watermarks: dict[str, Watermark]


@dataclass(frozen=True)
class TableState:
    """What a table remembers about its sources."""

    files: dict[str, LoadedFile] = field(default_factory=dict)
    watermarks: dict[str, Watermark] = field(default_factory=dict)  # by source
    tombstones: tuple[str, ...] = ()  # where the target keeps the keys of delete events
    emptied_by: str | None = None  # the statement that removed the rows of these sources
    delivery: Delivery | None = None


@dataclass(frozen=True)
class Counts:
    inserted: int = 0
    updated: int = 0
    deleted: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.inserted + other.inserted,
            self.updated + other.updated,
            self.deleted + other.deleted,
        )


@dataclass(frozen=True)
class Change:
    """One commit."""

    operation: str  # as the table's history shows it
    schema: pa.Schema
    files: Sequence[Path] = ()
    overwrite: bool = False
    partition_by: Sequence[str] | None = None  # None keeps the table's
    state: TableState | None = None  # None keeps the table's
    counts: Counts | None = None  # for the history of a keyed write


@dataclass(frozen=True)
class Lookup:
    """Staged rows, to be set beside the stored rows that have their keys."""

    files: Sequence[Path]
    schema: pa.Schema
    key: Sequence[str]
    stored: pa.Schema  # the columns that are wanted of the table
    deleted: Sequence[str] = ()  # those that are wanted of earlier delete events
    wants_all_rows: bool = False  # of the table, whatever their keys


class Match(NamedTuple):
    pieces: Iterable[Relations]  # All rows of a key are in one piece.
    is_all_new: bool = False  # True only if no key is repeated, stored or deleted


class Edit(Protocol):
    """Changes by key, which one commit applies."""

    @property
    def has_changes(self) -> bool: ...

    def match(self, lookup: Lookup) -> Match: ...

    def query(self, sql: str) -> pa.RecordBatchReader:
        """A query over a piece."""

    def apply(self, changes: str) -> Counts:
        """Take on what a query of `sql.changes` gives."""

    def remember_deleted(self, keys: str, schema: pa.Schema) -> None: ...

    def commit(self, change: Change) -> None: ...


def conforming(rows: pa.RecordBatch, schema: pa.Schema, table: TableName) -> pa.RecordBatch:
    """A query's rows, by position, as those of a table."""
    for column, values in zip(schema, rows.columns, strict=True):
        if values.null_count and not column.nullable:
            raise LakewayError(f"column {column.name} of {table} cannot be NULL")
    return rows.rename_columns(schema.names).cast(schema)


class TableWrite(Protocol):
    """The sole right to write one table."""

    @property
    def table(self) -> TableInfo | None:
        """None if the table does not exist yet."""

    @property
    def folder(self) -> Path:
        """An empty local folder in which to stage files."""

    def state(self) -> TableState: ...

    @property
    def is_empty(self) -> bool: ...

    def row_count(self) -> int: ...

    def edit(self, schema: pa.Schema) -> Edit:
        """Begin a keyed write that leaves the table with these columns."""

    def holds_values(self, column: str) -> bool:
        """Whether any row has a value there. If none has, a change may give it another type."""

    def commit(self, change: Change) -> None:
        """Apply all of the change or none, creating the table, its schema and its catalog."""


class Session(Protocol):
    """Statements that share a current schema and temporary views."""

    @property
    def namespace(self) -> Namespace: ...

    def execute(self, sql: str) -> pa.RecordBatchReader:
        """Run one statement of Databricks SQL."""

    def staged_rows(self, files: Sequence[Path]) -> str:
        """SQL that can follow FROM and reads these staged files, which fill one folder."""


class Target(Protocol):
    def session(self, namespace: Namespace) -> Session: ...

    def writing(self, table: TableName) -> AbstractContextManager[TableWrite]:
        """Waits for any other writer of the table."""

    def rehearsing(self, table: TableName) -> AbstractContextManager[TableWrite]:
        """The same view of the table, for work that will not commit. Nothing is left behind."""

    def local_path(self, path: str) -> Path:
        """Where a path such as /Volumes/c/s/v/x.csv can be read on this machine."""

    def path_name(self, path: Path) -> str:
        """The other way: the name that a local path has on every machine, as far as it can."""

    def catalogs(self) -> list[str]: ...

    def schemas(self, catalog: str) -> list[str]: ...

    def objects(self, schema: SchemaName) -> dict[str, Kind]: ...
