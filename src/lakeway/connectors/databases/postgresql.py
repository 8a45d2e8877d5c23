"""PostgreSQL. ADBC reads the rows, and psycopg does the rest: only it tells a decimal's size."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from typing import Any

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import psycopg
import pyarrow as pa
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from lakeway.connectors.databases import postgresql_types
from lakeway.connectors.databases.base import CONNECT_SECONDS, Database, Fetching, Table
from lakeway.connectors.databases.columns import Column
from lakeway.connectors.databases.sessions import opening_statements
from lakeway.connectors.databases.urls import with_safe_password
from lakeway.core import journal
from lakeway.core.threads import ahead
from lakeway.sql import dialects

_TABLES = """
    SELECT nspname, relname,
      relkind IN ('r', 'p') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)'
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')"""


class PostgreSql(Database):
    dialect = dialects.PostgreSql()
    carries_nul = False
    _has_snapshot = False
    driver_errors = (psycopg.Error, adbc.Error, pa.ArrowException, OSError)

    def _connect(self) -> Any:
        url = "postgresql://" + with_safe_password(self.address.url).partition("://")[2]
        defaults = {"connect_timeout": CONNECT_SECONDS, "application_name": "lakeway"}
        options: dict[str, Any] = defaults | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
        self._conninfo = make_conninfo(**options)
        self._for_rows = ExitStack()
        return psycopg.connect(self._conninfo, prepare_threshold=None)

    def _begin(self) -> None:
        super()._begin()
        [(self.default_schema,)] = self.rows("SELECT coalesce(current_schema(), '')")

    def close(self) -> None:
        super().close()
        self._for_rows.close()

    def cancel(self) -> None:
        self._connection.cancel_safe()
        if self._has_snapshot:
            self._rows_connection.cancel()

    def _message(self, error: Exception) -> str:
        text = re.sub(r"\nLINE \d+:.*\n *\^|\n*Query was:.*", "", str(error), flags=re.DOTALL)
        return re.sub(
            r"^.*\[libpq\]|^connection failed: |\n(Multiple connection|\tIs the server)(?s:.*)",
            "",
            text,
        )

    def tables(self) -> list[Table]:
        return [Table(*row) for row in self.rows(_TABLES)]

    def primary_key(self, table: Table) -> list[str]:
        name = self.dialect.literal(self.dialect.quote(table.schema, table.name))
        query = f"""
            SELECT attname FROM pg_constraint
            JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)
            WHERE conrelid = {name}::regclass AND contype = 'p'
              AND NOT EXISTS (  -- It would not hold for the tables that inherit from this.
                SELECT FROM pg_class WHERE oid = conrelid AND relhassubclass AND relkind = 'r')
            ORDER BY array_position(conkey, attnum)"""
        return [column for (column,) in self.rows(query)]

    def insert(self, table: str, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        statement = f"COPY {table} ({', '.join(map(self.dialect.quote, columns))}) FROM STDIN"
        with self.errors(), self._connection.cursor().copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    def _columns(self, cursor: Any, query: str) -> list[Column]:
        described = cursor.description
        ids = ",".join(str(each.type_code) for each in described)
        names = dict(
            self.rows(f"SELECT oid, oid::regtype::text FROM unnest('{{{ids}}}'::oid[]) oid")
        )
        return [
            postgresql_types.column(each.name, names[each.type_code], each.precision, each.scale)
            for each in described
        ]

    def _fetch(self, query: str, columns: Sequence[Column]) -> Fetching:
        with self.errors():
            self._connection.rollback()  # Its locks could hold up a change that ADBC waits behind.
            if not self._has_snapshot:
                self._run_for_rows("BEGIN", *opening_statements(self.dialect, writes=False))
                self._has_snapshot = True
            with adbc.AdbcStatement(self._rows_connection) as statement:
                journal.sent(query)
                statement.set_sql_query(query)
                with (
                    pa.RecordBatchReader.from_stream(statement.execute_query()[0]) as reader,
                    closing(ahead(iter(reader))) as batches,
                ):
                    for batch in batches:
                        yield list(map(self._convert, batch.columns, columns))

    def rollback(self) -> None:
        super().rollback()
        if self._has_snapshot:
            self._run_for_rows("ROLLBACK")
            self._has_snapshot = False

    def _run_for_rows(self, *statements: str) -> None:
        with self.errors(), adbc.AdbcStatement(self._rows_connection) as statement:
            for sql in statements:
                statement.set_sql_query(sql)
                statement.execute_update()

    @cached_property
    def _rows_connection(self) -> adbc.AdbcConnection:
        database = self._for_rows.enter_context(adbc_driver_postgresql.connect(self._conninfo))
        connection: adbc.AdbcConnection = self._for_rows.enter_context(
            adbc.AdbcConnection(database)
        )
        return connection
