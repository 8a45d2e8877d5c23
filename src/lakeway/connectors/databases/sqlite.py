"""SQLite, where a declared type is only a promise. A value that breaks it is an error."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.columns import Column, decimal_column, from_python
from lakeway.core.errors import LakewayError
from lakeway.sql import dialects
from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ

_BUSY_SECONDS = 600
# The first that is found in a declared type counts, much as in SQLite's own rules.
_TYPES = {
    "BOOL": pa.bool_(),
    "TIMESTAMPTZ|WITH TIME ZONE": TIMESTAMP,
    "TIMESTAMP|DATETIME": TIMESTAMP_NTZ,
    "DATE": pa.date32(),
    r"INT(EGER|\d*)\b(?<!POINT)": pa.int64(),
    "BLOB|BINARY": pa.binary(),
    "REAL|FLOA|DOUB": pa.float64(),
    "CHAR|CLOB|TEXT|TIME|JSON|UUID": pa.string(),
}


class Sqlite(Database):
    dialect = dialects.Sqlite()
    driver_errors = (sqlite3.Error, sqlite3.Warning)

    def _connect(self) -> Any:
        written = self.address.url.partition("://")[2].removeprefix("/").partition("?")[0]
        path = self.address.project / written
        if not (path.is_file() or (self.address.writes and path.parent.is_dir())):
            remedy = "A path in the project follows sqlite:///, and an absolute one sqlite:////."
            raise LakewayError(f"there is no file {written}", remedy=remedy)
        uri = f"{path.as_uri()}?mode={'rwc' if self.address.writes else 'ro'}"
        return sqlite3.connect(uri, _BUSY_SECONDS, uri=True, isolation_level=None)

    def _begin(self) -> None:
        self.execute("BEGIN IMMEDIATE" if self.address.writes else "BEGIN")

    def tables(self) -> list[Table]:
        query = "SELECT name, type = 'table' FROM sqlite_master WHERE type IN ('table', 'view')"
        rows = self.rows(query)
        return [Table("", name, plain and not name.startswith("sqlite_")) for name, plain in rows]

    def primary_key(self, table: Table) -> list[str]:
        columns = f"pragma_table_info({self.dialect.literal(table.name)})"
        return [name for (name,) in self.rows(f"SELECT name FROM {columns} WHERE pk ORDER BY pk")]

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        names = [each[0] for each in cursor.description]
        declared = [""] * len(names)
        if self.dialect.can_nest(
            query
        ):  # Python's driver does not tell the types, but a view does.
            self.execute(f"CREATE TEMP VIEW lakeway_query AS SELECT * FROM ({query}\n)")
            declared = [row[2] for row in self.rows("PRAGMA temp.table_info(lakeway_query)")]
            self.execute("DROP VIEW temp.lakeway_query")
        return list(map(_column, names, declared))

    def _from_python(self, values: Sequence[Any], type_: pa.DataType | None) -> pa.Array:
        if type_ is not None and pa.types.is_decimal(type_):
            with suppress(LakewayError):
                return from_python(values, type_)
            # Its decimals are doubles, whose digits past the 15th are noise from arithmetic.
            values = [f"{each:.15g}" if type(each) is float else each for each in values]
        return from_python(values, type_)


def _column(name: str, declared: str) -> Column:
    if size := re.match(
        r"(?:DEC|NUMERIC|NUMBER)\w*(?: *\( *(\d+)(?: *, *(\d+))?)?", declared.upper()
    ):
        return decimal_column(name, int(size[1] or 0), int(size[2] or 0))
    found = (type_ for pattern, type_ in _TYPES.items() if re.search(pattern, declared.upper()))
    return Column(name, next(found, None), may_be_text=True)
