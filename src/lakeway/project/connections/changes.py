"""Put what was edited where it belongs in lakeway.yml."""

import datetime as dt
from copy import deepcopy
from functools import partial
from typing import Any, Literal

from lakeway.connectors.connections import parse_connection
from lakeway.connectors.settings import CONNECTION_TYPES
from lakeway.core.errors import UsageError
from lakeway.core.settings import SettingError, problems_in
from lakeway.definitions.editing.values import Map, first_difference, insert, refill
from lakeway.project.connections.file import ProjectValues
from lakeway.project.connections.form_values import shown
from lakeway.project.connections.hiding import hidden

Scope = Literal["project", "environment"]


def change_connection(file: ProjectValues, env: str, name: str, new: Map, scope: Scope) -> None:
    """With the scope `project`, a key that the environment overrides still changes there."""
    old = shown(file.complete(env)[name])
    model = CONNECTION_TYPES[old["type"]]
    shared, own = (file.connections(each).get(name, {}) for each in (None, env))

    def spelling(key: str, written: Map) -> str | None:
        return next((each for each in written if key in model.respell_keys({each: None})), None)

    for key in old | new:
        if _is_same(old.get(key), new.get(key)):
            continue
        is_own = scope == "environment" or not shared or spelling(key, own)
        written = file.connection(env if is_own else None, name)
        spelt = spelling(key, written) or key
        if key in new:
            written[spelt] = _merged(written.get(spelt), old.get(key), new[key])
        elif not (is_own and (inherited := spelling(key, shared))):
            del written[spelt]
        elif scope == "project":
            del shared[inherited]
            written.pop(spelt)
        else:
            written[spelt] = _unset(new["type"], key)
    if not file.connections(env).get(name, True):
        file.remove(env, name)


def set_target(file: ProjectValues, env: str, name: str, given: dict[str, str | None]) -> None:
    """Of the environment `name`, which may be new. Its `target` is a connection of `env`."""
    target, is_new = given["target"], name not in file.environments
    if is_new and name.lower() in map(str.lower, file.environments):  # They would share a folder.
        raise SettingError(("environment",), "another one differs only in case", "Choose that one.")
    copied = {
        each: settings
        for each, settings in file.connections(env).items()
        if (each == target and (is_new or each not in file.complete(name)))
        or (is_new and _is_incomplete(file.connections(None).get(each)))
    }
    variables = file.environments[env].get("variables")
    settings = file.environment(name)
    if target and "target" not in settings:
        refill(settings, [("target", target), *settings.items()])
    for key, value in given.items():
        if value:
            insert(settings, key, value, behind="target")
        else:
            settings.pop(key, None)
    if is_new and variables:
        settings["variables"] = deepcopy(variables)
    for each, own in copied.items():
        file.connection(name, each).update(hidden(own))


def remove_connection(file: ProjectValues, env: str, name: str, scope: Scope) -> None:
    is_everywhere = scope == "project" and name in file.connections(None)
    for owner in [None, *file.environments] if is_everywhere else [env]:
        file.remove(owner, name)
    for each, settings in file.environments.items():
        if settings.get("target") == name and name not in file.complete(each):
            cause = f"{name} is the target of the environment {each}"
            raise UsageError(cause, remedy=f"Give {each} another target first.")


def _is_incomplete(shared: Map | None) -> bool:
    return shared is not None and bool(problems_in(partial(parse_connection, shared)))


def _is_same(one: Any, other: Any) -> bool:
    return first_difference(one, other, ("",)) is None


def _merged(written: Any, old: Any, new: Any) -> Any:
    """What was not edited stays as it is written, even a secret."""
    if written is not None and _is_same(old, new):
        return written
    if not all(isinstance(each, dict) for each in (written, old, new)):
        return new
    return {key: _merged(written.get(key), old.get(key), item) for key, item in new.items()}


def _unset(type_: str, key: str) -> Any:
    """What an override must say, so that the project's value does not show through."""
    fields = CONNECTION_TYPES[type_].model_fields
    field = next((each for name, each in fields.items() if key == (each.alias or name)), None)
    if field is None:
        cause = f"the other environments' connection has {key}, which this type does not take"
        raise SettingError(("type",), cause, "Make a connection of another name.")
    default = field.get_default(call_default_factory=True)
    return f"{default.total_seconds():g}s" if isinstance(default, dt.timedelta) else default
