"""The type in which Spark brings values together: to compare them, or to choose between them."""

from collections.abc import Sequence
from functools import reduce

import pyarrow as pa

from lakeway.sql.types import MAX_PRECISION, TIMESTAMP, digits, list_of
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.value import Type, Value, call, once

_EXTREMES = ("greatest", "least")


def wider(one: Type, other: Type) -> Type:
    if one is None or other is None:
        return None
    if one == other or v.VOID in (one, other):
        return other if one == v.VOID else one
    if v.STRING in (one, other):
        rest = other if one == v.STRING else one
        if v.is_number(rest):
            return v.BIGINT if v.is_integer(rest) else v.DOUBLE
        return None if rest.num_fields else rest
    if v.is_number(one) and v.is_number(other):
        return _wider_number(one, other)
    if all(each == v.DATE or v.is_time(each) for each in (one, other)):
        return TIMESTAMP if TIMESTAMP in (one, other) else one if other == v.DATE else other
    if v.is_array(one) and v.is_array(other):
        item = wider(one.value_type, other.value_type)
        return None if item is None else list_of(item)
    if v.is_struct(one) and v.is_struct(other) and len(one) == len(other):
        fields = [(a.name, wider(a.type, b.type)) for a, b in zip(one, other, strict=True)]
        return None if any(type_ is None for _, type_ in fields) else pa.struct(fields)
    return v.DAYS_AND_TIME if v.is_duration(one) and v.is_duration(other) else None


def _wider_number(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    if v.is_integer(one) and v.is_integer(other):
        return max(one, other, key=lambda each: int(each.bit_width))
    if v.is_float(one) or v.is_float(other):
        return v.DOUBLE
    whole, scale = map(max, zip(*map(decimal_digits, (one, other)), strict=True))
    return pa.decimal128(min(whole + scale, MAX_PRECISION), min(scale, MAX_PRECISION - whole))


def decimal_digits(type_: pa.DataType) -> tuple[int, int]:
    """Before and after the point."""
    return (20, 0) if type_ == v.BIGINT else digits(type_) or (0, 0)


def common_type(values: Sequence[Value]) -> Type:
    return reduce(wider, (each.type for each in values), v.VOID)


def unified(values: Sequence[Value]) -> tuple[list[Value], Type]:
    if (type_ := common_type(values)) is None:
        return list(values), None
    return [cast(each, type_) for each in values], type_


def comparable(values: Sequence[Value]) -> Sequence[Value]:
    """With no cast where the engine needs none, since a cast keeps it from skipping files."""
    type_ = common_type(values)
    if all(each.is_a(v.is_integer, v.is_decimal, v.VOID) for each in values):
        is_cut = type_ is not None and v.is_decimal(type_) and type_.precision == MAX_PRECISION
        return unified(values)[0] if is_cut else values
    return unified(values)[0]


@rule("coalesce", "nvl", "ifnull", *_EXTREMES)
def choice(name: str, first: Value, *others: Value) -> Value | None:
    values, type_ = unified([first, *others])
    return (
        None
        if type_ is None
        else Value(call(name if name in _EXTREMES else "coalesce", *values), type_)
    )


@rule("if", "iff")
def if_(condition: Value, one: Value, other: Value) -> Value:
    return case([condition], [one, other])


@rule("nvl2")
def nvl2(value: Value, one: Value, other: Value) -> Value:
    return case([Value(f"{value} IS NOT NULL")], [one, other])


@rule("nullif")
def nullif(value: Value, other: Value) -> Value:
    def rule_(value: Value) -> str:
        a, b = comparable([value, other])
        return f"CASE WHEN {a} = {b} THEN NULL ELSE {value} END"

    return Value(once(value, rule_), value.type)


@rule("zeroifnull")
def zero_if_null(value: Value) -> Value | None:
    return choice("coalesce", value, Value("0", v.INT))


@rule("decode")
def decode(value: Value, first: Value, second: Value, *others: Value) -> Value:
    keys, results = [first, *others[::2]], [second, *others[1::2]]
    results += [keys.pop()] if len(keys) > len(results) else []
    value, *keys = comparable([value, *keys])
    return case([Value(f"{value} <=> {key}") for key in keys], results)


def case(conditions: Sequence[Value], results: Sequence[Value], subject: str = "") -> Value:
    """A further result is that of ELSE."""
    values, type_ = unified(results)
    whens = (f"WHEN {a.sql} THEN {b.sql}" for a, b in zip(conditions, values, strict=False))
    otherwise = f" ELSE {values[-1].sql}" if len(values) > len(conditions) else ""
    known = next((each.type for each in results if each.type not in (None, v.VOID)), None)
    return Value(f"CASE {subject} {' '.join(whens)}{otherwise} END", type_ or known)
