"""Rows that the cluster holds, into one of its tables: in Delta, if it has that."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from lakeway.connectors.spark import Cluster, SparkError
from lakeway.core.errors import LakewayError
from lakeway.formats.parquet_files import subset
from lakeway.formats.parquet_writer import LOCAL_SINK
from lakeway.sql import writing
from lakeway.sql.changes import ACTION, ROW, MergeRules, Relations, listed
from lakeway.sql.names import TableName, quote
from lakeway.sql.types import storage_type, type_name
from lakeway.targets.protocol import (
    Change,
    Counts,
    Held,
    Lookup,
    Match,
    Remote,
    Staged,
    TableInfo,
    TableState,
)

_MISSING = ("TABLE_OR_VIEW_NOT_FOUND", "SCHEMA_NOT_FOUND")


class SparkWrite:
    """With a `plan`, the statements that would write are only added to it."""

    sink = LOCAL_SINK

    def __init__(
        self,
        target: Remote,
        cluster: Cluster,
        name: TableName,
        folder: Path,
        plan: list[str] | None,
    ) -> None:
        self.target, self.name, self.folder, self.plan = target, name, folder, plan
        self.namespace, self.channel = cluster.namespace, cluster.shared(None)

    @cached_property
    def table(self) -> TableInfo | None:
        try:
            schema = self.channel.run(f"SELECT * FROM {self.name.sql} LIMIT 0").read_all().schema
        except SparkError as error:
            if error.kind in _MISSING:
                return None
            raise
        names = [each["col_name"] for each in self._description]
        start = names.index("# col_name") + 1 if "# col_name" in names else len(names)
        partition_by = names[start : [*names, ""].index("", start)]
        return TableInfo(
            self.name, pa.schema((f.name, storage_type(f.type)) for f in schema), partition_by
        )

    @cached_property
    def is_delta(self) -> bool:
        return any(
            (each["col_name"], str(each["data_type"]).lower()) == ("Provider", "delta")
            for each in self._description
        )

    def state(self) -> TableState:
        return TableState()

    def claim(self) -> None:
        return

    @property
    def is_known_empty(self) -> bool:
        return self.table is None

    @property
    def is_empty(self) -> bool:
        return not self.holds_values("")

    def row_count(self) -> int:
        query = f"SELECT count(*) AS n FROM {self.name.sql}"
        return int(self.channel.rows(query)[0]["n"]) if self.table else 0

    def holds_values(self, column: str) -> bool:
        where = f"WHERE {quote(column)} IS NOT NULL" if column else ""
        return bool(
            self.table and self.channel.rows(f"SELECT 1 FROM {self.name.sql} {where} LIMIT 1")
        )

    def edit(self, schema: pa.Schema, rules: MergeRules) -> "SparkEdit":
        return SparkEdit(self, schema, rules)

    def commit(self, change: Change) -> Counts:
        if change.state not in (None, TableState()):
            raise _only_flows()
        if change.operation == "STATE":
            return Counts()
        rows = held(change.files).as_rows(change.schema) if change.files else None
        self.define(change)
        if rows or change.overwrite:
            self.insert(change.schema, rows or writing.no_rows(change.schema), change.overwrite)
        return Counts(held(change.files).count if rows else 0)

    def insert(self, schema: pa.Schema, rows: str, overwrite: bool) -> None:
        self.send(writing.insert(self.name, schema.names, rows, overwrite=overwrite))

    def define(self, change: Change) -> None:
        if self.table is None:
            self._create(change.schema, change.partition_by or ())
            return
        own = {each.name: type_name(each.type) for each in self.table.schema}
        for each in change.schema:
            if own.get(each.name, type_name(each.type)) != type_name(each.type):
                cause = (
                    f"column {each.name} of {self.name} would have to become {type_name(each.type)}"
                )
                raise LakewayError(cause, remedy="Cast it, or change the table.")
        if new := [name for name in change.schema.names if name not in own]:
            self.send(
                f"ALTER TABLE {self.name.sql} ADD COLUMNS ({_columns(subset(change.schema, new))})"
            )

    def send(self, sql: str) -> None:
        if self.plan is None:
            self.channel.rows(sql)
        else:
            self.plan.append(sql)

    def _create(self, schema: pa.Schema, partition_by: Sequence[str]) -> None:
        head = f"CREATE TABLE {self.name.sql} ({_columns(schema)})"
        tail = f" PARTITIONED BY ({listed(partition_by)})" if partition_by else ""
        with suppress(SparkError):  # Few may even ask for that. The table's error tells more.
            self.send(f"CREATE SCHEMA IF NOT EXISTS {self.name.parent.sql}")
        try:
            self.send(f"{head} USING DELTA{tail}")
        except SparkError as error:
            if error.kind != "DATA_SOURCE_NOT_FOUND":
                raise
            self.send(f"{head} USING PARQUET{tail}")

    @cached_property
    def _description(self) -> list[dict[str, str]]:
        return self.channel.rows(f"DESCRIBE TABLE EXTENDED {self.name.sql}")


class SparkEdit:
    """The changes are worked out first, which also counts them."""

    def __init__(self, write: SparkWrite, schema: pa.Schema, rules: MergeRules) -> None:
        self._write, self._schema, self._rules = write, schema, rules
        self._changes: list[str] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    def match(self, lookup: Lookup) -> Match:
        batch = held(lookup.files).as_rows(lookup.schema)
        return Match([Relations(batch, self._stored(lookup.stored.names))])

    def query(self, sql: str) -> pa.RecordBatchReader:
        return self._write.channel.run(sql)

    def apply(self, changes: str) -> None:
        self._changes.append(changes)

    def remember_deleted(self, keys: str, schema: pa.Schema) -> None:
        cause = "Spark has no place to remember deleted keys, so a late row could bring one back"
        raise LakewayError(cause, remedy="Leave out order_by, and deduplicate in the flow.")

    def commit(self, change: Change) -> Counts:
        write, rules = self._write, self._rules
        if not self._changes:
            return write.commit(change)
        added = held(change.files).as_rows(self._schema) if change.files else None
        if write.plan is not None:
            write.define(change)
            write.send(self._merge(self._changes, added))
            return Counts()
        identity = pa.struct(subset(self._schema, rules.identity))
        columns = pa.schema([(ACTION, pa.string()), (ROW, identity), *rules.schema])
        with write.target.holding(
            " UNION ALL ".join(self._changes), columns, write.namespace
        ) as changes:
            totals = f"SELECT {ACTION}, count(*) AS n FROM {changes.sql} GROUP BY 1"
            counts = {each[ACTION]: each["n"] for each in write.channel.rows(totals)}
            write.define(change)
            if counts or added:
                merge = self._merge([f"SELECT * FROM {changes.sql}"], added)
                write.send(merge) if write.is_delta else self._rewrite(changes, added)
        inserted = counts.get("insert", 0) + (held(change.files).count if added else 0)
        return Counts(inserted, counts.get("update", 0), counts.get("delete", 0))

    def _merge(self, changes: Sequence[str], added: str | None) -> str:
        name, rules = self._write.name, self._rules
        return writing.merge_changes(name, rules, changes, added=added, within=None, evolves=False)

    def _rewrite(self, changes: Held, added: str | None) -> None:
        """With no MERGE, the new rows are first made safe in a table of their own."""
        write, names = self._write, self._schema.names
        stored = self._stored(names)
        unchanged = f"{stored} AS t LEFT ANTI JOIN {changes.sql} AS s ON t.{ROW} <=> s.{ROW}"
        parts = [f"SELECT {listed(names, 't')} FROM {unchanged}"]
        if not self._rules.only_deletes:
            parts.append(f"SELECT {listed(names)} FROM {changes.sql} WHERE {ACTION} <> 'delete'")
        parts += [f"SELECT {listed(names)} FROM {added}"] if added else []
        copy = write.name._replace(table=f"{write.name.table}_lakeway_{uuid4().hex[:8]}")
        write.send(f"CREATE TABLE {copy.sql} USING PARQUET AS {' UNION ALL '.join(parts)}")
        try:
            write.insert(self._schema, copy.sql, overwrite=True)
        except LakewayError as error:
            error.remedy = f"{write.name} may be incomplete. All its new rows are in {copy}."
            raise
        write.send(f"DROP TABLE {copy.sql}")

    def _stored(self, wanted: Sequence[str]) -> str:
        table, identity = self._write.table, self._rules.identity
        rows = self._write.name.sql if table else writing.no_rows(self._schema)
        return writing.stored(
            rows, table.schema if table else self._schema, self._schema, wanted, identity
        )


def held(staged: Staged) -> Held:
    if not isinstance(staged, Held):
        raise _only_flows()
    return staged


def _only_flows() -> LakewayError:
    cause = "a Spark target takes rows only from SQL and flows, and keeps no state"
    return LakewayError(cause, remedy="Use a flow with this source.")


def _columns(schema: pa.Schema) -> str:
    return ", ".join(f"{quote(each.name)} {type_name(each.type)}" for each in schema)
