"""The Databricks target."""

import datetime as dt
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import count
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import pyarrow as pa

from lakeway.connectors.databricks.errors import DeniedError, NotFoundError
from lakeway.connectors.databricks.files import WarehouseFiles, no_volume
from lakeway.connectors.databricks.tree import WorkspaceTree
from lakeway.connectors.databricks.volume_store import VolumeStore
from lakeway.connectors.databricks.warehouse import Statement
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core import interrupts
from lakeway.core.errors import LakewayError, suggest
from lakeway.formats.stores import LocalStore, Store
from lakeway.formats.trees import LocalTree, ProjectPaths, Tree
from lakeway.sql.effects import has_few_rows
from lakeway.sql.names import VOLUME_PATH, Namespace, SchemaName, TableName, ledger_name
from lakeway.targets import holding
from lakeway.targets.databricks.definition import create
from lakeway.targets.databricks.lease import is_live
from lakeway.targets.databricks.ledger import Entry, Ledger, last_revision
from lakeway.targets.databricks.session import DatabricksSession
from lakeway.targets.databricks.staging import Staging, TableStaging, VolumeStaging
from lakeway.targets.databricks.write import DatabricksWrite
from lakeway.targets.protocol import Held, Kind, OvertakenError, SandboxTarget, Session, TableWrite

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Staging)
_FLOWS = "default.flows"  # as if it were the table for which their rows are staged


