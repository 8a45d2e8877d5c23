"""What a pipeline can do. Each activity is one file: its settings, and what it does with them."""

from lakeway.activities.base import Activity
from lakeway.activities.copy import Copy
from lakeway.activities.load import Load
from lakeway.activities.sql import Sql

ACTIVITIES: dict[str, type[Activity]] = {"load": Load, "copy": Copy, "sql": Sql}

__all__ = ["ACTIVITIES", "Activity"]
