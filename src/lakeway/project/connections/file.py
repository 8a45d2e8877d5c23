"""lakeway.yml, as values to change and to write back."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from lakeway.connectors.connections import overridden, without_values
from lakeway.core.errors import InvalidSettingsError
from lakeway.core.stored import inside, replace_text
from lakeway.definitions.editing.saving import with_values
from lakeway.definitions.editing.values import Map, refill, value_at
from lakeway.definitions.project_file import DEFAULT_ENVIRONMENT, FILE_NAME, ProjectFile
from lakeway.definitions.yaml_file import YamlFile
from lakeway.project.connections.env_file import EnvFile
from lakeway.project.connections.naming import name_secrets
from lakeway.project.documents import ConflictError, saving_lock


class ProjectValues:
    def __init__(self, project: Path) -> None:
        path = project / FILE_NAME
        content = path.read_bytes() if path.exists() else b""
        self.version, self.text = xxh3_64_hexdigest(content), content.decode()
        self.data: Map = YamlFile(self.text.removeprefix("\ufeff"), FILE_NAME).data

    @property
    def environments(self) -> dict[str, Map]:
        written = self.data.get("environments") or {DEFAULT_ENVIRONMENT: None}
        return {name: settings or {} for name, settings in written.items()}

    def connections(self, env: str | None) -> dict[str, Map]:
        """An environment's own, or with None those that all share."""
        return value_at(self.data, (*_under(env), "connections")) or {}

    def complete(self, env: str) -> dict[str, Map]:
        shared, own = self.connections(None), self.connections(env)
        return {name: overridden(shared.get(name, {}), own.get(name, {})) for name in shared | own}

    def environment(self, name: str) -> Map:
        """To change. A new one comes last, since the first owns the folder `lakehouse`."""
        self.data["environments"] = self.data.get("environments") or {DEFAULT_ENVIRONMENT: None}
        return _opened(self.data["environments"], name)

    def connection(self, env: str | None, name: str) -> Map:
        """To change."""
        if env is None and "connections" not in self.data:
            refill(self.data, [("connections", None), *self.data.items()])
        owner = self.data if env is None else self.environment(env)
        return _opened(_opened(owner, "connections"), name)

    def remove(self, env: str | None, name: str) -> None:
        if self.connections(env).pop(name, None) is not None and not self.connections(env):
            del value_at(self.data, _under(env))["connections"]


@contextmanager
def changing(project: Path, version: str) -> Iterator[ProjectValues]:
    """What the block changes is written if the whole is valid, with hidden secrets in .env."""
    with saving_lock(project):
        path, values = inside(project, FILE_NAME), ProjectValues(project)
        if values.version != version:
            cause = f"{FILE_NAME} has changed on disk since it was read, so nothing was written"
            raise ConflictError(cause, remedy="Load it again, and repeat your change.")
        old = deepcopy(values.data)
        yield values
        try:
            ProjectFile.parse(values.data).complete_environments()
        except InvalidSettingsError as error:
            raise InvalidSettingsError(list(map(without_values, error.problems))) from None
        env_file, body = EnvFile(project), values.text.removeprefix("\ufeff")
        secrets = name_secrets(old, values.data, env_file.values)
        text = values.text.removesuffix(body) + with_values(body, old, values.data, FILE_NAME)
        with env_file.storing(secrets):
            if text != values.text:
                replace_text(path, text)


def _under(env: str | None) -> tuple[str, ...]:
    return () if env is None else ("environments", env)


def _opened(parent: Map, key: str) -> Map:
    opened: Map = parent.get(key) or {}
    parent[key] = opened
    return opened
