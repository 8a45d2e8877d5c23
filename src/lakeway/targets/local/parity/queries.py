"""Whole queries: WITH clauses, and the operations that combine their rows."""

from dataclasses import replace
from functools import reduce

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.names import quote
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import common_type
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.select import Select, limits, order_by
from lakeway.targets.local.parity.sources import Sources, Stored
from lakeway.targets.local.parity.value import Facts, Value


class Queries:
    def __init__(self, stored: Stored) -> None:
        self.walk = Expressions(self.query)
        self.sources = Sources(self.walk, stored)

    def query(self, node: exp.Expr, scope: Scope) -> Relation:
        clause, scope = self.with_clause(node, scope)
        rows = self._without_clause(node, scope)
        return replace(rows, sql=clause + rows.sql)

    def with_clause(self, node: exp.Expr, scope: Scope) -> tuple[str, Scope]:
        if not (clause := node.args.get("with_")):
            return "", scope
        if clause.args.get("recursive"):
            raise LakewayError("WITH RECURSIVE does not run locally", remedy="Use an `until` loop.")
        parts = []
        for each in clause.expressions:
            rows, names = self.query(each.this, scope), each.alias_column_names
            listed = f"({', '.join(map(quote, names))})" if names else ""
            parts.append(f"{quote(each.alias.lower())}{listed} AS ({rows.sql})")
            named = _renamed(rows, names) if names else rows
            scope = replace(scope, queries={**scope.queries, each.alias.lower(): named})
        return f"WITH {', '.join(parts)} ", scope

    def _without_clause(self, node: exp.Expr, scope: Scope) -> Relation:
        if isinstance(node, exp.Select):
            if source := node.args.get("from_"):
                scope = scope.over(self.sources.of(source.this, node, scope))
            return Select(self.walk, node, scope).relation()
        if isinstance(node, exp.SetOperation):
            rows = self._combined(node, scope)
        elif isinstance(node, exp.Values):
            rows = self.sources.of(node, node, scope)
            rows = replace(rows, sql=f"SELECT * FROM {rows.sql}")
        elif isinstance(node, exp.Subquery):
            rows = self.query(node.this, scope)
            rows = replace(rows, sql=f"({rows.sql})")
        else:
            raise LakewayError(f"{node.key.upper()} cannot stand for a query locally")
        order = order_by(self.walk, node, scope.over(rows), lambda: rows.columns)
        return replace(rows, sql=rows.sql + order + limits(self.walk, node))

    def _combined(self, node: exp.SetOperation, scope: Scope) -> Relation:
        spine = [node]
        while type(left := spine[-1].this) is type(node) and _word(left) == _word(node):
            spine.append(left)
        nodes = [spine[-1].this, *(each.expression for each in reversed(spine))]
        sides = [self.query(each, scope) for each in nodes]
        columns, word = _common_columns(sides), _word(node)
        # INTERSECT binds tighter than the parser takes it to, so the sides get no brackets.
        texts = [_conformed(each, columns) for each in sides]
        if word in ("INTERSECT ALL", "EXCEPT ALL") and columns:
            return Relation(
                reduce(lambda a, b: _counted(a, word, b, columns), texts), lambda: columns
            )
        return Relation(f" {word} ".join(texts), lambda: columns)


def _word(node: exp.Expr) -> str:
    return node.key.upper() + ("" if node.args.get("distinct") else " ALL")


def _renamed(rows: Relation, names: list[str]) -> Relation:
    def columns() -> Columns:
        pairs = zip(rows.columns or (), names, strict=False)
        return rows.columns and [replace(each, name=name) for each, name in pairs]

    return Relation(rows.sql, columns)


def _common_columns(sides: list[Relation]) -> Columns:
    lists = [each.columns or () for each in sides]
    if not lists[0] or len(set(map(len, lists))) > 1:
        return None
    by_place = ([each.reference for each in same] for same in zip(*lists, strict=True))
    return [
        Column(first.name, Value("", common_type(values) or values[0].type, facts=Facts.of(values)))
        for first, values in zip(lists[0], by_place, strict=True)
    ]


def _conformed(side: Relation, columns: Columns) -> str:
    pairs = list(zip(side.columns or (), columns or (), strict=False))
    given = [Value(f"_{at}", own.value.type) for at, (own, _) in enumerate(pairs)]
    wanted = [
        cast(a, to.value.type) if a.type and to.value.type else a
        for a, (_, to) in zip(given, pairs, strict=True)
    ]
    if wanted == given:
        return side.sql
    listed = (
        f"{value.sql} AS {quote(to.name)}" for value, (_, to) in zip(wanted, pairs, strict=True)
    )
    return f"SELECT {', '.join(listed)} FROM ({side.sql}) AS _side({', '.join(map(str, given))})"


def _counted(left: str, word: str, right: str, columns: Columns) -> str:
    """The engine takes no notice of how often a row is there, so equal rows are numbered."""
    names = ", ".join(f"_{at}" for at in range(len(columns or ())))
    number = f"row_number() OVER (PARTITION BY {names} ORDER BY _0) AS _number"
    left, right = (f"SELECT *, {number} FROM ({each}) AS _side({names})" for each in (left, right))
    listed = ", ".join(f"_{at} AS {quote(each.name)}" for at, each in enumerate(columns or ()))
    return f"SELECT {listed} FROM ({left} {word.split()[0]} {right})"
