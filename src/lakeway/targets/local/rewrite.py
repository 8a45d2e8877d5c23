"""The one rewrite that all local SQL passes through: names become paths, views their queries.

The parser only finds the names. The rest of the text reaches the engine as it was typed, since
printing a parsed statement again can change its meaning, such as the order of joins.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.sql.cursor import Cursor
from lakeway.sql.literals import literal
from lakeway.sql.names import Namespace, TableName, quote
from lakeway.sql.tokens import tokenize
from lakeway.targets.local.engine import engine
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.views import View

MAX_VIEW_DEPTH = 50
_TEXT_FORMATS = ("csv", "json", "text", "avro", "orc", "binaryfile")
_AFTER_A_TABLE = (
    *(")", ",", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "WINDOW", "ON", "USING"),
    *("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "LATERAL"),
    *("UNION", "EXCEPT", "INTERSECT", "MINUS", "PIVOT", "UNPIVOT"),
)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class Rewriter:
    folders: Folders
    namespace: Namespace
    temporary_views: Mapping[str, View]
    enclosing_views: tuple[str, ...] = ()
    tables_read: list[Path] = field(default_factory=list)

    def rewrite(self, sql: str) -> str:
        sql = _apply(sql, list(self._shorthands(sql)))
        if not re.search(r"\b(from|update|merge)\b", sql, re.IGNORECASE):
            return sql  # A long list of VALUES would be slow to parse.
        tree = _parse(sql)
        tables = [table for table in tree.find_all(exp.Table) if _is_stored(table)]
        aliases = self._aliases(tables)
        edits = [edit for table in tables for edit in self._table_edits(sql, table, aliases)]
        return _apply(sql, edits + list(self._qualifier_edits(tree, aliases)))

    def alias_of(self, source: str) -> tuple[str, bool]:
        """The name that what follows FROM goes by, and whether it is just a table's name."""
        sql = f"SELECT * FROM {source}"
        found = _parse(_apply(sql, list(self._shorthands(sql)))).args["from_"].this
        is_bare = isinstance(found, exp.Table) and not found.alias and not found.args.get("version")
        return found.alias_or_name or "source", is_bare

    def _shorthands(self, sql: str) -> Iterator[_Edit]:
        """`t@v3`, and the functions that give the current catalog and schema."""
        if not re.search("@|current_", sql, re.IGNORECASE):
            return
        catalog, schema = self.namespace.catalog, self.namespace.schema
        values = {"current_catalog": catalog, "current_schema": schema, "current_database": schema}
        tokens = list(tokenize(sql))
        for at, token in enumerate(tokens):
            after = "".join(each.text for each in tokens[at + 1 : at + 3])
            if token.text.lower() in values and after == "()":
                yield _Edit(token.start, tokens[at + 2].end, literal(values[token.text.lower()]))
            elif token.text == "@" and after and re.fullmatch(r"[vV]\d+", tokens[at + 1].text):
                version = tokens[at + 1]
                yield _Edit(token.start, version.end, f" VERSION AS OF {version.text[1:]}")

    def _aliases(self, tables: list[exp.Table]) -> dict[TableName, str]:
        """How columns refer to each table that was given no alias."""
        bare = [table for table in tables if not table.alias and not _is_path(table)]
        names = {self._name(table) for table in bare}
        uses = Counter(name.table for name in names)
        return {name: name.table if uses[name.table] == 1 else str(name) for name in names}

    def _name(self, table: exp.Table) -> TableName:
        return self.namespace.table_name([part.name for part in table.parts])

    def _table_edits(
        self, sql: str, table: exp.Table, aliases: dict[TableName, str]
    ) -> Iterator[_Edit]:
        start, end = table.parts[0].meta["start"], table.parts[-1].meta["end"] + 1
        yield _Edit(
            start, end, self._path_source(table) if _is_path(table) else self._source(table)
        )
        if not (table.alias or _is_path(table) or table.args.get("sample")):
            if table.args.get("version"):
                end += len(_time_travel_clause(sql[end:]))
            name = self._name(table)
            is_shared = aliases[name] != name.table and not self._is_qualified_in(table, name)
            yield _Edit(end, end, f" AS {quote(name.table if is_shared else aliases[name])} ")

    def _is_qualified_in(self, table: exp.Table, name: TableName) -> bool:
        columns = table.root().find_all(exp.Column)
        return any(self._qualifier(column) == name for column in columns)

    def _qualifier(self, column: exp.Column) -> TableName | None:
        """The table that `schema.table.column` names."""
        if not column.db:
            return None
        catalog = column.catalog or self.namespace.catalog
        return TableName(catalog.lower(), column.db.lower(), column.table.lower())

    def _qualifier_edits(self, tree: exp.Expr, aliases: dict[TableName, str]) -> Iterator[_Edit]:
        for column in tree.find_all(exp.Column):
            if (name := self._qualifier(column)) and name in aliases:
                start, end = column.parts[0].meta["start"], column.args["table"].meta["end"] + 1
                yield _Edit(start, end, quote(aliases[name]))

    def _source(self, table: exp.Table) -> str:
        name = self._name(table)
        if not table.db and name.table in self.temporary_views:
            return self.expand(name.table, self.temporary_views[name.table])
        match self.folders.kind_of(name):
            case "view":
                return self.expand(str(name), View.read(self.folders.path(name, "view")))
            case "table":
                return self._delta(self.folders.path(name))
        raise self.folders.not_found(name)

    def _path_source(self, table: exp.Table) -> str:
        path, format_ = self.folders.local_path(table.name), table.db.lower()
        if format_ in _TEXT_FORMATS:
            remedy = "Bring the files in with COPY INTO or `lakeway load`."
            raise LakewayError(f"a query cannot read {format_} files in place", remedy=remedy)
        if not path.exists():
            raise LakewayError("no such file or folder", place=table.name, remedy="Check the path.")
        if format_ == "delta":
            return self._delta(path)
        return "parquet." + quote(path.as_uri() + ("/" if path.is_dir() else ""))

    def _delta(self, folder: Path) -> str:
        self.tables_read.append(folder)
        return "delta." + quote(engine().reach(folder))

    def expand(self, name: str, view: View) -> str:
        if name in self.enclosing_views or len(self.enclosing_views) >= MAX_VIEW_DEPTH:
            cause = f"the view {name} reads itself, or views nest more than {MAX_VIEW_DEPTH} deep"
            raise LakewayError(cause, remedy="Define it over a table.")
        # A stored view must mean the same in every session.
        temporary = self.temporary_views if "." not in name else {}
        enclosing = (*self.enclosing_views, name)
        inner = Rewriter(self.folders, view.namespace, temporary, enclosing, self.tables_read)
        query = f"({inner.rewrite(view.query)}\n)"
        columns = (f"{quote(own)} AS {quote(name)}" for name, own in view.columns.items())
        return f"(SELECT {', '.join(columns) or '*'} FROM {query})"


