"""INSERT: the engine computes the rows, and they are written like those of a load."""

from pathlib import Path

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, listing
from lakeway.formats.parquet_writer import FileSeries
from lakeway.sql.create_table import require_distinct
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import find_column
from lakeway.sql.types import cast
from lakeway.targets.local.statements.changes import require_columns
from lakeway.targets.local.statements.context import Context, counts, read_query
from lakeway.targets.local.write import LocalWrite
from lakeway.targets.protocol import Change, conforming


def insert(context: Context, cursor: Cursor) -> pa.Table:
    overwrite = cursor.expect("INSERT INTO", "INSERT OVERWRITE") == "INSERT OVERWRITE"
    cursor.accept("TABLE")
    name = context.existing_table(cursor)
    by_name = cursor.accept("BY NAME")
    has_list = cursor.sees("(") and not cursor.sees("( SELECT", "( WITH", "( VALUES", "( (")
    listed = cursor.bracketed(cursor.identifier) if has_list else []
    query = read_query(cursor)
    with context.writing(name) as write:
        schema = require_columns(write)
        listed = context.columns_of(query).names if by_name else listed
        names = [find_column(each, schema.names, name) for each in listed] or schema.names
        require_distinct(names)
        targets = list(map(schema.field, names))
        values = _typed_values(query, targets)
        if values is None and not by_name:  # BY NAME takes its columns from the query.
            _require_width(len(context.columns_of(query)), targets)
        aliases = {column: f"c{position}" for position, column in enumerate(names)}
        casts = (
            f"{cast(aliases.get(field.name, 'NULL'), field.type)} AS v{position}"
            for position, field in enumerate(schema)
        )
        source = f"({values or query}\n) AS v({', '.join(aliases.values())})"
        rows = context.query(f"SELECT {', '.join(casts)} FROM {source}")
        files, count = stage(rows, schema, write)
        write.commit(Change("WRITE", schema, files, overwrite))
    return inserted(count)


def stage(
    rows: pa.RecordBatchReader, schema: pa.Schema, write: LocalWrite
) -> tuple[list[Path], int]:
    """Write a query's rows as staged files, and count them."""
    series = FileSeries(write.folder, schema)
    for batch in rows:
        series.write(conforming(batch, schema, write.name))
    return series.close(), series.rows


def inserted(count: int) -> pa.Table:
    return counts(num_affected_rows=count, num_inserted_rows=count)


def _typed_values(query: str, targets: list[pa.Field]) -> str | None:
    """A plain VALUES list with each value cast on its own, so that none changes another's type."""
    cursor = Cursor(query)
    if not cursor.accept("VALUES") or not cursor.sees("("):
        return None
    rows = cursor.separated(lambda: cursor.bracketed(lambda: cursor.until(",", ")")))
    if not cursor.at_end:
        return None
    for row in rows:
        _require_width(len(row), targets)
    types = [field.type for field in targets]
    return "VALUES " + ", ".join(f"({', '.join(map(cast, row, types))})" for row in rows)


def _require_width(width: int, targets: list[pa.Field]) -> None:
    if width != len(targets):
        raise LakewayError(
            f"INSERT gives {counted(width, 'value')} a row, and needs {len(targets)}",
            remedy=f"Give one for each of {listing(field.name for field in targets)}.",
        )
