"""`sql`, and `flow` for another flow as a part of this one."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import OneOrMore, SettingError, Text
from lakeway.flows.steps.base import MAIN, Expression, Inputs, Step
from lakeway.flows.text import select
from lakeway.sql.effects import is_query
from lakeway.sql.tokens import split_script


class Sql(Step):
    """Write a step as a SQL query over other steps."""

    sql: Expression
    """One query. It reads other steps by their names, and a branch by the name after its dot."""
    inputs: OneOrMore[Text] = Field(default_factory=list)
    """Needed only for the branches that the query reads, such as by_size.large."""

    input_keys: ClassVar[tuple[str, ...]] = ("input", "inputs")
    sql_keys: ClassVar[tuple[str, ...]] = ("sql",)
    form = FormHints("SQL", "query, custom, script", group="Custom", sql=Hint(title="Query"))

    @classmethod
    def respell_keys(cls, data: dict[Any, Any]) -> dict[Any, Any]:
        return {
            {"input": "inputs", "query": "sql"}.get(key, key): value for key, value in data.items()
        }

    def queries(self, inputs: Inputs) -> dict[str, str]:
        if not is_query(self.sql) or len(split_script(self.sql)) > 1:
            raise SettingError(("sql",), "this step takes one query", "Write with a `sink`.")
        if len({name.rpartition(".")[2].lower() for name in inputs}) < len(inputs):
            remedy = "Give one a step of its own, such as a `select`."
            raise SettingError(("inputs",), "two of these end in the same name", remedy)
        return {MAIN: self.sql}


class CallFlow(Step):
    """Use another data flow as a part of this one."""

    flow: Text
    """The data flow to use. None of its sinks write."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Values for that flow's parameters."""
    input: Text | None = None
    """The step of this flow that takes the place of that flow's only source."""
    inputs: dict[Text, Text] = Field(default_factory=dict)
    """For each source of that flow, the step of this one that takes its place."""
    output: Text | None = None
    """The step of that flow whose rows this one gives. By default the one that no other reads."""

    input_keys: ClassVar[tuple[str, ...]] = ("input", "inputs")
    form = FormHints(
        "Subflow",
        "flowlet, joblet, Mapping, sub-transformation, reuse",
        group="Custom",
        main=["flow", "input", "params"],
        params=Hint(title="Parameters", keys="Parameter"),
        inputs=Hint(keys="Its source", values="Step"),
    )

    def queries(self, inputs: Inputs) -> dict[str, str]:
        """Its one input is that flow's output."""
        return {MAIN: select("*", inputs[MAIN])}

    def order(self, inputs: Inputs) -> Sequence[str]:
        return inputs[MAIN].order
