"""One write to a Databricks table: stage, record it as pending, carry it out, mark it done."""

import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from pathlib import Path

import pyarrow as pa

from lakeway.connectors.databricks.catalog import TableFacts
from lakeway.connectors.databricks.errors import (
    NO_EFFECT,
    StatementError,
    UnknownOutcomeError,
)
from lakeway.connectors.databricks.warehouse import Statement
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core.errors import LakewayError
from lakeway.formats.parquet_files import count_rows, subset
from lakeway.formats.parquet_writer import Sink
from lakeway.sql import writing
from lakeway.sql.changes import MergeRules
from lakeway.sql.cursor import Cursor
from lakeway.sql.effects import has_few_rows
from lakeway.sql.names import Namespace, TableName
from lakeway.sql.types import fields_within
from lakeway.targets.databricks import definition
from lakeway.targets.databricks.edit import DatabricksEdit
from lakeway.targets.databricks.history import latest
from lakeway.targets.databricks.lease import Lease
from lakeway.targets.databricks.ledger import Entry, Ledger, last_revision
from lakeway.targets.databricks.pending import Attempt, NoRowsError, Outcome, Pending
from lakeway.targets.databricks.recall import is_same_table
from lakeway.targets.databricks.staging import (
    Staging,
    TableStaging,
    VolumeStaging,
)
from lakeway.targets.databricks.table import Found
from lakeway.targets.manifest import FORMAT_VERSION
from lakeway.targets.protocol import (
    Change,
    Counts,
    Edit,
    Held,
    InPlaceError,
    OvertakenError,
    Staged,
    TableInfo,
    TableState,
    local_files,
)

STAGED_FILE_SIZE = 16 << 20  # Small, so that uploads start early.
_MAX_REPLANS = 8
_NOT_NULL = re.compile(r"NOT NULL constraint violated for column: (.+?)\.(?: |$)")


