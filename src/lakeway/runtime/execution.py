"""One activity in one run: its pauses, its attempts and its record."""

import logging
import traceback
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lakeway.activities import Activity
from lakeway.activities.context import InnerError, Output
from lakeway.core import interrupts, journal
from lakeway.core.errors import ExpressionError, LakewayError, PartlyDoneError, UsageError
from lakeway.core.secrets import conceal_named
from lakeway.core.templates import Scope, references, render_all, templates_in
from lakeway.core.undo import Undo
from lakeway.core.values import abridged
from lakeway.core.wording import duration, listing
from lakeway.definitions.graph import Ending, Node, Policy
from lakeway.definitions.pipeline import Pipeline
from lakeway.runtime.attempt import attempt
from lakeway.runtime.context import RunContext
from lakeway.runtime.frame import Finished
from lakeway.runtime.recorder import Entry
from lakeway.runtime.records import ActivityRun, Memo

if TYPE_CHECKING:
    from lakeway.runtime.scheduler import Scheduler

log = logging.getLogger(__name__)


class Execution:
    def __init__(self, scheduler: "Scheduler", node: Node) -> None:
        self._scheduler, self._own_name = scheduler, node.name
        self.runner, self.frame = scheduler.runner, scheduler.frame
        self.name = self.frame.full_name(node.name)
        self.place = (*self.frame.place, scheduler.graph.order[node.name])
        self.entry = Entry(self.runner.recorder, self.frame, node, self.place)
        self._undo = Undo()

    @property
    def node(self) -> Node:
        return self._scheduler.graph.nodes[self._own_name]

    @property
    def scope(self) -> Scope:
        return self._scheduler.scope_of(self._own_name)

    def inputs(self) -> dict[str, Any]:
        """Its settings, with their values as far as they have any."""
        node, scope = self.node, self.scope
        try:
            return self._shown(node.activity.filled(node.settings, scope), scope)
        except LakewayError:
            return self._shown(node.settings, scope)

    def require_kept(self, pipeline: Pipeline) -> None:
        """After an edit."""
        old, new = self.node, pipeline.nodes.get(self._own_name)
        if not new or new.path != old.path or old.container is not new.container:
            cause = f"{old.name} has begun, so it must keep its name and its place"
            raise UsageError(cause, remedy="Put it back, or cancel the run.")
        if awaited := [each for each in new.head.after if not self._scheduler.has_finished(each)]:
            cause = f"{old.name} has begun, so it cannot wait for {listing(awaited)}"
            raise UsageError(
                cause, remedy="Take that out of `after`, or cancel and resume the run."
            )

    def take_back(self) -> None:
        """What its failed attempts have changed in the sandbox."""
        if self._undo.ways:
            self.entry.memo.done = {}
        if kept := self._undo.rewind():
            log.warning("%s stays as it is: another activity has written it", listing(kept))

    def run(self) -> Finished:
        if self.entry.recalled:
            return replace(self._finished(*self.entry.recalled), is_recalled=True)
        try:
            with self.runner.debugger.inside(self):
                return self._run()
        except KeyboardInterrupt:
            self.entry.end("cancelled")
            raise

    def _run(self) -> Finished:
        debugger, record, undo = self.runner.debugger, self.entry.record, self._undo
        if not self._disabled():
            debugger.before(self)
        if counts_as := self._disabled():
            self.runner.skip(self.frame, self._scheduler.graph, self._own_name)
            return Finished.without_running(self.node, counts_as)
        is_leaf = not self.node.container
        while True:
            with (
                journal.listening(self.entry.note) if is_leaf else nullcontext(),
                undo.recording() if is_leaf and debugger.pauses_on_failure else nullcontext(),
            ):
                error = self._with_retries()
                record.error = self._explained(error) if error else None
                undo.has_failed = bool(error)
                if not error or isinstance(error, InnerError) or not debugger.after_failure(self):
                    break
                self.take_back()
        self.entry.end("failed" if error else "succeeded", is_told=isinstance(error, InnerError))
        finished = self._finished(record, self.entry.memo)
        return (
            replace(finished, failure=record.error) if isinstance(error, InnerError) else finished
        )

    def _disabled(self) -> Ending | None:
        with suppress(LakewayError):  # The attempt meets the same error, and reports it.
            if "disabled" in self.node.policy:
                return self._policy(self.scope, "disabled").disabled
        return None

    def _policy(self, scope: Scope, *keys: str) -> Policy:
        written = {key: value for key, value in self.node.policy.items() if key in keys}
        return Policy.parse(render_all(written, scope))

    def _with_retries(self) -> LakewayError | None:
        node, scope, record = self.node, self.scope, self.entry.record
        self.entry.begin()
        try:
            policy = self._policy(scope, "disabled", "retries", "retry_delay", "timeout")
            filled = node.activity.filled(node.settings, scope)
            record.inputs = self._shown(filled, scope)
            activity = node.activity.parse(filled)
        except LakewayError as error:  # Another try would meet the same.
            record.inputs = self.inputs()
            return error
        for retries_left in range(policy.retries, -1, -1):
            try:
                record.output = self._attempt(activity, policy, scope)
            except LakewayError as error:
                record.output = error.output if isinstance(error, PartlyDoneError) else {}
                if not retries_left:
                    return error
                delay = duration(policy.retry_delay)
                log.warning("%s: %s (trying again in %s)", self.name, error, delay)
                interrupts.sleep(policy.retry_delay.total_seconds())
            else:
                break
        return None

    def _attempt(self, activity: Activity, policy: Policy, scope: Scope) -> Output:
        record, node, debugger = self.entry.record, self.node, self.runner.debugger
        record.attempts += 1
        self.entry.save()
        context = RunContext(self, scope)
        try:
            output = attempt(
                lambda: activity.run(context),
                policy.timeout or activity.default_timeout,
                debugger.stepping_clock if node.container else debugger.clock,
                activity.timeout_remedy,
                is_leaf=not node.container,
            )
        except journal.WithheldError as error:
            if activity.idle_output is None and "debug_output" not in node.policy:
                error.remedy = "Correct it, give the activity a debug_output, or use --live."
                raise
            journal.withheld(error.effect)
            output = dict(activity.idle_output or {})
        except LakewayError:
            raise
        except Exception as error:  # The other activities and `on_failure` must still run.
            self.entry.note("log", traceback.format_exc())
            remedy = "This is a fault in Lakeway. The activity's log has the traceback."
            raise LakewayError(f"{type(error).__name__}: {error}", remedy=remedy) from error
        self.runner.require_as_replayed(self.name, record.inputs, output)
        if record.withheld:
            output = output | (self._policy(scope, "debug_output").debug_output or {})
        if context.lakehouse.plan is not None and not node.container:
            output = output | {"statements": context.lakehouse.plan}
        conceal_named(abridged(output))
        return output

    def _shown(self, filled: dict[str, Any], scope: Scope) -> dict[str, Any]:
        node = self.node
        shown = {
            key: value
            for key, value in node.activity.shown(filled, scope).items()
            if all(key != branch[0] for branch in node.branches)
        }
        conceal_named(shown := dict(abridged(shown)))
        return shown

    def _explained(self, error: LakewayError) -> str:
        """An expression may have failed for want of an output that a sandbox withheld."""
        if not isinstance(error, ExpressionError):
            return str(error)
        activities, node = self.scope["activities"], self.node
        error.place = self.runner.pipeline_of(self.frame).place_of(node)
        reads = (keys for _, text in templates_in(node.settings) for keys in references(text))
        for _, name in (keys for keys in reads if len(keys) == 2 and keys[0] == "activities"):
            if activities.get(name, {}).get("withheld"):
                error.remedy = f"{name} was not done in the sandbox: give it a debug_output."
            elif activities.get(name, {}).get("status") in ("skipped", "failed"):
                error.remedy = f"The status of {name} is {activities[name]['status']}."
        return str(error)

    def _finished(self, record: ActivityRun, memo: Memo) -> Finished:
        own = {key: getattr(record, key) for key in ("status", "output", "error")}
        activities = Finished.without_running(self.node).activities | memo.activities
        activities[self._own_name] = own | {"withheld": bool(record.withheld)}
        if not record.error:
            return Finished("succeeded", activities, memo.assigned)
        return Finished("failed", activities, memo.assigned, f"{self.name}: {record.error}")
