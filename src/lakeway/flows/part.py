"""The rows of one step, or of one of its branches: a named query."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import pyarrow as pa

from lakeway.core.errors import suggest
from lakeway.core.settings import KeyPath, SettingError
from lakeway.flows.text import nested, spelt
from lakeway.sql.names import split_name, unquote
from lakeway.sql.types import fields_within
from lakeway.targets.local.parity.describing import Described, described
from lakeway.targets.local.parity.value import Value

_DIRECTION = re.compile(r"(.*?)((?:\s+(?:ASC|DESC))?(?:\s+NULLS\s+(?:FIRST|LAST))?)", re.I | re.S)


@dataclass(frozen=True)
class Check:
    """A query whose rows make the flow fail."""

    query: str
    complaint: str


@dataclass(eq=False)
class Part:
    label: str  # STEP or STEP.BRANCH, after the names of the steps that call its flow
    name: str  # in SQL
    query: str
    reads: Sequence["Part"]
    columns: Sequence[Described]
    order: Sequence[str] = ()  # in which to show and to write its rows
    checks: Sequence[Check] = ()
    is_costly: bool = False  # It must read all of its input before its first row.
    is_sampled: bool = False

    def __str__(self) -> str:
        return spelt(self.name)

    @property
    def drops_rows(self) -> bool:
        return any(each in self.query for each in ("\nWHERE ", "JOIN "))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.columns]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema((each.name, each.type) for each in self.columns)

    @cached_property
    def _by_name(self) -> dict[str, Described]:
        return {each.name.lower(): each for each in self.columns}

    def has(self, name: str) -> bool:
        return name.lower() in self._by_name

    def column(self, name: str, at: KeyPath) -> Described:
        if not (
            found := self._by_name.get(name.lower()) or self._by_name.get(unquote(name).lower())
        ):
            raise SettingError(at, f"{self.label} has no column {name}", suggest(name, self.names))
        return found

    def named(self, written: Sequence[str], key: str) -> list[str]:
        """The columns' own spellings. An entry may hold several, or wildcards."""
        names: list[str] = []
        for entry in written:
            for name in [entry] if self.has(entry) else re.split(r"\s*,\s*", entry.strip()):
                is_wild = "*" in name and not self.has(name)
                matching = [
                    n for n in self.names if is_wild and fnmatchcase(n.lower(), name.lower())
                ]
                names += matching if is_wild else [self.column(name, (key,)).name]
        return list(dict.fromkeys(names))

    def field(self, path: str, at: KeyPath) -> tuple[Described, str]:
        """A column, or with dots a field inside one, and the SQL that reads it."""
        first, *rest = [path] if self.has(path) or "." not in path else split_name(path)
        found = self.column(first, at)
        parts = [found.name]
        for name in rest:
            found = _inside(found, ".".join(parts)).column(name, at)
            parts.append(found.name)
        return found, ".".join(map(spelt, parts))

    def fields(self, path: str, key: str) -> dict[str, str]:
        """The SQL of each that `point.x` or `point.*` stands for."""
        parent, _, last = path.rpartition(".")
        struct, sql = self.field(parent, (key,))
        return {name: f"{sql}.{spelt(name)}" for name in _inside(struct, parent).named([last], key)}

    def value(self, written: str) -> str:
        """SQL for what is an expression, or the name of a column even if that needs quotes."""
        return spelt(self._by_name[written.lower()].name) if self.has(written) else written

    def ordering(self, written: Sequence[str]) -> list[str]:
        parts = [found for each in written if (found := _DIRECTION.fullmatch(each.strip()))]
        for value in (Value(self.value(each[1])) for each in parts):
            if value.text is not None or value.integer is not None:
                remedy = "Name a column. A template gives a name with `| identifier`."
                raise SettingError(("order_by",), f"{value} is the same for every row", remedy)
        return [self.value(each[1]) + each[2] for each in parts]

    def order_or(self, written: Sequence[str] | None) -> list[str]:
        """With none written, that of a `sort` before it."""
        return self.ordering(written) if written else list(self.order)

    def tie_breakers(self, others: Sequence[str] = ()) -> list[str]:
        """With these after an order, every engine picks the same row among equals."""
        return [
            f"to_json({spelt(each.name)})" if each.type.num_fields else spelt(each.name)
            for each in self.schema
            if each.name not in others
        ]

    def intervals(self) -> list[str]:
        """No file can hold these."""
        kinds = (pa.types.is_duration, pa.types.is_interval)
        return [f.name for f in fields_within(self.schema) if any(kind(f.type) for kind in kinds)]

    def has_maps(self) -> bool:
        return any(pa.types.is_map(each.type) for each in fields_within(self.schema))

    def upstream(self, given: Mapping["Part", str] = {}) -> list["Part"]:
        """With itself, each after those that it reads. What is `given` reads none."""
        return list(_upstream(self, given, set()))

    def with_clause(self, given: Mapping["Part", str] = {}) -> str:
        return with_clause([self], given)

    def select(self, given: Mapping["Part", str] = {}) -> str:
        order = f" ORDER BY {', '.join(self.order)}" if self.order else ""
        return f"{self.with_clause(given)}SELECT * FROM {self}{order}"


def _inside(struct: Described, label: str) -> Part:
    fields = struct.type if struct.type and pa.types.is_struct(struct.type) else []
    return Part(label, "", "", (), described(pa.schema(fields), ""))


def with_clause(parts: Sequence[Part], given: Mapping[Part, str] = {}) -> str:
    seen: set[Part] = set()
    queries = [
        f"{each} AS {nested(given.get(each, each.query))}"
        for part in parts
        for each in _upstream(part, given, seen)
    ]
    return "WITH " + ",\n".join(queries) + "\n" if queries else ""


def _upstream(part: Part, given: Mapping[Part, str], seen: set[Part]) -> Iterator[Part]:
    if part not in seen:
        seen.add(part)
        for each in () if part in given else part.reads:
            yield from _upstream(each, given, seen)
        yield part