def _parse(sql: str) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, read="databricks")
    except ParseError as error:
        found = error.errors[0] if error.errors else {}
        near = excerpt(found.get("highlight", "") + found.get("end_context", "") or sql, 40)
        raise LakewayError(f"cannot read the SQL at {near}", remedy="Check the syntax.") from None
    except SqlglotError as error:
        raise LakewayError(f"cannot read the SQL: {error}") from None
    except RecursionError:
        raise LakewayError("the SQL is nested too deeply", remedy="Split it into views.") from None


def _is_path(table: exp.Table) -> bool:
    is_format = table.db.lower() in ("delta", "parquet", *_TEXT_FORMATS) and not table.catalog
    return is_format and any(mark in table.name for mark in "/\\.")


def _is_stored(table: exp.Table) -> bool:
    """Whether this names a table or a view, rather than a function or a WITH clause's query."""
    if isinstance(table.this, exp.Func) and table.this.name.upper() == "IDENTIFIER":
        raise LakewayError("IDENTIFIER() does not run locally", remedy="Write the name itself.")
    if not isinstance(table.this, exp.Identifier) or table.find_ancestor(exp.Hint):
        return False
    if table.db or (isinstance(table.parent, exp.Merge) and table.arg_key == "this"):
        return True
    node: exp.Expr = table
    while parent := node.parent:
        visible = []
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.args.get("recursive"))]
        elif (clause := parent.args.get("with_")) and clause is not node:
            visible = clause.expressions
        if any(query.alias.lower() == table.name.lower() for query in visible):
            return False
        node = parent
    return True


def _time_travel_clause(sql: str) -> str:
    cursor = Cursor(sql)
    cursor.until(*_AFTER_A_TABLE)
    return sql[: cursor.token.start]


def _apply(sql: str, edits: list[_Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits):
        pieces += [sql[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + sql[position:]
