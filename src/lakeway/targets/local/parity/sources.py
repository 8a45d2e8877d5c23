"""What follows FROM: tables, subqueries, functions, VALUES, joins and pivots."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.names import quote
from lakeway.targets.local.parity import pivots, probes
from lakeway.targets.local.parity.expressions import Expressions
from lakeway.targets.local.parity.operators import filter_of
from lakeway.targets.local.parity.rules.coercion import choice, comparable, unified
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.value import Facts, Type, Value, opaque, plain_cast, refusal

Stored = Callable[[exp.Table], Columns]


@dataclass
class Sources:
    walk: Expressions
    stored: Stored
    _numbers: Iterator[int] = field(default_factory=count)  # for those that have no name

    def of(self, first: exp.Expr, holder: exp.Expr, scope: Scope) -> Relation:
        """With the joins and the lateral views that `holder` has."""
        rows = self._one(first, scope)
        following = [each for key in ("joins", "laterals") for each in holder.args.get(key) or ()]
        if holder.args.get("laterals"):
            following.sort(key=_position)
        for node in following:
            is_view = isinstance(node, exp.Lateral) or (
                isinstance(node.this, exp.Lateral) and isinstance(node.this.this, exp.Anonymous)
            )
            rows = self._viewed(rows, node, scope) if is_view else self._joined(rows, node, scope)
        for node in holder.args.get("pivots") or () if holder is not first else ():
            rows = self._pivoted(rows, node, scope)
        return rows

    def values(self, node: exp.Values, scope: Scope) -> Relation:
        rows = [
            [self.walk.value(each.unalias(), scope) for each in row.expressions]
            for row in node.expressions
        ]
        columns = [_of_one_type(each) for each in zip(*rows, strict=False)]
        if len(set(map(len, rows))) == 1:
            rows = list(map(list, zip(*(values for values, _ in columns), strict=True)))
        sql = ", ".join(f"({', '.join(each.sql for each in row)})" for row in rows)
        named = [Column(f"col{at}", Value("", type_)) for at, (_, type_) in enumerate(columns, 1)]
        return Relation(f"VALUES {sql}", lambda: named)

    def _one(self, node: exp.Expr, scope: Scope) -> Relation:
        printer, name = self.walk.printer, ""
        if isinstance(node, exp.Values):
            rows = self.values(node, scope)
            rows = replace(rows, sql=f"({rows.sql})")
        elif isinstance(node, exp.Lateral):
            rows = self.walk.query(node.this.this, scope.inner())
            return self._aliased(
                replace(rows, sql=f"LATERAL ({rows.sql})"), node if node.alias else node.this, ""
            )
        elif isinstance(node, exp.Subquery) and _is_bracketed_join(node):
            rows = self.of(node.this, node.this, scope)
            rows = replace(rows, sql=f"({rows.sql})")
            return self._aliased(rows, node, "") if node.alias else rows
        elif isinstance(node, exp.Subquery):
            rows = self.walk.query(node.this, replace(scope, source=Scope().source))
            rows = replace(rows, sql=f"({rows.sql})")
        elif isinstance(node.this, exp.Anonymous):
            rows = self._function(node.this, scope, "SELECT * FROM")
        else:
            name = node.name
            own = None if node.args.get("db") else scope.queries.get(name.lower())
            assert isinstance(node, exp.Table)
            # To the engine, the letter case of a query's name counts.
            parts = quote(name.lower()) if own else ".".join(map(printer.sql, node.parts))
            sql = f"{parts} {printer.sql(node, 'version')}".strip()
            rows = Relation(sql, (lambda: own.columns) if own else lambda: self.stored(node))
        rows = replace(rows, sql=rows.sql + printer.sql(node, "sample"))
        rows = self._aliased(rows, node, name)
        for pivot in node.args.get("pivots") or ():
            rows = self._pivoted(rows, pivot, scope)
        return rows

    def _aliased(self, rows: Relation, node: exp.Expr, name: str) -> Relation:
        alias, names = node.alias or name or f"_rows{next(self._numbers)}", node.alias_column_names

        def columns() -> Columns:
            if rows.columns is None:
                return None
            own = [*names, *(each.name for each in rows.columns[len(names) :])]
            return [Column(a, b.value, alias) for a, b in zip(own, rows.columns, strict=False)]

        listed = f"({', '.join(map(quote, names))})" if names else ""
        return Relation(
            f"{rows.sql} AS {quote(alias)}{listed}" if alias != name else rows.sql, columns
        )

    def _pivoted(self, rows: Relation, node: exp.Pivot, scope: Scope) -> Relation:
        turn = pivots.unpivoted if node.args.get("unpivot") else pivots.pivoted
        return self._aliased(turn(self.walk, node, scope.over(rows)), node, "")

    def _function(self, node: exp.Expr, scope: Scope, asking: str) -> Relation:
        arguments = [self.walk.value(each, scope) for each in node.expressions]

        def columns() -> Columns:
            shapes = ", ".join(each.shape for each in arguments)
            schema = probes.schema_of(f"{asking} {node.name}({shapes})")
            return Column.all_in(schema, lambda _: Facts.of(arguments))

        return Relation(f"{node.name}({', '.join(each.sql for each in arguments)})", columns)

    def _viewed(self, left: Relation, node: exp.Expr, scope: Scope) -> Relation:
        """The engine's `, LATERAL explode(...)` would keep the rows with NULL."""
        if node.args.get("on") or node.args.get("side"):
            raise refusal("a lateral join on a function", "Use LATERAL VIEW [OUTER].")
        node = node if isinstance(node, exp.Lateral) else node.this
        made = self._function(node.this, scope.over(left), "SELECT")
        outer, names = "OUTER " if node.args.get("outer") else "", node.alias_column_names
        sql = f"{left.sql} LATERAL VIEW {outer}{made.sql} {quote(node.alias or '_view')}"
        sql += f" AS {', '.join(map(quote, names))}" if names else ""
        right = self._aliased(made, node, "_view")
        if (columns := _both(left.columns, right.columns)) is None:
            return Relation(sql)
        # The engine applies WHERE and later joins before the view, unless it is in a subquery.
        return self._enclosed(Relation(sql, lambda: columns, left.hidden))

    def _enclosed(
        self, rows: Relation, read: Callable[[Value], Value] = lambda own: own
    ) -> Relation:
        """In a subquery, with stand-ins for its columns."""
        count, mark = len(rows.columns or ()), f"_enclosed{next(self._numbers)}"
        columns = [*(rows.columns or ()), *(rows.hidden() or ())]
        listed = (f"{read(each.reference)} AS {mark}_{at}" for at, each in enumerate(columns))
        own = [replace(each, stand_in=f"{mark}_{at}") for at, each in enumerate(columns)]
        sql = f"(SELECT {', '.join(listed)} FROM {rows.sql}) AS {mark}"
        return Relation(sql, lambda: own[:count], lambda: own[count:], True)

    def _joined(self, left: Relation, node: exp.Join, scope: Scope) -> Relation:
        """The engine takes a side's constant for one still, and would not sort it from NULL."""
        is_lateral = isinstance(node.this, exp.Lateral)
        right = self.of(node.this, node.this, scope.over(left) if is_lateral else scope)
        if node.side and node.kind not in ("SEMI", "ANTI"):
            left = left if node.side == "LEFT" else _padded(left, node)
            right = right if node.side == "RIGHT" else _padded(right, node)
        rows = self._paired(left, right, node, scope)
        pinned = {e for e in self.walk.pinned if isinstance(e, tuple) and e[0] == id(node)}
        if not pinned or rows.columns is None:
            return rows
        return self._enclosed(rows, lambda e: opaque(e) if e.facts.paddings & pinned else e)

    def _paired(self, left: Relation, right: Relation, node: exp.Join, scope: Scope) -> Relation:
        both = Relation(
            "",
            lambda: _both(left.columns, right.columns),
            lambda: _both(left.hidden(), right.hidden()),
            left.has_stand_ins or right.has_stand_ins,
        )
        words = " ".join(filter(None, [node.side, node.kind, "JOIN"]))
        sql = f"{left.sql} {words} {right.sql}"
        using = [each.name.lower() for each in node.args.get("using") or ()]
        is_one_sided = node.kind in ("SEMI", "ANTI")
        if condition := node.args.get("on"):
            sql += f" ON {filter_of(self.walk, condition, scope.over(both))}"
        elif using or node.method:
            condition, keys = _on_shared_columns(left, right, using, node.side)
            return _with_keys_first(f"{sql} ON {condition}", keys, left if is_one_sided else both)
        return replace(left if is_one_sided else both, sql=sql)


