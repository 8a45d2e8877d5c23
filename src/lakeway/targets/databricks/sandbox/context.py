"""What the handling of one statement in a sandbox works with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa

from lakeway.core.errors import LakewayError
from lakeway.sql.cursor import Cursor
from lakeway.sql.names import Namespace, SchemaName, TableName, is_path
from lakeway.sql.parsing import UnreadableError
from lakeway.targets.databricks.sandbox.clones import Clones
from lakeway.targets.databricks.sandbox.reading import Reading

Result: TypeAlias = pa.RecordBatchReader | None


@dataclass(frozen=True)
class Context:
    clones: Clones
    namespace: Namespace
    to_warehouse: Callable[[str, Namespace], pa.RecordBatchReader]

    @property
    def is_elsewhere(self) -> bool:
        """The current schema is one that only the sandbox has."""
        return self.namespace.schema_name([self.namespace.schema]) in self.clones.names.schemas()

    def reading(self) -> Reading:
        return Reading(self.namespace, self.clones, spells_all=self.is_elsewhere)

    def send(self, sql: str) -> pa.RecordBatchReader:
        own = self.namespace
        return self.to_warehouse(sql, Namespace(own.catalog) if self.is_elsewhere else own)

    def name(self, parts: list[str] | None) -> TableName:
        if not parts or is_path(parts) or parts[-1].upper() in ("IDENTIFIER", "DIRECTORY", "LOCAL"):
            raise UnreadableError("it has no table's name")
        return self.namespace.table_name(parts)

    def existing(self, parts: list[str] | None) -> TableName:
        if not self.clones.exists(name := self.name(parts)):
            raise LakewayError(f"there is no table or view {name}", remedy="Check its name.")
        return name

    def new_name(self, cursor: Cursor) -> TableName:
        self.require_schema((name := self.name(cursor.name())).parent)
        return name

    def require_free(self, name: TableName) -> None:
        if self.clones.exists(name):
            raise LakewayError(f"{name} already exists", remedy="Drop it, or add IF NOT EXISTS.")

    def has_schema(self, name: SchemaName) -> bool:
        return name.schema in self.clones.schemas(name.catalog)

    def require_schema(self, name: SchemaName) -> None:
        if not self.has_schema(name):
            raise LakewayError(f"there is no schema {name}", remedy="CREATE SCHEMA makes one.")
