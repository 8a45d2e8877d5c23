"""Any database with an ODBC driver."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lakeway.connectors.databases import mysql_types, postgresql_types
from lakeway.connectors.databases.base import CONNECT_SECONDS, Database, Table
from lakeway.connectors.databases.columns import Column
from lakeway.connectors.databases.described import described_column, teach_sql_server_types
from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.sql.dialects import dialect_of

try:
    import pyodbc
except ModuleNotFoundError:
    raise
except ImportError:
    raise LakewayError(
        "unixODBC is not installed",
        remedy="Run `apt-get install unixodbc`, or on macOS `brew install unixodbc`.",
    ) from None

_PACKAGES = {
    "postgres|psql": "odbc-postgresql",
    "maria|mysql": "odbc-mariadb",
    "sqlite": "libsqliteodbc",
    "freetds": "tdsodbc",
    "sql server": "msodbcsql18",
}
# Without these, the drivers hold a whole result in memory, or change values.
_ATTRIBUTES = {
    "postgresql": {"UseDeclareFetch": 1, "Fetch": 10_000, "BoolsAsChar": 0, "LFConversion": 0},
    "mysql": {"NO_CACHE": 1, "FORWARDONLY": 1},
    "sqlite": {"BigInt": 1},
}
_DEFAULT_SCHEMA = {
    "postgresql": "SELECT current_schema()",
    "mysql": "SELECT database()",
    "mssql": "SELECT schema_name()",
}


class Odbc(Database):
    driver_errors = (pyodbc.Error, ValueError, OverflowError)

    def _connect(self) -> Any:
        text = self.address.url
        connection = self._connect_to(text)
        self.dialect = dialect_of(connection.getinfo(pyodbc.SQL_DBMS_NAME))
        if wanted := _ATTRIBUTES.get(self.dialect.name):
            connection.close()
            unset = [key for key in wanted if not re.search(rf";\s*{key}\s*=", text, re.IGNORECASE)]
            added = "".join(f";{key}={wanted[key]}" for key in unset)
            connection = self._connect_to(text.rstrip("; ") + added)
        with suppress(pyodbc.Error):  # Some drivers have no transactions.
            connection.autocommit = False
        teach_sql_server_types(connection)
        if self.dialect.name == "sqlite":  # It has no wide calls, and unixODBC's cut emoji.
            connection.setencoding("utf-8")
            connection.setdecoding(pyodbc.SQL_WCHAR, "utf-8", pyodbc.SQL_CHAR)
        return connection

    def _connect_to(self, text: str) -> Any:
        # unixODBC may leave stray bytes at the end of a string that is not ASCII.
        padded = text if text.isascii() else f"{text.rstrip('; ')};Description=lakeway"
        try:
            return pyodbc.connect(padded, timeout=CONNECT_SECONDS, autocommit=True)
        except pyodbc.Error as error:
            if error.args[0] == "IM002" or "Can't open lib" in str(error):
                raise _missing_driver(text) from None
            raise

    def _begin(self) -> None:
        super()._begin()
        if self.dialect.name == "postgresql":
            self.execute("SET TIME ZONE 'UTC'")  # ODBC's times have no zone.
        if query := _DEFAULT_SCHEMA.get(self.dialect.name):
            self.default_schema = self.rows(query)[0][0] or ""

    def _message(self, error: Exception) -> str:
        return re.sub(
            r"^(\[[^\]]*\] ?)+| \(-?\d+\) \(SQL\w+\).*", "", str(error.args[-1]), flags=re.DOTALL
        )

    def tables(self) -> list[Table]:
        with self.errors():
            rows = self._connection.cursor().tables().fetchall()
        # MySQL's databases are ODBC's catalogs.
        schema = 0 if self.dialect.name == "mysql" else 1
        return [Table(row[schema] or "", row[2], row[3] == "TABLE") for row in rows]

    def primary_key(self, table: Table) -> list[str]:
        within = {"catalog" if self.dialect.name == "mysql" else "schema": table.schema or None}
        with suppress(pyodbc.Error):  # Some drivers cannot tell.
            rows = self._connection.cursor().primaryKeys(table.name, **within).fetchall()
            return [row[3] for row in sorted(rows, key=lambda row: row[4])]
        return []

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        cuts = self.address.cuts_nanoseconds or self.dialect.name in _ATTRIBUTES
        columns = [described_column(each, cuts_nanoseconds=cuts) for each in cursor.description]
        if self.dialect.name == "postgresql" and self.dialect.can_nest(query):
            return self._postgresql_columns(cursor.description, query)
        if self.dialect.name == "mysql":
            return list(map(self._mysql_column, columns, cursor.description))
        return columns

    def _mysql_column(self, column: Column, description: Sequence[Any]) -> Column:
        """MariaDB's driver mistakes signs: in a BIGINT's size, and in the values themselves."""
        if description[1] is not int:
            return mysql_types.exact(column)
        is_mariadb = "maodbc" in self._connection.getinfo(pyodbc.SQL_DRIVER_NAME)
        is_unsigned_bigint = description[4] == (19 if is_mariadb else 20)
        type_ = mysql_types.UNSIGNED_BIGINT if is_unsigned_bigint else column.type
        return replace(
            column, type=type_, sql=f"CAST({self.dialect.quote(column.name)} + 0 AS CHAR)"
        )

    def _postgresql_columns(self, description: Sequence[Any], query: str) -> list[Column]:
        """The driver reports neither zones nor infinity, so the server is asked for the types."""
        names = [each[0] for each in description]
        # COALESCE gives a domain's base type.
        asked = ", ".join(
            f"pg_typeof(coalesce({self.dialect.quote(each)}, NULL))::text" for each in names
        )
        no_rows = f"(SELECT * FROM ({query}\n) q LIMIT 0) q"
        [types] = self.rows(f"SELECT {asked} FROM (SELECT) one LEFT JOIN {no_rows} ON true")
        columns = []
        for (name, _, _, _, precision, scale, _), type_ in zip(description, types, strict=True):
            size = (None, None) if (precision, scale) == (28, 6) else (precision, scale)  # for none
            column = postgresql_types.column(name, "json" if "[" in type_ else type_, *size)
            as_json = f"to_json({self.dialect.quote(name)})::text"
            columns.append(replace(column, sql=as_json) if "[" in type_ else column)
        return columns


def _missing_driver(text: str) -> LakewayError:
    if not (driver := re.search(r"(?:^|;)\s*driver\s*=\s*\{?([^;}]*)", text, re.IGNORECASE)):
        defined = listing(pyodbc.dataSources()) or "none"
        remedy = f"Define it in odbc.ini, or give DRIVER=... instead. Those defined: {defined}."
        return LakewayError("the DSN, or its driver, is not found", remedy=remedy)
    packages = (
        name for pattern, name in _PACKAGES.items() if re.search(pattern, driver[1].lower())
    )
    install = f"On Debian or Ubuntu, run `apt-get install {next(packages, 'PACKAGE')}`."
    return LakewayError(
        f"the ODBC driver {driver[1]} is not installed",
        remedy=f"{install} Those installed: {listing(pyodbc.drivers()) or 'none'}.",
    )
