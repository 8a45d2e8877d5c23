"""Restate a statement so that the engine answers as Spark does, in values and in types.

`queries` and `expressions` walk the statement. Each function of `rules` is given its arguments with
their types, and gives other SQL where the engine would differ.
"""

from lakeway.targets.local.parity.statements import restated

__all__ = ["restated"]
