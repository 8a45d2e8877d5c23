"""Operators on numbers: overflow is an error, and decimals have Spark's digits."""

import re
from dataclasses import dataclass

import pyarrow as pa

from lakeway.sql.types import MAX_PRECISION
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules import times
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import decimal_digits, wider
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.value import Value, call, once, plain_cast

_LEAST_SCALE = 6  # that Spark keeps when a result has too many digits
_ENGINES_EXTRA_SCALE = 4  # of a quotient, which it cuts off there
_LONG_SUM = 500  # characters
_LONG_DIVIDEND = 2000  # In a chain, each division would double the SQL.
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "mod": "%"}


@dataclass
class _Sum(Value):
    unchecked: str = ""  # A long sum is checked once, since the engine is slow on deep nesting.


def operated(a: Value, operator: str, b: Value, *, is_safe: bool = False) -> Value | None:
    """With `is_safe`, an overflow gives NULL."""
    if not all(each.is_a(v.is_number, v.STRING, v.VOID) for each in (a, b)):
        return times.operated(a, operator, b)
    type_ = wider(a.type, b.type)
    if type_ is None or not v.is_number(type_):
        type_ = v.DOUBLE
    a, b = (each if each.is_a(v.is_number) else cast(each, type_) for each in (a, b))
    if operator in ("/", "%", "div") and not is_safe:
        b = _unless_null(a, b)
    if v.is_decimal(type_):
        return _of_decimals(_as_decimal(a), operator, _as_decimal(b), is_safe)
    if operator == "div":
        return Value(f"({plain_cast(a, v.BIGINT)} div {b})", v.BIGINT)
    if v.is_float(type_) or operator in ("/", "%"):
        type_ = v.DOUBLE if operator == "/" else type_
        return Value(f"({cast(a, type_)} {operator} {cast(b, type_)})", type_)
    # The engine wraps around, but its cast from a wider type does not.
    wide = pa.decimal128(19, 0) if type_ == v.BIGINT else v.BIGINT
    goes_on = a.type == type_ and len(a.sql) > _LONG_SUM and operator != "*"
    left = a.unchecked if goes_on and isinstance(a, _Sum) else cast(a, wide)
    sql = f"{left} {operator} {cast(b, wide)}"
    checked = v.narrowed(sql, type_, is_safe=is_safe)
    return checked if operator == "*" or is_safe else _Sum(checked.sql, type_, unchecked=sql)


def _unless_null(dividend: Value, divisor: Value) -> Value:
    """NULL divided by zero is NULL, but the engine looks at the divisor first."""
    is_not_zero = re.fullmatch(r"[\d.]*[1-9][\d.]*[A-Z]*", divisor.sql) or divisor.integer
    if is_not_zero or dividend.is_random or len(dividend.sql) > _LONG_DIVIDEND:
        return divisor
    return Value(f"CASE WHEN {dividend} IS NOT NULL THEN {divisor} END", divisor.type)


@rule("mod")
def mod(a: Value, b: Value) -> Value | None:
    return operated(a, "%", b)


@rule("pmod")
def pmod(a: Value, b: Value) -> Value | None:
    if not (rest := operated(a, "%", b)) or rest.is_a(v.is_integer):
        return None

    def positive(rest: Value) -> str:
        again = operated(operated(rest, "+", b) or rest, "%", b)
        return f"CASE WHEN {rest} < 0 THEN {plain_cast(again or rest, rest.type)} ELSE {rest} END"

    return Value(once(rest, positive), rest.type)


@rule(*(f"try_{name}" for name in _OPERATORS))
def tried(name: str, a: Value, b: Value) -> Value | None:
    operator = _OPERATORS[name.removeprefix("try_")]
    if not (a.is_a(v.is_number) and b.is_a(v.is_number)):
        return None
    if operator in "/%" and not b.integer:
        b = Value(once(b, lambda b: f"CASE WHEN {b} <> 0 THEN {b} END"), b.type)
    return operated(a, operator, b, is_safe=True)


@rule("isnan")
def is_nan(number: Value) -> Value:
    return Value(f"coalesce(isnan({cast(number, v.DOUBLE)}), FALSE)", v.BOOLEAN)


@rule("log")
def log(base: Value, number: Value) -> Value:
    return Value(f"(ln({number}) / ln({base}))", v.DOUBLE)


@rule("shiftrightunsigned")
def shift_right_unsigned(number: Value, count: Value) -> Value | None:
    if not number.is_a(v.INT, v.BIGINT):
        return None
    bits = 64 if number.is_a(v.BIGINT) else 32
    return Value(call("shiftrightunsigned", number, f"pmod({count}, {bits})"), number.type)


def _as_decimal(number: Value) -> Value:
    """A literal has only the digits that it needs."""
    if number.is_a(v.is_decimal):
        return number
    whole = (
        decimal_digits(number.type)[0] if number.integer is None else len(str(abs(number.integer)))
    )
    return plain_cast(number, pa.decimal128(whole, 0))


def _of_decimals(a: Value, operator: str, b: Value, is_safe: bool) -> Value:
    (whole_a, scale_a), (whole_b, scale_b) = decimal_digits(a.type), decimal_digits(b.type)
    scale, given = max(scale_a, scale_b), scale_a
    if operator == "*":
        whole, scale = whole_a + whole_b + 1, scale_a + scale_b
    elif operator in ("/", "div"):
        whole, scale = whole_a + scale_b, max(_LEAST_SCALE, scale_a + whole_b + scale_b + 1)
    else:
        whole = min(whole_a, whole_b) if operator == "%" else max(whole_a, whole_b) + 1
    type_, needed = _bounded(whole, scale), max(whole, whole_a, whole_b) + scale
    if operator in ("/", "div"):  # One digit more than the result has decides its rounding.
        given = max(scale_a, type_.scale + 1 - _ENGINES_EXTRA_SCALE)
        needed = whole_a + given + _ENGINES_EXTRA_SCALE + scale_b
    elif needed <= MAX_PRECISION or (operator == "*" and type_.scale == scale and not is_safe):
        return Value(f"({a} {operator} {b})", type_)
    # Past 38 digits the engine computes in 256 bits.
    least = 1 if needed <= MAX_PRECISION else MAX_PRECISION + 1
    left = f"CAST({a} AS DECIMAL({max(whole_a + given, least)}, {given}))"
    right = f"CAST({b} AS DECIMAL({max(whole_b + scale_b, least)}, {scale_b}))"
    result = f"{left} {operator.replace('div', '/')} {right}"
    return v.narrowed(result, v.BIGINT if operator == "div" else type_, is_safe=is_safe)


def _bounded(whole: int, scale: int) -> pa.DataType:
    if whole + scale <= MAX_PRECISION:
        return pa.decimal128(max(whole + scale, 1), scale)
    return pa.decimal128(MAX_PRECISION, max(MAX_PRECISION - whole, min(scale, _LEAST_SCALE)))
