"""The settings of each type of connection."""

import datetime as dt
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.core.durations import Duration
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import ANY_CASE, Settings, Text, mistake

CLOUD_URL = re.compile(r"(s3a?|abfss?|wasbs?|gs)://([^/]+)/*(.*)", re.DOTALL | re.IGNORECASE)


def _like(pattern: str, remedy: str) -> AfterValidator:
    """The error does not show the address, which may hold a password."""

    def check(url: str) -> str:
        if not (REFERENCE.match(url) or re.match(pattern, url.strip(), re.IGNORECASE)):
            raise mistake("not an address of this kind", remedy)
        return url.strip()

    return AfterValidator(check)


class DatabaseConnection(Settings):
    kind: ClassVar[str] = "database"

    url: Annotated[
        str,
        _like(
            r"(jdbc:)?[\w+]+://|[\w ]+=",
            "Write a URL such as postgresql://user@host/db or sqlite:///file.db, "
            "or an ODBC string such as DSN=name.",
        ),
    ]
    cut_nanoseconds: bool = False
    """Accept times that are finer than Delta's microseconds, such as DATETIME2(7)."""

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"url" if key == "odbc" else key: value for key, value in data.items()}


class Basic(Settings):
    user: str
    password: str = ""

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"user" if key == "username" else key: value for key, value in data.items()}


class ApiKey(Settings):
    value: Text
    header: Text = "X-API-Key"
    param: Text | None = None
    """Send the key in the URL under this name, and in no header."""


class OAuth(Settings):
    """The client-credentials grant."""

    token_url: Text
    client_id: Text
    client_secret: Text
    scope: str | None = None
    params: dict[str, str] = Field(default_factory=dict)


class Auth(Settings):
    bearer: Text | None = None
    basic: Basic | None = None
    api_key: ApiKey | None = None
    oauth: OAuth | None = None

    @model_validator(mode="after")
    def _has_one_authorization(self) -> Self:
        if len(given := self.given("bearer", "basic", "oauth")) > 1:
            raise mistake(f"{given[0]} and {given[1]} cannot go together", "Keep one.")
        return self


class HttpConnection(Settings):
    kind: ClassVar[str] = "http"

    url: Annotated[str, _like("https?://.", "Write it like https://api.example.com.")]
    auth: Auth | None = None
    headers: dict[str, Annotated[str, BeforeValidator(str)]] = Field(default_factory=dict)
    timeout: Duration = dt.timedelta(seconds=60)
    retries: Annotated[int, Field(ge=0, le=100)] = 5


class StorageConnection(Settings):
    """Without credentials, those of the cloud's own tools are used."""

    kind: ClassVar[str] = "storage"
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[
        str,
        _like(
            CLOUD_URL.pattern,
            "Write s3://bucket, gs://bucket or abfss://container@account.dfs.core.windows.net.",
        ),
    ]
    endpoint: (
        Annotated[str, _like("https?://[^ ]+$", "Write it like https://host:9000.")] | None
    ) = None
    anonymous: bool = False
    # S3
    region: str | None = None
    profile: str | None = None
    access_key_id: str | None = None
    secret_access_key: str | None = None
    session_token: str | None = None
    # Azure
    account_key: str | None = None
    sas_token: str | None = None
    connection_string: str | None = None
    tenant_id: str | None = None
    client_id: str | None = None
    client_secret: str | None = None
    # Google
    service_account: str | None = None
    """The path of its key file, or the JSON in that file."""


class SparkConnection(Settings):
    kind: ClassVar[str] = "spark"

    url: Annotated[str, _like("sc://", "Write a Spark Connect address, such as sc://host:15002.")]
    token: Text | None = None
    cluster_id: Text | None = None
    """Of a Databricks cluster."""


Connection = (
    DatabaseConnection | HttpConnection | StorageConnection | DatabricksConnection | SparkConnection
)
TARGET_KINDS = ("databricks", "spark")
CONNECTION_TYPES: dict[str, type[Connection]] = {
    "database": DatabaseConnection,
    "odbc": DatabaseConnection,
    "http": HttpConnection,
    "storage": StorageConnection,
    "databricks": DatabricksConnection,
    "spark": SparkConnection,
}


class ConnectionType(Settings):
    type: Annotated[Literal["database", "odbc", "http", "storage", "databricks", "spark"], ANY_CASE]
