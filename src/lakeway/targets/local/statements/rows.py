"""UPDATE, DELETE and MERGE, which the engine carries out and commits."""

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import TableName, quote, unquote
from lakeway.sql.tokens import tokenize
from lakeway.targets.local import delta_log
from lakeway.targets.local.statements.context import Context, counts
from lakeway.targets.local.write import LocalWrite


def update(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("UPDATE")
    name, alias = _read_target(context, cursor, "SET")
    cursor.expect("SET")
    assignments = cursor.separated(lambda: _read_assignment(cursor))
    condition = _read_condition(cursor)
    with context.writing(name) as write:
        require_columns(write)
        if _has_subquery(cursor.sql):
            sql = _as_merge(write, alias, condition, assignments)
        else:
            settings = ", ".join(f"{column} = {value}" for column, value in assignments)
            sql = f"UPDATE {name.sql}{alias} SET {settings} WHERE {condition}"
        return counts(num_affected_rows=_run(context, write, sql)["Updated"])


def delete(context: Context, cursor: Cursor) -> pa.Table:
    cursor.expect("DELETE FROM")
    name, alias = _read_target(context, cursor, "WHERE")
    condition = _read_condition(cursor)
    with context.writing(name) as write:
        if not schema_of(write).names:
            return counts(num_affected_rows=0)
        sql = f"DELETE FROM {name.sql}{alias} WHERE {condition}"
        if _has_subquery(condition):
            sql = _as_merge(write, alias, condition, [])
        return counts(num_affected_rows=_run(context, write, sql)["Deleted"])


def merge(context: Context, cursor: Cursor) -> pa.Table:
    phrase = cursor.expect("MERGE INTO", "MERGE WITH SCHEMA EVOLUTION INTO")
    name, alias = _read_target(context, cursor, "USING")
    with context.writing(name) as write:
        require_columns(write)
        sql = f"MERGE INTO {name.sql}{alias} {cursor.rest()}"
        try:
            changed = _run(context, write, sql, ("MERGE INTO", phrase))
        except LakewayError as error:
            # The engine adds a TIMESTAMP_NTZ column only to a table that has the feature.
            if "TimestampWithoutTimezone" not in error.cause:
                raise
            write.allow_timestamp_ntz()
            changed = _run(context, write, sql, ("MERGE INTO", phrase))
    return counts(
        num_affected_rows=sum(changed.values()),
        num_updated_rows=changed["Updated"],
        num_deleted_rows=changed["Deleted"],
        num_inserted_rows=changed["Inserted"],
    )


def schema_of(write: LocalWrite) -> pa.Schema:
    if write.table is None:
        raise LakewayError(f"{write.name} was dropped while this statement waited for it")
    return write.table.schema


def require_columns(write: LocalWrite) -> pa.Schema:
    if not schema_of(write).names:
        remedy = "Load files into it with mergeSchema, or add columns with ALTER TABLE."
        raise LakewayError(f"{write.name} has no columns yet", remedy=remedy)
    return schema_of(write)


def _read_target(context: Context, cursor: Cursor, next_word: str) -> tuple[TableName, str]:
    """The table, and the SQL for its alias if it has one."""
    name = context.existing_table(cursor)
    if cursor.at_end or cursor.sees(next_word):
        return name, ""
    cursor.accept("AS")
    return name, f" AS {quote(cursor.identifier())}"


def _read_assignment(cursor: Cursor) -> tuple[str, str]:
    column = ".".join(map(quote, cursor.name()))
    cursor.expect("=")
    return column, cursor.until(",", "WHERE")


def _read_condition(cursor: Cursor) -> str:
    if cursor.at_end:
        return "TRUE"
    cursor.expect("WHERE")
    if cursor.at_end:
        raise cursor.error("a condition")
    return cursor.rest()


def _has_subquery(sql: str) -> bool:
    return any(token.text.upper() == "SELECT" for token in tokenize(sql))


def _as_merge(
    write: LocalWrite, alias: str, condition: str, assignments: list[tuple[str, str]]
) -> str:
    """The engine's UPDATE and DELETE take no subquery, but its MERGE does.

    Rows that agree on every column that the statement mentions share one fate, so those columns
    serve as the key.
    """
    text = " ".join([condition, *(value for _, value in assignments)])
    words = {unquote(token.text).lower() for token in tokenize(text)}
    keys = [quote(name) for name in schema_of(write).names if name.lower() in words] or ["1"]
    values = [value for _, value in assignments]
    select = ", ".join(f"{value} AS _source_{at}" for at, value in enumerate(keys + values))
    source = f"SELECT DISTINCT {select} FROM {write.name.sql}{alias} WHERE {condition}"
    same = " AND ".join(f"{key} <=> _source_{at}" for at, key in enumerate(keys))
    settings = [f"{column} = _source_{at}" for at, (column, _) in enumerate(assignments, len(keys))]
    action = f"UPDATE SET {', '.join(settings)}" if settings else "DELETE"
    return (
        f"MERGE INTO {write.name.sql}{alias} USING ({source}\n) AS _source "
        f"ON {same} WHEN MATCHED THEN {action}"
    )


def _run(
    context: Context, write: LocalWrite, sql: str, prefix: tuple[str, str] = ("", "")
) -> dict[str, int]:
    """Have the engine change the table, and read from its commit how many rows it changed."""
    context.query(sql, prefix).read_all()
    table = delta_log.open_table(write.path)
    has_committed = write.delta is None or table.version() > write.delta.version()
    metrics = next(table.history(1)).get("operationMetrics", {}) if has_committed else {}
    return {
        verb: int(metrics.get(f"numTargetRows{verb}", metrics.get(f"num{verb}Rows", 0)))
        for verb in ("Updated", "Deleted", "Inserted")
    }
