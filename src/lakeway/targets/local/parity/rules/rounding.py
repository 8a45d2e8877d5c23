"""Spark rounds a DOUBLE as the decimal that it prints as, so 1.005 goes up."""

from decimal import Decimal

import pyarrow as pa

from lakeway.sql.types import MAX_PRECISION
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.probes import type_of
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import decimal_digits
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.value import Value, call, once, plain_cast

_EXACT_POWERS = 22  # of ten, in a DOUBLE
_NO_PLACES = Value("0", v.INT)


@rule("round", "bround", "rint")
def rounded(name: str, number: Value, places: Value = _NO_PLACES) -> Value | None:
    scale, to_even = places.integer, name != "round"
    if scale is None or abs(scale) > _EXACT_POWERS or not number.is_a(v.is_number):
        return None
    if number.is_a(v.is_float):
        if not (scale or to_even):
            return Value(call("round", number), number.type)
        sql = once(cast(number, v.DOUBLE), lambda each: _of_double(each, scale, to_even))
        return cast(Value(sql, v.DOUBLE), number.type)
    whole, own_scale = decimal_digits(number.type)
    type_ = number.type
    if number.is_a(v.is_decimal):
        kept = max(min(scale, own_scale), 0)
        type_ = pa.decimal128(min(max(whole + 1 + kept, 1 - scale), MAX_PRECISION), kept)
    if scale >= own_scale:
        return cast(number, type_)
    if scale >= 0 and not to_even:
        return v.narrowed(number, type_)
    wide = Value(f"CAST({number} AS DECIMAL({max(whole + own_scale + 1, 39)}, {own_scale}))")
    return v.narrowed(once(wide, lambda each: _of_decimal(each, scale, to_even)), type_)


@rule("ceil", "ceiling", "floor")
def to_whole(name: str, number: Value, places: Value | None = None) -> Value | None:
    if not number.is_a(v.is_float):
        return None
    if places:
        decimal = cast(
            number, pa.decimal128(30, 15) if number.is_a(v.DOUBLE) else pa.decimal128(14, 7)
        )
        shape = call(name, plain_cast("NULL", decimal.type), places)
        return Value(call(name, decimal, places), lambda: type_of(shape))

    def checked(number: Value) -> str:
        is_large = f"abs({number}) > 9e18D AND NOT isnan({number})"
        return f"CASE WHEN {is_large} THEN CAST({number} AS BIGINT) ELSE {name}({number}) END"

    return Value(once(number, checked), v.BIGINT)


def _of_double(number: Value, scale: int, to_even: bool) -> str:
    """Dividing whole numbers gives the DOUBLE that is nearest to the decimal half."""
    power, (up, down) = f"1e{abs(scale)}D", "*/" if scale >= 0 else "/*"
    size, scaled = f"abs({number})", f"abs({number}) {up} {power}"
    below = f"floor({scaled})"
    half = f"(CAST({below} AS DOUBLE) + 0.5D) {down} {power}"
    goes_up = (
        f"{size} > {half} OR {size} = {half} AND {below} % 2 = 1"
        if to_even
        else f"{size} >= {half}"
    )
    steps = f"({below} + CAST({goes_up} AS BIGINT)) * CAST(sign({number}) AS BIGINT)"
    result = f"CAST({steps} AS DOUBLE) {down} {power}"
    return f"CASE WHEN {scaled} < 1e15D THEN {result} ELSE {number} END"


def _of_decimal(number: Value, scale: int, to_even: bool) -> str:
    step = Decimal(1).scaleb(-scale)
    rest, double = f"({number} % {step:f}BD)", f"abs({number} % {step * 2:f}BD)"
    half = f"{step / 2:f}BD"
    goes_on = f"abs({rest}) >= {half}" + (f" AND {double} <> {half}" if to_even else "")
    away = f"CASE WHEN {goes_on} THEN if({number} < 0, -1BD, 1BD) ELSE 0BD END"
    return f"({number} - {rest} + {away} * {step:f}BD)"
