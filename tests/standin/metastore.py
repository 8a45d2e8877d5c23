"""Catalogs, schemas, and what they hold. A name is a tuple of lower-case parts."""

import re
import threading
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

from standin.errors import SqlError


@dataclass
class View:
    query: str
    namespace: tuple
    schema: object
    own_names: list  # of its columns in the query
    comment: str | None
    properties: dict
    id: str = field(default_factory=lambda: str(uuid4()))
    partition_by = ()
    url = None
    kind = "VIEW"


@dataclass
class Volume:
    folder: Path
    id: str = field(default_factory=lambda: str(uuid4()))


@dataclass
class Schema:
    tables: dict = field(default_factory=dict)  # and views
    volumes: dict = field(default_factory=dict)


class Metastore:
    def __init__(self, folder):
        self.folder = folder
        self.catalogs = {"main": {"default": Schema()}}
        self._locks = {}

    def new_folder(self, purpose):
        folder = self.folder / purpose / uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def lock(self, name):
        return self._locks.setdefault(name, threading.RLock())

    def catalog(self, name):
        if name not in self.catalogs:
            raise SqlError("NO_SUCH_CATALOG_EXCEPTION", f"Catalog '{name}' was not found.")
        return self.catalogs[name]

    def schema(self, name):
        if name[1] not in self.catalog(name[0]):
            raise SqlError("SCHEMA_NOT_FOUND", f"The schema {quoted(name[:2])} cannot be found.")
        return self.catalogs[name[0]][name[1]]

    def find(self, name):
        schema = self.catalogs.get(name[0], {}).get(name[1])
        return schema and schema.tables.get(name[2])

    def tables(self):
        """Every table and view, with its name."""
        for catalog, schemas in list(self.catalogs.items()):
            for schema, contents in list(schemas.items()):
                for name, table in list(contents.tables.items()):
                    yield (catalog, schema, name), table

    def table_or_view(self, name):
        if found := self.find(name):
            return found
        self.catalog(name[0])
        message = f"The table or view {quoted(name)} cannot be found."
        raise SqlError("TABLE_OR_VIEW_NOT_FOUND", message)

    def table(self, name):
        if isinstance(found := self.table_or_view(name), View):
            raise SqlError("EXPECT_TABLE_NOT_VIEW", f"{quoted(name)} is a view, not a table.")
        return found

    def volume(self, name):
        if name[2] not in self.schema(name).volumes:
            raise SqlError("UC_VOLUME_NOT_FOUND", f"Volume {quoted(name)} does not exist.")
        return self.schema(name).volumes[name[2]]


def full_name(parts, defaults):
    if len(parts) > len(defaults) + 1:
        raise SqlError("REQUIRES_SINGLE_PART_NAMESPACE", f"{quoted(parts)} has too many parts.")
    for part in parts:
        if not re.fullmatch(r"[^. /\x00-\x1f\x7f]{1,255}", part):
            raise SqlError("INVALID_PARAMETER_VALUE", f"'{part}' is not a valid name.")
    return tuple(part.lower() for part in (*defaults[: len(defaults) + 1 - len(parts)], *parts))


def quoted(name):
    return ".".join(f"`{part}`" for part in name)
