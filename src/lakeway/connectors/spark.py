"""A Spark cluster, reached by Spark Connect."""

import logging
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib import import_module
from itertools import chain, islice
from typing import Any
from unittest.mock import patch
from urllib.parse import quote, urlsplit
from uuid import uuid4

import pyarrow as pa

from lakeway.connectors.settings import SparkConnection
from lakeway.core import hidden_pandas, interrupts, journal
from lakeway.core.errors import LakewayError, extra
from lakeway.core.wording import one_line
from lakeway.sql.names import Namespace

# As on a Databricks warehouse, and on the embedded engine.
_SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.ansi.enabled": "true"}
_RETRIES = 4  # The client's own would wait ten minutes for a server that is not there.
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class SparkError(LakewayError):
    def __init__(self, cause: str, place: str, kind: str) -> None:
        super().__init__(cause, place=place)
        self.kind = kind  # such as TABLE_OR_VIEW_NOT_FOUND


class Cluster:
    """Nothing is sent before it is used."""

    def __init__(self, name: str, settings: SparkConnection) -> None:
        self.name, self._settings = name, settings
        self._shared: dict[Namespace | None, Channel] = {}
        self._lock = threading.RLock()

    @cached_property
    def namespace(self) -> Namespace:
        [row] = self.shared(None).rows("SELECT current_catalog(), current_database()")
        return Namespace(*map(str.lower, row.values()))

    def shared(self, namespace: Namespace | None) -> "Channel":
        """For statements that leave the session as it is."""
        with self._lock:
            if namespace not in self._shared:
                is_own = namespace is not None and namespace == self.namespace
                self._shared[namespace] = self.shared(None) if is_own else self.open(namespace)
            return self._shared[namespace]

    def open(self, namespace: Namespace | None) -> "Channel":
        channel = Channel(self.name, self._address())
        if namespace and namespace != self.namespace:
            channel.rows(f"USE {namespace.schema_name([namespace.schema]).sql}")
        return channel

    def test(self) -> str:
        [row] = self.shared(None).rows("SELECT version() AS version")
        return f"Spark {row['version'].split()[0]}, catalog {self.namespace.catalog}"

    def _address(self) -> str:
        url, own = self._settings.url, self._settings
        given = {"token": own.token, "x-databricks-cluster-id": own.cluster_id}
        parameters = "".join(
            f";{key}={quote(text, safe='')}" for key, text in given.items() if text
        )
        return (url if "/;" in url or not parameters else url.rstrip("/") + "/") + parameters


class Channel:
    """One session."""

    def __init__(self, name: str, address: str) -> None:
        self._place = f"connection {name}"
        import_client()
        from pyspark.sql.connect.client import DefaultChannelBuilder
        from pyspark.sql.connect.client.retries import DefaultPolicy
        from pyspark.sql.connect.session import SparkSession

        is_near = urlsplit(address.partition(";")[0]).hostname in _LOOPBACK
        options = [("grpc.enable_http_proxy", 0)] if is_near else None
        with self._errors():
            self._spark = SparkSession(DefaultChannelBuilder(address, options))
            weakref.finalize(self, _close, self._spark.client)
            self._spark.client.set_retry_policies([DefaultPolicy(max_retries=_RETRIES)])
            for key, value in _SETTINGS.items():
                self._spark.conf.set(key, value)

    def run(self, sql: str) -> pa.RecordBatchReader:
        journal.sent(sql)
        tables = self._tables(sql)
        first = list(islice(tables, 1))
        batches = (batch for table in chain(first, tables) for batch in table.to_batches())
        return pa.RecordBatchReader.from_batches(
            first[0].schema if first else pa.schema([]), batches
        )

    def rows(self, sql: str) -> list[dict[str, Any]]:
        return list(self.run(sql).read_all().to_pylist())

    def upload(self, rows: pa.Table, view: str) -> None:
        from pyspark.sql.pandas.types import from_arrow_schema

        schema = from_arrow_schema(rows.schema, prefer_timestamp_ntz=True)
        with self._errors():
            self._spark.createDataFrame(rows, schema).createOrReplaceTempView(view)

    def _tables(self, sql: str) -> Iterator[pa.Table]:
        """`toArrow` would hold them all in memory."""
        spark, tag = self._spark, uuid4().hex
        with interrupts.cancelling(lambda: spark.interruptTag(tag)), self._errors():
            spark.addTag(tag)  # It marks what this thread sends.
            try:
                plan = spark.sql(sql)._plan.to_proto(spark.client)
                replies = spark.client.to_table_as_iterator(plan, {})
                tables = (each for each in replies if isinstance(each, pa.Table))
                first = list(islice(tables, 1))
            finally:
                spark.removeTag(tag)
            yield from chain(first, tables)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        from pyspark.errors import PySparkException

        try:
            yield
        except PySparkException as error:
            text = re.split(r"\s*(?:SQLSTATE:|\nJVM stacktrace)", str(error))[0]
            kind = re.search(r"\[([A-Z_]+)", text)
            if re.search("RETRIES_EXCEEDED|StatusCode.UNAVAILABLE", text):
                remedy = "Check the address, and that Spark Connect is running there."
                raise LakewayError("there is no answer", place=self._place, remedy=remedy) from None
            raise SparkError(one_line(text, 600), self._place, kind[1] if kind else "") from None


def _close(client: Any) -> None:
    """The client would do so only while Python ends, when it may wait for ever for a thread."""
    client.set_retry_policies([])
    with suppress(Exception):
        client.release_session()
    client.close()


@cache
def import_client() -> None:
    hidden_pandas.reveal()
    # Under `python -c` it would take itself for its own tests, and end the process.
    as_if_interactive = patch.object(sys, "ps1", getattr(sys, "ps1", ""), create=True)
    with extra("spark"), warnings.catch_warnings(action="ignore"), as_if_interactive:
        for module in ("grpc", "pandas", "pyspark.sql.connect.session"):  # Plain pyspark lacks two.
            import_module(module)
    for logger in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(logger).disabled = True
