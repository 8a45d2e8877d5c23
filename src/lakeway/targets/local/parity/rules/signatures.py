"""The types to which Spark casts functions' arguments, and those of their results."""

from collections.abc import Sequence

import pyarrow as pa

from lakeway.sql.types import TIMESTAMP, TIMESTAMP_NTZ
from lakeway.targets.local.parity import value as v
from lakeway.targets.local.parity.rules.casts import cast
from lakeway.targets.local.parity.value import Type, Value

# A letter for each argument, and after the arrow for the result. `*` repeats the one before it, `.`
# is any type, and `=` that of the first argument.
_KINDS: dict[str, tuple[pa.DataType, tuple[object, ...]]] = {  # with what passes as it is
    "s": (v.STRING, ()),
    "x": (v.STRING, (v.BINARY,)),
    "i": (v.INT, (v.is_integer,)),
    "l": (v.BIGINT, ()),
    "f": (v.DOUBLE, ()),
    "n": (v.DOUBLE, (v.is_number, v.is_duration)),
    "b": (v.BOOLEAN, ()),
    "d": (v.DATE, ()),
    "t": (TIMESTAMP, (TIMESTAMP_NTZ,)),
    "T": (TIMESTAMP, ()),
}
_FUNCTIONS = {
    "s>s": "upper ucase lower lcase initcap soundex url_encode url_decode quote",
    "s*>s": "trim ltrim rtrim btrim replace translate regexp_substr",
    "s*>i": "instr find_in_set regexp_count ascii",
    "ssi>i": "locate position levenshtein regexp_instr",
    "ssi>s": "regexp_extract substring_index split_part",
    "sssi>s": "regexp_replace",
    "ssi": "split regexp_extract_all",
    "x*>b": "contains startswith endswith",
    "ss>b": "rlike regexp regexp_like",
    "x>i": "length len char_length character_length octet_length bit_length",
    "xi>s": "md5 sha sha1 sha2 base64",
    "xi*>=": "substr substring left right",
    "xix>=": "lpad rpad",
    "si>s": "repeat",
    "ss>s": "get_json_object",
    "f*>f": (
        "sqrt cbrt exp expm1 ln log log2 log10 log1p pow power hypot rint sign signum degrees "
        "radians sin cos tan asin acos atan atan2 sinh cosh tanh cot"
    ),
    "n>=": "abs negative positive",
    "ni": "round bround ceil ceiling floor",
    "n": "sum avg mean try_sum try_avg",
    "d>i": "year quarter month day dayofmonth dayofweek weekday dayofyear weekofyear unix_date",
    "d>s": "dayname monthname",
    "t>i": "hour minute second",
    "di>d": "add_months date_sub",
    "ds>d": "trunc next_day last_day",
    "ttb>f": "months_between",
    "ts>s": "date_format",
    "sT>T": "date_trunc",
    "Ts>T": "from_utc_timestamp to_utc_timestamp",
    "T>l": "unix_seconds unix_millis unix_micros",
    ".*>l": "count count_if xxhash64",
    ".*>i": "row_number rank dense_rank ntile size cardinality hash",
    ".*>b": "isnull isnotnull isnan",
    ".*>=": "min max first last first_value last_value any_value max_by min_by lag lead",
}
_SIGNATURES = {name: kinds for kinds, names in _FUNCTIONS.items() for name in names.split()}


def as_kind(value: Value, kind: str) -> Value:
    if kind not in _KINDS or value.type is None or value.type.num_fields:
        return value
    type_, passing = _KINDS[kind]
    return value if value.is_a(type_, *passing) else cast(value, type_)


def coerced(name: str, arguments: Sequence[Value]) -> list[Value]:
    kinds = _SIGNATURES.get(name, "").partition(">")[0]
    rest = kinds[-2] if kinds.endswith("*") else "."
    kinds = kinds.rstrip("*").ljust(len(arguments), rest)
    return list(map(as_kind, arguments, kinds))


def result_type(name: str, arguments: Sequence[Value]) -> Type:
    kind = _SIGNATURES.get(name, "").partition(">")[2]
    if kind == "=" and arguments:
        return arguments[0].type
    return _KINDS[kind][0] if kind in _KINDS else None
