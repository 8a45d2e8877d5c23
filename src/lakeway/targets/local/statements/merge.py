"""MERGE, restated in the forms that the engine takes."""

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.merge import Merge, read_merge
from lakeway.sql.names import quote
from lakeway.sql.types import storage_type
from lakeway.targets.local.statements import changes
from lakeway.targets.local.statements.context import Context, counts
from lakeway.targets.local.write import LocalWrite
from lakeway.targets.protocol import Change

_EVOLVING = "MERGE WITH SCHEMA EVOLUTION INTO"


def merge(context: Context, cursor: Cursor) -> pa.Table:
    phrase = cursor.expect("MERGE INTO", _EVOLVING)
    name, alias = changes.read_target(context, cursor, "USING")
    statement = read_merge(cursor)
    with context.writing(name) as write:
        schema = changes.require_columns(write)
        source = context.columns_of(f"SELECT * FROM {statement.source}")
        if phrase == _EVOLVING and (added := _assigned_new_columns(statement, source, schema)):
            # The engine adds a column only for `*`.
            write.commit(Change("ADD COLUMNS", pa.schema([*schema, *added])))
        statement.source = _as_subquery(context, statement, source, schema)
        for clause in statement.clauses:
            clause.assignments = changes.with_casts(clause.assignments, schema)
        sql = f"MERGE INTO {name.sql}{alias} {statement.sql}"
        changed = _run(context, write, sql, phrase)
    return counts(
        num_affected_rows=sum(changed.values()),
        num_updated_rows=changed["Updated"],
        num_deleted_rows=changed["Deleted"],
        num_inserted_rows=changed["Inserted"],
    )


def _assigned_new_columns(statement: Merge, source: pa.Schema, schema: pa.Schema) -> list[pa.Field]:
    assignments = [each for clause in statement.clauses for each in clause.assignments]
    assigned = {changes.assigned_column(each, schema) for each in assignments}
    new = assigned - set(map(str.lower, schema.names))
    return [pa.field(f.name, storage_type(f.type)) for f in source if f.name.lower() in new]


def _as_subquery(context: Context, statement: Merge, source: pa.Schema, schema: pa.Schema) -> str:
    """The source, with the text that `*` assigns to typed columns cast.

    In a subquery, the engine also takes time travel and column aliases.
    """
    has_star = any(clause.star for clause in statement.clauses)
    typed = {field.name.lower(): field for field in schema if field.type != pa.string()}
    casts = {
        field.name: changes.cast(quote(field.name), typed[field.name.lower()])
        for field in source
        if has_star and storage_type(field.type) == pa.string() and field.name.lower() in typed
    }
    alias, is_bare = context.rewriter().alias_of(statement.source)
    if is_bare and not casts:
        return statement.source  # Its columns may be written as schema.table.column.
    columns = ", ".join(f"{casts.get(name, quote(name))} AS {quote(name)}" for name in source.names)
    return f"(SELECT {columns if casts else '*'} FROM {statement.source}) AS {quote(alias)}"


def _run(context: Context, write: LocalWrite, sql: str, phrase: str) -> dict[str, int]:
    try:
        return changes.run_on_engine(context, write, sql, ("MERGE INTO", phrase))
    except LakewayError as error:
        # The engine adds a TIMESTAMP_NTZ column only to a table that has the feature.
        if "TimestampWithoutTimezone" not in error.cause:
            raise
    write.allow_timestamp_ntz()
    return changes.run_on_engine(context, write, sql, ("MERGE INTO", phrase))
