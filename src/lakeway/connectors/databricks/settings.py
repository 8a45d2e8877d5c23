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
    """What is left out comes from DATABRICKS_* variables, and then from ~/.databrickscfg."""

    kind: ClassVar[str] = "databricks"
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[str, AfterValidator(_address)] | None = None
    """A JDBC URL or an ODBC string. The other settings override its parts."""
    host: Text | None = None
    warehouse_id: Text | None = None
    profile: Text | None = None
    token: Text | None = None
    client_id: Text | None = None
    client_secret: Text | None = None
    auth_type: Text | None = None
    """Another of the SDK's ways to sign in, such as azure-cli."""
    catalog: Text | None = None
    default_schema: Text | None = Field(None, alias="schema")
    staging: Annotated[str, AfterValidator(_in_a_volume)] | None = None
    sandbox: Annotated[str, checked_by(Namespace().schema_name)] | None = None
    """The schema for the clones of debug runs. By default lakeway_sandbox."""
    sandbox_location: Text | None = None
    """A folder in an external location, for the clones of external tables."""
    timeout: Duration | None = None
    """For each statement."""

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
