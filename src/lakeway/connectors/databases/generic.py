"""What ODBC and SQLAlchemy share.

Their drivers change some values on the way. So a database that we know is asked for its types, and
made to send those values as text.
"""

import datetime as dt
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from lakeway.connectors.databases import mysql_types, postgresql_types, sqlite_types
from lakeway.connectors.databases.base import Database
from lakeway.connectors.databases.columns import Column, Oddity, from_python

_DEFAULT_SCHEMA = {
    "postgresql": "SELECT current_schema()",
    "mysql": "SELECT database()",
    "mssql": "SELECT schema_name()",
}
_HAS_SNAPSHOTS = "SELECT snapshot_isolation_state FROM sys.databases WHERE database_id = db_id()"


class GenericDatabase(Database):
    knows_its_keys = carries_nul = False

    def _begin(self) -> None:
        if self.dialect.name == "mssql" and not self.address.writes:
            allows_snapshots = self.rows(_HAS_SNAPSHOTS)[0][0] == 1
            self._connection.rollback()
            if allows_snapshots:
                self.execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT")
        super()._begin()
        if self.dialect.name == "postgresql":
            self.execute("SET TIME ZONE 'UTC'")  # ODBC's times have no zone.
        if query := _DEFAULT_SCHEMA.get(self.dialect.name):
            self.default_schema = self.rows(query)[0][0] or ""

    @abstractmethod
    def _described(self, description: Sequence[Any]) -> Column:
        """As the driver has it."""

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        description = cursor.description
        columns = list(map(self._described, description))
        match self.dialect.can_nest(query) and self.dialect.name:
            case "postgresql":
                return self._postgresql_columns(columns, query)
            case "mysql":
                return list(map(self._mysql_column, columns, description))
            case "sqlite":
                return [
                    replace(each, sql=sqlite_types.spelt_out(self.dialect.quote(each.name)))
                    for each in sqlite_types.columns_of(
                        self, [each.name for each in columns], query
                    )
                ]
        return columns

    def _from_python(self, values: Sequence[Any], column: Column) -> pa.Array:
        if self.dialect.name == "sqlite" and column.sql:
            return sqlite_types.to_arrow(list(map(sqlite_types.read_back, values)), column.type)
        return from_python(values, column.type)

    def _mysql_column(self, column: Column, description: Sequence[Any]) -> Column:
        sql, python_type = self.dialect.quote(column.name), description[1]
        if python_type in (int, dt.time):
            return replace(column, sql=f"CAST({sql}{' + 0' * (python_type is int)} AS CHAR)")
        if python_type is str:
            remedy = f"Select hex({sql}) in a query, or connect by a mysql:// URL."
            cut = Oddity(
                f"instr(CAST({sql} AS BINARY), x'00')",
                "a NUL character through this driver",
                remedy,
            )
            return replace(column, oddities=(cut,))
        return mysql_types.exact(column)

    def _postgresql_columns(self, described: Sequence[Column], query: str) -> list[Column]:
        quoted = [self.dialect.quote(each.name) for each in described]
        # COALESCE gives a domain's base type.
        asked = ", ".join(f"pg_typeof(coalesce({each}, NULL))::text" for each in quoted)
        no_rows = f"(SELECT * FROM ({query}\n) q LIMIT 0) q"
        [types] = self.rows(f"SELECT {asked} FROM (SELECT) one LEFT JOIN {no_rows} ON true")
        return [
            Column(own.name, pa.string(), f"to_json({sql})::text")
            if type_.endswith("[]")
            else replace(own, sql=f"{sql}::text")
            if type_ == "numeric" and own.is_decimal
            else postgresql_types.column(own.name, type_, None, None, postgresql_types.PYTHON_YEARS)
            for own, sql, type_ in zip(described, quoted, types, strict=True)
        ]
