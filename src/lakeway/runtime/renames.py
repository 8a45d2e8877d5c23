"""A run knows its activities by name. Under a new one, a success would be done again."""

from collections.abc import Callable

from lakeway.core.errors import UsageError
from lakeway.definitions.pipeline import Pipeline
from lakeway.definitions.pipelines import Pipelines
from lakeway.runtime.records import Run, without_indexes

# By an activity's pipeline, the prefix of its name in the run, and its own name.
IsNew = Callable[[str, str, str], bool]


def require_no_renamed_success(run: Run, pipelines: Pipelines, is_new: IsNew, remedy: str) -> None:
    """One looks renamed if it is gone, and its pipeline has a new one of its type."""
    records = [(without_indexes(name), each) for name, each in run.activities.items()]
    types = {name: each.type for name, each in records}
    for done in dict.fromkeys(name for name, each in records if each.status == "succeeded"):
        pipeline: Pipeline | None = pipelines.get(run.pipeline)
        prefix = ""
        for part in done.split("/"):
            if not pipeline:
                break
            if node := pipeline.nodes.get(part):
                pipeline = pipelines.known.get(str(node.settings.get("pipeline")))
                prefix += f"{part}/"
                continue
            for name, other in pipeline.nodes.items():
                is_alike = other.head.type.lower() == types.get(prefix + part)
                if is_alike and is_new(pipeline.name, prefix, name):
                    raise UsageError(
                        f"if this is the new name of {part}, then {done} would be done again",
                        place=f"{pipeline.place_of(other)}: {name}",
                        remedy=f"Keep the name {part} until the run has ended, or {remedy}.",
                    )
            break
