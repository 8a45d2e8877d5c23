"""Where a graph runs: in which pipeline and iteration, and with which names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from lakeway.core.settings import KeyPath
from lakeway.core.templates import Scope
from lakeway.definitions.graph import Ending, Node
from lakeway.runtime.records import ActivityRun, Status

Place = tuple[int, ...]  # Of the activity in its graph, then of the iteration, and so on inwards.

NOT_RUN: dict[str, Any] = {"status": "skipped", "output": {}, "error": None, "withheld": False}


@dataclass(frozen=True, eq=False)
class Frame:
    pipelines: tuple[str, ...]  # its own, after those that called it
    graph: KeyPath
    scope: Callable[[], Scope]  # as the files are now
    place: Place = ()
    prefix: str = ""  # of its activities' names in the run, such as `call/`
    suffix: str = ""  # such as `[0][2]`
    identity: str = ""  # The same in a resumed run, if the items are.
    item: str | None = None  # in short

    def record_of(self, node: Node, status: Status) -> ActivityRun:
        return ActivityRun(status, node.head.type.lower(), item=self.item)

    def full_name(self, activity: str) -> str:
        return f"{self.prefix}{activity}{self.suffix}"


@dataclass(frozen=True)
class Finished:
    """What the activities that follow see of one."""

    counts_as: Ending
    activities: dict[str, dict[str, Any]]  # itself, and those that it passes on
    assigned: dict[str, Any] = field(default_factory=dict)
    failure: str | None = None  # with the name of the activity where it began
    is_recalled: bool = False  # from before a resume or a retry

    @classmethod
    def without_running(cls, node: Node, counts_as: Ending = "skipped") -> "Finished":
        names = (each.name for each in (node, *node.passed_on))
        failure = (
            f"{node.name} is disabled, and counts as failed" if counts_as == "failed" else None
        )
        return cls(counts_as, dict.fromkeys(names, NOT_RUN), {}, failure)


def merged(finished: Iterable[Finished]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Their activities and their variables."""
    activities, assigned = dict[str, Any](), dict[str, Any]()
    for each in finished:
        activities |= each.activities
        assigned |= each.assigned
    return activities, assigned


def extended(scope: Scope, activities: dict[str, Any], assigned: dict[str, Any]) -> Scope:
    return {
        **scope,
        "activities": scope["activities"] | activities,
        "vars": scope["vars"] | assigned,
    }
