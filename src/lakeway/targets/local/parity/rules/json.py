"""JSON as text: `to_json`, `from_json` and `column:path`."""

import json
from collections.abc import Callable, Sequence

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.literals import literal
from lakeway.sql.types import TIMESTAMP, is_list, list_of, parse_fields, type_name
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.collections import field_of
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.rules.spelling import entries
from lakeway.targets.local.parity.value import Value, call, each_of, once, refusal

_TIME_PATTERN = "yyyy-MM-dd'T'HH:mm:ss.SSS"
_STRING_OR_SPACES = literal(r'("(?:[^"\\]|\\.)*")|\s*([\[\]{},:])\s*')


def at_path(text: Value, steps: Sequence[tuple[str | int, bool]]) -> Value:
    """Each step is a key or an index, with whether its letter case counts."""
    text = cast(text, v.STRING)
    return _without_spaces(text, lambda own: _followed(own, steps).sql)


def _followed(text: Value, steps: Sequence[tuple[str | int, bool]]) -> Value:
    for at, (key, is_exact) in enumerate(steps):

        def step(text: Value, key: str | int = key, is_exact: bool = is_exact) -> str:
            exact = f"get_json_object({text}, {literal(f'$[{key!r}]')})"
            if is_exact or isinstance(key, int):
                return exact
            keys = f"filter(json_object_keys({text}), _key -> lower(_key) = {literal(key.lower())})"
            other = f"get_json_object({text}, concat('$.', get({keys}, 0)))"
            return f"coalesce({exact}, {other})"

        # Text inside quotes is not read as JSON again.
        inner = f"if(left({text}, 1) IN ('{{', '['), {text}, NULL)" if at else text.sql
        text = Value(once(Value(inner, v.STRING), step), v.STRING)
    return text


@rule("get_json_object")
def get_json_object(text: Value, path: Value) -> Value:
    if path.text is None:
        raise refusal("a JSON path that is not a literal", "Use from_json with a MAP.")
    if "*" in path.text:
        raise refusal("* in a JSON path", "Use from_json, and then the array's field.")
    return _without_spaces(text, lambda own: call("get_json_object", own, path))


def _without_spaces(text: Value, part_of: Callable[[Value], str]) -> Value:
    """The engine gives an object or an array as it was spaced."""

    def rule(text: Value) -> str:
        compact = Value(call("regexp_replace", text, _STRING_OR_SPACES, "'$1$2'"), v.STRING)
        found = part_of(text)
        return f"CASE WHEN left({found}, 1) IN ('{{', '[') THEN {part_of(compact)} ELSE {found} END"

    return Value(once(text, rule), v.STRING)


@rule("json_array_length")
def json_array_length(text: Value) -> Value:
    sql = once(
        text, lambda t: f"CASE WHEN {t} RLIKE '^\\\\s*\\\\[' THEN json_array_length({t}) END"
    )
    return Value(sql, v.INT)


@rule("to_json")
def to_json(value: Value) -> Value | None:
    """The engine would write a decimal as a DOUBLE."""
    is_variant = value.is_a(v.is_struct) and {"metadata", "value"} == {
        f.name for f in value.type or ()
    }
    if is_variant or not value.is_a(v.is_struct, v.is_array, v.is_map):
        return None
    return Value(_written(value), v.STRING)


@rule("from_json")
def from_json(text: Value, schema: Value, options: Value | None = None) -> Value | None:
    if options:
        if "failfast" in options.sql.lower():
            raise refusal("from_json in the mode FAILFAST", "Check its result for NULL.")
        return None
    try:
        type_ = parse_fields(schema.text or "")
    except LakewayError:  # The engine may know it.
        return None
    # The engine fails on times in ISO 8601, which its cast reads.
    texts = _with_times_as_text(type_)
    parsed = Value(call("from_json", text, literal(type_name(texts))), texts)
    if v.is_array(type_) and not v.is_struct(type_.value_type):
        parsed = Value(f"CASE WHEN {text} RLIKE '^\\\\s*\\\\[' THEN {parsed} END", texts)
    return cast(parsed, type_, is_safe=True)


def _with_times_as_text(type_: pa.DataType) -> pa.DataType:
    if v.is_struct(type_):
        return pa.struct([(each.name, _with_times_as_text(each.type)) for each in type_])
    if is_list(type_):
        return list_of(_with_times_as_text(type_.value_type))
    return v.STRING if v.is_time(type_) or type_ == v.DATE else type_


def _written(value: Value) -> str:
    """NULL stays NULL."""
    if value.is_a(v.is_struct, v.is_array, v.is_map):
        return once(value, _nested)
    if value.is_a(v.is_time):
        pattern = literal(_TIME_PATTERN + ("XXX" if value.is_a(TIMESTAMP) else ""))
        return f"""concat('"', date_format({value}, {pattern}), '"')"""
    if value.is_a(v.is_float):
        return f"""regexp_replace({cast(value, v.STRING)}, '^(NaN|-?Infinity)$', '"$1"')"""
    if value.is_a(v.is_number, v.BOOLEAN, v.VOID):
        return cast(value, v.STRING).sql
    quoted = f"regexp_replace(to_json(array({value})), '^.|.$', '')"
    return f"CASE WHEN {value} IS NOT NULL THEN {quoted} END"


def _nested(value: Value) -> str:
    def item(each: Value) -> str:
        return f"coalesce({_written(each)}, 'null')"

    def pair(entry: Value) -> str:
        key = cast(field_of(entry, "key"), v.STRING)
        return f"concat({_written(key)}, ':', {item(field_of(entry, 'value'))})"

    if value.is_a(v.is_array):
        return f"concat('[', array_join({each_of(value, item)}, ','), ']')"
    if value.is_a(v.is_map):
        return f"concat('{{', array_join({each_of(entries(value), pair)}, ','), '}}')"
    keys = {each.name: json.dumps(each.name, ensure_ascii=False) for each in value.type or ()}
    fields = ", ".join(
        f"concat({literal(key + ':')}, {_written(field_of(value, name))})"
        for name, key in keys.items()
    )
    return f"CASE WHEN {value} IS NOT NULL THEN concat('{{', concat_ws(',', {fields}), '}}') END"
