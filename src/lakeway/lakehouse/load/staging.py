"""Read files into staged Parquet files, on several threads."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from lakeway.core import interrupts, threads
from lakeway.core.threads import THREADS
from lakeway.core.wording import listing
from lakeway.formats.base import BLOCK_SIZE, BadRow, Chunk, file_errors
from lakeway.formats.contents import SourceFile
from lakeway.formats.parquet_writer import ParquetFileWriter, Sink
from lakeway.lakehouse.load.bad_rows import BadRowPolicy
from lakeway.lakehouse.load.conversion import ConvertedBatch, Converter
from lakeway.lakehouse.site import Progress

SAMPLE_ROWS = 50
_MAX_CHUNKS = 500  # in one batch, which bounds what many tiny files hold in memory


@dataclass
class _Batch:
    order: int
    chunks: list[Chunk] = field(default_factory=list)


@dataclass
class _Output:
    revision: int
    writer: ParquetFileWriter


@dataclass
class _Done:
    """What is kept of a converted batch."""

    revision: int
    rows: int
    bad_rows: list[BadRow]


class Staging:
    def __init__(
        self,
        converter: Converter,
        policy: BadRowPolicy,
        folder: Path,
        progress: Progress,
        sink: Sink,
        max_rows: int | None,
    ) -> None:
        self._max_rows = max_rows
        self._converter = converter
        self._policy = policy
        self._folder = folder
        self._progress = progress
        self._sink = sink
        self._lock = threading.Lock()
        self._outputs: list[_Output] = []
        self._done: dict[int, _Done] = {}
        self._failures: dict[int, BaseException] = {}
        self._never_null: set[str] | None = None
        self.files_with_content: set[str] = set()
        self.notes: dict[str, None] = {}
        self.sample: pa.Table | None = None

    @property
    def paths(self) -> list[Path]:
        return [output.writer.path for output in self._outputs]

    @property
    def rows(self) -> int:
        return sum(done.rows for done in self._done.values())

    @property
    def bad_rows(self) -> list[BadRow]:
        return [row for _, done in sorted(self._done.items()) for row in done.bad_rows]

    def run(self, files: Sequence[SourceFile]) -> None:
        """Go over the files until all that is staged has the columns' final types."""
        while True:
            batches = self._until_full(self._batches(files))
            self._pass(batch for batch in batches if batch.order not in self._done)
            self._converter.columns.settle()
            if not self._discard_outdated():
                return

    def _until_full(self, batches: Iterator[_Batch]) -> Iterator[_Batch]:
        for batch in batches:
            yield batch
            if self._room(batch.order + 1) == 0:
                return

    def _room(self, order: int) -> int | None:
        """For the rows of a batch, after all earlier ones."""
        earlier = (done.rows for at, done in self._done.items() if at < order)
        return self._max_rows and self._max_rows - sum(earlier)

    def _pass(self, batches: Iterator[_Batch]) -> None:
        # The first batch goes alone: it names the columns and suggests their types.
        first = next(batches, None)
        output = self._write(None, self._convert(first)) if first else None
        with threads.pool(THREADS) as pool:
            count = 0 if self._max_rows else THREADS - 1
            helpers = [pool.submit(self._work, batches, None) for _ in range(count)]
            try:
                self._work(batches, output)
                for helper in helpers:
                    helper.result()
            except BaseException as interrupt:
                self._failures[-1] = interrupt
        if self._failures:
            # Earlier batches were all finished, so this is the first failure in the files.
            raise self._failures[min(self._failures)]

    def _work(self, batches: Iterator[_Batch], output: _Output | None) -> None:
        order = _LAST
        try:
            while not self._failures:
                order = _LAST
                with self._lock:
                    batch = next(batches, None)
                if batch is None:
                    break
                order = batch.order
                output = self._write(output, self._convert(batch))
        except Exception as error:
            self._failures[order] = error
        finally:
            if output:
                output.writer.close()

    def _convert(self, batch: _Batch) -> ConvertedBatch:
        interrupts.check()
        converted = self._converter.convert(batch.order, batch.chunks)
        if self._max_rows:
            converted.table = converted.table[: self._room(batch.order)]
        self._done[batch.order] = _Done(
            converted.revision, len(converted.table), converted.bad_rows
        )
        if converted.bad_rows:
            count = sum(len(done.bad_rows) for done in list(self._done.values()))
            self._policy.check(converted.bad_rows, count)
        if batch.order == 0:
            self.sample = converted.table[:SAMPLE_ROWS]
        return converted

    def _write(self, output: _Output | None, batch: ConvertedBatch) -> _Output | None:
        if not len(batch.table):
            return output
        schema = self._file_schema(batch.table)
        if output and (
            output.writer.is_full
            or (output.revision, output.writer.schema) != (batch.revision, schema)
        ):
            output.writer.close()
            output = None
        if output is None:
            output = _Output(batch.revision, ParquetFileWriter(self._folder, schema, self._sink))
            self._outputs.append(output)
        output.writer.write(pa.table(batch.table.columns, schema))
        return output

    def _file_schema(self, table: pa.Table) -> pa.Schema:
        """A column is written a tenth faster if the file need not say which values are NULL."""
        without_nulls = {name for name in table.column_names if not table[name].null_count}
        if self._never_null is None:
            self._never_null = without_nulls
        elif not self._never_null <= without_nulls:
            self._never_null = set()  # Each further surprise would start another file.
        required = self._never_null & without_nulls
        return pa.schema(field.with_nullable(field.name not in required) for field in table.schema)

    def _discard_outdated(self) -> bool:
        revision = self._converter.columns.revision
        for output in self._outputs:
            if output.revision != revision:
                output.writer.path.unlink()
        self._outputs = [output for output in self._outputs if output.revision == revision]
        count = len(self._done)
        self._done = {
            order: done for order, done in self._done.items() if done.revision == revision
        }
        return len(self._done) < count

    def _batches(self, files: Sequence[SourceFile]) -> Iterator[_Batch]:
        """The same batches on every pass."""
        batch, size = _Batch(0), 0
        total, finished = sum(file.size for file in files), 0
        for file in files:
            read = 0
            for chunk in self._chunks(file):
                batch.chunks.append(chunk)
                self.files_with_content.add(file.path)
                self.notes.update(dict.fromkeys(chunk.notes))
                size, read = size + chunk.size, read + chunk.size
                if size >= BLOCK_SIZE * 3 // 4 or len(batch.chunks) >= _MAX_CHUNKS:
                    self._progress(finished + min(read, file.size), total)
                    yield batch
                    batch, size = _Batch(batch.order + 1), 0
            finished += file.size
        if batch.chunks:
            yield batch

    def _chunks(self, file: SourceFile) -> Iterator[Chunk]:
        format_ = self._converter.format
        file.fetch()
        with file_errors(file, file.name):
            members = format_.contents(file)
        own = [each for each in members if each.extension in format_.extensions]
        others = [each.name for each in members if each.extension not in format_.extensions]
        if own and others:
            self.notes[f"Left out {listing(others, 3)}, not being {format_.name}"] = None
        for contents in own or members:
            with file_errors(file, contents.name, format_.name):
                yield from format_.chunks(contents)


# Stands for the batch that could not be cut, which comes after all that were.
_LAST = 1 << 62
