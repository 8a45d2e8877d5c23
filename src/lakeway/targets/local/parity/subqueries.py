"""`IN (SELECT ...)`, for which the engine minds NULL only if it is all of a simple condition."""

from collections.abc import Callable

from sqlglot import exp

from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.coercion import comparable
from lakeway.targets.local.parity.value import Value, refusal


def is_in(node: exp.In, visit: Callable[[exp.Expr], Value]) -> Value | None:
    """As on Spark it is never NULL: what is unknown counts as true under a NOT, or else false."""
    top: exp.Expr = node
    is_negated = False
    while isinstance(top.parent, exp.Paren | exp.Connector | exp.Not):
        top, is_negated = top.parent, is_negated != isinstance(top.parent, exp.Not)
    is_plain = not is_negated and isinstance(top.parent, exp.Where | exp.Having | exp.Join)
    if isinstance(node.this, exp.Tuple):
        if is_negated:
            raise refusal("NOT IN of several columns", "Use NOT EXISTS.")
        return None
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
