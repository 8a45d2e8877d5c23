"""Schema evolution inside structs: the merged type, and SQL that gives a value that type."""

import pyarrow as pa

from lakeway.sql.literals import literal
from lakeway.sql.names import quote
from lakeway.sql.types import cast, is_list, list_of, type_name


def with_new_fields(target: pa.DataType, source: pa.DataType) -> pa.DataType:
    if is_list(target) and is_list(source):
        element = with_new_fields(target.value_type, source.value_type)
        return target if element == target.value_type else list_of(element)
    if not (pa.types.is_struct(target) and pa.types.is_struct(source)):
        return target
    given = {field.name.lower(): field for field in source}
    fields = [
        field.with_type(with_new_fields(field.type, given.pop(field.name.lower(), field).type))
        for field in target
    ]
    return pa.struct([*fields, *given.values()])


def conformed(value: str, source: pa.DataType, target: pa.DataType, depth: int = 0) -> str:
    """Unlike CAST, this matches fields by name. Those that the source lacks are NULL."""
    if type_name(source) == type_name(target):
        return value
    if is_list(source) and is_list(target):
        item = f"_item{depth}"
        element = conformed(item, source.value_type, target.value_type, depth + 1)
        value = f"transform({value}, {item} -> {element})"
    elif pa.types.is_struct(source) and pa.types.is_struct(target):
        given = {field.name.lower(): field for field in source}
        pairs = []
        for field in target:
            own = given.get(field.name.lower())
            inner = ("NULL", pa.null()) if own is None else (f"{value}.{quote(own.name)}", own.type)
            pairs.append(f"{literal(field.name)}, {conformed(*inner, field.type, depth)}")
        value = f"CASE WHEN {value} IS NOT NULL THEN named_struct({', '.join(pairs)}) END"
    return cast(value, target)
