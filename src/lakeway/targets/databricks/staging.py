"""Where local rows wait for the statement that writes them: a volume, or else a table."""

import logging
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import xxhash

from lakeway.connectors.databricks.errors import NotFoundError
from lakeway.connectors.databricks.files import MAX_UPLOAD_BYTES, VolumeFiles
from lakeway.connectors.databricks.warehouse import MAX_STATEMENT_BYTES
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core import interrupts, threads
from lakeway.core.errors import LakewayError
from lakeway.core.threads import mapped
from lakeway.formats.export import each_row
from lakeway.formats.parquet_files import count_rows, read_all, read_footer
from lakeway.formats.parquet_writer import write_files
from lakeway.sql import writing
from lakeway.sql.dialects import DATABRICKS
from lakeway.sql.literals import literal
from lakeway.sql.names import TableName, quote
from lakeway.sql.types import cast, type_name
from lakeway.targets.databricks.definition import create, creation
from lakeway.targets.databricks.pending import Pending

log = logging.getLogger(__name__)

DEFAULT_BATCH_SIZE = 1000
_UPLOADS = 4  # at a time
_ROW_NUMBER = "_lakeway_number"

Send = Callable[[str], object]


def label(table: TableName, *more: object) -> str:
    """A short name for what belongs to a table, which needs no escaping anywhere."""
    words = re.sub("[^a-z0-9]+", "_", f"{table.schema}_{table.table}")[:60]
    return f"{words}_{xxhash.xxh3_64_hexdigest(repr((*table, *more)).encode())[:10]}"


class Staging(ABC):
    """What it holds is named after the ledger's revision, and is of no use once that is passed."""

    def __init__(self, table: TableName, revision: int) -> None:
        self.is_used = False
        self._table = table
        self._name = f"{revision}_{uuid4().hex[:16]}"

    def offer(self, file: Path) -> None:
        """A file that will most likely be needed."""
        return

    @abstractmethod
    def rows(self, files: Sequence[Path], schema: pa.Schema) -> str:
        """SQL that can follow FROM."""

    @abstractmethod
    def append(self, files: Sequence[Path], schema: pa.Schema, *, differs: bool) -> Pending:
        """`differs` says that the table has other columns."""

    def close(self, *, keeps_own: bool) -> None:
        if self.is_used and not keeps_own:
            with self._best_effort():
                self._remove(self._name)

    def clear(self, revision: int) -> None:
        """What other runs have left, from before this revision."""
        with self._best_effort():
            for name in self._names():
                if (found := re.fullmatch(r"(\d+)_\w{16}", name)) and int(found[1]) < revision:
                    self._remove(name)

    @contextmanager
    def _best_effort(self) -> Iterator[None]:
        try:
            yield
        except LakewayError as error:
            log.warning("Could not clear what was staged for %s: %s", self._table, error)

    @abstractmethod
    def _names(self) -> set[str]: ...

    @abstractmethod
    def _remove(self, name: str) -> None: ...


class VolumeStaging(Staging):
    def __init__(
        self, table: TableName, revision: int, volumes: VolumeFiles | None, root: str, local: Path
    ) -> None:
        """With no `volumes`, nothing is uploaded."""
        super().__init__(table, revision)
        self._volumes = volumes
        self._root = f"{root}/{label(table)}"
        self._folder = f"{self._root}/{self._name}"
        self._local = local
        self._pool = threads.pool(_UPLOADS)
        self._uploads: dict[int, tuple[str, Future[None]]] = {}  # by inode, which links share

    def offer(self, file: Path) -> None:
        status = file.stat()
        if status.st_ino not in self._uploads and status.st_size <= MAX_UPLOAD_BYTES:
            # The link keeps the inode, whatever becomes of the file.
            os.link(file, link := self._local / f"{uuid4().hex[:12]}.parquet")
            self._uploads[status.st_ino] = link.name, self._pool.submit(self._upload, link)

    def rows(self, files: Sequence[Path], schema: pa.Schema) -> str:
        if not files:
            return writing.no_rows(schema)
        # Reading by a schema gives NULL for a column that a file lacks.
        columns = ", ".join(f"{quote(each.name)} {type_name(each.type)}" for each in schema)
        arguments = {"format": "parquet", "schema": columns, **writing.PARQUET_OPTIONS}
        path = f"{self._folder}/{writing.any_of(self._uploaded(files, schema))}"
        named = ", ".join(f"{name} => {literal(value)}" for name, value in arguments.items())
        return f"(SELECT * FROM read_files({literal(path)}, {named}))"

    def append(self, files: Sequence[Path], schema: pa.Schema, *, differs: bool) -> Pending:
        held = {name for file in files for name in read_footer(file).schema.to_arrow_schema().names}
        columns = {each.name: _staged_value(each, each.name in held) for each in schema}
        options = {"ignoreMissingFiles": False, "mergeSchema": True, **writing.PARQUET_OPTIONS}
        names = self._uploaded(files, schema)
        rows = writing.FileRows(self._folder, names, "PARQUET", options, columns)
        # It skips the files that it has loaded, which makes it safe to repeat.
        statement = writing.copy_into(self._table, rows, force=False, merge_schema=differs)
        return Pending(statement, "COPY INTO", by_pattern=rows.needs_pattern)

    def close(self, *, keeps_own: bool) -> None:
        self._pool.shutdown(cancel_futures=True)
        super().close(keeps_own=keeps_own)

    def _uploaded(self, files: Sequence[Path], schema: pa.Schema) -> list[str]:
        large = [file for file in files if file.stat().st_size > MAX_UPLOAD_BYTES]
        files = [file for file in files if file not in large]
        files += write_files(self._local, schema, read_all(large, schema))
        for file in files:
            self.offer(file)
        uploads = [self._uploads[file.stat().st_ino] for file in files]
        for _, upload in uploads:
            interrupts.result(upload)
        return [name for name, _ in uploads]

    def _upload(self, file: Path) -> None:
        if self._volumes:
            self.is_used = True
            self._volumes.upload(file, f"{self._folder}/{file.name}")

    def _names(self) -> set[str]:
        return self._listed(self._root)

    def _remove(self, name: str) -> None:
        assert self._volumes is not None
        paths = [f"{self._root}/{name}/{each}" for each in self._listed(f"{self._root}/{name}")]
        list(mapped(self._volumes.delete, paths, _UPLOADS))
        self._volumes.delete(f"{self._root}/{name}", is_folder=True)

    def _listed(self, folder: str) -> set[str]:
        return {each.name for each in (self._volumes and self._volumes.listing(folder)) or ()}


