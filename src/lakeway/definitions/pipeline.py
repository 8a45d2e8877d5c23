"""pipelines/NAME.yml: parameters, and graphs of activities."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from lakeway.activities.base import Branch, Container
from lakeway.activities.until import Until
from lakeway.core.errors import UsageError, require_none, suggest
from lakeway.core.form_hints import FormHints
from lakeway.core.parameters import Parameter
from lakeway.core.settings import ANY_CASE, KeyPath, SettingError, Settings, problems_in
from lakeway.core.templates import as_template
from lakeway.definitions.graph import Graph, Head, Node, Policy, activity_type
from lakeway.definitions.project_file import MAY_BE_EMPTY
from lakeway.definitions.yaml_file import YamlFile

ACTIVITY_NAME = r"[^][/\x00-\x1f]{1,200}"
MAX_ACTIVITIES = 2000

Parameters = Annotated[dict[str, Annotated[Parameter, MAY_BE_EMPTY]], MAY_BE_EMPTY]
Overlap = Annotated[Literal["queue", "allow", "fail"], ANY_CASE]


class PipelineFile(Settings):
    description: str | None = None
    """What the pipeline is for."""
    parameters: Parameters = Field(default_factory=dict)
    activities: Annotated[dict[str, Any], Field(min_length=1)]
    on_failure: Branch = Field(default_factory=dict)
    overlap: Overlap = "queue"
    """What a real run does while another of this pipeline and environment is active: wait its turn,
    run beside it, or fail."""

    form = FormHints(
        main=["description", "overlap"], omit=["parameters", "activities", "on_failure"]
    )


@dataclass(frozen=True)
class Pipeline:
    name: str
    settings: PipelineFile
    main: Graph
    on_failure: Graph
    file: YamlFile

    @classmethod
    def parse(cls, name: str, file: YamlFile) -> "Pipeline":
        """Its structure is sound. `validation` checks what is inside the activities."""
        settings, reader = PipelineFile.parse(file.data), _Reader()
        main = reader.graph(settings.activities, ("activities",))
        on_failure = reader.graph(settings.on_failure, ("on_failure",))
        require_none(reader.problems)
        pipeline = cls(name, settings, main, on_failure, file)
        require_none(pipeline._unknown_links())
        require_none(filter(None, (graph.cycle() for graph in pipeline.graphs.values())))
        return pipeline

    @cached_property
    def graphs(self) -> dict[KeyPath, Graph]:
        roots = (self.main, self.on_failure)
        return {graph.path: graph for root in roots for graph in root.with_inner_graphs()}

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """At any depth."""
        return {name: node for graph in self.graphs.values() for name, node in graph.nodes.items()}

    def node(self, name: str, option: str) -> Node:
        if name not in self.nodes:
            remedy = suggest(name, self.nodes)
            raise UsageError(f"{self.name} has no activity {name}", place=option, remedy=remedy)
        return self.nodes[name]

    def place_of(self, node: Node) -> str:
        return self.file.place_of(node.path)

    def containers_of(self, name: str) -> list[Node]:
        path = self.nodes[name].path
        return [each for each in self.nodes.values() if path[:-1][: len(each.path)] == each.path]

    def needed_for(self, name: str) -> set[str]:
        """The activity, those around it, and all that must run before."""
        return self._with(name, Graph.upstream_of)

    def following(self, name: str) -> set[str]:
        """The activity, those around it, and all that may run after."""
        around = self.containers_of(self.node(name, "--from").name)
        rounds = [each.name for each in around if each.activity is Until]  # Each follows the last.
        return self._with([*rounds, name][0], Graph.downstream_of)

    def _with(self, name: str, related: Callable[[Graph, str], list[str]]) -> set[str]:
        around = self.containers_of(name)
        whole = [name]
        for node in [*around, self.nodes[name]]:
            whole += related(self.graphs[node.path[:-1]], node.name)
        inner = Graph((), {each: self.nodes[each] for each in whole}).with_inner_graphs()
        return {each.name for each in around} | {each for graph in inner for each in graph.nodes}

    def _unknown_links(self) -> Iterator[SettingError]:
        for graph in self.graphs.values():
            for node in graph.nodes.values():
                for name in sorted(node.head.after.keys() - graph.nodes.keys()):
                    cause = f"no activity is named {name}"
                    remedy = suggest(name, graph.nodes.keys() - {node.name})
                    if name in self.nodes:
                        cause = f"{name} is not beside it, in the same list of activities"
                        remedy = "Link the activities that hold them."
                    yield SettingError((*node.path, "after"), cause, remedy)


@dataclass
class _Reader:
    names: set[str] = field(default_factory=set)
    problems: list[SettingError] = field(default_factory=list)

    def graph(self, data: Any, path: KeyPath) -> Graph:
        if not isinstance(data or {}, dict):
            remedy = "Write each as NAME: with its `type` below."
            self.problems.append(SettingError(path, "expected activities by name", remedy))
            data = {}
        nodes = (self._node(name, each, (*path, name)) for name, each in (data or {}).items())
        return Graph(path, {node.name: node for node in nodes if node})

    def _node(self, name: str, data: Any, path: KeyPath) -> Node | None:
        head = _part(data, Head) if isinstance(data, dict) else data
        if problems := [
            *self._name_problems(name, path),
            *problems_in(lambda: Head.parse(head), path),
        ]:
            self.problems += problems
            return None
        activity, policy = activity_type(head["type"]), _part(data, Policy)
        settings = {
            key: as_template(value) if key in activity.expressions else value
            for key, value in data.items()
            if key not in head and key not in policy
        }
        branches = {
            branch: self.graph(_taken_out(settings, branch), path + branch)
            for branch in (activity.branches(data) if issubclass(activity, Container) else ())
        }
        return Node(name, path, Head.parse(head), policy, settings, branches)

    def _name_problems(self, name: str, path: KeyPath) -> Iterator[SettingError]:
        if name == "on_failure":
            yield SettingError(
                path, "this is no activity", "Put it at the top, beside `activities`."
            )
        if name in self.names:
            cause = "another activity of this pipeline has the same name"
            yield SettingError(path, cause, "Rename one of them.")
        if not re.fullmatch(ACTIVITY_NAME, name):
            yield SettingError(
                path, "not a valid name", "Use up to 200 characters, and no [ ] or /."
            )
        self.names.add(name)
        if len(self.names) == MAX_ACTIVITIES + 1:
            remedy = "Use for_each, or move some to a pipeline of their own."
            yield SettingError(path, f"past the limit of {MAX_ACTIVITIES:,} activities", remedy)


def _part(data: dict[str, Any], settings: type[Settings]) -> dict[str, Any]:
    return {key: data[key] for key in settings.key_names() if key in data}


def _taken_out(settings: dict[Any, Any], branch: KeyPath) -> Any:
    """An empty branch is left in its place."""
    key, *rest = branch
    if rest:
        settings[key] = copy(settings[key])  # An alias may share it.
        return _taken_out(settings[key], tuple(rest))
    if key not in settings:
        return None
    found, settings[key] = settings[key], {}
    return found
