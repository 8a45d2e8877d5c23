"""The project as a whole, and what the studio remembers of it."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Body

from lakeway.core.secrets import is_secret_name
from lakeway.core.stored import StoredJson, private_folder
from lakeway.server.shared import Here

router = APIRouter()


@dataclass(frozen=True)
class Overview:
    name: str
    environment: str
    environments: list[str]
    target: str | None
    connections: dict[str, str]  # the kind of each
    # The version of each file, by its name.
    pipelines: dict[str, str]
    flows: dict[str, str]


@router.get("/project")
def overview(studio: Here) -> Overview:
    project = studio.project()
    versions = project.documents("pipelines").versions(), project.documents("flows").versions()
    return Overview(
        project.path.name,
        project.env,
        project.environment_names,
        project.target,
        project.connection_kinds,
        *versions,
    )


@router.get("/project/tables")
def tables(studio: Here) -> list[str]:
    """Those of the default catalog, as SCHEMA.TABLE."""
    return studio.project().table_names()


@router.get("/preferences")
def preferences(studio: Here) -> dict[str, Any]:
    """Such as the places of nodes, breakpoints and parameters. Only the page knows their shape."""
    return StoredJson(studio.folder / ".lakeway" / "studio.json").read()


@router.patch("/preferences")
def change_preferences(studio: Here, changed: Annotated[dict[str, Any], Body()]) -> None:
    with StoredJson(private_folder(studio.folder) / "studio.json").changing() as stored:
        for key, value in changed.items():
            stored[key] = _without_secrets(value) if key.startswith("params/") else value


def _without_secrets(params: Any) -> dict[str, Any]:
    return {name: value for name, value in dict(params).items() if not is_secret_name(name)}
