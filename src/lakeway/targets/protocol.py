"""What a target provides.

Rows reach a table in one way: as Parquet files in a staging folder, committed together with the
table's state. A remote target can upload that folder and load it with one statement.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import pyarrow as pa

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
class TableState:
    """What a table remembers about its sources."""

    files: dict[str, LoadedFile] = field(default_factory=dict)
    emptied_by: str | None = None  # the statement that removed these files' rows


@dataclass(frozen=True)
class Change:
    """One commit."""

    operation: str  # as the table's history shows it
    schema: pa.Schema
    files: Sequence[Path] = ()
    overwrite: bool = False
    partition_by: Sequence[str] | None = None  # None keeps the table's
    state: TableState | None = None  # None keeps the table's


class TableWrite(Protocol):
    """The sole right to write one table."""

    @property
    def table(self) -> TableInfo | None:
        """None if the table does not exist yet."""

    @property
    def folder(self) -> Path:
        """An empty local folder in which to stage files."""

    def state(self) -> TableState: ...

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
