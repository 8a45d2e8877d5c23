"""Databricks' types, held as Arrow types."""

import re
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from lakeway.core.errors import LakewayError, suggest
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import quote

MAX_PRECISION = 38
# Delta's readers fail on schemas nested about 40 deep.
MAX_NESTING = 32

TIMESTAMP = pa.timestamp("us", "UTC")
TIMESTAMP_NTZ = pa.timestamp("us")

_SIMPLE = {
    "STRING": pa.string(),
    "BIGINT": pa.int64(),
    "INT": pa.int32(),
    "SMALLINT": pa.int16(),
    "TINYINT": pa.int8(),
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "TIMESTAMP": TIMESTAMP,
    "TIMESTAMP_NTZ": TIMESTAMP_NTZ,
    "BINARY": pa.binary(),
}
_NAMES = {type_: name for name, type_ in _SIMPLE.items()} | {pa.null(): "VOID"}
_SYNONYMS = {
    "LONG": "BIGINT",
    "INTEGER": "INT",
    "SHORT": "SMALLINT",
    "BYTE": "TINYINT",
    "REAL": "FLOAT",
    "TIMESTAMP_LTZ": "TIMESTAMP",
    "VARCHAR": "STRING",
    "CHAR": "STRING",
    "DEC": "DECIMAL",
    "NUMERIC": "DECIMAL",
}
_INTEGER_DIGITS = {pa.int8(): 3, pa.int16(): 5, pa.int32(): 10, pa.int64(): 19}


def list_of(element: pa.DataType) -> pa.DataType:
    return pa.list_(pa.field("element", element))


def is_list(type_: pa.DataType) -> bool:
    return isinstance(type_, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_map(type_)
    )


