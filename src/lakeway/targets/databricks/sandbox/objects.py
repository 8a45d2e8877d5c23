"""Views, schemas and drops, which a sandbox only notes."""

from dataclasses import replace

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import TableName
from lakeway.targets.databricks.sandbox.context import Context
from lakeway.targets.databricks.sandbox.names import View


def create_view(context: Context, cursor: Cursor) -> None:
    """It stays here, so that it also reads what is cloned later."""

    def column() -> str:
        name = cursor.identifier()
        cursor.until(",", ")")
        return name

    replaces = cursor.expect("CREATE VIEW", "CREATE OR REPLACE VIEW") != "CREATE VIEW"
    may_exist = cursor.accept("IF NOT EXISTS")
    clones, name = context.clones, context.new_name(cursor)
    if may_exist and clones.exists(name):
        return
    if not (replaces and clones.is_view(name)):
        context.require_free(name)
    listed = cursor.bracketed(column) if cursor.sees("(") else []
    cursor.until("AS")
    cursor.expect("AS")
    view = View(cursor.rest(), [context.namespace.catalog, context.namespace.schema])
    empty = context.send(f"SELECT * FROM {context.reading().expanded(name, view)[0]} LIMIT 0")
    with clones.changing(name):
        clones.stand_in(name, view=replace(view, columns=listed or empty.schema.names))


def drop(context: Context, cursor: Cursor) -> None:
    phrase, may_be_missing = cursor.expect("DROP TABLE", "DROP VIEW"), cursor.accept("IF EXISTS")
    clones, name = context.clones, context.name(cursor.name())
    if may_be_missing and not clones.exists(name):
        return
    if clones.is_view(context.existing(list(name))) != (phrase == "DROP VIEW"):
        raise LakewayError(f"{name} cannot be dropped by {phrase}")
    with clones.changing(name):
        clones.stand_in(name)


def create_schema(context: Context, cursor: Cursor) -> None:
    cursor.expect("CREATE SCHEMA", "CREATE DATABASE")
    may_exist, name = cursor.accept("IF NOT EXISTS"), context.namespace.schema_name(cursor.name())
    if not context.has_schema(name):
        context.clones.names.put_schema(name, exists=True)
    elif not may_exist:
        raise LakewayError(f"the schema {name} already exists", remedy="Add IF NOT EXISTS.")


def drop_schema(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP SCHEMA", "DROP DATABASE")
    may_be_missing, name = cursor.accept("IF EXISTS"), context.namespace.schema_name(cursor.name())
    if may_be_missing and not context.has_schema(name):
        return
    context.require_schema(name)
    clones = context.clones
    tables = [TableName(*name, each) for each in clones.tables(name)]
    if tables and not cursor.sees("CASCADE"):
        raise LakewayError(f"the schema {name} is not empty", remedy="Add CASCADE.")
    for table in tables:
        with clones.changing(table):
            clones.stand_in(table)
    clones.names.put_schema(name, exists=False)
