"""A project's connections, by name. A secret is read when its connection is first used."""

import copy
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from lakeway.connectors.databricks.addresses import in_braces
from lakeway.connectors.databricks.settings import DatabricksConnection
from lakeway.connectors.settings import (
    CLOUD_URL,
    CONNECTION_TYPES,
    Connection,
    ConnectionType,
    DatabaseConnection,
    HttpConnection,
    SparkConnection,
    StorageConnection,
)
from lakeway.core import interrupts
from lakeway.core.errors import (
    InvalidSettingsError,
    LakewayError,
    UsageError,
    extra,
    placed,
    suggest,
    system_errors,
)
from lakeway.core.secrets import REFERENCE, Secrets, conceal, redact
from lakeway.core.settings import KeyPath, SettingError

if TYPE_CHECKING:
    from lakeway.connectors.databases.base import Database
    from lakeway.connectors.databricks.workspace import Workspace
    from lakeway.connectors.http.client import HttpClient
    from lakeway.connectors.spark import Cluster
    from lakeway.connectors.storage.bucket import Bucket

SECRET_KEY = re.compile(
    r"bearer|value|authorization|cookie|.*(password|pwd|secret|token|key|sig|_string)",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^:/]*:(.+)@")
_ATTRIBUTE = re.compile(r"([\w -]+)=\s*(?:\{((?:[^}]|\}\})*)\}|([^;&]*))")


def parse_connection(settings: Mapping[str, Any]) -> Connection:
    own = dict(settings)
    type_ = ConnectionType.parse({"type": own.pop("type")} if "type" in own else {}).type
    for secret in _written_secrets(own):
        if not REFERENCE.search(secret):
            conceal(secret)
    return CONNECTION_TYPES[type_].parse(own)


def without_values(problem: LakewayError) -> LakewayError:
    """In a connection, a misplaced value or key may be a secret."""
    if not isinstance(problem, SettingError) or "connections" not in problem.path:
        return problem
    path = tuple(
        re.sub(r"(?s)[:=\s].*", "...", key) if isinstance(key, str) else key for key in problem.path
    )
    return SettingError(path, problem.cause.partition(", found ")[0], problem.remedy)


