"""The graphs of one run, and all that they share."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from lakeway.activities.context import Outcome, Output
from lakeway.core.errors import LakewayError, UsageError
from lakeway.core.parameters import bind
from lakeway.core.secrets import conceal_named
from lakeway.core.templates import Scope
from lakeway.core.wording import counted
from lakeway.definitions.graph import Graph
from lakeway.definitions.pipeline import Pipeline
from lakeway.definitions.pipelines import Pipelines
from lakeway.definitions.project_file import Setup
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.sandbox.comparison import changes_in
from lakeway.lakehouse.sandbox.report import Changes
from lakeway.runtime.debugger import Debugger
from lakeway.runtime.execution import Execution
from lakeway.runtime.frame import Frame
from lakeway.runtime.recorder import Recorder
from lakeway.runtime.records import ActivityRun, Options
from lakeway.runtime.renames import require_no_renamed_success
from lakeway.runtime.scheduler import Scheduler


class Runner:
    def __init__(
        self, pipelines: Pipelines, lakehouse: Lakehouse, recorder: Recorder, options: Options
    ) -> None:
        self.lakehouse, self.recorder, self.options = lakehouse, recorder, options
        self.debugger = Debugger(recorder.show_pause)
        self._run = recorder.run
        self.use(pipelines)

    def use(self, pipelines: Pipelines) -> None:
        """From now on. What has begun must still be there."""
        main, until = pipelines.get(self._run.pipeline), self.options.until
        for part in self.debugger.in_use:
            if isinstance(part, Execution):
                part.require_kept(pipelines.get(part.frame.pipelines[-1]))
            elif part.graph not in pipelines.get(part.pipelines[-1]).graphs:
                cause = f"{'.'.join(map(str, part.graph))} is running, and is no longer there"
                raise UsageError(cause, remedy="Put it back, or cancel the run.")
        self._run.params = self._bound(main, self._run.params, pipelines.setup)
        if until and main.node(until, "--until").path[0] == "on_failure":
            cause = f"{until} runs only after a failure"
            raise UsageError(cause, place="--until", remedy=f"Use --break {until}.")
        self._needed = main.needed_for(until) if until else None
        around = main.containers_of(until) if until else []
        self._cut = {graph.path for node in around for graph in node.branches.values()}
        self.pipelines, setup = pipelines, pipelines.setup
        self.lakehouse = replace(self.lakehouse, connections=setup.connections)
        setup.connections.conceal_secrets()
        conceal_named(setup.environment.variables)

    def require_names_kept(self, edited: Pipelines) -> None:
        def is_new(pipeline: str, _: str, name: str) -> bool:
            old = self.pipelines.known.get(pipeline)
            return old is not None and name not in old.nodes

        require_no_renamed_success(self.recorder.snapshot(), edited, is_new, "start a new run")

    def edited_too_late(self, edited: Pipelines) -> list[str]:
        """The activities that differ there, and have succeeded."""
        old, new = (each.get(self._run.pipeline).nodes for each in (self.pipelines, edited))
        done = self.recorder.snapshot().activities.items()
        names = (
            {name for name, each in done if each.status == "succeeded"} & old.keys() & new.keys()
        )
        return sorted(name for name in names if old[name].settings != new[name].settings)

    def until_an_edit(self, make: Callable[[], Scope]) -> Callable[[], Scope]:
        """It keeps what `make` gives for so long."""
        made = lru_cache(1)(lambda _: make())
        return lambda: made(self.pipelines)

    def run(self) -> Outcome:
        scope = self.first_scope(self._run.pipeline, self._run.params)
        return self.run_pipeline(Frame((self._run.pipeline,), ("activities",), scope))

    def run_pipeline(self, frame: Frame) -> Outcome:
        handlers = replace(frame, graph=("on_failure",), place=(*frame.place, 1))
        try:
            outcome = self.run_graph(replace(frame, place=(*frame.place, 0)))
        except KeyboardInterrupt:
            self.skip_all(handlers)
            raise
        if not outcome.error:
            self.skip_all(handlers)
            return outcome
        if not frame.place:  # A cancel of the handlers must not hide it.
            self._run.error = outcome.error
        names = map(handlers.full_name, self.pipeline_of(frame).on_failure.nodes)
        if any(self.recorder.earlier(name, frame.identity) for name in names):
            self.recorder.settle(self.recorder.names_under(handlers.place), is_final=False)
        run = frame.scope()["run"] | {"error": outcome.error}
        self.run_graph(replace(handlers, scope=lambda: {**outcome.scope, "run": run}))
        return outcome

    def run_graph(self, frame: Frame) -> Outcome:
        outcome = Scheduler(self, frame).run()
        self.recorder.settle(outcome.handled if outcome.error else outcome.failed, is_final=True)
        return outcome

    def require_as_replayed(self, name: str, inputs: dict[str, Any], output: Output) -> None:
        """A replay that lacks the files of its run would find nothing wrong."""
        past = self._replayed.get(name)
        if not past or self.options.rows or past.inputs != inputs:
            return
        then, now = (each.get("files_loaded", 0) for each in (past.output, output))
        if past.type == "load" and now < then:
            cause = (
                f"the replayed run loaded {counted(then, 'file')} here, and this one finds {now}"
            )
            raise LakewayError(cause, remedy="Put back those that were deleted or replaced.")

    @cached_property
    def _replayed(self) -> dict[str, ActivityRun]:
        replay = self.options.replay
        return self.recorder.history.read(replay).activities if replay else {}

    def changes(self) -> Changes | None:
        return changes_in(self.lakehouse) if self.lakehouse.sandbox else None

    def first_scope(self, name: str, params: Mapping[str, Any]) -> Callable[[], Scope]:
        def make() -> Scope:
            pipeline, setup = self.pipelines.get(name), self.pipelines.setup
            values = self._bound(pipeline, params, setup, "Give it under `params`.")
            return {**self._surroundings(name, setup), "params": values, "activities": {}}

        (scope := self.until_an_edit(make))()
        return scope

    def _bound(
        self, pipeline: Pipeline, params: Mapping[str, Any], setup: Setup, how_to_give: str = ""
    ) -> dict[str, Any]:
        scope = self._surroundings(pipeline.name, setup)
        conceal_named(values := bind(pipeline.settings.parameters, params, scope, how_to_give))
        return values

    def _surroundings(self, pipeline: str, setup: Setup) -> Scope:
        run = {
            "id": self._run.id,
            "pipeline": pipeline,
            "environment": self._run.environment,
            "started": self.options.started or self._run.started,
        }
        return {"vars": setup.environment.variables, "run": run}

    def pipeline_of(self, frame: Frame) -> Pipeline:
        return self.pipelines.get(frame.pipelines[-1])

    def wants(self, frame: Frame, name: str) -> bool:
        return self._needed is None or len(frame.pipelines) > 1 or name in self._needed

    def is_cut_short(self, frame: Frame) -> bool:
        """Whether --until ends the run inside this graph."""
        return len(frame.pipelines) == 1 and frame.graph in self._cut

    def skip(self, frame: Frame, graph: Graph, name: str) -> None:
        """With the activities in its branches. A loop that does not run has no iterations."""
        node, place = graph.nodes[name], (*frame.place, graph.order[name])
        self.recorder.skip(frame.full_name(name), place, frame.record_of(node, "skipped"))
        if node.container and not node.container.is_loop:
            for number, inner in enumerate(node.branches.values()):
                self.skip_all(replace(frame, graph=inner.path, place=(*place, number)))

    def skip_all(self, frame: Frame) -> None:
        graph = self.pipeline_of(frame).graphs[frame.graph]
        for name in graph.nodes:
            self.skip(frame, graph, name)
