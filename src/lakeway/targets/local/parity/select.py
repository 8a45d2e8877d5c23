"""One SELECT, with its clauses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from lakeway.sql.names import quote
from lakeway.targets.local.parity import grouping
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.operators import filter_of
from lakeway.targets.local.parity.projection import Item, columns_of, items_of
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.value import Value, refusal

_ORDERS = ("distribute", "sort", "cluster")


@dataclass
class Select:
    walk: Expressions
    node: exp.Select
    scope: Scope  # over what follows FROM

    @cached_property
    def items(self) -> list[Item]:
        return items_of(self.walk, self.node.expressions, self._listing)

    @cached_property
    def _listing(self) -> Scope:
        group = self.node.args.get("group")
        return replace(self.scope, has_subtotals=bool(group and group.find(*grouping.SUBTOTALS)))

    @cached_property
    def _late_having(self) -> exp.Expr | None:
        """The engine cannot read a subtotal's key or a subquery there, but can in a column."""
        having = self.node.args.get("having")
        is_hard = having and (self._listing.has_subtotals or having.find(exp.In, exp.Exists))
        others = (*self.node.expressions, *self._order, self.node.args.get("qualify"))
        comes_first = any(each and each.find(exp.Window) for each in others)
        return having.this if having and is_hard and not comes_first else None

    def relation(self) -> Relation:
        """The engine has no QUALIFY, and loses its way between aliases, groups and aggregates."""
        args, items = self.node.args, self.items
        is_grouped = args.get("group") or any(i.value and i.value.facts.is_aggregate for i in items)
        is_plain = not (
            args.get("having") or any(self._place(each) is None for each in self._order)
        )
        is_hard = (is_grouped and not is_plain) or self._listing.has_subtotals
        if args.get("qualify") or (is_hard and columns_of(items) is not None):
            sql = self._in_two_levels()
        else:
            listed = ", ".join(each.named for each in items)
            sql = f"{self._select} {listed}{self._body(args.get('having'))}{self._plain_order()}"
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

    def _body(self, having: exp.Having | None) -> str:
        """From FROM to HAVING."""
        args, walk, scope = self.node.args, self.walk, self.scope
        sql = f" FROM {scope.source.sql}" if scope.source.sql else ""
        if where := args.get("where"):
            sql += f" WHERE {filter_of(walk, where.this, scope)}"
        if group := args.get("group"):
            sql += self._grouping(group)
        # The engine would give a grand total of no rows.
        has_keys = self._listing.has_subtotals or (self._is_by_all and self._keys)
        kept = ["count(*) > 0"] if has_keys else []
        if having:
            kept.append(f"({filter_of(walk, having.this, self._after_grouping(having))})")
        return sql + (f" HAVING {' AND '.join(kept)}" if kept else "")

    @property
    def _is_by_all(self) -> bool:
        group = self.node.args.get("group")
        return bool(group and group.args.get("all") and not group.expressions)

    @cached_property
    def _keys(self) -> list[exp.Expr]:
        written = self.node.expressions
        if self._is_by_all:
            pairs = zip(written, self.items, strict=False)
            return [a.unalias() for a, b in pairs if b.value and not b.value.facts.is_aggregate]
        by_alias = {each.alias.lower(): each.unalias() for each in written if each.alias}
        return [
            by_alias.get(each.name.lower(), each) if self._is_alias(each) else each
            for each in grouping.keys_of(self.node)
        ]

    def _is_alias(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and not self.scope.find([node.name])

    def _after_grouping(self, clause: exp.Expr) -> Scope:
        """An alias hides a column, except where that is part of a key."""
        grouped = grouping.columns_in_keys(clause, self._keys)
        aliases = self._aliases
        return replace(self._listing, variables=aliases, aliases=aliases, grouped=grouped)

    def _grouping(self, group: exp.Group) -> str:
        if self._is_by_all:
            facts = (each.value.facts for each in self._columns)
            keys = [
                str(at) for at, f in enumerate(facts, 1) if not (f.is_aggregate or f.is_constant)
            ]
            is_total = any(each.value.facts.is_aggregate for each in self._columns)
            return f" GROUP BY {', '.join(keys or '1')}" if keys or not is_total else ""
        scope = replace(self.scope, aliases=self._aliases)

        def key(node: exp.Expr) -> str:
            parts = list(node.iter_expressions())
            if isinstance(node, exp.Rollup | exp.Cube) and node.find(exp.Tuple):
                lists = (
                    each.expressions if isinstance(each, exp.Tuple) else [each] for each in parts
                )
                return grouping.sets_of(node, [list(map(key, each)) for each in lists])
            if isinstance(node, grouping.LISTS):
                return self.walk.printer.with_parts(node, [(each, key(each)) for each in parts])
            if self._listing.has_subtotals:
                return self.walk.value(grouping.meant_by(node, self.node), scope).sql
            place = self._place(node) if self._is_alias(node) else None
            return str(place) if place else self.walk.value(node, scope).sql

        return key(group)

    def _place(self, node: exp.Expr) -> int | None:
        """From 1, of the column that this names or counts to."""
        node = node.this if isinstance(node, exp.Ordered) else node
        if isinstance(node, exp.Literal):
            return Value(node.this).integer
        if not isinstance(node, exp.Column) or node.table:
            written = [] if self.node.is_star else [e.unalias() for e in self.node.expressions]
            is_listed = self.node.args.get("distinct") and node in written
            return written.index(node) + 1 if is_listed else None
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
        places = [self._place(each) for each in self._order]
        if self.node.args.get("distinct") and places and all(places):
            return self._sorted_by(list(map(str, places))) + rest
        return order_by(self.walk, self.node, scope, lambda: columns_of(self.items)) + rest

    def _sorted_by(self, keys: list[str]) -> str:
        _pin(self.walk, keys, columns_of(self.items))
        pairs = zip(self._order, keys, strict=True)
        listed = (self.walk.printer.with_parts(each, [(each.this, key)]) for each, key in pairs)
        return f" ORDER BY {', '.join(listed)}"

    def _in_two_levels(self) -> str:
        walk, args, count = self.walk, self.node.args, len(self._columns)
        shown, hidden = [each.value.sql for each in self._columns], list[Value]()

        def hide(value: Value) -> str:
            hidden.append(value)
            return f"_{count + len(hidden)}"

        def key(node: exp.Ordered) -> str:
            if place := self._place(node):
                return str(place)
            value = walk.value(node.this, replace(self._listing, variables=self._aliases))
            walk.pinned |= value.facts.paddings
            return str(shown.index(value.sql) + 1) if value.sql in shown else hide(value)

        def condition(node: exp.Expr) -> str:
            plain = replace(self.scope, aliases=self._aliases)
            is_grouped = args.get("group") or node is self._late_having
            return hide(walk.value(node, self._after_grouping(node) if is_grouped else plain))

        qualify = args.get("qualify")
        kept = [condition(each) for each in (self._late_having, qualify and qualify.this) if each]
        where = f" WHERE {' AND '.join(kept)}" if kept else ""
        if self._order and not _is_by_all(self.node):
            order = self._sorted_by(list(map(key, self._order)))
        else:
            order = order_by(walk, self.node, self.scope, lambda: self._columns)
        as_key = self._listing.as_key
        inner = [as_key(each.value).sql if each.value else each.sql for each in self.items]
        inner += [as_key(each).sql for each in hidden]
        names = ", ".join(f"_{at + 1}" for at in range(count + len(hidden)))
        outer = ", ".join(
            f"_{at} AS {quote(each.name)}" for at, each in enumerate(self._columns, 1)
        )
        body = self._body(None if self._late_having else args.get("having"))
        rows = f"(SELECT {', '.join(inner)}{body}) AS _rows({names})"
        return f"{self._select} {outer} FROM {rows}{where}{order}"


def order_by(
    walk: Expressions, node: exp.Expr, scope: Scope, columns: Callable[[], Columns]
) -> str:
    if not (order := node.args.get("order")):
        return ""
    if not _is_by_all(node):
        found = walk.as_it_is(order, scope)
        walk.pinned |= found.facts.paddings
        if numbers := [e.this.name for e in order.expressions if isinstance(e.this, exp.Literal)]:
            _pin(walk, numbers, columns())
        return found.sql
    if (own := columns()) is None:
        raise refusal("ORDER BY ALL over columns that cannot be told", "List the columns.")
    [ordered], keys = order.expressions, [str(at + 1) for at in range(len(own))]
    _pin(walk, keys, own)
    listed = (walk.printer.with_parts(ordered, [(ordered.this, key)]) for key in keys)
    return f" ORDER BY {', '.join(listed)}"


def _pin(walk: Expressions, numbers: list[str], columns: Columns) -> None:
    for at, each in enumerate(columns or (), 1):
        walk.pinned |= each.value.facts.paddings if str(at) in numbers else set()


def limits(walk: Expressions, node: exp.Expr) -> str:
    return walk.printer.sql(node, "limit") + walk.printer.sql(node, "offset")


def _is_by_all(node: exp.Expr) -> bool:
    order = node.args.get("order")
    return bool(order and isinstance(order.expressions[0].this, exp.Var))
