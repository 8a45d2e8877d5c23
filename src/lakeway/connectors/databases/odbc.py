"""Any database with an ODBC driver."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lakeway.connectors.databases import mysql_types
from lakeway.connectors.databases.base import CONNECT_SECONDS, Table
from lakeway.connectors.databases.columns import Column
from lakeway.connectors.databases.described import (
    described_column,
    require_driver,
    teach_sql_server_types,
)
from lakeway.connectors.databases.generic import GenericDatabase
from lakeway.core.errors import LakewayError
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

# Without these, the drivers hold a whole result in memory, or change values.
_ATTRIBUTES = {
    "postgresql": {"UseDeclareFetch": 1, "Fetch": 10_000, "BoolsAsChar": 0, "LFConversion": 0},
    "mysql": {"NO_CACHE": 1, "FORWARDONLY": 1},
    "sqlite": {"BigInt": 1},
}


class Odbc(GenericDatabase):
    driver_errors = (pyodbc.Error, ValueError, OverflowError)

    def _connect(self) -> Any:
        text = self.address.url
        if re.search("driver=[^;]*sqlite", text, re.IGNORECASE) and not self.address.writes:
            text = f"{text.rstrip('; ')};NoCreat=1"
        connection = self._connect_to(text)
        self.dialect = dialect_of(connection.getinfo(pyodbc.SQL_DBMS_NAME))
        if wanted := _ATTRIBUTES.get(self.dialect.name):
            connection.close()
            unset = [key for key in wanted if not re.search(rf";\s*{key}\s*=", text, re.IGNORECASE)]
            added = "".join(f";{key}={wanted[key]}" for key in unset)
            connection = self._connect_to(text.rstrip("; ") + added)
        with suppress(pyodbc.Error):  # Some drivers have no transactions.
            connection.autocommit = False
        teach_sql_server_types(connection, cuts_nanoseconds=self.address.cuts_nanoseconds)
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
            require_driver(error, text)
            raise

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

    def _described(self, description: Sequence[Any]) -> Column:
        cuts = self.address.cuts_nanoseconds
        column = described_column(description, self.dialect, cuts_nanoseconds=cuts)
        if self.dialect.name == "mysql" and description[1] is int:
            # MariaDB's driver has the sizes of BIGINT and BIGINT UNSIGNED the wrong way round.
            is_mariadb = "maodbc" in self._connection.getinfo(pyodbc.SQL_DRIVER_NAME)
            if description[4] == (19 if is_mariadb else 20):
                return replace(column, type=mysql_types.UNSIGNED_BIGINT)
        return column
