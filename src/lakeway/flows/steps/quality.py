"""`assert`: fail the flow for the rows that break a rule, or divert them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import ANY_CASE, Text, mistake
from lakeway.flows.part import Check, Part
from lakeway.flows.steps.base import MAIN, SHARED, Expression, Inputs, Names, Transform
from lakeway.flows.text import over, select, spelt
from lakeway.sql.literals import literal

REJECTED = "rejected"
BROKEN = "broken_rules"


class Assert(Transform):
    """Check rows against rules, and fail the flow or divert those that break one."""

    condition: Expression | None = None
    """A SQL condition that every row must meet. NULL breaks it."""
    rules: dict[Text, Expression] = Field(default_factory=dict)
    """SQL conditions by name, such as amount >= 0. One that gives NULL is broken."""
    not_null: Names = Field(default_factory=list)
    """The columns that must have a value."""
    unique: Names = Field(default_factory=list)
    """The columns whose values, taken together, must not repeat."""
    on_failure: Annotated[Literal["fail", "divert"], ANY_CASE] = "fail"
    """`fail` stops the flow. `divert` sends such rows to the branch `rejected`, with the column
    broken_rules."""

    sql_keys: ClassVar[tuple[str, ...]] = ("condition", "rules")
    keeps_order: ClassVar[bool] = True
    form = FormHints(
        "Assert",
        "data quality, expectations, reject, Data validator, tSchemaComplianceCheck",
        group="Rows",
        main=["not_null", "unique", "rules", "on_failure"],
        rules=Hint(keys="Rule", values="Condition"),
    )

    @model_validator(mode="after")
    def _has_a_rule(self) -> Self:
        if not self.given("condition", "rules", "not_null", "unique"):
            raise mistake("there is no rule", "Add `condition`, `rules`, `not_null` or `unique`.")
        return self

    @classmethod
    def branches_in(cls, settings: Mapping[str, Any]) -> list[str]:
        return (
            [MAIN]
            if str(settings.get("on_failure", "fail")).lower() == "fail"
            else [MAIN, REJECTED]
        )

    def shared(self, inputs: Inputs) -> str:
        return self._judged(inputs[self.input])

    def queries(self, inputs: Inputs) -> dict[str, str]:
        rows = inputs[self.input]
        if self.on_failure == "fail":
            return {MAIN: select("*", rows)}
        sound = select(map(spelt, rows.names), inputs[SHARED], "WHERE _broken = ''")
        return {MAIN: sound, REJECTED: self._rejected(inputs)}

    def checks(self, inputs: Inputs) -> list[Check]:
        fails = self.on_failure == "fail"
        return [Check(self._rejected(inputs), "with a broken rule")] if fails else []

    def _rejected(self, inputs: Inputs) -> str:
        rows = inputs[self.input]
        broken = f"concat_ws('; ', {BROKEN}, _broken)" if rows.has(BROKEN) else "_broken"
        kept = (spelt(name) for name in rows.names if name.lower() != BROKEN)
        return select([*kept, f"{broken} AS {BROKEN}"], inputs[SHARED], "WHERE _broken <> ''")

    def _judged(self, rows: Part) -> str:
        rules = ({self.condition: self.condition} if self.condition else {}) | self.rules
        rules |= {
            f"{name} is not null": f"{spelt(name)} IS NOT NULL"
            for name in rows.named(self.not_null, "not_null")
        }
        if key := rows.named(self.unique, "unique"):
            rules[f"{' and '.join(key)} is unique"] = (
                f"count(*) {over(list(map(spelt, key)), ())} = 1"
            )
        broken = ",\n  ".join(f"if({sql}, NULL, {literal(name)})" for name, sql in rules.items())
        return select(["*", f"concat_ws('; ',\n  {broken}) AS _broken"], rows)
