"""An expression as the engine is to get it, with the type that Spark gives it."""

import re
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.literals import string_value
from lakeway.sql.tokens import tokenize
from lakeway.sql.types import is_list, storage_type, type_name

Type: TypeAlias = pa.DataType | None  # None if it cannot be told. The engine then decides.
Padding: TypeAlias = tuple[int, str]  # a join's id, and one of its columns

STRING, BINARY, BOOLEAN, VOID = pa.string(), pa.binary(), pa.bool_(), pa.null()
INT, BIGINT, FLOAT, DOUBLE, DATE = pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.date32()
# The engine holds both as microseconds. A date stays a date only if whole days are added.
DAYS, DAYS_AND_TIME = pa.duration("s"), pa.duration("us")

_RANDOM = re.compile(r"(?i)\b(randn?|random|randstr|uniform|uuid|shuffle|monotonically_\w+)\(")
_REPEATABLE_LENGTH = 300


class Facts(NamedTuple):
    origins: frozenset[str] = frozenset()  # the stored columns that it comes from
    is_constant: bool = True
    is_aggregate: bool = False
    reads_a_lambda: bool = False  # through a column of a subquery
    risks: frozenset[int] = frozenset()  # the ids of subqueries' items that fail for some values
    paddings: frozenset[Padding] = (
        frozenset()
    )  # the columns that an outer join has filled with NULL

    @classmethod
    def of(cls, values: Iterable["Value"]) -> "Facts":
        facts = [each.facts for each in values]
        return cls(
            frozenset().union(*(each.origins for each in facts)),
            all(each.is_constant for each in facts),
            any(each.is_aggregate for each in facts),
            any(each.reads_a_lambda for each in facts),
            frozenset().union(*(each.risks for each in facts)),
            frozenset().union(*(each.paddings for each in facts)),
        )


@dataclass
class Value:
    sql: str
    typing: Type | Callable[[], Type] = None  # Finding it may take a question to the engine.
    is_loose: bool = False  # It needs brackets beside an operator, which `str` adds.
    facts: Facts = field(default_factory=Facts)

    def __str__(self) -> str:
        return f"({self.sql})" if self.is_loose else self.sql

    @cached_property
    def type(self) -> Type:
        return self.typing() if callable(self.typing) else self.typing

    @property
    def shape(self) -> str:
        """SQL of the same type that reads no table."""
        if self.facts.is_constant or self.type is None:
            return self.sql
        return "NULL" if self.type == VOID else f"CAST(NULL AS {spelt(self.type)})"

    @property
    def integer(self) -> int | None:
        """If it is such a literal."""
        found = re.fullmatch(r"\(*(-?\d{1,19})[LSY]?\)*", self.sql, re.IGNORECASE)
        return int(found[1]) if found else None

    @property
    def text(self) -> str | None:
        """If it is such a literal."""
        if not re.match("[rR]?['\"]", self.sql):
            return None
        tokens = list(tokenize(self.sql))
        is_text = all(each.kind == "string" for each in tokens)
        return "".join(string_value(each.text) for each in tokens) if is_text else None

    @property
    def is_random(self) -> bool:
        return bool(_RANDOM.search(self.sql))

    @property
    def has_a_lambda(self) -> bool:
        return self.facts.reads_a_lambda or " -> " in self.sql

    def is_a(self, *kinds: pa.DataType | Callable[[pa.DataType], bool]) -> bool:
        type_ = self.type
        return type_ is not None and any(k(type_) if callable(k) else k == type_ for k in kinds)


@dataclass
class Lambda(Value):
    parameters: tuple[str, ...] = ()
    body: Value | None = None

    @property
    def shape(self) -> str:
        return f"({', '.join(self.parameters)}) -> {self.body.shape if self.body else 'NULL'}"


is_integer, is_decimal, is_float = pa.types.is_integer, pa.types.is_decimal, pa.types.is_floating
is_time, is_duration = pa.types.is_timestamp, pa.types.is_duration
is_struct, is_map, is_array = pa.types.is_struct, pa.types.is_map, is_list


def is_number(type_: pa.DataType) -> bool:
    return bool(is_integer(type_) or is_decimal(type_) or is_float(type_))


def from_engine(type_: pa.DataType) -> pa.DataType:
    if is_duration(type_):
        return DAYS_AND_TIME
    return type_ if pa.types.is_interval(type_) else storage_type(type_)


def spelt(type_: pa.DataType) -> str:
    if is_duration(type_):
        return "INTERVAL DAY TO SECOND"
    return "INTERVAL YEAR TO MONTH" if pa.types.is_interval(type_) else type_name(type_)


def plain_cast(value: Value | str, type_: pa.DataType, *, is_safe: bool = False) -> Value:
    """The engine's own."""
    sql = value if isinstance(value, str) else value.sql
    return Value(f"{'TRY_' if is_safe else ''}CAST({sql} AS {spelt(type_)})", type_)


def narrowed(value: Value | str, type_: pa.DataType, *, is_safe: bool = False) -> Value:
    """A cast that may round or fail. Beside a literal the engine would drop a bare one."""
    return Value(f"greatest({plain_cast(value, type_, is_safe=is_safe)}, NULL)", type_)


def opaque(value: Value) -> Value:
    """The same, but the engine can neither move it nor reason about it."""
    return replace(value, sql=f"CASE WHEN rand() < 2 THEN {value.sql} END", is_loose=False)


def call(name: str, *arguments: object) -> str:
    return f"{name}({', '.join(getattr(each, 'sql', None) or str(each) for each in arguments)})"


def each_of(array: Value, rule: Callable[[Value], str]) -> str:
    item = Value(f"_{zlib.crc32(array.sql.encode()):x}", array.type and array.type.value_type)
    return f"transform({array.sql}, {item} -> {rule(item)})"


def once(value: Value, rule: Callable[[Value], str]) -> str:
    """For a rule that uses a value many times. Nested, such rules would multiply the SQL."""
    if len(value.sql) < _REPEATABLE_LENGTH and not value.is_random:
        return rule(value)
    return each_of(Value(f"array({value.sql})", value.type and pa.list_(value.type)), rule) + "[0]"


def refusal(what: str, remedy: str = "") -> LakewayError:
    return LakewayError(f"{what} would not give Spark's result locally", remedy=remedy)
