"""`aggregate`, `pivot` and `unpivot`."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from lakeway.core.form_hints import FormHints, Hint
from lakeway.core.settings import OneOrMore, SettingError, Text
from lakeway.core.wording import listing
from lakeway.flows.part import Part
from lakeway.flows.steps.base import Expression, Expressions, Names, Transform
from lakeway.flows.text import aliased, nested, select, spelt, words_in
from lakeway.formats.export import as_text
from lakeway.sql.literals import literal
from lakeway.sql.types import type_name
from lakeway.targets.local.parity.rules.aggregates import AGGREGATES
from lakeway.targets.local.parity.rules.coercion import common_type
from lakeway.targets.local.parity.value import Value


class Grouping(Transform):
    group_by: Annotated[
        list[Text | dict[Text, Expression]],
        BeforeValidator(lambda v: [v] if isinstance(v, str | dict) else v),
    ] = Field(default_factory=list)
    """The columns whose values make a group; with none, all rows are one. In YAML, an entry can
    also be NAME: EXPRESSION."""

    is_costly: ClassVar[bool] = True
    form = FormHints(group="Summarise", group_by=Hint(editor="column"))

    def groups(self, rows: Part) -> dict[str, str]:
        found: dict[str, str] = {}
        for entry in self.group_by:
            if isinstance(entry, dict):
                found |= {name: rows.value(sql) for name, sql in entry.items()}
            elif (text := Value(entry).text) is not None:  # of a template
                found[text] = spelt(rows.column(text, ("group_by",)).name)
            elif "." in entry and not rows.has(entry):  # a field of a struct
                found |= rows.fields(entry, "group_by")
            else:
                found |= {name: spelt(name) for name in rows.named([entry], "group_by")}
        return found


def _grouped(groups: dict[str, str], totals: dict[str, str], source: object) -> str:
    """An expression goes by its place, since its name may be that of a column."""
    keys = (
        sql if sql == spelt(name) else str(at) for at, (name, sql) in enumerate(groups.items(), 1)
    )
    items = [aliased(sql, name) for each in (groups, totals) for name, sql in each.items()]
    return select(items, source, f"GROUP BY {', '.join(keys)}" if groups else "")


class Aggregate(Grouping):
    """Work out sums, counts and other totals for each group of rows."""

    columns: dict[Text, Expression] = Field(default_factory=dict)
    """A new column for each, such as sum(amount) or count(*)."""

    sql_keys: ClassVar[tuple[str, ...]] = ("columns", "group_by")
    form = FormHints(
        "Aggregate",
        "group by, sum, count, Memory group by, tAggregateRow",
        main=["group_by", "columns"],
        columns=Hint(title="Aggregates", values="Expression"),
    )

    def query(self, rows: Part) -> str:
        if not (self.columns or self.group_by):
            raise SettingError(("columns",), "this key is required")
        groups = self.groups(rows)
        for name, sql in self.columns.items():
            if words_in(sql).isdisjoint({*AGGREGATES, "select"}):
                for loose in filter(rows.has, words_in(sql) - words_in(*groups.values())):
                    cause = f"{loose} is neither in group_by nor inside an aggregate"
                    raise SettingError(("columns", name), cause, f"Write max({loose}) or the like.")
        return _grouped(groups, self.columns, rows)


class Pivot(Grouping):
    """Turn a column's values into columns."""

    column: Text
    """The column whose values become columns."""
    values: Annotated[OneOrMore[Any] | dict[Text, Any], Field(min_length=1)]
    """The values that become columns; rows with others count for nothing. In YAML, NAME: VALUE
    gives a column another name."""
    columns: Expressions
    """What fills the new columns, such as sum(amount). With several, each new column is named
    VALUE_NAME."""

    sql_keys: ClassVar[tuple[str, ...]] = ("columns", "group_by")
    form = FormHints(
        "Pivot",
        "crosstab, rows to columns, Row denormaliser, tPivotToColumnsDelimited",
        main=["group_by", "column", "values", "columns"],
        column=Hint(title="Pivot column", editor="column"),
        values=Hint(shape=list[str], editor=None),
        columns=Hint(title="Aggregates", values="Expression"),
    )

    def query(self, rows: Part) -> str:
        """A value with no rows gives NULL, even for a count."""
        groups, key = self.groups(rows), spelt(rows.column(self.column, ("column",)).name)
        totals = {f"_total{at}": sql for at, sql in enumerate(self.columns.values())}
        by_key = _grouped(groups | {"_key": key}, totals, rows)
        values = (
            self.values
            if isinstance(self.values, dict)
            else {as_text(v, "null"): v for v in self.values}
        )
        picked = {
            label + (f"_{name}" if len(totals) > 1 else ""): (
                f"any_value({total}) FILTER (WHERE _key <=> {literal(value)})"
            )
            for label, value in values.items()
            for name, total in zip(self.columns, totals, strict=True)
        }
        return _grouped({name: spelt(name) for name in groups}, picked, nested(by_key))


class Unpivot(Transform):
    """Turn columns into rows of a name and a value."""

    columns: Names = Field(default_factory=lambda: ["*"])
    """The columns that become rows, by names or wildcards. They need a common type."""
    keep: Names = Field(default_factory=list)
    """The columns that stay as they are. With these alone, all others become rows."""
    name_column: Text = "name"
    """The new column for each former column's name."""
    value_column: Text = "value"
    """The new column for its value."""
    keep_nulls: bool = False
    """Also give a row for a value that is NULL."""

    form = FormHints(
        "Unpivot",
        "melt, columns to rows, Row normaliser, tSplitRow",
        group="Summarise",
        main=["columns", "keep", "name_column", "value_column"],
    )

    def query(self, rows: Part) -> str:
        kept = rows.named(self.keep, "keep")
        if not (
            turned := [name for name in rows.named(self.columns, "columns") if name not in kept]
        ):
            raise SettingError(("columns",), "no column matches", "Name those that become rows.")
        if common_type([Value("", rows.schema.field(name).type) for name in turned]) is None:
            types = listing(sorted({type_name(rows.schema.field(name).type) for name in turned}))
            raise SettingError(
                ("columns",), f"these have no common type: {types}", "Cast them first."
            )
        nulls = "INCLUDE NULLS " if self.keep_nulls else ""
        names = f"{spelt(self.value_column)} FOR {spelt(self.name_column)}"
        return select("*", rows, f"UNPIVOT {nulls}({names} IN ({', '.join(map(spelt, turned))}))")
