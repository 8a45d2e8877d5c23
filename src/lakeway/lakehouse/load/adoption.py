"""Take Parquet files into a table as they are, where that is valid Delta."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from lakeway.core import interrupts, threads
from lakeway.core.threads import THREADS
from lakeway.formats.base import file_errors, typed_chunks
from lakeway.formats.contents import Contents, SourceFile
from lakeway.formats.parquet_writer import new_file_path
from lakeway.lakehouse.load.conversion import Converter
from lakeway.lakehouse.site import Progress


class Adoption:
    def __init__(self, converter: Converter, files: Sequence[SourceFile]) -> None:
        self._columns = converter.columns
        self._candidates: list[tuple[SourceFile, pa.Schema]] = []
        self.paths: list[Path] = []
        self.rows = 0
        for file in () if converter.layout.adds_columns else files:
            with file_errors(file, file.name, converter.format.name):
                schema = (
                    None if file.partitions else converter.format.adoptable_schema(Contents(file))
                )
            if schema is not None:
                no_rows = iter([pa.RecordBatch.from_pylist([], schema)])
                converter.convert(0, list(typed_chunks(Contents(file), no_rows)))
                self._candidates.append((file, schema))

    def files(self) -> list[SourceFile]:
        """Those that need no rewriting, given the columns as they are now."""
        return [file for file, schema in self._candidates if self._columns.stores_as_it_is(schema)]

    def copy(self, folder: Path, progress: Progress) -> None:
        def copy_one(file: SourceFile) -> tuple[Path, int]:
            interrupts.check()
            with file_errors(file, file.name):
                file.fingerprint()
            file.copy_to(path := new_file_path(folder))
            with file_errors(file, file.name), open(path, "rb") as stream:
                return path, pq.read_metadata(stream).num_rows

        files = self.files()
        done, total = 0, sum(file.size for file in files)
        with threads.pool(THREADS) as pool:
            for file, (path, rows) in zip(files, pool.map(copy_one, files), strict=True):
                self.paths.append(path)
                self.rows, done = self.rows + rows, done + file.size
                progress(done, total)
