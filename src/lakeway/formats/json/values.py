"""Python's JSON values as Arrow arrays, losing nothing.

Strings, objects and arrays become Arrow's own. Numbers, booleans and values of mixed kinds stay
JSON text, marked by Arrow's JSON type, until their column reads them.
"""

import json
from collections.abc import Sequence, Set
from json.encoder import encode_basestring
from typing import Any

import numpy as np
import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.formats.base import MAX_COLUMNS
from lakeway.sql.types import MAX_NESTING

JSON_TEXT = pa.json_()
TOO_DEEP = f"values are nested more than {MAX_NESTING} deep"


class Number(str):
    """A number as it was written."""


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                raise ValueError(f"the key {key!r} is given twice, with different values")
    return record


decode = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=Number, object_pairs_hook=_unique_keys
).decode
_encode_other = json.JSONEncoder(ensure_ascii=False, default=str).encode


def encode(value: object) -> str:
    if isinstance(value, str):
        return str(value) if isinstance(value, Number) else encode_basestring(value)
    if isinstance(value, dict):
        pairs = [f"{encode_basestring(str(key))}:{encode(item)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(encode, value)) + "]"
    return _encode_other(value)


def to_array(values: Sequence[Any], path: str, text_paths: Set[str], depth: int = 0) -> pa.Array:
    """Whatever stands at one of the lower-case `text_paths` stays JSON text."""
    if depth > MAX_NESTING:
        raise LakewayError(TOO_DEEP, remedy="Load the file as TEXT.")

    def inner(items: Sequence[Any], name: str) -> pa.Array:
        return to_array(items, f"{path}.{name}", text_paths, depth + 1)

    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.array(values, pa.string() if kinds else pa.null())
    if path.lower() not in text_paths:
        missing = pa.array([value is None for value in values], pa.bool_())
        if kinds == {list}:
            offsets = np.cumsum([0, *(len(value or ()) for value in values)], dtype=np.int32)
            items = inner([item for value in values if value for item in value], "element")
            return pa.ListArray.from_arrays(offsets, items, mask=missing)
        if kinds == {dict} and not any(values):
            return pa.array(values, pa.struct([]))
        if kinds == {dict} and (keys := column_keys(values)) is not None:
            fields = [inner([(row or {}).get(key) for row in values], key) for key in keys]
            return pa.StructArray.from_arrays(fields, keys, mask=missing)
    return pa.array([None if value is None else encode(value) for value in values], JSON_TEXT)


def column_keys(records: Sequence[dict[str, Any] | None]) -> list[str] | None:
    """The keys of these objects, unless they are too many to become columns."""
    keys = list({key: None for record in records if record for key in record})
    given = sum(len(record) for record in records if record)
    return None if keys_are_data(len(keys), given, len(records)) else keys


def keys_are_data(distinct: int, given: int, records: int) -> bool:
    """As ids are: a column for each would take memory by the square of the input."""
    return distinct > MAX_COLUMNS or distinct * records > max(200 * given, 1_000_000)


def to_json_text(values: pa.Array) -> pa.Array:
    """Any array as JSON text. Arrow does not tell an absent key from null, so both are left out."""
    if values.type == JSON_TEXT:
        return values.storage
    texts = [None if value is None else encode(value) for value in _to_python(values)]
    return pa.array(texts, pa.string())


def _to_python(values: pa.Array) -> list[Any]:
    present = values.is_valid().to_pylist()
    if values.type == JSON_TEXT:
        return [text and decode(text) for text in values.storage.to_pylist()]
    if pa.types.is_struct(values.type):
        fields = dict(zip(values.type.names, map(_to_python, values.flatten()), strict=True))
        return [
            {key: field[row] for key, field in fields.items() if field[row] is not None}
            if is_present
            else None
            for row, is_present in enumerate(present)
        ]
    if pa.types.is_list(values.type):
        items, ends = _to_python(values.values), values.offsets.to_pylist()
        return [
            items[ends[row] : ends[row + 1]] if is_present else None
            for row, is_present in enumerate(present)
        ]
    is_time = pa.types.is_timestamp(values.type) or pa.types.is_time(values.type)
    return list((values.cast(pa.string()) if is_time else values).to_pylist())
