"""What a target provides.

Rows reach a table in one way: as Parquet files in a staging folder, committed together with the
table's state. A remote target uploads them, and loads them with one statement.
"""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.formats.parquet_writer import Sink
from lakeway.formats.stores import Store
from lakeway.formats.trees import Tree
from lakeway.sql.changes import MergeRules, Relations
from lakeway.sql.evolution import conformed
from lakeway.sql.names import Namespace, SchemaName, TableName, quote
from lakeway.sql.writing import FileRows

Kind = Literal["table", "view", "volume"]

# In a column's metadata: how it came by its type, unless a person chose it.
TYPE_SOURCE = b"lakeway.type"
INFERRED = b"inferred"
UNKNOWN = b"unknown"  # It has had no values, and shows as STRING until it does.


def type_source(field: pa.Field) -> bytes | None:
    source: bytes | None = (field.metadata or {}).get(TYPE_SOURCE)
    return source


class OvertakenError(LakewayError):
    """What this run has read is out of date, and it has written nothing."""

    def __init__(self, table: TableName) -> None:
        super().__init__(f"another run wrote {table} first", remedy="Run this again.")


class InPlaceError(LakewayError):
    """Why files cannot be loaded where they are. Nothing has been written."""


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
    # Of the rows that the next read finds again, if writing them again would be costly.
    digest: str | None = None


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

    def after_loading(self, loaded: Mapping[str, LoadedFile]) -> "TableState":
        """A forced load answers for the files that it read, and not for the other sources."""
        has_others = self.watermarks or self.files.keys() - loaded.keys()
        emptied_by = self.emptied_by if has_others else None
        return replace(self, files={**self.files, **loaded}, emptied_by=emptied_by)

    def emptied(self, statement: str) -> "TableState":
        """After a statement that removed all rows."""
        has_sources = self.files or self.watermarks
        return replace(self, tombstones=(), emptied_by=statement) if has_sources else TableState()


@dataclass(frozen=True)
class Counts:
    inserted: int = 0
    updated: int = 0
    deleted: int = 0


@dataclass(frozen=True)
class Held:
    """Rows that are on a remote target already, and stand in for staged files."""

    sql: str  # that can follow FROM
    schema: pa.Schema
    count: int
    ask: Callable[[str], pa.RecordBatchReader]

    def __bool__(self) -> bool:
        return self.count > 0

    def as_rows(self, schema: pa.Schema) -> str:
        """With these columns and types. One that it lacks is NULL."""
        own = {each.name.lower(): each for each in self.schema}

        def value(column: pa.Field) -> str:
            found = own.get(column.name.lower())
            given = (quote(found.name), found.type) if found else ("NULL", pa.null())
            return f"{conformed(*given, column.type)} AS {quote(column.name)}"

        return f"(SELECT {', '.join(map(value, schema))} FROM {self.sql})"

    def has(self, condition: str, schema: pa.Schema) -> bool:
        query = f"SELECT 1 FROM {self.as_rows(schema)} WHERE {condition} LIMIT 1"
        return bool(len(self.ask(query).read_all()))


Staged: TypeAlias = Sequence[Path] | Held


@dataclass(frozen=True)
class Change:
    """One commit."""

    operation: str  # as the table's history shows it
    schema: pa.Schema
    files: Staged = ()
    overwrite: bool = False
    partition_by: Sequence[str] | None = None  # None keeps the table's
    state: TableState | None = None  # None keeps the table's
    counts: Counts | None = None  # for the history of a keyed write
    absent: Sequence[str] = ()  # the columns that the source does not have


@dataclass(frozen=True)
class Lookup:
    """Staged rows, to be set beside the stored rows that have their keys."""

    files: Staged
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

    def apply(self, changes: str) -> None:
        """Take on what a query of `sql.changes` gives."""

    def remember_deleted(self, keys: str, schema: pa.Schema) -> None: ...

    def commit(self, change: Change) -> Counts:
        """The change's files are inserted as they are, and counted with the rest."""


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

    @property
    def sink(self) -> Sink:
        """For the files that are staged there."""

    def state(self) -> TableState: ...

    def claim(self) -> None:
        """Call this before any effect outside the table. Like `commit`, it may be overtaken."""

    @property
    def is_empty(self) -> bool: ...

    @property
    def is_known_empty(self) -> bool:
        """As far as that can be told at no cost."""

    def row_count(self) -> int: ...

    def edit(self, schema: pa.Schema, rules: MergeRules) -> Edit:
        """Begin a keyed write that leaves the table with these columns."""

    def holds_values(self, column: str) -> bool:
        """Whether any row has a value there. If none has, a change may give it another type."""

    def commit(self, change: Change) -> object:
        """Apply all of the change or none, creating the table and its schema."""


