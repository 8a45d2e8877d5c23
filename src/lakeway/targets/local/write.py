"""One write to a local table: lock, stage, commit."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable

from lakeway.core.errors import LakewayError
from lakeway.sql.names import TableName
from lakeway.sql.types import type_name
from lakeway.targets.local import data_files, delta_log
from lakeway.targets.local.delta_log import Action
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.manifests import APP_ID, Manifests
from lakeway.targets.protocol import Change, TableInfo, TableState

log = logging.getLogger(__name__)


@contextmanager
def writing(folders: Folders, name: TableName) -> Iterator["LocalWrite"]:
    with locked(folders, name):
        staging = folders.private(name, "staging")
        shutil.rmtree(staging, ignore_errors=True)  # what a killed run left
        staging.mkdir(parents=True)
        try:
            yield LocalWrite(folders, name, staging)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def locked(folders: Folders, name: TableName) -> Iterator[None]:
    """The system releases the lock if its process dies."""
    from filelock import FileLock, Timeout

    lock = FileLock(folders.private(name, "locks"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.warning("Waiting for another run that writes %s", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class LocalWrite:
    def __init__(self, folders: Folders, name: TableName, staging: Path) -> None:
        self.name = name
        self.folder = staging
        self.path = folders.path(name)
        self._folders = folders

    @cached_property
    def delta(self) -> DeltaTable | None:
        if self._folders.kind_of(self.name) is None:
            return None
        self._folders.require_table(self.name)
        return delta_log.open_table(self.path)

    @cached_property
    def manifests(self) -> Manifests:
        return Manifests(self.path, self.delta)

    @cached_property
    def table(self) -> TableInfo | None:
        if self.delta is None:
            return None
        partition_by = self.delta.metadata().partition_columns
        return TableInfo(self.name, delta_log.arrow_schema(self.delta), partition_by)

    def state(self) -> TableState:
        return self.manifests.read()

    def holds_values(self, column: str) -> bool:
        if self._has_deletion_vectors or (self.table and column in self.table.partition_by):
            return True  # Its files could not be rewritten for the new type.
        schema = pa.schema({column: pa.string()})
        return any(
            batch[column].null_count < len(batch)
            for path in self._files_with([column])
            for batch in data_files.read_batches(data_files.local_file(self.path, path), schema)
        )

    def commit(
        self,
        change: Change,
        *,
        properties: Mapping[str, str] | None = None,
        comment: str | None = None,
    ) -> None:
        """`properties` and `comment` are given when a statement defines the table."""
        partition_by = change.partition_by
        if partition_by is None:
            partition_by = self.table.partition_by if self.table else ()
        _check_partitioning(change.schema, partition_by)
        if self.delta:
            delta_log.require_writable(self.delta, self.name, removes_rows=change.overwrite)
        actions = delta_log.definition_actions(
            self.delta, change.schema, partition_by, properties, comment
        )
        self.path.mkdir(parents=True, exist_ok=True)
        added = self._add(change.files, change.schema, partition_by)
        if change.overwrite:
            actions += self._remove_all()
        else:
            actions += self._retype(change.schema, partition_by)
        if change.state is not None:
            number = self.manifests.write(change.state, whole=not change.state.files)
            actions.append({"txn": {"appId": APP_ID, "version": number}})
        info = {
            "operationParameters": {"mode": "Overwrite" if change.overwrite else "Append"},
            "operationMetrics": {
                "numFiles": len(added),
                "numOutputRows": sum(map(data_files.row_count, added)),
            },
        }
        version = self.delta.version() + 1 if self.delta else 0
        delta_log.commit(self.path, version, change.operation, info, actions + added)
        for stale in ("delta", "manifests", "table", "_live_files"):
            vars(self).pop(stale, None)

    def _add(
        self, files: Sequence[Path], schema: pa.Schema, partition_by: Sequence[str]
    ) -> list[Action]:
        parts = [(file, data_files.PartitionValues()) for file in files]
        if files and partition_by:
            parts = data_files.split_by_partition(files, schema, partition_by, self.folder)
        return [data_files.add_file(file, self.path, values) for file, values in parts]

    def _remove_all(self) -> list[Action]:
        if self._has_deletion_vectors and self._live_files:
            raise LakewayError(
                f"{self.name} has deletion vectors, and Lakeway cannot overwrite such a table",
                remedy="DELETE its rows, then append.",
            )
        return [data_files.remove_file(*file) for file in self._live_files.items()]

    def _retype(self, schema: pa.Schema, partition_by: Sequence[str]) -> list[Action]:
        """Rewrite the few files that hold NULLs of the old type for a column that gets its own."""
        old = self.table.schema if self.table else pa.schema([])
        kept = dict(zip(schema.names, schema.types, strict=True))
        retyped = [
            field.name
            for field in old
            if field.name in kept
            and (field.type == pa.string()) != (kept[field.name] == pa.string())
        ]
        stored = pa.schema([field for field in schema if field.name not in partition_by])
        actions = []
        for path in self._files_with(retyped):
            partition = self._live_files[path]
            copies = data_files.rewritten(
                data_files.local_file(self.path, path), stored, self.folder
            )
            actions.append(data_files.remove_file(path, partition))
            actions += [data_files.add_file(copy, self.path, partition) for copy in copies]
        return actions

    def _files_with(self, columns: Sequence[str]) -> Iterator[str]:
        for path in self._live_files if columns else ():
            footer = data_files.read_footer(data_files.local_file(self.path, path))
            if not set(columns).isdisjoint(footer.schema.to_arrow_schema().names):
                yield path

    @cached_property
    def _live_files(self) -> dict[str, data_files.PartitionValues]:
        has_columns = self.table is not None and len(self.table.schema) > 0
        return data_files.live_files(self.delta) if self.delta and has_columns else {}

    @property
    def _has_deletion_vectors(self) -> bool:
        features = self.delta.protocol().writer_features if self.delta else None
        return "deletionVectors" in (features or ())


def _check_partitioning(schema: pa.Schema, columns: Sequence[str]) -> None:
    for column in columns:
        type_ = schema.field(column).type
        # The engine writes a negative fraction's partition value wrongly.
        has_fractions = pa.types.is_floating(type_) or (pa.types.is_decimal(type_) and type_.scale)
        if type_.num_fields or type_ == pa.binary() or has_fractions:
            raise LakewayError(
                f"{column} is {type_name(type_)}, which cannot partition a local table",
                remedy="Choose a column of text, whole numbers, dates or times.",
            )
    if columns and len(columns) == len(schema):
        raise LakewayError("a table cannot be partitioned by all of its columns")
