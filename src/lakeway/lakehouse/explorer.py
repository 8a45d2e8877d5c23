"""Look through the catalog a level at a time, and at one table. Nothing here writes."""

import datetime as dt
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa

from lakeway.core.secrets import redact
from lakeway.core.threads import mapped
from lakeway.lakehouse import catalog, state
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.sql.names import SchemaName, TableName
from lakeway.targets.protocol import Kind

_LISTINGS = 8  # at a time


@dataclass(frozen=True)
class Catalogs:
    names: list[str]
    # Where short names are found.
    default_catalog: str
    default_schema: str


@dataclass(frozen=True)
class CatalogEntry:
    catalog: str
    schema: str
    name: str
    kind: Kind


@dataclass(frozen=True)
class TableColumn:
    column: str
    type: str
    comment: str | None


@dataclass(frozen=True)
class TableCommit:
    version: int
    time: dt.datetime
    operation: str
    metrics: dict[str, str | None]


@dataclass(frozen=True)
class SourceFile:
    file: str
    size: int
    modified: dt.datetime


@dataclass(frozen=True)
class SourceWatermark:
    source: str
    column: str | None
    watermark: str | None


class Explorer:
    def __init__(self, lakehouse: Lakehouse) -> None:
        self._lakehouse, self._target = lakehouse, lakehouse.target

    def catalogs(self) -> Catalogs:
        namespace = self._lakehouse.namespace
        return Catalogs(self._target.catalogs(), namespace.catalog, namespace.schema)

    def schemas(self, catalog: str) -> list[str]:
        return self._target.schemas(catalog)

    def entries(self, schema: SchemaName) -> list[CatalogEntry]:
        # A target lists a volume as its path.
        found = [(name.split("/")[-1], kind) for name, kind in self._target.objects(schema).items()]
        return [CatalogEntry(*schema, name, kind) for name, kind in sorted(found)]

    def all_entries(self, catalog: str | None) -> list[CatalogEntry]:
        """Of one catalog, or of all."""
        catalogs = [catalog] if catalog else self._target.catalogs()
        listed = zip(catalogs, mapped(self.schemas, catalogs, _LISTINGS), strict=True)
        schemas = [SchemaName(each, name) for each, names in listed for name in names]
        return list(chain.from_iterable(mapped(self.entries, schemas, _LISTINGS)))

    def columns(self, table: TableName) -> list[TableColumn]:
        found = catalog.describe(self._target, self._lakehouse.namespace, table.sql)
        return [TableColumn(**each) for each in found.to_pylist()]

    def rows(self, table: TableName, limit: int) -> pa.RecordBatchReader:
        return self._lakehouse.sql(f"SELECT * FROM {table.sql} LIMIT {limit}")

    def history(self, table: TableName, limit: int) -> list[TableCommit]:
        """The latest first."""
        found = self._lakehouse.sql(f"DESCRIBE HISTORY {table.sql} LIMIT {limit}").read_all()
        return [
            TableCommit(
                each["version"],
                each["timestamp"],
                each["operation"] or "",
                dict(each["operationMetrics"] or ()),
            )
            for each in found.to_pylist()
        ]

    def sources(self, table: TableName) -> tuple[list[SourceFile], list[SourceWatermark]]:
        """The loaded files, the newest first, and the watermarks."""
        rows = state.show(self._lakehouse, table.sql).to_pylist()
        files = [
            SourceFile(redact(each["file"]), each["size"], each["modified"])
            for each in rows
            if each.get("file")
        ]
        watermarks = [
            SourceWatermark(redact(each["source"]), each["column"], each["watermark"])
            for each in rows
            if not each.get("file")
        ]
        return sorted(files, key=lambda each: each.modified, reverse=True), watermarks
