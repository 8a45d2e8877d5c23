"""All that one Databricks connection leads to."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from uuid import uuid4

from lakeway.connectors.databricks.catalog import Catalog, RestCatalog
from lakeway.connectors.databricks.errors import NotFoundError
from lakeway.connectors.databricks.files import VolumeFiles
from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.connectors.databricks.sql_catalog import SqlCatalog
from lakeway.connectors.databricks.warehouse import Warehouse
from lakeway.core.errors import LakewayError, extra, suggest
from lakeway.sql.names import STATE_SCHEMA, Namespace, TableName, unquote

if TYPE_CHECKING:
    from lakeway.connectors.databricks.api import Api


class Workspace:
    """Nothing is sent before it is used."""

    def __init__(self, name: str, settings: DatabricksConnection) -> None:
        self.name, self.settings = name, settings
        self._api: Api | None = None
        self.warehouse: Warehouse
        self.catalog: Catalog
        self.volumes: VolumeFiles | None = None
        if settings.needs_driver:
            with extra("odbc"):
                from lakeway.connectors.databricks.odbc import OdbcWarehouse
            self.warehouse = OdbcWarehouse(name, settings)
            self.catalog = SqlCatalog(self.warehouse)
        else:
            with extra("databricks"):
                from lakeway.connectors.databricks import api, statements
            self._api = api.Api(name, settings.sign_in)
            self.warehouse = statements.RestWarehouse(self._api, settings)
            self.catalog, self.volumes = RestCatalog(self._api), VolumeFiles(self._api)
        self.staging = settings.staging if self.volumes else None
        given = settings.complete
        names = [unquote(given.get("catalog", "main")), unquote(given.get("schema", "default"))]
        self.namespace = Namespace(*Namespace().schema_name(names))

    def own_table(self, catalog: str, name: str) -> TableName:
        """One that Lakeway keeps about a catalog's tables."""
        return TableName(catalog, STATE_SCHEMA, name)

    def known_as(self, table: TableName) -> TableName:
        """To users."""
        return table

    @cached_property
    def _external_locations(self) -> list[str]:
        return [url.rstrip("/") for url in self.catalog.external_locations()]

    def external_location(self, url: str) -> str | None:
        """The one that holds this URL."""
        return next((u for u in self._external_locations if f"{url}/".startswith(f"{u}/")), None)

    def schemas(self, catalog: str) -> list[str]:
        try:
            return self.catalog.schemas(catalog)
        except NotFoundError:
            remedy = suggest(catalog, self.catalog.catalogs())
            raise LakewayError(f"there is no catalog {catalog}", remedy=remedy) from None

    def test(self, catalog: str | None) -> str:
        """Past the sign-in, every check is made, so that one report names all that is missing."""
        found, missing = [self._test_sign_in()], []
        checks: list[Callable[[], str]] = [
            self.warehouse.test,
            lambda: self._test_catalog(catalog or self.namespace.catalog),
            self._test_staging,
        ]
        for check in checks:
            try:
                found.append(check())
            except LakewayError as error:
                missing.append(f"{error.cause.rstrip('.')}. {error.remedy}".strip())
        if missing:
            raise LakewayError(" ".join(missing))
        return ", ".join(filter(None, found))

    def _test_sign_in(self) -> str:
        if self._api is None:
            self.warehouse.rows("SELECT 1")
            return "through the ODBC driver"
        return f"signed in as {self._api.get('/api/2.0/preview/scim/v2/Me').get('userName')}"

    def _test_catalog(self, catalog: str) -> str:
        schemas, own = self.schemas(catalog), self.namespace
        if catalog == own.catalog and own.schema not in ("default", *schemas):
            return f"catalog {catalog}, which has no schema {own.schema} yet"
        return f"catalog {catalog}"

    def _test_staging(self) -> str:
        if not (self.staging and self.volumes):
            return "no staging volume, so rows go in batches"
        with TemporaryDirectory(prefix="lakeway-") as folder:
            (probe := Path(folder, f"_lakeway_test_{uuid4().hex}")).write_text("test")
            self.volumes.upload(probe, f"{self.staging}/{probe.name}")
        self.volumes.delete(f"{self.staging}/{probe.name}")
        return f"staging in {self.staging}"
