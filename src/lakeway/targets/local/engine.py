"""Sail, the embedded SQL engine, reached over Arrow Flight SQL. By default in this process."""

import atexit
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path

import adbc_driver_flightsql
import adbc_driver_manager as adbc
import pyarrow as pa

from lakeway.core import interrupts
from lakeway.core.errors import LakewayError
from lakeway.core.processes import keeping_ctrl_c
from lakeway.targets.local.compute import Compute
from lakeway.targets.local.engine_errors import OutOfMemoryError, explain
from lakeway.targets.local.port import require_private_port, shut_port

# gRPC drops a connection after 30 idle minutes, and a shut port takes no new one.
_MAX_IDLE_SECONDS = 20 * 60
_MEMORY_PER_ROW = 128 << 10  # of a batch
_SETTINGS = {
    "RUST_LOG": "off",
    "SAIL_RUNTIME__STACK_SIZE": str(512 << 20),
    "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
    "SAIL_RUNTIME__TEMPORARY_FILES__MAX_SIZE": str(1 << 50),
}
# A hash join cannot spill, and large batches leave a sort no room to merge what it has spilled.
_FRUGAL = {"SAIL_OPTIMIZER__PREFER_HASH_JOIN": "false", "SAIL_EXECUTION__BATCH_SIZE": "1024"}


class _Server:
    """A running engine. It stops when the last query that uses it is dropped."""

    def __init__(self, compute: Compute, *, is_frugal: bool) -> None:
        require_private_port()
        own = {
            "TOKIO_WORKER_THREADS": str(compute.cores),
            "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(compute.cores),
            "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(compute.memory),
            # Memory that runs out after the first rows have gone is past a second try.
            "SAIL_EXECUTION__BATCH_SIZE": str(min(compute.memory // _MEMORY_PER_ROW, 8192)),
        } | (_FRUGAL if is_frugal else {})
        with _environment(_SETTINGS | own), keeping_ctrl_c():  # Sail would shut down on it.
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
    def __init__(self, compute: Compute) -> None:
        self._compute, self._lock = compute, threading.Lock()
        self._servers: dict[bool, _Server] = {}  # by whether it is frugal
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
        """A frugal engine is slower, so it is the second try."""
        if "\0" in sql:  # The driver would silently cut the statement there.
            raise LakewayError("the SQL holds a NUL character", remedy="Write it as \\u0000.")
        with suppress(OutOfMemoryError):
            return self._begun(sql, is_frugal=False)
        return self._begun(sql, is_frugal=True)

    def _begun(self, sql: str, *, is_frugal: bool) -> pa.RecordBatchReader:
        with self._lock, _engine_errors():
            server = self._servers.get(is_frugal)
            if server is None or time.time() - server.last_used > _MAX_IDLE_SECONDS:
                server = _Server(self._compute, is_frugal=is_frugal)
            self._servers[is_frugal], server.last_used = server, time.time()
            statement = adbc.AdbcStatement(server.connection)
        with interrupts.cancelling(statement.cancel), _engine_errors():
            statement.set_sql_query(sql)
            reader = pa.RecordBatchReader.from_stream(statement.execute_query()[0])
        batches = _batches(reader, statement, server)
        first = list(islice(batches, 1))  # A join's hash table is built before its first row.
        return pa.RecordBatchReader.from_batches(reader.schema, chain(first, batches))


_CHOSEN: ContextVar[Engine | None] = ContextVar("engine", default=None)


def engine() -> Engine:
    return _CHOSEN.get() or _own()


@contextmanager
def using(chosen: Engine) -> Iterator[None]:
    """For the work in this block, and that of the threads that it starts."""
    token = _CHOSEN.set(chosen)
    try:
        yield
    finally:
        _CHOSEN.reset(token)


@cache
def _own() -> Engine:
    return Engine(Compute.model_construct())


def _batches(
    reader: pa.RecordBatchReader, statement: adbc.AdbcStatement, server: _Server
) -> Iterator[pa.RecordBatch]:
    with statement, reader, interrupts.cancelling(statement.cancel), _engine_errors():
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
