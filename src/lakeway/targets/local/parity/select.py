"""One SELECT, with its clauses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from lakeway.sql.names import quote
from lakeway.targets.local.parity import calls
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.operators import filter_of
from lakeway.targets.local.parity.projection import Item, columns_of, items_of
from lakeway.targets.local.parity.scope import Column, Relation, Scope
from lakeway.targets.local.parity.value import Value, refusal

_ORDERS = ("distribute", "sort", "cluster")
_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)


@dataclass
class Select:
    walk: Expressions
    node: exp.Select
    scope: Scope  # over what follows FROM

    @cached_property
    def items(self) -> list[Item]:
        return items_of(self.walk, self.node.expressions, self.scope)

    def relation(self) -> Relation:
        """The engine has no QUALIFY, and loses its way between aliases, groups and aggregates."""
        args, items = self.node.args, self.items
        is_grouped = args.get("group") or any(i.value and i.value.facts.is_aggregate for i in items)
        is_plain = not (
            args.get("having") or any(self._place(each) is None for each in self._order)
        )
        if args.get("qualify") or (is_grouped and not is_plain and columns_of(items) is not None):
            sql = self._in_two_levels()
        else:
            listed = ", ".join(each.named for each in items)
            sql = f"{self._select} {listed}{self._body}{self._plain_order()}"
        return Relation(sql + limits(self.walk, self.node), lambda: columns_of(items))

    @property
    def _select(self) -> str:
        return "SELECT DISTINCT" if self.node.args.get("distinct") else "SELECT"

    @cached_property
    def _columns(self) -> list[Column]:
        if (columns := columns_of(self.items)) is None:
            raise refusal("this query over columns that cannot be told", "List the columns.")
        return list(columns)

    @cached_property
    def _aliases(self) -> dict[str, Value]:
        named = (each for each in reversed(self.items) if each.name and each.value)
        return {str(each.name).lower(): each.value for each in named if each.value}

    @property
    def _order(self) -> list[exp.Ordered]:
        order = self.node.args.get("order")
        return list(order.expressions) if order else []

    @cached_property
    def _body(self) -> str:
        """From FROM to WINDOW."""
        args, walk, scope = self.node.args, self.walk, self.scope
        sql = f" FROM {scope.source.sql}" if scope.source.sql else ""
        if where := args.get("where"):
            sql += f" WHERE {filter_of(walk, where.this, scope)}"
        if group := args.get("group"):
            sql += self._grouping(group)
        # The engine would give a grand total of no rows.
        kept = ["count(*) > 0"] if group and group.find(*_SUBTOTALS) else []
        if having := args.get("having"):
            kept.append(f"({filter_of(walk, having.this, self._after_grouping)})")
        sql += f" HAVING {' AND '.join(kept)}" if kept else ""
        windows = [
            f"{quote(each.name)} AS ({calls.window(walk, each, scope).sql})"
            for each in args.get("windows") or ()
        ]
        return sql + (f" WINDOW {', '.join(windows)}" if windows else "")

    @property
    def _after_grouping(self) -> Scope:
        """An alias hides a column that is not grouped by."""
        group = self.node.args.get("group")
        keys = {each.name.lower() for each in group.find_all(exp.Column)} if group else set()
        hiding = {name: value for name, value in self._aliases.items() if name not in keys}
        return replace(self.scope, variables=hiding, aliases=self._aliases)

    def _grouping(self, group: exp.Group) -> str:
        if group.args.get("all") and not group.expressions:
            facts = (each.value.facts for each in self._columns)
            keys = [
                str(at) for at, f in enumerate(facts, 1) if not (f.is_aggregate or f.is_constant)
            ]
            is_total = any(each.value.facts.is_aggregate for each in self._columns)
            return f" GROUP BY {', '.join(keys or '1')}" if keys or not is_total else ""

        def key(node: exp.Expr) -> str:
            is_alias = not self.scope.find([node.name]) and isinstance(node, exp.Column)
            place = self._place(node) if is_alias and node.parent is group else None
            scope = replace(self.scope, aliases=self._aliases)
            return str(place) if place else self.walk.value(node, scope).sql

        parts = [(each, key(each)) for each in group.iter_expressions()]
        return self.walk.printer.with_parts(group, parts)

    def _place(self, node: exp.Expr) -> int | None:
        """From 1, of the column that this names or counts to."""
        node = node.this if isinstance(node, exp.Ordered) else node
        if isinstance(node, exp.Literal):
            return Value(node.this).integer
        if not isinstance(node, exp.Column) or node.table:
            return None
        names = [each.name.lower() for each in columns_of(self.items) or ()]
        return names.index(node.name.lower()) + 1 if node.name.lower() in names else None

    def _plain_order(self) -> str:
        names = {
            name: replace(value, sql=quote(name), is_loose=False)
            for name, value in self._aliases.items()
        }
        scope = replace(self.scope, variables=names)
        others = (self.node.args.get(key) for key in _ORDERS)
        rest = "".join(self.walk.as_it_is(each, scope).sql for each in others if each)
        return order_by(self.walk, self.node, scope, lambda: len(self._columns)) + rest

    def _in_two_levels(self) -> str:
        walk, hidden, count = self.walk, list[str](), len(self._columns)

        def hide(node: exp.Expr, scope: Scope) -> str:
            sql = walk.value(node, scope).sql
            shown = [each.value.sql for each in self._columns]
            hidden.append(sql)
            return str(shown.index(sql) + 1) if sql in shown else f"_{count + len(hidden)}"

        where, order = (
            "",
            order_by(walk, self.node, self.scope, lambda: count) if _is_by_all(self.node) else "",
        )
        if qualify := self.node.args.get("qualify"):
            scope = (
                self._after_grouping
                if self.node.args.get("group")
                else replace(self.scope, aliases=self._aliases)
            )
            hide(qualify.this, scope)
            where = f" WHERE _{count + 1}"
        if self._order and not order:
            scope = replace(self.scope, variables=self._aliases)
            keys = ((e, str(self._place(e) or hide(e.this, scope))) for e in self._order)
            order = " ORDER BY " + ", ".join(
                walk.printer.with_parts(e, [(e.this, k)]) for e, k in list(keys)
            )
        inner = ", ".join([*(each.sql for each in self.items), *hidden])
        names = ", ".join(f"_{at + 1}" for at in range(count + len(hidden)))
        outer = ", ".join(
            f"_{at} AS {quote(each.name)}" for at, each in enumerate(self._columns, 1)
        )
        rows = f"(SELECT {inner}{self._body}) AS _rows({names})"
        return f"{self._select} {outer} FROM {rows}{where}{order}"


def order_by(walk: Expressions, node: exp.Expr, scope: Scope, width: Callable[[], int]) -> str:
    if not (order := node.args.get("order")):
        return ""
    if not _is_by_all(node):
        return walk.as_it_is(order, scope).sql
    [ordered] = order.expressions
    keys = (
        walk.printer.with_parts(ordered, [(ordered.this, str(at + 1))]) for at in range(width())
    )
    return f" ORDER BY {', '.join(keys)}"


def limits(walk: Expressions, node: exp.Expr) -> str:
    return walk.printer.sql(node, "limit") + walk.printer.sql(node, "offset")


def _is_by_all(node: exp.Expr) -> bool:
    order = node.args.get("order")
    return bool(order and isinstance(order.expressions[0].this, exp.Var))
