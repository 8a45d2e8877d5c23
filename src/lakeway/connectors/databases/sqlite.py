"""SQLite."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import pyarrow as pa

from lakeway.connectors.databases import sqlite_types
from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.columns import Column
from lakeway.core.errors import LakewayError
from lakeway.sql import dialects

_BUSY_SECONDS = 600


class Sqlite(Database):
    dialect = dialects.Sqlite()
    driver_errors = (sqlite3.Error, sqlite3.Warning)

    def close(self) -> None:
        """SQLite keeps its locks as long as a cursor lives, as one may in an error's traceback."""
        for cursor in list(self._cursors):
            with suppress(*self.driver_errors):
                cursor.close()
        super().close()

    def _new_cursor(self) -> Any:
        self._cursors.add(cursor := self._connection.cursor())
        return cursor

    def _connect(self) -> Any:
        self._cursors = WeakSet[sqlite3.Cursor]()
        written = self.address.url.partition("://")[2].removeprefix("/").partition("?")[0]
        path = self.address.project / written
        if not (path.is_file() or (self.address.writes and path.parent.is_dir())):
            remedy = "A path starts at the project. In a URL, an absolute one follows sqlite:////."
            raise LakewayError(f"there is no file {written}", remedy=remedy)
        uri = f"{path.as_uri()}?mode={'rwc' if self.address.writes else 'ro'}"
        return sqlite3.connect(
            uri, _BUSY_SECONDS, uri=True, isolation_level=None, check_same_thread=False
        )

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
        return sqlite_types.columns_of(self, [each[0] for each in cursor.description], query)

    def _from_python(self, values: Sequence[Any], column: Column) -> pa.Array:
        return sqlite_types.to_arrow(values, column.type)
