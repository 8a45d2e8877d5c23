"""`set`, `wait` and `fail`, which touch no system."""

import datetime as dt
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from lakeway.activities.base import Activity
from lakeway.activities.context import Context, Outcome, Output
from lakeway.core import interrupts
from lakeway.core.durations import Duration
from lakeway.core.errors import LakewayError
from lakeway.formats.export import as_text


class Set(Activity):
    variables: Annotated[dict[str, Any], Field(min_length=1)]

    def run(self, context: Context) -> Output:
        context.pass_on(Outcome(assigned=self.variables))
        return dict(self.variables)


class Wait(Activity):
    seconds: Duration

    default_timeout: ClassVar[dt.timedelta | None] = None

    def run(self, context: Context) -> Output:
        interrupts.sleep(self.seconds.total_seconds())
        return {}


class Fail(Activity):
    message: Annotated[str, BeforeValidator(as_text)] = ""

    def run(self, context: Context) -> Output:
        raise LakewayError(self.message or "the pipeline reached a `fail`")
