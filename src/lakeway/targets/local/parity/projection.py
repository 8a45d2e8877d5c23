"""The list after SELECT: stars, names, and aliases that later items read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from lakeway.sql.names import quote
from lakeway.targets.local.parity import probes, stars
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.naming import name_of
from lakeway.targets.local.parity.operators import columns_at_risk
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.value import Facts, Value

_GENERATORS = ("explode", "posexplode", "inline", "json_tuple", "stack")


@dataclass
class Item(Relation):
    """Its SQL has no name. A star or a generator may give several columns."""

    name: str | None = None
    value: Value | None = None

    @property
    def named(self) -> str:
        return self.sql if self.name is None else f"{self.sql} AS {quote(self.name)}"


def items_of(walk: Expressions, nodes: Sequence[exp.Expr], scope: Scope) -> list[Item]:
    items, aliases = list[Item](), dict[str, Value]()
    for node in nodes:
        own, inner = replace(scope, aliases=aliases), node.this if node.args.get("alias") else node
        inner = node.this if isinstance(node, exp.Aliases) else inner
        if node.is_star and not isinstance(inner, exp.Subquery):
            items += _star(inner, own)
        elif (
            isinstance(inner, exp.Anonymous)
            and inner.name.lower().removesuffix("_outer") in _GENERATORS
        ):
            items.append(_generator(walk, node, inner, own))
        else:
            inner = inner if isinstance(node, exp.Alias) else node
            value = walk.value(inner, own)
            if isinstance(node, exp.Alias):
                aliases.setdefault(node.alias.lower(), value)
            items.append(_single(name_of(node, walk.printer), _with_its_risk(walk, node, value)))
    return items


def columns_of(items: Sequence[Item]) -> Columns:
    if any(each.columns is None for each in items):
        return None
    return [column for each in items for column in each.columns or ()]


def _with_its_risk(walk: Expressions, node: exp.Expr, value: Value) -> Value:
    """The engine would move a later condition on it before the filter that guards it, unless it
    seems random.
    """
    is_grouped = value.facts.is_aggregate or (node.parent and node.parent.args.get("group"))
    if is_grouped or not columns_at_risk(node) or node.find(exp.Window, exp.Query):
        return value
    if id(node) in walk.pinned:
        value = v.opaque(value)
    return replace(value, facts=value.facts._replace(risks=value.facts.risks | {id(node)}))


def _single(name: str, value: Value) -> Item:
    return Item(value.sql, lambda: [Column(name, value)], name=name, value=value)


def _generator(walk: Expressions, node: exp.Expr, call: exp.Anonymous, scope: Scope) -> Item:
    arguments = [walk.value(each, scope) for each in call.expressions]
    names = [each.name for each in node.aliases] if isinstance(node, exp.Aliases) else []
    names = [node.alias] if isinstance(node, exp.Alias) else names
    alias = f" AS ({', '.join(map(quote, names))})" if names else ""

    def columns() -> Columns:
        shapes = ", ".join(each.shape for each in arguments)
        schema = probes.schema_of(f"SELECT {call.name}({shapes}){alias}")
        return Column.all_in(schema, lambda _: Facts.of(arguments)._replace(is_constant=False))

    return Item(v.call(call.name, *arguments) + alias, columns)


def _star(node: exp.Expr, scope: Scope) -> list[Item]:
    if stars.left_out(node) or scope.source.has_stand_ins:
        return [_single(each.name, each.value) for each in stars.expanded(node, scope)]
    parts = stars.qualifier(node)
    return [Item(".".join([*map(quote, parts), "*"]), lambda: stars.under(parts, scope))]
