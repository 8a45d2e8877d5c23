"""Run one graph: each activity once those before it have ended, side by side where they can."""

from collections.abc import Mapping
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from lakeway.activities.context import Outcome
from lakeway.core import interrupts
from lakeway.core.templates import Scope, templates_in
from lakeway.core.wording import listing
from lakeway.definitions.graph import Ending, Graph, Node
from lakeway.runtime.execution import Execution
from lakeway.runtime.frame import NOT_RUN, Finished, Frame, extended, merged

if TYPE_CHECKING:
    from lakeway.runtime.runner import Runner

MAX_PARALLEL = 16


class Scheduler:
    def __init__(self, runner: "Runner", frame: Frame) -> None:
        self.runner, self.frame = runner, frame
        self._finished: dict[str, Finished] = {}
        self._started: set[str] = set()
        self._running: dict[Future[Finished], str] = {}
        self._ended: SimpleQueue[Future[Finished]] = SimpleQueue()

    @property
    def graph(self) -> Graph:
        """As it is now. It may be edited while a debug run is paused."""
        return self.runner.pipeline_of(self.frame).graphs[self.frame.graph]

    def scope_of(self, name: str) -> Scope:
        upstream = filter(None, map(self._finished.get, self.graph.upstream_of(name)))
        activities, assigned = merged(upstream)
        return extended(self.frame.scope(), self._with_debug_outputs(activities), assigned)

    def has_finished(self, name: str) -> bool:
        return name in self._finished

    def _with_debug_outputs(self, activities: dict[str, Any]) -> dict[str, Any]:
        """One may have been written since its activity was withheld."""
        nodes = self.runner.pipeline_of(self.frame).nodes
        for name in [name for name, each in activities.items() if each["withheld"]]:
            written = nodes[name].policy.get("debug_output") if name in nodes else None
            if isinstance(written, dict) and not any(templates_in(written)):
                activities[name] = activities[name] | {
                    "output": activities[name]["output"] | written
                }
        return activities

    def run(self) -> Outcome:
        try:
            with self.runner.debugger.inside(self.frame):
                while self._start_all_due():
                    ended = self._ended.get()
                    name = self._running.pop(ended)
                    self._finished[name] = ended.result()
        except BaseException:
            wait(self._running)
            for name in self.graph.nodes.keys() - self._started - self._finished.keys():
                self.runner.skip(self.frame, self.graph, name)
            raise
        return self._outcome()

    def _start_all_due(self) -> bool:
        """Says whether any is running."""
        graph = self.graph
        for name in graph.order:
            if name in self._finished or name in self._started:
                continue
            node = graph.nodes[name]
            if not all(map(self._finished.__contains__, node.head.after)):
                continue
            interrupts.check()
            if not (self.runner.wants(self.frame, name) and _is_due(node, self._finished)):
                self._finished[name] = Finished.without_running(node)
                self.runner.skip(self.frame, graph, name)
            elif len(self._running) < MAX_PARALLEL:
                started = interrupts.start(Execution(self, node).run)
                self._started.add(name)
                self._running[started] = name
                started.add_done_callback(self._ended.put)
        return bool(self._running)

    def _outcome(self) -> Outcome:
        graph = self.graph
        finished = {name: self._finished[name] for name in graph.order}
        wanted = {
            name: each for name, each in finished.items() if self.runner.wants(self.frame, name)
        }
        activities, assigned = merged(finished.values())
        ran = [name for name, each in finished.items() if each.activities[name] is not NOT_RUN]
        return Outcome(
            error=_failure(graph, wanted),
            activities=activities,
            assigned=assigned,
            scope=extended(self.frame.scope(), activities, assigned),
            failed=[self.frame.full_name(name) for name in ran if finished[name].failure],
            handled=[
                self.frame.full_name(name)
                for name in _handled(graph, wanted)
                if name in ran and finished[name].failure
            ],
            is_cut_short=self.runner.is_cut_short(self.frame),
            is_recalled={finished[name].is_recalled for name in ran} == {True},
        )


def _is_due(node: Node, finished: Mapping[str, Finished]) -> bool:
    """Every predecessor must meet one of its conditions."""

    def meets(ending: Ending, condition: str) -> bool:
        return condition == ending or (condition == "completed" and ending != "skipped")

    return all(
        any(meets(finished[name].counts_as, condition) for condition in conditions)
        for name, conditions in node.head.after.items()
    )


def _handled(graph: Graph, finished: Mapping[str, Finished]) -> set[str]:
    """Those that do not decide, and whose handlers have succeeded."""
    handlers = (
        graph.nodes[name] for name, each in finished.items() if each.counts_as == "succeeded"
    )
    caught = {name for each in handlers for name, on in each.head.after.items() if "failed" in on}
    return caught and caught - _deciding(graph, finished)


def _deciding(graph: Graph, finished: Mapping[str, Finished]) -> set[str]:
    """The leaves decide, and a skipped one passes that on to its predecessors."""
    deciding = finished.keys() - {
        name for each in finished for name in graph.nodes[each].head.after
    }
    for name in reversed(list(finished)):
        if name in deciding and finished[name].counts_as == "skipped":
            deciding |= graph.nodes[name].head.after.keys()
    return deciding


def _failure(graph: Graph, finished: Mapping[str, Finished]) -> str | None:
    deciding = _deciding(graph, finished)
    failed = [name for name, each in finished.items() if name in deciding and each.failure]
    if len(failed) > 1:
        return f"{finished[failed[0]].failure} (also failed: {listing(failed[1:])})"
    return finished[failed[0]].failure if failed else None
