"""A database that notes the statements which would write, and sends none of them."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self

import pyarrow as pa

from lakeway.connectors.databases.base import Database, Table
from lakeway.connectors.databases.catalog import find_table
from lakeway.connectors.databases.columns import Column


class ListeningDatabase(Database):
    """What the table is like comes from the real one, in a transaction that only reads."""

    def __init__(self, real: Database, table: str, schema: pa.Schema, sent: list[str]) -> None:
        self._real, self._table, self._schema, self._sent = real, table, schema, sent
        self.dialect, self.default_schema = real.dialect, real.default_schema
        self.placeholder, self.carries_nul = real.placeholder, real.carries_nul
        super().__init__(real.address)

    def _connect(self) -> Any:
        return _Driver(self._sent)

    def _begin(self) -> None:
        return

    def tables(self) -> list[Table]:
        return self._real.tables()

    def primary_key(self, table: Table) -> list[str]:
        return self._real.primary_key(table)

    def describe(self, query: str) -> list[Column]:
        exists = find_table(self, self._table, self.tables())
        return self._real.describe(query) if exists else self._columns(None, query)

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        return [Column(each.name, each.type) for each in self._schema]

    def insert(self, table: str, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        type(self._real).insert(self, table, columns, rows)


class _Driver:
    """The connection and the cursor at once."""

    rowcount = 0

    def __init__(self, sent: list[str]) -> None:
        self._sent = sent

    def cursor(self) -> Self:
        return self

    def execute(self, sql: str, rows: object = None) -> None:
        if self._sent[-1:] != [sql]:
            self._sent.append(sql)

    executemany = execute

    def copy(self, sql: str) -> nullcontext[Self]:
        self.execute(sql)
        return nullcontext(self)

    def write_row(self, row: object) -> None:
        return

    def fetchall(self) -> list[Any]:
        return []
