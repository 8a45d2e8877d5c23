"""The settings of a Databricks connection."""

import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from lakeway.connectors.databricks.addresses import (
    attributes,
    is_jdbc,
    lacks_separator,
    settings_in,
)
from lakeway.core.durations import Duration
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import Settings, Text, checked_by, mistake
from lakeway.sql.names import VOLUME_PATH, Namespace

_SIGN_IN = ("host", "token", "client_id", "client_secret", "auth_type", "profile")
_SYNONYMS = {
    "odbc": "url",
    "http_path": "warehouse_id",
    "server_hostname": "host",
    "access_token": "token",
}


def _address(text: str) -> str:
    text = text[1:-1] if text[:1] + text[-1:] in ('""', "''") else text
    if not (REFERENCE.match(text) or is_jdbc(text) or re.match(r"[\w ]+=", text)):
        remedy = "Write jdbc:databricks://HOST:443;httpPath=..., or put a web address in `host`."
        raise mistake("neither a JDBC URL nor an ODBC string", remedy)
    if key := lacks_separator(text):
        raise mistake(f"there is no ; before {key}", "Put one between all of its parts.")
    return text


def _in_a_volume(path: str) -> str:
    if not (REFERENCE.search(path) or VOLUME_PATH.fullmatch(path)):
        raise mistake("not a path in a volume", "Write /Volumes/CATALOG/SCHEMA/VOLUME.")
    return path.removeprefix("dbfs:").rstrip("/")


class DatabricksConnection(Settings):
    """A Databricks SQL warehouse with Unity Catalog."""

    kind: ClassVar[str] = "databricks"
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[str, AfterValidator(_address)] | None = None
    """From the warehouse's connection details; the other settings override its parts. What is left
    out comes from DATABRICKS_* variables, and then from ~/.databrickscfg."""
    host: Text | None = None
    """The workspace's address, such as example.cloud.databricks.com."""
    warehouse_id: Text | None = None
    """The warehouse's ID, or its HTTP path, such as /sql/1.0/warehouses/ID."""
    profile: Text | None = None
    """A section of ~/.databrickscfg to sign in with."""
    token: Text | None = None
    """A personal or an OAuth access token, best as a reference such as ${DATABRICKS_TOKEN}."""
    client_id: Text | None = None
    """The ID of an OAuth service principal."""
    client_secret: Text | None = None
    """That service principal's secret, in place of a token."""
    auth_type: Text | None = None
    """Another of the SDK's ways to sign in, such as azure-cli."""
    catalog: Text | None = None
    """The catalog for names that give none. An environment's own catalog wins."""
    default_schema: Text | None = Field(None, alias="schema")
    """The schema for names that give none."""
    staging: Annotated[str, AfterValidator(_in_a_volume)] | None = None
    """A folder in a volume for rows on their way, such as /Volumes/shop/lakeway/staging. Without
    it, writes are far slower."""
    sandbox: Annotated[str, checked_by(Namespace().schema_name)] | None = None
    """The schema for the clones of debug runs. By default lakeway_sandbox."""
    sandbox_location: Text | None = None
    """A folder in an external location, for the clones of external tables."""
    timeout: Duration | None = None
    """The limit for each statement, such as 30m. By default none."""

    form = FormHints(
        "Databricks",
        "SQL warehouse, Unity Catalog, Delta Lake, JDBC, ODBC",
        group="Warehouses and clusters",
        main=["url", "token", "catalog", "staging"],
        url=Hint(title="JDBC URL or ODBC string"),
        auth_type=Hint(title="Authentication type"),
        staging=Hint(title="Staging volume"),
        sandbox=Hint(title="Sandbox schema"),
    )

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {_SYNONYMS.get(key, key): value for key, value in data.items()}

    @model_validator(mode="after")
    def _has_one_credential(self) -> Self:
        if self.token and self.client_secret:
            raise mistake("token and client_secret cannot go together", "Keep one.")
        return self

    @property
    def complete(self) -> dict[str, str]:
        """The parts of the address, and over them what is written apart."""
        own = self.model_dump(by_alias=True, exclude_none=True, exclude={"url", "timeout"})
        parts = settings_in(self.url or "")
        if own.keys() & {"token", "client_secret", "profile"}:
            parts = {k: v for k, v in parts.items() if k not in ("token", "auth_type")}
        if "token" in own:
            parts = {k: v for k, v in parts.items() if not k.startswith("client_")}
        return parts | own

    @property
    def sign_in(self) -> dict[str, str]:
        return {key: value for key, value in self.complete.items() if key in _SIGN_IN}

    @property
    def needs_driver(self) -> bool:
        """A DSN, unless all that it could hold is written out."""
        given = self.complete.keys()
        has_credentials = given & {"token", "client_secret", "profile", "auth_type"}
        is_whole = has_credentials and {"host", "warehouse_id"} <= given
        return "dsn" in attributes(self.url or "") and not is_whole
