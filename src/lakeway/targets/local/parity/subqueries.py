"""`IN (SELECT ...)` and `EXISTS`.

The engine minds NULL only if IN is all of a simple condition, and finds no total of no rows.
"""

from collections.abc import Callable

from sqlglot import exp

from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.aggregates import AGGREGATES
from lakeway.targets.local.parity.rules.coercion import comparable
from lakeway.targets.local.parity.value import Value, refusal


def total_exists(node: exp.Exists) -> exp.Expr | None:
    """The same as a value, if its subquery is one total."""
    if not (total := _total_in(node.this)):
        return None
    if not (having := total.args.get("having")):
        return exp.true()
    total.set("having", None)
    total.set("expressions", [having.this])
    return exp.NullSafeEQ(this=exp.Subquery(this=total), expression=exp.true())


def _total_in(node: exp.Expr) -> exp.Select | None:
    """A copy, if it aggregates rows that depend on the outer query into one."""
    query = node.unnest()
    if not isinstance(query, exp.Select) or query.args.get("group") or not query.args.get("where"):
        return None
    calls = (each for part in query.expressions for each in part.find_all(exp.Anonymous))
    own = (e for e in calls if e.parent_select is query and not isinstance(e.parent, exp.Window))
    is_total = query.args.get("having") or any(e.name.lower() in AGGREGATES for e in own)
    return query.copy() if is_total and not query.args.get("limit") else None


def is_in(node: exp.In, visit: Callable[[exp.Expr], Value]) -> Value | None:
    """As on Spark it is never NULL: what is unknown counts as true under a NOT, or else false."""
    top: exp.Expr = node
    is_negated = False
    while isinstance(top.parent, exp.Paren | exp.Connector | exp.Not):
        top, is_negated = top.parent, is_negated != isinstance(top.parent, exp.Not)
    is_plain = not is_negated and isinstance(top.parent, exp.Where | exp.Join)
    if isinstance(node.this, exp.Tuple):
        if is_negated:
            raise refusal("NOT IN of several columns", "Use NOT EXISTS.")
        return None
    if (total := _total_in(node.args["query"])) and not total.args.get("having"):
        own, other = comparable([visit(node.this), visit(exp.Subquery(this=total))])
        return Value(f"coalesce({own} = {other}, {is_negated})", v.BOOLEAN)
    if is_plain and not (
        isinstance(node.this, exp.Anonymous) and node.this.name.lower() == "struct"
    ):
        return None
    query, named = node.args["query"].copy(), " AS _found(_in)"
    if isinstance(inner := query.this, exp.Select) and not (
        inner.is_star or inner.selects[0].alias
    ):
        # Behind a list of names, it could not read the outer query.
        inner.set("expressions", [exp.alias_(each, "_in") for each in inner.selects])
        named = ""
    rows = visit(query)
    own, other = comparable([visit(node.this), Value("_in", rows.type)])

    def any_row(condition: str) -> str:
        return f"EXISTS (SELECT 1 FROM {rows.sql}{named} WHERE {condition})"

    ways = [any_row(f"{other} = {own}")]
    if is_negated:
        ways += [any_row("_in IS NULL"), f"({own} IS NULL AND {any_row('TRUE')})"]
    return Value(" OR ".join(ways), v.BOOLEAN, is_loose=True)
