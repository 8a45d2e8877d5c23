"""The lakehouse in a folder: Delta tables, queried by an embedded engine."""

from lakeway.targets.local.target import LocalTarget

__all__ = ["LocalTarget"]
