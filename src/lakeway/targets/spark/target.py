"""The Spark target. It keeps no state, so it takes no loads or copies."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from uuid import uuid4

import pyarrow as pa

from lakeway.connectors.spark import Channel, Cluster, SparkError
from lakeway.core.errors import LakewayError
from lakeway.formats.parquet_files import read_all
from lakeway.formats.stores import LocalStore, Store
from lakeway.formats.trees import LocalTree, ProjectPaths, Tree
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import STATE_SCHEMA, Namespace, SchemaName, TableName, quote
from lakeway.sql.writing import no_rows
from lakeway.targets import holding
from lakeway.targets.protocol import Held, Kind, SandboxTarget, Session, TableWrite
from lakeway.targets.spark.write import SparkWrite

_CHANGES_THE_SESSION = (
    *("USE", "SET", "RESET", "DECLARE", "CACHE", "ADD"),
    *(
        f"CREATE {replace}{word}"
        for replace in ("", "OR REPLACE ")
        for word in ("TEMP", "TEMPORARY")
    ),
)


class SparkSession:
    def __init__(self, cluster: Cluster, namespace: Namespace) -> None:
        self.namespace, self._cluster = namespace, cluster
        self._own: Channel | None = None

    def execute(self, sql: str) -> pa.RecordBatchReader:
        cursor = Cursor(sql)
        if cursor.sees(*_CHANGES_THE_SESSION):
            self._own = self._own or self._cluster.open(self.namespace)
        if cursor.accept("USE CATALOG"):  # Apache Spark knows only its synonym.
            sql = f"SET CATALOG {cursor.rest()}"
        return (self._own or self._cluster.shared(self.namespace)).run(sql)


class SparkTarget:
    def __init__(self, cluster: Cluster, project: Path) -> None:
        self.connection: str | None = cluster.name
        self._cluster, self._paths = cluster, ProjectPaths(project)

    def session(self, namespace: Namespace) -> Session:
        return SparkSession(self._cluster, namespace)

    def writing(
        self, table: TableName, *, batch_size: int | None = None
    ) -> AbstractContextManager[TableWrite]:
        return self._opened(table, None)

    def rehearsing(
        self, table: TableName, plan: list[str] | None = None
    ) -> AbstractContextManager[TableWrite]:
        return self._opened(table, [] if plan is None else plan)

    @contextmanager
    def holding(self, query: str, schema: pa.Schema, namespace: Namespace) -> Iterator[Held]:
        channel, own = self._cluster.shared(namespace), SchemaName(namespace.catalog, STATE_SCHEMA)
        table = TableName(*own, f"held_{holding.hour()}_{uuid4().hex[:16]}")
        if own.schema not in self.schemas(own.catalog):
            channel.rows(f"CREATE SCHEMA IF NOT EXISTS {own.sql}")
        for name in self.objects(own):
            if (found := re.match(r"held_(\d+)_", name)) and holding.hour() - int(
                found[1]
            ) > holding.KEPT_HOURS:
                channel.rows(f"DROP TABLE IF EXISTS {TableName(*own, name).sql}")
        try:
            channel.rows(holding.creation(table, query, schema))
            yield holding.held_in(table, schema, channel.run)
        finally:
            with suppress(LakewayError):
                channel.rows(f"DROP TABLE IF EXISTS {table.sql}")

    @contextmanager
    def receiving(
        self, files: Sequence[Path], schema: pa.Schema, namespace: Namespace
    ) -> Iterator[str]:
        channel, views = self._cluster.shared(namespace), list[str]()
        try:
            for batch in read_all(files, schema):
                views.append(f"received_{uuid4().hex}")
                channel.upload(pa.table(batch), views[-1])
            parts = " UNION ALL ".join(f"SELECT * FROM {view}" for view in views)
            yield f"({parts})" if views else no_rows(schema)
        finally:
            with suppress(LakewayError):
                for view in views:
                    channel.rows(f"DROP VIEW IF EXISTS {view}")

    def locate(self, path: str, downloads: Path) -> tuple[Tree, PurePath]:
        return LocalTree(self._paths.name_of), self._paths.local_path(path)

    def locate_external(self, url: str, downloads: Path) -> None:
        return None

    def reaches(self, name: str) -> bool:
        return False

    def store(self, path: str) -> tuple[Store, PurePath]:
        return LocalStore(), self._paths.local_path(path)

    def tables_with_state(self) -> Iterator[TableName]:
        return iter(())

    def catalogs(self) -> list[str]:
        return self._listed("SHOW CATALOGS", 0)

    def schemas(self, catalog: str) -> list[str]:
        return [
            each.rpartition(".")[2] for each in self._listed(f"SHOW SCHEMAS IN {quote(catalog)}", 0)
        ]

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        views = []
        with suppress(SparkError):  # Not every catalog has views.
            views = self._listed(f"SHOW VIEWS IN {schema.sql}", 1)
        tables = self._listed(f"SHOW TABLES IN {schema.sql}", 1)
        return {name: "view" if name in views else "table" for name in tables}

    def sandboxed(
        self, folder: Path, namespace: Namespace, as_of: dt.datetime | None
    ) -> SandboxTarget:
        from lakeway.targets.spark.sandbox import SparkSandbox

        if as_of:
            raise LakewayError("a run on Spark cannot be replayed", remedy="Leave out --replay.")
        return SparkSandbox(self._cluster, self._paths.project)

    @contextmanager
    def _opened(self, table: TableName, plan: list[str] | None) -> Iterator[TableWrite]:
        with TemporaryDirectory(prefix="lakeway-") as folder:
            yield SparkWrite(self, self._cluster, table, Path(folder), plan)

    def _listed(self, sql: str, column: int) -> list[str]:
        rows = (
            each for each in self._cluster.shared(None).rows(sql) if not each.get("isTemporary")
        )
        return sorted(list(each.values())[column].lower() for each in rows)
