"""A run that is going on in this process, and the debugger's verbs."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import AbstractContextManager
from typing import Any

import pyarrow as pa

from lakeway.core import interrupts
from lakeway.core.errors import UsageError, suggest, system_errors
from lakeway.core.interrupts import LOOK_SECONDS
from lakeway.core.templates import Scope, as_template, render_all
from lakeway.definitions.pipelines import Pipelines
from lakeway.definitions.project_file import Setup
from lakeway.lakehouse.sandbox.report import Changes
from lakeway.runtime.course import Course
from lakeway.runtime.debugger import Breakpoint, Move, Pause
from lakeway.runtime.records import ActivityRun, Run
from lakeway.runtime.runner import Runner
from lakeway.sql.effects import only_reads
from lakeway.sql.templates import render_sql
from lakeway.sql.tokens import split_script

log = logging.getLogger(__name__)


class ActiveRun(AbstractContextManager["ActiveRun"]):
    """It runs on threads of its own. As a context manager, it cancels what is left at the end."""

    def __init__(
        self,
        runner: Runner,
        breakpoints: Sequence[str],
        afterwards: Callable[[], None],
        *,
        pauses_on_failure: bool,
    ) -> None:
        self.id = runner.recorder.run.id
        self._runner, self._debugger = runner, runner.debugger
        self._debugger.pauses_on_failure = pauses_on_failure
        self.set_breakpoints(breakpoints)
        self._course, self._afterwards = Course(runner), [afterwards]
        self._done = self._course.start()
        self._ending = interrupts.Stop()
        self._done.add_done_callback(lambda _: self._wake())
        self._done.add_done_callback(lambda _: self._ending.request())

    def __exit__(self, *_: object) -> None:
        self.cancel()

    @property
    def run(self) -> Run:
        """As far as it has come."""
        return self._runner.recorder.snapshot()

    @property
    def running(self) -> dict[str, ActivityRun]:
        return self._runner.recorder.active

    @property
    def has_ended(self) -> bool:
        return self._done.done()

    def wait(self, seconds: float | None = None) -> Pause | None:
        """Until it pauses. None if it has ended, or if the time is up."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        with self._debugger.changed:
            while not (self._pause or self.has_ended) and (left := deadline - time.monotonic()) > 0:
                self._debugger.changed.wait(min(left, LOOK_SECONDS))
            return self._pause

    def when_ended(self, callback: Callable[[], object]) -> AbstractContextManager[None]:
        """For as long as the block lasts."""
        return self._ending.calling(callback)

    def finish(self) -> Run:
        """Go on past every pause, and give the run once it has ended."""
        with self:
            while self.wait():
                self.go_on("continue")
        self._done.result()
        if self._afterwards and self.run.status != "cancelled":
            for each in set(self.breakpoints) - self._debugger.reached:
                log.warning("The run never came to the breakpoint %s", each.activity)
            self._afterwards.pop()()
        return self.run

    def cancel(self) -> None:
        """Returns once the work has stopped."""
        self._course.stop.request()
        self._wake()
        wait([self._done])

    def go_on(self, move: Move = "continue", breakpoints: Sequence[str] | None = None) -> None:
        """From a pause, with the project's files as they are now. It does not wait."""
        setup = self._runner.pipelines.setup
        with self._debugger.changed, system_errors():
            self._debugger.require_pause()
            pipelines = Pipelines(Setup(setup.project, setup.env, setup.drafts))
            too_late = self._runner.edited_too_late(pipelines)
            self._runner.require_names_kept(pipelines)
            self._runner.use(pipelines)
            if breakpoints is not None:  # They may name an activity that is new.
                self.set_breakpoints(breakpoints)
            for name in too_late:
                log.warning("%s has run before its edit. Start a new run to repeat it", name)
            self._debugger.go_on(move)

    def resume(self) -> Pause | None:
        """To the next breakpoint or failure."""
        return self._moved("continue")

    def step(self) -> Pause | None:
        """To the next activity, which may be inside this one."""
        return self._moved("step")

    def next(self) -> Pause | None:
        """To the next activity that is not inside this one."""
        return self._moved("next")

    def retry(self) -> Pause | None:
        """The activity that failed, from the sandbox as it was before it."""
        return self._moved("retry")

    @property
    def scope(self) -> Scope:
        """What the paused activity's templates can read."""
        return self._debugger.require_pause().execution.scope

    def evaluate(self, expression: str) -> Any:
        return render_all(as_template(expression), self.scope)

    @system_errors()
    def sql(self, query: str) -> pa.Table:
        """On the tables that the run sees. During a pause it may hold templates.

        After a failure, a write first takes back that activity's changes, so that a retry keeps it.
        """
        if pause := self._pause:
            query = render_sql(query, self.scope)
            writes = not all(only_reads(each.text) for each in split_script(query))
            if writes and pause.reason == "failure":
                log.info("First taking back what %s has changed", pause.activity)
                pause.execution.take_back()
        return interrupts.interruptible(lambda: self._runner.lakehouse.sql(query).read_all())

    @system_errors()
    def changes(self) -> Changes | None:
        """In its sandbox, so far."""
        return interrupts.interruptible(self._runner.changes)

    @property
    def breakpoints(self) -> list[Breakpoint]:
        return list(self._debugger.breakpoints)

    def add_breakpoint(self, text: str) -> None:
        """`ACTIVITY`, or `ACTIVITY if CONDITION`."""
        self._debugger.breakpoints.append(self._breakpoint(text))

    def set_breakpoints(self, texts: Sequence[str]) -> None:
        self._debugger.breakpoints = list(map(self._breakpoint, texts))

    def _breakpoint(self, text: str) -> Breakpoint:
        new, names = Breakpoint.parse(text), self._runner.pipelines.activity_names()
        for name in new.names:
            if names and name not in names:
                remedy = suggest(name, names)
                raise UsageError(f"no activity is named {name}", place="break", remedy=remedy)
        return new

    def clear_breakpoints(self, activity: str | None = None) -> None:
        kept = [each for each in self.breakpoints if activity not in (None, each.activity)]
        if activity and kept == self.breakpoints:
            remedy = suggest(activity, (each.activity for each in kept))
            raise UsageError(f"there is no breakpoint at {activity}", remedy=remedy)
        self._debugger.breakpoints = kept

    @property
    def _pause(self) -> Pause | None:
        return None if self._course.stop.is_requested else self._debugger.pause

    def _moved(self, move: Move) -> Pause | None:
        self.go_on(move)
        return self.wait()

    def _wake(self) -> None:
        with self._debugger.changed:
            self._debugger.changed.notify_all()
