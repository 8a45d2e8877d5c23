"""A warehouse behind a DSN, through the installed driver."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from lakeway.connectors.databases.base import CONNECT_REMEDY, CONNECT_SECONDS
from lakeway.connectors.databases.described import require_driver
from lakeway.connectors.databases.odbc import pyodbc  # type: ignore[attr-defined]
from lakeway.connectors.databricks.addresses import attributes, in_braces
from lakeway.connectors.databricks.cells import from_cells, result_type
from lakeway.connectors.databricks.errors import StatementError, UnknownOutcomeError
from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.connectors.databricks.warehouse import Statement, Warehouse
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, placed
from lakeway.core.wording import one_line
from lakeway.sql.effects import is_query
from lakeway.sql.names import Namespace, quote

_FETCH_ROWS = 10_000


class OdbcWarehouse(Warehouse):
    def __init__(self, connection: str, settings: DatabricksConnection) -> None:
        super().__init__(settings.timeout)
        self._place = f"connection {connection}"
        # Without UseNativeQuery, the driver rewrites statements.
        added = {"UseNativeQuery": "1", "PWD": settings.token}
        text, given = str(settings.url).rstrip("; "), attributes(str(settings.url))
        self._address = text + "".join(
            f";{key}={in_braces(value)}"
            for key, value in added.items()
            if value and key.lower() not in given
        )
        self._thread = threading.local()  # A connection serves one statement at a time.

    def _run_once(self, statement: Statement) -> pa.RecordBatchReader:
        self._use(statement.namespace)
        if not is_query(statement.sql):
            cursor = self._execute(statement.sql)
            with self._errors():
                names = [column[0] for column in cursor.description or ()]
                rows = cursor.fetchall() if names else []
            return pa.table(
                [[row[at] for row in rows] for at in range(len(names))], names
            ).to_reader()
        # The driver has one type for both kinds of time, and none for nested values.
        with self._errors():
            columns = self._execute(f"DESCRIBE QUERY {statement.sql}").fetchall()
        schema = pa.schema((column[0], result_type(column[1])) for column in columns)
        batches = self._batches(self._execute(statement.sql), schema)
        return pa.RecordBatchReader.from_batches(schema, batches)

    def _batches(self, cursor: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with self._errors():
            while rows := cursor.fetchmany(_FETCH_ROWS):
                yield from from_cells(rows, schema).to_batches()

    def _use(self, namespace: Namespace | None) -> None:
        if namespace and namespace != getattr(self._thread, "namespace", None):
            self._execute(f"USE CATALOG {quote(namespace.catalog)}")
            if namespace.schema != "default":
                self._execute(f"USE SCHEMA {quote(namespace.schema)}")
            self._thread.namespace = namespace

    def _execute(self, sql: str) -> Any:
        cursor, seconds = self._connection().cursor(), self.timeout and self.timeout.total_seconds()
        try:
            with self._errors():
                interrupts.result(interrupts.start(lambda: cursor.execute(sql)), seconds or None)
        except (KeyboardInterrupt, TimeoutError) as stop:
            with suppress(pyodbc.Error):
                cursor.cancel()
            vars(self._thread).clear()
            if isinstance(stop, KeyboardInterrupt):
                raise
            cause = "the statement passed the `timeout`, and the driver was told to cancel it"
            raise LakewayError(cause, place=self._place) from None
        return cursor

    def _connection(self) -> Any:
        if not hasattr(self._thread, "connection"):
            try:
                self._thread.connection = pyodbc.connect(
                    self._address, timeout=CONNECT_SECONDS, autocommit=True
                )
            except pyodbc.Error as error:
                with placed(self._place):
                    require_driver(error, self._address)
                    raise LakewayError(one_line(error.args[-1]), remedy=CONNECT_REMEDY) from None
        return self._thread.connection

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except pyodbc.Error as error:
            state, message = str(error.args[0]), str(error.args[-1])
            # The driver gives its own troubles and the server's errors the same general state.
            if not state.startswith(("08", "HYT")) and (
                state != "HY000" or StatementError(message).kind
            ):
                raise StatementError(message) from None
            vars(self._thread).clear()
            raise UnknownOutcomeError(f"the driver failed ({one_line(message)})") from None
