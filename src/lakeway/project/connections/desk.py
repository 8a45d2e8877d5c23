"""List, open, try, save and delete the connections of one environment."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lakeway.connectors.connections import Connections
from lakeway.core.errors import UsageError, suggest
from lakeway.core.secrets import REFERENCE
from lakeway.core.settings import SettingError
from lakeway.definitions.editing.values import Map
from lakeway.project.connections import changes
from lakeway.project.connections.changes import Scope
from lakeway.project.connections.env_file import EnvFile
from lakeway.project.connections.file import ProjectValues, changing
from lakeway.project.connections.form_values import settings_of, shown, summary, with_fields
from lakeway.project.connections.hiding import HIDDEN, secrets_behind
from lakeway.sql.names import Namespace


@dataclass(frozen=True)
class ConnectionHead:
    name: str
    type: str
    summary: str
    is_shared: bool  # by all environments
    own_in: list[str]  # the environments that override or define it
    unset: list[str]  # the names that it refers to, and that have no value


@dataclass(frozen=True)
class EnvironmentHead:
    name: str
    target: str | None
    catalog: str | None


@dataclass(frozen=True)
class ConnectionList:
    version: str
    connections: list[ConnectionHead]
    environments: list[EnvironmentHead]


@dataclass(frozen=True)
class OpenConnection:
    version: str
    head: ConnectionHead
    values: Map


@dataclass(frozen=True)
class Verdict:
    works: bool
    detail: str


class ConnectionDesk:
    """`values` are a form's: settings whose secrets are hidden, or newly typed."""

    def __init__(self, project: Path, env: str) -> None:
        self._project, self._env = project, env

    def listed(self) -> ConnectionList:
        file = ProjectValues(self._project)
        return ConnectionList(
            file.version,
            [self._head(file, name) for name in file.complete(self._env)],
            [
                EnvironmentHead(name, *(_text(settings, key) for key in ("target", "catalog")))
                for name, settings in file.environments.items()
            ],
        )

    def read(self, name: str) -> OpenConnection:
        file = ProjectValues(self._project)
        values = with_fields(self._shown(file, name))
        return OpenConnection(file.version, self._head(file, name), values)

    def test(self, name: str, values: Map | None = None) -> Verdict:
        """The saved one, or else these values."""
        file = ProjectValues(self._project)
        settings = self._shown(file, name) if values is None else settings_of(values, {})
        environment = file.environments[self._env]
        catalog = _text(environment, "catalog") if environment.get("target") == name else None
        connections = Connections({name: settings}, self._project, secrets_behind(settings))
        report = connections.report(name, catalog and Namespace().catalog_name(catalog))
        return Verdict(report["status"] == "ok", str(report["detail"]))

    def create(self, name: str, values: Map, scope: Scope, version: str) -> None:
        if not re.fullmatch(r"[^\W\d][\w-]{0,99}", name):
            remedy = "Start with a letter, and use letters, digits, - and _."
            raise SettingError(("name",), "not a valid name", remedy)
        with changing(self._project, version) as file:
            owner = self._env if scope == "environment" else None
            for env in [self._env] if owner else [self._env, *file.environments]:
                if name in file.complete(env):
                    cause = f"the environment {env} has a connection {name} already"
                    raise SettingError(("name",), cause, "Choose another name.")
            file.connection(owner, name).update(settings_of(values, {}))

    def change(self, name: str, values: Map, scope: Scope, version: str) -> None:
        with changing(self._project, version) as file:
            settings = settings_of(values, self._shown(file, name))
            changes.change_connection(file, self._env, name, settings, scope)

    def delete(self, name: str, scope: Scope, version: str) -> None:
        """With the scope `environment`, only what this one says of it. Its secrets stay."""
        with changing(self._project, version) as file:
            self._shown(file, name)
            changes.remove_connection(file, self._env, name, scope)

    def set_target(self, env: str, target: str | None, catalog: str | None, version: str) -> None:
        with changing(self._project, version) as file:
            changes.set_target(file, self._env, env, {"target": target, "catalog": catalog})

    def _shown(self, file: ProjectValues, name: str) -> Map:
        if name not in (known := file.complete(self._env)):
            raise UsageError(f"there is no connection {name}", remedy=suggest(name, known))
        return shown(known[name])

    def _head(self, file: ProjectValues, name: str) -> ConnectionHead:
        settings = self._shown(file, name)
        needed = set(REFERENCE.findall(HIDDEN.sub("", str(settings)))) - os.environ.keys()
        return ConnectionHead(
            name,
            settings["type"],
            summary(settings),
            name in file.connections(None),
            [env for env in file.environments if name in file.connections(env)],
            sorted(needed and needed - EnvFile(self._project).values.keys()),
        )


def _text(settings: Map, key: str) -> str | None:
    return None if settings.get(key) is None else str(settings[key])
