"""Walk an expression from its leaves, and apply the rules."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sqlglot import exp

from lakeway.core.errors import LakewayError
from lakeway.sql.names import quote
from lakeway.sql.parsing import Printer
from lakeway.sql.types import parse_type
from lakeway.targets.local.parity import calls, operators, subqueries
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.literals import literal_value
from lakeway.targets.local.parity.namesakes import Namesakes
from lakeway.targets.local.parity.naming import OPERATORS, is_part
from lakeway.targets.local.parity.probes import type_of
from lakeway.targets.local.parity.rules import coercion, collections, json, times
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.scope import Relation, Scope
from lakeway.targets.local.parity.value import Facts, Value, refusal

_MAX_REPEATED_SQL = 100_000  # that an alias stands for


@dataclass
class Expressions:
    query: Callable[[exp.Expr, Scope], Relation]
    printer: Printer = field(default_factory=Printer)
    unknown: list[tuple[str, Scope]] = field(default_factory=list)  # names that are no columns
    # The risks that a condition has read, and the paddings that rows are sorted by.
    pinned: set[int | v.Padding] = field(default_factory=set)
    namesakes: Namesakes = field(default_factory=Namesakes)

    def value(self, node: exp.Expr, scope: Scope) -> Value:
        if isinstance(node, exp.Column) and not node.is_star:
            return self._column(node, scope)
        if isinstance(node, exp.Query | exp.Values):
            return self._subquery(node, scope)
        if type(node) in OPERATORS:
            return operators.chain(self, node, scope)
        parts: list[Value] = []

        def visit(part: exp.Expr, scope: Scope = scope) -> Value:
            parts.append(self.value(part, scope))
            return parts[-1]

        if isinstance(node, exp.Exists) and (total := subqueries.total_exists(node)):
            return self.value(total, scope)
        if call := calls.read(node):
            return calls.value(self, call, scope)
        found = self._known(node, visit) or self.as_it_is(node, scope)
        return replace(found, facts=Facts.of(parts)) if parts else found

    def as_it_is(self, node: exp.Expr, scope: Scope) -> Value:
        """With the rules applied to its parts."""
        parts = [
            (each, self.value(each, scope)) for each in node.iter_expressions() if is_part(each)
        ]

        def typing() -> v.Type:
            return type_of(self.printer.with_parts(node, ((a, b.shape) for a, b in parts)))

        sql = self.printer.with_parts(node, ((part, _beside(node, each)) for part, each in parts))
        is_condition = isinstance(node, exp.Predicate | exp.Not | exp.Boolean | exp.Escape)
        is_loose = is_condition or isinstance(node, exp.Binary | exp.Unary)
        facts = Facts.of(each for _, each in parts)
        return Value(sql, v.BOOLEAN if is_condition else typing, is_loose and bool(parts), facts)

    def _known(self, node: exp.Expr, visit: Callable[[exp.Expr], Value]) -> Value | None:
        match node:
            case exp.Literal():
                return literal_value(node.this)
            case exp.Neg(this=exp.Literal(is_string=False) as number):
                return literal_value(f"-{number.this}")
            case exp.Null():
                return Value("NULL", v.VOID)
            case exp.Paren() if not isinstance(node.parent, exp.GroupingSets):
                return visit(node.this)
            case exp.Cast():
                return self._cast(node, visit(node.this))
            case exp.Case():
                return _case(node, visit)
            case exp.Dot(expression=exp.Identifier(name=name)):
                return collections.field_of(visit(node.this), name)
            case exp.Bracket(expressions=[index]):
                return collections.item_of(visit(node.this), visit(index))
            case exp.JSONExtract():
                return json.at_path(visit(node.this), _steps(node.expression))
            case exp.Extract():
                time, unit = visit(node.expression), node.name
                shape = f"extract({unit} FROM {time.shape})"
                plain = Value(f"extract({unit} FROM {time})", lambda: type_of(shape))
                return times.extracted(unit, time) or plain
        return operators.predicate(node, visit)

    def _cast(self, node: exp.Cast, value: Value) -> Value:
        written, is_safe = self.printer.sql(node.to), isinstance(node, exp.TryCast)
        with suppress(LakewayError):
            type_ = parse_type(written)
            written = ""
        if not written:
            found = cast(value, type_, is_safe=is_safe)
            return found if value.facts.is_constant else self.namesakes.marked(found)
        sql = f"{'TRY_' if is_safe else ''}CAST({value.sql} AS {written})"
        return Value(sql, lambda: type_of(f"CAST(NULL AS {written})"))

    def _column(self, node: exp.Column, scope: Scope) -> Value:
        parts = [each.name for each in node.parts]
        scope = replace(scope, variables={}) if id(node) in scope.grouped else scope
        if not (found := scope.find(parts)):
            if scope.source.columns is not None:
                self.unknown.append((".".join(parts), scope))
            return Value(self.printer.sql(node), facts=Facts(is_constant=False))
        value, length, is_replaced = found
        if not is_replaced:
            value = replace(value, sql=".".join(map(quote, parts[:length])))
        elif value.is_random or len(value.sql) > _MAX_REPEATED_SQL:
            raise refusal(f"reading {parts[0]} in the SELECT that defines it", "Use a subquery.")
        for name in parts[length:]:
            value = replace(collections.field_of(value, name), facts=value.facts)
        return value

    def _subquery(self, node: exp.Expr, scope: Scope) -> Value:
        rows = self.query(node, scope.inner())

        def typing() -> v.Type:
            return rows.columns[0].value.type if rows.columns and len(rows.columns) == 1 else None

        is_read = not isinstance(node.parent, exp.Exists)
        origins = Facts.of(each.value for each in rows.columns or ()).origins if is_read else ()
        return Value(rows.sql, typing, facts=Facts(frozenset(origins), is_constant=False))


def _beside(node: exp.Expr, part: Value) -> str:
    return str(part) if isinstance(node, exp.Binary | exp.Unary | exp.Predicate) else part.sql


def _case(node: exp.Case, visit: Callable[[exp.Expr], Value]) -> Value:
    conditions = [visit(each.this) for each in node.args["ifs"]]
    results = [*(each.args["true"] for each in node.args["ifs"]), node.args.get("default")]
    subject = ""
    if node.this:
        first, *conditions = coercion.comparable([visit(node.this), *conditions])
        subject = first.sql
    return coercion.case(conditions, [visit(each) for each in results if each], subject)


def _steps(path: exp.Expr) -> list[tuple[str | int, bool]]:
    steps: list[tuple[str | int, bool]] = []
    for step in path.expressions[1:]:
        if not isinstance(step.this, str | int):
            raise refusal("[*] in a JSON path", "Use from_json, and then the array's field.")
        text = Value(str(step.this)).text
        steps.append((step.this, False) if text is None else (text, True))
    return steps
