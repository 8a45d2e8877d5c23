"""Arrays, maps and structs."""

from collections.abc import Sequence

import pyarrow as pa

from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.sql.types import list_of, type_name
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import unified, wider
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.rules.spelling import entries
from lakeway.targets.local.parity.value import Lambda, Type, Value, call, each_of, once, plain_cast


def field_of(value: Value, name: str) -> Value:
    """Spark's dot also reaches into a map, and into each struct of an array."""
    type_ = value.type
    if type_ is not None and v.is_map(type_):
        return Value(f"{value}[{literal(name)}]", type_.item_type)
    if type_ is not None and v.is_array(type_):
        item = field_of(Value("", type_.value_type), name).type
        return Value(each_of(value, lambda each: field_of(each, name).sql), item and list_of(item))
    fields = type_ if type_ is not None and v.is_struct(type_) else ()
    own = next((each.type for each in fields if each.name.lower() == name.lower()), None)
    return Value(f"{value}.{quote(name)}", own)


def item_of(value: Value, index: Value) -> Value:
    if value.is_a(v.is_struct) and index.text is not None:
        return field_of(value, index.text)
    parts = _part_types(value)
    return Value(f"{value}[{index.sql}]", parts[-1] if parts else None)


def parameter_types(name: str, earlier: Sequence[Value]) -> list[Type]:
    """Of a lambda, from the arguments before it."""
    first, *others = [_part_types(each) or [None] for each in earlier] or [[None]]
    if name in ("aggregate", "reduce") and len(earlier) > 1:
        return [earlier[1].type, *first]
    if name in ("zip_with", "map_zip_with") and others:
        return [*first, others[0][-1]]
    return [*first, *first] if name == "array_sort" else [*first, v.INT]


@rule("array")
def array(first: Value, *others: Value) -> Value | None:
    items, type_ = unified([first, *others])
    return None if type_ is None else Value(call("array", *items), list_of(type_))


@rule("map")
def map_(*parts: Value) -> Value | None:
    (keys, key), (values, value) = unified(parts[::2]), unified(parts[1::2])
    if key in (None, v.VOID) or value is None or len(parts) % 2:
        return None
    pairs = (each for pair in zip(keys, values, strict=True) for each in pair)
    return Value(call("map", *pairs), pa.map_(key, value))


@rule("array_except", "array_intersect", "array_union", "arrays_overlap")
def of_two_arrays(name: str, one: Value, other: Value) -> Value | None:
    """The engine also tells arrays apart by whether they may hold NULL."""
    arrays, type_ = unified([one, other])
    if type_ is None or "VOID" in type_name(type_):
        return None
    sql = call(name, *(plain_cast(each, type_) for each in arrays))
    return Value(sql, v.BOOLEAN if name == "arrays_overlap" else type_)


@rule("size", "cardinality")
def size(value: Value) -> Value | None:
    return plain_cast(value, v.INT) if value.is_a(v.VOID) else None


@rule("array_contains")
def array_contains(array: Value, item: Value) -> Value | None:
    """As with IN, it may be the NULL."""
    if not array.is_a(v.is_array) or (type_ := wider(_part_types(array)[0], item.type)) is None:
        return None

    item = cast(item, type_)

    def contains(array: Value) -> str:
        is_sure = f"{item} IS NOT NULL AND size({array}) = size(array_compact({array}))"
        return f"(array_contains({array}, {item}) OR nullif(NOT ({is_sure}), TRUE))"

    return Value(once(cast(array, list_of(type_)), contains), v.BOOLEAN)


@rule("slice")
def slice_(array: Value, start: Value, length: Value) -> Value:
    def sliced(array: Value) -> str:
        first = (
            f"CASE WHEN {start} = 0 THEN raise_error('a slice starts at 1, or from the end at -1') "
            f"WHEN {start} > 0 THEN {start} WHEN -{start} > size({array}) THEN size({array}) + 1 "
            f"ELSE size({array}) + {start} + 1 END"
        )
        return call("slice", array, first, length)

    return Value(once(array, sliced), array.type)


@rule("transform_keys", "transform_values")
def transform_map(name: str, map_: Value, function: Value) -> Value | None:
    if not (map_.is_a(v.is_map) and isinstance(function, Lambda) and function.body):
        return None
    at, types = int(name == "transform_values"), _part_types(map_)
    types[at] = function.body.type

    def rebuilt(map_: Value) -> str:
        parts = [f"map_keys({map_})", f"map_values({map_})"]
        parts[at] = each_of(entries(map_), lambda e: _applied(function, f"{e}.key", f"{e}.value"))
        return call("map_from_arrays", *parts)

    return Value(once(map_, rebuilt), None if None in types else pa.map_(*types))


@rule("zip_with")
def zip_with(one: Value, other: Value, function: Value) -> Value | None:
    if not (isinstance(function, Lambda) and function.body):
        return None
    item = _applied(function, f"get({one}, _at)", f"get({other}, _at)")
    places = f"array_repeat(0, greatest(size({one}), size({other})))"
    sql = f"transform({places}, (_zero, _at) -> {item})"
    type_ = function.body.type
    return Value(
        f"CASE WHEN size({one}) + size({other}) >= 0 THEN {sql} END", type_ and list_of(type_)
    )


def _applied(function: Lambda, *arguments: str) -> str:
    sql = str(function.body)
    for parameter, argument in reversed(list(zip(function.parameters, arguments, strict=False))):
        sql = f"transform(array({argument}), {parameter} -> {sql})[0]"
    return sql


def _part_types(value: Value) -> list[Type]:
    if (type_ := value.type) is not None and v.is_map(type_):
        return [type_.key_type, type_.item_type]
    return [type_.value_type] if type_ is not None and v.is_array(type_) else []
