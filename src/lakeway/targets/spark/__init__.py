"""A Spark cluster as a target, for SQL and flows."""

from lakeway.targets.spark.target import SparkTarget

__all__ = ["SparkTarget"]
