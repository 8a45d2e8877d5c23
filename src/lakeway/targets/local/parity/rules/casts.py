"""CAST and TRY_CAST."""

import re

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.sql.types import list_of, parse_type, type_name, widens_to
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.rules.spelling import as_string
from lakeway.targets.local.parity.value import Value, each_of, once, plain_cast

MICROSECONDS_A_DAY = 86_400_000_000

_BEFORE_THE_TIME = literal(r"(?s)^\s*([^ T]+-[^ T]+-[^ T]+)[ T].*")
_ZEROS = 80  # more than any decimal has on either side of its point


def cast(value: Value, to: pa.DataType, *, is_safe: bool = False) -> Value:
    if value.type == to:
        return value
    if to == v.STRING:
        return as_string(value)
    if to == v.BIGINT and value.is_a(v.INT) and value.sql.isdecimal():
        return Value(f"{value}L", to)
    if value.is_a(v.is_number, v.BOOLEAN) and to == v.DATE:
        raise LakewayError("a number cannot be cast to DATE", remedy="Use date_from_unix_date.")
    if value.is_a(v.is_number) and to == v.BOOLEAN:
        return Value(f"({value} <> 0)", to)
    if value.type is not None and value.type.num_fields and (nested := _nested(value, to, is_safe)):
        return Value(nested, to)
    is_exact = value.is_a(v.is_integer, v.is_decimal) and (v.is_integer(to) or v.is_decimal(to))
    if is_exact and not (widens_to(value.type, to) or re.fullmatch(r"-?[\d.]+", value.sql)):
        return v.narrowed(value, to, is_safe=is_safe)
    if value.is_a(v.is_time, v.DAYS) and v.is_integer(to):
        return v.narrowed(_prepared(value, to), to, is_safe=is_safe)
    return plain_cast(_prepared(value, to), to, is_safe=is_safe)


@rule("string", "boolean", "date", "timestamp")
@rule("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
def by_name(name: str, value: Value) -> Value:
    return cast(value, parse_type(name))


@rule("typeof")
def type_of(value: Value) -> Value:
    name = "'interval day'" if value.is_a(v.DAYS) else f"typeof({value.sql})"
    # The engine would drop an aggregate along with the value, and give a row for each of the input.
    return Value(
        f"nvl2({value.sql}, {name}, {name})" if value.facts.is_aggregate else name, v.STRING
    )


def floored(microseconds: str, unit: int) -> str:
    return f"(({microseconds} - pmod({microseconds}, {unit})) div {unit})"


def _prepared(value: Value, to: pa.DataType) -> str:
    """What the engine casts as Spark would the value."""
    is_plain = re.fullmatch(r"'-?[\d.]+'|'\d{4}-\d\d-\d\d'", value.sql)
    if value.is_a(v.STRING) and to == v.DATE and not is_plain:
        return f"regexp_replace({value}, {_BEFORE_THE_TIME}, '$1')"
    if value.is_a(v.STRING, v.is_float) and v.is_decimal(to) and not is_plain:
        return once(plain_cast(value, v.STRING), _without_exponent)
    if value.is_a(v.BOOLEAN) and v.is_decimal(to):
        return plain_cast(value, v.INT).sql
    if value.is_a(v.is_time) and v.is_integer(to):
        return once(value, lambda time: floored(f"unix_micros({time})", 10**6))
    if value.is_a(v.is_time) and v.is_float(to):
        return f"CAST(unix_micros({value}) AS DOUBLE) / 1e6D"
    if value.is_a(v.DAYS) and v.is_number(to):
        return f"(CAST({value} AS BIGINT) div 86400)"
    return value.sql


def _without_exponent(number: Value) -> str:
    def part(group: int) -> str:
        pattern = r"^\s*([-+]?)([0-9]*)\.?([0-9]*)[eE]([-+]?[0-9]+)\s*$"
        return f"regexp_extract({number}, {literal(pattern)}, {group})"

    digits = f"concat(repeat('0', {_ZEROS}), {part(2)}, {part(3)}, repeat('0', {_ZEROS}))"
    shift = f"greatest(least(TRY_CAST({part(4)} AS INT), 50), -50)"
    point = f"({_ZEROS} + length({part(2)}) + {shift})"
    plain = f"concat({part(1)}, left({digits}, {point}), '.', substr({digits}, {point} + 1, 39))"
    return f"CASE WHEN {number} RLIKE '[0-9.][eE][-+]?[0-9]+ *$' THEN {plain} ELSE {number} END"


def _nested(value: Value, to: pa.DataType, is_safe: bool) -> str | None:
    def fields(struct: Value) -> str:
        pairs = (
            f"{literal(new.name)}, "
            + cast(Value(f"{struct}.{quote(old.name)}", old.type), new.type, is_safe=is_safe).sql
            for old, new in zip(struct.type or (), to, strict=True)
        )
        return f"CASE WHEN {struct} IS NOT NULL THEN named_struct({', '.join(pairs)}) END"

    def pairs(map_: Value) -> str:
        own = map_.type or to
        keys = cast(Value(f"map_keys({map_})", list_of(own.key_type)), list_of(to.key_type))
        items = Value(f"map_values({map_})", list_of(own.item_type))
        return f"map_from_arrays({keys}, {cast(items, list_of(to.item_type), is_safe=is_safe)})"

    if "VOID" in type_name(value.type):
        return None
    if value.is_a(v.is_array) and v.is_array(to):
        return each_of(value, lambda item: cast(item, to.value_type, is_safe=is_safe).sql)
    if value.is_a(v.is_map) and v.is_map(to):
        return once(value, pairs)
    is_alike = value.is_a(v.is_struct) and v.is_struct(to) and len(to) == len(value.type or ())
    return once(value, fields) if is_alike else None