class DatabricksTarget:
    def __init__(self, workspace: Workspace, project: Path) -> None:
        self.connection: str | None = workspace.name
        self._workspace = workspace
        self._paths = ProjectPaths(project)
        self._locks = project / ".lakeway" / "leases"
        self._contested: set[TableName] = set()

    def session(self, namespace: Namespace) -> Session:
        return DatabricksSession(self._workspace, namespace)

    @contextmanager
    def writing(
        self, table: TableName, *, batch_size: int | None = None
    ) -> Iterator[DatabricksWrite]:
        """The table is reserved only once there is something to write."""
        ledger = Ledger(self._workspace, table)
        with interrupts.catching():
            entries = self._settled(ledger, table)
            with self._opened(table, entries, batch_size=batch_size) as write:
                try:
                    if table in self._contested:  # A slow run must not lose every time.
                        write.claim()
                    yield write
                except OvertakenError:
                    self._contested.add(table)
                    raise
                except LakewayError:
                    # A run that came first has also cleared what this one staged.
                    is_free = write.staging.is_used and not (
                        write.lease.entry or write.lease.is_in_doubt
                    )
                    if is_free and last_revision(ledger.read()) > last_revision(entries):
                        self._contested.add(table)
                        raise OvertakenError(table) from None
                    raise

    def rehearsing(
        self, table: TableName, plan: list[str] | None = None
    ) -> AbstractContextManager[TableWrite]:
        entries = Ledger(self._workspace, table).read()
        return self._opened(table, entries, plan=[] if plan is None else plan)

    @contextmanager
    def holding(self, query: str, schema: pa.Schema, namespace: Namespace) -> Iterator[Held]:
        def ask(sql: str) -> pa.RecordBatchReader:
            return self._workspace.warehouse.run(Statement(sql, namespace, has_few_rows(sql)))

        with _for_a_while(self._table_staging(namespace)) as staging:
            table = staging.new_table()
            create(lambda sql: ask(sql).read_all(), table, holding.creation(table, query, schema))
            yield holding.held_in(table, schema, ask)

    @contextmanager
    def receiving(
        self, files: Sequence[Path], schema: pa.Schema, namespace: Namespace
    ) -> Iterator[str]:
        workspace = self._workspace
        with TemporaryDirectory(dir=files[0].parent if files else None) as folder:
            staging: Staging = self._table_staging(namespace)
            if workspace.staging:
                place = (workspace.volumes, workspace.staging, Path(folder))
                staging = VolumeStaging(namespace.table_name(_FLOWS), holding.hour(), *place)
            with _for_a_while(staging):
                yield staging.rows(files, schema)

    def _table_staging(self, namespace: Namespace) -> TableStaging:
        name, send = namespace.table_name(_FLOWS), self._workspace.warehouse.rows
        return TableStaging(name, holding.hour(), self._workspace, send, None)

    def locate(self, path: str, downloads: Path) -> tuple[Tree, PurePath]:
        if not (volume := _volume_in(path)):
            return LocalTree(self._paths.name_of), self._paths.local_path(path)
        root = "/".join(["/Volumes", *Namespace().table_name(volume.groups()[:3])])
        files = self._workspace.volumes or WarehouseFiles(self._workspace.warehouse)
        tree = WorkspaceTree(files, root, downloads, lambda: no_volume(root))
        return tree, PurePosixPath("/", volume[4])

    def locate_external(self, url: str, downloads: Path) -> tuple[Tree, PurePath] | None:
        if not (root := self._workspace.external_location(url)):
            return None
        tree = WorkspaceTree(WarehouseFiles(self._workspace.warehouse), root, downloads)
        return tree, PurePosixPath("/", url[len(root) :].lstrip("/"))

    def reaches(self, name: str) -> bool:
        if "://" in name:
            return self._workspace.external_location(name) is not None
        return _volume_in(name) is not None

    def store(self, path: str) -> tuple[Store, PurePath]:
        if not self.reaches(path):
            return LocalStore(), self._paths.local_path(path)
        if self._workspace.volumes is None:
            remedy = "Connect with a host and credentials."
            raise LakewayError("a DSN cannot write to a volume", place=path, remedy=remedy)
        return VolumeStore(self._workspace.volumes), PurePosixPath(path.removeprefix("dbfs:"))

    def catalogs(self) -> list[str]:
        return sorted(self._workspace.catalog.catalogs())

    def schemas(self, catalog: str) -> list[str]:
        try:
            return sorted(set(self._workspace.schemas(catalog)) - {"information_schema"})
        except DeniedError as error:
            log.warning("Cannot list %s: %s", catalog, error.cause)
            return []

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        try:
            tables = self._workspace.catalog.tables(schema)
            volumes = self._workspace.catalog.volumes(schema)
        except NotFoundError:
            remedy = suggest(schema.schema, self.schemas(schema.catalog))
            raise LakewayError(f"there is no schema {schema}", remedy=remedy) from None
        except DeniedError as error:  # One schema must not hide all others.
            log.warning("Cannot list %s: %s", schema, error.cause)
            return {}
        kinds: dict[str, Kind] = {name: "view" if tables[name] else "table" for name in tables}
        kinds |= dict.fromkeys(
            (f"/Volumes/{'/'.join(schema)}/{name}" for name in volumes), "volume"
        )
        return dict(sorted(kinds.items(), key=lambda each: (each[0].split("/")[-1], each[1])))

    def tables_with_state(self) -> Iterator[TableName]:
        for ledger in filter(self._is_visible, map(ledger_name, self.catalogs())):
            query = f"SELECT DISTINCT table_name FROM {ledger.sql} ORDER BY 1"
            names = (row["table_name"].split(".") for row in self._workspace.warehouse.rows(query))
            yield from filter(self._is_visible, (TableName(*parts) for parts in names))

    def sandboxed(
        self, folder: Path, namespace: Namespace, as_of: dt.datetime | None
    ) -> SandboxTarget:
        from lakeway.targets.databricks.sandbox import DatabricksSandbox

        return DatabricksSandbox(self._workspace, self._paths.project, folder, namespace, as_of)

    def _is_visible(self, table: TableName) -> bool:
        with suppress(DeniedError):
            return self._workspace.catalog.table(table) is not None
        return False

    def _settled(self, ledger: Ledger, table: TableName) -> list[Entry]:
        """Wait for a live run, and finish the write of a dead one."""
        for attempt in count():
            entries = ledger.read()
            if entries and is_live(entries[-1], self._locks):
                if attempt == 3:
                    log.warning("Waiting for another run that writes %s", table)
                interrupts.sleep(min(0.2 * 1.5 ** min(attempt, 20), 10))
            elif entries and entries[-1].status == "pending":
                self._take_over(table, entries)
            else:
                break
        return entries

    def _take_over(self, table: TableName, entries: list[Entry]) -> None:
        with self._opened(table, entries) as write, suppress(OvertakenError):
            write.take_over(entries[-1])
            (self._locks / Path(entries[-1].holder).name).unlink(missing_ok=True)

    @contextmanager
    def _opened(
        self, table: TableName, entries: list[Entry], **options: Any
    ) -> Iterator[DatabricksWrite]:
        with TemporaryDirectory(prefix="lakeway-") as folder:
            write = DatabricksWrite(
                self._workspace, table, Path(folder), entries, self._locks, **options
            )
            with closing(write):
                yield write


@contextmanager
def _for_a_while(staging: S) -> Iterator[S]:
    try:
        yield staging
    finally:
        staging.close(keeps_own=False)
    staging.clear(holding.hour() - holding.KEPT_HOURS)


def _volume_in(path: str) -> re.Match[str] | None:
    """On macOS, /Volumes also holds real disks."""
    volume = VOLUME_PATH.fullmatch(path)
    return volume if volume and not Path("/Volumes", volume[1]).exists() else None
