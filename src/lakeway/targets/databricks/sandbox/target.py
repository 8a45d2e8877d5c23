"""The Databricks target, with clones in the place of the tables that are written."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from lakeway.connectors.databricks.errors import NotFoundError
from lakeway.connectors.databricks.warehouse import Statement
from lakeway.connectors.databricks.workspace import Workspace
from lakeway.core.journal import WithheldError
from lakeway.sql.effects import has_few_rows
from lakeway.sql.names import Namespace, SchemaName, TableName
from lakeway.sql.parsing import UnreadableError
from lakeway.targets.databricks.sandbox.clones import Clones
from lakeway.targets.databricks.sandbox.names import SCHEMA, Names
from lakeway.targets.databricks.sandbox.reading import Reading
from lakeway.targets.databricks.sandbox.session import SandboxSession
from lakeway.targets.databricks.target import DatabricksTarget
from lakeway.targets.databricks.write import DatabricksWrite
from lakeway.targets.protocol import Held, Kind, Session, TableWrite, Version, Versions


class DatabricksSandbox(DatabricksTarget):
    def __init__(
        self,
        workspace: Workspace,
        project: Path,
        folder: Path,
        namespace: Namespace,
        as_of: dt.datetime | None,
    ) -> None:
        super().__init__(workspace, project)
        self._names = Names(folder, namespace.schema_name(workspace.settings.sandbox or SCHEMA))
        self._clones = Clones(workspace, project, self._names, as_of)

    def session(self, namespace: Namespace) -> Session:
        return SandboxSession(self._clones, namespace)

    @contextmanager
    def writing(
        self, table: TableName, *, batch_size: int | None = None
    ) -> Iterator[DatabricksWrite]:
        clones = self._clones
        with clones.changing(table):
            if table.schema not in clones.schemas(table.catalog):  # A load would make it.
                self._names.put_schema(table.parent, exists=True)
            clones.prepare_staging()
            with clones.target.writing(clones.table_for(table), batch_size=batch_size) as write:
                yield write

    def rehearsing(
        self, table: TableName, plan: list[str] | None = None
    ) -> AbstractContextManager[TableWrite]:
        return self._clones.target.rehearsing(self._clones.table_for(table), plan)

    @contextmanager
    def holding(self, query: str, schema: pa.Schema, namespace: Namespace) -> Iterator[Held]:
        self._clones.prepare_schema()
        try:
            own = Reading(namespace, self._clones, spells_all=True).rewrite(query)
        except UnreadableError as error:
            raise WithheldError(f"send to {self.connection}: {query}\n-- {error.cause}") from None
        with self._clones.target.holding(own, schema, Namespace(namespace.catalog)) as held:
            yield held

    @contextmanager
    def receiving(
        self, files: Sequence[Path], schema: pa.Schema, namespace: Namespace
    ) -> Iterator[str]:
        self._clones.prepare_staging()
        with self._clones.target.receiving(files, schema, namespace) as rows:
            yield rows

    def schemas(self, catalog: str) -> list[str]:
        return [each for each in self._clones.schemas(catalog) if each != "information_schema"]

    def objects(self, schema: SchemaName) -> dict[str, Kind]:
        return {
            name: "view" if is_view else "table"
            for name, is_view in self._clones.tables(schema).items()
        }

    def written(self) -> list[TableName]:
        return list(self._names.stand_ins())

    def changed_views(self) -> list[TableName]:
        clones = self._clones
        return [
            name
            for name, stand_in in self._names.stand_ins().items()
            if stand_in.view or ((facts := clones.facts(name)) and facts.is_view)
        ]

    @contextmanager
    def versions(self, table: TableName) -> Iterator[Versions]:
        stand_in, before, after = self._names.stand_ins()[table], None, None
        if stand_in.first_version is not None:
            before = self._version(table, f"{table.sql} VERSION AS OF {stand_in.first_version}")
        if stand_in.table and self._clones.exists(table):
            after = self._version(own := self._names.own(stand_in.table), own.sql)
        yield Versions(before, after)

    def query(self, sql: str) -> pa.RecordBatchReader:
        return self._workspace.warehouse.run(Statement(sql, has_few_rows=has_few_rows(sql)))

    def discard(self) -> None:
        with suppress(NotFoundError):
            for name in self._workspace.catalog.tables(self._names.schema):
                if name.startswith(self._names.prefix):
                    self._clones.send(f"DROP TABLE IF EXISTS {self._names.own(name).sql}")

    def _version(self, table: TableName, source: str) -> Version:
        facts = self._workspace.catalog.table(table)
        if not (facts and facts.schema.names):
            return Version(pa.schema([]), None)
        rows = f"(SELECT * FROM {source})"
        return Version(self.query(f"SELECT * FROM {rows} LIMIT 0").schema, rows)
