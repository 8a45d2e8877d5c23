"""CREATE and DROP of catalogs, schemas and volumes."""

from pathlib import Path

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import SchemaName
from lakeway.targets.local.statements.context import Context


def create_catalog(context: Context, cursor: Cursor) -> None:
    cursor.expect("CREATE CATALOG")
    may_exist = cursor.accept("IF NOT EXISTS")
    name = context.namespace.catalog_name(cursor.name())
    exists = name in context.folders.catalogs()
    _create(
        context,
        cursor,
        context.folders.catalog(name),
        f"the catalog {name}",
        exists and not may_exist,
    )


def create_schema(context: Context, cursor: Cursor) -> None:
    cursor.expect("CREATE SCHEMA", "CREATE DATABASE")
    may_exist = cursor.accept("IF NOT EXISTS")
    name = context.namespace.schema_name(cursor.name())
    exists = name.schema in context.folders.schemas(name.catalog)
    _create(
        context,
        cursor,
        context.folders.schema(name),
        f"the schema {name}",
        exists and not may_exist,
    )


def create_volume(context: Context, cursor: Cursor) -> None:
    cursor.expect("CREATE VOLUME")
    may_exist = cursor.accept("IF NOT EXISTS")
    name = context.table_name(cursor)
    context.folders.require_schema(name.parent)
    folder = context.folders.path(name, "volume")
    _create(context, cursor, folder, f"the volume {name}", folder.exists() and not may_exist)


def _create(context: Context, cursor: Cursor, folder: Path, what: str, clashes: bool) -> None:
    if cursor.accept("COMMENT"):
        cursor.string()
    cursor.expect_end()
    if clashes:
        raise already_exists(what)
    context.folders.make(folder)


def already_exists(what: str) -> LakewayError:
    return LakewayError(f"{what} already exists", remedy="Add IF NOT EXISTS to keep it.")


def drop_catalog(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP CATALOG")
    may_be_missing = cursor.accept("IF EXISTS")
    name, folders = context.namespace.catalog_name(cursor.name()), context.folders
    cascades = _cascades(cursor)
    if may_be_missing and name not in folders.catalogs():
        return
    has_contents = folders.schemas(name) != ["default"] or folders.objects(
        SchemaName(name, "default")
    )
    _drop(
        context, folders.catalog(name), f"the catalog {name}", bool(has_contents) and not cascades
    )


def drop_schema(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP SCHEMA", "DROP DATABASE")
    may_be_missing = cursor.accept("IF EXISTS")
    name, folders = context.namespace.schema_name(cursor.name()), context.folders
    cascades = _cascades(cursor)
    if may_be_missing and not folders.has_schema(name):
        return
    has_contents = bool(folders.objects(name))
    _drop(context, folders.schema(name), f"the schema {name}", has_contents and not cascades)


def drop_volume(context: Context, cursor: Cursor) -> None:
    cursor.expect("DROP VOLUME")
    may_be_missing = cursor.accept("IF EXISTS")
    name = context.table_name(cursor)
    cursor.expect_end()
    folder = context.folders.path(name, "volume")
    if folder.exists():
        context.folders.remove(folder)
    elif not may_be_missing:
        raise LakewayError(f"there is no volume {name}", remedy="SHOW VOLUMES lists them.")


def _cascades(cursor: Cursor) -> bool:
    choice = cursor.accept("CASCADE", "RESTRICT")
    cursor.expect_end()
    return choice == "CASCADE"


def _drop(context: Context, folder: Path, what: str, is_in_use: bool) -> None:
    if is_in_use:
        raise LakewayError(f"{what} is not empty", remedy="Add CASCADE to drop all that is in it.")
    if folder.exists():
        context.folders.remove(folder)
