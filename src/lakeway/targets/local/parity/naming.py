"""The name that Spark gives a column with no alias."""

from sqlglot import exp

from lakeway.sql.parsing import Printer
from lakeway.targets.local.parity.value import Value

OPERATORS: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.NullSafeEQ: "<=>",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
    exp.And: "AND",
    exp.Or: "OR",
    exp.DPipe: "||",
}
_MAX_NODES = 200


def name_of(node: exp.Expr, printer: Printer) -> str:
    inner = node.unnest() if isinstance(node, exp.Paren) else node
    while isinstance(inner, exp.Cast):
        inner = inner.this
    if isinstance(inner, exp.Column | exp.Dot | exp.Alias):
        return inner.alias_or_name
    if isinstance(inner, exp.JSONExtract):
        keys = list(inner.expression.find_all(exp.JSONPathKey))
        return keys[-1].name if keys else "value"
    if node.find(exp.Subquery):  # Its tables are paths by now.
        node = node.transform(_without_subquery)
    is_long = sum(1 for _ in node.walk()) > _MAX_NODES
    return "expression" if is_long else _pretty(node, printer)


def _without_subquery(node: exp.Expr) -> exp.Expr:
    name = "listquery" if isinstance(node.parent, exp.In) else "scalarsubquery"
    return exp.Anonymous(this=name) if isinstance(node, exp.Subquery) else node


def _pretty(node: exp.Expr, printer: Printer) -> str:
    parts = [(each, _pretty(each, printer)) for each in node.iter_expressions() if is_part(each)]
    texts = [text for _, text in parts]
    match node:
        case exp.Column():
            return node.name
        case exp.Literal():
            return text if (text := Value(node.this).text) is not None else str(node.this)
        case exp.Paren():
            return texts[0]
        case exp.Neg():
            return f"-{texts[0]}" if isinstance(node.this, exp.Literal) else f"(- {texts[0]})"
        case exp.Anonymous():
            return f"{node.name.lower()}({', '.join(texts) or ('1' if node.expressions else '')})"
        case exp.DPipe():
            return f"concat({', '.join(texts)})"
        case _ if type(node) in OPERATORS:
            return f"({texts[0]} {OPERATORS[type(node)]} {texts[1]})"
    return printer.with_parts(node, parts)


def is_part(node: exp.Expr) -> bool:
    """Whether a child may hold columns."""
    return not isinstance(node, exp.Identifier | exp.DataType | exp.Var | exp.Star)
