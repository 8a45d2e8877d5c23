"""DESCRIBE and SHOW."""

import re
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa

from lakeway.sql.cursor import Cursor
from lakeway.sql.names import SchemaName, quote
from lakeway.sql.types import TIMESTAMP, storage_type, type_name
from lakeway.targets.local import delta_log
from lakeway.targets.local.statements.context import Context, read_query

_TEXT_MAP = pa.map_(pa.string(), pa.string())
_COLUMNS = pa.schema(dict.fromkeys(["col_name", "data_type", "comment"], pa.string()))
_HISTORY = pa.schema(
    {
        "version": pa.int64(),
        "timestamp": TIMESTAMP,
        "operation": pa.string(),
        "operationParameters": _TEXT_MAP,
        "operationMetrics": _TEXT_MAP,
        "engineInfo": pa.string(),
    }
)


def describe(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("DESCRIBE", "DESC")
    word = cursor.token.text
    kind = cursor.accept("HISTORY", "DETAIL", "QUERY", "TABLE")
    if kind and (cursor.at_end or cursor.sees(".")):  # a table of that name
        return describe(context, Cursor(f"DESCRIBE {quote(word)}{cursor.rest()}"))
    if kind == "HISTORY":
        return _history(context, cursor)
    if kind == "DETAIL":
        return _detail(context, cursor)
    if kind == "QUERY" or cursor.sees("SELECT", "WITH"):
        return _column_table(context.columns_of(read_query(cursor)))
    cursor.accept("EXTENDED", "FORMATTED")
    return _column_table(_columns(context, cursor))


def show(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("SHOW")
    what = cursor.expect(
        "CATALOGS", "SCHEMAS", "DATABASES", "TABLES", "VIEWS", "VOLUMES", "COLUMNS"
    )
    namespace, folders = context.namespace, context.folders
    if what == "COLUMNS":
        cursor.expect("IN", "FROM")
        return pa.table({"col_name": pa.array(_columns(context, cursor).names, pa.string())})
    if what == "CATALOGS":
        return pa.table({"catalog": _matching(cursor, folders.catalogs())})
    within = cursor.name() if cursor.accept("IN", "FROM") else None
    if what in ("SCHEMAS", "DATABASES"):
        catalog = namespace.catalog_name(within) if within else namespace.catalog
        return pa.table({"databaseName": _matching(cursor, folders.schemas(catalog))})
    schema = namespace.schema_name(within or [namespace.schema])
    return _objects(context, cursor, schema, what)


def _objects(context: Context, cursor: Cursor, schema: SchemaName, what: str) -> pa.Table:
    kinds, headings = {
        "TABLES": (("table", "view"), ("database", "tableName")),
        "VIEWS": (("view",), ("namespace", "viewName")),
        "VOLUMES": (("volume",), ("database", "volume_name")),
    }[what]
    objects = context.folders.objects(schema)
    names = _matching(cursor, [name.split("/")[-1] for name in objects if objects[name] in kinds])
    table = pa.table([pa.repeat(schema.schema, len(names)), names], list(headings))
    if what == "VOLUMES":
        return table
    return table.append_column("isTemporary", pa.repeat(False, len(names)))


def _matching(cursor: Cursor, names: list[str]) -> pa.Array:
    if cursor.accept("LIKE") or cursor.token.kind == "string":
        patterns = cursor.string().lower().split("|")
        names = [name for name in names if any(fnmatchcase(name, each) for each in patterns)]
    cursor.expect_end()
    return pa.array(names, pa.string())


def _columns(context: Context, cursor: Cursor) -> pa.Schema:
    parts = cursor.name()
    cursor.expect_end()
    name = context.namespace.table_name(parts)
    is_temporary = len(parts) == 1 and name.table in context.temporary_views
    if not is_temporary and context.folders.kind_of(name) == "table":
        return delta_log.arrow_schema(delta_log.open_table(context.folders.path(name)))
    return context.columns_of(f"SELECT * FROM {'.'.join(map(quote, parts))}")


def _column_table(schema: pa.Schema) -> pa.Table:
    rows = [
        {
            "col_name": field.name,
            "data_type": _lower_case(type_name(storage_type(field.type))),
            "comment": (field.metadata or {}).get(b"comment"),
        }
        for field in schema
    ]
    return pa.Table.from_pylist(rows, _COLUMNS)


def _lower_case(type_text: str) -> str:
    """As Databricks prints a type. The names of fields keep their case."""
    words = r"(`(?:[^`]|``)*`:|\w+:)|\w+| "
    return re.sub(words, lambda word: word[1] or word[0].lower().strip(), type_text)


def _history(context: Context, cursor: Cursor) -> pa.Table:
    name = context.existing_table(cursor)
    limit = cursor.integer() if cursor.accept("LIMIT") else None
    cursor.expect_end()
    commits = delta_log.open_table(context.folders.path(name)).history(limit)
    return pa.Table.from_pylist([_history_row(commit) for commit in commits], _HISTORY)


def _history_row(commit: dict[str, Any]) -> dict[str, Any]:
    as_text = {
        key: {name: str(value) for name, value in (commit.get(key) or {}).items()}
        for key in ("operationParameters", "operationMetrics")
    }
    return commit | as_text | {"timestamp": commit["timestamp"] * 1000}


def _detail(context: Context, cursor: Cursor) -> pa.Table:
    name = context.existing_table(cursor)
    cursor.expect_end()
    table = delta_log.open_table(context.folders.path(name))
    metadata = table.metadata()
    sizes = (
        pa.table(table.get_add_actions())["size_bytes"].to_pylist() if table.schema().fields else []
    )
    detail = {
        "format": ["delta"],
        "id": [metadata.id],
        "name": [str(name)],
        "description": pa.array([metadata.description], pa.string()),
        "location": [str(context.folders.path(name))],
        "partitionColumns": pa.array([metadata.partition_columns], pa.list_(pa.string())),
        "numFiles": [len(sizes)],
        "sizeInBytes": [sum(sizes)],
        "properties": pa.array([metadata.configuration], _TEXT_MAP),
    }
    return pa.table(detail)
