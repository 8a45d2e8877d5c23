"""Gather the changes of a keyed write into one MERGE."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.formats.parquet_files import count_rows, read_all, subset
from lakeway.sql import writing
from lakeway.sql.changes import MergeRules, Relations, listed
from lakeway.sql.history import HistoryRules
from lakeway.sql.literals import literal
from lakeway.sql.names import TableName, quote
from lakeway.sql.types import cast
from lakeway.targets.databricks.definition import additions, creation
from lakeway.targets.databricks.pending import Pending
from lakeway.targets.databricks.staging import VolumeStaging, label
from lakeway.targets.protocol import Change, Counts, Held, Lookup, Match

if TYPE_CHECKING:
    from lakeway.targets.databricks.write import DatabricksWrite

_MAX_KEYS_IN_MEMORY = 5_000_000
_REVISION = "_lakeway_revision"


class DatabricksEdit:
    def __init__(self, write: "DatabricksWrite", schema: pa.Schema, rules: MergeRules) -> None:
        self._write, self._schema, self._rules = write, schema, rules
        self._changes: list[str] = []
        self._bounds: list[str | None] = []  # for each lookup: a condition on the rows `t`
        self._remembering: list[str] = []
        self._tombstones = write.state().tombstones
        old = write.table.schema if write.table else pa.schema([])
        # A repeat would not see the columns that its first try added, and a history needs them.
        self._evolves = (
            any(additions(old, schema))
            and set(rules.identity) <= set(old.names)
            and not isinstance(rules, HistoryRules)
        )
        self._stored_columns = old if self._evolves else schema

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    def match(self, lookup: Lookup) -> Match:
        keys = _keys(lookup)
        has_repeats = keys is None or _has_repeats(keys)
        bounds = None if keys is None else _bounds(keys.column_names[0], keys[0])
        self._bounds.append(bounds)

        def pieces() -> Iterator[Relations]:
            """Nothing is staged unless they are asked for."""
            batch = self._write.rows_of(lookup.files, lookup.schema)
            stored, deleted = self._stored(lookup.stored, bounds), self._deleted(lookup)
            yield Relations(batch, stored, deleted, has_repeats)

        is_all_new = self._write.is_known_empty and not (has_repeats or self._tombstones)
        return Match(pieces(), is_all_new)

    def query(self, sql: str) -> pa.RecordBatchReader:
        return self._write.query_staged(sql)

    def apply(self, changes: str) -> None:
        self._changes.append(changes)

    def remember_deleted(self, keys: str, schema: pa.Schema) -> None:
        """Each row has a number, and counts once the state has reached that."""
        name, table, reached = self._tombstone_table(schema.names)
        # Whole numbers may widen later.
        wide = [(f.name, pa.int64() if pa.types.is_integer(f.type) else f.type) for f in schema]
        columns = pa.schema([*wide, (_REVISION, pa.int64())])
        values = ", ".join([listed(schema.names, "s"), str(reached + 1)])
        # At first it is made anew, since that of a dropped table may be there.
        self._remembering = [] if reached else [creation(table, columns, replaces=True)]
        self._remembering.append(
            f"MERGE INTO {table.sql} AS t\nUSING ({keys}) AS s\nON FALSE\n"
            f"WHEN NOT MATCHED THEN INSERT ({listed(columns.names)}) VALUES ({values})\n"
            f"WHEN NOT MATCHED BY SOURCE AND t.{_REVISION} > {reached} THEN DELETE"
        )
        others = (each for each in self._tombstones if not each.startswith(f"{name}@"))
        self._tombstones = (*others, f"{name}@{reached + 1}")

    def commit(self, change: Change) -> Counts:
        write, rules = self._write, self._rules
        change = replace(
            change, state=replace(change.state or write.state(), tombstones=self._tombstones)
        )
        is_copied = isinstance(write.staging, VolumeStaging) and not isinstance(change.files, Held)
        if not self._changes and (is_copied or not change.files):
            return write.commit(change)
        added = write.rows_of(change.files, rules.schema) if change.files else None
        if not self._changes:  # The table is empty.
            statement = writing.insert_missing(write.name, rules.written, str(added), rules.key)
            return write.carry_out(change, Pending(statement, "MERGE"), adds=True)
        within = self._bounds[0] if len(self._bounds) == 1 else None
        statement = writing.merge_changes(
            write.name, rules, self._changes, added=added, within=within, evolves=self._evolves
        )
        pending = Pending(statement, "MERGE", before=self._remembering)
        return write.carry_out(change, pending, adds=not self._evolves)

    def _stored(self, wanted: pa.Schema, bounds: str | None) -> str:
        rows = f"{self._write.name.sql} AS t" + (f" WHERE {bounds}" if bounds else "")
        return writing.stored(
            rows, self._stored_columns, self._schema, wanted.names, self._rules.identity
        )

    def _deleted(self, lookup: Lookup) -> str | None:
        columns = subset(lookup.schema, lookup.deleted)
        _, table, reached = self._tombstone_table(columns.names)
        typed = ", ".join(f"{cast(quote(f.name), f.type)} AS {quote(f.name)}" for f in columns)
        return (
            f"(SELECT {typed} FROM {table.sql} WHERE {_REVISION} <= {reached})" if reached else None
        )

    def _tombstone_table(self, columns: Sequence[str]) -> tuple[str, TableName, int]:
        """Those written under another key or order_by say nothing about this one."""
        workspace, own = self._write.workspace, self._write.name
        name = f"deleted_{label(workspace.known_as(own), *sorted(columns))}"
        reached = dict(each.split("@") for each in self._write.state().tombstones).get(name, 0)
        return name, workspace.own_table(own.catalog, name), int(reached)


def _keys(lookup: Lookup) -> pa.Table | None:
    """Where they are few, and Arrow compares them as SQL does."""
    if isinstance(lookup.files, Held):
        return None
    schema = subset(lookup.schema, lookup.key)
    is_many = count_rows(lookup.files) > _MAX_KEYS_IN_MEMORY
    if is_many or lookup.wants_all_rows or any(map(pa.types.is_floating, schema.types)):
        return None
    return pa.Table.from_batches(read_all(lookup.files, schema), schema)


def _has_repeats(keys: pa.Table) -> bool:
    return len(keys.group_by(keys.column_names).aggregate([])) < len(keys)


def _bounds(name: str, values: pa.ChunkedArray) -> str | None:
    """With these, the warehouse skips the files that have none of the keys."""
    if values.null_count or not len(values):
        return None
    if not (pa.types.is_integer(values.type) or values.type == pa.date32()):
        return None
    least, greatest = (literal(each.as_py()) for each in pc.min_max(values).values())
    return f"t.{quote(name)} BETWEEN {least} AND {greatest}"
