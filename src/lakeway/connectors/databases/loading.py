"""Write rows to a database's table, inside the open transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.catalog import find_table, split_table_name
from lakeway.connectors.databases.columns import OPEN_DECIMAL
from lakeway.core.errors import LakewayError
from lakeway.core.wording import counted, excerpt, listing
from lakeway.formats.export import json_texts, python_values
from lakeway.sql.types import TIMESTAMP_NTZ, is_list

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
            self._with_nulls |= {
                n for n, each in zip(names, batch.columns, strict=True) if each.null_count
            }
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
        stage, columns = self._create_stage(), self._listed()
        self.append(batches, stage)
        keys = self._listed("", key)
        for row in self.database.rows(
            f"SELECT {keys} FROM {stage} GROUP BY {keys} HAVING count(*) > 1"
        )[:1]:
            shown = listing(
                excerpt(each.decode(errors="replace") if type(each) is bytes else each)
                for each in row
            )
            cause = f"{self.sql} takes several of these keys for the same, {shown}"
            raise LakewayError(cause, remedy="Check its collation and its types.")
        same_key = " AND ".join(self._same(name, name in self._with_nulls) for name in key)
        others = [name for name in self.schema.names if name not in key]
        updated = self._count(self._update(stage, same_key, others, order_by)) if others else 0
        inserted = self._count(
            f"INSERT INTO {self.sql} ({columns}) SELECT {columns} FROM {stage} s "
            f"WHERE NOT EXISTS (SELECT 1 FROM {self.sql} t WHERE {same_key})"
        )
        is_mysql = self.database.dialect.name == "mysql"  # A plain DROP would commit there.
        self.database.execute(f"DROP {'TEMPORARY ' if is_mysql else ''}TABLE {stage}")
        return inserted, updated

    def _create_stage(self) -> str:
        dialect, name = self.database.dialect.name, f"lakeway_{uuid4().hex[:16]}"
        select, rest = f"SELECT {self._listed()}", f"FROM {self.sql} WHERE 1 = 0"
        if dialect == "mssql":  # The union keeps the copy from being an IDENTITY column.
            self.database.execute(f"{select} INTO #{name} {rest} UNION ALL {select} {rest}")
            return f"#{name}"
        kind = "TEMPORARY TABLE" if dialect in ("postgresql", "mysql", "sqlite") else "TABLE"
        self.database.execute(f"CREATE {kind} {name} AS {select} {rest}")
        return name

    def _update(self, stage: str, same_key: str, columns: list[str], order_by: list[str]) -> str:
        dialect, quote = self.database.dialect.name, self.database.dialect.quote
        is_due = "1 = 1"
        for name in reversed(order_by):
            new, old = f"s.{quote(name)}", f"t.{quote(name)}"
            if dialect == "sqlite" and pa.types.is_decimal(self.schema.field(name).type):
                new, old = f"({new} + 0)", f"({old} + 0)"  # A long one is stored as text.
            is_later = f"{new} > {old} OR ({old} IS NULL AND {new} IS NOT NULL)"
            is_due = f"({is_later} OR ({self._same(name, True)} AND {is_due}))"
        own = "t." if dialect == "mysql" else ""
        assign = "SET " + ", ".join(f"{own}{quote(name)} = s.{quote(name)}" for name in columns)
        old, new = self._listed("t.", columns), self._listed("s.", columns)
        # MySQL leaves an unchanged row alone by itself.
        differs = {
            "postgresql": f"ROW({old})::text <> ROW({new})::text",
            "sqlite": " OR ".join(
                f"t.{quote(c)} IS NOT s.{quote(c)} COLLATE BINARY" for c in columns
            ),
        }
        if dialect in differs:
            where = f"{same_key} AND {is_due} AND ({differs[dialect]})"
            return f"UPDATE {self.sql} AS t {assign} FROM {stage} s WHERE {where}"
        if dialect == "mysql":
            return f"UPDATE {self.sql} t JOIN {stage} s ON {same_key} {assign} WHERE {is_due}"
        when = (
            f"THEN UPDATE {assign} WHERE {is_due}"
            if dialect == "oracle"
            else f"AND {is_due} THEN UPDATE {assign}"
        )
        end = ";" if dialect == "mssql" else ""
        return f"MERGE INTO {self.sql} t USING {stage} s ON ({same_key}) WHEN MATCHED {when}{end}"

    def _same(self, column: str, may_be_null: bool) -> str:
        """The plain form can use an index."""
        new, old = (f"{alias}.{self.database.dialect.quote(column)}" for alias in "st")
        return (
            f"({new} = {old} OR ({new} IS NULL AND {old} IS NULL))"
            if may_be_null
            else f"{new} = {old}"
        )

    def _listed(self, prefix: str = "", columns: Sequence[str] = ()) -> str:
        quote = self.database.dialect.quote
        return ", ".join(prefix + quote(name) for name in columns or self.schema.names)

    def _count(self, statement: str) -> int:
        return max(int(self.database.execute(statement).rowcount), 0)

    def _would_change(self, column: pa.Array, own: pa.DataType | None) -> str | None:
        """What the database or its driver would do to one of these values without a word."""
        types, type_, is_sqlite = pa.types, column.type, self.database.dialect.name == "sqlite"
        if type_ == pa.string() and not self.database.carries_nul:
            return (
                "text with a NUL character cannot be written"
                if pc.match_substring(column, "\0").true_count
                else None
            )
        if is_sqlite:
            has_nan = types.is_floating(type_) and pc.is_nan(column).true_count
            return "SQLite would store NaN as NULL" if has_nan else None
        is_exact = (
            own is not None
            and own != OPEN_DECIMAL
            and (types.is_integer(own) or types.is_decimal(own))
        )
        scale = getattr(own, "scale", 0)
        # A double that goes into a decimal is meant to be rounded.
        if is_exact and (types.is_decimal(type_) or (types.is_floating(type_) and not scale)):
            is_rounded = pc.not_equal(pc.round(column, scale, "towards_zero"), column)
            for value in column.filter(is_rounded)[:1].to_pylist():
                return f"{value} would be rounded to {counted(scale, 'decimal')}"
        return None

    def _parameters(self, name: str, column: pa.Array) -> list[Any]:
        dialect, type_, own = self.database.dialect.name, column.type, self.own_types.get(name)
        if problem := self._would_change(column, own):
            raise LakewayError(problem, place=f"column {name}", remedy="Convert it in a query.")
        if type_.num_fields and not (own and is_list(own)):
            return python_values(json_texts(column))
        if pa.types.is_timestamp(type_) and dialect != "sqlite":
            column = column.cast(TIMESTAMP_NTZ)  # Sessions that write are in UTC.
        values = python_values(column)
        # SQLite's driver takes none of these, and MariaDB's for ODBC drops a time's fraction.
        if dialect in ("sqlite", "mysql") and (
            pa.types.is_decimal(type_) or pa.types.is_temporal(type_)
        ):
            return [
                each if each is None else f"{each:f}" if type(each) is Decimal else str(each)
                for each in values
            ]
        return values


def _require_transactions(database: Database, table: Table) -> None:
    schema, name = map(database.dialect.literal, table[:2])
    query = f"""
        SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)
        WHERE table_schema = {schema} AND table_name = {name} AND transactions = 'NO'"""
    if database.rows(query):
        cause = f"{table.name} has no transactions, so a failure would leave it half written"
        raise LakewayError(cause, remedy="Change its engine to InnoDB.")
