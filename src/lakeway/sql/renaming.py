"""Put other sources in the place of a statement's tables.

The parser only finds the names. The rest of the text stays as it was typed.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace, TableName, is_path, quote
from lakeway.sql.parsing import UnreadableError
from lakeway.sql.tokens import Token, tokenize

MAX_VIEW_DEPTH = 50

_AFTER_A_TABLE = (
    *(")", ",", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "WINDOW", "ON", "USING"),
    *("JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "NATURAL", "LATERAL"),
    *("UNION", "EXCEPT", "INTERSECT", "MINUS", "PIVOT", "UNPIVOT"),
)
# A column may be named `table`.
_AFTER_A_NAME = (*_AFTER_A_TABLE, "FROM", "AS")
_NOT_BEFORE_A_QUERY = (
    *(".", ",", "=", "SELECT", "WHERE", "AND", "OR", "BY", "ON", "WHEN", "THEN", "ELSE"),
    *("INTO", "OVERWRITE", "FROM", "JOIN"),
)


def require_shallow_views(name: object, depth: int) -> None:
    if depth >= MAX_VIEW_DEPTH:
        cause = f"the view {name} reads itself, or views nest more than {MAX_VIEW_DEPTH} deep"
        raise LakewayError(cause, remedy="Define it over a table.")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Mention(NamedTuple):
    name: TableName
    is_short: bool  # so that a temporary view would hide it
    is_past: bool  # by time travel


@dataclass
class Renamer(ABC):
    namespace: Namespace

    @abstractmethod
    def source(self, table: Mention) -> str | None:
        """SQL to stand in its place. None leaves it."""

    @abstractmethod
    def path_source(self, format_: str, path: str) -> str | None: ...

    def renamed(self, sql: str, tree: exp.Expr) -> str:
        edits, renamed, bare = [], list[exp.Table](), set[TableName]()
        for table in filter(is_stored, tree.find_all(exp.Table)):
            if is_path([part.name for part in table.parts]):
                source = self.path_source(table.db.lower(), table.name)
            else:
                name = self._name(table)
                source = self.source(Mention(name, not table.db, bool(table.args.get("version"))))
                bare |= set() if table.alias else {name}
                renamed += [table] if source and not table.alias else []
            if source:
                edits.append(Edit(table.parts[0].meta["start"], _end(table), source))
        uses = Counter(name.table for name in bare)
        # How columns refer to each table that was given no alias.
        aliases = {n: n.table if uses[n.table] == 1 else str(n) for n in map(self._name, renamed)}
        edits += [self._alias(sql, table, aliases) for table in renamed if _takes_alias(table)]
        return applied(sql, [*edits, *self._qualifier_edits(tree, aliases)])

    def _name(self, table: exp.Table) -> TableName:
        return self.namespace.table_name([part.name for part in table.parts])

    def _alias(self, sql: str, table: exp.Table, aliases: dict[TableName, str]) -> Edit:
        end, name = _end(table), self._name(table)
        if table.args.get("version"):
            end += len(_time_travel_clause(sql[end:]))
        is_shared = aliases[name] != name.table and not self._is_qualified_in(table, name)
        return Edit(end, end, f" AS {quote(name.table if is_shared else aliases[name])} ")

    def _is_qualified_in(self, table: exp.Table, name: TableName) -> bool:
        columns = table.root().find_all(exp.Column)
        return any(self._qualifier(column) == name for column in columns)

    def _qualifier(self, column: exp.Column) -> TableName | None:
        """The table that `schema.table.column` names."""
        if not column.db:
            return None
        catalog = column.catalog or self.namespace.catalog
        return TableName(catalog.lower(), column.db.lower(), column.table.lower())

    def _qualifier_edits(self, tree: exp.Expr, aliases: dict[TableName, str]) -> Iterator[Edit]:
        for column in tree.find_all(exp.Column):
            if (name := self._qualifier(column)) and name in aliases:
                start, end = column.parts[0].meta["start"], column.args["table"].meta["end"] + 1
                yield Edit(start, end, quote(aliases[name]))


def without_shorthands(sql: str) -> str:
    """`t@v3` and `TABLE t`, which the parser does not take for what they are."""
    if not re.search(r"@|\btable\b", sql, re.IGNORECASE):
        return sql
    edits, tokens = [], [Token("symbol", "(", 0), *tokenize(sql)]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.text == "@" and re.fullmatch(r"[vV]\d+", after.text):
            edits.append(Edit(token.start, after.end, f" VERSION AS OF {after.text[1:]}"))
        is_keyword = (
            token.text.upper() == "TABLE" and before.text.upper() not in _NOT_BEFORE_A_QUERY
        )
        if (
            is_keyword
            and after.kind in ("word", "quoted")
            and after.text.upper() not in _AFTER_A_NAME
        ):
            edits.append(Edit(token.start, token.end, "SELECT * FROM"))
    return applied(sql, edits)


def applied(sql: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits):
        pieces += [sql[position : edit.start], edit.text]
        position = edit.end
    return "".join(pieces) + sql[position:]


def _end(table: exp.Table) -> int:
    return int(table.parts[-1].meta["end"]) + 1


def _is_written(table: exp.Table) -> bool:
    writers = (exp.Merge, exp.Update, exp.Delete, exp.Insert, exp.Schema)
    return isinstance(table.parent, writers) and table.arg_key == "this"


def _takes_alias(table: exp.Table) -> bool:
    is_filled = _is_written(table) and isinstance(table.parent, exp.Insert | exp.Schema)
    return not (is_filled or table.args.get("sample"))


def is_stored(table: exp.Table) -> bool:
    """Whether this names a table or a view, rather than a function or a WITH clause's query."""
    if isinstance(table.this, exp.Func) and table.this.name.upper() == "IDENTIFIER":
        raise UnreadableError("IDENTIFIER() does not run locally", remedy="Write the name itself.")
    if not isinstance(table.this, exp.Identifier) or table.find_ancestor(exp.Hint):
        return False
    if table.db or _is_written(table):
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
