"""Users' statements. The warehouse keeps nothing between them, so a script's settings stay here."""

from contextlib import suppress
from functools import cache

import pyarrow as pa

from lakeway.connectors.databricks.warehouse import Statement
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core.errors import LakewayError, suggest
from lakeway.sql import effects
from lakeway.sql.changes import listed
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace, quote, unquote
from lakeway.sql.tokens import tokenize
from lakeway.targets.databricks.history import latest

_TEMPORARY_VIEW = [
    f"CREATE {replace}{temporary} VIEW"
    for replace in ("", "OR REPLACE ")
    for temporary in ("TEMP", "TEMPORARY")
]
_VANISHING = ("SET", "RESET", "DECLARE", "CREATE TEMPORARY", "CREATE OR REPLACE TEMPORARY")


class DatabricksSession:
    def __init__(self, workspace: Workspace, namespace: Namespace) -> None:
        self.namespace = namespace
        self._workspace = workspace
        # Each temporary view as a part of a WITH clause, and where its names are found.
        self._views: dict[str, tuple[str, Namespace]] = {}

    def execute(self, sql: str) -> pa.RecordBatchReader:
        cursor = Cursor(sql)
        if cursor.accept("USE", "SET CATALOG"):
            self._use(cursor, is_catalog=cursor.sql.upper().startswith("SET"))
        elif phrase := cursor.accept(*_TEMPORARY_VIEW):
            self._create_view(cursor, replaces="REPLACE" in phrase)
        elif cursor.sees(*_VANISHING) and not cursor.sees("SET TAG"):
            raise LakewayError(
                "this would not last to the next statement, which runs in a session of its own",
                remedy="Use the warehouse's SQL configuration, or a pipeline's parameters.",
            )
        elif cursor.accept("DROP VIEW IF EXISTS", "DROP VIEW") and self._is_view(cursor):
            del self._views[cursor.identifier().lower()]
        else:
            return self._run(self._with_views(sql))
        return pa.table({}).to_reader()

    def _schemas(self, catalog: str) -> list[str]:
        return self._workspace.schemas(catalog)

    def _run(self, sql: str) -> pa.RecordBatchReader:
        return self._send(sql, self.namespace)

    def _send(self, sql: str, namespace: Namespace) -> pa.RecordBatchReader:
        statement = Statement(
            sql, namespace, effects.has_few_rows(sql), cache(lambda: self._may_repeat(sql))
        )
        result = self._workspace.warehouse.run(statement)
        if "num_affected_rows" in result.schema.names and (name := effects.created_table(sql)):
            return self._with_count(result.read_all(), name).to_reader()
        return result

    def _with_count(self, result: pa.Table, name: list[str]) -> pa.Table:
        """CREATE TABLE AS gives the columns of a count, and no row."""
        with suppress(LakewayError):  # The statement has worked, and must not seem to fail.
            table = self.namespace.table_name(name)
            commits = [] if len(result) else latest(self._workspace.warehouse, table, 3)
            for commit in reversed(commits):
                if commit.operation.endswith("AS SELECT"):
                    count = int(commit.metrics.get("numOutputRows", 0))
                    return pa.table(dict.fromkeys(result.column_names, (count,)))
        return result

    def _may_repeat(self, sql: str) -> bool:
        """Replacing a table is safe too, unless its new rows may come from its old ones."""
        if not (replaced := effects.replaced_table(sql)):
            return effects.is_safe_to_repeat(sql)
        try:
            own = self.namespace.table_name(replaced)
            names = list(map(self.namespace.table_name, effects.tables_read(sql) or ()))
            others = list(map(self._workspace.catalog.table, set(names) - {own}))
        except LakewayError:
            return False
        return names.count(own) == 1 and not any(each and each.is_view for each in others)

    def _use(self, cursor: Cursor, *, is_catalog: bool) -> None:
        if is_catalog or cursor.accept("CATALOG"):
            catalog = self.namespace.catalog_name([cursor.text()])
            self._schemas(catalog)
            namespace = Namespace(catalog)
        else:
            cursor.accept("SCHEMA", "DATABASE")
            schema = self.namespace.schema_name(cursor.name())
            if schema.schema not in (schemas := self._schemas(schema.catalog)):
                remedy = suggest(schema.schema, schemas)
                raise LakewayError(f"there is no schema {schema}", remedy=remedy)
            namespace = Namespace(*schema)
        cursor.expect_end()
        self.namespace = namespace

    def _create_view(self, cursor: Cursor, *, replaces: bool) -> None:
        name = cursor.identifier().lower()
        columns = f" ({listed(cursor.bracketed(cursor.identifier))})" if cursor.sees("(") else ""
        cursor.until("AS")
        cursor.expect("AS")
        if name in self._views and not replaces:
            remedy = "Use CREATE OR REPLACE."
            raise LakewayError(f"the temporary view {name} already exists", remedy=remedy)
        query = cursor.rest()
        self._run(self._with_views(f"SELECT * FROM ({query}\n) LIMIT 0")).read_all()
        self._views[name] = f"{quote(name)}{columns} AS ({query}\n)", self.namespace

    def _is_view(self, cursor: Cursor) -> bool:
        return unquote(cursor.sql[cursor.token.start :].strip()).lower() in self._views

    def _with_views(self, sql: str) -> str:
        if not (views := self._views_in(sql)):
            return sql
        changed = effects.changed_name(sql) or []
        if len(changed) == 1 and changed[0].lower() in self._views:  # It hides a table's name.
            remedy = "Drop it with DROP VIEW, or give the table's schema too."
            raise LakewayError(f"{changed[0]} is a temporary view", remedy=remedy)
        cursor = Cursor(sql)
        if cursor.accept("DESCRIBE TABLE", "DESCRIBE", "DESC") and self._is_view(cursor):
            return f"DESCRIBE QUERY {self._with_views(f'SELECT * FROM {cursor.rest()}')}"
        if cursor.sees(*effects.CREATE_TABLE):
            cursor.until("AS")
        cursor.accept("AS", "EXPLAIN", "QUERY")
        head, rest = sql[: cursor.token.start], sql[cursor.token.start :]
        if not (effects.is_query(rest) or cursor.sees(*effects.ROW_CHANGES)):
            return sql
        if own := cursor.accept("WITH RECURSIVE", "WITH"):
            return f"{head}{own} {', '.join(views)}, {cursor.rest()}"
        return f"{head}WITH {', '.join(views)} {rest}"

    def _views_in(self, sql: str, outer: tuple[str, ...] = ()) -> list[str]:
        """Each comes after those that it reads."""
        words = {unquote(token.text).lower() for token in tokenize(sql)} if self._views else set()
        found: list[str] = []
        for name, (text, namespace) in self._views.items():
            if name in words and name not in outer:
                if namespace != self.namespace:
                    cause = f"the temporary view {name} is from before a USE"
                    raise LakewayError(cause, remedy="Create it after that.")
                found += [*self._views_in(text, (*outer, name)), text]
        return list(dict.fromkeys(found))
