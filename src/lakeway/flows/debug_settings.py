"""What stands in for a flow's sources in previews and debug runs."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from lakeway.core.errors import UsageError, suggest
from lakeway.core.settings import Settings, Text
from lakeway.core.stored import StoredJson, private_folder
from lakeway.flows.flow import Flow


class Sampling(Settings):
    rows: Annotated[int, Field(gt=0)] | None = None
    sample: Text | None = None
    """A file, a folder, a glob or a table."""


def read(project: Path, flow: Flow) -> dict[str, Sampling]:
    stored = StoredJson(project / ".lakeway" / "flows" / f"{flow.name}.json").read()
    return {name: Sampling.parse(each) for name, each in stored.items() if name in flow.steps}


def change(project: Path, flow: Flow, new: Mapping[str, Mapping[str, Any]], *, reset: bool) -> None:
    sources = flow.of_type("source")
    if other := min(new.keys() - sources, default=None):
        raise UsageError(f"{flow.name} has no source {other}", remedy=suggest(other, sources))
    with StoredJson(private_folder(project, "flows") / f"{flow.name}.json").changing() as stored:
        if reset:
            stored.clear()
        for name, own in new.items():
            stored[name] = Sampling.parse({**stored.get(name, {}), **own}).model_dump(
                exclude_none=True
            )
            if not stored[name]:
                del stored[name]


def rename(project: Path, flow: str, new: str) -> None:
    folder = private_folder(project, "flows")
    with suppress(FileNotFoundError):
        (folder / f"{flow}.json").replace(folder / f"{new}.json")
