"""The public API."""

from lakeway.project.project import Project

__all__ = ["Project"]
