"""Read a project's pipelines, and find their mistakes without touching any system."""

from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from lakeway.activities.base import TO_TEMPLATES
from lakeway.connectors.connections import Connections
from lakeway.core.errors import (
    LakewayError,
    UsageError,
    require_none,
    suggest,
)
from lakeway.core.settings import KeyPath, SettingError, problems_in
from lakeway.core.templates import references, templates_in
from lakeway.definitions.pipeline import NODE_KEYS, Node, Pipeline
from lakeway.definitions.yaml_file import YamlFile

RUN_FIELDS = ("id", "pipeline", "environment", "started")


def pipeline_files(project: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(project.glob("pipelines/[!.]*")):
        if path.suffix.lower() in (".yml", ".yaml") and files.setdefault(path.stem, path) != path:
            raise UsageError(f"two files in pipelines/ are named {path.stem}", remedy="Keep one.")
    return files


def read_pipeline(
    project: Path, name: str, variables: Collection[str], connections: Connections
) -> Pipeline:
    files = pipeline_files(project)
    if name not in files:
        remedy = suggest(Path(name).stem, files) or f"Define it in pipelines/{name}.yml."
        raise UsageError(f"there is no pipeline {name}", remedy=remedy)
    file = YamlFile(files[name], f"pipelines/{files[name].name}")
    with file.locating():
        pipeline = Pipeline.parse(file.data)
        problems = list(_graph_problems(pipeline))
        for activity, node in pipeline.activities.items():
            path = ("activities", activity)
            problems += _setting_problems(node, path, connections)
            problems += _template_problems(pipeline, activity, variables)
        require_none(problems)
    return pipeline


def _graph_problems(pipeline: Pipeline) -> Iterator[SettingError]:
    for name, node in pipeline.activities.items():
        for unknown in sorted(node.after.keys() - pipeline.activities.keys()):
            remedy = suggest(unknown, pipeline.activities.keys() - {name})
            yield SettingError(
                ("activities", name, "after"), f"no activity is named {unknown}", remedy
            )
    try:
        TopologicalSorter(
            {name: node.after for name, node in pipeline.activities.items()}
        ).prepare()
    except CycleError as error:
        cycle = error.args[1]
        cause = f"these wait for each other: {' -> '.join(cycle)}"
        yield SettingError(("activities", cycle[0], "after"), cause, "Remove one of the links.")


def _setting_problems(
    node: Node, under: KeyPath, connections: Connections
) -> Iterator[SettingError]:
    keys = node.activity.key_names()
    for key in node.settings:
        if key not in keys:
            yield SettingError((*under, key), "unknown key", suggest(key, [*keys, *NODE_KEYS]))
    # What a template gives is checked when it has a value.
    late = node.activity.late_templates
    templates = [path for path, _ in templates_in(node.settings) if path[:2] not in late]

    def check() -> None:
        activity = node.activity.parse(
            {key: node.settings[key] for key in keys if key in node.settings}
        )
        if not any(path[-1] == "connection" for path in templates):
            require_none(activity.mistakes(connections))

    for problem in problems_in(check):
        is_open = any(problem.path[: len(each)] == each for each in templates)
        if not is_open or problem.cause.startswith(("unknown key", "not an option")):
            yield SettingError(under + problem.path, problem.cause, problem.remedy)


def _template_problems(
    pipeline: Pipeline, activity: str, variables: Collection[str]
) -> Iterator[SettingError]:
    for path, text in templates_in(
        pipeline.activities[activity].settings, ("activities", activity)
    ):
        known: dict[str, Collection[str]] = {
            "params": pipeline.parameters,
            "vars": variables,
            "activities": pipeline.upstream_of(activity),
            "run": RUN_FIELDS,
        }
        reads_rows = path[2:4] in TO_TEMPLATES  # whose columns are not known yet
        try:
            names = references(text)
        except LakewayError as error:
            if not reads_rows:
                yield SettingError(path, error.cause, error.remedy)
            continue
        for root, name in names:
            if root not in known:
                if not reads_rows:
                    yield SettingError(path, f"{root} is not defined", suggest(root, known))
            elif name and name not in known[root]:
                remedy = suggest(name, known[root])
                if root == "activities" and name in pipeline.activities:
                    remedy = f"Add {name} to `after`, so that it has run."
                yield SettingError(path, f"{root}.{name} is not defined here", remedy)
