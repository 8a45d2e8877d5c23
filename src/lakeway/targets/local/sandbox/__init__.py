"""A sandbox over the local lakehouse."""

from lakeway.targets.local.sandbox.target import LocalSandbox

__all__ = ["LocalSandbox"]
