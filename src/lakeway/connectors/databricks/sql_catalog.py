"""Unity Catalog by SQL, for a DSN, which leads to no REST API."""

import json
from typing import Any

import pyarrow as pa

from lakeway.connectors.databricks.catalog import TableFacts, field_of
from lakeway.connectors.databricks.errors import NotFoundError, StatementError
from lakeway.connectors.databricks.warehouse import Warehouse
from lakeway.sql.names import SchemaName, TableName, quote


class SqlCatalog:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse

    def catalogs(self) -> list[str]:
        return self._column("SHOW CATALOGS")

    def schemas(self, catalog: str) -> list[str]:
        return self._column(f"SHOW SCHEMAS IN {quote(catalog)}")

    def tables(self, schema: SchemaName) -> dict[str, bool]:
        tables = self._column(f"SHOW TABLES IN {schema.sql}", "tableName")
        views = set(self._column(f"SHOW VIEWS IN {schema.sql}", "viewName"))
        return {name: name in views for name in tables}

    def volumes(self, schema: SchemaName) -> list[str]:
        return self._column(f"SHOW VOLUMES IN {schema.sql}", "volume_name")

    def table(self, name: TableName) -> TableFacts | None:
        try:
            table = json.loads(self._column(f"DESCRIBE TABLE EXTENDED {name.sql} AS JSON")[0])
        except NotFoundError:
            return None
        is_view = "VIEW" in table.get("type", "")
        return TableFacts(
            "" if is_view else f"delta:{self._column(f'DESCRIBE DETAIL {name.sql}', 'id')[0]}",
            is_view,
            pa.schema(map(field_of, table.get("columns", ()))),
            table.get("partition_columns", ()),
            table.get("table_properties", {}),
            table.get("type", ""),
            table.get("view_text"),
            [each for each in table.get("view_catalog_and_namespace", "").split(".") if each],
        )

    def external_locations(self) -> list[str]:
        return self._column("SHOW EXTERNAL LOCATIONS", "url")

    def _column(self, sql: str, name: str | None = None) -> list[Any]:
        """By default the first."""
        try:
            return [row[name or next(iter(row))] for row in self._warehouse.rows(sql)]
        except StatementError as error:
            if error.is_missing:
                raise NotFoundError(error.cause) from None
            raise
