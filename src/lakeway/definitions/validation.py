"""Find the mistakes inside a pipeline's activities, without touching any system."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from lakeway.activities.base import TO_TEMPLATES, Activity
from lakeway.activities.for_each import ForEach
from lakeway.activities.simple import Set
from lakeway.connectors.connections import Connections
from lakeway.core.errors import LakewayError, require_none, suggest
from lakeway.core.settings import KeyPath, SettingError, Settings, problems_in
from lakeway.core.templates import is_template, references, templates_in, texts_in
from lakeway.definitions.graph import Graph, Head, Node, Policy
from lakeway.definitions.pipeline import Pipeline

RUN_FIELDS = {"id", "pipeline", "environment", "started"}
_ACTIVITY_FIELDS = ("status", "output", "error", "withheld")
_DATA_FACTORY_EXPRESSION = re.compile(
    r"(?i)(^@|@\{)(pipeline|activity|item|variables|dataset|trigger|utcnow|concat|formatDateTime)\("
)
_SET_ELSEWHERE = (
    "Its `set` must be upstream. What is set inside a for_each stays with each item: "
    "read the loop's output.results."
)

# The names that a template can read, each with its keys where those are known.
Known = Mapping[str, set[str] | None]


@dataclass
class Validation:
    pipeline: Pipeline
    variables: Collection[str]
    connections: Connections

    def problems(self) -> Iterator[SettingError]:
        pipeline = self.pipeline
        known: Known = {"vars": set(self.variables), "run": RUN_FIELDS}
        for name, parameter in pipeline.settings.parameters.items():
            for path, text in templates_in(parameter.default, ("parameters", name, "default")):
                yield from self._of_template(text, known, path)
        known = {**known, "params": set(pipeline.settings.parameters), "activities": set()}
        yield from self._of_graph(pipeline.main, known)
        known = _with(_after(known, pipeline.main.readable), "run", ["error"])
        yield from self._of_graph(pipeline.on_failure, known)

    def _of_graph(self, graph: Graph, around: Known) -> Iterator[SettingError]:
        for name, node in graph.nodes.items():
            yield from self._of_settings(Policy, node.policy, node.path)
            if is_always_disabled(node):
                continue
            yield from self._of_settings(node.activity, node.settings, node.path)
            yield from _data_factory_expressions(node.settings, node.path)
            templates = list(templates_in(node.policy | node.settings))
            if not (templates or node.branches):
                continue
            upstream = (graph.nodes[each] for each in graph.upstream_of(name))
            known = _after(around, [each for up in upstream for each in (up, *up.passed_on)])
            inside = _inside(known, node)
            for path, text in templates:
                own = known
                if (
                    node.container
                    and node.container.is_loop
                    and path in node.container.late_templates
                ):
                    own = _after(inside, node.branches["activities",].readable)
                reads_rows = path[:2] in TO_TEMPLATES
                yield from self._of_template(text, own, node.path + path, reads_rows=reads_rows)
            for branch in node.branches.values():
                yield from self._of_graph(branch, inside)

    def _of_settings(
        self, type_: type[Settings], written: dict[str, Any], under: KeyPath
    ) -> Iterator[SettingError]:
        keys = type_.key_names()
        for key in written:
            if key not in keys:
                remedy = suggest(key, [*keys, *Head.key_names(), *Policy.key_names()])
                yield SettingError((*under, key), "unknown key", remedy)
        # What a template gives is checked when it has a value.
        late = getattr(type_, "late_templates", ())
        templates = [path for path, _ in templates_in(written) if path[:2] not in late]

        def check() -> None:
            settings = type_.parse({key: written[key] for key in keys if key in written})
            is_known = not any(path[-1] in ("connection", "function") for path in templates)
            if is_known and isinstance(settings, Activity):
                require_none(settings.mistakes(self.connections))

        for problem in problems_in(check):
            if not is_open(problem, templates):
                yield SettingError(under + problem.path, problem.cause, problem.remedy)

    def _of_template(
        self, text: str, known: Known, path: KeyPath, *, reads_rows: bool = False
    ) -> Iterator[SettingError]:
        """With `reads_rows`, any further name may be a column."""
        try:
            reads = references(text)
        except LakewayError as error:
            if not reads_rows:
                yield SettingError(path, error.cause, error.remedy)
            return
        for keys in (each for each in reads if len(each) > 1 or not reads_rows):
            if (remedy := self._remedy_if_undefined(keys, known, path)) is not None:
                yield SettingError(path, f"{'.'.join(keys)} is not defined here", remedy)

    def _remedy_if_undefined(self, keys: tuple[str, ...], known: Known, at: KeyPath) -> str | None:
        nodes = self.pipeline.nodes
        match keys:
            case ("item" | "items" | "index" as root,) if root not in known:
                return "It has a value only inside a loop."
            case ("now" | "utcnow" | "today",):
                return "The time is run.started."
            case (root,) if root not in known:
                return suggest(root, known)
            case (root, key) if (names := known.get(root)) is not None and key not in names:
                if root == "activities" and key in nodes:
                    return self._way_to(key, at)
                if root == "vars" and key in _assigned(nodes.values()):
                    return _SET_ELSEWHERE
                if longer := [each for each in names if re.match(rf"{re.escape(key)}\W", each)]:
                    return f"Write {root}['{min(longer)}']."
                return suggest(key, names)
            case ("activities", name, key) if key not in _ACTIVITY_FIELDS:
                return f"Write activities.{name}.output.{key}, or its status or error."
            case ("activities", name, "output", key) if name in nodes:
                if (given := nodes[name].output_keys) is not None and key not in given:
                    return suggest(key, given)
        return None

    def _way_to(self, name: str, reader: KeyPath) -> str:
        containers = self.pipeline.containers_of(name)
        around = [each for each in containers if reader[: len(each.path)] != each.path]
        if loop := next((each for each in around if each.activity is ForEach), None):
            return f"It runs for each item: read activities.{loop.name}.output.results."
        if reader[: len(path := self.pipeline.nodes[name].path)] == path:
            return (
                "An activity cannot read its own output. A `set` carries a value to the next round."
            )
        return f"Add {around[0].name if around else name} to `after`, or link it on the canvas."


def _data_factory_expressions(settings: dict[str, Any], under: KeyPath) -> Iterator[SettingError]:
    for path, text in texts_in(settings, under):
        if _DATA_FACTORY_EXPRESSION.search(text):
            remedy = "Write a template, such as {{ params.NAME }} or {{ activities.NAME.output }}."
            yield SettingError(path, "this is an expression of Data Factory", remedy)


def is_open(problem: SettingError, templates: Iterable[KeyPath]) -> bool:
    """Whether it may go away once these templates have values."""
    is_about_a_key = problem.cause.startswith(("unknown key", "not an option"))
    return not is_about_a_key and any(problem.path[: len(each)] == each for each in templates)


def is_always_disabled(node: Node) -> bool:
    written = node.policy.get("disabled")
    return not is_template(written) and str(written).lower() not in ("false", "none")


def _with(known: Known, root: str, names: Iterable[str]) -> Known:
    return {**known, root: {*(known.get(root) or ()), *names}}


def _after(known: Known, nodes: list[Node]) -> Known:
    variables = set(known["vars"] or ())
    for node in nodes:
        if node.activity is ForEach:
            variables -= _accumulated(node)
        variables |= _assigned([node])
    return _with({**known, "vars": variables}, "activities", (each.name for each in nodes))


def _accumulated(loop: Node) -> set[str]:
    """What each item sets from its earlier value. Nobody then means that from before the loop."""
    found = set()
    for graph in loop.branches["activities",].with_inner_graphs():
        for node in (each for each in graph.nodes.values() if each.activity is Set):
            for path, text in templates_in(node.settings.get("variables")):
                if path and re.search(rf"\bvars\.{re.escape(str(path[0]))}\b", text):
                    found.add(str(path[0]))
    return found


def _inside(known: Known, node: Node) -> Known:
    if node.activity is ForEach:
        return {**_with(known, "items", [node.name]), "item": None, "index": None}
    if node.container and node.container.is_loop:  # A round has the variables of the one before.
        return {**_with(known, "vars", _assigned(node.passed_on)), "index": None}
    return known


def _assigned(nodes: Iterable[Node]) -> set[str]:
    written = (node.settings.get("variables") for node in nodes if node.activity is Set)
    return {name for each in written if isinstance(each, dict) for name in each}
