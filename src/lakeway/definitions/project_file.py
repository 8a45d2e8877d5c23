"""lakeway.yml."""

import datetime as dt
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from lakeway.connectors.connections import Connections, overridden, parse_connection, without_values
from lakeway.connectors.settings import TARGET_KINDS
from lakeway.core.durations import Duration
from lakeway.core.errors import InvalidSettingsError, UsageError, require_none, suggest
from lakeway.core.settings import SettingError, Settings, Text, checked_by, mistake, problems_in
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.site import Progress, remote_target
from lakeway.sql.names import Namespace
from lakeway.targets.local import LocalTarget
from lakeway.targets.local.folders import Folders
from lakeway.targets.protocol import Target

FILE_NAME = "lakeway.yml"
DEFAULT_ENVIRONMENT = "dev"

# A key with nothing after it stands for an empty mapping.
MAY_BE_EMPTY = BeforeValidator(lambda value: {} if value is None else value)
ConnectionsByName = Annotated[dict[str, dict[str, Any]], MAY_BE_EMPTY]


class Environment(Settings):
    target: Text | None = None
    """A Databricks or Spark connection. By default the local lakehouse."""
    catalog: Annotated[str, checked_by(Namespace().catalog_name)] | None = None
    """The default catalog: unless it is given, the connection's, or else main."""
    variables: Annotated[dict[str, Any], MAY_BE_EMPTY] = Field(default_factory=dict)
    connections: ConnectionsByName = Field(default_factory=dict)
    """Each overrides the project's connection of that name, field by field."""


def _with_a_unit(value: Any) -> Any:
    """A bare 30 would be seconds, and erase the history."""
    if isinstance(value, int | float) or str(value).strip().isdigit():
        raise mistake("a length of time needs its unit here", f"Write {value}d for days.")
    return value


Retention = Annotated[Duration, BeforeValidator(_with_a_unit)]


class HistorySettings(Settings):
    keep_runs: Retention = dt.timedelta(days=45)
    keep_debug_runs: Retention = dt.timedelta(days=15)
    """With their sandboxes."""


class ProjectFile(Settings):
    connections: ConnectionsByName = Field(default_factory=dict)
    environments: Annotated[dict[str, Annotated[Environment, MAY_BE_EMPTY]], MAY_BE_EMPTY] = Field(
        default_factory=dict
    )
    """The first is the default."""
    history: Annotated[HistorySettings, MAY_BE_EMPTY] = Field(
        default_factory=HistorySettings.model_construct
    )

    @field_validator("environments")
    @classmethod
    def _names_make_folders(cls, environments: dict[str, Environment]) -> dict[str, Environment]:
        for name in environments:
            if not name.replace("-", "_").isidentifier():
                raise mistake("not a valid name", "Use letters, digits, - and _.", at=[name])
        return environments

    def complete_environments(self) -> dict[str, Environment]:
        """Each with all of its connections, which are checked without reading any secret."""
        environments = self.environments or {DEFAULT_ENVIRONMENT: Environment.model_construct()}
        complete, problems = {}, dict[str, SettingError]()
        for name, environment in environments.items():
            own = environment.connections
            connections = {
                each: overridden(self.connections.get(each, {}), own.get(each, {}))
                for each in self.connections | own
            }
            for each, settings in connections.items():
                under = (
                    ("environments", name, "connections", each)
                    if each in own
                    else ("connections", each)
                )
                problems |= {
                    str(found): found
                    for found in problems_in(partial(parse_connection, settings), under)
                }
            for found in _problems_of_target(name, environment.target, connections):
                problems[str(found)] = found
            complete[name] = environment.model_copy(update={"connections": connections})
        require_none(problems.values())
        return complete


def _problems_of_target(
    environment: str, target: str | None, connections: dict[str, dict[str, Any]]
) -> Iterator[SettingError]:
    names = [
        name for name, own in connections.items() if str(own.get("type")).lower() in TARGET_KINDS
    ]
    if target and target not in names:
        remedy = suggest(target, names) or "Define one, or remove `target` to work locally."
        cause = f"there is no connection {target} of the type databricks or spark"
        yield SettingError(("environments", environment, "target"), cause, remedy)


class Setup:
    """lakeway.yml, as one environment reads it."""

    def __init__(self, project: Path, env: str | None, drafts: Mapping[str, str] = {}) -> None:
        self.project, self.drafts = project, drafts
        settings, environments = _read(project)
        self.environments = list(environments)
        default = self.environments[0]
        self.env = env or default
        if self.env not in environments:
            remedy = suggest(self.env, environments)
            raise UsageError(f"there is no environment {env}", remedy=remedy)
        self.environment = environments[self.env]
        self.history = settings.history
        self.connections = Connections(self.environment.connections, project)
        self._local_root = project / ("lakehouse" if self.env == default else f"lakehouse-{env}")

    def lakehouse(self, progress: Progress) -> Lakehouse:
        """A remote one needs its secrets from here on."""
        connection, catalog = self.environment.target, self.environment.catalog
        namespace = Namespace(Namespace().catalog_name(catalog or "main"))
        if not connection:
            target: Target = LocalTarget(Folders(self._local_root, self.project, namespace.catalog))
        else:
            target, own = remote_target(self.connections, connection)
            namespace = namespace if catalog and namespace.catalog != own.catalog else own
        return Lakehouse(target, namespace, self.connections, progress)


def _read(project: Path) -> tuple[ProjectFile, dict[str, Environment]]:
    if not (project / FILE_NAME).exists():
        return (empty := ProjectFile.model_construct()), empty.complete_environments()
    from lakeway.definitions.yaml_file import YamlFile, read_text

    file = YamlFile(read_text(project / FILE_NAME, FILE_NAME), FILE_NAME)
    with file.locating():
        try:
            return (settings := ProjectFile.parse(file.data)), settings.complete_environments()
        except InvalidSettingsError as error:
            raise InvalidSettingsError(list(map(without_values, error.problems))) from None
