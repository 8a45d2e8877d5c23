"""CREATE, DROP and USE of catalogs, schemas and volumes."""

from standin.errors import SqlError
from standin.metastore import Schema, Volume, full_name, quoted

KINDS = ("CATALOG", "SCHEMA", "DATABASE", "VOLUME")


def create(context, cursor):
    cursor.expect("CREATE")
    kind = cursor.expect(*KINDS).replace("DATABASE", "SCHEMA")
    may_exist = cursor.accept("IF NOT EXISTS")
    name = _name(context, kind, cursor.name())
    if cursor.accept("COMMENT"):
        cursor.string()
    cursor.expect_end()
    context.require_right(name)
    siblings = _siblings(context.metastore, name)
    context.take_effect()
    if kind == "VOLUME":
        new = Volume(context.metastore.new_folder("volumes"))
    else:
        new = Schema() if kind == "SCHEMA" else {"default": Schema()}
    if siblings.setdefault(name[-1], new) is not new and not may_exist:
        raise SqlError(f"{kind}_ALREADY_EXISTS", f"The {kind.lower()} {quoted(name)} exists.")


def drop(context, cursor):
    cursor.expect("DROP")
    kind = cursor.expect(*KINDS).replace("DATABASE", "SCHEMA")
    may_be_missing = cursor.accept("IF EXISTS")
    name = _name(context, kind, cursor.name())
    cascades = cursor.accept("CASCADE", "RESTRICT") == "CASCADE"
    cursor.expect_end()
    context.require_right(name)
    metastore = context.metastore
    try:
        if kind == "CATALOG":
            is_in_use = metastore.catalog(name[0]) not in ({}, {"default": Schema()})
        else:
            found = metastore.schema(name) if kind == "SCHEMA" else metastore.volume(name)
            is_in_use = kind == "SCHEMA" and found != Schema()
    except SqlError:
        if may_be_missing:
            return
        raise
    if is_in_use and not cascades:
        raise SqlError(f"{kind}_NOT_EMPTY", f"The {kind.lower()} {quoted(name)} is not empty.")
    context.take_effect()
    _siblings(metastore, name).pop(name[-1], None)


def use(context, cursor):
    cursor.expect("USE")
    if cursor.accept("CATALOG"):
        context.metastore.catalog(cursor.text().lower())
    else:
        cursor.accept("SCHEMA", "DATABASE")
        context.metastore.schema(_name(context, "SCHEMA", cursor.name()))
    cursor.expect_end()


def _name(context, kind, parts):
    return full_name(parts, context.namespace[: ("CATALOG", "SCHEMA", "VOLUME").index(kind)])


def _siblings(metastore, name):
    if len(name) == 3:
        return metastore.schema(name).volumes
    return metastore.catalog(name[0]) if len(name) == 2 else metastore.catalogs
