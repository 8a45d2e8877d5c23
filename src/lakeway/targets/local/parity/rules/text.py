"""Functions on text."""

import re

import pyarrow as pa

from lakeway.sql.literals import literal
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.rules.coercion import unified
from lakeway.targets.local.parity.rules.registry import rule
from lakeway.targets.local.parity.rules.rounding import rounded
from lakeway.targets.local.parity.value import Value, call, each_of, once, plain_cast, refusal

_TEXTS = pa.list_(v.STRING)
_LONG_DIGITS = 18  # Spark hashes a decimal with up to so many as a BIGINT.
_FORMAT_SPECIFIER = re.compile(r"%(\d+\$)?[-#+ 0,(]*\d*(?:\.(\d+))?([a-zA-Z%])")


@rule("concat")
def concat(first: Value, *others: Value) -> Value | None:
    parts = [first, *others]
    if any(each.is_a(v.is_array) for each in parts):
        arrays, type_ = unified(parts)
        return None if type_ is None else Value(call("concat", *arrays), type_)
    if any(each.type is None for each in parts) or all(each.is_a(v.BINARY) for each in parts):
        return None
    return Value(call("concat", *(cast(each, v.STRING) for each in parts)), v.STRING)


@rule("concat_ws")
def concat_ws(*parts: Value) -> Value:
    texts = (cast(each, _TEXTS if each.is_a(v.is_array) else v.STRING) for each in parts)
    return Value(call("concat_ws", *texts), v.STRING)


@rule("reverse")
def reverse(value: Value) -> Value | None:
    if value.type is None or value.is_a(v.is_array, v.BINARY):
        return None
    return Value(call("reverse", cast(value, v.STRING)), v.STRING)


@rule("initcap")
def initcap(text: Value) -> Value:
    """Only a space starts a word."""
    words = Value(f"split(lower({text}), ' ')", _TEXTS)
    capitals = each_of(words, lambda word: f"concat(upper(left({word}, 1)), substr({word}, 2))")
    return Value(f"array_join({capitals}, ' ')", v.STRING)


@rule("substring", "substr")
def substring(text: Value, start: Value, length: Value | None = None) -> Value | None:
    """What lies before the text's start counts towards the length."""
    if text.is_a(v.BINARY):
        raise refusal("a substring of BINARY", "Use unhex(substring(hex(x), ...)).")
    if length is None:
        return None

    def cut(text: Value) -> str:
        before = f"if({start} < 0, least(length({text}) + {start}, 0), 0)"
        rest = length if _is_not_negative(start) else Value(f"({length} + {before})", v.BIGINT)
        return call("substr", text, start, _not_negative(rest))

    return Value(cut(text) if _is_not_negative(start) else once(text, cut), v.STRING)


@rule("left", "right", "lpad", "rpad")
def to_length(name: str, text: Value, length: Value, *padding: Value) -> Value:
    return Value(call(name, text, _not_negative(length), *padding), text.type)


@rule("locate", "position")
def locate(part: Value, text: Value, start: Value) -> Value:
    is_empty = f"WHEN {part} = '' AND {text} IS NOT NULL THEN 1"
    found = f"WHEN {start} < 1 THEN 0 * length(concat({part}, {text})) {is_empty}"
    return plain_cast(
        f"CASE WHEN {start} IS NULL THEN 0 {found} ELSE locate({part}, {text}, {start}) END", v.INT
    )


@rule("chr", "char")
def chr_(code: Value) -> Value:
    sql = once(code, lambda code: f"if({code} < 0, '', chr(pmod({code}, 256)))")
    return Value(sql, v.STRING)


@rule("base64")
def base64(data: Value) -> Value:
    lines = rf"regexp_replace(base64({data}), '(.{{76}})', '$1\r\n')"
    return Value(rf"trim(TRAILING '\r\n' FROM {lines})", v.STRING)


@rule("elt")
def elt(index: Value, *texts: Value) -> Value:
    choices = call("array", *(cast(each, v.STRING) for each in texts))
    at = once(index, lambda index: f"if({index} < 0, 0, {index})")
    return Value(call("element_at", choices, at), v.STRING)


@rule("hash", "xxhash64")
def hashed(name: str, *values: Value) -> Value:
    def hashable(value: Value) -> Value:
        if value.type is None or not value.is_a(v.is_decimal):
            return plain_cast(value, v.INT) if value.is_a(v.VOID) else value
        if value.type.precision > _LONG_DIGITS:
            raise refusal(
                f"{name} of a decimal with over {_LONG_DIGITS} digits", "Cast it to STRING."
            )
        return plain_cast(f"{value} * {10**value.type.scale}BD", v.BIGINT)

    return Value(call(name, *map(hashable, values)), v.INT if name == "hash" else v.BIGINT)


@rule("format_string", "printf")
def format_string(template: Value, *values: Value) -> Value | None:
    specifiers = [
        each for each in _FORMAT_SPECIFIER.findall(template.text or "") if each[2] not in "%n"
    ]
    if len(specifiers) != len(values) or any(place for place, _, _ in specifiers):
        if any(each.is_a(v.is_decimal, v.is_float) for each in values):
            raise refusal("this format of a fraction", "Cast it to STRING, or use format_number.")
        return None

    def prepared(value: Value, places: str, kind: str) -> Value:
        if kind in "sS" and not value.is_a(v.is_integer):
            return cast(value, v.STRING)
        if kind == "f" and value.is_a(v.is_float):
            return rounded("round", value, Value(places or "6")) or value
        return value

    arguments = (prepared(each, *own[1:]) for each, own in zip(values, specifiers, strict=True))
    return Value(call("format_string", literal(template.text), *arguments), v.STRING)


@rule("format_number")
def format_number(number: Value, places: Value) -> Value | None:
    """The engine's goes through a DOUBLE."""
    if not (number.is_a(v.is_integer, v.is_decimal) and _is_not_negative(places)):
        return None
    exact = cast(rounded("bround", number, places) or number, pa.decimal128(38, places.integer))

    def grouped(text: Value) -> str:
        whole = f"reverse(split_part({text}, '.', 1))"
        commas = f"reverse(regexp_replace({whole}, '([0-9]{{3}})\\\\B', '$1,'))"
        return f"concat({commas}, regexp_extract({text}, '[.].*', 0))"

    return Value(once(plain_cast(exact, v.STRING), grouped), v.STRING)


def _is_not_negative(number: Value) -> bool:
    return number.integer is not None and number.integer >= 0


def _not_negative(number: Value) -> str:
    return (
        number.sql if _is_not_negative(number) else once(number, lambda n: f"if({n} < 0, 0, {n})")
    )
