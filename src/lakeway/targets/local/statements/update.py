"""UPDATE and DELETE, which the engine carries out and commits."""

import re

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.merge import Assignment, assignments_sql, read_assignments
from lakeway.sql.names import quote, unquote
from lakeway.sql.tokens import tokenize
from lakeway.targets.local.statements import changes
from lakeway.targets.local.statements.context import Context, counts
from lakeway.targets.local.write import LocalWrite

_RANDOM_CALL = re.compile(
    r"\b(rand|randn|random|randstr|uniform|uuid|shuffle|monotonically_increasing_id) \("
)
_WHOLE_ROW = re.compile(r"\. \*|(?<!count )\( \*")


def update(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("UPDATE")
    name, alias = changes.read_target(context, cursor, "SET")
    cursor.expect("SET")
    assignments = read_assignments(cursor, "WHERE")
    condition = _read_condition(cursor)
    with context.writing(name) as write:
        assignments = changes.with_casts(assignments, changes.require_columns(write))
        sql = f"UPDATE {name.sql}{alias} SET {assignments_sql(assignments)} WHERE {condition}"
        # Nor does its UPDATE take a lambda in the condition, as many a restated function has.
        rows = f"SELECT 1 FROM {name.sql}{alias} WHERE {condition}"
        if _has_subquery(sql) or " -> " in context.rewriter().rewrite(rows):
            sql = _as_merge(write, alias, condition, assignments)
        return counts(num_affected_rows=changes.run_on_engine(context, write, sql)["Updated"])


def delete(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("DELETE FROM")
    name, alias = changes.read_target(context, cursor, "WHERE")
    condition = _read_condition(cursor)
    with context.writing(name) as write:
        if not changes.schema_of(write).names:
            return counts(num_affected_rows=0)
        sql = f"DELETE FROM {name.sql}{alias} WHERE {condition}"
        if _has_subquery(condition):
            sql = _as_merge(write, alias, condition, [])
        return counts(num_affected_rows=changes.run_on_engine(context, write, sql)["Deleted"])


def _read_condition(cursor: Cursor) -> str:
    if cursor.at_end:
        return "TRUE"
    cursor.expect("WHERE")
    if cursor.at_end:
        raise cursor.error("a condition")
    return cursor.rest()


def _has_subquery(sql: str) -> bool:
    return any(token.text.upper() == "SELECT" for token in tokenize(sql))


def _as_merge(write: LocalWrite, alias: str, condition: str, assignments: list[Assignment]) -> str:
    """The engine's UPDATE and DELETE take no subquery, but its MERGE does."""
    values = [each.value for each in assignments]
    keys = _columns_that_matter(" ".join([condition, *values]), changes.schema_of(write)) or ["1"]
    select = ", ".join(f"{value} AS _source_{at}" for at, value in enumerate(keys + values))
    source = f"SELECT DISTINCT {select} FROM {write.name.sql}{alias} WHERE {condition}"
    same = " AND ".join(f"{key} <=> _source_{at}" for at, key in enumerate(keys))
    settings = [
        each._replace(value=f"_source_{at}") for at, each in enumerate(assignments, len(keys))
    ]
    action = f"UPDATE SET {assignments_sql(settings)}" if settings else "DELETE"
    return (
        f"MERGE INTO {write.name.sql}{alias} USING ({source}\n) AS _source "
        f"ON {same} WHEN MATCHED THEN {action}"
    )


def _columns_that_matter(expressions: str, schema: pa.Schema) -> list[str]:
    """Rows that agree on these share one fate, so they can serve as a key."""
    words = [unquote(each.text).lower() for each in tokenize(expressions) if each.kind != "string"]
    if random := _RANDOM_CALL.search(" ".join(words)):
        raise LakewayError(
            f"{random[1]}() cannot stand beside a subquery or a lambda in UPDATE or DELETE",
            remedy="Store the random values in a table first, and MERGE from it.",
        )
    reads_all = _WHOLE_ROW.search(" ".join(words))
    return [quote(name) for name in schema.names if reads_all or name.lower() in words]