@runtime_checkable
class LoadsInPlace(Protocol):
    def exists(self) -> bool:
        """Even with columns that only users' own statements can write."""

    def forgotten(self) -> Set[str]:
        """The files that COPY INTO may remember, and that the state does not."""

    def run_copy_into(
        self, sql: str, namespace: Namespace, state: TableState, *, again: bool
    ) -> Mapping[str, int]:
        """A user's own statement, with the state that follows it. Gives its result."""

    def copy_in_place(self, change: Change, rows: FileRows, *, again: bool) -> Counts:
        """`again` says that some of the files were loaded before."""


class Session(Protocol):
    """Statements that share a current schema and temporary views."""

    @property
    def namespace(self) -> Namespace: ...

    def execute(self, sql: str) -> pa.RecordBatchReader:
        """Run one statement of Databricks SQL."""


class Target(Protocol):
    connection: str | None  # None for the local lakehouse

    def session(self, namespace: Namespace) -> Session: ...

    def writing(
        self, table: TableName, *, batch_size: int | None = None
    ) -> AbstractContextManager[TableWrite]:
        """Waits for any other writer of the table. `batch_size` is for rows that go as SQL."""

    def rehearsing(
        self, table: TableName, plan: list[str] | None = None
    ) -> AbstractContextManager[TableWrite]:
        """The same view of the table, which leaves nothing behind.

        Only a remote target takes a commit here, and adds its statements to the plan instead.
        """

    def locate(self, path: str, downloads: Path) -> tuple[Tree, PurePath]:
        """Where to read a path on this machine, or one such as /Volumes/c/s/v/x.csv."""

    def locate_external(self, url: str, downloads: Path) -> tuple[Tree, PurePath] | None:
        """The same for cloud storage, if the target has its own way there."""

    def reaches(self, name: str) -> bool:
        """Whether it could load this file in place."""

    def store(self, path: str) -> tuple[Store, PurePath]: ...

    def tables_with_state(self) -> Iterator[TableName]:
        """At least those."""

    def catalogs(self) -> list[str]: ...

    def schemas(self, catalog: str) -> list[str]: ...

    def objects(self, schema: SchemaName) -> dict[str, Kind]: ...

    def sandboxed(
        self, folder: Path, namespace: Namespace, as_of: dt.datetime | None
    ) -> "SandboxTarget":
        """The same names, with a clone for each table that is written. It keeps notes in `folder`.

        With `as_of`, every table starts as it was then.
        """


@runtime_checkable
class Remote(Protocol):
    """A target elsewhere, which keeps rows for as long as the block lasts."""

    def holding(
        self, query: str, schema: pa.Schema, namespace: Namespace
    ) -> AbstractContextManager[Held]: ...

    def receiving(
        self, files: Sequence[Path], schema: pa.Schema, namespace: Namespace
    ) -> AbstractContextManager[str]:
        """Rows from this machine, as SQL that can follow FROM."""


class Version(NamedTuple):
    schema: pa.Schema
    rows: str | None  # SQL that can follow FROM, if there may be any


class Versions(NamedTuple):
    """None where there is no such table. Rows that both have may be left out."""

    before: Version | None
    after: Version | None


class SandboxTarget(Target, Protocol):
    def written(self) -> list[TableName]:
        """At least those that were changed, made or dropped."""

    def changed_views(self) -> list[TableName]: ...

    def versions(self, table: TableName) -> AbstractContextManager[Versions]: ...

    def query(self, sql: str) -> pa.RecordBatchReader:
        """Over such versions."""

    def discard(self) -> None:
        """All that is outside its folder."""


def local_files(staged: Staged) -> Sequence[Path]:
    """Only the target that holds rows is ever given them."""
    assert not isinstance(staged, Held)
    return staged
