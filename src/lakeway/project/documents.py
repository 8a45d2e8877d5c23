"""Pipelines and flows as texts that an editor opens, checks and saves."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from lakeway.activities import ACTIVITIES
from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.settings import KeyPath
from lakeway.core.stored import inside, private_folder, replace_text
from lakeway.definitions.editing import Edit, Edited, Rename, edited
from lakeway.definitions.flows import Flows
from lakeway.definitions.folder import Folder, Kind
from lakeway.definitions.outline import Outline, OutlineGraph, outline
from lakeway.definitions.pipelines import Pipelines
from lakeway.definitions.project_file import Setup
from lakeway.definitions.validation import RUN_FIELDS
from lakeway.flows import debug_settings
from lakeway.project.renaming import calling_new_name, nodes_in, require_no_state_by_name

_EMPTY = {"pipelines": "activities: {}\n", "flows": "steps: {}\n"}


class ConflictError(UsageError):
    """The file is no longer the one that was opened."""


def saving_lock(project: Path) -> FileLock:
    return FileLock(private_folder(project) / "saving.lock")


@dataclass(frozen=True)
class Saved:
    text: str
    version: str


class Documents:
    """Those of one kind. What is checked or outlined is the draft, if there is one."""

    def __init__(self, setup: Setup, kind: Kind) -> None:
        self._setup, self._kind = setup, kind
        self._folder = Folder(setup.project, kind, setup.drafts)

    def versions(self) -> dict[str, str]:
        files = self._folder.files.items()
        return {name: _version(path) for name, path in files if path.is_file()}

    def read(self, name: str) -> Saved:
        version = _version(self._path(name))  # First, so that a change meanwhile is a conflict.
        return Saved(self._folder.saved_text(name), version)

    def create(self, name: str, text: str | None = None) -> Saved:
        with saving_lock(self._setup.project):
            path = self._free_path(name)
            path.parent.mkdir(exist_ok=True)
            return _written(path, _EMPTY[self._kind] if text is None else text)

    def save(self, name: str, text: str, version: str) -> Saved:
        with saving_lock(self._setup.project):
            return _written(self._unchanged(name, version), text)

    def edited(self, name: str, text: str, edits: Sequence[Edit]) -> Edited:
        """Nothing is saved."""
        renamed = {each.path[-1] for each in edits if isinstance(each, Rename) and each.path}
        if renamed and self._kind == "pipelines":
            own = (each for each in nodes_in(self._saved(self._kind), name) if each.name in renamed)
            require_no_state_by_name(own, self._setup.connections)
        return edited(text, self._kind, edits)

    def rename(self, name: str, new: str, version: str) -> None:
        """The files that call it follow."""
        with saving_lock(self._setup.project):
            self._unchanged(name, version)
            path = self._free_path(new, instead_of=name)
            if self._kind == "pipelines":
                own = nodes_in(self._saved(self._kind), name)
                require_no_state_by_name(own, self._setup.connections)
            callers = {
                inside(self._setup.project, folder.place_of(each)): text
                for folder in map(self._saved, get_args(Kind))
                for each, text in calling_new_name(folder, self._kind, name, new).items()
            }
            for caller, text in callers.items():
                replace_text(caller, text)
            self._folder.require(name).rename(path)
            if self._kind == "flows":
                debug_settings.rename(self._setup.project, name, new)

    def delete(self, name: str, version: str) -> None:
        with saving_lock(self._setup.project):
            self._unchanged(name, version)
            self._folder.require(name).unlink()

    def outline(self, name: str) -> Outline:
        self._path(name)
        return outline(self._folder.read(name).data, self._kind)

    def problems(self, name: str) -> list[LakewayError]:
        try:
            (Pipelines if self._kind == "pipelines" else Flows)(self._setup).get(name)
        except UsageError as error:
            return error.problems
        return []

    def readable_at(self, name: str, path: KeyPath) -> list[str]:
        """What the templates of a node may read, such as `params.region`."""
        found = self.outline(name)
        parameters = found.settings.get("parameters")
        return [
            *(_spelt("params", each) for each in parameters or () if isinstance(parameters, dict)),
            *(_spelt("vars", each) for each in self._setup.environment.variables),
            *(f"run.{each}" for each in sorted(RUN_FIELDS)),
            *(_earlier_outputs(found.graphs, path) if self._kind == "pipelines" else ()),
        ]

    def _path(self, name: str) -> Path:
        return inside(self._setup.project, self._folder.place_of(name))

    def _saved(self, kind: Kind) -> Folder:
        return Folder(self._setup.project, kind, {})

    def _free_path(self, name: str, instead_of: str = "") -> Path:
        if not re.fullmatch(r"\w[\w -]{0,99}", name):
            raise UsageError(f"{name!r} cannot name a file", remedy="Use letters, digits, - and _.")
        if name.lower() in (each.lower() for each in self._folder.files if each != instead_of):
            raise ConflictError(f"{name} exists already", remedy="Choose another name.")
        return inside(self._setup.project, f"{self._kind}/{name}.yml")

    def _unchanged(self, name: str, version: str) -> Path:
        if name not in self._folder.files or _version(self._path(name)) != version:
            cause = f"{name} has changed on disk since it was opened, so nothing was written"
            raise ConflictError(cause, remedy="Choose which version to keep.")
        return self._path(name)


def _earlier_outputs(graphs: list[OutlineGraph], path: KeyPath) -> list[str]:
    names: list[str] = []
    for graph in graphs:
        own = next((each for each in graph.nodes if path[: len(each.path)] == each.path), None)
        earlier = graph.upstream_of(own.name) - {own.name} if own else set()
        if path[0] == "on_failure" and graph.path == ("activities",):
            earlier = {each.name for each in graph.nodes}
        for node in (each for each in graph.nodes if each.name in earlier):
            activity, start = ACTIVITIES.get(node.type), _spelt("activities", node.name)
            names += [f"{start}.output.{key}" for key in getattr(activity, "output_keys", ())]
            names += [f"{start}.{key}" for key in ("output", "status", "error")]
            if node.type == "set" and isinstance(given := node.settings.get("variables"), dict):
                names += [_spelt("vars", each) for each in given]
        if own and own.type == "for_each":
            names += ["item", "index"]
        names += _earlier_outputs(own.branches, path) if own else []
    return names


def _spelt(root: str, key: str) -> str:
    return f"{root}.{key}" if key.isidentifier() else f"{root}[{key!r}]"


def _written(path: Path, text: str) -> Saved:
    replace_text(path, text)
    return Saved(text, xxh3_64_hexdigest(text.encode()))


def _version(path: Path) -> str:
    return xxh3_64_hexdigest(path.read_bytes())