class DatabricksWrite:
    """With a `plan`, the statements that would write are only added to it."""

    def __init__(
        self,
        workspace: Workspace,
        name: TableName,
        folder: Path,
        entries: Sequence[Entry],
        locks: Path,
        *,
        batch_size: int | None = None,
        plan: list[str] | None = None,
    ) -> None:
        self.name, self.folder = name, folder
        self.workspace, self._warehouse = workspace, workspace.warehouse
        self._ledger = Ledger(workspace, name)
        self._known: Found | None = Found(workspace, self._ledger, name, entries)
        self._plan = plan
        self._is_claimed = self._has_written = False
        revision = last_revision(entries)
        self.lease = Lease(self._ledger, locks, revision)
        self.staging: Staging
        if workspace.staging:
            volumes = workspace.volumes if plan is None else None
            self.staging = VolumeStaging(name, revision, volumes, workspace.staging, folder)
        else:
            self.staging = TableStaging(
                name, revision, workspace, partial(self._send, is_brief=True), batch_size
            )
        self.sink = Sink(STAGED_FILE_SIZE, self.staging.offer)

    @property
    def table(self) -> TableInfo | None:
        self._found.require_known_types()
        return self._found.table

    def state(self) -> TableState:
        return self._found.recalled.state

    def exists(self) -> bool:
        return self._found.facts is not None

    def forgotten(self) -> Set[str]:
        return self._found.recalled.forgotten

    def claim(self) -> None:
        self._is_claimed = True
        self._hold()

    @property
    def is_known_empty(self) -> bool:
        return not (self._found.table and self._found.table.schema.names)

    @property
    def is_empty(self) -> bool:
        query = f"SELECT 1 FROM {self.name.sql} LIMIT 1"
        return self.is_known_empty or not self._warehouse.rows(query)

    def row_count(self) -> int:
        query = f"SELECT count(*) AS n FROM {self.name.sql}"
        return 0 if self.is_known_empty else int(self._warehouse.rows(query)[0]["n"])

    def holds_values(self, column: str) -> bool:
        return self._found.holds_values(column)

    def edit(self, schema: pa.Schema, rules: MergeRules) -> Edit:
        return DatabricksEdit(self, schema, rules)

    def rows_of(self, staged: Staged, schema: pa.Schema) -> str:
        """SQL that can follow FROM."""
        return (
            staged.as_rows(schema)
            if isinstance(staged, Held)
            else self.staging.rows(staged, schema)
        )

    def query_staged(self, sql: str) -> pa.RecordBatchReader:
        if self._plan is not None:
            return pa.table({}).to_reader()  # Nothing has been staged.
        return self._warehouse.run(Statement(sql, has_few_rows=has_few_rows(sql)))

    def commit(self, change: Change) -> Counts:
        given = subset(change.schema, (n for n in change.schema.names if n not in change.absent))
        pending = None
        files, overwrites = change.files, change.overwrite
        if given.names and (overwrites or (isinstance(files, Held) and files)):
            rows = self.rows_of(files, given)
            statement = writing.insert(self.name, given.names, rows, overwrite=overwrites)
            count = files.count if isinstance(files, Held) else count_rows(files)
            pending = Pending(statement, "WRITE", overwrites, rows=count, overwrites=overwrites)
        elif files:
            pending = self.staging.append(local_files(files), given, differs=self._differs(change))
        return self.carry_out(change, pending, adds=not pending or pending.operation != "COPY INTO")

    def copy_in_place(self, change: Change, rows: writing.FileRows, *, again: bool) -> Counts:
        if self.table and definition.retyped(self.table.schema, change.schema):
            raise InPlaceError("a column is to get its first type")
        differs = self._differs(change)
        statement = writing.copy_into(self.name, rows, force=again, merge_schema=differs)
        pending = Pending(statement, "COPY INTO", not again, by_pattern=rows.needs_pattern)
        try:
            return self.carry_out(change, pending, adds=False)
        except StatementError as error:
            if error.is_denied or isinstance(error, NoRowsError):
                raise
            raise InPlaceError(error.cause) from None

    def run_copy_into(
        self, sql: str, namespace: Namespace, state: TableState, *, again: bool
    ) -> Mapping[str, int]:
        if self.workspace.known_as(self.name) != self.name:
            (cursor := Cursor(sql)).expect("COPY INTO")
            cursor.name()
            sql = f"COPY INTO {self.name.sql} {cursor.rest()}"
            namespace = Namespace(*self.name.parent)
        pending = Pending(sql, "COPY INTO", not again, namespace=astuple(namespace))
        assert self._found.facts is not None
        return self._record(self._found.facts, state, pending, is_as_read=False).reply

    def carry_out(self, change: Change, pending: Pending | None, *, adds: bool) -> Counts:
        """Without `adds`, the statement itself adds the new columns."""
        is_as_read = not self._found.leaves_values_untyped(change.schema)
        facts = self._define(change, adds=adds or self.is_known_empty)
        if self._plan is not None:
            self._plan += [*pending.before, pending.statement] if pending else []
            return Counts()
        assert facts is not None
        state = change.state or self.state()
        if pending is not None:
            return self._record(facts, state, pending, is_as_read=is_as_read).counts
        version = max(self._found.recalled.version, 0)
        has_new_files = change.operation != "STATE" and state.files != self.state().files
        if has_new_files or change.operation.endswith(" STATE"):  # RESTORE needs a version for it.
            self._hold()
            self._send(definition.touch(self.name))
            version = self._version()
        self._store(facts, state, version)
        return Counts()

    def adopt(self, state: TableState) -> None:
        """That of the table which this one stands in for."""
        assert self._found.facts is not None
        self._store(self._found.facts, state, self._found.recalled.version)

    def take_over(self, left: Entry) -> None:
        """Settle the pending write of a run that is gone."""
        self.lease.append("pending", left.content, left.table_id, left.table_version, holds=True)
        facts, outcome = self._found.facts, None
        if facts and is_same_table(facts.id, left.table_id):
            pending = Pending(**left.content["pending"])
            attempt = Attempt(self._warehouse, self.name, pending, left.table_version)
            outcome = attempt.finish(lambda: self.staging.clear(self.lease.revision))
        self._conclude(outcome)
        self._has_written = True

    def close(self) -> None:
        entry = self.lease.entry
        self.lease.close()
        is_pending = self.lease.is_in_doubt or bool(entry and entry.status == "pending")
        self.staging.close(keeps_own=is_pending or self._plan is not None)
        if self._has_written and not is_pending:
            self.staging.clear(self.lease.revision)

    def _store(self, facts: TableFacts, state: TableState, version: int) -> None:
        recalled, self._known = self._found.recalled, None
        content = recalled.next_manifest(state, self.lease.revision + 1, is_as_read=False)
        self.lease.append("done", content, facts.id, version, holds=self._is_claimed)

    def _record(
        self, facts: TableFacts, state: TableState, pending: Pending, *, is_as_read: bool
    ) -> Outcome:
        recalled, self._known = self._found.recalled, None
        content = recalled.next_manifest(state, self.lease.revision + 1, is_as_read)
        version = recalled.version
        try:
            self.lease.append(
                "pending", content | {"pending": pending}, facts.id, version, holds=True
            )
            try:
                outcome = Attempt(self._warehouse, self.name, pending, version).run()
            except NO_EFFECT as error:
                self._give_up(facts, error)
                raise
            self._conclude(outcome)
        except UnknownOutcomeError as error:
            error.remedy = "Run this again, with no force: it finds out, and no row is doubled."
            raise
        self._has_written = True
        return outcome

    def _conclude(self, outcome: Outcome | None) -> None:
        entry, holds = self.lease.entry, self._is_claimed
        assert entry is not None
        if outcome is None:
            self.lease.update(status="void", is_held=holds)
        elif outcome.corrections:
            content = entry.content | outcome.corrections
            self.lease.append("done", content, entry.table_id, outcome.version, holds=holds)
        else:
            self.lease.update(status="done", table_version=outcome.version, is_held=holds)

    def _give_up(self, facts: TableFacts, error: BaseException) -> None:
        if isinstance(error, StatementError) and (column := _NOT_NULL.search(error.cause)):
            error.cause = f"column {column[1]} of {self.name} cannot be NULL"
        with suppress(LakewayError):
            if self._is_new(facts) and not self._version():
                self._send(f"DROP TABLE IF EXISTS {self.name.sql}")
            self._conclude(None)

    def _version(self) -> int:
        return latest(self._warehouse, self.name)[0].version

    def _is_new(self, facts: TableFacts) -> bool:
        return facts.properties.get(definition.CREATOR) == self.lease.holder

    def _define(self, change: Change, *, adds: bool) -> TableFacts | None:
        """Reading the source may take long, and the ledger knows nothing of users' own DDL."""
        for name in (*self.name, *(each.name for each in fields_within(change.schema))):
            if "${" in name:
                cause = f"Databricks would take part of the name {name} for a variable"
                raise LakewayError(cause, remedy="Rename it.")
        read, facts = self._found.facts, self.workspace.catalog.table(self.name)
        if (read and (read.id, read.schema)) != (facts and (facts.id, facts.schema)):
            raise OvertakenError(self.name)
        if facts is None or self._found.is_abandoned:
            return self._create(change)
        if change.partition_by and not facts.partition_by:
            cause = f"{self.name} exists, and cannot be partitioned afterwards"
            raise LakewayError(cause, remedy="Drop it, and let the load create it.")
        # After an entry with no rows, the next try counts these values for itself.
        untyped = definition.first_typed(facts, change.schema)
        if self._plan is None and any(self._found.counts(untyped)):
            self._store(facts, self.state(), self._found.recalled.version)
            raise OvertakenError(self.name)
        # An ALTER cannot be repeated, but after a lost reply the table shows what is left to do.
        for attempt in range(_MAX_REPLANS + 1):
            try:
                for each in definition.alterations(self.name, facts, change.schema, adds=adds):
                    self._hold()
                    self._send(each, may_repeat=False)
                break
            except UnknownOutcomeError:
                if attempt == _MAX_REPLANS:
                    raise
                facts = self.workspace.catalog.table(self.name) or facts
        return facts

    def _create(self, change: Change) -> TableFacts | None:
        self._hold()
        if self._found.is_abandoned:
            if self._version():
                raise OvertakenError(self.name)
            self._send(f"DROP TABLE IF EXISTS {self.name.sql}")
        own = {definition.CREATOR: self.lease.holder}
        statement = definition.creation(self.name, change.schema, change.partition_by or (), own)
        definition.create(self._send, self.name, statement)
        facts = self.workspace.catalog.table(self.name)
        if self._plan is None and not (facts and self._is_new(facts)):
            raise OvertakenError(self.name)
        return facts

    def _hold(self) -> None:
        if self._plan is None and not self.lease.is_held:
            self.lease.append("void", {"format": FORMAT_VERSION}, "", -1, holds=True)

    def _send(self, sql: str, *, may_repeat: bool = True, is_brief: bool = False) -> None:
        if self._plan is None:
            self._warehouse.run(
                Statement(sql, may_repeat=lambda: may_repeat, is_brief=is_brief)
            ).read_all()
        else:
            self._plan.append(sql)

    def _differs(self, change: Change) -> bool:
        old = self.table.schema if self.table and self.table.schema.names else change.schema
        return bool(change.absent) or any(definition.additions(old, change.schema))

    @property
    def _found(self) -> Found:
        """It is read again after each commit."""
        if self._known is None:
            self._known = Found(self.workspace, self._ledger, self.name, self._ledger.read())
        return self._known
