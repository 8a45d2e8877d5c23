"""CREATE, ALTER, TRUNCATE and DROP of tables."""

import logging
import re

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.create_table import read_column, read_create_table, require_distinct
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import find_column
from lakeway.sql.types import storage_type, type_name
from lakeway.targets.local.statements.changes import schema_of
from lakeway.targets.local.statements.containers import already_exists
from lakeway.targets.local.statements.context import Context, read_query
from lakeway.targets.local.statements.insert import inserted, stage
from lakeway.targets.local.write import LocalWrite, locked
from lakeway.targets.protocol import Change, TableState

log = logging.getLogger(__name__)

# The others turn on features of the file layout, which local tables do without.
_DELTA_PROPERTIES = (
    "delta.appendOnly",
    "delta.deletedFileRetentionDuration",
    "delta.enableDeletionVectors",
    "delta.logRetentionDuration",
)


def create(context: Context, cursor: Cursor) -> pa.Table | None:
    statement = read_create_table(cursor)
    name = context.named(statement.name)
    context.folders.require_schema(name.parent)
    if statement.must_exist:
        context.folders.require_table(name)
    with context.writing(name) as write:
        if write.table and statement.may_exist:
            return None
        if write.table and not statement.replaces:
            raise already_exists(f"the table {name}")
        rows = context.query(read_query(cursor)) if statement.has_query else None
        schema = pa.schema(statement.columns if rows is None else map(_storable, rows.schema))
        require_distinct(schema.names)
        files, count = ([], 0) if rows is None else stage(rows, schema, write)
        operation = "CREATE OR REPLACE TABLE" if statement.replaces else "CREATE TABLE"
        operation = "REPLACE TABLE" if statement.must_exist else operation
        change = Change(
            operation + (" AS SELECT" if statement.has_query else ""),
            schema,
            files,
            overwrite=write.table is not None,
            partition_by=[find_column(each, schema.names, name) for each in statement.partition_by],
            state=_emptied(write, "REPLACE"),
        )
        write.commit(change, properties=_kept(statement.properties), comment=statement.comment)
    return inserted(count) if statement.has_query else None


def alter(context: Context, cursor: Cursor) -> None:
    cursor.expect("ALTER TABLE")
    name = context.existing_table(cursor)
    cursor.expect("ADD COLUMNS", "ADD COLUMN")
    read_all = cursor.bracketed if cursor.sees("(") else cursor.separated
    columns = read_all(lambda: read_column(cursor))
    cursor.expect_end()
    if not all(column.nullable for column in columns):
        raise LakewayError("a column added to a table cannot be NOT NULL")
    with context.writing(name) as write:
        schema = pa.schema([*schema_of(write), *columns])
        require_distinct(schema.names)
        write.commit(Change("ADD COLUMNS", schema))


def truncate(context: Context, cursor: Cursor) -> None:
    cursor.expect("TRUNCATE TABLE")
    name = context.existing_table(cursor)
    cursor.expect_end()
    with context.writing(name) as write:
        state = _emptied(write, "TRUNCATE")
        write.commit(Change("TRUNCATE", schema_of(write), overwrite=True, state=state))


def drop(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP TABLE")
    may_be_missing = cursor.accept("IF EXISTS")
    name = context.stored_name(cursor)
    cursor.accept("PURGE")
    cursor.expect_end()
    with locked(context.folders, name):
        if not may_be_missing or context.folders.kind_of(name):
            context.folders.require_table(name)
            context.folders.remove(context.folders.path(name))


def _emptied(write: LocalWrite, statement: str) -> TableState | None:
    emptied = write.state().emptied(statement)
    return None if emptied == write.state() else emptied


def _storable(column: pa.Field) -> pa.Field:
    type_ = storage_type(column.type)
    if re.search(r"\bVOID\b(?!:)", type_name(type_)):
        cause = f"column {column.name} has no type, since all that it holds is NULL"
        raise LakewayError(cause, remedy="Give it one with CAST.")
    if pa.types.is_interval(column.type) or pa.types.is_duration(column.type):
        cause = f"column {column.name} is an interval, which a local table cannot hold"
        raise LakewayError(cause, remedy="CAST it to BIGINT or STRING.")
    return pa.field(column.name, type_)


def _kept(properties: dict[str, str]) -> dict[str, str]:
    kept = {}
    for key, value in properties.items():
        if key.startswith("delta.") and key not in _DELTA_PROPERTIES:
            log.warning("The table property %s has no effect locally", key)
        else:
            kept[key] = value
    return kept
