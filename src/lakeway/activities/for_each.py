"""`for_each`: run a graph for each item of a list, several at a time."""

import threading
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from lakeway.activities.base import Branch, Container
from lakeway.activities.context import Context, InnerError, Outcome, Output
from lakeway.core import interrupts, threads
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, KeyPath, mistake
from lakeway.core.templates import holds
from lakeway.core.wording import counted, excerpt

MAX_ITEMS = 1_000_000
MAX_PARALLEL = 200

OnError = Annotated[Literal["continue", "stop"], ANY_CASE]


def _as_items(value: Any) -> Any:
    """A loop over the letters of a text is never what was meant."""
    if isinstance(value, str | Mapping):
        remedy = "Give a list, as `output.rows`, `TEXT.split(',')` and `MAPPING.items()` do."
        raise mistake(f"{excerpt(value)} is not a list", remedy)
    return value


class ForEach(Container):
    """Run activities for each item of a list, several items at a time."""

    items: Annotated[list[Any], BeforeValidator(_as_items), Field(max_length=MAX_ITEMS)]
    """An expression that gives a list, such as activities.regions.output.rows or ['EU', 'US']. The
    activities inside read `item` and `index`."""
    activities: Branch
    parallel: Annotated[int, Field(gt=0, le=MAX_PARALLEL)] = 4
    """How many items run side by side. With 1 they run in order."""
    on_error: OnError = "continue"
    """After a failed item, `continue` runs the others and fails at the end. `stop` starts no
    further one."""
    break_when: str | bool = False
    """A condition that is asked after each item, such as index >= 9. Once it holds, no further item
    starts."""

    late_templates: ClassVar[tuple[KeyPath, ...]] = (("break_when",),)
    expressions: ClassVar[tuple[str, ...]] = ("items", "break_when")
    is_loop: ClassVar[bool] = True
    passes_on: ClassVar[bool] = False
    output_keys: ClassVar[tuple[str, ...]] = ("count", "results", "failed_items")
    form = FormHints(
        "For each",
        "ForEach, loop, iterate, tFlowToIterate, Execute for every input row",
        main=["items", "parallel"],
        items=Hint(shape=str),
        parallel=Hint(title="Items at a time"),
        break_when=Hint(title="Stop when", default=None),
    )

    def run(self, context: Context) -> Output:
        outcomes = self._run_all(context)
        failed = {index: each.error for index, each in outcomes.items() if each.error}
        output = {
            "count": len(outcomes),
            "results": [each.outputs for each in outcomes.values()],
            "failed_items": [self.items[index] for index in failed],
        }
        if not failed:
            return output
        head = f"{len(failed):,} of {counted(len(outcomes), 'item')} failed"
        raise InnerError(f"{head}, first {failed[min(failed)]}", output)

    def _run_all(self, context: Context) -> dict[int, Outcome]:
        outcomes, run_for = dict[int, Outcome](), context.iterations(self.items)
        indexes, has_ended = iter(range(len(self.items))), threading.Event()

        def work() -> None:
            try:
                while not has_ended.is_set() and (index := next(indexes, None)) is not None:
                    interrupts.check()
                    outcome = run_for(index)
                    outcomes[index] = Outcome(outcome.error, outcome.activities)
                    if self._ends_the_loop(outcome):
                        break
            finally:
                has_ended.set()

        with threads.pool(self.parallel) as pool:
            workers = [pool.submit(work) for _ in self.items[: self.parallel]]
        for worker in workers:
            worker.result()
        return dict(sorted(outcomes.items()))

    def _ends_the_loop(self, outcome: Outcome) -> bool:
        if outcome.error:
            return self.on_error == "stop"
        return not outcome.is_cut_short and holds(self.break_when, outcome.scope)
