"""What a run did, as the Python API gives it and the history keeps it."""

import datetime as dt
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from lakeway.lakehouse.sandbox.report import Changes

Status = Literal["succeeded", "failed", "skipped", "cancelled", "running", "paused"]
Mode = Literal["real", "debug", "live", "dry"]  # `live` is a debug run with no sandbox.

ACTIVE = ("running", "paused")
WRITES_FOR_REAL = ("real", "live")
_TOLD_ITERATIONS = 10


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


def is_told_of(activity: str) -> bool:
    """A loop's later iterations are left out of what is printed, unless they fail."""
    return all(int(index) < _TOLD_ITERATIONS for index in re.findall(r"\[(\d+)\]", activity))


@dataclass
class ActivityRun:
    """Of one activity, or of one iteration of it."""

    status: Status
    type: str
    output: dict[str, Any] = field(default_factory=dict)
    error: str | None = None
    started: dt.datetime | None = None
    seconds: float = 0.0
    attempts: int = 0
    inputs: dict[str, Any] = field(default_factory=dict)
    sql: list[str] = field(default_factory=list)
    log: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)  # what a real run would have done
    item: str | None = None  # of the for_each around it, in short


@dataclass
class Run:
    id: str
    pipeline: str
    environment: str
    mode: Mode
    params: dict[str, Any]
    status: Status = "running"
    error: str | None = None
    started: dt.datetime = field(default_factory=now)
    ended: dt.datetime | None = None
    # By name. An iteration is `load[2]`, and an activity of a called pipeline `call/load`.
    activities: dict[str, ActivityRun] = field(default_factory=dict)
    changes: Changes | None = None  # in a sandbox


@dataclass(frozen=True)
class Options:
    """How a run was asked for, which a resume keeps to."""

    until: str | None = None
    rows: int | None = None
    replay: str | None = None
    compute: str = "shared"
    # Of the replayed run: its `run.started`, when its wait in the queue was over, and its end.
    started: dt.datetime | None = None
    began: dt.datetime | None = None
    ended: dt.datetime | None = None


@dataclass
class Memo:
    """With an activity's record, all that is needed to go on without running it again."""

    identity: str  # of the items and the pipelines that it ran for
    is_final: bool = (
        False  # It has succeeded, or the activities around it have handled its failure.
    )
    activities: dict[str, dict[str, Any]] = field(default_factory=dict)  # that it passed on
    assigned: dict[str, Any] = field(default_factory=dict)
    iterations: list[str] = field(default_factory=list)  # a key for each, in the order of numbers
    done: dict[str, Any] = field(default_factory=dict)  # parts of it, before it failed


def without_indexes(name: str) -> str:
    return re.sub(r"\[\d+\]", "", name)
