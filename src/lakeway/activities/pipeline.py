"""`pipeline`: run another pipeline as part of this run."""

from typing import Any, ClassVar

from pydantic import Field

from lakeway.activities.base import Container
from lakeway.activities.context import Context, Output
from lakeway.core.settings import Text


class CallPipeline(Container):
    pipeline: Text
    params: dict[str, Any] = Field(default_factory=dict)

    output_keys: ClassVar[tuple[str, ...]] = ("activities", "vars")

    def run(self, context: Context) -> Output:
        outcome = context.run_pipeline(self.pipeline, self.params)
        return outcome.concluded({"activities": outcome.activities, "vars": outcome.assigned})
