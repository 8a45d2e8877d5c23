"""INSERT, UPDATE and DELETE."""

import pyarrow as pa

from lakeway.sql.cursor import Cursor
from lakeway.sql.literals import literal
from lakeway.sql.merge import read_assignments
from lakeway.sql.names import quote
from lakeway.sql.types import cast
from standin.errors import SqlError
from standin.sql.assign import assigned_values, compute, current_values, read_target
from standin.sql.context import counts, read_query
from standin.sql.text import Text
from standin.table import ROW
from standin.types import find_field, require_distinct


def insert(context, cursor):
    overwrites = cursor.expect("INSERT INTO", "INSERT OVERWRITE") == "INSERT OVERWRITE"
    cursor.accept("TABLE")
    name = context.name(cursor)
    by_name = cursor.accept("BY NAME")
    has_list = cursor.sees("(") and not cursor.sees("( SELECT", "( WITH", "( VALUES", "( (")
    listed = cursor.bracketed(cursor.identifier) if has_list else []
    query = read_query(cursor)
    with context.writing(name) as table:
        schema = require_columns(table)
        given = context.columns_of(query).names if by_name else listed
        require_distinct(given)
        fields = [find_field(each, schema) for each in given] or list(schema)
        if not (queries := _typed_values(query, fields)):
            queries = [query]
            _require_width(len(context.columns_of(query)), fields)
        values = {field.name: f"c{at}" for at, field in enumerate(fields)}
        sources = (f"({each}\n) AS v({', '.join(values.values())})" for each in queries)
        rows = pa.concat_tables(
            compute(context, schema, values, source, by_position=not by_name) for source in sources
        )
        context.commit(
            table,
            "WRITE",
            rows,
            parameters={"mode": "Overwrite" if overwrites else "Append"},
            metrics={"numFiles": min(len(rows), 1), "numOutputRows": len(rows)},
            **({"files": ()} if overwrites else {}),
        )
    return counts(num_affected_rows=len(rows), num_inserted_rows=len(rows))


def _typed_values(query, fields):
    """Queries for a VALUES list, each value cast alone, so that none changes another's type."""

    def typed(value, field):
        return (
            value if field.type.num_fields and value.upper() != "NULL" else cast(value, field.type)
        )

    cursor = Cursor(query)
    if not cursor.accept("VALUES") or not cursor.sees("("):
        return None
    rows = cursor.separated(lambda: cursor.bracketed(lambda: _value(cursor)))
    if not cursor.at_end:
        return None
    for row in rows:
        _require_width(len(row), fields)
    listed = [", ".join(map(typed, row, fields)) for row in rows]
    if any(field.type.num_fields for field in fields):
        # The engine finds no common type for nested values, so each row is a query.
        return [f"SELECT {row}" for row in listed]
    return ["VALUES " + ", ".join(f"({row})" for row in listed)]


def _value(cursor):
    value = cursor.until(",", ")")
    return "NULL" if value.upper() == "DEFAULT" else value


def _require_width(width, fields):
    if width != len(fields):
        detail = "TOO_MANY" if width > len(fields) else "NOT_ENOUGH"
        message = f"The data has {width} columns, and the table takes {len(fields)}."
        raise SqlError(f"INSERT_COLUMN_ARITY_MISMATCH.{detail}_DATA_COLUMNS", message)


def require_columns(table):
    if not len(table.latest.schema):
        raise SqlError("DELTA_EMPTY_DATA", "The table has no columns yet. Use COPY INTO first.")
    return table.latest.schema


def update(context, cursor):
    cursor.expect("UPDATE")
    name, alias = read_target(context, cursor, "SET")
    cursor.expect("SET")
    assignments = read_assignments(cursor, "WHERE")
    with context.writing(name) as table:
        schema = require_columns(table)
        values = current_values(schema, alias) | assigned_values(assignments, schema, alias)
        source = _chosen_rows(context, cursor, table, alias)
        numbered = schema.append(pa.field(ROW, pa.int64()))
        rows = compute(context, numbered, values | {ROW: f"{quote(alias)}.{ROW}"}, source)
        if len(rows):
            context.commit(table, "UPDATE", rows, rows[ROW], metrics={"numUpdatedRows": len(rows)})
    return counts(num_affected_rows=len(rows))


def delete(context, cursor):
    cursor.expect("DELETE FROM")
    name, alias = read_target(context, cursor, "WHERE")
    with context.writing(name) as table:
        if not len(table.latest.schema):
            return counts(num_affected_rows=0)
        source = _chosen_rows(context, cursor, table, alias)
        gone = context.query(f"SELECT {quote(alias)}.{ROW} FROM {source}")[0]
        if len(gone):
            context.commit(table, "DELETE", None, gone, metrics={"numDeletedRows": len(gone)})
    return counts(num_affected_rows=len(gone))


def _chosen_rows(context, cursor, table, alias):
    source = f"{context.name_version(table.latest, numbered=True)} AS {quote(alias)}"
    if cursor.at_end:
        return source
    cursor.expect("WHERE")
    condition = Text(cursor.rest())
    # The table's `*` leaves out the rows' numbers.
    names = table.latest.schema.names
    fields = ", ".join(f"{literal(name)}, {quote(alias)}.{quote(name)}" for name in names)
    for at in range(len(condition)):
        if condition.sees(at, f"STRUCT ( {alias.upper()} . * )"):
            condition.replace(at, at + 6, f"named_struct({fields})")
    return f"{source} WHERE ({condition}\n)"
