"""Build, debug and run data pipelines into Delta Lake."""

from typing import TYPE_CHECKING

from lakeway.core.errors import LakewayError, UsageError

if TYPE_CHECKING:
    from lakeway.project import Project

__all__ = ["LakewayError", "Project", "UsageError"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that `lakeway --help` loads no data library.
    if name == "Project":
        from lakeway.project import Project

        return Project
    raise AttributeError(f"module 'lakeway' has no attribute {name!r}")
