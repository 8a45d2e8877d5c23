"""Rows as text, in CSV and JSON, with nothing rounded."""

import base64
import datetime as dt
import json
import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakeway.core.errors import LakewayError
from lakeway.formats.json.values import Number, encode


def python_values(column: pa.Array) -> list[Any]:
    if column.type == pa.float32():  # 0.1, and not 0.10000000149
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    except (OverflowError, ValueError):  # a time that Python cannot hold
        if pa.types.is_nested(column.type):
            cause = "an array, map or struct holds a time outside the years 1 to 9999"
            raise LakewayError(cause, remedy="CAST the column to STRING.") from None
        return list(column.cast(pa.string()).to_pylist())


def each_row(batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    """Only some thousands are Python's objects at a time."""
    slices = (each.slice(at, 10_000) for each in batches for at in range(0, len(each), 10_000))
    return (row for each in slices for row in python_rows(each))


def python_rows(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    columns = map(python_values, batch.columns)
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def plain(value: Any) -> Any:
    """The value in JSON's kinds. A decimal is a `Number`: text, unless `encode` writes it."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case Decimal():
            return Number(f"{value:f}")
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case dict():
            return {as_text(key, "null"): plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(plain, value))
    return str(value)


def as_text(value: Any, null: str = "") -> str:
    if type(value) is float and math.isfinite(value):
        return repr(value)
    found = null if value is None else plain(value)
    return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def csv_lines(columns: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*map(_csv_fields, columns), ",")


def json_lines(batch: pa.RecordBatch) -> pa.Array:
    pieces: list[Any] = []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        pieces += [f"{',' if pieces else '{'}{encode(name)}:", json_texts(column).fill_null("null")]
    return pc.binary_join_element_wise(*pieces, "}", "")


def json_texts(column: pa.Array) -> pa.Array:
    """NULL stays NULL."""
    types, type_ = pa.types, column.type
    if types.is_integer(type_) or types.is_decimal(type_) or type_ == pa.bool_():
        return as_texts(column)
    if types.is_temporal(type_) or type_ == pa.string():
        texts = as_texts(column)
        if not pc.any(pc.match_substring_regex(texts, r'["\\\x00-\x1f]')).as_py():
            return pc.binary_join_element_wise('"', texts, '"', "")
    values = python_values(column)
    return pa.array([None if each is None else encode(plain(each)) for each in values], pa.string())


def as_texts(column: pa.Array) -> pa.Array:
    """As `as_text` gives them, by Arrow where it can."""
    types, type_ = pa.types, column.type
    if types.is_integer(type_) or type_ in (pa.string(), pa.bool_(), pa.date32()):
        return column.cast(pa.string())
    if types.is_timestamp(type_) and type_.unit == "us":
        texts = pc.replace_substring(column.cast(pa.timestamp("us")).cast(pa.string()), " ", "T")
        texts = pc.replace_substring(texts, ".000000", "")
        return pc.binary_join_element_wise(texts, "+00:00", "") if type_.tz else texts
    if types.is_decimal(type_) and type_.scale <= 6:  # Past that, Arrow writes exponents.
        return column.cast(pa.string())
    values = python_values(column)
    return pa.array([None if each is None else as_text(each) for each in values], pa.string())


def _csv_fields(column: pa.Array) -> pa.Array:
    texts = as_texts(column)
    # Empty text is quoted, which sets it apart from NULL.
    needs_quotes = pc.match_substring_regex(texts, '^$|[",\r\n]')
    if needs_quotes.true_count:
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(needs_quotes, quoted, texts)
    return texts.fill_null("")
