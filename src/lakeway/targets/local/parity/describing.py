"""The columns of named queries, each of which may read those before it. No row is read."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import pyarrow as pa
from sqlglot import exp

from lakeway.sql.parsing import parse
from lakeway.targets.local.parity.queries import Queries
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.value import Facts, Type, Value, from_engine


class Described(NamedTuple):
    name: str
    type: Type
    origins: frozenset[str]  # the sources' columns that it comes from


class Description(NamedTuple):
    columns: list[Described] | None  # None if they cannot be told
    unknown: dict[str, list[str]]  # names that are no columns, each with those that are


class Describer:
    def __init__(self, table: Callable[[list[str]], Iterable[Described]]) -> None:
        self._table = table
        self._named: dict[str, Relation] = {}

    def declare(self, name: str, columns: Iterable[Described]) -> None:
        own = _as_columns(columns)
        self._named[name.lower()] = Relation("", lambda: own)

    def describe(self, query: str) -> Description:
        queries = Queries(self._stored)
        found = queries.query(parse(query), Scope(queries=self._named)).columns
        columns = [Described(c.name, c.value.type, c.value.facts.origins) for c in found or ()]
        unknown = {
            name: [each.name for each in scope.source.columns or ()]
            for name, scope in queries.walk.unknown
        }
        return Description(None if found is None else columns, unknown)

    def _stored(self, table: exp.Table) -> Columns:
        return _as_columns(self._table([each.name for each in table.parts]))


def described(schema: pa.Schema, owner: str) -> list[Described]:
    return [
        Described(each.name, from_engine(each.type), frozenset([f"{owner}.{each.name}"]))
        for each in schema
    ]


def _as_columns(columns: Iterable[Described]) -> list[Column]:
    return [Column(each.name, Value("", each.type, facts=Facts(each.origins))) for each in columns]
