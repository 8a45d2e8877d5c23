"""Activities, and the order between them."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lakeway.activities import ACTIVITIES, Activity
from lakeway.activities.base import Container
from lakeway.core.durations import Duration
from lakeway.core.errors import UsageError, suggest
from lakeway.core.form_hints import FormHints
from lakeway.core.settings import (
    ANY_CASE,
    KeyPath,
    OneOrMore,
    SettingError,
    Settings,
    checked_by,
)

Ending = Literal["succeeded", "failed", "skipped"]
Condition = Annotated[Literal["succeeded", "failed", "skipped", "completed"], ANY_CASE]


def as_conditions(after: Any) -> Any:
    names = [after] if isinstance(after, str) else after
    is_list_of_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
    return dict.fromkeys(names, "succeeded") if is_list_of_names else after or {}


def _as_ending(disabled: Any) -> Any:
    word = str(disabled).lower()
    return {"true": "succeeded", "false": None, "none": None}.get(word, word)


def activity_type(name: str) -> type[Activity]:
    if name.lower() not in ACTIVITIES:
        raise UsageError(f"unknown activity type {name!r}", remedy=suggest(name, ACTIVITIES))
    return ACTIVITIES[name.lower()]


class Head(Settings):
    """What places an activity in its graph. It takes no templates."""

    type: Annotated[str, checked_by(activity_type)]
    after: Annotated[dict[str, OneOrMore[Condition]], BeforeValidator(as_conditions)] = Field(
        default_factory=dict
    )
    description: str | None = None


class Policy(Settings):
    """How any activity is run."""

    retries: Annotated[int, Field(ge=0)] = 0
    """Further attempts after a failure. A SQL script starts over, and a container repeats only what
    has not succeeded."""
    retry_delay: Duration = dt.timedelta(seconds=30)
    """The pause between attempts."""
    timeout: Annotated[Duration, Field(gt=dt.timedelta(0))] | None = None
    """An attempt that takes longer is stopped, and fails. By default 12h, and none for a wait or a
    container."""
    disabled: Annotated[Ending | None, BeforeValidator(_as_ending)] = None
    """Do not run it, and let the activities after it take it to have ended like this."""
    debug_output: dict[str, Any] | None = None
    """The output that later activities read when a debug run withholds this one."""

    form = FormHints(main=["retries", "timeout"])


@dataclass(frozen=True)
class Node:
    """An activity as it is written. Its settings are read when their templates have values."""

    name: str
    path: KeyPath  # in its file
    head: Head
    policy: dict[str, Any]
    settings: dict[str, Any]
    branches: dict[KeyPath, "Graph"]

    @property
    def activity(self) -> type[Activity]:
        return activity_type(self.head.type)

    @property
    def container(self) -> type[Container] | None:
        return self.activity if issubclass(self.activity, Container) else None

    @property
    def output_keys(self) -> list[str] | None:
        """None if they are not known beforehand."""
        stand_in, own = self.policy.get("debug_output", {}), self.activity.output_keys
        return [*own, *stand_in] if own and isinstance(stand_in, dict) else None

    @cached_property
    def passed_on(self) -> list["Node"]:
        """Those inside it whose outputs later activities can read."""
        graphs = self.branches.values() if self.container and self.container.passes_on else ()
        return [each for graph in graphs for each in graph.readable]


@dataclass(frozen=True)
class Graph:
    path: KeyPath
    nodes: dict[str, Node]

    @cached_property
    def order(self) -> dict[str, int]:
        """Each comes after its predecessors, and otherwise as it is written."""
        written = {name: at for at, name in enumerate(self.nodes)}
        sorter = TopologicalSorter({name: node.head.after for name, node in self.nodes.items()})
        sorter.prepare()
        ready: list[tuple[int, str]] = []
        order: dict[str, int] = {}
        while sorter.is_active():
            for name in sorter.get_ready():
                heappush(ready, (written[name], name))
            sorter.done(name := heappop(ready)[1])
            order[name] = len(order)
        return order

    @cached_property
    def readable(self) -> list[Node]:
        return [each for node in self.nodes.values() for each in (node, *node.passed_on)]

    def upstream_of(self, name: str) -> list[str]:
        """In order."""
        found: set[str] = set()
        waiting = [name]
        while waiting:
            new = self.nodes[waiting.pop()].head.after.keys() - found
            found |= new
            waiting += new
        return sorted(found, key=self.order.__getitem__)

    def downstream_of(self, name: str) -> list[str]:
        found = {name}
        for each in self.order:
            if not found.isdisjoint(self.nodes[each].head.after):
                found.add(each)
        return list(found - {name})

    def with_inner_graphs(self) -> Iterator["Graph"]:
        yield self
        for node in self.nodes.values():
            for graph in node.branches.values():
                yield from graph.with_inner_graphs()

    def cycle(self) -> SettingError | None:
        try:
            _ = self.order
        except CycleError as error:
            names = error.args[1]
            cause = f"these wait for each other: {' -> '.join(names)}"
            return SettingError((*self.path, names[0], "after"), cause, "Remove one of the links.")
        return None
