"""Send each statement to the function that runs it."""

import re
from collections.abc import Callable

import pyarrow as pa

from lakeway.core import interrupts, journal
from lakeway.core.errors import LakewayError, suggest
from lakeway.core.wording import excerpt
from lakeway.sql.cursor import Cursor
from lakeway.sql.effects import CREATE_TABLE
from lakeway.sql.names import Namespace, TableName, quote
from lakeway.targets.local.engine import engine
from lakeway.targets.local.folders import Folders, stamp_of
from lakeway.targets.local.parity import probes
from lakeway.targets.local.statements import (
    containers,
    describe,
    insert,
    maintenance,
    merge,
    tables,
    update,
    views,
)
from lakeway.targets.local.statements.context import QUERY_STARTS, Context, read_query

Handler = Callable[[Context, Cursor], pa.Table | None]

_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"


class LocalSession:
    def __init__(self, folders: Folders, namespace: Namespace) -> None:
        self._context = Context(folders, namespace)

    @property
    def namespace(self) -> Namespace:
        return self._context.namespace

    def schema_of(self, query: str) -> pa.Schema:
        return probes.remembered(self._context.rewriter().rewrite(query), self.stamp(query))

    def stamp(self, query: str) -> object:
        """It differs whenever the query's rows may."""
        rewriter = self._context.rewriter()
        expanded = rewriter.with_paths(query)
        without_links = re.sub(r"delta\.`[^`]*`", "", expanded)  # Each process has its own.
        read = [*rewriter.tables_read, *rewriter.files_read]
        return without_links, tuple((path, stamp_of(path)) for path in read)

    def tables_in(self, query: str) -> set[TableName]:
        """Those behind its views too."""
        (rewriter := self._context.rewriter()).with_paths(query)
        return rewriter.names_read

    def execute(self, sql: str) -> pa.RecordBatchReader:
        interrupts.check()
        journal.sent(sql)
        cursor = Cursor(sql)
        if cursor.sees("WITH"):
            cursor = _with_clause_moved_inside(self._context, cursor)
        if cursor.sees(*QUERY_STARTS, "TABLE"):
            return self._context.query(read_query(cursor))
        if cursor.accept("EXPLAIN"):
            return engine().query(f"EXPLAIN {self._context.rewriter().rewrite(read_query(cursor))}")
        phrase = cursor.sees(*sorted(_HANDLERS, key=len, reverse=True))
        if phrase is None:
            first_words = " ".join(sql.upper().split()[:2])
            raise LakewayError(
                f"{excerpt(sql, 40)} is not a statement that runs locally",
                remedy=suggest(first_words, ["SELECT", *_HANDLERS]),
            )
        result = _HANDLERS[phrase](self._context, cursor)
        return (pa.table({}) if result is None else result).to_reader()


def _with_clause_moved_inside(context: Context, cursor: Cursor) -> Cursor:
    """`WITH q AS (...) INSERT INTO t SELECT` as `INSERT INTO t WITH q AS (...) SELECT`."""
    clause = cursor.until("INSERT INTO", "INSERT OVERWRITE", "MERGE INTO", "MERGE WITH")
    if cursor.sees("INSERT"):
        head = cursor.until("SELECT", "VALUES", "( SELECT")
        return Cursor(f"{head} {clause} {cursor.rest()}")
    if cursor.sees("MERGE"):
        head = cursor.until("USING")
        cursor.expect("USING")
        source = cursor.until("ON")
        alias = quote(context.rewriter().alias_of(source)[0])
        return Cursor(f"{head} USING ({clause} SELECT * FROM {source}) AS {alias} {cursor.rest()}")
    return Cursor(cursor.sql)


def _use(context: Context, cursor: Cursor) -> None:
    cursor.expect("USE")
    if cursor.accept("CATALOG"):
        catalog = context.namespace.catalog_name([cursor.text()])
        schema = Namespace(catalog).schema_name("default")
    else:
        cursor.accept("SCHEMA", "DATABASE")
        schema = context.namespace.schema_name(cursor.name())
    cursor.expect_end()
    context.folders.require_schema(schema)
    context.namespace = Namespace(*schema)


def _set(context: Context, cursor: Cursor) -> None:
    cursor.expect("SET")
    if cursor.text().lower() != _RETENTION_CHECK.lower():
        raise LakewayError(f"the only setting that can be changed locally is {_RETENTION_CHECK}")
    cursor.expect("=")
    context.checks_retention = cursor.expect("TRUE", "FALSE") == "TRUE"
    cursor.expect_end()


_HANDLERS: dict[str, Handler] = {
    "USE": _use,
    "SET": _set,
    "CREATE CATALOG": containers.create_catalog,
    "DROP CATALOG": containers.drop_catalog,
    **dict.fromkeys(["CREATE SCHEMA", "CREATE DATABASE"], containers.create_schema),
    **dict.fromkeys(["DROP SCHEMA", "DROP DATABASE"], containers.drop_schema),
    "CREATE VOLUME": containers.create_volume,
    "DROP VOLUME": containers.drop_volume,
    **dict.fromkeys(CREATE_TABLE, tables.create),
    "ALTER TABLE": tables.alter,
    "TRUNCATE": tables.truncate,
    "DROP TABLE": tables.drop,
    **dict.fromkeys(views.CREATE_PHRASES, views.create),
    "DROP VIEW": views.drop,
    "INSERT": insert.insert,
    "UPDATE": update.update,
    "DELETE": update.delete,
    "MERGE": merge.merge,
    **dict.fromkeys(["DESCRIBE", "DESC"], describe.describe),
    "SHOW": describe.show,
    "RESTORE": maintenance.restore,
    "OPTIMIZE": maintenance.optimize,
    "VACUUM": maintenance.vacuum,
}
