"""Rows into a lakehouse table, in one commit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.formats.base import FileFormat
from lakeway.formats.cells.arrays import matches
from lakeway.formats.cells.parse import is_number
from lakeway.formats.parquet_writer import Sink
from lakeway.lakehouse.columns.table import Evolution
from lakeway.lakehouse.destination import Destination
from lakeway.lakehouse.site import Site
from lakeway.lakehouse.writes.keyed import KeyedWrite, rules_for
from lakeway.lakehouse.writes.outlet import Batch, Outlet
from lakeway.sql.changes import RESERVED, MergeRules
from lakeway.sql.history import HISTORY_COLUMNS, IS_CURRENT, VALID_FROM, VALID_TO
from lakeway.sql.names import TableName, find_column, unquote
from lakeway.sql.tokens import tokenize
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ, type_name
from lakeway.targets.protocol import UNKNOWN, Change, Counts, LoadsInPlace, TableState, type_source


class TableOutlet(Outlet):
    @classmethod
    def state_table(cls, site: Site, to: Destination) -> TableName:
        return site.namespace.table_name(str(to.table))

    @cached_property
    def columns(self) -> pa.Schema:
        if not self.to.is_keyed:
            return self._stored
        if self.to.mode == "delete":
            if not self._stored.names:
                raise LakewayError(f"there is no table {self.table} to delete from")
            names = [find_column(name, self._stored.names, self.table) for name in self._deciding]
            return pa.schema([self._stored.field(name) for name in names])
        others = HISTORY_COLUMNS if self.to.mode == "scd2" else ()
        # A row that deletes may have nothing but its key.
        return pa.schema(
            f.with_nullable(True) for f in self._stored if f.name.lower() not in others
        )

    @property
    def sink(self) -> Sink:
        return self.write.sink

    def evolution(self, format_: FileFormat) -> Evolution:
        merges = self.to.merge_schema or self.to.mode == "delete"
        files_may_differ = merges or format_.merge_schema
        adds = merges or (files_may_differ and not self.columns.names)
        return Evolution(adds, omits=files_may_differ, tolerates=self._unstored)

    def check(self, batch: Batch) -> None:
        super().check(batch)
        self._partitioning(self.schema_after(batch))
        given = set(map(str.lower, batch.given))
        is_history = set(HISTORY_COLUMNS) <= set(map(str.lower, self._stored.names)) - given
        if is_history and self.to.mode not in ("scd2", "overwrite"):
            cause = f"{self.table} is a history, whose versions this would spoil"
            raise LakewayError(cause, remedy="Set mode to scd2, or change it in SQL.")
        if self.to.is_keyed and (own := [name for name in given if name.startswith(RESERVED)]):
            raise LakewayError(f"a keyed write needs the name {own[0]} itself", remedy="Rename it.")
        uneven = [name for name in batch.uneven if name in self._stored.names]
        if self.to.mode in ("merge", "scd2") and (
            filled := list(filter(self.write.holds_values, uneven))
        ):
            raise LakewayError(
                f"only some of the files have {listing(filled)}, so the others would erase values",
                remedy="Load the files that have the same columns together, with a pattern.",
            )

    def put(self, batch: Batch, state: TableState, operation: str) -> Counts:
        schema, overwrites = self.schema_after(batch), self.to.mode == "overwrite"
        change = Change(operation, schema, (), overwrites, self._partitioning(schema), state)
        change = replace(change, absent=batch.absent)
        if batch.in_place:
            assert isinstance(self.write, LoadsInPlace)
            return self.write.copy_in_place(change, batch.in_place, again=batch.was_loaded)
        is_news = state != self.write.state() or not schema.equals(
            self._stored, check_metadata=True
        )
        if self.to.key and self.site.sandbox:
            key = [*self.to.key, *[VALID_FROM] * (self.to.mode == "scd2")]
            self.site.sandbox.hints.note(self.site.target.connection, self.table, key=key)
        if self.to.is_keyed or self.to.replace_by:
            return KeyedWrite(self.write, self.to, batch, schema, self._hints).run(change, is_news)
        counts = Counts(batch.rows, deleted=self.write.row_count() if overwrites else 0)
        if is_news or counts != Counts():
            self.write.commit(replace(change, files=batch.files))
        return counts

    def rules(self, batch: Batch) -> MergeRules:
        return rules_for(self.to, batch, self.schema_after(batch), self._hints)

    @cached_property
    def _stored(self) -> pa.Schema:
        return self.write.table.schema if self.write.table else pa.schema([])

    @property
    def _deciding(self) -> list[str]:
        return list(
            {name.lower(): None for name in [*(self.to.key or ()), *(self.to.order_by or ())]}
        )

    @cached_property
    def _hints(self) -> frozenset[str]:
        """The lower-case names in delete_when, such as `op`. They tell of an event."""
        tokens = tokenize(self.to.delete_when or "")
        return frozenset(unquote(t.text).lower() for t in tokens if t.kind in ("word", "quoted"))

    @property
    def _unstored(self) -> frozenset[str]:
        """A table need not have those."""
        stored = {*map(str.lower, self._stored.names), *self._deciding}
        return self._hints - stored if self._stored.names else frozenset()

    def schema_after(self, batch: Batch) -> pa.Schema:
        """The table's, after this batch."""
        if self.to.mode == "delete" or not self.to.is_keyed:
            return self._stored if self.to.is_keyed else batch.schema
        arriving = {f.name.lower(): f for f in batch.schema if f.name.lower() not in self._unstored}
        history = self._history_columns(batch) if self.to.mode == "scd2" else []
        kept = [arriving.pop(f.name.lower(), f).with_nullable(f.nullable) for f in self._stored]
        return pa.schema([*kept, *arriving.values(), *history])

    def _history_columns(self, batch: Batch) -> list[pa.Field]:
        """Those that the table does not have yet."""
        if own := [name for name in batch.schema.names if name.lower() in HISTORY_COLUMNS]:
            cause = f"the source has a column {own[0]}, which scd2 writes itself"
            raise LakewayError(cause, remedy="Give it another name in a query.")
        lacking = set(HISTORY_COLUMNS) - set(map(str.lower, self._stored.names))
        if lacking and not self.write.is_empty:
            cause = f"{self.table} has rows, and lacks scd2's {listing(sorted(lacking))}"
            raise LakewayError(cause, remedy="Keep the history in a new table.")
        time = pa.field("", TIMESTAMP)
        for name in batch.columns(self.to.order_by, "order_by")[:1]:
            time = batch.schema.field(name)
            if lacking and time.type == pa.string():
                time = time.with_type(_type_of_text(batch.read(pa.schema([time]))))
        if lacking and type_source(time) == UNKNOWN:
            cause = f"{time.name} has no values yet, so it cannot time the versions"
            raise LakewayError(cause, remedy="Declare its type under `columns`.")
        for own in (f for f in self._stored if f.name.lower() == VALID_FROM):
            if is_number(own.type) != is_number(time.type) and type_source(time) != UNKNOWN:
                cause = f"{VALID_FROM} is {type_name(own.type)}, and not {type_name(time.type)}"
                raise LakewayError(
                    cause, place=str(self.table), remedy="Use the order_by that it began with."
                )
        types = {VALID_FROM: time.type, VALID_TO: time.type, IS_CURRENT: pa.bool_()}
        return [pa.field(name, type_) for name, type_ in types.items() if name in lacking]

    def _partitioning(self, schema: pa.Schema) -> list[str] | None:
        if self.to.partition_by is None:
            return None
        columns = list(
            {find_column(name, schema.names, self.table): None for name in self.to.partition_by}
        )
        table = self.write.table
        if table and table.schema.names and columns != list(table.partition_by):
            raise LakewayError(
                f"{self.table} is partitioned by {listing(table.partition_by) or 'nothing'}",
                remedy="Remove partition_by, or drop the table and load it again.",
            )
        return columns


def _type_of_text(batches: Iterator[pa.RecordBatch]) -> pa.DataType:
    """Times do not always sort as their text does, which is all that SQLite has for them."""
    for first in filter(len, (batch[0].drop_null()[:1] for batch in batches)):
        if not matches(first, r"\d{4}-\d\d-\d\d([t ]\d.*)?").all():
            break
        return TIMESTAMP if matches(first, r".*:.*(z|[+-][\d:]+)").all() else TIMESTAMP_NTZ
    return pa.string()
