"""Turn staged Parquet files into a table's data files, with the log's actions for them."""

import datetime as dt
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from lakeway.formats.parquet_files import read_all
from lakeway.formats.parquet_writer import new_file_path
from lakeway.targets.local.deletion_vectors import Descriptor
from lakeway.targets.local.delta_log import COLUMNS_WITH_STATISTICS, Action, now_ms
from lakeway.targets.local.live_files import LiveFile, PartitionValues, partition_text

_MAX_STRING_BOUND = 64


def add_file(staged: Path, folder: Path, partition: PartitionValues) -> Action:
    path = staged.rename(new_file_path(folder))
    file = LiveFile(folder, path.name, path.stat().st_size, partition)
    return {"add": _described(file, _statistics(file.footer))}


def add_again(file: LiveFile, deletion_vector: Descriptor) -> Action:
    statistics = _statistics(file.footer) | {"tightBounds": False}
    return {"add": _described(file, statistics) | {"deletionVector": deletion_vector}}


def _described(file: LiveFile, statistics: dict[str, Any]) -> dict[str, Any]:
    return {
        "path": file.logged_path,
        "partitionValues": file.partition,
        "size": file.size,
        "modificationTime": now_ms(),
        "dataChange": True,
        "stats": json.dumps(statistics),
    }


def row_count(action: Action) -> int:
    return int(json.loads(action["add"]["stats"])["numRecords"])


def remove_file(file: LiveFile) -> Action:
    remove = {
        "path": file.logged_path,
        "partitionValues": file.partition,
        "dataChange": True,
        "deletionTimestamp": now_ms(),
    }
    # The log tells files apart by their paths and their deletion vectors.
    vector = {"deletionVector": file.deletion_vector} if file.deletion_vector else {}
    return {"remove": remove | vector}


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
            [partition_text(batch[name]) for name in columns], list(map(str, range(len(columns))))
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
        (part for batch in read_all(files, schema) for part in numbered(batch)),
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
