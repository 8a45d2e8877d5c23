"""What one statement works with: its namespace, its snapshots and its scratch files."""

import shutil
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import quote
from lakeway.targets.local.engine import engine
from standin.arrays import with_spark_types
from standin.errors import SqlError
from standin.metastore import full_name
from standin.sql.translate import translate
from standin.table import ROW, write_rows

QUERY_STARTS = ("SELECT", "WITH", "VALUES", "(", "TABLE")
_MAX_IN_MEMORY = 64 << 20


class Relation(NamedTuple):
    names: list
    schema: pa.Schema
    location: Path

    @property
    def sql(self):
        columns = (
            name if name == ROW else f"c{at} AS {quote(name)}" for at, name in enumerate(self.names)
        )
        is_folder = self.location.is_dir()
        folder = engine().reach(self.location if is_folder else self.location.parent)
        path = f"{folder}/{'' if is_folder else self.location.name}"
        return f"(SELECT {', '.join(columns)} FROM parquet.{quote(path)})"


class Context:
    def __init__(self, workspace, namespace, statement=None):
        """`statement` is the warehouse's. A test's own SQL has none."""
        self._statement, self.is_user = statement, statement is not None
        self.workspace, self.namespace = workspace, namespace
        self.metastore, self.storage = workspace.metastore, workspace.storage
        self.with_clause = ""  # that came before a write
        self.relations = {}  # by the names that `hold` and `name_version` give
        self._snapshots = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if "scratch" in vars(self):
            shutil.rmtree(self.scratch)

    @cached_property
    def scratch(self):
        return self.metastore.new_folder("scratch")

    def name(self, cursor):
        return full_name(cursor.name(), self.namespace)

    def require_right(self, name):
        if self.is_user and (why := self.workspace.rights.refusal(name, self._statement.sql)):
            raise SqlError("INSUFFICIENT_PERMISSIONS", f"Insufficient privileges: {why}")

    def take_effect(self):
        """Called before any change: a cancelled statement ends here, and a later cancel loses."""
        if self.is_user:
            self._statement.take_effect()

    def commit(self, table, *arguments, **changes):
        self.take_effect()
        table.commit(*arguments, **changes)

    @contextmanager
    def writing(self, name):
        self.require_right(name)
        with self.metastore.lock(name):
            yield self.metastore.table(name)

    def snapshot(self, table):
        return self._snapshots.setdefault(table.id, table.latest)

    def hold(self, rows):
        """A name by which this statement's queries can read these rows."""
        file = write_rows(self.scratch, rows)
        return self._named(Relation(rows.column_names, rows.schema, file.path))

    def name_version(self, version, numbered=False):
        if not len(version.schema):
            message = "The table has no columns yet. Write to it with mergeSchema first."
            raise SqlError("DELTA_READ_TABLE_WITHOUT_COLUMNS", message)
        names = version.schema.names + [ROW] * numbered
        return self._named(Relation(names, version.schema, version.location))

    def _named(self, relation):
        name = f"_standin_{len(self.relations)}"
        self.relations[name] = relation
        return name

    def query(self, sql):
        if self.with_clause:
            is_nested = sql.lstrip()[:4].upper() == "WITH"
            sql = f"{self.with_clause}\n" + (f"SELECT * FROM ({sql}\n)" if is_nested else sql)
        return self.fetch(translate(self, sql, self.namespace))

    def columns_of(self, sql):
        return self.query(f"SELECT * FROM ({sql}\n) LIMIT 0").schema

    def fetch(self, sql):
        """Run SQL that is already in the engine's terms."""
        try:
            rows = self._gather(engine().query(sql))
        except LakewayError as error:
            if "larger than max" not in error.cause:
                raise
            # One row is too large for the engine's connection.
            folder = f"{engine().reach(self.scratch)}/{uuid4().hex}"
            engine().query(f"INSERT OVERWRITE DIRECTORY '{folder}' USING parquet {sql}").read_all()
            rows = pq.read_table(folder)
        return with_spark_types(rows)

    def _gather(self, reader):
        """A large result is mapped from a file, which stays readable once it is removed."""
        batches, size = [], 0
        for batch in reader:
            batches.append(batch)
            size += batch.get_total_buffer_size()
            if size > _MAX_IN_MEMORY:
                break
        else:
            return pa.Table.from_batches(batches, reader.schema)
        path = str(self.scratch / uuid4().hex)
        with pa.ipc.new_stream(path, reader.schema) as writer:
            for source in (batches, reader):
                for batch in source:
                    writer.write_batch(batch)
        return pa.ipc.open_stream(pa.memory_map(path)).read_all()

    def version_as_of(self, table, kind, value):
        if kind.upper() == "VERSION":
            number = Cursor(value.strip("'")).integer()
            if number >= len(table.versions):
                message = f"Cannot time travel to version {number}: the last is "
                raise SqlError("DELTA_VERSION_NOT_FOUND", f"{message}{table.latest.number}.")
            return table.versions[number]
        time = self.fetch(f"SELECT unix_millis(CAST({value} AS TIMESTAMP))")[0][0].as_py()
        if time < table.versions[0].time_ms:
            message = f"The timestamp {value} is before the earliest version."
            raise SqlError("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", message)
        if time > table.latest.time_ms:
            message = f"The timestamp {value} is after the latest version."
            raise SqlError("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message)
        return [version for version in table.versions if version.time_ms <= time][-1]


def read_query(cursor):
    if cursor.accept("TABLE"):
        return f"SELECT * FROM {cursor.rest()}"
    if not cursor.sees(*QUERY_STARTS):
        raise cursor.error("a query")
    return cursor.rest()


def counts(**numbers):
    return pa.table({name: pa.array([number], pa.int64()) for name, number in numbers.items()})
