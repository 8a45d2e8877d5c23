"""Sail, the embedded SQL engine: one for the process, reached over Arrow Flight SQL."""

import atexit
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import adbc_driver_flightsql
import adbc_driver_manager as adbc
import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.depth import require_shallow
from lakeway.targets.local.engine_errors import explain
from lakeway.targets.local.port import require_private_port, shut_port

# gRPC drops a connection after 30 idle minutes, and a shut port takes no new one.
_MAX_IDLE_SECONDS = 20 * 60
_SETTINGS = {"RUST_LOG": "off", "SAIL_RUNTIME__STACK_SIZE": str(512 << 20)}


class _Server:
    """A running engine. It stops when the last query that uses it is dropped."""

    def __init__(self) -> None:
        require_private_port()
        with _environment(_SETTINGS):
            from pysail.flight import FlightSqlServer

            self._server = FlightSqlServer("127.0.0.1", 0)
            self._server.start()
        host, port = self._server.listening_address or ("", 0)
        self._database = adbc_driver_flightsql.connect(f"grpc://{host}:{port}")
        self.connection = adbc.AdbcConnection(self._database)
        if not shut_port((host, port)):
            self._server.stop()
            raise LakewayError(
                "another program connected to the SQL engine as it started, and was cut off",
                remedy="Run this again. If it recurs, find out what probes this machine's ports.",
            )
        self.last_used = time.time()


class Engine:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._server: _Server | None = None
        self._links: dict[Path, Path] = {}

    @cached_property
    def _link_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="lakeway-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def reach(self, folder: Path) -> str:
        """A path to a table for the engine, which fails on one with a space or an accent."""
        if re.fullmatch(r"[\w/.:=-]+", folder.as_posix(), re.ASCII):
            return folder.as_posix()
        with self._lock:
            if folder not in self._links:
                self._links[folder] = self._link_folder / str(len(self._links))
                self._links[folder].symlink_to(folder, target_is_directory=True)
        return self._links[folder].as_posix()

    def query(self, sql: str) -> pa.RecordBatchReader:
        if "\0" in sql:  # The driver would silently cut the statement there.
            raise LakewayError("the SQL holds a NUL character", remedy="Write it as \\u0000.")
        require_shallow(sql)
        with self._lock, _engine_errors():
            if self._server is None or time.time() - self._server.last_used > _MAX_IDLE_SECONDS:
                self._server = _Server()
            server = self._server
            statement = adbc.AdbcStatement(server.connection)
            statement.set_sql_query(sql)
            reader = pa.RecordBatchReader.from_stream(statement.execute_query()[0])
            server.last_used = time.time()
        return pa.RecordBatchReader.from_batches(reader.schema, _batches(reader, statement, server))


@cache
def engine() -> Engine:
    return Engine()


def _batches(
    reader: pa.RecordBatchReader, statement: adbc.AdbcStatement, server: _Server
) -> Iterator[pa.RecordBatch]:
    with statement, reader, _engine_errors():
        yield from reader
    server.last_used = time.time()


@contextmanager
def _engine_errors() -> Iterator[None]:
    try:
        yield
    except (adbc.Error, pa.ArrowException, OSError) as error:
        raise explain(str(error)) from error


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    """Sail reads its settings from the environment as it starts. The user's own win."""
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
