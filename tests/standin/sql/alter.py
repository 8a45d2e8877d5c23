"""ALTER TABLE. Each change is one commit."""

import json

import pyarrow as pa

from lakeway.sql.types import is_list, list_of, read_type, type_name
from standin.errors import SqlError
from standin.sql.tables import already_exists
from standin.types import find_field, widens


def alter(context, cursor):
    cursor.expect("ALTER TABLE")
    with context.writing(name := context.name(cursor)) as table:
        if cursor.accept("RENAME TO"):
            _move(context, cursor, name, table)
            return
        operation, change = _CHANGES[cursor.expect(*_CHANGES)]
        changes = change(table.latest, cursor)
        cursor.expect_end()
        context.commit(table, operation, **changes)


def _move(context, cursor, old, table):
    new = context.name(cursor)
    cursor.expect_end()
    context.require_right(new)
    if new[0] != old[0]:
        raise SqlError("INVALID_PARAMETER_VALUE", "A table cannot move to another catalog.")
    siblings = context.metastore.schema(new).tables
    context.take_effect()
    if new == old or siblings.setdefault(new[2], table) is not table:
        raise already_exists(new)
    del context.metastore.schema(old).tables[old[2]]


def _set(version, cursor):
    given = cursor.options()
    parameters = {"properties": json.dumps(given)}
    return {"properties": version.properties | given, "parameters": parameters}


def _unset(version, cursor):
    cursor.accept("IF EXISTS")
    keys = cursor.bracketed(cursor.text)
    return {
        "properties": {key: each for key, each in version.properties.items() if key not in keys}
    }


def _add(version, cursor):
    def column():
        *parents, name = cursor.name()
        field = pa.field(name, read_type(cursor))
        if cursor.sees("NOT NULL"):
            message = "NOT NULL in ALTER TABLE ADD COLUMNS is not supported."
            raise SqlError("DELTA_OPERATION_NOT_ALLOWED", message)
        if cursor.accept("COMMENT"):
            field = field.with_metadata({"comment": cursor.string()})
        is_first = cursor.accept("FIRST")
        after = cursor.identifier() if cursor.accept("AFTER") else None

        def insert(fields):
            if name.lower() in (each.name.lower() for each in fields):
                raise SqlError("FIELD_ALREADY_EXISTS", f"The column `{name}` already exists.")
            at = fields.index(find_field(after, fields)) + 1 if after else len(fields)
            fields.insert(0 if is_first else at, field)

        return parents, insert

    schema = version.schema
    for parents, insert in _listed(cursor, column):
        schema = _edited(schema, parents, insert)
    return {"schema": schema}


def _drop(version, cursor):
    _require_mapping(version, "DROP")
    may_be_missing = cursor.accept("IF EXISTS")
    schema = version.schema
    for *parents, name in _listed(cursor, cursor.name):

        def remove(fields, name=name):
            if not may_be_missing or name.lower() in (each.name.lower() for each in fields):
                fields.remove(find_field(name, fields))
            if not fields:
                raise SqlError("CANNOT_DROP_ALL_COLUMNS", "The last column cannot be dropped.")

        schema = _edited(schema, parents, remove)
    if set(version.partition_by) - set(schema.names):
        message = "A partition column cannot be dropped."
        raise SqlError("DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN", message)
    return {"schema": schema}


def _rename(version, cursor):
    _require_mapping(version, "RENAME")
    old = find_field(cursor.identifier(), version.schema)
    cursor.expect("TO")
    new = cursor.identifier()
    return {
        "schema": _with_field(version.schema, [old.name], lambda field: field.with_name(new)),
        "partition_by": tuple(new if each == old.name else each for each in version.partition_by),
    }


def _change(version, cursor):
    def change(field):
        match cursor.expect("TYPE", "COMMENT", "DROP NOT NULL"):
            case "COMMENT":
                return field.with_metadata({"comment": cursor.string()})
            case "DROP NOT NULL":
                return field.with_nullable(True)
        new = read_type(cursor)
        may_widen = version.has("delta.enableTypeWidening") and widens(field.type, new)
        if new != field.type and not may_widen:
            raise SqlError(
                "DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP",
                f"Cannot change {field.name} from {type_name(field.type)} to {type_name(new)}.",
            )
        return field.with_type(new)

    return {"schema": _with_field(version.schema, cursor.name(), change)}


def _listed(cursor, item):
    return cursor.bracketed(item) if cursor.sees("(") else cursor.separated(item)


def _require_mapping(version, verb):
    if not version.maps_columns:
        message = f"{verb} COLUMN needs column mapping: set delta.columnMapping.mode to name."
        raise SqlError(f"DELTA_UNSUPPORTED_{verb}_COLUMN", message)


def _edited(schema, path, edit):
    """With the list of fields of the struct at this path edited in place."""

    def change(field):
        if not pa.types.is_struct(field.type):
            raise SqlError("DELTA_ADD_COLUMN_PARENT_NOT_STRUCT", f"{field.name} is not a struct.")
        fields = list(field.type)
        edit(fields)
        return field.with_type(pa.struct(fields))

    return _with_field(schema, path, change)


def _with_field(schema, path, change):
    return pa.schema(list(_changed(pa.field("", pa.struct(schema)), path, change).type))


def _changed(field, path, change):
    if not path:
        return change(field)
    type_ = field.type
    if pa.types.is_map(type_):
        inner = [pa.field("key", type_.key_type), pa.field("value", type_.item_type)]
    else:
        inner = [type_.field(at) for at in range(type_.num_fields)]
    at = inner.index(find_field(path[0], inner))
    inner[at] = _changed(inner[at], path[1:], change)
    if pa.types.is_map(type_):
        return field.with_type(pa.map_(inner[0].type, inner[1].type))
    return field.with_type(list_of(inner[0].type) if is_list(type_) else pa.struct(inner))


_CHANGES = {
    "SET TBLPROPERTIES": ("SET TBLPROPERTIES", _set),
    "UNSET TBLPROPERTIES": ("UNSET TBLPROPERTIES", _unset),
    **dict.fromkeys(["ADD COLUMNS", "ADD COLUMN"], ("ADD COLUMNS", _add)),
    **dict.fromkeys(["DROP COLUMNS", "DROP COLUMN"], ("DROP COLUMNS", _drop)),
    "RENAME COLUMN": ("RENAME COLUMN", _rename),
    **dict.fromkeys(["ALTER COLUMN", "CHANGE COLUMN"], ("CHANGE COLUMN", _change)),
}
