"""A debug run on Spark, where there are no clones: it reads, and withholds every write."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import pyarrow as pa

from lakeway.core import journal
from lakeway.sql.cursor import Cursor
from lakeway.sql.effects import only_reads
from lakeway.sql.names import Namespace, TableName
from lakeway.targets.protocol import Held, Session, TableWrite, Versions
from lakeway.targets.spark.target import SparkSession, SparkTarget

_HARMLESS = ("USE", "CREATE TEMP VIEW", "CREATE TEMPORARY VIEW")


class _Reading(SparkSession):
    def execute(self, sql: str) -> pa.RecordBatchReader:
        if not (
            only_reads(sql) or Cursor(sql.upper().replace("OR REPLACE", "", 1)).sees(*_HARMLESS)
        ):
            raise journal.WithheldError(f"send to {self._cluster.name}: {sql.strip()}")
        return super().execute(sql)


class SparkSandbox(SparkTarget):
    def session(self, namespace: Namespace) -> Session:
        return _Reading(self._cluster, namespace)

    @contextmanager
    def writing(self, table: TableName, *, batch_size: int | None = None) -> Iterator[TableWrite]:
        with self.rehearsing(table, plan := list[str]()) as write:
            yield write
        for statement in plan:
            journal.withheld(f"send to {self.connection}: {statement}")

    @contextmanager
    def holding(self, query: str, schema: pa.Schema, namespace: Namespace) -> Iterator[Held]:
        ask = self.session(namespace).execute
        count = ask(f"SELECT count(*) FROM ({query}\n)").read_all()[0][0].as_py()
        yield Held(f"({query}\n)", schema, count, ask)

    def written(self) -> list[TableName]:
        return []

    def changed_views(self) -> list[TableName]:
        return []

    def versions(self, table: TableName) -> AbstractContextManager[Versions]:
        return nullcontext(Versions(None, None))

    def query(self, sql: str) -> pa.RecordBatchReader:
        return self._cluster.shared(None).run(sql)

    def discard(self) -> None:
        return
