"""The CREATE TABLE statement, and column definitions."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.types import read_type


@dataclass
class CreateTable:
    replaces: bool
    must_exist: bool
    may_exist: bool
    name: list[str]
    columns: list[pa.Field] = field(default_factory=list)
    partition_by: list[str] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    comment: str | None = None
    has_query: bool = False  # The cursor is left at its start.


def read_create_table(cursor: Cursor) -> CreateTable:
    phrase = cursor.expect("CREATE TABLE", "CREATE OR REPLACE TABLE", "REPLACE TABLE")
    replaces = "REPLACE" in phrase
    may_exist = not replaces and bool(cursor.accept("IF NOT EXISTS"))
    statement = CreateTable(replaces, "CREATE" not in phrase, may_exist, cursor.name())
    if cursor.sees("("):
        items = cursor.bracketed(lambda: _read_column_or_key(cursor))
        statement.columns = [item for item in items if item is not None]
    while not (cursor.at_end or statement.has_query):
        _read_clause(cursor, statement)
    if statement.has_query and statement.columns:
        raise LakewayError("CREATE TABLE has both columns and a query", remedy="Keep one of them.")
    return statement


def read_column(cursor: Cursor) -> pa.Field:
    column = pa.field(cursor.identifier(), read_type(cursor))
    while phrase := cursor.accept("NOT NULL", "PRIMARY KEY", "COMMENT"):
        if phrase == "COMMENT":
            column = column.with_metadata({"comment": cursor.string()})
        else:
            column = column.with_nullable(False)
    if unsupported := cursor.sees("DEFAULT", "GENERATED", "CHECK"):
        raise LakewayError(
            f"column {column.name}: {unsupported} is not supported locally",
            remedy="Give or check the value in the statement that writes the row.",
        )
    return column


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise LakewayError(f"two columns are named {name}", remedy="Rename one of them.")


def _read_column_or_key(cursor: Cursor) -> pa.Field | None:
    if cursor.accept("CONSTRAINT"):
        cursor.identifier()
    elif not cursor.sees("PRIMARY KEY", "FOREIGN KEY"):
        return read_column(cursor)
    cursor.expect("PRIMARY KEY", "FOREIGN KEY")
    cursor.until(",", ")")  # Databricks does not enforce keys either.
    return None


def _read_clause(cursor: Cursor, statement: CreateTable) -> None:
    def partition_column() -> str:
        name = cursor.identifier()
        if not cursor.sees(",", ")"):
            statement.columns.append(pa.field(name, read_type(cursor)))
        return name

    match cursor.expect("USING", "PARTITIONED BY", "CLUSTER BY", "COMMENT", "TBLPROPERTIES", "AS"):
        case "USING":
            cursor.expect("DELTA")
        case "PARTITIONED BY":
            statement.partition_by = cursor.bracketed(partition_column)
        case "CLUSTER BY":  # It only arranges files, so no result depends on it.
            _ = cursor.accept("AUTO") or cursor.bracketed(cursor.name)
        case "COMMENT":
            statement.comment = cursor.string()
        case "TBLPROPERTIES":
            statement.properties = cursor.options()
        case "AS":
            statement.has_query = True
