"""What a pipeline can do: each activity's settings, and what it does with them."""

from lakeway.activities.base import Activity
from lakeway.activities.branching import If, Switch
from lakeway.activities.check import Check
from lakeway.activities.copy import Copy
from lakeway.activities.files import DeleteFiles, ListFiles, WaitForFiles
from lakeway.activities.flow import RunFlow
from lakeway.activities.for_each import ForEach
from lakeway.activities.http import Http
from lakeway.activities.load import Load
from lakeway.activities.lookup import Lookup
from lakeway.activities.pipeline import CallPipeline
from lakeway.activities.python import Python
from lakeway.activities.simple import Fail, Set, Wait
from lakeway.activities.sql import Sql
from lakeway.activities.until import Until

ACTIVITIES: dict[str, type[Activity]] = {
    "load": Load,
    "copy": Copy,
    "sql": Sql,
    "flow": RunFlow,
    "lookup": Lookup,
    "check": Check,
    "list_files": ListFiles,
    "wait_for_files": WaitForFiles,
    "delete_files": DeleteFiles,
    "http": Http,
    "python": Python,
    "set": Set,
    "wait": Wait,
    "fail": Fail,
    "if": If,
    "switch": Switch,
    "for_each": ForEach,
    "until": Until,
    "pipeline": CallPipeline,
}

__all__ = ["ACTIVITIES", "Activity"]
