"""The data files that a table has now, and their rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from lakeway.formats.parquet_files import read_batches, read_footer
from lakeway.sql.types import TIMESTAMP_NTZ
from lakeway.targets.local import deletion_vectors
from lakeway.targets.local.deletion_vectors import Descriptor, Positions

PartitionValues = dict[str, str | None]

NO_POSITIONS: Positions = np.zeros(0, np.int64)


@dataclass(eq=False)
class LiveFile:
    table: Path
    logged_path: str
    size: int = 0
    partition: PartitionValues = field(default_factory=dict)
    deletion_vector: Descriptor | None = None

    @property
    def path(self) -> Path:
        return self.table / unquote(self.logged_path)

    @cached_property
    def footer(self) -> pq.FileMetaData:
        return read_footer(self.path)

    @cached_property
    def deleted(self) -> Positions:
        vector = self.deletion_vector
        return deletion_vectors.read(self.table, vector) if vector else NO_POSITIONS

    @property
    def row_count(self) -> int:
        return int(self.footer.num_rows - (self.deletion_vector or {}).get("cardinality", 0))

    def has_any(self, columns: Sequence[str]) -> bool:
        return not set(columns).isdisjoint(self.footer.schema.to_arrow_schema().names)

    def rows(self, schema: pa.Schema, without: Positions | None = None) -> Iterator[pa.RecordBatch]:
        """By default, without those that are deleted."""
        start, gone = 0, self.deleted if without is None else without
        for batch in self.physical_rows(schema):
            kept = all_but(gone, start, len(batch))
            yield batch if kept.all() else batch.filter(kept)
            start += len(batch)

    def physical_rows(
        self, schema: pa.Schema, group: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        """Of the file or of one of its row groups, with the deleted ones."""
        values = {
            name: self.partition_value(schema.field(name))
            for name in self.partition
            if name in schema.names
        }
        return read_batches(self.path, schema, self.footer, group, values)

    def partition_value(self, column: pa.Field) -> pa.Scalar:
        text = pa.scalar(self.partition[column.name], pa.string())
        is_time = pa.types.is_timestamp(column.type)
        return (text.cast(TIMESTAMP_NTZ) if is_time else text).cast(column.type)


def all_but(positions: Positions, start: int, count: int) -> np.typing.NDArray[np.bool_]:
    """A mask for `count` rows from `start`."""
    kept = np.ones(count, bool)
    first, end = np.searchsorted(positions, [start, start + count])
    kept[positions[first:end] - start] = False
    return kept


def live_files(folder: Path, table: DeltaTable) -> list[LiveFile]:
    """The oldest first."""
    actions = pa.table(table.get_add_actions(flatten=False))
    if not actions.num_rows:
        return []
    columns = table.metadata().partition_columns
    values = {name: partition_text(pc.struct_field(actions["partition"], name)) for name in columns}
    partitions = pa.table(values).to_pylist() if columns else [{}] * actions.num_rows
    vectors: list[Descriptor | None] = [None] * actions.num_rows
    if "deletion_vector" in actions.column_names:
        vectors = [
            each and {key: value for key, value in each.items() if value is not None}
            for each in actions["deletion_vector"].to_pylist()
        ]
    paths, sizes = actions["path"].to_pylist(), actions["size_bytes"].to_pylist()
    return [
        LiveFile(folder, paths[at], sizes[at], partitions[at], vectors[at])
        for at in pc.sort_indices(actions["modification_time"]).to_pylist()
    ]


def partition_text(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = values.cast(TIMESTAMP_NTZ)
    text = values.cast(pa.string())
    return pc.if_else(pc.equal(text, ""), None, text)  # Delta cannot tell these two apart.
