"""A table's name as its catalog, schema and table, and what exists at each of those levels."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from lakeway.connectors.databases.catalog import split_table_name
from lakeway.lakehouse.site import Site
from lakeway.project.lookups.draft import Draft
from lakeway.sql.names import STATE_SCHEMA, Namespace, SchemaName, quote, unquote

Level = Literal["catalog", "schema", "table"]
Standing = Literal["exists", "new", "missing"]  # A write creates what is new.

# A dot in a template or in backticks divides nothing, even before its closing mark is typed.
_PIECE = re.compile(r"\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$)|`[^`]*`?|.", re.DOTALL)


@dataclass(frozen=True)
class Parts:
    """Each as it is written, and empty if it is left out."""

    catalog: str = ""
    schema: str = ""
    table: str = ""

    @classmethod
    def of(cls, name: str) -> "Parts":
        *before, schema, table = ["", *_split(name)]
        return cls(".".join(before[1:]), schema, table)

    def changed(self, level: Level, text: str) -> "Parts":
        """A text of several parts also sets the levels above its own."""
        levels = ["catalog", "schema", "table"]
        own, parts = levels[: levels.index(level) + 1], _split(text.strip())
        first = max(len(parts) - len(own), 0) + 1  # Too many are kept, for validation to tell.
        parts = [".".join(parts[:first]), *parts[first:]]
        return replace(self, **dict(zip(reversed(own), reversed(parts), strict=False)))

    @property
    def name(self) -> str | None:
        schema = self.schema or (Namespace().schema if self.catalog else "")
        return ".".join(filter(None, [self.catalog, schema, self.table])) if self.table else None


@dataclass(frozen=True)
class Listing:
    level: Level
    default: str
    choices: list[str]  # as they must be written
    standing: Standing | None  # None if nothing is named, or many are


def listings(draft: Draft, connection: str | None, parts: Parts) -> list[Listing]:
    """Only of the levels that this connection has."""
    connection = draft.connection(connection)
    parts = Parts.of(str(draft.filled(replace(parts, table=parts.table or "*").name)))
    connections = draft.setup.connections
    if connections.kind_of(connection) != "database":
        return _of_lakehouse(draft.site.on(connection), parts)
    with connections.database(str(connection)) as database:
        tables, default = database.tables(), database.default_schema
    schema, name = split_table_name(replace(parts, table=parts.table or "*").name or "")
    schemas = sorted({default, *(each.schema for each in tables)} - {""})
    wanted = (schema or default).lower()
    names = sorted(
        each.name
        for each in tables
        if wanted in ("", each.schema.lower()) and not each.name.startswith("sqlite_")
    )
    of_tables = _listing("table", quote(name), "", names, "new")
    of_schemas = _listing("schema", parts.schema, default, schemas, "missing")
    return [of_schemas, of_tables] if schemas or schema else [of_tables]


def _of_lakehouse(site: Site, parts: Parts) -> list[Listing]:
    target, namespace = site.target, site.namespace
    catalog = unquote(parts.catalog).lower() or namespace.catalog
    schema = unquote(parts.schema).lower() or namespace.schema
    catalogs = target.catalogs()
    schemas = target.schemas(catalog) if catalog in catalogs else []
    objects = target.objects(SchemaName(catalog, schema)) if schema in schemas else {}
    tables = [name for name, kind in objects.items() if kind != "volume"]
    schemas = [each for each in schemas if each != STATE_SCHEMA or each == schema]
    absent: Standing = "missing" if target.connection else "new"
    return [
        _listing("catalog", parts.catalog, namespace.catalog, catalogs, absent),
        _listing("schema", parts.schema, namespace.schema, schemas, "new"),
        _listing("table", parts.table, "", tables, "new"),
    ]


def _listing(level: Level, part: str, default: str, names: list[str], absent: Standing) -> Listing:
    name = unquote(part) or default
    standing: Standing = "exists" if name.lower() in map(str.lower, names) else absent
    choices = [quote(each) if re.search("[.`]", each) else each for each in names]
    return Listing(level, default, choices, standing if name and "*" not in name else None)


def _split(name: str) -> list[str]:
    parts = [""]
    for piece in _PIECE.findall(name):
        if piece == ".":
            parts.append("")
        else:
            parts[-1] += piece
    return parts
