"""Operators and predicates."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from sqlglot import exp

from lakeway.targets.local.parity import subqueries
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.naming import OPERATORS
from lakeway.targets.local.parity.probes import type_of
from lakeway.targets.local.parity.rules import arithmetic, patterns, text
from lakeway.targets.local.parity.rules.coercion import comparable
from lakeway.targets.local.parity.rules.signatures import as_kind
from lakeway.targets.local.parity.scope import Scope
from lakeway.targets.local.parity.value import Facts, Value

if TYPE_CHECKING:
    from lakeway.targets.local.parity.expressions import Expressions

_CALLS_THAT_MAY_FAIL = (
    *("to_date", "to_timestamp", "to_timestamp_ntz", "unix_timestamp", "make_date", "to_number"),
    *("int", "bigint", "double", "decimal", "date", "timestamp", "element_at", "raise_error"),
)


def chain(walk: "Expressions", node: exp.Expr, scope: Scope) -> Value:
    """In a loop, since `a + b + ...` nests as deep as it is long."""
    is_flat, spine = isinstance(node, exp.Connector | exp.DPipe), [node]
    while type(left := spine[-1].this) in ((type(node),) if is_flat else OPERATORS):
        if not is_flat and isinstance(left, exp.Connector | exp.DPipe):
            break
        spine.append(left)
    nodes = [spine[-1].this, *(each.expression for each in reversed(spine))]
    values = [walk.value(each, scope) for each in nodes]
    if isinstance(node, exp.Connector):
        result = _connected(OPERATORS[type(node)], nodes, values)
    elif isinstance(node, exp.DPipe):
        result = text.concat(*values) or Value(" || ".join(map(str, values)), values[0].type, True)
    else:
        result = values[0]
        for each, value in zip(reversed(spine), values[1:], strict=True):
            result = _operated(result, each, value)
    return replace(result, facts=Facts.of(values))


def filter_of(walk: "Expressions", node: exp.Expr, scope: Scope) -> str:
    """The engine fails on a lambda that it moves into a scan, as it does no random condition."""
    nodes = _conjuncts(node)
    values = [_conjunct(walk, each, scope) for each in nodes]
    for at, (part, value) in enumerate(zip(nodes, values, strict=True)):
        may_join = (
            isinstance(part, exp.EQ) and len({c.table for c in part.find_all(exp.Column)}) > 1
        )
        walk.pinned |= value.facts.risks
        if value.has_a_lambda and not (may_join or value.facts.is_aggregate):
            values[at] = _condition(f"{value} OR rand() > 2")
    return _connected("AND", nodes, values).sql


def _conjuncts(node: exp.Expr) -> list[exp.Expr]:
    inner = node.unnest() if isinstance(node, exp.Paren) else node
    if not isinstance(inner, exp.And):
        return [node if isinstance(inner, exp.Query) else inner]
    return [each for part in inner.flatten(unnest=False) for each in _conjuncts(part)]


def _conjunct(walk: "Expressions", node: exp.Expr, scope: Scope) -> Value:
    """Joins share one rule for NULL keys, so beside a `<=>` the engine would mistake an `=`."""
    sides = [node.this, node.expression] if isinstance(node, exp.NullSafeEQ) else []
    if isinstance(node, exp.Anonymous) and node.name.lower() == "equal_null":
        sides = node.expressions
    if len(sides) != 2 or not all(each.find(exp.Column) for each in sides):
        return walk.value(node, scope)
    given = [walk.value(each, scope) for each in sides]
    a, b = comparable(given)
    if a.type == b.type and not (a.is_random or b.is_random) and (filler := _filler_for(a)):
        sql = f"({a} IS NULL) = ({b} IS NULL) AND coalesce({a}, {filler}) = coalesce({b}, {filler})"
    else:
        sql = f"array({a}) = array({b})"
    return replace(_condition(sql), facts=Facts.of(given))


def _filler_for(key: Value) -> Value | None:
    """Any value of its type."""
    if key.is_a(v.is_number, v.STRING, v.BOOLEAN):
        return v.plain_cast("0", key.type)
    return v.plain_cast("'1970-01-01'", key.type) if key.is_a(v.DATE, v.is_time) else None


def predicate(node: exp.Expr, visit: Callable[[exp.Expr], Value]) -> Value | None:
    match node:
        case exp.In() if node.expressions:
            first, *others = comparable([visit(each) for each in (node.this, *node.expressions)])
            return _condition(f"{first} IN ({', '.join(each.sql for each in others)})")
        case exp.In() if node.args.get("query"):
            return subqueries.is_in(node, visit)
        case exp.Between():
            value, low, high = comparable(
                [visit(node.args[key]) for key in ("this", "low", "high")]
            )
            return _condition(f"{value} BETWEEN {low} AND {high}")
        case exp.RegexpLike():
            return patterns.matches(
                *(as_kind(visit(node.args[k]), "s") for k in ("this", "expression"))
            )
        case exp.Like() | exp.ILike() if not isinstance(node.parent, exp.Escape):
            return _like(node, visit)
        case exp.Neg():
            number = as_kind(visit(node.this), "n")
            return Value(f"(- {number})", number.type)
    return None


def _operated(a: Value, node: exp.Expr, b: Value) -> Value:
    operator, facts = OPERATORS[type(node)], Facts.of([a, b])
    if isinstance(node, exp.Predicate):
        a, b = comparable([a, b])
        result = _condition(f"{a} {operator} {b}")
    else:
        shape = f"({a.shape}) {operator} ({b.shape})"
        result = arithmetic.operated(a, operator, b) or Value(
            f"({a} {operator} {b})", lambda: type_of(shape)
        )
    return replace(result, facts=facts)


def _connected(word: str, nodes: list[exp.Expr], values: list[Value]) -> Value:
    """Spark stops at the first part that decides, so `n <> 0 AND x / n > 1` does not fail there."""
    parts, guards = [], list[tuple[set[str], Value]]()
    for node, value in zip(nodes, values, strict=True):
        columns = {each.name.lower() for each in node.find_all(exp.Column)}
        at_risk = columns_at_risk(node)
        own = [str(guard) for names, guard in guards if names & at_risk] if at_risk else []
        if own and not node.find(exp.Query):
            decided = f"({f' {word} '.join(own)}) <=> {word == 'OR'}"
            parts.append(f"CASE WHEN {decided} THEN NULL ELSE CAST({value} AS INT) END = 1")
        else:
            parts.append(str(value))
        if not (at_risk or value.is_random or node.find(exp.Query)):
            guards.append((columns, value))
    return _condition(f" {word} ".join(parts))


def columns_at_risk(node: exp.Expr) -> set[str]:
    """Those for some of whose values it may fail."""
    risks: list[exp.Expr] = [
        each.expression for each in node.find_all(exp.Div, exp.Mod, exp.IntDiv)
    ]
    risks += (each for each in node.find_all(exp.Cast, exp.Bracket) if each.key != "trycast")
    risks += (e for e in node.find_all(exp.Anonymous) if e.name.lower() in _CALLS_THAT_MAY_FAIL)
    return {column.name.lower() for each in risks for column in each.find_all(exp.Column)}


def _like(node: exp.Expr, visit: Callable[[exp.Expr], Value]) -> Value:
    value, right = as_kind(visit(node.this), "s"), node.expression
    operator = f"{'NOT ' if node.args.get('negate') else ''}{node.key.upper()}"
    is_all, choices = isinstance(right, exp.All), [right]
    if isinstance(right, exp.Any | exp.All):
        choices = right.this.expressions or [right.this.unnest()]
    tests = (f"{value} {operator} {as_kind(visit(each), 's')}" for each in choices)
    return _condition((" AND " if is_all else " OR ").join(tests))


def _condition(sql: str) -> Value:
    return Value(sql, v.BOOLEAN, is_loose=True)
