"""Write tables of one schema to a Parquet file that any Delta reader can open."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lakeway.core import interrupts

FILE_SIZE = 128 << 20
ROW_GROUP_ROWS = 128 << 10
ROW_GROUP_BYTES = 32 << 20


class Sink(NamedTuple):
    """Who is waiting for the files."""

    file_size: int = FILE_SIZE
    on_full: Callable[[Path], None] = lambda _: None


LOCAL_SINK = Sink()


def new_file_path(folder: Path) -> Path:
    return folder / f"part-{uuid4()}.parquet"


class ParquetFileWriter:
    def __init__(self, folder: Path, schema: pa.Schema, sink: Sink = LOCAL_SINK) -> None:
        self._sink = sink
        self.path = new_file_path(folder)
        self.schema = schema
        self._file = pa.OSFile(os.fsencode(self.path), "wb")
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_rows = self._waiting_bytes = 0

    @property
    def is_full(self) -> bool:
        return bool(self._file.tell() >= self._sink.file_size)

    def write(self, table: pa.Table) -> None:
        self._waiting.append(table)
        self._waiting_rows += table.num_rows
        self._waiting_bytes += table.get_total_buffer_size()
        if self._waiting_rows >= ROW_GROUP_ROWS or self._waiting_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        with self._file:
            was_full = self.is_full
            self._flush()
            if self._writer:
                self._writer.close()
        if was_full:
            self._sink.on_full(self.path)

    def _flush(self) -> None:
        if not self._waiting:
            return
        table = pa.concat_tables(self._waiting)
        self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0
        self._writer = self._writer or self._open(table)
        self._writer.write_table(table)

    def _open(self, sample: pa.Table) -> pq.ParquetWriter:
        simple = {
            f.name: sample[f.name][:4096]
            for f in self.schema
            if not f.type.num_fields and f.type != pa.null()
        }
        distinct = {name: pc.count_distinct(values).as_py() for name, values in simple.items()}
        return pq.ParquetWriter(
            self._file,
            self.schema,
            compression="snappy",
            # A dictionary costs time, and pays only where values repeat.
            use_dictionary=[name for name in simple if distinct[name] * 2 <= len(simple[name])],
            write_statistics=[
                name for name in simple if _has_useful_bounds(simple[name], distinct[name])
            ],
            write_batch_size=16_384,
            store_schema=False,
            store_decimal_as_integer=True,
        )


class FileSeries:
    """As many files as the rows' size calls for."""

    def __init__(self, folder: Path, schema: pa.Schema, sink: Sink = LOCAL_SINK) -> None:
        self._sink = sink
        self.schema = schema
        self.rows = 0
        self._folder = folder
        self._writer: ParquetFileWriter | None = None
        self._paths: list[Path] = []

    def write(self, batch: pa.RecordBatch) -> None:
        interrupts.check()
        if len(batch):
            self._writer = self._writer or ParquetFileWriter(self._folder, self.schema, self._sink)
            self._writer.write(pa.table(batch))
            self.rows += len(batch)
            if self._writer.is_full:
                self.close()

    def close(self) -> list[Path]:
        if self._writer:
            self._writer.close()
            self._paths.append(self._writer.path)
            self._writer = None
        return self._paths


def write_files(
    folder: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch], sink: Sink = LOCAL_SINK
) -> list[Path]:
    series = FileSeries(folder, schema, sink)
    for batch in batches:
        series.write(batch)
    return series.close()


def write_empty_file(folder: Path, schema: pa.Schema) -> Path:
    """It gives the columns, where there may be no rows."""
    path = new_file_path(folder)
    with path.open("wb") as stream:
        pq.write_table(schema.empty_table(), stream, store_schema=False)
    return path


def _has_useful_bounds(sample: pa.ChunkedArray, distinct: int) -> bool:
    """Whether the least and the greatest value would help a reader to skip rows."""
    if pa.types.is_floating(sample.type):
        return False  # Parquet's bounds leave out NaN, which SQL sorts last.
    if sample.type != pa.string() or len(sample) < 4096 or distinct <= 1:
        return True
    # They are slow to find for text, so only keys get them: neither categories nor prose.
    return distinct > 50 and pc.max(pc.binary_length(sample)).as_py() <= 40
