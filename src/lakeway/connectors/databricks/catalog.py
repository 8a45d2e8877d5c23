"""Unity Catalog, by its REST API."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa

from lakeway.connectors.databricks.cells import result_type
from lakeway.connectors.databricks.errors import NotFoundError
from lakeway.sql.names import SchemaName, TableName
from lakeway.sql.types import list_of

if TYPE_CHECKING:
    from lakeway.connectors.databricks.api import Api

_ROOT = "/api/2.1/unity-catalog"
_VIEW_NAMESPACE = [f"view.catalogAndNamespace.part.{at}" for at in (0, 1)]
_TEXT = ("string", "varchar", "char")
UNKNOWN_TYPE = pa.null()  # such as VARIANT


@dataclass(frozen=True)
class TableFacts:
    id: str  # After a prefix that says whose id it is, since ODBC sees another than REST.
    is_view: bool
    schema: pa.Schema
    partition_by: Sequence[str]
    properties: Mapping[str, str]
    kind: str = ""  # such as EXTERNAL, MANAGED_SHALLOW_CLONE or MATERIALIZED_VIEW
    view_query: str | None = None
    view_namespace: Sequence[str] = ()  # in which that query's short names are found, if it is told


class Catalog(Protocol):
    """Each listing raises NotFoundError for a catalog or a schema that is missing."""

    def catalogs(self) -> list[str]: ...

    def schemas(self, catalog: str) -> list[str]: ...

    def tables(self, schema: SchemaName) -> dict[str, bool]:
        """With whether each is a view."""

    def volumes(self, schema: SchemaName) -> list[str]: ...

    def table(self, name: TableName) -> TableFacts | None: ...

    def external_locations(self) -> list[str]: ...


class RestCatalog:
    def __init__(self, api: "Api") -> None:
        self._api = api

    def catalogs(self) -> list[str]:
        return [each["name"] for each in self._list("catalogs")]

    def schemas(self, catalog: str) -> list[str]:
        return [each["name"] for each in self._list("schemas", catalog_name=catalog)]

    def tables(self, schema: SchemaName) -> dict[str, bool]:
        tables = self._list("tables", omit_columns=True, **_within(schema))
        return {each["name"]: _is_view(each) for each in tables}

    def volumes(self, schema: SchemaName) -> list[str]:
        return [each["name"] for each in self._list("volumes", **_within(schema))]

    def table(self, name: TableName) -> TableFacts | None:
        try:
            table = self._api.get(f"{_ROOT}/tables/{name}")
        except NotFoundError:
            return None
        columns = sorted(table.get("columns", ()), key=lambda each: each["position"])
        partitions = {each.get("partition_index"): each["name"] for each in columns}
        partitions.pop(None, None)
        return TableFacts(
            f"unity:{table['table_id']}",
            _is_view(table),
            pa.schema(field_of(json.loads(each["type_json"])) for each in columns),
            [partitions[index] for index in sorted(partitions)],
            properties := table.get("properties", {}),
            table.get("table_type", ""),
            table.get("view_definition"),
            [properties[key] for key in _VIEW_NAMESPACE if key in properties],
        )

    def external_locations(self) -> list[str]:
        return [each["url"] for each in self._list("external-locations")]

    def _list(self, what: str, **query: Any) -> list[dict[str, Any]]:
        key = what.replace("-", "_")
        return list(self._api.pages(f"{_ROOT}/{what}", key, max_results=0, **query))


def field_of(column: Mapping[str, Any]) -> pa.Field:
    """From either of Spark's ways to write a column in JSON."""
    return pa.field(column["name"], _type_of(column["type"]), column.get("nullable", True))


def _type_of(type_: Any) -> pa.DataType:
    given: Any = {"name": type_} if isinstance(type_, str) else type_
    facts = {key.replace("_", "").lower(): value for key, value in given.items()}
    match name := facts.get("name") or facts["type"]:
        case "struct":
            return pa.struct([field_of(each).with_nullable(True) for each in facts["fields"]])
        case "array":
            return list_of(_type_of(facts["elementtype"]))
        case "map":
            return pa.map_(_type_of(facts["keytype"]), _type_of(facts["valuetype"]))
        case "decimal":
            return pa.decimal128(facts.get("precision", 10), facts.get("scale", 0))
    found = result_type(name)
    return UNKNOWN_TYPE if found == pa.string() and not name.startswith(_TEXT) else found


def _within(schema: SchemaName) -> dict[str, str]:
    return {"catalog_name": schema.catalog, "schema_name": schema.schema}


def _is_view(table: Mapping[str, Any]) -> bool:
    return "VIEW" in table.get("table_type", "")
