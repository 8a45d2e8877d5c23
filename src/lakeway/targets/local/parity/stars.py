"""The columns that `*`, `t.*`, `point.*` and `* EXCEPT` stand for."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
from sqlglot import exp

from lakeway.core.errors import LakewayError, suggest
from lakeway.sql.literals import literal
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.collections import field_of
from lakeway.targets.local.parity.scope import Column, Columns, Scope
from lakeway.targets.local.parity.value import Value, refusal


def qualifier(node: exp.Expr) -> list[str]:
    return [each.name for each in node.parts[:-1]] if isinstance(node, exp.Column) else []


def left_out(node: exp.Expr) -> list[list[str]]:
    star = node if isinstance(node, exp.Star) else node.this
    return [[part.name for part in each.parts] for each in star.args.get("except_") or ()]


def expanded(node: exp.Expr, scope: Scope) -> Sequence[Column]:
    if (columns := under(qualifier(node), scope)) is None:
        raise refusal("* over these rows", "List the columns.")
    for path in left_out(node):
        columns = _without(columns, path)
    return columns


def under(parts: list[str], scope: Scope) -> Columns:
    """Each with the value that reads it."""
    source = scope.source
    if source.columns is None:
        return None
    columns = list(source.columns)
    if parts:
        own = [*(source.hidden() or ()), *columns]
        columns = list(
            {id(c.value): c for c in own if c.source.lower() == parts[-1].lower()}.values()
        )
    if columns or not parts:
        return [replace(each, value=each.reference) for each in columns]
    if not (found := scope.find(parts)):
        return None
    struct = found[0]
    for name in parts[found[1] :]:
        struct = field_of(struct, name)
    if not struct.is_a(v.is_struct):
        return None
    fields = (each.name for each in struct.type or ())
    return [Column(name, replace(field_of(struct, name), facts=found[0].facts)) for name in fields]


def _without(columns: Sequence[Column], path: list[str]) -> list[Column]:
    first, *rest = map(str.lower, path)
    for column in columns:
        if rest and (column.source.lower(), column.name.lower()) == (first, rest[0]):
            rest = rest[1:]
        elif column.name.lower() != first:
            continue
        smaller = [replace(column, value=_without_field(column.value, rest))] if rest else []
        at = columns.index(column)
        return [*columns[:at], *smaller, *columns[at + 1 :]]
    remedy = suggest(path[-1], (each.name for each in columns))
    raise LakewayError(f"there is no column {'.'.join(path)}", remedy=remedy)


def _without_field(struct: Value, path: list[str]) -> Value:
    names = [each.name for each in struct.type or ()] if struct.is_a(v.is_struct) else []
    fields = _without([Column(name, field_of(struct, name)) for name in names], path)
    pairs = ", ".join(f"{literal(each.name)}, {each.value}" for each in fields)
    type_ = pa.struct([(each.name, each.value.type) for each in fields])
    return Value(f"named_struct({pairs})", type_, facts=struct.facts)
