"""Deal rows into files by ranges of their key, so that the engine never holds too many at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.cells.arrays import as_array
from lakeway.formats.parquet_files import subset
from lakeway.sql.names import quote
from lakeway.targets.local.editing.key_index import sortable
from lakeway.targets.local.live_files import LiveFile

RANGE_BYTES = 64 << 20  # of one side, in memory
_MAX_RANGES = 800  # Each is an open file.
_SAMPLE = 100_000


@dataclass
class Part:
    path: Path
    rows: int = 0

    @property
    def sql(self) -> str:
        return "arrow." + quote(self.path.as_posix())

    def read(self, columns: Sequence[str]) -> pa.Table:
        with self.path.open("rb") as stream:
            file = pa.ipc.open_file(stream)
            batches = (file.get_batch(at).select(columns) for at in range(file.num_record_batches))
            return pa.Table.from_batches(batches, subset(file.schema, columns))


def size_in_memory(files: Sequence[LiveFile], schema: pa.Schema) -> int:
    """A guess. Values that repeat are much smaller in a file, so one batch is weighed."""
    filled = [file for file in files if file.footer.num_rows]
    if not filled:
        return 0
    sample = next(max(filled, key=lambda file: file.footer.num_rows).physical_rows(schema))
    row_size = sample.nbytes // len(sample) + 32  # A join takes some for each row too.
    return int(row_size * sum(file.footer.num_rows for file in filled))


@dataclass(frozen=True)
class Ranges:
    column: str = ""
    boundaries: pa.Array | None = None

    @classmethod
    def of(cls, files: Sequence[LiveFile], keys: pa.Schema, size: int) -> "Ranges":
        """Ranges that hold about equally many rows of these files."""
        count = min(-(-size // RANGE_BYTES), _MAX_RANGES)
        if count <= 1:
            return cls()
        step = max(1, sum(file.footer.num_rows for file in files) // _SAMPLE)
        batches = (batch for file in files for batch in file.physical_rows(keys))
        picked = (batch.take(np.arange(0, len(batch), step)) for batch in batches)
        sample = pa.Table.from_batches(picked, keys)
        name = max(keys.names, key=lambda name: len(sample[name].unique()))
        values = sortable(as_array(sample[name])).drop_null().sort()
        places = np.arange(1, count) * len(values) // count
        return cls(name, values.take(places).unique()) if len(values) else cls()

    def __len__(self) -> int:
        return 1 if self.boundaries is None else len(self.boundaries) + 1

    def deal(self, rows: Iterable[pa.RecordBatch], schema: pa.Schema, folder: Path) -> list[Part]:
        parts = [Part(folder / f"{uuid4().hex}.arrow") for _ in range(len(self))]
        with ExitStack() as stack:
            sinks = [stack.enter_context(part.path.open("wb")) for part in parts]
            writers = [stack.enter_context(pa.ipc.new_file(sink, schema)) for sink in sinks]
            for batch in filter(len, rows):
                for at, piece in self._split(batch):
                    writers[at].write_batch(piece)
                    parts[at].rows += len(piece)
        return parts

    def _split(self, batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
        if self.boundaries is None:
            yield 0, batch
            return
        found = pc.search_sorted(self.boundaries, sortable(batch[self.column]))
        ranges = found.fill_null(0).to_numpy().astype(np.int16)
        if (np.diff(ranges) < 0).any():
            batch = batch.take(np.argsort(ranges, kind="stable"))
        start = 0
        for at, count in enumerate(np.bincount(ranges).tolist()):
            if count:
                yield at, batch.slice(start, count)
            start += count
