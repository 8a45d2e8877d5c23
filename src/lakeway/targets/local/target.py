"""The local target."""

import datetime as dt
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from lakeway.formats.stores import LocalStore, Store
from lakeway.formats.trees import LocalTree, Tree
from lakeway.sql.names import Namespace, SchemaName, TableName
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.write import LocalWrite, writing
from lakeway.targets.protocol import Kind, SandboxTarget, Session, TableWrite


class LocalTarget:
    connection: str | None = None

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def session(self, namespace: Namespace) -> Session:
        # A load needs neither the engine nor the SQL parser.
        from lakeway.targets.local.statements import LocalSession

        return LocalSession(self._folders, namespace)

    def writing(
        self, table: TableName, *, batch_size: int | None = None
    ) -> AbstractContextManager[TableWrite]:
        return writing(self._folders, table)

    @contextmanager
    def rehearsing(self, table: TableName, plan: list[str] | None = None) -> Iterator[TableWrite]:
        with TemporaryDirectory(prefix="lakeway-") as staging:
            yield LocalWrite(self._folders, table, Path(staging))

    def locate(self, path: str, downloads: Path) -> tuple[Tree, PurePath]:
        return LocalTree(self._folders.path_name), self._folders.local_path(path)

    def locate_external(self, url: str, downloads: Path) -> None:
        return None

    def reaches(self, name: str) -> bool:
        return False

    def store(self, path: str) -> tuple[Store, PurePath]:
        return LocalStore(), self._folders.local_path(path)

    def tables_with_state(self) -> Iterator[TableName]:
        for catalog in self.catalogs():
            for schema in self.schemas(catalog):
                objects = self.objects(SchemaName(catalog, schema))
                yield from (TableName(catalog, schema, n) for n in objects if objects[n] == "table")

    def catalogs(self) -> list[str]:
        return self._folders.catalogs()

    def schemas(self, catalog: str) -> list[str]:
        return self._folders.schemas(catalog)

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        return self._folders.objects(schema)

    def sandboxed(
        self, folder: Path, namespace: Namespace, as_of: dt.datetime | None
    ) -> SandboxTarget:
        from lakeway.targets.local.sandbox import LocalSandbox

        return LocalSandbox(self._folders, folder, as_of)