def overridden(settings: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    respelt = DatabaseConnection.respell_keys  # `odbc` replaces `url`, and the other way round.
    return respelt(dict(settings)) | respelt(dict(overrides))


class Connections:
    def __init__(
        self,
        written: Mapping[str, Mapping[str, Any]],
        project: Path,
        unsaved: Mapping[str, str] = {},
    ) -> None:
        self.names = list(written)
        self._written = written
        self.project = project
        self._secrets = Secrets(project, unsaved)
        self._spare: dict[str, list[Database]] = {}
        self._workspaces: dict[str, Workspace] = {}
        self._clusters: dict[str, Cluster] = {}

    def kind_of(self, name: str | None, at: KeyPath = ()) -> str | None:
        """None for none. `at` leads to the setting that has the name."""
        if name is not None and name not in self._written:
            remedy = suggest(name, self.names) or "Define it under `connections` in lakeway.yml."
            raise SettingError(at, f"there is no connection {name}", remedy)
        return name and CONNECTION_TYPES[self._written[name]["type"].lower()].kind

    def conceal_secrets(self) -> None:
        """Even of those that are not used, since a user's own code may print them."""
        self._secrets.conceal_all(str(self._written))

    @contextmanager
    def database(self, name: str, *, writes: bool = False) -> Iterator["Database"]:
        """In a transaction of its own."""
        spare = None if writes else self._spare.get(name)
        with ExitStack() as stack:
            try:
                database = stack.enter_context(closing((spare or []).pop()))
                database.begin()
            except IndexError:
                database = stack.enter_context(closing(self._connect(name, writes)))
            with interrupts.cancelling(database.cancel):
                yield database
            if spare is not None:
                database.rollback()
                spare.append(database)
                stack.pop_all()

    @contextmanager
    def reusing(self, name: str) -> Iterator["Connections"]:
        """The same connections, but this database's stay open between reads."""
        own = copy.copy(self)
        own._spare = {name: []}
        try:
            yield own
        finally:
            for database in own._spare[name]:
                database.close()

    def _connect(self, name: str, writes: bool) -> "Database":
        from lakeway.connectors.databases import connect

        settings = self._settings(name)
        if not isinstance(settings, DatabaseConnection):
            raise UsageError(f"{name} is not a database")
        with placed(f"connection {name}"):
            return connect(name, settings, self.project, writes=writes)

    def http(self, name: str) -> "closing[HttpClient]":
        from lakeway.connectors.http.client import HttpClient

        settings = self._settings(name)
        assert isinstance(settings, HttpConnection)
        return closing(HttpClient(name, settings))

    def workspace(self, name: str) -> "Workspace":
        from lakeway.connectors.databricks.workspace import Workspace

        if name not in self._workspaces:
            settings = self._settings(name)
            assert isinstance(settings, DatabricksConnection)
            with placed(f"connection {name}"):
                self._workspaces.setdefault(name, Workspace(name, settings))
        return self._workspaces[name]

    def cluster(self, name: str) -> "Cluster":
        from lakeway.connectors.spark import Cluster

        settings = self._settings(name)
        assert isinstance(settings, SparkConnection)
        return self._clusters.setdefault(name, Cluster(name, settings))

    def cloud_url(self, name: str | None, path: str) -> str | None:
        """Where a path leads, below the connection if there is one. None means this machine."""
        if CLOUD_URL.fullmatch(path):
            return path
        return name and f"{str(self._settings(name).url).rstrip('/')}/{path.lstrip('/')}"

    def storage_for(self, url: str) -> str | None:
        """The connection whose own URL leads furthest to this."""
        urls = {each: self._storage_url(each) for each in self.names}
        leading = [each for each, own in urls.items() if own and f"{url}/".startswith(own)]
        return max(leading, key=lambda each: len(urls[each]), default=None)

    def bucket(self, url: str, name: str | None = None) -> "Bucket":
        with extra("cloud"):
            from lakeway.connectors.storage.bucket import Bucket

        name = name or self.storage_for(url)
        settings = self._settings(name) if name else StorageConnection.parse({"url": url})
        assert isinstance(settings, StorageConnection)
        return Bucket(url, settings, self.project)

    def report(self, name: str, catalog: str | None = None) -> dict[str, str | None]:
        """`catalog` is the one to look for on Databricks, if not the connection's own."""
        try:
            with system_errors():
                status, detail = "ok", redact(self._test(name, catalog))
        except LakewayError as error:
            status, detail = "failed", str(error).removeprefix(f"connection {name}: ")
        return {"connection": name, "type": self.kind_of(name), "status": status, "detail": detail}

    def _test(self, name: str, catalog: str | None) -> str:
        """What answered."""
        match self.kind_of(name):
            case "database":
                with self.database(name) as database:
                    return database.test()
            case "http":
                with self.http(name) as client:
                    return client.test()
            case "databricks":
                return self.workspace(name).test(catalog)
            case "spark":
                return self.cluster(name).test()
        url = str(self._settings(name).url)
        return self.bucket(url, name).test(url)

    def _storage_url(self, name: str) -> str:
        if self.kind_of(name) != "storage":
            return ""
        return f"{self._filled(name, 'url', self._written[name]['url']).rstrip('/')}/"

    def _settings(self, name: str) -> Connection:
        self.kind_of(name)
        try:
            return parse_connection(self._filled(name, "", self._written[name]))
        except InvalidSettingsError as error:
            raise UsageError(str(error), place=f"connection {name}") from None

    def _filled(self, name: str, key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._filled(name, key, item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        if re.search(r"\$\{|\{\{\s*\w+\.", REFERENCE.sub("", value)):
            cause = f"{key} has a template, and a connection takes only ${{NAME}}"
            raise UsageError(cause, place=f"connection {name}")
        try:
            return self._secrets.fill(value, in_address if key == "url" else lambda _, text: text)
        except UnicodeError:
            raise UsageError("the text is not UTF-8", place=".env", remedy="Save it so.") from None
        except KeyError as unset:
            raise UsageError(
                f"{unset.args[0]} is not set",
                place=f"connection {name}",
                remedy="Set it in the environment, or in the project's .env file.",
            ) from None


def in_address(reference: re.Match[str], secret: str) -> str:
    """A secret must not end its own part of a URL or of an ODBC string."""
    before, after = reference.string[: reference.start()], reference.string[reference.end() :]
    if before.lower().startswith(("jdbc:databricks:", "jdbc:spark:")):
        return in_braces(secret) if before.endswith("=") else secret
    if re.match(r"[\w ]+=", before):
        if before.rstrip().endswith("=") and re.search(r"[;{}=]|^\s|\s$", secret):
            return in_braces(secret)
        return secret.replace("}", "}}") if before.endswith("{") else secret
    is_credential = "://" in before and "@" not in before and re.match(r"[^/]*@", after)
    is_parameter = re.search(r"\?.*=$", before)
    return quote(secret, safe="") if is_credential or is_parameter else secret


def _written_secrets(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _written_secrets(value)
        elif value is not None and SECRET_KEY.fullmatch(key):
            yield str(value)
        if isinstance(value, str):
            for password in _URL_PASSWORD.findall(value):
                yield from (password, unquote(password))
            for name, braced, bare in _ATTRIBUTE.findall(value):
                if SECRET_KEY.fullmatch(name.strip()):
                    yield from (braced or bare, braced.replace("}}", "}") or unquote(bare))
