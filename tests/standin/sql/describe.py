"""DESCRIBE and SHOW."""

import json
import re
from fnmatch import fnmatchcase

import pyarrow as pa

from lakeway.sql.names import quote
from lakeway.sql.types import TIMESTAMP
from standin.metastore import View, full_name
from standin.types import catalog_string, comment_of, described_field

_TEXT_MAP = pa.map_(pa.string(), pa.string())
_HISTORY = pa.schema(
    {
        "version": pa.int64(),
        "timestamp": TIMESTAMP,
        "userName": pa.string(),
        "operation": pa.string(),
        "operationParameters": _TEXT_MAP,
        "readVersion": pa.int64(),
        "operationMetrics": _TEXT_MAP,
        "userMetadata": pa.string(),
        "engineInfo": pa.string(),
    }
)
_OBJECT_HEADINGS = {
    "TABLES": ("database", "tableName"),
    "VIEWS": ("namespace", "viewName"),
    "VOLUMES": ("database", "volume_name"),
}


def describe(context, cursor):
    cursor.expect("DESCRIBE", "DESC")
    kind = cursor.accept("HISTORY", "DETAIL", "QUERY", "TABLE")
    if kind == "QUERY" or cursor.sees("SELECT", "WITH"):
        return _texts(_column_rows(context.columns_of(cursor.rest())), *_COLUMN_HEADINGS)
    is_extended = cursor.accept("EXTENDED", "FORMATTED")
    name = context.name(cursor)
    limit = cursor.integer() if kind == "HISTORY" and cursor.accept("LIMIT") else None
    as_json = is_extended and cursor.accept("AS JSON")
    cursor.expect_end()
    if kind == "HISTORY":
        versions = context.metastore.table(name).versions[::-1][:limit]
        return pa.Table.from_pylist(list(map(_history_row, versions)), _HISTORY)
    if kind == "DETAIL":
        return _detail(name, context.metastore.table(name))
    if as_json:
        described = _as_json(name, context.metastore.table_or_view(name))
        return pa.table({"json_metadata": [json.dumps(described)]})
    version = _definition(context, name)
    rows = _column_rows(version.schema)
    if version.partition_by:
        rows += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
        rows += _column_rows(map(version.schema.field, version.partition_by))
    return _texts(rows, *_COLUMN_HEADINGS)


_COLUMN_HEADINGS = ("col_name", "data_type", "comment")


def _definition(context, name):
    found = context.metastore.table_or_view(name)
    return found if isinstance(found, View) else found.latest


def _column_rows(fields):
    return [(field.name, catalog_string(field.type), comment_of(field)) for field in fields]


def _texts(rows, *headings):
    columns = [pa.array([row[at] for row in rows], pa.string()) for at in range(len(headings))]
    return pa.table(columns, names=headings)


def _history_row(version):
    def as_text(pairs):
        return {key: None if value is None else str(value) for key, value in pairs.items()}

    return {
        "version": version.number,
        "timestamp": version.time_ms * 1000,
        "userName": "tester@example.com",
        "operation": version.operation,
        "operationParameters": as_text(version.parameters),
        "readVersion": version.number - 1 if version.number else None,
        "operationMetrics": as_text(version.metrics),
        "engineInfo": "Stand-in",
    }


def _detail(name, table):
    version = table.latest
    detail = {
        "format": ["delta"],
        "id": [table.id],
        "name": [".".join(name)],
        "description": pa.array([version.comment], pa.string()),
        "location": [table.storage_location],
        "createdAt": pa.array([table.versions[0].time_ms * 1000], TIMESTAMP),
        "lastModified": pa.array([version.time_ms * 1000], TIMESTAMP),
        "partitionColumns": pa.array([version.partition_by], pa.list_(pa.string())),
        "numFiles": [len(version.files)],
        "sizeInBytes": [sum(file.size for file in version.files)],
        "properties": pa.array([version.properties], _TEXT_MAP),
    }
    return pa.table(detail)


def _as_json(name, found):
    if isinstance(found, View):
        version, own = found, _view_json(found)
    else:
        version, own = found.latest, {"provider": "delta", "location": found.storage_location}
    described = {
        "table_name": name[2],
        "catalog_name": name[0],
        "namespace": [name[1]],
        "schema_name": name[1],
        "type": found.kind,
        **own,
        "columns": list(map(described_field, version.schema)),
        "partition_columns": version.partition_by,
        "comment": version.comment,
        "table_properties": version.properties,
    }
    return {key: value for key, value in described.items() if value}


def _view_json(view):
    parts = (
        each if re.fullmatch(r"(?a)(?!\d)\w+", each) else quote(each) for each in view.namespace
    )
    return {
        "view_text": view.query,
        "view_original_text": view.query,
        "view_catalog_and_namespace": ".".join(parts),
        "view_query_output_columns": view.own_names,
    }


def show(context, cursor):
    cursor.expect("SHOW")
    what = cursor.expect(
        "CATALOGS", "SCHEMAS", "DATABASES", "COLUMNS", "TBLPROPERTIES", *_OBJECT_HEADINGS
    )
    metastore, namespace = context.metastore, context.namespace
    if what == "TBLPROPERTIES":
        pairs = sorted(_definition(context, context.name(cursor)).properties.items())
        return _texts(pairs, "key", "value")
    if what == "CATALOGS":
        return _texts(_matching(cursor, metastore.catalogs), "catalog")
    within = cursor.name() if cursor.accept("IN", "FROM") else None
    if what == "COLUMNS":
        schema = _definition(context, full_name(within or [""], namespace)).schema
        return _texts(_column_rows(schema), "col_name")
    if what in ("SCHEMAS", "DATABASES"):
        catalog = full_name(within or namespace[:1], ())[0]
        return _texts(_matching(cursor, metastore.catalog(catalog)), "databaseName")
    name = full_name(within or namespace, namespace[:1])
    found = dict(getattr(metastore.schema(name), "volumes" if what == "VOLUMES" else "tables"))
    names = [each for each in found if what != "VIEWS" or isinstance(found[each], View)]
    rows = _texts([(name[1], *each) for each in _matching(cursor, names)], *_OBJECT_HEADINGS[what])
    if what == "VOLUMES":
        return rows
    return rows.append_column("isTemporary", pa.repeat(False, len(rows)))


def _matching(cursor, names):
    patterns = ["*"]
    if cursor.accept("LIKE") or cursor.token.kind == "string":
        patterns = cursor.string().lower().split("|")
    cursor.expect_end()
    return [(name,) for name in sorted(names) if any(fnmatchcase(name, each) for each in patterns)]
