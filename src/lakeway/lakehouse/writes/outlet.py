"""What every destination provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.core.errors import LakewayError
from lakeway.formats.base import FileFormat
from lakeway.formats.parquet_files import read_all, subset
from lakeway.formats.parquet_writer import LOCAL_SINK, Sink
from lakeway.lakehouse.columns.table import Evolution
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site
from lakeway.sql.names import TableName, find_column, quote
from lakeway.sql.writing import FileRows
from lakeway.targets.protocol import Counts, Held, Staged, TableState, TableWrite


@dataclass(frozen=True)
class Batch:
    """Staged rows, and what their source knows about them."""

    schema: pa.Schema
    files: Staged
    rows: int
    absent: Sequence[str] = ()  # the table's columns that the source does not have
    bookkeeping: Sequence[str] = ()  # Such a column's value changing is no change to a row.
    uneven: Sequence[str] = ()  # the columns that some of its files lack
    has_inferred_types: bool = False
    cursor: str | None = None
    has_implied_order: bool = False  # order_by is only the cursor, and no reason to refuse a row.
    has_distinct_keys: bool = False  # where they are not NULL
    # Files that, with the batch's own, hold every key of the source. Other stored rows must go.
    all_keys: Sequence[Path] | None = None
    max_delete_share: float = 1.0
    state_after: Callable[[int], TableState] | None = None  # only so many rows have arrived
    in_place: FileRows | None = None  # Then the rows are there, and in no staged file.
    was_loaded: bool = False  # any of those files

    @property
    def given(self) -> list[str]:
        return [name for name in self.schema.names if name not in self.absent]

    def read(self, schema: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
        schema = self.schema if schema is None else schema
        if isinstance(self.files, Held):
            return (each for each in self.files.ask(f"SELECT * FROM {self.files.as_rows(schema)}"))
        return read_all(self.files, schema)

    def has_null(self, columns: Sequence[str]) -> bool:
        if columns and isinstance(self.files, Held):
            condition = " OR ".join(f"{quote(name)} IS NULL" for name in columns)
            return self.files.has(condition, self.schema)
        batches = self.read(subset(self.schema, columns)) if columns else ()
        return any(column.null_count for batch in batches for column in batch.columns)

    def has_empty_text(self, column: str) -> bool:
        if isinstance(self.files, Held):
            return self.files.has(f"{quote(column)} = ''", self.schema)
        batches = self.read(subset(self.schema, [column]))
        return any(pc.any(pc.equal(batch[0], "")).as_py() for batch in batches)

    def is_known_distinct(self, key: Sequence[str]) -> bool:
        return self.has_distinct_keys and not self.has_null(key)

    def columns(self, names: Sequence[str] | None, setting: str) -> list[str]:
        """Their own spellings."""
        try:
            return list(
                dict.fromkeys(find_column(name, self.given, "the source") for name in names or ())
            )
        except LakewayError as error:
            error.place = setting
            raise


@dataclass
class Outlet(ABC):
    site: Site
    to: Destination
    table: TableName  # that holds the state
    write: TableWrite

    @classmethod
    @abstractmethod
    def state_table(cls, site: Site, to: Destination) -> TableName: ...

    @property
    def name(self) -> str:
        return str(self.table)

    def state(self) -> TableState:
        return TableState() if self.to.mode == "overwrite" else self.write.state()

    @property
    def columns(self) -> pa.Schema:
        """Those that arriving rows must fit."""
        return pa.schema([])

    @property
    def sink(self) -> Sink:
        return LOCAL_SINK

    def columns_beside(self, declared: Collection[str]) -> pa.Schema:
        """Those that still count where these, in lower case, are declared."""
        return self.columns

    @abstractmethod
    def evolution(self, format_: FileFormat) -> Evolution: ...

    def check(self, batch: Batch) -> None:
        """Fail where `put` would, as far as the columns tell."""
        for setting in ("key", "order_by", "replace_by", "track"):
            batch.columns(getattr(self.to, setting), setting)

    @abstractmethod
    def put(self, batch: Batch, state: TableState, operation: str) -> Counts: ...

    def written(self, counts: Counts) -> int:
        """How many rows a report says were written."""
        replaces = self.to.mode == "overwrite" or self.to.replace_by
        return counts.inserted + counts.updated + (0 if replaces else counts.deleted)


def require_rows_in_place(state: TableState, table: TableName) -> None:
    if state.emptied_by:
        raise LakewayError(
            f"{state.emptied_by} removed rows that the table still counts as loaded",
            place=str(table),
            remedy=f"To load them again, run `lakeway state reset {table}`; "
            f"to go on with new ones only, `lakeway state keep {table}`.",
        )