class TableStaging(Staging):
    """The batches gather in a table, so that the write is still one commit that sees all rows."""

    def __init__(
        self,
        table: TableName,
        revision: int,
        workspace: Workspace,
        send: Send,
        batch_size: int | None,
    ) -> None:
        super().__init__(table, revision)
        self._catalog = workspace.catalog
        self._send = send
        self._batch_size = batch_size or DEFAULT_BATCH_SIZE
        start = workspace.own_table(table.catalog, f"staged_{label(table)}_")
        self._schema, self._prefix = start.parent, start.table
        self._count = 0

    def new_table(self) -> TableName:
        self.is_used, self._count = True, self._count + 1
        return TableName(*self._schema, f"{self._prefix}{self._name}_{self._count}")

    def rows(self, files: Sequence[Path], schema: pa.Schema) -> str:
        name = self.new_table()
        columns = pa.schema([(_ROW_NUMBER, pa.int64()), *((f.name, f.type) for f in schema)])
        create(self._send, name, creation(name, columns))
        aliases = [f"c{at}" for at in range(len(columns))]
        typed = ", ".join(
            f"{cast(alias, each.type)} AS {quote(each.name)}"
            for alias, each in zip(aliases, columns, strict=True)
        )

        def merge(values: Sequence[str]) -> str:
            lines = ",\n  ".join(values)
            rows = f"(SELECT {typed} FROM VALUES\n  {lines}\n  AS v({', '.join(aliases)}))"
            return writing.insert_missing(name, columns.names, rows, [_ROW_NUMBER])

        for values in self._batches(files, schema, MAX_STATEMENT_BYTES - len(merge([]).encode())):
            self._send(merge(values))
        return f"(SELECT {', '.join(map(quote, schema.names))} FROM {name.sql})"

    def append(self, files: Sequence[Path], schema: pa.Schema, *, differs: bool) -> Pending:
        rows, count = self.rows(files, schema), count_rows(files)
        statement = writing.insert(self._table, schema.names, rows, overwrite=False)
        return Pending(statement, "WRITE", may_repeat=False, rows=count)

    def _batches(self, files: Sequence[Path], schema: pa.Schema, room: int) -> Iterator[list[str]]:
        batch, size = list[str](), 0
        for number, row in enumerate(each_row(read_all(files, schema))):
            values = (DATABRICKS.typed(row[each.name], each.type) for each in schema)
            text = f"({number}, {', '.join(values)})"
            if (length := len(text.encode()) + 4) > room:
                cause = f"row {number + 1:,} is too large for a statement"
                raise LakewayError(cause, remedy="Give the connection a `staging` volume.")
            if len(batch) == self._batch_size or size + length > room:
                yield batch
                batch, size = [], 0
            batch.append(text)
            size += length
        if batch:
            yield batch

    def _names(self) -> set[str]:
        return {name.removeprefix(self._prefix).rpartition("_")[0] for name in self._tables("")}

    def _remove(self, name: str) -> None:
        for each in self._tables(f"{name}_"):
            self._send(f"DROP TABLE IF EXISTS {TableName(*self._schema, each).sql}")

    def _tables(self, start: str) -> list[str]:
        with suppress(NotFoundError):
            return [
                n for n in self._catalog.tables(self._schema) if n.startswith(self._prefix + start)
            ]
        return []


def _staged_value(column: pa.Field, is_in_files: bool) -> str:
    # A CAST would match a struct's fields by position, and COPY INTO matches them by name.
    if is_in_files and column.type.num_fields:
        return quote(column.name)
    return cast(quote(column.name) if is_in_files else "NULL", column.type)
