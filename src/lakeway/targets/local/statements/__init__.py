"""SQL statements on the local lakehouse. Queries go to the engine; the rest is done here."""

from lakeway.targets.local.statements.session import LocalSession

__all__ = ["LocalSession"]
