"""`until`: run a graph again and again, until a condition holds after it."""

import datetime as dt
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import Field

from lakeway.activities.base import Branch, Container
from lakeway.activities.context import Context, Outcome, Output
from lakeway.activities.for_each import OnError
from lakeway.core import interrupts
from lakeway.core.durations import Duration
from lakeway.core.errors import LakewayError, PartlyDoneError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import KeyPath
from lakeway.core.templates import holds
from lakeway.core.wording import counted


class Until(Container):
    """Repeat activities until a condition holds."""

    condition: str | bool
    """It is asked after each round, and ends the loop when true. For example,
    activities.pending.output.value == 0."""
    activities: Branch
    delay: Duration = dt.timedelta(0)
    """The pause between rounds, such as 30s."""
    max_iterations: Annotated[int, Field(gt=0)] = 1000
    """The loop fails if the condition is still false after this many rounds."""
    on_error: OnError = "stop"
    """`stop` ends the loop at a failed round. With `continue` it goes on, and its last round
    decides."""

    late_templates: ClassVar[tuple[KeyPath, ...]] = (("condition",),)
    expressions: ClassVar[tuple[str, ...]] = ("condition",)
    is_loop: ClassVar[bool] = True
    output_keys: ClassVar[tuple[str, ...]] = ("count",)
    form = FormHints(
        "Until",
        "loop, while, repeat, poll, tLoop",
        main=["condition", "delay"],
        max_iterations=Hint(title="Maximum rounds"),
    )

    def run(self, context: Context) -> Output:
        last, index, left = Outcome(), 0, self.max_iterations
        while left:
            context.let_stand(last)
            is_new = index and not last.is_recalled
            interrupts.sleep(self.delay.total_seconds() if is_new else 0)
            outcome = context.run_round(index, last.assigned)
            last = replace(outcome, assigned=last.assigned | outcome.assigned)
            context.pass_on(last)
            index += 1
            left -= 0 if last.is_recalled else 1
            if self._is_done(last):
                return last.concluded({"count": index})
        cause = f"the condition is still false after {counted(index, 'round')}"
        error = PartlyDoneError(", and ".join(filter(None, [cause, last.error])), {"count": index})
        error.remedy = "Check it, or raise max_iterations."
        raise error

    def _is_done(self, last: Outcome) -> bool:
        if last.is_cut_short or (last.error and self.on_error == "stop"):
            return True
        try:
            return holds(self.condition, last.scope)
        except LakewayError:
            if last.error:  # What failed has no output to read.
                return False
            raise
