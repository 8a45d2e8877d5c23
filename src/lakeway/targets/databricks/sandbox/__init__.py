"""A sandbox over a Databricks workspace. It writes only in the sandbox schema."""

from lakeway.targets.databricks.sandbox.target import DatabricksSandbox

__all__ = ["DatabricksSandbox"]
