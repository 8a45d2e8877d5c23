"""`pipeline`: run another pipeline as part of this run."""

from typing import Any, ClassVar

from pydantic import Field

from lakeway.activities.base import Container
from lakeway.activities.context import Context, Output
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import Text


class CallPipeline(Container):
    """Run another pipeline as part of this run."""

    pipeline: Text
    """The pipeline to run."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for that pipeline's parameters."""

    output_keys: ClassVar[tuple[str, ...]] = ("activities", "vars")
    form = FormHints(
        "Run pipeline",
        "Execute Pipeline, Invoke pipeline, call, child, subjob, tRunJob, Job executor",
        main=["pipeline", "params"],
        params=Hint(title="Parameters", keys="Parameter"),
    )

    def run(self, context: Context) -> Output:
        outcome = context.run_pipeline(self.pipeline, self.params)
        return outcome.concluded({"activities": outcome.activities, "vars": outcome.assigned})
