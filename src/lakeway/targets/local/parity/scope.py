"""What the names in an expression stand for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pyarrow as pa

from lakeway.sql.names import quote
from lakeway.targets.local.parity.value import Facts, Type, Value


@dataclass(frozen=True)
class Column:
    name: str
    value: Value  # that made it
    source: str = ""  # the name that qualifies it
    stand_in: str = ""  # the SQL that reads it, if its name does not

    @classmethod
    def all_in(cls, schema: pa.Schema | None, origin: Callable[[str], Facts]) -> "Columns":
        if schema is None:
            return None
        return [cls(each.name, Value("", each.type, facts=origin(each.name))) for each in schema]

    @property
    def reference(self) -> Value:
        sql = self.stand_in or ".".join(map(quote, filter(None, [self.source, self.name])))
        own = self.value.facts
        facts = Facts(own.origins, False, False, self.value.has_a_lambda, own.risks, own.paddings)
        return Value(sql, self.typing, facts=facts)

    def typing(self) -> Type:
        return self.value.type


Columns = Sequence[Column] | None  # None if they cannot be told


@dataclass
class Relation:
    """A query, or what follows FROM. Its columns are looked for only if they are needed."""

    sql: str
    find_columns: Callable[[], Columns] = lambda: None
    hidden: Callable[[], Columns] = lambda: ()  # from a `*`, as those of USING are on each side
    has_stand_ins: bool = False

    @cached_property
    def columns(self) -> Columns:
        return self.find_columns()

    @cached_property
    def by_name(self) -> dict[tuple[str, str], Column]:
        """By their own names, with and without a qualifier."""
        found: dict[tuple[str, str], Column] = {}
        for each in (*(self.columns or ()), *(self.hidden() or ())):
            for source in ("", each.source.lower()):
                found.setdefault((source, each.name.lower()), each)
        return found


@dataclass(frozen=True)
class Scope:
    source: Relation = field(default_factory=lambda: Relation("", lambda: ()))
    outer: "Scope | None" = None
    queries: Mapping[str, Relation] = field(default_factory=dict)  # of WITH clauses
    variables: Mapping[str, Value] = field(default_factory=dict)  # They hide columns.
    aliases: Mapping[str, Value] = field(default_factory=dict)  # Columns hide them.
    grouped: frozenset[int] = frozenset()  # the ids of the names that no variable hides
    has_subtotals: bool = False

    def over(self, source: Relation) -> "Scope":
        return replace(self, source=source)

    def as_key(self, value: Value) -> Value:
        """After WHERE k = 1 the engine takes k for a constant, though a subtotal makes it NULL."""
        if not self.has_subtotals or value.facts.is_constant:
            return value
        return replace(value, sql=f"CASE WHEN count(*) > 0 THEN {value.sql} END", is_loose=False)

    def inner(self) -> "Scope":
        """For a subquery."""
        return Scope(outer=self, queries=self.queries)

    def find(self, parts: Sequence[str]) -> tuple[Value, int, bool] | None:
        """With how many parts name it, and whether its SQL must replace them."""
        first, columns = parts[0].lower(), self.source
        if first in self.variables:
            return self.variables[first], 1, True
        if len(parts) > 1 and (column := columns.by_name.get((first, parts[1].lower()))):
            return column.reference, 2, bool(column.stand_in)
        if column := columns.by_name.get(("", first)):
            return column.reference, 1, bool(column.stand_in)
        if columns.columns is None:
            return None
        if first in self.aliases:
            return self.aliases[first], 1, True
        return self.outer.find(parts) if self.outer else None
