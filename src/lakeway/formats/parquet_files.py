"""Read staged and stored Parquet files, in the types of their table."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lakeway.core import interrupts
from lakeway.formats.base import BLOCK_SIZE


def read_footer(path: Path) -> pq.FileMetaData:
    with _open(path) as stream:
        return pq.read_metadata(stream)


def count_rows(paths: Iterable[Path]) -> int:
    return sum(read_footer(path).num_rows for path in paths)


def read_all(paths: Iterable[Path], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    return (batch for path in paths for batch in read_batches(path, schema))


def read_batches(
    path: Path,
    schema: pa.Schema,
    footer: pq.FileMetaData | None = None,
    group: int | None = None,
    constants: Mapping[str, pa.Scalar] = {},
) -> Iterator[pa.RecordBatch]:
    """A column that the file lacks or leaves empty is NULL, unless it is given as a constant."""
    with _open(path) as stream:
        file = pq.ParquetFile(
            stream, metadata=footer, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        groups = range(file.num_row_groups) if group is None else [group]
        for each in groups:
            facts = file.metadata.row_group(each)
            rows = 4 * BLOCK_SIZE * facts.num_rows // max(facts.total_byte_size, 1)
            for batch in file.iter_batches(
                min(max(rows, 1), 1 << 18), [each], schema.names, use_threads=False
            ):
                interrupts.check()
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                columns |= {name: pa.repeat(value, len(batch)) for name, value in constants.items()}
                yield pa.record_batch(
                    [_as_type(columns.get(field.name), field.type, len(batch)) for field in schema],
                    schema,
                )


def subset(schema: pa.Schema, names: Iterable[str]) -> pa.Schema:
    return pa.schema([schema.field(name) for name in dict.fromkeys(names)])


def _open(path: Path) -> pa.NativeFile:
    return pa.OSFile(os.fsencode(path))


def _as_type(values: pa.Array | None, type_: pa.DataType, length: int) -> pa.Array:
    if values is None or values.null_count == length:
        return pa.nulls(length, type_)
    return values.cast(type_)
