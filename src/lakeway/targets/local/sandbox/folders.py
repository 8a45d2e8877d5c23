"""A lakehouse that starts with a marker for each real table and volume, and copies of the views.

Reading follows a marker to the real table. Before any change, a clone takes the marker's place.
"""

import datetime as dt
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lakeway.core import undo
from lakeway.core.errors import LakewayError
from lakeway.core.stored import StoredJson
from lakeway.sql.names import SchemaName, TableName
from lakeway.targets.local import delta_log
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.live_files import live_files
from lakeway.targets.local.sandbox.clones import clone, existed_at, version_at
from lakeway.targets.protocol import Kind

_REAL = ".real"


class SandboxFolders(Folders):
    def __init__(self, real: Folders, folder: Path, as_of: dt.datetime | None) -> None:
        super().__init__(folder / "tables", real.project, real.default_catalog)
        self.real, self.folder, self._as_of = real, folder, as_of
        self.first_views = folder / "before"  # beside the tables as they began
        self._first = StoredJson(folder / "first.json")
        with FileLock(folder / "creation.lock"):
            if not self.root.exists():
                self._mirror()

    @property
    def first_tables(self) -> set[TableName]:
        return {TableName(*each.split(".")) for each in self._first.read()}

    def kind_of(self, name: TableName) -> Kind | None:
        if self._as_of and self.is_real(name):  # Asking must not clone it.
            return "table" if existed_at(self.real.path(name), self._as_of) else None
        kind = super().kind_of(name)
        if kind or self._as_of or self.real.kind_of(name) != "table":
            return kind
        with self._first.changing() as first:
            if str(name) in first:
                return None
            first[str(name)] = True  # It has been made for real since the run began.
            self._marker(name).parent.mkdir(parents=True, exist_ok=True)
            self._marker(name).touch()
        return "table"

    def path(self, name: TableName, kind: Kind = "table") -> Path:
        if kind == "table" and self.is_real(name):
            if not self._as_of:
                return self.real.path(name)
            self._clone(name)
        return super().path(name, kind)

    def is_real(self, name: TableName) -> bool:
        return self._marker(name).exists()

    def first_version(self, name: TableName) -> Path | None:
        """The table as the run found it."""
        if (kept := self._before(name)).exists():
            return kept
        if name not in self.first_tables or self.real.kind_of(name) != "table":
            return None
        return kept if self._keep_first_version(name) else None

    def volume(self, name: TableName) -> Path:
        own = self.path(name, "volume")
        return self.real.volume(name) if (own / _REAL).exists() else own

    def path_name(self, path: Path) -> str:
        is_own = path.is_relative_to(self.root.resolve())
        return super().path_name(path) if is_own else self.real.path_name(path)

    def table_at(self, path: str) -> TableName | None:
        return self.real.table_at(path)

    @contextmanager
    def changing(self, name: TableName) -> Iterator[None]:
        self.kind_of(name)
        if self.is_real(name):
            self._clone(name)
        with undo.changing((self.root, name), name, lambda: self._way_back(name)):
            yield

    def make(self, folder: Path) -> None:
        if not folder.exists():
            with undo.changing(
                folder, folder.name, lambda: undo.Way(lambda: self._remove_if_empty(folder))
            ):
                super().make(folder)

    def remove(self, folder: Path) -> None:
        if not folder.is_relative_to(self.root):
            raise AssertionError(f"{folder} is not in the sandbox")
        aside = self.folder / "undo" / uuid4().hex
        is_table = len(folder.relative_to(self.root).parts) == 3 and not folder.suffix
        if is_table or not undo.is_recording():
            super().remove(folder)
            return
        way = undo.Way(lambda: self._put_back(aside, folder), lambda: shutil.rmtree(aside, True))
        with undo.changing(aside, folder.name, lambda: way):
            aside.parent.mkdir(exist_ok=True)
            folder.rename(aside)

    def _mirror(self) -> None:
        draft = Folders(self.folder / uuid4().hex, self.project, self.default_catalog)
        real, tables = self.real, []
        for catalog in real.catalogs():
            for schema in (SchemaName(catalog, each) for each in real.schemas(catalog)):
                draft.make(draft.schema(schema))
                for entry, kind in real.objects(schema).items():
                    name = TableName(*schema, entry.rpartition("/")[2])
                    own = draft.path(name, kind)
                    if kind == "view":
                        shutil.copyfile(real.path(name, kind), own)
                        self._before(name).parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(own, self._before(name).with_suffix(".view"))
                    elif kind == "volume":
                        own.mkdir()
                        (own / _REAL).touch()
                    else:
                        own.with_suffix(_REAL).touch()
                        tables.append(name)
        with self._first.changing() as first:
            first |= dict.fromkeys(map(str, tables), True)
        draft.root.rename(self.root)

    def _clone(self, name: TableName) -> None:
        own = super().path(name)
        with FileLock(self.private(name, "cloning")):
            if self.is_real(name):
                if not own.exists() and (first := self.first_version(name)):
                    clone(first, own)
                self._marker(name).unlink()

    def _keep_first_version(self, name: TableName) -> bool:
        """It outlasts whatever becomes of the clone, and of the real table."""
        real, kept = self.real.path(name), self._before(name)
        if not self._as_of:
            clone(real, kept)
        elif (version := version_at(real, self._as_of)) is not None:
            clone(real, kept, version)
            table = delta_log.open_table(kept)
            if table.schema().fields and not all(f.path.exists() for f in live_files(kept, table)):
                shutil.rmtree(kept)
                cause = f"VACUUM has removed files of version {version} of {name}"
                raise LakewayError(cause, remedy="Replay a later run.")
        return kept.exists()

    def _way_back(self, name: TableName) -> undo.Way:
        table, view = super().path(name), self.path(name, "view")
        kept, definition = self.folder / "undo" / uuid4().hex, view.exists() and view.read_bytes()
        if self.kind_of(name) == "table":
            clone(table, kept)

        def take() -> None:
            view.unlink(missing_ok=True)
            if definition:
                view.write_bytes(definition)
            self._put_back(kept, table)

        return undo.Way(take, lambda: shutil.rmtree(kept, ignore_errors=True))

    def _put_back(self, kept: Path, folder: Path) -> None:
        if folder.exists():
            super().remove(folder)
        if kept.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            kept.rename(folder)

    def _remove_if_empty(self, folder: Path) -> None:
        if not any(each.is_file() for each in folder.rglob("*")):
            shutil.rmtree(folder, ignore_errors=True)

    def _marker(self, name: TableName) -> Path:
        return super().path(name).with_suffix(_REAL)

    def _before(self, name: TableName) -> Path:
        return self.folder.joinpath("before", *name)
