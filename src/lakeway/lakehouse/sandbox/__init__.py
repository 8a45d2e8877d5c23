"""A debug run's own tables and files. What it reads is real until it writes it."""

from lakeway.lakehouse.sandbox.sandbox import Sandbox

__all__ = ["Sandbox"]