def fields_within(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    """These, and all that are nested in them."""
    for field in fields:
        yield field
        yield from fields_within(map(field.type.field, range(field.type.num_fields)))


def parse_type(text: str) -> pa.DataType:
    cursor = Cursor(text)
    type_ = read_type(cursor)
    cursor.expect_end()
    return type_


def parse_fields(text: str) -> pa.DataType:
    """A type, or a struct's fields alone, as `from_json` takes them."""
    is_type = re.match(r"(?i)\s*(ARRAY|MAP|STRUCT)\s*<", text)
    return parse_type(text if is_type else f"STRUCT<{text}>")


def read_type(cursor: Cursor, depth: int = 0) -> pa.DataType:
    if depth > MAX_NESTING:
        raise LakewayError(f"this type is nested more than {MAX_NESTING} deep")
    written = cursor.identifier()
    name = _SYNONYMS.get(written.upper(), written.upper())
    if name == "DECIMAL":
        return _read_decimal(cursor)
    if name in ("ARRAY", "MAP", "STRUCT"):
        cursor.expect("<")
        type_ = _read_nested(cursor, name, lambda: read_type(cursor, depth + 1))
        cursor.expect(">")
        return type_
    if name not in _SIMPLE:
        choices = [*_SIMPLE, "DECIMAL", "ARRAY", "MAP", "STRUCT"]
        raise LakewayError(f"unknown type {written}", remedy=suggest(written, choices))
    if name == "STRING" and cursor.sees("("):
        cursor.bracketed(cursor.integer)
    return _SIMPLE[name]


def _read_decimal(cursor: Cursor) -> pa.DataType:
    sizes = cursor.bracketed(cursor.integer) if cursor.sees("(") else [10]
    precision, scale = [*sizes, 0, 0][:2]
    if not 0 < precision <= MAX_PRECISION or scale > precision or len(sizes) > 2:
        raise LakewayError(
            f"DECIMAL({','.join(map(str, sizes))}) is not a valid size",
            remedy=f"Use a precision from 1 to {MAX_PRECISION}, and a scale no larger.",
        )
    return pa.decimal128(precision, scale)


def _read_nested(cursor: Cursor, name: str, inner: Callable[[], pa.DataType]) -> pa.DataType:
    def field() -> pa.Field:
        field_name = cursor.identifier()
        cursor.accept(":")
        return pa.field(field_name, inner())

    if name == "STRUCT":
        return pa.struct(cursor.separated(field))
    first = inner()
    if name == "ARRAY":
        return list_of(first)
    cursor.expect(",")
    return pa.map_(first, inner())


def type_name(type_: pa.DataType) -> str:
    if pa.types.is_decimal(type_):
        return f"DECIMAL({type_.precision},{type_.scale})"
    if pa.types.is_map(type_):
        return f"MAP<{type_name(type_.key_type)}, {type_name(type_.item_type)}>"
    if is_list(type_):
        return f"ARRAY<{type_name(type_.value_type)}>"
    if pa.types.is_struct(type_):
        fields = (f"{_field_name(field.name)}: {type_name(field.type)}" for field in type_)
        return f"STRUCT<{', '.join(fields)}>"
    return _NAMES.get(type_) or str(type_)


def cast(value: str, type_: pa.DataType) -> str:
    return f"CAST({value} AS {type_name(type_)})"


def _field_name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quote(name)


def storage_type(type_: pa.DataType) -> pa.DataType:
    """The Delta type that holds the values of an Arrow type."""
    types = pa.types
    if types.is_dictionary(type_):
        return storage_type(type_.value_type)
    if isinstance(type_, pa.BaseExtensionType):
        return storage_type(type_.storage_type)
    if types.is_map(type_):
        return pa.map_(storage_type(type_.key_type), storage_type(type_.item_type))
    if is_list(type_):
        return list_of(storage_type(type_.value_type))
    if types.is_struct(type_):
        return pa.struct([(field.name, storage_type(field.type)) for field in type_])
    if types.is_timestamp(type_):
        return TIMESTAMP if type_.tz else TIMESTAMP_NTZ
    if types.is_decimal(type_) and 0 <= type_.scale <= type_.precision <= MAX_PRECISION:
        return pa.decimal128(type_.precision, type_.scale)
    if types.is_fixed_size_binary(type_):
        return pa.binary()
    return type_ if type_ in _NAMES else _STORED_AS.get(type_, pa.string())


_STORED_AS = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}


def widens_to(source: pa.DataType, target: pa.DataType) -> bool:
    """Whether `target` holds every value of the simple type `source`."""
    if source == target:
        return True
    if source in _INTEGER_DIGITS and target in _INTEGER_DIGITS:
        return bool(source.bit_width < target.bit_width)
    if pa.types.is_floating(target):
        small = source in _INTEGER_DIGITS or pa.types.is_floating(source)
        return bool(small and source.bit_width < target.bit_width)
    if pa.types.is_decimal(target):
        have, room = digits(source), (target.precision - target.scale, target.scale)
        return have is not None and have[0] <= room[0] and have[1] <= room[1]
    # A time without a zone is in UTC, as in a Databricks session.
    return bool(pa.types.is_timestamp(target) and source in (pa.date32(), TIMESTAMP_NTZ))


def common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType | None:
    """A simple type that holds the values of both, if there is one."""
    if widens_to(second, first):
        return first
    if widens_to(first, second):
        return second
    if (a := digits(first)) and (b := digits(second)):
        whole, scale = max(a[0], b[0]), max(a[1], b[1])
        return pa.decimal128(whole + scale, scale) if whole + scale <= MAX_PRECISION else None
    both_fit = widens_to(first, pa.float64()) and widens_to(second, pa.float64())
    return pa.float64() if both_fit else None


def digits(type_: pa.DataType) -> tuple[int, int] | None:
    """Digits before and after the point."""
    if pa.types.is_decimal(type_):
        return type_.precision - type_.scale, type_.scale
    return (_INTEGER_DIGITS[type_], 0) if type_ in _INTEGER_DIGITS else None
