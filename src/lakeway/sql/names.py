"""Names of catalogs, schemas, tables and columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lakeway.core.errors import LakewayError, UsageError, suggest
from lakeway.core.wording import excerpt

_PART = r"`(?:[^`]|``)+`|[^.`]+"
# Unity Catalog's rule, and the characters that some file systems refuse in a folder name.
_OBJECT_NAME = re.compile(r'[^. /\x00-\x1f\x7f\\<>:"|?*]{1,200}')
VOLUME_PATH = re.compile(r"(?:dbfs:)?/Volumes/([^/]+)/([^/]+)/([^/]+)/*(.*)", re.DOTALL)
OTHER_FORMATS = ("csv", "json", "text", "avro", "orc", "binaryfile")
STATE_SCHEMA = "lakeway"  # for Lakeway's own tables
LEDGER = "ledger"


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def unquote(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") else name


def split_name(name: str) -> list[str]:
    """The parts of a dotted name, each with or without backticks."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", name):
        raise UsageError(f"{excerpt(name)} is not a name", remedy="Write [[catalog.]schema.]table.")
    return [unquote(part) for part in re.findall(_PART, name)]


class SchemaName(NamedTuple):
    catalog: str
    schema: str

    def __str__(self) -> str:
        return ".".join(self)

    @property
    def sql(self) -> str:
        return ".".join(map(quote, self))


class TableName(NamedTuple):
    """The full, lower-case name of a table, a view or a volume."""

    catalog: str
    schema: str
    table: str

    def __str__(self) -> str:
        return ".".join(self)

    @property
    def sql(self) -> str:
        return ".".join(map(quote, self))

    @property
    def parent(self) -> SchemaName:
        return SchemaName(self.catalog, self.schema)


@dataclass(frozen=True)
class Namespace:
    """The catalog and schema in which short names are found."""

    catalog: str = "main"
    schema: str = "default"

    def table_name(self, name: str | Sequence[str]) -> TableName:
        return TableName(*_complete(name, [self.catalog, self.schema], "[[catalog.]schema.]table"))

    def schema_name(self, name: str | Sequence[str]) -> SchemaName:
        return SchemaName(*_complete(name, [self.catalog], "[catalog.]schema"))

    def catalog_name(self, name: str | Sequence[str]) -> str:
        return _complete(name, [], "the catalog alone")[0]


def is_path(parts: Sequence[str]) -> bool:
    """As delta.`/data/orders` is."""
    is_format = len(parts) == 2 and parts[0].lower() in ("delta", "parquet", *OTHER_FORMATS)
    return is_format and any(mark in parts[1] for mark in "/\\.")


def ledger_name(catalog: str) -> TableName:
    return TableName(catalog, STATE_SCHEMA, LEDGER)


def _complete(name: str | Sequence[str], defaults: list[str], form: str) -> list[str]:
    parts = split_name(name) if isinstance(name, str) else list(name)
    if len(parts) > len(defaults) + 1:
        raise UsageError(f"{'.'.join(parts)} has too many parts", remedy=f"Write {form}.")
    for part in parts:
        if not _OBJECT_NAME.fullmatch(part):
            remedy = 'Use up to 200 characters, with no space and none of . / \\ < > : " | ? *'
            if re.fullmatch(r"\w+(\.\w+)+", part):
                remedy = "Quote each part on its own. In a template, add `| identifier`."
            raise UsageError(
                f"{excerpt(part)} cannot name a catalog, schema or table", remedy=remedy
            )
    return [part.lower() for part in defaults[: len(defaults) + 1 - len(parts)] + parts]


def find_column(name: str, columns: Sequence[str], owner: object) -> str:
    """A column's own spelling."""
    for column in columns:
        if column.lower() == name.lower():
            return column
    raise LakewayError(f"{owner} has no column {name}", remedy=suggest(name, columns))
