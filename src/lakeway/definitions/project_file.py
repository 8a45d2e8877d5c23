"""lakeway.yml."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from lakeway.core.settings import Settings, checked_by, mistake
from lakeway.sql.names import Namespace

FILE_NAME = "lakeway.yml"
DEFAULT_ENVIRONMENT = "dev"

# A key with nothing after it stands for an empty mapping.
MAY_BE_EMPTY = BeforeValidator(lambda value: {} if value is None else value)


class Environment(Settings):
    catalog: Annotated[str, checked_by(Namespace().catalog_name)] = "main"
    """The default catalog."""
    variables: Annotated[dict[str, Any], MAY_BE_EMPTY] = Field(default_factory=dict)


class ProjectFile(Settings):
    environments: Annotated[dict[str, Annotated[Environment, MAY_BE_EMPTY]], MAY_BE_EMPTY] = Field(
        default_factory=dict
    )
    """The first is the default."""

    @field_validator("environments")
    @classmethod
    def _names_make_folders(cls, environments: dict[str, Environment]) -> dict[str, Environment]:
        for name in environments:
            if not name.replace("-", "_").isidentifier():
                raise mistake("not a valid name", "Use letters, digits, - and _.", at=[name])
        return environments


def read_environments(project: Path) -> dict[str, Environment]:
    environments = {}
    if (project / FILE_NAME).exists():
        from lakeway.definitions.yaml_file import YamlFile

        file = YamlFile(project / FILE_NAME, FILE_NAME)
        with file.locating():
            environments = ProjectFile.parse(file.data).environments
    return environments or {DEFAULT_ENVIRONMENT: Environment.model_construct()}
