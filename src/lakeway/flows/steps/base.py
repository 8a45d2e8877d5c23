"""What every step provides, and the SQL that several of them write."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from lakeway.core.errors import LakewayError
from lakeway.core.settings import KeyPath, OneOrMore, SettingError, Settings, Text, mistake
from lakeway.core.templates import texts_in
from lakeway.flows.part import Check, Part
from lakeway.flows.tables import short_names_in
from lakeway.flows.text import aggregates_in, nested, over, select, spelt, words_in
from lakeway.sql.literals import literal
from lakeway.sql.tokens import tokenize

Inputs = Mapping[str, Part]  # by what the step calls them
MAIN = ""  # the branch that a step's own name stands for
SHARED = "."


def _as_sql(value: Any) -> Any:
    """YAML reads `true` and `1` itself. A comment at the end would swallow what follows."""
    if not isinstance(value, str):
        return value if isinstance(value, dict | list) else literal(value).removesuffix("D")
    try:
        tokens = list(tokenize(value))
    except LakewayError as error:
        raise mistake(error.cause, error.remedy) from None
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    if not tokens:
        raise mistake("this is empty", "Write SQL here.")
    return value[tokens[0].start : tokens[-1].end]


Expression = Annotated[str, BeforeValidator(_as_sql)]
Expressions = Annotated[dict[Text, Expression], Field(min_length=1)]
Names = OneOrMore[Text]
Order = Annotated[OneOrMore[Expression], Field(min_length=1)]


class Step(Settings):
    input_keys: ClassVar[tuple[str, ...]] = ()
    sql_keys: ClassVar[tuple[str, ...]] = ()  # Inside these, a template's value is a literal.
    is_costly: ClassVar[bool] = False
    keeps_order: ClassVar[bool] = False

    @classmethod
    def inputs_in(
        cls, settings: Mapping[str, Any], steps: Collection[str]
    ) -> Iterator[tuple[KeyPath, str]]:
        """Its SQL, too, can read other steps by their names."""
        yield from texts_in({key: settings.get(key) for key in cls.input_keys})
        by_name = {name.lower(): name for name in steps}
        for path, sql in texts_in({key: settings.get(key) for key in cls.sql_keys}):
            for name in short_names_in(re.sub(r"\{\{.*?\}\}", "x", sql)):
                if name in by_name:
                    yield path, by_name[name]

    @classmethod
    def branches_in(cls, settings: Mapping[str, Any]) -> list[str]:
        return [MAIN]

    def expressions(self) -> Iterator[tuple[KeyPath, str]]:
        """The SQL that its user wrote."""
        fields = {field.alias or name: name for name, field in type(self).model_fields.items()}
        return texts_in({key: getattr(self, fields[key]) for key in self.sql_keys})

    def shared(self, inputs: Inputs) -> str | None:
        """A query that all its branches read. They find it among the inputs, as SHARED."""
        return None

    def queries(self, inputs: Inputs) -> dict[str, str]:
        """By branch."""
        raise NotImplementedError

    def checks(self, inputs: Inputs) -> list[Check]:
        return []

    def order(self, inputs: Inputs) -> Sequence[str]:
        return ()


class Transform(Step):
    """It has one input."""

    input: Text
    """The step whose rows it reads, or a branch as STEP.BRANCH."""

    input_keys: ClassVar[tuple[str, ...]] = ("input",)

    def queries(self, inputs: Inputs) -> dict[str, str]:
        return {MAIN: self.query(inputs[self.input])}

    def query(self, rows: Part) -> str:
        raise NotImplementedError

    def changed(self, rows: Part) -> Collection[str]:
        """The columns that it gives other values."""
        return ()

    def order(self, inputs: Inputs) -> Sequence[str]:
        rows = inputs[self.input]
        if not (self.keeps_order and rows.order):
            return ()
        return (
            rows.order
            if words_in(*rows.order).isdisjoint(map(str.lower, self.changed(rows)))
            else ()
        )


def first_rows(rows: Part, key: Sequence[str], order_by: Sequence[str]) -> str:
    """One for each key."""
    order = [*order_by, *rows.tie_breakers(key)] or [spelt(key[0])]
    numbered = select(["*", f"row_number() {over(list(map(spelt, key)), order)} AS _place"], rows)
    return select(map(spelt, rows.names), nested(numbered), "WHERE _place = 1")


def require_row_wise(sql: str, at: KeyPath, *, is_condition: bool = False) -> None:
    if found := aggregates_in(sql):
        raise SettingError(at, f"{min(found)} needs many rows", "Use an `aggregate` or a `window`.")
    if is_condition and "over" in words_in(sql) and "select" not in words_in(sql):
        raise SettingError(
            at, "a condition takes no window", "Put a `window` or a `rank` before it."
        )