def _padded(side: Relation, join: exp.Join) -> Relation:
    def marked(columns: Columns) -> Columns:
        return columns and list(map(with_mark, columns))

    def with_mark(column: Column) -> Column:
        facts = column.value.facts
        paddings = facts.paddings | {(id(join), column.name)}
        value = replace(column.value, typing=column.typing, facts=facts._replace(paddings=paddings))
        return replace(column, value=value)

    return replace(
        side, find_columns=lambda: marked(side.columns), hidden=lambda: marked(side.hidden())
    )


def _of_one_type(column: Sequence[Value]) -> tuple[list[Value], Type]:
    """To the engine, an array that cannot hold NULL is of another type than one that can."""
    values, type_ = unified(column)
    if type_ is None or not type_.num_fields:
        return values, type_
    return [plain_cast(each, type_) for each in values], type_


def _both(left: Columns, right: Columns) -> Columns:
    return None if left is None or right is None else [*left, *right]


def _on_shared_columns(
    left: Relation, right: Relation, using: Sequence[str], side: str
) -> tuple[str, dict[str, Column]]:
    """For USING and NATURAL, after which the engine forgets each side's own key."""
    if left.columns is None or right.columns is None:
        raise refusal("USING on these rows", "Write the condition with ON.")
    shared = (name for source, name in left.by_name if not source and ("", name) in right.by_name)
    conditions, keys = [], dict[str, Column]()
    for name in using or shared:
        if not (("", name) in left.by_name and ("", name) in right.by_name):
            raise LakewayError(f"USING needs a column {name} on both sides")
        own, pair = (
            left.by_name["", name],
            [each.by_name["", name].reference for each in (left, right)],
        )
        conditions.append(" = ".join(map(str, comparable(pair))))
        key = {"RIGHT": pair[1], "FULL": choice("coalesce", *pair)}.get(side) or pair[0]
        keys[name] = Column(own.name, replace(key, facts=Facts.of(pair)), stand_in=key.sql)
    return " AND ".join(conditions) or "TRUE", keys


def _with_keys_first(sql: str, keys: dict[str, Column], rows: Relation) -> Relation:
    columns = rows.columns or ()
    shown = [*keys.values(), *(each for each in columns if each.name.lower() not in keys)]
    return Relation(sql, lambda: shown, lambda: [*(rows.hidden() or ()), *columns], True)


def _is_bracketed_join(node: exp.Subquery) -> bool:
    return isinstance(node.this, exp.Table) or bool(
        isinstance(node.this, exp.Subquery) and node.this.args.get("joins")
    )


def _position(node: exp.Expr) -> int:
    return min((each.meta["start"] for each in node.walk() if "start" in each.meta), default=0)
