"""Write rows to a database's table, inside the open transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.catalog import find_table, split_table_name
from lakeway.connectors.databases.merge_sql import MergeSql
from lakeway.connectors.databases.parameters import parameters
from lakeway.core.errors import LakewayError, placed
from lakeway.core.wording import excerpt, listing

_ROWS_AT_A_TIME = 10_000


@dataclass
class DatabaseTable:
    database: Database
    sql: str
    schema: pa.Schema  # of the rows, with the names that the table has for their columns
    own_types: dict[str, pa.DataType | None]
    _with_nulls: set[str] = field(default_factory=set)

    @classmethod
    def prepare(
        cls, database: Database, written: str, schema: pa.Schema, key: Sequence[str], *, adds: bool
    ) -> "DatabaseTable":
        """Create the table, or check its columns."""
        dialect = database.dialect

        def definition(column: pa.Field) -> str:
            type_ = dialect.type_name(column.type, is_key=column.name in key)
            return f"{dialect.quote(column.name)} {type_}"

        table = find_table(database, written, database.tables())
        sql = dialect.quote(*(table[:2] if table else split_table_name(written)))
        if table and dialect.name == "mysql":
            _require_transactions(database, table)
        if table is None:
            unique = [f"UNIQUE ({', '.join(map(dialect.quote, key))})"] if key else []
            database.execute(
                f"CREATE TABLE {sql} ({', '.join([*map(definition, schema), *unique])})"
            )
        own = {
            each.name.lower(): each
            for each in database.describe(f"SELECT * FROM {sql} WHERE 1 = 0")
        }
        new = [column for column in schema if column.name.lower() not in own]
        if new and not adds:
            cause = f"{written} has no column {listing(column.name for column in new)}"
            raise LakewayError(cause, remedy="Add it there, or set merge_schema.")
        for column in new:
            database.execute(f"ALTER TABLE {sql} ADD {definition(column)}")
        named = [column.with_name(own.get(column.name.lower(), column).name) for column in schema]
        return cls(database, sql, pa.schema(named), {each.name: each.type for each in own.values()})

    def clear(self) -> int:
        return self._count(f"DELETE FROM {self.sql}")

    def append(self, batches: Iterable[pa.RecordBatch], into: str | None = None) -> int:
        count, names = 0, self.schema.names
        for batch in batches:
            for start in range(0, len(batch), _ROWS_AT_A_TIME):
                columns = map(self._parameters, names, batch.slice(start, _ROWS_AT_A_TIME).columns)
                self.database.insert(into or self.sql, names, list(zip(*columns, strict=True)))
            count += len(batch)
        return count

    def merge(
        self, batches: Iterable[pa.RecordBatch], key: Sequence[str], order_by: Sequence[str]
    ) -> tuple[int, int]:
        """Rows with distinct keys, by way of a staging table. Gives those inserted and updated."""
        own = {name.lower(): name for name in self.schema.names}
        key, order_by = ([own[name.lower()] for name in names] for names in (key, order_by))
        sql = MergeSql(
            self.database.dialect, self.sql, self.schema, key, order_by, self._with_nulls
        )
        self.database.execute(sql.create_stage)
        self.append(batches, sql.stage)
        for row in self.database.rows(sql.repeated_keys)[:1]:
            values = (
                each.decode(errors="replace") if type(each) is bytes else each for each in row
            )
            cause = f"{self.sql} takes several keys for one: {listing(map(excerpt, values))}"
            raise LakewayError(cause, remedy="Check its collation and its types.")
        updated = self._count(sql.update) if sql.update else 0
        inserted = self._count(sql.insert)
        self.database.execute(sql.drop_stage)
        return inserted, updated

    def _count(self, statement: str) -> int:
        return max(int(self.database.execute(statement).rowcount), 0)

    def _parameters(self, name: str, values: pa.Array) -> list[Any]:
        if values.null_count:
            self._with_nulls.add(name)
        with placed(f"column {name}"):
            return parameters(self.database, values, self.own_types.get(name))


def _require_transactions(database: Database, table: Table) -> None:
    schema, name = map(database.dialect.literal, table[:2])
    query = f"""
        SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
        WHERE table_schema = {schema} AND table_name = {name} AND transactions = 'NO'"""
    if database.rows(query):
        cause = f"{table.name} has no transactions, so a failure would leave it half written"
        raise LakewayError(cause, remedy="Change its engine to InnoDB.")
