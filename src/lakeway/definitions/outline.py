"""A pipeline or a flow as nodes and links. It may be half built, so nothing is checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, get_args

from lakeway.activities import ACTIVITIES
from lakeway.activities.base import Container
from lakeway.core.settings import KeyPath
from lakeway.definitions.folder import Kind
from lakeway.definitions.graph import Condition, as_conditions
from lakeway.flows.steps import STEPS, Sink, Step
from lakeway.formats.export import plain

CONDITIONS = list(get_args(get_args(Condition)[0]))


@dataclass(frozen=True)
class OutlineLink:
    source: str
    output: str  # a condition, or a step's branch
    target: str
    input: str  # the setting that names the source
    is_in_sql: bool = False


@dataclass
class OutlineNode:
    name: str
    path: KeyPath
    type: str
    settings: dict[str, Any]
    inputs: list[str]
    outputs: list[str]
    branches: list["OutlineGraph"] = field(default_factory=list)


@dataclass
class OutlineGraph:
    path: KeyPath
    nodes: list[OutlineNode]
    links: list[OutlineLink]

    def upstream_of(self, name: str) -> set[str]:
        """With itself."""
        found = {name}
        while new := {each.source for each in self.links if each.target in found} - found:
            found |= new
        return found

    def all_nodes(self) -> Iterator[OutlineNode]:
        for node in self.nodes:
            yield node
            yield from (each for graph in node.branches for each in graph.all_nodes())


@dataclass
class Outline:
    settings: dict[str, Any]  # all but its graphs
    graphs: list[OutlineGraph]


def outline(data: Any, kind: Kind) -> Outline:
    data = _mapping(data)
    graphs = (
        [_steps(_mapping(data.get("steps")))]
        if kind == "flows"
        else [_activities(data.get(key), (key,)) for key in ("activities", "on_failure")]
    )
    return Outline(_without(data, graphs, ()), graphs)


def _activities(written: Any, at: KeyPath) -> OutlineGraph:
    graph = OutlineGraph(at, [], [])
    for name, own in _mapping(written).items():
        own, path = _mapping(own), (*at, name)
        activity = ACTIVITIES.get(_type_of(own))
        keys = activity.branches(own) if activity and issubclass(activity, Container) else []
        branches = [_activities(_inside(own, each), path + each) for each in keys]
        settings = _without(own, branches, path)
        graph.nodes.append(
            OutlineNode(name, path, _type_of(own), settings, ["after"], CONDITIONS, branches)
        )
        graph.links += [
            OutlineLink(source, str(condition).lower(), name, "after")
            for source, given in _mapping(as_conditions(own.get("after"))).items()
            for condition in (given if isinstance(given, list) else [given])
            if source in written and str(condition).lower() in CONDITIONS
        ]
    return graph


def _steps(written: dict[str, Any]) -> OutlineGraph:
    graph = OutlineGraph(("steps",), [], [])
    for name, own in written.items():
        step = STEPS.get(_type_of(_mapping(own)), Step)
        own = step.respell_keys(_mapping(own))
        inputs = [key for key in step.input_keys if key in step.model_fields]
        outputs = [] if step is Sink else step.branches_in(own)
        settings = _without(own, [], ())
        graph.nodes.append(
            OutlineNode(name, ("steps", name), _type_of(own), settings, inputs, outputs)
        )
        for path, reference in step.inputs_in(own, written.keys() - {name}):
            source, _, branch = reference.partition(".")
            link = OutlineLink(source, branch, name, str(path[0]), is_in_sql=path[0] not in inputs)
            if source in written and link not in graph.links:
                graph.links.append(link)
    return graph


def _without(written: dict[str, Any], graphs: list[OutlineGraph], at: KeyPath) -> dict[str, Any]:
    """As JSON, with `to: TABLE` spelt out."""
    left_out = {each.path[len(at)] for each in graphs}
    settings = {key: plain(value) for key, value in written.items() if key not in left_out}
    return settings | ({"to": {"table": to}} if isinstance(to := settings.get("to"), str) else {})


def _inside(written: Any, keys: KeyPath) -> Any:
    return reduce(lambda value, key: _mapping(value).get(str(key)), keys, written)


def _type_of(written: dict[str, Any]) -> str:
    return str(written.get("type", "")).lower()


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
