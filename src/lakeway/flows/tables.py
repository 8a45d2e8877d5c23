"""The names of one part in a user's SQL. Each means a step, or else a table.

Beside the queries of other steps, it could be taken for either, so it is replaced.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lakeway.sql.effects import is_query
from lakeway.sql.names import Namespace, TableName
from lakeway.sql.parsing import UnreadableError, parse
from lakeway.sql.renaming import Mention, Renamer


@dataclass
class _Resolver(Renamer):
    steps: Mapping[str, str]
    found: list[str] = field(default_factory=list)
    stored: set[TableName] = field(default_factory=set)

    def source(self, table: Mention) -> str | None:
        if not table.is_short:
            self.stored.add(table.name)
            return None
        self.found.append(name := table.name.table)
        own = self.steps.get(name, table.name.sql)
        return None if own.lower() == name else own

    def path_source(self, format_: str, path: str) -> None:
        return None

    def of(self, sql: str) -> str:
        if not re.search(r"(?i)\bfrom\b", sql):
            return sql
        head = "" if is_query(sql) and not sql.startswith("(") else "SELECT 1 ORDER BY "
        try:
            return self.renamed(head + sql, parse(head + sql)).removeprefix(head)
        except UnreadableError:  # The target may know it.
            return sql


def short_names_in(sql: str) -> list[str]:
    resolver = _Resolver(Namespace(), {})
    resolver.of(sql)
    return resolver.found


def tables_in(sql: str, namespace: Namespace) -> set[TableName]:
    """Of SQL that is resolved."""
    resolver = _Resolver(namespace, {})
    resolver.of(sql)
    return resolver.stored


def resolved(sql: str, steps: Mapping[str, str], namespace: Namespace) -> str:
    """`steps` has the SQL name of each, by its name in lower case."""
    return _Resolver(namespace, steps).of(sql)
