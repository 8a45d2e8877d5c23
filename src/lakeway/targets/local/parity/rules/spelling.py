"""Values as Spark writes them in text."""

import pyarrow as pa

from lakeway.sql.names import quote
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.value import Value, each_of, once, plain_cast


def as_string(value: Value) -> Value:
    if value.is_a(v.STRING):
        return value
    if value.is_a(v.is_float):
        return Value(once(value, _as_java_writes), v.STRING)
    if value.is_a(v.DAYS):
        days = f"CAST(CAST({value} AS BIGINT) div 86400 AS STRING)"
        return Value(rf"concat('INTERVAL \'', {days}, '\' DAY')", v.STRING)
    if value.is_a(v.is_array, v.is_map, v.is_struct):
        return Value(once(value, _nested), v.STRING)
    return plain_cast(value, v.STRING)


def _as_java_writes(number: Value) -> str:
    """Both give the shortest digits. Java has an exponent below 0.001 and from ten million on."""
    text, size = f"CAST(abs({number}) AS STRING)", f"abs({number})"
    digits = f"trim(BOTH '0' FROM replace(split_part({text}, 'e', 1), '.', ''))"
    exponent = (
        f"CASE WHEN contains({text}, 'e') THEN TRY_CAST(split_part({text}, 'e', 2) AS INT) "
        f"WHEN {size} >= 1 THEN instr({text}, '.') - 2 "
        f"ELSE length(trim(LEADING '0.' FROM {text})) - length({text}) + 1 END"
    )
    fraction = f"coalesce(nullif(substr({digits}, 2), ''), '0')"
    sign = f"if({number} < 0, '-', '')"
    return (
        f"CASE WHEN {size} >= 0.001D AND {size} < 1e7D OR {size} = 0 OR isnan({number}) "
        f"THEN CAST({number} AS STRING) WHEN {text} = 'inf' THEN concat({sign}, 'Infinity') "
        f"ELSE concat({sign}, left({digits}, 1), '.', {fraction}, 'E', CAST({exponent} AS STRING)) "
        "END"
    )


def _nested(value: Value) -> str:
    def part(each: Value) -> str:
        return f"coalesce({as_string(each)}, 'null')"

    def field(struct: Value, at: int) -> str:
        own = (struct.type or ())[at]
        return part(Value(f"{struct}.{quote(own.name)}", own.type))

    if value.is_a(v.is_array):
        return f"concat('[', array_join({each_of(value, part)}, ', '), ']')"
    if value.is_a(v.is_map):
        pairs = each_of(entries(value), lambda e: f"concat({field(e, 0)}, ' -> ', {field(e, 1)})")
        return f"concat('{{', array_join({pairs}, ', '), '}}')"
    fields = ", ', ', ".join(field(value, at) for at in range(len(value.type or ())))
    return f"CASE WHEN {value} IS NOT NULL THEN concat('{{', {fields}, '}}') END"


def entries(map_: Value) -> Value:
    assert map_.type is not None
    entry = pa.struct({"key": map_.type.key_type, "value": map_.type.item_type})
    return Value(f"map_entries({map_})", pa.list_(entry))
