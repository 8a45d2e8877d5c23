"""One write to a local table: lock, stage, commit."""

import logging
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.formats.parquet_writer import LOCAL_SINK
from lakeway.sql.changes import MergeRules
from lakeway.sql.names import TableName
from lakeway.sql.types import type_name
from lakeway.targets.local import data_files, delta_log
from lakeway.targets.local.deletion_vectors import Positions
from lakeway.targets.local.delta_log import DELETION_VECTORS, Action
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.live_files import NO_POSITIONS, LiveFile, PartitionValues, live_files
from lakeway.targets.local.manifests import APP_ID, Manifests
from lakeway.targets.local.rewriting import Rewriting, due_for_compaction, is_costly_to_copy
from lakeway.targets.protocol import Change, Edit, TableInfo, TableState, local_files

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
    for attempt in count():
        interrupts.check()
        with suppress(Timeout):
            lock.acquire(timeout=0.2, poll_interval=0.01)
            break
        if attempt == 10:
            log.warning("Waiting for another activity or run that writes %s", name)
    try:
        with folders.changing(name):
            yield
    finally:
        lock.release()


class LocalWrite:
    sink = LOCAL_SINK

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

    def claim(self) -> None:
        """The lock is held already."""

    @property
    def is_known_empty(self) -> bool:
        return self.is_empty

    @property
    def is_empty(self) -> bool:
        return not any(file.row_count for file in self.live_files)

    def row_count(self) -> int:
        return sum(file.row_count for file in self.live_files)

    def edit(self, schema: pa.Schema, rules: MergeRules) -> Edit:
        from lakeway.targets.local.editing import LocalEdit

        return LocalEdit(self, schema)

    def holds_values(self, column: str) -> bool:
        if self.table and column in self.table.partition_by:
            return True  # Its files could not be rewritten for the new type.
        return any(
            batch[column].null_count < len(batch)
            for file in self.live_files
            if file.has_any([column])
            for batch in file.rows(pa.schema({column: pa.string()}))
        )

    @cached_property
    def live_files(self) -> list[LiveFile]:
        has_columns = self.table is not None and len(self.table.schema) > 0
        return live_files(self.path, self.delta) if self.delta and has_columns else []

    def commit(
        self,
        change: Change,
        *,
        properties: Mapping[str, str] | None = None,
        comment: str | None = None,
        removed: Mapping[LiveFile, Positions] = {},
    ) -> None:
        """`properties` and `comment` are given when a statement defines the table."""
        partition_by = change.partition_by
        if partition_by is None:
            partition_by = self.table.partition_by if self.table else ()
        _check_partitioning(change.schema, partition_by)
        marks_rows = False
        if self.delta:
            removes_rows = change.overwrite or bool(removed)
            delta_log.require_writable(self.delta, self.name, removes_rows=removes_rows)
            old = self.delta.metadata()
            setting = old.configuration.get(DELETION_VECTORS)
            if setting is None and is_costly_to_copy(removed):
                setting = "true"
                properties = old.configuration | {DELETION_VECTORS: setting}
                comment = old.description
            marks_rows = str(setting).lower() == "true"
        actions = delta_log.definition_actions(
            self.delta, change.schema, partition_by, properties, comment
        )
        self.path.mkdir(parents=True, exist_ok=True)
        added = self._add(local_files(change.files), change.schema, partition_by)
        stored = pa.schema([field for field in change.schema if field.name not in partition_by])
        rewriting = Rewriting(stored, self.folder)
        if change.overwrite:
            actions += map(data_files.remove_file, self.live_files)
        else:
            retyped = dict.fromkeys(self._retyped_files(change.schema), NO_POSITIONS)
            may_be_marked = removed.keys() - retyped if marks_rows else ()
            actions += rewriting.remove_rows(retyped | dict(removed), may_be_marked)
        if change.state is not None:
            number = self.manifests.write(change.state, whole=not change.state.files)
            actions.append({"txn": {"appId": APP_ID, "version": number}})
        is_crowded = added and not change.overwrite and due_for_compaction(self.live_files)
        self._log(change.operation, _commit_info(change, added), actions + added)
        if is_crowded:
            self._compact(rewriting)

    def _log(self, operation: str, info: dict[str, Any], actions: list[Action]) -> None:
        version = self.delta.version() + 1 if self.delta else 0
        delta_log.commit(self.path, version, operation, info, actions)
        for stale in ("delta", "manifests", "table", "live_files"):
            vars(self).pop(stale, None)

    def _compact(self, rewriting: Rewriting) -> None:
        """The write has been committed, and must not seem to fail because this does."""
        try:
            if groups := due_for_compaction(self.live_files):
                self._log("OPTIMIZE", {"operationParameters": {}}, rewriting.compact(groups))
        except (LakewayError, OSError) as error:
            log.warning("Could not compact the small files of %s: %s", self.name, error)

    def _add(
        self, files: Sequence[Path], schema: pa.Schema, partition_by: Sequence[str]
    ) -> list[Action]:
        parts = [(file, PartitionValues()) for file in files]
        if files and partition_by:
            parts = data_files.split_by_partition(files, schema, partition_by, self.folder)
        return [data_files.add_file(file, self.path, values) for file, values in parts]

    def _retyped_files(self, schema: pa.Schema) -> list[LiveFile]:
        """Those with a column that widens, or with NULLs in one that gets its first type."""
        old = self.table.schema if self.table else pa.schema([])
        kept = dict(zip(schema.names, schema.types, strict=True))
        retyped = [
            field.name
            for field in old
            if not field.type.num_fields and kept.get(field.name, field.type) != field.type
        ]
        return [file for file in self.live_files if file.has_any(retyped)] if retyped else []


def _commit_info(change: Change, added: list[Action]) -> dict[str, Any]:
    metrics = {"numFiles": len(added), "numOutputRows": sum(map(data_files.row_count, added))}
    if change.counts is None:
        mode = "Overwrite" if change.overwrite else "Append"
        return {"operationParameters": {"mode": mode}, "operationMetrics": metrics}
    counts = {f"numTargetRows{verb.title()}": count for verb, count in vars(change.counts).items()}
    return {"operationParameters": {}, "operationMetrics": metrics | counts}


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
