"""Turn staged Parquet files into a table's data files, with the log's actions for them."""

import datetime as dt
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable

from lakeway.formats.parquet_writer import new_file_path, write_files
from lakeway.targets.local.delta_log import COLUMNS_WITH_STATISTICS, Action, now_ms

PartitionValues = dict[str, str | None]

_MAX_STRING_BOUND = 64


def add_file(staged: Path, folder: Path, partition: PartitionValues) -> Action:
    path = staged.rename(new_file_path(folder))
    add = {
        "path": path.name,
        "partitionValues": partition,
        "size": path.stat().st_size,
        "modificationTime": now_ms(),
        "dataChange": True,
        "stats": json.dumps(_statistics(read_footer(path))),
    }
    return {"add": add}


def row_count(action: Action) -> int:
    return int(json.loads(action["add"]["stats"])["numRecords"])


def live_files(table: DeltaTable) -> dict[str, PartitionValues]:
    """Each data file's path as the log spells it."""
    actions = pa.table(table.get_add_actions(flatten=False))
    if not actions.num_rows:
        return {}
    columns = table.metadata().partition_columns
    values = {
        name: _partition_text(pc.struct_field(actions["partition"], name)) for name in columns
    }
    partitions = pa.table(values).to_pylist() if columns else [{}] * actions.num_rows
    return dict(zip(actions["path"].to_pylist(), partitions, strict=True))


def remove_file(path: str, partition: PartitionValues) -> Action:
    remove = {"path": path, "partitionValues": partition, "dataChange": True}
    return {"remove": remove | {"deletionTimestamp": now_ms()}}


def read_footer(path: Path) -> pq.FileMetaData:
    with path.open("rb") as stream:
        return pq.read_metadata(stream)


def read_batches(path: Path, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """A file's rows in the table's types. A column that it lacks or leaves empty is NULL."""
    with path.open("rb") as stream:
        for batch in pq.ParquetFile(stream).iter_batches(columns=schema.names):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            yield pa.record_batch(
                [_as_type(columns.get(field.name), field.type, len(batch)) for field in schema],
                schema,
            )


def _as_type(values: pa.Array | None, type_: pa.DataType, length: int) -> pa.Array:
    if values is None or values.null_count == length:
        return pa.nulls(length, type_)
    return values.cast(type_)


def rewritten(path: Path, schema: pa.Schema, staging: Path) -> list[Path]:
    return write_files(
        staging, pa.RecordBatchReader.from_batches(schema, read_batches(path, schema))
    )


def split_by_partition(
    files: Sequence[Path], schema: pa.Schema, columns: Sequence[str], staging: Path
) -> list[tuple[Path, PartitionValues]]:
    """A file for each combination of values. The log holds the values, so the files do not."""
    import pyarrow.dataset as ds

    numbers: dict[tuple[str | None, ...], int] = {}
    data = pa.schema([field for field in schema if field.name not in columns])
    number = pa.field(f"partition_{id(numbers)}", pa.int32())

    def numbered(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        keys = pa.table(
            [_partition_text(batch[name]) for name in columns], list(map(str, range(len(columns))))
        )
        groups = keys.append_column("row", pa.arange(0, len(batch))).group_by(keys.column_names)
        found = groups.aggregate([("row", "list")])
        values = zip(*(found[name].to_pylist() for name in keys.column_names), strict=True)
        ids = pa.array([numbers.setdefault(each, len(numbers)) for each in values], number.type)
        rows = found["row_list"].combine_chunks()
        part = batch.select(data.names).take(rows.flatten())
        yield part.append_column(number, ids.take(rows.value_parent_indices()))

    folder = staging / "partitions"
    ds.write_dataset(
        (
            part
            for file in files
            for batch in read_batches(file, schema)
            for part in numbered(batch)
        ),
        folder,
        schema=data.append(number),
        format="parquet",
        partitioning=[number.name],
        max_partitions=1 << 20,
        max_open_files=200,
    )
    return [
        (path, dict(zip(columns, values, strict=True)))
        for values, index in numbers.items()
        for path in (folder / str(index)).iterdir()
    ]


def local_file(folder: Path, logged_path: str) -> Path:
    return folder / unquote(logged_path)


def _partition_text(values: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("us"))
    text = values.cast(pa.string())
    return pc.if_else(pc.equal(text, ""), None, text)  # Delta cannot tell these two apart.


def _statistics(footer: pq.FileMetaData) -> dict[str, Any]:
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    low, high, nulls = {}, {}, {}
    for index in range(min(footer.num_columns, COLUMNS_WITH_STATISTICS)):
        column = footer.schema.column(index)
        chunks = [group.column(index).statistics for group in groups]
        if column.path != column.name or not all(each and each.has_null_count for each in chunks):
            continue
        nulls[column.name] = sum(each.null_count for each in chunks)
        filled = [each for each in chunks if each.num_values]
        if filled and all(each.has_min_max for each in filled):
            with suppress(OverflowError, ValueError):  # as for a year past 9999
                if bounds := _bounds(
                    min(each.min for each in filled), max(each.max for each in filled)
                ):
                    low[column.name], high[column.name] = bounds
    return {"numRecords": footer.num_rows, "minValues": low, "maxValues": high, "nullCount": nulls}


def _bounds(low: Any, high: Any) -> tuple[object, object] | None:
    """In JSON, for the types whose bounds it holds exactly."""
    match low:
        case bool():
            return None
        case int():
            return low, high
        case str() if max(len(low), len(high)) <= _MAX_STRING_BOUND:
            return low, high
        case dt.datetime():
            # The log holds milliseconds, so the upper bound rounds up.
            times = (low, high + dt.timedelta(microseconds=999))
            first, last = (time.isoformat(timespec="milliseconds") for time in times)
            return first.replace("+00:00", "Z"), last.replace("+00:00", "Z")
        case dt.date():
            return low.isoformat(), high.isoformat()
    return None
