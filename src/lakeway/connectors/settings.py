"""The settings of each type of connection."""

import datetime as dt
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.core.durations import Duration
from lakeway.core.form_hints import FormHints, Hint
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
    """PostgreSQL, MySQL, SQLite, or another database through ODBC or SQLAlchemy."""

    kind: ClassVar[str] = "database"

    url: Annotated[
        str,
        _like(
            r"(jdbc:)?[\w+]+://|[\w ]+=",
            "Write a URL such as postgresql://user@host/db or sqlite:///file.db, "
            "or an ODBC string such as DSN=name.",
        ),
    ]
    """Such as postgresql://app:${PASSWORD}@host/db, sqlite:///file.db or DSN=name. ${NAME} is read
    from the environment or from .env."""
    cut_nanoseconds: bool = False
    """Accept times that are finer than Delta's microseconds, such as DATETIME2(7), and cut the rest
    off."""

    form = FormHints(
        "Database",
        "ODBC, DSN, PostgreSQL, MySQL, MariaDB, SQLite, SQL Server, Oracle, tDBConnection",
        group="Sources and destinations",
    )

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"url" if key == "odbc" else key: value for key, value in data.items()}


class Basic(Settings):
    user: str
    """The name to sign in with."""
    password: str = ""
    """The user's password, best as a reference such as ${API_PASSWORD}."""

    form = FormHints(main=["user", "password"])

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {"user" if key == "username" else key: value for key, value in data.items()}


class ApiKey(Settings):
    value: Text
    """The key, best as a reference such as ${API_KEY}."""
    header: Text = "X-API-Key"
    """The header that carries the key."""
    param: Text | None = None
    """Send the key in the URL under this name, and in no header."""

    form = FormHints(
        main=["value", "header"],
        value=Hint(title="Key", editor="secret"),
        param=Hint(title="URL parameter"),
    )


class OAuth(Settings):
    """The client-credentials grant."""

    token_url: Text
    """The address that issues tokens."""
    client_id: Text
    """The application's ID."""
    client_secret: Text
    """The application's secret, best as a reference such as ${CLIENT_SECRET}."""
    scope: str | None = None
    """The scopes to ask for, with spaces between them."""
    params: dict[str, str] = Field(default_factory=dict)
    """They are sent with the request for a token, such as `audience`."""

    form = FormHints(
        main=["token_url", "client_id", "client_secret", "scope"],
        params=Hint(title="Further parameters", editor=None),
    )


class Auth(Settings):
    bearer: Text | None = None
    """A token for the Authorization header, best as a reference such as ${API_TOKEN}."""
    basic: Basic | None = None
    """HTTP basic authentication."""
    api_key: ApiKey | None = None
    """A key that is sent in a header or in the URL."""
    oauth: OAuth | None = None
    """OAuth 2 client credentials. The token is renewed when it expires or is refused."""

    form = FormHints(
        main=["bearer"],
        bearer=Hint(title="Bearer token", editor="secret"),
        basic=Hint(title="User and password"),
    )

    @model_validator(mode="after")
    def _has_one_authorization(self) -> Self:
        if len(given := self.given("bearer", "basic", "oauth")) > 1:
            raise mistake(f"{given[0]} and {given[1]} cannot go together", "Keep one.")
        return self


class HttpConnection(Settings):
    """A web API, with its address and credentials."""

    kind: ClassVar[str] = "http"

    url: Annotated[str, _like("https?://.", "Write it like https://api.example.com.")]
    """What paths start from, such as https://api.example.com. Credentials go only to this host and
    port."""
    auth: Auth | None = None
    """How to sign in. Give at most one of a bearer token, a user and password, and OAuth."""
    headers: dict[str, Annotated[str, BeforeValidator(str)]] = Field(default_factory=dict)
    """They are sent with every request."""
    timeout: Duration = dt.timedelta(seconds=60)
    """How long a request waits for the server."""
    retries: Annotated[int, Field(ge=0, le=100)] = 5
    """Further attempts after a lost connection or a passing error, such as 429 or 503."""

    form = FormHints(
        "HTTP API",
        "REST, web service, OData, GraphQL, OAuth",
        group="Sources and destinations",
        main=["url", "auth"],
        auth=Hint(title="Authentication"),
        headers=Hint(keys="Header"),
    )


class StorageConnection(Settings):
    """A bucket or a container in Amazon S3, Azure Storage or Google Cloud Storage."""

    kind: ClassVar[str] = "storage"
    model_config = ConfigDict(str_strip_whitespace=True)

    url: Annotated[
        str,
        _like(
            CLOUD_URL.pattern,
            "Write s3://bucket, gs://bucket or abfss://container@account.dfs.core.windows.net.",
        ),
    ]
    """s3://bucket, gs://bucket or abfss://container@account.dfs.core.windows.net, with a path if
    you like. Without credentials here, those of the cloud's own tools are used."""
    endpoint: (
        Annotated[str, _like("https?://[^ ]+$", "Write it like https://host:9000.")] | None
    ) = None
    """The address of a compatible store, in place of the cloud's own, such as https://host:9000."""
    anonymous: bool = False
    """Do not sign in, as for a public bucket."""
    # S3
    region: str | None = None
    """For S3: the bucket's region, such as eu-north-1."""
    profile: str | None = None
    """For S3: a profile in ~/.aws."""
    access_key_id: str | None = None
    """For S3: the ID of an access key."""
    secret_access_key: str | None = None
    """For S3: the secret of that access key."""
    session_token: str | None = None
    """For S3: the token that comes with temporary credentials."""
    # Azure
    account_key: str | None = None
    """For Azure: the storage account's key."""
    sas_token: str | None = None
    """For Azure: a shared access signature."""
    connection_string: str | None = None
    """For Azure: the storage account's connection string."""
    tenant_id: str | None = None
    """For Azure: a service principal's tenant."""
    client_id: str | None = None
    """For Azure: a service principal's application ID."""
    client_secret: str | None = None
    """For Azure: a service principal's secret."""
    # Google
    service_account: str | None = None
    """For Google: the path of a service account's key file, or the JSON in that file."""

    form = FormHints(
        "Cloud storage",
        "S3, ADLS, Azure Blob, Data Lake, GCS, MinIO, bucket",
        group="Sources and destinations",
        connection_string=Hint(editor="secret"),
    )


class SparkConnection(Settings):
    """A cluster with Spark Connect, on which SQL and data flows run."""

    kind: ClassVar[str] = "spark"

    url: Annotated[str, _like("sc://", "Write a Spark Connect address, such as sc://host:15002.")]
    """A Spark Connect address, such as sc://host:15002."""
    token: Text | None = None
    """An access token, best as a reference such as ${DATABRICKS_TOKEN}."""
    cluster_id: Text | None = None
    """Needed for a Databricks cluster, such as 0123-456789-abcdefgh."""

    form = FormHints(
        "Spark cluster",
        "Spark Connect, Databricks cluster, compute",
        group="Warehouses and clusters",
        main=["url", "token", "cluster_id"],
    )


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
