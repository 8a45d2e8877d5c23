"""flows/NAME.yml: parameters, and a graph of steps."""

import re
from collections.abc import Iterator
from functools import partial
from graphlib import CycleError
from typing import Annotated, Any

from pydantic import Field

from lakeway.core.errors import LakewayError, UsageError, require_none, suggest
from lakeway.core.settings import KeyPath, SettingError, Settings, checked_by, problems_in
from lakeway.core.templates import is_template, references, templates_in
from lakeway.core.wording import listing
from lakeway.definitions.folder import Folder
from lakeway.definitions.outline import outline
from lakeway.definitions.pipeline import Parameters
from lakeway.definitions.project_file import Setup
from lakeway.definitions.validation import RUN_FIELDS, is_open
from lakeway.definitions.yaml_file import YamlFile
from lakeway.flows.blame import syntax_mistakes
from lakeway.flows.build import MAX_PARTS
from lakeway.flows.flow import Flow, Written
from lakeway.flows.settings import late_templates
from lakeway.flows.steps import STEPS, CallFlow, Sink, Source

STEP_NAME = r"[^./\x00-\x1f]{1,100}"


def _require_type(name: str) -> None:
    if name.lower() not in STEPS:
        raise UsageError(f"unknown step type {name!r}", remedy=suggest(name, STEPS))


class StepHead(Settings):
    type: Annotated[str, checked_by(_require_type)]
    description: str | None = None


class FlowFile(Settings):
    description: str | None = None
    parameters: Parameters = Field(default_factory=dict)
    steps: Annotated[dict[str, dict[str, Any]], Field(min_length=1, max_length=MAX_PARTS)]


class Flows:
    """Each is read and checked once. No system is touched, so columns are not known yet."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._known: dict[str, Flow] = {}
        self.folder = Folder(setup.project, "flows", setup.drafts)

    def get(self, name: str, callers: tuple[str, ...] = ()) -> Flow:
        if name in callers:
            raise UsageError(f"flows call each other: {' -> '.join([*callers, name])}")
        if name not in self._known:
            self._known[name] = self._checked(name, self.folder.read(name), callers)
        return self._known[name]

    def up_to(self, name: str, reference: str) -> Flow:
        """All of it or, if other steps have mistakes, those that this one needs."""
        try:
            return self.get(name)
        except UsageError as error:
            file, step = self.folder.read(name), reference.partition(".")[0]
            [graph] = outline(file.data, "flows").graphs
            needed = graph.upstream_of(step)
            others = {each.path for each in graph.nodes if each.name not in needed}
            is_there = any(each.name == step for each in graph.nodes)
            if not (is_there and {getattr(e, "keys", ())[:2] for e in error.problems} <= others):
                raise
        file.data["steps"] = {key: own for key, own in file.data["steps"].items() if key in needed}
        return self._checked(name, file, ())

    def _checked(self, name: str, file: YamlFile, callers: tuple[str, ...]) -> Flow:
        with file.locating():
            flow = self._parse(name, file)
            require_none(_of_links(flow))
            require_none(_of_cycles(flow))
            require_none(self._of_steps(flow, (*callers, name)))
        return flow

    def _parse(self, name: str, file: YamlFile) -> Flow:
        settings, steps, problems = FlowFile.parse(file.data), {}, list[SettingError]()
        for step, data in settings.steps.items():
            head = {key: data[key] for key in StepHead.key_names() if key in data}
            if not re.fullmatch(STEP_NAME, step):
                problems.append(SettingError(("steps", step), "not a valid name", "Use no . or /."))
            elif found := problems_in(partial(StepHead.parse, head), ("steps", step)):
                problems += found
            else:
                type_ = STEPS[head["type"].lower()]
                own = {key: value for key, value in data.items() if key not in head}
                steps[step] = Written(step, type_, type_.respell_keys(own))
        require_none(problems)
        return Flow(name, settings.parameters, steps, file.error, self.get)

    def _of_steps(self, flow: Flow, callers: tuple[str, ...]) -> Iterator[SettingError]:
        for step in flow.steps.values():
            late = late_templates(step.type)
            templates = list(templates_in(step.settings))
            unknown = [
                path for path, _ in templates if path[:1] not in late and path[:2] not in late
            ]
            for problem in problems_in(partial(self._check, step, unknown, callers)):
                if not is_open(problem, unknown):
                    yield SettingError(step.path + problem.path, problem.cause, problem.remedy)
            for path, text in (
                each for each in templates if step.type is not Sink or each[0] in unknown
            ):
                yield from self._of_template(flow, step.path + path, text)

    def _check(self, written: Written, unknown: list[KeyPath], callers: tuple[str, ...]) -> None:
        step = written.type.parse(written.settings)
        require_none(syntax_mistakes(step))
        if isinstance(step, Source | Sink) and not any("connection" in path for path in unknown):
            require_none(step.mistakes(self._setup.connections))
        if isinstance(step, CallFlow) and not is_template(step.flow):
            try:
                self.get(step.flow, callers)
            except UsageError as error:
                raise SettingError(("flow",), str(error.problems[0])) from None

    def _of_template(self, flow: Flow, path: KeyPath, text: str) -> Iterator[SettingError]:
        known = {"params": flow.parameters.keys(), "run": RUN_FIELDS, "vars": None}
        try:
            reads = references(text)
        except LakewayError as error:
            yield SettingError(path, error.cause, error.remedy)
            return
        for root, *keys in reads:
            if root not in known and not keys:
                yield SettingError(
                    path, f"{root} is not defined in a flow", "Pass it as a parameter."
                )
            elif len(keys) == 1 and (names := known.get(root)) is not None and keys[0] not in names:
                yield SettingError(
                    path, f"{root}.{keys[0]} is not defined", suggest(keys[0], names)
                )


def _of_links(flow: Flow) -> Iterator[SettingError]:
    names = [
        f"{name}.{branch}".rstrip(".")
        for name, step in flow.steps.items()
        for branch in step.type.branches_in(step.settings)
    ]
    for name, step in flow.steps.items():
        for path, reference in flow.inputs_of(name):
            if reference in flow.steps and reference not in names:
                own = [each for each in names if each.startswith(f"{reference}.")]
                yield SettingError(
                    step.path + path, f"{reference} has branches", f"Choose from {listing(own)}."
                )
            elif reference not in names:
                remedy = suggest(reference, set(names) - {name})
                yield SettingError(step.path + path, f"no step is named {reference}", remedy)


def _of_cycles(flow: Flow) -> Iterator[SettingError]:
    try:
        flow.upstream_of(*flow.steps)
    except CycleError as error:
        cause = f"these read each other: {' -> '.join(error.args[1])}"
        yield SettingError(("steps", error.args[1][0]), cause, "Remove one of the links.")
