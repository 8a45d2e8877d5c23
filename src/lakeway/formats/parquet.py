"""The Parquet format."""

from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lakeway.core.form_hints import FormHints
from lakeway.formats.base import BLOCK_SIZE, Chunk, FileFormat, typed_chunks
from lakeway.formats.contents import Contents
from lakeway.sql.types import storage_type

# Smaller files are rewritten, which checks every page and joins them into fewer.
MIN_SIZE_TO_ADOPT = 4 << 20
_SAMPLE_ROWS = 128
_PORTABLE_CODECS = {"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD"}


class Parquet(FileFormat):
    """Parquet files, whose columns keep their types."""

    name: ClassVar[str] = "PARQUET"
    extensions: ClassVar[tuple[str, ...]] = (".parquet", ".pq", ".parq")

    infer_schema: bool = True
    """It changes nothing, since a file's own types are always used. Scripts written for Databricks
    often give it."""

    form = FormHints(
        "Parquet",
        "columnar, tFileInputParquet",
        group="Typed",
        main=["merge_schema", "recursive_file_lookup"],
    )

    def chunks(self, contents: Contents) -> Iterator[Chunk]:
        with contents.open_seekable() as stream:
            file = pq.ParquetFile(
                stream,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
                pre_buffer=False,
                buffer_size=1 << 20,
            )
            yield from typed_chunks(contents, _batches(file))

    def adoptable_schema(self, contents: Contents) -> pa.Schema | None:
        if contents.is_packed or contents.file.size < MIN_SIZE_TO_ADOPT:
            return None
        with contents.open_seekable() as stream:
            file = pq.ParquetFile(stream)
            is_portable = all(_is_portable(field.type) for field in file.schema_arrow)
            if is_portable and _has_standard_layout(file.metadata) and not _hides_nan(file):
                return file.schema_arrow
        return None


def _batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    footer = file.metadata
    if not footer.num_rows:
        yield pa.RecordBatch.from_pylist([], file.schema_arrow)
        return
    size = sum(footer.row_group(index).total_byte_size for index in range(footer.num_row_groups))
    if footer.num_rows > _SAMPLE_ROWS * 16:  # Values that repeat take much more room in memory.
        sample = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False))
        size = max(size, sample.nbytes * footer.num_rows // len(sample))
    rows = min(max(1, BLOCK_SIZE * footer.num_rows // max(size, 1)), 1 << 17)
    yield from file.iter_batches(rows, use_threads=size > BLOCK_SIZE)


def _hides_nan(file: pq.ParquetFile) -> bool:
    """A file's bounds leave out NaN, so a query that trusts them would skip those rows."""
    floats = [field.name for field in file.schema_arrow if pa.types.is_floating(field.type)]
    batches = file.iter_batches(1 << 18, columns=floats) if floats else ()
    return any(pc.any(pc.is_nan(each)).as_py() for batch in batches for each in batch.columns)


def _is_portable(type_: pa.DataType) -> bool:
    """Whether Delta stores this type just as the file does."""
    if type_.num_fields and not pa.types.is_fixed_size_list(type_):
        return all(_is_portable(type_.field(index).type) for index in range(type_.num_fields))
    return (
        type_ in (storage_type(type_), pa.large_string(), pa.string_view()) and type_ != pa.null()
    )


def _has_standard_layout(footer: pq.FileMetaData) -> bool:
    if not footer.num_row_groups:
        return False
    for index, column in enumerate(footer.schema):
        levels = column.path.count(".list.element") + column.path.count(".key_value.")
        codec = footer.row_group(0).column(index).compression
        if levels != column.max_repetition_level or codec not in _PORTABLE_CODECS:
            return False
    return True
