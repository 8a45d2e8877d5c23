"""Rows for the page. All are text, since a browser would round long numbers."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.export import as_texts
from lakeway.targets.local.parity.value import spelt

MAX_ROWS = 10_000
MAX_CELL_LENGTH = 10_000


@dataclass(frozen=True)
class GridColumn:
    name: str
    type: str
    cells: list[str | None]


@dataclass(frozen=True)
class Grid:
    columns: list[GridColumn]
    is_cut: bool  # There are more rows.


def grid_of(rows: pa.Table | pa.RecordBatchReader, limit: int = MAX_ROWS) -> Grid:
    """It reads no further than it must."""
    batches, count = [], 0
    for batch in rows.to_batches() if isinstance(rows, pa.Table) else rows:
        batches.append(batch)
        if (count := count + len(batch)) > limit:
            break
    table = pa.Table.from_batches(batches, rows.schema)[:limit]
    columns = [
        GridColumn(field.name, spelt(field.type), _cells(column.combine_chunks()))
        for field, column in zip(table.schema, table.columns, strict=True)
    ]
    return Grid(columns, count > limit)


def _cells(column: pa.Array) -> list[str | None]:
    cut = pc.utf8_replace_slice(texts := as_texts(column), MAX_CELL_LENGTH, 2**31, "…")
    return list(
        pc.if_else(pc.greater(pc.utf8_length(texts), MAX_CELL_LENGTH), cut, texts).to_pylist()
    )
