"""`if` and `switch`: run one of several graphs."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, ClassVar

from pydantic import Field

from lakeway.activities.base import Branch, Container
from lakeway.activities.context import Context, Output
from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import KeyPath
from lakeway.core.templates import holds
from lakeway.formats.export import as_text


class If(Container):
    """Run one of two branches, depending on a condition."""

    condition: str | bool
    """An expression that gives true or false, such as activities.orders.output.rows > 0."""
    then: Branch = Field(default_factory=dict)
    otherwise: Branch = Field(default_factory=dict, alias="else")

    late_templates: ClassVar[tuple[KeyPath, ...]] = (("condition",),)
    expressions: ClassVar[tuple[str, ...]] = ("condition",)
    output_keys: ClassVar[tuple[str, ...]] = ("branch",)
    form = FormHints("If", "If Condition, else, branch, Run if, Simple evaluation")

    @classmethod
    def branches(cls, settings: Mapping[str, Any]) -> list[KeyPath]:
        return [("then",), ("else",)]

    def run(self, context: Context) -> Output:
        branch = "then" if holds(self.condition, context.lakehouse.scope) else "else"
        return _run(context, (branch,))


class Switch(Container):
    """Run the branch whose name matches a value."""

    on: Any
    """An expression such as params.region. The case of that name runs, or else the default
    branch."""
    cases: dict[str, Branch] = Field(min_length=1)
    default: Branch = Field(default_factory=dict)

    expressions: ClassVar[tuple[str, ...]] = ("on",)
    output_keys: ClassVar[tuple[str, ...]] = ("branch",)
    form = FormHints(
        "Switch", "case, branch, route", omit=["cases"], on=Hint(title="Value", shape=str)
    )

    @classmethod
    def branches(cls, settings: Mapping[str, Any]) -> list[KeyPath]:
        cases = settings.get("cases")
        named = [("cases", each) for each in cases] if isinstance(cases, dict) else []
        return [*named, ("default",)]

    def run(self, context: Context) -> Output:
        case = next(filter(self._matches, self.cases), None)
        return _run(context, ("default",) if case is None else ("cases", case))

    def _matches(self, case: str) -> bool:
        value = as_text(self.on, "null")
        if self.on is None or isinstance(self.on, bool):  # which YAML spells in any case
            return value == case.lower()
        with suppress(ArithmeticError):
            if isinstance(self.on, float | Decimal):
                return Decimal(value) == Decimal(case)
        return value == case


def _run(context: Context, branch: KeyPath) -> Output:
    outcome = context.run_branch(branch)
    context.pass_on(outcome)
    return outcome.concluded({"branch": branch[-1]})
