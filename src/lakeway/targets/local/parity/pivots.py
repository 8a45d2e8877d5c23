"""PIVOT and UNPIVOT, as subqueries."""

import re
from dataclasses import replace

from sqlglot import exp

from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.naming import name_of
from lakeway.targets.local.parity.rules.aggregates import AGGREGATES
from lakeway.targets.local.parity.rules.coercion import comparable, unified
from lakeway.targets.local.parity.scope import Column, Relation, Scope
from lakeway.targets.local.parity.value import Facts, Value, refusal

_ENDS = ("first", "last", "first_value", "last_value")


def pivoted(walk: Expressions, node: exp.Pivot, scope: Scope) -> Relation:
    """If all are numbers, Spark aggregates for each key first, so that no rows count as NULL."""
    [keys] = node.fields
    if isinstance(keys.this, exp.Tuple):
        raise refusal("PIVOT on several columns", "Join them into one first.")
    key, groups = walk.value(keys.this, scope), _others(node, scope)
    totals = [walk.value(each.unalias(), scope) for each in node.expressions]
    in_two_steps, made = all(each.is_a(v.is_number, v.BOOLEAN) for each in totals), []
    for choice in keys.expressions:
        own = choice.this if isinstance(choice, exp.PivotAlias | exp.Alias) else choice
        a, b = comparable([replace(key, sql="_key"), walk.value(own, scope)])
        name = choice.args["alias"].name if own is not choice else _name_for(own, walk)
        for at, (total, written) in enumerate(zip(totals, node.expressions, strict=True)):
            suffix = f"_{name_of(written, walk.printer)}" if len(totals) > 1 else ""
            sql = f"any_value(_total{at}) FILTER (WHERE {a} <=> {b})"
            if not in_two_steps:
                sql = walk.value(_only_for(written.unalias(), keys.this, own), scope).sql
            made.append(Column(name + suffix, replace(total, sql=sql)))
    names = [quote(each.name) for each in groups]
    if not in_two_steps:
        listed = [f"{each.reference} AS {quote(each.name)}" for each in groups]
        ordinals = ", ".join(str(at + 1) for at in range(len(groups)))
        listed += [f"{each.value} AS {quote(each.name)}" for each in made]
        sql = f"SELECT {', '.join(listed)} FROM {scope.source.sql}"
        return Relation(f"({sql}{ordinals and f' GROUP BY {ordinals}'})", lambda: [*groups, *made])
    inner = [*(f"{each.reference} AS {quote(each.name)}" for each in groups), f"{key} AS _key"]
    ordinals = ", ".join(str(at + 1) for at in range(len(inner)))
    inner += [f"{each} AS _total{at}" for at, each in enumerate(totals)]
    rows = f"SELECT {', '.join(inner)} FROM {scope.source.sql} GROUP BY {ordinals}"
    outer = [*names, *(f"{each.value} AS {quote(each.name)}" for each in made)]
    grouping = f" GROUP BY {', '.join(names)}" if names else ""
    return Relation(
        f"(SELECT {', '.join(outer)} FROM ({rows}){grouping})", lambda: [*groups, *made]
    )


def _name_for(choice: exp.Expr, walk: Expressions) -> str:
    typed = re.fullmatch(r"(?i)(date|timestamp)\s*'(.*)'", name := name_of(choice, walk.printer))
    return "null" if isinstance(choice, exp.Null) else typed[2] if typed else name


def _only_for(total: exp.Expr, key: exp.Expr, choice: exp.Expr) -> exp.Expr:
    """With each aggregate in it kept to the rows of one key."""

    def filtered(node: exp.Expr) -> exp.Expr:
        if not (isinstance(node, exp.Anonymous) and node.name.lower() in AGGREGATES):
            return node
        call = exp.IgnoreNulls(this=node.copy()) if node.name.lower() in _ENDS else node.copy()
        is_own = exp.NullSafeEQ(this=key.copy(), expression=choice.copy())
        return exp.Filter(this=call, expression=exp.Where(this=is_own))

    return total.transform(filtered)


def unpivoted(walk: Expressions, node: exp.Pivot, scope: Scope) -> Relation:
    [keys], [target] = node.fields, node.expressions
    if isinstance(target, exp.Tuple):
        raise refusal("UNPIVOT into several columns", "Use UNION ALL, or stack.")
    columns = [each.this if each.args.get("alias") else each for each in keys.expressions]
    given = [walk.value(each, scope) for each in columns]
    (values, type_), kept = unified(given), _others(node, scope)
    labels = (
        each.args["alias"].name if each.args.get("alias") else each.name
        for each in keys.expressions
    )
    pairs = (
        f"named_struct('k', {literal(a)}, 'v', {b})" for a, b in zip(labels, values, strict=True)
    )
    listed = [
        *(f"{each.reference} AS {quote(each.name)}" for each in kept),
        f"_k AS {quote(keys.this.name)}",
    ]
    sql = (
        f"SELECT {', '.join(listed)}, _v AS {quote(target.name)} FROM {scope.source.sql} "
        f"LATERAL VIEW inline(array({', '.join(pairs)})) _pairs AS _k, _v"
    )
    if not node.args.get("include_nulls"):
        sql = f"SELECT * FROM ({sql}) WHERE {quote(target.name)} IS NOT NULL"
    made = [
        Column(keys.this.name, Value("", v.STRING)),
        Column(target.name, Value("", type_, facts=Facts.of(given))),
    ]
    return Relation(f"({sql})", lambda: [*kept, *made])


def _others(node: exp.Pivot, scope: Scope) -> list[Column]:
    """The columns that it does not name."""
    if scope.source.columns is None:
        raise refusal("a pivot of these rows", "Store them in a table first.")
    named = {each.name.lower() for each in node.find_all(exp.Column)}
    return [each for each in scope.source.columns if each.name.lower() not in named]
