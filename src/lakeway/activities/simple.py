"""`set`, `wait` and `fail`, which touch no system."""

import datetime as dt
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Outcome, Output
from lakeway.core import interrupts
from lakeway.core.durations import Duration
from lakeway.core.errors import LakewayError
from lakeway.core.form_hints import FormHints, Hint
from lakeway.formats.export import as_text


class Set(Activity):
    """Set variables for the activities that follow."""

    variables: Annotated[dict[str, Any], Field(min_length=1)]
    """Later activities read them as vars.NAME. A value that is one whole template, such as
    {{ vars.count + 1 }}, keeps its type."""

    form = FormHints(
        "Set variables",
        "Append variable, assign, context, tSetGlobalVar",
        group="Control",
        variables=Hint(shape=dict[str, str]),
    )

    def run(self, context: Context) -> Output:
        context.pass_on(Outcome(assigned=self.variables))
        return dict(self.variables)


class Wait(Activity):
    """Pause for a length of time."""

    seconds: Duration
    """How long to wait, such as 90s, 5m or 1h 30m. A bare number counts seconds."""

    default_timeout: ClassVar[dt.timedelta | None] = None
    form = FormHints(
        "Wait", "sleep, delay, pause, tSleep", group="Control", seconds=Hint(title="Duration")
    )

    def run(self, context: Context) -> Output:
        interrupts.sleep(self.seconds.total_seconds())
        return {}


class Fail(Activity):
    """Fail with a message of your own."""

    message: Annotated[str, BeforeValidator(as_text)] = ""
    """What the error says."""

    form = FormHints(
        "Fail", "error, raise, throw, tDie, Abort job", group="Control", main=["message"]
    )

    def run(self, context: Context) -> Output:
        raise LakewayError(self.message or "the pipeline reached a `fail`")
