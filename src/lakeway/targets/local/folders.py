"""Catalogs, schemas, tables, views and volumes as folders and files.

A name cannot hold a dot, so what is not a table has one in its file name.
"""

import os
import shutil
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from uuid import uuid4

from lakeway.core.errors import LakewayError, suggest
from lakeway.formats.trees import ProjectPaths
from lakeway.sql.names import VOLUME_PATH, Namespace, SchemaName, TableName
from lakeway.targets.protocol import Kind


class Folders:
    def __init__(self, root: Path, project: Path, default_catalog: str) -> None:
        self.root, self.project, self.default_catalog = root, project, default_catalog
        self._paths = ProjectPaths(project)

    def catalog(self, name: str) -> Path:
        return self.root / name

    def schema(self, name: SchemaName) -> Path:
        return self.root.joinpath(*name)

    def path(self, name: TableName, kind: Kind = "table") -> Path:
        return self.schema(name.parent) / (
            name.table if kind == "table" else f"{name.table}.{kind}"
        )

    def private(self, name: TableName, purpose: str) -> Path:
        """A place for a table's lock or its staged files, on the same file system as the table."""
        return self.root.joinpath(f".{purpose}", *name)

    def catalogs(self) -> list[str]:
        return sorted({"main", self.default_catalog} | _folder_names(self.root))

    def schemas(self, catalog: str) -> list[str]:
        if catalog not in self.catalogs():
            remedy = suggest(catalog, self.catalogs())
            raise LakewayError(f"there is no catalog {catalog}", remedy=remedy)
        return sorted({"default"} | _folder_names(self.catalog(catalog)))

    def has_schema(self, name: SchemaName) -> bool:
        return name.catalog in self.catalogs() and name.schema in self.schemas(name.catalog)

    def require_schema(self, name: SchemaName) -> None:
        if name.schema not in (schemas := self.schemas(name.catalog)):
            remedy = f"{suggest(name.schema, schemas)} CREATE SCHEMA makes a new one."
            raise LakewayError(f"there is no schema {name}", remedy=remedy)

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        """A volume is listed as its path, since it may share its name with a table."""
        self.require_schema(schema)
        found: dict[str, Kind] = {}
        folder = self.schema(schema)
        for entry in sorted(os.listdir(folder)) if folder.is_dir() else []:
            name, _, suffix = entry.partition(".")
            if name and suffix == "volume":
                found["/".join(["/Volumes", *schema, name])] = "volume"
            elif name and (kind := self.kind_of(TableName(*schema, name))):
                found[name] = kind
        return found

    def kind_of(self, name: TableName) -> Kind | None:
        if self.path(name, "view").is_file():
            return "view"
        # A first commit that never finished leaves a log with no version in it.
        return "table" if any((self.path(name) / "_delta_log").glob("[0-9]*")) else None

    def require_table(self, name: TableName) -> None:
        match self.kind_of(name):
            case "view":
                raise LakewayError(f"{name} is a view", remedy="Name a table.")
            case None:
                raise self.not_found(name)

    def not_found(self, name: TableName) -> LakewayError:
        tables = {
            f"{schema}.{table}": table
            for schema in self.schemas(name.catalog)
            for table, kind in self.objects(SchemaName(name.catalog, schema)).items()
            if kind != "volume"
        }
        elsewhere = [full for full, short in tables.items() if short == name.table]
        nearest = suggest(f"{name.schema}.{name.table}", elsewhere or tables)
        remedy = nearest or "Create it, or load files into it."
        return LakewayError(f"there is no table or view {name}", remedy=remedy)

    def volume(self, name: TableName) -> Path:
        """Where its files are read."""
        return self.path(name, "volume")

    def table_at(self, path: str) -> TableName | None:
        """The one of this lakehouse that has this folder, or would have it."""
        folder, root = self.local_path(path).resolve(), self.root.resolve()
        parts = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
        is_table = len(parts) == 3 and "." not in "".join(parts)
        return Namespace().table_name(parts) if is_table else None

    def local_path(self, path: str) -> Path:
        if volume := VOLUME_PATH.fullmatch(path):
            name = Namespace().table_name(volume.groups()[:3])
            if self.volume(name).is_dir():
                return self.volume(name) / volume[4]
            # On macOS, /Volumes also holds real disks.
            if not Path("/Volumes", volume[1]).exists():
                remedy = f"Make it with CREATE VOLUME {name}."
                raise LakewayError(f"there is no volume {name}", place=path, remedy=remedy)
        return self._paths.local_path(path)

    def path_name(self, path: Path) -> str:
        root = self.root.resolve()
        match path.relative_to(root).parts if path.is_relative_to(root) else ():
            case [catalog, schema, volume, *below] if volume.endswith(".volume"):
                return "/".join(
                    ["/Volumes", catalog, schema, volume.removesuffix(".volume"), *below]
                )
        return self._paths.name_of(path)

    def changing(self, name: TableName) -> AbstractContextManager[None]:
        """Around every change to a table or a view, under its lock."""
        return nullcontext()

    def make(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)

    def remove(self, folder: Path) -> None:
        """All at once, as others see it."""
        trash = self.root / ".trash"
        trash.mkdir(exist_ok=True)
        folder.rename(trash / uuid4().hex)
        for each in trash.iterdir():
            shutil.rmtree(each, ignore_errors=True)


def stamp_of(table: Path) -> object:
    """It differs after any commit. For what is no Delta table, it always does."""
    try:
        latest = max(name for name in os.listdir(table / "_delta_log") if name[:1].isdigit())
        status = (table / "_delta_log" / latest).stat()
        return latest, status.st_ino, status.st_mtime_ns
    except (OSError, ValueError):
        return uuid4().hex


def _folder_names(folder: Path) -> set[str]:
    children = folder.iterdir() if folder.is_dir() else ()
    return {child.name for child in children if child.is_dir() and "." not in child.name}
