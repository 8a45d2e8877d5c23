"""Statements about a table as a whole."""

import json
from contextlib import contextmanager

import pyarrow as pa

from lakeway.sql.create_table import read_create_table
from standin.errors import SqlError
from standin.metastore import View, full_name, quoted
from standin.sql.context import counts, read_query
from standin.sql.locations import require_usable, split_location
from standin.table import NTZ_FEATURE, Table, has_ntz
from standin.types import find_field

CREATE_PHRASES = ("CREATE TABLE", "CREATE OR REPLACE TABLE", "REPLACE TABLE")


@contextmanager
def creating(context, statement, url):
    """The table to commit to, which is listed afterwards, or None if it exists and stays."""
    metastore, name = context.metastore, full_name(statement.name, context.namespace)
    context.require_right(name)
    siblings = metastore.schema(name).tables
    with metastore.lock(name):
        if name[2] in siblings and not statement.replaces:
            if not statement.may_exist:
                raise already_exists(name)
            yield None
            return
        if url is not None:
            require_usable(context, name, url := url.rstrip("/"))
        if name[2] in siblings or statement.must_exist:
            table = metastore.table(name)
            _require_replaceable(name, table, url)
        else:
            table = Table(metastore.new_folder("tables"))
            table.url = url
        yield table
        siblings[name[2]] = table


def _require_replaceable(name, table, url):
    if table.is_shallow:
        message = f"The shallow clone {quoted(name)} cannot be replaced. Drop it first."
        raise SqlError("UC_COMMAND_NOT_SUPPORTED", message)
    if url not in (None, table.url):
        message = f"The location of {quoted(name)} is {table.storage_location}, not {url}."
        raise SqlError("DELTA_TABLE_LOCATION_MISMATCH", message)


def create(context, cursor):
    cursor, url = split_location(cursor)
    statement = read_create_table(cursor)
    with creating(context, statement, url) as table:
        if table is None:
            return None
        rows = context.query(read_query(cursor)) if statement.has_query else None
        schema = pa.schema(statement.columns) if rows is None else rows.schema
        properties = dict(statement.properties)
        # A protocol feature, once there, stays.
        if has_ntz(schema) or NTZ_FEATURE in table.latest.properties:
            properties[NTZ_FEATURE] = "supported"
        partition_by = tuple(find_field(each, schema).name for each in statement.partition_by)
        verb = "CREATE OR REPLACE" if statement.replaces else "CREATE"
        context.commit(
            table,
            ("REPLACE" if statement.must_exist else verb)
            + (" TABLE" if rows is None else " TABLE AS SELECT"),
            rows,
            parameters={
                "partitionBy": json.dumps(partition_by),
                "properties": json.dumps(properties),
            },
            metrics={} if rows is None else {"numOutputRows": len(rows)},
            schema=schema,
            partition_by=partition_by,
            properties=properties,
            comment=statement.comment,
            files=(),
        )
    # Databricks gives these columns, and no row.
    return None if rows is None else counts(num_affected_rows=0, num_inserted_rows=0).slice(0, 0)


def already_exists(name):
    message = f"Cannot create table or view {quoted(name)} because it already exists."
    return SqlError("TABLE_OR_VIEW_ALREADY_EXISTS", message)


def drop(context, cursor):
    wants_view = cursor.expect("DROP TABLE", "DROP VIEW") == "DROP VIEW"
    may_be_missing = cursor.accept("IF EXISTS")
    metastore, name = context.metastore, context.name(cursor)
    cursor.accept("PURGE")
    cursor.expect_end()
    context.require_right(name)
    with metastore.lock(name):
        if may_be_missing and not metastore.find(name):
            return
        if isinstance(metastore.table_or_view(name), View) != wants_view:
            message = f"{quoted(name)} is a {'table' if wants_view else 'view'}."
            raise SqlError("WRONG_COMMAND_FOR_OBJECT_TYPE", message)
        context.take_effect()
        del metastore.schema(name).tables[name[2]]


def truncate(context, cursor):
    cursor.expect("TRUNCATE TABLE")
    name = context.name(cursor)
    cursor.expect_end()
    with context.writing(name) as table:
        context.commit(
            table, "TRUNCATE", metrics={"numRemovedFiles": len(table.latest.files)}, files=()
        )


def restore(context, cursor):
    cursor.expect("RESTORE TABLE", "RESTORE")
    name = context.name(cursor)
    cursor.accept("TO")
    kind = cursor.expect("VERSION AS OF", "TIMESTAMP AS OF").split()[0]
    value = cursor.rest()
    with context.writing(name) as table:
        now, then = table.latest, context.version_as_of(table, kind, value)
        features = {key: now.properties[key] for key in now.properties if key == NTZ_FEATURE}
        removed, restored = set(now.files) - set(then.files), set(then.files) - set(now.files)
        context.commit(
            table,
            "RESTORE",
            parameters={"version": None, "timestamp": None, kind.lower(): value.strip("'")},
            metrics={"numRemovedFiles": len(removed), "numRestoredFiles": len(restored)},
            schema=then.schema,
            partition_by=then.partition_by,
            properties=then.properties | features,
            comment=then.comment,
            files=then.files,
        )
    return counts(
        table_size_after_restore=sum(file.size for file in then.files),
        num_of_files_after_restore=len(then.files),
        num_removed_files=len(removed),
        num_restored_files=len(restored),
    )


def maintain(context, cursor):
    """OPTIMIZE and VACUUM show in the history, and change no file."""
    verb = cursor.expect("OPTIMIZE", "VACUUM")
    name = context.name(cursor)
    cursor.accept("FULL", "LITE")
    with context.writing(name) as table:
        if verb == "OPTIMIZE":
            if len(table.latest.files) > 1:
                context.commit(table, "OPTIMIZE")
        elif cursor.accept("RETAIN") and cursor.integer() < 168:
            message = "The retention period is shorter than 168 hours."
            raise SqlError("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", message)
        elif "DRY" not in cursor.rest().upper():
            context.commit(table, "VACUUM START")
            context.commit(table, "VACUUM END")
    return pa.table({"path": [table.storage_location]})
