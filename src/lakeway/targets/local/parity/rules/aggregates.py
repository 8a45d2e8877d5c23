"""Aggregates. `over(name, *arguments)` is a call with the first one's DISTINCT, FILTER and OVER."""

from collections.abc import Callable

import pyarrow as pa

from lakeway.sql.types import MAX_PRECISION, list_of
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import case, decimal_digits, unified
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.value import Value, plain_cast

Over = Callable[..., str]

AGGREGATES = frozenset(
    """any any_value approx_count_distinct approx_percentile array_agg avg bit_and bit_or bit_xor
    bool_and bool_or collect_list collect_set corr count count_if covar_pop covar_samp every first
    first_value grouping grouping_id histogram_numeric kurtosis last last_value listagg max max_by
    mean median min min_by mode percentile percentile_approx percentile_cont percentile_disc
    regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
    skewness some std stddev stddev_pop stddev_samp string_agg sum try_avg try_sum var_pop var_samp
    variance""".split()  # noqa: SIM905
)
_SUM_DIGITS, _AVERAGE_DIGITS = 10, 4  # that a decimal gains


@rule("sum", "try_sum")
def sum_(name: str, over: Over, number: Value) -> Value | None:
    """The engine's wraps around, unless it has room to spare."""
    is_safe = name == "try_sum"
    if number.is_a(v.BIGINT):
        return plain_cast(
            over("sum", cast(number, pa.decimal128(19, 0))), v.BIGINT, is_safe=is_safe
        )
    if number.is_a(v.is_integer, v.is_float):
        return Value(over("sum", number), v.BIGINT if number.is_a(v.is_integer) else v.DOUBLE)
    if not number.is_a(v.is_decimal):
        return None
    whole, scale = decimal_digits(number.type)
    type_ = pa.decimal128(min(whole + scale + _SUM_DIGITS, MAX_PRECISION), scale)
    return Value(over(name, number), type_)


@rule("avg", "mean", "try_avg")
def average(name: str, over: Over, number: Value) -> Value | None:
    """The engine's cuts off the last digit."""
    if not number.is_a(v.is_decimal):
        return Value(over("avg", number), v.DOUBLE) if number.is_a(v.is_number) else None
    whole, scale = decimal_digits(number.type)
    type_ = pa.decimal128(
        *(min(n + _AVERAGE_DIGITS, MAX_PRECISION) for n in (whole + scale, scale))
    )
    total = f"CAST({over('sum', number)} AS DECIMAL(76, {scale + 1}))"
    count = f"CAST(nullif({over('count', number)}, 0) AS DECIMAL(20, 0))"
    return v.narrowed(f"{total} / {count}", type_, is_safe=name == "try_avg")


@rule("percentile_approx", "approx_percentile")
def percentile_approx(over: Over, value: Value, share: Value, *accuracy: Value) -> Value | None:
    """It is one of the values. Spark's is exact too, up to some thousands of them."""
    if value.type is None:
        return None
    values = f"sort_array(array_compact({over('array_agg', value)}))"

    def at(share: object) -> str:
        place = f"greatest(CAST(ceil({share} * CAST({over('count', value)} AS DOUBLE)) AS INT), 1)"
        return f"try_element_at({values}, {place})"

    if not share.is_a(v.is_array):
        return Value(at(cast(share, v.DOUBLE)), value.type)
    count = share.sql.count(",") + 1 - share.sql.count("DECIMAL(")
    items = (at(f"CAST({share}[{index}] AS DOUBLE)") for index in range(count))
    return Value(f"array({', '.join(items)})", list_of(value.type))


@rule("regr_count")
def regr_count(over: Over, one: Value, other: Value) -> Value:
    return plain_cast(over("regr_count", one, other), v.BIGINT)


@rule("collect_list", "array_agg", "collect_set")
def collected(name: str, over: Over, value: Value) -> Value:
    """Over a window, the engine's keeps NULL."""
    return Value(f"array_compact({over(name, value)})", value.type and list_of(value.type))


@rule("lag", "lead")
def shifted(name: str, over: Over, value: Value, offset: Value, default: Value) -> Value:
    default = cast(default, value.type) if value.type else default
    if default.facts.is_constant and default.integer is not None:
        return Value(over(name, value, offset, default), value.type)
    has_row = Value(f"{over(name, Value('TRUE'), offset)} IS NOT NULL")
    return case([has_row], unified([Value(over(name, value, offset), value.type), default])[0])
