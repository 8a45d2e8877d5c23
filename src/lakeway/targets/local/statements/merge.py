"""MERGE, restated in the forms that the engine takes.

The schema evolves in a commit before the engine's, whose own evolution would drop every NOT NULL
and comment of the table.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import listing
from lakeway.sql.create_table import require_distinct
from lakeway.sql.cursor import Cursor
from lakeway.sql.evolution import conformed, with_new_fields
from lakeway.sql.merge import Assignment, Merge, When, read_merge
from lakeway.sql.names import quote
from lakeway.sql.types import storage_type
from lakeway.targets.local.statements import changes
from lakeway.targets.local.statements.context import Context, counts
from lakeway.targets.local.write import LocalWrite
from lakeway.targets.protocol import INFERRED, TYPE_SOURCE, UNKNOWN, Change, type_source

Columns = dict[str, pa.Field]  # by lower-case name

_NO_TYPE = (pa.string(), pa.null())


def merge(context: Context, cursor: Cursor) -> pa.Table:
    evolves = cursor.expect("MERGE INTO", "MERGE WITH SCHEMA EVOLUTION INTO") != "MERGE INTO"
    name, alias = changes.read_target(context, cursor, "USING")
    statement = read_merge(cursor)
    with context.writing(name) as write:
        old = changes.require_columns(write)
        source = _source_columns(context, statement)
        assigned = _assigned(statement, source, old)
        fields = [_evolved(field, assigned, write, evolves) for field in old]
        if evolves:
            new = assigned.keys() - set(map(str.lower, old.names))
            fields += [_added(context, statement, source[key]) for key in source if key in new]
        schema = pa.schema(fields)
        qualifier = _name_source(context, statement)
        for clause in statement.clauses:
            clause.assignments = changes.with_casts(clause.assignments, schema)
            if clause.star_except is not None:
                _spell_out_star(clause, qualifier, source, schema, evolves)
        with _columns_changed(write, old, schema):
            sql = f"MERGE INTO {name.sql}{alias} {statement.sql}"
            changed = changes.run_on_engine(context, write, sql)
    return counts(
        num_affected_rows=sum(changed.values()),
        num_updated_rows=changed["Updated"],
        num_deleted_rows=changed["Deleted"],
        num_inserted_rows=changed["Inserted"],
    )


def _source_columns(context: Context, statement: Merge) -> Columns:
    schema = context.columns_of(f"SELECT * FROM {statement.source}")
    if any(clause.star_except is not None for clause in statement.clauses):
        require_distinct(schema.names)
    return {field.name.lower(): pa.field(field.name, storage_type(field.type)) for field in schema}


def _assigned(statement: Merge, source: Columns, schema: pa.Schema) -> Columns:
    """The source's columns whose namesakes the statement sets."""
    names: set[str | None] = set()
    for clause in statement.clauses:
        names |= {changes.assigned_column(each, schema) for each in clause.assignments}
        if clause.star_except is not None:
            names |= source.keys() - clause.star_except
    return {key: field for key, field in source.items() if key in names}


def _evolved(field: pa.Field, assigned: Columns, write: LocalWrite, evolves: bool) -> pa.Field:
    type_ = assigned.get(field.name.lower(), field).type
    # A column that has had no values takes the source's type, as it would in a load.
    if (
        type_source(field) == UNKNOWN
        and type_ not in _NO_TYPE
        and not write.holds_values(field.name)
    ):
        return field.with_type(type_).with_metadata(field.metadata | {TYPE_SOURCE: INFERRED})
    return field.with_type(with_new_fields(field.type, type_)) if evolves else field


def _added(context: Context, statement: Merge, field: pa.Field) -> pa.Field:
    count = f"SELECT count({quote(field.name)}) FROM {statement.source}"
    if field.type in _NO_TYPE and not context.query(count).read_all()[0][0].as_py():
        return pa.field(field.name, pa.string(), metadata={TYPE_SOURCE: UNKNOWN})
    return field


def _name_source(context: Context, statement: Merge) -> str:
    """What its columns go by. The engine takes time travel and column aliases in a subquery."""
    alias, is_bare = context.rewriter().alias_of(statement.source)
    if is_bare:
        return statement.source
    statement.source = f"(SELECT * FROM {statement.source}) AS {quote(alias)}"
    return quote(alias)


def _spell_out_star(
    clause: When, qualifier: str, source: Columns, schema: pa.Schema, evolves: bool
) -> None:
    wanted = [field for field in schema if field.name.lower() not in (clause.star_except or ())]
    absent = [field.name for field in wanted if field.name.lower() not in source]
    pairs = [(source[field.name.lower()], field) for field in wanted if field.name not in absent]
    absent += [to.name for own, to in pairs if _fields_differ(own.type, to.type)]
    if absent and not evolves:
        raise LakewayError(
            f"* cannot set {listing(absent)}: the source's columns or fields are not the table's",
            remedy="Name the columns to set, or use MERGE WITH SCHEMA EVOLUTION.",
        )
    clause.assignments = [
        Assignment([to.name], conformed(f"{qualifier}.{quote(own.name)}", own.type, to.type))
        for own, to in pairs
    ]


def _fields_differ(one: pa.DataType, other: pa.DataType) -> bool:
    return bool(with_new_fields(one, other) != one or with_new_fields(other, one) != other)


@contextmanager
def _columns_changed(write: LocalWrite, old: pa.Schema, new: pa.Schema) -> Iterator[None]:
    """A merge that fails leaves the columns as they were."""
    if new != old:
        write.commit(Change("CHANGE COLUMNS", new))
    try:
        yield
    except (LakewayError, KeyboardInterrupt):
        if new != old:
            write.commit(Change("CHANGE COLUMNS", old))
        raise
