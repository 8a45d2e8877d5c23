"""A project's pipelines, read and checked."""

from functools import cached_property
from typing import TYPE_CHECKING

from lakeway.activities.flow import RunFlow
from lakeway.activities.pipeline import CallPipeline
from lakeway.core.errors import (
    InvalidSettingsError,
    LakewayError,
    UsageError,
    require_none,
)
from lakeway.core.parameters import bind
from lakeway.core.templates import is_template, templates_in
from lakeway.definitions.folder import Folder
from lakeway.definitions.graph import Node
from lakeway.definitions.pipeline import Pipeline
from lakeway.definitions.project_file import Setup
from lakeway.definitions.validation import Validation, is_always_disabled
from lakeway.definitions.yaml_file import YamlFile

if TYPE_CHECKING:
    from lakeway.definitions.flows import Flows

MAX_CALL_DEPTH = 20


class Pipelines:
    """Each is read once, with those that it calls, so that an edit does not reach a run midway."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.known: dict[str, Pipeline] = {}
        self._invalid: dict[str, UsageError] = {}
        self.folder = Folder(setup.project, "pipelines", setup.drafts)

    @cached_property
    def flows(self) -> "Flows":
        from lakeway.definitions.flows import Flows  # It needs the SQL parser.

        return Flows(self.setup)

    def get(self, name: str, callers: tuple[str, ...] = ()) -> Pipeline:
        self._require_callable(name, callers)
        if name in self._invalid:
            raise self._invalid[name]
        if name not in self.known:
            try:
                self.known[name] = self._read(name, callers)
            except UsageError as error:
                self._invalid[name] = error
                raise
        return self.known[name]

    def activity_names(self) -> set[str] | None:
        """Of those that were read. None if a template names another."""
        nodes = [node for pipeline in self.known.values() for node in pipeline.nodes.values()]
        calls = (each.settings.get("pipeline") for each in nodes if each.activity is CallPipeline)
        return None if any(map(is_template, calls)) else {each.name for each in nodes}

    def _require_callable(self, name: str, callers: tuple[str, ...]) -> None:
        if name in callers or len(callers) > MAX_CALL_DEPTH:
            chain = " -> ".join([*callers, name])
            cause = f"pipelines call each other, or nest past {MAX_CALL_DEPTH} levels: {chain}"
            raise UsageError(cause, remedy="Use a loop.")
        self.folder.require(name)

    def _read(self, name: str, callers: tuple[str, ...]) -> Pipeline:
        file = self.folder.read(name)
        with file.locating():
            pipeline = Pipeline.parse(name, file)
        validation = Validation(pipeline, self.setup.environment.variables, self.setup.connections)
        problems: list[LakewayError] = list(map(file.located, validation.problems()))
        for node in (
            each for each in pipeline.nodes.values() if each.activity in (CallPipeline, RunFlow)
        ):
            if not any(map(is_always_disabled, [node, *pipeline.containers_of(node.name)])):
                problems += self._call_problems(node, file, (*callers, name))
        require_none(problems)
        return pipeline

    def _call_problems(
        self, node: Node, file: YamlFile, callers: tuple[str, ...]
    ) -> list[LakewayError]:
        key = "flow" if node.activity is RunFlow else "pipeline"
        name, given = node.settings.get(key), node.settings.get("params", {})
        if not (isinstance(name, str) and isinstance(given, dict)) or is_template(name):
            return []
        try:
            parameters = (
                self.flows.get(name) if key == "flow" else self.get(name, callers).settings
            ).parameters
        except UsageError as error:
            is_located = error.place or isinstance(error, InvalidSettingsError)
            return error.problems if is_located else [file.error((*node.path, key), str(error))]
        values = {key: None if any(templates_in(each)) else each for key, each in given.items()}
        try:
            bind(parameters, values, None, "Give it under `params`.")
        except UsageError as error:
            return [file.error((*node.path, "params"), str(error))]
        return []
