"""What the statements of one session share."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import pyarrow as pa

from lakeway.core.errors import LakewayError, suggest
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace, TableName, is_path
from lakeway.targets.local import delta_log
from lakeway.targets.local.engine import engine
from lakeway.targets.local.engine_errors import UnknownColumnError
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.rewrite import Rewriter
from lakeway.targets.local.views import View
from lakeway.targets.local.write import LocalWrite, writing

QUERY_STARTS = ("SELECT", "WITH", "VALUES", "(")


@dataclass
class Context:
    folders: Folders
    namespace: Namespace
    temporary_views: dict[str, View] = field(default_factory=dict)
    checks_retention: bool = True

    def table_name(self, cursor: Cursor) -> TableName:
        return self.namespace.table_name(cursor.name())

    def stored_name(self, cursor: Cursor) -> TableName:
        """A temporary view hides the table of the same name."""
        parts = cursor.name()
        if len(parts) == 1 and parts[0].lower() in self.temporary_views:
            remedy = "Drop it with DROP VIEW, or give the table's schema too."
            raise LakewayError(f"{parts[0]} is a temporary view", remedy=remedy)
        return self.named(parts)

    def named(self, parts: Sequence[str]) -> TableName:
        """A table of the lakehouse may be given by its path."""
        if not is_path(parts):
            return self.namespace.table_name(parts)
        if parts[0].lower() == "delta" and (name := self.folders.table_at(parts[1])):
            return name
        cause = "only the tables of this environment's lakehouse can be written"
        raise LakewayError(cause, place=parts[1], remedy="Copy it in with CREATE TABLE AS.")

    def existing_table(self, cursor: Cursor) -> TableName:
        name = self.stored_name(cursor)
        self.folders.require_table(name)
        return name

    def rewriter(self) -> Rewriter:
        return Rewriter(self.namespace, self.folders, self.temporary_views)

    def writing(self, name: TableName) -> AbstractContextManager[LocalWrite]:
        return writing(self.folders, name)

    def query(self, sql: str) -> pa.RecordBatchReader:
        rewriter = self.rewriter()
        try:
            return engine().query(rewriter.rewrite(sql))
        except UnknownColumnError as error:
            tables = map(delta_log.open_table, set(rewriter.tables_read))
            columns = [field.name for table in tables for field in table.schema().fields]
            error.remedy = suggest(error.column.rpartition(".")[2], columns)
            raise

    def columns_of(self, query: str) -> pa.Schema:
        return self.query(f"SELECT * FROM ({query}\n) LIMIT 0").read_all().schema


def read_query(cursor: Cursor) -> str:
    if cursor.accept("TABLE"):
        return f"SELECT * FROM {cursor.rest()}"
    if not cursor.sees(*QUERY_STARTS):
        raise cursor.error("a query")
    return cursor.rest()


def counts(**numbers: int) -> pa.Table:
    return pa.table({name: pa.array([number], pa.int64()) for name, number in numbers.items()})
