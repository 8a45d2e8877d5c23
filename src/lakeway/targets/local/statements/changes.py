"""What the statements that change a table's rows have in common."""

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.merge import Assignment
from lakeway.sql.names import TableName, quote
from lakeway.sql.types import cast
from lakeway.targets.local import delta_log
from lakeway.targets.local.statements.context import Context
from lakeway.targets.local.write import LocalWrite


def read_target(context: Context, cursor: Cursor, next_word: str) -> tuple[TableName, str]:
    """The table, and the SQL for its alias if it has one."""
    name = context.existing_table(cursor)
    if cursor.at_end or cursor.sees(next_word):
        return name, ""
    cursor.accept("AS")
    return name, f" AS {quote(cursor.identifier())}"


def schema_of(write: LocalWrite) -> pa.Schema:
    if write.table is None:
        raise LakewayError(f"{write.name} was dropped while this statement waited for it")
    return write.table.schema


def require_columns(write: LocalWrite) -> pa.Schema:
    if not schema_of(write).names:
        remedy = "Load files into it with mergeSchema, or add columns with ALTER TABLE."
        raise LakewayError(f"{write.name} has no columns yet", remedy=remedy)
    return schema_of(write)


def assigned_column(assignment: Assignment, schema: pa.Schema) -> str | None:
    """The lower-case name of the column that is set as a whole, rather than in one field."""
    first, *rest = (part.lower() for part in assignment.column)
    is_field = rest and first in map(str.lower, schema.names)
    return None if is_field or len(rest) > 1 else [first, *rest][-1]


def with_casts(assignments: list[Assignment], schema: pa.Schema) -> list[Assignment]:
    """Databricks casts what is assigned, such as text to a date, where the engine refuses."""
    simple = {field.name.lower(): field.type for field in schema if not field.type.num_fields}
    return [
        each._replace(value=cast(each.value, simple[column])) if column in simple else each
        for each in assignments
        for column in [assigned_column(each, schema)]
    ]


def run_on_engine(context: Context, write: LocalWrite, sql: str) -> dict[str, int]:
    """Have the engine change the table, and read from its commit how many rows it changed."""
    before = write.delta.version() if write.delta else -1
    context.query(sql).read_all()
    table = delta_log.open_table(write.path)
    has_committed = table.version() > before
    metrics = next(table.history(1)).get("operationMetrics", {}) if has_committed else {}
    return {
        verb: int(metrics.get(f"numTargetRows{verb}", metrics.get(f"num{verb}Rows", 0)))
        for verb in ("Updated", "Deleted", "Inserted")
    }
