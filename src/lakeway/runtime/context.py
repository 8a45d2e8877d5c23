"""What one attempt at an activity can reach: the lakehouse, and the graphs inside it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import xxhash

from lakeway.activities.context import Outcome
from lakeway.core import values
from lakeway.core.settings import KeyPath
from lakeway.core.templates import Scope
from lakeway.core.wording import one_line
from lakeway.formats.export import as_text
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.site import digest
from lakeway.runtime.frame import Frame, extended

if TYPE_CHECKING:
    from lakeway.flows.flow import Flow
    from lakeway.runtime.execution import Execution

_SHOWN_ITEM = 40


class RunContext:
    def __init__(self, execution: "Execution", scope: Scope) -> None:
        self._execution, self._first_scope = execution, scope
        self._runner, self._frame, self._node = execution.runner, execution.frame, execution.node

    @cached_property
    def lakehouse(self) -> Lakehouse:
        own = self._runner.lakehouse
        activity = f"{self._frame.pipelines[-1]}.{self._node.name}"
        plan: list[str] | None = None if own.plan is None else []
        return replace(own, activity=activity, scope=self._first_scope, plan=plan)

    @property
    def debug_compute(self) -> str | None:
        is_debug = self._runner.recorder.run.mode in ("debug", "live")
        return self._runner.options.compute if is_debug else None

    def flow(self, name: str) -> "Flow":
        return self._runner.pipelines.flows.get(name)

    @property
    def done(self) -> Mapping[str, Any]:
        return self._execution.entry.memo.done

    def note_done(self, part: str, output: Any) -> None:
        self._execution.entry.memo.done[part] = output
        self._execution.entry.save()

    def run_branch(self, branch: KeyPath) -> Outcome:
        frames = {
            each: self._inner(each, number) for number, each in enumerate(self._node.branches)
        }
        taken = frames.pop(branch)
        for frame in frames.values():
            self._runner.skip_all(frame)
        return self._runner.run_graph(taken)

    def iterations(self, items: Sequence[Any]) -> Callable[[int], Outcome]:
        keys, seen = [], Counter[str]()
        for key in map(_key, items):
            seen[key] += 1
            keys.append(f"{key}{seen[key]}")
        numbers = self._execution.entry.numbers_of(keys)

        def run(index: int) -> Outcome:
            item = items[index]

            def scope() -> Scope:
                around = self._scope()
                outer = around.get("items", {}) | {self._node.name: item}
                return {**around, "index": index, "item": item, "items": outer}

            label = one_line(as_text(values.masked(values.abridged(item)), "null"), _SHOWN_ITEM)
            frame = self._iteration(numbers[index], keys[index], scope)
            return self._runner.run_graph(replace(frame, item=label))

        return run

    def run_round(self, index: int, assigned: Mapping[str, Any]) -> Outcome:
        def scope() -> Scope:
            return {**extended(self._scope(), {}, dict(assigned)), "index": index}

        return self._runner.run_graph(self._iteration(index, "", scope))

    def run_pipeline(self, name: str, params: Mapping[str, Any]) -> Outcome:
        runner, frame = self._runner, self._frame
        runner.pipelines.get(name, frame.pipelines)
        called = Frame(
            (*frame.pipelines, name),
            ("activities",),
            runner.first_scope(name, params),
            self._execution.place,
            prefix=f"{self._execution.name}/",
            identity=digest(frame.identity, name),
            item=frame.item,
        )
        return runner.run_pipeline(called)

    def pass_on(self, outcome: Outcome) -> None:
        memo = self._execution.entry.memo
        memo.activities, memo.assigned = outcome.activities, outcome.assigned

    def let_stand(self, outcome: Outcome) -> None:
        self._runner.recorder.settle(outcome.failed, is_final=True)

    @cached_property
    def _scope(self) -> Callable[[], Scope]:
        return self._runner.until_an_edit(lambda: self._execution.scope)

    def _inner(self, branch: KeyPath, number: int) -> Frame:
        place = (*self._execution.place, number)
        return replace(self._frame, graph=self._node.path + branch, scope=self._scope, place=place)

    def _iteration(self, number: int, key: str, scope: Callable[[], Scope]) -> Frame:
        return replace(
            self._inner(("activities",), number),
            scope=scope,
            suffix=f"{self._frame.suffix}[{number}]",
            identity=digest(self._frame.identity, key),
        )


def _key(value: Any) -> str:
    """The same after a trip through the history."""
    return xxhash.xxh3_64_hexdigest(values.dumps(value).encode())
