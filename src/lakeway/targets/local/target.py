"""The local target."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lakeway.sql.names import Namespace, SchemaName, TableName
from lakeway.targets.local.folders import Folders
from lakeway.targets.local.write import LocalWrite, writing
from lakeway.targets.protocol import Kind, Session, TableWrite


class LocalTarget:
    def __init__(self, root: Path, project: Path, default_catalog: str) -> None:
        self._folders = Folders(root, project, default_catalog)

    def session(self, namespace: Namespace) -> Session:
        # A load needs neither the engine nor the SQL parser.
        from lakeway.targets.local.statements import LocalSession

        return LocalSession(self._folders, namespace)

    def writing(self, table: TableName) -> AbstractContextManager[TableWrite]:
        return writing(self._folders, table)

    @contextmanager
    def rehearsing(self, table: TableName) -> Iterator[TableWrite]:
        with TemporaryDirectory(prefix="lakeway-") as staging:
            yield LocalWrite(self._folders, table, Path(staging))

    def local_path(self, path: str) -> Path:
        return self._folders.local_path(path)

    def path_name(self, path: Path) -> str:
        return self._folders.path_name(path)

    def catalogs(self) -> list[str]:
        return self._folders.catalogs()

    def schemas(self, catalog: str) -> list[str]:
        return self._folders.schemas(catalog)

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        return self._folders.objects(schema)
