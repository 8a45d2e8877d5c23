"""The types of literals."""

import re
from decimal import Decimal

import pyarrow as pa

from lakeway.sql.types import MAX_PRECISION, parse_type
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.probes import type_of
from lakeway.targets.local.parity.value import Type, Value

_NUMBER = re.compile(r"(-?[\d.]+(?:E[-+]?\d+)?)(BD|[LSYDF])?")
_SUFFIXES = {"L": v.BIGINT, "S": pa.int16(), "Y": pa.int8(), "D": v.DOUBLE, "F": v.FLOAT}


def literal_value(sql: str) -> Value:
    if sql == str(-(2**31)):  # The engine reads the digits first.
        return v.plain_cast(sql, v.INT)
    return Value(sql, _type(sql.upper()) or (lambda: type_of(sql)), is_loose=sql.startswith("-"))


def _type(sql: str) -> Type:
    if number := _NUMBER.fullmatch(sql):
        return _SUFFIXES.get(number[2]) or _of_number(number[1], is_decimal=bool(number[2]))
    word = re.split(r"[\s'\"]", sql)[0]
    if word == "INTERVAL":
        units = set(re.findall(r"YEAR|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND", sql))
        return v.DAYS if units and units <= {"DAY", "WEEK"} else None
    if word.startswith(("DATE", "TIMESTAMP")):
        return parse_type(word)
    return {"": v.STRING, "R": v.STRING, "X": v.BINARY}.get(word)


def _of_number(text: str, *, is_decimal: bool) -> Type:
    if "E" in text:
        return None if is_decimal else v.DOUBLE
    if "." not in text and not is_decimal and len(text) <= 20 and -(2**63) <= int(text) < 2**63:
        return v.INT if abs(int(text)) < 2**31 else v.BIGINT
    _, digits, exponent = Decimal(text).as_tuple()
    precision = max(len(digits), -int(exponent))
    return pa.decimal128(precision, -int(exponent)) if precision <= MAX_PRECISION else None
