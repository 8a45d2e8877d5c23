"""A source column, and its values as a driver gives them turned into Arrow's, exactly."""

import datetime as dt
import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.core.wording import excerpt
from lakeway.formats.cells.parse import parse
from lakeway.formats.cells.reading import Fit, Reading, Spelling
from lakeway.sql.types import MAX_PRECISION, TIMESTAMP, TIMESTAMP_NTZ, is_list, type_name

OPEN_DECIMAL = pa.decimal128(MAX_PRECISION, 18)  # for numbers of no declared size

_BY_PYTHON_TYPE: dict[type, pa.DataType] = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    Decimal: OPEN_DECIMAL,
    bytes: pa.binary(),
    bytearray: pa.binary(),
    dt.date: pa.date32(),
    dt.datetime: TIMESTAMP_NTZ,
}


@dataclass(frozen=True)
class Oddity:
    """Values that Delta cannot hold."""

    condition: str  # SQL that finds them
    noun: str
    remedy: str | None = None  # Without one they become NULL, and are counted.


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType | None  # None if only the values can tell
    sql: str | None = None  # what to select, if not the column as it is
    oddities: tuple[Oddity, ...] = ()
    may_be_text: bool = False  # if the user declares another type
    is_decimal: bool = False  # there, whatever it becomes


def decimal_column(name: str, precision: int | None, scale: int | None) -> Column:
    """One that is wider than Delta's decimals arrives as text, with every digit."""
    if not precision or scale is None:
        return Column(name, OPEN_DECIMAL, may_be_text=True, is_decimal=True)
    digits = max(precision - min(scale, 0), scale)
    type_ = pa.decimal128(digits, max(scale, 0)) if digits <= MAX_PRECISION else pa.string()
    return Column(name, type_, may_be_text=True, is_decimal=True)


def arrow_type(python_type: type) -> pa.DataType:
    return _BY_PYTHON_TYPE.get(python_type, pa.string())


def from_python(values: Sequence[Any], type_: pa.DataType | None) -> pa.Array:
    """Text is left for `as_type`, as is any value that Arrow would convert with a loss."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pa.nulls(len(values), type_)
    if kinds == {dt.datetime}:
        is_zoned = any(each.tzinfo for each in values if each)
        return pa.array(values, TIMESTAMP if is_zoned else TIMESTAMP_NTZ)
    if kinds <= {bytes, bytearray, memoryview}:
        return pa.array(values, pa.binary())
    if kinds == {str}:
        return pa.array(values, pa.string())
    natural = {arrow_type(kind) for kind in kinds}
    if type_ is None:
        numbers = [each for each in (OPEN_DECIMAL, pa.float64(), pa.int64()) if each in natural]
        is_one_kind = len(natural) in (1, len(numbers))
        type_ = [*numbers, *natural][0] if is_one_kind else pa.string()
    if natural == {type_} and kinds <= {bool, int, float, dt.date}:
        try:
            return pa.array(values, type_)
        except OverflowError:
            pass
    texts = pa.array([None if each is None else exact_text(each) for each in values], pa.string())
    return as_type(texts, type_)


def as_type(values: pa.Array, type_: pa.DataType | None) -> pa.Array:
    if type_ is None or values.type == type_:
        return values
    if is_list(type_):
        items = as_type(values.values, type_.value_type)
        return pa.ListArray.from_arrays(values.offsets, items, type_, mask=values.is_null())
    if values.type == pa.binary():
        values = values.cast(pa.string())
    if values.type != pa.string():
        return values.cast(type_)
    fit = Fit.DECLARED if pa.types.is_floating(type_) else Fit.EXACT
    parsed = parse(values, Reading(type_, fit, Spelling(numbers="plain")))
    if parsed.misfits is not None:
        value = values[int(parsed.misfits.argmax())].as_py()
        raise LakewayError(f"{excerpt(value)} does not fit {type_name(type_)}")
    return parsed.values


def exact_text(value: Any) -> str:
    match value:
        case Decimal():
            return f"{value:f}"
        case bytes():
            return value.decode()
        case dict() | list():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
