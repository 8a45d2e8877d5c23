"""Calls of functions, with their lambdas and the clauses that follow an aggregate."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sqlglot import exp

from lakeway.sql.names import quote
from lakeway.targets.local.parity import grouping, stars, windows
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.probes import type_of
from lakeway.targets.local.parity.rules import aggregates, collections, registry, signatures
from lakeway.targets.local.parity.scope import Scope
from lakeway.targets.local.parity.value import Facts, Lambda, Value, refusal

if TYPE_CHECKING:
    from lakeway.targets.local.parity.expressions import Expressions

_CLAUSES = (exp.Window, exp.Filter, exp.WithinGroup, exp.IgnoreNulls, exp.RespectNulls)
_WITH_A_UNIT = (
    "timestampadd",
    "timestampdiff",
    "timediff",
    "dateadd",
    "date_add",
    "datediff",
    "date_diff",
)
_TRIMS = {"LEADING": "ltrim", "TRAILING": "rtrim"}


@dataclass
class Call:
    name: str
    arguments: list[exp.Expr]
    clauses: list[exp.Expr] = field(default_factory=list)  # the innermost first
    is_distinct: bool = False


def read(node: exp.Expr) -> Call | None:
    clauses: list[exp.Expr] = []
    while isinstance(node, _CLAUSES):
        clauses.insert(0, node)
        node = node.this
    if isinstance(node, exp.Substring | exp.StrPosition):
        given = (node.args.get(key) for key in ("substr", "this", "start", "length", "position"))
        name = "substring" if isinstance(node, exp.Substring) else "locate"
        return Call(name, list(filter(None, given)))
    if isinstance(node, exp.Trim):
        name = _TRIMS.get(node.args.get("position") or "", "trim")
        return Call(name, [each for each in (node.expression, node.this) if each])
    if isinstance(node, exp.Tuple) and isinstance(node.parent, exp.Predicate):
        return None if node.parent.args.get("query") else Call("struct", list(node.expressions))
    if not isinstance(node, exp.Anonymous):
        return None
    call = Call(node.name.lower(), list(node.expressions), clauses)
    if call.arguments and isinstance(
        last := call.arguments[-1], exp.IgnoreNulls | exp.RespectNulls
    ):
        call.arguments[-1], call.clauses = last.this, [last, *clauses]
    if call.arguments and isinstance(call.arguments[0], exp.Distinct):
        call.arguments, call.is_distinct = list(call.arguments[0].expressions), True
    if [type(each) for each in call.clauses] == [exp.Filter, exp.Window] and call.arguments:
        if call.name.removesuffix("_value") in ("first", "last", "any"):
            raise refusal(f"{call.name} with FILTER over a window", "Use IGNORE NULLS.")
        # The engine has no FILTER there, and the others pass over NULL.
        value = exp.Literal.number(1) if call.arguments[0].is_star else call.arguments[0]
        call.arguments[0] = exp.case().when(call.clauses.pop(0).expression.this, value)
    if call.name == "grouping_id" and not call.arguments and (select := node.parent_select):
        call.arguments = grouping.keys_of(select)  # The engine knows them only after SELECT.
    if call.name == "percentile_cont" and clauses and isinstance(clauses[0], exp.WithinGroup):
        [ordered] = clauses[0].expression.expressions[:1]
        if not ordered.args.get("desc"):  # The engine's has only six digits.
            return Call("percentile", [ordered.this, *call.arguments], clauses[1:])
    return call


def value(walk: "Expressions", call: Call, scope: Scope) -> Value:
    name, is_window = call.name, any(isinstance(each, exp.Window) for each in call.clauses)
    is_aggregate = name in aggregates.AGGREGATES and not is_window
    if is_aggregate:  # Inside it, a name is first that of a column.
        scope = replace(scope, variables={}, aliases={**scope.aliases, **scope.variables})
    given = _arguments(walk, call, scope)
    clauses = [_clause(walk, each, scope, name) for each in call.clauses]
    arguments = signatures.coerced(name, given)

    def over(name: str, *arguments: Value) -> str:
        if arguments and (is_aggregate or is_window):
            rest = " ".join([name, *(each.sql for each in (*arguments[1:], *clauses))])
            arguments = walk.namesakes.marked(arguments[0], rest), *arguments[1:]
        listed = ("DISTINCT " if call.is_distinct else "") + ", ".join(a.sql for a in arguments)
        return " ".join([f"{name}({listed})", *(each.sql for each in clauses)])

    def typing() -> v.Type:
        shapes = ", ".join((own if own.type == new.type else new).shape for own, new in pairs)
        return signatures.result_type(name, arguments) or type_of(f"{name}({shapes}){window}")

    pairs = [(a, replace(b, facts=a.facts)) for a, b in zip(given, arguments, strict=True)]
    window = " OVER (ORDER BY 1)" if is_window else ""
    coerced = [new for _, new in pairs]
    result = windows.sliding(name, coerced, over, call.clauses[-1]) if is_window else None
    result = result or registry.restated(name, coerced, over)
    facts = Facts.of([*given, *clauses])
    if is_aggregate or is_window:
        facts = facts._replace(is_constant=False, is_aggregate=facts.is_aggregate or is_aggregate)
    return replace(result or Value(over(name, *arguments), typing), facts=facts)


def _arguments(walk: "Expressions", call: Call, scope: Scope) -> list[Value]:
    values: list[Value] = []
    for at, node in enumerate(call.arguments):
        if isinstance(node, exp.Lambda):
            values.append(
                _lambda(walk, node, collections.parameter_types(call.name, values), scope)
            )
        elif not at and call.name in _WITH_A_UNIT and len(call.arguments) == 3:
            values.append(Value(node.name))
        elif call.name != "count" and node.is_star and not isinstance(node, exp.Query):
            found = stars.expanded(node, scope)
            values += (
                _as_field(c.value, c.name) if call.name == "struct" else c.value for c in found
            )
        elif call.name == "struct":
            values.append(_named(walk, node, scope))
        else:
            values.append(walk.value(node, scope))
    return values


def _named(walk: "Expressions", node: exp.Expr, scope: Scope) -> Value:
    """A field of `struct`, which is named after its column."""
    if not isinstance(node, exp.Column | exp.Alias):
        return walk.value(node, scope)
    return _as_field(walk.value(node.unalias(), scope), node.alias_or_name)


def _as_field(inner: Value, name: str) -> Value:
    name = quote(name)
    return _Named(f"{inner.sql} AS {name}", lambda: inner.type, facts=inner.facts, name=name)


@dataclass
class _Named(Value):
    name: str = ""

    @property
    def shape(self) -> str:
        return self.sql if self.facts.is_constant else f"{super().shape} AS {self.name}"


def _lambda(walk: "Expressions", node: exp.Lambda, types: list[v.Type], scope: Scope) -> Lambda:
    names = [each.name for each in node.expressions]
    variables = {
        name.lower(): Value(quote(name), type_, facts=Facts(is_constant=False))
        for name, type_ in zip(names, [*types, *[None] * len(names)], strict=False)
    }
    body = walk.value(node.this, replace(scope, variables={**scope.variables, **variables}))
    parameters = tuple(map(quote, names))
    sql = f"({', '.join(parameters)}) -> {body.sql}"
    return Lambda(sql, facts=body.facts, parameters=parameters, body=body)


def _clause(walk: "Expressions", node: exp.Expr, scope: Scope, name: str) -> Value:
    match node:
        case exp.Window():
            return windows.clause(walk, node, scope, name)
        case exp.Filter():
            condition = walk.value(node.expression.this, scope)
            return replace(condition, sql=f"FILTER (WHERE {condition.sql})")
        case exp.WithinGroup():
            order = walk.as_it_is(node.expression, scope)
            walk.pinned |= order.facts.paddings
            return replace(order, sql=f"WITHIN GROUP ({order.sql})")
    return Value("IGNORE NULLS" if isinstance(node, exp.IgnoreNulls) else "RESPECT NULLS")
